"""What each command prints."""

import json
import sys
import textwrap
from typing import TYPE_CHECKING, Any

from tabwash.cli.digest import shape, title
from tabwash.cli.terminal import say, say_table
from tabwash.core import catalogue

if TYPE_CHECKING:
    import polars as pl

    from tabwash.io import Reading


def as_json(sheets: list[dict[str, Any]]) -> None:
    """One table's facts. Of a workbook's several, the first's, and all of them under "sheets"."""
    facts = sheets[0] if len(sheets) == 1 else {**sheets[0], "sheets": sheets}
    print(json.dumps(facts, ensure_ascii=str(sys.stdout.encoding).lower().replace("-", "") != "utf8", indent=2))


def inspection(reading: "Reading", facts: dict[str, Any]) -> None:
    say(f"{title(reading.name, reading.sheet)}: {shape({**facts, 'columns': len(facts['columns'])})}")
    for sentence in facts["assumptions"]:
        say(f"  - {sentence}")
    say()
    roles = dict.fromkeys(facts["time"], "the time") | dict.fromkeys(facts["by"], "tells series apart")
    rows = [
        [
            column["name"],
            column["kind"],
            f"{column['missing']:,}",
            roles.get(column["name"], column.get("measures") or ""),
        ]
        for column in facts["columns"]
    ]
    say_table([["column", "kind", "missing", ""], *rows], right=[2])
    say()


def comparison(name: str, sheet: str | None, scores: "pl.DataFrame") -> None:
    say(f"{title(name, sheet)}: known cells were hidden and filled again. A lower error is better.")
    rows = [[f"{cell:.3g}" if isinstance(cell, float) else cell or "" for cell in row] for row in scores.iter_rows()]
    numbers = [at for at, dtype in enumerate(scores.dtypes) if dtype.is_numeric()]
    say_table([scores.columns, *([str(cell) for cell in row] for row in rows)], right=numbers)


def methods(name: str | None) -> None:
    from tabwash.core import method_docs

    listed = [method for method in catalogue.METHODS if name is None or method.startswith(f"{name}.")]
    if name and not listed and not catalogue.is_method(name):
        listed = method_docs.search(name)
    if listed:
        say_table([[method, method_docs.summary(method)] for method in listed])
        say("\n`tabwash methods NAME` shows one method's parameters and an example.")
        return
    entry = method_docs.entry(str(name))
    say(f"{entry.name}: {entry.summary}\n")
    if entry.description:
        say(entry.description + "\n")
    if others := method_docs.other_names(entry.name):
        say(f"Also known as: {', '.join(others)}\n")
    say("Parameters:")
    for parameter in entry.parameters:
        say(f"  {parameter.name}={parameter.default}")
        say(textwrap.fill(parameter.meaning, 100, initial_indent=" " * 6, subsequent_indent=" " * 6))
    package = entry.name.partition(".")[0]
    say(f'''\nFrom the command line:\n  tabwash clean FILE --step "{entry.name} NAME=VALUE ..."''')
    say(f"\nFrom Python:\n  >>> from tabwash.{package} import {entry.class_name}")
    say(textwrap.indent(entry.example, "  "))
