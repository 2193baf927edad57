from typing import Literal

import numpy as np

from tabwash.core.messages import msg
from tabwash.core.parameters import Count
from tabwash.impute.bagging import BaggedTrees, grow_bagged
from tabwash.impute.chained import Chained


class MissForest(Chained):
    """Fill numbers and categories with a forest per column, each trained on the others' latest fills.

    Passes end when the fills change more than in the pass before (Stekhoven and Bühlmann 2012). The last
    pass's forests are kept, and fill new rows in the same way.

    Parameters:
        trees: The number of trees for each column.
        rounds: The most passes over the columns.
        leaf: The least rows in a leaf. Larger leaves make a smaller fitted file.
        splits: random for extra trees, or best for a classic random forest, which is slower.

    >>> rows = [["low" if x < 20 else "high", x] for x in range(40)]
    >>> MissForest().fit(rows).transform([[None, 5], [None, 35]])[:, 0].tolist()
    ['low', 'high']
    """

    trees: Count = 40
    rounds: Count = 4
    leaf: Count = 2
    splits: Literal["random", "best"] = "random"

    def _train(self, features: np.ndarray, target: np.ndarray, labels: bool, rng: np.random.Generator) -> BaggedTrees:
        trees, leaf, splits = self.trees, self.leaf, self.splits
        return grow_bagged(features, target, None, rng, trees=trees, leaf=leaf, classify=labels, splits=splits)[0]

    def _passes(self) -> int:
        return self.rounds

    def _settled(self, changes: list[float]) -> bool:
        return not changes[-1] or (len(changes) > 1 and changes[-1] >= changes[-2])

    def _reason(self, name: str) -> str:
        return msg("predicted from the rest of the row by a forest")
