"""Steers a drawn path round what it grazes, and refuses one that goes through something."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..arrays import Array, distance_to_mask, runs, to_xy, to_xyz
from ..body.clearance import BodyBuild
from ..path.path import Path
from ..path.scenery import Scenery
from ..work import Work
from .blockers import OFFER, BlockedPathError, describe_gap, describe_obstacle
from .lanes import MOST_SHIFT, Lanes
from .ledges import find_ledges
from .mapping import map_near
from .stations import SLACK, CurveOnMap, Stations, SteeringLimits, place_on_map, sample_stations, trace_spots
from .walkmap import WalkMap

# Metres, for a body of adult size.
LEAD = 3.0  # before and after a graze, within which the path may leave the curve
CLIMB = 1.5  # along the curve: a high step that it stays on for longer is not merely grazed


class SteeredPath(NamedTuple):
    path: Path
    notes: list[str]


class _TroubleSpan(NamedTuple):
    """The part of a curve about one place where it is too near something."""

    stations: Stations
    floor: float  # at its start
    is_held: list[bool]  # at each end
    furthest: float  # metres that it may move


def steer_path(
    scenery: Scenery, build: BodyBuild, path: Path, limits: SteeringLimits = SteeringLimits()
) -> Work[SteeredPath]:
    """The path steered clear, or the same path if it is clear already. Distances along it stay those of the curve.

    What moves, as a door does, is steered round if it can be, and never refused.
    """
    try:
        return (yield from _steer_round_all(scenery, build.lead_along_curve(), path, limits))
    except BlockedPathError as blocked:
        if blocked.name not in scenery.moving:
            raise
    return (yield from _steer_round_all(scenery.without(scenery.moving), build.lead_along_curve(), path, limits))


def survey_curve(
    scenery: Scenery, build: BodyBuild, path: Path, limits: SteeringLimits
) -> Work[tuple[Stations, CurveOnMap]]:
    """The path's stations, and how they lie on a map of what is near enough to be grazed."""
    stations = sample_stations(path, build, limits)
    narrow = yield from map_near(scenery, build, stations.points, build.radius + build.spare)
    return stations, place_on_map(narrow, stations, stations.points[0, 2] if limits.floor is None else limits.floor)


def _steer_round_all(scenery: Scenery, build: BodyBuild, path: Path, limits: SteeringLimits) -> Work[SteeredPath]:
    stations, track = yield from survey_curve(scenery, build, path, limits)
    if not track.is_trouble.any():
        return SteeredPath(path, [])

    furthest = max(MOST_SHIFT * build.reach, limits.half_width)
    count, lead = len(stations.distance), round(LEAD * furthest / MOST_SHIFT / build.cell)
    rows = np.arange(count)
    if path.closed:  # it runs on past its seam, so that both ends are steered alike
        rows = np.arange(-2 * lead, count + 2 * lead) % (count - 1)
    offsets, notes = np.zeros(len(rows)), []
    for first, last in runs(distance_to_mask(track.is_trouble[rows]) <= lead):
        own = rows[first:last]
        is_held = [limits.holds_ends or first > 0, limits.holds_ends or last < len(rows)]
        stretch = _TroubleSpan(stations[own], track.floor[own[0]], is_held, furthest)
        offsets[first:last], title = yield from _steer_span(scenery, build, path, stretch)
        shifts = np.abs(offsets[first:last])
        if shifts.max() > SLACK * build.scale:
            at = stations.distance[own[shifts.argmax()]]
            notes.append(f"The path was steered {shifts.max():.2f} m round {title}, at {at:.1f} m")
    if path.closed:
        offsets = offsets[2 * lead : 2 * lead + count]
    if not offsets.any():
        return SteeredPath(path, [])
    return SteeredPath(_shift_path(path, stations, offsets), list(dict.fromkeys(notes)))


def _shift_path(path: Path, stations: Stations, offsets: Array) -> Path:
    moves = offsets * stations.lefts
    if path.closed:
        moves[-1] = moves[0]
    added = stations.distance[distance_to_mask(offsets != 0) <= 1]
    distance = np.union1d(path.distance, added)
    distance = distance[np.r_[np.diff(distance) > 1e-6, True]]
    points = path.at(distance) + to_xyz(np.interp(distance, stations.distance, moves))
    return replace(path, points=points, distance=distance)


def _steer_span(scenery: Scenery, build: BodyBuild, path: Path, stretch: _TroubleSpan) -> Work[tuple[Array, str]]:
    """Metres to the left that each station of a span moves, and the title of what it moves for."""
    stations, floor, is_held, furthest = stretch
    reach = furthest + build.radius + build.spare
    for body, ledges in (yield from _list_attempts(scenery, build, stretch, reach)):
        walkmap = yield from map_near(scenery, body, stations.points, reach, ledges)
        track = place_on_map(walkmap, stations, floor)
        if not track.is_trouble.any():
            return np.zeros(len(track.spots)), ""
        lanes = Lanes.lay_out(walkmap, stations, track, furthest)
        chosen = yield from lanes.find_cheapest(is_held)
        if (worst := len(chosen)) == len(track.spots):
            worst = int(np.abs(lanes.offsets[chosen]).argmax())
            border = _find_blocking_border(walkmap, stations, track, worst)
            if not lanes.goes_through_wall(chosen, worst, border):
                return lanes.smooth_offsets(chosen, is_held), walkmap.title_of(border)
    border = _find_blocking_border(walkmap, stations, track, worst)
    near = np.flatnonzero(np.abs(np.arange(len(track.spots)) - worst) <= build.comfort / build.cell)
    row = near[track.clearance[near].argmin()]
    beside = track.borders[row]
    reason = describe_obstacle(walkmap, border) if beside < 0 else describe_gap(walkmap, beside, track.spots[row])
    message = f"There is no way along {path.name} past {stations.distance[worst]:.1f} m: {reason}. {OFFER}"
    raise BlockedPathError(message, walkmap.name_of(border))


def _list_attempts(
    scenery: Scenery, build: BodyBuild, stretch: _TroubleSpan, reach: float
) -> Work[list[tuple[BodyBuild, Array | None]]]:
    """Bodies, each with the ledges that it may take, in the order in which they are tried."""
    stations, floor, climber = stretch.stations, stretch.floor, build.allow_high_steps()
    plain = yield from map_near(scenery, build, stations.points, reach)
    spots, _, is_free = trace_spots(plain, stations.points, stations.is_spared, floor)
    is_lost = (spots < 0) & ~is_free
    if not is_lost.any():
        return [(build, None), (climber, np.zeros((0, 3)))]
    walkmap = yield from map_near(scenery, climber, stations.points, reach)
    ledges = find_ledges(walkmap, plain, stations, floor)
    climbs: list[tuple[BodyBuild, Array | None]] = [(climber, ledges.meant)]
    if len(ledges.bearable) > len(ledges.meant):
        climbs.append((climber, ledges.bearable))
    return climbs if _goes_far_up(walkmap, stretch, is_lost & ~ledges.is_passing) else [(build, None), *climbs]


def _goes_far_up(walkmap: WalkMap, stretch: _TroubleSpan, is_up: Array) -> bool:
    """Whether the curve goes far over high steps or a bank, as up a steep stair, which is not to be gone round."""
    build, stations = walkmap.build, stretch.stations
    spots, _, _ = trace_spots(walkmap, stations.points, stations.is_spared, stretch.floor)
    return any(
        np.ptp(walkmap.islands[spots[max(first - 1, 0) : last]]) == 0
        for first, last in runs(is_up)
        if (last - first) * build.cell > CLIMB * build.reach and (spots[first:last] >= 0).all()
    )


def _find_blocking_border(walkmap: WalkMap, stations: Stations, track: CurveOnMap, row: int) -> int:
    """The border that makes the trouble nearest to a station: where the curve leaves the floor, if it does."""
    first, last = min(runs(track.is_trouble), key=lambda run: max(run[0] - row, row - run[1] + 1))
    worst = first + int(track.clearance[first:last].argmin())
    if track.spots[worst] >= 0:
        return int(track.borders[worst])
    borders = walkmap.borders
    rises = walkmap.floors.height[borders.spot[:-1]] - track.floor[worst]
    return int((np.abs(borders.place[:-1] - to_xy(stations.points[worst])) + np.abs(rises)).argmin())
