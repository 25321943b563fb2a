"""Reads a timed route as a course: where it stands, and in which gait it goes."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..arrays import Array, constant_runs, derivative, interpolate, running_length, runs, sliding_windows, smooth, to_xy
from ..body.speeds import STANDING_SPEED, WALKING_PACE
from ..clips.frames import RATE
from ..clips.labels import RUN, WALK
from ..errors import StridepathError
from ..library.library import MotionLibrary
from ..request.cues import PlacedCue
from ..request.route import Route
from ..request.waypoints import SAME_PLACE
from .performer import Performer

# Lengths are for a body of adult size.
NOWHERE = 0.05  # metres; a route that is shorter only stands
CREEPING = 0.2  # of a walk's speed, under which it would be in slow motion
SHORTEST_STAND = 0.8  # seconds; a shorter halt is only a slowing
SHORTEST_END_STAND = 0.1  # likewise at either end, and where a cue asks for a stop
SHORTEST_WAY = 0.5  # metres between two stands
SHUFFLE = 0.3  # metres that a route creeps before its walker catches up
SHUFFLE_FRAMES = 24
SHUFFLE_PERIOD = 30  # frames, at least, from one to the next
SHORTEST_GAIT = 1.5  # seconds
BRISK = 1.2  # times the fastest walk that is still walked
SLOW_RUN = 2.5  # m/s at which a run can be, whatever the library's are
TOO_FAST = 1.6  # times the library's fastest
BREAKS_INTO_RUN = 0.93  # of the fastest that a walk can be made to go
STANDING_LABELS = {"", "idle", "stand", "standing"}  # which the route's own speed settles


class Course(NamedTuple):
    """A route at the library's rate."""

    times: Array
    points: Array
    speed: Array
    stands: Array
    shuffles: Array  # between two stands, where the route creeps
    gaits: Array


def read_course(performer: Performer, route: Route, times: Array) -> Course:
    """The route at these evenly spaced times. Raises if it is faster than the clips can be made to go."""
    rows = np.interp(times, route.times, np.arange(len(route.times)))
    points = smooth(interpolate(route.points, rows), 0.1 * RATE, keep_slope=True)
    speed = np.abs(derivative(smooth(to_xy(points), 0.2 * RATE, keep_slope=True), RATE))
    stands = np.zeros(len(times), bool)
    if len(performer.library.stands):
        is_asked = _find_asked_stops(route, times, performer.size)
        stands = _find_stands(
            to_xy(points), _is_too_slow(performer, points, speed) | is_asked, is_asked, performer.size
        )
    shuffles = np.zeros(len(times), bool)
    for first, last in runs(stands):
        points[first:last], shuffles[first:last] = _stop_and_go(points[first:last], performer.size)

    gaits = _choose_gaits(performer.library, speed / performer.ratio)
    is_free = np.ones(len(times), bool)  # to choose its gait
    for name in set(route.labels) - STANDING_LABELS:
        is_named = np.array(route.labels)[rows.astype(np.int64)] == name
        gaits[is_named], is_free[is_named] = performer.library.find_gait(name), False
    settled = _settle_gaits(gaits, stands, is_needed=np.zeros(len(times), bool))
    is_hurried = _smooth_speed(speed) > BREAKS_INTO_RUN * _find_speed_limits(performer, settled)
    is_hurried = sliding_windows(is_hurried, round(SHORTEST_GAIT * RATE / 2)).any(axis=1)
    if performer.library.find_gait(None) == WALK and RUN in performer.library.gaits:
        gaits[is_free] = RUN
    gaits = _settle_gaits(np.where(is_hurried, gaits, settled), stands, is_hurried & (gaits != settled))
    course = Course(times, points, speed, stands & ~shuffles, shuffles, gaits)
    _check_speed(performer, course, route.name)
    return course


def goes_nowhere(points: Array, size: float) -> bool:
    """Whether one who follows these (n, 3) points only stands."""
    return bool(running_length(to_xy(points))[-1] < NOWHERE * size)


def _find_asked_stops(route: Route, times: Array, size: float) -> Array:
    """The rows in which the route lingers at the place of one of its cues."""
    stops = np.array([cue.at for cue in route.cues if isinstance(cue, PlacedCue)])
    covered = np.interp(times, route.times, route.distance)
    is_there = np.abs(covered[:, None] - stops) < SAME_PLACE * size
    return is_there[:, is_there.sum(axis=0) > 2 * SHORTEST_END_STAND * RATE].any(axis=1)


def _is_too_slow(performer: Performer, points: Array, speed: Array) -> Array:
    """Where it is still, or creeps for a while at less than the shortest strides would make. A climb is no creep."""
    library = performer.library
    is_slow = speed < STANDING_SPEED * performer.size
    usual = library.gaits[library.find_gait(None)].speed * performer.ratio
    slowest_walk = CREEPING * min(usual, WALKING_PACE * performer.size)  # shuffles keep up with no more, in any gait
    climb = derivative(smooth(points[:, 2], 0.2 * RATE, keep_slope=True), RATE)
    for first, last in runs(np.hypot(speed, climb) < slowest_walk):
        is_slow[first:last] |= (~is_slow[first:last]).sum() >= SHORTEST_STAND * RATE
    return is_slow


def _find_stands(places: Array, is_slow: Array, is_asked: Array, size: float) -> Array:
    """The slow rows that last long enough or that a cue asks for, and any short way between them."""
    stands = is_slow.copy()
    for first, last in runs(stands):
        may_be_brief = first == 0 or last == len(stands) or is_asked[first:last].any()
        stands[first:last] = last - first >= (SHORTEST_END_STAND if may_be_brief else SHORTEST_STAND) * RATE
    if stands.any():
        for first, last in runs(~stands):
            stands[first:last] = np.abs(np.diff(places[max(first - 1, 0) : last + 1])).sum() < SHORTEST_WAY * size
    return stands


def _stop_and_go(points: Array, size: float) -> tuple[Array, Array]:
    """One place for a stand, whatever jitter the route has; or if it creeps, as in a queue, a shuffle now and then.

    Returns the points, and which of them are in a shuffle.
    """
    places = smooth(to_xy(points), 0.3 * RATE, keep_slope=True)
    stops = [0]  # the frames whose places are stood on
    for frame, place in enumerate(places):
        if abs(place - places[stops[-1]]) > SHUFFLE * size and frame - stops[-1] > SHUFFLE_PERIOD:
            stops.append(frame)
    if len(stops) > 1 and abs(places[-1] - places[stops[-1]]) < SHUFFLE / 2 * size:
        stops.pop()
    if abs(places[-1] - places[stops[-1]]) > SHUFFLE / 2 * size and len(places) - stops[-1] > SHUFFLE_PERIOD:
        stops.append(len(places) - 1)
    if len(stops) == 1:
        return np.tile(np.median(points, axis=0), (len(points), 1)), np.zeros(len(points), bool)
    stood = np.zeros(len(points))  # which stop each frame is at, fractional in a shuffle
    for left, reached in pairwise(stops):
        way = places[left : reached + 1]
        halfway = left + int(np.argmax(np.abs(way - way[0]) > np.abs(way - way[-1])))
        middle = np.clip(halfway, left + SHUFFLE_PERIOD / 2, reached - SHUFFLE_PERIOD / 2)
        stood += np.clip((np.arange(len(points)) - middle) / SHUFFLE_FRAMES + 0.5, 0, 1)
    return interpolate(points[stops], stood), stood % 1 > 0


def _choose_gaits(library: MotionLibrary, speed: Array) -> Array:
    usual = library.find_gait(None)
    gaits = np.full(len(speed), usual, np.int64)
    if usual == WALK and RUN in library.gaits:
        slowest_run = min(library.gaits[RUN].slow, SLOW_RUN * library.body.scale)
        gaits[smooth(speed, 0.4 * RATE) > np.sqrt(library.gaits[WALK].fast * BRISK * slowest_run)] = RUN
    return gaits


def _settle_gaits(gaits: Array, stands: Array, is_needed: Array) -> Array:
    """The gaits with each brief one joined to a neighbour, unless it is needed. A stand has the gait after it."""
    gaits = gaits.copy()
    for start, stop in runs(~stands):
        move = gaits[start:stop]
        for first, last in constant_runs(move):
            if last - first < min(SHORTEST_GAIT * RATE, len(move)) and not is_needed[start:stop][first:last].any():
                move[first:last] = move[first - 1 if first else last]
    moving = np.flatnonzero(~stands)
    if not len(moving):
        return gaits
    return gaits[moving[np.minimum(np.searchsorted(moving, np.arange(len(gaits))), len(moving) - 1)]]


def _smooth_speed(speed: Array) -> Array:
    return smooth(speed, 0.5 * RATE)


def _find_speed_limits(performer: Performer, gaits: Array) -> Array:
    limits = np.array([performer.library.gaits[gait].fast for gait in gaits]) * performer.ratio * TOO_FAST
    return sliding_windows(limits, round(SHORTEST_GAIT * RATE)).max(axis=1)  # a change of gait takes its time


def _check_speed(performer: Performer, course: Course, name: str) -> None:
    speed, limits = _smooth_speed(course.speed), _find_speed_limits(performer, course.gaits)
    worst = int((speed / limits).argmax())
    if speed[worst] > limits[worst]:
        fastest = np.floor(limits[worst] * 10) / 10  # so that the two never read alike
        asked = max(speed[worst], fastest + 0.1)
        raise StridepathError(
            f"{name!r} moves at {asked:.1f} m/s at {course.times[worst]:.1f} s, "
            f"and the {performer.library.labels[course.gaits[worst]]!r} clips reach {fastest:.1f} at most. "
            "Slow it down, add faster clips, or check that it is in metres and seconds"
        )
