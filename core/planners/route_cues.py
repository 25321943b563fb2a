"""Gives the artist's cues to routes that were planned without them, as those of crowds, followers and agents are.

Cues that only shape the body go with each route as they are. Those that take time or change the pace retime it, and
`right_of_way` then has the others wait, so that routes which were clear of each other still are.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..arrays import TINY, Array, look_up, smooth, to_xy, unit
from ..body.speeds import STANDING_SPEED
from ..generate.prompts import Prompting
from ..generate.wording import spell_out
from ..path.path import Path, make_path
from ..request.acting import AimedCue, Carry, Reach
from ..request.cues import BaseCue, ChangeGait, ChangeSpeed, PerformClip, PlacedCue
from ..request.doors import DoorCue
from ..request.jumps import JUMP_ROOM, Jump
from ..request.route import Route, carry_cue
from ..request.schedule import RAMP
from ..request.seats import Sit
from ..request.shot import Clock, Shot
from ..request.spans import SpanCue
from ..request.waypoints import SAME_PLACE
from ..take.course import NOWHERE, goes_nowhere
from ..take.doors import share_door_cues
from ..take.performer import Performer
from ..take.punctuality import measure_clip
from ..take.reaching import solve_within_reach
from ..work import Progress, Work, ready
from .crowd.people import Hero, Heroes
from .cued_walker import PACING, REACHED, AnyRoute, CuedWalker
from .reservations import reserve
from .right_of_way import STEP, play_in_order
from .route_pace import RoutePace, cruising_speed

# Seconds.
LEAST_EASING = 0.35  # the width of the smoothing on a change of pace
EASING_PER_SPEED = 0.16  # or this much for each m/s, so that a runner brakes no harder than 2.5 m/s^2
LAST_STAND = 1.0

# Metres, for a body of adult size.
WITHIN_A_STEP = 1.2  # from which a step and an arm get to a thing
SHORT_OF = RAMP + REACHED + 0.1  # a detour, where one waits for it: a stand any nearer is spent on the seat instead
ROOM = 0.5  # between two who pass a place in turn, so that it is clear who is first

DELAYS = range(0, 60, 5)  # the STEPs that a walker may wait for room to leave its route


def apply_cues(
    walkers: Sequence[CuedWalker[AnyRoute]],
    zero: Clock,
    heroes: Sequence[Hero] = (),
    keep_up: bool = False,
    until: float | None = None,
) -> Work[list[CuedWalker[AnyRoute]]]:
    """The walkers' routes with their cues and notes, and retimed for them. `zero` starts at the routes' time zero.

    Walkers who `keep_up` are never ahead of their plan, and make up for lost time, as followers must. With `until`,
    the scene ends at that time, nobody enters before the one whose place it takes has left, and those who
    are then too late are left out.
    """
    walkers = (
        walkers if until is None else [_end_clear_of_jumps(_begin_clear_of_jumps(each), until) for each in walkers]
    )
    drafts, on_routes = [], [_cues_on_route(walker) for walker in walkers]
    shared = _share_out_doors(walkers, _share_out_things(walkers, on_routes, zero))
    for n, (walker, cues) in enumerate(zip(walkers, shared, strict=True)):
        drafts.append((yield from _draft(walker, cues, zero)))
        yield Progress("Placing the cues", n / len(walkers))
    for draft in drafts:
        yield from _reserve(draft, [other for other in drafts if other is not draft], zero)
    if any(draft.changes_pace for draft in drafts):
        yield from _retime(drafts, zero, Heroes(heroes), keep_up, until)
    return [replace(draft, route=route) for draft in drafts if (route := _cut(draft, until, zero))]


def distances_along(path: Path, route: Route) -> Array:
    """How far along a path a route is at each of its times, for one that runs beside it."""
    rows = np.unique(np.searchsorted(route.distance, np.r_[np.arange(0, route.distance[-1]), route.distance[-1]]))
    found = [0.0]
    for point in route.points[rows]:
        found.append(path.nearest(point, found[-1]))
    return np.interp(route.distance, route.distance[rows], found[1:])


def _begin_clear_of_jumps(walker: CuedWalker[AnyRoute]) -> CuedWalker[AnyRoute]:
    """A walker who is found on its way as the scene opens, moved on past any jump that it would be in the middle of."""
    route, room = walker.route, JUMP_ROOM * walker.performer.size
    along = route.distance if walker.along is None else np.maximum.accumulate(walker.along)
    row = 0
    for at in sorted(cue.at for cue in walker.cues if isinstance(cue, Jump)):
        if along[0] > room / 2 and abs(along[row] - at) < room:
            row = min(int(np.searchsorted(along, at + room)), len(along) - 2)
    times = route.times[row:] - (route.times[row] - route.times[0])
    moved = replace(route, times=times, points=route.points[row:], labels=route.labels[row:])
    return replace(walker, route=moved, along=along[row:]) if row else walker


def _end_clear_of_jumps(walker: CuedWalker[AnyRoute], until: float) -> CuedWalker[AnyRoute]:
    """A walker whose route the scene's end cuts short, led straight on past any jump that it is in the middle of."""
    route, room = walker.route, JUMP_ROOM * walker.performer.size
    along = route.distance if walker.along is None else np.maximum.accumulate(walker.along)
    lacking = [
        cue.at + room - along[-1] for cue in walker.cues if isinstance(cue, Jump) and abs(cue.at - along[-1]) < room
    ]
    if not lacking or route.times[-1] < until - STEP or goes_nowhere(route.points, walker.performer.size):
        return walker
    onward = unit((route.points[-1] - look_up(route.distance[-1] - room, route.distance, route.points)) * [1, 1, 0])
    times = np.r_[route.times, route.times[-1] + max(lacking) / cruising_speed(route)]
    points = np.r_[route.points, route.points[-1:] + onward * max(lacking)]
    longer = replace(route, times=times, points=points, labels=route.labels_at(times))
    return replace(walker, route=longer, along=np.r_[along, along[-1] + max(lacking)])


def _cues_on_route(walker: CuedWalker) -> list[BaseCue]:
    """The cues that lie on the walker's way, with their distances along its own route."""
    route = walker.route
    along = route.distance if walker.along is None else np.maximum.accumulate(walker.along)
    cues = [cue for cue in walker.cues if _lies_within(cue, walker.performer, along[0], along[-1])]
    return [carry_cue(cue, along, route.distance) for cue in cues]


def _share_out_things(walkers: Sequence[CuedWalker], cues: list[list[BaseCue]], zero: Clock) -> list[list[BaseCue]]:
    """Each walker's cues, less those for things that another comes nearer to. Of those as near, the first counts.

    What is only touched is also for everyone who comes within a step of it.
    """
    gaps: dict[tuple[str, object], dict[int, float]] = {}
    for n, walker in enumerate(walkers):
        for cue in cues[n]:
            if isinstance(cue, Carry | Reach):
                gaps.setdefault((cue.kind, cue.target), {}).setdefault(n, _measure_gap(walker.route, cue, zero))

    def is_for(n: int, cue: Carry | Reach) -> bool:
        own = gaps[cue.kind, cue.target]
        nearest = next(m for m, gap in own.items() if gap <= min(own.values()) + SAME_PLACE)
        return n == nearest or (isinstance(cue, Reach) and own[n] < WITHIN_A_STEP * walkers[n].performer.size)

    return [[c for c in own if not isinstance(c, Carry | Reach) or is_for(n, c)] for n, own in enumerate(cues)]


def _share_out_doors(walkers: Sequence[CuedWalker], cues: list[list[BaseCue]]) -> list[list[BaseCue]]:
    """Each walker's cues, less those for doors that are another's: the first to come opens, and the last closes."""
    shared = [[cue for cue in own if not isinstance(cue, DoorCue)] for own in cues]
    comers: dict[object, dict[int, list[DoorCue]]] = {}
    for n, own in enumerate(cues):
        for cue in own:
            if isinstance(cue, DoorCue) and not goes_nowhere(walkers[n].route.points, walkers[n].performer.size):
                comers.setdefault(cue.door, {}).setdefault(n, []).append(cue)
    for asked in comers.values():
        times = {n: np.interp(own[0].at, walkers[n].route.distance, walkers[n].route.times) for n, own in asked.items()}
        first, last = min(times, key=times.__getitem__), max(times, key=times.__getitem__)
        for n in {first, last}:
            path, size = make_path(walkers[n].route.points), walkers[n].performer.size
            shared[n] += share_door_cues(path, asked[n], size, n == first, n == last)
    return shared


def _measure_gap(route: Route, cue: Carry | Reach, zero: Clock) -> float:
    """Metres over the floor from a walker to the cue's thing, where its span begins or else at the nearest."""
    if cue.aim is None or (isinstance(cue, Carry) and cue.in_hand):
        return 0.0
    times = np.array([zero.seconds(cue.frames[0])]) if cue.frames else route.times
    times = np.interp(cue.along[:1], route.distance, route.times) if cue.along else times
    frames, points = np.round(zero.frame_start + times * zero.fps).astype(np.int64), route.at(times)
    return float(np.abs(to_xy(cue.aim.at(frames, points) - points)).min())


def _lies_within(cue: BaseCue, performer: Performer, start: float, end: float) -> bool:
    """Whether a cue bears on a walker who goes from one of these distances to the other. A clip must fit whole."""
    start, end = start - REACHED * performer.size, end + REACHED * performer.size
    if isinstance(cue, PerformClip):
        clip = measure_clip(performer, cue, None)
        return start <= clip.first and clip.last <= end
    if isinstance(cue, PlacedCue):
        return cue.at <= end and (cue.at >= start or isinstance(cue, ChangeGait | ChangeSpeed))
    return not (isinstance(cue, SpanCue) and cue.along) or (cue.along[0] <= end and cue.along[1] >= start)


def _draft(walker: CuedWalker[AnyRoute], cues: Sequence[BaseCue], zero: Clock) -> Work[CuedWalker[AnyRoute]]:
    """A copy of the walker with these cues aimed, its prompts' gaits, and the turns and steps that its hands need."""
    route, performer = walker.route, walker.performer
    if goes_nowhere(route.points, performer.size):
        spot = make_path([route.points[0], route.points[0] + NOWHERE])
        route = route.with_cues(*(walker.aim(cue, spot) for cue in cues if isinstance(cue, SpanCue)))
        return replace(walker, route=route, notes=[])
    path = make_path(route.points, f"the route of {route.name!r}")
    clock = Clock(zero.frame_at(route.times[0]), zero.fps)
    shot = Shot(path, walker.ground_under(path), clock, [walker.aim(cue, path) for cue in cues])
    shot = spell_out(performer.library, performer.ratio, shot)
    shot = Prompting.of(performer.library, shot.cues).steer_shot(shot)
    if shot.label:
        shot = replace(shot, cues=[ChangeGait(0, shot.label), *shot.cues])
    shot = yield from solve_within_reach(performer.body, shot, ready)
    return replace(walker, cues=cues, shot=shot, notes=[])


def _reserve(draft: CuedWalker, others: Sequence[CuedWalker], zero: Clock) -> Work[None]:
    """Works out the time that the draft's cues take, and gives its route those that it keeps.

    Whoever would meet another by leaving its route lets that one go first, or else keeps to its route.
    """
    shot, performer, route = draft.shot, draft.performer, draft.route
    if shot is None:
        return
    draft.way, draft.reservations = reserve(performer, shot)
    at_door = any(isinstance(cue, DoorCue) for cue in draft.cues)  # whom the others follow, since it opens their way
    if (waiting := route if at_door else _wait_for_room(draft, others)) is None:
        left = [cue for cue in draft.cues if isinstance(cue, Sit | Reach | Carry)]
        names = [repr(cue.seat_name) if isinstance(cue, Sit) else f"the {cue}" for cue in left]
        draft.notes += [f"{route.name!r} walks past {name}, since others are in the way" for name in names]
        shot = (yield from _draft(draft, [cue for cue in draft.cues if cue not in left], zero)).shot
        assert shot
        draft.shot, (draft.way, draft.reservations) = shot, reserve(performer, shot)
    kept = [replace(cue, stands=()) if isinstance(cue, AimedCue) else cue for cue in shot.cues]
    draft.route = (waiting or route).with_cues(*(cue for cue in kept if not isinstance(cue, PACING)))


def _wait_for_room(draft: CuedWalker[AnyRoute], others: Sequence[CuedWalker]) -> AnyRoute | None:
    """The draft's route, with as long a wait before its detours as keeps it clear of the others. None if none does."""
    route = draft.route
    times = np.arange(route.times[0], route.times[-1], STEP)
    planned, points = to_xy(route.at(times)), to_xy(draft.points_at(times))
    is_detour = np.abs(points - planned) > SAME_PLACE
    if not (others and is_detour.any()):
        return route
    covered = np.interp(times, route.times, route.distance)
    row = max(int(np.searchsorted(covered, covered[is_detour.argmax()] - SHORT_OF * draft.performer.size)) - 1, 0)
    clock = times[0] + STEP * np.arange(len(times) + max(DELAYS))
    places = np.array([to_xy(other.points_at(clock)) for other in others])
    places[np.array([(clock < other.route.times[0]) | (clock > other.route.times[-1]) for other in others])] = np.inf
    widths = np.array([[draft.width + other.width] for other in others])
    least = np.minimum(widths, np.abs(places[:, : len(times)] - planned).min(axis=1, keepdims=True) - SAME_PLACE)
    for delay in DELAYS:
        rows = np.r_[:row, np.full(delay, row), row : len(times)]
        meanwhile = places[:, np.flatnonzero(is_detour[rows]), None]  # it has its own timing there, so all must be free
        is_free = (
            np.abs(meanwhile - points[is_detour]).min(axis=1) >= widths + bool(delay) * ROOM * draft.performer.size
        )
        if is_free.all() and (np.abs(places[:, : len(rows)] - points[rows]) >= least).all():
            return _pause(route, float(times[row]), delay * STEP) if delay else route
    return None


def _pause(route: AnyRoute, when: float, seconds: float) -> AnyRoute:
    """The route with a stand of so many seconds at this time."""
    before, after = np.r_[route.times[route.times < when], when], np.r_[when, route.times[route.times > when + TINY]]
    old = np.r_[before, after]
    return replace(route, times=np.r_[before, after + seconds], points=route.at(old), labels=route.labels_at(old))


def _retime(
    drafts: Sequence[CuedWalker], zero: Clock, heroes: Heroes, keep_up: bool, until: float | None
) -> Work[None]:
    """Gives each draft's route its new times. Those who stand when the scene ends do so until its new end."""
    moving = [draft for draft in drafts if draft.shot]
    easing = max(LEAST_EASING, EASING_PER_SPEED * max(cruising_speed(draft.route) for draft in moving))
    paces = [RoutePace(draft, zero, easing, keep_up) for draft in moving]
    journeys = [pace.journey() for pace in paces]
    if until is not None:
        leaving = sorted(range(len(moving)), key=lambda n: moving[n].route.times[-1])
        entering = sorted((n for n in leaving if journeys[n].start > 0), key=lambda n: moving[n].route.times[0])
        for entrant, leaver in zip(entering, leaving, strict=False):
            if journeys[leaver].start + len(journeys[leaver].points) - 1 <= journeys[entrant].start:
                journeys[entrant] = journeys[entrant]._replace(after=leaver)
    old_end = max(draft.route.times[-1] for draft in drafts)
    staying = [draft for draft in drafts if draft.route.times[-1] > old_end - STEP]
    staying = [draft for draft in staying if until is not None or _ends_standing(draft.route)]
    played = yield from play_in_order(journeys, heroes, keep_up)
    ends = [old_end]
    for pace, journey, (start, rows) in zip(paces, journeys, played, strict=True):
        busy = pace.retime((start - journey.start) * STEP, smooth(rows, easing / STEP, keep_slope=True))
        ends.append(min(busy + LAST_STAND, pace.walker.route.times[-1]))
    for draft in staying:
        draft.route = _ending_at(draft.route, max(ends) if until is None else max(until, draft.route.times[-1]))


def _ends_standing(route: Route) -> bool:
    return bool(np.ptp(np.interp(route.times[-1] - [STEP, 0], route.times, route.distance)) < STANDING_SPEED * STEP)


def _ending_at(route: AnyRoute, end: float) -> AnyRoute:
    """The route cut short at this time, or standing on until then."""
    times = np.r_[route.times[route.times < end - STEP / 2], end]
    return replace(route, times=times, points=route.at(times), labels=route.labels_at(times))


def _cut(draft: CuedWalker[AnyRoute], until: float | None, zero: Clock) -> AnyRoute | None:
    """What is left of the draft's route in a scene that ends at this time."""
    route, performer = draft.route, draft.performer
    if until is None or route.times[-1] <= until:
        return route
    if route.times[0] > until - max(STEP, 1 / zero.fps):
        return None
    room, reached = JUMP_ROOM * performer.size, float(np.interp(until, route.times, route.distance))
    for at in sorted(cue.at for cue in route.cues if isinstance(cue, Jump)):  # a jump that is begun is seen through
        if abs(reached - at) < room:
            reached, until = at + room, float(np.interp(at + room, route.distance, route.times))
    route = _ending_at(route, until)
    end = route.distance[-1] - REACHED * performer.size + SAME_PLACE
    return replace(route, cues=tuple(cue for cue in route.cues if _lies_within(cue, performer, 0, end)))
