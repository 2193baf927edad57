from dataclasses import KW_ONLY, replace

import numpy as np
import polars as pl

from tabwash.base.detector import without_bad
from tabwash.base.levels import STORED_ROWS
from tabwash.core.effect import Effect
from tabwash.core.table import Table
from tabwash.detect.bases.attribution import oddness
from tabwash.detect.bases.drift import FollowsDrift
from tabwash.detect.bases.peers import fit_peers, key_columns
from tabwash.detect.bases.row_detector import RowDetector
from tabwash.detect.bases.row_scorer import EPISODE_STEPS
from tabwash.detect.multivariate.ensemble import Rows, fit_ensemble

# Rows that the ensemble is fitted on, and the fewer cells of a wide table. More would place the fences more finely.
FIT_ROWS, FIT_CELLS, LEAST_FIT_ROWS = 8_000, 1_000_000, 1_000
# In a table longer than the first, about so many rows get a full look, and at least this share.
SCREENED_FROM, FULL_LOOKS, LEAST_FULL_SHARE = 10_000, 3_000, 0.025
# A table with fewer rows has few findings, and they are not gathered into episodes.
EPISODES_FROM = 1_000


class AutoRows(RowDetector, FollowsDrift):
    """Rank odd rows by several unlike views, and flag those that a gap parts from the rest.

    The ranking pools an isolation forest, three Mahalanobis distances refitted on ordinary rows, and
    the distance to the nearest of eight random rows (Sugiyama and Borgwardt 2013), with more weight on the
    columns in which the oddest rows stand out. It gives a score from 0 to 1. A row scores above 1, and is
    flagged, when its numbers, with skewed columns straightened, are far from all other rows, from their
    relations or from their medians, and few rows lie on the way there. A heavy tail or a real minority is
    therefore not flagged. Fitting takes up to 8,000 rows, and keeps only averages of five or more. In a table
    of over 10,000 rows, the plainly ordinary ones get an estimate of their score.

    Parameters:
        log: The rows are readings in time, whose columns have checks of their own. Odd rows are then listed as
            `unusual` only, since weather and seasons make them.
        jointly: A row that one value alone makes odd is only `unusual`, since `auto_cells` judges values better.

    >>> AutoRows().fit([[n] for n in range(100)]).is_outlier([[50], [500]]).tolist()
    [False, True]
    """

    _: KW_ONLY
    log: bool = False
    jointly: bool = False

    scores_on_threads = True
    routine = True
    yields_to_definite = True

    def _fit(self, table: Table) -> None:
        self.episodes_ = table.height >= EPISODES_FROM
        self.peers_ = [] if self.log else fit_peers(table, table.numbers, key_columns(table), self._rng())
        sound = without_bad(table)
        super()._fit(sound)
        self._fit_ranges(sound, self.embedding_.numbers)

    def _fit_table(self, table: Table) -> np.ndarray | None:
        rng, embedding = self._rng(), self.embedding_
        most = int(np.clip(FIT_CELLS // len(embedding.owners), LEAST_FIT_ROWS, FIT_ROWS))
        share = max(FULL_LOOKS / table.height, LEAST_FULL_SHARE) if table.height > SCREENED_FROM else 1.0
        rows = self._rows(self._embed(table.sample(most, rng)))
        self.ensemble_, scores = fit_ensemble(rows, embedding.resolutions, share, rng)
        return scores if self.contamination is None or len(scores) == table.height else None

    def _run(self, table: Table) -> Effect:
        return replace(super()._run(self._sound(table)[0]), frame=table.frame)

    def _natural(self, table: Table, flagged: np.ndarray, untaught: bool = True) -> np.ndarray:
        """Where most rows of one key or label are flagged, as a dear product's may be, they are a kind of their own."""
        natural, rows = np.full(table.height, self.log), np.flatnonzero(flagged)
        if self.log or not len(rows):
            return natural

        def mostly(key: str, least: int) -> np.ndarray:
            marks = pl.col("flagged")
            keys = pl.DataFrame({"key": table.frame[key], "flagged": flagged})
            return keys.select(((marks.mean() > 0.5) & (marks.sum() >= least)).over("key")).to_series().to_numpy()

        for peers in (peers for peers in self.peers_ if peers.key in table.frame):
            natural |= mostly(peers.key, 1) & ~np.isnan(peers.medians(table))
        if untaught:
            natural[rows] |= self._hinges_on_one(self._embed(table.take(rows)))
            for name in table.categories:
                natural |= mostly(name, STORED_ROWS)
        return natural

    def _hinges_on_one(self, points: np.ndarray) -> np.ndarray:
        if not (self.jointly and len(points)):
            return np.zeros(len(points), dtype=bool)
        return self.ensemble_.hinges_on_one(self.embedding_.own_numbers(points))

    def _blame(self, points: np.ndarray) -> np.ndarray:
        weights, size = super()._blame(points), len(self.embedding_.numbers)
        odd = oddness(self.embedding_, points, self._expected(points))
        odd[:, size:] = 0
        # Where several numbers make a flag, the score falls less without one of them than without a bystander.
        is_bystander = 2 * odd[np.arange(len(odd)), weights.argmax(axis=1)] < odd.max(axis=1)
        return np.where((is_bystander & (self._score(points) > 1))[:, None], odd, weights)

    def _embed(self, table: Table) -> np.ndarray:
        # The ensemble judges a row on its known cells.
        return self.embedding_.points(table, fill=False)

    def _rows(self, points: np.ndarray) -> Rows:
        embedding = self.embedding_
        return Rows(embedding.own_numbers(points), points[:, len(embedding.numbers) :], embedding.rarities(points))

    def _score(self, points: np.ndarray) -> np.ndarray:
        return self.ensemble_.score(self._rows(points))

    def _expected(self, points: np.ndarray) -> np.ndarray:
        shape, embedding = self.ensemble_.shape, self.embedding_
        numbers = shape.inverse(self.ensemble_.core.expected(shape.forward(embedding.own_numbers(points))))
        return (numbers - embedding.centres[0]) / embedding.spreads[0] if self.scale else numbers

    def _threshold(self, scores: np.ndarray) -> float:
        return 1.0

    def _gather(self, table: Table, marked: np.ndarray) -> list[np.ndarray]:
        """In a long series, flagged rows with only a short pause between them are one episode."""
        if not (table.time and marked.any() and self.episodes_):
            return super()._gather(table, marked)
        bridged = marked.copy()
        for series in table.series:
            places = np.flatnonzero(marked[series.rows])
            for at in np.flatnonzero(np.diff(places) <= EPISODE_STEPS):
                bridged[series.rows[places[at] : places[at + 1]]] = True
        return [rows[marked[rows]] for rows in table.runs(bridged)]
