"""The legs and arms of one who sits. All is in the seat's space, facing +X."""

from typing import NamedTuple

import numpy as np

from ...arrays import Array, X, Y, Z, cross, norm, unit
from ...body import ik
from ...body.anatomy import SIDES
from ...body.body import Body, Leg
from ...body.seated import HANGING_THIGH, Sitter
from ...motion import quat
from ...motion.skeleton import Motion

HANGING_FOOT = np.radians(18)  # toes down
HANGING_SHIN = np.radians(8)  # forward
REACH_IN_THE_AIR = (0.9, 0.96)  # of a leg's length: from where it is held back, and to what
WRIST_ON_THIGH = 0.42  # the share of the way from the hip to the knee
WRIST_ABOVE = 1.1  # the thigh's bone, in depths of flesh
WRIST_OUTSIDE = 0.3
FINGERS_IN = np.radians(15)
ELBOW_OUT = np.radians(25)
FOREARM_TWIST = 0.6  # the share of the hand's twist that the forearm takes
SHORT_ARM = (1.1, 1.5)  # arms' lengths to the thigh, between which the hand gives up on it
SHORT_LAP = (1.0, 1.5)  # a thigh's length over the trunk's girth; under the first, the belly hides the lap
EASY_REACH = 0.97  # of an arm's length


class FootPose(NamedTuple):
    """A row for each frame, or one row for all."""

    ankle: Array
    rotation: Array
    toe: Array

    @staticmethod
    def of(leg: Leg, motion: Motion) -> "FootPose":
        toe = leg.ankle if leg.toe is None else leg.toe
        return FootPose(motion.positions[:, leg.ankle], motion.rotations[:, leg.ankle], motion.rotations[:, toe])

    def toward(self, other: "FootPose", share: Array) -> "FootPose":
        return FootPose(
            self.ankle + (other.ankle - self.ankle) * share[:, None],
            quat.slerp(self.rotation, other.rotation, share),
            quat.slerp(self.toe, other.toe, share),
        )


def hanging_foot(sitter: Sitter, hip: Array) -> FootPose:
    """Under a thigh that lies on the seat."""
    thigh = sitter.thigh * (np.sqrt(1 - HANGING_THIGH**2) * X - HANGING_THIGH * Z)
    shin = sitter.shin * (np.sin(HANGING_SHIN) * X - np.cos(HANGING_SHIN) * Z)
    rotation = quat.about(Y, HANGING_FOOT)
    return FootPose(hip + thigh + shin, rotation, rotation)


def drawn_up(sitter: Sitter, hip: Array, foot: FootPose, weight: Array) -> FootPose:
    """Lifted as the hips leave it behind, since a knee that locks in the air snaps when it bends again."""
    length, line = sitter.thigh + sitter.shin, hip - foot.ankle
    begins, longest = length * np.array(REACH_IN_THE_AIR)
    beyond = np.maximum(norm(line) - begins, 0)
    lift = beyond - (longest - begins) * np.tanh(beyond / (longest - begins))
    return foot._replace(ankle=foot.ankle + unit(line) * (lift * weight)[:, None])


def with_feet(body: Body, motion: Motion, feet: list[FootPose], stand: Motion, weight: Array) -> Motion:
    """The knees go over the toes where `weight` is 1, and as they do in `stand` where it is 0."""
    skeleton, hips = body.skeleton, body.hips(motion.positions)
    rotations = motion.rotations.copy()
    for leg, foot in zip(body.legs, feet, strict=True):
        joints = skeleton.branch(leg.hip)
        straight = quat.about(Z, quat.twist(foot.rotation, Z))
        rotations[:, joints] = quat.slerp(stand.rotations[:, joints], straight[:, None], weight[:, None])
    return ik.solve_legs(body, body.pose(rotations, hips), [ik.FootTarget(*foot) for foot in feet])


def with_hands_on_thighs(body: Body, motion: Motion, weight: Array) -> Motion:
    rotations = motion.rotations.copy()
    for side, outward in zip(SIDES, (1, -1), strict=True):
        joints = body.skeleton.branch(body.arm(side).top)
        resting, reaches = _resting_arm(body, motion, side, outward)
        rotations[:, joints] = quat.slerp(rotations[:, joints], resting[:, joints], (weight * reaches)[:, None])
    return body.pose(rotations, body.hips(motion.positions))


def _resting_arm(body: Body, motion: Motion, side: str, outward: int) -> tuple[Array, float]:
    """Rotations with the palm on the thigh, and how well the arm reaches there, from 0 to 1."""
    skeleton, arm, sitter = body.skeleton, body.arm(side), Sitter.of(body)
    hip, knee = (motion.positions[:, body.roles[f"{part}.{side}"]] for part in ("thigh", "shin"))
    along = unit(knee - hip)
    above = unit(cross(along, Y))
    wrist = hip + (knee - hip) * WRIST_ON_THIGH + sitter.flesh * (WRIST_ABOVE * above + WRIST_OUTSIDE * outward * Y)
    hand = quat.multiply(quat.facing(along, above), quat.about(Z, -outward * (np.pi / 2 + FINGERS_IN)))

    shoulder = motion.positions[:, arm.top]
    length = norm(np.diff(skeleton.rest[[arm.top, arm.middle, arm.end]], axis=0)).sum()
    away = norm(wrist - shoulder) / length
    wrist = shoulder + (wrist - shoulder) * np.minimum(EASY_REACH / away, 1)[:, None]
    reaches = np.interp(np.median(away), SHORT_ARM, [1, 0]) * np.interp(sitter.thigh / sitter.girth, SHORT_LAP, [0, 1])

    rotations = motion.rotations.copy()
    hanging = quat.multiply(rotations[:, body.chest], quat.about(X, -outward * np.pi / 2))
    for joint in set(skeleton.branch(arm.top)) - set(skeleton.branch(arm.end)):
        rotations[:, joint] = hanging
    straight = body.pose(rotations.copy(), body.hips(motion.positions))
    ik.bend_limb(skeleton, arm, straight, wrist, np.full(len(motion), outward * ELBOW_OUT), rotations)
    twist = quat.twist(quat.multiply(quat.inverse(rotations[:, arm.middle]), hand), Y)
    forearm = quat.multiply(rotations[:, arm.middle], quat.about(Y, FOREARM_TWIST * twist))
    ik.turn_branch(skeleton, arm.middle, forearm, rotations)
    ik.turn_branch(skeleton, arm.end, hand, rotations)
    return rotations, float(reaches)
