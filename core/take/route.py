"""Makes a character be where a timed route says, when it says.

The route's stands become waits and its speeds choose the gait. What is left of a difference in speed is
shared between the length of the stride and its tempo, as people share it.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby

import numpy as np

from ..arrays import Array, X, eased_around, norm, runs, smooth, to_xy, wrap
from ..clips.frames import RATE
from ..clips.labels import IDLE
from ..engines.goals import FACING_SLACK
from ..engines.segment import History
from ..errors import StridepathError
from ..library.library import Library
from ..library.stands import stand_for
from ..library.styles import checked_mix, main_style
from ..locomotion.limits import gait_limits
from ..locomotion.stride import strides_for_speeds
from ..path.ground import Ground
from ..path.guide import Guide, make_guide
from ..path.path import Path, make_path
from ..path.stairs import Strides, strides
from ..pose.pipeline import Finisher
from ..pose.result import Result
from ..pose.retakes import UnsoundTake, best_take
from ..request.cues import BaseCue
from ..request.route import Route
from ..request.shot import Clock, Effort
from ..request.spans import EASE_SECONDS
from ..request.waypoints import SAME_PLACE, Waypoint, in_order
from ..timeline.director import direct
from ..timeline.moves import Moves
from ..timeline.resolve import resolve
from ..timeline.timeline import Timeline
from ..work import Work
from .course import NOWHERE, Course, read_course
from .gazes import gazes_within, looks_of
from .performer import Performer
from .standing import stirring, talking
from .styling import Paced, in_styles, paced
from .timing import Punctual, Schedule, playing_times

FRONT = -np.pi / 2  # the way that one who only stands faces, as Blender's characters do
STOP_OR_START = 0.5  # seconds of a stand that go on each
SHORTEST_WAIT = 0.2
SHORTEST_TURN = 0.6  # seconds
TURN_RATE = np.radians(150)  # a second, beyond that
OUT_OF_STEP = 3  # seconds, at most, that someone who only stands has stood before the route begins


def follow_route(
    performer: Performer,
    route: Route,
    ground_under: Callable[[Path], Ground],
    zero: Clock,
    seed: int,
    cues: Sequence[BaseCue] = (),
    effort: Effort = Effort.BACKGROUND,
) -> Work[tuple[Result, int]]:
    """`zero` starts at the route's time zero. Returns the scene frame that the motion starts on, too.

    `cues` are for the finishing passes, and have their way over the route's gazes.
    """
    make = partial(_take, performer, route, ground_under, zero, cues, effort)
    try:
        return (yield from best_take(make, seed)), zero.frame_start + round(route.times[0] * zero.fps)
    except UnsoundTake as error:
        raise StridepathError(f"{route.name}: {error}") from None


def mileposts(performer: Performer, route: Route, fps: float, along: Array) -> tuple[Array, Array]:
    """Metres along the route as it is walked, and those along a curve that match. `along` has them at its times."""
    course = read_course(performer, route, _frames_and_times(route, fps)[2])
    along = np.interp(course.times, route.times, along)
    for first, last in runs(course.stands):
        along[first:last] = np.median(along[first:last])
    return _distances(course), along


def _frames_and_times(route: Route, fps: float) -> tuple[int, int, Array]:
    """Its first and last scene frame, counted from time zero, and the times between at the library's rate."""
    first = round(route.times[0] * fps)
    last = max(round(route.times[-1] * fps), first + 1)
    return first, last, np.linspace(first / fps, last / fps, max(round((last - first) / fps * RATE), 1) + 1)


def _distances(course: Course) -> Array:
    return np.r_[0, np.cumsum(norm(np.diff(course.points, axis=0)))]


def _take(
    performer: Performer,
    route: Route,
    ground_under: Callable[[Path], Ground],
    zero: Clock,
    cues: Sequence[BaseCue],
    effort: Effort,
    seed: int,
) -> Work[Result]:
    library = performer.library
    first, last, times = _frames_and_times(route, zero.fps)
    course = read_course(performer, route, times)
    clock = Clock(zero.frame_start + first, zero.fps)
    cues = [*looks_of(gazes_within(route), performer.retargeter.target, zero), *cues]
    if course.stands.all() or np.abs(np.diff(to_xy(course.points))).sum() < NOWHERE * performer.size:
        spot = make_path([course.points[0], course.points[0] + NOWHERE * performer.size * X], route.name)
        finisher = replace(performer.finisher(ground_under(spot), clock), cues=cues)
        moves = Moves(library, performer.supplied, make_guide(spot, library.body.scale, performer.ratio), seed)
        stirs_itself = performer.model.shifting(library.frames[:1]) is not None
        result = yield from _standing(moves, finisher, route, course, stirs_itself)
        return result[: last - first + 1]

    path = make_path(course.points, f"the route of {route.name!r}")
    ground = ground_under(path)
    distance = _distances(course)
    distance *= path.length / distance[-1]
    manners = _manners(library, course)
    guide = replace(_guide(performer, route, course, manners, path, ground, distance), ground=ground)
    schedule = Schedule(course, distance, performer.size)
    moves = Moves(library, Punctual(performer, schedule), guide, seed, effort, slows_for_bends=False)
    waypoints = in_order(_waypoints(library, route, course, manners, distance), path)
    timeline = yield from direct(moves, resolve(library, guide, waypoints, None, None, clock), clock)
    played = playing_times(timeline, guide, schedule)
    timeline = _styled(library, replace(timeline, seconds=np.diff(played, prepend=0)), route, times[0] + played)
    finisher = replace(performer.finisher(ground, clock), cues=cues)
    result = yield from finisher.on_path(timeline, guide, frames=last - first + 1)
    due = route.track.at((first + np.arange(len(result.motion))) / zero.fps)
    return finisher.check(result, schedule=to_xy(due))


def _standing(moves: Moves, finisher: Finisher, route: Route, course: Course, stirs_itself: bool) -> Work[Result]:
    """It is joined part of the way through its stand, so that those who stand together do not sway as one."""
    library, times = moves.library, course.times
    facing = route.facing_between(times[0], times[-1])
    heading = FRONT if facing is None else facing
    stand = stand_for(library, int(course.gaits[0]), main_style(course.mixes[0]))
    rng = np.random.default_rng(moves.seed)
    skipped = int(rng.integers(OUT_OF_STEP * RATE))
    if len(library.stands):
        timeline = moves.begin_standing(heading, stand)
    else:
        calmest = library.calmest(library.find_gait(None))
        timeline = moves.begin(History(library.frames[calmest : calmest + 1], 0.0, 0j, heading, standing=True))
    timeline = yield from moves.wait(timeline, np.ptp(times) + skipped / RATE + STOP_OR_START)
    played = times[0] + np.maximum(np.arange(len(timeline)) - skipped, 0) / RATE
    frames = _styled(library, timeline, route, played).frames
    if stand == IDLE:
        frames = talking(library, frames, played, route.talks)
    if not stirs_itself:
        frames = stirring(library, frames, rng)
    frames = frames[np.minimum(skipped + np.arange(len(times) + 1), len(timeline) - 1)]
    return (yield from finisher.freely(frames, course.points[0], heading))


def _manners(library: Library, course: Course) -> list[Paced]:
    """For each frame."""
    manners: list[Paced] = []
    for (gait, mix), frames in groupby(zip(course.gaits.tolist(), course.mixes, strict=True)):
        manners += [paced(library, gait, mix)] * len(list(frames))
    return manners


def _styled(library: Library, timeline: Timeline, route: Route, times: Array) -> Timeline:
    """`times` are the route's, on each of the timeline's frames."""
    weighted = []
    for styling in route.styles:
        covered = (times >= styling.first) & (times <= styling.last)
        weighted.append((checked_mix(library, styling.shares), eased_around(covered, EASE_SECONDS * RATE)))
    return in_styles(library, timeline, weighted)


def _guide(
    performer: Performer,
    route: Route,
    course: Course,
    manners: Sequence[Paced],
    path: Path,
    ground: Ground,
    distance: Array,
) -> Guide:
    library, ratio = performer.library, performer.ratio
    stride = _strides(performer, course, manners) * route.stride
    steps = np.array([library.gaits[manner.label].step_length * manner.stride for manner in manners]) * ratio
    climbing = strides(path, ground, performer.retargeter.target, np.interp(ground.distance, distance, steps))
    if climbing is None:
        return make_guide(path, library.body.scale, ratio, Strides(distance, stride))
    stride = np.minimum(stride, np.interp(distance, climbing.distance, climbing.share))
    return make_guide(path, library.body.scale, ratio, Strides(distance, stride, climbing.flights))


def _strides(performer: Performer, course: Course, manners: Sequence[Paced]) -> Array:
    """The stride on each frame of a course, as a share of the clips' own."""
    library, strides, first = performer.library, np.ones(len(manners)), 0
    for (manner, travels), frames in groupby(zip(manners, ~(course.stands | course.shuffles), strict=True)):
        last = first + len(list(frames))
        if travels:
            limits = gait_limits(library, manner.label, performer.model.widened(library.gaits[manner.label]))
            speeds = course.speed[first:last] / (performer.ratio * manner.stride * manner.tempo)
            strides[first:last] = strides_for_speeds(limits, speeds)
        first = last
    return smooth(strides, 0.4 * RATE)


def _waypoints(
    library: Library, route: Route, course: Course, manners: Sequence[Paced], distance: Array
) -> list[Waypoint]:
    """One for each place where the route stands or changes its manner. The last change in a stand holds."""
    changes: dict[float, Waypoint] = {}
    for frame, manner in enumerate(manners):
        if frame == 0 or manner != manners[frame - 1]:
            at = float(distance[frame])
            if changes and at - max(changes) < 2 * SAME_PLACE:
                at = max(changes)
            gait = library.labels[course.gaits[frame]]
            changes[at] = Waypoint(at, label=gait, manner=manner.label, pace=(manner.stride, manner.tempo))
    waypoints = list(changes.values())
    for first, last in runs(course.stands):
        facing = route.facing_between(course.times[first], course.times[last - 1])
        walks_up = first > 0 and not course.shuffles[first - 1]
        walks_off = last < len(course.stands) and not course.shuffles[last]
        wait = (last - first) / RATE - STOP_OR_START * [walks_up, walks_off].count(True)
        wait -= _turning_seconds(course, first, last, facing)
        stand = None
        if route.styles:
            stand = stand_for(library, manners[max(first - 1, 0)].label, main_style(course.mixes[first]))
        waypoints.append(Waypoint(float(distance[first]), wait=max(wait, SHORTEST_WAIT), facing=facing, stand=stand))
    return waypoints


def _turning_seconds(course: Course, first: int, last: int, facing: float | None) -> float:
    """That a stand loses to turning to its facing, and back to the way on."""
    if facing is None:
        return 0.0
    places = to_xy(course.points)
    ways = [places[first] - places[max(first - RATE, 0)], places[min(last + RATE, len(places)) - 1] - places[first]]
    angles = [abs(wrap(np.angle(way) - facing)) for way in ways if way]
    return sum(turn_seconds(angle) for angle in angles)


def turn_seconds(angle: float) -> float:
    """Roughly what a turn on the spot takes."""
    return 0.0 if angle < FACING_SLACK else SHORTEST_TURN + angle / TURN_RATE
