import re
from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np
import polars as pl

from tabwash.base import TimeStep
from tabwash.base.expanding_transformer import ExpandingTransformer
from tabwash.core import text
from tabwash.core.errors import InputError
from tabwash.core.messages import msg
from tabwash.core.parameters import Count
from tabwash.core.table import Table

Statistic = Literal["mean", "sum", "min", "max", "median", "std"]
_SPAN = re.compile(r"([1-9][0-9]{0,3}) ?(ms|s|min|h|d|w|mo|y)")


class Lags(ExpandingTransformer, TimeStep):
    """Append each column's earlier values, and statistics of the window before each row.

    Only the past is used: a window ends just before its row. Each series of `by` stands alone, rows may come in
    any order, and where there is no past the result is a gap. Name the target in `columns` to lag it.

    Parameters:
        lags: How far back, as COLUMN_lag_1: a number of rows, or a span such as "90min", "1d" or "1mo" (ms, s,
            min, h, d, w, mo, y), which finds the row at exactly that time and so is right where rows are absent.
        windows: The lengths of trailing windows, as COLUMN_mean_7: numbers of rows, or spans.
        statistics: What to take of each window's known values.

    >>> Lags(1, windows=2).fit_transform(pl.DataFrame({"x": [1, 3, 9]})).rows()
    [(1, None, None), (3, 1.0, 1.0), (9, 3.0, 2.0)]
    """

    lags: Count | str | Sequence[Count | str] = 1
    windows: Count | str | Sequence[Count | str] = ()
    statistics: Statistic | Sequence[Statistic] = "mean"

    replaces = False
    local = True

    def _wanted(self) -> list[tuple[str, int | str]]:
        """What to take, and over how long."""
        lags, windows, statistics = (
            [given] if isinstance(given, int | str) else list(given)
            for given in (self.lags, self.windows, self.statistics)
        )
        return [*(("lag", lag) for lag in lags), *((str(what), size) for size in windows for what in statistics)]

    def _fit(self, table: Table) -> None:
        wanted = self._wanted()
        for size in (size for _, size in wanted if isinstance(size, str)):
            if not _SPAN.fullmatch(size):
                raise InputError(
                    f"Lags: {size!r} is no span. Write a number and ms, s, min, h, d, w, mo or y, as in '7d'."
                )
            if table.stamps is None or table.stamps.dtype != pl.Datetime:
                raise InputError(f"Lags: the span {size!r} needs dates. Name them in `time`, or count in rows.")
        self._refuse_width(len(wanted), text.listing(table.columns), "Give fewer lags and windows.")
        self._name_columns({name: [f"{name}_{what}_{size}" for what, size in wanted] for name in table.columns})

    def _make(self, table: Table, source: str) -> Iterator[pl.Series]:
        rows, keys = table.timeline.rows, table.timeline.owner
        past = pl.DataFrame({"series": keys, "value": pl.Series(table.values(source)[rows], nan_to_null=True)})
        if table.stamps is not None:
            past = past.with_columns(time=table.stamps[rows])
        for what, size in self._wanted():
            values = np.full(table.height, np.nan)
            if len(rows):
                values[rows] = (
                    _by_span(past, what, size) if isinstance(size, str) else _by_rows(past, what, size)
                ).to_numpy()
            yield pl.Series(values)

    def _meanings(self, source: str) -> list[str]:
        spans = [(what, size if isinstance(size, str) else text.count(size, "row")) for what, size in self._wanted()]
        return [
            msg("{column}, {span} earlier", column=source, span=span)
            if what == "lag"
            else msg("the {statistic} of {column} over the {span} before", statistic=what, column=source, span=span)
            for what, span in spans
        ]


def _by_rows(past: pl.DataFrame, what: str, size: int) -> pl.Series:
    value, size = pl.col("value"), min(size, past.height)
    taken = value.shift(size) if what == "lag" else getattr(value.shift(1), f"rolling_{what}")(size, min_samples=1)
    return _unless_empty(past, taken, value.shift(1).is_not_null().cast(pl.Int64).rolling_sum(size, min_samples=1))


def _by_span(past: pl.DataFrame, what: str, size: str) -> pl.Series:
    span = size.replace(" ", "").replace("min", "m")
    if what == "lag":
        latest = past.drop_nulls("value").unique(["series", "time"], keep="last")
        wanted = past.select("series", pl.col("time").dt.offset_by(f"-{span}"))
        return wanted.join(latest, on=["series", "time"], how="left", maintain_order="left")["value"]
    value = pl.col("value")
    taken = getattr(value, f"rolling_{what}_by")("time", span, closed="left")
    return _unless_empty(past, taken, value.is_not_null().cast(pl.Int64).rolling_sum_by("time", span, closed="left"))


def _unless_empty(past: pl.DataFrame, taken: pl.Expr, known: pl.Expr) -> pl.Series:
    """Polars sums an empty window to 0, which would be an invented reading."""
    return past.select(pl.when(known > 0).then(taken).over("series")).to_series()
