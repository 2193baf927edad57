"""In its own process the command does without scikit-learn's base classes, and must give what the library gives."""

import os
import subprocess
import sys

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import tabwash
from tests.stored import inputs
from tests.stored.reloading import FORMAT_1

HEAVY = "numba", "pandas", "scipy", "sklearn"


def imports_of(*arguments):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "tabwash", *map(str, arguments)], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-2000:]
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


@pytest.mark.parametrize("table", [inputs.orders, inputs.weather])
def test_an_everyday_run_imports_nothing_heavy(table, tmp_path):
    for seed in (0, 1):
        table(seed).write_csv(tmp_path / f"{seed}.csv")
    assert imports_of("clean", tmp_path / "0.csv", "--out", tmp_path / "0").isdisjoint(HEAVY)
    assert imports_of("apply", tmp_path / "0" / "fitted.zip", tmp_path / "1.csv", "--out", tmp_path / "1").isdisjoint(
        HEAVY
    )


def test_every_method_gives_what_it_gives_in_the_library(tmp_path):
    pytest.importorskip("torch")
    stored = FORMAT_1 / "methods"
    imports_of("clean", stored / "input.parquet", "--recipe", stored / "recipe.toml", "--out", tmp_path)
    expected = tabwash.clean(stored / "input.parquet", recipe=stored / "recipe.toml").table
    assert_frame_equal(pl.read_parquet(tmp_path / "clean.parquet"), expected, abs_tol=1e-4)


@pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")
@pytest.mark.parametrize(("line", "status"), [("--version >&-", 0), ("inspect nothing.csv >&-", 2)])
def test_the_status_needs_no_standard_output(line, status):
    done = subprocess.run(f'"{sys.executable}" -m tabwash {line}', shell=True, capture_output=True, text=True)
    assert (done.returncode, "Traceback" in done.stderr) == (status, False)


@pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")
@pytest.mark.parametrize("ending", ["2>&-", "--json >&-"])
def test_a_whole_run_needs_no_streams(ending, tmp_path):
    inputs.orders(0).write_csv(tmp_path / "in.csv")
    line = f'"{sys.executable}" -m tabwash clean in.csv {ending}'
    assert subprocess.run(line, shell=True, cwd=tmp_path, capture_output=True).returncode == 0
