import numpy as np
import polars as pl

from tabwash.core.table import Table
from tabwash.core.timeline import interpolated


def test_lines_span_short_gaps_within_one_series():
    series = np.arange(40.0).reshape(2, 20)
    expected = series.copy()
    series[0, [3, 4, 19]] = series[1, 0] = series[1, 5:15] = np.nan
    expected[0, 19] = expected[1, 0] = expected[1, 5:15] = np.nan
    np.testing.assert_array_equal(interpolated(series, longest=7), expected)


def test_runs_follow_time_within_a_series_and_rows_without_a_time_stand_alone():
    frame = pl.DataFrame({"t": [2, 1, 1, 2, None, None], "site": list("ababaa")})
    table = Table(frame, {}, ["t"], ["site"])
    assert table.timeline.rows.tolist() == [2, 0, 1, 3]
    assert [run.tolist() for run in table.runs(np.ones(6, bool))] == [[2, 0], [1, 3], [4], [5]]
