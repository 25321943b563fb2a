"""Keeps the underside of a placed foot out of the floor: its skin if it has one, and else its bones.

A planted paw or hoof is also held still on it.
"""

import numpy as np

from ...arrays import Array, Y, Z, envelope, runs, to_xy, unit
from ...body.body import Leg
from ...body.skin import Skin
from ...motion import quat
from ..kept import faded
from ..performance import Performance

BENDS = np.radians(np.arange(0, 65, 4))  # that a planted paw's toes are tried at
TOUCH = 0.003  # metres that a sole may sink unseen, for a body of adult size
BEND_PRICE = 0.02  # likewise, that a radian of bend must save, or the foot is raised instead
BEND_SMOOTHING = 0.04  # seconds
LIFT_SMOOTHING = 0.03
LOCK_SMOOTHING = 0.035


def above_floor(
    performance: Performance, leg: Leg, ankle: Array, rotation: Array, toe: Array, contact: Array
) -> tuple[Array, Array]:
    """The ankle, and the toe's rotation. A planted paw's toes bend up, and for the rest the foot is raised."""
    underside, fps, freedom = leg.underside, performance.fps, performance.freedom
    if underside is None:
        return ankle, toe
    if leg.paw and leg.toe is not None:
        toe = _lock_toe(performance, toe, contact)
    touch = TOUCH * performance.body.scale

    def points(toes: Array, rows: Array | slice = slice(None)) -> Array:
        return _placed(performance, leg, underside, rows, ankle[rows], rotation[rows], toes)

    placed = points(toe)
    floor = _floor_under(performance, leg, placed, ankle + quat.rotate(rotation, leg.ball)) - touch
    rows = np.flatnonzero(contact & (placed[..., 2].min(axis=1) < floor))
    if leg.paw and leg.toe is not None and len(rows):
        rightward = -unit(quat.rotate(rotation, Y) * [1, 1, 0])
        tried = (quat.multiply(quat.about(rightward[rows], bend), toe[rows]) for bend in BENDS)
        depths = np.maximum([floor[rows] - points(each, rows)[..., 2].min(axis=1) for each in tried], 0)
        needed = np.zeros(len(toe))
        needed[rows] = BENDS[(depths + BEND_PRICE * performance.body.scale * BENDS[:, None]).argmin(axis=0)]
        toe = quat.multiply(quat.about(rightward, envelope(needed, BEND_SMOOTHING * fps) * freedom), toe)
        placed = points(toe)
    depth = np.maximum(floor - placed[..., 2].min(axis=1), 0)
    lift = envelope(depth, LIFT_SMOOTHING * fps) * freedom
    least = faded(depth[:, None], freedom)  # beside a kept pose, a foot may be no deeper than it is in that
    return ankle + Z * np.maximum(lift[:, None], least), toe


def _lock_toe(performance: Performance, toe: Array, contact: Array) -> Array:
    """The toe's rotations, as in the stance through each plant. Rocking would swing its end under the held ball."""
    if not contact.any():
        return toe
    yaw = np.unwrap(np.angle(to_xy(quat.rotate(toe, Y)) * -1j))
    held = np.concatenate([np.full(last - first, yaw[first:last].mean()) for first, last in runs(contact)])
    standing = quat.about(Z, np.interp(np.arange(len(toe)), np.flatnonzero(contact), held))
    return quat.slerp(toe, standing, envelope(contact * 1.0, LOCK_SMOOTHING * performance.fps) * performance.freedom)


def _placed(
    performance: Performance, leg: Leg, underside: Skin, rows: Array | slice, ankle: Array, rotation: Array, toe: Array
) -> Array:
    """(rows, points, 3), with the foot and its toes turned so. What is further down them keeps its own motion."""
    skeleton, joints = performance.body.skeleton, underside.joints
    given = performance.motion.rotations[rows][:, joints]
    rotations = quat.multiply(quat.change(given[:, 0], rotation)[:, None], given)
    for each in () if leg.toe is None else (leg.toe, *leg.other_toes):
        columns = [joints.index(joint) for joint in skeleton.branch(each)]
        rotations[:, columns] = quat.multiply(quat.change(given[:, columns[0]], toe)[:, None], given[:, columns])
    positions = np.repeat(ankle[:, None], len(joints), axis=1)
    for column, joint in enumerate(joints[1:], 1):
        above = joints.index(skeleton.parents[joint])
        positions[:, column] = positions[:, above] + quat.rotate(rotations[:, above], skeleton.offsets[joint])
    return underside.placed(positions, rotations)


def _floor_under(performance: Performance, leg: Leg, points: Array, balls: Array) -> Array:
    """Under the lowest point. A tread that is above the ball's own sole is one that the foot is not on."""
    lowest = points[np.arange(len(points)), points[..., 2].argmin(axis=1)]
    lowest[:, 2] = performance.floor
    heights = performance.ground.heights(lowest)
    return heights if performance.ground.probe is None else np.minimum(heights, balls[:, 2] - leg.ball_height)
