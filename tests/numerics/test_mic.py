from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import mutual_info_score

from tabwash.core.errors import InputError
from tabwash.numerics.mic import mic


@pytest.mark.parametrize("name", ["linear", "parabola", "sine-noisy", "ties", "constant"])
def test_equals_minepy(case, name):
    known = case(f"mic-{name}")
    x, y = (np.array(known["input"][axis]) for axis in "xy")
    assert mic(x, y) == pytest.approx(known["expected"]["mic"], abs=known["tolerance"])


def exhaustive(x, y):
    """Every grid of at most 6 cells whose rows are equal: 2 x 2, 3 x 2 and 2 x 3."""
    n, scores = len(x), []
    for along, across in ((x, y), (y, x)):
        order = np.argsort(np.argsort(across))[np.argsort(along)]
        for rows, columns in ((2, 2), (2, 3), (3, 2)):
            for cuts in combinations(range(1, n), columns - 1):
                table = np.zeros((rows, columns), dtype=int)
                np.add.at(table, (order * rows // n, np.digitize(np.arange(n), cuts)), 1)
                scores.append(mutual_info_score(None, None, contingency=table) / np.log(2))
    return max(scores)


def test_equals_a_search_of_every_grid():
    x, y = np.random.default_rng(0).normal(size=(2, 24))
    assert mic(x, y) == pytest.approx(exhaustive(x, y), abs=1e-12)


def test_equals_minepy_where_the_programme_runs_in_tiles():
    steps = np.arange(3000.0)
    x, y = steps * 7919 % 3001, steps**2 * 31 % 2999 + steps * 7919 % 3001 // 4
    assert mic(x, y) == pytest.approx(0.17973080311266565, abs=1e-9)  # minepy 1.2.6


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 30)), min_size=2, max_size=80))
def test_depends_only_on_the_order_of_the_values(points):
    x, y = np.array(points, dtype=float).T
    assert 0 <= mic(x, y) <= 1
    assert mic(x, y) == pytest.approx(mic(y[::-1] ** 3, np.exp(x[::-1])), abs=1e-12)


def test_refuses_a_search_that_would_not_end():
    with pytest.raises(InputError, match="sample"):
        mic(np.arange(1e6), np.arange(1e6))
