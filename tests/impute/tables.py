"""What the imputers' tests share."""

import numpy as np
import polars as pl

from tabwash.core.marks import MarkedFrame
from tabwash.impute import AutoImputer
from tests.tables import moments

ROWS = 720
HOUR = np.arange(ROWS)


def every(step, rows=300, start=0):
    return np.arange(rows) % step == start


def people(rows=300, seed=0):
    rng = np.random.default_rng(seed)
    height = rng.normal(170, 10, rows).round()
    weight = (height - 105 + rng.normal(0, 3, rows)).round(1)
    size = np.where(height + rng.normal(0, 2, rows) > 170, "L", "S")
    return pl.DataFrame({"height": height.astype(int), "weight": weight, "size": size, "luck": rng.random(rows)})


def sales(seed=0):
    rng = np.random.default_rng(seed)
    quantity, price = rng.integers(1, 9, 300), rng.integers(2, 30, 300) / 2
    return pl.DataFrame({"quantity": quantity, "price": price, "total": quantity * price})


def log(**columns):
    return pl.DataFrame({"time": moments(HOUR, start="2024-03-01"), **columns})


def quarters(**columns):
    """Readings every 15 minutes."""
    return log(**columns).with_columns(time=moments(15 * HOUR, "m", "2024-03-01"))


def walk(seed, rows=ROWS):
    return np.random.default_rng(seed).normal(size=rows).cumsum()


def fill(imputer, values, **more):
    return imputer.fit_transform(pl.DataFrame({"x": values, **more}, strict=False))["x"].to_list()


def imputed(frame, fill="safe", fitted_on=None, marks=None, **params):
    """The filled table, and the cells left for each column and reason, which must be all of its gaps."""
    marked = MarkedFrame(frame, marks) if marks is not None else frame
    effect = AutoImputer(fill, **params).fit(marked if fitted_on is None else fitted_on).run(marked)
    assert sum(left.cells for left in effect.gaps_left) == sum(effect.frame.null_count().row(0))
    return effect.frame, effect.gaps_left
