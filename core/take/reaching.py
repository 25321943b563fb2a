"""Fits a shot to what its hands do: time to act at stops, and a turn, a step, a stop or a swerve to reach things."""

from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

import numpy as np

from ..arrays import Array, Z, smoothstep, to_xy, to_xyz, wrap
from ..body.body import Body
from ..body.clearance import BodyBuild
from ..body.hands import find_hands
from ..errors import StridepathError
from ..path.ground import resample_ground
from ..path.path import Path
from ..path.penetration import measure_set_penetration
from ..pose.acting.carry import LIFT_SECONDS, measure_trunk
from ..pose.goals import TRUNK_SECONDS
from ..pose.solve import OutOfReach
from ..request.acting import Carry, HandCue, Reach
from ..request.aims import Aim
from ..request.cues import BaseCue, BeOnFrame, PlacedCue, StopAndFace, StopAndWait, waypoints_of
from ..request.shot import Shot
from ..request.spans import Face
from ..request.waypoints import SAME_PLACE, Waypoint, in_order
from ..timeline.marks import TooSoon
from ..work import Work
from .strain import HandTask, StandingPlace

AFTER_TURN = 0.6  # seconds in which a hand that needs no stoop gets there
MOMENT = 0.4  # seconds that an added stop lasts, beside what the hands need
WAIST = 0.75  # of the way from the feet to a shoulder: a thing is put down as near there as may be
LOOKS = (0, 150, 3000)  # frames into the take, on which a target is looked at to see whether it moves
# Metres, for a body of adult size.
LONGEST_STEP = 1.0  # by which a stop is moved
LEAD = 1.5  # along the path, in which it is left or rejoined
TOES = 0.28  # from the hips to a thing that stands before them
# How many arm's lengths from a place one stands to reach it with ease, by its height as a share of the shoulder's.
HEIGHTS, EASY_DISTANCES = (0, 0.5, 1.0, 1.4), (0.75, 1.0, 0.9, 0.35)
FURTHER = np.linspace(0, 1.125, 13)  # than that, where there is no room
HANDY = 1.45  # arm's lengths, that one stands off at most to keep the arms clear of furniture
STRETCH = 1.75  # likewise, beyond which one stands with the thighs against it
FURTHER_COST = 3.0  # metres of stepping that are as bad as standing one metre further off
SKEW_COST = 1.5  # and as standing a radian round from the side of a thing

SIDEWAYS_SHARE = 0.7  # of the easy distance, for a thing that is not faced
AHEAD = np.radians(30)  # within which a thing counts as faced
ROUND_IT = np.radians(np.linspace(-90, 90, 13))  # from the straight step, where that has no room
MOST_OF_GAP = 0.6  # the share of the way to the next cue by which a stop may move along the path
SPOKES = np.exp(2j * np.pi * np.arange(8) / 8)

Made = TypeVar("Made")


def solve_within_reach(body: Body, shot: Shot, make: Callable[[Shot], Work[Made]]) -> Work[Made]:
    """Runs `make` on the shot, with the character brought to whatever is a strain or out of reach.

    A strain is borne if the shot cannot be made otherwise.
    """
    if (eased := _ease_strains(body, shot)) is not shot:
        with suppress(StridepathError):
            return (yield from _approach_misses(body, shot, make, eased))
    return (yield from _approach_misses(body, shot, make, shot))


def _approach_misses(body: Body, shot: Shot, make: Callable[[Shot], Work[Made]], tried: Shot) -> Work[Made]:
    """Runs `make` on `tried`, which is the shot or an eased one, and again from nearer for each goal that it misses."""
    refusals: dict[float, OutOfReach] = {}  # by the places on the path that have been moved
    eases = tried is not shot
    while True:
        try:
            return (yield from solve_with_time_to_act(body, tried, make))
        except OutOfReach as missed:
            at, nearer = _approach(body, shot, missed)
            if at in refusals or nearer is None:
                raise refusals.get(at, missed) from None
            shot, refusals[at] = nearer, missed
            tried = _ease_strains(body, shot, refusals) if eases else shot
        except StridepathError as error:
            if not refusals:
                raise
            raise [*refusals.values()][-1] from error


def _approach(body: Body, shot: Shot, missed: OutOfReach) -> tuple[float, Shot | None]:
    """The place on the path that must come nearer to a missed goal, and the shot with it there, if that can be.

    A stop is moved. On a walk, a hand that stays on its target for some metres needs a swerve, and any other a stop.
    """
    cue, task = missed.cue, HandTask(missed.cue, missed.place)
    stop = _find_stop(shot, missed.distance)
    if missed.is_seated or not (stop or cue.along or cue.frames):
        return missed.distance, None
    if stop:
        return stop.at, _step_up(body, shot, stop, [task])
    if isinstance(cue, HandCue) and cue.along and np.ptp(cue.along) > 2 * SAME_PLACE:
        return cue.along[0], _swerve(body, shot, task, *np.clip(cue.along, 0, shot.path.length))
    added = _plan_stop(body, shot, missed)
    stopping = replace(shot, cues=[*shot.cues, *added])
    stop = _find_stop(stopping, added[0].at)
    if stop is None or not _is_free_to_stop(shot, stop.at) or abs(stop.at - missed.distance) > _longest_step(body):
        return missed.distance, None
    return stop.at, _step_up(body, stopping, stop, [task], in_passing=True) or stopping


def _plan_stop(body: Body, shot: Shot, missed: OutOfReach) -> list[PlacedCue]:
    """The cues of a short stop for a goal that was missed on a walk. For a span of frames, it is a timed one."""
    cue, fps = missed.cue, shot.clock.fps
    if cue.along:
        at = min(cue.along, key=lambda end: abs(end - missed.distance))
        return [StopAndWait(float(np.clip(at, 0, shot.path.length)), MOMENT)]
    first, last = cue.frames if cue.frames and isinstance(cue, HandCue) else (missed.frame, missed.frame)
    at = max(shot.path.nearest(missed.place, missed.distance) - TOES * body.scale, 0)
    return [StopAndWait(at, (last - first) / fps + MOMENT), BeOnFrame(at, first)]


def _ease_strains(body: Body, shot: Shot, settled: Container[float] = ()) -> Shot:
    """Adds a turn, and a step if need be, at each plain wait where the hands would strain, but for the `settled`."""
    for stop, tasks in _list_tasks_at_stops(body, shot).items():
        if stop.at in settled or not _may_turn(shot, stop):
            continue
        stand = _stand_at(body, shot, stop)
        steps_up = any(map(stand.is_far_from, tasks)) and _is_free_to_stop(shot, stop.at)
        if steps_up and (nearer := _step_up(body, shot, stop, tasks, in_passing=True)):
            shot = nearer
        elif any(map(stand.is_twisted_by, tasks)):
            shot = _turn_to(body, shot, stop, tasks, in_passing=True)
    return shot


def _list_tasks_at_stops(body: Body, shot: Shot) -> dict[Waypoint, list[HandTask]]:
    """What the hands do at each stop, less what moves or what a hand stays on as it walks, which is not yet known."""
    tasks: dict[Waypoint, list[HandTask]] = {}
    left_at: dict[object, Array] = {}
    cues = [cue for cue in shot.cues if isinstance(cue, Reach | Carry) and cue.ends and find_hands(body)]
    for cue in sorted(cues, key=lambda cue: cue.ends or ()):
        if isinstance(cue, Reach) and np.ptp(cue.ends or ()) > 2 * SAME_PLACE:
            continue
        for stop, aim in list_stop_aims(shot, cue):
            stand = _stand_at(body, shot, stop)
            waist = (stand.feet + WAIST * (stand.shoulder(cue.hand) - stand.feet))[None]
            places = [aim.at(np.array([shot.clock.frame_start + later], np.int64), waist)[0] for later in LOOKS]
            place = left_at.get(cue.target, places[0]) if aim is cue.aim else places[0]
            if np.ptp(places, axis=0).max() < SAME_PLACE:
                is_as_measured = isinstance(cue, Carry) and aim is cue.aim and cue.target not in left_at
                approach = cue.hold(body).best_approach if isinstance(cue, Carry) and is_as_measured else None
                tasks.setdefault(stop, []).append(HandTask(cue, place, approach))
            if aim is not cue.aim:
                left_at[cue.target] = place
    return tasks


def _may_turn(shot: Shot, stop: Waypoint) -> bool:
    """Whether the artist has left the facing open at this stop."""
    spans = [cue.along or (-np.inf, np.inf) for cue in shot.cues if isinstance(cue, Face)]
    is_faced = any(first - SAME_PLACE <= stop.at <= last + SAME_PLACE for first, last in spans)
    return stop.facing is None and stop.clip is None and not is_faced


def _is_free_to_stop(shot: Shot, metres: float) -> bool:
    """Whether this place on the path is in no kept frames."""
    return not any(min(kept.distance) <= metres <= max(kept.distance) for kept in shot.all_kept)


def solve_with_time_to_act(body: Body, shot: Shot, make: Callable[[Shot], Work[Made]]) -> Work[Made]:
    """Runs `make` on the shot, with stands as long as its hands need. They are hurried for a timed mark."""
    cues = [_lengthen_stands(body, shot, cue) for cue in shot.cues]
    if any(new is not old for new, old in zip(cues, shot.cues, strict=True)):
        with suppress(TooSoon):
            return (yield from make(replace(shot, cues=cues)))
    return (yield from make(shot))


def _find_stop(shot: Shot, metres: float) -> Waypoint | None:
    """All that is asked at this place on the path, if the character is to stand there."""
    waypoints = in_order(waypoints_of(shot.cues), shot.path)
    return next((each for each in waypoints if each.stops and abs(each.at - metres) < 2 * SAME_PLACE), None)


def list_stop_aims(shot: Shot, cue: BaseCue) -> Iterator[tuple[Waypoint, Aim]]:
    """The stops at the ends of a cue's span from which a hand goes somewhere, each with where it goes."""
    if not (isinstance(cue, Reach | Carry) and cue.ends):
        return
    aims = [cue.aim, cue.aim]
    if isinstance(cue, Carry):
        opens_take = cue.frames[0] <= shot.frame_start if cue.frames else cue.ends[0] <= SAME_PLACE
        is_held = cue.is_held_from_start(np.array([opens_take]))
        aims = [None if is_held or cue.taken else cue.aim, cue.landing]
    for metres, aim in zip(cue.ends, aims, strict=True):
        if aim and (stop := _find_stop(shot, metres)):
            yield stop, aim


def _lengthen_stands(body: Body, shot: Shot, cue: BaseCue) -> BaseCue:
    """Gives a cue a longer wait at each end of its span that has too short a one for its hand. Frames stay put."""
    if not (isinstance(cue, Reach | Carry) and cue.along and find_hands(body)):
        return cue
    easings: dict[Waypoint, list[float]] = {}
    for stop, aim in list_stop_aims(shot, cue):
        stand = _stand_at(body, shot, stop)
        (place,) = aim.at(np.array([shot.clock.frame_start], np.int64), stand.shoulder(cue.hand)[None])
        stoops = stand.stoops_to(HandTask(cue, place))
        easings.setdefault(stop, []).append(TRUNK_SECONDS if stoops else AFTER_TURN * (stop.facing is not None))
    stands = []
    for stop, seconds in easings.items():
        acts = sum(at == stop for each in shot.cues if isinstance(each, Carry) for at, _ in list_stop_aims(shot, each))
        between = (stop.wait or 0) if isinstance(cue, Reach) else 2 * LIFT_SECONDS * (acts - 1)
        if (needed := between + 2 * max(seconds)) > (stop.wait or 0):
            stands.append(Waypoint(stop.at, wait=needed))
    return replace(cue, stands=tuple(stands)) if stands else cue


def _stand_at(body: Body, shot: Shot, stop: Waypoint) -> StandingPlace:
    feet = to_xyz(to_xy(shot.path.at(stop.at)), shot.ground.along(np.array(stop.at)))
    behind, ahead = to_xy(shot.path.at(stop.at + np.array([-SAME_PLACE, SAME_PLACE])))
    return StandingPlace(body, feet, float(np.angle(ahead - behind)) if stop.facing is None else stop.facing)


def _turn_to(body: Body, shot: Shot, stop: Waypoint, tasks: Sequence[HandTask], in_passing: bool) -> Shot:
    """Adds a turn to the tasks, unless the stop has a facing or they are ahead already."""
    stand = _stand_at(body, shot, stop)
    # A swerve round the table has turned the body already, so the way is taken over more than that.
    behind, ahead = to_xy(shot.path.at(stop.at + LEAD * body.scale * np.array([-1, 1])))
    way = float(np.angle(ahead - behind))
    way = way if abs(wrap(way - stand.heading)) <= AHEAD else stand.heading
    facing = stand.heading_in_passing(tasks, way) if in_passing else stand.handiest_heading(tasks)
    if stop.facing is not None or abs(wrap(facing - stand.heading)) <= AHEAD:
        return shot
    return replace(shot, cues=[*shot.cues, StopAndFace(stop.at, facing=facing, wait=0.0)])


def _step_up(
    body: Body, shot: Shot, stop: Waypoint, tasks: Sequence[HandTask], in_passing: bool = False
) -> Shot | None:
    """Moves the stop towards the tasks and turns it to them. With no room it is only turned, or else this is None."""
    room = _measure_room(shot, stop.at, stop.at, body.scale)
    build, places = BodyBuild.of(body), list(_list_places_to_stand(body, shot, stop, tasks))
    arm = find_hands(body)["R"].arm_length
    # With room for the arms if that can be, but broad shoulders keep nobody from a table. At last, toes go under it.
    roomy = [(place, build.radius) for place in places if abs(place - to_xy(tasks[0].place)) < HANDY * arm]
    toes, is_far = TOES * body.scale, [abs(place - to_xy(tasks[0].place)) > STRETCH * arm for place in places]
    usual = [(place, max(build.legs, toes)) for place, far in zip(places, is_far, strict=True) if not far]
    for place, depth in roomy * (build.radius > toes) + usual + [(place, build.legs) for place in places]:
        if moved := _reroute(body, shot, stop.at, place, room, depth):
            return _turn_to(body, moved, stop, tasks, in_passing)
    turned = _turn_to(body, shot, stop, tasks, in_passing)
    return None if turned is shot else turned


def _swerve(body: Body, shot: Shot, task: HandTask, first: float, last: float) -> Shot | None:
    """Moves this stretch of the path sideways, so that it passes the task's place within reach. None with no room."""
    at, half = (first + last) / 2, (last - first) / 2
    before, after = _measure_room(shot, first, last, body.scale)
    beside = shot.path.nearest(task.place, at)
    aside = complex(to_xy(task.place - shot.path.at(beside)))
    for radius in list_easy_distances(body, task.place[2] - shot.ground.along(np.array(beside)), SIDEWAYS_SHARE):
        if 0 < abs(aside) - radius <= _longest_step(body):
            place, room = to_xy(shot.path.at(at)) + aside * (1 - radius / abs(aside)), (before + half, after + half)
            if moved := _reroute(body, shot, at, complex(place), room, BodyBuild.of(body).radius, half):
                return moved
    return None


def _longest_step(body: Body) -> float:
    return LONGEST_STEP * max(body.scale, 1)  # a child's room is furnished for adults


def list_easy_distances(body: Body, height: float, share: float) -> Array:
    """Metres from which to reach a place so far over the floor: a share of the easiest, and then ever further ones."""
    shoulder = body.skeleton.rest[body.arm("R").top, 2]
    return find_hands(body)["R"].arm_length * (share * np.interp(height / shoulder, HEIGHTS, EASY_DISTANCES) + FURTHER)


def _list_places_to_stand(body: Body, shot: Shot, stop: Waypoint, tasks: Sequence[HandTask]) -> Iterator[complex]:
    """Yields places on the floor from which the tasks are within reach, the best first."""
    middle = np.mean([task.place for task in tasks], axis=0)
    here, thing = complex(to_xy(shot.path.at(stop.at))), complex(to_xy(middle))
    is_aside = stop.facing is not None and abs(wrap(np.angle(thing - here) - stop.facing)) > AHEAD
    radii = list_easy_distances(
        body, middle[2] - shot.ground.along(np.array(stop.at)), SIDEWAYS_SHARE if is_aside else 1
    )
    front = max(TOES * body.scale, measure_trunk(find_hands(body)["R"])[0])
    least = max([radii[0], *(task.cue.radius + front for task in tasks if isinstance(task.cue, Carry))])
    radii = np.minimum(radii - radii[0] + least, abs(here - thing))[:, None]
    turns = ROUND_IT if stop.facing is None else ROUND_IT[np.abs(ROUND_IT) < AHEAD]
    places = thing + radii * np.exp(1j * (np.angle(here - thing) + turns))
    steps, longest = np.abs(places - here), _longest_step(body)
    skew = np.max([task.measure_skew(places) for task in tasks], axis=0)
    order = np.argsort(steps + FURTHER_COST * radii + SKEW_COST * skew, axis=None, kind="stable")
    if steps[0].min() <= longest:
        yield from dict.fromkeys(complex(places.flat[n]) for n in order if steps.flat[n] <= longest)


def _measure_room(shot: Shot, first: float, last: float, scale: float) -> tuple[float, float]:
    """Metres of the path before and after a stretch that may move with it. Other cues and kept frames stay put."""
    placed = [cue.at for cue in shot.cues if isinstance(cue, PlacedCue)]
    fixed = [at for at in placed if not first - 2 * SAME_PLACE <= at <= last + 2 * SAME_PLACE]
    fixed += [metres for kept in shot.all_kept for metres in kept.distance]
    fixed += [end for end in (0, shot.path.length) if end not in (first, last) or shot.path.closed]
    before = min([LEAD * scale, *(first - at for at in fixed if at <= last)])
    after = min([LEAD * scale, *(at - last for at in fixed if at >= first)])
    return before, after


def _lead_through(path: Path, at: float, place: complex, room: tuple[float, float], half: float) -> Path | None:
    """Moves the path's point `at` metres along to this place, and keeps all its distances. None if it would fold.

    So many metres as `half` on each side move as far, and the rest of the `room` leads there and back.
    """
    if abs(place - to_xy(path.at(at))) < SAME_PLACE:
        return path
    if min(room) < half + SAME_PLACE:
        return None
    knots = at + np.array([-room[0], -half, half, room[1]])
    stretch = np.clip(np.r_[np.linspace(knots[0], at, 30), np.linspace(at, knots[-1], 30)], 0, path.length)
    beside = stretch[np.abs(to_xy(path.at(stretch)) - place).argmin()]
    if not -MOST_OF_GAP * room[0] <= beside - at <= MOST_OF_GAP * room[1]:
        return None
    outside = (path.distance < knots[0] - SAME_PLACE) | (path.distance > knots[-1] + SAME_PLACE)
    distance = np.unique(np.r_[path.distance[outside], stretch])
    share = np.interp(distance, knots, [0, 1, 1, 0])
    aside = to_xyz((place - to_xy(path.at(beside))) * smoothstep(share))
    return replace(path, points=path.at(distance + (beside - at) * share) + aside, distance=distance)


def _reroute(
    body: Body, shot: Shot, at: float, place: complex, room: tuple[float, float], depth: float, half: float = 0.0
) -> Shot | None:
    """The shot with its path led through a place, as `_lead_through` does, or None if that way is not clear."""
    path = _lead_through(shot.path, at, place, room, half)
    if path is None or (path is not shot.path and not _is_clear(shot, path, BodyBuild.of(body), at, room, depth)):
        return None
    return replace(shot, path=path, ground=resample_ground(path, shot.ground, body.scale))


def _is_clear(shot: Shot, path: Path, build: BodyBuild, at: float, room: tuple[float, float], depth: float) -> bool:
    """Whether the new stretch of the path has floor under it, and nothing within `depth` metres."""
    ground, count = shot.ground, 2 + int(max(room) / build.radius)
    distance = at + np.r_[np.linspace(-room[0], 0, count), np.linspace(0, room[1], count)]
    feet = to_xyz(to_xy(path.at(distance)), ground.along(distance))
    feet[:, 2] = ground.trace_floor(feet)
    if ground.probe and np.isnan(ground.probe(feet)).any() and not ground.missing.any():
        return False
    if np.abs(np.diff(feet[:, 2])).max() > 2 * build.stair:
        return False
    rim, toes = (feet[:, None] + to_xyz(radius * SPOKES) for radius in (depth, max(depth, TOES * build.scale)))
    knees, head = (build.stair + build.spare) * Z, build.height * Z
    starts, ends = np.r_[rim + knees, toes + knees], np.r_[rim + head, np.roll(toes, 1, axis=1) + knees]
    return not measure_set_penetration(ground.obstacles, starts, ends, np.zeros(len(starts)), build.scale).depth.any()
