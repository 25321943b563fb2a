"""Gives made motion the bone lengths of the poses around it, for an artist who keys locations or scales."""

import numpy as np

from ..arrays import Array, norm
from ..body import ik
from ..body.body import Body
from ..motion import quat
from ..motion.skeleton import Motion

RIGID = 1e-4  # metres, for a body of adult size
PLANTED_SHARE = 1e-3  # of a swinging frame's part in moving a foot, so that one that is never lifted still arrives


def match_bone_lengths(body: Body, made: Motion, contacts: Array, own: Motion, remade: Array) -> Motion:
    """Gives `made`, which has rigid bones and ends as `own` does, the bone lengths of `own`. Feet stay planted.

    A remade joint goes evenly from one end's place in its parent to the other's, and any other keeps its own.
    """
    skeleton = body.skeleton
    offsets = skeleton.local_offsets(own)
    even = offsets[0] + (offsets[-1] - offsets[0]) * np.linspace(0, 1, len(own))[:, None, None]
    offsets = np.where(remade[:, None], even, offsets)
    hips = body.hips(made.positions)
    feet: list[ik.FootTarget | None] = [None] * len(body.legs)
    motion = _pose_with_offsets(body, offsets, made.rotations, hips)
    for n, (leg, down) in enumerate(zip(body.legs, contacts.T, strict=True)):
        misses = (motion.positions - made.positions)[:, leg.ankle]
        if remade[leg.knee] and norm(misses).max() > RIGID * body.scale:
            swung = np.r_[0, np.cumsum(np.where(down[1:] & down[:-1], PLANTED_SHARE, 1))]
            ankle = made.positions[:, leg.ankle] + misses[0] + (misses[-1] - misses[0]) * (swung / swung[-1])[:, None]
            feet[n] = ik.FootTarget(ankle)
    return _pose_with_offsets(body, offsets, ik.solve_legs(body, motion, feet).rotations, hips)


def _pose_with_offsets(body: Body, offsets: Array, rotations: Array, hips: Array) -> Motion:
    skeleton = body.skeleton
    positions = skeleton.positions(rotations)
    for joint in skeleton.subtree(body.top)[1:]:
        parent = skeleton.parents[joint]
        positions[:, joint] = positions[:, parent] + quat.rotate(rotations[:, parent], offsets[:, joint])
    return Motion(positions + (hips - body.hips(positions))[:, None], rotations)
