"""Which period and which series a file covers."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

import numpy as np
import polars as pl

from tabwash.core import clock, text, time_text
from tabwash.core.messages import msg
from tabwash.core.records import Record
from tabwash.core.table import Table
from tabwash.detect.batch.breakage import LEAST_ROWS, NOTICEABLE, Change

# A series that covers less than this share of what it should is cut short.
COVERED = 0.75
# Files that arrive by period are in order of time, but for a few rows.
IN_ORDER = 0.9


class Coverage(Record):
    # By series, in seconds on the wall clock. Only a log tells its series apart.
    spans: dict[str, tuple[float, float]]
    # By series, the columns that it has readings of.
    measured: dict[str, list[str]]
    step: float
    # When readings usually begin and end, in seconds since midnight; None for less than two days.
    day: tuple[float, float] | None
    ends_with_day: bool

    @property
    def period(self) -> tuple[float, float]:
        return min(span[0] for span in self.spans.values()), max(span[1] for span in self.spans.values())


def wall_clock(table: Table) -> pl.Series | None:
    stamps = table.stamps
    if stamps is None or stamps.dtype != pl.Datetime:
        return None
    return (stamps.dt.replace_time_zone(None).dt.epoch("ms") / 1000).alias("wall")


def series_summary(table: Table, is_log: bool, numbers: Sequence[str], fitted: Coverage | None) -> pl.DataFrame | None:
    """For each series: its first and last time, its rows, those in the fitted period, and each column's readings."""
    if (wall := wall_clock(table)) is None:
        return None
    keys = clock.group_keys(table.frame, table.by if is_log else [])
    known = [table.frame[name].is_not_null().alias(f"c{at}") for at, name in enumerate(numbers) if name in table.frame]
    start, end = (_of_series(fitted.spans if fitted else {}, at) for at in (0, 1))
    rows = pl.DataFrame([keys.alias("key"), wall, *known]).drop_nulls("wall")
    rows, times = rows.with_columns(seen=pl.col("wall").is_between(start, end)), pl.col("wall")
    return rows.group_by("key").agg(pl.col("seen", r"^c\d+$").sum(), first=times.min(), last=times.max(), rows=pl.len())


def _of_series(spans: dict[str, tuple[float, float]], at: int) -> pl.Expr:
    """The start or the end of each line's series in the fitted file."""
    ends = {key: span[at] for key, span in spans.items()}
    return pl.col("key").replace_strict(ends, default=None, return_dtype=pl.Float64)


def merged(summaries: pl.DataFrame) -> pl.DataFrame:
    by_series = summaries.group_by("key").agg(
        pl.col("first").min(), pl.col("last").max(), pl.exclude("first", "last").sum()
    )
    return by_series.sort("key")


def learn_coverage(table: Table, is_log: bool) -> Coverage | None:
    summary, stamps = series_summary(table, is_log, table.numbers if is_log else [], None), wall_clock(table)
    if summary is None or stamps is None or summary.is_empty():
        return None
    wall, summary = stamps.drop_nulls().to_numpy(), summary.sort("key")
    steps = np.diff(wall)
    if not is_log and max((steps >= 0).sum(), (steps <= 0).sum()) < IN_ORDER * len(steps):
        # Such as dates of birth, which every file has again.
        return None
    spans = {key: (first, last) for key, first, last in summary.select("key", "first", "last").rows()}
    if not is_log:
        return Coverage(spans, {}, 0.0, None, False)
    measured = {
        series["key"]: [name for at, name in enumerate(table.numbers) if 2 * series[f"c{at}"] > series["rows"]]
        for series in summary.iter_rows(named=True)
    }
    longest = max(table.series, key=lambda series: len(series.rows))
    step = clock.usual_step(np.diff(longest.seconds))[0]
    days = pl.DataFrame({"day": wall // clock.DAY, "clock": wall % clock.DAY}).group_by("day")
    opens, closes = days.agg(opens=pl.col("clock").min(), closes=pl.col("clock").max()).drop("day").median().row(0)
    day = (opens, closes) if np.ptp(wall) >= 2 * clock.DAY - step and closes > opens else None
    return Coverage(spans, measured, step, day, bool(wall.max() % clock.DAY >= closes - step / 2))


def days_held(table: Table, names: Sequence[str]) -> dict[str, int]:
    """The columns that have one value a day, as a weekday or a day's rate has, and the most days that they kept it."""
    if (wall := wall_clock(table)) is None:
        return {}
    days = (wall // clock.DAY).to_numpy()
    order = np.argsort(days)[: wall.count()]
    same_day = np.diff(days[order]) == 0
    if same_day.sum() < len(order) / 2:
        return {}
    held = {}
    for name in names:
        column = table.frame[name][order]
        changes = column[1:].ne_missing(column[:-1]).to_numpy()
        if not changes[same_day].any():
            held[name] = int(np.bincount(np.append(0, changes[~same_day]).cumsum()).max())
    return held


def is_in_season(then: Coverage | None, wall: np.ndarray) -> bool:
    """Whether a file begins within a week of the fitted one, or that has seen all seasons."""
    if then is None or not len(wall):
        return False
    start, end = then.period
    return bool(end - start > 0.9 * clock.YEAR or start <= wall.min() <= end + 7 * clock.DAY)


def seen_before(then: Coverage, now: pl.DataFrame, has_same_size: bool) -> Change | None:
    # The last stamp of one file is often the first of the next, and a day's rows may be split between two.
    again = now.filter(pl.col("first") < _of_series(then.spans, 1))
    if not (share := float(again["seen"].sum()) / float(now["rows"].sum())):
        return None
    start, end = then.period
    reason = msg(
        "{share} of the rows lie in a period that the fitted file had already, {first} to {last}",
        share=text.percent(share),
        first=_time(start),
        last=_time(end),
    )
    # Staff by the date of hiring, or members by that of joining, are sent whole each time.
    is_register = not then.measured and end - start > 2 * clock.YEAR
    is_resent = has_same_size and now["last"].max() == end
    return Change("seen", reason, share >= 0.5 and (is_resent or not is_register), 2 * share)


def series_changes(then: Coverage, now: pl.DataFrame, numbers: Sequence[str]) -> Iterator[tuple[str | None, Change]]:
    """Series that are missing, dead in a column or cut short. Each change names its column, if it has one."""
    if not then.measured:
        return
    start, end = then.period
    alive = {
        key for key, (_, last) in then.spans.items() if end - last <= max(2 * then.step, NOTICEABLE**2 * (end - start))
    }
    first, last = now.select(pl.col("first").min(), pl.col("last").max()).row(0)
    if missing := sorted(alive - set(now["key"])):
        reason = msg(
            "there are no rows of {series}, which reported until the end of the fitted file",
            series=text.listing(missing),
        )
        yield None, Change("missing", reason, last - first >= then.step or then.step >= clock.DAY, 2.0)
    if new := sorted(set(now["key"]) - set(then.spans)):
        yield None, Change("new", msg("the fitted file had no series {series}", series=text.listing(new)), False, 0.5)
    for at, name in ((at, name) for at, name in enumerate(numbers) if f"c{at}" in now):
        silent = now.filter(pl.col(f"c{at}") == 0, pl.col("rows") >= LEAST_ROWS)["key"]
        if len(silent) < now.height and (dead := [key for key in silent if name in then.measured.get(key, ())]):
            reason = msg("{column} has no reading at all in {series}", column=name, series=text.listing(dead))
            yield name, Change("dead", reason, score=2.0)
    early = now.filter(
        last - pl.col("last") > max((1 - COVERED) * (last - first), LEAST_ROWS * then.step), pl.col("key").is_in(alive)
    )
    if early.height:
        ends = [msg("{series} at {time}", series=key, time=_time(time)) for key, time in early["key", "last"].rows()]
        said = {"last": _time(last), "ends": text.listing(ends)}
        yield None, Change("short", msg("the file goes on to {last}, but the rows stop for {ends}", **said))
    elif _stops_in_mid_day(then, first, last):
        reason = msg("the file seems cut short: it begins with a day, but stops at {last}", last=_time(last))
        yield None, Change("short", reason)


def _stops_in_mid_day(then: Coverage, first: float, last: float) -> bool:
    """A file that begins when the day does is a delivery of whole days, unless it is the first of the hourly ones."""
    if then.day is None or last - first <= clock.HOUR:
        return False
    opens, closes = then.day
    is_one_day = first // clock.DAY == last // clock.DAY
    covered = (last % clock.DAY - opens) / (closes - opens)
    # A logger that stamps the end of each period closes its day at midnight.
    ends_at_midnight = not is_one_day and last % clock.DAY <= then.step
    return (
        first % clock.DAY <= opens + then.step
        and covered < COVERED
        and (is_one_day or then.ends_with_day)
        and not ends_at_midnight
    )


def _time(wall: float) -> str:
    return time_text.moment(datetime(1970, 1, 1) + timedelta(seconds=wall))
