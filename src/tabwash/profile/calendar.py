"""Columns that only restate a part of the row's time, as its month or weekday does."""

import polars as pl

from tabwash.core.sampling import stride
from tabwash.profile import names

# Rows that are compared, and the share that must agree.
SAMPLE, AGREEING = 200, 0.95


def calendar_columns(table: pl.DataFrame, numbers: list[str], stamps: pl.Series) -> list[str]:
    if stamps.dtype != pl.Datetime:
        return []
    every = stride(table.height, SAMPLE, odd=True)
    when = stamps.gather_every(every).dt
    weekday = when.weekday()
    parts = [when.year(), when.quarter(), when.month(), when.week(), when.day(), when.ordinal_day(), when.hour()]
    # The week begins on Monday or Sunday, with 1 or 0.
    known = pl.DataFrame(
        {str(at): part for at, part in enumerate([*parts, weekday, weekday - 1, weekday % 7, weekday % 7 + 1])}
    ).to_numpy()
    found = []
    for name in numbers:
        values = table[name].gather_every(every).cast(pl.Float64, strict=False).to_numpy()
        same = values[:, None] == known
        agreeing = same[:, same.sum(axis=0).argmax()]
        # Dates without a clock all have the hour 0.
        if agreeing.mean() >= AGREEING and values[agreeing].any():
            # A sensor may well read 1 all January.
            varies = len(set(values[agreeing].tolist())) > 3
            found += [name] if varies or names.is_time_part(name) or names.says(names.CALENDAR_PART, name) else []
    return found
