import numpy as np
import polars as pl
import pytest
from scipy.spatial.distance import cdist

from tabwash.detect import KNN


def test_mean_distance_equals_pyods(case, data_dir):
    known = case("knn-mean-pyod")
    rows = pl.read_csv(data_dir / "reference" / known["input"]["csv"])
    knn = KNN(k=3, scale=False).fit(rows)
    np.testing.assert_allclose(knn.outlier_score(rows), known["expected"]["scores"], atol=known["tolerance"], rtol=0)
    np.testing.assert_allclose(1 / knn.density(rows), known["expected"]["scores"])


@pytest.mark.parametrize(("method", "summary"), [("mean", np.mean), ("median", np.median), ("largest", np.max)])
@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "hamming", "gower"])
def test_metrics_on_numbers_labels_and_duplicates(metric, method, summary):
    rng = np.random.default_rng(0)
    numbers, labels = rng.integers(3, size=(70, 2)) * [1.5, 10], rng.choice(["a", "b", "c"], 70)
    numbers[60:65] += 0.25
    differs, fitted = labels[:, None] != labels[:60], numbers[:60]
    ranges = np.ptp(fitted, axis=0)
    distances = {
        "euclidean": np.sqrt(cdist(numbers, fitted, "sqeuclidean") + differs),
        "manhattan": cdist(numbers, fitted, "cityblock") + differs,
        "hamming": 2 * cdist(numbers, fitted, "hamming") + differs,
        "gower": (cdist(numbers / ranges, fitted / ranges, "cityblock") + differs) / 3,
    }[metric]
    expected = [summary(line[1:7] if line[0] == 0 else line[:6]) for line in np.sort(distances)]
    frame = pl.DataFrame(numbers).with_columns(label=labels)
    knn = KNN(k=6, method=method, metric=metric, scale=False).fit(frame[:60])
    np.testing.assert_allclose(knn.outlier_score(frame), expected, atol=1e-12)


def test_too_large_a_k_is_reduced_and_said_to_be():
    rows = [20, 21, 19, 20, 22, 21, 20, 95]
    assert KNN(k=20).fit(rows).run(rows).notes == ["KNN used k = 4: the table has too few rows for 20."]


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "gower"])
def test_a_common_value_is_explained_by_the_similar_rows(metric):
    frame = pl.DataFrame({"a": [0, 100] * 40 + [100], "b": [0, 100] * 40 + [100], "c": [20, 80] * 40 + [20]})
    assert KNN(metric=metric).fit(frame).detect(frame)["reason"].to_list() == ["c is 20 (similar rows have about 80)"]
