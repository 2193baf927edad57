"""Iterative, MissForest and Predict."""

import numpy as np
import polars as pl
import pytest
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsClassifier

from tabwash.core.errors import InputError
from tabwash.impute import Iterative, MissForest, Predict
from tabwash.recipe.storage.codec import pack
from tests.stored.reloading import reloaded
from tests.tables import blank

IMPUTERS = [Iterative(), MissForest(10), MissForest(10, splits="best"), *map(Predict, ["linear", "tree", "forest"])]


def plants(seed):
    rng = np.random.default_rng(seed)
    light = rng.uniform(0, 10, 200).round(2)
    leaves = np.maximum(5 * light + rng.normal(0, 2, 200), 0).astype(int)
    return pl.DataFrame({"light": light, "leaves": leaves, "place": np.where(light > 5, "sun", "shade")})


@pytest.mark.parametrize("imputer", IMPUTERS, ids=str)
def test_a_saved_imputer_fills_numbers_and_labels_in_new_data(imputer):
    row, truth = np.arange(200), plants(1)
    loaded = reloaded(imputer.fit(blank(plants(0), row % 9 == 0, "light")))
    filled = loaded.transform(blank(truth, leaves=row < 50, place=row >= 150))
    assert filled.schema == truth.schema
    assert sum(filled.null_count().row(0)) == 0
    assert (filled["leaves"] - truth["leaves"])[:50].abs().mean() < 2.6
    assert filled["leaves"].min() >= 0
    assert (filled["place"] != truth["place"]).sum() <= 3


@pytest.mark.parametrize("imputer", IMPUTERS, ids=str)
def test_a_column_without_values_passes_through(imputer):
    assert imputer.fit(np.array([[1, np.nan], [2, np.nan]])).transform(np.array([[3, 7]])).tolist() == [[3, 7]]


def test_iterative_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    truth = rng.normal(size=(400, 1)) + rng.normal(0, 0.6, (400, 4))
    X = np.where(rng.random(truth.shape) < 0.15, np.nan, truth)
    expected = IterativeImputer(LinearRegression(), max_iter=50).fit_transform(X)
    np.testing.assert_allclose(Iterative(tolerance=1e-4, rounds=50).fit_transform(X), expected, atol=0.1)


def test_miss_forest_learns_an_interaction():
    a, b = np.random.default_rng(0).uniform(-1, 1, (2, 400))
    truth = pl.DataFrame({"a": a, "b": b, "same": np.where(a * b > 0, "yes", "no")})
    filled = MissForest(15).fit_transform(blank(truth, np.arange(400) < 60, "same"))
    assert (filled["same"] != truth["same"]).sum() <= 6


def test_predict_takes_any_estimator_but_cannot_save_it():
    truth, hidden = plants(0), np.arange(200) % 10 == 5
    imputer = Predict(LinearRegression(), columns="light", predictors="leaves")
    filled = imputer.fit_transform(blank(truth, hidden, "light"))
    line = np.polyfit(truth["leaves"].filter(~hidden), truth["light"].filter(~hidden), 1)
    known = truth["light"].filter(~hidden)
    expected = np.polyval(line, truth["leaves"].filter(hidden)).round(2).clip(known.min(), known.max())
    np.testing.assert_allclose(filled["light"].filter(hidden), expected)
    with pytest.raises(InputError, match="LinearRegression cannot be saved"):
        pack(imputer, [])
    voted = Predict(KNeighborsClassifier(1), columns="place").fit_transform(blank(truth, hidden, "place"))
    assert (voted["place"] != truth["place"]).sum() <= 1


def test_predict_never_reads_the_target():
    frame = blank(plants(0), np.arange(200) < 20, "light")
    imputer = Predict("linear", columns="light").fit(frame, frame["leaves"])
    assert imputer.needs() == ["light", "place"]
    assert imputer.transform(frame.drop("leaves"))["light"][:20].n_unique() == 2
    with pytest.raises(InputError, match="'leaves' is the target"):
        Predict(columns="light", predictors="leaves").fit(frame, frame["leaves"])
