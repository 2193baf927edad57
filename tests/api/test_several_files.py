"""Several files make the table that one file would, in memory and on disk alike."""

import gzip
import json
from datetime import date
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given, reject
from hypothesis import strategies as st

import tabwash
from tabwash import InputError
from tabwash.api.source import Source
from tabwash.io import ReadOptions
from tests.workbooks import save_workbook


def folder_of(place, files):
    for name, content in files.items():
        (place / name).parent.mkdir(parents=True, exist_ok=True)
        (place / name).write_bytes(gzip.compress(content.encode()) if name.endswith(".gz") else content.encode())
    return place


def stacked(place, files, **options):
    return tabwash.clean(folder_of(place, files), **{"steps": [], **options})


def test_every_format_is_stacked_by_column_name(tmp_path, either_place):
    save_workbook(
        tmp_path / "3.xlsx",
        Sales=[["day", "kg"], [date(2024, 3, 15), 5.5], [date(2024, 3, 16), "heavy"], [date(2024, 3, 17), 6]],
    )
    pl.DataFrame({"kg": [7.5], "day": [date(2024, 3, 18)]}).write_parquet(tmp_path / "4.parquet")
    files = {
        "1.csv.gz": "day,kg\n01/03/2024,1.5\n02/03/2024,2.5\n",
        "2.csv": "kg;day\n3,5;13/03/2024\n4,5;14/03/2024\n",
        "10.jsonl": '{"day": "2024-03-19", "kg": 8.5}\n',
    }
    result = stacked(tmp_path, files)
    assert result.table["day"].dt.to_string("%m-%d").to_list() == [f"03-{day:02}" for day in (1, 2, *range(13, 20))]
    assert result.table["kg"].to_list() == [1.5, 2.5, 3.5, 4.5, 5.5, None, 6, 7.5, 8.5]
    for entries in (result.changes.filter(action="missing"), result.findings):
        assert entries.select("row", "line", entries.columns[-1]).rows() == [(5, 3, "3.xlsx")]
    assert result.recipe.apply(tmp_path).table.equals(result.table)


COLUMNS = [
    ["1.100,10", "2,5", "1.234", "12", "", "NA"],
    ["01/03/2024", "13/03/2024", "02/04/2024", ""],
    ["007", "17", "250", ""],
    ["70 kg", "81.5 kg", ""],
    ["a", "b", "3", "4.50", ""],
]


@given(
    st.sampled_from(COLUMNS).flatmap(lambda cells: st.lists(st.sampled_from(cells), min_size=2, max_size=8)), st.data()
)
def test_where_a_file_is_cut_does_not_change_its_cells(tmp_path_factory, cells, data):
    cut = data.draw(st.integers(1, len(cells) - 1))
    lines = [f"row {chr(97 + row)};{cell}\n" for row, cell in enumerate(cells)]
    files = {"whole.csv": lines, "in/a.csv": lines[:cut], "in/b.csv": lines[cut:]}
    place = folder_of(
        tmp_path_factory.mktemp("cut"), {name: "name;x\n" + "".join(some) for name, some in files.items()}
    )
    try:
        whole = Source.of(place / "whole.csv").read(ReadOptions(header=1))[0].table
    except InputError:
        reject()
    assert Source.of(place / "in").read(ReadOptions(header=1))[0].table["x"].to_list() == whole["x"].to_list()


def test_a_guess_in_one_part_does_not_settle_what_another_must_ask(tmp_path):
    with pytest.raises(InputError, match=r"a\.csv.*--decimal"):
        stacked(tmp_path, {"a.csv": "name;x\na;12\nb;12\nc;12\nd;1.234\n", "b.csv": "name;x\ne;1.234\nf;2.345\n"})


def test_no_file_is_passed_over_in_silence(tmp_path, either_place):
    files = {
        "a.csv": "kg\n1.5\n2.5\n",
        "b.csv": "kg\n",
        "c.csv": "",
        "_d.csv": "kg\n9\n",
        "e.pdf": "%PDF",
        "old/f.csv": "kg\n9\n",
    }
    result = stacked(tmp_path, files | {"_SUCCESS": "", ".a.csv.crc": "0", "~$a.xlsx": "0"})
    assert result.table["kg"].to_list() == [1.5, 2.5]
    assert "Not read, as no part of the table: _d.csv, e.pdf and old/." in result.assumptions
    assert "Skipped, as they have no rows: b.csv and c.csv." in result.assumptions
    with pytest.raises(InputError, match=r"no rows in b\.csv and c\.csv"):
        tabwash.clean([tmp_path / "b.csv", tmp_path / "c.csv"])


@pytest.mark.parametrize("order", [1, -1])
def test_a_part_that_proves_the_decimal_mark_settles_it_for_the_others(tmp_path, either_place, order):
    contents = ["Kunde;Betrag\nK1;1.100,10\nK2;2.250,75\n", "Kunde;Betrag\nK3;1.234\nK4;2.500\nK5;3.125\n"]
    table = stacked(tmp_path, dict(zip(["a.csv", "b.csv"], contents[::order], strict=True))).table
    assert table.sort("Kunde")["Betrag"].to_list() == [1100.1, 2250.75, 1234, 2500, 3125]


def test_dates_follow_the_evidence_and_not_the_majority(tmp_path, either_place):
    open_to_both = "day,n\n" + "".join(f"{month:02}/0{day}/2024,1\n" for month in (1, 2, 3) for day in (1, 2))
    days = stacked(tmp_path, {"a.csv": open_to_both, "b.csv": "day,n\n25/02/2024,1\n26/02/2024,2\n"}).table["day"]
    assert days.dt.month().to_list() == [1, 2, 1, 2, 1, 2, 2, 2]


def test_winter_and_summer_keep_their_own_clock(tmp_path, either_place):
    files = {
        f"{month}.csv": "time,n\n" + "".join(f"2024-0{month}-10T0{hour}:00:00+0{offset}:00,1\n" for hour in range(3))
        for month, offset in ((1, 1), (7, 2))
    }
    assert stacked(tmp_path, files).table["time"].dt.hour().to_list() == [0, 1, 2, 0, 1, 2]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("38 40 42 44 38", "XS S M L XL XXL"),
        ("250.00 401.9 250.0 272.4 428.0", "V58.61 414.01"),
        ("17 18 19", "007 010"),
    ],
    ids=["labels", "dotted codes", "zeros"],
)
def test_codes_in_one_part_are_not_lost_to_the_numbers_of_another(tmp_path, either_place, first, second):
    files = {
        name: "x,n\n" + "".join(f"{cell},1\n" for cell in cells.split())
        for name, cells in (("a.csv", first), ("b.csv", second))
    }
    assert stacked(tmp_path, files).table["x"].to_list() == [*first.split(), *second.split()]


def test_a_short_part_of_remarks_does_not_turn_a_number_column_into_text(tmp_path, either_place):
    files = {"a.csv": "kg,n\n" + "".join(f"{row}.5,1\n" for row in range(60)), "b.csv": "kg,n\nbroken,1\n"}
    result = stacked(tmp_path, files)
    assert (result.table["kg"].dtype, result.findings["file"].to_list()) == (pl.Float64, ["b.csv"])


def test_a_column_that_is_blank_in_one_part_takes_the_type_of_the_others(tmp_path, either_place):
    files = {"a.csv": "n,day,note\n1,,\n2,,\n", "b.csv": "n,day,note\n3,2024-03-01,late\n4,2024-03-02,lost\n"}
    assert stacked(tmp_path, files).table.rows()[1:3] == [(2, None, None), (3, date(2024, 3, 1), "late")]


def test_another_unit_is_an_error_that_names_both_files(tmp_path, either_place):
    files = {
        "jan.csv": "n,weight\n1,70 kg\n2,81 kg\n3,64 kg\n4,77 kg\n",
        "feb.csv": "n,weight\n5,154 lb\n6,170 lb\n7,149 lb\n",
    }
    result = stacked(tmp_path, files)
    assert (
        result.findings.row(0, named=True).items()
        >= {"level": "error", "reason": "weight is in lb in feb.csv, but in kg in jan.csv"}.items()
    )
    assert result.table["weight"].drop_nulls().to_list() == [70, 81, 64, 77]


def test_other_columns_or_types_are_refused_with_both_names(tmp_path, either_place):
    with pytest.raises(InputError, match=r"only b\.csv has lb; only a\.csv has kg"):
        stacked(tmp_path, {"a.csv": "n,kg\n1,2\n", "b.csv": "n,lb\n1,2\n"})
    with pytest.raises(InputError, match=r"with an offset in \w\.csv|without an offset in \w\.csv"):
        stacked(tmp_path, {"a.csv": "t,n\n2024-01-01T08:00:00,1\n", "b.csv": "t,n\n2024-01-02T08:00:00+01:00,1\n"})


def test_hive_folders_give_columns(tmp_path, either_place):
    files = {
        f"year={year}/city={city}/part-0.csv": "kg\n1.5\n2.5\n"
        for year, city in ((2023, "New%20York"), (2024, "__HIVE_DEFAULT_PARTITION__"))
    }
    result = stacked(tmp_path, files, by="city")
    assert result.table.unique(["year", "city"], maintain_order=True).rows() == [
        (1.5, 2023, "New York"),
        (1.5, 2024, None),
    ]
    assert tabwash.clean(tmp_path / "*/*/*.csv", steps=[]).table.equals(result.table)


def test_the_index_that_pandas_wrote_is_no_feature(tmp_path, either_place, people):
    frame = people.drop("id").to_pandas().sample(frac=1, random_state=0)
    frame[:100].to_parquet(tmp_path / "0.parquet")
    frame[100:].to_parquet(tmp_path / "1.parquet")
    assert list(tabwash.clean(tmp_path, steps=["scale.standard"]).recipe.steps["scale.standard"].kinds_) == [
        "height",
        "weight",
    ]


def test_parts_are_written_back_as_they_were_spelled(tmp_path, either_place):
    files = {"a.csv": "sum,note\n250.00,=1+1\n7.10,b\n", "b.csv": "sum,note\n3.50,c\n4,d\n"}
    out = stacked(tmp_path / "in", files, verbatim=True).save(tmp_path / "out")
    assert [path.read_text(encoding="utf-8-sig") for path in sorted(out.glob("clean/*"))] == list(files.values())


def test_a_workbook_with_several_sheets_needs_the_sheet(tmp_path):
    for name in ("jan", "feb"):
        save_workbook(
            tmp_path / f"{name}.xlsx", In=[["kg", "n"], [1.5, 1], [2.5, 2]], Out=[["kg", "n"], [3.5, 1], [4.5, 2]]
        )
    with pytest.raises(InputError, match=r"feb\.xlsx has several filled sheets, In and Out"):
        tabwash.clean(tmp_path)
    result = tabwash.clean(tmp_path, sheet="Out", steps=[])
    assert result.recipe.apply(tmp_path).table["kg"].to_list() == result.table["kg"].to_list() == [3.5, 4.5] * 2


@pytest.mark.parametrize(
    ("files", "tables"),
    [(["in/b.csv", "in/a.csv"], ["clean.csv"]), (["in"], ["clean/part-00000.csv", "clean/part-00001.csv"])],
)
def test_the_command_stacks_and_the_result_is_reviewed_and_undone(command, people, files, tables):
    Path("in").mkdir()
    people[:100].write_csv("in/b.csv" if len(files) > 1 else "in/a.csv")
    people[100:].write_csv("in/a.csv" if len(files) > 1 else "in/b.csv")
    last = "a.csv" if len(files) > 1 else "b.csv"
    status, printed = command("clean", *files, "--out", "out", "--step", "detect.auto_cells")
    assert (status, f"{last}, line 102" in printed) == (0, True), printed
    findings = pl.read_csv("out/findings.csv", infer_schema=False)
    findings.with_columns(action=pl.when(row="200").then(pl.lit("drop"))).write_csv("out/findings.csv")
    assert command("review", "out")[0] == 0
    table = pl.concat(pl.read_csv(Path("out", name), schema=people.schema) for name in tables)
    assert table.equals(people[:200])
    assert set(pl.read_csv("out/changes.csv")["file"]) == {last}
    assert tabwash.undo(table, "out/changes.csv").equals(people)
    assert not list(Path("out").glob("earlier-*"))
    assert command("apply", "out/fitted.zip", *files, "--out", "again")[0] == 0
    assert json.loads(Path("again/summary.json").read_bytes())["input"]["rows"] == 201


def test_a_quoted_glob_reaches_us_unexpanded_on_windows(command, monkeypatch):
    seen = {}
    monkeypatch.setattr("click.Group.main", lambda self, **options: seen.update(options) or exit(0))
    command("clean", "logs/*.csv")
    assert seen["windows_expand_args"] is False


def loggers(place, day, stems="ab"):
    fast = "time,temp\n" + "".join(f"2024-03-{day:02} 08:{minute:02}:00,{minute}.5\n" for minute in range(0, 60, 10))
    slow = "Zeit;temp;wind\n" + "".join(
        f"{day:02}/03/2024 08:{minute:02}:20;7,{minute}5;{wind}\n" for minute, wind in ((0, 3), (20, "kaputt"), (40, 5))
    )
    folder_of(place, {f"{stems[0]}.csv": fast, f"{stems[1]}.csv": slow})
    return [place / f"{stem}.csv" for stem in stems]


def test_joined_files_keep_their_names_formats_and_lines_tomorrow(tmp_path):
    result = tabwash.clean(loggers(tmp_path, 25), join=True, steps=[])
    assert result.table.columns == ["time", "temp_a", "temp_b", "wind"]
    assert result.table["temp_b"].to_list() == [7.05, None, 7.205, None, 7.405, None]
    assert result.findings.select("row", "line", "column", "file").rows() == [(2, 3, "wind", "b.csv")]
    out = result.save(tmp_path / "out")
    assert tabwash.review(out).table.equals(result.table)
    # 04/03 could be in April.
    tomorrow = tabwash.load(out).apply(loggers(tmp_path, 4, "xy")).table
    assert tomorrow.drop("time").equals(result.table.drop("time"))
    with pytest.raises(InputError, match="joins 2 files"):
        result.recipe.apply([tmp_path / f"{stem}.csv" for stem in "xya"])


def test_true_and_false_of_a_typed_file_take_the_spelling_of_the_text_files(tmp_path):
    (tmp_path / "1.csv").write_text("n,paid\n1,TRUE\n2,FALSE\n")
    pl.DataFrame({"n": [3, 4], "paid": [False, True]}).write_parquet(tmp_path / "2.parquet")
    (tmp_path / "3.jsonl").write_text('{"n": 5, "paid": true}\n')
    assert tabwash.clean(tmp_path).table["paid"].to_list() == ["TRUE", "FALSE", "FALSE", "TRUE", "TRUE"]


def test_the_report_and_the_workbook_give_a_joined_cell_its_own_files_line(tmp_path):
    out = tabwash.clean(loggers(tmp_path, 25), join=True, steps=[]).save(tmp_path / "out", format="xlsx")
    page = (out / "report.html").read_text(encoding="utf-8")
    assert "b.csv, line 3" in page and "line 4" not in page
    changes = pl.read_excel(out / "clean.xlsx", sheet_name="changes").filter(old="kaputt")
    assert changes.select("file", "line").rows() == [("b.csv", 3)]


def test_json_is_known_by_its_content_when_truths_are_spelled_alike(tmp_path):
    files = {"a.json.csv": "n,paid\n1,TRUE\n2,FALSE\n", "b.txt": '{"n": 5, "paid": true}\n'}
    assert tabwash.clean(folder_of(tmp_path, files)).table["paid"].to_list() == ["TRUE", "FALSE", "TRUE"]
