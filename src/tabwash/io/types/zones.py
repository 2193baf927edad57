"""A named time zone that has the offsets that a file shows, since Polars cannot hold bare offsets."""

import datetime
import re
import zoneinfo
from collections.abc import Iterator, Sequence
from contextlib import suppress

import polars as pl

# Tried first, so that an offset gets the zone that most of its people would name.
_POPULOUS = (
    *("Europe/Berlin", "Europe/London", "Europe/Athens", "America/New_York", "America/Chicago", "America/Denver"),
    *("America/Los_Angeles", "Australia/Sydney", "Pacific/Auckland", "Asia/Kolkata", "Asia/Kathmandu", "Asia/Tehran"),
)
_MOST_CHANGES = 400  # of the offset, in order of time; more are many places and not one clock


def offset_seconds(written: str) -> int:
    """
    >>> offset_seconds("+05:30"), offset_seconds("-08"), offset_seconds("Z")
    (19800, -28800, 0)
    """
    digits = re.sub(r"\D", "", written).ljust(4, "0")
    return (-1 if written.startswith("-") else 1) * (3600 * int(digits[:2]) + 60 * int(digits[2:]))


def zone_of(instants: pl.Series, offsets: pl.Series) -> str | None:
    """A zone whose clock is ahead of UTC by these seconds at these instants. None if there is none."""
    known = pl.DataFrame({"at": instants.dt.epoch("s"), "offset": offsets}).drop_nulls()
    if known["offset"].n_unique() <= 1:
        hours, rest = divmod(known["offset"][0] if known.height else 0, 3600)
        if not rest and -12 <= hours <= 14:
            return f"Etc/GMT{-hours:+}" if hours else "UTC"
    offset = pl.col("offset")
    ends = known.sort("at").filter(offset.ne_missing(offset.shift()) | offset.ne_missing(offset.shift(-1)))
    if ends.height > 2 * _MOST_CHANGES:
        return None
    for name in _zones():
        # Python may know a zone that Polars does not.
        with suppress(pl.exceptions.ComputeError, zoneinfo.ZoneInfoNotFoundError):
            zone = zoneinfo.ZoneInfo(name)
            if all(_offset_at(zone, at) == seconds for at, seconds in ends.iter_rows()):
                local = pl.from_epoch(known["at"]).dt.replace_time_zone("UTC").dt.convert_time_zone(name)
                if (_offsets(local) == known["offset"]).all():
                    return name
    return None


def zone_named(instants: pl.Series, offset: str) -> str:
    """For instants that all have one offset; UTC if no place had it then."""
    return zone_of(instants, pl.repeat(offset_seconds(offset), len(instants), eager=True)) or "UTC"


def shared_zone(columns: Sequence[pl.Series]) -> str:
    """The zone in which all these zoned times keep their own clock, as a January and a July file do; or else UTC."""
    instants = pl.concat([column.dt.convert_time_zone("UTC").dt.cast_time_unit("us") for column in columns])
    return zone_of(instants, pl.concat(list(map(_offsets, columns)))) or "UTC"


def _zones() -> Iterator[str]:
    yield from _POPULOUS
    yield from sorted(name for name in zoneinfo.available_timezones() if "/" in name)


def _offset_at(zone: zoneinfo.ZoneInfo, at: int) -> float:
    moment = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC) + datetime.timedelta(seconds=at)
    return (moment.astimezone(zone).utcoffset() or datetime.timedelta()).total_seconds()


def _offsets(times: pl.Series) -> pl.Series:
    return (times.dt.base_utc_offset() + times.dt.dst_offset()).dt.total_seconds()
