from typing import Any, Literal, Self

import numpy as np
import polars as pl
from scipy import special

from tabwash.core import text
from tabwash.core.errors import InputError
from tabwash.core.exhibits import Exhibit, TableExhibit
from tabwash.core.messages import msg
from tabwash.core.parameters import NonNegative, Positive, Probability, Share
from tabwash.core.table import Table
from tabwash.detect.supervised import fisher_text
from tabwash.detect.supervised.discriminant import GroupMoments
from tabwash.detect.supervised.label_learner import NORMAL, OUTLIER, UNKNOWN, LabelLearner

# Each group's scatter is a square matrix of this side at most, and inverting it takes cubic time.
MOST_VARIABLES = 2_000

_ASSUMPTIONS = [
    msg("symmetry (Mardia's skewness)"),
    msg("normal tails (Mardia's kurtosis)"),
    msg("equal covariances (Box's M)"),
]
_OUTCOMES = {(True, False): msg("rejected"), (False, True): msg("plausible"), (False, False): msg("too few rows")}


class Fisher(LabelLearner):
    """Separate outliers from normal rows by the weighted sum of columns that parts them best.

    With the outliers' mean m1, the normal rows' mean m2 and their pooled covariance S, the function is
    u(x) = (m1 - m2)' S^-1 x (Fisher 1936), and a row's score is u less the rule's threshold. The function is
    `valid_` when the F test on D² = (m1 - m2)' S^-1 (m1 - m2) passes; outliers on all sides fail it. Each
    further label in `y` is another kind of outlier, with its own mean, and a row takes the best of them.

    See `coefficients_` (of `variables_`), `midpoint_`, `d2_`, `f_`, `df_`, `p_value_`, the scatters `within_`
    (A) and `between_` (B), `directions_` (a'Aa = 1), `samples_per_variable_`, `checks_`, and `confusion_` and
    `leave_one_out_confusion_` (true by predicted, in the order of `classes_`).

    Parameters:
        rule: midpoint of the two means; bayes, which moves it by the prior and the costs; or mahalanobis,
            for the nearest group, each with its own covariance.
        prior: For bayes, the share of outliers among new rows. By default, their share of the labelled rows.
        miss_cost: For bayes, the cost of a missed outlier, in false alarms.
        tolerance: A row whose score is within this of zero is undecided.
        shrinkage: How far to pull the correlations of S toward zero. By default, only when S is singular.
        alpha: The level of the F test and of the checks.

    >>> fisher = Fisher().fit([[1], [2], [3], [7], [8], [9]], [0, 0, 0, 1, 1, 1])
    >>> fisher.verdict([[4], [5], [6]]).tolist(), round(fisher.d2_)
    (['normal', 'undecided', 'outlier'], 36)
    """

    rule: Literal["midpoint", "bayes", "mahalanobis"] = "midpoint"
    prior: Probability | None = None
    miss_cost: Positive = 1.0
    tolerance: NonNegative = 1e-9
    shrinkage: Share | None = None
    alpha: Probability = 0.05

    needs_target = True

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Add rows to the function. Give all labels as `classes` if the first batch may lack one.

        The first batch settles the categories' labels and how gaps are filled. The normality checks and the
        classification tables, which need the rows themselves, are of the latest batch.
        """
        if not hasattr(self, "moments_"):
            self._promised = [] if classes is None else np.asarray(classes).tolist()
            try:
                return self.fit(X, y)
            finally:
                del self._promised
        table = self._enter(X)[0]
        target: Any = self._target(y, table.height)
        if new := [str(label) for label in self._distinct_labels(target) if label not in self.labels_]:
            raise InputError(f"Fisher: the label {text.listing(new)} is new. Name all in the first `classes`.")
        self._learn(table, self._groups(target), self.moments_)
        return self

    def discriminant(self, X: Any) -> np.ndarray:
        """u(x) for each row."""
        return self._embed(self._enter(X)[0])[:, self.used_] @ self.coefficients_

    def predict(self, X: Any) -> np.ndarray:
        """Labels like those of `y`: 1 for an outlier and 0 otherwise, or the likeliest kind of outlier."""
        return self._labels_of(self._decide(self._merits(self._embed(self._enter(X)[0]))))

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's probability if the groups are normal, with the rule's priors and costs as their weights."""
        return special.softmax(self._merits(self._embed(self._enter(X)[0])), axis=1)[:, np.argsort(self.labels_)]

    def explanation(self) -> list[str]:
        """What separates the groups, and whether the F test believes it."""
        return fisher_text.sentences(self.moments_.two_groups, self.variables_, self.alpha)

    def _fit(self, table: Table) -> None:
        y: Any = table.y
        promised = getattr(self, "_promised", [])
        labels = [label for label in promised if label != UNKNOWN] or self._distinct_labels(y)
        if labels == [OUTLIER] and y.dtype.is_numeric() and (y == UNKNOWN).any():
            labels = [UNKNOWN, *labels]  # With no row known to be normal, the outliers stand against the rest.
        if len(labels) < 2:
            raise InputError(
                f"Fisher needs both outliers and normal rows, but {y.name!r} has only {len(labels)} class. "
                "detect.reviewed works with verdicts of one kind."
            )
        self._set_labels(labels, y)
        self._fit_embedding(table, scale=False)
        embedding = self.embedding_
        self.used_ = embedding.variables
        if not 0 < len(self.used_) <= MOST_VARIABLES:
            raise InputError(f"Fisher takes 1 to {MOST_VARIABLES:,} variables, not {len(self.used_):,}. Set `columns`.")
        self.variables_ = [embedding.coordinates[at] for at in self.used_]
        self._learn(table, self._groups(y), None)

    def _embed(self, table: Table) -> np.ndarray:
        return self.embedding_.plain_points(table)

    def _learn(self, table: Table, groups: np.ndarray, before: GroupMoments | None) -> None:
        rows = np.flatnonzero(groups != UNKNOWN)
        points, groups = self._embed(table.take(rows))[:, self.used_], groups[rows]
        moments = GroupMoments.of(points, groups, len(self.labels_), self.shrinkage)
        self.moments_ = moments = moments if before is None else before.plus(moments)
        if not moments.counts.all():
            return
        two = moments.two_groups
        self.coefficients_, self.d2_ = two.coefficients, two.d2
        self.midpoint_ = float(two.coefficients @ two.means.mean(axis=0))
        self.f_, self.df_, self.p_value_ = two.f_test()
        self.valid_ = bool(self.p_value_ < self.alpha)
        self.within_, self.between_ = moments.within, moments.between
        self.eigenvalues_, self.directions_ = moments.directions()
        self.samples_per_variable_ = float(moments.counts.sum() / max(moments.rank, 1))
        self.threshold_, self.typical_score_ = float(self.tolerance), -max(self.d2_ / 2, 1.0)
        self.checks_ = self._checks(points, groups)
        pooled = self.rule != "mahalanobis"
        self.confusion_ = self._confusion(groups, moments.distances(points, pooled))
        self.leave_one_out_confusion_ = self._confusion(groups, moments.left_out_distances(points, groups, pooled))

    def _checks(self, points: np.ndarray, groups: np.ndarray) -> pl.DataFrame:
        tests = [*self.moments_.mardia(points, groups), self.moments_.box_m()]
        rows = [
            (name, statistic, p_value, _OUTCOMES[p_value < self.alpha, p_value >= self.alpha])
            for name, (statistic, _, p_value) in zip(_ASSUMPTIONS, tests, strict=True)
        ]
        return pl.DataFrame(rows, ["assumption", "statistic", "p", "outcome"], orient="row").fill_nan(None)

    def _confusion(self, groups: np.ndarray, distances: np.ndarray) -> np.ndarray:
        size, order = len(self.labels_), np.argsort(self.labels_)
        cells = np.bincount(groups * size + self._decide(self._log_weights() - distances / 2), minlength=size**2)
        return cells.reshape(size, size)[np.ix_(order, order)]

    def _log_weights(self) -> np.ndarray:
        counts = self.moments_.counts
        if self.rule != "bayes":
            return np.zeros(len(counts))
        prior = self.prior or counts[1:].sum() / counts.sum()
        return np.log(np.append(1 - prior, self.miss_cost * prior * counts[1:] / counts[1:].sum()))

    def _merits(self, points: np.ndarray) -> np.ndarray:
        """(rows, groups): the greatest wins. Between two groups, the difference is u less its threshold."""
        moments, points = self.moments_, points[:, self.used_]
        if not moments.counts.all():
            raise InputError(f"Fisher has seen no row labelled {self.labels_[moments.counts.argmin()]!r} yet.")
        if self.rule == "mahalanobis":
            return -moments.distances(points, pooled=False) / 2
        gaps = moments.means - moments.means[NORMAL]
        functions = gaps @ moments.precision
        return (points - moments.means[NORMAL]) @ functions.T - (functions * gaps).sum(axis=1) / 2 + self._log_weights()

    def _decide(self, merits: np.ndarray) -> np.ndarray:
        outlying = merits[:, 1:].max(axis=1) - merits[:, NORMAL] > self.tolerance
        return np.where(outlying, 1 + merits[:, 1:].argmax(axis=1), NORMAL)

    def _score(self, points: np.ndarray) -> np.ndarray:
        merits = self._merits(points)
        return merits[:, 1:].max(axis=1) - merits[:, NORMAL]

    def _row_labels(self, table: Table, scores: np.ndarray) -> dict[str, Any]:
        """The class by its label in `y`, or undecided."""
        names = np.array([*(str(text.cell(label)) for label in self.labels_), "undecided"])
        groups = self._decide(self._merits(self._embed(table)))
        return {"class": names[np.where(self._verdicts(scores) == "undecided", -1, groups)]}

    def _normal_below(self) -> float:
        return -self.tolerance

    def _blame(self, points: np.ndarray) -> np.ndarray:
        """Each column's part in how far u exceeds that of the normal mean."""
        moments, parts = self.moments_, np.zeros_like(points)
        gaps = moments.means[1 + self._merits(points)[:, 1:].argmax(axis=1)] - moments.means[NORMAL]
        parts[:, self.used_] = gaps @ moments.precision * (points[:, self.used_] - moments.means[NORMAL])
        return np.maximum(self.embedding_.per_column(parts), 0)

    def _expected(self, points: np.ndarray) -> np.ndarray:
        # The function predicts no cell, so a reason sets each value beside its median.
        return np.tile(self.embedding_.centres[0], (len(points), 1))

    def _learned(self) -> pl.DataFrame:
        """The variables, those that matter most first."""
        two = self.moments_.two_groups
        columns = {
            "variable": self.variables_,
            "coefficient": two.coefficients,
            "standardised": two.coefficients * np.sqrt(np.diag(two.within) / max(two.freedom, 1)),
            "partial F": two.partial_f(),
            "outliers' mean": two.means[OUTLIER],
            "normal mean": two.means[NORMAL],
        }
        return pl.DataFrame(columns).sort("partial F", descending=True, maintain_order=True)

    def _notes(self, table: Table) -> list[str]:
        normal, *kinds = (repr(label) for label in self.labels_)
        said = {"normal": normal, "outliers": text.listing(kinds)}
        note = msg("Fisher takes the rows labelled {normal} as normal, and {outliers} as outliers.", **said)
        doubt = text.sentences(msg("Do not rely on Fisher's flags."), self.explanation()[-1])
        return [note] if self.valid_ else [note, doubt]

    def _exhibits(self, table: Table) -> list[Exhibit]:
        ratio = msg("There are {rows} labelled rows for each variable.", rows=text.about(self.samples_per_variable_))
        return [
            TableExhibit(msg("Fisher's function"), self._learned(), caption=text.sentences(*self.explanation())),
            TableExhibit(msg("Assumptions of Fisher's F test"), self.checks_, caption=ratio),
            self._table(msg("Classification by resubstitution"), self.confusion_),
            self._table(msg("Classification by leave-one-out"), self.leave_one_out_confusion_),
        ]

    def wording(self) -> list[str]:
        return [*_ASSUMPTIONS, *_OUTCOMES.values(), *(_classed(label) for label in self.classes_.tolist())]

    def _table(self, title: str, confusion: np.ndarray) -> TableExhibit:
        labels = [str(text.cell(label)) for label in self.classes_.tolist()]
        predicted = {str(_classed(label)): counts for label, counts in zip(labels, confusion.T, strict=True)}
        right, rows = int(np.trace(confusion)), text.count(int(confusion.sum()), "row")
        caption = msg("{right:,} of {rows} are classed rightly.", right=right, rows=rows)
        return TableExhibit(title, pl.DataFrame({"label": labels} | predicted), caption=caption)


def _classed(label: object) -> str:
    return msg("classed as {label}", label=text.cell(label))
