"""Every imputer, tried on known cells of one table that are hidden in the shape of its real gaps."""

import time as timer
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from tabwash.base import Imputer
from tabwash.core import catalogue
from tabwash.core.errors import InputError
from tabwash.core.frames import adapt
from tabwash.core.parameters import Names
from tabwash.core.progress import track
from tabwash.core.table import Table
from tabwash.impute.statistic import Statistic

# By label: the method and its parameters.
Contenders = dict[str, tuple[str, dict[str, Any]]]

ANYWHERE: Contenders = {
    "impute.auto_imputer": ("auto_imputer", {}),
    "impute.statistic strategy=mean": ("statistic", {"strategy": "mean"}),
    "impute.statistic strategy=median": ("statistic", {"strategy": "median"}),
    "impute.statistic strategy=mode": ("statistic", {"strategy": "mode"}),
    "impute.knn": ("knn", {}),
    "impute.hot_deck": ("hot_deck", {}),
    "impute.iterative": ("iterative", {}),
    "impute.miss_forest": ("miss_forest", {}),
    **{f"impute.predict model={model}": ("predict", {"model": model}) for model in ("linear", "tree", "forest")},
}
_CURVES = ("linear", "nearest", "cubic", "pchip", "polynomial", "lagrange", "random")
IN_SERIES: Contenders = {
    **{f"impute.carry direction={way}": ("carry", {"direction": way}) for way in ("forward", "backward")},
    **{f"impute.interpolate method={curve}": ("interpolate", {"method": curve}) for curve in _CURVES},
    "impute.rnn": ("rnn", {}),
    **{f"impute.gan variant={variant}": ("gan", {"variant": variant}) for variant in ("end_to_end", "two_stage")},
}

# The sample: enough to rank the methods, and small enough for the slowest.
MOST_ROWS, MOST_COLUMNS, LEAST_STRETCH = 3_000, 24, 500
# The share of each column's values to hide, and the tries to get there by moving the real gaps elsewhere.
HIDDEN, MOVES = 0.1, 400
# A column that lacks more gives no shape to copy: its gaps would hide nearly all its values.
MOST_MISSING = 0.5
# The networks' training steps here, a third or so of their default.
QUICK_STEPS = 200

SCORES = {
    "method": pl.String,
    "error": pl.Float64,
    "category accuracy": pl.Float64,
    "share filled": pl.Float64,
    "seconds": pl.Float64,
    "note": pl.String,
}


def contenders(*, series: bool) -> dict[str, Imputer]:
    """A fresh imputer for each label, which is also its spelling for `--step`."""
    entries = ANYWHERE | (IN_SERIES if series else {})
    return {label: catalogue.method_class(f"impute.{name}")(**params) for label, (name, params) in entries.items()}


def compare(
    frame: pl.DataFrame, *, columns: Names = None, time: Names = None, by: Names = None, random_state: int | None = 0
) -> pl.DataFrame:
    """Each imputer's error and time, best first.

    The error is the mean absolute error as a share of the median's, averaged over the number columns: below 1
    beats the median. A cell that a method leaves counts as the median or mode. Only columns with gaps are
    scored, unless there are none.
    """
    frame = adapt(frame).frame
    chosen = Statistic(columns=columns, time=time, by=by).fit(frame.head(MOST_ROWS * 10))
    rng = np.random.default_rng(random_state)
    whole = Table(frame, {n: kind for n, kind in chosen.kinds_.items() if frame[n].count()}, chosen.time_, chosen.by_)
    truth, gappy = _sample(whole, rng)
    hidden = _hide(truth, gappy, rng)
    if not hidden:
        raise InputError("There are too few known numbers or categories to hide some and compare the imputers.")
    blanked = truth.frame.with_columns(
        pl.when(~pl.Series(mask)).then(name).alias(name) for name, mask in hidden.items()
    )
    median = Statistic("median", columns=truth.columns).fit_transform(blanked)
    rows: list[tuple[Any, ...]] = []
    for label, imputer in track(list(contenders(series=bool(truth.time)).items()), "Comparing imputers"):
        if not (names := imputer.default_columns(truth.kinds)):
            continue
        keys = {"time": truth.time or None, "by": truth.by or None}
        imputer.set_params(columns=names, random_state=random_state, **keys)
        notes = ["numbers only"] if set(hidden) - set(names) else []
        if "steps" in imputer.get_params():
            imputer.set_params(steps=QUICK_STEPS)
            notes.append(f"trained for only {QUICK_STEPS} steps")
        start = timer.perf_counter()
        try:
            filled = imputer.fit_transform(blanked)
        except InputError as error:
            rows.append((label, None, None, None, None, str(error)))
            continue
        seconds = timer.perf_counter() - start
        rows.append((label, *_score(truth, filled, median, hidden), seconds, "; ".join(notes)))
    scores = pl.DataFrame(rows, schema=SCORES, orient="row")
    return scores.sort("error", "category accuracy", descending=[False, True], nulls_last=True, maintain_order=True)


def _sample(table: Table, rng: np.random.Generator) -> tuple[Table, list[str]]:
    """A bounded table, in time order and in whole stretches if it holds series, and the columns to score."""
    shares = {name: table.frame[name].null_count() / table.height for name in table.columns}
    ranked = sorted(shares, key=lambda name: (not 0 < shares[name] <= MOST_MISSING, shares[name] > MOST_MISSING))
    kinds = {name: table.kinds[name] for name in table.columns if name in ranked[:MOST_COLUMNS]}
    gappy = [name for name in kinds if 0 < shares[name] <= MOST_MISSING] or [n for n in kinds if shares[n]]
    bounded = Table(table.frame[list(dict.fromkeys([*table.time, *table.by, *kinds]))], kinds, table.time, table.by)
    if not table.time:
        return bounded.sample(MOST_ROWS, rng), gappy or list(kinds)
    size, stretches, room = max(LEAST_STRETCH, MOST_ROWS // max(len(table.series), 1)), [np.arange(0)], MOST_ROWS
    for place in rng.permutation(len(table.series)):
        rows = table.series[place].rows
        start = rng.integers(max(len(rows) - size, 0) + 1)
        stretches.append(rows[start : start + size])
        if (room := room - len(stretches[-1])) <= 0:
            break
    return bounded.take(np.concatenate(stretches)), gappy or list(kinds)


def _hide(table: Table, names: Sequence[str], rng: np.random.Generator) -> dict[str, np.ndarray]:
    """A mask for each column. Moving all gaps by the same distance keeps their lengths, and which go together."""
    if not (names and table.height):
        return {}
    missing = np.array([table.frame[name].is_null().to_numpy() for name in names])
    allowed = ~missing & ((~missing).sum(axis=1, keepdims=True) > 2)
    for series in table.series if table.time else ():
        allowed[:, series.rows[[0, -1]]] = False
    quota = HIDDEN * allowed.sum(axis=1)
    shapes = missing & (missing.mean(axis=1, keepdims=True) <= MOST_MISSING)
    hidden = np.zeros_like(missing)
    for distance in rng.integers(table.height, size=MOVES):
        short = hidden.sum(axis=1) < quota
        hidden[short] |= np.roll(shapes[short], distance, axis=1) & allowed[short]
    for row in np.flatnonzero(~hidden.any(axis=1) & (allowed.sum(axis=1) > 2)):
        hidden[row, rng.choice(np.flatnonzero(allowed[row]), int(np.ceil(quota[row])), replace=False)] = True
    return {name: mask for name, mask in zip(names, hidden, strict=True) if mask.any()}


def _score(
    truth: Table, filled: pl.DataFrame, median: pl.DataFrame, hidden: dict[str, np.ndarray]
) -> tuple[float | None, float | None, float]:
    """The error over the median's, the share of labels that are right, and the share of cells filled."""
    ours, plain = Table(filled, truth.kinds), Table(median, truth.kinds)
    errors, hits, done = [], [], 0
    for name, mask in hidden.items():
        done += filled[name].filter(mask).count()
        if name in truth.categories:
            hits.append((ours.labels(name).fill_null(plain.labels(name)) == truth.labels(name)).to_numpy()[mask].mean())
            continue
        true, guess, fallback = (table.values(name)[mask] for table in (truth, ours, plain))
        if baseline := np.abs(fallback - true).mean():
            errors.append(np.abs(np.where(np.isnan(guess), fallback, guess) - true).mean() / baseline)
    error, accuracy = (float(np.mean(found)) if found else None for found in (errors, hits))
    return error, accuracy, done / sum(int(mask.sum()) for mask in hidden.values())
