import numpy as np
import pytest
from scipy import stats

from tabwash.numerics.binomial import excess_chance


@pytest.mark.parametrize("tries", [1, 7, 300, 4000])
@pytest.mark.parametrize("chance", [0.0, 0.001, 0.3, 0.5, 0.99, 1.0])
def test_the_tail_is_scipys(tries, chance):
    hits = np.arange(0, tries + 1, 1 + tries // 300)
    expected = np.where(hits > tries * chance, stats.binom.sf(hits - 1, tries, chance), 1)
    np.testing.assert_allclose(excess_chance(hits, tries, chance), expected, rtol=1e-6, atol=1e-200)
