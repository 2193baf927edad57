"""What each command prints."""

import sys
import textwrap
from typing import TYPE_CHECKING, Any

from tabwash.cli.terminal import say, say_table
from tabwash.core import catalogue, method_docs, text

if TYPE_CHECKING:
    import polars as pl

    from tabwash.api.jobs import Written
    from tabwash.io import Reading

FIRST_FINDINGS = 5
FIRST_ASSUMPTIONS = 12


def speaks_utf8() -> bool:
    return str(sys.stdout.encoding).lower().replace("-", "") == "utf8"


def results(written: list["Written"]) -> None:
    from tabwash.core.findings import first_to_read
    from tabwash.recipe.summary import place

    for folder, summary, findings in written:
        source, output = summary["input"], summary["output"]
        say(f"{_title(source['name'], source['sheet'])}: {_shape(source)}")
        _bullets(summary["assumptions"][:FIRST_ASSUMPTIONS])
        if (more := len(summary["assumptions"]) - FIRST_ASSUMPTIONS) > 0:
            say(f"  - and {more:,} more, in the report")
        changes = summary["what_changed"] or ["nothing"]
        say(f"Changed: {'; '.join(changes)}.")
        say(f"Clean table: {_shape(output)}, {text.count(output['gaps'], 'gap')} left.")
        levels = summary["findings"]
        flagged = [text.count(levels[level], level) for level in ("error", "suspect") if levels[level]]
        say(f"Findings: {' and '.join(flagged) or 'none'}.")
        for found in first_to_read(findings, FIRST_FINDINGS).to_dicts():
            say(f"  - {place(found, summary)}: {found['reason']}")
        if summary["lessons"]:
            say("From your verdicts:")
            _bullets(summary["lessons"])
        say(f"Open {folder / 'report.html'}")


def inspection(reading: "Reading", facts: dict[str, Any]) -> None:
    say(f"{_title(reading.name, reading.sheet)}: {_shape({**facts, 'columns': len(facts['columns'])})}")
    _bullets(facts["assumptions"])
    say()
    roles = dict.fromkeys(facts["time"], "the time") | dict.fromkeys(facts["by"], "tells series apart")
    rows = [
        [column["name"], column["kind"], f"{column['missing']:,}", roles.get(column["name"], "")]
        for column in facts["columns"]
    ]
    say_table([["column", "kind", "missing", ""], *rows], right=[2])
    say()


def comparison(title: str, scores: "pl.DataFrame") -> None:
    say(f"{title}: known cells were hidden and filled again. A lower error is better.")
    rows = [[f"{cell:.3g}" if isinstance(cell, float) else cell or "" for cell in row] for row in scores.iter_rows()]
    numbers = [at for at, dtype in enumerate(scores.dtypes) if dtype.is_numeric()]
    say_table([scores.columns, *([str(cell) for cell in row] for row in rows)], right=numbers)


def methods(name: str | None) -> None:
    listed = [method for method in catalogue.METHODS if name is None or method.startswith(f"{name}.")]
    if listed:
        say_table([[method, method_docs.summary(method)] for method in listed])
        say("\n`tabwash methods NAME` shows one method's parameters and an example.")
        return
    entry = method_docs.entry(str(name))
    say(f"{entry.name}: {entry.summary}\n")
    if entry.description:
        say(entry.description + "\n")
    say("Parameters:")
    for parameter in entry.parameters:
        say(f"  {parameter.name}={parameter.default}")
        say(textwrap.fill(parameter.meaning, 100, initial_indent=" " * 6, subsequent_indent=" " * 6))
    package = entry.name.partition(".")[0]
    say(f"\nFrom the command line:\n  tabwash clean FILE --step '{entry.name} NAME=VALUE ...'")
    say(f"\nFrom Python:\n  >>> from tabwash.{package} import {entry.class_name}")
    say(textwrap.indent(entry.example, "  "))


def _title(name: str, sheet: str | None) -> str:
    return f"{name}, sheet {sheet}" if sheet else name


def _shape(facts: dict[str, Any]) -> str:
    return f"{text.count(facts['rows'], 'row')}, {text.count(facts['columns'], 'column')}"


def _bullets(sentences: list[str]) -> None:
    for sentence in sentences:
        say(f"  - {sentence}")
