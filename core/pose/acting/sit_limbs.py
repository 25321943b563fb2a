"""The arms of one who sits. All is in the seat's space, facing +X."""

import numpy as np

from ...arrays import Array, X, Y, Z, cross, norm, unit
from ...body import ik
from ...body.anatomy import SIDES
from ...body.body import Body
from ...body.seated import Sitter
from ...motion import quat
from ...motion.skeleton import Motion

WRIST_ON_THIGH = 0.42  # the share of the way from the hip to the knee
WRIST_ABOVE = 1.1  # the thigh's bone, in depths of flesh
WRIST_OUTSIDE = 0.3
FINGERS_IN = np.radians(15)
ELBOW_OUT = np.radians(25)
FOREARM_TWIST = 0.6  # the share of the hand's twist that the forearm takes
SHORT_ARM = (1.1, 1.5)  # arms' lengths to the thigh, between which the hand gives up on it
SHORT_LAP = (1.0, 1.5)  # a thigh's length over the trunk's girth; under the first, the belly hides the lap
EASY_REACH = 0.97  # of an arm's length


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
