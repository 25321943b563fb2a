"""The way from one area to another across a set, on any number of levels."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Array, direction_of, to_xy
from ...body.clearance import BodyBuild
from ...errors import StridepathError
from ...navigation.blockers import describe_separation
from ...navigation.mapping import build_walk_map
from ...navigation.rasterizing import STAGE, rasterize
from ...navigation.search import measure_room_and_effort
from ...navigation.tiles import Tiles
from ...navigation.walkmap import WalkMap
from ...navigation.wayfinding import grow_search_windows, load_nav_graph, reaches_rim
from ...path.scenery import Scenery
from ...work import Progress, Work
from .flow import KEEP_OFF, LAST_STRETCH, FlowSample

# Metres, for a body of adult size.
STARTING_ROOM = 0.1  # beyond KEEP_OFF
OTHER_LEVEL = 8.0  # by which the ways left from one place differ on two levels
BORDER = 5.0  # of floor around the areas, at first
MOST_ROOM = 100.0  # stands in for the distance to an obstacle where none is in sight

SETTLED = 1e-2  # in cells: a distance that gains less is not handed on
DETOUR = 1.08  # times the shortest way from the back of the start area: the longest that is busy
BLOCKED_EFFORT = 6.0  # times that of open floor
SMOOTHINGS = 3
HAVENS = 2000  # spots, to the nearest of which a place that is off the floor is referred
FAR = 1e12  # metres, for a distance that is not known yet
ROUNDS_PER_SLICE = 20
_ADVICE = "Move them apart, or open a gap between the obstacles"


@dataclass(frozen=True, eq=False)
class OpenFloor:
    """A way across a set, as a flow field. `left` and `direction` have a row for each spot of the map."""

    walkmap: WalkMap
    entrance: Array  # spots
    busy: Array  # likewise, near the shortest ways
    left: Array  # infinite where the goal cannot be reached
    direction: Array

    def spots(self, rng: np.random.Generator, count: int, anywhere: bool) -> tuple[Array, Array]:
        spots = rng.choice(self.busy if anywhere else self.entrance, count)
        return self.walkmap.floors.place[spots], self.left[spots]

    def sample_flow(self, places: Array, left: Array) -> FlowSample:
        """The flow at these places. Of the levels over one, that is meant which has about so much `left`."""
        walkmap, floors, build = self.walkmap, self.walkmap.floors, self.walkmap.build
        spots = floors.nearest(places, np.where(np.isfinite(left), left, 0), self.left)
        is_off = (spots < 0) | (np.isfinite(left) & (np.abs(self.left[spots] - left) > OTHER_LEVEL * build.reach))
        if is_off.any():
            havens = self.busy[:: 1 + len(self.busy) // HAVENS]
            apart = np.abs(floors.place[havens] - places[is_off, None])
            apart += np.abs(self.left[havens] - np.nan_to_num(left[is_off, None], posinf=0)) / 2
            spots[is_off] = havens[apart.argmin(axis=1)]
        borders, clearance = walkmap.find_nearest_borders(places, spots)
        room = np.where(
            borders >= 0, clearance - walkmap.find_least_clearance(borders) - KEEP_OFF * build.scale, np.inf
        )
        room = np.where(is_off, -build.radius, np.minimum(room, MOST_ROOM * build.scale))
        way = np.where(is_off, floors.place[spots] - places, self.direction[spots])
        direction = direction_of(way)
        away = np.where(is_off | (borders < 0), direction, walkmap.away_from(places, borders))
        past = ((places - floors.place[spots]) * direction.conj()).real
        return FlowSample(
            direction=direction,
            room=np.c_[room, np.full(len(places), np.inf)],
            away=np.c_[away, away],
            left=np.where(self.left[spots] > 0, self.left[spots] - past, 0) - build.cell / 2,
            height=floors.height[spots].astype(float),
        )


def across_set(start: Array, goal: Array, scenery: Scenery, build: BodyBuild) -> Work[OpenFloor]:
    """The areas are (n, 3, 3) triangles. Where the set has no floor for the first, a level one is assumed."""
    extent = max(np.abs(to_xy(area) - to_xy(area).mean()).max() for area in (start, goal))
    middles = np.array([to_xy(area).mean() for area in (start, goal)])
    if not (yield from _is_floored(start, scenery, build)):
        scenery = scenery.add_endless_floor(float(start[..., 2].min()))
    for tiles, _ in grow_search_windows(scenery, build, middles, extent + BORDER * build.reach):
        for body in (build, build.allow_high_steps()):
            walkmap = yield from build_walk_map(scenery, body, tiles)
            room, effort = yield from measure_room_and_effort(walkmap)
            in_start, in_goal = (yield from _spots_of(start, walkmap)), (yield from _spots_of(goal, walkmap))
            in_start, in_goal = in_start[room[in_start] >= 0], in_goal[room[in_goal] >= 0]
            if not (len(in_start) and len(in_goal)):
                empty = "goal" if len(in_start) else "start"
                raise _no_way(f"the {empty} area has no floor with room to stand on")
            left = yield from _distances(walkmap, in_goal, 0, effort)
            if np.isfinite(left[in_start]).any():
                return (yield from _open_floor(walkmap, in_start, left, room, effort))
        ends = [int(spots[room[spots].argmax()]) for spots in (in_start, in_goal)]
        if not all(reaches_rim(walkmap, spot) for spot in ends):
            break
    raise _no_way((yield from describe_separation((yield from load_nav_graph(scenery, body, tiles)), *ends)))


def _no_way(reason: str) -> StridepathError:
    return StridepathError(f"There is no way from the start area to the goal area: {reason}. {_ADVICE}")


def _is_floored(area: Array, scenery: Scenery, build: BodyBuild) -> Work[bool]:
    """Whether most of it has some of the set under or over it."""
    corners = to_xy(area)
    low, high = (bound(corners.real) + 1j * bound(corners.imag) for bound in (np.min, np.max))
    tiles = Tiles.over(np.array([low]), np.array([high]), max(build.cell, abs(high - low) / 100))
    own = np.unique((yield from rasterize(Scenery.of({"": area}), tiles)).cell)
    return bool(np.isin(own, (yield from rasterize(scenery, tiles)).cell).mean() > 0.5)


def _spots_of(area: Array, walkmap: WalkMap) -> Work[Array]:
    """The map's spots under an area: in each cell that it covers, the one nearest to its height."""
    floors = walkmap.floors
    pieces = yield from rasterize(Scenery.of({"": area}), floors.tiles)
    cells, lowest = np.unique(pieces.cell, return_index=True)
    spots = floors.nearest(floors.tiles.centres(cells), pieces.low[lowest])
    return spots[spots >= 0]


def _open_floor(walkmap: WalkMap, in_start: Array, left: Array, room: Array, effort: Array) -> Work[OpenFloor]:
    scale = walkmap.build.scale
    can_start = np.isfinite(left) & (left > LAST_STRETCH * scale) & (room > (KEEP_OFF + STARTING_ROOM) * scale)
    entrance = in_start[can_start[in_start]]
    if not len(entrance):
        raise _no_way("they are too near each other, or the first has no room")
    gone = yield from _distances(walkmap, entrance, 0, effort)
    busy = np.flatnonzero(can_start & (left + gone <= DETOUR * left[entrance].max()))

    # Spots that are too tight take a value from the nearest open ones, so that the slope there leads out.
    known = np.flatnonzero(np.isfinite(left))
    left = yield from _distances(walkmap, known, left[known], np.where(room < 0, BLOCKED_EFFORT, np.inf))
    is_reached = np.isfinite(left)
    own = np.arange(len(left))[:, None]
    around = np.where((walkmap.links >= 0) & is_reached[walkmap.links], walkmap.links, own)
    east, north, west, south = np.where(is_reached, left, 0)[around].T
    direction = direction_of(west - east + 1j * (south - north))
    for _ in range(SMOOTHINGS):
        direction = direction + direction[around].sum(axis=1)
        yield Progress(STAGE, 1)
    return OpenFloor(walkmap, entrance, busy, left, direction)


def _distances(walkmap: WalkMap, front: Array, known: Array | float, effort: Array) -> Work[Array]:
    """Spreads the `known` distances of the spots in `front` evenly in all directions. `effort` is for a metre."""
    links, cell = walkmap.links, walkmap.build.cell
    distances, costs = np.full(len(effort) + 1, FAR), np.r_[effort * cell, np.inf]
    distances[front] = known
    rounds = 0
    while len(front):
        spots = np.unique(links[front])
        spots = spots[np.isfinite(costs[spots])]
        east, north, west, south = distances[links[spots]].T
        along_x, along_y, cost = np.minimum(east, west), np.minimum(north, south), costs[spots]
        lead = np.minimum(np.abs(along_x - along_y), cost)
        offers = np.minimum(along_x, along_y) + (lead + np.sqrt(2 * cost**2 - lead**2)) / 2
        gains = offers < distances[spots] - SETTLED * cell
        front = spots[gains]
        distances[front] = offers[gains]
        rounds += 1
        if rounds % ROUNDS_PER_SLICE == 0:
            yield Progress(STAGE, 1)
    return np.where(distances < FAR, distances, np.inf)[:-1]
