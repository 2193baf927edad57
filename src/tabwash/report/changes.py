"""The change log in brief: a line for each sort of change."""

from typing import NamedTuple

import polars as pl

from tabwash.recipe.outcome import RunResult

MOST_LINES = 60


class ChangeLine(NamedTuple):
    action: str
    columns: list[str]
    # Of cells, or of dropped rows. 0 where it was done to whole columns.
    amount: int
    # The first of them.
    old: str | None
    new: str | None
    reason: str | None


def as_messages(reasons: pl.Series, outcome: RunResult) -> list[str]:
    """The log holds only the English of each."""
    wanted = set(reasons)
    messages = {str(reason): reason for reason in outcome.reasons if reason in wanted}
    return [messages.get(reason, reason or "") for reason in reasons]


def change_lines(outcome: RunResult) -> tuple[list[ChangeLine], int]:
    """The lines, and the number left out. What steps did to whole columns is told under those steps."""
    is_read, is_dropped = pl.col("action") == "read", pl.col("action") == "dropped"
    log = outcome.changes.lazy().filter(pl.col("row").is_not_null() | is_read)
    log = log.with_columns(pl.when(~is_dropped).then(name).alias(name) for name in ("column", "old"))
    keys = ["action", "column", "step", pl.when(is_read).then("reason").alias("conversion")]
    amount = pl.col("row").drop_nulls().n_unique().alias("amount")
    by_column = log.group_by(keys, maintain_order=True).agg(amount, pl.col("old", "new", "reason").first()).collect()
    lines: dict[object, ChangeLine] = {}
    reasons = as_messages(by_column["reason"], outcome)
    for (action, name, step, conversion, many, old, new, _), reason in zip(by_column.rows(), reasons, strict=True):
        sort = (action, step, getattr(reason, "id", reason) if conversion else None)
        line = lines.setdefault(sort, ChangeLine(action, [], 0, old, new, reason))
        line.columns.extend([] if name is None else [name])
        lines[sort] = line._replace(amount=line.amount + many)
    return list(lines.values())[:MOST_LINES], max(0, len(lines) - MOST_LINES)


def cells_changed(outcome: RunResult) -> int:
    """Each cell once, however many steps touched it; not those that came back as they were, or were dropped."""
    log = outcome.traced.lazy().filter(pl.col("row").is_not_null())
    dropped = log.filter(action="dropped").select("row", "on_grid")
    cells = log.filter(pl.col("action") != "dropped", pl.col("column").is_not_null())
    cells = cells.join(dropped, on=["row", "on_grid"], how="anti", maintain_order="left")
    net = cells.group_by("row", "column", "on_grid").agg(pl.col("old").first(), pl.col("new").last())
    return int(net.select(pl.col("old").ne_missing(pl.col("new")).sum()).collect().item())
