from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tabwash.core.errors import InputError
from tabwash.rows.joining import Log, side_by_side

START = datetime(2024, 6, 1)


def log(name, minutes, by=(), zone=None, **columns):
    times = pl.Series([None if at is None else START + timedelta(minutes=at) for at in minutes], dtype=pl.Datetime)
    return Log(name, pl.DataFrame({"time": times.dt.replace_time_zone(zone), **columns}), ["time"], list(by))


def by_minute(joined):
    return [((moment - START) / timedelta(minutes=1), *rest) for moment, *rest in joined.table.rows()]


def test_a_slower_logger_stands_at_the_nearest_stamps_of_the_faster():
    slow = log("ref.csv", [1, 16, 46], temp=[7, 8, 9], rain=[0, 2, 0])
    joined = side_by_side([slow, log("probe.dat", range(0, 45, 5), temp=range(9))])
    assert joined.table.columns == ["time", "temp_ref", "rain", "temp_probe"]
    assert joined.table["temp_ref"].to_list() == [7, None, None, 8, None, None, None, None, None, 9]
    assert by_minute(joined)[-1] == (45, 9, 0, None)
    # At minute 30 it was due and silent.
    assert joined.not_due["ref.csv is read only every 15 minutes"]["rain"].tolist() == [1, 2, 4, 5, 7, 8]
    assert "at most 1 minute from their own" in joined.assumptions[0]


def test_readings_half_a_step_off_do_not_meet():
    joined = side_by_side([log("a", [0, 10, 20, 40], a=1), log("b", [-5, 5, 15, 25, 35, 45], b=range(6))])
    assert [row[0] for row in by_minute(joined)] == [-10, 0, 10, 20, 30, 40]
    assert joined.table["b"].to_list() == list(range(6))


def test_overlapping_downloads_are_joined_once_but_a_revised_reading_stays():
    twice = log("b", [0, 10, 20, 10, 20, 30], b=[1, 2, 3, 2, 9, 4])
    joined = side_by_side([log("a", [0, 10, 20, 30], a=range(4)), twice])
    assert by_minute(joined) == [(0, 0, 1), (10, 1, 2), (20, 2, 3), (20, None, 9), (30, 3, 4)]
    assert joined.rows[1].tolist() == [0, 1, 2, 1, 3, 4]
    assert [cells["a"].tolist() for cells in joined.not_due.values()] == [[3]]


def test_clocks_in_different_zones_meet_at_the_same_moment():
    local, utc = log("a", [120, 180], zone="Europe/Berlin", a=[1, 2]), log("b", [0, 60], zone="UTC", b=[3, 4])
    joined = side_by_side([local, utc, log("c", [120, 180], c=[5, 6])])
    assert joined.table.drop("time").rows() == [(1, 3, 5), (2, 4, 6)]
    assert joined.table["time"].dt.hour().to_list() == [2, 3]


def test_stations_are_joined_with_their_own():
    a, b = log("a", [0, 0, 9, 9], ["site"], site=list("xyxy"), a=range(4)), log("b", [8], ["site"], site="y", b=7)
    assert by_minute(side_by_side([a, b])) == [(0, "x", 0, None), (0, "y", 1, None), (9, "x", 2, None), (9, "y", 3, 7)]


def test_replay_keeps_the_names_of_the_fit():
    names = side_by_side([log("a.csv", [0, 1], x=1), log("b.csv", [0, 1], x=2)]).names
    again = side_by_side([log("july_a.csv", [0, 1], x=1), log("july_b.csv", [0, 1], x=2)], names)
    assert again.table.columns == ["time", "x_a", "x_b"]


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (Log("b", pl.DataFrame({"x": [1]}), [], []), "found none in b"),
        (Log("b", pl.DataFrame({"t": [1], "x": [1]}), ["t"], []), "that of b has none"),
        (log("b", [0], ["site"], site="x"), "those of b by site"),
    ],
)
def test_logs_that_cannot_be_joined_are_named(other, message):
    with pytest.raises(InputError, match=message):
        side_by_side([log("a", [0, 1], x=1), other])


@given(st.lists(st.lists(st.none() | st.integers(0, 60), min_size=1, max_size=12), min_size=2, max_size=3))
def test_every_reading_is_kept_once(clocks):
    logs = [log(str(place), minutes, x=range(len(minutes))) for place, minutes in enumerate(clocks)]
    joined = side_by_side(logs)
    assert joined.table["time"].drop_nulls().is_sorted()
    for own, names, rows in zip(logs, joined.names, joined.rows, strict=True):
        column = joined.table[names["x"]]
        assert column.count() == len(rows) and np.array_equal(column[rows], own.table["x"])
