"""Gives each of a company a timed route along one path.

The shot is rehearsed once, by a body of middling size, which settles when every cue falls. All keep to that
rehearsal, which is slowed wherever the formation would hurry one of them.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise, product

import numpy as np

from ...arrays import (
    TINY,
    Array,
    Z,
    direction_of,
    ease_around,
    envelope,
    norm,
    sliding_windows,
    smooth,
    to_xy,
    to_xyz,
    within_spans,
)
from ...body.body import Body
from ...body.clearance import Bulk
from ...clips.labels import RUN, WALK
from ...errors import StridepathError
from ...generate.prompts import Prompting
from ...library.styles import parse_style_mix
from ...navigation.mapping import map_near
from ...path.path import Path, make_path
from ...request.acting import Carry, Look, Reach
from ...request.cues import BaseCue, BeOnFrame, ChangeGait, GaitForFrames, PlacedCue, StopAndFace, StopAndWait
from ...request.jumps import Jump
from ...request.poses import Pose
from ...request.prompts import Prompt
from ...request.route import AnyCue, MovingPoint, Route, carry_cue
from ...request.seats import Sit
from ...request.shot import Effort, Shot
from ...request.spans import Face, Style
from ...request.waypoints import SAME_PLACE, Waypoint
from ...take.course import BREAKS_INTO_RUN, SHORTEST_GAIT, SHORTEST_STAND, TOO_FAST
from ...take.glances import eye_height
from ...take.jumps import find_jumped_spans
from ...take.movers import Dodges, dodges_for
from ...take.performer import Performer
from ...take.reaching import list_stop_aims, solve_with_time_to_act, solve_within_reach
from ...take.solve import Rehearsal, locate_frame_spans, rehearse
from ...timeline.bends import CLIMBING
from ...work import Work
from ..reservations import reserve
from .formation import SHORTEST_MERGE, Formation, Room, Widths, fall_in, first_bump, form, least_abreast
from .members import Member, RoutedPart, largest_build, naming, stride_shares
from .queueing import line_up
from .seating import Sitting

REHEARSED = (GaitForFrames, Style, Face, Jump)  # which steer the travel, though they have no waypoints of their own

# As shares of a speed.
SMALLEST_HURRY = 1.3  # of its own, to which the slowest is taken by its companions or by a bend
CATCHING_UP = 1.1  # of the company's, which anyone may go at
ON_STAIRS = 1.05
# Seconds.
PACE_SMOOTHING = 0.4
NEAR_A_STAND = 1.0  # within which the rehearsal's own stop and start are kept
GLANCE_EVERY = (5.0, 10.0)
GLANCE_LASTS = (0.3, 1.0)
GLANCE_MARGIN = 1.0

WALK_UP = 0.8  # metres, for a body of adult size, that the first has to its first cue
LEVEL = 0.15  # metres, likewise, by which two may be out of their order, and keep it
STILL = 0.01  # m/s, for a body of adult size
GLANCE_AHEAD = 0.6  # of the distance to a companion: a glance goes this far in front of it, and the eyes do the rest


def pace_setter(members: Sequence[Member], label: str | None) -> Performer:
    """The first member, at the size whose own speed lies between those of the slowest and the fastest."""
    first, speeds = members[0].performer, [member.speed(label) for member in members]
    shared = min(np.sqrt(min(speeds) * max(speeds)), SMALLEST_HURRY * min(speeds))
    body = resize_body(first.body, float(shared / speeds[0]))
    return replace(first, retargeter=replace(first.retargeter, target=body))


def resize_body(body: Body, by: float) -> Body:
    """The body at another size, as far as directing reads it. It cannot be posed."""
    legs = tuple(replace(leg, heel=leg.heel * by, ball=leg.ball * by, tip=leg.tip * by) for leg in body.legs)
    return replace(body, skeleton=body.skeleton.translate(np.zeros(3), by), legs=legs)


def reserve_stops(members: Sequence[Member], shot: Shot, sittings: Sequence[Sitting]) -> Shot:
    """The shot with what a rehearsal must know of its aimed cues: the gaits of prompts, and stops for seats and poses.

    Those who have no seat wait. Poses are aimed for the first.
    """
    stops: list[BaseCue] = []
    takers: list[tuple[int, list[PlacedCue], float]] = [(0, [cue for cue in shot.cues if isinstance(cue, Pose)], 0.0)]
    for n, own, behind in takers + [(each.member, [each.as_own()], each.behind) for each in sittings]:
        waits = [replace(cue, at=cue.at - behind) for cue in shot.cues if isinstance(cue, StopAndWait)]
        waits = [cue for cue in waits if any(cue.at == each.at for each in own)]
        with naming(members[n].name):
            reservations = reserve(members[n].performer, replace(shot, cues=[*own, *waits]))[1]
        stops += [StopAndWait(each.first + behind, each.seconds or 0) for each in reservations if each.stops]
        stops += [BeOnFrame(each.first, each.frame) for each in reservations if each.frame is not None]
    shot = Prompting.of(members[0].performer.library, shot.cues).steer_shot(shot)
    return replace(shot, cues=[*(cue for cue in shot.cues if not isinstance(cue, Pose | Sit)), *stops])


def list_bulks(members: Sequence[Member], shot: Shot) -> list[Bulk]:
    """The room that each takes in the shot's gaits."""
    labels = [shot.label, *(cue.label for cue in shot.cues if isinstance(cue, ChangeGait | GaitForFrames))]
    return [member.bulk(labels) for member in members]


def list_rooms_to_perform(members: Sequence[Member], aimed: Sequence[BaseCue], asked: Sequence[BaseCue]) -> list[Room]:
    """The room for what they perform while the `asked` cues have them turned, perhaps to each other."""
    turned = [(cue.at, cue.at) for cue in asked if isinstance(cue, StopAndFace)]
    turned += [cue.extent for cue in asked if isinstance(cue, Face)]
    rooms = []
    for cue, (first, last) in product(aimed, turned):
        first, last = max(first, cue.extent[0] - SAME_PLACE), min(last, cue.extent[1] + SAME_PLACE)
        if first <= last and (apart := max(a.measure_lean(cue) + b.measure_lean(cue) for a, b in pairwise(members))):
            rooms.append(Room(first, last, apart=apart))
    return rooms


def dodges_for_all(members: Sequence[Member], shot: Shot) -> Work[tuple[Dodges, list[BaseCue]]]:
    """What the widest must do about things that move, and all the waits that the timing of that depends on."""
    widest = max(members, key=lambda member: member.build.radius)

    def find_dodges(unhurried: Shot) -> Work[tuple[Dodges, list[BaseCue]]]:
        dodges = yield from dodges_for(widest.performer, replace(shot, cues=_steering(unhurried)), widest.build)
        return dodges, [*_stands(unhurried), *dodges.stops] if dodges.stops else []

    with naming(widest.name):
        return (yield from solve_with_time_to_act(members[0].performer.body, shot, find_dodges))


def find_order(
    members: Sequence[Member], shot: Shot, gap: float, in_file: bool, starts: Array
) -> Work[tuple[list[int], bool]]:
    """The order in which those at these complex places need not pass each other, and whether they have room to."""
    still = replace(shot.ground, obstacles=shot.ground.scenery and shot.ground.scenery.freeze({}))
    bulks, widths = list_bulks(members, shot), (yield from _widths(members, replace(shot, ground=still), gap))
    free = form(shot.path, shot.ground.along, bulks, gap, widths, False)
    formation = form(shot.path, shot.ground.along, bulks, gap, None, True) if in_file else free
    first, *_, last = to_xy(formation.points(np.array([formation.head_start])))
    ranks = LEVEL * bulks[0].size * np.arange(len(starts)) - (starts / direction_of(first - last)).real
    return np.argsort(ranks).tolist(), free.strung[0] == 0


def plan_company(
    members: Sequence[Member],
    shot: Shot,
    gap: float,
    in_file: bool = False,
    waits: Sequence[BaseCue] = (),
    first_part: "Callable[[Company], RoutedPart] | None" = None,
    rooms: Sequence[Room] = (),
    starts: Array | None = None,
) -> "Work[Company]":
    """The shot is one from `reserve_stops`, with its cues aimed. `waits` are not the artist's.

    The `first_part` is tried out if its hands have work at a stop, to see where the first must stand.
    `starts` has the complex place at which each is already, or NaN.
    """
    setter, frame = pace_setter(members, shot.label), np.array([shot.clock.frame_start], np.int64)
    shot = yield from locate_frame_spans(setter, shot, replace(shot, cues=[*_steering(shot), *waits]))
    aims = [each for cue in shot.cues for each in list_stop_aims(shot, cue)]
    reached = [(stop.at, aim.at(frame, shot.path.at([stop.at]))[0]) for stop, aim in aims]
    bulks = list_bulks(members, shot)
    widths = None if in_file else (yield from _widths(members, shot, gap))
    formation = form(shot.path, shot.ground.along, bulks, gap, widths, in_file, reached, rooms)
    lead = formation.distance[formation.distance >= formation.head_start]
    if bump := first_bump(formation.points(lead), bulks):
        row, one, other = bump
        raise StridepathError(
            f"{members[one].name!r} and {members[other].name!r} would walk into each other "
            f"{lead[row]:.1f} m along {shot.path.name}, which doubles back there. Widen the turn"
        )
    stops = list(dict.fromkeys(stop for stop, _ in aims))
    head, queue = yield from _make_head_start(members, shot, formation, stops, setter.size, starts)
    formation = replace(formation, queue=queue)

    def rehearse_company(own: Shot, formation: Formation) -> Work[Company]:
        steered = replace(shot, cues=[*_steering(own), *waits], effort=Effort.BACKGROUND)
        turns = [cue for cue in own.cues[len(shot.cues) :] if isinstance(cue, StopAndFace)]
        rehearsal = yield from rehearse(setter, steered)
        return Company(members, steered, formation, setter, rehearsal, head, turns, starts)

    if not (stops and first_part):
        return (yield from rehearse_company(shot, formation))

    def try_out(own: Shot) -> Work[Company]:
        company = yield from rehearse_company(own, formation.lead_along(own.path.at(formation.distance)))
        part = first_part(company)
        unprompted = replace(part.shot, cues=[cue for cue in part.shot.cues if not isinstance(cue, Prompt)])
        yield from replace(part, shot=unprompted).perform(members[0].performer)
        return company

    lane = replace(shot.path, points=formation.lanes[0], distance=formation.distance)
    return (yield from solve_within_reach(members[0].performer.body, replace(shot, path=lane), try_out))


def _make_head_start(
    members: Sequence[Member],
    shot: Shot,
    formation: Formation,
    busy_stops: Sequence[Waypoint],
    size: float,
    starts: Array | None,
) -> Work[tuple[float, Path | None]]:
    """Where the first begins, and any line behind the path's start that the others need for that.

    It begins short of its first cue if the set has room for the line. It must do so where its hands have work.
    A file that is there already begins where it stands.
    """
    busy = [stop.at for stop in busy_stops]
    places = [cue.extent[1] for cue in shot.cues]
    lane, build = formation.lanes[-1], largest_build(members)
    if starts is not None and formation.head_start and not np.isnan(starts).any():
        head = min(shot.path.nearest(to_xyz(starts[0], lane[0, 2]), 0), formation.head_start, *busy)
        behind = starts[((starts - to_xy(lane[0])) / to_xy(lane[1] - lane[0])).real < 0]
        if len(behind) and abs(behind[-1] - to_xy(lane[0])) > build.radius:
            return head, make_path(to_xyz(np.r_[to_xy(lane[0]), behind], lane[0, 2]))
    for kept in ([*busy, *(at for at in places if at > SAME_PLACE)], busy):
        head = max(min(kept, default=np.inf) - WALK_UP * size, 0)
        if head >= formation.head_start:
            return formation.head_start, None
        backward, length = float(np.angle(to_xy(lane[0] - lane[1]))), max(formation.head_start - head, build.radius)
        line = yield from line_up(shot.ground.obstacles, build, lane[formation.distance <= length], backward, length)
        if line is not None:
            return head, make_path(line)
    raise StridepathError(
        f"There is no room at the start of {shot.path.name} for the others to line up behind "
        f"{members[0].name!r}, who stops for a thing so soon. Start the curve {length:.1f} m further from that stop"
    )


def _steering(shot: Shot) -> list[BaseCue]:
    """The cues that the rehearsal takes."""
    cues = [cue for cue in shot.cues if isinstance(cue, REHEARSED) or (isinstance(cue, PlacedCue) and cue.waypoints())]
    return [*cues, *_stands(shot)]


def _stands(shot: Shot) -> list[BaseCue]:
    """The waits that have been lengthened for a hand."""
    stands = [stand for cue in shot.cues if isinstance(cue, Reach | Carry) for stand in cue.stands]
    return [StopAndWait(stand.at, stand.wait or 0) for stand in stands]


def _widths(members: Sequence[Member], shot: Shot, gap: float) -> Work[Widths | None]:
    """A function for the room on each side of the path, for the largest. Off the ground or in a jump, all is free."""
    ground = shot.ground
    if ground.obstacles is None:
        return None
    build = largest_build(members)
    line = to_xyz(to_xy(shot.path.at(ground.distance)), ground.floor)
    reach = (len(members) + 1) * max(gap, 2 * build.radius)
    walkmap = yield from map_near(ground.obstacles, build, line, reach)
    spans = find_jumped_spans(shot.path, ground, shot.cues, build.scale)
    jumped = to_xy(line)[within_spans(ground.distance, spans)]

    def widths(points: Array, directions: Array, most: float) -> Array:
        assert ground.probe
        is_free = np.isnan(ground.probe(points)) | (np.abs(to_xy(points)[:, None] - jumped) < build.cell).any(axis=1)
        return np.where(is_free[:, None], most, walkmap.measure_widths(points, directions, most))

    return widths


@dataclass(frozen=True, eq=False)
class Company:
    """A company's planned ways and times. Its arrays have a row for each frame of the rehearsal."""

    members: Sequence[Member]
    shot: Shot
    formation: Formation
    setter: Performer
    rehearsal: Rehearsal
    head_start: float  # metres along the path at which the first begins
    turns: Sequence[StopAndFace]  # that the first alone makes, where its hands have work
    starts: Array | None  # the complex place at which each is already, or NaN

    def routes(self) -> list[Route]:
        """Each member's route with its styles, with time zero on the shot's first frame."""
        brief = [each for each in self.rehearsal.waypoints if each.stops and (each.wait or 0) < SHORTEST_STAND]
        routes, stops = [], [StopAndWait(each.at, 0) for each in brief]  # which would else be read as slowings
        for n, (member, stride) in enumerate(zip(self.members, stride_shares(self.members), strict=True)):
            styles = [cue for cue in self.shot.cues if isinstance(cue, Style) and _has_style(member, cue)]
            cues = tuple(self.carry_to(n, cue) for cue in (*styles, *stops))
            routes.append(Route(member.name, self.times, self.points[n], self._labels(n), cues, stride))
        return routes

    def carry_to(self, n: int, cue: AnyCue) -> AnyCue:
        """The cue with its distances along the curve changed to those that member `n` has covered by then."""
        is_passed = isinstance(cue, PlacedCue) and cue.at <= self.head_start  # and so taken as it was rehearsed
        return carry_cue(cue, self._progress if is_passed else self.lead, self._covered[n])

    def faced_by(self, n: int, faced: int) -> Array:
        """The point on each row that member `n` turns to, to face a companion. That one faces the others."""
        return np.delete(self.points, n, axis=0).mean(axis=0) if faced == n else self.points[faced]

    def on_curve(self, n: int, metres: float) -> float:
        """How far along the curve the company is when member `n` has covered so many metres."""
        return float(np.interp(metres, self._covered[n], self.lead))

    def notes(self, gap: float) -> list[str]:
        notes = []
        for (left, right), bulks in zip(
            pairwise(self.members), pairwise(list_bulks(self.members, self.shot)), strict=True
        ):
            if (least := least_abreast(*bulks)) > gap and self.formation.strung.min() < 1:
                notes.append(f"{left.name!r} and {right.name!r} are too wide for the gap, and walk {least:.2f} m apart")
        for member in self.members:
            lacking = [cue for cue in self.shot.cues if isinstance(cue, Style) and not _has_style(member, cue)]
            notes += [f"The library of {member.name!r} has no clips for {cue.caption()!r}" for cue in lacking]
        return notes + self.rehearsal.notes

    def middle_row_of_stop(self, cue: PlacedCue) -> int:
        """The row halfway through this cue's stop."""
        apart = np.abs(self._progress - cue.at)
        return int(np.median(np.flatnonzero(apart <= apart.min() + STILL / self.shot.clock.fps)))

    def glances(self, n: int) -> list[Look]:
        """Member `n`'s looks at a neighbour, now and then, while they are abreast on the level and face nothing."""
        rng, clock, fps = np.random.default_rng([self.shot.seed, n]), self.shot.clock, self.shot.clock.fps
        strung = np.interp(self.lead, self.formation.distance, self.formation.strung)
        is_free = (strung == 0) & (self._stride_share(self.lead) > CLIMBING[1])
        for cue in self.shot.cues:
            if isinstance(cue, Face):
                is_free &= ~cue.covers(clock.frame_start + self.times * fps, self.lead)
        neighbours = [other for other in (n - 1, n + 1) if 0 <= other < len(self.members)]
        onward = direction_of(np.gradient(to_xy(self.formation.lanes.mean(axis=0))))
        onward = np.interp(self.lead, self.formation.distance, onward)
        looks, first = [], rng.uniform(GLANCE_MARGIN, GLANCE_EVERY[0])
        while (last := first + rng.uniform(*GLANCE_LASTS)) + GLANCE_MARGIN < self.times[-1]:
            other = int(rng.choice(neighbours))
            rows = np.flatnonzero((self.times > first - GLANCE_MARGIN) & (self.times < last + GLANCE_MARGIN))
            if len(rows) > fps / 2 and is_free[rows].all():
                ahead = GLANCE_AHEAD * np.abs(to_xy(self.points[other, rows] - self.points[n, rows])) * onward[rows]
                eyes = self.points[other, rows] + eye_height(self.members[other].performer.body) * Z
                aim = MovingPoint(clock.frame_start + self.times[rows] * fps, eyes + to_xyz(ahead))
                looks.append(Look(aim=aim, frames=(clock.frame_at(first), clock.frame_at(last)), is_glance=True))
            first += rng.uniform(*GLANCE_EVERY)
        return looks

    @cached_property
    def lead(self) -> Array:
        """Metres along the path, of the first. Any head start that it has is used up by the next waypoint."""
        level = min(each.at for each in self.rehearsal.waypoints if each.at > self.head_start)
        return self._progress + self.head_start * np.maximum(1 - self._progress / level, 0)

    @cached_property
    def points(self) -> Array:
        """(members, rows, 3). Those who start out of their places are in them by the first stop that leaves time."""
        points, first, size = self.formation.points(self.lead), self.lead[0], self.setter.size
        if self.starts is None or np.isnan(self.starts).all():
            return points
        stops = [each.at for each in self.rehearsal.waypoints if each.stops and each.at > first + SHORTEST_MERGE * size]
        return fall_in(points, self.starts, self.lead - first, min(stops, default=self.lead[-1]) - first, size)

    @cached_property
    def _covered(self) -> Array:
        """Metres along each member's own way."""
        return np.cumsum(norm(np.diff(self.points, axis=1, prepend=self.points[:, :1])), axis=1)

    @cached_property
    def times(self) -> Array:
        """The time of each row. Those that cues give in frames are as rehearsed, and so is the length of each stand."""
        fps = self.shot.clock.fps
        is_moving = ~self._is_standing[1:]
        frames = np.where(is_moving, self._eased_slowing[1:], 1)
        for first, last in pairwise([0, *self._timed_rows]):
            leg, moving = frames[first:last], is_moving[first:last]
            leg[moving] *= moving.sum() / max(leg[moving].sum(), TINY)
        return np.r_[0, np.cumsum(frames)] / fps

    @property
    def _timed_rows(self) -> list[int]:
        """The rows whose times a cue gives in frames."""
        frames = []
        for cue in self.shot.cues:
            match cue:
                case BeOnFrame():
                    frames.append(cue.frame)
                case GaitForFrames():
                    frames += [cue.frame, cue.frame_end]
                case Style(frames=(first, last)):
                    frames += [first, last]
        rows = {int(frame) - self.shot.frame_start for frame in frames}
        return sorted(row for row in rows if 0 < row < len(self.lead))

    @cached_property
    def _is_standing(self) -> Array:
        moves = np.diff(self.rehearsal.distance)
        return np.r_[moves[0], moves] * self.shot.clock.fps < STILL * self.setter.size

    @cached_property
    def _progress(self) -> Array:
        """The rehearsal's distances, without the small changes of pace that were its own clips'."""
        distance, fps = np.maximum.accumulate(self.rehearsal.distance), self.shot.clock.fps
        own = ease_around(self._is_standing, NEAR_A_STAND * fps)
        even = smooth(distance, PACE_SMOOTHING * fps, keep_slope=True)
        return np.maximum.accumulate(even + own * (distance - even))

    def _stride_share(self, distance: Array) -> Array:
        """The share of its length that the ground leaves to a stride at these distances."""
        guide = self.rehearsal.guide
        return np.interp(distance, guide.distance, guide.stride)

    @property
    def _eased_slowing(self) -> Array:
        """The slowing, eased in and out, but never to under the pace that they are slowed to."""
        sigma, slowing = PACE_SMOOTHING * self.shot.clock.fps, self._slowing
        rehearsed = np.gradient(self._progress)
        slowest = -envelope(-rehearsed / np.maximum(slowing, TINY), sigma)
        return np.clip(rehearsed / np.maximum(slowest, TINY), slowing, envelope(slowing, sigma))

    @property
    def _slowing(self) -> Array:
        """How many times as long each frame must take, for no one to be hurried by a bend, by stairs or by the file."""
        fps, library, label = self.shot.clock.fps, self.setter.library, self.shot.label
        rehearsed = np.gradient(self._progress) * fps
        on_the_level = rehearsed / self._stride_share(self._progress)
        usual = np.array([library.gaits[n].speed if n in library.gaits else 0 for n in self.rehearsal.label.tolist()])
        slowing = np.gradient(self.lead) * fps / np.maximum(rehearsed, TINY)
        for member, points, along in zip(self.members, self.points, self.formation.along(self.lead), strict=True):
            share = self._stride_share(along)
            own_ratio = member.speed(label) / library.gaits[library.find_gait(label)].speed
            easy = usual * np.interp(share, CLIMBING, (ON_STAIRS * self.setter.ratio, SMALLEST_HURRY * own_ratio))
            most = share * np.maximum(CATCHING_UP * on_the_level, easy)
            slowing = np.maximum(slowing, np.abs(np.gradient(to_xy(points))) * fps / np.maximum(most, TINY))
        return np.where(self._is_standing, 1, slowing)

    def _labels(self, n: int) -> tuple[str, ...]:
        """Member `n`'s gait on each row. All change at one moment, and one who cannot keep up in a walk runs."""
        member, library = self.members[n], self.members[n].performer.library
        gaits = np.full(len(self.times), member.gait(self.shot.label), np.int64)
        for waypoint in self.rehearsal.waypoints:
            if waypoint.label is not None:
                gaits[self._progress >= waypoint.at] = member.gait(waypoint.label)
        if WALK in library.gaits and RUN in library.gaits:
            reach = round(SHORTEST_GAIT * self.shot.clock.fps)
            speed = smooth(np.abs(np.gradient(to_xy(self.points[n]), self.times)), reach / 3)
            too_fast = speed > BREAKS_INTO_RUN * TOO_FAST * library.gaits[WALK].fast * member.performer.ratio
            gaits[sliding_windows(too_fast & (gaits == WALK) & ~_near_changes(gaits, reach), reach).any(axis=1)] = RUN
        return tuple(library.labels[gait] for gait in gaits.tolist())


def _near_changes(gaits: Array, reach: int) -> Array:
    """The rows near a change of gait, where a speed may belong to the gait before or after."""
    return sliding_windows(gaits != gaits[np.r_[0, : len(gaits) - 1]], reach // 2).any(axis=1)


def _has_style(member: Member, cue: Style) -> bool:
    try:
        parse_style_mix(member.performer.library, cue.shares)
    except StridepathError:
        return False
    return True
