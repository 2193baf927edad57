"""Which columns make a row stand out: those whose return to normal lowers its score most."""

from collections.abc import Callable
from functools import cache

import numpy as np

from tabwash.core import text
from tabwash.core.messages import msg
from tabwash.core.table import Table
from tabwash.detect.bases.embedding import Embedding

# Columns tried per row. Each costs two scorings of the flagged rows.
CANDIDATES = 5
SCORINGS = 1 + 2 * CANDIDATES
MOST_NAMED = 3
# A column is named beside the worst one if it has this share of the worst one's effect.
WORTH_NAMING = 0.4
COMMON_SHARE = 0.05
# Within this many spreads of its median, a value is not explained by that median.
COMMON = 3.0


def blame(
    embedding: Embedding, points: np.ndarray, score: Callable[[np.ndarray], np.ndarray], expected: np.ndarray
) -> np.ndarray:
    """(rows, columns): how far the score falls when that column alone takes a usual or a predicted value."""
    typical = np.tile(embedding.typical, (len(points), 1))
    predicted = typical.copy()
    predicted[:, : len(embedding.numbers)] = expected
    odd = oddness(embedding, points, expected)
    candidates = np.argsort(-odd, axis=1, kind="stable")[:, :CANDIDATES]
    swapped = embedding.owners == candidates.T[:, :, None]
    # Scored in one call, which is large enough for a method's compiled and threaded path.
    trials = np.concatenate([points[None], *(np.where(swapped, normal, points) for normal in (typical, predicted))])
    scores = score(trials.reshape(-1, points.shape[1])).reshape(-1, len(points))
    after = np.minimum(*np.split(scores[1:], 2))
    falls = np.zeros(odd.shape)
    np.put_along_axis(falls, candidates, np.maximum(scores[0] - after, 0).T, axis=1)
    # Where no single column helps, as when a score has saturated, the oddest values are named.
    return np.where(falls.any(axis=1, keepdims=True), _credit(embedding) * falls, odd)


def _credit(embedding: Embedding) -> np.ndarray:
    """A yes or no that many rows share is no reason, though a score may fall without it."""
    shared = (embedding.median_shares > 0) & (embedding.median_shares < 1 - COMMON_SHARE)
    return np.append(np.where(shared, 0.01, 1), np.ones(len(embedding.levels)))


def oddness(embedding: Embedding, points: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """(rows, columns): the deviations from the median or from the expected number, whichever is more."""
    size = len(embedding.numbers)
    numbers, guesses = embedding.standardised(points[:, :size]), embedding.standardised(expected)
    noise = 1.0 if embedding.gaussian is None else np.diag(embedding.gaussian.precision) ** -0.5
    odd = [np.maximum(np.abs(numbers), np.abs(numbers - guesses) / noise)]
    for position, shares in enumerate(embedding.shares.values(), start=size):
        share = shares[points[:, embedding.owners == position].argmax(axis=1)]
        # About as many standard deviations as a number that rare would lie out.
        odd.append(np.sqrt(-2 * np.log(np.maximum(share / shares.max(), 1e-4)))[:, None])
    return _credit(embedding) * np.nan_to_num(np.hstack(odd))


def sentences(
    embedding: Embedding,
    table: Table,
    points: np.ndarray,
    weights: np.ndarray,
    similar: np.ndarray | None = None,
    expected: np.ndarray | None = None,
) -> list[str]:
    """For each row of the table, its most blamed values beside what would be normal.

    `similar` is the middle of each row's neighbours. It explains a value that is common in its column.
    `expected` is the method's own prediction of each number from the rest of its row.
    """
    size = len(embedding.numbers)
    guesses = embedding.standardised(embedding.expected(points[:, :size]) if expected is None else expected).tolist()
    actual = embedding.standardised(points[:, :size]).tolist()
    groups = np.broadcast_to(embedding.group_of(table), table.height).tolist()
    centres, spreads, median_shares = (
        part.tolist() for part in (embedding.centres, embedding.spreads, embedding.median_shares)
    )
    columns = [table.frame[name].to_list() for name in embedding.columns]
    decimals = [max(0, int(np.ceil(-np.log10(step) - 1e-9))) if step else None for step in embedding.resolutions]

    wrap = {one.name: one.wrapped for one in embedding.directions}

    def of_label(row: int, position: int) -> str:
        name, label = embedding.columns[position], str(text.cell(columns[position][row]))
        levels = embedding.levels[name]
        share = embedding.shares[name][levels.index(label) if label in levels else -1]
        theirs = len(levels) if similar is None else similar[row, embedding.owners == position].argmax()
        if share >= 0.01 and theirs < len(levels) and levels[theirs] != label:
            return msg("commonest in similar rows: {label}", label=levels[theirs])
        return _of_rows(share) if label in levels or share < 0.01 else msg("a rare label")

    def about(group: int, position: int, standardised: float) -> str:
        name, value = embedding.columns[position], centres[group][position] + standardised * spreads[group][position]
        return text.about(float(wrap[name](value)) if name in wrap else value, decimals[position])

    @cache
    def median(group: int, position: int) -> str:
        return msg("the median is {value}", value=about(group, position, 0))

    def of_number(row: int, position: int) -> str:
        guess, own, group = guesses[row][position], actual[row][position], groups[row]
        if similar is not None and abs(own) < COMMON:
            theirs = embedding.standardised(similar[row, :size])[position]
            return msg("similar rows have about {value}", value=about(group, position, theirs))
        if (share := median_shares[position]) and not embedding.group_keys and 0 < abs(own) <= 1:
            return _of_rows(1 - share)
        # A value that is far out needs no other witness; a common one does, if there is any.
        if abs(own - guess) > (abs(own) + 0.5 if abs(own) >= COMMON else 0.5) and abs(guess) > 0.1:
            return msg("the rest of the row suggests {value}", value=about(group, position, guess))
        return median(group, position)

    def phrase(row: int, at: int) -> str:
        normal = of_number(row, at) if at < size else of_label(row, at)
        value = text.cell(columns[at][row])
        return msg("{column} is {value} ({normal})", column=embedding.columns[at], value=value, normal=normal)

    orders = np.argsort(-weights, axis=1, kind="stable")[:, :CANDIDATES].tolist()
    reasons = []
    for row, (order, weight) in enumerate(zip(orders, weights.tolist(), strict=True)):
        ranked = [at for at in order if columns[at][row] is not None]
        named = [at for at in ranked if weight[at] >= WORTH_NAMING * weight[ranked[0]]][:MOST_NAMED]
        reasons.append(text.listing([phrase(row, at) for at in named]) or msg("the row's values are unusual together"))
    return reasons


def _of_rows(share: float) -> str:
    return msg("under 1% of rows") if share < 0.01 else msg("{share:.0%} of rows", share=float(share))
