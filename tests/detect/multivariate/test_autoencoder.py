import numpy as np
import pytest

from tabwash import detect
from tabwash.detect.multivariate.dense_network import ACTIVATIONS, LOSSES, new_network


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("loss", LOSSES)
def test_gradients_agree_with_finite_differences(activation, loss):
    rng = np.random.default_rng(0)
    network, points = new_network(3, [4, 2, 3], activation, rng), rng.normal(size=(9, 3))
    for layer in network.layers:
        layer[-1] = rng.normal(size=layer.shape[1])

    def objective():
        return network.loss(points, loss) + 0.1 * sum((layer[:-1] ** 2).sum() for layer in network.layers)

    for layer, gradient in zip(network.layers, network.gradients(points, loss, 0.1), strict=True):
        for place in np.ndindex(layer.shape):
            before = objective()
            layer[place] += 1e-7
            assert (objective() - before) / 1e-7 == pytest.approx(gradient[place], abs=1e-5)


def test_it_learns_a_curve_from_normal_rows_and_ranks_rows_off_it_first():
    t = np.random.default_rng(0).uniform(-1, 1, 600)
    curve = np.column_stack([t, t**2, np.sin(2 * t)])
    detector = detect.Autoencoder(layers=[12, 1, 12], loss="mse", epochs=120).fit(curve[:500])
    # The middle of the bend is the columns' mean, where no linear model sees anything odd.
    assert detector.outlier_score([curve.mean(axis=0)])[0] > detector.outlier_score(curve[500:]).max()
    losses, errors = detector.exhibits(curve)
    assert all(len(line) == 120 and line[-1] < line[0] / 4 for line in losses.lines.values())
    assert list(losses.lines) == ["training", "validation"]
    assert errors.rules == {"threshold": detector.threshold_}


def test_without_a_validation_split_there_is_one_curve():
    X = np.random.default_rng(0).normal(size=(40, 3))
    assert list(detect.Autoencoder(epochs=2, validation_split=0).fit(X).exhibits(X)[0].lines) == ["training"]
