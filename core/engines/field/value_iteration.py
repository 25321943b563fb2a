"""Fitted value iteration for two tasks: head in a direction, and follow a line."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Array, constant_runs, neighbours, wrap
from ...clips.frames import RATE
from ...work import Progress, Work
from .states import Successors

DISCOUNT = 0.99  # a frame
ANGLES = 18  # samples of the heading's error, all the way round
OFFSETS = 13  # and of the distance from the line
REACH = 0.72  # metres to either side of the line, for a body of adult size
OFFSET_WEIGHT = 3.0  # radians of heading error that a metre off the line is worth
PACE_WEIGHT = 0.5  # likewise, for missing the gait's speed by all of it
STRAIN_WEIGHT = 18.0  # and for a unit of strain
FIRST_GUESS = 20  # frames for which a state's reward is taken to last, before any learning
SWEEP = 24  # frames that one pass carries values back along a clip
MAX_PASSES = 400
VALUES_PER_SLICE = 400_000
CHECKED_STATES = 500  # on which a pass's change is measured,
CHECKED_PERCENTILES = (1, 99)  # as the spread between these


@dataclass(frozen=True)
class ControlTask:
    """What a field is steered for. Its state is the heading's error and, for a line, the distance to its left."""

    line: bool
    scale: float
    speed: float
    bearing: float = 0.0  # of travel, from the way the body faces

    @property
    def angles(self) -> Array:
        return wrap(np.arange(ANGLES) * 2 * np.pi / ANGLES)

    @property
    def offsets(self) -> Array:
        return np.linspace(-REACH, REACH, OFFSETS) * self.scale if self.line else np.zeros(1)

    def reward(self, angle: Array, offset: Array) -> Array:
        return -np.abs(wrap(angle)) - OFFSET_WEIGHT * np.abs(offset) / self.scale

    def action_reward(self, move: Array, strain: Array) -> Array:
        speeds = np.hypot(move[..., 0], move[..., 1]) * RATE
        return -PACE_WEIGHT * np.abs(speeds / self.speed - 1) - STRAIN_WEIGHT * strain

    def sideways(self, move: Array, angle: Array) -> Array:
        """How far (..., 3) moves go to the line's left."""
        return move[..., 0] * np.sin(angle - self.bearing) + move[..., 1] * np.cos(angle - self.bearing)


@dataclass(frozen=True, eq=False)
class ValueFunction:
    """Values that are stored for some states only; the others lie between two of those along their clip."""

    table: Array  # (stored states, ANGLES, offsets)
    at: Array  # per state: its fractional row

    def of(self, task: ControlTask, states: Array, weights: Array, angle: Array, offset: Array) -> Array:
        """The value of each of n blends of (n, k) states, in its own task state."""
        low, high, share = neighbours(self.at[states], len(self.table))
        rows = self.table[low] + (self.table[high] - self.table[low]) * share[..., None, None].astype("f4")
        grids = np.einsum("nk,nkao->nao", weights, rows)
        each, at = np.arange(len(grids)), angle * ANGLES / (2 * np.pi) % ANGLES
        first, second = (grids[each, (at.astype(np.int64) + n) % ANGLES] for n in (0, 1))
        by_offset, count = first + (second - first) * (at % 1)[:, None], grids.shape[2]
        low, high, share = neighbours((offset / (REACH * task.scale) + 1) / 2 * (count - 1), count)
        return by_offset[each, low] + (by_offset[each, high] - by_offset[each, low]) * share


def compress_values(table: Array, frames: Array, every: int) -> ValueFunction:
    """Keeps every Nth state of each run of frames, and its last."""
    states = np.arange(len(frames))
    kept = [np.unique(np.r_[first:last:every, last - 1]) for first, last in constant_runs(frames - states)]
    stored = np.concatenate(kept)
    return ValueFunction(table[stored], np.interp(states, stored, np.arange(len(stored))))


def iterate_values(successors: Successors, task: ControlTask, tolerance: float = 0.25) -> Work[Array]:
    """Learns (states, ANGLES, offsets) values, until a pass changes their differences by less than `tolerance`."""
    count, actions = successors.strain.shape
    rewards = task.reward(task.angles[:, None], task.offsets).astype("f4")
    values = np.tile(rewards * FIRST_GUESS, (count, 1, 1))
    batches = _order_sweep(count, max(1, VALUES_PER_SLICE // (actions * rewards.size)))
    first_spread = None
    share = 0.0
    for _ in range(MAX_PASSES):
        before = values.copy()
        for batch in batches:
            values[batch] = rewards + _bellman_backup(values, successors, batch, task)
            yield Progress("Learning to follow a line" if task.line else "Learning to steer", share)
        low, high = np.percentile((values - before)[:: 1 + count // CHECKED_STATES], CHECKED_PERCENTILES)
        spread = high - low
        if spread < tolerance:
            break
        first_spread = first_spread or spread
        share = max(share, float(np.log(first_spread / spread) / np.log(first_spread / tolerance)))
    return values


def _order_sweep(count: int, size: int) -> list[Array]:
    """Batches of states, later frames first: updated in place, one pass then does the work of many."""
    groups = [np.arange(phase, count, SWEEP) for phase in reversed(range(min(SWEEP, count)))]
    return [group[start : start + size] for group in groups for start in range(0, len(group), size)]


def _bellman_backup(values: Array, successors: Successors, batch: Array, task: ControlTask) -> Array:
    """The most that any action gets from here on."""
    move = successors.move[batch]
    states = successors.states[batch]
    weights = successors.weights[batch, :, :, None, None]
    later = values[states[:, :, 0]] * weights[:, :, 0]
    for n in range(1, states.shape[2]):
        later += values[states[:, :, n]] * weights[:, :, n]
    # One frame moves the task's state by less than a sample, so its value is a mix with the next sample over.
    _shift_angles(later, move)
    if task.line:
        _shift_offsets(later, move, task)
    later *= DISCOUNT
    later += task.action_reward(move, successors.strain[batch])[..., None, None]
    return later.max(axis=1)


def _shift_angles(values: Array, move: Array) -> None:
    """Makes (states, actions, ANGLES, offsets) values those of the angles that each move turns to."""
    samples = np.clip(move[..., 2] * ANGLES / (2 * np.pi), -1, 1)[..., None, None]
    ring = np.concatenate([values[:, :, -1:], values, values[:, :, :1]], axis=2)
    values += (np.where(samples > 0, ring[:, :, 2:], ring[:, :, :-2]) - values) * np.abs(samples)


def _shift_offsets(values: Array, move: Array, task: ControlTask) -> None:
    """Makes (states, actions, ANGLES, offsets) values those of the offsets that each move steps to."""
    metres = task.sideways(move[:, :, None], task.angles)
    samples = np.clip(metres / (task.offsets[1] - task.offsets[0]), -1, 1).astype("f4")[..., None]
    slopes = np.diff(values, axis=3)
    values[..., :-1] += slopes * np.maximum(samples, 0)
    values[..., 1:] += slopes * np.minimum(samples, 0)
