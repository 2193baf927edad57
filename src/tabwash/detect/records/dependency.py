from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl
from rapidfuzz.distance import OSA

from tabwash.base.levels import STORED_ROWS, storable_labels
from tabwash.base.whole_table import HASH, Sketch, hashed
from tabwash.core.findings import EVIDENCE_ROWS, Cause, Finding
from tabwash.core.messages import msg
from tabwash.core.records import Record, insist
from tabwash.core.table import Table
from tabwash.detect.records.agreement import SETTLED, find_dependencies, known_labels
from tabwash.detect.records.record_check import SAMPLE_ROWS, RecordCheck, per_cell
from tabwash.detect.records.typos import CHARACTERS_PER_EDIT

# A key is a dummy if it has so many values in a column that other keys determine, and none in a third of its rows.
DUMMY_VALUES = 10
# A value is replaced unasked only from this kappa on.
SURE = 0.98
# What stands for the key of an implication.
NONZERO = "nonzero"


class FunctionalDependency(Record):
    key: str
    column: str
    kappa: float
    noise: float
    nonzero: bool
    # The usual value of each key and its rows at fit, where both columns have few labels.
    usual: dict[str, tuple[str, int]]

    def __post_init__(self) -> None:
        insist(self.key != self.column and 0 <= self.noise <= 1, "a dependency")


class _Breach(NamedTuple):
    """Rows with one key and one value, which `support` of the key's `size` rows contradict."""

    dependency: FunctionalDependency
    key: str
    value: str
    # None where the key is a dummy. `support` then counts its different values.
    usual: str | None
    support: int
    size: int
    evidence: list[int] | None

    @property
    def is_slip(self) -> bool:
        """Whether the value is the usual one misspelt. Numbers and short codes are all alike."""
        usual = self.usual or ""
        is_worded = sum(map(str.isalpha, usual)) > 3
        return is_worded and OSA.distance(self.value.casefold(), usual.casefold()) <= len(usual) // CHARACTERS_PER_EDIT


class Dependency(RecordCheck):
    """Report values that break a dependency which the other rows keep, such as one postcode with two cities.

    Which columns determine which is learned at fit. The rows of the file at hand then vote, and the value of the
    majority is proposed. A minority too large to be noise is no error, nor is a value that took over from another.
    A key that goes with every value is reported as a dummy.

    >>> places = pl.DataFrame({"zip": [f"Z{row % 9}" for row in range(450)], "city": list("ABCDEFGHI" * 50)})
    >>> places[0, "city"] = "B"
    >>> Dependency().fit(places).detect(places)["reason"].to_list()
    ["city is 'B', but 49 of 50 rows with zip 'Z0' say 'A'"]
    """

    # Readings at one moment are alike, but do not determine each other.
    context = frozenset({"time"})

    def _fit(self, table: Table) -> None:
        rng = self._rng()
        sample = table.sample(SAMPLE_ROWS, rng)
        found = find_dependencies(sample, rng)
        names = {name for one in found for name in (one.key, one.column)}
        storable = {name: storable_labels(sample, name) and storable_labels(table, name) for name in names}
        labels = {name: known_labels(table, name) for name in names if storable[name]}
        self.dependencies_ = []
        for one in found:
            keys, usual = [NONZERO] if one.nonzero else storable[one.key], {}
            if keys and storable[one.column]:
                pairs = pl.DataFrame({"key": _nonzero(table, one.key) if one.nonzero else labels[one.key]})
                pairs = pairs.with_columns(value=labels[one.column]).drop_nulls()
                tops = _ranked(pairs.group_by("key", "value").len("count")).unique("key", keep="first")
                tops = tops.filter(pl.col("key").is_in(keys), pl.col("count") >= STORED_ROWS).sort("key")
                usual = {key: (value, count) for key, value, count in tops.iter_rows()}
            self.dependencies_.append(FunctionalDependency(*one, usual))

    def _sketch(self, table: Table, rows: np.ndarray) -> Sketch:
        present = [one for one in self.dependencies_ if one.key in table.kinds and one.column in table.kinds]
        names = {one.column for one in present} | {one.key for one in present if not one.nonzero}
        labels = {name: known_labels(table, name) for name in names}
        by_key: dict[tuple[str, bool], dict[str, pl.Series]] = defaultdict(dict)
        for one in present:
            by_key[one.key, one.nonzero][str(self.dependencies_.index(one))] = labels[one.column]
        sketch = {}
        for (name, nonzero), columns in by_key.items():
            keys = _nonzero(table, name) if nonzero else labels[name]
            cells = pl.DataFrame({HASH: hashed(keys.to_frame()), "key": keys, "row": rows, **columns})
            sketch[" ".join(columns)] = cells.drop_nulls("key")
        return sketch

    def _reduce(self, sketch: Sketch) -> Sketch:
        return {
            number: _breaches(cells.select("key", "row", value=number).drop_nulls(), self.dependencies_[int(number)])
            for numbers, cells in sketch.items()
            for number in numbers.split()
        }

    def _judge(self, sketch: Sketch, height: int) -> list[Finding]:
        by_row = defaultdict(list)
        for number in sorted(sketch, key=int):
            for *facts, rows in sketch[number].iter_rows():
                breach = _Breach(self.dependencies_[int(number)], *facts)
                for row in rows:
                    by_row[row].append(breach)
        blamed = defaultdict(list)
        for row in sorted(by_row):
            for breach, votes, on_key in _blamed(by_row[row], self.inputs_):
                blamed[id(breach), votes, on_key].append((row, breach))
        findings = []
        for (_, votes, on_key), cells in blamed.items():
            rows, breach = np.array([row for row, _ in cells]), cells[0][1]
            found = _wrong_key(breach, rows, votes) if on_key else self._wrong_value(breach, rows, votes)
            findings += per_cell(found, breach.evidence)
        return findings

    def _wrong_value(self, breach: _Breach, rows: np.ndarray, votes: int) -> Finding:
        one = breach.dependency
        value, usual = (self._shown(one.column, str(label)) for label in (breach.value, breach.usual))
        key = msg("{key} {value}", key=one.key, value=self._shown(one.key, breach.key))
        said = {"column": one.column, "value": value, "usual": usual, "support": breach.support, "size": breach.size}
        said["key"] = msg("{column} other than 0", column=one.key) if one.nonzero else key
        reason = msg("{column} is {value}, but {support:,} of {size:,} rows with {key} say {usual}", **said)
        cause = Cause(one.key, msg("{column} differs among rows with the same {key}", column=one.column, key=one.key))
        # One postcode may serve two towns, or be the wrong cell itself. Overwriting takes a second key, or a slip.
        is_lone = breach.support == breach.size - 1 and self.kinds_[one.column] not in ("number", "time")
        sure = is_lone and one.kappa >= SURE and breach.support >= STORED_ROWS and (votes > 1 or breach.is_slip)
        score = 1 + 2 * breach.support / (breach.size + 1) + sure
        facts = (score, breach.value, breach.usual)
        return Finding(rows, one.column, "dependency", reason, "suspect", *facts, actionable=sure, cause=cause)

    def _learned(self) -> pl.DataFrame:
        rows = [(one.column, one.key + " != 0" * one.nonzero, round(one.kappa, 3)) for one in self.dependencies_]
        return pl.DataFrame(rows, schema={"column": pl.String, "key": pl.String, "kappa": pl.Float64}, orient="row")


def _nonzero(table: Table, name: str) -> pl.Series:
    return pl.select(pl.when(table.frame[name].cast(pl.Float64, strict=False) != 0).then(pl.lit(NONZERO))).to_series()


def _ranked(counts: pl.DataFrame) -> pl.DataFrame:
    return counts.sort("count", "value", descending=[True, False])


def _breaches(cells: pl.DataFrame, one: FunctionalDependency) -> pl.DataFrame:
    """The fields of a `_Breach` and its rows, from the `key`, `value` and `row` of all the rows of some keys."""
    count, size, support, row = pl.col("count"), pl.col("size"), pl.col("support"), pl.col("row")
    counts = cells.group_by("key", "value").agg(count=pl.len().cast(pl.Int64), first=row.min(), last=row.max())
    if one.usual:
        fitted = pl.DataFrame([(key, *top) for key, top in one.usual.items()], ["key", "value", "count"], orient="row")
        both = pl.concat([counts, fitted.join(counts, on="key", how="semi")], how="diagonal")
        counts = both.group_by("key", "value").max()
    counts = _ranked(counts.filter(pl.len().over("key") > 1)).with_columns(
        usual=pl.col("value").first().over("key"),
        support=count.first().over("key"),
        size=count.sum().over("key"),
        values=pl.len().over("key"),
        since=pl.col("first").first().over("key"),
        until=pl.col("last").first().over("key"),
    )
    is_firm = one.kappa >= SETTLED
    # A value's rows by accident are Poisson; half of the pairs that disagree have it in a given place.
    accidents = size * max(one.noise / 2, 0.01)
    is_noise = count <= 1 + accidents + 3 * accidents.sqrt()
    took_over = (count > 1) & ((pl.col("first") > pl.col("until")) | (pl.col("last") < pl.col("since")))
    outvoted = (count < support) & ~took_over.fill_null(False)
    outvoted &= is_noise & (2 * support > size) if is_firm else (support >= 3) & (4 * support > size)
    is_dummy = (pl.col("values") >= DUMMY_VALUES) & (3 * support < size) & is_firm
    wrong = counts.filter(outvoted | is_dummy).with_columns(
        usual=pl.when(~is_dummy).then("usual"), support=pl.when(is_dummy).then("values").otherwise(support)
    )
    cells = cells.filter(pl.col("key").is_in(wrong["key"].unique().implode()))
    places = cells.group_by("key", "value").agg(rows=row.sort())
    evidence = places.select("key", usual="value", evidence=pl.col("rows").list.head(EVIDENCE_ROWS))
    wrong = wrong.join(places, on=["key", "value"]).join(evidence, on=["key", "usual"], how="left")
    return wrong.select(*_Breach._fields[1:], "rows")


def _blamed(breaches: list[_Breach], names: list[str]) -> Iterator[tuple[_Breach, int, bool]]:
    """The cells of one row that are to blame: the breach that shows it, how many agree, and whether it is their key.

    The cell that takes part in the most breaches goes first, and those breaches are then explained.
    """
    while breaches:
        involved: defaultdict[str, float] = defaultdict(float)
        for breach in breaches:
            one = breach.dependency
            if breach.usual is None:
                involved[one.key] += 2
                continue
            weight = one.kappa * breach.support / (breach.size + 1)
            # Of two columns that determine each other, the key usually stands first.
            involved[one.column] += weight * (1.1 if names.index(one.column) > names.index(one.key) else 1)
            # A wrong key brings other values, not misspelt ones, and takes two breaches to show.
            involved[one.key] += 0.6 * weight * (one.kappa >= SETTLED and not breach.is_slip)
        name = max(involved, key=involved.__getitem__)
        against = [one for one in breaches if one.dependency.column == name and one.usual is not None]
        under = [one for one in breaches if one.dependency.key == name]
        if against:
            votes = Counter(one.usual for one in against)
            best = max(against, key=lambda one: (votes[one.usual], one.support / (one.size + 1)))
            yield best, votes[best.usual], False
        else:
            yield min(under, key=lambda one: one.usual is not None), len(under), True
        breaches = [one for one in breaches if name not in (one.dependency.key, one.dependency.column)]


def _wrong_key(breach: _Breach, rows: np.ndarray, votes: int) -> Finding:
    one = breach.dependency
    said = {"key": one.key, "value": breach.key, "size": breach.size, "column": one.column}
    if breach.usual is None:
        reason = msg(
            "{key} is {value!r}, which looks like a dummy: its {size:,} rows have {n:,} values of {column}, "
            "where others have one",
            n=breach.support,
            **said,
        )
        cause = Cause(breach.key, reason)
    else:
        reason = msg(
            "{key} is {value!r}, but the row differs in {n} columns from the others with that {key}; "
            "{support:,} of {size:,} have {column} {usual!r}",
            n=votes,
            support=breach.support,
            usual=breach.usual,
            **said,
        )
        cause = Cause("", msg("{key} does not fit the rest of the row", key=one.key))
    return Finding(rows, one.key, "dependency", reason, score=1.5, value=breach.key, actionable=False, cause=cause)
