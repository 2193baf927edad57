import numpy as np
import pytest

from tabwash.core.clock import Series
from tabwash.core.timeline import Timeline
from tabwash.impute.neural import cell, networks, noise_search
from tabwash.impute.neural.windows import Windows

torch = pytest.importorskip("torch")
RNG = np.random.default_rng(0)


def plain_grui(drive, decay, mixing):
    """The equations of Luo et al. (2018), one step at a time."""
    state, states = torch.zeros_like(decay[0]), []
    to_update, to_reset, to_candidate = mixing.chunk(3, dim=1)
    for inputs, beta in zip(drive, decay, strict=True):
        for_update, for_reset, for_candidate = inputs.chunk(3, dim=1)
        state = beta * state
        update, reset = torch.sigmoid(for_update + state @ to_update), torch.sigmoid(for_reset + state @ to_reset)
        state = (1 - update) * state + update * torch.tanh(for_candidate + (reset * state) @ to_candidate)
        states.append(state)
    return torch.stack(states)


def test_the_cell_and_its_gradients_equal_autograd():
    arguments = RNG.normal(size=(6, 3, 12)), RNG.random((6, 3, 4)), RNG.normal(size=(4, 12))
    tensors = [torch.tensor(argument, requires_grad=True) for argument in arguments]
    by_states = RNG.normal(size=(6, 3, 4))
    states = plain_grui(*tensors)
    states.backward(torch.tensor(by_states))
    trace = cell.forward(*arguments)
    np.testing.assert_allclose(trace.states, states.detach().numpy())
    for ours, tensor in zip(cell.gradients(trace, by_states), tensors, strict=True):
        np.testing.assert_allclose(ours, tensor.grad.numpy(), atol=1e-12)


def one_window(values, times):
    series = Series("", np.arange(len(times)), np.array(times, float))
    return Windows.of(np.array(values, float), Timeline.of([series], len(times)), 1.0, len(times)).batch(np.array([0]))


def test_the_noise_search_descends_its_stated_loss():
    batch = one_window(np.where(RNG.random((5, 2)) < 0.3, np.nan, RNG.normal(size=(5, 2))), range(5))
    shapes = networks.generator_shapes(2, 4, 5, 3) | networks.critic_shapes(2, 4)
    weights = {name: RNG.normal(size=shape) / 2 for name, shape in shapes.items()}
    twin = networks.Layers({name: torch.tensor(values) for name, values in weights.items()}, torch, plain_grui)
    noise = torch.tensor(RNG.normal(size=(1, 3)), requires_grad=True)
    made = twin.generate(noise)
    error = ((made - torch.tensor(batch.bridged)) ** 2 * torch.tensor(batch.known)).sum()
    verdict = twin.criticise(made, torch.full_like(made, np.log(2))).sum()
    (error + noise_search.PRIOR * (noise**2).sum() - 0.3 * made.numel() * verdict).backward()
    ours = noise_search.gradient(networks.Layers(weights), batch, noise.detach().numpy(), 0.3)
    np.testing.assert_allclose(ours, noise.grad.numpy(), rtol=1e-6)


def test_windows_bridge_and_count_by_elapsed_time():
    batch = one_window([[0], [np.nan], [np.nan], [10]], [0, 1, 6, 10])
    np.testing.assert_allclose((batch.bridged + batch.level).ravel(), [0, 1, 6, 10], atol=1e-6)
    np.testing.assert_allclose(np.expm1(batch.since).ravel()[1:3], [1, 6], rtol=1e-6)
    np.testing.assert_allclose(np.expm1(batch.until).ravel()[1:3], [9, 4], rtol=1e-6)
