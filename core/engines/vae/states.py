"""What the autoencoder knows of a frame, and the examples that it and its policy learn from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...arrays import Array, concatenate_rows, runs
from ...body.body import Body
from ...clips.frames import Frames
from ...learn.augmentation import TrainingClip
from ...learn.autodiff import Value, concatenate
from ...learn.poses import FootPoints, PoseCode, even_out, split_pose
from ...work import Progress, Work
from ..trajectory_features import TrajectoryFeatures, extract_clip_trajectory, root_speeds

KEPT = 24  # components of a pose that go on from frame to frame. The rest are detail, which is made anew for each
LEAST_SPEED_UNIT = 0.6  # m/s, for a body of adult size
SIDEWAYS_UNIT = 0.4  # m/s
TURNING_UNIT = 0.7  # radians a second
SET_OFF = 0.15  # m/s, from which a body has set off, or plainly will
LEEWAY = 0.2  # the share of the examples' range by which a state may lie beyond it
TINY_UNIT = 1e-4
RIDGE = 1e-4


class FrameState(NamedTuple):
    """What the autoencoder knows of a frame, with a row for each body."""

    pose: Value  # the components that are kept
    change: Value  # of those, into this frame
    move: Value  # the root's forward, leftward and turning speeds
    contacts: Value  # about 1 for a foot that is down
    detail: Value

    def pick(self, rows: Array | slice) -> "FrameState":
        return FrameState(*(values[rows] for values in self))

    @property
    def code(self) -> Array:
        return np.concatenate([self.pose, self.detail], axis=1)


def extract_states(frames: Frames, code: PoseCode, scale: float) -> FrameState:
    """Extracts each frame's state. The first frame is taken to have changed as the second does."""
    codes = code.encode(code.poses(frames))
    changes = np.diff(codes[:, :KEPT], axis=0, prepend=codes[:1, :KEPT])
    changes[0] = changes[min(1, len(changes) - 1)]
    moves = root_speeds(frames, scale)
    columns = (codes[:, :KEPT], changes, moves, frames.contacts, codes[:, KEPT:])
    return FrameState._make(column.astype(np.float32) for column in columns)


@dataclass(frozen=True, eq=False)
class StateScales:
    """The usual size of each column of a state."""

    pose: Array
    change: Array
    move: Array
    detail: Array
    strides: Array  # (components, 2 * legs): roughly how far each moves each foot forward, and then leftward

    @staticmethod
    def fit(body: Body, code: PoseCode, pieces: Sequence[TrainingClip]) -> "StateScales":
        every = concatenate_rows([extract_states(piece.frames, code, body.scale) for piece in pieces])
        feet = FootPoints(body)(*split_pose(code.decode(every.code))).mean(axis=2) / body.scale
        centred = every.pose - every.pose.mean(axis=0)
        spreads = np.einsum("nk,nl->kl", centred, centred) + RIDGE * len(centred) * np.eye(KEPT)
        strides = np.linalg.solve(spreads, np.einsum("nk,nf->kf", centred, np.c_[feet.real, feet.imag]))
        poses, changes = (even_out(values.std(axis=0)) + TINY_UNIT for values in (every.code, every.change))
        move = np.array([max(every.move[:, 0].std(), LEAST_SPEED_UNIT), SIDEWAYS_UNIT, TURNING_UNIT], np.float32)
        return StateScales(poses[:KEPT], changes, move, poses[KEPT:], strides.astype(np.float32))

    @cached_property
    def _per_unit(self) -> Array:
        return 1 / np.concatenate([self.pose, self.change, self.move])

    def features(self, state: FrameState) -> Value:
        """A state's columns, scaled as the networks are given them."""
        return concatenate(concatenate(state.pose, state.change, state.move) * self._per_unit, state.contacts)

    def trajectory_inputs(self, trajectory: TrajectoryFeatures, lead: Array | float) -> Array:
        """The trajectory as the policy sees it. `lead` is 1 to set off with the first leg, and -1 with the second."""
        forward, leftward, turning = self.move
        velocities = trajectory.velocities
        parts = [velocities.real / forward, velocities.imag / leftward, trajectory.turns / turning]
        leading = (lead * measure_setting_off(trajectory))[:, None]
        return np.concatenate([*parts, trajectory.gaits, trajectory.atypicality, leading], axis=1, dtype=np.float32)


def gait_features(trajectory: TrajectoryFeatures) -> Array:
    """All that the decoder is told of a trajectory: the share of each gait now, and how atypically it is done."""
    now = trajectory.gaits[:, : trajectory.gaits.shape[1] // 2]
    return np.concatenate([now, trajectory.atypicality], axis=1, dtype=np.float32)


def measure_setting_off(trajectory: TrajectoryFeatures) -> Array:
    """How far a body is setting off, from 0 to 1. A policy that is not told which foot goes first lifts neither."""
    before, after = np.minimum(np.abs(trajectory.velocities[:, [0, -1]]) / SET_OFF, 1).T
    return (1 - before) * after


@dataclass(frozen=True, eq=False)
class VaeExamples:
    """A row for each frame of some pieces."""

    states: FrameState
    trajectory: TrajectoryFeatures
    leads: Array
    left: Array  # frames after it in its piece

    def clamp(self, state: FrameState) -> FrameState:
        """Clamps a state to about the examples' range, so that nothing can run away however long it plays."""
        limited = zip(state, self._limits, strict=True)
        return FrameState._make(np.minimum(np.maximum(values, least), most) for values, (least, most) in limited)

    @cached_property
    def _limits(self) -> list[tuple[Array, Array]]:
        ranges = [(column.min(axis=0), column.max(axis=0)) for column in self.states]
        return [(least - LEEWAY * (most - least), most + LEEWAY * (most - least)) for least, most in ranges]


def make_examples(
    pieces: Sequence[TrainingClip], code: PoseCode, labels: Sequence[int], scale: float
) -> Work[VaeExamples]:
    states, trajectory, leads = [], [], []
    for piece in pieces:
        states.append(extract_states(piece.frames, code, scale))
        trajectory.append(extract_clip_trajectory(piece, labels, scale))
        leads.append(_find_leading_legs(piece.frames, trajectory[-1]))
        yield Progress("Making examples", len(states) / len(pieces))
    left = np.concatenate([np.arange(len(each))[::-1] for each in leads])
    return VaeExamples(concatenate_rows(states), concatenate_rows(trajectory), np.concatenate(leads), left)


def _find_leading_legs(frames: Frames, trajectory: TrajectoryFeatures) -> Array:
    leads = np.zeros(len(frames), np.float32)
    lifted = frames.contacts[:, 1].astype(np.int64) - frames.contacts[:, 0]
    for first, last in runs(measure_setting_off(trajectory) > 0):
        leads[first:last] = lifted[first + np.argmax(lifted[first:] != 0)]
    return leads
