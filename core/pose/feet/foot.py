"""One foot's motion through a take."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...arrays import Array, X, Y, Z, norm, to_xy, to_xyz
from ...body import ik
from ...body.body import Leg
from ...motion import quat
from ...motion.skeleton import Motion
from ..performance import Performance


@dataclass(frozen=True, eq=False)
class FootTrack:
    """Arrays are in the world, with a row for each frame."""

    leg: Leg
    ankle: Array
    rotation: Array
    toe: Array  # its rotation
    ball: Array  # from the ankle, in the foot's own space
    floor: Array  # roughly the ground's height under the leg
    travel: Array  # the body's direction, complex

    def __getitem__(self, rows: slice | Array) -> "FootTrack":
        arrays = self.ankle, self.rotation, self.toe, self.ball, self.floor, self.travel
        return FootTrack(self.leg, *(each[rows] for each in arrays))

    @cached_property
    def balls(self) -> Array:
        """The joint that the foot rolls over."""
        return self.ankle + quat.rotate(self.rotation, self.ball)

    @cached_property
    def soles(self) -> Array:
        """(frames, 2, 3): the heel, and the sole under the ball. A paw has only the second."""
        pad = self.balls - self.leg.ball_height * Z
        return np.stack([pad if self.leg.paw else self.ankle + quat.rotate(self.rotation, self.leg.heel), pad], axis=1)

    @cached_property
    def pitch(self) -> Array:
        return pitch_and_yaw(self.rotation)[0]

    @cached_property
    def yaw(self) -> Array:
        return pitch_and_yaw(self.rotation)[1]

    def raise_by(self, lift: Array) -> "FootTrack":
        return replace(self, ankle=self.ankle + Z * lift[:, None])

    def as_target(self, swivel: Array | float = 0.0) -> ik.FootTarget:
        return ik.FootTarget(self.ankle, self.rotation, self.toe, swivel)


def read_foot(performance: Performance, leg: Leg) -> FootTrack:
    """The leg's foot as the performance has it now."""
    motion = performance.motion
    ankle, rotation = motion.positions[:, leg.ankle], motion.rotations[:, leg.ankle]
    toe, ball, floor = rotation, np.broadcast_to(leg.ball, ankle.shape), performance.floor
    if leg.toe is not None:
        toe = motion.rotations[:, leg.toe]
        ball = quat.rotate(quat.inverse(rotation), motion.positions[:, leg.toe] - ankle)
    if performance.ground.probe and leg in performance.body.legs[2:]:
        floor = performance.floor_under(to_xy(motion.positions[:, leg.hip]))
    return FootTrack(leg, ankle, rotation, toe, ball, floor, performance.travel)


def pitch_and_yaw(rotations: Array) -> tuple[Array, Array]:
    """A foot's two angles. Pitch is positive with the heel up. Yaw is unwrapped, and comes from the foot's width."""
    yaw = np.unwrap(np.angle(to_xy(quat.rotate(rotations, Y)) * -1j))
    forward = quat.rotate(rotations, X)
    return np.arctan2(-forward[:, 2], (to_xy(forward) * np.exp(-1j * yaw)).real), yaw


def warp_stride(
    leg: Leg, motion: Motion, travel: Array | complex, stride: Array | float, floor: Array | float
) -> Array:
    """The ankle, for strides with this share of their length. A shorter one kicks less high, or the knee would fold."""
    ankle = motion.positions[:, leg.ankle]
    reach = (to_xy(ankle - motion.positions[:, leg.hip]) * np.conj(travel)).real
    kick = np.maximum(ankle[:, 2] - floor - norm(leg.tip), 0)  # above where it is on tiptoe
    return ankle - to_xyz(travel * reach * (1 - stride), kick * np.maximum(1 - stride, 0))
