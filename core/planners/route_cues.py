"""Gives the artist's cues to routes that were planned without them, as those of crowds, followers and agents are.

Cues that only shape the body go with each route as they are. Those that take time or change the pace retime it, and
`right_of_way` then has the others wait, so that routes which were clear of each other still are.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Generic, NamedTuple

import numpy as np

from ..arrays import Array, smooth, to_xy
from ..body.speeds import STANDING_SPEED
from ..generate.prompts import Prompting
from ..path.path import Path, make_path
from ..request.acting import AimedCue, Carry
from ..request.cues import BaseCue, ChangeGait, ChangeSpeed, PerformClip, PlacedCue
from ..request.route import Route, carry_cue
from ..request.seats import Sit
from ..request.shot import Clock, Shot
from ..request.spans import SpanCue
from ..request.waypoints import SAME_PLACE
from ..take.course import NOWHERE, goes_nowhere
from ..take.performer import Performer
from ..take.punctuality import measure_clip
from ..take.reaching import solve_within_reach
from ..work import Progress, Work, ready
from .crowd.people import Hero, Heroes
from .cued_walker import PACING, REACHED, AnyRoute, CueDraft, CuedWalker
from .reservations import reserve
from .right_of_way import STEP, play_in_order
from .route_pace import RoutePace, cruising_speed

# Seconds.
LEAST_EASING = 0.35  # the width of the smoothing on a change of pace
EASING_PER_SPEED = 0.16  # or this much for each m/s, so that a runner brakes no harder than 2.5 m/s^2
LAST_STAND = 1.0


class CuedRoute(NamedTuple, Generic[AnyRoute]):
    route: AnyRoute
    notes: list[str]


def apply_cues(
    walkers: Sequence[CuedWalker[AnyRoute]],
    zero: Clock,
    heroes: Sequence[Hero] = (),
    keep_up: bool = False,
    until: float | None = None,
) -> Work[list[CuedRoute[AnyRoute]]]:
    """The walkers' routes with their cues, and retimed for them. `zero` starts at the routes' time zero.

    Walkers who `keep_up` are never ahead of their plan, and make up for lost time, as followers must. With `until`,
    the scene ends at that time, nobody enters before the one whose place it takes has left, and those who
    are then too late are left out.
    """
    drafts, carried = [], set()
    for n, walker in enumerate(walkers):
        cues = [cue for cue in _cues_on_route(walker) if not (isinstance(cue, Carry) and cue.target in carried)]
        carried |= {cue.target for cue in cues if isinstance(cue, Carry)}  # a thing is the first's to get to it
        drafts.append((yield from _draft(walker, cues, zero)))
        yield Progress("Placing the cues", n / len(walkers))
    for draft in drafts:
        _reserve(draft, drafts)
    if any(draft.changes_pace for draft in drafts):
        yield from _retime(drafts, zero, Heroes(heroes), keep_up, until)
    routes = [_cut(draft, until, zero) for draft in drafts]
    return [CuedRoute(route, draft.notes) for route, draft in zip(routes, drafts, strict=True) if route]


def distances_along(path: Path, route: Route) -> Array:
    """How far along a path a route is at each of its times, for one that runs beside it."""
    rows = np.unique(np.searchsorted(route.distance, np.r_[np.arange(0, route.distance[-1]), route.distance[-1]]))
    found = [0.0]
    for point in route.points[rows]:
        found.append(path.nearest(point, found[-1]))
    return np.interp(route.distance, route.distance[rows], found[1:])


def _cues_on_route(walker: CuedWalker) -> list[BaseCue]:
    """The cues that lie on the walker's way, with their distances along its own route."""
    route = walker.route
    along = route.distance if walker.along is None else np.maximum.accumulate(walker.along)
    cues = [cue for cue in walker.cues if _lies_within(cue, walker.performer, along[0], along[-1])]
    return [carry_cue(cue, along, route.distance) for cue in cues]


def _lies_within(cue: BaseCue, performer: Performer, start: float, end: float) -> bool:
    """Whether a cue bears on a walker who goes from one of these distances to the other. A clip must fit whole."""
    start, end = start - REACHED * performer.size, end + REACHED * performer.size
    if isinstance(cue, PerformClip):
        clip = measure_clip(performer, cue, None)
        return start <= clip.first and clip.last <= end
    if isinstance(cue, PlacedCue):
        return cue.at <= end and (cue.at >= start or isinstance(cue, ChangeGait | ChangeSpeed))
    return not (isinstance(cue, SpanCue) and cue.along) or (cue.along[0] <= end and cue.along[1] >= start)


def _draft(walker: CuedWalker[AnyRoute], cues: Sequence[BaseCue], zero: Clock) -> Work[CueDraft[AnyRoute]]:
    """The walker with its cues aimed, its prompts' gaits, and the turns and steps that its hands need at stops."""
    route, performer = walker.route, walker.performer
    if goes_nowhere(route.points, performer.size):
        spot = make_path([route.points[0], route.points[0] + NOWHERE])
        return CueDraft(walker, route.with_cues(*(walker.aim(cue, spot) for cue in cues if isinstance(cue, SpanCue))))
    path = make_path(route.points, f"the route of {route.name!r}")
    clock = Clock(zero.frame_at(route.times[0]), zero.fps)
    shot = Shot(path, walker.ground_under(path), clock, [walker.aim(cue, path) for cue in cues])
    shot = Prompting.of(performer.library, shot.cues).steer_shot(shot)
    if shot.label:
        shot = replace(shot, cues=[ChangeGait(0, shot.label), *shot.cues])
    shot = yield from solve_within_reach(performer.body, shot, ready)
    return CueDraft(walker, route, shot)


def _reserve(draft: CueDraft, everyone: Sequence[CueDraft]) -> None:
    """Works out the time that the draft's cues take, and gives its route those that it keeps.

    A seat is for one at a time, so whoever would meet another on the way to it walks on.
    """
    shot, performer, route = draft.shot, draft.walker.performer, draft.route
    if shot is None:
        return
    draft.way, draft.reservations = reserve(performer, shot)
    seats = [cue for cue in shot.cues if isinstance(cue, Sit)]
    if seats and any(_meets_on_detour(draft, other) for other in everyone if other is not draft):
        draft.notes += [f"{route.name!r} walks past {cue.seat_name!r}, since others are in the way" for cue in seats]
        draft.shot = shot = replace(shot, cues=[cue for cue in shot.cues if not isinstance(cue, Sit)])
        draft.way, draft.reservations = reserve(performer, shot)
    kept = [cue for cue in shot.cues if not isinstance(cue, PACING)]
    draft.route = route.with_cues(*(replace(cue, stands=()) if isinstance(cue, AimedCue) else cue for cue in kept))


def _meets_on_detour(draft: CueDraft, other: CueDraft) -> bool:
    """Whether a walker's detours bring it nearer to the other than their widths, at the times that were planned."""
    first, last = max(draft.route.times[0], other.route.times[0]), min(draft.route.times[-1], other.route.times[-1])
    times = np.arange(first, last, STEP)
    points = draft.points_at(times)
    is_detour = np.abs(to_xy(points - draft.route.at(times))) > SAME_PLACE
    apart = np.abs(to_xy(points - other.points_at(times)))
    return bool((apart[is_detour] < draft.walker.width + other.walker.width).any())


def _retime(drafts: Sequence[CueDraft], zero: Clock, heroes: Heroes, keep_up: bool, until: float | None) -> Work[None]:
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
        ends.append(min(busy + LAST_STAND, pace.draft.route.times[-1]))
    for draft in staying:
        draft.route = _ending_at(draft.route, max(ends) if until is None else max(until, draft.route.times[-1]))


def _ends_standing(route: Route) -> bool:
    return bool(np.ptp(np.interp(route.times[-1] - [STEP, 0], route.times, route.distance)) < STANDING_SPEED * STEP)


def _ending_at(route: AnyRoute, end: float) -> AnyRoute:
    """The route cut short at this time, or standing on until then."""
    times = np.r_[route.times[route.times < end - STEP / 2], end]
    return replace(route, times=times, points=route.at(times), labels=route.labels_at(times))


def _cut(draft: CueDraft[AnyRoute], until: float | None, zero: Clock) -> AnyRoute | None:
    """What is left of the draft's route in a scene that ends at this time."""
    route, performer = draft.route, draft.walker.performer
    if until is None or route.times[-1] <= until:
        return route
    if route.times[0] > until - max(STEP, 1 / zero.fps):
        return None
    route = _ending_at(route, until)
    end = route.distance[-1] - REACHED * performer.size + SAME_PLACE
    return replace(route, cues=tuple(cue for cue in route.cues if _lies_within(cue, performer, 0, end)))
