"""The one-sided binomial test, without SciPy, whose import would take longer than a small run."""

import numpy as np


def excess_chance(hits: np.ndarray | float, tries: int, chance: np.ndarray | float) -> np.ndarray:
    """The probability of at least so many hits; 1 where they are no more than expected.

    >>> excess_chance(np.array([2, 3, 4]), 4, 0.5).round(4).tolist()
    [1.0, 0.3125, 0.0625]
    """
    hits, chance = np.asarray(hits), np.clip(chance, 1e-300, 1 - 1e-16)
    log_factorial = np.append(0, np.log(np.arange(1, tries + 1)).cumsum())
    # Eight standard deviations further out, nothing is left to add.
    counts = hits.astype(np.intp)[..., None] + np.arange(int(4 * np.sqrt(tries)) + 1)
    possible, counts, odds = counts <= tries, np.minimum(counts, tries), np.asarray(chance)[..., None]
    ways = log_factorial[tries] - log_factorial[counts] - log_factorial[tries - counts]
    terms = np.exp(ways + counts * np.log(odds) + (tries - counts) * np.log1p(-odds))
    return np.where(hits > tries * chance + 1e-9, (terms * possible).sum(axis=-1), 1.0)
