"""Write the fixtures of a format: python -m tests.stored.make tests/stored/format-N [NAME ...]

Format 1 was written with commit 979ef94, and its methods fixture with 59c1d94. A fixture that has been released is
never made again, so folders that exist are left alone. Only the public API is used, so any version can run this.

A fixture holds the fitted input, tomorrow's input, recipe.toml, fitted.zip, and what the fitted file gives for
tomorrow's input: table.parquet, findings.parquet and scores.parquet. Without a tomorrow, these are for the input.
"""

import shutil
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

import tabwash
from tests.stored import inputs

PROBE_STEPS = [
    "detect.hampel",
    "detect.z_score",
    "detect.box_plot",
    "detect.moving_average",
    "detect.forecast",
    "detect.stuck",
    "detect.knn columns=pump,heat metric=hamming",
    "detect.fisher columns=a,heat shrinkage=0.2",
    "impute.statistic columns=a",
    "impute.knn columns=c,gauge",
    "impute.interpolate",
    "sensors.compensate columns=a factors=heat,pump reference=gauge",
    "sensors.align columns=a,b,c",
    "sensors.calibrate columns=a,b,c reference=gauge",
    "sensors.kalman_fusion columns=a,b,c",
    "series.smooth columns=heat",
    "scale.standard columns=heat by=tank",
    "bins.equal_width columns=gauge by=tank",
    "rows.resample rule=2h",
]
TEXT_STEPS = ["text.trim columns=city case=lower", "text.map columns=city mapping={glasgov=glasgow}"]
DRIFT_STEP = (
    "sensors.drift columns=a log=[['2024-03-02 10:00', '2024-03-02 12:00'], ['2024-03-06 10:00', '2024-03-06 11:00']]"
)


def applied_to(folder):
    """The file that the stored output is for."""
    return next(path for stem in ("tomorrow", "input") for path in folder.glob(f"{stem}.*"))


def scores(recipe, folder, labels):
    """Detectors score a typed frame: a Parquet input as it is, and for a CSV the stored table."""
    source = applied_to(folder)
    rows = pl.read_parquet(source if source.suffix == ".parquet" else folder / "table.parquet")
    return pl.DataFrame({label: recipe.steps[label].outlier_score(rows) for label in labels})


def keep_recipe(result, folder):
    with TemporaryDirectory() as scratch:
        saved = result.save(Path(scratch) / "out")
        for name in ("recipe.toml", "fitted.zip"):
            shutil.copyfile(saved / name, folder / name)


def keep_output(folder):
    recipe = tabwash.load(folder)
    result = recipe.apply(applied_to(folder))
    result.table.write_parquet(folder / "table.parquet")
    result.findings.write_parquet(folder / "findings.parquet")
    if detectors := [label for label, step in recipe.steps.items() if hasattr(step, "outlier_score")]:
        scores(recipe, folder, detectors).write_parquet(folder / "scores.parquet")


def fitted(table, folder, *, suffix=".csv", written_as="utf-8", **options):
    for seed, stem in enumerate(["input", "tomorrow"]):
        if suffix == ".csv":
            (folder / f"{stem}.csv").write_bytes(table(seed).write_csv(datetime_format="%F %T").encode(written_as))
        else:
            table(seed).write_parquet(folder / f"{stem}.parquet")
    keep_recipe(tabwash.clean(folder / f"input{suffix}", **options), folder)


def methods(folder):
    """The recipe that holds every method of format 1, fitted again. Its input.parquet is not the fitted table."""
    first = Path(__file__).with_name("format-1") / "methods"
    names = list(pl.read_parquet_schema(first / "input.parquet"))
    inputs.every_method(names, seed=1).write_parquet(folder / "input.parquet")
    keep_recipe(tabwash.clean(inputs.every_method(names, seed=0), recipe=first / "recipe.toml"), folder)


def reviewed(folder):
    """A whole folder of results, with its input inside. Rows 90 and 150 are odd but true."""
    inputs.people().write_csv(folder / "input.csv")
    tabwash.clean(folder / "input.csv").save(folder)
    findings = pl.read_csv(folder / "findings.csv", infer_schema=False)
    verdicts = {"10": "outlier", "60": "outlier", "90": "normal", "150": "normal"}
    findings.with_columns(verdict=pl.col("row").replace_strict(verdicts, default=None)).write_csv(
        folder / "findings.csv"
    )
    tabwash.review(folder, outliers="blank")
    (folder / "report.html").unlink()


FIXTURES = {
    "methods": methods,
    "table": partial(fitted, inputs.orders),
    "parts": partial(fitted, inputs.soils, fill="all"),
    "series": partial(fitted, inputs.weather, by=["site", "mast"]),
    "gbk": partial(fitted, inputs.station, written_as="gbk"),
    "features": partial(fitted, inputs.customers, suffix=".parquet", features=True, target="left"),
    "sensors": partial(fitted, inputs.probes, suffix=".parquet", by="tank", target="alarm", steps=PROBE_STEPS),
    "reviewed": reviewed,
    "records": partial(fitted, inputs.listings, key="job_id", rule="applicants > 0", scores=True),
    "text": partial(fitted, inputs.listings, steps=TEXT_STEPS, features=True, target="applicants"),
    "flags": partial(fitted, inputs.weather, by=["site", "mast"], outliers="replace", flags=True, resample="6h"),
    "drift": partial(fitted, inputs.probes, suffix=".parquet", by="tank", steps=[DRIFT_STEP]),
    "long": partial(fitted, inputs.long_weather, by=["site", "mast", "parameter"]),
    "discounts": partial(fitted, inputs.invoices),
}


def main(out, *names):
    for name in names or FIXTURES:
        folder = Path(out) / name
        if not folder.exists():
            folder.mkdir(parents=True)
            FIXTURES[name](folder)
            keep_output(folder)


if __name__ == "__main__":
    main(*sys.argv[1:] or sys.exit(__doc__))
