import numpy as np

from tabwash.detect.series import gridded


def test_bridges_span_short_gaps_within_one_series():
    series = np.arange(40.0).reshape(2, 20)
    expected = series.copy()
    series[0, [3, 4, 19]] = series[1, 0] = series[1, 5:15] = np.nan
    expected[0, 19] = expected[1, 0] = expected[1, 5:15] = np.nan
    gridded.bridge(series)
    np.testing.assert_array_equal(series, expected)
