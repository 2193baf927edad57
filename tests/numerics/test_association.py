import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import mutual_info_score

from tabwash.numerics.association import Variable, associate

SCORES = ["pearson", "spearman", "mic", "chi_square", "mutual_information"]


@pytest.mark.parametrize(("score", "peer"), [("pearson", stats.pearsonr), ("spearman", stats.spearmanr)])
@pytest.mark.parametrize(("offset", "unit"), [(0, 1), (1e9, 1), (0, 1e200), (0, 1e-200)])
def test_correlation_equals_scipy_on_the_known_rows_in_any_unit(score, peer, offset, unit):
    random = np.random.default_rng(0)
    x = random.integers(0, 20, 60).astype(float)
    y = x + random.integers(0, 60, 60)
    x[:5] = y[-5:] = np.nan
    found = associate(score, Variable(x * unit + offset), Variable(y))
    assert found[:2] == pytest.approx(tuple(peer(x[5:-5], y[5:-5])))
    assert found.rows == 50


def test_categories_get_the_analysis_of_variance_and_cramers_v():
    random = np.random.default_rng(1)
    a, b = random.integers(0, 3, (2, 90)).astype(float)
    numbers = random.normal(size=90) + (a == 1)
    found = associate("pearson", Variable(a, True), Variable(numbers))
    assert found.p_value == pytest.approx(stats.f_oneway(*(numbers[a == g] for g in range(3))).pvalue)
    table = stats.contingency.crosstab(a, b).count
    found = associate("pearson", Variable(a, True), Variable(b, True))
    assert found.statistic == pytest.approx(stats.contingency.association(table))


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 3)), min_size=1, max_size=60))
def test_contingency_scores_equal_scipy_and_scikit_learn(pairs):
    a, b = np.array(pairs).T
    x, y = Variable(a.astype(float), True), Variable(b.astype(float), True)
    peer = stats.chi2_contingency(stats.contingency.crosstab(a, b).count, correction=False)
    assert associate("chi_square", x, y)[:3] == pytest.approx(tuple(peer)[:3], abs=1e-9)
    assert associate("mutual_information", x, y).statistic == pytest.approx(mutual_info_score(a, b), abs=1e-12)


@pytest.mark.parametrize("score", SCORES)
def test_p_values_are_rarely_small_on_noise(score):
    noise = np.random.default_rng(2).normal(size=(40, 2, 50))
    assert sum(associate(score, Variable(x), Variable(y)).p_value < 0.05 for x, y in noise) <= 6


@pytest.mark.parametrize("score", SCORES)
@pytest.mark.parametrize("values", [[1.0] * 4, [np.nan] * 4])
@pytest.mark.parametrize("is_category", [False, True])
def test_a_constant_or_empty_column_is_related_to_nothing(score, values, is_category):
    found = associate(score, Variable(np.array(values), is_category), Variable(np.arange(4.0)))
    assert not found.statistic > 0
    assert not found.p_value < 1
