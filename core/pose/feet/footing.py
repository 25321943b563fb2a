"""Moves the hips over feet that are already planted."""

import numpy as np

from ...arrays import Array
from ...body import ik
from ...body.body import Body
from ...motion.skeleton import Motion

EASY_REACH = 0.97  # of its length: a bent leg is not straightened past this


def over_same_feet(body: Body, before: Motion, rotations: Array, hips: Array, splay: Array | float = 0.0) -> Motion:
    """The body with these rotations and hips, its legs bent so that each foot stays as it is in `before`.

    The hips come down as far as the legs need. `splay` is radians by which the knees turn outward.
    """
    rotations = rotations.copy()
    for leg in body.legs:
        rotations[:, body.skeleton.branch(leg.hip)] = before.rotations[:, body.skeleton.branch(leg.hip)]
    moved = body.pose(rotations, hips)
    feet = [
        ik.FootTarget(before.positions[:, leg.ankle], swivel=-splay * np.sign(body.skeleton.rest[leg.hip, 1]))
        for leg in body.legs
    ]
    reach = np.maximum(ik.measure_legs(body, before)[0], EASY_REACH * body.leg_length)
    return ik.solve_legs(body, ik.lower_pelvis(moved, ik.measure_drops(body, moved, feet, reach)), feet)
