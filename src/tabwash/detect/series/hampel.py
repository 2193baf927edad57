from collections.abc import Iterator
from typing import Annotated

import numpy as np

from tabwash.base import TimeStep
from tabwash.core.messages import msg
from tabwash.core.parameters import NonNegative, Positive, Within
from tabwash.core.table import Table
from tabwash.detect.bases.cell_detector import CellDetector, Cells, Hit
from tabwash.detect.series.runs import readings_of
from tabwash.numerics import robust
from tabwash.numerics.track import Track


class Hampel(TimeStep, CellDetector):
    """Flag readings far from the median of their window, in units of its median absolute deviation.

    Pearson, Neuvo, Astola and Gabbouj (2016), "Generalized Hampel filters". The scale is 1.4826 times the
    window's MAD. That is zero or tiny in any quiet stretch, so it has a floor. Windows skip gaps, and are cut
    short at a series' ends.

    Parameters:
        window: The number of readings in a window, the one judged included.
        k: The limit, in scales.
        floor: The least scale, as a multiple of the series' usual scale at fit. With 0, the only floor is that one
            step of the last digit is never flagged.
        center: Centre the window on the reading. False uses only the reading and those before it.

    >>> Hampel().fit_predict([1, 2, 3, 4, 50, 6, 7, 8, 9]).tolist()
    [1, 1, 1, 1, -1, 1, 1, 1, 1]
    """

    window: Annotated[int, Within(3, 10_001)] = 11
    k: Positive = 3.0
    floor: NonNegative = 1.0
    center: bool = True

    kind = "spike"
    local = True

    def _fit_cells(self, table: Table) -> float:
        self.steps_ = {name: robust.resolution(table.values(name)) for name in table.columns}
        # The usual scale of each column. All series are measured in one pass, and a new one gets their median.
        self.states_: dict[str, float] = {}
        self.group_states_: dict[str, dict[str, float]] = {key: {} for key in table.timeline.keys}
        for name in table.columns:
            track = readings_of(table, name)
            parts = np.split(self._medians_and_scales(track)[1], track.edges[1:-1])
            own = {
                key: float(np.median(part)) for key, part in zip(self.group_states_, parts, strict=False) if len(part)
            }
            self.states_[name] = float(np.median([*own.values()] or [0]))
            for key, scales in self.group_states_.items():
                scales[name] = own.get(key, self.states_[name])
        return self.k

    def _medians_and_scales(self, track: Track) -> np.ndarray:
        def summary(windows: np.ndarray) -> np.ndarray:
            middle = robust.medians(windows)
            return np.array([middle, robust.medians(np.abs(windows - middle[:, None])) / robust.MAD_PER_SIGMA])

        after = (self.window - 1) // 2 if self.center else 0
        return track.map_windows(summary, self.window - 1 - after, after)

    def _judge(self, table: Table) -> Iterator[Cells]:
        for name in table.columns:
            track = readings_of(table, name)
            middle, scale = self._medians_and_scales(track)
            floors = self.floor * np.array(
                [self.group_states_.get(key, self.states_)[name] for key in table.timeline.keys]
            )
            least = np.maximum(robust.ONE_STEP * self.steps_[name] / self.k, 1e-12 * np.abs(middle) + 1e-100)
            scale = np.maximum(np.maximum(scale, floors[track.owner]), least)
            reach = self.threshold_ * scale
            verdict = np.array([np.abs(track.values - middle) / scale, middle, middle - reach, middle + reach])
            score, expected, low, high = track.scatter(verdict, table.height)
            yield Cells(name, score, expected, low, high)

    def _explain(self, table: Table, hit: Hit) -> str:
        facts = {"column": hit.column, "value": hit.value, "n": self.window, "expected": hit.expected}
        if self.center:
            return msg("{column} is {value}; the median of the {n} readings around it is {expected}", **facts)
        return msg("{column} is {value}; the median of the {n} readings up to it is {expected}", **facts)
