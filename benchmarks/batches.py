"""Whether `apply` stops a broken file and passes a sound one, against a test of distributions and a learned schema.

Run `python -m benchmarks.batches`. Each set's first period is fitted. Every later one is applied as it is, and then
broken in one way at a time. A catch must name the column. `--columns N` breaks N columns in each way, 2 by default.
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

import tabwash
from benchmarks.common import data_dir, print_table

# A break that changes fewer of a column's cells, such as scaling a column of zeros, is not planted.
LEAST_CHANGED = 0.1


def breaks(table, first, rng, tries):
    """Each way's name, the broken table and the columns that a catch may name."""

    def some(share):
        return rng.random(len(table)) < share

    def recoded(labels):
        return labels.replace(labels.mode()[0], f"{labels.mode()[0]}_new")

    def recased(labels):
        return labels.str.lower() if labels.dropna().str.isupper().all() else labels.str.upper()

    # A column that the fitted file has empty has nothing to be compared with.
    known = table.loc[:, first.notna().any()]
    numbers = [name for name in known.select_dtypes("number") if table[name].nunique() > 1]
    labels = [name for name in known.select_dtypes(exclude="number") if 1 < table[name].nunique() <= len(table) / 2]
    ways = {
        "scaled": (numbers, lambda values: values * rng.choice([0.01, 100, 1000])),
        "scaled in 30%": (numbers, lambda values: values.mask(some(0.3), values * 1000)),
        "zero in half": (numbers, lambda values: values.mask(some(0.5), 0)),
        "constant": (numbers, lambda values: values * 0 + values.median()),
        "blank in 40%": (list(known), lambda values: values.mask(some(0.4))),
        "recoded": (labels, recoded),
        "case": (labels, recased),
    }
    for way, (names, change) in ways.items():
        changed = ((name, change(table[name])) for name in rng.permutation(names))
        planted = (
            (name, new) for name, new in changed if (new.ne(table[name]) & table[name].notna()).mean() >= LEAST_CHANGED
        )
        for _, (name, new) in zip(range(tries), planted, strict=False):
            yield way, table.assign(**{name: new}), {name}
    low, high = table[numbers].quantile(0.25), table[numbers].quantile(0.75)
    pairs = [(one, other) for one in numbers for other in numbers if high[one] < low[other]]
    for one, other in rng.permutation(pairs)[:tries]:
        yield "swapped", table.assign(**{one: table[other], other: table[one]}), {one, other}
    yield "rows twice", pd.concat([table, table[some(0.5)]]), {None}


def by_distributions(first, table):
    """Kolmogorov-Smirnov for numbers and chi-square for labels, at 0.05."""
    for name in first:
        then, now = first[name].dropna(), table[name].dropna()
        if not (len(then) and len(now)):
            continue
        if pd.api.types.is_numeric_dtype(then) and pd.api.types.is_numeric_dtype(now):
            p = stats.ks_2samp(then, now, method="asymp").pvalue
        else:
            counts = pd.concat([then.astype(str).value_counts(), now.astype(str).value_counts()], axis=1).fillna(0)
            p = stats.chi2_contingency(counts).pvalue
        if p < 0.05:
            yield name


def by_schema(first, table):
    """The first file's ranges and labels, and no gaps where it had none."""
    for name in first:
        then, now = first[name], table[name].dropna()
        is_number = pd.api.types.is_numeric_dtype(then) and pd.api.types.is_numeric_dtype(now)
        fits = now.between(then.min(), then.max()) if is_number else now.isin(then)
        if not fits.all() or (table[name].isna().any() and then.notna().all()):
            yield name


def by_tabwash(recipe, table):
    """Through a file, as a scheduled job would. A file that is refused stops the job too, and names its column."""
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(path := Path(folder, "new.csv"), index=False)
        try:
            findings = recipe.apply(path).findings
        except tabwash.InputError as refusal:
            return {name for name in table if name in str(refusal)} or {"refused"}
    return set(findings.filter(findings["level"] != "unusual", kind="batch")["column"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--columns", type=int, default=2)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng, tried, stopped = np.random.default_rng(options.seed), Counter(), Counter()
    for folder in sorted(path for path in (data_dir() / "batches").iterdir() if path.is_dir()):
        recipe, first = tabwash.clean(folder / "0.csv").recipe, pd.read_csv(folder / "0.csv")
        for path in sorted(folder.glob("*.csv"))[1:]:
            sound = pd.read_csv(path)
            for way, table, columns in [("sound", sound, None), *breaks(sound, first, rng, options.columns)]:
                tried[way] += 1
                named = [by_tabwash(recipe, table), set(by_distributions(first, table)), set(by_schema(first, table))]
                stopped.update(
                    (way, side) for side, names in enumerate(named) if (names & columns if columns else names)
                )
    broken = [way for way in tried if way != "sound"]
    groups = {**{way: [way] for way in broken}, "all broken files": broken, "sound files": ["sound"]}
    rows = [
        [
            name,
            files := sum(tried[way] for way in ways),
            *(f"{sum(stopped[way, side] for way in ways) / files:.1%}" for side in range(3)),
        ]
        for name, ways in groups.items()
    ]
    print_table(["Stopped", "files", "tabwash", "KS and chi-square", "schema"], rows)


if __name__ == "__main__":
    main()
