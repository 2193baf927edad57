"""The second stage of Luo et al. (2018): for each window, find the noise whose generated window fits it best."""

import numpy as np

from tabwash.impute.neural import cell
from tabwash.impute.neural.networks import Layers
from tabwash.impute.neural.windows import Batch

# Adam's first step, which falls to nothing over the search.
FIRST_STEP = 0.3
# The pull towards likely noise. Less follows the readings more closely and strays further in the gaps.
PRIOR = 0.05


def search(layers: Layers, batch: Batch, rounds: int, adversarial: float) -> np.ndarray:
    """The generated windows. The search starts from the likeliest noise, so it needs no seed."""
    noise = np.zeros((batch.known.shape[1], len(layers.weights["spread.weights"])), np.float32)
    mean, square = np.zeros_like(noise), np.zeros_like(noise)
    for turn in range(1, rounds + 1):
        slope = gradient(layers, batch, noise, adversarial)
        mean += 0.2 * (slope - mean)
        square += 0.01 * (slope * slope - square)
        size = FIRST_STEP * (1 - (turn - 1) / rounds) * (1 - 0.99**turn) ** 0.5 / (1 - 0.8**turn)
        noise -= size * mean / (np.sqrt(square) + 1e-8)
    return layers.generate(noise)


def gradient(layers: Layers, batch: Batch, noise: np.ndarray, adversarial: float) -> np.ndarray:
    """The slope, by the noise, of: squared error at the readings + PRIOR |noise|^2 - adversarial x cells x critic."""
    weights = layers.weights
    made = cell.forward(*layers.generator_inputs(noise))
    windows = layers.dense("out", made.states)
    by_windows = 2 * (windows - batch.bridged) * batch.known
    if adversarial:
        judged = cell.forward(*layers.cell_inputs("critic", windows, np.full_like(windows, np.log(2))))
        by_states = np.broadcast_to(-adversarial * windows.shape[2] * weights["verdict.weights"].T, judged.states.shape)
        by_windows += cell.backward(judged, by_states)[0] @ weights["critic.weights"].T
    by_inputs = cell.backward(made, by_windows @ weights["out.weights"].T)[0] @ weights["generator.weights"].T
    return by_inputs.swapaxes(0, 1).reshape(len(noise), -1) @ weights["spread.weights"].T + 2 * PRIOR * noise
