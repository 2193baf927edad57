import numpy as np
import pytest

from tabwash.detect.series import discords


@pytest.mark.parametrize("windows", [30, 5000])
def test_nearest_distance_equals_a_plain_search(windows):
    features = np.random.default_rng(0).normal(size=(2, 4, windows))
    features[0, :, 7] = np.nan
    chosen = discords.sample_of(windows)
    distances = np.linalg.norm(features[..., None] - features[:, :, None, chosen], axis=1)
    distances[:, np.abs(np.arange(windows)[:, None] - chosen) < discords.QUARTERS] = np.nan
    np.testing.assert_allclose(discords.nearest_distance(features), np.fmin.reduce(distances, axis=2), atol=1e-6)


def test_despiked_is_the_running_median():
    values = np.random.default_rng(0).normal(size=50)
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(values, 2, mode="reflect"), 5)
    np.testing.assert_array_equal(discords.despiked(values), np.median(windows, axis=1))
