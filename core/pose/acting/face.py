"""Keeps the chest towards a target: the hips turn over the legs' own steps, then the spine, then the head."""

from dataclasses import replace

import numpy as np

from ...arrays import Array, Z, ease_around, limit_rate, smooth, to_xy, wrap
from ...body import ik, stance
from ...motion import quat
from ...motion.skeleton import Motion
from ...request.spans import EASE_SECONDS, Face
from ..performance import Performance

# The most that each turns beyond the one below it.
HIPS = np.radians(40)
SPINE = np.radians(55)
NECK = np.radians(50)
CRABBING = np.radians(25)  # on four legs, in place of the first two
BACK = np.radians(35)
HIPS_SHARE = 0.45
SWING_SMOOTHING = 0.25  # seconds; leaves the chest its swing
FASTEST = np.radians(200)  # a second
GIVING_UP = np.radians(40)  # a target this near to straight behind is let go of, so that the body never snaps round


def keep_facing(performance: Performance) -> Performance:
    """Turns the body towards what each Keep Facing names. It turns the hips, so it comes before planting."""
    cues = performance.in_turn(performance.cues_of(Face))
    if not cues:
        return performance
    body, motion, fps = performance.body, performance.motion, performance.fps
    place = smooth(to_xy(performance.hips), SWING_SMOOTHING * fps, keep_slope=True)
    chest = stance.find_chest_direction(motion.positions, body.roles)
    heading = smooth(np.unwrap(np.angle(chest)), SWING_SMOOTHING * fps)
    turn = np.zeros(len(motion))
    for cue in cues:
        off = wrap(cue.headings(performance.frame, place) - heading)
        off *= np.minimum((np.pi - np.abs(off)) / GIVING_UP, 1)
        turn += cue.weights(performance.frame, performance.distance, fps) * (off - turn)
    turn = limit_rate(turn * (1 - ease_around(performance.has_own_facing, EASE_SECONDS * fps)), FASTEST / fps)
    return replace(performance, motion=_turn_body(performance, smooth(turn, SWING_SMOOTHING * fps / 2)))


def _turn_body(performance: Performance, turn: Array) -> Motion:
    """Shares out a turn, in radians on each frame, among the hips, spine and neck, over the same steps."""
    body, motion = performance.body, performance.motion
    skeleton, rotations = body.skeleton, motion.rotations.copy()
    most_hips, most_spine = (CRABBING, BACK) if body.legs[0].paw else (HIPS, SPINE)
    hips = np.clip(HIPS_SHARE * turn, -most_hips, most_hips)
    spine = np.clip(turn - hips, -most_spine, most_spine) if body.spine else np.zeros(len(turn))
    neck = np.clip(turn - hips - spine, -NECK, NECK)
    for joints, angle in (([body.top], hips), (body.spine, spine), (body.neck, neck)):
        ik.turn_chain(skeleton, joints, Z * angle[:, None], rotations)
    for leg in body.legs:  # they go on as they did, from where the hips now hold them
        ik.turn_branch(skeleton, leg.hip, quat.rotate_about_z(motion.rotations[:, leg.hip], hips / 2), rotations)
    turned = body.pose(rotations, performance.hips)
    feet = []
    for leg in body.legs:
        ankle = motion.positions[:, leg.ankle]
        if leg.paw:  # the shoulders have swung aside, and their paws make a track of their own
            ankle = ankle + turned.positions[:, leg.hip] - motion.positions[:, leg.hip]
        feet.append(ik.FootTarget(ankle))
    return ik.solve_legs(body, turned, feet)
