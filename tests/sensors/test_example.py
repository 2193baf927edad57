import re
import runpy
import shlex
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import tabwash

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples" / "fusion"


def test_the_recipe_fuses_the_probes_and_replays_on_a_new_file(tmp_path):
    simulate = runpy.run_path(str(EXAMPLE / "make_probes.py"))["simulate"]
    for seed in (0, 1):
        simulate(seed).write_csv(tmp_path / f"{seed}.csv", datetime_format="%Y-%m-%d %H:%M")
    result = tabwash.clean(tmp_path / "0.csv", recipe=EXAMPLE / "recipe.toml")
    result.save(tmp_path / "out")
    replayed = tabwash.load(tmp_path / "out" / "fitted.zip").apply(tmp_path / "1.csv")
    for outcome in (result, replayed):
        # The quietest probe's noise alone is 0.4.
        assert np.sqrt(((outcome.table["tank"] - outcome.table["truth"]) ** 2).mean()) < 0.4
        assert list(outcome.findings["column"]) == ["probe_c"]
    page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert "The fused series" in page and "Weights over time" in page


def test_the_manuals_command_turns_two_logger_files_into_a_flagged_hourly_series(command):
    river = runpy.run_path(str(ROOT / "examples" / "river" / "make_loggers.py"))
    river["write"]()
    (line,) = re.findall(r"^tabwash (clean sonde.*)$", (ROOT / "docs" / "sensors.md").read_text("utf-8"), re.MULTILINE)
    status, printed = command(*shlex.split(line))
    assert status == 0, printed

    hours = pl.read_csv("river/clean.csv", infer_schema_length=None)
    sonde, station = river["truth"]()
    for name, error in (("Temp (°C)", 0.01), ("Cond (µS/cm)", 1.0), ("pH", 0.01)):
        true_means = pl.Series(sonde[name].to_numpy().reshape(-1, 4).mean(axis=1))
        assert (hours[name] - true_means).filter(hours[f"{name}_good_share"] == 1).abs().max() < error
        # The two visits, and the ten hours of silence.
        assert hours[f"{name}_flag"].eq("missing").arg_true().to_list() == [178, 370, *range(425, 435)]
    assert hours.select("pH_flag", "pH_good_share").row(250) == ("filled", 0.75)
    assert hours["Rain_mm_Tot"].sum() == pytest.approx(station["Rain_mm_Tot"].sum())
    assert not hours["WindDir"].is_between(70, 290).any()
    assert all(hours[name].eq("good").mean() > 0.95 for name in hours.columns if name.endswith("_flag"))

    replayed = tabwash.load("river/fitted.zip").apply(["sonde.csv", "station.dat"]).table
    assert replayed["pH_flag"].equals(hours["pH_flag"])
