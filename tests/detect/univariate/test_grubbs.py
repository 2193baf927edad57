import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tabwash.detect import Grubbs
from tabwash.detect.univariate.esd import critical_value


def rows(detector, values):
    return np.flatnonzero(detector.fit_predict(list(values)) < 0).tolist()


def slow_grubbs(values, alpha, side):
    left, removed = dict(enumerate(values)), []
    while (n := len(left)) >= 3:
        x = np.array(list(left.values()))
        z = (x - x.mean()) / x.std(ddof=1)
        z = {"both": np.abs(z), "min": -z, "max": z}[side]
        t = stats.t.isf(alpha / (2 * n if side == "both" else n), n - 2)
        if z.max() <= (n - 1) / np.sqrt(n) * np.sqrt(t * t / (n - 2 + t * t)):
            break
        removed.append(list(left)[z.argmax()])
        del left[removed[-1]]
    return sorted(removed)


@pytest.mark.parametrize(
    ("name", "side"), [("grubbs-critical-two-sided", "both"), ("grubbs-critical-one-sided", "max")]
)
def test_published_critical_values(case, name, side):
    known = case(name)
    for label, expected in known["expected"].items():
        found = critical_value(np.array(known["input"]["n"]), float(label.removeprefix("alpha_")), side)
        np.testing.assert_allclose(found, expected, atol=known["tolerance"], rtol=0)


def test_nist_example(case):
    known = case("nist-grubbs")
    detector = Grubbs(side="max", repeat=False)
    assert rows(detector, known["input"]["x"]) == known["expected"]["outlier_rows"]
    (test,) = detector.tests().iter_rows(named=True)
    assert test["statistic"] == pytest.approx(known["expected"]["G"], abs=known["tolerance"]["G"])
    assert test["critical"] == pytest.approx(known["expected"]["critical"], abs=known["tolerance"]["critical"])


def test_sides(case):
    known = case("small-grubbs")
    a, b, expected = np.array(known["input"]["a"]), known["input"]["b"], known["expected"]
    assert np.delete(a, rows(Grubbs(), a)).tolist() == expected["a_two_sided_kept"]
    assert a[rows(Grubbs(side="min"), a)].tolist() == expected["a_min_outliers"]
    assert a[rows(Grubbs(side="max"), a)].tolist() == expected["a_max_outliers"]
    assert rows(Grubbs(side="max"), b) == expected["b_max_indices"]


def test_the_divisor_is_n_minus_one(case):
    known = case("grubbs-ddof")
    assert np.delete(known["input"]["x"], rows(Grubbs(), known["input"]["x"])).tolist() == known["expected"]["kept"]


@given(
    st.integers(0, 10_000), st.integers(3, 60), st.sampled_from(["both", "min", "max"]), st.sampled_from([0.01, 0.3])
)
def test_it_equals_the_slow_test(seed, size, side, alpha):
    values = np.random.default_rng(seed).standard_cauchy(size)
    assert rows(Grubbs(alpha=alpha, side=side), values) == slow_grubbs(values, alpha, side)


def test_a_huge_value_leaves_no_trace_once_removed():
    values = [*np.random.default_rng(0).normal(size=50), 7.0, 1e15, -1e18]
    assert rows(Grubbs(), values) == slow_grubbs(values, 0.05, "both") == [50, 51, 52]
    assert rows(Grubbs(repeat=False), values) == [52]


def test_hundreds_of_removals_from_one_side():
    values = np.append(np.random.default_rng(0).normal(size=500), 10 * 1.1 ** np.arange(300))
    assert rows(Grubbs(), values) == slow_grubbs(values, 0.05, "both")


def test_a_new_value_is_tested_as_if_it_joined_the_sample():
    values = list(np.random.default_rng(3).uniform(size=20))
    high = Grubbs().fit(values).bounds_["x0"][1]
    assert slow_grubbs([*values, high - 1e-6], 0.05, "both") == []
    assert slow_grubbs([*values, high + 1e-6], 0.05, "both") == [20]


def test_the_mean_of_the_latest_values_passes_a_blip_and_catches_a_shift():
    history = pl.DataFrame({"t": range(40), "x": [9.0, 11.0] * 20})
    newest_first = pl.DataFrame({"t": range(10), "x": [10, 10, 16, 10, 10, 10, 10, 15, 15, 15]}).reverse()
    (found,) = Grubbs(latest=3, time="t").fit(history).run(newest_first).findings
    assert found.rows.tolist() == [0]
    assert found.reason.startswith("the mean of the latest 3 values of x is 15")
    assert not found.actionable


def test_it_says_when_a_column_is_far_from_normal():
    values = [0] * 60 + [2**power for power in range(2, 20)]
    assert "assumes a normal" in Grubbs().fit(values).run(values).notes[0]
