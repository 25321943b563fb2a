"""How a single pose stands on the ground."""

import numpy as np

from ..arrays import Array, Y, to_xy, to_xyz, unit
from ..motion import quat
from ..motion.skeleton import Motion
from .body import Body

# Metres, for a body of adult size.
DOWN = 0.03  # from the floor, within which a foot is on it
FLESH = 0.05  # under a knee or a hip that rests on the floor

CHEST_WEIGHT = 0.3  # beside the hips', in the way that a pose faces


def find_lowest_height(body: Body, pose: Motion) -> float:
    """The height of whatever part of a one-frame pose would touch the floor first."""
    joints = [joint for leg in body.legs for joint in (leg.hip, leg.knee)]
    return float(min(body.soles(pose)[..., 2].min(), pose.positions[0, joints, 2].min() - FLESH * body.scale))


def find_feet_down(body: Body, pose: Motion) -> Array:
    """For each leg of a one-frame pose: whether its foot is on a floor at height zero."""
    return body.soles(pose)[0, :, :, 2].min(axis=1) < DOWN * body.scale


def measure_yaw_between(body: Body, pose: Motion, other: Motion) -> float:
    """Radians about the vertical that make one pose face as another does, by hips and shoulders together."""
    ours, theirs = (_find_left_direction(body, each) for each in (pose, other))
    return float(np.angle(theirs * ours.conjugate()))


def _find_left_direction(body: Body, pose: Motion) -> complex:
    """The pose's left, as a complex direction. The chest swings against the hips, and so steadies them."""
    left, right = (pose.positions[0, leg.hip] for leg in body.legs[:2])
    chest = quat.rotate(pose.rotations[0, body.chest], Y)
    return complex(to_xy(unit(left - right) + CHEST_WEIGHT * chest))


def place_pose(body: Body, pose: Motion, place: complex, turn: float) -> Motion:
    """The pose turned about its hips by `turn` radians, with the hips over a complex place."""
    hips = body.hips(pose.positions)
    return body.pose(quat.rotate_about_z(pose.rotations, turn), to_xyz(np.array([place]), hips[:, 2]))
