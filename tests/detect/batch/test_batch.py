from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tabwash
from tabwash.base.whole_table import stacked
from tabwash.detect import Batch
from tests.tables import flagged, moments


def orders(first_day, rows=600, seed=0, growth=1.0):
    rng = np.random.default_rng(seed)
    return pl.DataFrame(
        {
            "day": [datetime(2024, 1, 1) + timedelta(days=first_day + 30 * row // rows) for row in range(rows)],
            "order": np.arange(rows) + 1000 * first_day,
            "amount": (growth * rng.lognormal(4, 0.8, rows)).round(2),
            "kg": rng.normal(70, 5, rows).round(1),
            "items": rng.integers(1, 6, rows),
            "status": rng.choice(["paid", "open", "lost"], rows, p=[0.7, 0.2, 0.1]),
            "town": [f"town {place}" for place in np.minimum(rng.zipf(1.4, rows), 500)],
            "month": [f"2024-{1 + first_day // 30:02}x"] * rows,
        }
    )


FITTED = Batch(time="day").fit(orders(0))
FIRST_HALF, A_THIRD = pl.int_range(pl.len()) % 2 == 0, pl.int_range(pl.len()) % 3 == 0
AMOUNT = pl.col("amount")


def causes(table, fitted=FITTED, level="error"):
    return {(found.column, found.cause.key) for found in fitted.run(table).findings if found.level == level}


@given(st.integers(1, 900), st.integers(0, 1000), st.floats(0.7, 1.5))
def test_a_sound_file_of_any_size_passes(rows, seed, growth):
    assert not causes(orders(30, rows, seed, growth))


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"amount": None}, {("amount", "blank")}),
        ({"status": pl.when(FIRST_HALF).then("status")}, {("status", "blank")}),
        ({"amount": 9.5}, {("amount", "constant")}),
        ({"amount": pl.when(FIRST_HALF).then(0).otherwise(AMOUNT)}, {("amount", "zero")}),
        ({"amount": AMOUNT * 100}, {("amount", "scale")}),
        ({"amount": -AMOUNT}, {("amount", "sign")}),
        ({"kg": pl.col("kg") * 2.2046}, {("kg", "scale")}),
        ({"amount": pl.when(A_THIRD).then(AMOUNT * 1000).otherwise(AMOUNT)}, {("amount", "mixed")}),
        ({"amount": "items", "items": "amount"}, {("amount", "swapped"), ("items", "swapped")}),
        ({"status": pl.col("status").replace("paid", "settled")}, {("status", "recoded")}),
        ({"status": pl.col("status").str.to_uppercase()}, {("status", "recoded")}),
        ({"town": pl.col("town").replace("town 1", "capital")}, {("town", "recoded")}),
        ({"town": pl.col("town").str.to_titlecase()}, {("town", "recoded")}),
        ({"day": pl.col("day") - timedelta(days=30)}, {(None, "seen")}),
    ],
)
def test_each_break_is_one_finding_that_names_its_column(change, expected):
    assert causes(orders(30, seed=1).with_columns(**change)) == expected


def test_rows_that_come_twice():
    table = orders(30, seed=1)
    assert causes(pl.concat([table, table[:300]])) == {(None, "repeated")}


def test_repeats_are_usual_among_few_coarse_columns():
    fitted = Batch().fit(orders(0, 40)["items", "status"])
    assert not causes(orders(30, 900, seed=1)["items", "status"], fitted)


def test_drift_and_a_new_label_are_only_unusual():
    table = orders(30, seed=1).with_columns(
        pl.col("kg") + 6, status=pl.when(A_THIRD).then(pl.lit("held")).otherwise("status")
    )
    assert not causes(table)
    assert causes(table, level="unusual") >= {("kg", "drift"), ("status", "new")}


def test_min_rows_demands_a_size():
    assert causes(orders(30, 50), Batch(min_rows=100).fit(orders(0))) == {(None, "size")}


def stations(first_day, days):
    hours = np.arange(24 * first_day, 24 * (first_day + days))
    rng = np.random.default_rng(first_day)
    return pl.concat(
        pl.DataFrame(
            {
                "time": moments(hours),
                "site": site,
                "temp": (12 + 3 * np.sin(hours / 3.82) + rng.normal(0, 0.1, len(hours))).round(2),
            }
        )
        for site in ("north", "south", "east", "west", "centre", "bay")
    )


def test_a_series_that_is_missing_dead_or_cut_short():
    fitted, day = Batch(log=True, time="time", by="site").fit(stations(0, 20)), stations(20, 1)
    north, late = pl.col("site") == "north", pl.col("time").dt.hour() > 5
    assert not causes(day, fitted)
    assert causes(day.filter(~north), fitted) == {(None, "missing")}
    assert causes(day.with_columns(temp=pl.when(~north).then("temp")), fitted) == {("temp", "dead")}
    assert causes(day.filter(~(north & late)), fitted) == causes(day.filter(~late), fitted) == {(None, "short")}
    assert not causes(day.filter(late), fitted)
    assert causes(day.with_columns(pl.col("site").str.to_uppercase()), fitted) == {("site", "recoded")}


def test_parts_give_the_answer_of_the_whole(monkeypatch):
    monkeypatch.setattr("tabwash.detect.batch.batch.SAMPLE_ROWS", 200)
    table = orders(30, seed=1).with_columns(AMOUNT * 100, status=pl.when(FIRST_HALF).then("status"))
    table = pl.concat([table, table[:300]])
    whole = FITTED._enter(table)[0]
    parts = [FITTED._sketch(whole.take(rows), rows) for rows in np.array_split(np.arange(table.height), 7)[::-1]]
    in_parts = FITTED._judge(FITTED._reduce(stacked(parts)), table.height)
    assert [found.reason for found in in_parts] == [found.reason for found in FITTED.run(table).findings] != []


def test_a_broken_column_is_neither_listed_by_cell_nor_filled_nor_acted_on():
    recipe = tabwash.clean(orders(0), fill="estimate", outliers="replace").recipe
    table = orders(30, seed=1).with_columns(
        amount=pl.when(A_THIRD).then(AMOUNT * 1000).otherwise(AMOUNT), kg=pl.when(FIRST_HALF).then("kg")
    )
    result = recipe.apply(table)
    found = flagged(result.findings)
    assert sorted(found.filter(kind="batch")["column"]) == ["amount", "kg"]
    assert found.height < 6
    assert result.table["amount", "kg"].equals(table["amount", "kg"])


def with_calendar(table):
    weekday = pl.col("day").dt.weekday()
    names = dict(enumerate(["Mo", "Di", "Mi", "Do", "Fr", "Sa", "So"], 1))
    return table.drop("order").with_columns(
        weekday=weekday.replace_strict(names),
        weekend=(weekday > 5).cast(int),
        workday=(weekday <= 5).cast(int),
        date=pl.col("day").dt.day(),
        rate=1 + pl.col("day").dt.day() / 100,
    )


@pytest.mark.parametrize("fitted_days", [1, 30])
@pytest.mark.parametrize("day", [1, 3])
def test_columns_that_go_by_the_day_are_constant_in_a_days_file(fitted_days, day):
    fitted = Batch(time="day").fit(
        with_calendar(orders(0)[: 20 * fitted_days]).sample(fraction=1, shuffle=True, seed=0)
    )
    table = with_calendar(orders(30, 300).with_columns(day=datetime(2024, 2, day)))
    assert not causes(table, fitted)
    assert causes(table.with_columns(rate=0.0), fitted) & {("rate", "constant"), ("rate", "zero")}


def test_a_blank_time_is_a_break():
    assert causes(orders(30).with_columns(day=pl.when(FIRST_HALF).then("day"))) == {("day", "blank")}


def test_a_register_of_many_years_is_sent_whole_each_time():
    staff = orders(0).with_columns(day=pl.lit(datetime(2010, 1, 1)) + pl.duration(days=8 * pl.int_range(pl.len())))
    fitted = Batch(time="day").fit(staff[:590])
    assert not causes(staff, fitted)
    assert causes(staff[:590], fitted) == {(None, "seen")}


def test_a_change_of_unit_in_a_log_is_told_from_the_weather():
    def weather(*days):
        return stations(*days).with_columns(pressure=(1000 + pl.col("temp")).round(1))

    fitted, temp = Batch(log=True, time="time", by="site").fit(weather(0, 20)), pl.col("temp")
    for converted in (temp * 1.8 + 32, temp + 273.15):
        assert causes(weather(20, 1).with_columns(converted), fitted) == {("temp", "scale")}
    for first_day in (20, 200):
        assert causes(weather(first_day, 1).with_columns(pl.col("pressure") / 10), fitted) == {("pressure", "scale")}
    assert not causes(weather(20, 1).with_columns(temp + 12), fitted)
    assert not causes(weather(200, 1).with_columns((temp / 10).round(2)), fitted)


def test_a_change_of_sign_in_a_log_is_told_from_a_frost():
    def rivers(*days):
        return stations(*days).with_columns(pl.col("temp") - 8, flow=pl.col("temp") - 8, rssi=pl.col("temp") - 90)

    fitted = Batch(log=True, time="time", by="site").fit(rivers(0, 20))
    for name, first_day in (("flow", 20), ("rssi", 20), ("rssi", 200)):
        assert causes(rivers(first_day, 1).with_columns(-pl.col(name)), fitted) == {(name, "sign")}
    assert not causes(rivers(20, 1).with_columns(-pl.col("temp")), fitted)
    assert not causes(rivers(200, 1).with_columns(-pl.col("flow")), fitted)


def test_a_tenfold_scale_of_series_that_differ_widely():
    def rivers(first_day, days, factor=1):
        size = 3 ** pl.col("site").rank("dense")
        return stations(first_day, days).select("time", "site", flow=(size * pl.col("temp") / 7).round(2) * factor)

    fitted = Batch(log=True, time="time", by="site").fit(rivers(0, 20))
    for first_day, factor in ((20, 10), (20, 0.1), (200, 10), (200, 0.001)):
        assert causes(rivers(first_day, 1, factor), fitted) == {("flow", "scale")}
    flood = rivers(20, 1).with_columns((pl.col("flow") * np.tile(np.geomspace(1, 30, 24), 6)).round(2))
    assert not causes(rivers(20, 1, 3), fitted) and ("flow", "scale") not in causes(flood, fitted)


def test_a_series_that_is_missing_from_one_day_of_daily_rows():
    noon = pl.col("time").dt.hour() == 12
    fitted = Batch(log=True, time="time", by="site").fit(stations(0, 20).filter(noon))
    assert causes(stations(20, 1).filter(noon, pl.col("site") != "bay"), fitted) == {(None, "missing")}


def test_a_label_that_has_its_weeks_gives_way_to_the_next():
    def with_campaign(first_day, *labels):
        return orders(first_day).with_columns(campaign=np.where(np.arange(600) < 100, *labels))

    assert not causes(with_campaign(30, "jade", "onyx"), Batch(time="day").fit(with_campaign(0, "gale", "halo")))


def test_a_unit_that_the_reader_refuses_is_named_beside_the_blank_column():
    def parcels(unit):
        return pl.DataFrame({"weight": [f"{20 + row % 9}.5 {unit}" for row in range(40)], "zone": list("abcd") * 10})

    reasons = tabwash.clean(parcels("kg")).recipe.apply(parcels("lb")).findings["reason"]
    assert any("lb" in reason and "kg" in reason for reason in reasons)
