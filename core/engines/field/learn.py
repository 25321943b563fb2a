"""Fitted value iteration for two tasks: head in a direction, and follow a line."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Array, neighbours, stretches, wrap
from ...work import Progress, Work
from .states import Successors, speeds_of

DISCOUNT = 0.99  # a frame
ANGLES = 18
OFFSETS = 13
REACH = 0.72  # metres to either side of the line, for a body of adult size
OFFSET_WEIGHT = 3.0  # radians of heading error that a metre off the line is worth
PACE_WEIGHT = 0.5
STRAIN_WEIGHT = 18.0
SWEEP = 24  # frames that one pass carries values back along a clip
MAX_PASSES = 400


@dataclass(frozen=True)
class Task:
    """The task's state is the heading's error and, for a line, the distance to its left."""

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
        return -PACE_WEIGHT * np.abs(speeds_of(move) / self.speed - 1) - STRAIN_WEIGHT * strain

    def sideways(self, move: Array, angle: Array) -> Array:
        """How far (..., 3) moves go to the line's left."""
        return move[..., 0] * np.sin(angle - self.bearing) + move[..., 1] * np.cos(angle - self.bearing)


@dataclass(frozen=True, eq=False)
class Values:
    """Stored for some states only; the others lie between two of those along their clip."""

    table: Array  # (stored states, ANGLES, offsets)
    at: Array  # per state: its fractional row

    def of(self, task: Task, states: Array, weights: Array, angle: Array, offset: Array) -> Array:
        """The value of each of n blends of (n, k) states, in its own task state."""
        low, high, share = neighbours(self.at[states], len(self.table))
        rows = self.table[low] + (self.table[high] - self.table[low]) * share[..., None, None].astype("f4")
        grid = np.einsum("nk,nkao->nao", weights, rows)
        turn, each = angle * ANGLES / (2 * np.pi) % ANGLES, np.arange(len(grid))
        first, second = (grid[each, (turn.astype(np.int64) + n) % ANGLES] for n in (0, 1))
        across = first + (second - first) * (turn % 1)[:, None]
        low, high, share = neighbours((offset / (REACH * task.scale) + 1) / 2 * (across.shape[1] - 1), across.shape[1])
        return across[each, low] + (across[each, high] - across[each, low]) * share


def compressed(table: Array, frames: Array, every: int) -> Values:
    """Keeps every Nth state of each run of frames, and its last."""
    stored = np.concatenate(
        [np.unique(np.r_[first:last:every, last - 1]) for first, last in stretches(frames - np.arange(len(frames)))]
    )
    return Values(table[stored], np.interp(np.arange(len(frames)), stored, np.arange(len(stored))))


def learn(successors: Successors, task: Task, tolerance: float = 0.25) -> Work[Array]:
    """The (states, ANGLES, offsets) values. Stops when a pass changes their differences by less than `tolerance`."""
    count = len(successors.move)
    rewards = task.reward(task.angles[:, None], task.offsets).astype("f4")
    values = np.tile(rewards * 20, (count, 1, 1))
    # Later frames first, in place: one pass then does the work of many.
    size = max(1, 400_000 // (successors.move.shape[1] * rewards.size))
    groups = [np.arange(count)[phase::SWEEP] for phase in reversed(range(min(SWEEP, count)))]
    batches = [group[start : start + size] for group in groups for start in range(0, len(group), size)]
    first_spread = None
    share = 0.0
    for _ in range(MAX_PASSES):
        before = values.copy()
        for batch in batches:
            values[batch] = rewards + _best(values, successors, batch, task)
            yield Progress("Learning to follow a line" if task.line else "Learning to steer", share)
        low, high = np.percentile((values - before)[:: 1 + count // 500], [1, 99])
        first_spread = first_spread or high - low
        if high - low < tolerance:
            break
        share = max(share, float(np.log(first_spread / (high - low)) / np.log(first_spread / tolerance)))
    return values


def _best(values: Array, successors: Successors, batch: Array, task: Task) -> Array:
    """The most that any action gets from here on."""
    move = successors.move[batch]
    states, weights = successors.states[batch], successors.weights[batch, :, :, None, None]
    later = values[states[:, :, 0]] * weights[:, :, 0]
    for n in range(1, states.shape[2]):
        later += values[states[:, :, n]] * weights[:, :, n]
    # One frame moves the task's state by less than a sample, so its value is a mix with the next sample over.
    turn = np.clip(move[..., 2] * ANGLES / (2 * np.pi), -1, 1)[..., None, None]
    ring = np.concatenate([later[:, :, -1:], later, later[:, :, :1]], axis=2)
    later += (np.where(turn > 0, ring[:, :, 2:], ring[:, :, :-2]) - later) * np.abs(turn)
    if task.line:
        shift = np.clip(
            task.sideways(move[:, :, None], task.angles) / (task.offsets[1] - task.offsets[0]), -1, 1
        ).astype("f4")[..., None]
        slopes = np.diff(later, axis=3)
        later[..., :-1] += slopes * np.maximum(shift, 0)
        later[..., 1:] += slopes * np.minimum(shift, 0)
    later *= DISCOUNT
    later += task.action_reward(move, successors.strain[batch])[..., None, None]
    return later.max(axis=1)
