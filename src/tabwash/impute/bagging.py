"""Extra trees (Geurts, Ernst and Wehenkel 2006) that each leave rows out, and so test themselves as they grow."""

from dataclasses import replace

import numpy as np

from tabwash.core.records import Record, insist
from tabwash.numerics.trees import Trees, export_trees

# The share of the rows that a tree sees. More gives better trees, and fewer of them to test each row with.
SEEN = 0.7
# Columns tried at a split: half, but no more than this, since time grows with it.
MOST_TRIED = 12


class BaggedTrees(Record):
    """A forest that gives numbers or, with `classes`, each class's share of the trees' votes."""

    trees: Trees
    classes: int

    def __post_init__(self) -> None:
        votes = self.trees.value
        insist(not self.classes or ((votes >= 0) & (votes < self.classes)).all(), "a forest's classes")

    def predict(self, features: np.ndarray, n_jobs: int | None = 1) -> np.ndarray:
        answers = self.trees.value[self.trees.leaves(features, n_jobs)]
        if not self.classes:
            return answers.mean(axis=1, dtype=float)
        cells = answers[:, :, 0].astype(np.intp) + self.classes * np.arange(len(features))[:, None]
        votes = np.bincount(cells.ravel(), minlength=len(features) * self.classes)
        return votes.reshape(-1, self.classes) / len(self.trees.roots)


def grow_bagged(
    features: np.ndarray,
    target: np.ndarray,
    units: np.ndarray | None,
    rng: np.random.Generator,
    *,
    trees: int,
    leaf: int,
    classify: bool = False,
    splits: str = "random",
    weights: np.ndarray | None = None,
) -> tuple[BaggedTrees, np.ndarray, np.ndarray]:
    """The forest, each row's prediction by the trees that did not see it, and each feature's share of the gain.

    The target is (rows, outputs), or indicators if it is to `classify`. Rows with the same number in `units`
    are too alike to test each other, and are left out together. Without `units`, every tree sees every row.
    """
    from sklearn import config_context
    from sklearn.tree import ExtraTreeClassifier, ExtraTreeRegressor

    points = np.ascontiguousarray(features, dtype=np.float32)
    unseen = np.zeros((len(points), trees), dtype=bool)
    if units is not None:
        units = np.unique(units, return_inverse=True)[1]
        # Every unit is left out of equally many trees, so that none goes untested.
        unseen = rng.permuted(np.tile(np.arange(trees) >= SEEN * trees, (units.max() + 1, 1)), axis=1)[units]
    answer = target.argmax(axis=1) if classify else target
    tried = min(MOST_TRIED, (points.shape[1] + 1) // 2)
    seed = np.random.RandomState(rng.integers(2**31))
    grown, values, held_out, gains = [], [], np.zeros(target.shape), np.zeros(points.shape[1])
    with config_context(skip_parameter_validation=True, assume_finite=True):
        for out in unseen.T[~unseen.all(axis=0)]:
            kind = ExtraTreeClassifier if classify else ExtraTreeRegressor
            tree = kind(splitter=splits, min_samples_leaf=leaf, max_features=tried, random_state=seed)
            tree.fit(points[~out], answer[~out], None if weights is None else weights[~out], check_input=False)
            nodes = tree.tree_.value.reshape(tree.tree_.node_count, -1)
            nodes = tree.classes_[nodes.argmax(axis=1)][:, None] if classify else nodes
            found = nodes[tree.tree_.apply(points[out])]
            held_out[out] += found == np.arange(target.shape[1]) if classify else found
            gains += tree.tree_.compute_feature_importances(normalize=False)
            grown.append(tree)
            # Inner nodes' values are never read, and zeros take no room in a fitted file.
            values.append(np.where(tree.tree_.children_left[:, None] < 0, nodes, 0))
    exported = export_trees(grown, np.concatenate(values).astype(np.float32))
    compact = replace(exported, threshold=_rounded_down(exported.threshold))
    held_out /= np.maximum(unseen.sum(axis=1, keepdims=True), 1)
    return BaggedTrees(compact, target.shape[1] * classify), held_out, gains / (gains.sum() or 1)


def _rounded_down(thresholds: np.ndarray) -> np.ndarray:
    """As float32, yet parting float32 values just as before."""
    near = thresholds.astype(np.float32)
    return np.where(near > thresholds, np.nextafter(near, np.float32(-np.inf)), near)
