"""The passes that draw limbs in: a swinging arm at a jamb, a wall or a table, and the feet in a gap before a seat."""

from dataclasses import replace

import numpy as np

from ..arrays import Array, derivative, dot, ease_around, envelope, smoothstep, to_xy, to_xyz
from ..body import ik
from ..body.anatomy import SIDES
from ..body.speeds import UNDER_WAY
from ..motion import quat
from ..path.scenery import Scenery
from ..path.triangle_bvh import TriangleBvh
from ..request.seats import Sit
from .performance import Performance

# Metres, for a body of adult size.
HAND_ROOM = 0.08  # outside the wrist
ALONG = np.array([-0.08, 0.0, 0.08])  # behind and before the wrist, where that room is looked for
HANGING = 0.06  # outside the shoulder: a wrist is drawn no further in, since the thigh is there
SHIN_ROOM = 0.1  # between an ankle and a seat, or the furniture before it
AISLE_FADE = 0.25  # beyond the ends of that furniture, in which the feet take their own places again

TUCK_SMOOTHING = 0.12  # seconds


def tuck_arms(performance: Performance) -> Performance:
    """Draws arms in from the set while the body is under way. One that stands may mean to touch something."""
    body, motion, scenery = performance.body, performance.motion, performance.ground.scenery
    if scenery is None or body.legs[0].paw or not body.has_arms or performance.retargeter.arm_space:
        return performance
    scale, ahead = body.scale, to_xyz(np.exp(1j * performance.facing))
    is_under_way = derivative(performance.distance, performance.fps) > UNDER_WAY * scale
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
        needed[rows] = _measure_overshoots(still, inner, around + outward[rows, None] * HAND_ROOM * scale)
        if needed.any():
            inward = np.minimum(envelope(needed, TUCK_SMOOTHING * performance.fps), spare)
            swing = quat.swing(reach, reach - outward * inward[:, None])
            ik.turn_chain(body.skeleton, [arm.top], quat.to_vector(swing), rotations)
    return performance.with_rotations(rotations)


def tuck_feet(performance: Performance) -> Performance:
    """Keeps the feet in the gap between a seat and a table. A foot's move depends on its place, so none slides."""
    body = performance.body
    for seating in (cue.seating for cue in performance.cues_of(Sit) if cue.seating):
        if not (aisle := seating.aisle):
            continue
        motion, forward, fade = performance.motion, np.exp(1j * seating.facing), AISLE_FADE * body.scale
        ankles = motion.positions[:, [leg.ankle for leg in body.legs]]
        places = (to_xy(ankles) - aisle.front) / forward
        hips = ((to_xy(performance.hips) - aisle.front) / forward).real
        is_inside = ease_around((hips > 0) & (hips < aisle.width), TUCK_SMOOTHING * performance.fps)
        beyond = np.maximum(aisle.sides[0] - places.imag, places.imag - aisle.sides[1])
        room = min(SHIN_ROOM * body.scale, aisle.width / 4)
        inward = np.clip(places.real, room, aisle.width - room) - places.real
        weight = is_inside[:, None] * (1 - smoothstep(beyond / fade)) * (1 - smoothstep(np.abs(inward) / fade - 1))
        moves = to_xyz(forward * inward * weight)
        if moves.any():
            feet = [ik.FootTarget(ankle) for ankle in np.swapaxes(ankles + moves, 0, 1)]
            performance = replace(performance, motion=ik.solve_legs(body, motion, feet))
    return performance


def _measure_overshoots(scenery: Scenery, starts: Array, ends: Array) -> Array:
    """For each frame of (frames, lines, 3) ends: the furthest that any of its lines goes past a face."""
    points = np.r_[starts, ends].reshape(-1, 3)
    low, high = points.min(axis=0), points.max(axis=0)
    near = scenery.find_faces_within(low, high)
    near = near[(scenery.high[near, 2] >= low[2]) & (scenery.low[near, 2] <= high[2])]
    line, _, overshoot, _ = TriangleBvh.of(scenery.faces[near]).find_crossings(
        starts.reshape(-1, 3), ends.reshape(-1, 3)
    )
    furthest = np.zeros(len(starts))
    np.maximum.at(furthest, line // starts.shape[1], overshoot)
    return furthest
