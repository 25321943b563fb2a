"""How deep bones are in a set, with each thing that moves where it is on that frame."""

from itertools import product
from typing import NamedTuple

import numpy as np

from ..arrays import Array, unit
from .scenery import Scenery, transform_points
from .triangle_bvh import TriangleBvh

SHIFTS = np.array([0.01, 0.02, 0.03, 0.05, 0.08, 0.12, 0.2])  # metres, for a body of adult size
WAYS_OUT = unit(np.array([way for way in product((-1.0, 0.0, 1.0), repeat=3) if 0 < np.abs(way).sum() < 3]))


class Penetration(NamedTuple):
    """How deep each bone is in a set, and in what. Both arrays are (frames, bones)."""

    depth: Array  # metres, and 0 where the bone is clear
    name: Array  # of the object that it is deepest in, or ""


def measure_set_penetration(
    scenery: Scenery | None, starts: Array, ends: Array, frames: Array, scale: float
) -> Penetration:
    """For bones between (frames, bones, 3) points, on these scene frames: how far each must move to cross no face.

    Faces count from both sides, so a sheet is as solid as a wall, and a bone that is wholly within a solid is clear.
    Clutter that a body of this `scale` wades through does not count.
    """
    depth, name = np.zeros(starts.shape[:2]), np.full(starts.shape[:2], "", object)
    if scenery is None or not depth.size:
        return Penetration(depth, name)
    firm = scenery.firm(scale)
    parts = [(firm.without(firm.moving), starts, ends)]
    for mover, matrices in firm.sample_movements(frames).items():
        part = firm.select_named([mover])
        if comes_near(part, matrices, starts, ends):
            back = np.linalg.pinv(matrices)
            parts.append((part, transform_points(back, starts), transform_points(back, ends)))
    for part, own_starts, own_ends in parts:
        own, owner = _measure_depths(part, own_starts.reshape(-1, 3), own_ends.reshape(-1, 3), scale)
        deeper = np.flatnonzero(own > depth.ravel())
        depth.flat[deeper], name.flat[deeper] = own[deeper], np.array(part.names, object)[owner[deeper]]
    return Penetration(depth, name)


def name_things_crossed(scenery: Scenery | None, starts: Array, ends: Array, scale: float) -> list[str]:
    """The sorted names of the things that the segments between (n, 3) points are deepest in."""
    names = measure_set_penetration(scenery, starts[None], ends[None], np.zeros(1), scale).name
    return sorted(set(names.flat) - {""})


def comes_near(part: Scenery, matrices: Array, starts: Array, ends: Array) -> bool:
    """Whether a thing's box, moved by each frame's matrix, meets that of (frames, bones, 3) ends on any frame."""
    corners, points = transform_points(matrices, part.corners[None]), np.concatenate([starts, ends], axis=1)
    meets = (corners.min(axis=1) <= points.max(axis=1)) & (corners.max(axis=1) >= points.min(axis=1))
    return bool(meets.all(axis=1).any())


def _measure_depths(scenery: Scenery, starts: Array, ends: Array, scale: float) -> tuple[Array, Array]:
    """The depth of each segment between (n, 3) points, and the owner of the face that it is furthest through."""
    points, margin = np.r_[starts, ends], SHIFTS[-1] * scale
    low, high = points.min(axis=0) - margin, points.max(axis=0) + margin
    near = scenery.find_faces_within(low, high)
    near = near[(scenery.high[near, 2] >= low[2]) & (scenery.low[near, 2] <= high[2])]
    tree = TriangleBvh.of(scenery.faces[near])
    segment, face, overshoot, _ = tree.find_crossings(starts, ends)
    depth, owner = np.zeros(len(starts)), np.zeros(len(starts), np.int64)
    np.maximum.at(depth, segment, overshoot)
    is_deepest = overshoot == depth[segment]
    owner[segment[is_deepest]] = scenery.owners[near[face[is_deepest]]]

    # A bone that only clips an edge has a shorter way out than back through the face.
    for shift in SHIFTS * scale:
        rows = np.flatnonzero(depth > shift)
        tried = [(each[rows, None] + shift * WAYS_OUT).reshape(-1, 3) for each in (starts, ends)]
        is_free = np.ones((len(rows), len(WAYS_OUT)), bool)
        is_free.flat[tree.find_crossings(*tried).segment] = False
        depth[rows[is_free.any(axis=1)]] = shift
    return depth, owner
