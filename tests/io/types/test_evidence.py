"""A conversion needs the evidence of the cells, loses nothing, is logged, and is pinned."""

from datetime import date, datetime, timedelta

import polars as pl
import pytest

import tabwash
from tabwash.core.errors import InputError
from tabwash.io import read, write_table

THOUSANDS = [f"{100 + 4 * n},{n * 37 % 1000:03}" for n in range(200)]


def written(found, tmp_path, table=None):
    path = tmp_path / "out.csv"
    write_table(found.table if table is None else table, path, format="csv", appearance=found.appearance)
    return pl.read_csv(path, infer_schema=False).to_series(-1).to_list()


@pytest.mark.parametrize("odd", [["12,34"], ["1234,567"], ["12,34", "5,6"]])
def test_odd_cells_do_not_turn_thousands_into_decimals(column, odd):
    values, _, found = column(THOUSANDS + odd)
    assert values == [int(cell.replace(",", "")) for cell in THOUSANDS] + [None] * len(odd)
    assert (found.emptied["old"].to_list(), found.findings) == (odd, [])


def test_three_decimals_without_their_last_zeros_prove_the_mark(column):
    cells = [cell.rstrip("0").rstrip(",") for cell in THOUSANDS[1:]]
    assert column(cells, separator="\t")[0] == [float(cell.replace(",", ".")) for cell in cells]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("icd9", ["250.00", "250.0", "401.1", "401.10", "V58.61", "486"]),
        ("dx", ["038.9", "428.1", "414.1", "599.7", "E888"]),
        ("part", ["12E3", "45E1", "3101", "4E10"]),
        ("amount", ["943.960479861611812345", "0.100000000000000001", "12.5"]),
        ("amount", ["923456789012345.61", "923456789012345.62"]),
        ("Q2", ["1,2", "3", "2,4", "1", "1,3"]),
        ("Q2", ["1,2", "1,3", "2,4", "3,4", "2,3"]),
        ("Q2", ["2,1", "3", "1,3", "1", "2"]),
        ("x", ["1.2.3", "2.10.11", "3.1.12"]),
        ("x", ["10-12-14", "8-10-12", "12-14-16"]),
        ("size", ["38", "40", "42", "44", "38", "S", "M", "XL"]),
        ("place", [*map(str, range(60601, 60620)), "Chicago"] * 2),
        ("season", ["2005-06", "2006-07", "2011-12"]),
        ("x", ["2008/09", "2009/10"]),
        ("x", ["0198", "0205", "1043", "-1"]),
        ("x", ["110101199003071234", "110101199003071235", "1.23457E+17"]),
        ("x", ["10018", "10019", "1xx19", "10005", "x0005", "10007", "10008", "10009"]),
        ("x", ["(212)", "(415)"]),
        ("x", ["601 234 567", "502 111 222"]),
        (
            "x",
            [*map(str, range(30, 60)), "37 (boys) 42 (girls)", "40 (north) 51 (south)", "44 (2001) or 43 (later), 2"],
        ),
    ],
)
def test_what_a_number_or_a_date_would_spoil_stays_text(column, name, cells):
    values, _, found = column(cells, name)
    assert (values, found.conversions, found.emptied.height) == (cells, [], 0)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("sales_to_date", ["41003", "42517", "45121", "38254"]),
        ("date", ["41000", "42500", "45120", "43999"]),
        ("total_time", ["1000000001", "1500000002", "2000000003"]),
        ("date paid", ["41000.37", "42511.12", "45123.99"]),
        ("x", ["1.000000000000000056e-01", "2.999999999999999889e-01"]),
        ("x", ["1e6", "250000", "2e5"]),
    ],
)
def test_plain_numbers_stay_numbers(column, name, cells):
    values, _, found = column(cells, name)
    assert (values, found.conversions) == (list(map(float, cells)), [])


def test_half_steps_are_no_multiple_choice_and_the_user_decides(column):
    assert column(["1,5", "3", "2,5", "4,5"])[0] == [1.5, 3, 2.5, 4.5]
    assert column(["1,2", "3", "2,4"], decimal=",")[0] == [1.2, 3, 2.4]


def test_amounts_as_accountants_write_them(column, tmp_path):
    values, _, found = column(["$20.00", "$(0.01)", "($1,200.50)", "-$3.00", "$ -   ", "$  4.10 "])
    assert values == [20, -0.01, -1200.5, -3, 0, 4.1]
    assert written(found, tmp_path) == ["20.00", "-0.01", "-1200.50", "-3.00", "0", "4.10"]
    assert {(one.old, one.new) for one in found.conversions} >= {("$20.00", "20.00"), ("$ -   ", "0")}


def test_a_few_currency_signs_are_read(column):
    assert column([*map(str, range(40)), "$1,250.07"])[0][-1] == 1250.07


@pytest.mark.parametrize(
    ("usual", "odd", "expected"),
    [
        (["0.05", "0.07", "0.11"], "0.09%", "0.09"),
        (["0.05", "0.07", "0.11"], "9%", "0.09"),
        (["10.5", "13.25", "14.5"], "12,34", "12.34"),
        (["1.2kg", "0.8kg", "1kg"], "~900g", "0.9"),
        (["1.2mL", "0.8mL", "1mL"], "1ML", None),
        (["290", "300", "310"], "305K", None),
        (["1.2kg", "0.8kg", "1kg"], "2lb", None),
        (["900", "1500", "2100"], "about 1.2k", "1200"),
        (["100", "110", "120"], "1O5", "105"),
        (["120", "350", "410"], "400万", "400"),
        (["1.5", "2.5", "3.5"], "<2", None),
        (["20", "30", "40"], "5-", None),
        (["$20", "$30", "$40"], "CAD 25", None),
        (["28000", "41000", "30025"], "3万25", None),
        (["28000", "41000", "9000"], "两万八", "28000"),
    ],
)
def test_an_odd_cell_becomes_a_finding_with_what_it_probably_means(column, usual, odd, expected):
    values, _, found = column([*usual * 7, odd])
    assert (values[-1], found.emptied.rows()) == (None, [(21, "x", odd, True)])
    assert [(one.rows.tolist(), one.expected) for one in found.findings] == ([([21], expected)] if expected else [])


def test_a_fraction_among_percentages_is_doubted(column):
    values, _, found = column(["10%", "19%", "25%", "35%", "0.3"])
    assert (values[-1], [one.expected for one in found.findings]) == (0.3, ["30"])


def test_one_scale_for_a_column(column):
    values, _, found = column(["1.2亿", *(f"{n}万" for n in range(300, 310))])
    assert (values[:2], found.units) == ([12_000, 300], {"x": "万"})
    values, _, found = column(["2.3万", "6千", "8千", "2.8万"])
    assert (values, found.units) == ([23_000, 6_000, 8_000, 28_000], {})
    assert column(["2.3万", "2.8万", "3万"], settled=found.settled)[0] == [23_000, 28_000, 30_000]
    assert column(["3", "45", "12", "870", "5万"])[0][-1] == 50_000
    assert column(["3千米", "12千米"])[0] == [3, 12]
    assert column(["8435元/月", "3415元/月"])[2].units == {"x": "元/月"}
    assert column(["1 year", *(f"{n} years" for n in range(2, 9))])[0] == list(range(1, 9))


def test_the_decimal_mark_is_pinned(reading):
    settled = reading("Kunde;Betrag;Menge\nK1;1.100,10;1\nK2;25,50;2\n").settled
    assert reading("Kunde;Betrag;Menge\nK70;1.234;1.000\n", settled).table.row(0) == ("K70", 1234, 1000)
    assert reading("Kunde;Betrag;Menge\nK70;1.234;1\nK71;12.5;1\n", settled).table["Betrag"].to_list() == [1234, None]
    assert reading("Kunde,Betrag,Menge\nK70,1.234,1\nK1,2.5,1\nK2,0.75,1\n", settled).table["Betrag"][0] == 1.234
    with pytest.raises(InputError, match="--decimal"):
        reading("Kunde,Betrag,Menge\nK70,1.234,1\n", settled)


def test_another_unit_throughout_is_one_error(column):
    found = column(["30lb", "31lb", "29lb"], settled=column(["12kg", "13kg"])[2].settled)[2]
    (finding,) = found.findings
    assert (finding.level, finding.rows.tolist()) == ("error", [0, 1, 2])
    assert "in lb, where kg is expected" in finding.reason


@pytest.mark.parametrize("cells", [["0012345678", "12345679"], ["0.100000000000000001", "2.5"]])
def test_a_pinned_number_column_keeps_its_digits_in_a_file(column, tmp_path, cells):
    found = column(cells, settled=column(["5", "700", "31"])[2].settled)[2]
    assert (written(found, tmp_path), found.conversions[0].old) == (cells, cells[0])


@pytest.mark.parametrize(
    "cells",
    [
        ["250.00", "250.0", "+7", "1e3", ".5", "0.00001", "-0.0", "12"],
        ["2024-03-01T00:00:00+05:30", "2024-03-01T01:00:00+05:30"],
        ["2024-03-01 08:00", "2024-03-02"],
        ["2024-03-01 08:00+01", "2024-03-01 09:00+01"],
        ["2024-03-01T08:00:00", "2024-03-01T09:00:00"],
        ["2016-12-31 23:59:60", "2016-12-31 24:00:00"],
        ["1.0", "2.5", "3.0"],
        ["1.0", "2.50", "3"],
        ["2024-03", "2024-04"],
        ["9:10:00", "12:30:00"],
    ],
)
def test_plain_numbers_and_iso_times_keep_their_spelling(column, tmp_path, cells, monkeypatch):
    monkeypatch.setattr("tabwash.io.write.table._BATCH_CELLS", 4)
    _, kind, found = column(cells)
    assert (kind in ("number", "time"), found.conversions, written(found, tmp_path)) == (True, [], cells)


def test_a_spelling_follows_its_row_and_goes_with_its_value(column, tmp_path, monkeypatch):
    monkeypatch.setattr("tabwash.io.write.table._BATCH_CELLS", 4)
    found = column(["1.50", "2.50", "3.25", "4.00", "5.0"])[2]
    assert written(found, tmp_path, found.table.with_columns(pl.col("x").replace(2.5, 9.5))) == [
        *("1.50", "9.5", "3.25", "4.00", "5.0")
    ]
    rows = pl.Series([4, 2, 0]).to_numpy()
    assert found.appearance.at(rows).unchanged(found.table["x"][rows])["text"].to_list() == ["5.0", "1.50"]
    assert column(["1.5", "2", "0.30000000000000004"])[2].appearance.spellings == {}


def test_day_numbers_among_dates_are_dates(column):
    values, _, found = column(["2024-03-14", "2024-03-15", "45367", "2024-03-17", "99999", "2024-03-18"])
    assert (values[2], found.emptied["old"].to_list()) == (date(2024, 3, 16), ["99999"])
    assert [(one.old, one.new) for one in found.conversions] == [("45367", "2024-03-16")]


@pytest.mark.parametrize("layout", ["'%Y-%m-%d %H:%M:%S'", "%d %m %Y %H:%M", "[%d/%m/%Y %H:%M]", "%Y %m %d %H:%M"])
def test_times_in_quotes_or_between_spaces(column, layout):
    moments = [datetime(2024, 6, 1) + timedelta(hours=6 * step) for step in range(40)]
    assert column([moment.strftime(layout) for moment in moments])[0] == moments


def test_one_slip_does_not_settle_the_order_of_day_and_month(column):
    hours = [datetime(2024, 6, 1) + timedelta(hours=12 * step) for step in range(24)]
    values, _, found = column([*(hour.strftime("%d/%m/%Y %H:%M") for hour in hours), "06/13/2024 00:00"])
    assert (values, found.findings[0].expected) == ([*hours, None], "2024-06-13 00:00:00")


def test_a_date_that_lacks_a_digit_is_doubted(column):
    found = column([*(f"2021-05-{day:02}" for day in range(1, 31)), "2021-05-2"])[2]
    assert [one.rows.tolist() for one in found.findings] == [[30]]


def test_a_frames_text_is_not_retyped_without_a_trace():
    (found,) = read(pl.DataFrame({"n": ["1", "2"], "day": ["2024-03-01", "2024-03-05"], "own": [1, 2]}))
    assert [one.column for one in found.conversions] == ["n", "day"]


def test_day_numbers_that_tick_like_a_clock_are_times(column):
    assert column([f"{45363 + hour / 24:.6f}" for hour in range(5)], "time")[0][1] == datetime(2024, 3, 12, 1)
    assert column([f"{45363 + tick / 10:.1f}" for tick in range(5)], "time")[0][1] == 45363.1


@pytest.mark.parametrize(
    ("usual", "odd", "expected"),
    [
        (["12 kg", "8 kg", "10 kg"], "70 g", 0.07),
        (["12 kg", "8 kg", "10 kg"], "13KG", 13),
        (["172cm", "168cm", "181cm"], "1.75m", 175),
        (["900", "1500", "2100"], "1.2k", 1200),
        (["$900", "$1,500", "$2,100"], "$1.2K", 1200),
        (["90元", "15元", "21元"], "¥30", 30),
        (["€90", "€15", "€21"], "30 EUR", 30),
        (["$900", "$1,500", "$2,100"], "USD 400", 400),
        (["900 USD", "150 USD", "210 USD"], "$400", 400),
        (["₹900", "₹150", "₹210"], "INR 400", 400),
        (["12 kg", "8 kg", "10 kg"], "9公斤", 9),
        (["28000", "41000", "9000"], "3万5", 35_000),
        (["2.8万公里", "4万公里", "9万公里"], "3万5公里", 3.5),
        (["2800元", "4100元", "900元"], "1万零50元", 10_050),
        (["9,50 €", "1,25 €", "2,10 €"], "3,- €", 3),
    ],
)
def test_an_odd_cell_that_can_mean_only_one_number_is_read(column, usual, odd, expected):
    values, _, found = column([*usual * 7, odd])
    assert (values[-1], found.emptied.rows()) == (expected, [])
    assert found.conversions


def test_a_bare_dollar_is_the_one_that_the_column_allows(column):
    cells = ["$20", "$30", "$40"] * 7
    assert column([*cells, "USD 25", "CAD 26"])[0][-2:] == [None, None]
    assert [column([*cells, odd], "fee_cad")[0][-1] for odd in ("USD 25", "26 CAD")] == [None, 26]
    found = column(["USD 25", "USD 26"], settled=column(cells)[2].settled)[2]
    assert (found.table["x"].to_list(), found.assumptions[-1]) == ([25, 26], "USD is taken for $ in x.")


def test_other_spellings_of_the_usual_unit_do_not_make_a_column_text(column):
    cells = [f"{60 + n} {'kgs' if n % 4 == 0 else 'Kg' if n == 5 else 'kg'}" for n in range(30)]
    assert column(cells)[0] == list(range(60, 90))


def test_true_and_false_that_are_respelt_are_logged(column):
    assert [(one.old, one.new) for one in column(["TRUE", "FALSE"], kinds={"x": "number"})[2].conversions] == [
        ("TRUE", "true")
    ]


@pytest.mark.parametrize(
    ("cells", "new", "expected"),
    [
        (["2500.00", "19.95", "NA"], 33750, "33750.00"),
        (["1.25", "19.95", ""], -0.5, "-0.50"),
        (["$2,500.00", "$19.95", ""], 7, "7.00"),
        (["2500.00", "19.95", ""], 0.125, "0.125"),
        (["2500.00", "19.9", ""], 33750, "33750"),
    ],
)
def test_a_new_number_gets_the_decimals_that_all_others_have(column, tmp_path, cells, new, expected):
    found = column(cells)[2]
    assert written(found, tmp_path, found.table.fill_null(new)) == [*written(found, tmp_path)[:2], expected]


@pytest.mark.parametrize("lone", ["4471", "2024-03-14"])
def test_one_cell_does_not_decide_what_tomorrow_may_hold(lone):
    def orders(*memos):
        return pl.DataFrame({"qty": [n % 7 + 1 for n in range(40)], "memo": [*memos, *[None] * (40 - len(memos))]})

    recipe = tabwash.clean(orders(lone)).recipe
    assert recipe.apply(orders("call back", "12", "cash")).table["memo"][:3].to_list() == ["call back", "12", "cash"]


def test_a_later_file_in_grams_is_read_in_kilograms(column):
    assert column(["500 g", "20 g"], settled=column(["12 kg", "13 kg"])[2].settled)[0] == [0.5, 0.02]
