"""Finds the way that a person would take through a set."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from ..arrays import TINY, Array, norm, to_xy, to_xyz, unit
from ..body.clearance import BodyBuild
from ..errors import StridepathError
from ..path.scenery import Scenery
from ..work import Progress, Work
from .blockers import describe_separation, format_point
from .elastic_band import relax_band
from .mapping import MOST_CELLS, build_walk_map, check_size
from .posts import Post, add_posts
from .search import CLIMBING, NavGraph, build_nav_graph
from .tiles import SIDE, Tiles
from .walkmap import SIDES, WalkMap

WHOLE_SET = 700_000  # cells: a set that has no more is mapped whole, once for all its routes
NEARLY_SHORTEST = 1.3  # times the least that a way outside the map could be, for which none is looked for
SHORTEST_STRAIGHT = 8  # points
TIGHT = 10  # cells of open floor: the most that one step of a way that was found is reckoned to cost
WIDER = 3  # times as far from the stops that the next map reaches
DOUBLING_BACK = -0.4  # the cosine of a turn at a stop, below which it is made on the spot
# Metres, for a body of adult size.
FIRST_REACH = 8.0
HOVER = 0.6  # that a stop may be off its floor
NUDGE = 0.5  # and be moved, to where the body fits
SAME_STOP = 0.1
HEADING = 1.0  # over which the way into a stop is taken


def find_way(
    scenery: Scenery, build: BodyBuild, stops: Array, exactly: bool = False, posts: Sequence[Post] = ()
) -> Work[Array]:
    """A smooth line of (n, 3) points on the floor, through (k, 3) stops. A height of NaN is the nearest floor's.

    A stop that is too near an obstacle is moved out, unless the line is to end `exactly`. It goes round `posts`.
    """
    stops = np.array(stops, float)
    network, legs = yield from _search_legs(scenery, build, stops, posts)
    if exactly:
        legs[0][0, :2], legs[-1][-1, :2] = stops[0, :2], stops[-1, :2]
    lines = []
    for run in _split_at_reversals([_pull_string(network, leg) for leg in legs], build):
        lines.append((yield from relax_band(network.walkmap, run)))
    return np.concatenate([lines[0][:1], *(line[1:] for line in lines)])


def grow_search_windows(
    scenery: Scenery, build: BodyBuild, places: Array, least: float = 0
) -> Iterator[tuple[Tiles, float]]:
    """Tiles over ever more of the set about a complex polyline, each with how far from it they reach."""
    low, high = to_xy(scenery.bounds) + np.array([-1, 1]) * (1 + 1j) * build.cell
    size = high - low
    whole = (size.real / build.cell + SIDE) * (size.imag / build.cell + SIDE)
    reach, length = max(FIRST_REACH * build.reach, least), np.abs(np.diff(places)).sum()

    def count_cells() -> float:
        return 2 * reach * (length + 2 * reach) / build.cell**2

    check_size(min(whole, count_cells()), build)
    while whole > max(WHOLE_SET, count_cells()) and count_cells() <= MOST_CELLS:
        yield Tiles.near(places, reach, build.cell), reach
        reach *= WIDER
    if whole <= MOST_CELLS:
        yield Tiles.over(np.array([low]), np.array([high]), build.cell), np.inf


def load_nav_graph(scenery: Scenery, build: BodyBuild, tiles: Tiles) -> Work[NavGraph]:
    key = ("network", build, tiles.keys.tobytes())
    return scenery.get_cached(key) or scenery.cache(
        key, (yield from build_nav_graph((yield from build_walk_map(scenery, build, tiles))))
    )


def _search_legs(
    scenery: Scenery, build: BodyBuild, stops: Array, posts: Sequence[Post]
) -> Work[tuple[NavGraph, list[Array]]]:
    """The graph that was searched, and a line of (n, 3) points from each stop to the next, spot by spot."""
    titles, found = name_stops(len(stops)), None
    for tiles, reach in grow_search_windows(scenery, build, to_xy(stops)):
        for body in (build, build.allow_high_steps()):
            network = yield from load_nav_graph(scenery, body, tiles)
            if posts:
                network = yield from build_nav_graph(add_posts(network.walkmap, posts))
            points, spots = place_stops(network, stops, titles)
            legs = []
            for start, goal in pairwise(spots):
                legs.append(network.find_spots_between(start, goal))
                yield Progress("Finding the way", 0)
            if all(map(len, legs)):
                break
        floors = network.walkmap.floors
        if all(map(len, legs)):
            lines = [to_xyz(floors.place[leg], floors.height[leg]) for leg in legs]
            lines = [np.r_[points[n : n + 1], line[1:-1], points[n + 1 : n + 2]] for n, line in enumerate(lines)]
            found = network, [line for line in lines if norm(line[-1] - line[0]) > SAME_STOP * build.scale]
            # One that leaves this map cannot be much shorter than one that goes out to its rim and back.
            direct = np.abs(np.diff(to_xy(points)))
            lengths = [np.abs(np.diff(to_xy(line[:: SIDE // 2]))).sum() for line in lines]
            if (lengths <= NEARLY_SHORTEST * np.hypot(direct, 2 * reach)).all():
                break
        else:
            n = [len(leg) for leg in legs].index(0)
            if not all(reaches_rim(network.walkmap, spot) for spot in spots[n : n + 2]):
                break
    if found and not found[1]:
        raise StridepathError(f"The goal is where the start is, at {format_point(points[0])}. Move one of them")
    if found:
        return found
    reason = yield from describe_separation(network, spots[n], spots[n + 1])
    raise StridepathError(f"There is no way from {titles[n]} to {titles[n + 1]}: {reason}")


def reaches_rim(walkmap: WalkMap, spot: int) -> bool:
    """Whether the floor that a spot is on goes on past the map."""
    floors, spots = walkmap.floors, walkmap.borders.spot[:-1]
    places = floors.place[spots[walkmap.islands[spots] == walkmap.islands[spot]]]
    return any((floors.tiles.cells_at(places + side * walkmap.build.cell) < 0).any() for side in SIDES)


def name_stops(count: int) -> list[str]:
    return ["the start", *(f"via point {n}" for n in range(1, count - 1)), "the goal"]


def place_stops(network: NavGraph, stops: Array, titles: Sequence[str]) -> tuple[Array, list[int]]:
    """Each stop on its floor, moved out from any obstacle that it is too near, and its spot."""
    floors, build = network.walkmap.floors, network.walkmap.build
    most = round((build.radius + NUDGE * build.scale) / build.cell)
    square = (np.arange(-most, most + 1)[:, None] + 1j * np.arange(-most, most + 1)).ravel()
    offsets = build.cell * square[np.argsort(np.abs(square), kind="stable")]
    points: list[Array] = []
    spots = []
    for n, stop in enumerate(stops):
        place, height = complex(to_xy(stop)), stop[2]
        if np.isnan(height):
            level = np.array([points[-1][2] if points else 0.0])
            height = np.r_[floors.heights_of(floors.nearest(np.array([place]), level)), level]
            height = height[np.isfinite(height)][0]
        around = floors.nearest(place + offsets, np.full(len(offsets), height))
        off_floor = np.abs(floors.heights_of(around) - height)
        is_near = (off_floor <= HOVER * build.reach) & (np.abs(offsets) <= most * build.cell)
        # Beside a wall, its cell has no floor. Further in, it is inside the thing or over nothing.
        beside = np.flatnonzero(is_near & (np.abs(offsets) < 1.5 * build.cell))
        point = to_xyz(place, height)
        subject = f"{titles[n].capitalize()}, at {format_point(point)},"
        if len(beside):
            own = around[beside[np.argmin(off_floor[beside] + np.abs(offsets[beside]))]]
            _check_outside(network.walkmap, subject, point, own)
            is_near &= (network.room[around] >= 0) & (network.walkmap.islands[around] == network.walkmap.islands[own])
            is_near &= np.abs(floors.height[around] - floors.height[own]) <= build.stair + np.abs(offsets) / 2
        if not (len(beside) and is_near.any()):
            raise StridepathError(_explain_no_footing(network.walkmap, subject, point, around[0]))
        best = int(is_near.argmax())
        points.append(to_xyz(place + offsets[best], floors.height[around[best]]))
        spots.append(int(around[best]))
    return np.array(points), spots


def _check_outside(walkmap: WalkMap, subject: str, point: Array, spot: int) -> None:
    """Refuses a point that is inside the obstacle nearest to the spot beside it."""
    border = walkmap.nearest_border[spot]
    if walkmap.borders.top[border] > 0:
        face = walkmap.borders.place[border]
        depth = ((face - to_xy(point)) * np.exp(-1j * np.angle(walkmap.floors.place[spot] - face))).real
        if depth > walkmap.build.cell / 4 and walkmap.spots_at(point[None])[0] < 0:
            raise StridepathError(f"{subject} is inside {walkmap.title_of(border)}. Move it into the open")


def _explain_no_footing(walkmap: WalkMap, subject: str, point: Array, spot: int) -> str:
    if spot < 0:
        return f"{subject} has no floor under it that can be stood on. Move it onto the ground"
    rise, name = walkmap.floors.height[spot] - point[2], walkmap.title_under(spot)
    if rise < -HOVER * walkmap.build.reach:
        return f"{subject} is in mid-air, {-rise:.2f} m above {name}. Move it onto a floor"
    if rise > HOVER * walkmap.build.reach:
        return f"{subject} is inside or under {name}, whose top is {rise:.2f} m higher. Move it onto a floor"
    border = walkmap.nearest_border[spot]
    if walkmap.borders.top[border] > 0 and walkmap.title_of(border) == name:
        return f"{subject} is inside {name}, or has no room there for this character. Move it into the open"
    beside = f", beside {walkmap.title_of(border)}" if walkmap.borders.top[border] > 0 else ""
    return f"{subject} has no room for this character to stand, on {name}{beside}. Move it into the open"


def _pull_string(network: NavGraph, line: Array) -> Array:
    """The line with each stretch made straight where that costs no more. The others are split, and tried again."""
    cell = network.walkmap.build.cell
    line = line[np.r_[0 : len(line) - 1 : 2, -1]]  # which makes diagonals of its zigzags
    spent = np.r_[0, np.cumsum(np.minimum(_measure_step_costs(network, line), TIGHT * cell))]
    parts, pending = {}, [(0, len(line) - 1)]
    while pending:
        straights = [_sample_straight_line(line[first], line[last], cell) for first, last in pending]
        starts = np.cumsum([0, *map(len, straights)])
        costs = np.r_[_measure_step_costs(network, np.concatenate(straights)), 0]
        costs[starts[1:] - 1] = 0
        tried, pending = zip(pending, straights, np.add.reduceat(costs, starts[:-1]), strict=True), []
        for (first, last), straight, cost in tried:
            if last - first < SHORTEST_STRAIGHT:
                parts[first] = line[first:last]
            elif len(straight) > 2 and cost < spent[last] - spent[first]:
                parts[first] = straight[:-1]
            else:
                quarter = (last - first) // 4
                off = norm(line[first : last + 1] - np.linspace(line[first], line[last], last - first + 1))
                split = first + quarter + int(off[quarter:-quarter].argmax())
                pending += [(first, split), (split, last)]
    return np.concatenate([*(parts[first] for first in sorted(parts)), line[-1:]])


def _sample_straight_line(start: Array, end: Array, spacing: float) -> Array:
    return np.linspace(start, end, 2 + int(abs(to_xy(end - start)) / spacing))


def _measure_step_costs(network: NavGraph, points: Array) -> Array:
    """The cost of each step from one point to the next, which is infinite where the body cannot take it."""
    walkmap = network.walkmap
    spots = walkmap.spots_at(points, walkmap.build.height / 2)
    climbs = np.abs(np.diff(walkmap.floors.heights_of(spots)))
    costs = (np.abs(np.diff(to_xy(points))) + TINY) * network.effort[spots[1:]] + CLIMBING * climbs
    return np.where(climbs <= walkmap.build.step, costs, np.inf)


def _split_at_reversals(legs: list[Array], build: BodyBuild) -> list[list[Array]]:
    """The legs, parted at the stops where the way doubles back."""
    runs, ahead = [[legs[0]]], round(HEADING * build.reach / build.cell)
    for before, after in pairwise(legs):
        arrives, leaves = unit(before[-1] - before[-ahead:][0]), unit(after[:ahead][-1] - after[0])
        if (arrives * leaves).sum() < DOUBLING_BACK:
            runs.append([])
        runs[-1].append(after)
    return runs
