"""Two who set off from the ends of one path, and stop face to face on the same frame."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import permutations
from typing import NamedTuple

import numpy as np

from ...arrays import Array, norm, to_xy, to_xyz
from ...errors import StridepathError
from ...path.path import Path
from ...pose.result import Result
from ...request.acting import Carry, Look, Reach
from ...request.cues import MAX_SECONDS, BaseCue, BeOnFrame, PerformClip, PlacedCue, StopAndFace, StopAndWait
from ...request.poses import Pose
from ...request.route import MovingPoint, move_cue
from ...request.seats import Sit
from ...request.shot import Clock, Effort, Shot
from ...request.spans import SpanCue
from ...request.waypoints import SAME_PLACE
from ...take.detours import APART
from ...take.glances import eye_height
from ...take.movers import dodges_for
from ...take.performer import Performer
from ...take.punctuality import SHORTEST_WAIT
from ...take.solve import rehearse, step_up
from ...timeline.marks import TooSoon
from ...work import Work
from ..paired.act import PairedAct, Partner
from ..paired.handshake import plan_handshake
from .formation import least_apart
from .members import Member, RoutedPart, about, clear_for_all, measured_by, naming
from .seating import find_places_apart
from .touches import Touch

# Metres, for a body of adult size.
SHORTEST_WAY = 0.3
TOE_ROOM = 0.15
SEARCH_STEP = 0.005
THERE = 0.05  # from where they come to rest

BEFORE_A_CLIP = 1.5 * SAME_PLACE  # metres at which one arrives, since a mark at a clip's own place times its middle
BEFORE_A_SEAT = 2 * APART  # likewise, which leaves the way to the seat and back its share of the path
TRIES = 3  # at arriving on the very frame
SPARE = 2.0  # seconds that they stand on for, and that are cut off
LOOKS_FROM = 3.0  # seconds before they arrive


@dataclass(frozen=True)
class Meeting:
    gap: float  # metres between their hips
    at: float | None = None  # metres along the path, of the place between them; by default where their speeds put it
    frame: int | None = None  # by default the first that suits both
    wait: float = 2.0  # seconds for which they stand there
    shaken: str = ""  # the side of the hands that they shake as they arrive, if they do
    touches: Sequence[Touch] = ()


@dataclass(frozen=True)
class _CurveSection:
    """Part of a path, in metres along it. The second's runs backward."""

    start: float
    end: float
    middle: float  # of the meeting, up to which cues are this side's

    @property
    def length(self) -> float:
        return abs(self.end - self.start)

    def own(self, distance: Array | float) -> Array:
        """The metres from this section's start to these distances along the curve."""
        return (np.asarray(distance) - self.start) * np.sign(self.end - self.start)

    def on_curve(self, own: float) -> float:
        return self.start + own * float(np.sign(self.end - self.start))

    def samples(self, distance: Array) -> Array:
        """The section's ends, and those of these distances that lie between, in its own order."""
        own = self.own(distance)
        inside = distance[(own > SAME_PLACE / 2) & (own < self.length - SAME_PLACE / 2)]
        return np.r_[self.start, inside if self.end > self.start else inside[::-1], self.end]


@dataclass(frozen=True, eq=False)
class MeetingPart:
    """The part of one of the two."""

    name: str
    way: _CurveSection
    shot: Shot  # which ends in a stand
    arrival: int  # the frame on which its hips are to get there
    frame_end: int
    settling: int  # frames that its stop is thought to go on for after that
    short_by: float  # metres short of its way's end at which it arrives
    notes: Sequence[str]

    def perform(self, performer: Performer) -> Work[Result]:
        """A timed mark is met by the end of a stop, and stops differ in how long they take to settle."""
        shot, body, mark = self.shot, performer.body, self.arrival + self.settling
        tries: list[tuple[int, Result]] = []
        while len(tries) < TRIES:
            try:
                timed = replace(shot, cues=[*shot.cues, BeOnFrame(shot.path.length - self.short_by, mark)])
                result = yield from RoutedPart(timed, self.way.on_curve).perform(performer)
            except StridepathError as error:
                if tries:
                    break
                if isinstance(error, TooSoon) and error.frame == mark:
                    raise _too_soon(self.name, self.arrival, error.earliest) from None
                raise about(self.name, error) from None
            hips = to_xy(body.hips(result.motion.positions[: mark - shot.frame_start + 1]))
            early = self.arrival - shot.frame_start - _arrival(hips, body.scale)
            tries.append((abs(early), result))
            if early == 0 or result.label[self.arrival - shot.frame_start - early] < 0:  # kept frames cannot be moved
                break
            mark += early
        _, result = min(tries, key=lambda tried: tried[0])
        # Neither kept frames nor a clip that is performed there are ever cut off.
        last_kept = int(np.flatnonzero((result.label < 0) | (0 < self.short_by <= 2 * BEFORE_A_CLIP)).max(initial=0))
        count = max(self.frame_end - shot.frame_start, last_kept) + 1
        rows = np.minimum(np.arange(count), len(result.motion) - 1)  # one who is done a moment early holds its pose
        return result.trim(rows, shot.clock.fps).noting(self.notes)


def _too_soon(name: str, frame: int, earliest: int) -> StridepathError:
    return StridepathError(
        f"{name!r} cannot get to the meeting by frame {frame}. The earliest frame that would work is {earliest}"
    )


def _check_in_time(members: Sequence[Member], shots: Sequence[Shot], frame: int) -> Work[None]:
    """Raises for whichever needs longer, so that the frame which it names suits both."""
    earliest = {}
    for member, shot in zip(members, shots, strict=True):
        try:
            yield from rehearse(member.performer, replace(shot, cues=[*shot.cues, BeOnFrame(shot.path.length, frame)]))
        except StridepathError as error:
            if not (isinstance(error, TooSoon) and error.frame == frame):
                raise about(member.name, error) from None
            earliest[member.name] = error.earliest
    if earliest:
        name = max(earliest, key=earliest.__getitem__)
        raise _too_soon(name, frame, earliest[name])


def _arrival(places: Array, size: float) -> int:
    """The row of the first of these places from which all stay near the last."""
    return int(np.flatnonzero(np.abs(places - places[-1]) > THERE * size).max(initial=-1)) + 1


def plan_meeting(
    members: Sequence[Member],
    shot: Shot,
    meeting: Meeting,
    seeds: Sequence[int],
    aimed: Callable[[BaseCue, int], BaseCue] = lambda cue, _: cue,
) -> Work[list[MeetingPart]]:
    """Each takes the cues on its own side, in the order in which it passes them, once they are `aimed` for it."""
    if meeting.shaken:
        first, second = (Partner(member.name, member.performer, np.zeros(3)) for member in members)
        meeting = replace(meeting, gap=min(meeting.gap, plan_handshake(first, second, meeting.shaken, None).farthest))
    ways = _ways(members, shot, meeting)
    if meeting.shaken and _list_shared_seats(shot, ways):  # so that the gap holds where they shake hands
        ways = _ways(members, shot, replace(meeting, gap=meeting.gap - 2 * BEFORE_A_SEAT, at=ways[0].middle))
    leans = [
        max((member.measure_lean(aimed(cue, n)) for cue in shot.cues if _is_at_stop(cue, way, member)), default=0)
        for n, (member, way) in enumerate(zip(members, ways, strict=True))
    ]
    if any(leans):
        gap = sum(max(lean, member.build.radius) for lean, member in zip(leans, members, strict=True))
        ways = _ways(members, shot, replace(meeting, gap=max(meeting.gap, gap), at=ways[0].middle))
    _check_cues(shot, ways)
    shot = replace(shot, cues=[*_share_seats(members, shot, ways, aimed), *_aim_touches(members, shot, ways, meeting)])
    sides, notes = [], []
    for n, (member, way) in enumerate(zip(members, ways, strict=True)):
        cues = [aimed(cue, n) for cue in shot.cues if _cue_along(cue, way, takes_things=n == 0)]
        own = _shot_along(replace(shot, cues=cues, seed=seeds[n]), way, takes_things=n == 0)
        arriving = replace(own, cues=[*own.cues, StopAndWait(way.length)])
        with naming(member.name), measured_by(way.on_curve):
            dodges = yield from dodges_for(member.performer, arriving, member.build)
        cleared, noted = yield from clear_for_all([member], arriving, dodges.poses)
        sides.append(replace(cleared, cues=[*own.cues, *dodges.stops]))
        notes.append(noted + dodges.notes)

    stays, (handshake, partners) = [], _plan_handshake(members, sides, meeting.shaken) if meeting.shaken else (None, [])
    shaking = handshake.seconds if handshake else 0.0
    is_seated = any(isinstance(cue, Sit) and _acts_at(cue, side.path.length) for side in sides for cue in side.cues)
    for member, way, side, facing in zip(members, ways, sides, sides[::-1], strict=True):
        across = to_xy(facing.path.points[-1] - side.path.points[-1])
        with naming(member.name), measured_by(way.on_curve):
            stays.append(
                (yield from _rehearse_stay(member, side, float(np.angle(across)), meeting, is_seated, shaking))
            )

    unhurried = shot.frame_start + max(len(stay.eyes) for stay in stays) - 1
    arrival = unhurried if meeting.frame is None else meeting.frame
    if arrival < unhurried:
        yield from _check_in_time(members, [stay.arriving for stay in stays], arrival)
    fps, seconds, parts = shot.clock.fps, max(meeting.wait, shaking, *(stay.seconds for stay in stays)), []
    seconds += SPARE * is_seated  # their turns may take longer than rehearsed
    frame_end = arrival + max(round(seconds * fps), *(stay.settling for stay in stays))
    if handshake:
        stays = _add_handshake(stays, handshake, partners, Clock(arrival, fps))
    for member, way, stay, other, noted in zip(members, ways, stays, stays[::-1], notes, strict=True):
        wait = stay.stand.wait + seconds - stay.seconds if stay.seconds else seconds + SPARE
        wait += SPARE * is_seated
        cues = [replace(stay.stand, wait=min(wait, MAX_SECONDS)), *stay.shot.cues]
        if member.performer.body.neck:
            eyes_met = MovingPoint(arrival + np.arange(1 - len(other.eyes), 1), other.eyes)
            frames = arrival - round(LOOKS_FROM * fps), arrival if stay.short_by else frame_end + round(SPARE * fps)
            cues.insert(0, Look(aim=eyes_met, frames=frames, is_glance=True))
        settling = stay.settling if meeting.frame is None else 0
        own = replace(stay.shot, cues=cues)
        parts.append(MeetingPart(member.name, way, own, arrival, frame_end, settling, stay.short_by, noted))
    return parts


class _Stay(NamedTuple):
    """How one of the two arrives, and how long its cues keep it busy then."""

    shot: Shot  # but for its stand
    stand: StopAndFace
    arriving: Shot  # which ends as it gets there
    eyes: Array  # on each frame until then
    settling: int
    seconds: float  # zero if it has nothing to do
    short_by: float


def _add_handshake(
    stays: Sequence[_Stay], handshake: PairedAct, partners: Sequence[Partner], clock: Clock
) -> list[_Stay]:
    """The stays with the cues of a handshake that begins on the clock's first frame, where the two then stand."""
    first, second = (
        replace(partner, feet=to_xyz(to_xy(stay.shot.path.at(stay.shot.path.length - stay.short_by)), partner.feet[2]))
        for partner, stay in zip(partners, stays, strict=True)
    )
    shaking = []
    for stay, partner, part in zip(stays, partners, handshake.direct(first, second, clock), strict=True):
        others = [cue for cue in stay.shot.cues if cue not in partner.holds]
        shaking.append(stay._replace(shot=replace(stay.shot, cues=[*part.cues, *part.holds, *others])))
    return shaking


def _rehearse_stay(
    member: Member, shot: Shot, facing: float, meeting: Meeting, is_seated: bool, shaking: float
) -> Work[_Stay]:
    """If either `is_seated` at the meeting, whatever else they do there comes first, at a stop just short of it.

    Before anything, they shake hands for the seconds of `shaking`.
    """
    there = [cue for cue in shot.cues if _acts_at(cue, shot.path.length)]
    short_by = BEFORE_A_SEAT * (is_seated and bool(there))
    if is_seated and (greetings := [cue for cue in there if not isinstance(cue, Sit)]):
        at = shot.path.length - short_by
        there = [move_cue(cue, partial(min, at)) if cue in greetings else cue for cue in there]
        there += [StopAndFace(at, facing, wait=meeting.wait)] * any(isinstance(cue, SpanCue) for cue in greetings)
        shot = replace(shot, cues=[*(cue for cue in shot.cues if not _acts_at(cue, shot.path.length)), *there])
    short_by += BEFORE_A_CLIP * any(isinstance(cue, PerformClip) for cue in there)
    stand = StopAndFace(shot.path.length, facing, wait=SHORTEST_WAIT if short_by else meeting.wait)
    short_by += BEFORE_A_CLIP * bool(shaking and there)
    shot = yield from step_up(member.performer, replace(shot, cues=[stand, *shot.cues]))
    arriving = replace(shot, cues=[replace(stand, wait=0.0), *(cue for cue in shot.cues[1:] if cue not in there)])
    seen = yield from _rehearse_eyes(member, arriving)
    count = _arrival(to_xy(seen), member.performer.size) + 1
    if short_by:
        shot = replace(shot, cues=[*shot.cues, replace(stand, at=stand.at - short_by, wait=shaking)])
    seconds = (len((yield from _rehearse_eyes(member, shot))) - count) / shot.clock.fps if there else 0.0
    return _Stay(replace(shot, cues=shot.cues[1:]), stand, arriving, seen[:count], len(seen) - count, seconds, short_by)


def _acts_at(cue: BaseCue, end: float) -> bool:
    """Whether a cue begins at the end of a way, or puts a thing down there."""
    return cue.extent[isinstance(cue, Carry) and cue.landing is not None] > end - SAME_PLACE


def _rehearse_eyes(member: Member, shot: Shot) -> Work[Array]:
    """Where a member's eyes are on each frame of a rehearsal of the shot."""
    rehearsal = yield from rehearse(member.performer, replace(shot, effort=Effort.BACKGROUND))
    height = shot.ground.along(rehearsal.distance) + eye_height(member.performer.body)
    return to_xyz(to_xy(shot.path.at(rehearsal.distance)), height)


def _ways(members: Sequence[Member], shot: Shot, meeting: Meeting) -> tuple[_CurveSection, _CurveSection]:
    path, (first, second) = shot.path, (member.bulk([shot.label]) for member in members)
    size = (first.size + second.size) / 2
    gap = max(meeting.gap, first.front + second.front + TOE_ROOM * size, least_apart(first, second))
    at = meeting.at
    if at is None:
        speeds = [shot.speed or member.speed(shot.label) for member in members]
        at = gap / 2 + (path.length - gap) * speeds[0] / sum(speeds)
    elif not 0 <= at <= path.length:
        raise StridepathError(f"The meeting at {at:g} m is off {path.name}, which runs from 0 to {path.length:.2f} m")
    reach = np.arange(0, min(at, path.length - at) - SHORTEST_WAY * size, SEARCH_STEP * size)
    is_apart = np.abs(to_xy(path.at(at + reach) - path.at(at - reach))) >= gap
    if not is_apart.any():
        raise StridepathError(
            f"There is no room on {path.name} for {members[0].name!r} and {members[1].name!r} to walk up and stop "
            f"{gap:.2f} m apart at {at:.1f} m. Lengthen it, or move the meeting"
        )
    half = float(reach[is_apart.argmax()])
    return _CurveSection(0.0, at - half, at), _CurveSection(path.length, at + half, at)


def _is_at_stop(cue: BaseCue, way: _CurveSection, member: Member) -> bool:
    """Whether the cue is this side's, and acts at or just before its stop."""
    own = _cue_along(cue, way, takes_things=True)
    return own is not None and own.extent[1] > way.length - SHORTEST_WAY * member.performer.size


def _check_cues(shot: Shot, ways: Sequence[_CurveSection]) -> None:
    """At the meeting they can wait, sit and perform, but nothing else may steer them."""
    for cue in shot.cues:
        is_steering = isinstance(cue, PlacedCue) and not isinstance(cue, StopAndWait | PerformClip | Pose | Sit)
        if is_steering and ways[0].end - SAME_PLACE < cue.extent[0] < ways[1].end + SAME_PLACE:
            raise StridepathError(
                f"The {cue} lies between the two, who stop at {ways[0].end:.1f} and {ways[1].end:.1f} m. "
                "Move it, or the meeting"
            )


def _plan_handshake(members: Sequence[Member], shots: Sequence[Shot], side: str) -> tuple[PairedAct, list[Partner]]:
    """The handshake of two at the ends of these shots, with what they have brought."""
    partners = []
    for member, shot in zip(members, shots, strict=True):
        end = shot.path.length
        feet = to_xyz(to_xy(shot.path.at(end)), shot.ground.along(np.array(end)))
        begun = [cue for cue in shot.cues if isinstance(cue, Carry) and cue.extent[0] < end - SAME_PLACE]
        holds = tuple(cue for cue in begun if not cue.landing or (_acts_at(cue, end) and not cue.frames))
        partners.append(Partner(member.name, member.performer, feet, holds=holds))
    partners = [replace(one, facing=one.bearing_of(other)) for one, other in (partners, partners[::-1])]
    return plan_handshake(partners[0], partners[1], side, None), partners


def _aim_touches(members: Sequence[Member], shot: Shot, ways: Sequence[_CurveSection], meeting: Meeting) -> list[Reach]:
    """One who touches the other does so from its own stop."""
    aimed = []
    for touch in meeting.touches:
        ends = np.array([ways[touch.touched].end, ways[1 - touch.touched].end])
        feet, toucher = to_xyz(to_xy(shot.path.at(ends)), shot.ground.along(ends))
        place = touch.locate(members[touch.touched].performer.body, feet, to_xy(toucher - feet), toucher)
        aimed.append((touch.cue, place, float(ends[1])))
    return [replace(cue, target=tuple(to.tolist()), bone="", along=(at, at), frames=None) for cue, to, at in aimed]


def _list_shared_seats(shot: Shot, ways: Sequence[_CurveSection]) -> list[Sit]:
    return [cue for cue in shot.cues if isinstance(cue, Sit) and abs(cue.at - ways[0].middle) <= SAME_PLACE]


def _share_seats(
    members: Sequence[Member], shot: Shot, ways: Sequence[_CurveSection], aimed: Callable[[BaseCue, int], BaseCue]
) -> list[BaseCue]:
    """The cues, with the seats at the meeting's own place given to each one's stop. A seat for one is the first's."""
    shared = _list_shared_seats(shot, ways)
    if not shared:
        return list(shot.cues)
    others, tries = [cue for cue in shot.cues if cue not in shared], []
    for pair in permutations(shared, 2) if len(shared) > 1 else [shared * 2]:
        sits = [replace(cue, at=way.end) for cue, way in zip(pair, ways, strict=True)]
        shots = [_shot_along(replace(shot, cues=[aimed(sits[n], n)]), ways[n], False) for n in (0, 1)]
        if places := find_places_apart(members, shots):
            tries.append((norm(np.array(places) - [own.path.points[-1] for own in shots]).sum(), sits))
    alone = [replace(cue, at=ways[0].end) for cue in shared]
    return [*others, *(min(tries, key=lambda tried: tried[0])[1] if tries else alone)]


def _shot_along(shot: Shot, way: _CurveSection, takes_things: bool) -> Shot:
    distance = way.samples(shot.path.distance)
    path = Path(shot.path.at(distance), way.own(distance), shot.path.name)
    distance = way.samples(shot.ground.distance)
    missing = np.interp(distance, shot.ground.distance, shot.ground.missing) > 0
    ground = replace(shot.ground, distance=way.own(distance), floor=shot.ground.along(distance), missing=missing)
    cues = [own for cue in shot.cues if (own := _cue_along(cue, way, takes_things))]
    return replace(shot, path=path, ground=ground, cues=cues)


def _cue_along(cue: BaseCue, way: _CurveSection, takes_things: bool) -> BaseCue | None:
    """The cue with its distances along one side's way, or None if it is the other side's.

    What lies between a stop and the middle of the meeting is done at that stop, and what is in the middle by both.
    """
    first, last = sorted(way.own(np.array(cue.extent)).tolist())
    middle = float(way.own(way.middle))
    is_shared = last > middle - SAME_PLACE and isinstance(cue, Carry if np.isfinite(last) else Reach | Carry)
    if first > middle + SAME_PLACE or (is_shared and not takes_things):
        return None
    if isinstance(cue, SpanCue) and cue.along:
        return replace(cue, along=(min(first, way.length), min(last, way.length)))
    return replace(cue, at=float(np.clip(first, 0, way.length))) if isinstance(cue, PlacedCue) else cue
