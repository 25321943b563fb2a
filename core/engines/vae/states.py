"""What the autoencoder knows of a frame, and the examples that it and its policy learn from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...arrays import Array, runs
from ...body.body import Body
from ...clips.frames import RATE, Frames
from ...learn.poses import FootPoints, PoseCode, hips_and_rotations
from ...learn.tape import Value, concatenate
from ...learn.warps import Piece
from ...work import Progress, Work
from ..plans import Track
from ..wishes import Wishes, wishes_along

KEPT = 24  # components of a pose that go on from frame to frame. The rest are detail, which is made anew for each
LEAST_SPEED_UNIT = 0.6  # m/s, for a body of adult size
SIDEWAYS_UNIT = 0.4  # m/s
TURNING_UNIT = 0.7  # radians a second
SET_OFF = 0.15  # m/s, from which a body has set off, or plainly will
LEEWAY = 0.2  # the share of the examples' range by which a state may lie beyond it
TINY_UNIT = 1e-4
RIDGE = 1e-4


class State(NamedTuple):
    """A row for each body."""

    pose: Value  # the components that are kept
    change: Value  # of those, into this frame
    move: Value  # the root's forward, leftward and turning speeds
    contacts: Value  # about 1 for a foot that is down
    detail: Value

    def pick(self, rows: Array | slice) -> "State":
        return State(*(values[rows] for values in self))

    @property
    def code(self) -> Array:
        return np.concatenate([self.pose, self.detail], axis=1)


def states_of(frames: Frames, code: PoseCode, scale: float) -> State:
    """The first is taken to have changed as the second does."""
    codes = code.encoded(code.poses(frames))
    changes = np.diff(codes[:, :KEPT], axis=0, prepend=codes[:1, :KEPT])
    changes[0] = changes[min(1, len(changes) - 1)]
    moves = np.c_[frames.step.real / scale, frames.step.imag / scale, frames.turn] * RATE
    columns = (codes[:, :KEPT], changes, moves, frames.contacts, codes[:, KEPT:])
    return State._make(column.astype(np.float32) for column in columns)


@dataclass(frozen=True, eq=False)
class Units:
    """The usual size of each column of a state."""

    pose: Array
    change: Array
    move: Array
    detail: Array
    strides: Array  # (components, 2 * legs): roughly how far each moves each foot forward, and then leftward

    @staticmethod
    def fitted(body: Body, code: PoseCode, pieces: Sequence[Piece]) -> "Units":
        every = joined([states_of(piece.frames, code, body.scale) for piece in pieces])
        feet = FootPoints(body)(*hips_and_rotations(code.decoded(every.code))).mean(axis=2) / body.scale
        centred = every.pose - every.pose.mean(axis=0)
        spreads = np.einsum("nk,nl->kl", centred, centred) + RIDGE * len(centred) * np.eye(KEPT)
        strides = np.linalg.solve(spreads, np.einsum("nk,nf->kf", centred, np.c_[feet.real, feet.imag]))
        poses = _evened(every.code.std(axis=0))
        move = np.array([max(every.move[:, 0].std(), LEAST_SPEED_UNIT), SIDEWAYS_UNIT, TURNING_UNIT], np.float32)
        return Units(poses[:KEPT], _evened(every.change.std(axis=0)), move, poses[KEPT:], strides.astype(np.float32))

    @cached_property
    def _per_unit(self) -> Array:
        return 1 / np.concatenate([self.pose, self.change, self.move])

    def features(self, state: State) -> Value:
        """As the networks are given it."""
        return concatenate(concatenate(state.pose, state.change, state.move) * self._per_unit, state.contacts)

    def wished(self, wishes: Wishes, lead: Array | float) -> Array:
        """As the policy is given them. `lead` is 1 to set off with the first leg, and -1 with the second."""
        forward, leftward, turning = self.move
        parts = [wishes.velocities.real / forward, wishes.velocities.imag / leftward, wishes.turns / turning]
        leading = (lead * setting_off(wishes))[:, None]
        return np.concatenate([*parts, wishes.gaits, wishes.oddness, leading], axis=1, dtype=np.float32)


def _evened(spreads: Array) -> Array:
    """Between each one's own, which would make too much of the least, and the widest."""
    return np.sqrt(spreads * spreads.max()) + TINY_UNIT


def joined(states: Sequence[State]) -> State:
    return State._make(np.concatenate(column) for column in zip(*states, strict=True))


def manners_of(wishes: Wishes) -> Array:
    """All that the decoder is told of them: the share of each gait now, and how oddly it is done."""
    now = wishes.gaits[:, : wishes.gaits.shape[1] // 2]
    return np.concatenate([now, wishes.oddness], axis=1, dtype=np.float32)


def setting_off(wishes: Wishes) -> Array:
    """From 0 to 1. Either foot could then go first, and a policy that was not told which would lift neither."""
    before, after = np.minimum(np.abs(wishes.velocities[:, [0, -1]]) / SET_OFF, 1).T
    return (1 - before) * after


@dataclass(frozen=True, eq=False)
class Examples:
    """A row for each frame of some pieces."""

    states: State
    wishes: Wishes
    leads: Array
    left: Array  # frames after it in its piece

    def confined(self, state: State) -> State:
        """To about their range, so that nothing can run away however long it plays."""
        return State._make(
            np.minimum(np.maximum(values, least), most)
            for values, (least, most) in zip(state, self._limits, strict=True)
        )

    @cached_property
    def _limits(self) -> list[tuple[Array, Array]]:
        ranges = [(column.min(axis=0), column.max(axis=0)) for column in self.states]
        return [(least - LEEWAY * (most - least), most + LEEWAY * (most - least)) for least, most in ranges]


def examples_of(pieces: Sequence[Piece], code: PoseCode, labels: Sequence[int], scale: float) -> Work[Examples]:
    states, wishes, leads = [], [], []
    for frames, floor, oddness in pieces:
        states.append(states_of(frames, code, scale))
        wishes.append(wishes_along(Track(*frames.track(), floor, frames.label), labels, scale, oddness))
        leads.append(_leads(frames, wishes[-1]))
        yield Progress("Making examples", len(states) / len(pieces))
    left = np.concatenate([np.arange(len(each))[::-1] for each in leads])
    return Examples(joined(states), Wishes.joined(wishes), np.concatenate(leads), left)


def _leads(frames: Frames, wishes: Wishes) -> Array:
    leads = np.zeros(len(frames), np.float32)
    lifted = frames.contacts[:, 1].astype(np.int64) - frames.contacts[:, 0]
    for first, last in runs(setting_off(wishes) > 0):
        leads[first:last] = lifted[first + np.argmax(lifted[first:] != 0)]
    return leads
