"""Several detectors side by side: how far they agree, where their thresholds lie, and where the flagged rows are."""

from typing import Any

import numpy as np
import polars as pl

from tabwash.base import Finder
from tabwash.core import text
from tabwash.core.exhibits import Exhibit, HeatExhibit, HistogramExhibit, ScatterExhibit, TableExhibit
from tabwash.core.messages import msg
from tabwash.core.sampling import thinned
from tabwash.core.table import Table
from tabwash.recipe.outcome import RunResult, StepRun

PROJECTED_ROWS = 3_000
PROJECTED_COLUMNS = 100
# In spreads. A gross error would otherwise be a component all by itself.
PROJECTED_REACH = 8.0


def side_by_side(outcome: RunResult) -> list[Exhibit]:
    """Only for detectors of the user's own choice: those of the default plan answer different questions."""
    scored = [done for done in outcome.passes if done.scores is not None and done.threshold is not None]
    if not scored or all(isinstance(done.step, Finder) and done.step.routine for done in scored):
        return []
    scored = [done for done in scored if _same_rows(done, scored[0]) and done.frame.height]
    scores = {_name(done): np.asarray(done.scores) for done in scored}
    flags = {_name(done): scores[_name(done)] > done.threshold for done in scored}
    exhibits = _agreement(scores, flags) if len(scored) > 1 else []
    for done in scored:
        caption = msg("{rows} past the threshold.", rows=text.count(int(flags[_name(done)].sum()), "row"))
        rules: dict[str, float] = {msg("threshold"): float(done.threshold or 0)}
        title = msg("Scores of {step}", step=done.label)
        exhibits.append(HistogramExhibit(title, scores[_name(done)], rules, caption=caption))
    return exhibits + (_projection(scored[0], np.any(list(flags.values()), axis=0)) if scored else [])


def _name(done: StepRun) -> str:
    return done.label.removeprefix("detect.")


def _same_rows(one: StepRun, other: StepRun) -> bool:
    return one.frame.height == other.frame.height and (one.origin is None) == (other.origin is None)


def _agreement(scores: dict[str, np.ndarray], flags: dict[str, np.ndarray]) -> list[Exhibit]:
    votes = np.sum(list(flags.values()), axis=0)
    shared: dict[str, list[Any]] = {msg("flagged with"): list(flags)}
    shared |= {label: [int((mask & other).sum()) for other in flags.values()] for label, mask in flags.items()}
    caption = msg(
        "Rows that both detectors flag. {rows} flagged by any, {by_all:,} by all.",
        rows=text.count(int((votes > 0).sum()), "row"),
        by_all=int((votes == len(flags)).sum()),
    )
    ranks = np.array([pl.Series(thinned(values, 50_000, odd=True)).rank().to_numpy() for values in scores.values()])
    ranks -= ranks.mean(axis=1, keepdims=True)
    ranks /= np.maximum(np.linalg.norm(ranks, axis=1, keepdims=True), 1e-12)
    return [
        TableExhibit(msg("Agreement on flags"), shared, caption=caption),
        HeatExhibit(
            msg("Agreement on ranking"), list(scores), ranks @ ranks.T, caption=msg("Spearman correlation of scores.")
        ),
    ]


def _projection(done: StepRun, flagged: np.ndarray) -> list[Exhibit]:
    from tabwash.detect.bases.embedding import fit_embedding

    rng = np.random.default_rng(0)
    kinds = dict(list(done.step.kinds_.items())[:PROJECTED_COLUMNS])
    drawn = [rng.permutation(np.flatnonzero(mask))[:PROJECTED_ROWS] for mask in (~flagged, flagged)]
    rows = np.sort(np.concatenate(drawn))
    table = Table(done.frame, kinds).take(rows)
    points = np.clip(fit_embedding(table, scale=True, rng=rng).points(table), -PROJECTED_REACH, PROJECTED_REACH)
    if min(points.shape) < 2:
        return []
    points -= points.mean(axis=0)
    x, y = (points @ np.linalg.eigh(points.T @ points)[1][:, :-3:-1]).T
    caption = msg("The first two principal components of the scaled columns, with the rows that any detector flags.")
    return [ScatterExhibit(msg("Projection"), x, y, flagged[rows], caption=caption)]
