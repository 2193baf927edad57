"""Discovery of approximate functional dependencies, by Cohen's kappa between rows that share a key."""

from typing import NamedTuple

import numpy as np
import polars as pl

from tabwash.core.table import Table
from tabwash.detect.records.placeholder import is_placeholder
from tabwash.detect.records.record_check import plain_columns

# From this kappa on a dependency is firm, and any value against it is in doubt.
FIRM = 0.93
# A looser one counts for text that two rows would hardly share by chance, under keys that have many rows each.
LOOSE, RARELY_SHARED, LARGE_GROUP = 0.35, 0.1, 8
# Below this kappa the sources of a value disagree as a rule, so that a large minority is no sign of a second truth.
SETTLED = 0.8
FEW_WRONG = 2
# Pairs of rows that chance would have made disagree, for kappa to mean anything.
FEWEST_PAIRS = 15
# These bound the cost.
MOST_COLUMNS, KEYS_PER_COLUMN, MOST_DEPENDENCIES = 100, 3, 60


class Agreement(NamedTuple):
    key: str
    column: str
    kappa: float
    # The share of pairs of rows with one key that disagree.
    noise: float
    # Whether the key is only that a number is not zero.
    nonzero: bool = False


def known_labels(table: Table, name: str) -> pl.Series:
    """Placeholders neither vote nor are outvoted."""
    labels = table.labels(name)
    if table.frame[name].dtype.is_numeric() or not (unknown := is_placeholder(labels)).any():
        return labels
    return labels.zip_with(~unknown, labels.clear(1))


def find_dependencies(table: Table, rng: np.random.Generator) -> list[Agreement]:
    """The best keys of each column. Between two measurements there is none: that is a curve, or rounding."""
    names = plain_columns(table)
    if all(table.kinds[name] in ("number", "time") for name in names):
        return []
    # Neighbouring rows are alike for other reasons, so the pairs are drawn at random.
    table = table.take(rng.permutation(table.height))
    coded = {name: _codes(table, name) for name in sorted(names, key=lambda name: table.kinds[name] == "number")}
    repeating = (name for name, codes in coded.items() if 0 < codes.max() < (codes >= 0).sum() - FEWEST_PAIRS)
    names = list(repeating)[:MOST_COLUMNS]
    if len(names) < 2:
        return []
    codes = np.array([coded[name] for name in names], dtype=np.int32)
    is_label = np.array([table.kinds[name] not in ("number", "time") for name in names])
    chance = np.array([_coincidence(column) for column in codes])
    kappa, noise, pairs = (np.zeros((len(names), len(names))) for _ in range(3))
    for key, name in enumerate(names):
        if table.kinds[name] != "number" or (table.frame[name].cast(pl.Float64) % 1 == 0).all():
            kappa[key], noise[key], pairs[key] = _agreement(codes[key], codes, chance)
    np.fill_diagonal(kappa, 0)
    kappa[np.ix_(~is_label, ~is_label)] = 0
    # In a small table a wrong cell or two, each of which spoils two pairs, weigh more than any kappa allows.
    firm = (kappa >= FIRM) | ((kappa >= SETTLED) & (noise * pairs < 2 * FEW_WRONG + 0.5))
    # Orders differ within a customer, and each has one customer: that column is a finer key, not a noisy attribute.
    is_finer = (noise.T < 0.01) & (pairs.T > 0)
    is_number = np.array([table.kinds[name] == "number" for name in names])
    loose = (kappa >= LOOSE) & ~is_number & (chance <= RARELY_SHARED) & ~is_finer
    group_sizes = np.array([np.median(np.bincount(known := column[column >= 0])[known]) for column in codes])
    loose &= (group_sizes >= LARGE_GROUP)[:, None]
    # The key must name a thing of which several facts are recorded, not one that happens to go with another.
    loose &= (loose.sum(axis=1) > 1)[:, None]
    labels = codes.max(axis=1) + 1
    is_coarser = labels[:, None] < labels
    # Where another key explains the same rows much better, what looks like noise is that key's doing.
    rivals = (firm | (loose & is_coarser & (kappa >= SETTLED))) & (pairs >= pairs.max(axis=0) / 2)
    unrivalled = kappa >= np.where(rivals, kappa, 0).max(axis=0) - 2 * (1 - FIRM)
    # Disputed facts have more labels than the thing that they are about, and only seem to determine each other.
    disputed = loose & unrivalled & (kappa < SETTLED) & is_coarser
    disputed &= labels[:, None] == np.where(disputed, labels[:, None], np.inf).min(axis=0)
    holds = unrivalled & (firm | ((disputed | (loose & (kappa >= SETTLED))) & ~disputed.any(axis=0)[:, None]))
    found, weights = [], kappa * pairs
    for column, name in enumerate(names):
        keys = sorted(np.flatnonzero(holds[:, column]), key=lambda key: -weights[key, column])
        found += [
            (rank, Agreement(names[key], name, float(kappa[key, column]), float(noise[key, column])))
            for rank, key in enumerate(keys[:KEYS_PER_COLUMN])
        ]
    found += [(0, one) for one in _implications(table, {name: coded[name] for name in np.array(names)[is_label]})]
    return [one for _, one in sorted(found, key=lambda ranked: (ranked[0], -ranked[1].kappa))[:MOST_DEPENDENCIES]]


def _codes(table: Table, name: str) -> np.ndarray:
    """From 0, and -1 for a gap."""
    cells = table.frame[name] if table.kinds[name] in ("number", "time") else known_labels(table, name)
    return cells.to_physical().rank("dense").cast(pl.Int32).fill_null(0).to_numpy() - 1


def _coincidence(codes: np.ndarray) -> float:
    counts = np.bincount(codes[codes >= 0]).astype(float)
    return float(counts @ (counts - 1) / max(1, counts.sum() * (counts.sum() - 1)))


def _agreement(key: np.ndarray, codes: np.ndarray, chance: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each column: kappa, the share of pairs that disagree, and the number of pairs."""
    sizes = np.bincount(key[key >= 0])
    rows = np.flatnonzero(key >= 0)
    if (sizes > 1).sum() > FEWEST_PAIRS:
        # Among many keys the commonest may be a dummy, which says nothing of the others.
        rows = rows[key[rows] != sizes.argmax()]
    rows = rows[np.argsort(key[rows], kind="stable")]
    same = np.flatnonzero(key[rows[1:]] == key[rows[:-1]])
    first, second = codes[:, rows[same]], codes[:, rows[same + 1]]
    known = (first >= 0) & (second >= 0)
    pairs = known.sum(axis=1)
    noise = (known & (first != second)).sum(axis=1) / np.maximum(1, pairs)
    # The rows that have a partner may be more alike than the rest: pair them across keys.
    across = np.roll(second, len(same) // 2, axis=1)
    both = (first >= 0) & (across >= 0)
    apart = 1 - np.maximum(chance, (both & (first == across)).sum(axis=1) / np.maximum(1, both.sum(axis=1)))
    enough = pairs * apart >= FEWEST_PAIRS
    return np.where(enough, 1 - noise / np.maximum(apart, 1e-9), 0), noise, np.where(enough, pairs, 0)


def _implications(table: Table, labels: dict[str, np.ndarray]) -> list[Agreement]:
    """Amounts that are mostly zero, and otherwise go with one label: a refund with the status 'returned'."""
    found = []
    for key in [name for name in plain_columns(table) if table.kinds[name] == "number"][:MOST_COLUMNS]:
        is_zero = (table.frame[key].cast(pl.Float64) == 0).fill_null(True).to_numpy()
        if is_zero.mean() < 0.5 or table.frame[key].n_unique() < 3:
            continue
        for name, codes in labels.items():
            inside, outside = (
                np.bincount(codes[rows & (codes >= 0)], minlength=codes.max() + 1) for rows in (~is_zero, is_zero)
            )
            usual = inside.argmax()
            apart = 1 - outside[usual] / max(1, outside.sum())
            noise = 1 - inside[usual] / max(1, inside.sum())
            is_telling = apart >= 0.5 and inside.sum() * apart >= 2 * FEWEST_PAIRS
            if is_telling and (kappa := 1 - noise / apart) >= (1 + FIRM) / 2:
                found.append(Agreement(key, str(name), float(kappa), float(2 * noise), nonzero=True))
    return found
