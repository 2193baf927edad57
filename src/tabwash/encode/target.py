from typing import Annotated, Any

import numpy as np
import polars as pl

from tabwash.base.levels import may_be_stored
from tabwash.base.supervised import Supervised, read_target
from tabwash.core import text
from tabwash.core.effect import Effect
from tabwash.core.messages import msg
from tabwash.core.parameters import Count, NonNegative, Within
from tabwash.core.table import Table
from tabwash.encode.encoder import Encoder
from tabwash.numerics.offsets import variance_ratio

MOST_INDICATED = 30


class Target(Encoder, Supervised):
    """Replace each label by the target's mean for that label, drawn toward the overall mean.

    After Micci-Barreca (2001). Two classes give the share of the second (1, true, Yes); more give a column for
    each. Gaps count as a label, and unseen labels get the overall mean. The fitted rows are cross-fitted:
    `fit_transform` encodes each from the other folds, so no row sees its own target, and it therefore differs
    from `transform` on the same rows.

    Parameters:
        smoothing: The overall mean counts as so many rows. By default, the ratio of the variance within labels
            to that between them, so labels that differ only by chance all get the overall mean.
        folds: The number of folds for the fitted rows.
        min_levels: Pass over columns with fewer labels, so that a later encode.one_hot can take them.
        indicate: Labels in at least so many fitted rows also get a 0/1 column, up to 30 of them. Keep it high:
            beside a rare label's column, the mean of the other folds would betray the row's own.

    >>> cities, bought = pl.DataFrame({"city": ["a", "a", "b", "b"]}), [1, 1, 0, 1]
    >>> Target(smoothing=0).fit(cities, bought).transform(pl.DataFrame({"city": ["a", "b", "c"]}))["city"].to_list()
    [1.0, 0.5, 0.75]
    """

    smoothing: NonNegative | None = None
    folds: Annotated[int, Within(2)] = 5
    min_levels: Count | None = None
    indicate: Count | None = None

    reserved_place = msg("they get the mean for other labels")
    cross_fitted = True

    def fit_run(self, X: Any, y: Any = None) -> Effect:
        table = self.fit(X, y)._enter(X)[0]
        effect, target = self._run(table), self._target(y, table.height)
        assert target is not None
        outcome = read_target(target, self.task)
        responses, known = outcome.responses(), ~np.isnan(outcome.values)
        fold = outcome.folds(self.folds, self._rng())
        for name, means in self.means_.items():
            codes = self._codes(table, name)
            encoded = means[codes]
            for held in (known & (fold == turn) for turn in range(min(self.folds, table.height))):
                rest = known & ~held
                encoded[held] = self._means(codes[rest], responses[rest], len(means))[codes[held]]
            effect.frame = effect.frame.with_columns(map(pl.Series, self.outputs_[name], encoded.T))
        return effect

    def _choose(self, frame: pl.DataFrame) -> dict[str, str]:
        kinds = super()._choose(frame)
        return {name: kind for name, kind in kinds.items() if frame[name].n_unique() >= (self.min_levels or 0)}

    def _fit(self, table: Table) -> None:
        outcome = self._outcome(table)
        self._fit_levels(table)
        known = ~np.isnan(outcome.values)
        responses = outcome.responses()[known]
        self.overall_ = responses.mean(axis=0)
        self.means_ = {
            name: self._means(self._codes(table, name)[known], responses, len(levels) + 2)
            for name, levels in self.levels_.items()
        }
        self.endings_ = outcome.endings()
        self.indicated_ = {
            name: table.label_counts(name).filter(pl.col("count") >= self.indicate)["label"][:MOST_INDICATED].to_list()
            for name in (table.columns if self.indicate else ())
        }
        self.holds_labels_ |= not may_be_stored(table, self.indicated_)
        endings = {
            name: [*self.endings_, *(f"_is_{label}" for label in self._indicated(name))] for name in table.columns
        }
        self._name_columns({name: [name + ending for ending in own] for name, own in endings.items()})

    def _indicated(self, name: str) -> list[str]:
        return self.indicated_[name] if self.indicate else []

    def _means(self, codes: np.ndarray, responses: np.ndarray, places: int) -> np.ndarray:
        """(places, responses): each label's mean, shrunk."""
        sizes = np.bincount(codes, minlength=places)
        shifts = []
        for centred in (responses - self.overall_).T:
            sums = np.bincount(codes, centred, places)
            weight = variance_ratio(sizes, sums, centred) if self.smoothing is None else self.smoothing
            shifts.append(sums / np.maximum(sizes + weight, 1))
        return self.overall_ + np.column_stack(shifts)

    def _make(self, table: Table, source: str) -> list[pl.Series]:
        means = self.means_[source][self._codes(table, source)]
        flags = [table.labels(source).eq_missing(label).cast(pl.Int8) for label in self._indicated(source)]
        return [*map(pl.Series, means.T), *flags]

    def _meanings(self, source: str) -> list[str]:
        mean = msg("the target's mean, or its class's share, among the fitted rows with this {column}", column=source)
        flags = [
            msg("1 where {column} is {label}", column=source, label=text.quoted(label))
            for label in self._indicated(source)
        ]
        return [mean] * len(self.endings_) + flags

    def wording(self) -> list[str]:
        return [msg("(rare or unseen)"), msg("(missing)")]

    def _learned(self) -> pl.DataFrame:
        rows = [
            (name, label, *means.tolist())
            for name, levels in self.levels_.items()
            for label, means in zip([*levels, *self.wording()], self.means_[name], strict=True)
        ]
        return pl.DataFrame(rows, ["column", "label", *(f"mean{ending}" for ending in self.endings_)], orient="row")
