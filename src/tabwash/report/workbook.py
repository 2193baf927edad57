"""The workbook for a colleague: a note on each marked cell, and sheets for the summary, findings and changes."""

from typing import Any

import polars as pl

from tabwash.core import text
from tabwash.core.messages import msg, render
from tabwash.io import Sheet
from tabwash.recipe.outcome import RunResult
from tabwash.recipe.review.decisions import ACTIONS
from tabwash.report.tally import Standing

# Excel slows to a halt with many more. Cells beyond them are still coloured.
MOST_NOTES = 10_000
MOST_LINES = 100_000
_MOST_LETTERS = 2_000
_CHOICES = {"verdict": ["outlier", "normal"], "action": [*ACTIONS, *(f"{one} all" for one in ACTIONS), "flag"]}
_MARKS = pl.Schema({"row": pl.Int64, "column": pl.String, "mark": pl.String, "note": pl.String})


def cell_marks(outcome: RunResult, changes: pl.DataFrame) -> pl.DataFrame | None:
    """The cells to colour, by their row in the output. Of a run, the first cell has the note."""
    if outcome.origin is None:
        return None
    language, doubts = outcome.language, []
    for found in (found for problem in outcome.problems for found in problem.findings):
        if found.level != "unusual" and found.verdict != "normal" and found.action in (None, "keep"):
            note = render(found.reason, language)
            doubts += [
                (row, found.column, "suspect", None if at else note) for at, row in enumerate(found.rows.tolist())
            ]
    changes = changes.filter(pl.col("action") != "dropped", pl.col("row").is_not_null())
    was = pl.format("{} → {}: {}", *(pl.col(name).fill_null("") for name in ("old", "new", "reason")))
    changed = changes.select("row", "column", mark=pl.lit("changed"), note=was.str.strip_chars())
    marks = pl.concat([pl.DataFrame(doubts, schema=_MARKS, orient="row"), changed])
    marks = marks.filter(pl.col("column").is_in(outcome.table.columns) | pl.col("column").is_null())
    marks = marks.with_columns(note=pl.when(pl.col("note").cum_count() <= MOST_NOTES).then("note"))
    places = pl.DataFrame({"row": outcome.origin}, schema={"row": pl.Int64}).with_row_index("place")
    placed = marks.join(places, on="row", maintain_order="left")
    return placed.select(pl.col("place").cast(pl.Int64).alias("row"), "column", "mark", "note")


def further_sheets(
    outcome: RunResult, summary: dict[str, Any], findings: pl.DataFrame, changes: pl.DataFrame
) -> list[Sheet]:
    """Their names stay English in any language, as the files' do."""
    return [
        Sheet("summary", _bounded(_summary(outcome, summary, findings, max(findings.height, changes.height)))),
        Sheet("findings", _bounded(findings), choices=_CHOICES),
        Sheet("changes", _bounded(changes)),
    ]


def _bounded(table: pl.DataFrame) -> pl.DataFrame:
    return table.head(MOST_LINES).with_columns(pl.col(pl.String).str.head(_MOST_LETTERS))


def _summary(outcome: RunResult, summary: dict[str, Any], findings: pl.DataFrame, longest: int) -> pl.DataFrame:
    source, output = summary["input"], summary["output"]
    shapes = [
        msg("{rows} × {columns}", rows=text.count(one["rows"], "row"), columns=text.count(one["columns"], "column"))
        for one in (source, output)
    ]
    cut = msg("The sheets hold the first {n:,} lines; findings.csv and changes.csv have all.", n=MOST_LINES)
    parts = {
        msg("Input"): [source["name"], shapes[0]],
        msg("Clean table"): [shapes[1], msg("{gaps} left", gaps=text.count(output["gaps"], "gap"))],
        msg("How it was read"): summary["assumptions"],
        msg("What changed"): summary["what_changed"] or [msg("Nothing")],
        msg("Findings"): [*Standing.of(findings).phrases(), *[cut] * (longest > MOST_LINES)],
        msg("Colours"): [msg("Yellow cells are in doubt, and blue ones were changed. A cell's note says why.")],
        msg("To decide"): [
            msg("On the findings sheet, choose an action, or type the right value over the one under expected."),
            msg(
                "keep leaves the value, replace writes the expected one, blank empties the cell, drop removes the row."
            ),
            msg("With 'all' after it, an action is for every line of the same problem."),
            msg("Save the workbook in its folder under the same name, and run tabwash review on that folder."),
        ],
    }
    lines = [
        (None if at else render(topic, outcome.language), render(line, outcome.language))
        for topic, said in parts.items()
        for at, line in enumerate(said)
    ]
    return pl.DataFrame(lines, schema={"topic": pl.String, "summary": pl.String}, orient="row")
