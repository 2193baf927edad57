import numpy as np

from tabwash.core.table import Table
from tabwash.detect.bases.row_detector import RowDetector
from tabwash.detect.bases.row_scorer import EPISODE_STEPS
from tabwash.detect.multivariate.ensemble import Rows, fit_ensemble
from tabwash.numerics.compiled import in_chunks

# Rows that the ensemble is fitted on, and the fewer cells of a wide table. More would place the fences more finely.
FIT_ROWS, FIT_CELLS, LEAST_FIT_ROWS = 8_000, 1_000_000, 1_000
# Rows in one thread's turn, enough for the forest's kernel, and the cells that bound a wide table's turn.
CHUNK_ROWS, CHUNK_CELLS = 12_000, 1_000_000
# Cells from which loading the compiled kernels repays itself.
COMPILED_FROM = 1_000_000
# A table with fewer rows has few findings, and they are not gathered into episodes.
EPISODES_FROM = 1_000


class AutoRows(RowDetector):
    """Rank odd rows by several unlike views, and flag those that a gap parts from the rest.

    The ranking pools an isolation forest, three Mahalanobis distances refitted on ordinary rows, and
    the distance to the nearest of eight random rows (Sugiyama and Borgwardt 2013), with more weight on the
    columns in which the oddest rows stand out. It gives a score from 0 to 1. A row scores above 1, and is
    flagged, when its numbers, with skewed columns straightened, are far from all other rows, from their
    relations or from their medians, and few rows lie on the way there. A heavy tail or a real minority is
    therefore not flagged. Fitting takes up to 8,000 rows.

    >>> AutoRows().fit([[n] for n in range(100)]).is_outlier([[50], [500]]).tolist()
    [False, True]
    """

    holds_rows = True
    routine = True
    yields_to_definite = True

    def _fit(self, table: Table) -> None:
        self.episodes_ = table.height >= EPISODES_FROM
        super()._fit(table)

    def _fit_table(self, table: Table) -> None:
        rng, embedding = self._rng(), self.embedding_
        most = int(np.clip(FIT_CELLS // len(embedding.owners), LEAST_FIT_ROWS, FIT_ROWS))
        self.ensemble_ = fit_ensemble(self._rows(self._embed(table.sample(most, rng))), embedding.resolutions, rng)

    def _embed(self, table: Table) -> np.ndarray:
        # The ensemble judges a row on its known cells.
        return self.embedding_.points(table, fill=False)

    def _rows(self, points: np.ndarray) -> Rows:
        embedding = self.embedding_
        return Rows(embedding.own_numbers(points), points[:, len(embedding.numbers) :], embedding.rarities(points))

    def _score(self, points: np.ndarray) -> np.ndarray:
        def job(start: int, stop: int) -> np.ndarray:
            return self.ensemble_.score(self._rows(points[start:stop]), compiled=points.size >= COMPILED_FROM)

        size = int(np.clip(CHUNK_CELLS // points.shape[1], 1, CHUNK_ROWS))
        return np.concatenate(in_chunks(job, len(points), size, self.n_jobs))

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
