"""A run in a dozen lines, for the terminal."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tabwash.core import text
from tabwash.core.messages import msg, plural

if TYPE_CHECKING:
    import polars as pl

FIRST_PROBLEMS = 6
FIRST_ASSUMPTIONS = 12
FIRST_GAPS = 5


def lines(folder: Path, summary: dict[str, Any], findings: "pl.DataFrame") -> Iterator[str]:
    source, output = summary["input"], summary["output"]
    yield msg("{title}: {shape}", title=title(source["name"], source["sheet"]), shape=shape(source))
    yield from _bullets(summary["assumptions"], FIRST_ASSUMPTIONS)
    yield msg("Changed: {changes}.", changes=text.clauses(*summary["what_changed"]) or msg("nothing"))
    yield msg("Clean table: {shape}, {gaps} left.", shape=shape(output), gaps=text.count(output["gaps"], "gap"))
    yield from _bullets(_gaps(summary["gaps_left"]), FIRST_GAPS)
    yield from _problems(summary, findings)
    if summary["lessons"]:
        yield msg("From your verdicts:")
        yield from _bullets(summary["lessons"], FIRST_ASSUMPTIONS)
    yield from summary.get("kept", [])
    yield msg("Open {report}", report=str(folder / "report.html"))
    if summary["findings"]["error"] or summary["findings"]["suspect"]:
        yield msg(
            "To settle the findings: tabwash open {folder}", folder=f'"{folder}"' if " " in str(folder) else str(folder)
        )


def why_failed(summary: dict[str, Any], failing: "pl.DataFrame") -> str:
    source, problems = summary["input"], failing["problem"].n_unique()
    others = plural("and {n:,} more problem", "and {n:,} more problems", problems - 1) if problems > 1 else None
    return msg(
        "{title} failed: {why}",
        title=title(source["name"], source["sheet"]),
        why=text.clauses(failing["reason"][0], others),
    )


def title(name: str, sheet: str | None) -> str:
    return msg("{name}, sheet {sheet}", name=name, sheet=sheet) if sheet else name


def shape(facts: dict[str, Any]) -> str:
    return msg(
        "{first}, {second}", first=text.count(facts["rows"], "row"), second=text.count(facts["columns"], "column")
    )


def _gaps(left: list[dict[str, Any]]) -> list[str]:
    """The columns with the most gaps first, those left for one reason together."""
    by_reason = defaultdict(list)
    for gaps in sorted(left, key=lambda gaps: -gaps["cells"]):
        by_reason[gaps["reason"]].append(msg("{column} ({cells:,})", column=gaps["column"], cells=gaps["cells"]))
    return [msg("{columns}: {why}", columns=text.listing(columns), why=why) for why, columns in by_reason.items()]


def _problems(summary: dict[str, Any], findings: "pl.DataFrame") -> Iterator[str]:
    from tabwash.core.findings import first_to_read, still_open
    from tabwash.recipe.summary import place

    errors, suspects = (summary["findings"][level] for level in ("error", "suspect"))
    problems = summary["problems"]["error"] + summary["problems"]["suspect"]
    counts = [text.count(errors, "error")] * bool(errors) + [text.count(suspects, "suspect")] * bool(suspects)
    flagged = text.listing(counts) or msg("none")
    if problems < errors + suspects:
        flagged = msg("{findings}, in {problems}", findings=flagged, problems=text.count(problems, "problem"))
    settled = msg("{n:,} settled", n=summary["settled"]) if summary["settled"] else None
    yield msg("Findings: {findings}.", findings=text.clauses(flagged, settled))
    sizes = dict(still_open(findings)["problem"].value_counts().rows())
    for found in first_to_read(findings, FIRST_PROBLEMS).to_dicts():
        where = place(found, summary)
        if more := sizes[found["problem"]] - 1:
            where = msg("{place} and {more:,} more", place=where, more=more)
        yield msg("  - {place}: {reason}", place=where, reason=found["reason"])
    if problems > FIRST_PROBLEMS:
        yield msg("  - and {n:,} more, in the report", n=problems - FIRST_PROBLEMS)


def _bullets(sentences: list[str], most: int) -> Iterator[str]:
    yield from (msg("  - {sentence}", sentence=sentence) for sentence in sentences[:most])
    if len(sentences) > most:
        yield msg("  - and {n:,} more, in the report", n=len(sentences) - most)
