"""Each sensor's line, reading = gain * quantity + offset. A gain or offset given as NaN is to be found."""

from collections.abc import Iterator

import numpy as np

from tabwash.sensors import agreement, reference_fit

# A sensor whose gain is this many times the median's, or that fraction of it, reads in another unit.
OTHER_UNIT = 1.25
# Doubted readings are used after all if fewer true values than this would be left to compare with.
LEAST_TRUTHS = 5


def to_reference(
    truth: np.ndarray, readings: np.ndarray, gains: np.ndarray, offsets: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The gains, the offsets and each sensor's `Skill`."""
    found = []
    for reading, gain, offset in zip(_while_sound(readings, truth).T, gains, offsets, strict=True):
        is_free = np.isnan(gain) and np.isnan(offset)
        if is_free and (line := reference_fit.fitted_line(truth, reading, alone=len(gains) == 1)):
            found.append((*line[:2], *line[2]))
            continue
        gain, offset = _line(truth, reading, gain, offset, noisy_truth=False)
        found.append((gain, offset, *reference_fit.skill_of(truth, (reading - offset) / gain)))
    table = np.reshape(found, (-1, 5))
    return table[:, 0], table[:, 1], table[:, 2:]


def _against(
    truth: np.ndarray, readings: np.ndarray, gains: np.ndarray, offsets: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The gains and offsets against another sensor. They stay NaN for a sensor that does not follow it."""
    lines = [_line(truth, *sensor, noisy_truth=True) for sensor in zip(readings.T, gains, offsets, strict=True)]
    return tuple(np.reshape(lines, (-1, 2)).T)  # type: ignore[return-value]


def among(readings: np.ndarray, gains: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The lines against the sensors' consensus or, where some sensors' lines are wholly known, against those."""
    certified = ~np.isnan(gains + offsets)
    if certified.all() or readings.shape[1] < 2:
        return gains, offsets
    if certified.any():
        corrected = (readings[:, certified] - offsets[certified]) / gains[certified]
        return _against(agreement.combine(corrected, np.ones(1))[0], readings, gains, offsets)
    pivot = _best_connected(readings)
    truth = (readings[:, pivot] - np.nan_to_num(offsets[pivot])) / np.nan_to_num(gains[pivot], nan=1)
    found_gains, found_offsets = _against(truth, readings, gains, offsets)
    related = ~np.isnan(found_gains + found_offsets)
    if related.sum() < 2:
        return gains, offsets
    if not np.isnan(offsets).all():
        return found_gains, found_offsets
    # Turn from the pivot's scale to that of the mean of all sensors that read in the same unit.
    middle = np.sort(found_gains[related])[(related.sum() - 1) // 2] if related.sum() > 2 else found_gains[pivot]
    alike = (found_gains / middle < OTHER_UNIT) & (found_gains / middle > 1 / OTHER_UNIT)
    scale = found_gains[alike].mean() if np.isnan(gains).all() else 1.0
    centre = np.nanmean(truth)
    levels = found_gains * centre + found_offsets
    consensus = agreement.consensus(levels[alike], np.nanstd(truth) * abs(scale))
    return found_gains / scale, levels - found_gains / scale * consensus


def _while_sound(readings: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """The readings, blank where a sensor has parted from all its fellows: a sparse truth could not show when."""
    doubted, vouched = np.zeros((2, *readings.shape), bool)
    for pair, rows, correlation in _pairs(readings):
        if abs(correlation) >= agreement.LEAST_CORRELATION:
            compared = np.flatnonzero(~np.isnan(readings[:, pair].sum(axis=1)))[: agreement.FIT_ROWS]
            doubted[compared[:, None], pair] = vouched[rows[:, None], pair] = True
    sound = np.where(doubted & ~vouched, np.nan, readings)
    is_enough = (~np.isnan(sound + truth[:, None])).sum(axis=0) >= LEAST_TRUTHS
    return np.where(is_enough, sound, readings)


def _pairs(readings: np.ndarray) -> Iterator[tuple[list[int], np.ndarray, float]]:
    """Pairs of sensors, the rows on which they agree, and their correlation there."""
    for first, second in agreement.pairs(readings.shape[1]):
        if relation := agreement.relate(readings[:, first], readings[:, second], with_gain=True):
            rows = relation.rows
            yield [first, second], rows, agreement.correlation(readings[rows, first], readings[rows, second])


def _best_connected(readings: np.ndarray) -> int:
    """The sensor that agrees closely with the others for the most rows; the first, of two."""
    support = np.zeros(readings.shape[1])
    for pair, rows, correlation in _pairs(readings):
        support[pair] += len(rows) * (0.01 + correlation**2)
    return int(support.argmax())


def _line(truth: np.ndarray, reading: np.ndarray, gain: float, offset: float, noisy_truth: bool) -> tuple[float, float]:
    if not np.isnan(gain + offset):
        return gain, offset
    if np.isnan(gain) and (relation := agreement.relate(truth, reading, with_gain=True)):
        x, y = truth[relation.rows], reading[relation.rows]
        if not np.isnan(offset):
            return (x @ (y - offset) / (x @ x) or np.nan) if x.any() else np.nan, offset
        if abs(agreement.correlation(x, y)) >= agreement.LEAST_CORRELATION:
            gain = _gain_despite_noise(x, y) if noisy_truth else relation.gain
            return gain, y.mean() - gain * x.mean()
        if agreement.wanders(x) or agreement.wanders(y):
            return np.nan, np.nan
        # A quantity that stands still shows an offset, but no gain.
        gain = 1.0
    relation = agreement.relate(truth * gain, reading, with_gain=False)
    return gain, relation.offset if relation else offset


def _gain_despite_noise(x: np.ndarray, y: np.ndarray) -> float:
    """Noise in x flattens a least-squares line. The readings a step away share the quantity but not the noise."""
    x, y = x - x.mean(), y - y.mean()
    if agreement.wanders(x) and agreement.wanders(y):
        witness = x[:-2] + x[2:]
        return float(witness @ y[1:-1] / (witness @ x[1:-1]))
    return float(np.sign(x @ y) * y.std() / x.std())
