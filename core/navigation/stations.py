"""A drawn curve on a set's map: the floor under it, and where it is too near something."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Rows, direction_of, smooth, to_xy
from ..body.clearance import BodyBuild
from ..path.path import Path
from .elastic_band import WIDENING
from .walkmap import WalkMap

# Metres, for a body of adult size.
TALL = 1.3  # above which a thing is a wall or a pillar
ROUNDING = 0.35  # of the curve, in finding which way is sideways
SLACK = 0.03  # by which a body may be short of the clearance that it needs
AT_STOP = 0.5  # to each side of a stop, where no more clearance is asked for than it has
LOST = 1.0  # that a floor may rise or fall while the curve is inside something

TOO_NEAR = 0.6  # the share of its spare clearance, with less than which a curve is steered
FACING = 0.7  # the cosine within which a thing is ahead or behind, so that a step aside gains nothing


class SteeringLimits(NamedTuple):
    """What else is known of a path, in metres along it."""

    stops: Sequence[float] = ()  # which move only where the body does not fit, as the ends do
    spared: Sequence[tuple[float, float]] = ()  # stretches that are left as they are
    floor: float | None = None  # at its start; by default the one nearest to it
    holds_ends: bool = False
    half_width: float = 0  # of a crowd's way, anywhere in which it may be steered


@dataclass(frozen=True, eq=False)
class Stations(Rows):
    """Samples of a path, a cell apart."""

    distance: Array
    points: Array
    lefts: Array  # complex
    is_stop: Array
    is_held: Array  # a stop that may not move at all
    is_spared: Array


class CurveOnMap(NamedTuple):
    """How a curve lies on a walk map, with a row for each station."""

    spots: Array  # -1 where it is inside something, or over nothing
    floor: Array
    is_free: Array  # nothing is asked of it
    borders: Array
    clearance: Array
    allowed: Array  # the most clearance that is asked for, which is less near a stop
    is_trouble: Array


def sample_stations(path: Path, build: BodyBuild, limits: SteeringLimits) -> Stations:
    even = np.linspace(0, path.floor_distance[-1], 3 + int(path.floor_distance[-1] / build.cell))
    distance = np.interp(even, path.floor_distance, path.distance)
    points = path.at(distance)
    rounded = smooth(to_xy(points), ROUNDING * build.reach / build.cell, keep_slope=True)
    is_stop, is_held, is_spared = np.zeros((3, len(even)), bool)
    is_held[[0, -1]] = limits.holds_ends
    for stop in [*limits.stops, *(() if path.closed else (0, path.length))]:
        is_stop[np.abs(distance - stop).argmin()] = True
    for first, last in limits.spared:
        is_spared |= (distance >= first) & (distance <= last)
    return Stations(distance, points, 1j * direction_of(np.gradient(rounded)), is_stop, is_held, is_spared)


def trace_spots(walkmap: WalkMap, points: Array, is_spared: Array, floor: float) -> tuple[Array, Array, Array]:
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


def place_on_map(walkmap: WalkMap, stations: Stations, floor: float) -> CurveOnMap:
    build, places = walkmap.build, to_xy(stations.points)
    spots, heights, is_free = trace_spots(walkmap, stations.points, stations.is_spared, floor)
    borders, clearance = walkmap.find_nearest_borders(places, spots)
    needs = walkmap.find_least_clearance(borders)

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
    return CurveOnMap(spots, heights, is_free, borders, clearance, allowed, ~is_free & (is_near | (spots < 0)))
