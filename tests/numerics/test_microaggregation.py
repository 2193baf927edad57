import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tabwash.numerics.microaggregation import averaged_by_rank, group_means, partition, stand_ins


@given(st.integers(0, 99), st.integers(5, 300), st.integers(1, 4))
def test_groups_are_disjoint_and_of_five_to_nine_rows(seed, rows, columns):
    order, starts = partition(np.random.default_rng(seed).normal(size=(rows, columns)))
    assert sorted(order) == list(range(rows))
    assert set(np.diff(starts, append=rows)) <= {5, 6, 7, 8, 9}


@given(st.integers(0, 99), st.integers(5, 60))
def test_stand_ins_are_means_of_five_rows_that_no_other_shares(seed, rows):
    rng = np.random.default_rng(seed)
    # The tiny last columns tell which rows are in a mean.
    points = np.hstack([rng.normal(size=(rows, 2)), 1e-6 * np.eye(rows)])
    members = np.unique(stand_ins(points, rng.permutation(rows)), axis=0)[:, 2:] > 0
    assert (members.sum(axis=1) == 5).all() and members.sum(axis=0).max() == 1


def test_means_lie_near_their_rows():
    points = np.random.default_rng(0).uniform(size=(2000, 2))
    assert np.abs(stand_ins(points, np.arange(200)) - points[:200]).mean() < 0.02
    order, starts = partition(points)
    assert np.abs(group_means(points, order, starts) - points[order[starts]]).mean() < 0.02


def test_individual_ranking_is_scipys_trimmed_mean_of_each_five():
    values = np.random.default_rng(0).standard_cauchy(40)
    expected = stats.trim_mean(np.sort(values).reshape(8, 5), 0.2, axis=1)
    np.testing.assert_allclose(averaged_by_rank(values), expected[values.argsort().argsort() // 5])
