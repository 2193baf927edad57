from collections.abc import Iterator
from typing import Annotated, Any

import numpy as np
import polars as pl
from scipy import sparse

from tabwash.base.expanding_transformer import ExpandingTransformer
from tabwash.base.levels import STORED_ROWS
from tabwash.base.supervised import Supervised, Target, read_target
from tabwash.core.effect import Effect
from tabwash.core.frames import is_opaque
from tabwash.core.messages import msg
from tabwash.core.parameters import Count, Within
from tabwash.core.records import Record, insist
from tabwash.core.table import Table
from tabwash.encode.tf_idf import TfIdf

FIT_ROWS = 20_000
FOLDS = 5
# Standard errors by which held-out predictions must go with the target. Cross-fitting widens their chance spread.
CLEAR = 4.0
# For rows of length 1.
PENALTIES = (0.3, 1.0, 3.0, 10.0)


class TextProjection(Record):
    tf_idf: TfIdf
    # (grams, outputs) and (outputs,): the topics, and then the ridge regression's responses.
    weights: np.ndarray
    offsets: np.ndarray
    topics: int
    penalty: float

    def __post_init__(self) -> None:
        insist(self.weights.shape == (len(self.tf_idf.grams), len(self.offsets)), "a text column's weights")


class NGrams(ExpandingTransformer, Supervised):
    """Turn free text, in any language, into numbers by its character n-grams.

    COLUMN_topic1, COLUMN_topic2, ... are the leading singular directions of the tf-idf matrix: latent semantic
    analysis, after Deerwester and others (1990). With a target, COLUMN_predicted is what a ridge regression on all
    n-grams makes of it, if that clearly beats chance. The fitted rows get it from the other folds.

    Parameters:
        dimensions: The number of topics.
        min_count: An n-gram in fewer fitted rows is left out.
        keep: Keep the text too.

    >>> jobs = pl.DataFrame({"title": ["data analyst", "数据分析师", "senior data analyst", "高级数据分析师"] * 5})
    >>> NGrams(dimensions=2, columns="title").fit_transform(jobs).columns
    ['title_topic1', 'title_topic2']
    """

    dimensions: Annotated[int, Within(0, 300)] = 16
    min_count: Count = STORED_ROWS
    keep: bool = False

    takes = frozenset({"text", "category"})
    needs_target = False
    cross_fitted = True

    def default_columns(self, kinds: Any) -> list[str]:
        return [name for name, kind in kinds.items() if kind == "text"]

    def _choose(self, frame: pl.DataFrame) -> dict[str, str]:
        return {name: kind for name, kind in super()._choose(frame).items() if not is_opaque(frame[name].dtype)}

    def _fit(self, table: Table) -> None:
        self.holds_labels_ = self.min_count < STORED_ROWS
        outcome = self._outcome(table) if table.y is not None and table.columns else None
        rows = self._fitted_rows(table, outcome)
        self.projections_ = {
            name: self._projection(table.labels(name)[rows], outcome and outcome.take(rows)) for name in table.columns
        }
        wanted = {}
        for name, projection in self.projections_.items():
            endings = outcome.endings() if outcome and projection.penalty else []
            topics = [f"{name}_topic{number + 1}" for number in range(projection.topics)]
            wanted[name] = [name] * self.keep + topics + [f"{name}_predicted{ending}" for ending in endings]
        self._name_columns(wanted)

    def _fitted_rows(self, table: Table, outcome: Target | None) -> np.ndarray:
        return (outcome or Target("", np.zeros(table.height), [])).known_rows(FIT_ROWS, self._rng())

    def _projection(self, texts: pl.Series, outcome: Target | None) -> TextProjection:
        from sklearn.utils.extmath import randomized_svd

        tf_idf = TfIdf.of(texts, self.min_count)
        matrix = _matrix(tf_idf, texts)
        topics = min(self.dimensions, *matrix.shape, texts.n_unique())
        weights = (
            randomized_svd(matrix, topics, random_state=self.random_state)[2].T
            if topics
            else np.empty((matrix.shape[1], 0))
        )
        offsets, penalty = np.zeros(topics), _penalty(matrix, outcome, self._rng()) if outcome else 0.0
        if outcome and penalty:
            slopes, intercepts = _ridge(matrix, outcome.responses(), penalty)
            weights, offsets = np.hstack([weights, slopes]), np.concatenate([offsets, intercepts])
        return TextProjection(tf_idf, weights.astype(np.float32), offsets, topics, penalty)

    def fit_run(self, X: Any, y: Any = None) -> Effect:
        table = self.fit(X, y)._enter(X)[0]
        effect, target = self._run(table), self._target(y, table.height)
        if target is None or not table.columns:
            return effect
        rows = self._fitted_rows(table, outcome := read_target(target, self.task))
        fitted = outcome.take(rows)
        responses, folds = fitted.responses(), fitted.folds(FOLDS, self._rng())
        for name, projection in ((name, one) for name, one in self.projections_.items() if one.penalty):
            matrix = _matrix(projection.tf_idf, table.labels(name)[rows])
            names = self.outputs_[name][-responses.shape[1] :]
            predicted = np.column_stack([effect.frame[new].to_numpy() for new in names])
            predicted[rows] = _cross_fitted(matrix, responses, folds, projection.penalty)
            effect.frame = effect.frame.with_columns(map(pl.Series, names, predicted.T))
        return effect

    def _make(self, table: Table, source: str) -> Iterator[pl.Series]:
        projection, texts = self.projections_[source], table.labels(source).fill_null("")
        distinct = texts.unique(maintain_order=True)
        outputs = (
            np.vstack([chunk @ projection.weights for chunk in projection.tf_idf.vectors(distinct)])
            + projection.offsets
        )
        places = texts.cast(pl.Enum(distinct)).to_physical().to_numpy()
        if self.keep:
            yield table.frame[source]
        yield from (pl.Series(output[places]) for output in outputs.T)

    def _meanings(self, source: str) -> list[str]:
        projection = self.projections_[source]
        topics = [msg("topic {n} of the text in {column}", n=n + 1, column=source) for n in range(projection.topics)]
        predicted = msg("what the text in {column} predicts for the target", column=source)
        return [msg("kept as it is")] * self.keep + topics + [predicted] * (len(projection.offsets) - projection.topics)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = True
        return tags


def _matrix(tf_idf: TfIdf, texts: pl.Series) -> sparse.csr_array:
    return sparse.vstack(list(tf_idf.vectors(texts)), format="csr").astype(np.float64)


def _ridge(matrix: sparse.csr_array, responses: np.ndarray, penalty: float) -> tuple[np.ndarray, np.ndarray]:
    from sklearn.linear_model import Ridge

    model = Ridge(penalty, solver="sparse_cg", tol=1e-3).fit(matrix, responses.astype(float))
    return model.coef_.reshape(responses.shape[1], -1).T, np.ravel(model.intercept_)


def _held_out(matrix: sparse.csr_array, responses: np.ndarray, held: np.ndarray, penalty: float) -> np.ndarray:
    slopes, intercepts = _ridge(matrix[~held], responses[~held], penalty)
    return matrix[held] @ slopes + intercepts


def _cross_fitted(matrix: sparse.csr_array, responses: np.ndarray, folds: np.ndarray, penalty: float) -> np.ndarray:
    predicted = np.empty(responses.shape)
    for held in (folds == turn for turn in range(FOLDS)):
        predicted[held] = _held_out(matrix, responses, held, penalty)
    return predicted


def _penalty(matrix: sparse.csr_array, outcome: Target, rng: np.random.Generator) -> float:
    """The ridge penalty that predicts a held-out fold best; 0 if the text does not clearly predict the target."""
    if not matrix.shape[1] or matrix.shape[0] < 2 * FOLDS:
        return 0.0
    responses, folds = outcome.responses().astype(float), outcome.folds(FOLDS, rng)
    held = folds == 0
    penalty = min(PENALTIES, key=lambda one: ((_held_out(matrix, responses, held, one) - responses[held]) ** 2).sum())
    mean = responses.mean(axis=0)
    products = ((_cross_fitted(matrix, responses, folds, penalty) - mean) * (responses - mean)).sum(axis=1)
    return penalty if products.sum() > CLEAR * np.sqrt((products**2).sum()) else 0.0
