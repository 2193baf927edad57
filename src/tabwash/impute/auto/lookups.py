"""Code lists: functional dependencies of one column on another, as of a province on its city."""

from collections.abc import Mapping

import numpy as np

from tabwash.core.records import Record, insist
from tabwash.numerics.exact_relations import OBEYING

# Pairs of rows that agree in a key are compared; so many of them must be expected to differ by chance.
PAIRS, SURPRISE = 300, 15
# The share of the rows whose key must have one value, or nearly, for the list to hold in a table.
COVERED = 0.8


class Lookup(Record):
    """Each value of the source goes with one value of the column. It may list only some of them, or none."""

    sources: list[str]
    # Ascending, and the value for each.
    keys: np.ndarray
    values: np.ndarray

    def __post_init__(self) -> None:
        insist(len(self.sources) == 1 and self.keys.ndim == 1 and self.keys.shape == self.values.shape, "a code list")

    def apply(self, columns: Mapping[str, np.ndarray]) -> np.ndarray:
        keys = columns[self.sources[0]]
        places = np.searchsorted(self.keys, keys)
        return np.where(np.append(self.keys, np.nan)[places] == keys, np.append(self.values, np.nan)[places], np.nan)

    def only(self, chosen: np.ndarray) -> "Lookup":
        return Lookup(self.sources, self.keys[chosen], self.values[chosen])


def determined_by(keys: np.ndarray, sample: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Which columns differ far less between rows of one key than between any two. Rows come in random order."""
    order = np.argsort(keys, kind="stable")
    pairs = rng.permutation(np.flatnonzero(np.diff(keys[order]) == 0))[:PAIRS]
    differing, compared = _differing(sample[order[pairs]], sample[order[pairs + 1]])
    by_chance, _ = _differing(sample[:-1][:PAIRS], sample[1:][:PAIRS])
    return (differing <= (1 - OBEYING) / 2 * by_chance) & (compared * by_chance >= SURPRISE)


def _differing(one: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    compared = ~np.isnan(one + other)
    return ((one != other) & compared).sum(axis=0) / np.maximum(compared.sum(axis=0), 1), compared.sum(axis=0)


def fit_lookup(source: str, keys: np.ndarray, values: np.ndarray) -> tuple[Lookup, np.ndarray] | None:
    """The value of each key whose rows nearly all agree, and how many do; None if that leaves out many rows."""
    both = ~np.isnan(keys + values)
    (keys, key_of), (values, value_of) = (np.unique(part[both], return_inverse=True) for part in (keys, values))
    pairs, counts = np.unique(key_of * len(values) + value_of, return_counts=True)
    key_of, value_of = np.divmod(pairs, max(len(values), 1))
    agreed = counts >= OBEYING * np.bincount(key_of, counts)[key_of]
    if counts[agreed].sum() < COVERED * both.sum():
        return None
    return Lookup([source], keys[key_of[agreed]], values[value_of[agreed]]), counts[agreed]
