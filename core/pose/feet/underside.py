"""Keeps the underside of a placed foot out of the floor: its skin if it has one, and else its bones.

A planted paw or hoof is also held still on it.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...arrays import Array, Y, Z, envelope, to_xy, to_xyz, unit
from ...body.skin import Skin
from ...motion import quat
from ..kept import fade_at_kept_poses
from ..performance import Performance
from .clearance import measure_depth
from .foot import FootTrack, pitch_and_yaw
from .footsteps import Footstep, mark_contact

BENDS = np.radians(np.arange(0, 65, 4))  # that a planted paw's toes are tried at
TOUCH = 0.003  # metres that a sole may sink unseen, for a body of adult size
BEND_PRICE = 0.02  # likewise, that a radian of bend must save, or the foot is raised instead
BEND_SMOOTHING = 0.04  # seconds
LIFT_SMOOTHING = 0.03
LOCK_SMOOTHING = 0.035


def keep_underside_up(performance: Performance, foot: FootTrack, steps: Sequence[Footstep]) -> FootTrack:
    """The foot, raised out of the floor. A planted paw's toes bend up first.

    Corrections fade towards a kept pose, but even there a foot is no deeper than it is in that pose.
    """
    leg, freedom = foot.leg, performance.freedom
    if leg.underside is None:
        return foot.raise_by(np.maximum(fade_at_kept_poses(measure_sinking(performance, foot), freedom), 0))
    has_paw_toes, contact = leg.paw and leg.toe is not None, mark_contact(steps, len(freedom))
    if has_paw_toes and steps:
        foot = replace(foot, toe=_lock_toe(performance, foot.toe, steps))
    points = _place_skin(performance, leg.underside, foot)
    floor = _find_floor(performance, foot, points) - TOUCH * performance.body.scale
    rows = np.flatnonzero(contact & (points[..., 2].min(axis=1) < floor))
    if has_paw_toes and len(rows):
        foot = replace(foot, toe=_bend_toes_up(performance, leg.underside, foot, rows, floor))
        points = _place_skin(performance, leg.underside, foot)
    depth = np.maximum(floor - points[..., 2].min(axis=1), 0)
    lift = envelope(depth, LIFT_SMOOTHING * performance.fps) * freedom
    return foot.raise_by(np.maximum(lift, fade_at_kept_poses(depth, freedom)))


def measure_sinking(performance: Performance, foot: FootTrack) -> Array:
    """How far the heel or the ball is under the ground on each frame beside a kept pose, and zero on the others."""
    rows, depth = performance.freedom < 1, np.zeros(len(foot.ankle))
    if rows.any():
        depth[rows] = np.maximum(measure_depth(performance, foot[rows], foot.soles[rows], 0), 0)
    return depth


def _lock_toe(performance: Performance, toe: Array, steps: Sequence[Footstep]) -> Array:
    """The toe's rotations, as in the stance through each plant. Rocking would swing its end under the held ball."""
    yaw, contact = pitch_and_yaw(toe)[1], mark_contact(steps, len(toe))
    for step in steps:
        yaw[step.rows] = yaw[step.rows].mean()
    standing = quat.about(Z, np.interp(np.arange(len(toe)), np.flatnonzero(contact), yaw[contact]))
    return quat.slerp(toe, standing, envelope(contact * 1.0, LOCK_SMOOTHING * performance.fps) * performance.freedom)


def _bend_toes_up(performance: Performance, underside: Skin, foot: FootTrack, rows: Array, floor: Array) -> Array:
    """The toe's rotations, bent on these rows by as much as is worth while to bring it out of the floor."""
    rightward, sunk = -unit(quat.rotate(foot.rotation, Y) * [1, 1, 0]), foot[rows]
    tried = (replace(sunk, toe=quat.multiply(quat.about(rightward[rows], bend), sunk.toe)) for bend in BENDS)
    lowest = [_place_skin(performance, underside, each, rows)[..., 2].min(axis=1) for each in tried]
    costs = np.maximum(floor[rows] - lowest, 0) + BEND_PRICE * performance.body.scale * BENDS[:, None]
    needed = np.zeros(len(floor))
    needed[rows] = BENDS[costs.argmin(axis=0)]
    bend = envelope(needed, BEND_SMOOTHING * performance.fps) * performance.freedom
    return quat.multiply(quat.about(rightward, bend), foot.toe)


def _place_skin(performance: Performance, underside: Skin, foot: FootTrack, rows: Array | slice = slice(None)) -> Array:
    """(rows, points, 3) of the underside, for a foot on these rows. What is further down its toes keeps its motion."""
    skeleton, joints, leg = performance.body.skeleton, underside.joints, foot.leg
    given = performance.motion.rotations[rows][:, joints]
    rotations = quat.multiply(quat.delta(given[:, 0], foot.rotation)[:, None], given)
    for each in () if leg.toe is None else (leg.toe, *leg.other_toes):
        columns = [joints.index(joint) for joint in skeleton.subtree(each)]
        rotations[:, columns] = quat.multiply(quat.delta(given[:, columns[0]], foot.toe)[:, None], given[:, columns])
    positions = np.repeat(foot.ankle[:, None], len(joints), axis=1)
    for column, joint in enumerate(joints[1:], 1):
        above = joints.index(skeleton.parents[joint])
        positions[:, column] = positions[:, above] + quat.rotate(rotations[:, above], skeleton.offsets[joint])
    return underside.deform_by_joints(positions, rotations)


def _find_floor(performance: Performance, foot: FootTrack, points: Array) -> Array:
    """The floor under the lowest point. A tread that is above the ball's own sole is one that the foot is not on."""
    lowest = points[np.arange(len(points)), points[..., 2].argmin(axis=1)]
    heights = performance.ground.heights(to_xyz(to_xy(lowest), foot.floor))
    return heights if performance.ground.probe is None else np.minimum(heights, foot.soles[:, 1, 2])
