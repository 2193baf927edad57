"""What a run has learned of single cells, kept by input row and handed to each step by position."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping

import numpy as np
import polars as pl

from tabwash.core import text
from tabwash.core.findings import Finding
from tabwash.core.marks import Cells, Marks
from tabwash.core.messages import msg
from tabwash.core.quantity import Quantity
from tabwash.io import Reading
from tabwash.numerics.asof import places_in

_Rows = defaultdict[str, list[np.ndarray]]
# Findings about the time or a whole column, or about a value that may be right, put no cell in doubt.
_WRONG = ("stuck", "fault")
_MAY_BE_REAL = ("event", "shift")
_OF_NO_CELL = ("code", "leak", "absent", "silence", "repeated", "order", "stray", "blank", "clock")


class CellMarks:
    def __init__(self, reading: Reading | None = None) -> None:
        """Without a reading, as on a new time grid, nothing is known yet."""
        self._states: defaultdict[str, _Rows] = defaultdict(lambda: defaultdict(list))
        self._meaningful: Mapping[str, Cells] = {}
        self._unfillable: Mapping[str, Cells] = {}
        if reading:
            self._meaningful = {msg("these cells held text"): _by_column(reading.emptied.filter("stray"))}
            self._unfillable = reading.unfillable

    def note_findings(self, findings: Iterable[Finding]) -> None:
        for found in findings:
            if found.column is None or found.kind in _OF_NO_CELL or found.verdict == "normal":
                continue
            if found.verdict or found.level == "error" or (found.kind in _WRONG and found.level == "suspect"):
                self._states["bad"][found.column].append(found.rows)
            elif found.level == "suspect":
                self._states["events" if found.kind in _MAY_BE_REAL else "suspect"][found.column].append(found.rows)

    def note_doubts(self, reading: Reading, findings: Iterable[Finding]) -> None:
        """A doubted code has one finding, which stands for every cell that holds it."""
        open_ones = {
            (found.column, found.value)
            for found in findings
            if found.verdict != "normal" and (found.verdict or found.level != "unusual")
        }
        for doubt in reading.profile.doubts:
            if (doubt.column, text.number(doubt.value)) in open_ones:
                rows = (reading.table[doubt.column].cast(pl.Float64) == doubt.value).arg_true()
                self._states["suspect"][doubt.column].append(rows.to_numpy().astype(np.intp))

    def note_changes(self, entries: pl.DataFrame, blanks_are_meant: bool) -> None:
        cells = entries.drop_nulls("row")
        for name, rows in _by_column(cells.filter(pl.col("action").is_in(["filled", "replaced", "clipped"]))).items():
            self._states["filled"][name].append(rows)
        if blanks_are_meant:
            why = msg("these cells were blanked as outliers")
            earlier, blanked = self._meaningful.get(why, {}), _by_column(cells.filter(action="blanked"))
            both = {name: np.union1d(rows, earlier.get(name, rows)) for name, rows in blanked.items()}
            self._meaningful = {**self._meaningful, why: {**earlier, **both}}

    def carried(self, origin: np.ndarray, sources: np.ndarray | None) -> "CellMarks":
        """For a new grid whose rows were at these positions, or -1, of a table with this origin. None for no rows."""
        if sources is None:
            return CellMarks()
        place = np.full(len(origin), -1)
        place[sources[sources >= 0]] = np.flatnonzero(sources >= 0)
        return self._moved(lambda rows: place[_places(origin, rows)])

    def at(self, origin: np.ndarray, quantities: Mapping[str, Quantity]) -> Marks:
        """For a table whose rows were these of the input."""
        here = self._moved(lambda rows: _places(origin, rows))
        states = {state: {name: rows for name, (rows,) in some.items()} for state, some in here._states.items()}
        return Marks(quantities, **states, meaningful=here._meaningful, unfillable=here._unfillable)

    def _moved(self, move: Callable[[np.ndarray], np.ndarray]) -> "CellMarks":
        new = CellMarks()
        for state, columns in self._states.items():
            new._states[state].update({name: [move(np.concatenate(parts))] for name, parts in columns.items()})
        new._meaningful, new._unfillable = (
            {why: {name: move(rows) for name, rows in cells.items()} for why, cells in reasons.items()}
            for reasons in (self._meaningful, self._unfillable)
        )
        return new


def _places(origin: np.ndarray, rows: np.ndarray) -> np.ndarray:
    places, here = places_in(origin, np.unique(rows))
    return places[here]


def _by_column(cells: pl.DataFrame) -> dict[str, np.ndarray]:
    parts = cells.select("row", "column").partition_by("column", as_dict=True)
    return {str(name): part["row"].to_numpy() for (name,), part in parts.items()}
