"""Makes a Shot of a timed route: its line becomes the path, its times the Schedule, and its gaits cues."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from ..arrays import Array, running_length, to_xy, to_xyz
from ..clips.frames import RATE
from ..library.library import MotionLibrary
from ..path.ground import Ground
from ..path.path import make_path
from ..request.acting import Look
from ..request.cues import BaseCue, ChangeGait, PlacedCue, StopAndFace, StopAndWait
from ..request.route import Route, carry_cue
from ..request.schedule import Schedule
from ..request.shot import Clock, Effort, Shot
from ..request.speech import invent_speech
from ..request.waypoints import SAME_PLACE
from .course import NOWHERE, Course, goes_nowhere, read_course
from .performer import Performer
from .talking import make_talk_cues

FRONT = -np.pi / 2  # the way that one who only stands faces, as Blender's characters do


def shot_of_route(
    performer: Performer,
    route: Route,
    ground_under: Callable[..., Ground],
    zero: Clock,
    seed: int = 0,
    effort: Effort = Effort.BACKGROUND,
) -> Shot:
    """The shot in which a character keeps to this route. Raises if its clips are too slow for that.

    `zero` starts at the route's time zero, and `ground_under` gives the Ground of a Path. Of the performer, only the
    library and the character count, so any engine may then solve the shot.
    """
    first = round(route.times[0] * zero.fps)
    count = max(round(route.times[-1] * zero.fps) - first, 1)
    seconds = np.linspace(0, count / zero.fps, max(round(count / zero.fps * RATE), 1) + 1)
    course = read_course(performer, route, first / zero.fps + seconds)
    cues = [cue for cue in route.cues if performer.body.neck or not (isinstance(cue, Look) and cue.is_glance)]
    line, distance = course.points, running_length(course.points)
    if course.stands.all() or goes_nowhere(line, performer.size):
        facing = [FRONT, *(cue.facing for cue in cues if isinstance(cue, StopAndFace))][-1]
        line = line[0] + to_xyz(np.array([0, NOWHERE * performer.size * np.exp(1j * facing)]))
        distance, course = np.zeros(len(seconds)), course._replace(stands=np.ones(len(seconds), bool))
        cues = [cue for cue in cues if not isinstance(cue, PlacedCue)]
        cues += [StopAndFace(0, facing, wait=0), *_list_talk_cues(performer, route, zero, seed)]
    path = make_path(line, f"the route of {route.name!r}")
    distance *= path.length / (distance[-1] or 1)

    covered = np.interp(course.times, route.times, route.distance)
    cues = [carry_cue(cue, covered, distance) for cue in cues]
    cues = [cue for cue in cues if not _is_passed_by(cue, distance[course.stands])]
    opening, *changes = _list_gait_changes(performer.library, course, distance)
    places, unexcused = to_xy(route.at(course.times)), np.zeros(len(seconds), bool)
    schedule = Schedule(
        seconds, distance, places, course.speed, course.stands, course.shuffles, unexcused, performer.size
    )
    return Shot(
        path,
        ground_under(path),
        Clock(zero.frame_start + first, zero.fps),
        [*changes, *cues],
        opening.label,
        seed=seed,
        effort=effort,
        schedule=replace(schedule, stride=route.stride),
    )


def _is_passed_by(cue: BaseCue, stands: Array) -> bool:
    """Whether the cue asks for a stop where the route makes none. `stands` are the distances at which it does."""
    return isinstance(cue, StopAndWait | StopAndFace) and not (np.abs(stands - cue.at) < SAME_PLACE).any()


def _list_gait_changes(library: MotionLibrary, course: Course, distance: Array) -> list[ChangeGait]:
    """The gait at the start, and each change of it. Of several changes at one place, the last holds."""
    changes: list[ChangeGait] = []
    for row in np.flatnonzero(np.diff(course.gaits, prepend=-1)):
        at = float(distance[row])
        if changes and at - changes[-1].at < 2 * SAME_PLACE:
            at = changes.pop().at
        changes.append(ChangeGait(at, library.labels[course.gaits[row]]))
    return changes


def _list_talk_cues(performer: Performer, route: Route, zero: Clock, seed: int) -> Iterator[BaseCue]:
    """The cues for each of the route's turns to talk."""
    for n, (first, last) in enumerate(route.talks):
        clock = Clock(zero.frame_at(first), zero.fps)
        yield from make_talk_cues(performer, invent_speech(last - first, seed + n), clock, seed + n)
