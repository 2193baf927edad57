"""The time of each row, from one column or several, and the series that a table holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from tabwash.core.errors import InputError
from tabwash.core.sampling import thinned

# In seconds.
HOUR, DAY = 3600, 86_400
WEEK, YEAR = 7 * DAY, 365.25 * DAY
MICROSECONDS_PER_DAY = DAY * 1e6
_CLOCK_UNITS = (HOUR, 60, 1)
# A step may be off by this share and still be on schedule; so many of the steps must be.
JITTER, ON_SCHEDULE = 0.25, 0.9


@dataclass(frozen=True, eq=False)
class Series:
    """One group's rows, oldest first. Rows without a time belong to no series."""

    key: str
    rows: np.ndarray
    # Elapsed since the series began: seconds, or the time column's own unit, or else row counts.
    seconds: np.ndarray
    # Seconds since 1970 on the local wall clock, for the time of day. None unless the time is a date.
    wall: np.ndarray | None = None

    @cached_property
    def step(self) -> float:
        return usual_step(np.diff(self.seconds))[0]


def stamps(frame: pl.DataFrame, names: Sequence[str]) -> pl.Series:
    """One Datetime (or number) per row.

    The columns are, in order: one date, time or number; a date and then a time of day or hours, minutes
    and seconds; or year, month and as many of day, hour, minute and second as there are.
    """
    parts = [frame[name] for name in names]
    if len(parts) == 1 and parts[0].dtype == pl.String:
        parts = [_iso_dates(parts[0])]
    first = parts[0]
    if not all(part.dtype.is_temporal() or part.dtype.is_numeric() for part in parts):
        raise InputError(
            f"The time ({', '.join(names)}) must be dates or numbers, not text. "
            "Name another column with --time, or parse this one first."
        )
    if len(parts) == 1 and first.dtype != pl.Date:
        return _overnight(_seconds_of(first)) if first.dtype in (pl.Time, pl.Duration) else first
    if first.dtype.is_temporal():
        day, clock = first.cast(pl.Datetime("us")) if first.dtype == pl.Date else first, parts[1:]
    else:
        split = [pl.Series([1] * frame.height, dtype=pl.Int64)] if len(parts) == 2 else []
        calendar = pl.DataFrame(dict(zip("ymd", [*parts, *split], strict=False))).cast(pl.Int64, strict=False)
        written = pl.concat_str("y", "m", "d", separator="-")
        day = calendar.select(written.str.to_date("%Y-%m-%d", strict=False)).to_series()
        day, clock = day.cast(pl.Datetime("us")), parts[3:]
    for part, unit in zip(clock, _CLOCK_UNITS, strict=False):
        seconds = _seconds_of(part) if part.dtype.is_temporal() else part.cast(pl.Float64) * unit
        day = day + (seconds * 1e6).round().cast(pl.Int64).cast(pl.Duration("us"))
    return day.alias(names[0])


def _iso_dates(written: pl.Series) -> pl.Series:
    """ISO dates, which pandas leaves as text, can be read in one way only. Any other text is returned as it is."""
    padded = written.str.replace("T", " ").str.replace(r"^.{10}$", "${0} 00:00").str.replace(r"^.{16}$", "${0}:00")
    dates = padded.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", time_unit="us", strict=False)
    return dates if dates.null_count() == written.null_count() and written.str.contains(r"^\d{4}-").all() else written


def _seconds_of(clock: pl.Series) -> pl.Series:
    return clock.cast(pl.Duration("ns")).cast(pl.Int64) / 1e9


def _overnight(seconds: pl.Series) -> pl.Series:
    """Times of day, with the morning after the evening if the rows begin in the evening and run through midnight."""
    known, day = seconds.drop_nulls().to_numpy(), DAY
    if len(known) < 3 or known.min() < 0 or known.max() >= day or (fall := -np.diff(known).min()) <= day / 2:
        return seconds
    ordered = np.unique(known)
    pause = int(np.diff(ordered).argmax())
    morning, evening = ordered[pause : pause + 2]
    is_overnight = known[0] >= evening and day - fall < evening - morning
    return seconds + day * (seconds <= morning).cast(pl.Float64) if is_overnight else seconds


def groups(frame: pl.DataFrame, by: Sequence[str]) -> dict[str, np.ndarray]:
    """Each group's row positions, keyed by its labels as text, in order of first appearance."""
    if not by:
        return {"": np.arange(frame.height)}
    keys = group_keys(frame, by).to_frame().with_row_index("row")
    grouped = keys.group_by("key", maintain_order=True).agg("row")
    return {key: rows.to_numpy().astype(np.intp) for key, rows in zip(*grouped, strict=True)}


def group_keys(frame: pl.DataFrame, by: Sequence[str]) -> pl.Series:
    """Each row's group: its labels as one text."""
    labels = [label_text(frame[name]).fill_null("") for name in by] or [pl.repeat("", frame.height, eager=True)]
    if len(labels) > 1:
        labels = [_quoted_if_ambiguous(label) for label in labels]
    return pl.select(pl.concat_str(labels, separator=" / ").alias("key")).to_series()


def _quoted_if_ambiguous(labels: pl.Series) -> pl.Series:
    """So that ("N / E", "1") and ("N", "E / 1") have different keys. Quotes inside are doubled, as in CSV."""
    is_ambiguous = labels.str.contains(r'(^| )/( |$)|^"')
    if not is_ambiguous.any():
        return labels
    return ('"' + labels.str.replace_all('"', '""', literal=True) + '"').zip_with(is_ambiguous, labels)


def label_text(column: pl.Series) -> pl.Series:
    """A column as labels. 3 and 3.0 are one label, since a gap turns pandas' integers into floats."""
    text = column.cast(pl.String)
    return text.str.strip_suffix(".0") if column.dtype.is_float() else text


def split_series(frame: pl.DataFrame, time: Sequence[str], by: Sequence[str]) -> list[Series]:
    """The table's series. Without time columns the rows are taken as evenly spaced, in their order."""
    grouped = groups(frame, by)
    if not time:
        return [Series(key, rows, np.arange(float(len(rows)))) for key, rows in grouped.items() if len(rows)]
    stamp = stamps(frame, time)
    known = stamp.is_not_null().to_numpy()
    ticks, per_second, wall = stamp.to_physical().fill_null(0).to_numpy(), 1.0, None
    if isinstance(stamp.dtype, pl.Datetime):
        per_second = {"ms": 1e3, "us": 1e6, "ns": 1e9}[stamp.dtype.time_unit]
        wall = stamp.dt.replace_time_zone(None).to_physical().fill_null(0).to_numpy() / per_second
    found = []
    for key, rows in grouped.items():
        rows = rows[known[rows]]
        rows = rows[np.argsort(ticks[rows], kind="stable")]
        if len(rows):
            elapsed = (ticks[rows] - ticks[rows[0]]) / per_second
            found.append(Series(key, rows, elapsed, None if wall is None else wall[rows]))
    return found


def usual_step(steps: np.ndarray) -> tuple[float, bool]:
    """The step between stamps, and whether nearly all steps are multiples of it."""
    steps = steps[steps > 0]
    if not len(steps):
        return 1.0, False
    steps = np.sort(thinned(steps, 10_000, odd=True))
    short = steps[len(steps) // 4]
    near = steps[np.abs(steps - short) <= 2 * JITTER * short]
    step = float(near[len(near) // 2])
    # Far beyond the step its own error adds up, and any length counts as a multiple.
    fits = (np.abs(steps / step - np.round(steps / step)) <= JITTER) & (steps > step / 2) | (steps > 20 * step)
    if fits.mean() >= ON_SCHEDULE:
        return step, True
    return float(steps[len(steps) // 2]), False


def stretches(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Start and stop (exclusive) of each run of True."""
    padded = np.concatenate([[False], mask, [False]])
    edges = np.flatnonzero(padded[1:] != padded[:-1])
    return edges[::2], edges[1::2]
