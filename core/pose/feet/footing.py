"""Moves the hips over feet that are already planted."""

import numpy as np

from ...arrays import Array, Z, norm, to_xy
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
    drop = np.zeros(len(hips))
    for leg in body.legs:
        ankle = before.positions[:, leg.ankle]
        length = np.maximum(norm(ankle - before.positions[:, leg.hip]), EASY_REACH * body.leg_length)
        line = moved.positions[:, leg.hip] - ankle
        drop = np.maximum(drop, line[:, 2] - np.sqrt(np.maximum(length**2 - np.abs(to_xy(line)) ** 2, 0)))
    hips = hips - Z * drop[:, None]
    moved = body.pose(rotations.copy(), hips)
    for leg in body.legs:
        swivel = np.zeros(len(hips)) - splay * np.sign(body.skeleton.rest[leg.hip, 1])
        ik.bend_limb(body.skeleton, body.limb(leg), moved, before.positions[:, leg.ankle], swivel, rotations)
    return body.pose(rotations, hips)
