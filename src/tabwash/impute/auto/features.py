"""What the default imputer knows about a cell that it is to estimate, in the units of the column's outputs."""

from dataclasses import dataclass, replace

import numpy as np

from tabwash.impute.auto import gap_regression
from tabwash.impute.auto.holdout import Cases
from tabwash.impute.encoded_table import EncodedTable
from tabwash.numerics.covariance import Gaussian

# Other sensors in a series' regression: more cost time and add noise.
MOST_SENSORS = 8


@dataclass(frozen=True, eq=False)
class Evidence:
    # The row, refilled without this column; what the Gaussian then expects, and the variance that it leaves.
    row: np.ndarray
    expected: np.ndarray
    doubt: np.ndarray
    # Where corrections start from: the column's mean, or the line across the gap.
    base: np.ndarray
    # The distance from readings in steps, and 1 where those on both sides are equal, as in a dry spell.
    remoteness: np.ndarray
    level: np.ndarray
    # In series: the clues for the regression, and more for the trees.
    clues: np.ndarray | None = None
    surroundings: np.ndarray | None = None

    def features(self, guess: np.ndarray) -> np.ndarray:
        """What the trees see. In a table, a label's guess is in the row already."""
        if self.surroundings is None:
            return np.column_stack([self.row, self.doubt, *[guess] * (guess.shape[1] == 1)])
        return np.column_stack([self.row, guess, self.doubt, self.surroundings, guess - self.base])


def from_row(sheet: EncodedTable, name: str, gaussian: Gaussian, cases: Cases, lean: float) -> Evidence:
    coding, block = sheet.codings[name], sheet.block(name)
    row, doubt = gaussian.refill(sheet.encode(sheet.without_gross(cases.rows)), block)
    expected = coding.estimate(row[:, block], lean)
    mean = np.broadcast_to(gaussian.mean[block][: coding.outputs], expected.shape)
    return Evidence(row, expected, doubt, mean, np.zeros(len(row)), np.zeros(len(row), dtype=np.intp))


def with_series(seen: Evidence, sheet: EncodedTable, name: str, cases: Cases, sensors: list[str]) -> Evidence:
    """The row's evidence, and that of the readings around it if there is a time."""
    if (spans := cases.spans) is None or sheet.timeline is None:
        return seen
    coding, values, anchored = sheet.codings[name], sheet.values[name], spans.anchored[:, None]
    left, right = (np.where(anchored, coding.target(values[side]), seen.expected) for side in (spans.left, spans.right))
    line, remoteness = spans.between(left, right), spans.remoteness / sheet.step
    nearer = np.where(spans.share[:, None] < 0.5, left, right)
    surroundings, clues = [line, nearer - line, np.minimum(remoteness, 1e6)[:, None]], None
    if name in sheet.sums:
        own = sheet.sums[name]
        others = gap_regression.other_clues([sheet.sums[other] for other in sensors], spans)
        others[np.isnan(cases.rows[:, [sheet.place[other] for other in sensors]])] = 0
        # A span without readings rests on the cell itself, which must not be seen.
        levels = anchored * gap_regression.own_clues(own, spans, line)
        cycles = gap_regression.season_clues(np.diff(own), sheet.timeline, spans, sheet.seasons, sheet.step)
        clues = np.hstack([seen.expected - line, nearer - line, levels, cycles, *others.transpose(1, 0, 2)])
        surroundings += [np.abs(right - left), levels[:, 1::2], cycles[:, 1::2], others[:, :, 0]]
    level = (spans.closed & (left == right).all(axis=1)).astype(np.intp)
    return replace(
        seen, base=line, remoteness=remoteness, level=level, clues=clues, surroundings=np.hstack(surroundings)
    )


def choose_sensors(sheet: EncodedTable, name: str, cases: Cases) -> list[str]:
    """The sensors whose departures from their lines go most with this one's."""
    if cases.spans is None or name not in sheet.sensors:
        return []
    if len(sheet.sensors) <= MOST_SENSORS + 1:
        return [other for other in sheet.sensors if other != name]
    # Roots, so that a few spikes do not decide.
    moves = gap_regression.other_clues(list(sheet.sums.values()), cases.spans, [1])[:, :, 0]
    moves = np.sign(moves) * np.sqrt(np.abs(moves))
    links = np.abs(moves[:, sheet.sensors.index(name)] @ moves) / (np.linalg.norm(moves, axis=0) + 1e-12)
    return [sheet.sensors[place] for place in np.argsort(-links) if sheet.sensors[place] != name][:MOST_SENSORS]
