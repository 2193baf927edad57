import json
from pathlib import Path

import polars as pl
import pytest


@pytest.fixture
def fitted(command, people):
    people[:200].write_csv("people.csv")
    command("clean", "people.csv")
    return "people-clean/fitted.zip"


def test_a_broken_file_fails_after_its_results_are_written(command, people, fitted):
    people[:200].with_columns(weight=None).write_csv("broken.csv")
    status, printed = command("apply", fitted, "broken.csv", "--fail-on", "batch")
    assert status == 1
    assert printed.splitlines()[-1].startswith("tabwash: broken.csv failed: weight is blank")
    assert Path("broken-clean/report.html").exists()


def test_only_the_named_kinds_and_levels_fail(command, people, fitted):
    people.write_csv("odd.csv")
    statuses = [
        command("apply", fitted, "odd.csv", "--force", "--fail-on", names)[0]
        for names in ("batch,error", "suspect", "value")
    ]
    assert statuses == [0, 1, 1]


@pytest.mark.parametrize("names", ["unusual", "bacth", ""])
def test_a_criterion_that_can_never_fail_is_refused_before_the_run(command, people, names):
    people.write_csv("people.csv")
    assert command("clean", "people.csv", "--fail-on", names)[0] == 2
    assert not Path("people-clean").exists()


def test_json_prints_the_summary_alone(command, people):
    people.write_csv("people.csv")
    printed = command("clean", "people.csv", "--json")[1]
    written = json.loads(Path("people-clean/summary.json").read_text(encoding="utf-8"))
    assert json.loads(printed).items() <= written.items()
    assert json.loads(printed)["findings"]["suspect"] == 1


def test_scores_are_stored_and_replayed(command, people):
    people.write_csv("people.csv")
    command(
        "clean",
        "people.csv",
        "--scores",
        "--step",
        "detect.k_means",
        "--step",
        "rows.drop_where columns=height value=172",
    )
    table = pl.read_csv("people-clean/clean.csv")
    assert table.columns[3:] == ["k_means_score", "k_means_cluster"]
    command("apply", "people-clean/fitted.zip", "people.csv", "--out", "again")
    assert pl.read_csv("again/clean.csv").equals(table)
