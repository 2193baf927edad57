import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tabwash.detect import Timestamps

HOURS = pd.date_range("2024-01-01", periods=500, freq="h")
BERLIN = pd.date_range("2024-03-01", "2024-11-15", freq="30min", tz="Europe/Berlin")
MINUTES = pd.date_range("2024-01-01", "2024-02-01", freq="min")
TRADING = MINUTES[np.union1d(*(MINUTES.indexer_between_time(*s) for s in [("9:31", "11:30"), ("13:01", "15:00")]))]
RNG = np.random.default_rng(0)


def audit(times, **options):
    log = pl.DataFrame({"time": pl.from_pandas(pd.Series(times)), "v": 1.0})
    return Timestamps(time="time", **options).fit(log).run(log)


def reasons(times, **options):
    return [found.reason for found in audit(times, **options).findings]


SOUND = {
    "hours": HOURS,
    "newest first": HOURS[::-1],
    "10 Hz": pd.date_range("2024-01-01", periods=2000, freq="100ms"),
    "10 Hz stamped by the second": pd.date_range("2024-01-01", periods=2000, freq="100ms").floor("s"),
    "a jittery logger": HOURS + pd.to_timedelta(RNG.integers(0, 90, 500), "s"),
    "month starts": pd.date_range("2020-01-01", periods=50, freq="MS"),
    "quarter ends": pd.date_range("2010-01-01", periods=50, freq="QE"),
    "years": pd.date_range("1990-01-01", periods=30, freq="YS"),
    "trading days with holidays": pd.bdate_range("2024-01-01", "2024-12-31").delete([28, 29, 30, 31, 32, 87]),
    "trading minutes": TRADING[TRADING.day_of_week < 5],
    "a time zone": BERLIN,
    "local midnights": pd.date_range("2024-03-01", "2024-11-15", freq="D", tz="America/New_York"),
    "a wall clock with daylight saving": BERLIN.tz_localize(None),
    "the same, newest first": BERLIN.tz_localize(None)[::-1],
    "an irregular log": pd.Timestamp("2024-01-01") + pd.to_timedelta(RNG.exponential(600, 800).cumsum(), "s"),
    "a new rate of logging": HOURS[:300].append(HOURS[300::4]),
    "unsorted rows": HOURS[RNG.permutation(500)],
}


@pytest.mark.parametrize("kind", SOUND)
def test_sound_schedules_have_no_findings(kind):
    assert reasons(SOUND[kind]) == []


@pytest.mark.parametrize(
    ("times", "reason"),
    [
        (
            HOURS.delete(range(24, 30)),
            "6 stamps are absent between 2024-01-01 23:00 and 2024-01-02 06:00; the usual step is 1 hour",
        ),
        (
            SOUND["10 Hz"].delete(15),
            "1 stamp is absent between 2024-01-01 00:00:01.4 and 2024-01-01 00:00:01.6; the usual step is 0.1 seconds",
        ),
        (
            SOUND["month starts"].delete([5, 6]),
            "2 stamps are absent between 2020-05-01 and 2020-08-01; the usual step is 1 month",
        ),
        (SOUND["trading minutes"].delete(300), "1 stamp is absent between 2024-01-02 10:30 and 2024-01-02 10:32"),
        (pd.bdate_range("2024-01-01", "2024-12-31").delete(range(50, 70)), "20 stamps are absent"),
        (HOURS.insert(24, HOURS[24]), "2 rows have the time 2024-01-02 00:00"),
        (HOURS[np.r_[:10, 11, 10, 12:500]], "2024-01-01 10:00 follows 2024-01-01 11:00, against the order"),
        (HOURS[np.r_[:10, 11, 10, 12:500]][::-1], "2024-01-01 11:00 follows 2024-01-01 10:00, against the order"),
        (HOURS.insert(0, pd.Timestamp("1970-01-01")), "1970-01-01 00:00 is far from every other time"),
        (HOURS.insert(7, pd.NaT), "1 row has no time"),
        (SOUND["an irregular log"].delete(range(300, 600)), "there is no reading between"),
    ],
)
def test_one_fault_is_one_sentence(times, reason):
    (found,) = audit(times).findings
    assert found.reason.startswith(reason)
    assert not found.actionable


def test_a_block_that_was_appended_twice():
    assert reasons(HOURS[:400].append(HOURS[200:])) == [
        "200 stamps are repeated from 2024-01-09 08:00 to 2024-01-17 15:00",
        "2024-01-09 08:00 follows 2024-01-17 15:00, against the order of the other rows",
    ]


def test_two_nights_without_one_hour_are_no_opening_hours():
    assert len(reasons(HOURS[6:66].delete([21, 45]))) == 2


def test_stations_mixed_up_get_a_hint_and_stations_named_share_their_outage():
    assert "--by" in audit(HOURS.repeat(3)).notes[0]
    log = pl.from_pandas(pd.DataFrame({"time": HOURS.delete(9).repeat(3), "station": list("abc") * 499}))
    (reason,) = Timestamps(time="time", by="station").fit(log).detect(log)["reason"]
    assert reason.startswith("in a, b and c, 1 stamp is absent")


@given(st.sets(st.integers(1, 498), max_size=40))
def test_every_absent_stamp_is_counted_in_few_findings(absent):
    found = reasons(HOURS.delete(sorted(absent)), most=3)
    assert len(found) <= 4
    assert sum(int(reason.split()[0]) for reason in found) == len(absent)


@pytest.mark.parametrize("way", [1, -1])
def test_a_mistyped_stamp_is_one_finding_that_proposes_the_right_one(way):
    times = list(HOURS[::way])
    right = {100: times[100], 300: times[300], 351: times[351]}
    for row, wrong in zip(right, ("2042-01-05", "2012-01-13", "2024-01-02 03:00"), strict=True):
        times[row] = pd.Timestamp(wrong)
    found = {int(one.rows.item()): pd.Timestamp(one.expected) for one in audit(times).findings}
    assert found == right
