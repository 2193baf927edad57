"""Numbers that stand for a missing value."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from tabwash.core.frames import as_floats
from tabwash.core.sampling import thinned
from tabwash.numerics import robust
from tabwash.profile import names
from tabwash.profile.signals import Order

# 99 and 999 are absent on purpose: they are too often real. The long ones are the limits of machine types.
CONVENTIONAL_CODES: tuple[float, ...] = (
    *(-99.0, -99.9, -99.99, -999.0, -999.9, -999.99, -999.25, -6999.0, -7999.0, -8888.0, -9999.0, -9999.9, -9999.99),
    *(-99999.0, -999999.0, -9999999.0, -32767.0, -32768.0, -2147483648.0, -1e30, -3.4028235e38, -9.9e37),
    *(999.9, 9999.0, 9999.9, 9999.99, 99999.0, 99999.9, 999999.0, 9999999.0, 99999999.0, 999999999.0),
    *(32766.0, 32767.0, 65535.0, 2147483647.0, 4294967295.0, 1e20, 1e30, 9.96921e36, 9.9e37, 3.4028235e38),
)
# In single precision too, where -999.9 is another number.
_CODES = frozenset(CONVENTIONAL_CODES) | frozenset(np.array(CONVENTIONAL_CODES, dtype=np.float32).tolist())
FAR_ABOVE = 5  # a high code is this many times the largest other value; less would erase real prices and counts
FAR_BELOW = 2  # and a low one this many times the lowest, where the column has negative values of its own
UNTHINKABLE = 20  # a code that the fitted table lacked is expected if it is this many times any value there
SHARED_CODES_FROM = -9  # -1 and -2 in several columns are more often answers on a scale than codes
KIN_FROM, KIN_SHARE = 32766, 0.997  # values this close below so long a code do not vouch for it; 9998 may be a price
_ENDS = 30  # distinct values kept from each end of a column: enough for several codes and what lies behind them


def is_far(code: float, low: float, high: float) -> bool:
    """Whether a conventional code lies far outside other values that span `low` to `high` (NaN if there are none).

    >>> is_far(-999, 0, 5000), is_far(-999, -800, 900), is_far(9999, 0, 60), is_far(9999, 0, 7000)
    (True, False, True, False)
    """
    if math.isnan(low) or math.isnan(high):
        return code <= -999 or code >= 99999
    if code > 0:
        return code >= FAR_ABOVE * max(abs(low), abs(high))
    return code < low and (low >= 0 or (code <= FAR_BELOW * low and low - code >= (high - low) / 4))


@dataclass(frozen=True, eq=False)
class Tally:
    """A column's distinct values in order, with their counts. Of many values, only those near the ends are kept."""

    values: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, column: pl.Series) -> "Tally":
        numbers = as_floats(column)
        # A sample's distinct values bound the ends, which spares sorting all that lies between.
        some = np.unique(robust.known(thinned(numbers, robust.PROBE)))
        if len(some) > 2 * _ENDS:
            numbers = numbers[(numbers <= some[_ENDS - 1]) | (numbers >= some[-_ENDS])]
        values, counts = np.unique(robust.known(numbers), return_counts=True)
        if len(values) <= 2 * _ENDS:
            return cls(values, counts)
        inner = slice(_ENDS, -_ENDS)
        return cls(np.delete(values, inner), np.delete(counts, inner))

    def without(self, codes: list[float]) -> "Tally":
        kept = ~np.isin(self.values, codes)
        return Tally(self.values[kept], self.counts[kept])

    @property
    def span(self) -> tuple[float, float]:
        return (float(self.values[0]), float(self.values[-1])) if len(self.values) else (math.nan, math.nan)


def find_sentinels(table: pl.DataFrame, tallies: dict[str, Tally], order: Order | None) -> dict[str, list[float]]:
    """The codes of each column that has any: conventional ones, and a far negative one shared between columns.

    `order` is that of the time, if there is one.
    """
    far = {name: far_codes(tally) for name, tally in tallies.items()}
    certain = {name: _certain(name, tallies[name], codes) for name, codes in far.items()}
    for name, codes in far.items():
        # A smooth signal does not leap that far for one reading.
        is_open = codes != certain[name] and not names.says(names.MONEY, name)
        if order and is_open and order.persists(as_floats(table[name])):
            certain[name] = codes
    # A code that one column shows beyond doubt is the file's, also where it stands alone or fills a whole column.
    shown = {code for codes in certain.values() for code in codes}
    found = {
        name: [
            code
            for code in (tally.values.tolist() if len(tally.values) == 1 else far[name])
            if code in certain[name] or (code in shown and not _may_be_a_price(name, code))
        ]
        for name, tally in tallies.items()
    }
    rest = {name: tally.without(found[name]) if found[name] else tally for name, tally in tallies.items()}
    lowest_in = defaultdict(list)
    for name, tally in rest.items():
        if tally.span[0] <= SHARED_CODES_FROM:
            lowest_in[tally.span[0]].append(name)
    for code, columns in lowest_in.items():
        for name in _sharing(code, columns, rest, table) if len(columns) > 1 else []:
            found[name].append(code)
    return {name: sorted(codes) for name, codes in found.items() if codes}


def markers_of(column: pl.Series, codes: Sequence[float] | None = None, without: Sequence[float] = ()) -> list[float]:
    """The codes that stand for a gap in one column: those that it holds, and those that it may hold tomorrow.

    `codes` are the candidates, by default the conventional ones. `without` are values already known to be gaps.

    >>> markers_of(pl.Series("depth", [1.5, 2.5, 9999, 9999]), [-999, 9999]), markers_of(pl.Series([5, 9999]), [9999])
    ([9999.0, -999.0], [])
    """
    tally = Tally.of(column).without([*without, -math.inf, math.inf])
    candidates = _CODES if codes is None else frozenset(codes)
    held = _certain(column.name, tally, far_codes(tally, candidates))
    low, high = tally.without(list(candidates)).span
    if math.isnan(low):
        return held
    seen, size = set(tally.values.tolist()), max(-low, high)
    return held + [
        float(code)
        for code in (CONVENTIONAL_CODES if codes is None else codes)
        if code not in seen and is_far(code, low, high)
        if _is_impossible(code, low) or (abs(code) >= UNTHINKABLE * size and not names.says(names.MONEY, column.name))
    ]


def _certain(name: str, tally: Tally, far: list[float]) -> list[float]:
    """Of a column's far codes, those that cannot be real values. One 9999 may be a price, and one -999 a loss."""
    if not far:
        return []
    low = tally.without(far).span[0]
    counts = dict(zip(tally.values.tolist(), tally.counts.tolist(), strict=True))
    return [
        code
        for code in far
        if _is_impossible(code, low) or ((counts[code] > 1 or len(far) > 1) and not _may_be_a_price(name, code))
    ]


def _is_impossible(code: float, low: float) -> bool:
    """The only negative value of its column, or the limit of a machine type rather than a row of nines."""
    return (code < 0 and not low < 0) or (abs(code) >= KIN_FROM and set(str(int(abs(code)))) != {"9"})


def _may_be_a_price(name: str, code: float) -> bool:
    return 0 < code < 10**5 and names.says(names.MONEY, name)


def far_codes(tally: Tally, candidates: Collection[float] = _CODES) -> list[float]:
    """The conventional codes among a column's values that lie far outside the rest."""
    codes = [value for value in tally.values.tolist() if value in candidates]
    while codes:
        span = _without_kin(tally.without(codes), codes).span
        far = [code for code in codes if is_far(code, *span)]
        if far == codes:
            break
        codes = far
    return codes


def _without_kin(tally: Tally, codes: list[float]) -> Tally:
    """Weather services put other codes just below a long one: 999990 for a trace of rain, 32700, 999017 for calm."""
    values = tally.values.tolist()
    kin = [value for value in values for code in codes if code >= KIN_FROM and KIN_SHARE * code <= value < code]
    return tally.without(kin) if len(kin) < min(len(values), _ENDS // 2) else tally


def _sharing(code: float, columns: list[str], tallies: dict[str, Tally], table: pl.DataFrame) -> list[str]:
    """The columns in which their common lowest value is a code; none, if it may be real."""
    spans = {name: tallies[name].without([code]).span for name in columns}
    far = [name for name, span in spans.items() if is_far(code, *span)]
    stands_clear = any(spans[name][0] - code >= spans[name][1] - spans[name][0] > 0 for name in far)
    if len(far) < 2 or not stands_clear:
        return []
    # One real loss may show in both an amount and a total.
    if len(far) == 2 and ((table[far[0]] == code) | (table[far[1]] == code)).sum() < 2:
        return []
    return far + [name for name, span in spans.items() if math.isnan(span[0]) and name not in far]
