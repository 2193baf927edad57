import numpy as np
import pandas as pd
import pytest

from tabwash.core.errors import InputError
from tabwash.detect import WindowThreshold


def test_flags_match_the_rolling_mean_of_pandas():
    rng = np.random.default_rng(0)
    log = pd.DataFrame({"x": rng.integers(0, 20, 300), "other": 99}).mask(rng.random((300, 2)) < 0.1)
    means = log["x"].rolling(8, min_periods=6).sum() / log["x"].rolling(8, min_periods=6).count()
    flagged = WindowThreshold(8, low={"x": 7}, high={"x": 12}).fit(log).is_outlier(log)
    assert (means == 12).any() and flagged.tolist() == ((means < 7) | (means > 12)).tolist()


def test_without_limits_a_lasting_rise_is_one_event_and_a_lone_peak_is_none():
    values = np.random.default_rng(1).normal(size=(1000, 1))
    values[200] += 5
    values[600:640] += 4
    (found,) = WindowThreshold().fit(values).run(values).findings
    assert 600 <= found.rows[0] < 610 and 640 <= found.rows[-1] < 650
    assert "above the limit" in found.reason and not found.actionable


@pytest.mark.parametrize(("limits", "message"), [({"low": 2, "high": 1}, "Swap"), ({"low": {"y": 1}}, "no column")])
def test_bad_limits_get_a_clear_error(limits, message):
    with pytest.raises(InputError, match=message):
        WindowThreshold(**limits).fit([1, 2, 3])
