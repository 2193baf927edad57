import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from tabwash.detect import Duplicates

MEASURED = pl.DataFrame(np.random.default_rng(0).normal(size=(300, 3)).round(2))


def flagged(detector, table):
    return sorted(row for found in detector.fit_run(table).findings for row in found.rows)


@given(st.lists(st.tuples(st.sampled_from([1, 2, None]), st.sampled_from(["a", "b", None])), min_size=1))
def test_every_repeat_is_found_as_a_plain_search_finds_it(rows):
    table = pl.DataFrame(rows, schema={"*": pl.Int64, "index": pl.String}, orient="row")
    assert flagged(Duplicates(chance=None), table) == [at for at, row in enumerate(rows) if row in rows[:at]]


def test_a_pasted_block_is_one_finding():
    table = pl.concat([MEASURED, MEASURED[10:30]])
    assert Duplicates().fit(table).detect(table).select("row", "last_row", "kind").rows() == [(300, 319, "duplicate")]


def test_a_table_pasted_twice_is_found():
    assert flagged(Duplicates(), pl.concat([MEASURED, MEASURED])) == list(range(300, 600))


def test_repeats_among_few_coarse_columns_are_chance():
    ratings = pl.DataFrame(np.random.default_rng(0).integers(1, 6, size=(300, 4)))
    assert flagged(Duplicates(), ratings) == []
    assert flagged(Duplicates(), pl.DataFrame({"kg": [20, 21, 19, 20, 22, 21, 20, 95]})) == []
