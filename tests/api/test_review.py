import json

import numpy as np
import polars as pl
import pytest

import tabwash
from tabwash import InputError


@pytest.fixture
def out(tmp_path):
    """Results for 400 rows, of which rows 0 to 11 are odd in one way and 12 to 23 in the opposite way."""
    rng = np.random.default_rng(1)
    X = rng.normal(size=(400, 5))
    X[:12, :3] += 3
    X[12:24, :3] -= 3
    table = pl.DataFrame(X.round(2), schema=list("abcde"))
    (tmp_path / "in.csv").write_text("Title\n\n" + table.with_columns(table["e"].abs().scatter(50, -999)).write_csv())
    return tabwash.clean(tmp_path / "in.csv").save(tmp_path / "out")


def findings(out):
    return pl.read_csv(out / "findings.csv", schema_overrides={"verdict": pl.String})


def judge(out, words, encoding="utf-8", separator=","):
    """Type the words beside the findings on their rows, and save the file as a spreadsheet might."""
    typed = pl.col("row").replace_strict(words, default=pl.col("verdict"), return_dtype=pl.String)
    table = findings(out).with_columns(verdict=typed).sort("row")
    (out / "findings.csv").write_bytes(table.write_csv(separator=separator, line_terminator="\r\n").encode(encoding))


def some(out, low, high, count=3):
    return (
        findings(out).filter(pl.col("row").is_between(low, high))["row"].unique(maintain_order=True)[:count].to_list()
    )


def verdicts(out):
    return dict(findings(out).drop_nulls("verdict").select("row", "verdict").rows())


def test_verdicts_teach_the_ranking_and_the_fitted_file(out):
    bad, good = some(out, 0, 11, 5), some(out, 12, 23, 5)
    judge(
        out,
        dict(zip(bad + good, ["outlier", "1", "Yes", "是", " OUTLIER", "normal", "0", "no", "否", "０"], strict=True)),
        "gbk",
        ";",
    )
    result = tabwash.review(out)
    assert verdicts(out) == dict.fromkeys(bad, "outlier") | dict.fromkeys(good, "normal")
    assert findings(out).filter(pl.col("verdict").is_null())["row"].head(3).max() < 12
    assert any("F" in lesson for lesson in result.summary["lessons"])
    new = pl.DataFrame([[3.1, 3.2, 2.9, 0, 0], [-3.1, -3.2, -2.9, 0, 0], [0.0] * 5], schema=list("abcde"), orient="row")
    flagged = tabwash.load(out).apply(new).findings.filter(pl.col("level") != "unusual", pl.col("kind") != "batch")
    assert flagged["row"].to_list() == [0]


def test_only_confirmed_findings_are_acted_on_and_that_is_remembered(out):
    (bad,), (good,) = some(out, 0, 11, 1), some(out, 12, 23, 1)
    judge(out, {bad: "outlier", good: "normal"})
    for options in ({"outliers": "drop"}, {}):
        changes = tabwash.review(out, **options).changes
        assert set(changes.filter(pl.col("action") == "dropped")["row"]) == {bad}
    assert pl.read_csv(out / "clean.csv").height == 399


@pytest.mark.parametrize("word", [None, "outlier", "normal"])
def test_no_verdicts_or_one_kind_will_do(out, word):
    rows = some(out, 0, 23) if word else []
    judge(out, dict.fromkeys(rows, word))
    tabwash.review(out)
    assert verdicts(out) == dict.fromkeys(rows, word)
    assert findings(out).height > 10


def test_a_verdict_survives_the_loss_of_its_line_and_a_forced_run(out, command):
    first, second = some(out, 0, 23, 2)
    judge(out, {first: "no"})
    tabwash.review(out)
    findings(out).filter(pl.col("row") != first).write_csv(out / "findings.csv")
    judge(out, {second: "yes"})
    assert command("review", out)[0] == 0
    assert command("clean", "in.csv", "--out", out, "--force", "--outliers", "drop")[0] == 0
    assert verdicts(out) == {first: "normal", second: "outlier"}
    dropped = set(pl.read_csv(out / "changes.csv").filter(pl.col("action") == "dropped")["row"])
    assert second in dropped
    assert first not in dropped


@pytest.mark.filterwarnings("ignore:.*earlier-findings")
def test_verdicts_on_another_table_are_kept_beside_the_new_results(out, people):
    judge(out, {some(out, 0, 23)[0]: "yes"})
    typed = (out / "findings.csv").read_bytes()
    tabwash.clean(people).save(out, force=True)
    assert (out / "earlier-findings-1.csv").read_bytes() == typed


def test_without_the_input_file_the_log_gives_it_back(out, tmp_path):
    judge(out, {some(out, 0, 11)[0]: "yes"})
    expected = tabwash.review(out, outliers="drop")
    (tmp_path / "in.csv").unlink()
    again = tabwash.review(out)
    assert again.findings.equals(expected.findings)
    assert again.changes.equals(expected.changes)
    assert json.loads((out / "summary.json").read_text(encoding="utf-8"))["input"]["name"] == "in.csv"


def test_a_column_name_that_the_spreadsheet_lost_is_put_right(people, tmp_path):
    out = tabwash.clean(people.rename({"weight": "体重"})).save(tmp_path / "out")
    judge(out, {200: "yes"})
    (out / "findings.csv").write_bytes((out / "findings.csv").read_text(encoding="utf-8").encode("cp1252", "replace"))
    assert tabwash.review(out, outliers="blank").changes.select("row", "column").rows() == [(200, "体重")]


def test_an_unknown_verdict_is_named_and_nothing_changes(out):
    judge(out, {some(out, 0, 23)[0]: "maybe"})
    typed = (out / "findings.csv").read_bytes()
    with pytest.raises(InputError, match=r"line \d+: the verdict 'maybe'"):
        tabwash.review(out)
    assert (out / "findings.csv").read_bytes() == typed


@pytest.mark.parametrize("gone", [5, 200])
def test_a_verdict_on_a_row_that_an_earlier_step_dropped_touches_no_other(people, tmp_path, gone):
    people.with_columns(people["height"].scatter(gone, None)).write_csv(tmp_path / "in.csv")
    out = tabwash.clean(tmp_path / "in.csv", steps=["rows.drop_missing", "detect.auto_rows"]).save(tmp_path / "out")
    (out / "findings.csv").write_text(f"row,column,verdict\n{gone},,outlier\n7,,outlier\n")
    changes = tabwash.review(out, outliers="drop").changes
    assert set(changes.select("step", "row").rows()) == {("rows.drop_missing", gone), ("outliers", 7)}
