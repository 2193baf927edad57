import datetime as dt

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

import tabwash
from tabwash.core.errors import InputError

ROWS = 400


def orders(seed=0):
    rng = np.random.default_rng(seed)
    income, branch, city = rng.lognormal(size=ROWS).round(2), rng.integers(60, size=ROWS), rng.integers(3, size=ROWS)
    chance = np.log(income + 0.01) + 2 * (branch % 2) + 2 * (city == 0) - 1.5
    return pl.DataFrame(
        {
            "order_id": [f"{row:05}" for row in range(ROWS)],
            "income": income,
            "cents": 100 * income,
            "rooms": np.where(chance < -2, np.nan, rng.integers(1, 6, ROWS)),
            "city": np.array(["北京", "上海", "NA"])[city],
            "branch": [f"branch {code}" for code in branch],
            "country": "CN",
            "comment": [f"said thing {rng.integers(1e6)}" for _ in range(ROWS)],
            "bought": np.where(chance + rng.normal(size=ROWS) > 0, "yes", "no"),
        }
    ).fill_nan(None)


def features(table, **options):
    return tabwash.clean(table, steps=[], features=True, **options)


def assert_model_ready(table, *passing):
    rest = table.drop(*passing)
    assert rest.width
    assert all(dtype.is_numeric() for dtype in rest.dtypes)
    assert np.isfinite(rest.to_numpy().astype(float)).all()


@pytest.fixture(scope="module")
def fitted():
    return features(orders(), target="bought")


def test_the_table_is_all_numbers_and_ids_and_the_target_pass_through(fitted):
    assert_model_ready(fitted.table, "order_id", "bought")
    assert fitted.table["order_id", "bought"].equals(orders()["order_id", "bought"])
    assert {"city_NA", "branch", "rooms_missing"} <= set(fitted.table.columns)
    assert len({"income", "cents"} & set(fitted.table.columns)) == 1
    assert any("classification" in sentence for sentence in fitted.assumptions)
    reasons = dict(fitted.changes.filter(action="dropped")["column", "reason"].rows())
    assert "comment_topic1" in reasons["comment"]
    assert "constant" in reasons["country"]


def test_new_data_gets_the_same_columns_without_gaps(fitted, tmp_path):
    fitted.recipe.save(tmp_path / "fitted.zip")
    new = orders(seed=1).drop("bought").head(3)
    new = new.with_columns(
        income=pl.Series([None, -3.0, 1e4]), city=pl.Series(["深圳", None, "NA"]), branch=pl.lit("new")
    )
    replayed = tabwash.load(tmp_path / "fitted.zip").apply(new)
    assert replayed.table.columns == fitted.table.drop("bought").columns
    assert_model_ready(replayed.table, "order_id")
    assert any("深圳" in sentence for sentence in replayed.assumptions)


def test_a_shuffled_target_scores_chance():
    table = orders().with_columns(pl.col("bought").shuffle(0))
    X = features(table, target="bought").table.drop("order_id", "bought")
    assert cross_val_score(LogisticRegression(), X, table["bought"], scoring="roc_auc").mean() < 0.57


def test_a_copy_of_the_target_is_a_finding():
    table = orders().with_columns(paid=pl.col("bought") == "yes")
    result = features(table, target="bought")
    assert result.findings.filter(kind="leak")["column"].to_list() == ["paid"]
    assert_model_ready(result.table, "order_id", "bought")


@pytest.mark.parametrize("stations", [3, 40])
@pytest.mark.parametrize("target", [None, "pm"])
def test_times_and_groups_become_numbers(stations, target):
    rng = np.random.default_rng(0)
    hours, station = np.divmod(np.arange(ROWS), stations)
    table = pl.DataFrame(
        {
            "time": [dt.datetime(2024, 3, 1) + dt.timedelta(hours=int(hour)) for hour in hours],
            "station": [f"site {code}" for code in station],
            "pm": (100 + 10 * np.sin(hours * np.pi / 12) + 5 * station + rng.normal(size=ROWS)).round(1),
        }
    )
    made = features(table, target=target, time="time", by="station").table
    assert_model_ready(made)
    assert "time_elapsed" in made.columns or target
    assert ("time_hour_sin" in made.columns) == (hours.max() >= 24)
    assert any(name.startswith("station") for name in made.columns)
    assert np.abs(made.drop("pm").to_numpy()).max() < 10


def test_a_target_without_values_is_named():
    with pytest.raises(InputError, match="'bought' is missing in every row"):
        features(orders().with_columns(bought=None), target="bought")


@pytest.mark.parametrize("odd", ["-999", "<0.5"])
def test_no_step_learns_from_a_code_or_stray_text_in_the_target(odd, tmp_path):
    x = np.random.default_rng(0).normal(20, 3, 200).round(1)
    pl.DataFrame({"x": x, "y": [odd] * 3 + [f"{2 * value:.1f}" for value in x[3:]]}).write_csv(tmp_path / "in.csv")
    result = tabwash.clean(tmp_path / "in.csv", features=True, target="y")
    assert str(result.table["y"][0]).startswith(odd)
    assert any("regression" in said and "from the 3 rows" in said for said in result.assumptions)
