"""Files that a release wrote open whole in every later one, and give what they gave."""

import shutil
import tomllib
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import tabwash
from tabwash.recipe.planning.fills import IMPUTER, with_fill
from tests.stored.make import applied_to, scores

FIXTURES = sorted(path.parent for path in Path(__file__).parent.glob("format-*/*/fitted.zip"))
CLOSE = {"rel_tol": 1e-4, "abs_tol": 1e-5}
PLACE = ["row", "last_row", "column", "kind", "level"]


def fixtures(holding):
    folders = [folder for folder in FIXTURES if (folder / holding).exists()]
    assert folders, f"no fixture holds {holding}"
    return pytest.mark.parametrize("folder", folders, ids=lambda folder: f"{folder.parent.name}/{folder.name}")


def verdicts(folder):
    findings = pl.read_csv(folder / "findings.csv", infer_schema=False)
    return set(findings.drop_nulls("verdict").select("row", "column", "verdict").rows())


@fixtures("fitted.zip")
def test_a_fitted_file_gives_what_it_gave(folder, tmp_path):
    recipe = tabwash.load(folder)
    if folder.parent.name == "format-1" and getattr(recipe.steps.get(IMPUTER), "fill", None) == "safe":
        recipe = tabwash.Recipe.of(with_fill(recipe.fitted, "estimate"))
    result = recipe.apply(applied_to(folder))
    assert_frame_equal(result.table, pl.read_parquet(folder / "table.parquet"), **CLOSE)
    stored = pl.read_parquet(folder / "findings.parquet")
    # A row that is odd only for a cell known to be wrong now leaves its place in the ranking to the next.
    moved_up = result.findings.filter(kind="row", level="unusual").join(stored, PLACE, "anti", nulls_equal=True)
    assert moved_up.height <= stored.filter(level="error").height
    assert_frame_equal(
        result.findings.join(moved_up, PLACE, "anti", nulls_equal=True)[PLACE], stored[PLACE], check_row_order=False
    )
    page = (result.save(tmp_path / "out") / "report.html").read_text(encoding="utf-8")
    assert all(label in page for label in result.recipe.steps)


@fixtures("scores.parquet")
def test_fitted_detectors_give_the_scores_that_they_gave(folder):
    stored = pl.read_parquet(folder / "scores.parquet")
    misspelt = pl.read_parquet(folder / "findings.parquet").filter(kind="spelling")["row"]
    others = ~pl.int_range(pl.len()).is_in(misspelt.implode())
    assert_frame_equal(
        scores(tabwash.load(folder), folder, stored.columns).filter(others), stored.filter(others), **CLOSE
    )


@fixtures("recipe.toml")
def test_a_recipe_fits_again(folder):
    steps = tabwash.clean(next(folder.glob("input.*")), recipe=folder / "recipe.toml").recipe.steps
    written = tomllib.loads((folder / "recipe.toml").read_text(encoding="utf-8"))["steps"]
    # The spelling check of format 1 has become a step of its own.
    added = [label for label in steps if label.startswith("detect.spelling") and folder.parent.name == "format-1"]
    assert len(steps) - len(added) == len(written)
    # Verdicts put detect.reviewed in the place of detect.auto_rows, but only in the fitted file.
    if not (folder / "findings.csv").exists():
        assert list(steps) == list(tabwash.load(folder).steps)


@fixtures("summary.json")
@pytest.mark.parametrize("input_is", ["there", "gone"])
def test_a_reviewed_folder_is_reviewed_again_and_keeps_its_verdicts(folder, input_is, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "out")
    if input_is == "gone":
        (copy / "input.csv").unlink()
    tabwash.review(copy)
    assert {verdict for *_, verdict in verdicts(folder)} == {"outlier", "normal"}
    assert verdicts(copy) == verdicts(folder)
    # What format 1 estimated, today's safe leaves blank.
    expected = pl.read_csv(folder / "clean.csv")
    for (name,), cells in pl.read_csv(folder / "changes.csv").filter(action="filled").group_by("column"):
        expected = expected.with_columns(expected[name].scatter(cells["row"], None))
    assert_frame_equal(pl.read_csv(copy / "clean.csv"), expected, **CLOSE)
