"""Thresholds from the scores themselves, which the outliers among them do not move."""

import numpy as np

# On a normal or chi tail, the step from the median to the 90% point is about twice that to the 75% point.
# The factor is larger, so that the quartile decides only where outliers have taken the 90% point.
QUARTILE_REACH = 3.0
# A gap is the last quarter of the way from the median to the fence, with at most a stray row, and one more
# in every thousand. A narrower or fuller one flags more of a heavy tail.
GAP, STRAY_SHARE = 0.25, 0.001
# A fence that waits for a gap can start nearer: at 4.1 sigma for the size of a normal deviate.
GAP_REACH = 2.5


def upper_fence(scores: np.ndarray, reach: float = 3.0, least: float = 0.0) -> float:
    """The 90% point plus `reach` times its distance from the median, and at least `least` above the median.

    Up to a quarter of the scores may be outliers. The default is 4.6 sigma for the size of a normal deviate.

    >>> upper_fence(np.array([0, 1, 1, 0, 2, 1, 0, 75]))
    5.0
    """
    middle, upper, high = np.quantile(scores, [0.5, 0.75, 0.9], method="lower")
    fence = high + reach * (high - middle)
    # A quartile that ties with the median, as in discrete data, tells nothing of the scale.
    if upper > np.quantile(scores, 0.625, method="lower") > middle:
        fence = min(fence, upper + QUARTILE_REACH * reach * (upper - middle))
    return float(max(fence, middle + least))


def gap_fence(scores: np.ndarray, least: float, most_share: float = 1.0) -> float:
    """`upper_fence`, moved outward until it follows a gap and leaves at most that share (or one score) past it.

    A heavy tail thins out gradually, so the fence passes nearly all of it. Gross outliers lie past a gap.
    """
    middle = np.quantile(scores, 0.5, method="lower")
    excess = np.sort(scores - middle)
    start = upper_fence(scores, GAP_REACH, least) - middle
    tried = np.append(start, np.maximum(start, excess[excess > (1 - GAP) * start] / (1 - GAP) * (1 + 1e-9)))
    below = np.searchsorted(excess, tried, side="right")
    in_gap = below - np.searchsorted(excess, (1 - GAP) * tried, side="right")
    clear = (in_gap <= 1 + STRAY_SHARE * len(scores)) & (len(scores) - below <= max(1, most_share * len(scores)))
    return float(middle + tried[clear.argmax()])


def bulk(points: np.ndarray, grains: np.ndarray) -> np.ndarray:
    """Marks all but the points that lie grossly far from the median, which a model must not learn as normal."""
    distances = np.linalg.norm(points - np.median(points, axis=0), axis=1)
    return distances <= upper_fence(distances, least=1.5 * grains.max())
