"""The fill policies in the default plan, on replay, and for files of format 1."""

import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import tabwash
from tabwash.recipe.planning.fills import IMPUTER, with_fill
from tests.impute.tables import ROWS, every, people, quarters, sales
from tests.stored.reloading import FORMAT_1
from tests.tables import blank

STEP = np.arange(ROWS)


def filled(result, column=None):
    fills = result.changes.filter(action="filled")
    return fills.filter(column=column) if column else fills


def test_an_empty_column_is_made_up_only_under_all():
    recipe, tomorrow = tabwash.clean(people(), fill="estimate").recipe, blank(people(seed=1), weight=every(1))
    counts = [filled(recipe.apply(tomorrow, fill=fill)).height for fill in ("none", "safe", "estimate", "all")]
    assert counts == [0, 0, 0, 300]
    assert recipe.steps[IMPUTER].fill == "estimate"


def test_a_recipe_without_estimators_says_so():
    with pytest.raises(tabwash.InputError, match="Fit it again with --fill estimate"):
        with_fill(tabwash.clean(people()).recipe.fitted, "estimate")
    with pytest.raises(tabwash.InputError, match="Fit it again with --fill safe"):
        with_fill(tabwash.clean(people(), fill="none").recipe.fitted, "safe")


def test_features_imply_estimate():
    assert filled(tabwash.clean(blank(people(), weight=every(10)), features=True)).filter(step=IMPUTER).height > 25


@pytest.mark.parametrize("fill", ["safe", "all"])
def test_a_phone_number_is_never_filled(fill):
    town = np.arange(80) % 3
    numbers = np.array([415, 212, 713])[town] * 10**7 + 5_550_000 + np.random.default_rng(0).permutation(9999)[:80]
    table = blank(pl.DataFrame({"city": np.array(list("ABC"))[town], "contact": numbers}), contact=every(20, 80))
    result = tabwash.clean(table, fill=fill)
    assert result.table.equals(table)
    assert [(left["column"], left["cells"]) for left in result.summary["gaps_left"]] == [("contact", 4)]


def test_text_that_is_declared_missing_frees_the_exact_fill(tmp_path):
    (path := tmp_path / "cafe.csv").write_text(sales().write_csv() + "2,5,ERROR\n")
    assert tabwash.clean(path).table["total"][-1] is None
    assert tabwash.clean(path, missing="total=ERROR").table["total"][-1] == 10


def test_an_outage_between_dropouts_is_left_or_filled_at_the_true_level():
    temp = (11 + np.sin(STEP * np.pi / 48) + np.random.default_rng(0).normal(0, 0.03, 720)).round(2)
    temp[296:344], temp[300:340] = 0, -9999
    table = quarters(temp=temp)
    assert not filled(tabwash.clean(table, fill="estimate")).height
    assert tabwash.clean(table, fill="all").table["temp"][300:340].is_between(9.5, 12.5).all()


def test_a_pumps_state_is_left_and_the_longest_gap_can_change_on_replay():
    table = quarters(air=(11 + np.sin(STEP * np.pi / 48)).round(2), pump_on=(STEP % 96 > 57).astype(int))
    table = blank(table, pump_on=((STEP > 200) & (STEP < 300)) | (STEP == 400), air=(STEP >= 500) & (STEP < 510))
    result = tabwash.clean(table)
    assert not filled(result).height
    assert filled(result.recipe.apply(table, max_gap="3h"))["column"].to_list() == ["air"] * 10


def test_a_ledger_has_no_short_gaps():
    # Sorted by amount within the day, so that neighbouring lines are alike.
    days = pl.date(2024, 1, 1) + pl.duration(days=pl.int_range(300) // 30)
    table = pl.select(day=days, paid=pl.Series(np.arange(300) % 30 * 7.5 + np.random.default_rng(0).random(300)))
    assert not filled(tabwash.clean(blank(table, paid=every(11, start=5)))).height


def test_format_1_replays_under_todays_safe_unless_it_builds_features():
    folder = FORMAT_1 / "table"
    recipe = tabwash.load(folder)
    safe, old = recipe.apply(folder / "tomorrow.csv"), recipe.apply(folder / "tomorrow.csv", fill="estimate")
    assert set(filled(old)["column"]) - set(filled(safe)["column"]) == {"size", "weight"}
    assert filled(safe).height and filled(safe)["reason"].str.contains("^exactly|^the one value").all()
    assert tabwash.load(FORMAT_1 / "features").steps[IMPUTER].fill == "estimate"
    refitted = tabwash.clean(FORMAT_1 / "features/input.parquet", recipe=FORMAT_1 / "features/recipe.toml")
    assert refitted.recipe.steps[IMPUTER].fill == "estimate"


def test_safe_loads_no_heavy_library():
    program = """
import sys, numpy as np, polars as pl
from tabwash.impute import AutoImputer
before = set(sys.modules)
x = np.random.default_rng(0).random((400, 3)).cumsum(axis=0) % 50
x[::17, 0] = np.nan
for time in (None, "t"):
    AutoImputer("safe", time=time).fit_transform(pl.DataFrame(x).with_row_index("t"))
print(*sorted({name for name in set(sys.modules) - before if name.startswith(("sklearn.", "numba", "scipy.optimize"))}))
"""
    assert not subprocess.run([sys.executable, "-c", program], capture_output=True, check=True).stdout.strip()
