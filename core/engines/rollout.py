"""Runs a trained network on its own output, a frame at a time, and keeps the root with the planted feet."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Array, smoothstep
from ..clips.frames import RATE, Frames
from ..learn.poses import split_pose
from .trained import TrainedNetwork
from .trajectory_features import TrajectoryFeatures

# Speeds are in m/s and lengths in metres, for a body of adult size.
EASING = 1 - smoothstep(np.arange(1, 16) / 15)  # what is left, on each frame, of the gap to the frames before
PLANTED = 0.4  # a contact above this counts
DRAGGED = 0.4  # unless the foot slips by this much, and this share of the speed: held, it would snap free
DRAGGED_SHARE = 0.55
CORRECTED_SHARE = 0.9  # the share of a planted foot's slip that the root takes up
MOST_CORRECTION = 0.25
STILL_FOOT = 0.03  # feet that slip by less than this hold the root equally
LINGERING = 0.7  # seconds after a run through which its last steps still count
LONGEST_DRAG = 0.08  # metres, after which a runner's foot is let go


class GeneratedFrame(NamedTuple):
    """One frame of a rollout: the root's step and turn, and the pose in the root's space."""

    step: complex
    turn: float
    hips: Array
    rotations: Array
    contacts: Array


def stack_frames(made: Sequence[GeneratedFrame], labels: Array) -> Frames:
    step, turn, hips, rotations, contacts = (np.array(column) for column in zip(*made, strict=True))
    return Frames(step, turn, hips.astype(float), rotations.astype("f4"), contacts, labels, np.full(len(made), -1))


class NetworkOutput(NamedTuple):
    """What a network predicts for the next frame."""

    pose: Array
    move: Array  # the forward, leftward and turning speeds beyond the desired ones
    contacts: Array  # about 1 for a foot that is down


class FootRelease:
    """How far each foot that is down has slipped forward since the root passed over it. Only a run's slips count.

    A network blurs a run's brief stance into a longer and slower one. Planted for all of that, the foot would be left
    far behind, and the hips would sink to reach it.
    """

    def __init__(self, legs: int) -> None:
        self.running = 0.0
        self.drags = np.zeros(legs)

    def update(self, running: float, velocity: complex, feet: Array, slips: Array, down: Array) -> None:
        """Takes in one more frame, which is a run by the share `running`. `feet` and `slips` are (legs, 2) complex."""
        self.running = max(running, self.running - 1 / (LINGERING * RATE))
        if not self.running:
            self.drags[:] = 0
            return
        course = np.exp(-1j * np.angle(velocity))
        trails = (feet.mean(axis=1) * course).real < 0
        forward = np.maximum((slips * course).real.min(axis=1), 0)
        self.drags = down * (self.drags + self.running * trails * forward / RATE)

    @property
    def released(self) -> Array:
        return self.drags > LONGEST_DRAG


class Rollout(ABC):
    """A network that is fed its own output, a frame at a time."""

    def __init__(self, learned: TrainedNetwork, pose: Array, own_pose: Array) -> None:
        """Leads on from `pose`, which the network has as `own_pose`."""
        self.learned = learned
        self.gap = pose - own_pose
        self.feet = learned.foot_points(*split_pose(pose))
        self.trailing = FootRelease(len(self.feet))
        self.count = 0

    @abstractmethod
    def _predict_frame(self, trajectory: TrajectoryFeatures) -> NetworkOutput:
        """Advances the network by a frame."""

    def on_start(self, trajectory: TrajectoryFeatures) -> None:  # noqa: B027
        """Called when a driven body that was at rest is first asked to move."""

    def _on_root_correction(self, correction: complex, velocity: complex) -> None:  # noqa: B027
        """Called on each frame with what the planted feet took from the root's velocity."""

    def step(self, trajectory: TrajectoryFeatures) -> GeneratedFrame:
        learned, scale = self.learned, self.learned.library.body.scale
        pose, move, contacts = self._predict_frame(trajectory)
        activity = trajectory.activity()
        if self.count < len(EASING):
            pose = pose + EASING[self.count] * self.gap
        self.count += 1
        hips, rotations = split_pose(pose)

        forward, leftward, turn = ((trajectory.next_moves()[0] + activity * move) / RATE).tolist()
        step = complex(forward, leftward) * scale
        contacts = np.maximum(contacts, 1 - activity)
        feet = learned.foot_points(hips, rotations)
        slips = (step + feet * np.exp(1j * turn) - self.feet) * RATE / scale
        self.feet = feet
        correction = activity * _root_correction(slips, contacts)
        velocity = complex(forward, leftward) * RATE
        self._on_root_correction(correction, velocity)
        is_held = np.abs(slips - correction).min(axis=1) < DRAGGED + DRAGGED_SHARE * abs(velocity)
        down = contacts > PLANTED
        self.trailing.update(float(trajectory.gaits[0, learned.runs].sum()), velocity, feet, slips - correction, down)
        planted = down & is_held & ~self.trailing.released
        return GeneratedFrame(step - correction * scale / RATE, turn, hips, rotations, planted)


def _root_correction(slips: Array, contacts: Array) -> complex:
    """The velocity to take from the root so that the stillest planted point stays. `slips` is (legs, 2) complex."""
    planted = np.minimum(np.maximum(2 * contacts - 0.5, 0), 1)
    holds = planted[:, None] / (np.abs(slips) ** 2 + STILL_FOOT**2)
    slip = complex((slips * holds).sum() / (holds.sum() + 1e-9))
    return CORRECTED_SHARE * float(planted.max()) * slip * MOST_CORRECTION / max(abs(slip), MOST_CORRECTION)
