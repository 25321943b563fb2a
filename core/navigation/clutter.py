"""Tells clutter from what is firm. Grass, leaves and pebbles are neither in the way nor stood on.

Each loose part of a mesh is judged by its shape, and then by its company: many together make paving, or a hedge.
"""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from ..arrays import TINY, Array, concatenate_rows, cross, norm, stable_order
from ..bulk import batches
from ..path.scenery import Scenery, SetObject, transform_points
from ..work import Progress, Work
from .walkmap import union_pairs

STAGE = "Reading the set"
FACES_PER_SLICE = 40_000
KEYS_PER_SLICE = 300_000

# Metres. A part's size is the diagonal of its box, and its girth is its area over its size.
PEBBLE = 0.18  # size
LEAF = 0.35  # size, of one that lies flat
LEAF_HEIGHT = 0.03
LEAF_AREA = 0.03  # square metres, which is less than a stepping stone has
LONGEST_STALK = 1.5
STEM = 0.025  # girth, which is less than any baluster's
SPIKE = 0.1  # girth, of a stalk that tapers
BLADE = 0.05  # girth, of a sheet that does not
TALLEST_BLADE = 0.6
CARD = 1.3  # size, of a sheet that bears a picture of grass
PAVING_CELL = np.array([0.4, 0.4, 0.2])
THICKET_CELL = 0.25
THICKET_GAP = 0.15  # between a part and the one above
THICKET = 0.5  # from the foot of its lowest part to that of its highest

SHEET = 0.1  # the most area for the square of its rim. A disc has 0.08, and a box with no bottom 0.31
TAPERED = 0.42  # the share of its height at which its area is centred. A cone has a third, and a post a half
UPRIGHT = 0.3  # the least height of a solid stalk, as a share of its size
FLAT = 0.85  # the share of its area that a lying sheet covers of the floor
BROAD = 0.25  # the least area of a card for the square of its size. A picket has less
FEWEST_CARDS = 20
PAVED = 0.4  # the share of the floor that paving covers at least
MIXERS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], np.uint64)  # odd, and unrelated


class MeshShape(NamedTuple):
    """A mesh in its own space, with the triangles of each loose part together."""

    points: Array
    corners: Array  # (n, 3) indices
    starts: Array  # the first triangle of each part
    is_rim: Array  # (n, 3): whether the edge from that corner to the next has no other triangle


class MeshInstances(NamedTuple):
    thing: SetObject
    shape: MeshShape
    matrices: Array  # (k, 4, 4) into metres


class _PartMeasures(NamedTuple):
    """Measures in metres, with a row for each loose part of each instance."""

    low: Array  # (n, 3) corners of its box
    high: Array
    area: Array
    cover: Array  # its area as seen from above
    rim: Array
    middle: Array  # the height at which its area is centred
    triangles: Array  # how many


def split_loose_parts(points: Array, corners: Array) -> Work[MeshShape]:
    """Groups triangles that share an edge's place into parts, since game formats split a mesh at its creases."""
    bits = (points.astype(np.float32) + np.float32(0)).view(np.uint32)  # the sum has no negative zero
    places = (bits * MIXERS).sum(axis=1)
    ends = (places ^ (places >> np.uint64(29)))[corners] * MIXERS[0]
    edges = (ends + np.roll(ends, -1, axis=1)).ravel()
    one, other = yield from _pair_equal_keys(edges)
    is_rim = np.ones(len(edges), bool)
    is_rim[one] = is_rim[other] = False
    part = yield from union_pairs(np.arange(len(corners), dtype=np.int32), one // 3, other // 3, Progress(STAGE, 0.2))
    order = stable_order(part)
    starts = np.flatnonzero(np.diff(part[order], prepend=-1))
    return MeshShape(points, corners[order], starts, is_rim.reshape(-1, 3)[order])


def _pair_equal_keys(keys: Array) -> Work[tuple[Array, Array]]:
    """Pairs of indices that chain equal keys together. The keys are spread evenly, and sorted a range at a time."""
    ranges = 1 + len(keys) // KEYS_PER_SLICE
    within = (keys >> np.uint64(32)).astype(np.int64) * ranges >> 32
    pairs = []
    for n in range(ranges):
        yield Progress(STAGE, 0.2)
        rows = np.flatnonzero(within == n)
        rows = rows[np.argsort(keys[rows])]
        is_equal = np.diff(keys[rows]) == 0
        pairs.append((rows[:-1][is_equal], rows[1:][is_equal]))
    one, other = map(np.concatenate, zip(*pairs, strict=True))
    return one, other


def place_triangles(points: Array, corners: Array, matrices: Array) -> Array:
    """(copies, n, 3, 3) triangles, wound so that normals point out of a mirrored copy too."""
    faces = transform_points(matrices, points)[:, corners]
    is_mirrored = np.linalg.det(matrices[:, :3, :3]) <= 0
    faces[is_mirrored] = faces[is_mirrored][:, :, ::-1]
    return faces


def separate_clutter(meshes: Sequence[MeshInstances]) -> Work[Scenery]:
    """The scenery of these meshes, with the clutter of each thing as a thing of its own."""
    owners, faces, measures = [], [], []
    for n, (thing, shape, matrices) in enumerate(meshes):
        most = max(FACES_PER_SLICE // len(shape.corners), 1)
        for first in range(0, len(matrices), most):
            some = matrices[first : first + most]
            copies = place_triangles(shape.points, shape.corners, some)
            yield Progress(STAGE, 0.3 + 0.6 * n / len(meshes))
            measures.append((yield from _measure_parts(copies, shape, np.linalg.det(some[:, :3, :3]) <= 0)))
            owners.append(thing)
            faces.append(copies.reshape(-1, 3, 3))
    if not measures:
        return Scenery.of({})
    is_clutter = yield from _is_clutter(concatenate_rows(measures))
    verdicts = np.split(is_clutter, np.cumsum([len(parts.triangles) for parts in measures])[:-1])
    things: dict[SetObject, list[Array]] = {}
    for thing, own, parts, verdict in zip(owners, faces, measures, verdicts, strict=True):
        if verdict.any():
            yields = np.repeat(verdict, parts.triangles)
            things.setdefault(thing._replace(is_clutter=True), []).append(own[yields])
            own = own[~yields]
            yield Progress(STAGE, 0.9)
        things.setdefault(thing, []).append(own)
    joined = {thing: np.concatenate(things[thing]) for thing in sorted(things)}
    yield Progress(STAGE, 1)
    return Scenery.of_things(joined)


def _measure_parts(copies: Array, shape: MeshShape, is_mirrored: Array) -> Work[_PartMeasures]:
    rows = []
    for some in batches(len(shape.corners), FACES_PER_SLICE):
        a, b, c = np.moveaxis(copies[:, some], 2, 0)
        normals = cross(b - a, c - a) / 2
        area, rise = norm(normals), normals[..., 2]
        is_rim = np.where(is_mirrored[:, None, None], shape.is_rim[some, [1, 0, 2]], shape.is_rim[some])
        rim = norm(b - a) * is_rim[..., 0] + norm(c - b) * is_rim[..., 1] + norm(a - c) * is_rim[..., 2]
        sums = np.stack([area, np.maximum(rise, 0), np.maximum(-rise, 0), rim, area * (a + b + c)[..., 2] / 3], -1)
        rows.append((np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c), sums))
        yield Progress(STAGE, 0.6)
    lows, highs, sums = (np.concatenate(values, axis=1) for values in zip(*rows, strict=True))
    area, up, down, rim, moment = np.add.reduceat(sums, shape.starts, axis=1).reshape(-1, 5).T
    return _PartMeasures(
        low=np.minimum.reduceat(lows, shape.starts, axis=1).reshape(-1, 3),
        high=np.maximum.reduceat(highs, shape.starts, axis=1).reshape(-1, 3),
        area=area,
        cover=np.maximum(up, down),
        rim=rim,
        middle=moment / np.maximum(area, TINY),
        triangles=np.tile(np.diff(shape.starts, append=len(shape.corners)), len(copies)),
    )


def _is_clutter(parts: _PartMeasures) -> Work[Array]:
    size, height = norm(parts.high - parts.low), (parts.high - parts.low)[:, 2]
    is_sheet = parts.area < SHEET * parts.rim**2
    is_lying = parts.cover > FLAT * parts.area
    is_litter = (size < PEBBLE) | ((size < LEAF) & (height < LEAF_HEIGHT) & (parts.cover < LEAF_AREA))

    girth = parts.area / np.maximum(np.maximum(size, parts.rim / 2), TINY)  # blades may be joined at their roots
    is_tapered = parts.middle - parts.low[:, 2] < TAPERED * height
    is_blade = is_sheet & (girth < BLADE) & (height < TALLEST_BLADE)
    is_stem = (height > UPRIGHT * size) & (girth < np.where(is_tapered, SPIKE, STEM))
    is_stalk = (is_blade | is_stem) & (size < LONGEST_STALK)

    is_card = is_sheet & ~is_lying & (size < CARD) & (parts.area > BROAD * size**2)
    is_card &= is_card.sum() >= FEWEST_CARDS

    is_clutter = is_litter | is_stalk | is_card
    slight, pavers = np.flatnonzero(is_clutter), np.flatnonzero(is_clutter & (is_lying | (is_litter & ~is_sheet)))
    yield Progress(STAGE, 0.9)
    is_clutter[slight[_is_thicket(parts.low[slight], parts.high[slight])]] = False
    is_paving = yield from _is_paving((parts.low + parts.high)[pavers] / 2, parts.cover[pavers])
    is_clutter[pavers[is_paving]] = False
    return is_clutter


def _is_paving(centres: Array, cover: Array) -> Work[Array]:
    """Per part: whether it is a cobble, tile or slat. The grid is tried in several places, so that edges count too."""
    is_paving = np.zeros(len(centres), bool)
    for shift in product((0, 0.5), repeat=3):
        yield Progress(STAGE, 0.9)
        cell = _number_cells(centres / PAVING_CELL + shift)
        is_paving |= np.bincount(cell, cover)[cell] > PAVED * PAVING_CELL[0] * PAVING_CELL[1]
    return is_paving


def _is_thicket(low: Array, high: Array) -> Array:
    """Per part: whether it is in a stack, as the leaves of a hedge or the stones of a wall are."""
    if not len(low):
        return np.zeros(0, bool)
    column = _number_cells((low + high)[:, :2] / 2 / THICKET_CELL)
    lift = column * (high[:, 2].max() - low[:, 2].min() + 2 * THICKET_GAP)  # so that one order serves all columns
    order = np.argsort(low[:, 2] + lift)
    feet, reached = (low[:, 2] + lift)[order], np.maximum.accumulate((high[:, 2] + lift)[order])
    begins = np.r_[True, feet[1:] - reached[:-1] > THICKET_GAP]
    span = feet[np.roll(begins, -1)] - feet[begins]
    is_thicket = np.empty(len(low), bool)
    is_thicket[order] = span[np.cumsum(begins) - 1] > THICKET
    return is_thicket


def _number_cells(places: Array) -> Array:
    """For each place, the number of its unit cell, counting from 0 among the cells that hold any."""
    whole = np.floor(places).astype(np.int64).view(np.uint64)
    return np.unique((whole * MIXERS[: places.shape[1]]).sum(axis=1), return_inverse=True)[1]
