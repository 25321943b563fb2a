"""Steers a drawn path round what it grazes, and refuses one that goes through something."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..arrays import Array, runs, smooth, to_xy, to_xyz, windows
from ..work import Progress, Work
from .band import HELD, WIDENING, springs
from .blockers import OFFER, Blocked, gap, obstacle
from .build import Build
from .mapping import map_near
from .path import Path
from .scenery import Scenery
from .walkmap import WalkMap

# Metres, for a body of adult size.
MOST_SHIFT = 1.4
WALL_SHIFT = 0.72  # for a thing that is tall, and cannot be passed on its other side too
TALL = 1.3
LEAD = 3.0  # before and after a graze, within which the path may leave the curve
EASE = 0.7  # about half of the length over which it does
ROUNDING = 0.35  # of the curve, in finding which way is sideways
SLACK = 0.03  # by which a body may be short of the clearance that it needs
AT_STOP = 0.5  # to each side of a stop, where no more clearance is asked for than it has
LOST = 1.0  # that a floor may rise or fall while the curve is inside something
TOO_NEAR = 0.6  # the share of its spare clearance, with less than which a curve is steered
FACING = 0.7  # the cosine within which a thing is ahead or behind, so that a step aside gains nothing
SWERVES = np.arange(-4, 5)  # lanes that may be crossed from one station to the next
SWERVING = 0.3  # what a way costs for its slope squared, beside its offset squared
CROWDING = 60.0  # and for the square of the clearance that it lacks
FIRMNESS = 1500.0  # with which the eased path is kept to its lanes
STAYING = 300.0  # and to a stop
EASINGS = 20


class Allowances(NamedTuple):
    """What else is known of a path, in metres along it."""

    stops: Sequence[float] = ()  # which move only where the body does not fit, as the ends do
    spared: Sequence[tuple[float, float]] = ()  # stretches that are left as they are
    floor: float | None = None  # at its start; by default the one nearest to it
    holds_ends: bool = False


class Steered(NamedTuple):
    path: Path
    notes: list[str]


@dataclass(frozen=True, eq=False)
class _Stations:
    """A cell apart along a path."""

    distance: Array
    points: Array
    lefts: Array  # complex
    is_stop: Array
    is_held: Array  # a stop that may not move at all
    is_spared: Array

    def __getitem__(self, rows: slice | Array) -> "_Stations":
        return _Stations(*(values[rows] for values in vars(self).values()))


class _Track(NamedTuple):
    """The curve on a map, with a row for each station."""

    spots: Array  # -1 where it is inside something, or over nothing
    floor: Array
    is_free: Array  # nothing is asked of it
    borders: Array
    clearance: Array
    allowed: Array  # the most clearance that is asked for, which is less near a stop
    is_trouble: Array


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
    stations = _stations(path, build, allowances)
    floor = stations.points[0, 2] if allowances.floor is None else allowances.floor
    narrow = yield from map_near(scenery, build, stations.points, build.radius + build.spare)
    track = _track(narrow, stations, floor)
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


def _stations(path: Path, build: Build, allowances: Allowances) -> _Stations:
    even = np.linspace(0, path.floor_distance[-1], 3 + int(path.floor_distance[-1] / build.cell))
    distance = np.interp(even, path.floor_distance, path.distance)
    points = path.at(distance)
    rounded = smooth(to_xy(points), ROUNDING * build.reach / build.cell, keep_slope=True)
    is_stop, is_held, is_spared = np.zeros((3, len(even)), bool)
    is_held[[0, -1]] = allowances.holds_ends
    for stop in [*allowances.stops, *(() if path.closed else (0, path.length))]:
        is_stop[np.abs(distance - stop).argmin()] = True
    for first, last in allowances.spared:
        is_spared |= (distance >= first) & (distance <= last)
    return _Stations(distance, points, 1j * np.exp(1j * np.angle(np.gradient(rounded))), is_stop, is_held, is_spared)


def _shifted(path: Path, stations: _Stations, offsets: Array) -> Path:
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
    return _traced(walkmap, points, np.zeros(len(points), bool), points[0, 2])[1]


def _traced(walkmap: WalkMap, points: Array, is_spared: Array, floor: float) -> tuple[Array, Array, Array]:
    """The spot under each point, the floor's height, and whether it is spared or has no ground at all."""
    floors, build = walkmap.floors, walkmap.build
    first, last = floors.columns(to_xy(points))
    is_free = is_spared | ~walkmap.has_faces(to_xy(points))
    rises = np.diff(points[:, 2], prepend=points[0, 2])
    spots, heights, known = np.full(len(first), -1, np.int64), np.zeros(len(first)), -1
    for n, (start, end) in enumerate(zip(first.tolist(), last.tolist(), strict=True)):
        if is_free[n]:
            floor, known = floor + rises[n], -1
        elif start < end:
            spot = start if end - start == 1 else start + int(np.abs(floors.height[start:end] - floor).argmin())
            rise = abs(floors.height[spot] - floor)
            is_regained = known >= 0 and spots[n - 1] < 0 and rise < LOST * build.reach
            if known < 0 or rise <= build.step or (is_regained and walkmap.islands[spot] == walkmap.islands[known]):
                spots[n], known, floor = spot, spot, float(floors.height[spot])
        heights[n] = floor
    return spots, heights, is_free


def _track(walkmap: WalkMap, stations: _Stations, floor: float) -> _Track:
    build, places = walkmap.build, to_xy(stations.points)
    spots, heights, is_free = _traced(walkmap, stations.points, stations.is_spared, floor)
    borders, clearance = walkmap.borders_near(places, spots)
    needs = walkmap.needs(borders)

    # A stop keeps its place, unless that puts an arm through something beside it.
    is_ahead = np.abs((walkmap.away_from(places, borders) * stations.lefts.conj()).imag) > FACING
    is_edge = np.convolve(is_free, [1, 1, 1], "same") > 0
    fits = (clearance > needs - SLACK * build.scale) & (walkmap.borders.top[borders] < TALL * build.scale)
    stays = is_ahead | fits | (needs < build.radius) | stations.is_held | is_edge
    kept = np.where(stays, clearance, np.maximum(clearance, needs + build.spare / 2))
    allowed = np.full(len(spots), np.inf)
    for row in np.flatnonzero((stations.is_stop | is_edge) & (spots >= 0)):
        apart = build.cell * np.abs(np.arange(len(spots)) - row)
        allowed = np.minimum(allowed, kept[row] + WIDENING * np.maximum(apart - AT_STOP * build.scale, 0))
    is_near = clearance < np.minimum(needs + TOO_NEAR * build.spare, allowed - SLACK * build.scale)
    return _Track(spots, heights, is_free, borders, clearance, allowed, ~is_free & (is_near | (spots < 0)))


def _round(
    scenery: Scenery, build: Build, path: Path, stations: _Stations, floor: float, is_held: list[bool]
) -> Work[tuple[Array, str]]:
    """How far to the left each station moves, and for what. With no way round a ledge or a bank, it is climbed."""
    for body in (build, build.straining()):
        reach = MOST_SHIFT * build.reach + build.radius + build.spare
        walkmap = yield from map_near(scenery, body, stations.points, reach)
        track = _track(walkmap, stations, floor)
        if not track.is_trouble.any():
            return np.zeros(len(track.spots)), ""
        lanes = _Lanes.beside(walkmap, stations, track)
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


def _culprit(walkmap: WalkMap, stations: _Stations, track: _Track, row: int) -> int:
    """The border that makes the trouble nearest to a station: where the curve leaves the floor, if it does."""
    troubles = runs(track.is_trouble)
    first, last = min(troubles, key=lambda run: max(run[0] - row, row - run[1] + 1))
    worst = first + int(track.clearance[first:last].argmin())
    if track.spots[worst] >= 0:
        return int(track.borders[worst])
    borders = walkmap.borders
    rises = walkmap.floors.height[borders.spot[:-1]] - track.floor[worst]
    return int((np.abs(borders.place[:-1] - to_xy(stations.points[worst])) + np.abs(rises)).argmin())


@dataclass(frozen=True, eq=False)
class _Lanes:
    """Lines beside the curve. Its grids are (stations, lanes)."""

    walkmap: WalkMap
    stations: _Stations
    offsets: Array  # metres to the left
    heights: Array
    islands: Array
    is_open: Array
    lack: Array  # metres of clearance; below zero there is some to spare

    @staticmethod
    def beside(walkmap: WalkMap, stations: _Stations, track: _Track) -> "_Lanes":
        build = walkmap.build
        most = round(MOST_SHIFT * build.reach / (build.cell / 2))
        offsets = np.arange(-most, most + 1) * build.cell / 2
        places = to_xy(stations.points)[:, None] + stations.lefts[:, None] * offsets
        spots = walkmap.spots_at(to_xyz(places, track.floor[:, None]).reshape(-1, 3), build.height / 2)
        borders, clearance = (each.reshape(places.shape) for each in walkmap.borders_near(places.ravel(), spots))
        spots, needs, allowed = spots.reshape(places.shape), walkmap.needs(borders), track.allowed[:, None]
        is_open = (spots >= 0) & (clearance >= np.minimum(needs, allowed) - SLACK * build.scale)
        lack = np.minimum(needs + build.spare, allowed) - clearance
        heights = walkmap.floors.heights_of(spots)
        is_open[track.is_free], lack[track.is_free], heights[track.is_free] = offsets == 0, 0, np.nan
        return _Lanes(walkmap, stations, offsets, heights, np.r_[walkmap.islands, -1][spots], is_open, lack)

    def cheapest(self, is_held: list[bool]) -> Work[Array]:
        """The lane at each station. With no way through, it has only as many as are reached."""
        build, lanes = self.walkmap.build, np.arange(len(self.offsets))
        costs = np.where(self.is_open, self.offsets**2 + CROWDING * np.maximum(self.lack, 0) ** 2, np.inf)
        for row, held in zip((0, -1), is_held, strict=True):
            if held or self.stations.is_stop[row]:
                costs[row, np.abs(self.offsets) > (0 if held else build.comfort)] = np.inf
        sources = np.clip(lanes[:, None] + SWERVES, 0, len(lanes) - 1)
        swerving = SWERVING * (SWERVES / 2 * build.reach) ** 2
        total, came_from = costs[0], []
        for row in range(1, len(costs)):
            rises = np.abs(self.heights[row, :, None] - self.heights[row - 1, sources])
            is_parted = self.islands[row, :, None] != self.islands[row - 1, sources]
            is_jump = (rises > build.step) | (is_parted & np.isfinite(rises))
            offers = np.where(is_jump, np.inf, total[sources] + swerving)
            came_from.append(sources[lanes, offers.argmin(axis=1)])
            total = offers.min(axis=1) + costs[row]
            if total.min() == np.inf:
                return np.zeros(row, np.int64)
            if row % 1000 == 0:
                yield Progress("Steering", row / len(costs))
        chosen = [int(total.argmin())]
        for before in reversed(came_from):
            chosen.append(before[chosen[-1]])
        return np.array(chosen[::-1])

    def goes_through_wall(self, chosen: Array, row: int, border: int) -> bool:
        """Whether the shift at a station is more than a graze. A pillar, unlike a wall, has a way on both sides."""
        build, shift = self.walkmap.build, self.offsets[chosen[row]]
        is_tall = self.walkmap.borders.top[border] > TALL * build.scale
        near = round(build.comfort / build.cell)
        other_side = self.is_open[max(row - near, 0) : row + near + 1, self.offsets * shift < 0]
        is_far = abs(shift) - build.radius > (WALL_SHIFT - Build.adult().radius) * build.reach
        return bool(is_tall and is_far and not other_side.any(axis=1).all())

    def eased(self, chosen: Array, is_held: list[bool]) -> Array:
        """The smoothest offsets that keep as clear as the chosen lanes do."""
        build, rows, lanes = self.walkmap.build, np.arange(len(chosen)), np.arange(len(self.offsets))
        is_shut = ~self.is_open | (self.lack > np.maximum(self.lack[rows, chosen], 0)[:, None] + 1e-9)
        least = self.offsets[np.where(is_shut & (lanes < chosen[:, None]), lanes, -1).max(axis=1) + 1]
        most = self.offsets[np.where(is_shut & (lanes > chosen[:, None]), lanes, len(lanes)).min(axis=1) - 1]
        holds = np.where(self.stations.is_stop & (least <= 0) & (most >= 0), STAYING * FIRMNESS, 1.0)
        holds[[0, -1]] = np.where(is_held, HELD * FIRMNESS, holds[[0, -1]])
        ease = EASE * build.reach / build.cell
        ties = np.full(len(rows) - 1, ease**2)
        offsets = np.zeros(len(rows))
        for limit in np.geomspace(1, FIRMNESS, EASINGS):  # ever more firmly, where it has left them
            within = np.clip(offsets, least, most)
            firmness = limit * (within != offsets)
            offsets = springs(holds + firmness, ties, ease**4, firmness * within)
        return np.clip(offsets, least - build.cell / 4, most + build.cell / 4)
