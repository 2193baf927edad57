"""A long table gets the result of the same data laid out wide."""

import numpy as np
import polars as pl
import pytest

import tabwash
from tests.detect.series.faults.logs import DAY, log, water
from tests.tables import flagged


def station(seed, first_day=0):
    rng, steps = np.random.default_rng(seed), np.arange(8 * DAY)
    temp, rh = water(8, seed).round(1), water(8, seed + 5, 70, 20).round()
    rain = np.where(steps % 60 < 6, rng.exponential(0.4, len(steps)), 0).round(1)
    temp[300], temp[500:540], temp[650] = 20, rng.normal(45, 0.5, 40).round(1), np.nan
    rh[77 + seed], rh[400:402], rain[50], rain[363] = 130, np.nan, np.nan, 5.4
    wind = rng.normal(350, 12, len(steps)).round() % 360
    return log(first_day, temp=temp, rh=rh, rain=rain, wind_dir=wind).with_columns(site=pl.lit(f"S{seed}"))


def as_long(wide, key="parameter"):
    return wide.unpivot(index=["time", "site"], variable_name=key)


def reasons(result):
    return sorted(flagged(result.findings)["reason"])


@pytest.mark.parametrize("key", ["parameter", "sensor"])
def test_findings_replacements_and_fills_are_those_of_the_wide_table(key, tmp_path):
    today, tomorrow = pl.concat([station(0), station(1)]), station(1, first_day=8)
    wide, long = (tabwash.clean(table, outliers="replace") for table in (today, as_long(today, key)))
    assert reasons(long) == reasons(wide)
    assert {"value", "spike", "fault"} <= set(long.findings["kind"])
    assert long.table.equals(as_long(wide.table, key))
    assert long.table.filter(pl.col(key) == "rain")["value"].equals(today["rain"])
    long.save(tmp_path)
    again = tabwash.load(tmp_path).apply(as_long(tomorrow, key), max_gap=1).table
    assert again.equals(as_long(wide.recipe.apply(tomorrow, max_gap=1).table, key))


@pytest.mark.parametrize("key", ["parameter", "entity"])
def test_parameters_on_clocks_of_their_own_and_a_range_by_label(key):
    late = pl.duration(seconds=pl.col(key).rle_id())
    long = as_long(station(0), key).with_columns(pl.col("time") + late, height=pl.lit(2.5))
    found = flagged(tabwash.clean(long, range={"rain": (0, 5)}).findings)
    assert sorted(found["row", "last_row", "kind"].rows()) == [
        (300, 300, "spike"),
        (500, 539, "fault"),
        (8 * DAY + 77, 8 * DAY + 77, "value"),
        (16 * DAY + 363, 16 * DAY + 363, "value"),
    ]


def test_the_weather_beside_one_series_does_not_split_it():
    sky = np.random.default_rng(0).choice(["Rain", "Light rain", "Heavy rain", "Sunny"], 4 * DAY)
    assert not any(
        "separate series" in said for said in tabwash.clean(log(aqi=water(4), sky=sky), steps=[]).summary["assumptions"]
    )


def test_a_direction_among_the_parameters_does_not_make_all_values_directions():
    result = tabwash.clean(as_long(station(0).select("time", "site", "rh", "wind_dir")), steps=[])
    assert result.outcome.reading.profile.quantities["value"].sort == "measurement"


def test_scores_have_the_names_of_the_wide_table_and_verdicts_compare_no_values_across_parameters(tmp_path):
    as_long(station(0)).write_csv(tmp_path / "long.csv")
    result = tabwash.clean(tmp_path / "long.csv", scores=True)
    out = result.save(tmp_path / "out")
    assert {"faults_score", "stuck_score", "auto_cells_score"} <= set(
        pl.read_csv(out / "clean.csv", infer_schema=False).columns
    )
    found = pl.read_csv(out / "findings.csv", infer_schema=False)
    verdicts = pl.col("kind").replace_strict({"spike": "outlier", "row": "normal"}, default=None)
    found.with_columns(verdict=verdicts).write_csv(out / "findings.csv")
    reviewed = tabwash.review(out).findings
    assert reviewed["verdict"].count() and set(reviewed["reason"]) <= set(found["reason"])
