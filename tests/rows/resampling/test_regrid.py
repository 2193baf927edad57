import pandas as pd
import polars as pl
import pytest

from tabwash.core.errors import InputError
from tabwash.rows import Regrid


def office_hours():
    hours = pd.date_range("2024-01-01", "2024-02-02 23:00", freq="h")
    return hours[(hours.day_of_week < 5) & (hours.hour >= 9) & (hours.hour < 17)]


SCHEDULES = {
    "10 Hz": pd.date_range("2024-01-01 00:00:00.2", periods=60, freq="100ms"),
    "hours across a change of clocks": pd.date_range("2024-10-26 12:00", periods=99, freq="h", tz="Europe/Berlin"),
    "mornings across a change of clocks": pd.date_range("2024-03-16 08:00", periods=60, freq="D", tz="Europe/Berlin"),
    "month starts": pd.date_range("2020-01-01", periods=60, freq="MS"),
    "month ends": pd.date_range("2020-01-01", periods=60, freq="ME"),
    "office hours": office_hours(),
}


@pytest.mark.parametrize("name", SCHEDULES)
def test_absent_stamps_come_back_on_the_series_own_schedule(name):
    whole = pd.DataFrame({"x": 1.0}, index=SCHEDULES[name])
    holed = whole.drop(whole.index[[14, 15, 16, 39]])
    pd.testing.assert_frame_equal(Regrid().fit_apply(holed[::-1]), holed.reindex(whole.index), check_freq=False)


@pytest.mark.parametrize("rule", ["15min", "D", "B", "W", "ME", "QS"])
def test_a_rule_sets_the_schedule(rule):
    whole = pd.DataFrame({"x": 1.0}, index=pd.date_range("2024-01-01 08:00", periods=12, freq=rule))
    holed = whole.iloc[[0, 2, 4, 11]]
    pd.testing.assert_frame_equal(Regrid(rule).fit_apply(holed), holed.reindex(whole.index), check_freq=False)


def test_every_reading_stays_and_new_rows_get_their_station():
    log = pl.DataFrame({"t": [0, 0, None, 30, 21, 0], "site": list("ABAABA"), "x": [1, 2, 3, 4, 5, 6]})
    assert Regrid(10, time="t", by="site").fit_apply(log).rows() == [
        *[(0, "A", 1), (0, "A", 6), (10, "A", None), (20, "A", None), (30, "A", 4)],
        *[(0, "B", 2), (10, "B", None), (21, "B", 5), (None, "A", 3)],
    ]


def test_a_complete_log_is_left_as_it_is():
    log = pl.DataFrame({"t": [3, 2, 1], "x": [1, 2, 3]})
    assert Regrid(time="t").fit_apply(log).equals(log)


def test_an_absurd_grid_is_refused():
    log = pd.DataFrame({"x": [1, 2]}, index=pd.to_datetime(["2023-01-01", "2024-01-01"]))
    with pytest.raises(InputError, match="31,536,000,001 rows"):
        Regrid("ms").fit_apply(log)
