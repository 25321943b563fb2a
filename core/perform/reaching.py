"""Fits the stops of a shot to what its hands do there: time to stoop, and a step up to what is out of reach."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeVar

import numpy as np

from ..arrays import Array, Z, norm, smoothstep, to_xy, to_xyz, wrap
from ..body.body import Body
from ..body.hands import hands_of
from ..direct.marks import TooSoon
from ..errors import StridepathError
from ..finish.holds import LIFT_SECONDS, arm_length
from ..finish.stoop import STOOP_SECONDS, OutOfReach
from ..path.build import Build
from ..path.ground import ground_along
from ..path.path import Path
from ..path.penetration import penetration
from ..request.acting import Carry, Reach
from ..request.aims import Aim
from ..request.cues import BaseCue, PlacedCue, StopAndFace
from ..request.shot import Shot
from ..request.waypoints import SAME_PLACE, Waypoint, in_order
from ..work import Work

AFTER_TURN = 0.6  # seconds in which a hand that needs no stoop gets there
UPRIGHT_REACH = 1.15  # of the arm's length, from the shoulder to the palm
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
    """What `make` gives for the shot, once each stop from which something is out of reach has been moved up to it."""
    refusals: dict[float, OutOfReach] = {}  # by the stops that have been moved
    while True:
        try:
            return (yield from with_time_to_act(body, shot, make))
        except OutOfReach as missed:
            stop = _stop_at(shot, missed.distance)
            if stop is None or missed.is_seated:
                raise
            if stop.at in refusals or (nearer := _stepped_up(body, shot, stop, missed)) is None:
                raise refusals.get(stop.at, missed) from None
            shot, refusals[stop.at] = nearer, missed
        except StridepathError as error:
            if not refusals:
                raise
            raise [*refusals.values()][-1] from error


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
        shoulder = _shoulder_at(body, shot, stop, cue.hand)
        apart = norm(aim.at(np.array([shot.clock.frame_start], np.int64), shoulder[None])[0] - shoulder)
        stoops = apart > UPRIGHT_REACH * arm_length(hands_of(body)[cue.hand])
        easings.setdefault(stop, []).append(STOOP_SECONDS if stoops else AFTER_TURN * (stop.facing is not None))
    stands = []
    for stop, seconds in easings.items():
        between = (stop.wait or 0) if isinstance(cue, Reach) else 2 * LIFT_SECONDS * (len(seconds) - 1)
        if (needed := between + 2 * max(seconds)) > (stop.wait or 0):
            stands.append(Waypoint(stop.at, wait=needed))
    return replace(cue, stands=tuple(stands)) if stands else cue


def _heading_at(path: Path, stop: Waypoint) -> float:
    if stop.facing is not None:
        return stop.facing
    behind, ahead = to_xy(path.at(stop.at + np.array([-SAME_PLACE, SAME_PLACE])))
    return float(np.angle(ahead - behind))


def _shoulder_at(body: Body, shot: Shot, stop: Waypoint, side: str) -> Array:
    rest = body.skeleton.rest[body.arm(side).top]
    place = to_xy(shot.path.at(stop.at)) + to_xy(rest) * np.exp(1j * _heading_at(shot.path, stop))
    return to_xyz(place, shot.ground.along(np.array(stop.at)) + rest[2])


def _stepped_up(body: Body, shot: Shot, stop: Waypoint, missed: OutOfReach) -> Shot | None:
    """With the stop moved towards what was missed, and turned to it unless it has a facing. None with no room."""
    build, room = Build.of(body), _room_about(shot, stop, body.scale)
    for place in _places_to_stand(body, shot, stop, missed):
        path = _led_through(shot.path, stop.at, place, room)
        if path is None or not _is_clear(shot, path, build, stop.at, room):
            continue
        cues, facing = list(shot.cues), float(np.angle(to_xy(missed.place) - place))
        if stop.facing is None and abs(wrap(facing - _heading_at(path, stop))) > AHEAD:
            cues.append(StopAndFace(stop.at, facing=facing, wait=0.0))
        return replace(shot, path=path, ground=ground_along(path, shot.ground, body.scale), cues=cues)
    return None


def _places_to_stand(body: Body, shot: Shot, stop: Waypoint, missed: OutOfReach) -> Iterator[complex]:
    """The best first."""
    scale, here, thing = body.scale, complex(to_xy(shot.path.at(stop.at))), complex(to_xy(missed.place))
    height = missed.place[2] - shot.ground.along(np.array(stop.at))
    easy = scale * float(np.interp(height / scale, HEIGHTS, EASY_DISTANCES))
    if stop.facing is not None and abs(wrap(np.angle(thing - here) - stop.facing)) > AHEAD:
        easy *= SIDEWAYS_SHARE
    if isinstance(missed.cue, Carry):
        easy = max(easy, missed.cue.radius + TOES * scale)
    radii = np.minimum(easy + FURTHER * scale, abs(here - thing))[:, None]
    turns = ROUND_IT if stop.facing is None else ROUND_IT[np.abs(ROUND_IT) < AHEAD]
    places = thing + radii * np.exp(1j * (np.angle(here - thing) + turns))
    steps = np.abs(places - here)
    order = np.argsort(steps + FURTHER_COST * radii, axis=None, kind="stable")
    if steps[0].min() <= LONGEST_STEP * scale:
        yield from dict.fromkeys(complex(places.flat[n]) for n in order if steps.flat[n] <= LONGEST_STEP * scale)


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
    rim = feet[:, None] + to_xyz(build.radius * SPOKES)
    knees, head = (build.stair + build.spare) * Z, build.height * Z
    starts, ends = np.r_[rim + knees, rim + knees], np.r_[rim + head, np.roll(rim, 1, axis=1) + knees]
    return not penetration(ground.obstacles, starts, ends, np.zeros(len(starts)), build.scale).depth.any()
