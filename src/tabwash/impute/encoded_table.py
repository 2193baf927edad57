"""A table as the default imputer works on it: one array of floats per column, in time order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tabwash.core.clock import DAY
from tabwash.core.table import Table
from tabwash.core.timeline import Timeline, interpolated
from tabwash.impute.auto.gap_regression import SEASONS
from tabwash.impute.codings import AngleCoding, Coding, NumberCoding

# The stored names of the columns that hold the calendar's phases.
SEASON_NAMES = {season: f"phase:{season:.0f}" for season in SEASONS}
PHASE = AngleCoding(turn=360.0, median=0.0, low=0.0, high=360.0, places=None)


@dataclass(frozen=True, eq=False)
class EncodedTable:
    codings: dict[str, Coding]
    values: dict[str, np.ndarray]
    height: int
    # For series: where they lie, the usual time between rows, and the cycles to look for.
    timeline: Timeline | None
    step: float
    seasons: Sequence[float]

    @classmethod
    def of(
        cls, table: Table, codings: Mapping[str, Coding], timeline: Timeline | None = None, step: float = 1.0
    ) -> "EncodedTable":
        order = slice(None) if timeline is None else timeline.order
        values = {name: coding.read(table, name)[order] for name, coding in codings.items()}
        return cls(dict(codings), values, table.height, timeline, step, [])

    def with_seasons(self, seasons: Sequence[float]) -> "EncodedTable":
        """The sheet with the phase of each calendar season as one more column."""
        wall = self.timeline.wall if self.timeline else None
        named = {SEASON_NAMES[season]: season for season in seasons if season in SEASON_NAMES}
        # 1970 began on a Thursday.
        phases = {
            name: np.full(self.height, np.nan) if wall is None else (wall + 3 * DAY) % season * (PHASE.turn / season)
            for name, season in named.items()
            if name not in self.codings
        }
        codings = self.codings | dict.fromkeys(phases, PHASE)
        return replace(self, codings=codings, values=self.values | phases, seasons=seasons)

    def select(self, names: Sequence[str]) -> "EncodedTable":
        return replace(self, codings={n: self.codings[n] for n in names}, values={n: self.values[n] for n in names})

    def without(self, cells: Mapping[str, np.ndarray]) -> "EncodedTable":
        """The sheet with gaps at these positions."""
        values = dict(self.values)
        for name in (name for name in values if len(cells.get(name, ()))):
            values[name] = values[name].copy()
            values[name][cells[name]] = np.nan
        return replace(self, values=values)

    def positions(self, rows: np.ndarray) -> np.ndarray:
        """The positions of these rows of the table, ascending."""
        return np.sort(self._positions[rows]) if self.timeline and len(rows) else rows

    @cached_property
    def _positions(self) -> np.ndarray:
        positions = np.arange(self.height)
        if self.timeline:
            positions[self.timeline.order] = np.arange(self.height)
        return positions

    def prepared(self) -> "EncodedTable":
        """The sheet with its running totals in place, so that threads do not each compute them."""
        _ = self.sums
        return self

    @cached_property
    def names(self) -> list[str]:
        return list(self.codings)

    @cached_property
    def place(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self.codings)}

    @cached_property
    def owners(self) -> np.ndarray:
        """For each coordinate, its column's position."""
        return np.repeat(np.arange(len(self.codings)), [coding.width for coding in self.codings.values()])

    @cached_property
    def starts(self) -> np.ndarray:
        """Each column's first coordinate."""
        return np.flatnonzero(np.diff(self.owners, prepend=-1))

    def block(self, name: str) -> slice:
        start = int(self.starts[self.place[name]])
        return slice(start, start + self.codings[name].width)

    def rows(self, cells: np.ndarray) -> np.ndarray:
        """(cells, columns): the values."""
        return np.array([values[cells] for values in self.values.values()]).reshape(len(self.values), len(cells)).T

    def encode(self, rows: np.ndarray) -> np.ndarray:
        """(rows, coordinates), from `rows`."""
        points = np.empty((len(rows), len(self.owners)))
        # Column by column would be plainer, but wide tables spend most of their time here.
        places, starts, floor, ceiling, centre, scale = self._plain_numbers
        points[:, starts] = (np.clip(rows[:, places], floor, ceiling) - centre) / scale
        for place, (name, coding) in enumerate(self.codings.items()):
            if coding.width > 1 or not isinstance(coding, NumberCoding):
                points[:, self.block(name)] = coding.encode(rows[:, place])
        return points

    def without_gross(self, rows: np.ndarray) -> np.ndarray:
        """`rows` with gaps for the values beyond what models are shown, which would teach them nothing true."""
        places, _, floor, ceiling, _, _ = self._plain_numbers
        sound = rows.copy()
        sound[:, places] = np.where((rows[:, places] < floor) | (rows[:, places] > ceiling), np.nan, rows[:, places])
        return sound

    @cached_property
    def _plain_numbers(self) -> tuple[np.ndarray, ...]:
        numbers = {at: one for at, one in enumerate(self.codings.values()) if isinstance(one, NumberCoding)}
        places = np.array(list(numbers), dtype=np.intp)
        facts = np.reshape([(one.floor, one.ceiling, one.centre, one.scale) for one in numbers.values()], (-1, 4))
        return places, self.starts[places], *facts.T

    @cached_property
    def sensors(self) -> list[str]:
        return [name for name, coding in self.codings.items() if isinstance(coding, NumberCoding)]

    @cached_property
    def sums(self) -> dict[str, np.ndarray]:
        """Running totals, from zero, of each standardised sensor with straight lines across its gaps."""
        sums: dict[str, np.ndarray] = {}
        if self.timeline is None:
            return sums
        for name in self.sensors:
            values = interpolated(self.codings[name].target(self.values[name])[:, 0], self.timeline)
            sums[name] = np.zeros(self.height + 1)
            np.cumsum(values, out=sums[name][1:])
        return sums
