import numpy as np

from tabwash.core.parameters import Count
from tabwash.detect.univariate.esd import ESDResult, peel
from tabwash.detect.univariate.studentized import DeviateTest

# Rosner's critical values flag too much once few values remain, so by default this many do.
FEWEST_LEFT = 7


class GeneralizedESD(DeviateTest):
    """Flag up to a given number of outliers in a normal column, even where they mask each other.

    Rosner (1983), "Percentage points for a generalized ESD many-outlier procedure". The most extreme value is
    removed `max_outliers` times, with Grubbs' statistic and critical value each time. All values up to the last
    significant test are outliers.

    Parameters:
        max_outliers: The most outliers to look for, and always under half. By default a tenth of the values,
            or up to 10 in a small sample.

    >>> values = [10.1, 9.8, 10.0, 10.3, 9.9, 10.2, 9.7, 10.0, 10.1, 9.9, 14.0, 14.1]
    >>> GeneralizedESD().fit(values).detect(values)["value"].to_list()
    ['14.1', '14']
    """

    max_outliers: Count | None = None

    def _peel(self, values: np.ndarray) -> ESDResult:
        size = len(values)
        most = self.max_outliers or max(size // 10, min(10, size - FEWEST_LEFT), 1)
        return peel(values, self.alpha, self.side, most=min(most, (size - 1) // 2), look_ahead=True)
