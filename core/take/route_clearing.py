"""Leads a timed route round what is in its way in a set. It keeps its times."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Array, look_up, running_length, runs, to_xy, to_xyz
from ..body.clearance import BodyBuild
from ..body.speeds import STANDING_SPEED
from ..errors import StridepathError
from ..navigation.blockers import BlockedPathError
from ..navigation.steering import SteeringLimits, steer_path, survey_curve
from ..navigation.wayfinding import find_way
from ..path.path import make_path
from ..path.scenery import Scenery
from ..request.route import Route
from ..work import Work
from .course import SHORTEST_STAND, goes_nowhere

SAMPLES = 10  # a second, of a route that is moved
# Metres before and after an obstacle, for a body of adult size, that a detour may take.
LEADS = np.array([1.5, 4.0, 12.0, np.inf])
HURRY = 1.25  # times the length that it replaces, past which a detour is begun sooner


def clear_route(
    scenery: Scenery, build: BodyBuild, route: Route, floor: float, jumped: Sequence[tuple[float, float]] = ()
) -> Work[tuple[Route, list[str]]]:
    """The same route if it is clear, and notes of where it was moved. `floor` is the height under its start.

    What is in its `jumped` spans is not in its way.
    """
    if goes_nowhere(route.points, build.scale):
        return route, []
    times = np.union1d(route.times, np.arange(route.times[0], route.times[-1], 1 / SAMPLES))
    times = times[np.r_[np.diff(times) > 1e-6, True]]
    points = route.at(times)
    path = make_path(route.points, f"the route of {route.name!r}")
    distance = np.interp(times, route.times, route.distance)
    stands = _find_stands(times, distance, build)
    limits = SteeringLimits([distance[first] for first, _ in stands], jumped, floor)
    try:
        steered, notes = yield from steer_path(scenery, build, path, limits)
        if steered is path:
            return route, []
        points = steered.at(distance)
    except BlockedPathError as blocked:
        stations, track = yield from survey_curve(scenery, build.lead_along_curve(), path, limits)
        on_floor = to_xyz(to_xy(points), np.interp(distance, stations.distance, track.floor))
        troubles = [stations.distance[[first, last - 1]] for first, last in runs(track.is_trouble)]
        try:
            places = yield from _detour(scenery.without(scenery.moving), build, on_floor, distance, stands, troubles)
        except StridepathError as error:
            raise StridepathError(f"The route of {route.name!r} runs into {blocked.name!r}. {error}") from None
        shift = np.abs(places - to_xy(points)).max()
        points, notes = to_xyz(places, points[:, 2]), [f"The route was led {shift:.2f} m round {blocked.name!r}"]
    return route.reroute(times, points), notes


def _find_stands(times: Array, distance: Array, build: BodyBuild) -> list[tuple[int, int]]:
    """The first and the last row of each stand of a route."""
    is_still = np.diff(distance) < STANDING_SPEED * build.scale * np.diff(times)
    return [(first, last) for first, last in runs(is_still) if times[last] - times[first] >= SHORTEST_STAND]


def _detour(
    scenery: Scenery,
    build: BodyBuild,
    points: Array,
    distance: Array,
    stands: list[tuple[int, int]],
    troubles: list[Array],
) -> Work[Array]:
    """Complex places in place of the (n, 3) points, with a way found round each span of `distance` in `troubles`.

    Each move between two stands is mended by itself. A stand that is too near something goes where its ways end.
    """
    places = to_xy(points)
    edges = [0, *(row for stand in stands for row in stand), len(points) - 1]
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        rows = slice(start, end + 1)
        own = [span for span in troubles if span[0] <= distance[end] and span[1] >= distance[start]]
        if own and distance[end] - distance[start] > build.radius:
            places[rows] = yield from _detour_move(scenery, build, points[rows], distance[rows], own)
    for first, last in stands:
        moved = places[[first, last]] - to_xy(points[[first, last]])
        places[first : last + 1] = to_xy(points[first : last + 1]) + moved[np.abs(moved).argmax()]
    return places


def _detour_move(
    scenery: Scenery, build: BodyBuild, points: Array, distance: Array, troubles: list[Array]
) -> Work[Array]:
    """The complex places of one move, led round its troubles. A long way round takes more of it, to save hurrying."""
    for lead in LEADS * build.reach:
        is_near = np.any([(distance >= low - lead) & (distance <= high + lead) for low, high in troubles], axis=0)
        places, hurry = to_xy(points), 1.0
        for first, last in runs(is_near):
            way = yield from find_way(scenery, build, points[[first, last - 1]])
            along, covered = distance[first:last] - distance[first], running_length(way)
            places[first:last] = to_xy(look_up(along / along[-1], covered / covered[-1], way))
            hurry = max(hurry, covered[-1] / along[-1])
        if hurry <= HURRY or is_near.all():
            break
    return places
