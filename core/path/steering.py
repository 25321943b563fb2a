"""Steers a drawn path round what it grazes, and refuses one that goes through something."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..arrays import Array, runs, to_xy, to_xyz, windows
from ..work import Work
from .blockers import OFFER, Blocked, gap, obstacle
from .build import Build
from .lanes import MOST_SHIFT, Lanes
from .mapping import map_near
from .path import Path
from .scenery import Scenery
from .stations import SLACK, Allowances, Stations, Track, stations_along, traced, track_on
from .walkmap import WalkMap

# Metres, for a body of adult size.
LEAD = 3.0  # before and after a graze, within which the path may leave the curve
CLIMB = 1.5  # along the curve: a high step that it stays on for longer is not merely grazed


class Steered(NamedTuple):
    path: Path
    notes: list[str]


def steered(scenery: Scenery, build: Build, path: Path, allowances: Allowances = Allowances()) -> Work[Path]:
    """The same path if it is clear. Distances along it stay those of the curve."""
    return (yield from steering(scenery, build, path, allowances)).path


def steering(scenery: Scenery, build: Build, path: Path, allowances: Allowances = Allowances()) -> Work[Steered]:
    """What moves, such as a door that opens, is steered round if it can be, and is never a reason to refuse."""
    while True:
        try:
            return (yield from _steering(scenery, build.led(), path, allowances))
        except Blocked as blocked:
            if blocked.name not in scenery.moving:
                raise
            scenery = replace(scenery.without(scenery.moving), moving=frozenset())


def _steering(scenery: Scenery, build: Build, path: Path, allowances: Allowances) -> Work[Steered]:
    stations = stations_along(path, build, allowances)
    floor = stations.points[0, 2] if allowances.floor is None else allowances.floor
    narrow = yield from map_near(scenery, build, stations.points, build.radius + build.spare)
    track = track_on(narrow, stations, floor)
    if not track.is_trouble.any():
        return Steered(path, [])

    count, lead = len(stations.distance), round(LEAD * build.reach / build.cell)
    rows = np.arange(count)
    if path.closed:  # it runs on past its seam, so that both ends are steered alike
        rows = np.arange(-2 * lead, count + 2 * lead) % (count - 1)
    offsets, notes = np.zeros(len(rows)), []
    for first, last in runs(windows(track.is_trouble[rows], lead).any(axis=1)):
        own = rows[first:last]
        is_held = [allowances.holds_ends or first > 0, allowances.holds_ends or last < len(rows)]
        offsets[first:last], name = yield from _round(scenery, build, path, stations[own], track.floor[own[0]], is_held)
        furthest = np.abs(offsets[first:last])
        if furthest.max() > SLACK * build.scale:
            at = stations.distance[own[furthest.argmax()]]
            notes.append(f"The path was steered {furthest.max():.2f} m round {name!r}, at {at:.1f} m")
    if path.closed:
        offsets = offsets[2 * lead : 2 * lead + count]
    if not offsets.any():
        return Steered(path, [])
    return Steered(_shifted(path, stations, offsets), list(dict.fromkeys(notes)))


def _shifted(path: Path, stations: Stations, offsets: Array) -> Path:
    moves = offsets * stations.lefts
    if path.closed:
        moves[-1] = moves[0]
    added = stations.distance[windows(offsets != 0, 1).any(axis=1)]
    distance = np.union1d(path.distance, added)
    distance = distance[np.r_[np.diff(distance) > 1e-6, True]]
    points = path.at(distance) + to_xyz(np.interp(distance, stations.distance, moves))
    return replace(path, points=points, distance=distance)


def floor_under(walkmap: WalkMap, points: Array) -> Array:
    """Its height under a line of (n, 3) points, followed from the floor that is nearest to the first."""
    return traced(walkmap, points, np.zeros(len(points), bool), points[0, 2])[1]


def _round(
    scenery: Scenery, build: Build, path: Path, stations: Stations, floor: float, is_held: list[bool]
) -> Work[tuple[Array, str]]:
    """How far to the left each station moves, and for what. With no way round a ledge or a bank, it is climbed."""
    reach = MOST_SHIFT * build.reach + build.radius + build.spare
    is_climbed = yield from _is_meant_to_climb(scenery, build, stations, floor, reach)
    for body in [build.straining()] if is_climbed else [build, build.straining()]:
        walkmap = yield from map_near(scenery, body, stations.points, reach)
        track = track_on(walkmap, stations, floor)
        if not track.is_trouble.any():
            return np.zeros(len(track.spots)), ""
        lanes = Lanes.beside(walkmap, stations, track)
        chosen = yield from lanes.cheapest(is_held)
        if len(chosen) == len(track.spots):
            worst = int(np.abs(lanes.offsets[chosen]).argmax())
            border = _culprit(walkmap, stations, track, worst)
            if not lanes.goes_through_wall(chosen, worst, border):
                return lanes.eased(chosen, is_held), walkmap.name_of(border)
            stuck = worst
        else:
            stuck = len(chosen)
    border = _culprit(walkmap, stations, track, stuck)
    near = np.flatnonzero(np.abs(np.arange(len(track.spots)) - stuck) <= build.comfort / build.cell)
    row = near[track.clearance[near].argmin()]
    reason = obstacle(walkmap, border) if track.spots[row] < 0 else gap(walkmap, track.borders[row], track.spots[row])
    raise Blocked(
        f"There is no way along {path.name} past {stations.distance[stuck]:.1f} m: {reason}. " + OFFER,
        walkmap.name_of(border),
    )


def _is_meant_to_climb(scenery: Scenery, build: Build, stations: Stations, floor: float, reach: float) -> Work[bool]:
    """Whether the curve goes far over high steps, as up a steep stair, which it would be wrong to go round."""
    spots, _, is_free = traced(
        (yield from map_near(scenery, build, stations.points, reach)), stations.points, stations.is_spared, floor
    )
    lost = [
        (first, last)
        for first, last in runs((spots < 0) & ~is_free)
        if (last - first) * build.cell > CLIMB * build.reach
    ]
    if not lost:
        return False
    walkmap = yield from map_near(scenery, build.straining(), stations.points, reach)
    spots, _, _ = traced(walkmap, stations.points, stations.is_spared, floor)
    islands = [
        walkmap.islands[spots[max(first - 1, 0) : last]] for first, last in lost if (spots[first:last] >= 0).all()
    ]
    return any(np.ptp(own) == 0 for own in islands)


def _culprit(walkmap: WalkMap, stations: Stations, track: Track, row: int) -> int:
    """The border that makes the trouble nearest to a station: where the curve leaves the floor, if it does."""
    troubles = runs(track.is_trouble)
    first, last = min(troubles, key=lambda run: max(run[0] - row, row - run[1] + 1))
    worst = first + int(track.clearance[first:last].argmin())
    if track.spots[worst] >= 0:
        return int(track.borders[worst])
    borders = walkmap.borders
    rises = walkmap.floors.height[borders.spot[:-1]] - track.floor[worst]
    return int((np.abs(borders.place[:-1] - to_xy(stations.points[worst])) + np.abs(rises)).argmin())
