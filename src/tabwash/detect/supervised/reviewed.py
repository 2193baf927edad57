import zlib
from dataclasses import KW_ONLY, replace
from typing import Any

import numpy as np
import polars as pl

from tabwash.core import text
from tabwash.core.effect import Effect
from tabwash.core.errors import InputError
from tabwash.core.exhibits import Exhibit
from tabwash.core.marks import MarkedFrame, Marks
from tabwash.core.messages import msg
from tabwash.core.table import Table
from tabwash.detect.bases.drift import FollowsDrift
from tabwash.detect.bases.row_scorer import highest
from tabwash.detect.multivariate.auto_rows import AutoRows
from tabwash.detect.supervised import fisher_text
from tabwash.detect.supervised.discriminant import GroupMoments
from tabwash.detect.supervised.gaussian_process import (
    RANKS,
    GaussianProcess,
    fit_gaussian_process,
    fit_ranked,
    varied_queue,
)
from tabwash.detect.supervised.label_learner import NORMAL, OUTLIER, OUTLIER_WORDS, UNKNOWN, LabelLearner, word
from tabwash.numerics import robust
from tabwash.numerics.compiled import in_chunks

# Verdicts of each kind that are learned from, at cubic cost, and unjudged rows that stand for all others.
MOST_VERDICTS, NEUTRAL_ROWS, SAMPLE_ROWS = 250, 150, 5_000
# An unjudged row counts as normal, but fifty of them weigh as much as one verdict.
VERDICT_NOISE, NEUTRAL_NOISE = 0.3, 15.0
# The chance of being an outlier that the oddest row starts from. More trusts AutoRows longer.
TOP_PRIOR = 0.3
# A confirmed row vouches for at most this many unjudged ones: the rest are ranked, but not flagged.
VOUCHED = 10
# A mean of five resembles more rows than the judged row did, so a flag needs this much more chance.
MARGIN = 0.05
# After this many of AutoRows' flags were judged normal, and most of those judged, its threshold rises to theirs.
DISMISSALS = 5
# A flag this near to a dismissed one, and not much odder, falls with it.
ALIKE, ODDER = 0.2, 1.25
# The next rows to judge, and how far a row's chance falls for lying at one ahead of it: before any verdict, and
# once verdicts have found nothing. More explores further from the ranking.
QUEUE, FIRST_REPULSION, REPULSION = 10, 0.02, 0.1
# Scores this far under the threshold are undecided.
UNDECIDED = 0.2
# Variables in the explanation: those that the verdicts weigh most.
MOST_EXPLAINED = 300


class Reviewed(LabelLearner, FollowsDrift):
    """Rank rows again by what the verdicts so far teach, starting from AutoRows.

    A Gaussian process learns how the verdicts depart from AutoRows' ranking: rows like the confirmed ones
    rise, and rows like those judged normal sink. Until an outlier is confirmed, the next rows are chosen to
    differ from each other. A row judged normal is never flagged and a confirmed one always is; both are known
    by their content. With no verdicts the flags are those of AutoRows. Scores above 1 are flagged. Each
    judged row is stored as a hash and within a mean of five near rows.

    Parameters:
        log: As for AutoRows, whose own flags then count for nothing.
        jointly: As for AutoRows.

    >>> rows = [[n, n % 7] for n in range(100)]
    >>> verdicts = [{93: 1, 95: 1, 97: 1, 0: 0, 50: 0}.get(n, -1) for n in range(100)]
    >>> Reviewed().fit(rows, verdicts).predict([[1, 1], [96, 5]]).tolist()
    [0, 1]
    """

    _: KW_ONLY
    log: bool = False
    jointly: bool = False

    routine = True
    yields_to_definite = True

    def explanation(self) -> list[str]:
        """What separates the confirmed outliers from the rows judged normal, in plain sentences."""
        return list(self.explanation_)

    def _fit(self, table: Table) -> None:
        groups = self._read_verdicts(table)
        shared = {name: getattr(self, name) for name in ("random_state", "n_jobs", "log", "jointly")}
        self.rows_ = AutoRows(columns=table.columns, time=table.time, by=table.by, **shared)
        self.rows_.fit(MarkedFrame(table.frame, Marks(table.quantities)))
        self.embedding_, self.threshold_ = self.rows_.embedding_, self.rows_.threshold_
        self.typical_score_ = self.rows_.typical_score_
        self._fit_ranges(table, self.embedding_.numbers)
        self.normal_rows_, self.confirmed_rows_ = (
            np.unique(_contents(table.take(np.flatnonzero(groups == group)))) for group in (NORMAL, OUTLIER)
        )
        self.queue_, self.queue_floors_ = np.zeros(0, dtype=np.uint64), np.zeros(0)
        self.taught_ = self.rows_.judges_ and bool((groups != UNKNOWN).any())
        self.lessons_: GaussianProcess | None = None
        if self.rows_.judges_:
            self._learn(table, groups)
        self.explanation_ = self._explain(table, groups)

    def _run(self, table: Table) -> Effect:
        # A judged row is known by all its cells, the wrong ones too.
        return replace(super()._run(self._sound(replace(table, marks=Marks()))[0]), frame=table.frame)

    def _read_verdicts(self, table: Table) -> np.ndarray:
        y = pl.Series("y", [UNKNOWN] * table.height) if table.y is None else table.y
        labels = self._distinct_labels(y)
        if len(labels) > 2:
            raise InputError(
                f"Only binary classification is supported. Reviewed takes two labels, but {y.name!r} has "
                f"{len(labels)}; detect.fisher takes several kinds of outlier."
            )
        if len(labels) < 2:
            pair: list[Any] = ["normal", "outlier"] if y.dtype == pl.String else [NORMAL, OUTLIER]
            for label in labels:
                pair[word(label) in OUTLIER_WORDS if self.normal is None else word(label) != word(self.normal)] = label
            self.labels_, self.classes_ = pair, np.array(sorted(pair))
        else:
            self._set_labels(labels, y)
        return self._groups(y)

    def _learn(self, table: Table, groups: np.ndarray) -> None:
        rng = self._rng()
        sample = self._embed(table.take(rng.permutation(table.height)[:SAMPLE_ROWS]))
        self.ranked_ = fit_ranked(self._shaped(sample))
        self.auto_quantiles_ = np.quantile(self.rows_._score(sample), np.linspace(0, 1, RANKS))
        mosts = {NORMAL: MOST_VERDICTS, OUTLIER: MOST_VERDICTS, UNKNOWN: NEUTRAL_ROWS}
        rows = np.concatenate([rng.permutation(np.flatnonzero(groups == g))[:most] for g, most in mosts.items()])
        points, verdicts = self._embed(table.take(rows)), groups[rows]
        features, auto = self._features(points), self.rows_._score(points)
        # Where verdicts were left out, those that are kept weigh more.
        stands_for = np.maximum(np.bincount(groups + 1, minlength=3) / MOST_VERDICTS, 1)[verdicts + 1]
        noises = np.where(verdicts == UNKNOWN, NEUTRAL_NOISE, VERDICT_NOISE / stands_for**0.5)
        others = self._features(sample)
        self.lessons_ = fit_gaussian_process(features, verdicts == OUTLIER, self._prior(auto), noises, others)
        self._set_dismissed(self.lessons_, features, auto, verdicts)
        chances = self._chances(others, self.rows_._score(sample))
        confirmed, unjudged = (groups == OUTLIER).sum(), (groups == UNKNOWN).sum()
        vouched = (VOUCHED + 1) * confirmed / table.height if VOUCHED * confirmed < unjudged else 1.0
        # A little over halfway from an ordinary row to a certain outlier.
        self.bar_ = float(max((1 + max(np.quantile(chances, 0.25), 0)) / 2, np.quantile(chances, max(0, 1 - vouched))))
        self.bar_ += MARGIN
        if self.taught_:
            self.typical_score_ = min(float(np.median(chances)) + 1 - self.bar_, 1 - UNDECIDED)
        if not confirmed:
            self._set_queue(table, self.lessons_)

    def _set_dismissed(
        self, process: GaussianProcess, features: np.ndarray, auto: np.ndarray, verdicts: np.ndarray
    ) -> None:
        dismissed, upheld = ((auto > self.threshold_) & (verdicts == group) for group in (NORMAL, OUTLIER))
        self.dismissed_, self.dismissed_scores_ = process.anchors[dismissed], auto[dismissed]
        self.dismissed_reaches_ = ALIKE + np.abs(features[dismissed] - self.dismissed_) @ process.weights
        overruled = dismissed.sum() >= max(DISMISSALS, upheld.sum() + 1)
        self.auto_threshold_ = (
            float(np.median(auto[dismissed])) if overruled else np.inf if self.log else self.threshold_
        )

    def _set_queue(self, table: Table, lessons: GaussianProcess) -> None:
        scores = np.where(self._judged(table), -np.inf, self._row_scores(table))
        rows = np.argsort(-scores, kind="stable")[:SAMPLE_ROWS]
        points = self._embed(table.take(rows))
        merits, repulsion = (scores[rows], REPULSION) if self.taught_ else (self._prior(scores[rows]), FIRST_REPULSION)
        queue = rows[varied_queue(lessons, self._features(points), merits, QUEUE, repulsion)]
        # A queued row rises just past the others on its side of the threshold.
        others, flagged = np.delete(scores, queue), scores[queue] > self.threshold_
        highest_calm = others[others <= self.threshold_].max(initial=-1.0)
        floors = np.where(flagged, others.max(initial=-1.0) + 1e-6, min(highest_calm + 1e-6, self.threshold_))
        self.queue_, self.queue_floors_ = _contents(table.take(queue)), floors - 1e-8 * np.arange(len(queue))

    def _embed(self, table: Table) -> np.ndarray:
        return self.embedding_.points(table, fill=False)

    def _expected(self, points: np.ndarray) -> np.ndarray:
        return self.rows_._expected(points)

    def _shaped(self, points: np.ndarray) -> np.ndarray:
        return self.rows_.ensemble_.shape.forward(self.embedding_.own_numbers(points))

    def _features(self, points: np.ndarray) -> np.ndarray:
        return np.hstack([self.ranked_.forward(self._shaped(points)), points[:, len(self.embedding_.numbers) :]])

    def _prior(self, auto: np.ndarray) -> np.ndarray:
        return TOP_PRIOR * np.interp(auto, self.auto_quantiles_, np.linspace(0, 1, RANKS)) ** 2

    def _chances(self, features: np.ndarray, auto: np.ndarray) -> np.ndarray:
        """Roughly the chance of being judged an outlier."""
        lessons: Any = self.lessons_
        parts = in_chunks(lambda start, stop: lessons.predict(features[start:stop]), len(auto), 1_000, self.n_jobs)
        return self._prior(auto) + np.concatenate(parts)

    def _score(self, points: np.ndarray) -> np.ndarray:
        auto = self.rows_._score(points) if self.rows_.judges_ else np.zeros(len(points))
        if self.lessons_ is None or not self.taught_:
            return auto
        features = self._features(points)
        scores = self._chances(features, auto) + 1 - self.bar_
        # AutoRows' flags stand, just past the threshold, unless the verdicts speak against them.
        rows = np.flatnonzero(auto > self.auto_threshold_)
        rows = rows[~self.rows_._hinges_on_one(points[rows])]
        near = self.lessons_.distances(features[rows], self.dismissed_) < self.dismissed_reaches_
        rows = rows[~(near & (auto[rows, None] < ODDER * self.dismissed_scores_)).any(axis=1)]
        scores[rows] = np.maximum(scores[rows], 1 + (auto[rows] - 1) / 100)
        return scores

    def _row_scores(self, table: Table) -> np.ndarray:
        scores = super()._row_scores(table) if self.taught_ else self.rows_._row_scores(table)
        contents = _contents(table)
        for content, floor in zip(self.queue_, self.queue_floors_, strict=True):
            np.maximum(scores, floor, out=scores, where=contents == content)
        # Of two identical rows with opposite verdicts, neither is acted on.
        judged = [np.isin(contents, self.normal_rows_), np.isin(contents, self.confirmed_rows_)]
        return np.select(judged, [np.minimum(scores, 1) - 1, np.maximum(scores, 1) + 1], scores)

    def _judged(self, table: Table) -> np.ndarray:
        return np.isin(_contents(table), np.append(self.normal_rows_, self.confirmed_rows_))

    def _worth_a_look(self, table: Table, scores: np.ndarray) -> np.ndarray:
        return highest(scores, ~self._judged(table) & (scores <= self.threshold_) & self.rows_.judges_)

    def _natural(self, table: Table, flagged: np.ndarray) -> np.ndarray:
        taught_alone = self.log and self.taught_
        # That a label or one value makes an outlier may be just what the verdicts taught.
        natural = self.rows_._natural(table, flagged, untaught=not self.taught_)
        return natural & (not taught_alone) & ~self._judged(table)

    def _gather(self, table: Table, marked: np.ndarray) -> list[np.ndarray]:
        return self.rows_._gather(table, marked)

    def _reasons(self, table: Table, closely: bool) -> list[str]:
        if not self.rows_.judges_:
            return [msg("confirmed as an outlier")] * table.height
        points = self._embed(table)
        auto = self.rows_._score(points)
        learned = self._chances(self._features(points), auto) > self._prior(auto) + 0.1 if self.taught_ else auto < 0
        confirmed = np.isin(_contents(table), self.confirmed_rows_)
        reasons = super()._reasons(table, closely)
        for row in np.flatnonzero(confirmed):
            reasons[row] = msg("confirmed as an outlier: {reason}", reason=reasons[row])
        for row in np.flatnonzero(learned & ~confirmed):
            reasons[row] = msg("like the confirmed outliers: {reason}", reason=reasons[row])
        return reasons

    def _normal_below(self) -> float:
        return self.threshold_ - UNDECIDED

    def _explain(self, table: Table, groups: np.ndarray) -> list[str]:
        normal, outliers = (int((groups == group).sum()) for group in (NORMAL, OUTLIER))
        used = self.embedding_.variables
        if self.lessons_ is None or min(normal, outliers) < 2 or not len(used):
            judged = text.listing([text.count(outliers, "outlier"), text.count(normal, "normal row")])
            return [
                msg(
                    "With {judged} judged, there are too few verdicts to say what separates them: give two of each.",
                    judged=judged,
                )
            ]
        used = np.sort(used[np.argsort(-self.lessons_.weights[used], kind="stable")[:MOST_EXPLAINED]])
        rows = self._rng().permutation(np.flatnonzero(groups != UNKNOWN))[: 10 * SAMPLE_ROWS]
        points = self.embedding_.plain_points(table.take(rows))[:, used]
        moments = GroupMoments.of(points, groups[rows], 2, shrinkage=None)
        return fisher_text.sentences(moments, [self.embedding_.coordinates[at] for at in used], alpha=0.05)

    def _exhibits(self, table: Table) -> list[Exhibit]:
        return [Exhibit(msg("What the verdicts teach"), caption=text.sentences(*self.explanation_))]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


def _contents(table: Table) -> np.ndarray:
    """A hash of each row's values and group, by which it is known in any file."""
    columns = [*table.matrix().T]
    for name in [*table.categories, *table.by]:
        levels = table.levels(name)
        codes = np.array([*(zlib.crc32(label.encode()) for label in levels), np.nan])
        columns.append(codes[table.codes(name, levels)])
    return robust.row_hashes(np.reshape(columns, (len(columns), table.height)).T)
