import numpy as np
from scipy import special

from tabwash.bins.binner import BinCount
from tabwash.bins.chi_merge_kernel import merge_intervals
from tabwash.bins.supervised_binner import SupervisedBinner
from tabwash.core.parameters import NonNegative, Probability, Share
from tabwash.numerics.cuts import midpoints

DEFAULT_ALPHA = 0.05
ANY_STATISTIC = np.finfo(float).max
# Loop turns for one merge, roughly: three statistics and three walks up the tournament tree.
TURNS_PER_MERGE = 100


class ChiMerge(SupervisedBinner):
    """Merge neighbouring values, the most alike first, until all neighbours differ in their classes.

    ChiMerge (Kerber 1992) starts from the distinct values and merges the pair with the least chi-square, the
    leftmost on a tie, in n log n time. A target that is an amount is cut into quarters for this.

    Parameters:
        alpha: Stop when all neighbours differ at this level, on classes - 1 degrees of freedom; 0.05 unless
            `bins` is given. With many distinct values, chance alone leaves many bins: give `bins` then.
        bins: Stop at this many bins; with `alpha`, at no more than this many.
        min_expected: A floor on the expected counts in the statistic's denominator. Kerber uses 0.5.
        min_share: The least share of the rows in a bin, such as 0.05. The published method has no such limit, and
            can leave a bin of one odd row.

    >>> ChiMerge().fit(list(range(12)), [0] * 6 + [1] * 6).cuts_
    {'x0': [5.5]}
    """

    alpha: Probability | None = None
    bins: BinCount | None = None
    min_expected: NonNegative = 0
    min_share: Share = 0

    def _cuts_by_target(self, values: np.ndarray, target: np.ndarray) -> np.ndarray:
        distinct, counts = self._class_counts(values, target)
        by_count = self.bins is not None and self.alpha is None
        threshold = -1.0 if by_count else special.chdtri(max(counts.shape[1] - 1, 1), self.alpha or DEFAULT_ALPHA)
        # Each stage is a threshold, the most intervals, and the size at which a pair is spared.
        stages: list[tuple[float, float, float]] = [(threshold, self.bins or len(distinct), np.inf)]
        if self.min_share:
            # The usual merging first settles where the edges lie; then the bins that are too small give way.
            stages[:0] = [
                (-1.0, min(2 / self.min_share, len(distinct)), np.inf),
                (ANY_STATISTIC, len(distinct), self.min_share * len(values)),
            ]
        merge, starts = merge_intervals.sized(TURNS_PER_MERGE * len(distinct)), np.arange(len(distinct))
        for limit, most, spared in stages:
            kept = merge(counts, float(limit), int(most), float(self.min_expected), float(spared))
            counts, starts = counts[kept], starts[kept]
        return midpoints(distinct, starts[1:])
