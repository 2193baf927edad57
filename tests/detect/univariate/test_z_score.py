import numpy as np
import polars as pl
import pytest
from scipy import stats

from tabwash.detect import ZScore

VALUES = np.random.default_rng(0).gamma(3, size=80)


def test_scores_use_the_sample_standard_deviation():
    fitted = ZScore(k=2).fit(VALUES[:, None])
    np.testing.assert_allclose(fitted.outlier_score(VALUES[:, None]), np.abs(stats.zscore(VALUES, ddof=1)))
    assert fitted.bounds_["x0"] == pytest.approx(VALUES.mean() + np.array([-2, 2]) * stats.tstd(VALUES))


@pytest.mark.parametrize(("center", "quantile"), [("median", 0.5), (0.75, 0.75)])
def test_other_centres_use_the_median_absolute_deviation(center, quantile):
    middle = np.quantile(VALUES, quantile)
    sigma = stats.median_abs_deviation(VALUES, center=lambda *_, **__: middle, scale="normal")
    scores = ZScore(center=center).fit(VALUES[:, None]).outlier_score(VALUES[:, None])
    np.testing.assert_allclose(scores, np.abs(VALUES - middle) / sigma)


def test_the_mode_as_centre():
    values = [2, 2, 2, 3, 4, 5, 6, 7, 60]
    assert ZScore(center="mode").fit(values).detect(values).select("value", "expected").rows() == [("60", "2")]


def test_alarm_levels_count_the_limits_passed():
    fitted = ZScore(k=[4, 2, 3]).fit(VALUES[:, None])
    new = VALUES.mean() + stats.tstd(VALUES) * np.array([[1], [2.5], [-3.5], [9]])
    assert fitted.alarm_level(new).tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize(("size", "can_fire"), [(10, False), (11, True)])
def test_it_says_when_too_few_values_keep_it_from_firing(size, can_fire):
    values = [0] * (size - 1) + [1000]
    effect = ZScore().fit(values).run(values)
    assert bool(effect.findings) == can_fire
    assert any("cannot flag" in note for note in effect.notes) != can_fire


def test_each_group_has_its_own_limits():
    frame = pl.DataFrame({"site": ["a"] * 20 + ["b"] * 20, "x": [10, 12] * 10 + [100, 120] * 10})
    new = pl.DataFrame({"site": ["a", "b", "unseen"], "x": [110] * 3})
    assert ZScore(by="site").fit(frame).is_outlier(new).tolist() == [True, False, False]
