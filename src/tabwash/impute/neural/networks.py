"""The networks' layers, written once: they run on torch tensors in training and on NumPy arrays ever after."""

from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np

from tabwash.impute.neural import cell
from tabwash.impute.neural.windows import Batch

Shapes = dict[str, tuple[int, ...]]
# A NumPy array or a torch tensor.
Array = Any

# Numbers per step that pass between a window's code and a recurrent layer. More fit finer detail, and noise.
CHANNELS = 16


def rnn_shapes(columns: int, units: int) -> Shapes:
    inputs = 5 * columns + 2
    layers = _grui("ahead", inputs, columns, units) | _grui("back", inputs, columns, units)
    return layers | _dense("mix", 2 * units + inputs, 2 * units) | _dense("out", 2 * units, columns)


def encoder_shapes(columns: int, units: int, length: int, latent: int) -> Shapes:
    layers = _grui("encoder", 3 * columns + 2, columns, units) | _dense("narrow", units, CHANNELS)
    return layers | _dense("code", length * CHANNELS, latent)


def generator_shapes(columns: int, units: int, length: int, latent: int) -> Shapes:
    layers = _dense("spread", latent, length * CHANNELS) | _grui("generator", CHANNELS, 1, units)
    return layers | _dense("out", units, columns)


def critic_shapes(columns: int, units: int) -> Shapes:
    return _grui("critic", columns, columns, units) | _dense("verdict", units, 1)


def _dense(name: str, inputs: int, outputs: int) -> Shapes:
    return {f"{name}.weights": (inputs, outputs), f"{name}.bias": (outputs,)}


def _grui(name: str, inputs: int, lags: int, units: int) -> Shapes:
    return (
        _dense(name, inputs, 3 * units) | _dense(f"{name}.decay", lags, units) | {f"{name}.mixing": (units, 3 * units)}
    )


@dataclass(eq=False)
class Layers:
    weights: dict[str, Array]
    xp: ModuleType = np
    recur: Callable[[Array, Array, Array], Array] = lambda *arguments: cell.forward(*arguments).states

    def rnn(self, batch: Batch) -> Array:
        """The line through each gap, corrected by what is read forwards and backwards in time."""
        xp = self.xp
        inputs = xp.concatenate(
            [*self._readings(batch), batch.since * (1 - batch.known) / 3, batch.until * (1 - batch.known) / 3], axis=-1
        )
        ahead = self.recur(*self.cell_inputs("ahead", inputs, batch.since))
        back = self.recur(*self.cell_inputs("back", xp.flip(inputs, (0,)), xp.flip(batch.until, (0,))))
        both = xp.concatenate([ahead, xp.flip(back, (0,)), inputs], axis=-1)
        return batch.bridged + self.dense("out", self.dense("mix", both).clip(min=0))

    def encode(self, batch: Batch) -> Array:
        """Each window as one short vector."""
        inputs = self.xp.concatenate(self._readings(batch), axis=-1)
        states = self.dense("narrow", self.recur(*self.cell_inputs("encoder", inputs, batch.since)))
        return self.dense("code", states.swapaxes(0, 1).reshape(states.shape[1], -1))

    def generate(self, code: Array) -> Array:
        """A complete window from each vector."""
        return self.dense("out", self.recur(*self.generator_inputs(code)))

    def criticise(self, windows: Array, since: Array) -> Array:
        """How real each window looks, on the Wasserstein critic's open scale."""
        return self.dense("verdict", self.recur(*self.cell_inputs("critic", windows, since)).mean(0))[:, 0]

    def dense(self, name: str, inputs: Array) -> Array:
        flat = inputs.reshape(-1, inputs.shape[-1]) @ self.weights[f"{name}.weights"] + self.weights[f"{name}.bias"]
        return flat.reshape(*inputs.shape[:-1], -1)

    def cell_inputs(self, name: str, inputs: Array, lags: Array) -> tuple[Array, Array, Array]:
        decay = self.xp.exp(-self.dense(f"{name}.decay", lags).clip(min=0))
        return self.dense(name, inputs), decay, self.weights[f"{name}.mixing"]

    def generator_inputs(self, code: Array) -> tuple[Array, Array, Array]:
        inputs = self.dense("spread", code).reshape(len(code), -1, CHANNELS).swapaxes(0, 1)
        return self.cell_inputs("generator", inputs, self.xp.ones_like(inputs[..., :1]))

    def _readings(self, batch: Batch) -> list[Array]:
        # The level saturates, so that a series which has drifted since the fit is still read by its shape.
        level = self.xp.asarray(self.xp.tanh(batch.level / 3), dtype=batch.known.dtype)
        return [batch.bridged, batch.known, level + 0 * batch.known, batch.clock]
