"""A gated recurrent unit (Cho and others 2014), run through a whole sequence as one operation of the tape."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array
from .autodiff import Value, Weights, detach, record, sigmoid
from .layers import Dense, Module
from .products import product

MOST_KEPT = 0.9  # of the state in a frame. A slower unit could drift to where no short training sequence ever took it


class GRU(Module):
    def __init__(self, name: str, inputs: int, size: int) -> None:
        self.name, self.size, self.drive = name, size, Dense(name, inputs, 3 * size)

    def init_weights(self, rng: np.random.Generator) -> dict[str, Array]:
        loop = rng.standard_normal((self.size, 3 * self.size)) / np.sqrt(self.size)
        return {**self.drive.init_weights(rng), f"{self.name}.loop": loop.astype(np.float32)}

    def __call__(self, weights: Weights, values: Value, state: Array) -> Value:
        """The state after each of (times, n, inputs) values, given the (n, size) one before the first."""
        return run_gru(self.drive(weights, values), weights[f"{self.name}.loop"], state)


class _SavedStep(NamedTuple):
    """What backpropagation needs of one time step."""

    before: Array
    reset: Array
    update: Array
    recalled: Array
    proposed: Array


def run_gru(drives: Value, loop: Value, state: Array) -> Value:
    """Runs a GRU on (times, n, 3 * size) `drives` with the (size, 3 * size) `loop`: two gates, then the proposal."""
    size, matrix = state.shape[1], detach(loop)
    steps, states = [], []
    for drive in detach(drives):
        fed_back = product(state, matrix)
        gates = sigmoid(drive[:, : 2 * size] + fed_back[:, : 2 * size])
        reset, update, recalled = gates[:, :size], gates[:, size:], fed_back[:, 2 * size :]
        proposed = np.tanh(drive[:, 2 * size :] + reset * recalled)
        steps.append(_SavedStep(state, reset, update, recalled, proposed))
        state = proposed + MOST_KEPT * update * (state - proposed)
        states.append(state)

    found: list[Array] = []  # both pullbacks are given one gradient, and share one pass back through time

    def back(gradient: Array) -> list[Array]:
        if not found:
            found.extend(_backpropagate_through_time(steps, matrix, gradient))
        return found

    return record(np.array(states), (drives, lambda g: back(g)[0]), (loop, lambda g: back(g)[1]))


def _backpropagate_through_time(steps: list[_SavedStep], loop: Array, gradient: Array) -> tuple[Array, Array]:
    """The gradients of the drives and of the loop, from that of every state."""
    size = len(loop)
    to_drives = np.empty((*gradient.shape[:2], 3 * size), gradient.dtype)
    to_fed_back = np.empty_like(to_drives)
    carried = np.zeros_like(gradient[0])
    for time in reversed(range(len(steps))):
        before, reset, update, recalled, proposed = steps[time]
        to_state = gradient[time] + carried
        kept = MOST_KEPT * update * to_state
        to_proposal = (to_state - kept) * (1 - proposed * proposed)
        to_recalled = to_proposal * reset
        to_drives[time, :, :size] = to_recalled * recalled * (1 - reset)
        to_drives[time, :, size : 2 * size] = kept * (before - proposed) * (1 - update)
        to_drives[time, :, 2 * size :] = to_proposal
        to_fed_back[time] = to_drives[time]
        to_fed_back[time, :, 2 * size :] = to_recalled
        carried = kept + product(to_fed_back[time], loop.T)
    befores = np.concatenate([step.before for step in steps])
    return to_drives, product(befores.T, to_fed_back.reshape(len(befores), -1))
