import numpy as np
import polars as pl

import tabwash
from tabwash.core import catalogue
from tabwash.core.findings import Finding
from tabwash.recipe.review.decisions import decided
from tabwash.recipe.tidy_findings import listed, merged
from tests.tables import moments

NAMES = ["stuck", "auto_events", "auto_rows", "auto_cells", "lof", "knn"]
STEPS = {f"detect.{name}": catalogue.method_class(f"detect.{name}")() for name in NAMES}


def found(rows, column, kind, step, score=2.0):
    return Finding(np.array(rows), column, kind, f"{column} is odd", score=score, step=f"detect.{step}")


def test_a_definite_finding_speaks_for_the_vaguer_ones_on_its_cells():
    stuck = found(range(10, 40), "wind", "stuck", "stuck")
    others = [
        found(range(8, 42), "wind", "event", "auto_events"),
        found([20], None, "row", "auto_rows", score=9.0),
        found([20], "rain", "spike", "auto_cells", score=1.5),
        found([50], None, "row", "auto_rows"),
        found([20], None, "row", "lof"),
    ]
    assert merged([stuck, *others], STEPS) == [stuck, *others[2:]]
    assert stuck.score == 9.0


def test_a_row_with_many_odd_values_is_listed_once():
    cells = [
        found([row], f"x{n}", "value", "auto_cells", 2 + n) for row, many in ((3, 11), (7, 2)) for n in range(many)
    ]
    entries = listed(cells, STEPS)
    assert [(entry.rows[0], entry.column) for entry in entries] == [(3, None), (7, "x1"), (7, "x0")]
    assert entries[0].reason == "11 of the row's values are flagged; at the worst, x10 is odd"


def test_what_several_detectors_find_is_listed_once_with_their_names():
    entries = listed(
        [found([3], None, "row", "lof"), found([3], None, "row", "knn", 5.0), found([4], None, "row", "lof")], STEPS
    )
    assert [entry.reason.partition("; ")[2] for entry in entries] == ["by detect.knn and detect.lof", "by detect.lof"]


def test_checks_of_records_that_overlap_give_one_finding_a_cell():
    best = found([4], "city", "spelling", "lof", 3.0)
    others = [found([4], "city", "pattern", "knn"), found([4], "city", "value", "auto_cells")]
    assert merged([*others, best], STEPS) == [best]


def test_errors_come_first_then_what_is_sure_and_a_noisy_column_hides_nothing():
    noise = [found([row], "wind", "spike", "auto_cells", 9.0) for row in range(100, 150)]
    error, done = found([1], "a", "value", "stuck", 1.0), found([2], "a", "value", "stuck", 99.0)
    error.level, done.verdict = "error", "outlier"
    rest = [found(range(30), "air", "stuck", "stuck"), found([60], "soil", "spike", "auto_cells", 3.0)]
    entries = listed([*noise, done, *rest, error], STEPS)
    assert entries[:2] == [error, rest[0]]
    assert entries.index(rest[1]) < 8
    assert entries[-1] is done


def test_a_copied_row_is_not_also_a_repeated_time():
    table = pl.DataFrame({"time": moments(np.arange(60)), "air": np.arange(60) / 7})
    table = pl.concat([table[:11], table[10:41], table[40:].with_columns(pl.col("air") + 1)])
    findings = tabwash.clean(table, steps=["detect.duplicates", "detect.timestamps"], fill="none").findings
    assert sorted(findings.select("kind", "last_row").rows()) == [("duplicate", 11), ("repeated", 42)]


def test_what_was_kept_is_not_asked_again_by_a_second_check():
    kept = decided(found([100], "air", "shift", "faults"), "keep")
    again, later = (found(range(start, start + 60), "air", "shift", "auto_events") for start in (100, 200))
    assert set(listed([kept, again, later], STEPS)) == {kept, later}
