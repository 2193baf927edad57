import numpy as np
import pytest
from scipy import stats

from tabwash import InputError
from tabwash.detect import Distribution

SKEWED = np.random.default_rng(0).lognormal(1, 0.8, (400, 1))


@pytest.mark.parametrize(("name", "fixed"), [("lognorm", {"floc": 0}), ("gamma", {"floc": 0}), ("gumbel_r", {})])
def test_tail_probabilities_are_those_of_scipys_fit(name, fixed):
    values = SKEWED[SKEWED < 12]
    law = getattr(stats, name)(*getattr(stats, name).fit(values, **fixed))
    new = np.array([0.2, 9.0, 20.0])
    fitted = Distribution(name).fit(values[:, None])
    np.testing.assert_allclose(fitted.tail_probability(new[:, None]), 2 * np.minimum(law.cdf(new), law.sf(new)), 1e-3)
    np.testing.assert_allclose(fitted.bounds_["x0"], law.interval(0.999), 1e-3)


def test_one_side_takes_all_of_alpha():
    fitted = Distribution(alpha=0.05, side="max", fixed={"loc": 0, "scale": 1}).fit(SKEWED)
    assert fitted.is_outlier([-9, 1.64, 1.65]).tolist() == [False, False, True]


def test_auto_finds_the_family_despite_a_gross_error():
    values = np.vstack([SKEWED, [[1e5]]])
    fitted = Distribution("auto", alpha=1e-4).fit(values)
    facts = fitted.learned().row(0, named=True)
    assert (facts["distribution"], facts["s"]) == ("lognorm", pytest.approx(0.8, abs=0.06))
    assert fitted.detect(values)["row"].to_list() == [400]


def test_counts_include_the_value_itself_in_its_tail():
    fitted = Distribution("poisson", side="max").fit([1, 2, 3, 2, 0, 4, 2, 2])
    assert fitted.tail_probability([9])[0] == pytest.approx(stats.poisson.pmf(np.arange(9, 60), 2).sum())


def test_the_edges_of_a_bounded_fit_are_not_outliers():
    fitted = Distribution("uniform").fit(list(range(100)))
    assert fitted.is_outlier([0, 99, 150, -20]).tolist() == [False, False, True, True]


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"distribution": "normal"}, "Did you mean 'norm'"),
        ({"fixed": {"sigma": 1}}, "no parameter 'sigma'"),
        ({"distribution": "auto", "fixed": {"loc": 1}}, "named distribution"),
        ({"distribution": "gamma", "fixed": {"loc": 5}}, "cannot be fitted to 'x0'"),
    ],
)
def test_bad_requests_are_explained(parameters, message):
    with pytest.raises(InputError, match=message):
        Distribution(**parameters).fit(SKEWED)
