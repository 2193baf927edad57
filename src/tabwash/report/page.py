"""Gathers the page's parts and hands them to the template, which escapes all text."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import jinja2
import polars as pl

from tabwash.base.detector import Finder
from tabwash.base.imputer import Imputer
from tabwash.core import clock, text
from tabwash.core.findings import first_to_read
from tabwash.recipe.log import cell_text
from tabwash.recipe.outcome import RunResult
from tabwash.recipe.run import labelled
from tabwash.recipe.summary import place
from tabwash.report.column_story import stories
from tabwash.report.columns import column_figures
from tabwash.report.detectors import side_by_side
from tabwash.report.figures import Figure, Grid, clipped, figure, grid
from tabwash.report.gaps import gap_lines

MOST_FINDINGS = 200
FIRST_FINDINGS = 6
PREVIEW_ROWS, PREVIEW_COLUMNS = 5, 100
# What the steps' own tables and charts may add to the page, in characters.
EXHIBIT_BUDGET = 1_200_000


@dataclass
class StepSection:
    label: str
    why: str
    figures: list[Figure]
    learned: Grid | None


def render(outcome: RunResult, summary: dict[str, Any], findings: pl.DataFrame) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("tabwash.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(n="{:,}".format, count=text.count, clipped=clipped)
    reading, by_column = outcome.reading, stories(outcome)
    regridded = outcome.regridded_steps
    row_findings = [found for found in outcome.findings if found.column is None and found.step not in regridded]
    charts, not_drawn = column_figures(reading, by_column, row_findings)
    gaps, more_gaps = gap_lines(by_column, summary)
    return environment.get_template("page.html").render(
        summary=summary,
        set_aside=outcome.reading.set_aside,
        place=place,
        span=_span(outcome),
        kinds=Counter(reading.profile.kinds.values()),
        preview=_preview(outcome),
        findings=findings.head(MOST_FINDINGS).to_dicts(),
        first_findings=first_to_read(findings, FIRST_FINDINGS).to_dicts(),
        finding_count=findings.height,
        finding_kinds=Counter(findings.filter(pl.col("level") != "unusual")["kind"]).most_common(),
        gaps=gaps,
        more_gaps=more_gaps,
        charts=charts,
        not_drawn=not_drawn,
        detectors=[figure(exhibit) for exhibit in side_by_side(outcome)],
        steps=_steps(outcome),
    )


def _span(outcome: RunResult) -> str:
    reading = outcome.reading
    stamps = clock.stamps(reading.table, reading.profile.time).drop_nulls() if reading.profile.time else None
    if stamps is None or stamps.is_empty():
        return ""
    first, last = cell_text(stamps[[stamps.arg_min() or 0, stamps.arg_max() or 0]])
    if first.endswith(" 00:00:00.000000") and last.endswith(" 00:00:00.000000"):
        return f"{first[:10]} to {last[:10]}"
    return f"{first} to {last}".replace(".000000", "")


def _preview(outcome: RunResult) -> dict[str, Any]:
    """The first rows as they were read, under each column's kind."""
    reading = outcome.reading
    head = reading.table[:PREVIEW_ROWS, :PREVIEW_COLUMNS]
    roles = dict.fromkeys(reading.profile.time, "the time") | dict.fromkeys(reading.profile.by, "series")
    roles[str(outcome.fitted.plan.read.target)] = "target"
    columns = [
        {"name": name, "kind": roles.get(name, reading.profile.kinds[name]), "numeric": head[name].dtype.is_numeric()}
        for name in head.columns
    ]
    cells = [cell_text(column).str.replace(r"(:\d\d)\.0+\b", "$1").fill_null("") for column in head]
    return {"columns": columns, "rows": list(zip(reading.lines[:PREVIEW_ROWS], zip(*cells, strict=True), strict=True))}


def _steps(outcome: RunResult) -> list[StepSection]:
    whys = {label: spec.why for label, spec in labelled(outcome.fitted.plan.steps).items()}
    sections, room = [], EXHIBIT_BUDGET
    for done in outcome.passes:
        figures = []
        for exhibit in done.step.exhibits(done.frame) if room > 0 else []:
            drawn = figure(exhibit)
            room -= len(str(drawn)) * 2
            if room > 0:
                figures.append(drawn)
        learned = done.step.learned() if room > 0 and not isinstance(done.step, Finder | Imputer) else None
        table = grid(learned, most_rows=40) if learned is not None and learned.width > 1 and learned.height else None
        room -= len(str(table)) * 2
        sections.append(StepSection(done.label, whys.get(done.label, ""), figures, table))
    return sections
