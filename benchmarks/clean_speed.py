"""The main job beside the usual pandas and PyOD script. With --full, also how its cost grows."""

import compileall
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

import tabwash
from benchmarks.common import data_dir, peak_memory, print_table, timed

PEER = """
import pandas as pd
from pyod.models.iforest import IForest
table = pd.read_csv({path!r})
low, high = table.quantile(0.25), table.quantile(0.75)
outside = (table < low - 1.5 * (high - low)) | (table > high + 1.5 * (high - low))
table = table.fillna(table.median())
table["odd_row"] = IForest(n_jobs=-1, random_state=0).fit(table.to_numpy()).labels_
table["odd_cell"] = outside.any(axis=1)
table.to_csv({out!r}, index=False)
"""
# The same for a file as it comes, with text, dates and another encoding.
EVERYDAY_PEER = """
import pandas as pd
from pyod.models.iforest import IForest
table = pd.read_csv({path!r}, encoding_errors="replace")
numbers = table.select_dtypes("number")
low, high = numbers.quantile(0.25), numbers.quantile(0.75)
outside = (numbers < low - 1.5 * (high - low)) | (numbers > high + 1.5 * (high - low))
numbers = numbers.fillna(numbers.median())
odd_row = IForest(n_jobs=-1, random_state=0).fit(numbers.to_numpy()).labels_
table.fillna(numbers).assign(odd_row=odd_row, odd_cell=outside.any(axis=1)).to_csv({out!r}, index=False)
"""
EVERYDAY = ("pima", "ames_train", "telco_churn", "beijing_pm25", "jena_mpi_roof_2024")
OURS = """
import sys
from tabwash.cli import run
sys.argv[1:] = ["clean", {path!r}, "--out", {out!r}, "--force"]
try:
    run()
except SystemExit as stop:
    assert not stop.code
"""


def table(rows, columns=12, stations=0, seed=0):
    """20 Gaussian clusters with 1% of rows uniform, or stations' related hourly series; 2% gaps."""
    rng = np.random.default_rng(seed)
    if stations:
        hour, station = np.divmod(np.arange(rows), stations)
        slow = np.cumsum(rng.normal(0, 0.1, (-(-rows // stations), stations, 3)), axis=0).reshape(-1, 3)[:rows]
        shared = np.column_stack([slow, np.sin(hour * np.pi / 12)])
        values = 20 + shared @ rng.normal(size=(4, columns)) + rng.normal(0, 0.2, (rows, columns))
    else:
        cluster = rng.integers(20, size=rows)
        centres, spreads = rng.uniform(-10, 10, (20, columns)), rng.uniform(0.5, 2, (20, 1))
        values = centres[cluster] + spreads[cluster] * rng.standard_normal((rows, columns), dtype=np.float32)
        values[: rows // 100] = rng.uniform(-15, 15, (rows // 100, columns))
        rng.shuffle(values)
    values[rng.random(values.shape, dtype=np.float32) < 0.02] = np.nan
    frame = pl.DataFrame(values.round(3), schema=[f"x{at}" for at in range(columns)]).fill_nan(None)
    if stations:
        keys = pl.DataFrame({"time": hour * 3600, "station": station})
        keys = keys.select(pl.from_epoch("time").dt.to_string("%F %T"), station=pl.format("S{}", "station"))
        frame = keys.hstack(frame).drop(["station"] if stations == 1 else [])
    return frame


def measure(script, path, repeats=1):
    out = path.with_name("peer.csv" if script is PEER else "out")
    return timed(lambda: peak_memory(script.format(path=str(path), out=str(out))), repeats)


def written(folder, **shape):
    table(**shape).write_csv(folder / "in.csv")
    return folder / "in.csv"


def everyday_files(folder):
    """Each of our runs is a first one: from a copy of the package that has compiled no kernel."""
    fresh = shutil.copytree(Path(tabwash.__file__).parent, folder / "tabwash", ignore=shutil.ignore_patterns("*.nb?"))
    compileall.compile_dir(fresh, quiet=1)  # As pip does.

    def seconds(*arguments):
        with tempfile.TemporaryDirectory() as cache:
            environment = {**os.environ, "PYTHONPATH": str(folder), "NUMBA_CACHE_DIR": cache}
            command = [sys.executable, *map(str, arguments)]
            return timed(lambda: subprocess.run(command, env=environment, check=True, capture_output=True))[0]

    def median(*arguments):
        return float(np.median([seconds(*arguments) for _ in range(3)]))

    rows, out = [], folder / "out"
    for path in (data_dir() / "files" / f"{name}.csv" for name in EVERYDAY):
        peer = median("-c", EVERYDAY_PEER.format(path=str(path), out=str(folder / "peer.csv")))
        rows.append([path.stem, median("-m", "tabwash", "clean", path, "--out", out, "--force"), peer])
    rows.append(["total", *(sum(row[side] for row in rows) for side in (1, 2))])
    print_table(["File", "tabwash", "pandas and PyOD", "ratio"], [[*row, row[1] / row[2]] for row in rows])
    header, *lines = path.read_bytes().splitlines(keepends=True)
    (day := folder / "day.csv").write_bytes(b"".join([header, *lines[-144:]]))
    again = median("-m", "tabwash", "apply", out / "fitted.zip", day, "--out", folder / "day", "--force")
    print_table(["apply", "seconds"], [[f"a day of {path.stem}", again]])


def main():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        path = written(folder, rows=1_000_000)
        ours, peer = measure(OURS, path, 3), measure(PEER, path, 2)
        report = (folder / "out" / "report.html").stat().st_size / 1e6
        rows = [["pandas and PyOD", *peer, 1.0], [f"tabwash (report {report:.2f} MB)", *ours, peer[0] / ours[0]]]
        print_table(["1M x 12", "seconds", "peak MB", "speed"], rows)
        everyday_files(folder)
        if "--full" in sys.argv:
            shapes = [
                *({"rows": rows} for rows in (100_000, 10_000_000)),
                *({"rows": 5_000, "columns": columns} for columns in (200, 2_000)),
                {"rows": 1_000_000, "stations": 1},
                *({"rows": 1_000 * stations, "stations": stations} for stations in (100, 1_000)),
            ]
            print_table(
                ["table", "seconds", "peak MB"], ([shape, *measure(OURS, written(folder, **shape))] for shape in shapes)
            )


if __name__ == "__main__":
    main()
