"""Every count on the page, against the files beside it."""

import re
from html import unescape

import numpy as np
import polars as pl
import pytest

import tabwash
from tabwash.report import render
from tests.tables import moments

STEPS = ["detect.hampel", "impute.interpolate"]


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    """Two stations' hours, with blanks, a code, text, two spikes and a day without rows."""
    rng = np.random.default_rng(0)
    hours = np.tile(np.delete(np.arange(144), np.arange(72, 96)), 2)
    air = (20 + 5 * np.sin(hours / 24 * 2 * np.pi) + rng.normal(0, 0.1, 240)).round(1)
    table = pl.DataFrame(
        {
            "time": moments(hours, start="2024-05-01"),
            "station": ["north"] * 120 + ["south"] * 120,
            "air": pl.Series(air).cast(str).scatter([5, 6, 30, 40, 50, 170], [None, None, "-999", "off", "80", "-30"]),
            "soil": pl.Series((air / 2 + rng.normal(0, 0.1, 240)).round(1)).scatter(range(100, 120), None),
        }
    )
    path = tmp_path_factory.mktemp("log") / "log.csv"
    table.write_csv(path)
    return path


def test_a_change_on_a_new_grid_is_not_taken_for_one_of_the_input():
    hours = np.r_[0:10, 50:60]
    table = pl.DataFrame({"time": moments(hours), "kg": np.r_[20.5:39, 99]})
    result = tabwash.clean(table, steps=["rows.regrid", "detect.range limits=[0,50]"], outliers="clip")
    assert result.changes.filter(action="clipped")["row"].to_list() == [59]
    assert words(render(result.outcome, result.summary, result.findings), "cells") == "1 cell"


def words(html, id):
    return unescape(re.search(rf'id="{id}">(.*?)</', html)[1])


def gap_table(html):
    section = html.partition('<section id="gaps">')[2].partition("</section>")[0]
    rows = re.findall(r"<tr><td><b>(.*?)</b>(.*?)</tr>", section, re.S)
    counts = r'<td class="r (\w+)"[^>]*>([\d,]+)<'
    return {name: {key: int(n.replace(",", "")) for key, n in re.findall(counts, cells)} for name, cells in rows}


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"steps": STEPS[:1], "fill": "none"},
        {"steps": STEPS[:1], "fill": "all", "outliers": "blank"},
        *({"steps": STEPS[:1], "outliers": action} for action in ("blank", "replace", "clip", "drop")),
        {"steps": STEPS, "resample": "6h"},
        {"steps": STEPS, "resample": "30min", "outliers": "blank"},
        {"steps": STEPS[:1], "features": True},
        {"steps": STEPS, "flags": True, "scores": True},
    ],
    ids=str,
)
def test_the_counts_are_those_of_the_clean_table(log, options, tmp_path):
    out = tabwash.clean(log, **options).save(tmp_path / "out")
    html, clean = (out / "report.html").read_text(encoding="utf-8"), pl.read_csv(out / "clean.csv", infer_schema=False)
    gaps, left = gap_table(html), {column.name: column.null_count() for column in clean}
    said = [int(n.replace(",", "")) for n in re.findall(r"\d[\d,]*\b", words(html, "output"))]
    assert said == [*clean.shape, sum(left.values())]
    assert {name: line["left"] for name, line in gaps.items() if line.get("left")} == {
        name: n for name, n in left.items() if n
    }
    assert (gaps["air"]["missing"], gaps["soil"]["missing"]) == (4, 20)
    findings = pl.read_csv(out / "findings.csv", infer_schema=False)
    still_open = findings.filter(pl.col("level") != "unusual", pl.col("action").is_null())["problem"].n_unique()
    assert words(html, "open").split()[0] == str(still_open)
    if {"resample", "features"} & set(options):
        return
    source = pl.read_csv(log, infer_schema=False).with_columns(pl.col("time").str.head(19).str.replace("T", " "))
    both = source.join(clean.with_columns(pl.col("time").str.head(19).str.replace("T", " ")), on=["time", "station"])
    assert both.height == clean.height
    differing = 0
    for name in ("air", "soil"):
        old, new = (both[side].cast(float, strict=False) for side in (name, f"{name}_right"))
        differing += (old.ne_missing(new) | (old.is_null() & both[name].is_not_null())).sum()
        if options.get("outliers") != "drop":
            assert gaps[name]["missing"] + gaps[name].get("blanked", 0) - gaps[name]["filled"] == left[name]
    assert words(html, "cells") == f"{differing} cells"


def test_a_finding_names_its_series_and_time_and_links_to_its_chart(log, tmp_path):
    out = tabwash.clean(log, steps=STEPS).save(tmp_path / "out")
    html = (out / "report.html").read_text(encoding="utf-8")
    card = next(card for card in html.split('<details id="problem-')[1:] if ">-30<" in card.partition("</details>")[0])
    assert all(f">{part}<" in card for part in ("south", "2024-05-03 02:00", "expected"))
    assert re.search(rf'id="{re.search(r"#(chart-[0-9-]+)", card)[1]}">\s*<figcaption><b>air, south', html)
    # Only the code that was met is told of.
    assert ("-999" in html, "99999" in html) == (True, False)
