"""What the neural imputers share: scaling, windows, and fills that stay in range and keep the decimals."""

from typing import NamedTuple

import numpy as np

from tabwash.base import Imputer, TimeStep
from tabwash.base.imputer import Estimates
from tabwash.core.errors import InputError, require
from tabwash.core.exhibits import Exhibit, LinesExhibit
from tabwash.core.messages import msg
from tabwash.core.records import Record, insist
from tabwash.core.table import Table
from tabwash.impute.neural.networks import Layers, Shapes
from tabwash.impute.neural.training import Trainer
from tabwash.impute.neural.windows import Batch, Windows
from tabwash.numerics import angles, robust


class NetworkColumn(Record):
    centre: float
    spread: float
    low: float
    high: float
    decimals: int | None
    # A full circle for directions, else 0.
    turn: float

    def __post_init__(self) -> None:
        insist(self.spread > 0 and self.low <= self.high and self.turn >= 0, "a column's scale")


class Schedule(NamedTuple):
    window: int
    units: int
    steps: int
    batch_size: int
    learning_rate: float


class RecurrentImputer(TimeStep, Imputer):
    takes = frozenset({"number"})

    def _schedule(self) -> Schedule:
        raise NotImplementedError

    def _shapes(self, columns: int) -> Shapes:
        """Every layer that is trained."""
        raise NotImplementedError

    def _train(self, trainer: Trainer) -> None:
        raise NotImplementedError

    def _predict(self, layers: Layers, batch: Batch) -> np.ndarray:
        raise NotImplementedError

    def _fit(self, table: Table) -> None:
        require("torch", "deep")
        known = {name: robust.known(table.values(name)) for name in table.columns if table.series}
        self.scales_ = {name: _scale(one, table.quantity(name).turn) for name, one in known.items() if len(one)}
        self.step_ = table.timeline.step
        self.weights_: dict[str, np.ndarray] = {}
        self.losses_: dict[str, np.ndarray] = {}
        if not self.scales_:
            return
        schedule = self._schedule()
        training = schedule.steps, schedule.batch_size, schedule.learning_rate
        trainer = Trainer(self._windows(table), self._shapes(len(self.scales_)), *training, self._rng())
        self._train(trainer)
        self.weights_ = trainer.weights()
        self.losses_ = {name: np.array(losses) for name, losses in trainer.losses.items()}
        if not all(np.isfinite(values).all() for values in self.weights_.values()):
            raise InputError(f"{self._name}'s training diverged. Lower its learning_rate.")

    def _windows(self, table: Table) -> Windows:
        centres, spreads = np.array([(scale.centre, scale.spread) for scale in self.scales_.values()]).T
        matrix = table.matrix(list(self.scales_))
        for column, scale in zip(matrix.T, self.scales_.values(), strict=True):
            for series in table.series if scale.turn else ():
                column[series.rows] = angles.unwrapped(column[series.rows], scale.turn)
        return Windows.of((matrix - centres) / spreads, table.timeline, self.step_, self._schedule().window)

    def _estimate(self, table: Table) -> Estimates:
        if not (self.scales_ and table.series):
            return {}
        if {name: values.shape for name, values in self.weights_.items()} != self._shapes(len(self.scales_)):
            raise InputError(f"{self._name}'s weights do not suit its parameters. Fit it again.")
        windows, layers = self._windows(table), Layers(self.weights_)
        filled = windows.fill(lambda batch: self._predict(layers, batch), 3 * self._schedule().units, "Filling")
        real, sizes = windows.rows >= 0, np.diff(windows.edges)
        estimates = {}
        for (name, scale), column in zip(self.scales_.items(), filled.T, strict=True):
            # The range seen at fit, widened by the series' own, since a level may have drifted.
            values, starts = np.where(real, table.values(name)[windows.rows], np.nan), windows.edges[:-1]
            low = np.fmin(np.fmin.reduceat(values, starts), scale.low).repeat(sizes)
            high = np.fmax(np.fmax.reduceat(values, starts), scale.high).repeat(sizes)
            fills = robust.to_decimals(scale.centre + scale.spread * column, scale.decimals)
            fills = angles.wrapped(fills, scale.turn, scale.low < 0) if scale.turn else np.clip(fills, low, high)
            estimates[name] = np.full(table.height, np.nan)
            estimates[name][windows.rows[real]] = fills[real]
        return estimates

    def _why_left(self, table: Table, name: str) -> str:
        return msg("the row has no time") if name in self.scales_ else msg("the column had no values to learn from")

    def _exhibits(self, table: Table) -> list[Exhibit]:
        titles = {name: msg("{method}: {loss} in training", method=self._name, loss=name) for name in self.losses_}
        return [
            LinesExhibit(titles[name], np.arange(1, len(losses) + 1), {name: losses}, msg("update"))
            for name, losses in self.losses_.items()
        ]


def _scale(values: np.ndarray, turn: float) -> NetworkColumn:
    # Winsorized, so that one wild reading does not flatten the rest.
    spread, low, high = robust.winsorized_std(values, 0.005), float(values.min()), float(values.max())
    return NetworkColumn(robust.centre(values), spread, low, high, robust.decimals(values), turn)
