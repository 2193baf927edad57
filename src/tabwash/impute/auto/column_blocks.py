"""Related columns are modelled together. A narrow table is one block; a wide one is many, so its cost stays linear."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

import numpy as np

from tabwash.core.records import Record, insist
from tabwash.impute.auto.budget import Effort
from tabwash.impute.auto.exact import Relations, exact_values
from tabwash.impute.auto.filler import Filler, fit_filler
from tabwash.impute.auto.holdout import draw_trials
from tabwash.impute.auto.validation import HoldoutScore, judge
from tabwash.impute.encoded_table import EncodedTable
from tabwash.numerics.compiled import on_threads
from tabwash.numerics.covariance import Gaussian, fit_gaussian, unit_columns

Result = TypeVar("Result")

# Coordinates in a block, and among the columns that it fills. The others are there to help.
BLOCK_WIDTH, OWN_WIDTH = 80, 40
# Rows that tell which columns are related.
LINK_ROWS = 1_000
# A column is a relative if it tells at least this share of what the best one does.
RELATED = 0.25
# A series has its own readings to go on, so a sensor that explains less of its variance is no relative.
FAINT = 0.02


class ColumnModel(Record):
    filler: Filler
    verdict: HoldoutScore


class ColumnBlock(Record):
    columns: list[str]
    gaussian: Gaussian
    models: dict[str, ColumnModel]

    def __post_init__(self) -> None:
        for name, model in self.models.items():
            insist({name, *model.filler.sensors, *model.verdict.relatives} <= set(self.columns), "a block's columns")


def plan_blocks(
    sheet: EncodedTable, wanted: Sequence[str], exact: Relations, sample: np.ndarray
) -> list[tuple[list[str], list[str]]]:
    """Each block's own columns, and all its columns. Earlier `wanted` columns get the closer blocks."""
    if len(sheet.owners) <= BLOCK_WIDTH:
        return [(list(wanted), sheet.names)] if wanted else []
    points = unit_columns(sheet.encode(sheet.rows(sample[:LINK_ROWS]))).astype(np.float32)
    widths = np.bincount(sheet.owners)

    def links(columns: np.ndarray) -> np.ndarray:
        own = np.isin(sheet.owners, columns)
        strengths = np.maximum.reduceat(np.abs(points[:, own].T @ points), sheet.starts, axis=1)
        return np.maximum.reduceat(strengths, np.cumsum(widths[columns]) - widths[columns], axis=0)

    def first_that_fit(columns: np.ndarray, room: int) -> np.ndarray:
        return np.sort(columns[np.cumsum(widths[columns]) <= room])

    waiting, blocks = np.array([sheet.place[name] for name in wanted], dtype=np.intp), []
    while len(waiting):
        closest = waiting[1:][np.argsort(-links(waiting[:1])[0, waiting[1:]], kind="stable")]
        own = first_that_fit(np.append(waiting[0], closest), OWN_WIDTH)
        # Every own column's closest relative joins before any column's second closest.
        ranks = np.argsort(-links(own), axis=1, kind="stable")[:, :BLOCK_WIDTH].T.ravel()
        members = first_that_fit(np.array(list(dict.fromkeys([*own, *ranks]))), BLOCK_WIDTH)
        owners = [sheet.names[place] for place in own]
        sources = [source for name in owners for one in exact.get(name, ()) for source in one.sources]
        sources = [source for source in sources if source in sheet.place]
        blocks.append((owners, list(dict.fromkeys([*(sheet.names[place] for place in members), *sources]))))
        waiting = waiting[~np.isin(waiting, own)]
    return blocks


def fit_block(
    sheet: EncodedTable,
    efforts: Mapping[str, Effort],
    gaps: Mapping[str, np.ndarray],
    exact: Relations,
    pool: np.ndarray,
    seed: int,
    *,
    reported: float | None,
    n_jobs: int | None,
) -> ColumnBlock:
    """Fit and test a model for each column in `efforts`, from the `pool` of rows, which is in random order."""
    rows = sheet.without_gross(sheet.rows(pool))
    gaussian = _fit_gaussian(sheet.encode(rows))
    taught = dict(zip(sheet.names, (~np.isnan(rows)).sum(axis=0).tolist(), strict=True))
    sheet = sheet.prepared()

    def fit_column(name: str) -> ColumnModel:
        rng, effort = np.random.default_rng([seed, sheet.place[name]]), efforts[name]
        trials = draw_trials(sheet, name, gaps[name], pool, effort.trials, rng)
        fit = fit_filler(sheet, name, gaussian, taught[name], trials, effort.trees, rng)
        computed, columns = np.full(len(trials.cells), np.nan), dict(zip(sheet.names, trials.rows.T, strict=True))
        for relation in (one for one in exact.get(name, ()) if set(one.sources) <= set(columns)):
            computed = np.where(np.isnan(computed), exact_values(sheet.codings[name], relation, columns), computed)
        guesses = trials.decode(sheet, name, fit.estimates)
        relatives = _relatives(sheet, name, gaussian, fit.credits)
        return ColumnModel(fit.filler, judge(sheet, name, trials, guesses, computed, relatives, reported))

    models = each(fit_column, list(efforts), n_jobs, "Testing fills")
    return ColumnBlock(sheet.names, gaussian, models)


def each(job: Callable[[str], Result], names: Sequence[str], n_jobs: int | None, label: str) -> dict[str, Result]:
    """The job's result for each column, worked out on threads."""
    return dict(zip(names, on_threads(job, names, n_jobs, label), strict=True))


def _fit_gaussian(points: np.ndarray) -> Gaussian:
    lacking = float(np.isnan(points).mean(axis=0).max())
    # EM creeps where most values are missing, and few rows to a coordinate need a stronger prior.
    crowding = min(points.shape[1] / len(points), 1.5)
    return fit_gaussian(points, rounds=3 + round(24 * lacking), shrink=1e-3 + 0.3 * crowding**1.5)


def _relatives(sheet: EncodedTable, name: str, gaussian: Gaussian, credits: np.ndarray) -> list[str]:
    deviations = np.sqrt(np.diag(gaussian.covariance))
    block = sheet.block(name)
    squared = ((gaussian.covariance[block] / deviations[block, None] / deviations) ** 2).max(axis=0)
    strengths = np.maximum.reduceat(squared, sheet.starts) + 2 * credits
    # The calendar and the station are always known, so they cannot tell a lone gap from a helped one.
    always = [sheet.timeline is not None and other not in sheet.sensors for other in sheet.names]
    strengths[always] = strengths[sheet.place[name]] = 0
    order = np.argsort(-strengths, kind="stable")
    least = max(RELATED * strengths.max(), FAINT if sheet.timeline else 0)
    return [sheet.names[place] for place in order if strengths[place] > least]
