"""The scores as functions: of two columns for one answer, or of a table for a matrix.

Each pair is scored on the rows where both are known. A matrix comes in the table's kind: a pandas frame labelled
both ways, a Polars frame whose rows follow its columns, or an array.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from tabwash.base.supervised import variable_of
from tabwash.core import parameters
from tabwash.core.errors import InputError
from tabwash.core.forks import fork_safe
from tabwash.core.frames import InputAdapter, adapt, holds_numbers, is_pandas, to_series
from tabwash.core.table import Table
from tabwash.numerics import association, robust
from tabwash.numerics import mic as maximal
from tabwash.numerics.association import BINS, Score, Variable


@dataclass(frozen=True, eq=False)
class Relation:
    """Unpacks as (statistic, p_value). For a table, both are matrices."""

    statistic: Any
    p_value: Any
    # For a pair: the test's degrees of freedom, and the rows where both are known.
    df: int | None = None
    rows: int | None = None

    def __iter__(self) -> Iterator[Any]:
        return iter((self.statistic, self.p_value))

    def __getitem__(self, position: int) -> Any:
        return (self.statistic, self.p_value)[position]


@fork_safe
def pearson(x: Any, y: Any = None) -> Relation:
    """Pearson's r with its two-sided p-value; NaN for a constant column. Of a table, the number columns.

    Labels have no order: against numbers they get the correlation ratio, and against labels Cramér's V.

    >>> r, p = pearson([1, 2, 3, 4], [2, 4, 5, 9])
    >>> round(r, 3), round(p, 3)
    (0.965, 0.035)
    """
    return _relate("pearson", x, y)


@fork_safe
def spearman(x: Any, y: Any = None) -> Relation:
    """Pearson's r of the ranks, ties averaged, with its two-sided p-value. Of a table, the number columns.

    >>> round(spearman([1, 2, 3, 4], [1, 8, 27, 1000]).statistic, 9)
    1.0
    """
    return _relate("spearman", x, y)


@fork_safe
def chi_square(x: Any, y: Any = None, *, bins: int | None = None) -> Relation:
    """Pearson's test of independence on the contingency table, without Yates' correction.

    Labels and repeated whole numbers are levels. Other numbers, and all if `bins` is given, are cut into at most
    that many bins of equal frequency (10), fewer where there are too few rows for five in a cell.

    >>> chi_square(list("aabb"), [0, 0, 1, 1]).statistic
    4.0
    """
    return _relate("chi_square", x, y, bins)


@fork_safe
def mutual_information(x: Any, y: Any = None, *, bins: int | None = None) -> Any:
    """The sum of p(x, y) log(p(x, y) / p(x) p(y)), in nats, over the levels that `chi_square` describes.

    >>> round(mutual_information(list("aabb"), [0, 0, 1, 1]), 4)
    0.6931
    """
    return _relate("mutual_information", x, y, bins).statistic


@fork_safe
def mic(x: Any, y: Any = None, *, alpha: float = 0.6, c: float = 15) -> Any:
    """The maximal information coefficient (Reshef and others 2011), from 0 to 1. Of a table, the number columns.

    Grids have at most max(n ** alpha, 4) cells, and each column of a grid chooses among c clumps. Unrelated
    columns score about 0.3 at 50 rows and 0.13 at 1,000, so compare only scores from equally many rows.

    >>> round(mic(range(-20, 21), [x * x for x in range(-20, 21)]), 3)
    1.0
    """
    parameters.check("mic", {"alpha": alpha, "c": c}, {"alpha": parameters.Share, "c": parameters.Positive})

    def of_pair(a: Variable, b: Variable) -> float:
        if a.is_category or b.is_category:
            return association.associate("mic", a, b, test=False).statistic
        known = ~np.isnan(a.values + b.values)
        return float(maximal.mic(a.values[known], b.values[known], alpha, c))

    if y is not None:
        return of_pair(*_variables(_pair(x, y)).values())
    adapter = _table(x)
    variables = _variables(adapter.frame, numbers_only=True)
    return _in_kind(adapter, list(variables))(association.pairwise(of_pair, list(variables.values()), 1)[0])


def _relate(score: Score, x: Any, y: Any, bins: int | None = None) -> Relation:
    if bins is not None and not (isinstance(bins, int) and bins >= 2):
        raise InputError(f"{score}: bins must be a whole number of at least 2, not {bins!r}.")
    by_levels = score in ("chi_square", "mutual_information")
    adapter = _table(x) if y is None else None
    variables = _variables(
        adapter.frame if adapter else _pair(x, y), numbers_only=adapter is not None and not by_levels
    )
    listed = [_codes_as_levels(one) if by_levels and bins is None else one for one in variables.values()]
    if adapter is None:
        return Relation(*association.associate(score, *listed, bins=bins or BINS))
    return Relation(
        *map(_in_kind(adapter, list(variables)), association.associate_all(score, listed, bins=bins or BINS))
    )


def _pair(x: Any, y: Any) -> pl.DataFrame:
    columns = [to_series(x, "x"), to_series(y, "y")]
    if len(columns[0]) != len(columns[1]):
        raise InputError(f"x has {len(columns[0]):,} values and y has {len(columns[1]):,}. They must pair up.")
    return pl.DataFrame(columns)


def _table(data: Any) -> InputAdapter:
    if len(np.shape(data)) != 2:
        raise InputError("One column has nothing to relate to. Pass two columns, or a table.")
    return adapt(data)


def _variables(frame: pl.DataFrame, numbers_only: bool = False) -> dict[str, Variable]:
    kinds = {
        name: "number" if holds_numbers(dtype) else "time" if dtype.is_temporal() else "category"
        for name, dtype in frame.schema.items()
    }
    table = Table(frame, kinds)
    return {name: variable_of(table, name) for name in (table.numbers if numbers_only else table.columns)}


def _codes_as_levels(variable: Variable) -> Variable:
    known = robust.known(variable.values)
    repeated_codes = (known % 1 == 0).all() and 2 * len(np.unique(known)) <= len(known)
    return Variable(variable.values, variable.is_category or bool(repeated_codes))


def _in_kind(adapter: InputAdapter, names: list[str]) -> Callable[[np.ndarray], Any]:
    if is_pandas(adapter.source):
        labels = adapter.source.columns[[adapter.frame.get_column_index(name) for name in names]]
        return lambda matrix: type(adapter.source)(matrix, index=labels, columns=labels)
    return (lambda matrix: pl.DataFrame(matrix, names, orient="row")) if adapter.named else np.asarray
