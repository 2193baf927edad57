"""What a result offers beyond its files."""

from datetime import UTC, date, datetime, time, timedelta

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import tabwash


def test_a_notebook_shows_the_users_text_as_text(tmp_path):
    (tmp_path / "in.csv").write_text("<i>kg</i>,note\n1.5,<script>alert(1)</script>\n2.5,$a$\n3.5,c\n<b>,d\n4.5,e\n")
    page = tabwash.clean(tmp_path / "in.csv", steps=[])._repr_html_()
    assert not any(markup in page for markup in ("<script>", "<i>", "<b>", "$a$"))
    assert all(shown in page for shown in ("&lt;script&gt;", "&lt;i&gt;kg", "in.csv: 5 rows, 2 columns", "line 5"))


def test_a_results_recipe_is_fitted_again_by_the_same_plan(people):
    result = tabwash.clean(people, kinds={"height": "category"}, seed=7, steps=["impute.hot_deck"], outliers="blank")
    again = result.recipe.fit_apply(people[:50]).recipe.fitted
    assert (again.plan.read.kinds["height"], again.plan.seed, again.plan.outliers) == ("category", 7, "blank")
    assert list(again.steps) == list(result.recipe.steps)
    assert again.steps["impute.hot_deck"].random_state == 7


def test_an_input_that_changed_before_saving_is_not_taken_for_the_one_that_was_read(people, tmp_path):
    people.write_csv(tmp_path / "in.csv")
    result = tabwash.clean(tmp_path / "in.csv", steps=[])
    people[:100].write_csv(tmp_path / "in.csv")
    assert result.source.digest is None


def test_a_dropped_row_comes_back_whatever_its_types(tmp_path):
    stamp = datetime(2024, 3, 1, 8, 0, 0, 250_000)
    table = pl.DataFrame(
        {
            "kg": [None, 1.5, 2.5],
            "ok": [True, False, True],
            "day": [date(2024, 3, 1)] * 3,
            "clock": [time(8, 30)] * 3,
            "naive": [stamp] * 3,
            "zoned": pl.Series([stamp.replace(tzinfo=UTC)] * 3).dt.convert_time_zone("Asia/Kolkata"),
            "lasted": [-timedelta(hours=961, microseconds=5)] * 3,
            "size": pl.Series(["S", "M", "M"], dtype=pl.Enum(["S", "M"])),
            "note": [" =padded ", "a", "b"],
        }
    )
    result = tabwash.clean(table, steps=["rows.drop_missing count=1"], time="", by="")
    assert result.table.height == 2
    for log in (result.changes, result.save(tmp_path) / "changes.csv"):
        assert_frame_equal(tabwash.undo(result.table, log), table)


def test_undo_and_redo_with_conversions_text_steps_and_added_columns(tmp_path):
    (tmp_path / "in.csv").write_text("sex;price\nM;1.100,10\n男;2,50\n女;3,75\n男;unknown price\n女;4,25\n")
    as_read = tabwash.clean(tmp_path / "in.csv", steps=[]).table
    result = tabwash.clean(
        tmp_path / "in.csv", steps=[tabwash.text.Map({"sex": {"M": "男"}}), "detect.z_score"], scores=True
    )
    assert {"read", "replaced", "added"} <= set(result.changes["action"])
    assert_frame_equal(tabwash.undo(result.table, result.changes), as_read)
    with pytest.raises(tabwash.InputError, match="scores changed whole columns"):
        tabwash.redo(as_read, result.changes)
    redone = tabwash.redo(as_read, result.changes.filter(pl.col("action") != "added"))
    assert_frame_equal(redone, result.table[as_read.columns])
    with pytest.raises(tabwash.InputError, match="entries for sex, which this table lacks"):
        tabwash.undo(result.table.drop("sex"), result.changes)


def test_apply_takes_another_fill_policy_and_scores_for_one_run(people):
    gappy = people.with_columns(people["weight"].clone().scatter(3, None))
    recipe = tabwash.clean(people, steps=["detect.z_score"], fill="all").recipe
    other = recipe.apply(gappy, fill="none", scores=True).table
    assert (other["weight"][3], other.columns[-1]) == (None, "z_score_score")
    usual = recipe.apply(gappy).table
    assert (usual["weight"].null_count(), usual.columns) == (0, people.columns)
