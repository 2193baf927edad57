import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tabwash.detect import AutoEvents

STEPS = np.arange(1500)
DAILY = 5 * np.sin(STEPS * 2 * np.pi / 24)
BASES = {
    "noise": 0 * STEPS,
    "a season": DAILY,
    "a season and a trend": DAILY + STEPS / 100,
    "working days": np.maximum(DAILY, 0) * (STEPS // 24 % 7 < 5),
}


def noisy(base, seed=0):
    return (20 + base + np.random.default_rng(seed).normal(size=len(base))).round(2)


def events(values, **options):
    return AutoEvents(**options).fit(values[:, None]).run(values[:, None]).findings


def span(found):
    return found.kind, pytest.approx(found.rows[0], abs=2), pytest.approx(found.rows[-1], abs=2)


@pytest.mark.parametrize("base", BASES)
@pytest.mark.parametrize("size", [60, 400, 1500])
def test_clean_series_have_no_events(base, size):
    clean = np.column_stack([noisy(BASES[base], seed)[:size] for seed in range(5)])
    assert AutoEvents().fit(clean).detect(clean).is_empty()


@pytest.mark.parametrize("base", BASES)
def test_a_stretch_at_another_level_is_one_event_with_its_size(base):
    values = noisy(BASES[base])
    values[700:740] += 7
    values[::50] = np.nan
    (found,) = events(values)
    assert span(found) == ("event", 700, 739)
    assert float(found.value) - float(found.expected) == pytest.approx(7, abs=1.5)
    assert not found.actionable


@pytest.mark.parametrize("base", BASES)
@pytest.mark.parametrize("at", [300, 1100])
def test_a_lasting_shift_is_found_where_it_begins(base, at):
    (found,) = events(noisy(BASES[base]) - 7 * (at <= STEPS))
    assert span(found)[:2] == ("shift", at)


def test_a_season_that_stops_stays_within_range_but_is_an_event():
    values = noisy(2 * DAILY * ((STEPS < 720) | (STEPS >= 792)))
    (found,) = events(values)
    assert "leaves its pattern" in found.reason
    assert 710 < found.rows[0] < 730 < 780 < found.rows[-1] < 800


def test_a_wild_spike_is_no_event_and_hides_none():
    values = noisy(DAILY)
    values[200], values[700:740] = 5000, values[700:740] + 7
    assert [span(found) for found in events(values)] == [("event", 700, 739)]


def test_short_series():
    shifted, raised = noisy(5 * (np.arange(40) >= 22)), noisy(7 * (np.arange(60) // 10 == 3))
    assert [span(found) for found in events(shifted) + events(raised)] == [("shift", 22, 39), ("event", 30, 39)]


def test_the_nile_falls_after_1898(data_dir):
    # Cobb (1978), "The problem of the Nile": the series runs from 1871.
    flow = pl.read_csv(data_dir / "reference" / "data" / "nile.csv")[:, -1].to_numpy()
    assert [(found.kind, 1871 + found.rows[0]) for found in events(flow)] == [("shift", 1899)]


def test_columns_share_a_finding_and_absent_rows_keep_the_season_in_step():
    bump = 8 * (STEPS // 40 == 17)
    log = pl.DataFrame({"time": STEPS, "a": noisy(DAILY + 2 * bump), "b": noisy(DAILY - bump, seed=1)})
    log = log.filter(~pl.col("time").is_between(300, 305), pl.col("time") % 97 > 0).reverse()
    (found,) = AutoEvents(time="time").fit(log).run(log).findings
    assert "from 680 to 719" in found.reason
    assert (found.column, found.reason.endswith("also unusual then: b")) == ("a", True)


@given(st.integers(0, 1000), st.integers(30, 1500))
def test_a_series_scores_the_same_in_any_company_and_unit(seed, other_length):
    values = noisy(DAILY + 8 * (STEPS // 40 == 9), seed)[:600]
    alone = pl.DataFrame({"station": "a", "v": values})
    both = pl.concat([alone, pl.DataFrame({"station": "b", "v": noisy(DAILY)[:other_length]})])
    step = AutoEvents(by="station").fit(both)
    np.testing.assert_allclose(step.outlier_score(both)[:600], step.outlier_score(alone), atol=1e-4)
    rescaled = alone.with_columns(pl.col("v") * 1000 + 1e6)
    np.testing.assert_allclose(step.outlier_score(rescaled), step.outlier_score(alone), atol=1e-3)


def test_a_fixed_share_is_covered_by_findings():
    flagged = sum(len(found.rows) for found in events(noisy(DAILY), contamination=0.1))
    assert flagged == pytest.approx(150, abs=20)


def test_five_years_of_smog_and_rain_are_few_findings(data_dir):
    log = pl.read_csv(data_dir / "files" / "beijing_pm25.csv", null_values="NA", infer_schema_length=None).drop("No")
    assert len(AutoEvents(time=["year", "month", "day", "hour"]).fit(log).detect(log)) < 20


def test_a_wind_that_drifts_across_north_is_no_event_but_a_veer_is():
    drift = noisy(330 + DAILY + STEPS / 250)
    log = pl.DataFrame({"wind_dir": (drift + 60 * (STEPS // 40 == 25)).round(1) % 360})
    (found,) = AutoEvents().fit(log).run(log).findings
    assert span(found) == ("event", 1000, 1039)
    assert (float(found.value), float(found.expected)) == pytest.approx((54, 354), abs=3)


def test_several_events_do_not_mask_each_other():
    values, starts = noisy(DAILY), [200, 450, 600, 900, 1250]
    for start, height in zip(starts, [8, -9, 12, 7, -7], strict=True):
        values[start : start + 30] += height
    found = sorted(events(values), key=lambda one: one.rows[0])
    assert [span(one) for one in found] == [("event", start, start + 29) for start in starts]


def test_dry_spells_and_the_frozen_wind_at_jena_are_no_events(data_dir):
    text = (data_dir / "files" / "jena_mpi_roof_2024.csv").read_text("latin-1")
    log = pl.read_csv(text.encode(), infer_schema_length=None, null_values=["-9999", "-9999.00"]).drop("Date Time")
    found = AutoEvents().fit(log).detect(log)
    assert len(found) < 15
    assert found.filter((pl.col("value") == "0") | pl.col("row").is_between(2950, 4460)).is_empty()


def test_a_solar_panel_that_stays_dark_is_an_event_though_it_is_mostly_dark():
    power = (np.maximum(DAILY - 1, 0) * noisy(0 * STEPS)).round()
    power[720:792] = 0
    found = events(power)
    assert found
    assert all(one.rows[0] >= 715 and one.rows[-1] < 795 for one in found)


@pytest.mark.parametrize("start", ["2024-03-10", "2024-10-06"])
@pytest.mark.parametrize("zone", ["Europe/Berlin", None])
def test_a_daily_counter_has_no_event_when_the_clocks_change(start, zone):
    hours = np.datetime64(start, "us") + np.arange(24 * 42) * np.timedelta64(1, "h")
    local = pl.Series(hours).dt.replace_time_zone("UTC").dt.convert_time_zone("Europe/Berlin")
    counter = noisy(10 * local.dt.hour().to_numpy().astype(float))
    log = pl.DataFrame({"time": local if zone else local.dt.replace_time_zone(None), "kWh": counter})
    assert AutoEvents(time="time").fit(log).detect(log).is_empty()


def with_overlap(log, start, length):
    return pl.concat([log[: start + length], log[start:]])


@pytest.fixture
def metered():
    hours = np.datetime64("2026-05-01", "us") + STEPS * np.timedelta64(1, "h")
    power = noisy(3 * DAILY, seed=3) + 20
    return pl.DataFrame({"time": hours, "power": power, "energy kWh": (9000 + power.cumsum()).round(2)})


@pytest.mark.parametrize("length", [5, 12, 60])
def test_an_overlapping_download_is_no_event(metered, length):
    log = with_overlap(metered, 1300, length)
    assert AutoEvents(time="time").fit(log).detect(log).is_empty()


def test_an_event_takes_in_the_copies_of_its_readings(metered):
    raised = metered.select("time", pl.col("power") + 40 * pl.int_range(pl.len()).is_between(700, 729))
    # As many readings are absent as are repeated, so that the series is as long as its grid.
    log = with_overlap(pl.concat([raised[:1000], raised[1005:]]), 710, 5)
    (found,) = AutoEvents(time="time").fit(log).run(log).findings
    assert sorted(found.rows) == list(range(700, 735))
