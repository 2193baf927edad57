"""What a column holds: measurements, times, labels, identifiers or prose."""

from typing import Literal, get_args

import numpy as np
import polars as pl

from tabwash.core.frames import holds_numbers
from tabwash.profile import names
from tabwash.profile.units import Label

Kind = Literal["number", "time", "category", "id", "text"]
KINDS: tuple[Kind, ...] = get_args(Kind)

SAMPLE = 20_000  # values looked at in a long text column: more costs time and changes little
FEW_LABELS = 20  # up to this many distinct strings are labels, however short the table
MOSTLY_DISTINCT = 0.5  # above this share of distinct values, strings no longer group the rows
PROSE_LENGTH = 40  # strings that average more bytes are sentences, not labels
EXACT_INTEGERS = 2**53  # a float holds every whole number up to here
SERIAL_START = 10**7  # distinct, tightly packed integers from here up are serial numbers; lower would catch readings
LONG_NUMBER = 10**8  # from here up, few amounts are known to their last digit and all of one length
_PHONE = r"^(\+\d{1,3}[ .-]?)?(\(\d{1,5}\) ?\d{3,4}|\d{3,4}[ -]\d{3,4})[ -]\d{4}$|^\+\d[\d ()-]{8,}$"


def kind_of(series: pl.Series) -> Kind:
    """The kind of a typed column. Counts, ratings and flags are numbers.

    >>> kind_of(pl.Series("x0", range(100))), kind_of(pl.Series("order_id", range(100)))
    ('number', 'id')
    """
    dtype = series.dtype
    if dtype.is_temporal():
        return "time"
    if series.null_count() == len(series):
        return "number"
    if dtype.is_integer():
        return "id" if _integers_identify(series) else "number"
    if dtype.is_float() and _may_be_integers(series):
        return "id" if _integers_identify(series.cast(pl.Int64, strict=False)) else "number"
    if holds_numbers(dtype):
        return "number"
    if dtype == pl.String:
        return _kind_of_strings(series)
    return "category" if dtype in (pl.Categorical, pl.Enum) else "text"


def is_prose(strings: pl.Series) -> bool:
    return bool(strings.str.len_bytes().sum() > PROSE_LENGTH * strings.count())


def _may_be_integers(floats: pl.Series) -> bool:
    """Whether these are whole numbers that a gap has turned into floats, as pandas does."""
    if not floats.has_nulls():
        return False
    first = float(floats.first(ignore_nulls=True))  # type: ignore[arg-type]
    if not first.is_integer() or not (first >= LONG_NUMBER or names.says(names.IDENTIFIER, floats.name)):
        return False
    return bool(((floats == floats.floor()) & (floats.abs() <= EXACT_INTEGERS)).all())


def _integers_identify(series: pl.Series) -> bool:
    low, high = series.min(), series.max()
    assert isinstance(low, int) and isinstance(high, int)
    if max(-low, high) > EXACT_INTEGERS:
        return True
    if names.says(names.IDENTIFIER, series.name):
        return (low, high) != (0, 1)
    if names.says(names.TELEPHONE, series.name):
        return high >= 10**5
    if low >= 0 and (series.name.endswith("#") or names.says(names.COUNTER, series.name)) and _counts(series):
        return True
    if low >= 0 and names.says(names.NUMBERING, series.name) and not Label.of(series.name).names_a_quantity:
        # A passenger number may be a count too, but counts differ in length.
        is_long = low >= 10**4 and (series.name.lower().endswith("id") or len(str(low)) == len(str(high)))
        if is_long or _counts(series):
            return True
    if high < SERIAL_START or Label.of(series.name).names_a_quantity:
        return False
    known = series.drop_nulls()
    is_packed = len(known) > 1 and low >= SERIAL_START and high - low <= 10 * len(known)
    return (is_packed and known.n_unique() == len(known)) or _are_long_codes(known.head(SAMPLE).to_numpy())


def _counts(series: pl.Series) -> bool:
    """Whether the known values run upward, or downward or with restarts in a file too long to do so by chance."""
    steps = series.drop_nulls().cast(pl.Int64).diff().drop_nulls()
    is_long = len(steps) >= FEW_LABELS
    return bool((steps > 0).all() or (is_long and ((steps < 0).all() or (steps == 1).sum() > 0.9 * len(steps))))


def _are_long_codes(values: np.ndarray) -> bool:
    """Phone, card and account numbers: nearly all of one length, unrounded, and unrelated to the row before."""
    values = values.astype(np.int64)
    distinct = np.unique(values)
    if len(distinct) < FEW_LABELS / 2 or np.median(distinct) < LONG_NUMBER:
        return False
    lengths = np.log10(np.maximum(distinct, 1)).astype(int)
    steps = np.abs(np.diff(values))
    leaps = np.median(steps[steps > 0]) > np.median(np.abs(distinct - np.median(distinct))) / 2
    return bool(np.bincount(lengths).max() >= 0.9 * len(distinct) and (distinct % 10 == 0).mean() < 0.5 and leaps)


def _kind_of_strings(series: pl.Series) -> Kind:
    values = series.drop_nulls()
    if len(values) > SAMPLE:
        values = values.sample(SAMPLE, seed=0)
    distinct = values.n_unique()
    if names.says(names.IDENTIFIER, series.name) and (distinct > FEW_LABELS or distinct == len(values)):
        return "id"
    if names.says(names.TELEPHONE, series.name) and 2 * values.str.contains(r"([0-9]\W{0,2}){6}").sum() > len(values):
        return "id"
    if values.head(FEW_LABELS).str.contains(_PHONE).any() and values.str.contains(_PHONE).sum() >= 0.8 * len(values):
        return "id"
    if distinct <= MOSTLY_DISTINCT * len(values):
        return "category"
    if distinct <= FEW_LABELS:
        return "text" if is_prose(values) else "category"
    is_code = values.str.contains(r"^[!-~]*[0-9][!-~]*$")
    return "id" if is_code.sum() >= 0.9 * len(values) else "text"
