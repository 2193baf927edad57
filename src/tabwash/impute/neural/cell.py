"""The gated recurrent unit for imputation (GRUI; Luo et al. 2018): a GRU whose memory fades over a gap.

Arrays are indexed by step, window and unit. `drive` is the input's share of the update gate, the reset gate
and the candidate, side by side; `mixing` is the state's weights for the same three.
"""

from typing import NamedTuple

import numpy as np


class Trace(NamedTuple):
    """A forward pass, with what its gradient needs."""

    states: np.ndarray
    faded: np.ndarray
    gates: np.ndarray
    candidates: np.ndarray
    decay: np.ndarray
    mixing: np.ndarray


def forward(drive: np.ndarray, decay: np.ndarray, mixing: np.ndarray) -> Trace:
    units = len(mixing)
    states, faded, candidates = np.empty((3, *decay.shape), drive.dtype)
    gates = np.empty((*decay.shape[:2], 2 * units), drive.dtype)
    state = np.zeros_like(states[0])
    for step in range(len(drive)):
        old = np.multiply(decay[step], state, out=faded[step])
        gates[step] = _sigmoid(drive[step, :, : 2 * units] + old @ mixing[:, : 2 * units])
        update, reset = gates[step, :, :units], gates[step, :, units:]
        new = np.tanh(drive[step, :, 2 * units :] + (reset * old) @ mixing[:, 2 * units :], out=candidates[step])
        state = np.add(old, update * (new - old), out=states[step])
    return Trace(states, faded, gates, candidates, decay, mixing)


def backward(trace: Trace, by_states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From a loss's gradient by the states, its gradients by the drive and by the faded states."""
    units = len(trace.mixing)
    by_drive = np.empty((*by_states.shape[:2], 3 * units), by_states.dtype)
    by_faded = np.empty_like(trace.faded)
    to_gates, to_candidate = trace.mixing[:, : 2 * units].T.copy(), trace.mixing[:, 2 * units :].T.copy()
    carried = np.zeros_like(by_faded[0])
    for step in reversed(range(len(by_states))):
        old, new, gates = trace.faded[step], trace.candidates[step], trace.gates[step]
        by_state = by_states[step] + carried
        by_new = by_state * gates[:, :units]
        by_drive[step, :, 2 * units :] = by_candidate = by_new * (1 - new * new)
        by_reset_old = by_candidate @ to_candidate
        by_gates = np.concatenate([by_state * (new - old), by_reset_old * old], axis=1) * (gates - gates * gates)
        by_drive[step, :, : 2 * units] = by_gates
        by_faded[step] = by_state - by_new + by_reset_old * gates[:, units:] + by_gates @ to_gates
        carried = by_faded[step] * trace.decay[step]
    return by_drive, by_faded


def gradients(trace: Trace, by_states: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The gradients by all three arguments of `forward`."""
    units = len(trace.mixing)
    by_drive, by_decay = backward(trace, by_states)
    by_decay[0] = 0
    by_decay[1:] *= trace.states[:-1]
    old, flat = trace.faded.reshape(-1, units), by_drive.reshape(-1, 3 * units)
    reset_old = old * trace.gates[..., units:].reshape(-1, units)
    return by_drive, by_decay, np.hstack([old.T @ flat[:, : 2 * units], reset_old.T @ flat[:, 2 * units :]])


def _sigmoid(values: np.ndarray) -> np.ndarray:
    # By way of tanh, which cannot overflow.
    return 0.5 + 0.5 * np.tanh(0.5 * values)
