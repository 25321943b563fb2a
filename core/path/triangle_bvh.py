"""A bounding volume hierarchy over triangles, which finds those that line segments cross."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import TINY, Array, cross, dot, expand_ranges, norm, stable_order

BRANCHES = 4
BITS = 10  # of each coordinate, in a triangle's Morton code
SEGMENTS_AT_ONCE = 4_000


class Crossings(NamedTuple):
    """A row for each pair of a segment and a triangle that it passes through."""

    segment: Array
    face: Array
    overshoot: Array  # metres from the triangle's plane to the segment's nearer end
    share: Array  # of the way along the segment


@dataclass(frozen=True, eq=False)
class TriangleBvh:
    faces: Array  # (n, 3, 3)
    order: Array  # the face in each leaf
    levels: list[tuple[Array, Array]]  # the low and high corners of each level's boxes, from the root to the leaves

    @staticmethod
    def of(faces: Array) -> "TriangleBvh":
        if not len(faces):
            return TriangleBvh(faces, np.zeros(0, np.int64), [])
        a, b, c = faces.swapaxes(0, 1)
        low, high = np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)
        order = stable_order(_make_morton_codes(low + high))
        levels = [(low[order], high[order])]
        while len(levels[0][0]) > 1:
            low, high = levels[0]
            firsts = np.arange(0, len(low), BRANCHES, dtype=np.int64)
            levels.insert(0, (np.minimum.reduceat(low, firsts), np.maximum.reduceat(high, firsts)))
        return TriangleBvh(faces, order, levels)

    def find_crossings(self, starts: Array, ends: Array) -> Crossings:
        """Where the segments between (n, 3) points pass through faces, from either side."""
        found = [Crossings(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0), np.zeros(0))]
        lows, highs = np.minimum(starts, ends), np.maximum(starts, ends)
        for first in range(0, len(starts) if self.levels else 0, SEGMENTS_AT_ONCE):
            rows = slice(first, first + SEGMENTS_AT_ONCE)
            segment, face = self._find_overlaps(lows[rows], highs[rows])
            found.append(self._intersect(starts, ends, first + segment, face))
        return Crossings(*map(np.concatenate, zip(*found, strict=True)))

    def _intersect(self, starts: Array, ends: Array, segment: Array, face: Array) -> Crossings:
        """The crossings among these pairs of a segment and a face."""
        a, b, c = (self.faces[face] - starts[segment, None]).swapaxes(0, 1)
        along, normals = ends[segment] - starts[segment], cross(b - a, c - a)
        before, after = dot(a, normals), dot(a - along, normals)
        sides = np.array([dot(cross(b, c), along), dot(cross(c, a), along), dot(cross(a, b), along)])
        met = (before * after < 0) & ((sides >= 0).all(axis=0) | (sides <= 0).all(axis=0))
        overshoot = np.minimum(np.abs(before), np.abs(after)) / np.maximum(norm(normals), TINY)
        return Crossings(segment[met], face[met], overshoot[met], before[met] / (before - after)[met])

    def _find_overlaps(self, lows: Array, highs: Array) -> tuple[Array, Array]:
        """Each pair of one of these boxes and a face whose own box meets it."""
        box, node = np.arange(len(lows), dtype=np.int64), np.zeros(len(lows), np.int64)
        for low, high in self.levels:
            parent, node = expand_ranges(node * BRANCHES, np.minimum(len(low) - node * BRANCHES, BRANCHES))
            box = box[parent]
            meets = ((low[node] <= highs[box]) & (high[node] >= lows[box])).all(axis=1)
            box, node = box[meets], node[meets]
        return box, self.order[node]


def _make_morton_codes(points: Array) -> Array:
    """Whole numbers by which near (n, 3) points sort near to one another."""
    offsets = points - points.min(axis=0)
    cells = (offsets * ((2**BITS - 1) / max(offsets.max(), TINY))).astype(np.int64)
    numbers = np.arange(2**BITS, dtype=np.int64)
    spaced = np.sum([numbers // 2**bit % 2 * 8**bit for bit in range(BITS)], axis=0)  # two zeros after each bit
    return 4 * spaced[cells[:, 0]] + 2 * spaced[cells[:, 1]] + spaced[cells[:, 2]]
