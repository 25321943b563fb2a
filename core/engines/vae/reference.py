"""Stretches of the examples to be played along with. Each begins a little astray, and finds its way back."""

import numpy as np

from ...arrays import Array, norm
from ...clips.frames import RATE
from ...learn.autodiff import Value, matmul
from ...learn.poses import PoseCode
from ..trajectory_features import ACTIVE_SPEED
from .states import FrameState, StateScales, VaeExamples

EDGE = 4  # frames at the end of a piece, where its way on is only guessed
SLACK = 3  # frames by which a body may be ahead of its example, or behind it
RESTS_KEPT = 3  # one in so many stretches that only stand, of which the drills have plenty
# How far astray, in units of the state, at most.
POSE_NOISE = 0.2
CHANGE_NOISE = 0.15
MOVE_NOISE = np.array([0.25, 0.15, 0.3], np.float32)  # m/s and radians a second
CONTACT_NOISE = 0.3
POSE_DECAY = 0.85  # the share of that which is left after each frame
MOVE_DECAY = 0.75
# What each kind of error counts for, beside the pose's.
CHANGE_WEIGHT = 3.0
MOVE_WEIGHT = 0.5
SLIP_WEIGHT = 0.3  # of a planted foot's speed, in m/s
CONTACT_WEIGHT = 0.08
SOFTENING = 1e-4  # of a squared error, so that its root has a slope at zero


def find_usable_rows(examples: VaeExamples, frames: int) -> Array:
    """The examples' rows from which so many frames can be played, with only a few of those that stand."""
    rows, trajectory = np.flatnonzero(examples.left >= frames + EDGE), examples.trajectory
    is_active = np.maximum(np.abs(trajectory.velocities), np.abs(trajectory.turns)).max(axis=1) > ACTIVE_SPEED
    return rows[is_active[rows] | (rows % RESTS_KEPT == 0)]


class ReferenceMotion:
    """Follows the examples from some `rows`. Its `state` is what should have been made of them."""

    def __init__(
        self, examples: VaeExamples, code: PoseCode, units: StateScales, rows: Array, rng: np.random.Generator
    ) -> None:
        self.states, self.left, self.rows = examples.states, examples.left, rows
        self.spread, self.units = code.spread, units
        self._carrying = np.repeat(np.eye(3, 2, dtype=np.float32), examples.states.contacts.shape[1], axis=1)

        def noise(sizes: Array) -> Array:
            """Slight in most rows."""
            strengths = rng.random((len(rows), 1), np.float32) ** 2
            return strengths * sizes * rng.standard_normal((len(rows), len(sizes)), np.float32)

        self.pose_offset, self.move_offset = noise(POSE_NOISE * units.pose), noise(MOVE_NOISE)
        pose, change, move, contacts, detail = self.states.pick(rows)
        change = change + noise(CHANGE_NOISE * units.change)
        contacts = contacts + noise(np.full(contacts.shape[1], CONTACT_NOISE, np.float32))
        self.state = FrameState(pose + self.pose_offset, change, move + self.move_offset, contacts, detail)

    def advance(self) -> None:
        self.rows = self.rows + 1
        returning = (POSE_DECAY - 1) * self.pose_offset
        self.pose_offset = self.pose_offset + returning
        self.move_offset = MOVE_DECAY * self.move_offset
        pose, change, move, contacts, detail = self.states.pick(self.rows)
        self.state = FrameState(pose + self.pose_offset, change + returning, move + self.move_offset, contacts, detail)

    def rejoin(self, made: FrameState, frames: int) -> None:
        """Goes on from the nearby frame that is most like what was made, and has so many more after it.

        To be ahead of the example is no fault. Were it one, the safest choice would be a blur of several frames.
        """
        shifts = np.arange(-SLACK, SLACK + 1)
        rows = self.rows[:, None] + shifts
        near = self.states.pick(rows)
        apart = norm(near.pose - made.pose[:, None]) + CHANGE_WEIGHT * norm(near.change - made.change[:, None])
        apart[self.left[self.rows, None] - shifts < frames + EDGE] = np.inf
        self.rows = rows[np.arange(len(rows)), apart.argmin(axis=1)]
        self.pose_offset = made.pose - self.states.pose[self.rows]
        self.move_offset = made.move - self.states.move[self.rows]

    def error(self, made: FrameState) -> Value:
        """A state's loss beside the reference. It sums lengths, as squares would blur usual frames for odd ones."""
        off = FrameState._make(own - wanted for own, wanted in zip(made, self.state, strict=True))
        pose, change, move, contacts, detail = map(_squared_norm, off)
        planted = np.tile(self.states.contacts[self.rows], 2)
        slips = (matmul(off.change, RATE * self.units.strides) + matmul(off.move, self._carrying)) * planted
        per_spread = self.spread**-2
        errors = (
            ((pose + detail) * per_spread + SOFTENING) ** 0.5
            + CHANGE_WEIGHT * (change * per_spread + SOFTENING) ** 0.5
            + MOVE_WEIGHT * (move + SOFTENING) ** 0.5
            + SLIP_WEIGHT * (_squared_norm(slips) + SOFTENING) ** 0.5
            + CONTACT_WEIGHT * contacts
        )
        return errors.mean()


def _squared_norm(errors: Value) -> Value:
    return (errors * errors).sum(axis=1)
