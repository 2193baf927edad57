"""Training with torch. All randomness comes from a NumPy generator, so torch's own is left alone."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np

from tabwash.core.errors import require
from tabwash.core.progress import track
from tabwash.impute.neural import cell
from tabwash.impute.neural.networks import Array, Layers, Shapes
from tabwash.impute.neural.windows import Batch, Windows, hide

# The critic's weights are clipped to this size, which bounds its slope (Arjovsky, Chintala and Bottou 2017).
CRITIC_CLIP = 0.1
# Generator updates for each of the critic's in the end-to-end GAN, whose critic has much the easier task.
GENERATOR_TURNS = 4
# The spread of the noise on the end-to-end generator's input, and on the code while the other is pretrained.
INPUT_NOISE, CODE_NOISE = 0.05, 0.3
# The share of the two-stage GAN's steps that pretrain its generator, and the later steps' relative size.
PRETRAINING, FINE = 0.75, 0.02


@dataclass(eq=False)
class Trainer:
    windows: Windows
    shapes: Shapes
    steps: int
    batch_size: int
    learning_rate: float
    rng: np.random.Generator
    # Each kind of loss, step by step.
    losses: dict[str, list[float]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.torch = require("torch", "deep")
        initial = {name: _initial(name, shape, self.rng) for name, shape in self.shapes.items()}
        weights = {name: self.torch.tensor(values, requires_grad=True) for name, values in initial.items()}
        self.layers = Layers(weights, self.torch, _recurrence().apply)
        self._starts = self.windows.starts(1)
        self._critic = [values for name, values in weights.items() if name.startswith(("critic", "verdict"))]
        self._rest = [values for name, values in weights.items() if not name.startswith(("critic", "verdict"))]

    def weights(self) -> dict[str, np.ndarray]:
        return {name: values.detach().numpy().copy() for name, values in self.layers.weights.items()}

    def rnn(self) -> None:
        """Learn to restore hidden cells, with the least absolute error."""
        optimiser = self._optimiser(self._rest)
        with self._one_thread():
            for pace in self._paces(self.steps, "Training the RNN"):
                batch, truth, present = self._draw(hiding=True)
                loss = _mean((self.layers.rnn(batch) - truth).abs(), present - batch.known)
                self._update(optimiser, loss, pace, {"error on hidden cells": loss})

    def end_to_end(self, adversarial: float) -> None:
        """E2GAN: a denoising autoencoder whose windows must also pass the critic."""
        optimiser, critic = self._optimiser(self._rest), self._optimiser(self._critic)
        with self._one_thread():
            for turn, pace in enumerate(self._paces(self.steps, "Training the GAN")):
                batch, truth, present = self._draw(hiding=True)
                noisy = batch._replace(bridged=batch.bridged + INPUT_NOISE * self._noise(truth.shape))
                made = self.layers.generate(self.layers.encode(noisy))
                error = _mean((made - truth) ** 2, present)
                if turn % GENERATOR_TURNS == 0:
                    self._train_critic(critic, truth, made.detach(), batch, pace)
                loss = error - adversarial * self._verdicts(made, batch).mean()
                self._update(optimiser, loss, pace, {"reconstruction error": error})

    def two_stage(self) -> None:
        """A Wasserstein GAN from noise to windows. Its generator starts as the decoder of an autoencoder."""
        optimiser, critic = self._optimiser(self._rest), self._optimiser(self._critic)
        pretraining = int(PRETRAINING * self.steps)
        with self._one_thread():
            for pace in self._paces(pretraining, "Pretraining the generator"):
                batch, truth, present = self._draw(hiding=False)
                code = self.layers.encode(batch)
                # Codes of unit spread, blurred, make the generator smooth over the noise that it will be given.
                code = (code - code.mean(0)) / (code.var(0, correction=0) + 1e-3).sqrt()
                made = self.layers.generate(code + CODE_NOISE * self._noise(code.shape))
                error = _mean((made - truth) ** 2, present)
                self._update(optimiser, error, pace, {"reconstruction error": error})
            optimiser = self._optimiser(self._rest)
            for pace in self._paces(self.steps - pretraining, "Training the GAN"):
                batch, truth, _ = self._draw(hiding=False)
                made = self.layers.generate(self._noise((self.batch_size, self.shapes["spread.weights"][0])))
                self._train_critic(critic, truth, made.detach(), batch, pace)
                self._update(optimiser, -self._verdicts(made, batch).mean(), FINE * pace, {})

    def _train_critic(self, optimiser: Any, real: Array, made: Array, batch: Batch, pace: float) -> None:
        distance = self._verdicts(real, batch).mean() - self._verdicts(made, batch).mean()
        self._update(optimiser, -distance, pace, {"critic's distance": distance})
        for values in self._critic:
            values.data.clamp_(-CRITIC_CLIP, CRITIC_CLIP)

    def _verdicts(self, windows: Array, batch: Batch) -> Array:
        # Real and generated windows get the same gaps, or the critic would tell them apart by those alone.
        return self.layers.criticise(windows * batch.known, batch.since)

    def _draw(self, hiding: bool) -> tuple[Batch, Array, Array]:
        starts = self.rng.choice(self._starts, self.batch_size)
        shape = self.windows.length, self.batch_size, self.windows.values.shape[1]
        batch = self.windows.batch(starts, hiding and hide(shape, self.rng))
        *parts, truth, present = map(self.torch.from_numpy, (*batch, *self.windows.truth(starts, batch)))
        return Batch(*parts), truth, present

    def _noise(self, shape: tuple[int, ...]) -> Array:
        return self.torch.from_numpy(self.rng.standard_normal(tuple(shape), np.float32))

    def _optimiser(self, weights: list[Array]) -> Any:
        return self.torch.optim.Adam(weights, betas=(0.9, 0.99), fused=True)

    def _paces(self, steps: int, label: str) -> Iterator[float]:
        """The share of the learning rate for each step: a short rise, then a straight fall."""
        return (min((step + 1) / 10, 1 - step / steps) for step in track(range(steps), label))

    def _update(self, optimiser: Any, loss: Array, pace: float, shown: dict[str, Array]) -> None:
        (group,) = optimiser.param_groups
        group["lr"] = pace * self.learning_rate
        optimiser.zero_grad()
        loss.backward(inputs=group["params"])
        self.torch.nn.utils.clip_grad_norm_(group["params"], 1.0)
        optimiser.step()
        for name, value in shown.items():
            self.losses.setdefault(name, []).append(value.item())

    @contextmanager
    def _one_thread(self) -> Iterator[None]:
        """More gain nothing on layers this small, and would make the weights depend on the machine."""
        threads = self.torch.get_num_threads()
        self.torch.set_num_threads(1)
        try:
            with self.torch.enable_grad():
                yield
        finally:
            self.torch.set_num_threads(threads)


def _mean(errors: Array, mask: Array) -> Array:
    return (errors * mask).sum() / mask.sum().clip(min=1)


def _initial(name: str, shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    if name.endswith("bias"):
        return np.zeros(shape, np.float32)
    if name.endswith("decay.weights"):
        # Slight and positive: a memory fades a little from the start, and the gradient is not cut off at 0.
        return rng.uniform(0, 0.1 / shape[0], shape).astype(np.float32)
    return (rng.uniform(-1, 1, shape) / shape[0] ** 0.5).astype(np.float32)


@cache
def _recurrence() -> Any:
    """The NumPy cell as one torch operation, which spares torch a graph with dozens of nodes per step."""
    torch = require("torch", "deep")

    def forward(context: Any, *arguments: Array) -> Array:
        context.trace = cell.forward(*(argument.detach().numpy() for argument in arguments))
        return torch.from_numpy(context.trace.states)

    def backward(context: Any, by_states: Array) -> tuple[Array, ...]:
        return tuple(map(torch.from_numpy, cell.gradients(context.trace, by_states.numpy())))

    return type(
        "Recurrence", (torch.autograd.Function,), {"forward": staticmethod(forward), "backward": staticmethod(backward)}
    )
