"""A table and its target as a model's input."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn import model_selection

from tabwash.base.supervised import Target
from tabwash.core.errors import InputError
from tabwash.core.table import Table
from tabwash.numerics import robust

# Selection fits many models, so it works on a sample. Rare classes are spared.
MODEL_ROWS = 10_000
# A category's rarer labels share the indicators' baseline.
MOST_LEVELS = 30


@dataclass(frozen=True, eq=False)
class Design:
    """Numbers standardised, gaps at the mean, and a block of centred indicators for each category."""

    matrix: np.ndarray
    # For each column of the matrix, its source's position among the table's chosen columns.
    owners: np.ndarray
    target: np.ndarray
    classes: int

    def take(self, rows: np.ndarray) -> "Design":
        return replace(self, matrix=self.matrix[rows], target=self.target[rows])

    def of(self, columns: Any) -> np.ndarray:
        return self.matrix[:, np.isin(self.owners, columns)]

    def splits(self, folds: int, seed: int | None) -> list[tuple["Design", "Design"]]:
        """Rows to fit and rows to test. There are fewer folds where a class has too few rows."""
        folds = min(folds, int(np.bincount(self.target).min()) if self.classes else len(self.target) // 2)
        splitter = model_selection.StratifiedKFold if self.classes else model_selection.KFold
        parts = splitter(folds, shuffle=True, random_state=seed).split(self.matrix, self.target)
        return [(self.take(fitted), self.take(tested)) for fitted, tested in parts]


def design_of(table: Table, outcome: Target, rng: np.random.Generator, most_rows: int = MODEL_ROWS) -> Design:
    rows = outcome.known_rows(most_rows, rng, balanced=True)
    target, classes = outcome.values[rows], 0
    if outcome.classes:
        # A class of one row cannot be both learned and tested.
        rows = rows[np.bincount(target.astype(int))[target.astype(int)] > 1]
        kept, target = np.unique(outcome.values[rows], return_inverse=True)
        classes = len(kept)
    if len(rows) < 4 or target.min() == target.max():
        raise InputError(
            f"The target {outcome.name!r} has one class, one value or too few rows, so no model can tell the columns' "
            "worth. Give more rows, or name another column with --target."
        )
    sample = table.take(rows)
    blocks = [_block(sample, name) for name in table.columns]
    owners = np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks])
    return Design(np.hstack(blocks), owners, target if classes else (target - target.mean()) / target.std(), classes)


def _block(table: Table, name: str) -> np.ndarray:
    if table.kinds[name] == "category":
        levels = table.levels(name)[:MOST_LEVELS]
        block = table.codes(name, levels)[:, None] == np.arange(max(len(levels), 1))
        return block - block.mean(axis=0)
    values = table.values(name)
    known = robust.known(values)
    if not len(known) or known.min() == known.max():
        return np.zeros((len(values), 1))
    return np.nan_to_num((values - known.mean()) / known.std())[:, None]
