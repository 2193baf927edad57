"""A small dense network that learns to rebuild its input, trained by Adam (Kingma and Ba 2015) in NumPy."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import special

from tabwash.core.progress import track
from tabwash.core.records import Record, insist

Curve = Callable[[np.ndarray], np.ndarray]
# Each function, and its slope in terms of its own output.
ACTIVATIONS: dict[str, tuple[Curve, Curve]] = {
    "tanh": (np.tanh, lambda out: 1 - out**2),
    "relu": (lambda x: np.maximum(x, 0), np.sign),
    "sigmoid": (special.expit, lambda out: out * (1 - out)),
    "linear": (np.positive, np.ones_like),
}
LOSSES: dict[str, tuple[Curve, Curve]] = {"mae": (np.abs, np.sign), "mse": (np.square, lambda error: 2 * error)}


class DenseNetwork(Record):
    # Each layer's matrix, whose last row is its bias.
    layers: list[np.ndarray]
    activation: str

    def __post_init__(self) -> None:
        ring = pairwise([*self.layers, *self.layers[:1]])
        insist(self.layers and all(a.shape[1:] == (len(b) - 1,) for a, b in ring), "the network's layers")
        insist(self.activation in ACTIVATIONS, "the network's activation")

    @property
    def curves(self) -> list[tuple[Curve, Curve]]:
        """The last layer is linear. So is the narrowest between two others, where one dead unit would block all."""
        sizes = [layer.shape[1] for layer in self.layers[:-1]]
        code = int(np.argmin(sizes)) if sizes else 0
        linear = {len(sizes), code} if 0 < code < len(sizes) - 1 else {len(sizes)}
        return [ACTIVATIONS["linear" if place in linear else self.activation] for place in range(len(self.layers))]

    def outputs(self, points: np.ndarray) -> list[np.ndarray]:
        """The input, and what each layer makes of it."""
        outputs = [points]
        for layer, (curve, _) in zip(self.layers, self.curves, strict=True):
            outputs.append(curve(outputs[-1] @ layer[:-1] + layer[-1]))
        return outputs

    def loss(self, points: np.ndarray, loss: str) -> float:
        return float(LOSSES[loss][0](self.outputs(points)[-1] - points).mean())

    def gradients(self, points: np.ndarray, loss: str, l2: float) -> list[np.ndarray]:
        """Of the mean loss plus l2 times the squared weights, by back-propagation."""
        outputs = self.outputs(points)
        pull = LOSSES[loss][1](outputs[-1] - points) / points.size
        gradients, curves = [], self.curves
        for place, layer in reversed(list(enumerate(self.layers))):
            pull = pull * curves[place][1](outputs[place + 1])
            gradients.append(np.vstack([outputs[place].T @ pull + 2 * l2 * layer[:-1], pull.sum(axis=0)]))
            pull = pull @ layer[:-1].T
        return gradients[::-1]


class Training(NamedTuple):
    loss: str
    l2: float
    epochs: int
    batch_size: int
    learning_rate: float


def new_network(width: int, hidden: Sequence[int], activation: str, rng: np.random.Generator) -> DenseNetwork:
    """Weights as in Glorot and Bengio (2010)."""
    shapes = pairwise([width, *hidden, width])
    layers = [np.vstack([rng.normal(0, (2 / (a + b)) ** 0.5, (a, b)), np.zeros(b)]) for a, b in shapes]
    return DenseNetwork(layers, activation)


def train(
    network: DenseNetwork, points: np.ndarray, held_out: np.ndarray, plan: Training, rng: np.random.Generator
) -> np.ndarray:
    """Train in place, and keep the best epoch. Returns (epochs, 2): the loss on both sets, NaN for an empty one."""
    means, squares = ([np.zeros_like(layer) for layer in network.layers] for _ in range(2))
    best, least = [layer.copy() for layer in network.layers], np.inf
    curve, step = np.full((plan.epochs, 2), np.nan), 0
    for epoch in track(range(plan.epochs), "Training the autoencoder"):
        shuffled = points[rng.permutation(len(points))]
        for start in range(0, len(points), plan.batch_size):
            step += 1
            # The rate falls to nothing, or the last steps would only jitter.
            rate = plan.learning_rate * (1 - epoch / plan.epochs) * (1 - 0.999**step) ** 0.5 / (1 - 0.9**step)
            gradients = network.gradients(shuffled[start : start + plan.batch_size], plan.loss, plan.l2)
            for layer, gradient, mean, square in zip(network.layers, gradients, means, squares, strict=True):
                mean += 0.1 * (gradient - mean)
                square += 0.001 * (gradient**2 - square)
                layer -= rate * mean / (np.sqrt(square) + 1e-8)
        losses = [network.loss(part, plan.loss) for part in (points, held_out) if len(part)]
        curve[epoch, : len(losses)] = losses
        if losses[-1] < least:
            best, least = [layer.copy() for layer in network.layers], losses[-1]
    network.layers[:] = best
    return curve
