from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from tabwash.base.detector import without_bad
from tabwash.base.step import Scope
from tabwash.core import time_text
from tabwash.core.parameters import Positive
from tabwash.core.table import Table
from tabwash.detect.bases.cell_detector import CellDetector, Cells
from tabwash.detect.bases.drift import FollowsDrift
from tabwash.detect.cells.in_row import fit_row_check
from tabwash.detect.cells.temporal.in_time import TimeCheck, fit_time_check


class AutoCells(CellDetector, FollowsDrift):
    """Flag values that the rest of their row, or their neighbours in time, do not predict.

    In a table, each number is predicted from its row by a Gaussian model of the unskewed columns. The worst cell
    of a row is hidden, so that it does not cast blame on the others, and is then measured against the errors made
    in similar rows. A number that a key confines, as a product does its price, is judged among that key's rows.
    With `time`, a column whose neighbouring readings resemble each other is searched for spikes
    instead, series by series.

    Row: the model learns from up to 3,000 rows, categories included, and stores only averages of five. Up to four cells
    of a row are hidden in turn, and the 40 most similar rows correct for curved relations. The score rises if a moved
    decimal point mends the value, and falls on a long tail, in a large table, and where several cells of the row are
    odd. A key needs three rows in the file at hand; with fewer, any value in the fitted keys' range passes. No zero is
    flagged where 3% of the column is zero, and no standard size for being rare. Codes and counters are not judged.
    An amount, or a size with a heavy tail, that its row says little of may be up to 50 times the expected one; on a
    statement of money in and out, up to 1,000 times the median. A running balance vouches for the amounts that move
    it. Apart from keys, balances and `drift`, a row is judged the same alone or in any batch.

    Formula: sums, differences and products with whole powers up to 3 that 92% of the rows obey are found among up to 80
    columns. A row that misses by more than rounding gets one finding, on the cell whose repair leaves the most ordinary
    row. No action changes a row that obeys, and its parts are flagged only if they are absurd. Where an input is
    missing or all parts are 0, the result is held against its own column alone.

    Spike: one to three readings that pass both flanks, so steps and ramps are none. The scale comes from the 24
    readings around, and widens with the time to the flanks. Strong seasons are taken off first. A peak that most days
    have within two hours of that time is no spike, nor is any direction of a wind that often swings round. A peak that
    related sensors share counts for less, and a shower is measured against other showers. In a short file the fitted
    noise fills in and a small peak passes; one or two readings are held against the fitted range.

    Parameters:
        k: How many local error scales from its expected value a cell must be. Lower finds more, right or wrong.

    >>> heights = [150 + row % 41 for row in range(200)]
    >>> weights = [height - 105 + row % 5 - 2 for row, height in enumerate(heights)]
    >>> people = pl.DataFrame({"height": [*heights, 182], "weight": [*weights, 53]})
    >>> AutoCells().fit(people).detect(people)["reason"].to_list()
    ['weight is 53; about 77 is expected at height 182']
    """

    k: Positive = 5.0

    takes = frozenset({"number", "category"})
    asks_quantities = True
    local = True
    routine = True
    yields_to_definite = True

    @property
    def scope(self) -> Scope:
        in_groups = bool(self.time_ or self.in_row_.peers) if hasattr(self, "in_row_") else bool(self.time)
        return "group" if in_groups else "row"

    def _fit_cells(self, table: Table) -> float:
        rng, sound = self._rng(), without_bad(table)
        self.in_time_ = fit_time_check(sound, table.numbers, rng) if table.time else TimeCheck([], {}, {})
        others = [name for name in table.numbers if name not in self.in_time_.habits]
        self.in_row_ = fit_row_check(sound, others, rng)
        self._fit_ranges(sound, self.in_row_.judged)
        return self.k

    def _judge(self, table: Table) -> Iterator[Cells]:
        sound, moved = self._sound(table)
        yield from self.in_row_.judge(sound, self.threshold_, self.k, self.n_jobs)
        if moved:
            # These are judged at their new level, by what this table shows of them.
            own = replace(without_bad(table), kinds=dict.fromkeys(moved, "number"))
            yield from fit_row_check(own, moved, self._rng()).judge(own, self.threshold_, self.k, self.n_jobs)
        if self.in_time_.habits:
            yield from self.in_time_.judge(without_bad(table), self.threshold_, self.n_jobs)

    def _learned(self) -> pl.DataFrame:
        checks = {}
        for names, model in self.in_row_.blocks:
            witnesses = self.in_row_.witnesses(names, model)
            for column, name in enumerate(names):
                checks[name] = "row", ", ".join(witnesses[other] for other in model.predictors(column))
        checks |= {equation.result: ("formula", str(equation)) for equation in self.in_row_.formulas.equations}
        for name, habits in self.in_time_.habits.items():
            cycle = [f"a cycle of {time_text.duration(habits.period)}"] if habits.period else []
            checks[name] = "time", ", ".join(["its neighbours", *cycle, *self.in_time_.partners[name]])
        numbers = (name for name, kind in self.kinds_.items() if kind == "number")
        rows = [(name, *checks.get(name, ("none", "too few values"))) for name in numbers]
        return pl.DataFrame(rows, schema=dict.fromkeys(["column", "check", "against"], pl.String), orient="row")
