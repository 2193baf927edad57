from typing import Any

import numpy as np
import polars as pl

from tabwash.base import Transformer
from tabwash.base.estimator import check_is_fitted
from tabwash.core import text
from tabwash.core.errors import InputError
from tabwash.core.exhibits import BarsExhibit, Exhibit, TableExhibit
from tabwash.core.frames import adapt
from tabwash.core.messages import msg
from tabwash.core.parameters import Count, Share
from tabwash.core.table import Table
from tabwash.numerics.covariance import column_means

# A component with a smaller share of the first one's variance is rounding error.
NO_VARIANCE = 1e-12
SHOWN_COMPONENTS = 8


class PCA(Transformer):
    """Replace the number columns by their principal components, pc1, pc2, ...

    Pearson (1901) and Hotelling (1933), with the divisor n - 1. Each component's largest loading is positive.
    A gap counts as its column's mean. `learned()` gives the loadings; `components_`, `explained_variance_` and
    `explained_variance_ratio_` are as in scikit-learn.

    Parameters:
        n_components: A whole number of components, or a share such as 0.95 of the variance that they must explain.
        scale: Standardise first, so that the result does not depend on the units.
        whiten: Give every component the variance 1.

    >>> PCA().fit([[1, 100], [2, 200], [3, 300]]).explained_variance_ratio_.round(9).tolist()
    [1.0]
    """

    n_components: Count | Share = 0.95
    scale: bool = True
    whiten: bool = False

    def inverse_transform(self, X: Any) -> Any:
        """The columns as the kept components tell them."""
        check_is_fitted(self)
        adapter = adapt(X).matched(self._names_out(self.inputs_), True, self._name)
        if absent := [name for name in self._components if name not in adapter.frame]:
            raise InputError(f"PCA: the inverse needs {text.listing(absent)}, which this table lacks.")
        scores = Table(adapter.frame, {}).matrix(self._components) * self._deviations
        columns = [*map(pl.Series, self.kinds_, (scores @ self.components_ * self.scale_ + self.mean_).T)]
        frame = self._replace(adapter.frame, _in_place_of(self._components, columns))
        place = {name: position for position, name in enumerate(self.inputs_)}
        return adapter.restore(frame[sorted(frame.columns, key=lambda name: place.get(name, len(place)))])

    def _fit(self, table: Table) -> None:
        matrix = table.matrix()
        known = ~np.isnan(matrix)
        counts = known.sum(axis=0)
        varies = np.fmax.reduce(matrix, axis=0) > np.fmin.reduce(matrix, axis=0)
        if not varies.any():
            raise InputError("PCA needs number columns that vary, and so more than 1 sample. Name some in `columns`.")
        self.mean_ = column_means(matrix)
        centred = np.where(known & varies, matrix - self.mean_, 0.0)
        deviations = np.sqrt(np.einsum("rc,rc->c", centred, centred) / np.maximum(counts - 1, 1))
        self.scale_ = np.where(varies & self.scale, deviations, 1.0)
        centred /= self.scale_
        variances, axes = _axes(centred)
        self.spectrum_ = variances / variances.sum()
        count = self._count(variances)
        axes = axes[:count]
        self.components_ = axes * np.sign(axes[np.arange(count), np.abs(axes).round(9).argmax(axis=1)])[:, None]
        self.explained_variance_, self.explained_variance_ratio_ = variances[:count], self.spectrum_[:count]

    def _count(self, variances: np.ndarray) -> int:
        if isinstance(self.n_components, float) and self.n_components <= 1:
            return int(np.searchsorted(np.cumsum(self.spectrum_), self.n_components - NO_VARIANCE)) + 1
        if self.n_components > len(variances):
            raise InputError(f"PCA: this table has only {text.count(len(variances), 'component')}. Lower n_components.")
        return int(self.n_components)

    @property
    def _components(self) -> list[str]:
        return [f"pc{number + 1}" for number in range(len(self.components_))]

    @property
    def _deviations(self) -> np.ndarray | float:
        variances = self.explained_variance_
        return np.sqrt(np.where(variances > NO_VARIANCE * variances[0], variances, 1.0)) if self.whiten else 1.0

    def _transform(self, table: Table) -> pl.DataFrame:
        scores = np.nan_to_num((table.matrix() - self.mean_) / self.scale_) @ self.components_.T / self._deviations
        return self._replace(table.frame, _in_place_of(table.columns, [*map(pl.Series, self._components, scores.T)]))

    def _names_out(self, names: list[str]) -> list[str]:
        outputs = _in_place_of(list(self.kinds_), self._components)
        return [new for name in names for new in outputs.get(name, [name])]

    def _learned(self) -> pl.DataFrame:
        return pl.DataFrame({"column": list(self.kinds_), **dict(zip(self._components, self.components_, strict=True))})

    def _reason(self, name: str) -> str:
        if name in self.kinds_:
            return msg("it went into {names}", names=text.listing(self._components, 3))
        number = self._components.index(name)
        weights = pl.Series(np.abs(self.components_[number]))
        leading = pl.Series(list(self.kinds_))[weights.arg_sort(descending=True)[:3]].to_list()
        return msg(
            "{share:.1%} of the variance, led by {names}",
            share=self.explained_variance_ratio_[number],
            names=text.listing(leading),
        )

    def _notes(self, table: Table) -> list[str]:
        gappy = [name for name in table.columns if table.frame[name].has_nulls()]
        return (
            [msg("For PCA, the gaps in {names} count as the column's mean.", names=text.listing(gappy))]
            if gappy
            else []
        )

    def _exhibits(self, table: Table) -> list[Exhibit]:
        kept = text.count(len(self.components_), "kept component")
        caption = msg(
            "The {kept} of {n} hold {value:.1%} of the variance.",
            kept=kept,
            n=len(self.spectrum_),
            value=self.explained_variance_ratio_.sum(),
        )
        shown = self.spectrum_[: len(self.components_) + 3].tolist()
        return [
            BarsExhibit(
                msg("Explained variance"), {f"pc{n + 1}": share for n, share in enumerate(shown)}, caption=caption
            ),
            TableExhibit(
                msg("Loadings"),
                self._learned()[:, : 1 + SHOWN_COMPONENTS],
                caption=msg("Each column's weight in each component."),
            ),
        ]


def _axes(centred: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The variances, falling, and their directions as rows."""
    # A tall table has the same axes as its small triangular factor, and this loses no digits to squaring.
    small = np.linalg.qr(centred, mode="r") if len(centred) > centred.shape[1] else centred
    _, singular, axes = np.linalg.svd(small, full_matrices=False)
    return singular**2 / (len(centred) - 1), axes


def _in_place_of(old: list[str], new: list) -> dict[str, list]:
    return {name: new if name == old[0] else [] for name in old}
