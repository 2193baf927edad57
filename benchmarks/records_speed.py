"""The checks of records beside the rest of a default run: python -m benchmarks.records_speed [ROWS]

The table has ten text columns: an id, 50,000 customers with their towns and regions, 2,000 products with their
groups, a phone number and three short vocabularies. One cell in 2,000 has a typo.
"""

import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl

import tabwash
from benchmarks.common import print_table, timed
from tabwash import detect

CHECKS = (detect.Placeholder, detect.Spelling, detect.Pattern, detect.Dependency, detect.Key, detect.Rule)


def ledger(height, rng):
    def words(count):
        syllables = [first + second for first in "bdfgklmnprstv" for second in "aeiou"]
        return pl.Series(["".join(parts).title() for parts in rng.choice(syllables, (count, 5))])

    def with_typos(labels):
        rows = np.sort(rng.choice(height, height // 2000, replace=False))
        return labels.scatter(rows, labels[rows].str.replace("[aeiou]", ""))

    customer, product = rng.integers(0, 50_000, height), rng.integers(0, 2000, height)
    drawn = {"customer": customer, "town": customer % 900, "region": customer % 30, "product": product}
    drawn |= {"group": product % 40} | {name: rng.integers(0, 5, height) for name in ("channel", "status", "courier")}
    return pl.DataFrame(
        {
            "order_id": "SO-" + pl.int_range(height, eager=True).cast(pl.String).str.zfill(8),
            **{name: with_typos(words(codes.max() + 1)[codes]) for name, codes in drawn.items()},
            "phone": pl.Series(rng.integers(13 * 10**9, 19 * 10**9, 50_000)).cast(pl.String)[customer],
            "quantity": rng.integers(1, 20, height),
            "amount": rng.lognormal(3, 0.5, height).round(2),
        }
    )


def main(height=1_000_000):
    spent = Counter()

    def clocked(check, name):
        method = getattr(check, name)

        def call(*arguments):
            seconds, result = timed(lambda: method(*arguments), clock=time.process_time)
            spent[check.__name__] += seconds
            return result

        setattr(check, name, call)

    for check in CHECKS:
        clocked(check, "fit")
        clocked(check, "run")
    with tempfile.TemporaryDirectory() as folder:
        ledger(height, np.random.default_rng(0)).write_csv(path := Path(folder, "ledger.csv"))
        whole, _ = timed(lambda: tabwash.clean(path).save(Path(folder, "out")), clock=time.process_time)
    checks = spent.total()
    print_table(["Part", "CPU seconds"], [*spent.items(), ["These together", checks], ["The rest", whole - checks]])


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
