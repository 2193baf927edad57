"""From a score for points to explained findings about whole rows, with or without labels."""

from dataclasses import field
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from tabwash.base.detector import Finder
from tabwash.base.levels import may_be_stored
from tabwash.core.effect import Effect
from tabwash.core.findings import Finding, Level
from tabwash.core.messages import msg
from tabwash.core.table import Table
from tabwash.detect.bases import attribution
from tabwash.detect.bases.embedding import Embedding, fit_embedding
from tabwash.numerics.compiled import in_chunks

# Coordinates in one batch of points: 64 MB.
BATCH_FLOATS = 8_000_000
# Rows in one thread's turn, and the cells that bound a wide table's turn.
CHUNK_ROWS, CHUNK_CELLS = 32_768, 3_000_000
# Rows listed for a look even when they stay under the threshold.
TOP_ROWS = 20
# Odd rows of a series up to this many steps apart can be one episode. More joins unrelated ones.
EPISODE_STEPS = 12
# The worst findings, whose columns are blamed by scoring altered rows. For the rest, the oddest value is named.
MOST_TRIED = 300


class RowScorer(Finder):
    """Fitting sets `embedding_`, `threshold_` and `typical_score_`, the score of an ordinary row."""

    takes = frozenset({"number", "category"})
    asks_quantities = True
    # Whether `_score` keeps to one thread, so that the base deals the rows out to all.
    scores_on_threads: ClassVar[bool] = False

    if TYPE_CHECKING:
        embedding_: Embedding = field(init=False)
        threshold_: float = field(init=False)
        typical_score_: float = field(init=False)

    def _fit_embedding(self, table: Table, scale: bool) -> None:
        """A default check does without the labels that may point to a person; any other says that it has them."""
        self.embedding_ = fit_embedding(table, scale=scale, rng=self._rng(), routine=self.routine)
        self.holds_labels_ = not (self.routine or may_be_stored(table, self.embedding_.levels))

    def _score(self, points: np.ndarray) -> np.ndarray:
        """Finite scores, higher is worse, and the same for a point alone as in any batch."""
        raise NotImplementedError

    def _embed(self, table: Table) -> np.ndarray:
        """The points that a fitted method scores."""
        return self.embedding_.points(table)

    def _blame(self, points: np.ndarray) -> np.ndarray:
        """(rows, embedding_.columns): each column's part in the score."""
        return attribution.blame(self.embedding_, points, self._score, self._expected(points))

    def _expected(self, points: np.ndarray) -> np.ndarray:
        """What the rest of its row predicts for each number coordinate."""
        return self.embedding_.expected(points[:, : len(self.embedding_.numbers)])

    def _row_scores(self, table: Table) -> np.ndarray:
        if not (self.scores_on_threads and table.height):
            return np.concatenate([np.zeros(0), *(self._score(self._embed(part)) for part in self._batches(table))])

        def job(start: int, stop: int) -> np.ndarray:
            return self._score(self._embed(table.slice(start, stop - start)))

        # Of equal size, since a short last turn would miss a compiled kernel.
        turns = -(-table.height // int(np.clip(CHUNK_CELLS // len(self.embedding_.owners), 1, CHUNK_ROWS)))
        return np.concatenate(in_chunks(job, table.height, -(-table.height // turns), self.n_jobs))

    def _batches(self, table: Table, copies: int = 1) -> list[Table]:
        size = max(1, BATCH_FLOATS // max(1, copies * len(self.embedding_.owners)))
        return [table.slice(start, size) for start in range(0, table.height, size)]

    def _run(self, table: Table) -> Effect:
        scores = self._row_scores(table)
        flagged = scores > self.threshold_
        runs = self._gather(table, flagged) + _peaks(table, scores, self._worth_a_look(table, scores), flagged)
        findings = self._findings(table, scores, runs) if runs else []
        labels, notes = self._row_labels(table, scores), self._notes(table)
        return Effect(
            table.frame, findings=findings, scores=scores, threshold=self.threshold_, row_labels=labels, notes=notes
        )

    def _row_labels(self, table: Table, scores: np.ndarray) -> dict[str, Any]:
        """What else the method says of each row, such as its cluster."""
        return {}

    def _natural(self, table: Table, flagged: np.ndarray) -> np.ndarray:
        """The rows that are listed as unusual only, whatever their score."""
        return np.zeros(table.height, dtype=bool)

    def _worth_a_look(self, table: Table, scores: np.ndarray) -> np.ndarray:
        return highest(scores, scores > self.typical_score_)

    def _gather(self, table: Table, marked: np.ndarray) -> list[np.ndarray]:
        """The marked rows, in the groups that make one finding each."""
        return table.runs(marked)

    def _findings(self, table: Table, scores: np.ndarray, runs: list[np.ndarray]) -> list[Finding]:
        worst = np.array([rows[scores[rows].argmax()] for rows in runs])
        order, reasons = np.argsort(-scores[worst], kind="stable"), np.empty(len(runs), dtype=object)
        for some, closely in ((order[:MOST_TRIED], True), (order[MOST_TRIED:], False)):
            parts = self._batches(table.take(worst[some]), attribution.SCORINGS)
            reasons[some] = np.fromiter((one for part in parts for one in self._reasons(part, closely)), object)
        margin = self.threshold_ - self.typical_score_
        findings, natural = [], self._natural(table, scores > self.threshold_)
        for rows, row, reason in zip(runs, worst, reasons, strict=True):
            if len(rows) > 1:
                reason = msg("{n:,} rows close in time; at the worst, {reason}", n=len(rows), reason=reason)
            score = 1 + (scores[row] - self.threshold_) / (margin if margin > 0 else 1.0)
            level: Level = "suspect" if scores[row] > self.threshold_ and not natural[rows].all() else "unusual"
            findings.append(Finding(rows, None, "row", reason, level=level, score=float(score)))
        return findings

    def _reasons(self, table: Table, closely: bool) -> list[str]:
        points = self._embed(table)
        expected = self._expected(points)
        weights = self._blame(points) if closely else attribution.oddness(self.embedding_, points, expected)
        weights *= closely | (weights == weights.max(axis=1, keepdims=True))
        return attribution.sentences(self.embedding_, table, points, weights, expected=expected)


def _peaks(table: Table, scores: np.ndarray, top: np.ndarray, flagged: np.ndarray) -> list[np.ndarray]:
    """The top rows that are not flagged, one by one. In a series, a higher top row close by speaks for them."""
    listed = top & ~flagged
    for series in table.series if table.time and listed.any() else []:
        places = np.flatnonzero(top[series.rows])
        rows = series.rows[places]
        ranks = np.argsort(np.argsort(-scores[rows], kind="stable"))
        outranked = (np.abs(places[:, None] - places) <= EPISODE_STEPS) & (ranks < ranks[:, None])
        listed[rows[outranked.any(axis=1)]] = False
    return list(np.flatnonzero(listed)[:, None])


def highest(scores: np.ndarray, among: np.ndarray) -> np.ndarray:
    """Marks the TOP_ROWS highest scores among the marked ones; of equal scores, the first."""
    rows = np.flatnonzero(among)
    if len(rows) > TOP_ROWS:
        rows = rows[scores[rows] >= np.partition(scores[rows], -TOP_ROWS)[-TOP_ROWS]]
    top = np.zeros(len(scores), dtype=bool)
    top[rows[np.argsort(-scores[rows], kind="stable")[:TOP_ROWS]]] = True
    return top
