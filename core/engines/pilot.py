"""Runs a trained network on its own output, a frame at a time, and keeps the root with the planted feet."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Array, smoothstep
from ..clips.frames import RATE, Frames
from ..errors import StridepathError
from ..learn.poses import FootPoints, PoseCode, hips_and_rotations
from ..library.library import Library
from ..locomotion.limits import is_a_run
from .plans import Track
from .running import TrailingFeet
from .wishes import Wishes, wishes_along

# Speeds are in m/s, for a body of adult size.
EASING = 1 - smoothstep(np.arange(1, 16) / 15)  # what is left, on each frame, of the gap to the frames before
PLANTED = 0.4  # a contact above this counts
DRAGGED = 0.4  # unless the foot slips by this much, and this share of the speed: held, it would snap free
DRAGGED_SHARE = 0.55
FOOT_GRIP = 0.9  # the share of a planted foot's slip that the root takes up
MOST_GRIP = 0.25
STILL_FOOT = 0.03  # feet that slip by less than this hold the root equally


class Learned(ABC):
    """What any network that steps has, once it is ready for one library."""

    name: str  # of its engine
    library: Library
    labels: Sequence[int]  # the library's, in the network's order; -1 for any that it no longer has
    climbs: bool = False  # whether it was shown slopes

    @property
    @abstractmethod
    def code(self) -> PoseCode: ...

    def wishes(self, track: Track) -> Wishes:
        """A network that was shown no slopes is told of none, since it has only random weights for them."""
        if not self.climbs:
            track = track._replace(floor=np.zeros(len(track.floor)))
        return wishes_along(track, self.labels, self.library.body.scale)

    def check_knows(self, gait: int) -> None:
        if gait not in self.labels:
            raise StridepathError(
                f"The engine {self.name!r} has not learned {self.library.labels[gait]!r}. It learns the ways of "
                "travelling that the clips have when it is trained. Train it again, or use another engine"
            )

    @cached_property
    def runs(self) -> Array:
        """The places among its labels of the runs on two legs."""
        on_two_legs = not self.library.body.legs[0].paw
        return np.flatnonzero([on_two_legs and label >= 0 and is_a_run(self.library, label) for label in self.labels])

    @cached_property
    def foot_points(self) -> FootPoints:
        return FootPoints(self.library.body)


class Made(NamedTuple):
    """One frame."""

    step: complex
    turn: float
    hips: Array
    rotations: Array
    contacts: Array


def as_frames(made: Sequence[Made], labels: Array) -> Frames:
    step, turn, hips, rotations, contacts = (np.array(column) for column in zip(*made, strict=True))
    return Frames(step, turn, hips.astype(float), rotations.astype("f4"), contacts, labels, np.full(len(made), -1))


class Guess(NamedTuple):
    """What a network makes of the next frame."""

    pose: Array
    move: Array  # the forward, leftward and turning speeds beyond those that are wished
    contacts: Array  # about 1 for a foot that is down


class Pilot(ABC):
    def __init__(self, learned: Learned, pose: Array, own_pose: Array) -> None:
        """Leads on from `pose`, which the network has as `own_pose`."""
        self.learned = learned
        self.gap = pose - own_pose
        self.feet = learned.foot_points(*hips_and_rotations(pose))
        self.trailing = TrailingFeet(len(self.feet))
        self.count = 0

    @abstractmethod
    def _guess(self, wishes: Wishes) -> Guess:
        """Moves the network on by a frame."""

    def set_off(self, wishes: Wishes) -> None:  # noqa: B027
        """Told when a driven body that was at rest is first wished to move."""

    def _held_back(self, grip: complex, velocity: complex) -> None:  # noqa: B027
        """Told on each frame what the planted feet took from the root's velocity."""

    def step(self, wishes: Wishes) -> Made:
        learned, scale = self.learned, self.learned.library.body.scale
        pose, move, contacts = self._guess(wishes)
        stirring = wishes.stirring()
        if self.count < len(EASING):
            pose = pose + EASING[self.count] * self.gap
        self.count += 1
        hips, rotations = hips_and_rotations(pose)

        forward, leftward, turn = ((wishes.next_moves()[0] + stirring * move) / RATE).tolist()
        step = complex(forward, leftward) * scale
        contacts = np.maximum(contacts, 1 - stirring)
        feet = learned.foot_points(hips, rotations)
        slips = (step + feet * np.exp(1j * turn) - self.feet) * RATE / scale
        self.feet = feet
        grip = stirring * _grip(slips, contacts)
        velocity = complex(forward, leftward) * RATE
        self._held_back(grip, velocity)
        is_held = np.abs(slips - grip).min(axis=1) < DRAGGED + DRAGGED_SHARE * abs(velocity)
        down = contacts > PLANTED
        self.trailing.note(float(wishes.gaits[0, learned.runs].sum()), velocity, feet, slips - grip, down)
        return Made(step - grip * scale / RATE, turn, hips, rotations, down & is_held & ~self.trailing.are_let_go)


def _grip(slips: Array, contacts: Array) -> complex:
    """The velocity to take from the root so that the stillest planted point stays. `slips` is (legs, 2) complex."""
    planted = np.minimum(np.maximum(2 * contacts - 0.5, 0), 1)
    holds = planted[:, None] / (np.abs(slips) ** 2 + STILL_FOOT**2)
    slip = complex((slips * holds).sum() / (holds.sum() + 1e-9))
    return FOOT_GRIP * float(planted.max()) * slip * MOST_GRIP / max(abs(slip), MOST_GRIP)
