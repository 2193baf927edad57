"""Decisions typed into findings.csv or the workbook, and what they do today and tomorrow."""

import csv
import datetime
import io
import shutil
import tomllib

import numpy as np
import openpyxl
import polars as pl
import pytest
from openpyxl.chart import BarChart
from openpyxl.comments import Comment
from openpyxl.styles import Alignment, Border, Font, PatternFill, Side
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.table import Table

import tabwash
from tabwash import InputError
from tabwash.core.errors import KeptFileWarning
from tests.api.ledger import OPTIONS, ledger
from tests.stored.reloading import FORMAT_1
from tests.tables import moments

CITY, AMOUNT, STRAY, COPIES = (3, 50, 90), (20, 70), (10, 11), (120, 121)


def lines(out):
    return list(csv.DictReader(io.StringIO((out / "findings.csv").read_text(encoding="utf-8-sig"))))


def save(out, listed, encoding="utf-8-sig", **dialect):
    with (out / "findings.csv").open("w", newline="", encoding=encoding, errors="replace") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(name for line in listed for name in line)), **dialect)
        writer.writeheader()
        writer.writerows(listed)


def type_in(out, cells, added=(), **how):
    """`cells` holds, by a finding's row, what to type into its line."""
    listed = lines(out)
    assert set(cells) <= {int(line["row"]) for line in listed}
    save(out, [line | cells.get(int(line["row"]), {}) for line in listed] + list(added), **how)


def changed(result):
    log = result.changes.filter(pl.col("step") != "read")
    return {
        (row, "row" if done == "dropped" else name): None if done == "dropped" else new
        for row, name, new, done in log.select("row", "column", "new", "action").rows()
    }


def test_each_finding_gets_its_own_decision_and_nothing_else_changes(results):
    typed = {
        CITY[0]: {"action": "replace"},
        CITY[1]: {"expected": "Lyon"},
        CITY[2]: {"action": "keep"},
        AMOUNT[0]: {"action": "Clip"},
        AMOUNT[1]: {"action": "清空"},
        STRAY[0]: {"expected": "1,250.5"},
        COPIES[0]: {"action": "drop"},
    }
    type_in(results, typed, [{"row": 5, "column": "day", "expected": "2024/3/16"}])
    expected = {
        (CITY[0], "city"): "Paris",
        (CITY[1], "city"): "Lyon",
        (AMOUNT[0], "amount"): "500",
        (AMOUNT[1], "amount"): None,
        (STRAY[0], "amount"): "1250.5",
        (COPIES[0], "row"): None,
        (5, "day"): "2024-03-16",
    }
    for _ in range(2):
        result = tabwash.review(results)
        assert changed(result) == expected
    clean = pl.read_csv(results / "clean.csv")
    assert clean.height == ledger().height - 1
    assert clean.row(STRAY[0], named=True)["amount"] == 1250.5
    assert result.table["day"][5] == datetime.date(2024, 3, 16)


def test_a_blanket_action_spares_what_was_corrected(results):
    type_in(results, {AMOUNT[0]: {"verdict": "outlier", "expected": "12"}, COPIES[0]: {"verdict": "outlier"}})
    assert changed(tabwash.review(results, outliers="drop")) == {(AMOUNT[0], "amount"): "12", (COPIES[0], "row"): None}


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        ({"expected": "13"}, {(AMOUNT[0], "amount"): "13"}),
        ({"action": "blank"}, {(AMOUNT[0], "amount"): None}),
        ({"action": "keep"}, {}),
        ({"verdict": "normal"}, {}),
        ({"action": ""}, {}),
        ({"action": "flag"}, {}),
    ],
)
def test_a_decision_can_be_changed(results, later, expected):
    type_in(results, {AMOUNT[0]: {"expected": "12"}})
    tabwash.review(results)
    type_in(results, {AMOUNT[0]: later})
    assert changed(tabwash.review(results)) == expected


def test_no_decision_is_lost_to_an_older_copy_a_deleted_column_or_a_forced_run(results, command):
    older = lines(results)
    type_in(results, {AMOUNT[0]: {"expected": "12"}})
    tabwash.review(results)
    save(results, older)
    type_in(results, {COPIES[1]: {"action": "drop"}})
    tabwash.review(results)
    save(results, [{name: line[name] for name in ("row", "column", "kind", "verdict")} for line in lines(results)])
    expected = {(AMOUNT[0], "amount"): "12", (COPIES[1], "row"): None}
    assert changed(tabwash.review(results)) == expected
    assert (
        command("clean", "in.csv", "--out", results, "--force", "--step", "detect.duplicates", "--fill", "none")[0] == 0
    )
    assert changed(tabwash.review(results)) == expected


@pytest.mark.parametrize(
    ("row", "cells", "why"),
    [
        (AMOUNT[0], {"expected": "twelve"}, "amount holds numbers, but 'twelve' is not one"),
        (AMOUNT[0], {"expected": "1.23457E+17"}, "lost digits"),
        (AMOUNT[0], {"action": "mend"}, "the action 'mend' is unknown"),
        (AMOUNT[0], {"action": "blank", "verdict": "normal"}, "the verdict is normal"),
        (STRAY[0], {"action": "replace"}, "no proposal"),
        (COPIES[0], {"action": "blank"}, "only keep and drop"),
    ],
)
def test_what_cannot_be_done_is_refused_with_its_line(results, row, cells, why):
    type_in(results, {row: cells})
    line = 2 + [int(line["row"]) for line in lines(results)].index(row)
    before = {path: path.read_bytes() for path in results.iterdir()}
    with pytest.raises(InputError, match=f"findings.csv, line {line}: .*{why}"):
        tabwash.review(results)
    assert {path: path.read_bytes() for path in results.iterdir()} == before


@pytest.mark.parametrize("way", ["all", "each", "number"])
def test_a_corrected_label_is_corrected_tomorrow_until_that_is_taken_back(results, tmp_path, way):
    number = next(line["problem"] for line in lines(results) if line["column"] == "city")
    cells = {"all": {CITY[0]: {"action": "replace all"}}, "each": {row: {"action": "replace"} for row in CITY}}
    type_in(results, cells.get(way, {}), [{"problem": number, "action": "replace"}] if way == "number" else [])
    tabwash.review(results)
    assert changed(tabwash.review(results)) == {(row, "city"): "Paris" for row in CITY}
    steps = tomllib.loads((results / "recipe.toml").read_text(encoding="utf-8"))["steps"]
    assert [step["mapping"] for step in steps if step["method"] == "text.map"] == [{"city": {"paris": "Paris"}}]
    tomorrow = tabwash.load(results).apply(ledger().reverse())
    assert "paris" not in tomorrow.table["city"]
    assert "city" not in tomorrow.findings["column"]
    type_in(results, {CITY[0]: {"action": "flag all"}})
    assert changed(tabwash.review(results)) == {}
    assert "text.map" not in tabwash.load(results).steps


def test_dismissals_and_decisions_on_stray_text_hold_tomorrow_but_a_new_duplicate_is_new(results):
    type_in(
        results,
        {CITY[0]: {"action": "keep all"}, STRAY[0]: {"action": "replace all", "expected": "10"}}
        | {AMOUNT[0]: {"action": "keep all"}}
        | {row: {"action": "keep"} for row in COPIES},
    )
    tabwash.review(results)
    for tomorrow in (tabwash.load(results).apply(ledger()), tabwash.clean(ledger(), recipe=results / "recipe.toml")):
        assert changed(tomorrow) == {(row, "amount"): "10" for row in STRAY}
        assert set(tomorrow.findings.filter(pl.col("action").is_null())["row"]) == {AMOUNT[1], *COPIES}
        assert any("4 findings of problems that were dismissed" in line for line in tomorrow.assumptions)


def test_a_spreadsheets_way_of_saving_changes_nothing_and_notes_are_kept(results):
    added = [{"row": 5, "column": "day", "expected": "2024-03-04"}, {"row": 6, "column": "id", "expected": "0012"}]
    type_in(results, {CITY[0]: {"expected": "巴黎"}, AMOUNT[0]: {"expected": "12.5", "asked": "Ann"}}, added)
    first = changed(tabwash.review(results))
    respelt = {5: {"expected": "3/4/2024"}, 6: {"expected": "12"}, AMOUNT[0]: {"expected": "12,5"}}
    type_in(results, respelt | {AMOUNT[1]: {"expected": "1,250"}}, encoding="cp1252", delimiter=";")
    save(
        results,
        sorted(csv.DictReader((results / "findings.csv").open(encoding="cp1252"), delimiter=";"), key=str),
        "cp1252",
        delimiter=";",
    )
    tabwash.review(results)
    assert changed(tabwash.review(results)) == first | {(AMOUNT[1], "amount"): "1.25"}
    assert {int(line["row"]): line["asked"] for line in lines(results) if line["asked"]} == {AMOUNT[0]: "Ann"}


@pytest.mark.filterwarnings("ignore:.*earlier-changes")
def test_an_edited_input_is_named_and_stray_text_is_known_in_any_language(results, tmp_path):
    pl.read_csv(results / "changes.csv").with_columns(reason=pl.lit("原因")).write_csv(results / "changes.csv")
    ledger().head(50).write_csv(tmp_path / "in.csv")
    result = tabwash.review(results)
    assert result.assumptions[0].startswith("in.csv has changed since it was cleaned")
    assert result.findings.filter(kind="text")["row"].to_list() == list(STRAY)


def test_a_recipe_chooses_the_action_by_column_and_kind(results):
    rules = '[[findings]]\ncolumn = "amount"\nkind = "value"\naction = "clip"\n'
    rules += '[[findings]]\nkind = "duplicate"\naction = "drop"\n'
    recipe = results / "recipe.toml"
    recipe.write_text(recipe.read_text(encoding="utf-8") + rules, encoding="utf-8")
    expected = {(AMOUNT[0], "amount"): "500", (AMOUNT[1], "amount"): "0"} | {(row, "row"): None for row in COPIES}
    result = tabwash.clean(ledger(), recipe=recipe)
    assert changed(result) == changed(result.recipe.apply(ledger())) == expected
    recipe.write_text(recipe.read_text(encoding="utf-8").replace('kind = "value"', 'knd = "value"'), encoding="utf-8")
    with pytest.raises(InputError, match="Did you mean 'kind'"):
        tabwash.clean(ledger(), recipe=recipe)


def test_a_check_that_was_wrong_three_times_in_a_column_is_trusted_only_with_worse(tmp_path):
    def table(*far):
        values = [*far, *(n % 11 for n in range(300 - len(far)))]
        return pl.DataFrame({"a": values, "b": values[::-1]})

    table(40, 41, 42, 39).write_csv(tmp_path / "in.csv")
    out = tabwash.clean(tmp_path / "in.csv", steps=["detect.box_plot"]).save(tmp_path / "out")
    type_in(out, {row: {"verdict": "normal"} for row in range(3)})
    tabwash.review(out)
    found = tabwash.load(out).apply(table(38, 400)).findings.filter(kind="value")
    assert found.select("column", "value", "level").sort("column", "value").rows() == [
        ("a", "38", "unusual"),
        ("a", "400", "suspect"),
        ("b", "38", "suspect"),
        ("b", "400", "suspect"),
    ]


def test_stray_text_that_was_decided_on_does_not_fail_tomorrows_run(results, command):
    type_in(results, {STRAY[0]: {"action": "blank all"}})
    tabwash.review(results)
    for word, status in (("ten", 0), ("eleven", 1)):
        ledger().with_columns(pl.col("amount").replace("ten", word)).write_csv(f"{word}.csv")
        assert command("apply", results, f"{word}.csv", "--fail-on", "text")[0] == status


def test_a_colleague_decides_in_the_workbook(tmp_path):
    ledger().write_csv(tmp_path / "in.csv")
    out = tabwash.clean(tmp_path / "in.csv", **OPTIONS).save(tmp_path / "out", format="xlsx")
    book = openpyxl.load_workbook(out / "clean.xlsx")
    data, findings = book.worksheets[0], book["findings"]
    assert book.sheetnames[1:] == ["summary", "findings", "changes"]
    assert "Paris" in data.cell(CITY[0] + 2, 3).comment.text
    assert "ten" in data.cell(STRAY[0] + 2, 4).comment.text
    names = [cell.value for cell in findings[1]]
    by_row = {line[0].value: dict(zip(names, line, strict=True)) for line in findings.iter_rows(min_row=2)}
    columns, cell = findings.column_dimensions.values(), by_row[CITY[0]]["expected"]
    assert cell.number_format == "@"
    assert any(one.min <= cell.column <= one.max and one.number_format == "@" for one in columns)
    by_row[CITY[0]]["action"].value, by_row[AMOUNT[0]]["expected"].value = "replace all", 12.5
    book.save(out / "clean.xlsx")
    type_in(out, {COPIES[0]: {"action": "drop"}})
    expected = {(row, "city"): "Paris" for row in CITY} | {(AMOUNT[0], "amount"): "12.5", (COPIES[0], "row"): None}
    assert changed(tabwash.review(out)) == expected
    cell = openpyxl.load_workbook(out / "clean.xlsx").worksheets[0].cell(AMOUNT[0] + 2, 4)
    assert (cell.value, cell.comment.text[:11]) == (12.5, "9000 → 12.5")
    assert tabwash.clean(out / "clean.xlsx", steps=[]).table.height == ledger().height - 1
    assert not list(out.glob("earlier-*"))


def test_a_workbook_with_decisions_gives_its_frame_back(tmp_path):
    out = tabwash.clean(ledger(), **OPTIONS).save(tmp_path, format="xlsx")
    book = openpyxl.load_workbook(out / "clean.xlsx")
    book["findings"].append({"A": 5, "D": "city", "M": "blank"})
    book.save(out / "clean.xlsx")
    assert changed(tabwash.review(out)) == {(5, "city"): None}


def test_a_damaged_workbook_is_not_taken_for_one_without_decisions(tmp_path):
    book = tabwash.clean(ledger(), **OPTIONS).save(tmp_path, format="xlsx") / "clean.xlsx"
    book.write_bytes(book.read_bytes()[:-99])
    with pytest.raises(InputError, match=r"clean\.xlsx.*damaged"):
        tabwash.review(tmp_path)


OWN_WORK = {
    "a cell": lambda book: book.worksheets[0].cell(3, 4, 107.5000000001),
    "a remark": lambda book: book["changes"].cell(2, 9, "ask Sales"),
    "a colour": lambda book: setattr(book["findings"]["A2"], "fill", PatternFill("solid", fgColor="00FF00")),
    "bold": lambda book: setattr(book.worksheets[0]["B9"], "font", Font(bold=True)),
    "a note": lambda book: setattr(book.worksheets[0]["B9"], "comment", Comment("paid twice?", "")),
    "a sheet": lambda book: book.create_sheet("mine").cell(1, 1, 5),
    "a chart": lambda book: book.worksheets[0].add_chart(BarChart()),
    "a number format": lambda book: setattr(book.worksheets[0]["D9"], "number_format", "#,##0.00"),
    "a border": lambda book: setattr(book.worksheets[0]["B9"], "border", Border(top=Side("thin"))),
    "a size": lambda book: setattr(book.worksheets[0]["B9"], "font", Font(name="Calibri", size=14)),
    "an alignment": lambda book: setattr(book.worksheets[0]["B9"], "alignment", Alignment(wrap_text=True)),
    "a link": lambda book: setattr(book.worksheets[0]["C9"], "hyperlink", "invoices/9.pdf"),
    "a list": lambda book: book.worksheets[0].add_data_validation(DataValidation("list", '"a,b"', sqref="F2:F9")),
    "a name": lambda book: book.defined_names.add(DefinedName("mine", attr_text="summary!$B$2")),
    "a table": lambda book: book.worksheets[0].add_table(Table(displayName="orders", ref="A1:D9")),
    "a print area": lambda book: setattr(book.worksheets[0], "print_area", "A1:D9"),
    "a hidden column": lambda book: setattr(book.worksheets[0].column_dimensions["A"], "hidden", True),
    "a remark below the findings": lambda book: book["findings"].cell(30, 1, "checked on Monday"),
    "a remark over a reason": lambda book: book["findings"].cell(2, 10, "ask Sales"),
}


@pytest.mark.parametrize("work", OWN_WORK)
def test_a_workbook_with_more_than_decisions_in_it_is_kept(ledger_folder, tmp_path, work):
    out = tabwash.load(ledger_folder / "out").apply(ledger_folder / "in.csv").save(tmp_path, format="xlsx")
    book = openpyxl.load_workbook(out / "clean.xlsx")
    OWN_WORK[work](book)
    book.save(out / "clean.xlsx")
    saved = (out / "clean.xlsx").read_bytes()
    with pytest.warns(KeptFileWarning):
        tabwash.review(out)
    assert (out / "earlier-clean-1.xlsx").read_bytes() == saved


@pytest.mark.parametrize("action", ["blank", "clip", "drop"])
def test_an_action_on_outliers_loses_no_misspelt_label(action):
    result = tabwash.clean(ledger(), **OPTIONS, outliers=action)
    assert (result.table["city"] == "paris").sum() == len(CITY)


def test_a_reading_out_of_range_is_replaced_from_its_own_time_and_series():
    hours = np.arange(96).repeat(2)
    level = (hours / 2 + np.tile([0, 50], 96)).round(1)
    level[[20, 171]] = 770
    log = pl.DataFrame({"time": hours.astype("datetime64[h]").astype("datetime64[ms]"), "site": ["a", "b"] * 96})
    options = {"by": "site", "range": {"level": (0, 100)}, "steps": [], "outliers": "replace"}
    assert tabwash.clean(log.with_columns(level=level), **options).table["level"][[20, 171]].to_list() == [4.5, 92]


def test_a_verdict_on_a_long_run_reaches_all_its_rows_and_no_other_series(tmp_path):
    minutes = np.arange(400).repeat(2)
    level = (10 + np.sin(minutes / 9) + np.tile([0, 5], 400)).round(2)
    level[200:500:2] = 45
    table = pl.DataFrame({"time": moments(minutes, "m"), "site": ["a", "b"] * 400})
    options = {"by": "site", "range": {"level": (0, 30)}, "steps": [], "fill": "none"}
    out = tabwash.clean(table.with_columns(level=level), **options).save(tmp_path / "out")
    type_in(out, {200: {"action": "blank"}}, [{"row": 601, "last_row": 605, "column": "level", "action": "blank"}])
    assert changed(tabwash.review(out)) == {(row, "level"): None for row in (*range(200, 500, 2), 601, 603, 605)}


def test_a_replayed_folder_is_reviewed_without_learning_anew(results, tmp_path):
    type_in(results, {CITY[0]: {"action": "replace all"}})
    tabwash.review(results)
    later = ledger()
    later.with_columns(later["city"].scatter(4, "LYON")).write_csv(tmp_path / "later.csv")
    replayed = tabwash.load(results).apply(tmp_path / "later.csv").save(tmp_path / "replayed")
    type_in(replayed, {4: {"action": "replace"}})
    tabwash.review(replayed)
    tabwash.review(replayed)
    cities = tabwash.load(replayed).apply(tmp_path / "later.csv").table["city"]
    assert set(cities) == {"Paris", "Lyon", "Nantes"}
    assert [label for label in tabwash.load(replayed).steps if "map" in label] == ["text.map", "text.map #2"]


@pytest.mark.filterwarnings("ignore:.*earlier-changes")
def test_a_folder_of_format_1_takes_a_typed_value_and_no_other(tmp_path):
    out = shutil.copytree(FORMAT_1 / "reviewed", tmp_path / "out")
    type_in(out, {130: {"expected": "70"}})
    log = tabwash.review(out).changes.filter(pl.col("step").is_in(["review", "outliers"]))
    assert log.select("row", "new").rows() == [(10, None), (60, None), (130, "70")]


@pytest.mark.parametrize(
    ("action", "tomorrow"), [("replace", {}), ("replace all", {(5, "city"): "Lyon", (7, "pay"): "70"})]
)
def test_what_one_unknown_stood_for_is_repeated_only_if_said_of_all(tmp_path, action, tomorrow):
    table = ledger()[:120].select(pl.col("city").replace("paris", "Paris"), pay=pl.int_range(100, 220).cast(str))
    table.with_columns(table["city"].scatter(5, "UNKNOWN"), table["pay"].scatter(7, "open")).write_csv(
        tmp_path / "in.csv"
    )
    out = tabwash.clean(tmp_path / "in.csv", steps=["detect.placeholder"], fill="none").save(tmp_path / "out")
    type_in(out, {5: {"action": action, "expected": "Lyon"}, 7: {"action": action, "expected": "70"}})
    today = tabwash.review(out)
    assert changed(today) == {(5, "city"): "Lyon", (7, "pay"): "70"}
    replayed = tabwash.load(out).apply(tmp_path / "in.csv")
    assert changed(replayed) == tomorrow
    assert not any("left missing" in reason for one in (today, replayed) for reason in one.changes["reason"])


def test_a_typed_code_gets_back_the_zeros_that_a_spreadsheet_took(results):
    type_in(
        results, {}, [{"row": 5, "column": "id", "expected": "205"}, {"row": 6, "column": "city", "expected": "75"}]
    )
    assert changed(tabwash.review(results)) == {(5, "id"): "0205", (6, "city"): "75"}


def test_a_later_review_in_another_language_translates_what_was_stored(results):
    type_in(results, {CITY[0]: {"action": "replace all"}})
    tabwash.review(results)
    assert "列名在第 1 行。" in tabwash.review(results, lang="zh").summary["assumptions"]
    assert all("大小写" in line["reason"] for line in lines(results) if line["kind"] == "spelling")
    type_in(results, {STRAY[0]: {"expected": "十"}})
    with pytest.raises(InputError, match="行：amount 是数值列，但“十”不是数值"):
        tabwash.review(results)


def test_a_slip_is_one_finding_with_a_proposal_and_its_correction_leaves_none(tmp_path):
    rng = np.random.default_rng(0)
    product, quantity = rng.integers(0, 4, 300), rng.integers(1, 20, 300)
    price = np.array([9.5, 24, 3.25, 12.75])[product]
    table = pl.DataFrame(
        {"product": np.array(list("ABCD"))[product], "qty": quantity, "price": price, "total": price * quantity}
    )
    table.with_columns(table["total"].scatter(31, 9999), table["price"].scatter(40, 950)).write_csv(tmp_path / "in.csv")
    out = tabwash.clean(tmp_path / "in.csv").save(tmp_path / "out")
    assert sorted(line["column"] for line in lines(out) if line["row"] in ("31", "40")) == ["price", "total"]
    type_in(out, {31: {"action": "replace"}, 40: {"action": "replace"}})
    result = tabwash.review(out)
    assert result.table.equals(table)
    assert result.findings.filter(pl.col("row").is_in([31, 40]))["action"].to_list() == ["replace"] * 2


@pytest.mark.parametrize(("action", "rows"), [("blank", AMOUNT), ("drop", AMOUNT), ("replace", (*AMOUNT, *CITY))])
def test_a_blanket_action_loses_nothing_to_a_misspelt_label(action, rows):
    result = tabwash.clean(ledger()[:120], **OPTIONS, outliers=action)
    assert {row for row, _ in changed(result)} == set(rows)
