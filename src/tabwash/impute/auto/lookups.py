"""Code lists: columns that another determines, as a city does its province."""

from collections.abc import Mapping

import numpy as np

from tabwash.core import text
from tabwash.core.records import Record, insist
from tabwash.numerics.exact_relations import OBEYING

# Pairs of rows that agree in a key are compared; so many of them must be expected to differ by chance.
PAIRS, SURPRISE = 300, 15
# The longest code list that is kept, since a fitted file holds it whole.
MOST_KEYS = 5_000


class Lookup(Record):
    """Each value of the source goes with one value of the column, as a city does with its province."""

    sources: list[str]
    keys: np.ndarray
    values: np.ndarray

    def __post_init__(self) -> None:
        insist(len(self.sources) == 1 and self.keys.shape == self.values.shape and len(self.keys), "a code list")

    def apply(self, columns: Mapping[str, np.ndarray]) -> np.ndarray:
        keys = columns[self.sources[0]]
        places = np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1)
        return np.where(self.keys[places] == keys, self.values[places], np.nan)

    def __str__(self) -> str:
        return f"the one value that goes with this {text.listing(self.sources)}"


def find_keys(sample: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each column, the position of the coarsest other that seems to determine it, or -1."""
    sample = sample[rng.permutation(len(sample))]
    known = ~np.isnan(sample)
    distinct = np.array([len(np.unique(column[rows])) for column, rows in zip(sample.T, known.T, strict=True)])
    by_chance = _differing(sample[:-1][: 4 * PAIRS], sample[1:][: 4 * PAIRS])
    keys = np.full(sample.shape[1], -1)
    for key in np.argsort(-distinct, kind="stable"):
        if not 1 < distinct[key] <= known[:, key].sum() / 2:
            continue
        order = np.argsort(sample[:, key], kind="stable")
        pairs = rng.permutation(np.flatnonzero(np.diff(sample[order, key]) == 0))[:PAIRS]
        one, other = sample[order[pairs]], sample[order[pairs + 1]]
        compared = (~np.isnan(one + other)).sum(axis=0)
        determined = (_differing(one, other) <= (1 - OBEYING) / 2 * by_chance) & (compared * by_chance >= SURPRISE)
        determined[key] = False
        keys[determined] = key
    return keys


def _differing(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    compared = ~np.isnan(one + other)
    return ((one != other) & compared).sum(axis=0) / np.maximum(compared.sum(axis=0), 1)


def fit_lookup(source: str, keys: np.ndarray, values: np.ndarray) -> Lookup | None:
    """The value for each key whose rows nearly all agree, if that covers nearly all rows."""
    both = ~np.isnan(keys + values)
    (keys, key_of), (values, value_of) = (np.unique(part[both], return_inverse=True) for part in (keys, values))
    pairs, counts = np.unique(key_of * len(values) + value_of, return_counts=True)
    agreed = counts >= OBEYING * np.bincount(key_of)[pairs // len(values)]
    if not 0 < agreed.sum() <= MOST_KEYS or counts[agreed].sum() < 0.8 * both.sum():
        return None
    return Lookup([source], keys[pairs[agreed] // len(values)], values[pairs[agreed] % len(values)])
