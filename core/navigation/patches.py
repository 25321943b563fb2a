"""A set's map as patches to draw."""

import numpy as np

from ..arrays import Array, to_xyz
from ..body.clearance import BodyBuild
from ..path.scenery import Scenery
from ..work import Work
from .ledges import SMALLEST_FLOOR, STAY
from .mapping import build_walk_map
from .search import measure_room_and_effort
from .wayfinding import grow_search_windows

CORNERS = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j]) / 2  # of a cell
LIFT = 0.01  # metres over the floor, for a body of adult size
OPEN_SIDES = 0.3  # the share of its outline at which a small floor drops away, if it is the top of a bed or the like


def make_walkable_patches(scenery: Scenery, build: BodyBuild, places: Array) -> Work[Array]:
    """(n, 4, 3) quads over where the body's hips can go: in all of the set, or of a large one near complex places.

    The tops of furniture are left out, since nothing leads onto them.
    """
    tiles, _ = next(grow_search_windows(scenery, build, places))
    walkmap = yield from build_walk_map(scenery, build.allow_high_steps(), tiles)
    room, _ = yield from measure_room_and_effort(walkmap)
    floors, sizes = walkmap.floors, np.bincount(walkmap.islands, minlength=1)
    bordered = walkmap.islands[walkmap.borders.spot[:-1]]
    drops = np.bincount(bordered, walkmap.borders.top[:-1] == 0, len(sizes))
    is_top = drops > OPEN_SIDES * np.bincount(bordered, minlength=len(sizes))
    least = np.minimum((np.where(is_top, STAY, SMALLEST_FLOOR) * build.reach / build.cell) ** 2, sizes.max())
    spots = np.flatnonzero((room >= 0) & (sizes >= least)[walkmap.islands])
    if not len(spots):
        return np.zeros((0, 4, 3))

    # Spots in a row at one height make one patch.
    spots = spots[np.lexsort((floors.place.imag[spots], floors.place.real[spots], floors.height[spots]))]
    is_next = (walkmap.links[spots[:-1], 1] == spots[1:]) & (np.diff(floors.height[spots]) == 0)
    first, last = spots[np.r_[True, ~is_next]], spots[np.r_[~is_next, True]]
    corners = floors.place[np.c_[first, first, last, last]] + CORNERS * build.cell
    return to_xyz(corners, floors.height[first, None] + LIFT * build.scale)
