"""Where followers stand before their leader sets off: behind it, or wherever else the set leaves room."""

import numpy as np

from ...arrays import Array, norm, to_xy, to_xyz
from ...body.clearance import BodyBuild
from ...navigation.mapping import map_near
from ...navigation.walkmap import WalkMap
from ...path.scenery import Scenery
from ...work import Work

STEP = 2  # cells of the map, between the places of a line
FIRST_TURNS = np.radians(np.arange(-120, 121, 15))  # from straight behind the leader
TURNS = np.radians([0, -10, 10, -30, 30])  # at each later place
BENDING = 3.0  # what a later turn costs, beside the first
CRAMPED = 2.0  # likewise a place with no room to spare, in square radians
EASING = 0.3  # metres of clearance that the line gains in a metre, if the leader starts with too little
ASIDE = 0.7  # metres from the leader's way that it gains in a metre
KEPT = 200  # lines, at each step


def line_up(
    scenery: Scenery | None, build: BodyBuild, way: Array, backward: float, length: float
) -> Work[Array | None]:
    """(n, 3) points on the floor, from the first of the leader's `way` on for `length`. None if there is no room."""
    if scenery is not None:
        walkmap = yield from map_near(scenery, build, way[:1], length + build.comfort)
        if walkmap.spots_at(way[:1])[0] >= 0:  # one who starts off the ground is followed off it
            return _search_lines(walkmap, way, backward, length)
    return way[0] + to_xyz(np.array([0, length]) * np.exp(1j * backward))


def _search_lines(walkmap: WalkMap, way: Array, backward: float, length: float) -> Array | None:
    """The straightest line that keeps clear of the set, of the leader's way and of itself."""
    build = walkmap.build
    count = int(np.ceil(length / (STEP * build.cell)))
    step, at_first = length / count, float(walkmap.clearance(way[:1])[0])
    lines, headings, costs = way[None, :1], np.array([backward]), np.zeros(1)  # (lines, places so far, 3)
    for n in range(1, count + 1):
        turns, weight = (FIRST_TURNS, 1) if n == 1 else (TURNS, BENDING)
        before = np.repeat(lines, len(turns), axis=0)
        headings = (headings[:, None] + turns).ravel()
        places = to_xy(before[:, -1]) + step * np.exp(1j * headings)
        spots = walkmap.spots_at(to_xyz(places, before[:, -1, 2]))
        borders, clearance = walkmap.find_nearest_borders(places, spots)
        needs = walkmap.find_least_clearance(borders)
        is_clear = (spots >= 0) & (clearance >= np.minimum(needs, at_first + EASING * n * step))
        points = to_xyz(places, np.where(is_clear, walkmap.floors.heights_of(spots), 0))
        is_clear &= norm(points[:, None] - way).min(axis=1) >= min(ASIDE * n * step, 2 * build.radius)
        least = np.minimum(ASIDE * step * np.arange(n, 0, -1), 2 * build.radius)
        is_clear &= (norm(points[:, None] - before) >= least).all(axis=1)
        if not is_clear.any():
            return None
        costs = (costs[:, None] + weight * turns**2).ravel()
        costs += CRAMPED * np.clip(1 - (clearance - needs) / build.spare, 0, 1)
        rows = np.flatnonzero(is_clear)[np.argsort(costs[is_clear], kind="stable")]
        rows = rows[np.sort(np.unique(spots[rows], return_index=True)[1])[:KEPT]]  # the cheapest to each spot
        lines, headings, costs = np.concatenate([before, points[:, None]], axis=1)[rows], headings[rows], costs[rows]
    return lines[0]
