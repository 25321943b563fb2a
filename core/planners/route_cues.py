"""Gives the artist's cues to routes that were planned without them, as those of crowds, followers and agents are.

Cues that only shape the body go with each route as they are. Those that take time or change the pace retime it, and
`right_of_way` then has the others wait, so that routes which were clear of each other still are.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from ..arrays import Array, between, smooth, to_xy
from ..body.speeds import STANDING_SPEED
from ..clips.labels import IDLE
from ..errors import StridepathError
from ..generate.prompts import Prompting
from ..path.ground import Ground
from ..path.path import Path, make_path
from ..request.acting import AimedCue, Carry
from ..request.cues import BaseCue, BeOnFrame, ChangeGait, ChangeSpeed, GaitForFrames, PerformClip, PlacedCue
from ..request.poses import Pose
from ..request.route import Route, carry_cue
from ..request.seats import Sit
from ..request.shot import Clock, Shot
from ..request.spans import SpanCue
from ..request.waypoints import SAME_PLACE
from ..take.course import NOWHERE
from ..take.performer import Performer
from ..take.punctuality import excused_stretches, measure_clip
from ..take.reaching import solve_within_reach
from ..work import Progress, Work, ready
from .crowd.people import Hero, Heroes, girth_of
from .reservations import Reservation, reserve
from .right_of_way import STEP, Journey, play_in_order

PACING = (ChangeGait, ChangeSpeed, BeOnFrame, GaitForFrames)  # which a route's own times and gaits then stand for

# Metres, for a body of adult size.
PERSONAL_SPACE = 0.15  # beyond its girth, that a walker who is held up keeps
REACHED = 0.3  # from either end of its way, within which a cue is still a walker's
# Seconds.
LEAST_EASING = 0.35  # the width of the smoothing on a change of pace
EASING_PER_SPEED = 0.16  # or this much for each m/s, so that a runner brakes no harder than 2.5 m/s^2
STOPPING = 4.3  # times that width, which a stop takes beyond its wait
LAST_STAND = 1.0
ON_TIME = 0.25

CATCHING_UP = 1.15  # times its planned speed, for one who keeps up with its plan
SKIPPED_STAND = 0.2  # the share of a planned stand that it then makes, if it is late

AnyRoute = TypeVar("AnyRoute", bound=Route)


@dataclass(frozen=True, eq=False)
class CuedWalker(Generic[AnyRoute]):
    """A planned route, with who walks it and what the artist asks of them."""

    route: AnyRoute
    performer: Performer  # of any engine
    cues: Sequence[BaseCue]  # checked
    ground_under: Callable[[Path], Ground]
    aim: Callable[[BaseCue, Path], BaseCue] = lambda cue, _: cue  # fills in what a cue needs of the scene
    along: Array | None = None  # the cues' metres at each of the route's times, if those are not the route's own
    girth: float = 0.0  # metres from its hips to the outside of what it wears, where that is more than its body's

    @property
    def width(self) -> float:
        """Metres from its hips that others keep clear of."""
        return max(self.girth, girth_of(self.performer.retargeter.target))


class CuedRoute(NamedTuple, Generic[AnyRoute]):
    route: AnyRoute
    notes: list[str]


@dataclass(eq=False)
class _Draft(Generic[AnyRoute]):
    """A walker while its cues are worked out."""

    walker: CuedWalker[AnyRoute]
    route: AnyRoute
    shot: Shot | None = None  # its cues along its own line, with no schedule. One who only stands has none
    way: Path | None = None  # that line with its detours
    reservations: Sequence[Reservation] = ()
    notes: list[str] = field(default_factory=list)

    @property
    def changes_pace(self) -> bool:
        return bool(self.reservations) or any(isinstance(cue, PACING) for cue in (self.shot.cues if self.shot else ()))

    def points_at(self, times: Array) -> Array:
        """Where it is at these planned times, by way of its detours."""
        route = self.route
        return self.way.at(np.interp(times, route.times, route.distance)) if self.way else route.at(times)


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
        yield from _retime(drafts, zero, Heroes(heroes), keep_up or until is not None, until)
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


def _draft(walker: CuedWalker[AnyRoute], cues: Sequence[BaseCue], zero: Clock) -> Work[_Draft[AnyRoute]]:
    """The walker with its cues aimed, its prompts' gaits, and the turns and steps that its hands need at stops."""
    route, performer = walker.route, walker.performer
    if np.abs(np.diff(to_xy(route.points))).sum() < NOWHERE * performer.size:
        spot = make_path([route.points[0], route.points[0] + NOWHERE])
        return _Draft(walker, route.with_cues(*(walker.aim(cue, spot) for cue in cues if isinstance(cue, SpanCue))))
    path = make_path(route.points, f"the route of {route.name!r}")
    clock = Clock(zero.frame_at(route.times[0]), zero.fps)
    shot = Shot(path, walker.ground_under(path), clock, [walker.aim(cue, path) for cue in cues])
    shot = Prompting.of(performer.library, shot.cues).steered(shot)
    if shot.label:
        shot = replace(shot, cues=[ChangeGait(0, shot.label), *shot.cues])
    shot = yield from solve_within_reach(performer.retargeter.target, shot, ready)
    return _Draft(walker, route, shot)


def _reserve(draft: _Draft, everyone: Sequence[_Draft]) -> None:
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


def _meets_on_detour(draft: _Draft, other: _Draft) -> bool:
    """Whether a walker's detours bring it nearer to the other than their widths, at the times that were planned."""
    first, last = max(draft.route.times[0], other.route.times[0]), min(draft.route.times[-1], other.route.times[-1])
    times = np.arange(first, last, STEP)
    points = draft.points_at(times)
    is_detour = np.abs(to_xy(points - draft.route.at(times))) > SAME_PLACE
    apart = np.abs(to_xy(points - other.points_at(times)))
    return bool((apart[is_detour] < draft.walker.width + other.walker.width).any())


def _retime(drafts: Sequence[_Draft], zero: Clock, heroes: Heroes, keep_up: bool, until: float | None) -> Work[None]:
    """Gives each draft's route its new times. Those who stand when the scene ends do so until its new end."""
    moving = [draft for draft in drafts if draft.shot]
    easing = max(LEAST_EASING, EASING_PER_SPEED * max(_cruising_speed(draft.route) for draft in moving))
    paces = [_Pace(draft, zero, easing, keep_up) for draft in moving]
    journeys = [pace.journey() for pace in paces]
    if until is not None:
        leaving = sorted(range(len(moving)), key=lambda n: moving[n].route.times[-1])
        entering = sorted((n for n in leaving if journeys[n].start > 0), key=lambda n: moving[n].route.times[0])
        for entrant, leaver in zip(entering, leaving, strict=False):
            if journeys[leaver].start + len(journeys[leaver].points) - 1 <= journeys[entrant].start:
                journeys[entrant] = journeys[entrant]._replace(after=leaver)
    old_end = max(draft.route.times[-1] for draft in drafts)
    staying = [draft for draft in drafts if draft.route.times[-1] > old_end - STEP and _ends_standing(draft.route)]
    played = yield from play_in_order(journeys, heroes, keep_up)
    ends = [old_end]
    for pace, journey, (start, rows) in zip(paces, journeys, played, strict=True):
        busy = pace.retime((start - journey.start) * STEP, smooth(rows, easing / STEP, keep_slope=True))
        ends.append(min(busy + LAST_STAND, pace.draft.route.times[-1]))
    for draft in staying:
        draft.route = _ending_at(draft.route, max(ends))


class _Pace:
    """The pace at which one walker would like to go along its route. Its arrays have a row for each STEP of that."""

    def __init__(self, draft: _Draft, zero: Clock, easing: float, keeps_up: bool) -> None:
        assert draft.shot
        route = draft.route
        self.draft, self.path, self.zero, self.stopping = draft, draft.shot.path, zero, STOPPING * easing
        self.times = np.linspace(route.times[0], route.times[-1], max(round(np.ptp(route.times) / STEP), 1) + 1)
        self.distance = np.interp(self.times, route.times, route.distance)
        for stop in draft.reservations:  # each stop gets a row just there
            if stop.stops and 0 < (row := self._row(stop.first)) < len(self.times) - 1:
                around = slice(row - 1, row + 2)
                self.times[row] = np.interp(stop.first, self.distance[around], self.times[around])
        self.distance = np.interp(self.times, route.times, route.distance)
        self.labels = np.array(route.labels_at(self.times) or [""] * len(self.times), object)
        self.planned = np.diff(self.times, prepend=self.times[0])
        self.seconds = self.planned.copy()  # that it takes to get to each row
        self.waits = np.zeros(len(self.times))  # and that it stays there
        if keeps_up:
            is_still = np.diff(self.distance, prepend=0) < STANDING_SPEED * self.planned
            self.seconds *= np.where(is_still, SKIPPED_STAND, 1 / CATCHING_UP)
        for cue in sorted((cue for cue in draft.shot.cues if isinstance(cue, ChangeGait | ChangeSpeed)), key=_in_turn):
            onward = slice(self._row(cue.at), None)
            if isinstance(cue, ChangeGait):
                self._go(onward, cue.label)
            else:
                self._keep_speed(onward, cue.speed)
        for reservation in draft.reservations:
            self._take_time(reservation)
        timed: list[GaitForFrames | Reservation] = [
            *(cue for cue in draft.shot.cues if isinstance(cue, GaitForFrames)),
            *draft.reservations,
        ]
        settled = 0  # the row up to which the times are
        for each in sorted((each for each in timed if each.frame is not None), key=lambda each: each.frame or 0):
            row = self._go_for_frames(each) if isinstance(each, GaitForFrames) else self._meet_mark(each, settled)
            settled = max(settled, row)

    @property
    def arrivals(self) -> Array:
        """The time at which it would get to each row, from the routes' time zero."""
        return self.times[0] + np.cumsum(self.seconds + self.waits) - self.waits

    def journey(self) -> Journey:
        draft, arrivals = self.draft, self.arrivals - self.times[0]
        radius = draft.walker.width + PERSONAL_SPACE * draft.walker.performer.size
        assert draft.shot and draft.way
        stretches = excused_stretches(draft.walker.performer, replace(draft.shot, path=draft.way), self.path)
        lead = REACHED * draft.walker.performer.size  # so that a stand before one is clear of it
        unbroken = sorted((self._row(first - lead), self._row(last + lead)) for first, last in stretches)
        start, points = round(self.times[0] / STEP), draft.points_at(self.times)
        return Journey(start, points, radius, arrivals, arrivals + self.waits, unbroken)

    def retime(self, delay: float, rows: Array) -> float:
        """Changes the draft's route to appear so much later, and then to be at these rows on each STEP.

        Returns the time until which it has anything to do but stand.
        """
        draft, old = self.draft, self.draft.route
        rows = np.clip(np.maximum.accumulate(rows), 0, len(self.times) - 1)
        times = self.times[0] + delay + STEP * np.arange(len(rows))
        labels = tuple(self.labels[np.round(rows).astype(np.int64)].tolist())
        covered = between(self.distance, rows)
        route = replace(old, times=times, points=self.path.at(covered), labels=labels if any(labels) else ())
        cues = old.cues
        for mark in draft.reservations:
            passed = times[min(np.searchsorted(covered, mark.first - REACHED), len(times) - 1)]
            if mark.frame is not None and passed > self.zero.seconds(mark.frame) + ON_TIME:
                draft.notes.append(f"{old.name!r} is held up, and is late for frame {mark.frame}")
                cues = tuple(replace(cue, frame=None) if isinstance(cue, Pose) else cue for cue in cues)
        draft.route = replace(route, cues=tuple(carry_cue(cue, covered, route.distance) for cue in cues))
        busy = max(np.searchsorted(self.distance, self.distance[-1] - NOWHERE), *np.flatnonzero(self.waits), 0)
        return float(times[np.searchsorted(rows, busy + 0.5) - 1])

    def _row(self, metres: float) -> int:
        """The first of the rows that are nearest to this distance."""
        return int(np.round(np.abs(self.distance - metres) / SAME_PLACE).argmin())

    def _go(self, rows: slice, label: str) -> None:
        """Has these rows walked in a gait, at its own speed."""
        performer = self.draft.walker.performer
        gait = performer.library.find_gait(label)
        if not performer.library.travels(gait):
            raise StridepathError(f"The {label!r} clips do not travel. To stand, use a cue with a wait")
        self.labels[rows] = performer.library.labels[gait]
        self._keep_speed(rows, performer.library.gaits[gait].speed * performer.ratio)

    def _keep_speed(self, rows: slice, speed: float) -> None:
        """Has the walker cruise at this speed in these rows. It still slows wherever its plan does."""
        self.seconds[rows] = self.planned[rows] * _cruising_speed(self.draft.route) / speed

    def _take_time(self, reservation: Reservation) -> None:
        first, last = self._row(reservation.first), self._row(reservation.last)
        if reservation.seconds is not None and first == last:
            self.waits[first] += reservation.seconds + self.stopping
        elif reservation.seconds is not None:
            self.seconds[first + 1 : last + 1] = reservation.seconds / (last - first)

    def _go_for_frames(self, cue: GaitForFrames) -> int:
        """Has a gait hold through the cue's frames, and half a stop's time either side. Returns the last row of it."""
        begins = self.zero.seconds(cue.frame) - self.stopping / 2
        ends = self.zero.seconds(cue.frame_end) + self.stopping / 2
        if ends < self.times[0] or begins > self.arrivals[-1]:
            return 0
        first = max(int(np.searchsorted(self.arrivals, begins)) - 1, 0)
        if self.draft.walker.performer.library.find_gait(cue.label) == IDLE:
            self.waits[first] = max(self.waits[first], ends - self.arrivals[first])
            return first
        labels, seconds = self.labels.copy(), self.seconds.copy()
        self._go(slice(first, None), cue.label)
        last = int(np.searchsorted(self.arrivals, ends))
        self.labels[last:], self.seconds[last:] = labels[last:], seconds[last:]
        return last

    def _meet_mark(self, mark: Reservation, since: int) -> int:
        """Has the way from a row to a timed mark walked as much faster or slower as it takes. Returns its row."""
        row = self._row((mark.first + mark.last) / 2)
        spare = self.zero.seconds(mark.frame or 0) - mark.stops * self.stopping / 2 - self.arrivals[row]
        leg = self.seconds[since + 1 : row + 1]
        if spare > 0 and not len(leg):
            self.waits[row] += spare
        elif leg.sum() > -spare:
            leg *= 1 + spare / leg.sum()
        elif spare < -self.stopping / 2 - ON_TIME:
            raise StridepathError(f"{self.draft.route.name!r} cannot be at {mark.first:.1f} m by frame {mark.frame}")
        return row


def _in_turn(cue: PlacedCue) -> tuple[float, bool]:
    """Sorts changes by place. A speed has its way over the gait's own."""
    return cue.at, isinstance(cue, ChangeSpeed)


def _cruising_speed(route: Route) -> float:
    """The speed, in m/s, that the route has for most of its way: the median by distance."""
    steps = np.diff(route.distance)
    speeds = steps / np.diff(route.times)
    order = np.argsort(speeds)
    return float(speeds[order][np.searchsorted(np.cumsum(steps[order]), steps.sum() / 2)])


def _ends_standing(route: Route) -> bool:
    return bool(np.ptp(np.interp(route.times[-1] - [STEP, 0], route.times, route.distance)) < STANDING_SPEED * STEP)


def _ending_at(route: AnyRoute, end: float) -> AnyRoute:
    """The route cut short at this time, or standing on until then."""
    times = np.r_[route.times[route.times < end - STEP / 2], end]
    return replace(route, times=times, points=route.at(times), labels=route.labels_at(times))


def _cut(draft: _Draft[AnyRoute], until: float | None, zero: Clock) -> AnyRoute | None:
    """What is left of the draft's route in a scene that ends at this time."""
    route, performer = draft.route, draft.walker.performer
    if until is None or route.times[-1] <= until:
        return route
    if route.times[0] > until - max(STEP, 1 / zero.fps):
        return None
    route = _ending_at(route, until)
    end = route.distance[-1] - REACHED * performer.size + SAME_PLACE
    return replace(route, cues=tuple(cue for cue in route.cues if _lies_within(cue, performer, 0, end)))
