"""What --resample makes of a long table, and of a counter that drops out."""

import numpy as np
import polars as pl
import pytest

import tabwash
from tabwash.rows import Resample
from tests.tables import moments

STEPS = np.arange(24 * 6)
TIMES = moments(STEPS, start="2024-01-01")
USE = np.random.default_rng(0).integers(50, 150, len(STEPS))
TODAY = USE.reshape(-1, 24).cumsum(axis=1).ravel()


def test_in_a_long_table_each_label_says_what_its_values_are(tmp_path):
    wide = pl.DataFrame(
        {
            "time": TIMES,
            "temp": (10 + 3 * np.sin(STEPS / 3.82)).round(1),
            "rain_mm": 0.5 * (STEPS % 7 == 0),
            "wind_dir": np.where(STEPS % 2, 350, 30),
            "energy today": TODAY,
        }
    )
    long = wide.unpivot(index="time", variable_name="parameter")
    result = tabwash.clean(long, resample="D", flags=True)
    result.save(tmp_path / "out")
    days = result.table.pivot("parameter", index="time", values="value")
    assert days["temp"].to_numpy() == pytest.approx(wide["temp"].to_numpy().reshape(-1, 24).mean(axis=1))
    assert days["rain_mm"].to_list() == wide["rain_mm"].to_numpy().reshape(-1, 24).sum(axis=1).tolist()
    assert days["wind_dir"].to_numpy() == pytest.approx(10)
    assert days["energy today"].to_list() == TODAY[23::24].tolist()
    assert tabwash.load(tmp_path / "out").apply(long).table["value"].equals(result.table["value"])
    assert tabwash.clean(long, recipe=tmp_path / "out/recipe.toml").table["value"].equals(result.table["value"])


def test_a_flag_column_of_an_earlier_run_gives_each_period_its_worst():
    flags = ["good", "good", "bad", "missing", "missing", "good", "filled", "suspect", "filled", *["missing"] * 3]
    log = pl.DataFrame({"t": [*range(12), 15], "temp_flag": [*flags, "good"]})
    periods = Resample(3, time="t").fit_apply(log)
    assert periods["temp_flag"].to_list() == ["bad", "good", "suspect", "missing", "missing", "good"]


@pytest.mark.parametrize("rows", [[40], [40, 41, 42]])
def test_a_counter_that_drops_to_zero_and_comes_back_has_not_reset(rows):
    result = tabwash.clean(pl.DataFrame({"time": TIMES, "e": np.where(np.isin(STEPS, rows), 0, TODAY)}), resample="D")
    assert result.table["e"].to_list() == TODAY[23::24].tolist()
    assert 40 in result.findings.filter(column="e")["row"]
