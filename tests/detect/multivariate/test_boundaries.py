"""OneClassSVM and SVDD."""

import numpy as np
import pytest
from scipy import optimize, stats
from sklearn import svm

from tabwash import detect
from tabwash.core.errors import InputError

X, NEW = np.random.default_rng(0).normal(3, 1, size=(2, 150, 3))


@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly"])
@pytest.mark.parametrize("nu", [0.05, 0.31])
def test_boundary_agrees_with_libsvm(kernel, nu):
    ours = detect.OneClassSVM(nu=nu, kernel=kernel, gamma=0.2, scale=False).fit(X)
    theirs = svm.OneClassSVM(nu=nu, kernel=kernel, gamma=0.2, tol=1e-7).fit(X)
    # libsvm's weights sum to nu times the rows.
    expected = theirs.decision_function(NEW) / (nu * len(X))
    np.testing.assert_allclose(ours.margin(NEW), expected, atol=1e-3 * np.abs(expected).max())
    assert (ours.predict(NEW) == theirs.predict(NEW)).all()
    assert stats.spearmanr(ours.outlier_score(NEW), -expected).statistic > 0.999
    assert ours.is_outlier(X).mean() <= nu


def test_sphere_agrees_with_a_general_optimiser():
    points, cost = X[:25], 0.15

    def slack(unknowns):
        centre, squared_radius, slacks = unknowns[:3], unknowns[3], unknowns[4:]
        return np.append(squared_radius + slacks - ((points - centre) ** 2).sum(axis=1), slacks)

    start, constraint = np.append([3, 3, 3, 20], np.zeros(25)), {"type": "ineq", "fun": slack}
    best = optimize.minimize(lambda u: u[3] + cost * u[4:].sum(), start, constraints=constraint, tol=1e-10).x
    ball = detect.SVDD(C=cost, kernel="linear", scale=False).fit(points)
    np.testing.assert_allclose([*ball.centre_, ball.radius_**2], best[:4], atol=1e-4)
    np.testing.assert_allclose(ball.distance(NEW), np.linalg.norm(NEW - best[:3], axis=1), atol=1e-4)
    assert (ball.is_outlier(points) == (best[4:] > 1e-4)).all()


@pytest.mark.parametrize(("kernel", "same"), [("rbf", True), ("linear", False)])
def test_sphere_and_boundary_coincide_only_for_rbf(kernel, same):
    sphere = detect.SVDD(C=1 / (0.11 * len(X)), kernel=kernel).fit(X)
    boundary = detect.OneClassSVM(nu=0.11, kernel=kernel).fit(X)
    assert (sphere.predict(NEW) == boundary.predict(NEW)).all() == same


def test_a_large_table_is_sampled_and_says_so():
    assert "on 50 random rows" in detect.SVDD(max_rows=50).fit(X).run(X).notes[0]


def test_an_impossible_cost_is_refused():
    with pytest.raises(InputError, match="at least 1/150"):
        detect.SVDD(C=0.001).fit(X)
