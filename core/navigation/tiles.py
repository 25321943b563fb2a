"""Square cells over the floor plan, of which only some tiles exist."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array, expand_ranges, running_length, space_evenly

SIDE = 16  # cells along a tile
CELLS = SIDE * SIDE
COLUMN = 2**32  # a tile's key is its x times this, plus its y
ORIGIN = 0.37 + 0.41j  # in cells, so that walls at round numbers are not on the lines between them


@dataclass(frozen=True, eq=False)
class Tiles:
    """A sparse grid, whose cells are numbered tile by tile. Places are complex metres."""

    cell: float
    keys: Array  # sorted

    @staticmethod
    def near(line: Array, reach: float, cell: float) -> "Tiles":
        """The tiles within `reach` of a complex polyline."""
        covered, spacing = running_length(line), max(reach, SIDE * cell) / 4
        places = np.interp(space_evenly(0, covered[-1], spacing), covered, line)
        corner = (reach + spacing / 2) * (1 + 1j)
        return Tiles.over(places - corner, places + corner, cell)

    @staticmethod
    def over(lows: Array, highs: Array, cell: float) -> "Tiles":
        """The tiles that meet any of the boxes with these complex corners."""
        (x0, y0), (x1, y1) = (_floor_to_int((corners / cell - ORIGIN) / SIDE) for corners in (lows, highs))
        box, x = expand_ranges(x0, x1 - x0 + 1)
        column, y = expand_ranges(y0[box], (y1 - y0 + 1)[box])
        return Tiles(cell, np.unique(x[column] * COLUMN + y))

    @property
    def count(self) -> int:
        """The number of cells."""
        return len(self.keys) * CELLS

    @cached_property
    def corners(self) -> tuple[Array, Array]:
        """The x and y of each tile's first cell."""
        x = (self.keys + COLUMN // 2) // COLUMN
        return SIDE * x, SIDE * (self.keys - x * COLUMN)

    def in_cells(self, places: Array) -> Array:
        return places / self.cell - ORIGIN

    def in_metres(self, cells: Array) -> Array:
        return (cells + ORIGIN) * self.cell

    def centres(self, cells: Array) -> Array:
        tile, within = np.divmod(cells, CELLS)
        x, y = self.corners
        return self.in_metres(x[tile] + within // SIDE + 0.5 + 1j * (y[tile] + within % SIDE + 0.5))

    def cells_at(self, places: Array) -> Array:
        """The cell at each complex place, or -1 where there is no tile."""
        x, y = _floor_to_int(self.in_cells(places))
        keys = x // SIDE * COLUMN + y // SIDE
        tile = np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1)
        return np.where(self.keys[tile] == keys, tile * CELLS + x % SIDE * SIDE + y % SIDE, -1)

    def find_overlaps(self, lows: Array, highs: Array) -> tuple[Array, Array]:
        """Each pair of a box, given by its complex corners, and a tile that it meets."""
        (x0, y0), (x1, y1) = (_floor_to_int(self.in_cells(corners) / SIDE) for corners in (lows, highs))
        columns = np.unique(self.corners[0]) // SIDE
        first = np.searchsorted(columns, x0)
        box, column = expand_ranges(first, np.searchsorted(columns, x1, "right") - first)
        first = np.searchsorted(self.keys, columns[column] * COLUMN + y0[box])
        last = np.searchsorted(self.keys, columns[column] * COLUMN + y1[box], "right")
        strip, tile = expand_ranges(first, last - first)
        return box[strip], tile


def _floor_to_int(places: Array) -> tuple[Array, Array]:
    x, y = (np.floor(np.clip(part, -COLUMN / 4, COLUMN / 4)).astype(np.int64) for part in (places.real, places.imag))
    return x, y
