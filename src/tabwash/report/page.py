"""Gathers the page's parts and hands them to the template, which escapes all text."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from tabwash.base.detector import Finder
from tabwash.base.imputer import Imputer
from tabwash.core import text
from tabwash.core.exhibits import TableExhibit
from tabwash.core.findings import Finding, Problem, first_to_read
from tabwash.core.messages import msg, recalled
from tabwash.recipe.outcome import RunResult, StepRun
from tabwash.recipe.run import labelled
from tabwash.report import problems, terms
from tabwash.report.advice import advice
from tabwash.report.changes import cells_changed, change_lines
from tabwash.report.column_story import stories
from tabwash.report.columns import anchor, column_figures
from tabwash.report.detectors import side_by_side
from tabwash.report.figures import Figure, Grid, figure, grid
from tabwash.report.gaps import gap_lines
from tabwash.report.headings import worded
from tabwash.report.problems import Detail, Heading
from tabwash.report.scene import Scene, as_shown
from tabwash.report.tally import Standing
from tabwash.report.templating import environment

# Problems that are listed, and those of them that come with their rows and a close-up.
MOST_PROBLEMS, MOST_DETAILS = 200, 50
ROWS_EACH, COLUMNS_EACH = 6, 16
PREVIEW_ROWS, PREVIEW_COLUMNS = 5, 100
# What the steps' own tables and charts may add to the page, in characters.
EXHIBIT_BUDGET = 1_200_000


@dataclass
class Card:
    heading: Heading
    series: list[str]
    detail: Detail | None = None
    # The id of the chart that shows it among all the column's values.
    chart: str | None = None


@dataclass
class StepSection:
    label: str
    why: str
    figures: list[Figure]
    learned: Grid | None
    # Whether it compares this file with the fitted one, which a reader wants to see first.
    compares: bool


def render(outcome: RunResult, summary: dict[str, Any], findings: pl.DataFrame) -> str:
    scene, by_column = Scene(outcome, summary), stories(outcome)
    charts, not_drawn = column_figures(scene, by_column)
    gaps, more_gaps = gap_lines(outcome, by_column)
    changes, more_changes = change_lines(outcome)
    cards = _cards(scene, findings, {chart.anchor for chart in charts})
    return (
        environment(outcome.language)
        .get_template("page.html")
        .render(
            summary=summary,
            whole=scene.whole,
            regridded=outcome.origin is None,
            set_aside=outcome.reading.set_aside,
            span=_span(scene),
            kinds=Counter(outcome.reading.profile.kinds.values()).most_common(),
            preview=_preview(outcome),
            cells=cells_changed(outcome),
            changes=changes,
            more_changes=more_changes,
            standing=Standing.of(findings),
            open_kinds=Counter(first_to_read(findings, findings.height)["kind"]).most_common(),
            cards=cards,
            more_problems=findings["problem"].drop_nulls().n_unique() - len(cards),
            filters=_filters(cards),
            advice=advice(outcome),
            gaps=gaps,
            more_gaps=more_gaps,
            charts=charts,
            not_drawn=text.listing(not_drawn),
            detectors=[figure(exhibit) for exhibit in side_by_side(outcome)],
            steps=_steps(outcome),
        )
    )


def _cards(scene: Scene, findings: pl.DataFrame, drawn: set[str]) -> list[Card]:
    if not scene.whole:
        first = findings.filter(pl.col("problem") <= MOST_PROBLEMS).partition_by("problem")
        return [Card(problems.heading_of_lines(lines, scene.summary), []) for lines in first]
    return [_card(scene, problem, drawn) for problem in scene.outcome.problems[:MOST_PROBLEMS]]


def _card(scene: Scene, problem: Problem, drawn: set[str]) -> Card:
    numbers = {scene.series_of(found) for found in problem.findings[:1_000]} - {-1} if scene.by else set()
    card = Card(problems.heading(scene, problem), [scene.series[number].key for number in sorted(numbers)])
    if problem.number <= MOST_DETAILS:
        card.detail = problems.detail(scene, problem.findings[:ROWS_EACH], problem.worst, COLUMNS_EACH, context=1)
    card.chart = _chart_of(scene, problem.worst, drawn)
    return card


def _chart_of(scene: Scene, found: Finding, drawn: set[str]) -> str | None:
    names = scene.named_columns(found) + (scene.table.columns[:20] if found.column in (None, *scene.time) else [])
    anchors = (anchor(scene, name, series) for name in names for series in (scene.series_of(found), -1))
    return next((one for one in anchors if one in drawn), None) if not found.on_grid else None


def _filters(cards: list[Card]) -> dict[str, dict[str, int]]:
    """The choices of each filter, numbered, so that no text of the user's enters the style sheet."""
    choices = {
        "column": [card.heading.column for card in cards if card.heading.column is not None],
        "kind": [card.heading.kind for card in cards],
        "series": [key for card in cards for key in card.series],
    }
    return {name: {one: at for at, one in enumerate(dict.fromkeys(some))} for name, some in choices.items()}


def _span(scene: Scene) -> str:
    stamps = None if scene.stamps is None else scene.stamps.drop_nulls()
    if stamps is None or stamps.is_empty():
        return ""
    first, last = as_shown(stamps[[stamps.arg_min() or 0, stamps.arg_max() or 0]])
    return msg("{first} to {last}", first=first, last=last)


def _preview(outcome: RunResult) -> dict[str, Any]:
    """The first rows as they were read, under each column's kind."""
    reading = outcome.reading
    head = reading.table[:PREVIEW_ROWS, :PREVIEW_COLUMNS]
    roles = dict.fromkeys(reading.profile.time, msg("the time")) | dict.fromkeys(reading.profile.by, msg("series"))
    roles[str(outcome.fitted.plan.read.target)] = msg("target")
    kinds = {name: roles.get(name) or terms.COLUMN_KINDS[reading.profile.kinds[name]] for name in head.columns}
    columns = [{"name": name, "kind": kind, "numeric": head[name].dtype.is_numeric()} for name, kind in kinds.items()]
    cells = zip(*map(as_shown, head), strict=True)
    return {"columns": columns, "rows": list(zip(reading.lines[:PREVIEW_ROWS], cells, strict=True))}


def _steps(outcome: RunResult) -> list[StepSection]:
    # Further lines are for whoever edits recipe.toml.
    specs = labelled(outcome.fitted.plan.steps).items()
    whys = {label: recalled(spec.why.splitlines()[0]) for label, spec in specs if spec.why}
    passes = {done.label: done for done in outcome.passes}
    sections, room = [], EXHIBIT_BUDGET
    for label, step in outcome.fitted.steps.items():
        figures = []
        for exhibit in step.exhibits(passes[label].frame) if room > 0 and label in passes else []:
            if isinstance(exhibit, TableExhibit):
                exhibit = replace(exhibit, table=worded(exhibit.table, step))
            drawn = figure(exhibit)
            room -= len(str(drawn)) * 2
            if room > 0:
                figures.append(drawn)
        table = _learned(passes[label]) if room > 0 and label in passes else None
        table = None if table in (one.grid for one in figures) else table
        room -= len(str(table)) * 2
        sections.append(StepSection(label, whys.get(label, ""), figures, table, step.judges_new_tables))
    return sections


def _learned(done: StepRun) -> Grid | None:
    """A step that declares gaps knows codes that it might meet. Those that it did meet are among the changes."""
    if isinstance(done.step, Finder | Imputer) or done.step.declares_gaps:
        return None
    learned = done.step.learned()
    return grid(worded(learned, done.step), most_rows=40) if learned.width > 1 and learned.height else None
