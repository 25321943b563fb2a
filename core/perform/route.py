"""Makes a character be where a timed route says, when it says.

The route's stands become waits and its speeds choose the gait. What is left of a difference in speed is
shared between the length of the stride and its tempo, as people share it.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..arrays import Array, X, norm, runs, smooth, stretches, to_xy
from ..clips.frames import RATE
from ..clips.labels import IDLE
from ..crowd.route import Route
from ..direct.director import direct
from ..direct.moves import Moves
from ..direct.resolve import resolve
from ..direct.timeline import Timeline
from ..engines.goals import Stand
from ..engines.segment import History
from ..finish.result import Result
from ..path.ground import Ground
from ..path.guide import Guide, make_guide
from ..path.path import Path, make_path
from ..path.stairs import Strides, strides
from ..request.shot import Clock, Effort
from ..request.waypoints import Waypoint, in_order
from ..work import Work
from .course import Course, read_course
from .performer import Performer

# Lengths are for a body of adult size.
NOWHERE = 0.05  # metres; a route that is shorter only stands
FRONT = -np.pi / 2  # the way that such a one faces, as Blender's characters do
RAMP = 0.3  # metres next to a stand in which starts and stops keep their own timing
STRIDE_LIMITS = (0.35, 1.12)  # shares of the clips' own
STOP_OR_START = 0.5  # seconds of a stand that go on each
SHORTEST_WAIT = 0.2


def follow_route(
    performer: Performer, route: Route, ground_under: Callable[[Path], Ground], zero: Clock, seed: int
) -> Work[tuple[Result, int]]:
    """`zero` starts at the route's time zero. Returns the scene frame that the motion starts on, too."""
    first = round(route.times[0] * zero.fps)
    last = max(round(route.times[-1] * zero.fps), first + 1)
    times = np.linspace(first / zero.fps, last / zero.fps, max(round((last - first) / zero.fps * RATE), 1) + 1)
    course = read_course(performer, route, times)
    clock = Clock(zero.frame_start + first, zero.fps)
    if course.stands.all() or np.abs(np.diff(to_xy(course.points))).sum() < NOWHERE * performer.size:
        spot = make_path([course.points[0], course.points[0] + NOWHERE * performer.size * X], route.name)
        result = yield from _standing(performer, course, ground_under(spot), clock, seed)
        return result[: last - first + 1], clock.frame_start

    path = make_path(course.points, f"the route of {route.name!r}")
    ground = ground_under(path)
    distance = np.r_[0, np.cumsum(norm(np.diff(course.points, axis=0)))]
    distance *= path.length / distance[-1]
    guide = replace(_guide(performer, course, path, ground, distance), ground=ground)
    moves = Moves(performer.library, performer.supplied, guide, seed, Effort.BACKGROUND, slows_for_bends=False)
    waypoints = in_order(_waypoints(performer, course, distance), path)
    timeline = yield from direct(moves, resolve(performer.library, guide, waypoints, None, None, clock), clock)
    timeline = replace(timeline, seconds=np.diff(_times(timeline, guide, course, distance), prepend=0))
    return (yield from performer.finisher(ground, clock).on_path(timeline, guide)), clock.frame_start


def _standing(performer: Performer, course: Course, ground: Ground, clock: Clock, seed: int) -> Work[Result]:
    library = performer.library
    first = library.calmest(library.find_gait(None))
    history = History(library.frames[first : first + 1], 0.0, 0j, FRONT, standing=True)
    segment = yield from performer.model.generate(history, Stand(seed, 0.0, np.ptp(course.times) + 0.5))
    frames = segment.frames[np.minimum(np.arange(len(course.times) + 1), len(segment) - 1)]
    return (yield from performer.finisher(ground, clock).freely(frames, course.points[0], FRONT))


def _guide(performer: Performer, course: Course, path: Path, ground: Ground, distance: Array) -> Guide:
    library, ratio = performer.library, performer.ratio
    usual = np.array([library.gaits[gait].speed for gait in course.gaits]) * ratio
    pace = smooth(np.where(course.stands | course.shuffles, 1, course.speed / usual), 0.4 * RATE)
    stride = np.clip(np.sqrt(pace), *STRIDE_LIMITS)
    steps = np.array([library.gaits[gait].step_length for gait in course.gaits]) * ratio
    climbing = strides(path, ground, performer.retargeter.target, np.interp(ground.distance, distance, steps))
    if climbing is None:
        return make_guide(path, library.body.scale, ratio, Strides(distance, stride))
    stride = np.minimum(stride, np.interp(distance, climbing.distance, climbing.share))
    return make_guide(path, library.body.scale, ratio, Strides(distance, stride, climbing.flights))


def _waypoints(performer: Performer, course: Course, distance: Array) -> list[Waypoint]:
    waypoints = []
    for first, last in runs(course.stands):
        walks_up = first > 0 and not course.shuffles[first - 1]
        walks_off = last < len(course.stands) and not course.shuffles[last]
        wait = (last - first) / RATE - STOP_OR_START * [walks_up, walks_off].count(True)
        waypoints.append(Waypoint(float(distance[first]), wait=max(wait, SHORTEST_WAIT)))
    for first, _ in stretches(course.gaits):
        waypoints.append(Waypoint(float(distance[first]), label=performer.library.labels[course.gaits[first]]))
    return waypoints


def _times(timeline: Timeline, guide: Guide, course: Course, distance: Array) -> Array:
    """When each frame of the timeline plays: when the route gets that far, except in and beside stands."""
    times, moving = course.times - course.times[0], ~course.stands
    reached = guide.sample(guide.distance, timeline.played.along)
    trusted = (timeline.frames.label != IDLE) & (np.diff(reached, prepend=-1) > 0)
    for first, _ in runs(course.stands):
        trusted &= np.abs(reached - distance[first]) > RAMP * guide.scale * guide.ratio
    for first, last in runs(course.shuffles):
        trusted[np.searchsorted(reached, distance[(first + last) // 2])] = True
    wanted = np.interp(reached, distance[moving], times[moving])
    trusted[[0, -1]] = True
    wanted[[0, -1]] = 0, times[-1]
    natural = np.cumsum(timeline.seconds)
    warped = np.interp(natural, natural[trusted], np.maximum.accumulate(wanted[trusted]))
    return smooth(warped, 0.1 * RATE, keep_slope=True)
