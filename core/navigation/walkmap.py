"""Where a body of one size can walk in a set, on any number of levels."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import TINY, Array, direction_of, to_xy, to_xyz
from ..body.clearance import BodyBuild
from ..path.scenery import SetObject
from ..work import Progress, Work, run
from .rasterizing import STAGE
from .tiles import Tiles

SIDES = np.array([1, 1j, -1, -1j])  # of a cell, in the order of its links
SIGHT = 1.5  # metres, for a body of adult size
OVERHEAD = 1.5  # stairs: how far above a point its floor may be
LONGEST_MARCH = 3  # cells that a ray goes at once


@dataclass(frozen=True, eq=False)
class WalkableSpots:
    """Every spot with a floor and headroom: one for each level of each cell, by cell and then from the lowest up."""

    tiles: Tiles
    first: Array  # the first spot of each cell, and then their number
    place: Array  # complex: its cell's centre
    height: Array
    ceiling: Array
    is_level: Array
    owner: Array

    def __len__(self) -> int:
        return len(self.place)

    def columns(self, places: Array) -> tuple[Array, Array]:
        """The half-open range of spots over each complex place."""
        cells = self.tiles.cells_at(places)
        return self.first[np.maximum(cells, 0)], self.first[cells + 1]

    def nearest(self, places: Array, wanted: Array, values: Array | None = None) -> Array:
        """Over each place, the spot whose height, or other value, is nearest to that wanted. -1 where there is none."""
        values = self.height if values is None else values
        spot, end = self.columns(places)
        best, least = np.full(len(spot), -1, np.int64), np.full(len(spot), np.inf)
        rows = np.flatnonzero(spot < end)
        while len(rows):
            apart = np.abs(values[spot[rows]] - wanted[rows])
            nearer = apart < least[rows]
            best[rows[nearer]], least[rows[nearer]] = spot[rows[nearer]], apart[nearer]
            spot[rows] += 1
            rows = rows[spot[rows] < end[rows]]
        return best

    def heights_of(self, spots: Array) -> Array:
        """The height of each spot, or NaN for -1."""
        return np.where(spots >= 0, self.height[spots], np.nan) if len(self) else np.full(spots.shape, np.nan)


class Borders(NamedTuple):
    """What stops the way from a spot to the cell beside it. The last row is nothing, infinitely far off."""

    spot: Array
    place: Array  # complex: the nearest point of the thing
    owner: Array
    under: Array  # metres from the spot's floor up to its underside
    top: Array  # and to its top. Both are 0 at the edge of a floor


@dataclass(frozen=True, eq=False)
class WalkMap:
    """A layered grid of walkable floor. Points are (n, 3), and their heights pick a level. Directions are complex."""

    build: BodyBuild
    things: tuple[SetObject, ...]
    floors: WalkableSpots
    links: Array  # (spots, 4): where a step to each of SIDES leads, or -1
    borders: Borders
    nearest_border: Array  # for each spot, or -1 with none in sight. The last row is for no spot
    is_covered: Array  # for each cell, whether any face is over it

    @property
    def sight(self) -> float:
        return find_sight_range(self.build)

    @cached_property
    def islands(self) -> Array:
        """For each spot, the first spot that it has a way to, however narrow."""
        return run(label_components(self.links))

    def spots_at(self, points: Array, above: float | None = None) -> Array:
        """The spot at each point, or -1 where there is no floor from half a body below the point to `above` it."""
        above = OVERHEAD * self.build.stair if above is None else above
        spots = self.floors.nearest(to_xy(points), points[:, 2])
        rise = self.floors.heights_of(spots) - points[:, 2]
        return np.where((rise <= above) & (rise >= -self.build.height / 2), spots, -1)

    def has_faces(self, places: Array) -> Array:
        cells = self.floors.tiles.cells_at(places)
        return (cells >= 0) & self.is_covered[cells]

    def find_nearest_borders(self, places: Array, spots: Array) -> tuple[Array, Array]:
        """For places in or beside these spots' cells: the nearest border, and how far it is, or 0 with no spot."""
        if not len(self.floors):
            return np.full(len(spots), -1, np.int64), np.zeros(len(spots))
        borders = self.nearest_border[np.c_[spots, self.links[spots]]]
        apart = np.abs(self.borders.place[borders] - places[:, None])
        rows, best = np.arange(len(spots)), apart.argmin(axis=1)
        return np.where(spots >= 0, borders[rows, best], -1), np.minimum(apart[rows, best], self.sight) * (spots >= 0)

    def find_least_clearance(self, borders: Array) -> Array:
        """The least clearance in metres from each border: the arms may pass over what is low."""
        return np.where(self.borders.top[borders] > self.build.hands, self.build.radius, self.build.legs)

    def name_of(self, border: int) -> str:
        return self.things[self.borders.owner[border]].name

    def title_of(self, border: int) -> str:
        return self.things[self.borders.owner[border]].title

    def title_under(self, spot: int) -> str:
        return self.things[self.floors.owner[spot]].title

    def clearance(self, points: Array) -> Array:
        """Metres to the nearest obstacle or edge, at most `sight`. It is 0 where there is no floor."""
        return self.find_nearest_borders(to_xy(points), self.spots_at(points))[1]

    def away_from(self, places: Array, borders: Array) -> Array:
        offsets = places - np.where(borders >= 0, self.borders.place[borders], places)
        return offsets / np.maximum(np.abs(offsets), TINY)

    def measure_widths(self, points: Array, directions: Array, most: float) -> Array:
        """(n, 2): metres of floor to the left and to the right of each point's direction, up and down any steps."""
        cell, starts, height = self.build.cell, to_xy(points).repeat(2), points[:, 2].astype(float).repeat(2)
        directions = direction_of(np.outer(directions, [1j, -1j])).ravel()
        gone, free, rows = np.zeros(len(starts)), np.zeros(len(starts)), np.arange(len(starts))
        while len(rows):
            places = starts[rows] + gone[rows] * directions[rows]
            spots = self.spots_at(to_xyz(places, height[rows]))
            goes_on = (spots >= 0) & (free[rows] < most)
            is_close = (gone[rows] > 0) & (free[rows] - gone[rows] < 2 * cell)
            goes_on &= ~is_close | (np.abs(self.floors.heights_of(spots) - height[rows]) <= self.build.step)
            rows, places, spots = rows[goes_on], places[goes_on], spots[goes_on]
            room = self.find_nearest_borders(places, spots)[1]
            height[rows], free[rows] = self.floors.height[spots], gone[rows] + room
            gone[rows] += np.clip(room - 2 * cell, cell / 2, LONGEST_MARCH * cell / 2)
        return np.minimum(free, most).reshape(-1, 2)

    def measure_leeway(self, points: Array, directions: Array, most: float, margin: float) -> Array:
        """Metres that each point can go in a unit direction, until it is within `margin` of an obstacle or drops."""
        build, starts, heights, last = self.build, to_xy(points), points[:, 2].astype(float), self.clearance(points)
        free, rows = np.full(len(points), float(most)), np.flatnonzero(last > 0)
        for gone in np.arange(0, most, build.cell):
            places = starts[rows] + (gone + build.cell) * directions[rows]
            spots = self.spots_at(to_xyz(places, heights[rows]), max(build.step, OVERHEAD * build.stair))
            floor, room = self.floors.heights_of(spots), self.find_nearest_borders(places, spots)[1]
            is_void = ~self.has_faces(places)
            is_stopped = ~is_void & (((room < margin) & (room <= last[rows])) | (heights[rows] - floor > build.step))
            free[rows[is_stopped]] = gone + (np.clip(last[rows] - margin, 0, build.cell) * (room > 0))[is_stopped]
            is_ledge = ~is_stopped & (np.abs(floor - heights[rows]) > build.stair)  # which only the curve may take
            free[rows[is_ledge]] = max(gone - margin, 0)
            heights[rows], last[rows] = floor, room
            rows = rows[~is_stopped & ~is_ledge & ~is_void]
        return np.minimum(free, most)


def find_sight_range(build: BodyBuild) -> float:
    return max(SIGHT * build.scale, build.comfort + build.spare)


def label_components(links: Array) -> Work[Array]:
    """For each spot, the first spot that these links join it to."""
    group = np.arange(len(links), dtype=np.int32)
    # Runs along y are numbered closely, so that joining those first leaves few groups.
    for side in (1, 0):
        here = np.flatnonzero(links[:, side] >= 0)
        group = yield from union_pairs(group, here, links[here, side], Progress(STAGE, 0.9))
    return group


def union_pairs(group: Array, one: Array, other: Array, progress: Progress) -> Work[Array]:
    """The first member of each member's group, once those of each pair from `one` and `other` are joined too."""
    group = group.copy()
    one, other = group[one], group[other]
    while (differ := one != other).any():
        one, other = one[differ], other[differ]
        group[np.maximum(one, other)] = np.minimum(one, other)
        while not np.array_equal(above := group[group], group):
            group = above
            yield progress
        one, other = group[one], group[other]
    return group
