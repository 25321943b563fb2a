"""Rasterizes a set's triangles: cuts each into the piece that it has in each cell."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..arrays import TINY, Array, concatenate_rows, cross, expand_ranges, stable_order, to_xy, unit
from ..body.clearance import BANK
from ..path.scenery import Scenery
from ..work import Progress, Work
from .tiles import CELLS, SIDE, Tiles

STAGE = "Mapping the set"
FACES_PER_SLICE = 50_000
PIECES_PER_SLICE = 30_000
PLUMB = 1e-6  # a face whose normal rises less than this covers no floor
SQUARE = np.array([0, 1, 1j, 1 + 1j])[:, None]  # a cell's corners


class CellPieces(NamedTuple):
    cell: Array
    low: Array  # metres
    high: Array
    rise: Array  # of its normal, from 0 for a wall to 1 for a level floor
    ends: Array  # (n, 2) complex: the line that it is from above, in cells from its cell's centre
    owner: Array

    def pick(self, rows: Array | slice) -> "CellPieces":
        return CellPieces(*(values[rows] for values in self))


def find_nearest_on_segments(starts: Array, ends: Array) -> Array:
    """The point of each complex segment that is nearest to zero."""
    moves = ends - starts
    return starts + np.clip(-(starts * moves.conj()).real / np.maximum(np.abs(moves) ** 2, TINY), 0, 1) * moves


def slice_by_group(groups: Array, size: int) -> list[slice]:
    """Slices of about `size` rows, which split none of the sorted `groups`. There is always one."""
    edges = [0, *np.unique(np.searchsorted(groups, groups[size::size])).tolist(), len(groups)]
    return [slice(*ends) for ends in pairwise(edges)]


def rasterize(scenery: Scenery, tiles: Tiles) -> Work[CellPieces]:
    """The pieces of a set in some tiles, in the order of their cells, and in each from the lowest up."""
    faces, tile, sizes = yield from _pair_faces_with_tiles(scenery, tiles)
    parts = []
    for rows in slice_by_group(np.cumsum(sizes) // PIECES_PER_SLICE, 1):
        parts.append(_rasterize_faces(scenery, tiles, faces[rows], tile[rows]))
        yield Progress(STAGE, 0.4 * rows.stop / max(len(faces), 1))
    pieces = concatenate_rows(parts)
    parts.clear()
    for rows in slice_by_group(pieces.cell // CELLS, 4 * PIECES_PER_SLICE):
        order = np.lexsort((pieces.low[rows], pieces.cell[rows]))
        for values in pieces:
            values[rows] = values[rows][order]
        yield Progress(STAGE, 0.4)
    return pieces


def _pair_faces_with_tiles(scenery: Scenery, tiles: Tiles) -> Work[tuple[Array, Array, Array]]:
    """Each face with each tile that it may meet, by tile, and about how many pieces it has there."""
    x, y = tiles.corners
    box = tiles.in_metres(np.array([x.min() + 1j * y.min(), x.max() + SIDE + 1j * (y.max() + SIDE)]))
    near = scenery.find_faces_within(*np.c_[box.real, box.imag])
    found = []
    for some in np.array_split(near, 1 + len(near) // FACES_PER_SLICE):
        yield Progress(STAGE, 0)
        low, high = to_xy(scenery.low[some]), to_xy(scenery.high[some])
        face, tile = tiles.find_overlaps(low, high)
        extent = (high - low)[face] / tiles.cell
        sizes = np.minimum(extent.real + 1, SIDE) * np.minimum(extent.imag + 1, SIDE)
        found.append((some[face], tile, sizes.astype(np.int64)))
    faces, tile, sizes = map(np.concatenate, zip(*found, strict=True))
    order = stable_order(tile)
    return faces[order], tile[order], sizes[order]


def _rasterize_faces(scenery: Scenery, tiles: Tiles, numbers: Array, tile: Array) -> CellPieces:
    corners = scenery.faces[numbers]
    normals = unit(cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) / tiles.cell**2)
    rise = np.abs(normals[:, 2])
    slope = -to_xy(normals) * tiles.cell / np.where(rise > PLUMB, normals[:, 2], PLUMB)  # metres a cell, complex
    plan = tiles.in_cells(to_xy(corners).T) - (tiles.corners[0][tile] + 1j * tiles.corners[1][tile])
    z = corners[..., 2].T  # (3, n) metres, where the plan is in cells from the tile's corner

    # Each face is cut into strips along y, and each strip into cells.
    west, east = plan.real.min(axis=0), plan.real.max(axis=0)
    face, x = _list_cells_between(west, east)
    south, north = _measure_extent_in_strip(plan[:, face] - x)
    strip, y = _list_cells_between(south, north)
    face, x = face[strip], x[strip]
    first = np.maximum(west[face] - x, 0) + 1j * np.maximum(south[strip] - y, 0)
    last = np.minimum(east[face] - x, 1) + 1j * np.minimum(north[strip] - y, 1)

    middle, half = (first + last) / 2, (last - first) / 2
    height = z[0, face] + ((middle + x + 1j * y - plan[0, face]) * slope[face].conj()).real
    tilt = np.abs(slope.real)[face] * half.real + np.abs(slope.imag)[face] * half.imag
    lowest, highest = z.min(axis=0)[face], z.max(axis=0)[face]
    low, high = np.clip(height - tilt, lowest, highest), np.clip(height + tilt, lowest, highest)
    ends = np.c_[middle, middle]
    steep = np.flatnonzero(rise[face] < BANK)
    wall, cell = face[steep], x[steep] + 1j * y[steep]
    low[steep], high[steep], ends[steep] = _clip_walls(plan[:, wall] - cell, z[:, wall], slope[wall], rise[wall])
    pieces = CellPieces(
        (tile[face] * CELLS + x * SIDE + y).astype(np.int32),
        low.astype(np.float32),
        high.astype(np.float32),
        rise[face].astype(np.float32),
        (ends - (0.5 + 0.5j)).astype(np.complex64),
        scenery.owners[numbers][face],
    )
    return pieces.pick(low <= high)


def _list_cells_between(low: Array, high: Array) -> tuple[Array, Array]:
    """For ranges along one side of a tile: which range each cell is in, and the cells."""
    first = np.floor(np.clip(low, 0, SIDE)).astype(np.int64)
    last = np.floor(np.clip(high, -1, SIDE - 1)).astype(np.int64)
    return expand_ranges(first, np.maximum(last - first + 1, 0))


def _clip_edges(starts: Array, moves: Array) -> tuple[Array, Array]:
    """The shares of its way from and to which each edge is between 0 and 1. It misses if the first is greater."""
    moves = np.where(moves == 0, TINY, moves)
    one, other = -starts / moves, (1 - starts) / moves
    return np.maximum(np.minimum(one, other), 0), np.minimum(np.maximum(one, other), 1)


def _measure_extent_in_strip(plan: Array) -> tuple[Array, Array]:
    """The least and greatest y of (3, n) triangles, where x is from 0 to 1."""
    moves = np.roll(plan, -1, axis=0) - plan
    enters, leaves = _clip_edges(plan.real, moves.real)
    one, other = plan.imag + enters * moves.imag, plan.imag + leaves * moves.imag
    meets = enters <= leaves
    south = np.where(meets, np.minimum(one, other), np.inf).min(axis=0)
    return south, np.where(meets, np.maximum(one, other), -np.inf).max(axis=0)


def _clip_walls(plan: Array, z: Array, slope: Array, rise: Array) -> tuple[Array, Array, Array]:
    """Each steep face's lowest and highest in the unit cell, and its ends. A plane's heights would shut a doorway."""
    moves, climbs = np.roll(plan, -1, axis=0) - plan, np.roll(z, -1, axis=0) - z
    across, along = _clip_edges(plan.real, moves.real), _clip_edges(plan.imag, moves.imag)
    enters, leaves = np.maximum(across[0], along[0]), np.minimum(across[1], along[1])
    sides = ((SQUARE[:, None] - plan) * moves.conj()).imag
    covers = ((sides > 0).all(axis=1) | (sides < 0).all(axis=1)) & (rise > PLUMB)

    # A piece's corners are where the face's edges enter and leave the cell, and the cell's own that it covers.
    counts = np.r_[enters <= leaves, enters <= leaves, covers]
    places = np.r_[plan + enters * moves, plan + leaves * moves, np.broadcast_to(SQUARE, covers.shape)]
    heights = np.r_[z + enters * climbs, z + leaves * climbs, z[0] + ((SQUARE - plan[0]) * slope.conj()).real]
    lengthwise = (places * slope.conj()).imag
    extremes = [np.where(counts, sign * lengthwise, np.inf).argmin(axis=0) for sign in (1, -1)]
    ends = places[extremes, np.arange(len(rise))].T
    return np.where(counts, heights, np.inf).min(axis=0), np.where(counts, heights, -np.inf).max(axis=0), ends
