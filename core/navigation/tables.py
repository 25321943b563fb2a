"""Measures a seat's back and sides, and the table before it, in the seat's space.

That space faces +X, from the floor under the front edge of the seat, between the sitter's knees.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Array, X, Z, to_xy, to_xyz
from ..path.triangle_bvh import TriangleBvh
from .seats import SeatSpot

# Metres.
UNDER_TABLE = 0.6  # behind the seat's edge, from where a table is looked for
BEFORE_SEAT = 1.0  # and ahead of it, up to where
SPACING = 0.01
TOP_DEPTH = 0.2  # that a table has at least
LEVEL = 0.03
LINES = np.array([-0.12, 0.0, 0.12])  # aside, along which it is looked for
FAR = 3.0


class MeasuredTable(NamedTuple):
    edge: float  # ahead of the seat's; negative if the seat is tucked under it
    height: float


@dataclass(frozen=True, eq=False)
class SeatSpace:
    """Some faces, as they are seen from a seat."""

    faces: Array

    @staticmethod
    def of(faces: Array, spot: SeatSpot, floor: float) -> "SeatSpace":
        return SeatSpace(to_xyz((to_xy(faces) - spot.edge) / spot.forward, faces[..., 2] - floor))

    @cached_property
    def _tree(self) -> TriangleBvh:
        return TriangleBvh.of(self.faces)

    def cast(self, starts: Array, way: Array) -> Array:
        """The metres from each of (n, 3) points to the first face along a unit vector, or infinity."""
        crossings, found = self._tree.find_crossings(starts, starts + FAR * way), np.full(len(starts), np.inf)
        np.minimum.at(found, crossings.segment, FAR * crossings.share)
        return found

    def measure_tops(self, places: Array, under: float) -> Array:
        """The height of the highest face that is under this height at each complex place, or minus infinity."""
        return under - self.cast(to_xyz(places.ravel(), under), -Z).reshape(places.shape)

    def find_table(self, lowest: float, highest: float) -> MeasuredTable | None:
        """The nearest level top between these heights that lies ahead of the seat, or over its front."""
        ahead = np.arange(-UNDER_TABLE, BEFORE_SEAT + TOP_DEPTH, SPACING) + SPACING / 3
        tops = self.measure_tops(ahead[:, None] + 1j * LINES, highest)
        first = int(np.argmax((tops > lowest).sum(axis=1) > 1))
        top = tops[first : first + round(TOP_DEPTH / SPACING)]
        height = float(np.median(top))
        if height <= lowest or ahead[first] > BEFORE_SEAT or (np.abs(top - height) < LEVEL).mean() < 0.5:
            return None
        return MeasuredTable(float(ahead[first]) - SPACING / 2, height)

    def measure_room(self, start: float, aside: float, heights: Array) -> float:
        """How far ahead of the seat's edge two legs, so far to each side, can go from `start` at these heights."""
        starts = np.concatenate([to_xyz(np.full(len(heights), start + 1j * y), heights) for y in (aside, -aside)])
        return start + float(self.cast(starts, X).min())

    def bound(self) -> tuple[complex, complex]:
        """The rear right and the front left corner of the box about the faces."""
        places = to_xy(self.faces)
        return complex(places.real.min(), places.imag.min()), complex(places.real.max(), places.imag.max())
