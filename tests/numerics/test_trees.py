from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesRegressor, RandomForestClassifier
from sklearn.linear_model import Ridge

from tabwash.impute import learners
from tabwash.impute.bagging import grow_bagged
from tabwash.numerics import trees


def sample(seed, missing=0.0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(200, 4))
    return np.where(rng.random(X.shape) < missing, np.nan, X), X[:, 0] * X[:, 1] + X[:, 2]


@pytest.mark.parametrize("numpy_walks", [10**6, 0], ids=["numpy", "compiled"])
def test_exported_trees_predict_as_scikit_learn_does(numpy_walks, monkeypatch):
    monkeypatch.setattr(trees, "NUMPY_WALKS", numpy_walks)
    (X, y), (new, _) = sample(0, 0.1), sample(1, 0.1)
    regressor = ExtraTreesRegressor(5, random_state=0).fit(X, y)
    np.testing.assert_allclose(trees.export_trees(regressor.estimators_).predict(new)[:, 0], regressor.predict(new))
    classifier = RandomForestClassifier(5, random_state=0).fit(X, y > 0)
    np.testing.assert_allclose(trees.export_trees(classifier.estimators_).predict(new), classifier.predict_proba(new))


def test_trees_that_would_loop_or_read_astray_are_refused():
    exported = trees.export_trees(ExtraTreesRegressor(2, random_state=0).fit(*sample(0)).estimators_)
    for damage in ({"children": exported.children[::-1]}, {"feature": exported.feature + 4}):
        with pytest.raises(ValueError, match="inconsistent"):
            replace(exported, **damage)


def test_held_out_predictions_never_saw_their_unit():
    """Twin rows share their noise, so a forest that had seen the twin would seem to predict it."""
    rng = np.random.default_rng(0)
    X, noise = np.repeat(sample(0)[0], 2, axis=0), np.repeat(rng.normal(size=(200, 1)), 2, axis=0)
    forest, held_out, _ = grow_bagged(X, noise, np.arange(400) // 2, rng, trees=20, leaf=1)
    assert abs(np.corrcoef(held_out.T, noise.T)[0, 1]) < 0.2
    assert np.corrcoef(forest.predict(X).T, noise.T)[0, 1] > 0.9


def test_votes_keep_their_classes_when_one_is_absent():
    X, _ = sample(0)
    indicators = np.eye(3)[2 * (X[:, 1] > 0)]
    forest, held_out, gains = grow_bagged(
        X, indicators, np.arange(200), np.random.default_rng(0), trees=10, leaf=1, classify=True
    )
    for votes in (forest.predict(X), held_out):
        np.testing.assert_allclose(votes.sum(axis=1), 1)
        assert (votes.argmax(axis=1) == indicators.argmax(axis=1)).mean() > 0.9
    assert gains.argmax() == 1


def test_ridge_equals_scikit_learns_at_the_same_penalty(monkeypatch):
    monkeypatch.setattr(learners, "PENALTIES", np.array([0.1]))
    X, y = sample(0)
    np.testing.assert_allclose(learners.fit_ridge(X, y[:, None]).predict(X)[:, 0], Ridge(20).fit(X, y).predict(X))
