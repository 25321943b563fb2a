"""Timed routes in the footsteps of someone whose way is known."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ...arrays import (
    Array,
    Z,
    derivative,
    ease_around,
    interpolate,
    look_up,
    norm,
    running_length,
    runs,
    smooth,
    to_xy,
    to_xyz,
    unit,
)
from ...body.clearance import BodyBuild, Bulk
from ...body.speeds import STANDING_SPEED
from ...errors import StridepathError
from ...navigation.blockers import BlockedPathError
from ...path.ground import Ground
from ...path.path import Path, make_path
from ...path.penetration import name_things_crossed
from ...path.scenery import Scenery
from ...path.stairs import find_stride_scales
from ...request.route import Route
from ...request.shot import Clock, Shot
from ...take.clearing import keep_clear
from ...take.course import TOO_FAST
from ...work import Work
from .formation import fall_in, first_bump, least_in_file
from .members import Member, stride_shares
from .queueing import line_up

SWAY_SMOOTHING = 0.25  # seconds
REACTION = 0.2  # seconds, of smoothing likewise, by which a follower is gentler than its leader
SHORTEST_WAY = 0.5  # metres, for a body of adult size; a smaller move is a shift of weight
SETTING_OFF = 1.0  # metres, likewise, that tell which way a leader comes from
CORNER = 0.25  # metres, likewise, of smoothing where followers turn into its way
CORNER_SAMPLES = 4  # in that length
MOUTH = 1.2  # metres, likewise, between the way out and the way back, at which an excursion begins and ends
LONGEST_EXCURSION = 4.0  # metres, likewise, each way
KNEES = 0.4  # metres, likewise, over the floor
ROUNDABOUT = 1.5  # times the way straight across, which is more than a square corner makes it
CATCHING_UP = 1.2  # times the leader's speed at the same place, or the follower's own
FLAT_OUT = 0.85 * TOO_FAST  # times its fastest clips'


@dataclass(frozen=True, eq=False)
class LeaderTrail:
    """A leader's way. It begins behind the leader, where the last follower does."""

    leader: Route  # with evenly spaced times
    bulks: Sequence[Bulk]  # the leader's, then each follower's
    gaps: Array  # metres before each follower
    path: Path
    distance: Array  # of the leader along it, at each of its times


def trail_of(
    leader: Route, bulks: Sequence[Bulk], gap: float, scenery: Scenery | None, build: BodyBuild
) -> Work[LeaderTrail]:
    """The followers, of whom `build` is the largest, line up where the scenery has room for them."""
    rate, size = 1 / (leader.times[1] - leader.times[0]), bulks[0].size
    points = smooth(leader.points, SWAY_SMOOTHING * rate, keep_slope=True)
    is_moving = np.abs(derivative(to_xy(points), rate)) > STANDING_SPEED * size
    for first, last in runs(is_moving):
        is_moving[first:last] = np.abs(to_xy(points[first:last] - points[first])).max() > SHORTEST_WAY * size
    if not is_moving.any():
        raise StridepathError(f"{leader.name!r} goes nowhere, so there is no following it. Animate it first")
    points, corners = _leave_out_excursions(points, np.flatnonzero(is_moving), scenery, size)
    covered = running_length(points)
    gaps = np.array([max(gap, least_in_file(*pair)) for pair in pairwise(bulks)])
    onward = to_xy(points[min(np.searchsorted(covered, SETTING_OFF * size), len(points) - 1)] - points[0])
    backward, length = float(np.angle(-onward)), float(gaps.sum())
    line = yield from line_up(scenery, build, points[covered <= length], backward, length)
    if line is None:
        raise StridepathError(
            f"There is no room behind or beside {leader.name!r} for its followers to start in, which takes "
            f"{length:.1f} m of floor. Start it further from the wall or the edge, or follow it from a later frame"
        )
    path = make_path(np.r_[line[:0:-1], points], f"the way of {leader.name!r}")
    joined = path.length - covered[-1]
    distance = joined + interpolate(covered, np.cumsum(is_moving) - 1.0)
    path = _round_corners(path, joined + covered[[0, *corners]], CORNER * build.scale)
    return LeaderTrail(leader, bulks, gaps, path, distance)


def _leave_out_excursions(track: Array, moving: Array, scenery: Scenery | None, size: float) -> tuple[Array, list[int]]:
    """The `moving` rows of a track less its trips aside and back, as to a seat, and which rows begin and end those.

    A trip has a stand in it. Through a trip the way keeps to where that began.
    """
    points, corners, reach = track[moving], [], np.linspace(0, LONGEST_EXCURSION * size, 100)
    for row in np.flatnonzero(np.diff(moving) > 1):
        aside = np.abs(to_xy(track[moving[row] : moving[row + 1]] - track[moving[row]])).max()
        covered = running_length(points)
        out, back = (look_up(covered[row] + side * reach, covered, points) for side in (-1, 1))
        half = reach[np.argmax(norm(out - back) > MOUTH * size)]
        first, last = np.minimum(np.searchsorted(covered, covered[row] + np.array([-half, half])), len(points) - 1)
        across, knees = points[last] - points[first], points[[first, last]] + KNEES * size * Z
        is_trip = (
            covered[last] - covered[first] + 2 * aside > ROUNDABOUT * norm(across) and abs(across[2]) < KNEES * size
        )
        if is_trip and not name_things_crossed(scenery, knees[:1], knees[1:], size):
            points[first:last] = points[first]
            corners += [first, last]
    return points, corners


def _round_corners(path: Path, at: Array, sigma: float) -> Path:
    """The path with any corner smoothed that it has at these distances. Distances along it stay as they are."""
    distance = np.linspace(0, path.length, 2 + int(CORNER_SAMPLES * path.length / sigma))
    points, samples = path.at(distance), sigma / distance[1]
    near = ease_around(np.abs(distance[:, None] - at).min(axis=1) < sigma, 2 * samples)
    moves = near * to_xy(smooth(points, samples, keep_slope=True) - points)
    return replace(path, points=points + to_xyz(moves), distance=distance)


def routes_behind(
    trail: LeaderTrail, members: Sequence[Member], ground: Ground, label: str | None, zero: Clock
) -> list[Route]:
    """Each follows the one before. One that cannot keep up drops back, and catches up when it can."""
    times, ahead, routes = trail.leader.times, trail.distance, []
    for member, gap, stride in zip(members, trail.gaps, stride_shares(members), strict=True):
        ahead = _keep_up(member, ahead - gap, trail, ground, label)
        points = trail.path.at(ahead)
        points[:, 2] = ground.along(ahead)
        labels = (label,) * len(times) if label else ()
        routes.append(Route(member.name, times, points, labels, stride=stride))
    everyone = [trail.leader, *routes]
    if bump := first_bump(np.array([route.points for route in everyone]), trail.bulks):
        row, one, other = bump
        raise StridepathError(
            f"{everyone[one].name!r} would turn back into {everyone[other].name!r} on frame "
            f"{zero.frame_start + round(times[row] * zero.fps)}. Follow only through the frames before, "
            "or widen the turn"
        )
    return routes


def fall_in_behind(
    trail: LeaderTrail, route: Route, start: complex, member: Member, shot_along: Callable[[Path], Shot]
) -> Work[Route]:
    """The route from where the follower is already: round its leader if need be, or ahead if there is no room to pass.

    It is as it was if both are blocked.
    """
    path, size, onward = trail.path, member.performer.size, trail.distance - trail.distance[0]
    both = np.array([path.at(trail.distance), route.points])
    ways = [fall_in(both, np.array([np.nan, start]), onward, onward[-1], size, pivot=slice(1))[1]]
    ahead = onward + path.nearest(to_xyz(start, both[0, 0, 2]), trail.distance[0])
    beyond = unit(path.points[-1] - path.at(path.length - SETTING_OFF * size))
    ways.append(path.at(ahead) + np.maximum(ahead - path.length, 0)[:, None] * beyond)
    for way in ways:
        try:
            cleared, _ = yield from keep_clear(member.performer.body, shot_along(make_path(way)), member.build)
        except BlockedPathError:
            continue
        points = cleared.path.at(running_length(way))
        if not first_bump(np.array([both[0], points]), [trail.bulks[0], member.bulk([None])]):
            return replace(route, points=points)
    return route


def _keep_up(member: Member, wanted: Array, trail: LeaderTrail, ground: Ground, label: str | None) -> Array:
    """A follower's distance along the trail at each time: the `wanted` one, as far as its speed allows."""
    performer, gait = member.performer, member.gait(label)
    gaits, times = performer.library.gaits, trail.leader.times
    climbing = find_stride_scales(trail.path, ground, performer.body, gaits[gait].step_length * performer.ratio)
    share = 1.0 if climbing is None else np.interp(trail.distance, climbing.distance, np.minimum(climbing.share, 1))
    leading = smooth(norm(np.gradient(trail.leader.points, times, axis=0)), SWAY_SMOOTHING / (times[1] - times[0]))
    speeds = CATCHING_UP * np.maximum(leading, share * member.speed(label))
    fastest = gaits[member.gait(label or "run")].fast * performer.ratio
    speeds = np.minimum(speeds, FLAT_OUT * fastest)
    tick, distance = times[1] - times[0], [float(wanted[0])]
    for goal in wanted[1:].tolist():
        distance.append(min(goal, distance[-1] + float(np.interp(distance[-1], trail.distance, speeds)) * tick))
    return smooth(np.array(distance), REACTION / tick, keep_slope=True)
