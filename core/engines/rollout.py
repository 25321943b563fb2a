"""Runs a trained network on its own output, a frame at a time, and keeps the root with the planted feet."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Array, smoothstep
from ..clips.frames import RATE, Frames
from ..errors import NoPlanFound
from ..learn.poses import FootPoints, PoseCode, split_pose
from ..library.library import MotionLibrary
from ..locomotion.limits import is_a_run
from .foot_release import FootRelease
from .plans import RootTrack
from .trajectory_features import TrajectoryFeatures, extract_trajectory_features

# Speeds are in m/s, for a body of adult size.
EASING = 1 - smoothstep(np.arange(1, 16) / 15)  # what is left, on each frame, of the gap to the frames before
PLANTED = 0.4  # a contact above this counts
DRAGGED = 0.4  # unless the foot slips by this much, and this share of the speed: held, it would snap free
DRAGGED_SHARE = 0.55
CORRECTED_SHARE = 0.9  # the share of a planted foot's slip that the root takes up
MOST_CORRECTION = 0.25
STILL_FOOT = 0.03  # feet that slip by less than this hold the root equally


class TrainedNetwork(ABC):
    """What any autoregressive network has, once it is ready for one library."""

    name: str  # of its engine
    library: MotionLibrary
    labels: Sequence[int]  # the library's, in the network's order; -1 for any that it no longer has
    climbs: bool = False  # whether it was shown slopes

    @property
    @abstractmethod
    def code(self) -> PoseCode: ...

    def trajectory_features(self, track: RootTrack) -> TrajectoryFeatures:
        """Extracts a track's features. A network that saw no slopes is told of none, as those weights are random."""
        if not self.climbs:
            track = track._replace(floor=np.zeros(len(track.floor)))
        return extract_trajectory_features(track, self.labels, self.library.body.scale)

    def check_knows(self, gait: int) -> None:
        if gait not in self.labels:
            raise NoPlanFound(
                f"The engine {self.name!r} has not learned {self.library.labels[gait]!r}. It learns the ways of "
                "travelling that the clips have when it is trained. Train it again, or use another engine"
            )

    @cached_property
    def runs(self) -> Array:
        """The indices, among the network's labels, of the gaits that are runs on two legs."""
        on_two_legs = not self.library.body.legs[0].paw
        return np.flatnonzero([on_two_legs and label >= 0 and is_a_run(self.library, label) for label in self.labels])

    @cached_property
    def foot_points(self) -> FootPoints:
        return FootPoints(self.library.body)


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
        return GeneratedFrame(
            step - correction * scale / RATE, turn, hips, rotations, down & is_held & ~self.trailing.released
        )


def _root_correction(slips: Array, contacts: Array) -> complex:
    """The velocity to take from the root so that the stillest planted point stays. `slips` is (legs, 2) complex."""
    planted = np.minimum(np.maximum(2 * contacts - 0.5, 0), 1)
    holds = planted[:, None] / (np.abs(slips) ** 2 + STILL_FOOT**2)
    slip = complex((slips * holds).sum() / (holds.sum() + 1e-9))
    return CORRECTED_SHARE * float(planted.max()) * slip * MOST_CORRECTION / max(abs(slip), MOST_CORRECTION)
