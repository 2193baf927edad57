import numpy as np
import polars as pl
import pytest

import tabwash
from tabwash import InputError
from tabwash.detect import Range
from tests.tables import moments

TABLE = pl.DataFrame({"age": [0, 35, 120, 121, -1, None], "kg": [3, 70, 60, 900, 80, 75]})


def test_only_values_outside_the_named_columns_limits_are_errors():
    found = Range({"age": (0, 120)}).fit(TABLE).detect(TABLE).sort("row")
    assert found.select("row", "column", "level").rows() == [(3, "age", "error"), (4, "age", "error")]
    assert found["reason"].to_list() == ["age is 121, above the allowed 120", "age is -1, below the allowed 0"]


def test_a_side_may_be_open():
    assert Range({"kg": (None, 500)}).fit(TABLE).is_outlier(TABLE).nonzero()[0].tolist() == [3]


def test_limits_hold_for_a_column_that_was_empty_at_fit():
    fitted = Range({"age": (0, 120)}).fit(TABLE.with_columns(age=pl.lit(None, pl.Int64)))
    assert fitted.is_outlier(TABLE).sum() == 2


@pytest.mark.parametrize(
    ("limits", "message"), [(None, "needs limits"), ({"age": (5, 1)}, "above"), ({"aeg": (0, 1)}, "'age'")]
)
def test_wrong_limits_are_named(limits, message):
    with pytest.raises(InputError, match=message):
        Range(limits).fit(TABLE)


def test_the_breaches_of_one_limit_are_one_problem_and_a_recurring_value_is_another():
    values = np.r_[np.random.default_rng(0).normal(50, 40, 3000).round(), [500] * 200]
    findings = tabwash.clean(pl.DataFrame({"age": values}), range={"age": (0, 120)}, steps=[]).findings
    sizes = findings.filter(level="error")["problem"].value_counts()["count"]
    assert sorted(sizes) == sorted([(values < 0).sum(), (values > 120).sum() - 200, 200])


def test_two_stations_out_of_range_at_one_time_are_two_findings_with_their_own_medians():
    hours = moments(np.arange(48).repeat(2))
    level = np.tile([10.0, 50.0], 48) + np.sin(np.arange(96) / 9).round(1) / 10
    level[[40, 41]] = 500
    log = pl.DataFrame({"time": hours, "station": ["A", "B"] * 48, "level": level})
    step = tabwash.detect.Range({"level": (0, 100)})
    result = tabwash.clean(log, time="time", by="station", steps=[step], outliers="replace")
    assert result.findings["row"].to_list() == [40, 41]
    assert result.table["level"][40:42].to_list() == pytest.approx([10, 50], abs=0.1)
