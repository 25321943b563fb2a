"""In-betweens from a seated pose to a stand, or back, with the timing and the lean of a Sit cue's."""

import numpy as np

from ..arrays import Array, to_xy, to_xyz
from ..body import ik, stance
from ..body.anatomy import SIDES
from ..body.body import Body
from ..clips.frames import RATE
from ..motion import quat
from ..motion.skeleton import Motion
from ..pose.acting.sit_moves import MADE_SECONDS, find_needed_lean, lean_forward, measure_lean, time_way_down
from ..pose.lying import KNEELING

SEATED = (0.3, 0.8)  # of their standing height, between which the hips are on a seat
STANDING = 0.9
UPRIGHT = np.radians(50)  # the most that a seated trunk leans, either way
# Metres, for a body of adult size.
BEHIND_THE_FEET = 0.2  # from which the hips need a seat
BY_THE_SEAT = 0.8  # between the two poses' hips, seen from above


def lean_over_feet(body: Body, gap: Motion) -> Motion:
    """The gap on the same feet, with its weight brought over them if it sits down or rises. Otherwise it is itself."""
    if body.legs[0].paw:
        return gap
    if _sits_down(body, gap):
        return _sit_down(body, gap)
    return _sit_down(body, gap[::-1])[::-1] if _sits_down(body, gap[::-1]) else gap


def _sits_down(body: Body, gap: Motion) -> bool:
    stand, seat = body.hips(gap.positions[[0, -1]])
    seated = gap[-1:]
    heading = stance.measure_headings(seated.positions, body.roles)
    ankles, knees = (seated.positions[0, [getattr(leg, part) for leg in body.legs]] for part in ("ankle", "knee"))
    behind = (to_xy(ankles.mean(axis=0) - seat) * np.exp(-1j * heading[0])).real
    return bool(
        stand[2] > STANDING * body.hip_height
        and SEATED[0] < seat[2] / body.hip_height < SEATED[1]
        and abs(to_xy(stand - seat)) < BY_THE_SEAT * body.scale
        and behind > BEHIND_THE_FEET * body.scale
        and knees[:, 2].min() > KNEELING * body.scale
        and abs(measure_lean(body, _face_ahead(seated.rotations, heading))[0]) < UPRIGHT
    )


def _sit_down(body: Body, gap: Motion) -> Motion:
    """A gap with time to spare sits down in the middle of it."""
    frames = min(len(gap) - 1, 1.5 * MADE_SECONDS * RATE)
    back, down, bow = time_way_down(0.5 + (np.arange(len(gap)) - (len(gap) - 1) / 2) / frames)
    stand, seat = body.hips(gap.positions[[0, -1]])
    hips = to_xyz(to_xy(stand) + to_xy(seat - stand) * back, stand[2] + (seat[2] - stand[2]) * down)
    headings = stance.measure_headings(gap.positions, body.roles)
    ahead = _face_ahead(gap.rotations, headings)
    lacking = find_needed_lean(body, stand[2] - seat[2]) - measure_lean(body, ahead)[bow.argmax()]
    leant = _face_ahead(lean_forward(body, ahead, max(lacking, 0) * bow), -headings)
    for side in SIDES if body.has_arms else ():  # arms hang as they did
        ik.turn_branch(body.skeleton, body.arm(side).top, gap.rotations[:, body.arm(side).top], leant)
    return ik.solve_legs(body, ik.graft_legs(body, leant, hips, gap), ik.find_feet(body, gap))


def _face_ahead(rotations: Array, headings: Array) -> Array:
    return quat.rotate_about_z(rotations, -headings[:, None])
