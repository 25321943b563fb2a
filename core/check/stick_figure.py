"""A take or a clip as a stick figure of adult size, so that one is measured just as the other is."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array, Z, cross, dot, sliding_windows, to_xy, unit
from ..body.anatomy import ARM, joint_pair
from ..body.body import Body
from ..clips.corpus import Corpus
from ..clips.frames import RATE
from .evidence import Evidence

LONG_FOOT = 1.4
STEP_UP_SECONDS = 0.15  # before a paw is over a tread, from which its lift is measured from that


@dataclass(frozen=True, eq=False)
class StickFigure:
    body: Body
    points: Array  # (samples, landmarks, 3), over the body's scale
    rotations: Array  # (samples, landmarks, 4)
    floor: Array | float  # likewise
    rate: float  # samples a second

    @staticmethod
    def of_take(take: Evidence, rows: Array) -> "StickFigure":
        """The figure on some rows of a take. Its speeds are only right if the rows are evenly spaced."""
        body, pick = take.body, (rows[:, None], take.body.landmarks)
        rate = take.fps / (rows[1] - rows[0] if len(rows) > 1 else 1)
        points, rotations = take.motion.positions[pick] / body.scale, take.motion.rotations[pick]
        floor = take.floor[rows, None]
        if body.legs[0].paw:  # on stairs, its feet may be several steps above the floor under its hips
            ankles = take.motion.positions[rows[:, None], [leg.ankle for leg in body.legs]]
            treads = sliding_windows(take.ground.heights(ankles), round(STEP_UP_SECONDS * rate))
            floor = np.maximum(floor, treads.max(axis=-1))
        return StickFigure(body, points, rotations, floor / body.scale, rate)

    @staticmethod
    def of_library(library: Corpus, frames: Array) -> "StickFigure":
        body = library.body
        rotations = library.frames.rotations[frames[:, None], body.landmarks]
        return StickFigure(body, library.points[frames] / body.scale, rotations, 0.0, RATE)

    def columns(self, joints: list[int]) -> list[int]:
        return [self.body.landmarks.index(joint) for joint in joints]

    def joints(self, joints: list[int]) -> Array:
        """(samples, joints, 3) positions of some landmark joints."""
        return self.points[:, self.columns(joints)]

    def both(self, part: str) -> Array:
        """The left and the right joint of a part such as "hand"."""
        return self.joints(joint_pair(self.body.roles, part))

    def of_legs(self, joint: str) -> Array:
        """The "hip", "knee" or "ankle" of each leg."""
        return self.joints([getattr(leg, joint) for leg in self.body.legs])

    @cached_property
    def hips(self) -> Array:
        return self.both("thigh").mean(axis=1)

    @cached_property
    def knee_bend(self) -> Array:
        """(samples, legs) degrees by which each knee is bent."""
        hip, knee, ankle = (self.of_legs(joint) for joint in ("hip", "knee", "ankle"))
        return _measure_degrees(knee - hip, ankle - knee)

    @cached_property
    def elbow_bend(self) -> Array:
        """(samples, 2) degrees by which each elbow is bent, on a body with arms."""
        shoulder, elbow, wrist = (self.both(part) for part in ARM)
        return _measure_degrees(elbow - shoulder, wrist - elbow)

    @cached_property
    def hand_sweep(self) -> Array:
        """The most degrees between any two ways in which each forearm points, as the shoulders see it."""
        (left, right), up = self.both("upper_arm").swapaxes(0, 1), unit(self.trunk)
        ahead = unit(cross(left - right, up))
        axes = np.stack([ahead, cross(up, ahead), up], axis=1)
        ways = np.einsum("fak,fsk->fsa", axes, self.both("hand") - self.both("forearm"))
        furthest = ways[_measure_degrees(ways, ways.mean(axis=0)).argmax(axis=0), [0, 1]]
        return _measure_degrees(ways, furthest).max(axis=0)

    @cached_property
    def foot_lift(self) -> Array:
        """The most centimetres by which an ankle is above its height in a stand, on each sample."""
        standing = self.body.skeleton.rest[[leg.ankle for leg in self.body.legs], 2] / self.body.scale
        return 100 * (self.of_legs("ankle")[..., 2] - self.floor - standing).max(axis=1)

    @cached_property
    def ahead(self) -> Array:
        """The way that the hips face, complex."""
        across = to_xy(self.both("thigh"))
        return np.exp(1j * np.angle((across[:, 0] - across[:, 1]) * -1j))

    @cached_property
    def trunk(self) -> Array:
        """(samples, 3) vectors from the hips to the shoulders, on a body with arms."""
        return self.both("upper_arm").mean(axis=1) - self.hips

    @cached_property
    def tilt(self) -> Array:
        """The trunk's degrees from upright on each sample."""
        return _measure_degrees(self.trunk, Z)


def _measure_degrees(first: Array, second: Array) -> Array:
    return np.degrees(np.arccos(np.clip(dot(unit(first), unit(second)), -1, 1)))


def has_long_feet(take: Evidence) -> bool:
    """Whether the feet are longer for the legs than the clips' are, so that they must lift and fold further."""
    own, theirs = ((body.legs[0].tip[0] - body.legs[0].heel[0]) / body.scale for body in (take.body, take.library.body))
    return bool(own > LONG_FOOT * theirs)


def has_free_arms(body: Body) -> bool:
    return body.has_arms and not body.legs[0].paw


def sample_rows(take: Evidence) -> Array:
    """A take's rows at about the library's rate, so that an acceleration means the same in any scene."""
    return np.arange(0, len(take), max(round(take.fps / RATE), 1), dtype=np.int64)
