"""Three tests of whether a column helps to predict a target, in a model's eyes and not only by itself.

Each is a score test: it asks whether the column is related to what a ridge model of the others leaves unexplained.
"""

import numpy as np
from scipy import special

from tabwash.numerics.association import Variable, associate
from tabwash.numerics.correlation import ranks

# The ridge penalty, in rows: it keeps copies and indicator blocks invertible, and hardly shrinks.
PENALTY = 1.0
# Products are tried with the first so many columns of the design; each costs every column a little power.
MOST_PARTNERS = 300
# The commonest classes that are tested. Each further one costs every column a little power.
MOST_CLASSES = 10


def responses(target: np.ndarray, classes: int) -> np.ndarray:
    """(rows, responses), centred: indicators of the commonest classes, or an amount's normal scores."""
    if classes:
        commonest = np.argsort(-np.bincount(target), kind="stable")[: 1 if classes == 2 else MOST_CLASSES]
        columns = (target[:, None] == commonest).astype(float)
    else:
        columns = special.ndtri(ranks(target) / (len(target) + 1))[:, None]
    return columns - columns.mean(axis=0)


def alone(column: Variable, target: Variable) -> float:
    """The p-value of a relation of any shape between the two. Ranks keep outliers from faking one."""
    found = [associate(score, column, target).p_value for score in ("spearman", "mutual_information")]
    gaps = np.isnan(column.values)
    if gaps.any():
        found.append(associate("spearman", Variable(gaps.astype(float)), target).p_value)
    return _least(np.array(found))


def given_others(matrix: np.ndarray, owners: np.ndarray, outcomes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each source's p-value in a linear model of all (Wald's F test), and the model's leave-one-out residuals."""
    inverse = np.linalg.inv(matrix.T @ matrix + PENALTY * np.eye(matrix.shape[1]))
    weights = inverse @ (matrix.T @ outcomes)
    leverage = np.einsum("rc,rc->r", matrix @ inverse, matrix) + 1 / len(matrix)
    residuals, df = outcomes - matrix @ weights, len(matrix) - leverage.sum()
    noise = np.maximum((residuals**2).sum(axis=0) / df, 1e-12)
    p_values = np.ones(owners[-1] + 1)
    for source in range(len(p_values)):
        block = np.flatnonzero(owners == source)
        explained = (weights[block] * np.linalg.solve(inverse[np.ix_(block, block)], weights[block])).sum(axis=0)
        # A category's indicators add up to a constant, so one of them is not free.
        free = max(len(block) - 1, 1)
        p_values[source] = _least(special.fdtrc(free, df, explained / free / noise))
    return p_values, residuals / np.maximum(1 - leverage, 0.1)[:, None]


def in_products(matrix: np.ndarray, owners: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """Each source's p-value for its square or its product with another column, as in an exclusive or.

    The variance is estimated from the terms themselves, so a few large rows cannot make a product significant.
    """
    partners = matrix[:, :MOST_PARTNERS]
    largest = np.zeros(matrix.shape[1])
    for residual in residuals.T:
        weighted = matrix * (residual - residual.mean())[:, None]
        deviates = np.abs(weighted.T @ partners) / np.sqrt((weighted**2).T @ partners**2 + 1e-12)
        largest = np.maximum(largest, deviates.max(axis=1))
        largest[:MOST_PARTNERS] = np.maximum(largest[:MOST_PARTNERS], deviates.max(axis=0))
    by_source = np.zeros(owners.max() + 1)
    np.maximum.at(by_source, owners, largest)
    tries = np.bincount(owners) * partners.shape[1] * residuals.shape[1]
    return np.minimum(2 * special.ndtr(-by_source) * tries, 1.0)


def _least(p_values: np.ndarray) -> float:
    """Bonferroni's bound over the tests that could be made."""
    made = p_values[~np.isnan(p_values)]
    return min(float(made.min()) * len(made), 1.0) if len(made) else 1.0
