"""The default policy, end to end."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.base import clone

import tabwash
from tabwash import InputError
from tests.tables import flagged


@pytest.fixture
def file(tmp_path):
    def write(content, name="in.csv"):
        (tmp_path / name).write_text(content, encoding="utf-8")
        return tmp_path / name

    return write


def test_nothing_is_found_in_an_even_spread():
    result = tabwash.clean(pl.DataFrame({"x": range(100)}))
    assert (flagged(result.findings).height, result.changes.height) == (0, 0)


def test_a_far_value_is_flagged_and_a_gap_is_reported_apart(file):
    result = tabwash.clean(file("kg\n20\n21\n19\n20\n22\n21\n20\n95\nNA\n"))
    assert flagged(result.findings).select("row", "line", "value").rows() == [(7, 9, "95")]
    assert result.table["kg"].to_list()[7:] == [95, None]
    assert [(left["column"], left["cells"]) for left in result.summary["gaps_left"]] == [("kg", 1)]


def test_a_value_is_judged_by_its_row_and_is_one_finding(people):
    found = flagged(tabwash.clean(people).findings)
    assert found.select("row", "column", "value").rows() == [(200, "weight", "53")]
    assert abs(float(found["expected"][0]) - 77) <= 1
    assert "182" in found["reason"][0]


def test_a_gap_is_not_filled_from_another_station(file):
    content = "time,station,v\n2024-01-13,A,10\n2024-01-14,A,\n2024-01-15,B,90\n2024-01-16,B,92\n"
    assert tabwash.clean(file(content), by="station").table["v"].to_list() == [10, None, 90, 92]


def test_stray_text_is_an_error_and_is_filled_only_on_request(people, file):
    path = file(people.write_csv().replace("\n0003,", "\n0003,<150,60\n9003,").replace("\n0005,", "\n0005,,60\n9005,"))
    result = tabwash.clean(path, fill="estimate")
    assert result.findings.select("row", "level", "value").row(0) == (3, "error", "<150")
    assert result.table["height"].is_null().arg_true().to_list() == [3]
    assert tabwash.clean(path, fill="all").table["height"].null_count() == 0
    assert tabwash.clean(path, fill="none").table["height"].null_count() == 2


def test_blanked_outliers_stay_blank(people):
    result = tabwash.clean(people, outliers="blank")
    assert result.table["weight"][200] is None
    assert result.changes.select("row", "old", "action").rows() == [(200, "53", "blanked")]


def test_the_target_and_ids_are_never_filled_or_judged(people):
    table = people.with_columns(people["weight"].scatter([3, 4], [None, -999]))
    result = tabwash.clean(table, target="weight", fill="all", outliers="replace")
    assert_frame_equal(result.table, table)
    assert "weight" not in result.findings.filter(pl.col("kind") != "code")["column"]


def test_pandas_comes_back_with_its_index_and_dtypes(people):
    frame = people.to_pandas().astype({"height": "Int16"}).set_axis(np.arange(201) * 3)
    result = tabwash.clean(frame, outliers="drop")
    pd.testing.assert_frame_equal(result.table, frame.iloc[:200])
    assert isinstance(result.findings, pd.DataFrame)


def test_a_pandas_time_index_is_the_time():
    frame = pd.DataFrame({"t": np.arange(48.0)}, index=pd.date_range("2024-01-01", periods=48, freq="h", name="at"))
    table = tabwash.clean(frame, resample="D").table
    assert table["t"].to_dict() == {pd.Timestamp("2024-01-01"): 11.5, pd.Timestamp("2024-01-02"): 35.5}


class TestReplay:
    def test_on_the_fitted_file_it_gives_the_same(self, people, file, tmp_path):
        path = file(people.with_columns(people["height"].scatter([3, 9], [None, -999])).write_csv())
        first = tabwash.clean(path, outliers="replace")
        again = tabwash.load(first.save(tmp_path / "out") / "fitted.zip").apply(path)
        for part in ("table", "changes", "findings"):
            assert_frame_equal(getattr(again, part), getattr(first, part))

    def test_columns_are_matched_by_name_and_the_target_may_be_absent(self, people, file):
        recipe = tabwash.clean(people.with_columns(label=pl.col("height") % 2), target="label", fill="estimate").recipe
        table = recipe.apply(file("note,weight,id,height\nx,-999,0900,180\n")).table
        assert table.drop("weight").rows() == [("x", "0900", 180)]
        assert abs(table["weight"][0] - 75) <= 2
        with pytest.raises(InputError, match="lacks 'height'"):
            recipe.apply(file("id,weight\n0900,70\n"))

    def test_a_column_that_was_empty_at_fit_is_kept(self, file):
        recipe = tabwash.clean(file("a,b\n1,\n2,\n")).recipe
        assert recipe.apply(file("a,b\n3,7\n")).table.cast(pl.Int64).rows() == [(3, 7)]

    def test_the_order_of_day_and_month_is_asked_for_once(self, file, tmp_path):
        first = file("day,v\n01/03/2024,1\n02/03/2024,2\n03/03/2024,4\n")
        with pytest.raises(InputError, match="--dates"):
            tabwash.clean(first)
        recipe = tabwash.load(tabwash.clean(first, dates="dmy").save(tmp_path / "out"))
        assert str(recipe.apply(file("day,v\n13/03/2024,1\n")).table["day"][0])[:10] == "2024-03-13"
        with pytest.raises(InputError, match="03/13/2024"):
            recipe.apply(file("day,v\n03/13/2024,1\n"))

    def test_the_written_recipe_gives_the_same_again(self, people, file, tmp_path):
        path = file(people.write_csv())
        first = tabwash.clean(path, range="height=150:190", missing="weight=60", outliers="clip", seed=3)
        again = tabwash.clean(path, recipe=first.save(tmp_path / "out") / "recipe.toml")
        assert_frame_equal(again.changes, first.changes)
        assert {"missing", "clipped"} <= set(first.changes["action"])


def test_dropped_rows_take_their_target_with_them():
    table = pl.DataFrame({"x": [1.5, None, 3.5, 4.5], "y": ["a", "b", "c", "d"]})
    result = tabwash.Recipe(["rows.drop_missing", "scale.min_max"], target="y").fit_apply(table)
    assert result.table.rows() == [(0, "a"), (pytest.approx(2 / 3), "c"), (1, "d")]


def test_a_recipe_without_row_steps_is_a_pipeline(people):
    result = tabwash.clean(people, features=True)
    pipeline = result.recipe.to_pipeline()
    assert_frame_equal(pipeline.transform(people), result.table)
    assert clone(pipeline).fit_transform(people).columns == result.table.columns
    with pytest.raises(InputError, match=r"rows\.drop_missing"):
        tabwash.Recipe(["rows.drop_missing"]).fit(people).to_pipeline()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fil": "all"}, "Did you mean 'fill'"),
        ({"fill": "some"}, "one of safe, estimate, all, none"),
        ({"missing": "wieght=0"}, "Did you mean 'weight'"),
        ({"missing": "weight"}, "such as"),
        ({"range": "weight=9"}, "LOW:HIGH"),
        ({"target": "nope"}, "nope"),
        ({"resample": "1h"}, "--time"),
        ({"recipe": "r.toml", "fill": "all"}, "Edit the recipe"),
        ({"steps": ["detect.fisher"]}, "--target"),
    ],
)
def test_wrong_options_are_named(people, options, message):
    with pytest.raises(InputError, match=message):
        tabwash.clean(people, **options)
