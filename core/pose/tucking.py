"""The pass that draws a swinging arm in as it passes a door's jamb, a wall or a table."""

from dataclasses import replace

import numpy as np

from ..arrays import Array, dot, envelope, rate_of, to_xyz
from ..body.anatomy import SIDES
from ..body.speeds import UNDER_WAY
from ..motion import quat
from ..path.boxtree import BoxTree
from ..path.scenery import Scenery
from .performance import Performance

# Metres, for a body of adult size.
HAND_ROOM = 0.08  # outside the wrist
ALONG = np.array([-0.08, 0.0, 0.08])  # behind and before the wrist, where that room is looked for
HANGING = 0.06  # outside the shoulder: a wrist is drawn no further in, since the thigh is there

TUCK_SMOOTHING = 0.12  # seconds


def tuck_arms(performance: Performance) -> Performance:
    """Only while the body is under way, since one that stands may mean to touch something."""
    body, motion, scenery = performance.body, performance.motion, performance.ground.scenery
    if scenery is None or body.legs[0].paw or not body.has_arms or performance.retargeter.arm_space:
        return performance
    scale, ahead = body.scale, to_xyz(np.exp(1j * performance.facing))
    is_under_way = rate_of(performance.distance, performance.fps) > UNDER_WAY * scale
    still, rotations = scenery.firm(scale).without(scenery.moving), motion.rotations.copy()
    for side, turn in zip(SIDES, (1j, -1j), strict=True):
        arm, outward = body.arm(side), to_xyz(turn * np.exp(1j * performance.facing))
        wrist = motion.positions[:, arm.end]
        reach = wrist - motion.positions[:, arm.top]
        spare = np.maximum(dot(reach, outward) - HANGING * scale, 0)
        rows = np.flatnonzero(is_under_way & (spare > 0))
        if not len(rows):
            continue
        around = wrist[rows, None] + ahead[rows, None] * ALONG[:, None] * scale
        inner = around - (outward * dot(wrist - motion.positions[:, body.chest], outward)[:, None])[rows, None]
        needed = np.zeros(len(motion))
        needed[rows] = _overshoots(still, inner, around + outward[rows, None] * HAND_ROOM * scale)
        if needed.any():
            inward = np.minimum(envelope(needed, TUCK_SMOOTHING * performance.fps), spare)
            swing, branch = quat.swing(reach, reach - outward * inward[:, None]), body.skeleton.branch(arm.top)
            rotations[:, branch] = quat.multiply(swing[:, None], rotations[:, branch])
    if np.array_equal(rotations, motion.rotations):
        return performance
    return replace(performance, motion=performance.posed(rotations))


def _overshoots(scenery: Scenery, starts: Array, ends: Array) -> Array:
    """For each frame of (frames, lines, 3) ends: the furthest that any of its lines goes past a face."""
    points = np.r_[starts, ends].reshape(-1, 3)
    low, high = points.min(axis=0), points.max(axis=0)
    near = scenery.within(low, high)
    near = near[(scenery.high[near, 2] >= low[2]) & (scenery.low[near, 2] <= high[2])]
    line, _, overshoot = BoxTree.of(scenery.faces[near]).crossings(starts.reshape(-1, 3), ends.reshape(-1, 3))
    furthest = np.zeros(len(starts))
    np.maximum.at(furthest, line // starts.shape[1], overshoot)
    return furthest
