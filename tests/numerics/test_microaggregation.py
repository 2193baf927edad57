import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tabwash.numerics.microaggregation import averaged, averaged_by_rank


@given(st.integers(0, 99), st.integers(5, 300), st.integers(1, 4))
def test_each_mean_stands_for_five_to_nine_rows_of_its_own(seed, rows, columns):
    points = np.random.default_rng(seed).normal(size=(rows, columns))
    means, group, sizes = np.unique(averaged(points), axis=0, return_inverse=True, return_counts=True)
    assert sizes.min() >= 5 and sizes.max() <= 9
    np.testing.assert_allclose(means, [points[group.ravel() == at].mean(axis=0) for at in range(len(means))])


def test_groups_are_of_near_rows():
    points = np.random.default_rng(0).uniform(size=(2000, 2))
    assert np.abs(averaged(points) - points).mean() < 0.02


def test_individual_ranking_is_scipys_trimmed_mean_of_each_five():
    values = np.random.default_rng(0).standard_cauchy(40)
    expected = stats.trim_mean(np.sort(values).reshape(8, 5), 0.2, axis=1)
    np.testing.assert_allclose(averaged_by_rank(values), expected[values.argsort().argsort() // 5])
