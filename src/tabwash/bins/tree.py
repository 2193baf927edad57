import math

import numpy as np
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from tabwash.bins.binner import BinCount
from tabwash.bins.supervised_binner import SupervisedBinner
from tabwash.core.parameters import Count, Share
from tabwash.numerics.cuts import midpoints


class Tree(SupervisedBinner):
    """Cut each column at the thresholds of a small decision tree that predicts the target from it alone.

    The tree (CART; Breiman and others 1984) takes the best split first, by Gini impurity or squared error.

    Parameters:
        bins: The most bins, which are the tree's leaves.
        min_share: The least share of the rows in a bin.
        max_depth: A limit on the tree's depth.

    >>> Tree().fit([1, 2, 3, 4, 5, 6], ["a", "a", "b", "b", "a", "a"]).cuts_
    {'x0': [2.5, 4.5]}
    """

    bins: BinCount = 5
    min_share: Share = 0.05
    max_depth: Count | None = None

    def _cuts_by_target(self, values: np.ndarray, target: np.ndarray) -> np.ndarray:
        if self.bins == 1:
            return np.empty(0)
        # The tree compares float32 values, which would merge time stamps or large codes. Ranks survive that.
        distinct, ranks = np.unique(values, return_inverse=True)
        tree = (DecisionTreeClassifier if self.classes_ else DecisionTreeRegressor)(
            max_leaf_nodes=self.bins,
            max_depth=self.max_depth,
            min_samples_leaf=max(1, math.ceil(self.min_share * len(values))),
            random_state=0,
        )
        nodes = tree.fit(
            ranks[:, None], target if self.classes_ else (target - target.mean()) / (target.std() or 1)
        ).tree_
        return midpoints(distinct, np.sort(nodes.threshold[nodes.children_left >= 0]).astype(int) + 1)
