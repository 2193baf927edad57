from datetime import UTC, date, datetime, time, timedelta

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tabwash.core.clock import stamps
from tabwash.core.errors import InputError
from tabwash.io import shared_zone
from tabwash.io.types.dates import parse_dates

DAY, MOMENT = date(2024, 3, 13), datetime(2024, 3, 13, 19, 5)


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-03-13", "2024/3/13", "2024.03.13", "13/03/2024", "3/13/2024", "13.3.2024", "13. 3. 2024", "3/13/24"),
        *("13-Mar-24", "13 March 2024", "March 13th, 2024", "Wed, 13 Mar 2024", "13MAR2024", "13. März 2024"),
        *(
            "13 de marzo de 2024",
            "2024年3月13日",
            "2024 年 03 月 13 日",
            "2024年3月13日 星期三",
            "２０２４－０３－１３",
        ),
        *("2024년 3월 13일", "20240313", "45364", "13/03/24"),
    ],
)
def test_dates(column, cell):
    assert column([cell, "NA"], "date")[:2] == ([DAY, None], "time")


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-03-13T19:05:00", "2024/3/13 19:05", "3/13/2024 7:05 PM", "13.03.2024 19.05.00", "13/Mar/2024:19:05:00"),
        *("2024年3月13日 19时05分", "2024/3/13 下午7:05:00", "2024-03-13 19:05:00,000", "Mar 13, 2024, 7:05pm"),
        *("20240313 19:05", "20240313T190500", "202403131905", "1710356700", "1710356700000", "45364.795139"),
        "Wed Mar 13 19:05:00 2024",
    ],
)
def test_dates_with_times(column, cell):
    assert column([cell], "timestamp")[:2] == ([MOMENT], "time")


@pytest.mark.parametrize("cell", ["2024-03", "2024年3月", "Mar 2024", "03/2024", "2024M03", "202403"])
def test_months(column, cell):
    assert column([cell], "month")[0] == [date(2024, 3, 1)]


def test_a_spreadsheets_short_months_differ_from_days_without_a_year(column):
    assert column(["Mar-24", "Apr-24"])[0] == [date(2024, 3, 1), date(2024, 4, 1)]
    assert column(["Mar-24", "Mar-25"])[0] == ["Mar-24", "Mar-25"]


def test_quarters_are_labels_unless_named_as_the_time(column):
    cells = ["2024Q1", "Q2 2024", "2024年第三季度"]
    assert column(cells)[0] == cells
    assert column(cells, time=["x"])[0] == [date(2024, month, 1) for month in (1, 4, 7)]


def test_spellings_may_mix_within_one_order(column):
    values, _, _ = column(["13/03/2024", "2024-03-14 06:00", "15.3.24", "2024-03-15 24:00"])
    assert values == [datetime(2024, 3, 13), datetime(2024, 3, 14, 6), datetime(2024, 3, 15), datetime(2024, 3, 16)]


def test_two_digit_years(column):
    assert column(["31/12/49", "31/12/50"], dates="dmy")[0] == [date(2049, 12, 31), date(1950, 12, 31)]
    assert column(["24-03-13", "24-03-14", "24-03-15"])[0][0] == DAY
    assert column(["13-03-24", "14-03-24", "15-03-24"])[0][0] == DAY


def test_one_offset_keeps_the_wall_clock(column):
    (first, _), _, _ = column(["2024-03-13T19:05:00+08:00", "2024-03-13T20:05:00+08:00"])
    assert (first.replace(tzinfo=None), first.utcoffset()) == (MOMENT, timedelta(hours=8))


@pytest.mark.parametrize("zones", [("+02:00", "+01:00"), (" CEST", " CET"), (" +0200", " +0100")])
def test_the_repeated_hour_of_autumn_stays_two_hours(column, zones):
    values, _, _ = column([f"2024-10-27 02:30:00{zone}" for zone in zones])
    assert [value.isoformat() for value in values] == ["2024-10-27T02:30:00+02:00", "2024-10-27T02:30:00+01:00"]


def test_any_one_places_offsets_are_kept_and_those_of_several_are_utc(column):
    for cells in (["2024-03-01T00:00:00+05:30"], ["2024-01-01T00:00:00-03:30", "2024-07-01T00:00:00-02:30"]):
        assert [value.isoformat() for value in column(cells)[0]] == cells
    values = column(["2024-03-01T08:00+08:00", "2024-03-01T01:00+01:00"])[0]
    assert values == [datetime(2024, 3, 1, tzinfo=UTC)] * 2
    seasons = [column([cell])[2].table["x"] for cell in ("2024-01-01T00:00+01:00", "2024-07-01T00:00+02:00")]
    assert shared_zone(seasons) == "Europe/Berlin"


def test_nanoseconds_are_kept(column):
    found = column(["2024-03-13 19:05:00.123456789"])[2]
    assert found.table["x"].dt.nanosecond().to_list() == [123456789]


def test_a_date_and_a_clock(reading):
    found = reading("day,at,v\n2024-03-13,7:05 PM,1\n2024-03-13,11:00 PM,2\n")
    assert (found.table["at"][0], found.profile.time) == (time(19, 5), ["day", "at"])
    found = reading("day,at,v\n2024-03-13,23:00,1\n2024-03-13,24:00,2\n")
    assert stamps(found.table, found.profile.time)[1] == datetime(2024, 3, 14)


AMBIGUOUS = ["01/03/2024", "02/03/2024", "03/03/2024"]


def test_ambiguous_dates_stop_and_the_answer_is_kept(column):
    with pytest.raises(InputError, match=r"Line 2, column 'x': 01/03/2024 is ambiguous.*--dates"):
        column(AMBIGUOUS)
    values, _, fitted = column(AMBIGUOUS, dates="dmy")
    assert values == [date(2024, 3, day) for day in (1, 2, 3)]
    assert column(["13/03/2024", "2024-03-14"], settled=fitted.settled)[0] == [DAY, date(2024, 3, 14)]
    for bad in ("03/13/2024", "soon", "31/02/2024"):
        values, _, found = column(["13/03/2024", bad], settled=fitted.settled)
        assert (values, found.emptied.rows()) == ([DAY, None], [(1, "x", bad, True)])


def test_replay_refuses_a_column_that_is_written_otherwise(column):
    settled = column(["13/03/2024", "14/03/2024"])[2].settled
    with pytest.raises(InputError, match="Line 3, column 'x': 03/13/2024 is month first"):
        column(["03/12/2024", "03/13/2024"], settled=settled)
    with pytest.raises(InputError, match="Line 2, column 'x': '2024W11' is no date"):
        column(["2024W11", "2024W12"], settled=settled)
    assert column(["pending", "pending"], settled=settled)[0] == [None, None]


@pytest.mark.parametrize(
    "cells",
    [
        ["13 März 24", "13 März 24"],
        ["March 13th, 24", "March 13th, 24"],
        ["13 Mar 2024", "13 Mar 24"],
        ["2024-03-13", "2024-03-13", "2024-03-13", "2024-03-13", "20240313"],
        ["45364", "45364", "45364", "13/03/2024"],
    ],
)
def test_each_spelling_among_others_gives_the_same_day(column, cells):
    assert column(cells, "order date")[0] == [DAY] * len(cells)


def test_a_month_among_days_is_written_as_a_month(column):
    values, _, found = column(["Mar 13 24", "Mar 14 24", "Mar 15 24", "Mar 16 24", "Mar 2024"])
    assert values[-1] == date(2024, 3, 1)
    assert found.appearance.spellings["x"]["text"][-1] == "2024-03"


def test_an_inferred_order_is_kept_for_replay(column):
    settled = column(["3/13/2024", "3/14/2024"])[2].settled
    assert column(["4/1/2024"], settled=settled)[0] == [date(2024, 4, 1)]


def test_regular_steps_settle_the_order(column):
    months = [date(2023 + step // 12, step % 12 + 1, 1) for step in range(15)]
    for layout in ("%d/%m/%Y", "%m/%d/%Y"):
        assert column([day.strftime(layout) for day in months])[0] == months
    hours = [datetime(2024, 3, 1) + timedelta(hours=6 * step) for step in range(12)]
    assert column([hour.strftime("%d/%m/%Y %H:%M") for hour in hours])[0] == hours


def test_another_column_settles_the_order(reading):
    assert reading("a,b\n01/03/2024,13/03/2024\n").table["a"][0] == date(2024, 3, 1)


def test_two_orders_in_one_column_are_refused(column):
    with pytest.raises(InputError, match="in one order"):
        column(["13/03/2024", "14/03/2024", "15/03/2024", "03/16/2024", "03/17/2024"])
    with pytest.raises(InputError, match="--dates dmy"):
        column(["13/03/2024", "14/03/2024"], dates="mdy")


def test_a_stray_date_is_recorded_and_its_file_still_replays(column):
    cells = [f"{day}/03/2024" for day in range(10, 20)] + ["31/02/2024"]
    values, _, fitted = column(cells)
    assert fitted.emptied.rows() == [(10, "x", "31/02/2024", True)]
    assert column(cells, settled=fitted.settled)[0] == values


def test_a_format_can_be_given(column):
    assert column(["2024|073"], formats={"x": "%Y|%j"})[0] == [DAY]
    with pytest.raises(InputError, match="no date"):
        column(["2024|073", "2024|074"], formats={"x": "%Q"})


@pytest.mark.parametrize(("name", "cells"), [("price", ["45364", "45365"]), ("time", ["45364", "31000"])])
def test_numbers_in_the_range_of_dates_stay_numbers(column, name, cells):
    assert column(cells, name)[0] == [int(cell) for cell in cells]


@given(
    st.lists(st.datetimes(datetime(1950, 1, 1), datetime(2049, 12, 31)), min_size=1, max_size=4),
    st.sampled_from(["dmy", "mdy", "ymd"]),
    st.sampled_from("/.-"),
    st.sampled_from("yY"),
    st.sampled_from(["%H:%M:%S", "%I:%M:%S %p"]),
)
def test_what_python_writes_is_read_back(moments, order, mark, year, clock):
    layout = mark.join(f"%{year if letter == 'y' else letter}" for letter in order) + " " + clock
    parsed = parse_dates(pl.Series([moment.strftime(layout) for moment in moments]), order)
    assert parsed.values.to_list() == [moment.replace(microsecond=0) for moment in moments]


@pytest.mark.parametrize(
    ("odd", "expected"),
    [
        ("24/03/13", DAY),
        ("13/03/24", DAY),
        ("03/12/2024", date(2024, 3, 12)),
        ("25/12/2019", date(2019, 12, 25)),
        ("05/06/2024", None),
        ("31/02/2024", None),
    ],
)
def test_one_date_in_an_open_order_is_placed_among_the_others_or_reported(column, odd, expected):
    values, _, found = column([*(f"2024/03/{day}" for day in range(10, 20)), odd])
    assert (values[-1], found.emptied["old"].to_list()) == (expected, [] if expected else [odd])


def test_one_offset_does_not_give_the_column_a_zone(column):
    values, _, found = column([*(f"13.03.2024 {hour}:00" for hour in range(10, 15)), "13.03.2024 15:00 EST"])
    assert values == [datetime(2024, 3, 13, hour) for hour in range(10, 16)]
    assert found.appearance.spellings["x"]["text"][-1] == "2024-03-13 15:00:00-05:00"


def test_a_half_of_the_day_may_follow_a_24_hour_clock(column):
    values = column(["3/13/24 1:30 PM", "3/13/24 13:30 PM", "3/13/24 0:30 AM"])[0]
    assert values == [datetime(2024, 3, 13, hour, 30) for hour in (13, 13, 0)]


def test_a_year_that_nanoseconds_cannot_hold_is_stray_and_not_another_year(column):
    cells = [f"2024-03-{day:02} 08:00:00.123456789" for day in range(1, 29)]
    values, _, found = column([*cells, "9999-12-31 23:59:59", "1500-01-01 00:00:00"])
    assert values[-2:] == [None, None]
    assert found.emptied.filter("stray")["row"].to_list() == [28, 29]
