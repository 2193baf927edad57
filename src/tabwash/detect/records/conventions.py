"""What a table keeps without being told: an order of two columns, a span of years, a sign."""

from itertools import permutations

import numpy as np
import polars as pl

from tabwash.core.records import Record
from tabwash.core.table import Table
from tabwash.detect.records.record_check import plain_columns
from tabwash.detect.records.rule_text import quoted_name
from tabwash.detect.records.rule_values import column_value

# A convention needs so many rows, and at most this share of them, or one, may break it.
FEWEST_ROWS, RARE = 15, 0.02
# Two dates of a row are seldom unrelated, so their order shows sooner: among the few who have left, say.
FEWEST_DATES = 8
# Orders are sought among so many columns and rows, and so many are kept.
MOST_COLUMNS, ORDER_ROWS, MOST_ORDERS = 40, 2_000, 20
# A year is absurd this far from the others, in years and in widths of the column's middle.
FAR_YEARS, FAR_WIDTHS = 30, 2
# It need only lie so many years ahead if it is one of the last so many with two digits swapped.
SWAP_GAP = 10
# Whole numbers whose middle lies in here are years.
YEARS = (1900, 2050)


class Order(Record):
    later: str
    earlier: str
    # The share of the fitted rows that keep it.
    share: float

    @property
    def rule(self) -> str:
        return f"{quoted_name(self.later)} >= {quoted_name(self.earlier)}"


class YearSpan(Record):
    # The limits beyond which a year is absurd, and the first and last year within them at fit.
    low: float
    high: float
    first: int
    last: int


def is_rare(breaches: int, rows: int) -> bool:
    return breaches <= max(1, RARE * rows)


def is_dated(cells: pl.Series) -> bool:
    return cells.dtype in (pl.Date, pl.Datetime)


def find_orders(table: Table, rng: np.random.Generator) -> list[Order]:
    """Of dates, any that nearly all rows keep. Of numbers, one at which the differences stop as at a wall."""
    frame = table.sample(ORDER_ROWS, rng).frame
    plain = plain_columns(table)
    dates = [name for name in plain if is_dated(frame[name])]
    numbers = [name for name in plain if table.kinds[name] == "number" and frame[name].n_unique() > FEWEST_ROWS]
    orders = []
    for names in (dates[:MOST_COLUMNS], numbers[:MOST_COLUMNS]):
        values = {name: column_value(frame[name]).numbers for name in names}
        for earlier, later in permutations(names, 2):
            gaps = values[later] - values[earlier]
            breaches, rows = int((gaps < 0).sum()), int((gaps == gaps).sum())
            if rows < (FEWEST_DATES if later in dates else FEWEST_ROWS) or (gaps > 0).sum() <= 2 * breaches + 2:
                continue
            # An absurd year is one more breach.
            is_kept = is_rare(breaches - (rows > 3 * FEWEST_ROWS and later in dates), rows)
            if is_kept and (later in dates or _is_wall(values[earlier], values[later], breaches)):
                orders.append(Order(later, earlier, 1 - breaches / rows))
    pairs = {(order.earlier, order.later) for order in orders}
    # Where a <= b <= c, a <= c would report the same row again.
    direct = [
        one for one in orders if not any((one.earlier, via) in pairs and (via, one.later) in pairs for _, via in pairs)
    ]
    return direct[:MOST_ORDERS]


def _is_wall(earlier: np.ndarray, later: np.ndarray, breaches: int) -> bool:
    both = ~np.isnan(earlier - later) & ((earlier != 0) | (later != 0))
    earlier, later = earlier[both], later[both]
    gaps = later - earlier
    # The order must be of the row, not of the columns' ranges.
    by_chance = np.mean(np.searchsorted(np.sort(later), earlier)) / len(later)
    close = int(((gaps >= 0) & (gaps <= np.median(gaps) / 3)).sum())
    # Differences that merely trail off past zero are nearly as dense just before it.
    mirrored = ((gaps > 0) & (gaps <= -np.median(gaps[gaps < 0]))).sum() if breaches else 0
    return bool(by_chance >= 0.2 and close >= max(0.05 * len(gaps), FEWEST_ROWS) and mirrored >= 20 * breaches)


def years_of(cells: pl.Series) -> pl.Series:
    return cells.dt.year() if is_dated(cells) else cells.cast(pl.Float64, strict=False)


def find_year_spans(table: Table) -> dict[str, YearSpan]:
    spans = {}
    for name in plain_columns(table):
        cells = table.frame[name]
        if not (is_dated(cells) or table.kinds[name] == "number") or cells.count() < FEWEST_ROWS:
            continue
        years = years_of(cells).drop_nulls().to_numpy()
        # Dates may come in eras, so their middle is wider than that of numbers, which must first prove to be years.
        low, high = np.quantile(years, [0.1, 0.9] if is_dated(cells) else [0.25, 0.75], method="nearest")
        if is_dated(cells) or (YEARS[0] <= low <= high <= YEARS[1] and (years == np.round(years)).all()):
            margin = max(FAR_YEARS, FAR_WIDTHS * (high - low))
            # A tail that thins out by degrees, as the years of books do, belongs to the column however far it goes.
            distinct = np.unique(years)
            eras = np.append(0, np.cumsum(np.diff(distinct) > margin))
            usual = distinct[(eras >= eras[distinct == low]) & (eras <= eras[distinct == high])]
            usual = _without_swaps(usual, high)
            spans[name] = YearSpan(float(usual[0] - margin), float(usual[-1] + margin), int(usual[0]), int(usual[-1]))
    return spans


def _without_swaps(years: np.ndarray, high: float) -> np.ndarray:
    """Sorted years, less the last if it is far from the others and one of them with two digits swapped."""
    if years[-1] > high and years[-1] in swapped_years(int(years[0]), int(years[-2])):
        return years[:-1]
    return years


def swapped_years(first: int, last: int) -> list[int]:
    """What 2042 is to 2024: a span's years with the last two digits swapped, if that puts them well after it."""
    swapped = (
        year - year % 100 + year % 10 * 10 + year // 10 % 10 for year in range(max(first, last - SWAP_GAP), last + 1)
    )
    return [year for year in swapped if year > last + SWAP_GAP]


def year_meant(year: int, span: YearSpan) -> int | None:
    """The one usual year that two swapped digits, or a wrong century, give."""
    digits = f"{year:04}"
    swaps = (
        {int(digits[:at] + digits[at + 1] + digits[at] + digits[at + 2 :]) for at in range(3)} if year > 0 else set()
    )
    for guesses in (swaps, {1900 + year % 100, 2000 + year % 100}):
        if len(usual := [guess for guess in guesses if span.first <= guess <= span.last]) == 1:
            return usual[0]
    return None


def find_unsigned(table: Table) -> list[str]:
    """The number columns that are hardly ever negative."""
    columns = (table.frame[name] for name in plain_columns(table) if table.kinds[name] == "number")
    columns = (one for one in columns if one.dtype.is_numeric())
    return [one.name for one in columns if one.count() >= FEWEST_ROWS and is_rare(int((one < 0).sum()), one.count())]
