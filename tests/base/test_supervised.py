import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.compose import ColumnTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from tabwash import bins, construct, encode, scale, select
from tabwash.base.supervised import read_target
from tabwash.core.errors import InputError


@pytest.mark.parametrize(
    ("values", "classes"),
    [
        (["Yes", "No", None], ["No", "Yes"]),
        ([True, False], ["false", "true"]),
        ([10.0, 9.0, 1.0] * 2, ["1", "9", "10"]),
        ([0.5, 1.5, 2.5] * 2, []),
        ([1, 2, 3], []),
        (list(range(11)) * 2, []),
    ],
)
def test_the_task_is_inferred(values, classes):
    assert read_target(pl.Series("y", values)).classes == classes


@pytest.mark.parametrize("values", [[None, None], [f"c{row}" for row in range(200)], [1.0, np.inf]])
def test_an_unusable_target_is_named(values):
    with pytest.raises(InputError, match="'price'"):
        read_target(pl.Series("price", values))


def test_a_balanced_sample_spares_the_rare_class():
    outcome = read_target(pl.Series("y", [1] * 5 + [0] * 995))
    assert outcome.values[outcome.known_rows(50, np.random.default_rng(0), balanced=True)].sum() == 5


def test_steps_work_in_a_column_transformer_a_pipeline_and_a_grid_search():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(150, 3)), columns=["age", "a", "b"]).assign(city=rng.choice(list("xyz"), 150))
    y = table["age"].abs() > 0.7
    columns = ColumnTransformer(
        [
            ("binned", make_pipeline(bins.EqualFrequency(output="label"), encode.OneHot()), ["age"]),
            ("reduced", make_pipeline(scale.Robust(), construct.PCA(1)), ["a", "b"]),
            ("encoded", encode.Target(), ["city"]),
        ]
    ).set_output(transform="pandas")
    pipeline = make_pipeline(columns, select.Variance(), LogisticRegression())
    grid = {"columntransformer__binned__equalfrequency__bins": [2, 4]}
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(table, y)
    assert list(search.best_params_.values()) == [4]
    assert search.best_score_ > 0.85
    features = search.best_estimator_[:-1]
    assert list(features.get_feature_names_out()) == list(features.transform(table))
    assert "reduced__pc1" in features.get_feature_names_out()
