"""Ways off a path to a place beside it and back, round whatever stands there."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array, smooth

SIDES = 24  # of the polygon that is walked round
# Metres, for a body of adult size.
SPACING = 0.05
ROUNDING = 0.2
WIDENING = 0.3  # metres of margin that a straight way must gain for each metre from an end that has less
GRAZE = 0.9  # the share of its margin that it must keep


@dataclass(frozen=True, eq=False)
class Obstacle:
    """A thing to walk round, on the floor plan in complex metres."""

    corners: Array  # all of them
    filling: Array  # points that cover its edges, and all of the part that is sat on
    front: complex  # the direction in which any hollow of it is open
    scale: float  # the walker's
    margin: float  # metres that the hips keep from it

    @cached_property
    def normals(self) -> Array:
        return self.front * np.exp(2j * np.pi * np.arange(SIDES) / SIDES)

    @cached_property
    def extents(self) -> Array:
        """How far the obstacle reaches along each normal."""
        return np.array([(self.corners / normal).real.max() for normal in self.normals])

    def clearance(self, points: Array) -> Array:
        return np.abs(points[:, None] - self.filling).min(axis=1)

    def way(self, start: complex, end: complex) -> Array:
        """The corners of the shortest way from `start` to `end`, with both ends."""
        line = np.linspace(start, end, 2 + int(abs(end - start) / (ROUNDING * self.scale)))
        clearance = self.clearance(line)
        from_ends = [clearance[n] + WIDENING * np.abs(line - line[n]) for n in (0, -1)]
        if (clearance >= GRAZE * np.minimum(np.minimum(*from_ends), self.margin)).all():
            return np.array([start, end])
        first, last = self._lead_out(start), self._lead_out(end)
        return np.r_[start, first, self._go_round(first, last), last, end]

    def _measure_outside(self, point: complex) -> Array:
        """How far a point is beyond each side."""
        return (point / self.normals).real - self.extents

    def _lead_out(self, point: complex) -> complex:
        """The point, moved out to the front if it is in a hollow, as of a corner sofa."""
        outside = self._measure_outside(point)
        return point if outside.max() > 0 else point + (self.margin - outside[0]) * self.front

    def _go_round(self, start: complex, end: complex) -> Array:
        """The corners of the polygon to pass. Each end joins it at the sides that it sees."""
        reach = self.extents + self.margin
        turn = 2 * np.pi / SIDES
        corners = self.normals * (reach + 1j * (np.roll(reach, -1) - reach * np.cos(turn)) / np.sin(turn))
        seen = [(outside := self._measure_outside(point)) >= min(self.margin, outside.max()) for point in (start, end)]
        if (seen[0] & seen[1]).any():
            return np.zeros(0, complex)
        ways = []
        for leaving, reaching in (seen, seen[::-1]):  # corner n follows side n, counter-clockwise
            first = int(np.argmax(leaving & ~np.roll(leaving, -1)))
            last = int(np.argmax(~reaching & np.roll(reaching, -1)))
            ways.append(corners[(first + np.arange((last - first) % SIDES + 1)) % SIDES])
        return min(ways[0], ways[1][::-1], key=lambda way: np.abs(np.diff(np.r_[start, way, end])).sum())


def round_corners(corners: Array, scale: float) -> Array:
    """A complex polyline, evenly sampled and with its corners rounded. Its ends stay."""
    covered = np.r_[0, np.cumsum(np.abs(np.diff(corners)))]
    even = np.linspace(0, covered[-1], 3 + int(covered[-1] / (SPACING * scale)))
    return smooth(np.interp(even, covered, corners), min(ROUNDING / SPACING, len(even) / 4), keep_slope=True)
