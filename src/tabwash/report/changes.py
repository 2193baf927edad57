"""The change log in brief: a line for each thing that was done to each column."""

from typing import NamedTuple

import polars as pl

from tabwash.recipe.outcome import RunResult

MOST_LINES = 60


class ChangeLine(NamedTuple):
    action: str
    column: str | None
    step: str
    # Of cells, or of dropped rows. None where it was done to the whole column.
    amount: int | None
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
    amount = pl.when(pl.col("row").first().is_not_null()).then(pl.col("row").n_unique()).alias("amount")
    lines = log.group_by(keys, maintain_order=True).agg(amount, pl.col("old", "new", "reason").first()).collect()
    first = lines.drop("conversion").head(MOST_LINES)
    reasons = as_messages(first["reason"], outcome)
    shown = [ChangeLine(*line[:-1], reason) for line, reason in zip(first.rows(), reasons, strict=True)]
    return shown, lines.height - first.height


def cells_changed(outcome: RunResult) -> int:
    """Each cell once, however many steps touched it; not those that came back as they were, or were dropped."""
    log = outcome.changes.lazy().filter(pl.col("row").is_not_null())
    log = log.with_columns(on_grid=pl.col("step").is_in(outcome.regridded_steps))
    dropped = log.filter(action="dropped").select("row", "on_grid")
    cells = log.filter(pl.col("action") != "dropped", pl.col("column").is_not_null())
    cells = cells.join(dropped, on=["row", "on_grid"], how="anti", maintain_order="left")
    net = cells.group_by("row", "column", "on_grid").agg(pl.col("old").first(), pl.col("new").last())
    return int(net.select(pl.col("old").ne_missing(pl.col("new")).sum()).collect().item())
