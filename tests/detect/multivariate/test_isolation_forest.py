import numpy as np
from sklearn import ensemble

from tabwash.detect import IsolationForest


def test_textbook_scores_converge_to_scikit_learns():
    rows = np.random.default_rng(0).standard_t(3, size=(400, 3))
    ours = IsolationForest(n_trees=1_000, sample_size=64, by_range=False).fit(rows).outlier_score(rows)
    theirs = -ensemble.IsolationForest(n_estimators=200, max_samples=64, random_state=0).fit(rows).score_samples(rows)
    assert abs(np.mean(ours - theirs)) < 0.005
    assert np.abs(ours - theirs).max() < 0.05


def test_only_the_range_tells_far_values_from_the_edge():
    rows, new = np.arange(100.0)[:, None], [[99], [200], [500]]
    assert np.ptp(IsolationForest(by_range=False).fit(rows).outlier_score(new)) == 0
    edge, far, farther = IsolationForest().fit(rows).outlier_score(new)
    assert edge < far < farther < 1


def test_a_gross_value_that_few_trees_have_seen_is_flagged():
    rows = np.random.default_rng(1).normal(size=(3_000, 12))
    rows[7, 3] = 10
    assert IsolationForest().fit(rows).detect(rows)["row"].to_list() == [7]
