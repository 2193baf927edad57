"""Systematic samples: every k-th item, the same on every run."""

from typing import Any, TypeVar

import numpy as np
import polars as pl

Items = TypeVar("Items", np.ndarray, pl.Series, pl.DataFrame, list[Any])


def stride(count: int, size: int, *, odd: bool = False) -> int:
    """The step that takes at most `size` of `count` items.

    An `odd` step keeps pace with neither a day nor alternating rows; it may take up to twice as many.
    """
    return count // size | 1 if odd else count // size + 1


def thinned(items: Items, size: int, *, odd: bool = False) -> Items:
    """A systematic sample of the items or rows, in order; see `stride`.

    >>> thinned(list(range(10)), 4)
    [0, 3, 6, 9]
    """
    return items[:: stride(len(items), size, odd=odd)]
