"""Columns that are parts of a whole, and whether their blanks mean none: the row adds up without them."""

import numpy as np

from tabwash.numerics import robust

# Parts add up if their sum is this close to the whole, and varies this much less than independent parts would.
CLOSE, STEADY = 0.05, 0.25
# Fewer rows than this show nothing about a blank.
FEWEST_ROWS = 3


def blank_parts(rows: np.ndarray, whole: np.ndarray, own: int, typical: np.ndarray) -> np.ndarray:
    """The columns that are parts of the whole, and whose blanks do not leave their rows short of it.

    `rows` holds amounts with NaN for blanks, and `typical` each column's median. `own` is the column that the
    whole itself stands in, or -1.
    """
    rows, whole = rows[whole > 0], whole[whole > 0]
    blank, parts = np.isnan(rows), np.nan_to_num(rows)
    within = (parts > whole[:, None] * (1 + CLOSE)).sum(axis=0) <= 0.02 * len(whole)
    fits = np.flatnonzero(within & (np.arange(rows.shape[1]) != own))
    if len(whole) < FEWEST_ROWS or len(fits) < 2 or not blank[:, fits].any():
        return fits[:0]
    members = fits[_members(parts[:, fits], whole)]
    shortfall = whole - parts[:, members].sum(axis=1)
    return members[_none(shortfall, blank[:, members], typical[members])]


def _members(parts: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """Which of the columns add up to the whole; none if they do not."""

    def miss(shortfall: np.ndarray) -> np.ndarray:
        return np.sort(np.abs(shortfall), axis=-1)[..., : int(0.9 * len(whole)) + 1].mean(axis=-1)

    chosen = np.ones(parts.shape[1], dtype=bool)
    if parts.shape[1] < min(len(parts), 100):
        regressed = np.linalg.lstsq(parts, whole)[0] > 0.5
        chosen = min(chosen, regressed, key=lambda start: float(miss(whole - parts @ start)))
        for _ in range(parts.shape[1]):
            shortfall = whole - parts @ chosen
            # Traces are lost in the noise of the sum, so a column stays in unless it does clear harm.
            toggled = miss(shortfall + parts.T * np.where(chosen, 1, -1)[:, None]) * np.where(chosen, 1.1, 0.95)
            if not toggled.min() < miss(shortfall) or miss(shortfall) > 4 * CLOSE * whole.mean():
                break
            chosen[toggled.argmin()] ^= True
    shortfall = whole - parts @ chosen
    variances = [part[part > 0].var() for part in parts.T[chosen] if part.any()]
    steady = _scatter(shortfall) < STEADY * np.sqrt(sum(variances))
    return chosen & steady & (chosen.sum() > 1) & (np.median(np.abs(shortfall) / whole) < CLOSE)


def _none(shortfall: np.ndarray, blank: np.ndarray, typical: np.ndarray) -> np.ndarray:
    """The parts whose blanks leave the sum much less short than a missing value would."""
    worth = blank @ typical
    complete = np.asarray(~blank.any(axis=1))
    usual, doubt = _level(shortfall[complete]) if complete.sum() >= FEWEST_ROWS else (0.0, 0.0)

    def hardly_short(rows: np.ndarray) -> bool:
        if (rows := rows & (worth > 0)).sum() < FEWEST_ROWS:
            return False
        share, error = _level((shortfall[rows] - usual) / worth[rows])
        return bool(abs(share) < 0.3 and abs(share) + 3 * np.hypot(error, doubt / np.median(worth[rows])) < 0.7)

    # The evidence of all blanks together serves the rare ones, but not a part whose own rows lack its worth.
    lack = (shortfall - usual)[:, None]
    short = blank & (lack > np.maximum(0.3 * typical, 3 * _scatter(shortfall))) & (lack < 3 * typical)
    pooled = hardly_short(~complete) & (2 * short.sum(axis=0) <= blank.sum(axis=0))
    return np.array([hardly_short(rows) for rows in blank.T], dtype=bool) | pooled


def _scatter(values: np.ndarray) -> float:
    return robust.median_deviation(values, float(np.median(values)))


def _level(values: np.ndarray) -> tuple[float, float]:
    """The median and its standard error."""
    return float(np.median(values)), 1.25 * _scatter(values) / len(values) ** 0.5
