"""A result as a notebook shows it: what changed, the first findings and the first rows."""

from html import escape
from typing import Any

import polars as pl

from tabwash.core import text
from tabwash.core.choices import Language
from tabwash.core.findings import first_to_read
from tabwash.core.messages import msg, render
from tabwash.recipe.log import cell_text
from tabwash.recipe.summary import place
from tabwash.report.figures import clipped

ROWS, COLUMNS, CELL_CHARACTERS = 5, 20, 80


def card(summary: dict[str, Any], findings: pl.DataFrame, head: pl.DataFrame, language: Language) -> str:
    def tag(name: str, content: str) -> str:
        # A notebook would typeset what stands between two dollar signs.
        return f"<{name}>{escape(render(content, language)).replace('$', '<span>$</span>')}</{name}>"

    source, shape, levels = summary["input"], summary["output"], summary["findings"]
    title = msg(
        "{name}: {rows}, {columns}",
        name=" / ".join(filter(None, [source["name"], source["sheet"]])),
        rows=text.count(shape["rows"], "row"),
        columns=text.count(shape["columns"], "column"),
    )
    changed = msg("Changed: {changes}.", changes=text.clauses(*summary["what_changed"]) or msg("nothing"))
    found = msg("Errors: {errors:,}. Suspects: {suspects:,}.", errors=levels["error"], suspects=levels["suspect"])
    worst = [
        tag("li", msg("{place}: {reason}", place=place(one, summary), reason=one["reason"]))
        for one in first_to_read(findings, ROWS).to_dicts()
    ]
    shown = head.get_columns()[:COLUMNS]
    more = ["…"] * (head.width > COLUMNS)
    names = "".join(tag("th", name) for name in [*(column.name for column in shown), *more])
    rows = (
        "".join(tag("td", clipped(cell or "", CELL_CHARACTERS)) for cell in [*cells, *more])
        for cells in zip(*map(cell_text, shown), strict=True)
    )
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    return (
        f"<div><p>{tag('strong', title)}</p>{tag('p', changed)}{tag('p', found)}<ul>{''.join(worst)}</ul>"
        f"<table><thead><tr>{names}</tr></thead><tbody>{body}</tbody></table></div>"
    )
