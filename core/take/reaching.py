"""Fits the stops of a shot to what its hands do there: time to act, and a turn and a step up to things."""

from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

import numpy as np

from ..arrays import Array, Z, smoothstep, to_xy, to_xyz, wrap
from ..body.body import Body
from ..body.hands import hands_of
from ..errors import StridepathError
from ..path.build import Build
from ..path.ground import ground_along
from ..path.path import Path
from ..path.penetration import penetration
from ..pose.acting.carry import LIFT_SECONDS
from ..pose.goals import TRUNK_SECONDS
from ..pose.unreachable import OutOfReach
from ..request.acting import Carry, Reach
from ..request.aims import Aim
from ..request.cues import BaseCue, PlacedCue, StopAndFace
from ..request.shot import Shot
from ..request.spans import Face
from ..request.waypoints import SAME_PLACE, Waypoint, in_order
from ..timeline.marks import TooSoon
from ..work import Work
from .strain import Stand, Task

AFTER_TURN = 0.6  # seconds in which a hand that needs no stoop gets there
WAIST = 0.75  # of the way from the feet to a shoulder: a thing is put down as near there as may be
LOOKS = (0, 150, 3000)  # frames into the take, on which a target is looked at to see whether it moves
# Metres, for a body of adult size.
LONGEST_STEP = 1.0  # by which a stop is moved
LEAD = 1.5  # along the path, in which it is left or rejoined
TOES = 0.28  # from the hips to a thing that stands before them
# How far from a place one stands to reach it with ease, by its height over the floor.
HEIGHTS, EASY_DISTANCES = (0, 0.7, 1.4, 2.0), (0.4, 0.55, 0.5, 0.2)
FURTHER = np.linspace(0, 0.4, 9)  # than that, where there is no room
FURTHER_COST = 3.0  # metres of stepping that are as bad as one of those

SIDEWAYS_SHARE = 0.7  # of the easy distance, for a thing that is not faced
AHEAD = np.radians(30)  # within which a thing counts as faced
ROUND_IT = np.radians(np.linspace(-90, 90, 13))  # from the straight step, where that has no room
MOST_OF_GAP = 0.6  # the share of the way to the next cue by which a stop may move along the path
SPOKES = np.exp(2j * np.pi * np.arange(8) / 8)

Made = TypeVar("Made")


def within_reach(body: Body, shot: Shot, make: Callable[[Shot], Work[Made]]) -> Work[Made]:
    """What `make` gives for the shot, with each stop turned and moved to what is a strain or out of reach from it.

    A strain is borne if the shot cannot be made otherwise.
    """
    if (eased := _at_ease(body, shot)) is not shot:
        with suppress(StridepathError):
            return (yield from _near_enough(body, shot, make, eased))
    return (yield from _near_enough(body, shot, make, shot))


def _near_enough(body: Body, shot: Shot, make: Callable[[Shot], Work[Made]], tried: Shot) -> Work[Made]:
    """What `make` gives for `tried`, which is the shot or an eased one, once nothing is out of reach from a stop."""
    refusals: dict[float, OutOfReach] = {}  # by the stops that have been moved
    eases = tried is not shot
    while True:
        try:
            return (yield from with_time_to_act(body, tried, make))
        except OutOfReach as missed:
            stop = _stop_at(shot, missed.distance)
            if stop is None or missed.is_seated:
                raise
            if (
                stop.at in refusals
                or (nearer := _stepped_up(body, shot, stop, [Task(missed.cue, missed.place)])) is None
            ):
                raise refusals.get(stop.at, missed) from None
            shot, refusals[stop.at] = nearer, missed
            tried = _at_ease(body, shot, refusals) if eases else shot
        except StridepathError as error:
            if not refusals:
                raise
            raise [*refusals.values()][-1] from error


def _at_ease(body: Body, shot: Shot, settled: Container[float] = ()) -> Shot:
    """With a turn, and a step if need be, at each plain wait where the hands would strain, but for the `settled`."""
    for stop, tasks in _tasks_at_stops(body, shot).items():
        if stop.at in settled or not _may_turn(shot, stop):
            continue
        stand = _stand_at(body, shot, stop)
        if (
            any(map(stand.is_far_from, tasks))
            and _may_move(shot, stop)
            and (nearer := _stepped_up(body, shot, stop, tasks, in_passing=True))
        ):
            shot = nearer
        elif any(map(stand.is_twisted_by, tasks)):
            shot = _turned(body, shot, stop, tasks, in_passing=True)
    return shot


def _tasks_at_stops(body: Body, shot: Shot) -> dict[Waypoint, list[Task]]:
    """Those whose places are known before the take is made: not what moves, nor what a hand stays on as it walks."""
    tasks: dict[Waypoint, list[Task]] = {}
    left_at: dict[object, Array] = {}
    cues = [cue for cue in shot.cues if isinstance(cue, Reach | Carry) and cue.along and hands_of(body)]
    for cue in sorted(cues, key=lambda cue: cue.along or ()):
        if isinstance(cue, Reach) and np.ptp(cue.along or ()) > 2 * SAME_PLACE:
            continue
        for stop, aim in aims_at_stops(shot, cue):
            stand = _stand_at(body, shot, stop)
            waist = (stand.feet + WAIST * (stand.shoulder(cue.hand) - stand.feet))[None]
            places = [aim.at(np.array([shot.clock.frame_start + later], np.int64), waist)[0] for later in LOOKS]
            place = left_at.get(cue.target, places[0]) if aim is cue.aim else places[0]
            if np.ptp(places, axis=0).max() < SAME_PLACE:
                tasks.setdefault(stop, []).append(Task(cue, place))
            if aim is not cue.aim:
                left_at[cue.target] = place
    return tasks


def _may_turn(shot: Shot, stop: Waypoint) -> bool:
    """Whether the artist has left the facing open there."""
    spans = [cue.along or (-np.inf, np.inf) for cue in shot.cues if isinstance(cue, Face)]
    is_faced = any(first - SAME_PLACE <= stop.at <= last + SAME_PLACE for first, last in spans)
    return stop.facing is None and stop.clip is None and not is_faced


def _may_move(shot: Shot, stop: Waypoint) -> bool:
    """Whether it has no timed mark, and is in no kept frames."""
    spans = [kept.distance for kept in (shot.kept, *shot.locks) if kept]
    return stop.frame is None and not any(min(span) <= stop.at <= max(span) for span in spans)


def with_time_to_act(body: Body, shot: Shot, make: Callable[[Shot], Work[Made]]) -> Work[Made]:
    """What `make` gives for the shot, with stands as long as its hands need. They are hurried for a timed mark."""
    cues = [_with_stands(body, shot, cue) for cue in shot.cues]
    if any(new is not old for new, old in zip(cues, shot.cues, strict=True)):
        try:
            return (yield from make(replace(shot, cues=cues)))
        except TooSoon:
            pass
    return (yield from make(shot))


def _stop_at(shot: Shot, metres: float) -> Waypoint | None:
    """All that is asked there, if the character is to stand there."""
    waypoints = in_order([each for cue in shot.cues for each in cue.waypoints()], shot.path)
    return next((each for each in waypoints if each.stops and abs(each.at - metres) < 2 * SAME_PLACE), None)


def aims_at_stops(shot: Shot, cue: BaseCue) -> Iterator[tuple[Waypoint, Aim]]:
    """The stops at the ends of a cue's span from which a hand goes somewhere, each with where it goes."""
    if not (isinstance(cue, Reach | Carry) and cue.along):
        return
    aims = [cue.aim, cue.aim]
    if isinstance(cue, Carry):
        is_held = cue.is_held_from_start(np.array([cue.along[0] <= SAME_PLACE]))
        aims = [None if is_held else cue.aim, cue.landing]
    for metres, aim in zip(cue.along, aims, strict=True):
        if aim and (stop := _stop_at(shot, metres)):
            yield stop, aim


def _with_stands(body: Body, shot: Shot, cue: BaseCue) -> BaseCue:
    """With a longer wait at each end of its span that has too short a one."""
    if not (isinstance(cue, Reach | Carry) and hands_of(body)):
        return cue
    easings: dict[Waypoint, list[float]] = {}
    for stop, aim in aims_at_stops(shot, cue):
        stand = _stand_at(body, shot, stop)
        (place,) = aim.at(np.array([shot.clock.frame_start], np.int64), stand.shoulder(cue.hand)[None])
        stoops = stand.stoops_to(Task(cue, place))
        easings.setdefault(stop, []).append(TRUNK_SECONDS if stoops else AFTER_TURN * (stop.facing is not None))
    stands = []
    for stop, seconds in easings.items():
        acts = sum(at == stop for each in shot.cues if isinstance(each, Carry) for at, _ in aims_at_stops(shot, each))
        between = (stop.wait or 0) if isinstance(cue, Reach) else 2 * LIFT_SECONDS * (acts - 1)
        if (needed := between + 2 * max(seconds)) > (stop.wait or 0):
            stands.append(Waypoint(stop.at, wait=needed))
    return replace(cue, stands=tuple(stands)) if stands else cue


def _heading_at(path: Path, stop: Waypoint) -> float:
    if stop.facing is not None:
        return stop.facing
    behind, ahead = to_xy(path.at(stop.at + np.array([-SAME_PLACE, SAME_PLACE])))
    return float(np.angle(ahead - behind))


def _stand_at(body: Body, shot: Shot, stop: Waypoint) -> Stand:
    feet = to_xyz(to_xy(shot.path.at(stop.at)), shot.ground.along(np.array(stop.at)))
    return Stand(body, feet, _heading_at(shot.path, stop))


def _turned(body: Body, shot: Shot, stop: Waypoint, tasks: Sequence[Task], in_passing: bool = False) -> Shot:
    """With a turn to the tasks, unless the stop has a facing or they are ahead already."""
    stand = _stand_at(body, shot, stop)
    facing = stand.heading_in_passing(tasks) if in_passing else stand.handiest_heading(tasks)
    if stop.facing is not None or abs(wrap(facing - stand.heading)) <= AHEAD:
        return shot
    return replace(shot, cues=[*shot.cues, StopAndFace(stop.at, facing=facing, wait=0.0)])


def _stepped_up(body: Body, shot: Shot, stop: Waypoint, tasks: Sequence[Task], in_passing: bool = False) -> Shot | None:
    """With the stop moved towards the tasks and turned to them. With no room it is only turned, or else None."""
    build, room = Build.of(body), _room_about(shot, stop, body.scale)
    for place in _places_to_stand(body, shot, stop, tasks):
        path = _led_through(shot.path, stop.at, place, room)
        if path is not None and _is_clear(shot, path, build, stop.at, room):
            moved = replace(shot, path=path, ground=ground_along(path, shot.ground, body.scale))
            return _turned(body, moved, stop, tasks, in_passing)
    turned = _turned(body, shot, stop, tasks, in_passing)
    return None if turned is shot else turned


def _places_to_stand(body: Body, shot: Shot, stop: Waypoint, tasks: Sequence[Task]) -> Iterator[complex]:
    """The best first."""
    middle = np.mean([task.place for task in tasks], axis=0)
    scale, here, thing = body.scale, complex(to_xy(shot.path.at(stop.at))), complex(to_xy(middle))
    height = middle[2] - shot.ground.along(np.array(stop.at))
    easy = scale * float(np.interp(height / scale, HEIGHTS, EASY_DISTANCES))
    if stop.facing is not None and abs(wrap(np.angle(thing - here) - stop.facing)) > AHEAD:
        easy *= SIDEWAYS_SHARE
    easy = max([easy, *(task.cue.radius + TOES * scale for task in tasks if isinstance(task.cue, Carry))])
    radii = np.minimum(easy + FURTHER * scale, abs(here - thing))[:, None]
    turns = ROUND_IT if stop.facing is None else ROUND_IT[np.abs(ROUND_IT) < AHEAD]
    places = thing + radii * np.exp(1j * (np.angle(here - thing) + turns))
    steps = np.abs(places - here)
    order = np.argsort(steps + FURTHER_COST * radii, axis=None, kind="stable")
    longest = LONGEST_STEP * max(scale, 1)  # a child's room is furnished for adults
    if steps[0].min() <= longest:
        yield from dict.fromkeys(complex(places.flat[n]) for n in order if steps.flat[n] <= longest)


def _room_about(shot: Shot, stop: Waypoint, scale: float) -> tuple[float, float]:
    """Metres of the path before and after a stop that may move with it. Other cues and kept frames stay put."""
    fixed = [cue.at for cue in shot.cues if isinstance(cue, PlacedCue) and abs(cue.at - stop.at) > 2 * SAME_PLACE]
    fixed += [metres for kept in (shot.kept, *shot.locks) if kept for metres in kept.distance]
    fixed += [end for end in (0, shot.path.length) if end != stop.at or shot.path.closed]
    gaps = np.array(fixed) - stop.at
    before, after = (float((side * gaps)[side * gaps >= 0].min(initial=LEAD * scale)) for side in (-1, 1))
    return before, after


def _led_through(path: Path, at: float, place: complex, room: tuple[float, float]) -> Path | None:
    """The path with its point `at` metres along moved to this place, and all its distances kept. None if it folds."""
    here = path.at(at)
    if abs(place - to_xy(here)) < SAME_PLACE:
        return path
    if min(room) < SAME_PLACE:
        return None
    knots = at + np.array([-room[0], 0, room[1]])
    stretch = np.clip(np.r_[np.linspace(knots[0], at, 30), np.linspace(at, knots[2], 30)], 0, path.length)
    beside = stretch[np.abs(to_xy(path.at(stretch)) - place).argmin()]
    if not -MOST_OF_GAP * room[0] <= beside - at <= MOST_OF_GAP * room[1]:
        return None
    outside = (path.distance < knots[0] - SAME_PLACE) | (path.distance > knots[2] + SAME_PLACE)
    distance = np.unique(np.r_[path.distance[outside], stretch])
    share = np.interp(distance, knots, [0, 1, 0])
    aside = to_xyz((place - to_xy(path.at(beside))) * smoothstep(share))
    return replace(path, points=path.at(distance + (beside - at) * share) + aside, distance=distance)


def _is_clear(shot: Shot, path: Path, build: Build, at: float, room: tuple[float, float]) -> bool:
    """Whether the new stretch of the path has floor under it, and the body meets nothing there."""
    if path is shot.path:
        return True
    ground, distance = shot.ground, at + np.r_[np.linspace(-room[0], 0, 8), np.linspace(0, room[1], 8)]
    places = to_xy(path.at(distance))
    feet = to_xyz(places, ground.along(distance))
    feet[:, 2] = ground.traced(feet)
    if ground.probe and np.isnan(ground.probe(feet)).any() and not ground.missing.any():
        return False
    if np.abs(np.diff(feet[:, 2])).max() > 2 * build.stair:
        return False
    depth = max(build.legs, TOES * build.scale)  # broad shoulders keep nobody from a table
    rim = feet[:, None] + to_xyz(depth * SPOKES)
    knees, head = (build.stair + build.spare) * Z, build.height * Z
    starts, ends = np.r_[rim + knees, rim + knees], np.r_[rim + head, np.roll(rim, 1, axis=1) + knees]
    return not penetration(ground.obstacles, starts, ends, np.zeros(len(starts)), build.scale).depth.any()
