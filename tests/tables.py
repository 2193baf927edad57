"""Building, spoiling and filtering tables."""

import numpy as np
import polars as pl


def moments(steps, unit="h", start="2024-06-01"):
    return np.datetime64(start, "us") + steps * np.timedelta64(1, unit)


def blank(frame, mask=None, *names, **masks):
    """With gaps under one mask in the named columns, or under each column's own."""
    masks |= dict.fromkeys(names, mask)
    return frame.with_columns(pl.when(~pl.Series(rows)).then(name).alias(name) for name, rows in masks.items())


def planted(table, **cells):
    """Each keyword is a column, with new values by row."""
    return table.with_columns(
        table[name].clone().scatter(list(values), list(values.values())) for name, values in cells.items()
    )


def flagged(findings):
    return findings.filter(pl.col("level") != "unusual")
