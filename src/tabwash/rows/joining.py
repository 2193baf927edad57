"""Loggers with different clocks and rates side by side: a nearest-stamp outer join that changes no value."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import NamedTuple

import numpy as np
import polars as pl

from tabwash.core import clock, text, time_text
from tabwash.core.errors import InputError
from tabwash.core.marks import Cells
from tabwash.core.messages import msg
from tabwash.core.table import Table
from tabwash.numerics import repeats

_MICROSECONDS = 1e6
# A logger is slower than the table if its step is this many rows.
SLOWER = 1.5


class Log(NamedTuple):
    # The file's.
    name: str
    table: pl.DataFrame
    time: list[str]
    by: list[str]


@dataclass(frozen=True, eq=False)
class Joined:
    # One time column, the groups, and then each log's other columns. Oldest first; rows without a time come last.
    table: pl.DataFrame
    time: list[str]
    by: list[str]
    # For each log, its columns' names in the table, and the table's row for each of its own.
    names: list[dict[str, str]]
    rows: list[np.ndarray]
    # The blanks between a slower logger's readings, which are no gaps, by a message on why.
    not_due: dict[str, Cells]
    assumptions: list[str]


def side_by_side(logs: Sequence[Log], names: Sequence[Mapping[str, str]] | None = None) -> Joined:
    """Move each reading to the nearest stamp of the fastest logger. `names` are those of an earlier join.

    >>> a, b = pl.DataFrame({"t": [0, 10, 20], "x": [1, 2, 3]}), pl.DataFrame({"t": [1, 21], "x": [7, 8]})
    >>> side_by_side([Log("a.csv", a, ["t"], []), Log("b.csv", b, ["t"], [])]).table.to_dict(as_series=False)
    {'t': [0, 10, 20], 'x_a': [1, 2, 3], 'x_b': [7, None, 8]}
    """
    _check(logs)
    logs, places = zip(*map(_without_copies, logs), strict=True)
    time, by = logs[0].time[0] if len(logs[0].time) == 1 else "time", logs[0].by
    stamps, assumptions = _on_one_clock(logs)
    clocks = [_Clock.of(log, stamp, by) for log, stamp in zip(logs, stamps, strict=True)]
    # Of equally fast loggers the first leads.
    lead = next(own for own in clocks if own.step <= 1.01 * min(other.step for other in clocks))
    moved = [own.on(lead) for own in clocks]
    grid, rows = _outer_join([_keys(log, place, moved[place], by) for place, log in enumerate(logs)])
    new_names = _names(logs, {time, *by}, names)
    columns = [_time_column(grid["tick"], stamps, logs).alias(time)]
    columns += [_merged([log.table[name] for log in logs], rows, grid.height) for name in by]
    not_due: dict[str, Cells] = {}
    for place, (log, own) in enumerate(zip(logs, clocks, strict=True)):
        source = pl.repeat(None, grid.height, dtype=pl.Int64, eager=True).scatter(rows[place], range(log.table.height))
        columns += [log.table[old].gather(source).alias(new) for old, new in new_names[place].items()]
        not_due |= {why: dict.fromkeys(new_names[place].values(), idle) for why, idle in _idle(grid, source, own, lead)}
        meets = bool(np.isin(rows[place], rows[clocks.index(lead)]).any())
        assumptions += _remarks(own, lead, moved[place], len(places[place]) - log.table.height, meets)
    rows = [joined[kept] for joined, kept in zip(rows, places, strict=True)]
    return Joined(pl.DataFrame(columns), [time], by, new_names, rows, not_due, assumptions)


@dataclass(frozen=True, eq=False)
class _Clock:
    file: str
    # Microseconds since 1970, which a float holds exactly until 2255, or the time's own numbers.
    ticks: np.ndarray
    is_dated: bool
    groups: dict[str, np.ndarray]
    step: float

    @classmethod
    def of(cls, log: Log, stamps: pl.Series, by: list[str]) -> "_Clock":
        ticks, groups = stamps.to_physical().cast(pl.Float64).to_numpy(), clock.groups(log.table, by)
        steps = np.concatenate([np.diff(np.sort(ticks[rows])) for rows in groups.values()])
        step = clock.usual_step(steps)[0] if (steps > 0).any() else np.inf
        return cls(log.name, ticks, stamps.dtype == pl.Datetime, groups, step)

    def on(self, lead: "_Clock") -> np.ndarray:
        moved = self.ticks.copy()
        for key, rows in self.groups.items():
            if self is not lead and key in lead.groups:
                moved[rows] = _snapped(self.ticks[rows], lead.ticks[lead.groups[key]])
        return moved

    def length(self, ticks: float) -> str:
        return time_text.duration(ticks / _MICROSECONDS) if self.is_dated else text.about(ticks)


def _check(logs: Sequence[Log]) -> None:
    for log in logs:
        if not log.time:
            raise InputError(f"--join needs a time in each file, and found none in {log.name}. Name it with --time.")
        if set(log.by) != set(logs[0].by):
            own, first = (text.listing(one.by) or "nothing" for one in (log, logs[0]))
            raise InputError(
                f"--join: the series of {logs[0].name} are told apart by {first}, but those of {log.name} by {own}. "
                "Give the files the same group columns, and name them with --by."
            )


def _without_copies(log: Log) -> tuple[Log, np.ndarray]:
    """The log without the rows that overlapping downloads repeat exactly, and where each of its rows now is."""
    table = Table(log.table, {}, log.time, log.by)
    is_copy = repeats.copies(table, [column.name for column in log.table if column.dtype.is_numeric()])
    rows, original = table.timeline.rows, np.arange(table.height)
    if is_copy.any():
        content = log.table.hash_rows().to_numpy()[rows]
        is_copy[1:] &= content[1:] == content[:-1]
        original[rows] = rows[np.flatnonzero(~is_copy)][np.cumsum(~is_copy) - 1]
    is_kept = original == np.arange(table.height)
    return log._replace(table=log.table.filter(is_kept)), (np.cumsum(is_kept) - 1)[original]


def _on_one_clock(logs: Sequence[Log]) -> tuple[list[pl.Series], list[str]]:
    """Each log's stamps, in the first time zone that any of them states."""
    stamps = [clock.stamps(log.table, log.time) for log in logs]
    dated = [log.name for log, stamp in zip(logs, stamps, strict=True) if stamp.dtype == pl.Datetime]
    if not dated:
        return stamps, []
    if undated := [log.name for log, stamp in zip(logs, stamps, strict=True) if stamp.dtype != pl.Datetime]:
        raise InputError(f"--join: the time of {dated[0]} has dates, but that of {undated[0]} has none. Check --time.")
    zones = [getattr(stamp.dtype, "time_zone", None) for stamp in stamps]
    zone = next(filter(None, zones), None)
    stamps, assumptions = [stamp.dt.cast_time_unit("us") for stamp in stamps], list[str]()
    for place, log in enumerate(logs):
        if zone and zones[place]:
            stamps[place] = stamps[place].dt.convert_time_zone(zone)
        elif zone:
            # In the hour that the clocks repeat, a stamp's second occurrence is the later moment.
            which = pl.select(
                pl.when(stamps[place].is_first_distinct()).then(pl.lit("earliest")).otherwise(pl.lit("latest"))
            )
            stamps[place] = stamps[place].dt.replace_time_zone(zone, ambiguous=which.to_series(), non_existent="null")
            note = msg(
                "The times of {file} state no offset, and are taken as those of {zone}.", file=log.name, zone=zone
            )
            assumptions.append(note)
    return stamps, assumptions


def _snapped(ticks: np.ndarray, lead: np.ndarray) -> np.ndarray:
    """The nearest of the lead's stamps, whose schedule goes on through its pauses and past its ends."""
    lead = np.unique(lead[~np.isnan(lead)])
    if len(lead) < 2:
        return ticks
    step, is_regular = clock.usual_step(np.diff(lead))
    after = np.searchsorted(lead, ticks).clip(1, len(lead) - 1)
    # Half-way readings all go the same way, or two would meet.
    nearest = np.where(ticks - lead[after - 1] <= lead[after] - ticks, lead[after - 1], lead[after])
    steps_off = np.ceil((ticks - nearest) / step - 0.5)
    # A clock that jitters leaves a little more than a step between some stamps.
    steps_off[(lead[after] - lead[after - 1] < SLOWER * step) & (ticks > lead[0]) & (ticks < lead[-1])] = 0
    target = nearest + steps_off * step if is_regular else np.where(steps_off == 0, nearest, ticks)
    # Where two different stamps want one place the nearer has it, and the other keeps its own time.
    claims = pl.DataFrame({"own": ticks, "target": target, "away": np.abs(ticks - target)})
    winner = claims.select(pl.col("own").sort_by("away", "own").first().over("target"))
    return np.where(winner.to_series().to_numpy() == ticks, target, ticks)


def _keys(log: Log, place: int, ticks: np.ndarray, by: list[str]) -> pl.DataFrame:
    """What identifies a row of the joined table. A repeated stamp keeps all its rows, and a blank one joins nothing."""
    labels = {f"by{nth}": clock.label_text(log.table[name]) for nth, name in enumerate(by)}
    keys = pl.DataFrame({"tick": pl.Series(ticks, nan_to_null=True).round(9), **labels})
    alone = pl.when(pl.col("tick").is_null()).then(pl.lit(place))
    return keys.with_columns(nth=pl.int_range(pl.len()).over(keys.columns), alone=alone)


def _outer_join(keys: list[pl.DataFrame]) -> tuple[pl.DataFrame, list[np.ndarray]]:
    """The distinct keys in time order, and each frame's rows among them."""
    grid = pl.concat(keys).unique(maintain_order=True).sort("tick", "nth", nulls_last=True, maintain_order=True)
    numbered = grid.with_row_index("row")
    found = (own.join(numbered, grid.columns, how="left", nulls_equal=True, maintain_order="left") for own in keys)
    return grid, [own["row"].to_numpy().astype(np.intp) for own in found]


def _names(logs: Sequence[Log], keys: set[str], pinned: Sequence[Mapping[str, str]] | None) -> list[dict[str, str]]:
    """A name that several logs have gets each file's stem."""
    own = [[name for name in log.table.columns if name not in (*log.time, *log.by)] for log in logs]
    uses = Counter([*keys, *(name for some in own for name in some)])
    stems = [PurePath(log.name).name.split(".")[0] for log in logs]
    taken = keys | {new for some in pinned or [] for new in some.values()}
    found = []
    for place, some in enumerate(own):
        stem = stems[place] if stems.count(stems[place]) == 1 else str(place + 1)
        names = {}
        for name in some:
            if not (new := pinned[place].get(name) if pinned else None):
                new = name if uses[name] == 1 else f"{name}_{stem}"
                while new in taken or (new != name and new in uses):
                    new += "_"
            taken.add(new)
            names[name] = new
        found.append(names)
    return found


def _time_column(ticks: pl.Series, stamps: list[pl.Series], logs: Sequence[Log]) -> pl.Series:
    """In the type that all the logs' times have, if they have one."""
    dtypes = {log.table[name].dtype for log in logs for name in log.time}
    if stamps[0].dtype == pl.Datetime:
        moments = ticks.round().cast(pl.Int64).cast(stamps[0].dtype)
        return moments.dt.date() if dtypes == {pl.Date} else moments
    if dtypes <= {pl.Time(), pl.Duration("ms"), pl.Duration("us"), pl.Duration("ns")}:
        elapsed = (ticks * 1e9).round().cast(pl.Int64)
        return (elapsed % (clock.DAY * 10**9)).cast(pl.Time) if dtypes == {pl.Time} else elapsed.cast(pl.Duration("ns"))
    return ticks.cast(pl.Int64) if all(dtype.is_integer() for dtype in dtypes) else ticks


def _merged(columns: list[pl.Series], rows: list[np.ndarray], height: int) -> pl.Series:
    """A group column, with each row's label from a log that has the row."""
    if len({column.dtype for column in columns}) > 1:
        columns = [clock.label_text(column) for column in columns]
    source = np.empty(height, dtype=np.intp)
    source[np.concatenate(rows)] = np.arange(sum(map(len, rows)))
    return pl.concat(columns).gather(source)


def _idle(grid: pl.DataFrame, source: pl.Series, own: _Clock, lead: _Clock) -> Iterator[tuple[str, np.ndarray]]:
    """The rows at which nothing was expected of a logger, with why. `source` is null where it has no row."""
    if len(spare := np.flatnonzero((grid["nth"] > 0) & source.is_null())):
        yield msg("the row is there only because another file than {file} repeats a time", file=own.file), spare
    if SLOWER * lead.step <= own.step < np.inf:
        why = msg("{file} is read only every {step}", file=own.file, step=own.length(own.step))
        yield why, _between_readings(grid, source, own.step)


def _between_readings(grid: pl.DataFrame, source: pl.Series, step: float) -> np.ndarray:
    """The rows at which a logger was not due. Where it missed a reading, the rows nearest to that are true gaps."""
    by = [pl.col(name) for name in grid.columns if name.startswith("by")] or [pl.lit(0)]
    read = pl.when(pl.lit(source).is_not_null()).then("tick")
    last = pl.coalesce(read.forward_fill().over(by), read.backward_fill().over(by))
    steps = (pl.col("tick") - last) / step
    row_step = pl.col("tick").diff().over(by).filter(pl.col("tick").diff().over(by) > 0).median() / step
    is_due = (steps.round() != 0) & ((steps - steps.round()).abs() < row_step / 2)
    return np.flatnonzero(grid.select(pl.lit(source).is_null() & ~is_due.fill_null(False)).to_series())


def _remarks(own: _Clock, lead: _Clock, moved: np.ndarray, copies: int, meets: bool) -> Iterator[str]:
    files = {"file": own.file, "lead": lead.file}
    if shift := np.nanmax(np.abs(moved - own.ticks), initial=0):
        yield msg(
            "The readings of {file} stand at the nearest stamps of {lead}, at most {shift} from their own.",
            shift=own.length(shift),
            **files,
        )
    if copies:
        yield msg(
            "{file} holds {rows} twice, as overlapping downloads do. The joined table has them once.",
            file=own.file,
            rows=text.count(copies, "row"),
        )
    if not meets:
        yield msg("No reading of {file} meets one of {lead}. Without --join, files are stacked instead.", **files)
