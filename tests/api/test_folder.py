"""Results appear whole or not at all, and replace only unchanged files that tabwash wrote."""

import errno
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import openpyxl
import polars as pl
import pytest

import tabwash
from tabwash import InputError
from tabwash.api import transaction
from tabwash.core.errors import KeptFileWarning
from tests.stored.reloading import FORMAT_1
from tests.workbooks import save_workbook

FILES = {"changes.csv", "clean.csv", "findings.csv", "fitted.zip", "recipe.toml", "report.html", "summary.json"}


@pytest.fixture
def result(people):
    return tabwash.clean(
        people.with_columns(people["height"].scatter(3, None)), steps=["detect.z_score k=2.5"], fill="all"
    )


def contents(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_results_are_replaced_only_by_force_and_other_files_stay(result, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    result.save(tmp_path, format="csv")
    assert set(contents(tmp_path)) == FILES | {"notes.txt"}
    with pytest.raises(InputError, match="--force"):
        result.save(tmp_path)
    result.save(tmp_path, format="parquet", force=True)
    assert set(contents(tmp_path)) == FILES - {"clean.csv"} | {"clean.parquet", "notes.txt"}


def test_the_input_is_never_overwritten(result, tmp_path):
    result.save(tmp_path, format="csv")
    with pytest.raises(InputError, match="overwrite the input"):
        tabwash.clean(tmp_path / "clean.csv", steps=[]).save(tmp_path, force=True)


@pytest.mark.parametrize("earlier", [False, True])
@pytest.mark.parametrize(
    ("fault", "seen"),
    [(OSError(errno.ENOSPC, "No space left on device"), InputError), (KeyboardInterrupt(), KeyboardInterrupt)],
)
def test_a_full_disk_or_an_interrupt_leaves_things_as_they_were(result, tmp_path, monkeypatch, earlier, fault, seen):
    if earlier:
        result.save(tmp_path / "out", format="parquet")
    before = contents(tmp_path)

    def fail(*_):
        raise fault

    monkeypatch.setattr("tabwash.api.writing.render", fail)
    with pytest.raises(seen):
        result.save(tmp_path / "out", format="csv", force=True)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("renames", [0, 3, 7, 10])
def test_an_interrupt_while_files_move_is_taken_back(result, tmp_path, monkeypatch, renames):
    result.save(tmp_path, format="parquet")
    before, rename, calls = contents(tmp_path), Path.rename, iter(range(100))

    def interrupted(path, place):
        if next(calls) == renames:
            raise KeyboardInterrupt
        return rename(path, place)

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt):
        result.save(tmp_path, format="csv", force=True)
    assert contents(tmp_path) == before


def test_a_workbook_colours_changed_and_suspect_cells(result, tmp_path):
    sheet = openpyxl.load_workbook(result.save(tmp_path, format="xlsx") / "clean.xlsx").active
    coloured = {
        (cell.row - 2, sheet.cell(1, cell.column).value)
        for row in sheet.iter_rows(min_row=2)
        for cell in row
        if cell.fill.patternType
    }
    assert coloured == {(3, "height"), *result.findings.select("row", "column").rows()}
    assert len(coloured) > 1


def workbook(path, *names):
    return save_workbook(path, **dict.fromkeys(names, (["kg", "cm"], [1.5, 2], [2.5, 3], [3.5, 5])))


def test_each_sheet_gets_a_subfolder(tmp_path):
    workbook(tmp_path / "in.xlsx", "表1", "..")
    results = tabwash.clean(tmp_path / "in.xlsx")
    assert results["表1"].table.equals(pl.DataFrame({"kg": [1.5, 2.5, 3.5], "cm": [2, 3, 5]}))
    with pytest.raises(InputError, match="sheet="):
        _ = results.table
    results.save(tmp_path / "out")
    assert sorted(path.parent.name for path in (tmp_path / "out").glob("*/clean.xlsx")) == ["sheet", "表1"]


def test_the_folders_of_sheets_that_are_gone_go_too_but_for_what_was_edited(tmp_path, result):
    out = tabwash.clean(workbook(tmp_path / "jan.xlsx", "A", "B", "C", "D"), steps=[]).save(
        tmp_path / "out", format="csv"
    )
    result.save(out / "mine")
    (out / "D/clean.csv").write_text("edited")
    with pytest.warns(KeptFileWarning):
        tabwash.clean(workbook(tmp_path / "feb.xlsx", "A", "B"), steps=[]).save(out, format="csv", force=True)
    assert sorted(path.name for path in out.iterdir()) == ["A", "B", "D", "mine"]
    assert contents(out / "D") == {"earlier-clean-1.csv": b"edited"}
    result.save(out, force=True)
    assert {path.name for path in out.iterdir()} == FILES | {"D", "mine"}


@pytest.mark.parametrize("name", sorted(FILES))
def test_an_edited_file_is_kept_under_another_name(result, tmp_path, name):
    (result.save(tmp_path) / "clean.xlsx").write_text("the user's own")
    before = contents(tmp_path)
    edited = before[name].replace(b"201", b"202") if name == "summary.json" else before[name] + b"mine"
    (tmp_path / name).write_bytes(edited)
    with pytest.warns(KeptFileWarning, match=name):
        result.save(tmp_path, force=True)
    assert contents(tmp_path) == before | {"earlier-" + name.replace(".", "-1."): edited}


def test_files_that_only_share_our_names_are_never_deleted(result, tmp_path):
    theirs = {
        "summary.json": b'{"files": {"notes.txt": null}}',
        "clean.csv": b"a",
        "clean/part-7.csv": b"b",
        "notes.txt": b"c",
    }
    (tmp_path / "clean").mkdir()
    for name, content in theirs.items():
        (tmp_path / name).write_bytes(content)
    with pytest.warns(KeptFileWarning):
        result.save(tmp_path, force=True)
    assert set(theirs.values()) <= set(contents(tmp_path).values())
    assert (tmp_path / "notes.txt").exists()


def test_a_summary_cannot_point_out_of_its_folder(result, tmp_path):
    (tmp_path / "mine.txt").write_text("mine")
    summary = json.loads((result.save(tmp_path / "out") / "summary.json").read_bytes())
    summary["files"]["../mine.txt"] = transaction.digest(tmp_path / "mine.txt")
    (tmp_path / "out/summary.json").write_text(json.dumps(summary))
    with pytest.warns(KeptFileWarning):
        result.save(tmp_path / "out", force=True)
    assert (tmp_path / "mine.txt").read_text() == "mine"


def test_of_a_format_1_folder_only_what_is_proven_unchanged_is_deleted(result, tmp_path):
    out = shutil.copytree(FORMAT_1 / "reviewed", tmp_path / "out")
    before = contents(out)
    with pytest.warns(KeptFileWarning):
        result.save(out, force=True)
    kept = {name: content for name, content in contents(out).items() if name.startswith("earlier")}
    assert kept == {f"earlier-{stem}-1.csv": before[f"{stem}.csv"] for stem in ("changes", "findings")}


def test_the_command_says_what_it_kept(command, people):
    people.write_csv("in.csv")
    command("clean", "in.csv", "--step", "detect.z_score")
    Path("in-clean/clean.csv").write_text("edited")
    status, printed = command("review", "in-clean")
    assert (status, "it is kept as earlier-clean-1.csv" in printed) == (0, True)


def test_two_runs_cannot_both_take_a_folder(result, tmp_path):
    with transaction.locked(tmp_path / "out"), ThreadPoolExecutor(1) as other:
        with pytest.raises(InputError, match="Another run"):
            other.submit(result.save, tmp_path / "out", force=True).result()
        result.save(tmp_path / "out")
    assert set(contents(tmp_path / "out")) == FILES


def test_a_run_that_is_killed_at_any_rename_is_finished_by_the_next(result, tmp_path, monkeypatch):
    """A copy of the folder before each rename is what a kill would leave."""
    out, rename, wrecks = result.save(tmp_path / "out", format="parquet"), Path.rename, []
    (out / "findings.csv").write_text("verdicts")

    def copied(path, place):
        wrecks.append(
            shutil.copytree(out, tmp_path / str(len(wrecks)), ignore=shutil.ignore_patterns(transaction.LOCK))
        )
        return rename(path, place)

    with monkeypatch.context() as patched, pytest.warns(KeptFileWarning):
        patched.setattr(Path, "rename", copied)
        result.save(out, format="csv", force=True)
    assert len(wrecks) == 2 * len(FILES)
    (wrecks[0] / "recipe.toml").write_text("edited after the kill")
    assert tabwash.load(wrecks[len(FILES)]).steps.keys() == result.recipe.steps.keys()
    for wreck in wrecks:
        with transaction.locked(wreck):
            later = {"earlier-recipe-1.toml": b"edited after the kill"} if wreck is wrecks[0] else {}
        assert contents(wreck) == contents(out) | later


def test_the_summary_quotes_no_line_of_the_file(tmp_path):
    rows = "".join(f"{row},{row % 7}.5\n" for row in range(30))
    (tmp_path / "in.csv").write_text(f"Report for Telltale Ltd\n\nn,kg\n{rows}\nSigned by Telltale,\n")
    result = tabwash.clean(tmp_path / "in.csv", steps=[])
    assert result.summary["set_aside"]
    assert "Telltale" not in (result.save(tmp_path / "out") / "summary.json").read_text(encoding="utf-8")
