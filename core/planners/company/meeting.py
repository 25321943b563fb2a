"""Two who set off from the ends of one path, and stop face to face on the same frame."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Array, to_xy, to_xyz
from ...errors import StridepathError
from ...path.path import Path
from ...pose.result import Result
from ...request.acting import Carry, Look, Reach
from ...request.cues import MAX_SECONDS, BaseCue, BeOnFrame, PlacedCue, StopAndFace, StopAndWait
from ...request.route import MovingPoint
from ...request.shot import Effort, Shot
from ...request.spans import SpanCue
from ...request.waypoints import SAME_PLACE
from ...take.glances import eye_height
from ...take.movers import dodges_for
from ...take.performer import Performer
from ...take.solve import rehearse, solve, step_up
from ...timeline.marks import TooSoon
from ...work import Work
from .formation import least_apart
from .members import Member, about, clear_for_all, measured_by, naming

# Metres, for a body of adult size.
SHORTEST_WAY = 0.3
TOE_ROOM = 0.15
SEARCH_STEP = 0.005
THERE = 0.05  # from where they come to rest

TRIES = 3  # at arriving on the very frame
SPARE = 2.0  # seconds that they stand on for, and that are cut off
LOOKS_FROM = 3.0  # seconds before they arrive


@dataclass(frozen=True)
class Meeting:
    gap: float  # metres between their hips
    at: float | None = None  # metres along the path, of the place between them; by default where their speeds put it
    frame: int | None = None  # by default the first that suits both
    wait: float = 2.0  # seconds for which they stand there


@dataclass(frozen=True)
class _CurveSection:
    """Part of a path, in metres along it. The second's runs backward."""

    start: float
    end: float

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
class Approach:
    """The part of one of the two."""

    name: str
    way: _CurveSection
    shot: Shot  # which ends in a stand
    arrival: int  # the frame on which its hips are to get there
    frame_end: int
    settling: int  # frames that its stop is thought to go on for after that
    notes: Sequence[str] = ()

    def perform(self, performer: Performer) -> Work[Result]:
        """A timed mark is met by the end of a stop, and stops differ in how long they take to settle."""
        shot, body, mark = self.shot, performer.body, self.arrival + self.settling
        tries: list[tuple[int, Result]] = []
        while len(tries) < TRIES:
            try:
                with measured_by(self.way.on_curve):
                    timed = replace(shot, cues=[*shot.cues, BeOnFrame(shot.path.length, mark)])
                    result = yield from solve(performer, timed)
            except StridepathError as error:
                if tries:
                    break
                if isinstance(error, TooSoon) and error.frame == mark:
                    raise _too_soon(self.name, self.arrival, error.earliest) from None
                raise about(self.name, error) from None
            hips = to_xy(body.hips(result.motion.positions[: mark - shot.frame_start + 1]))
            early = self.arrival - shot.frame_start - _arrival(hips, body.scale)
            tries.append((abs(early), result))
            if early == 0:
                break
            mark += early
        _, result = min(tries, key=lambda tried: tried[0])
        last_kept = int(np.flatnonzero(result.label < 0).max(initial=0))  # which are never cut off
        count = max(self.frame_end - shot.frame_start, last_kept) + 1
        report = replace(result.report, frames=count, duration_s=(count - 1) / shot.clock.fps)
        return replace(result[:count], report=report).noting(self.notes)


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
) -> Work[list[Approach]]:
    """Each takes the cues on its own side, in the order in which it passes them, once they are `aimed` for it."""
    ways = _ways(members, shot, meeting)
    _check_cues(shot, ways)
    sides, notes = [], []
    for n, (member, way) in enumerate(zip(members, ways, strict=True)):
        cues = [aimed(cue, n) for cue in shot.cues if _cue_along(cue, way, takes_things=n == 0)]
        own = replace(_shot_along(replace(shot, cues=cues), way, takes_things=n == 0), seed=seeds[n])
        arriving = replace(own, cues=[*own.cues, StopAndWait(way.length)])
        with naming(member.name), measured_by(way.on_curve):
            dodges = yield from dodges_for(member.performer, arriving, member.build)
        cleared, noted = yield from clear_for_all([member], arriving, dodges.poses)
        sides.append(replace(cleared, cues=[*own.cues, *dodges.stops]))
        notes.append(noted + dodges.notes)
    parts = yield from _approaches(members, ways, sides, meeting)
    return [replace(part, notes=noted) for part, noted in zip(parts, notes, strict=True)]


def _approaches(
    members: Sequence[Member], ways: Sequence[_CurveSection], sides: Sequence[Shot], meeting: Meeting
) -> Work[list[Approach]]:
    places, shot = [to_xy(side.path.points[-1]) for side in sides], sides[0]
    shots, eyes, settlings = [], [], []
    for n, (member, own) in enumerate(zip(members, sides, strict=True)):
        stop = StopAndFace(own.path.length, float(np.angle(places[1 - n] - places[n])), wait=0.0)
        stand = replace(stop, wait=min(meeting.wait + SPARE, MAX_SECONDS))
        with naming(member.name), measured_by(ways[n].on_curve):
            own = yield from step_up(member.performer, replace(own, cues=[stand, *own.cues]))
        shots.append(own)
        seen = yield from _rehearse_eyes(member, replace(own, cues=[stop, *own.cues[1:]]))
        eyes.append(seen[: _arrival(to_xy(seen), member.performer.size) + 1])
        settlings.append(len(seen) - len(eyes[-1]) if meeting.frame is None else 0)

    unhurried = shot.frame_start + max(map(len, eyes)) - 1
    arrival = unhurried if meeting.frame is None else meeting.frame
    if arrival < unhurried:
        yield from _check_in_time(members, shots, arrival)
    frame_end, parts = arrival + round(meeting.wait * shot.clock.fps), []
    for member, way, own, seen, settling in zip(members, ways, shots, eyes[::-1], settlings, strict=True):
        eyes_met = MovingPoint(arrival + np.arange(1 - len(seen), 1), seen)
        frames = arrival - round(LOOKS_FROM * shot.clock.fps), frame_end + round(SPARE * shot.clock.fps)
        looks = [Look(aim=eyes_met, frames=frames, is_glance=True)] if member.performer.body.neck else []
        parts.append(Approach(member.name, way, replace(own, cues=[*looks, *own.cues]), arrival, frame_end, settling))
    return parts


def _rehearse_eyes(member: Member, shot: Shot) -> Work[Array]:
    """Where a member's eyes are on each frame of a rehearsal of the shot."""
    with naming(member.name):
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
    return _CurveSection(0.0, at - half), _CurveSection(path.length, at + half)


def _check_cues(shot: Shot, ways: Sequence[_CurveSection]) -> None:
    for cue in shot.cues:
        if isinstance(cue, PlacedCue) and ways[0].end - SAME_PLACE < cue.at < ways[1].end + SAME_PLACE:
            raise StridepathError(
                f"The {cue} lies between the two, who stop at {ways[0].end:.1f} and {ways[1].end:.1f} m. "
                "Move it, or the meeting"
            )


def _shot_along(shot: Shot, way: _CurveSection, takes_things: bool) -> Shot:
    distance = way.samples(shot.path.distance)
    path = Path(shot.path.at(distance), way.own(distance), shot.path.name)
    distance = way.samples(shot.ground.distance)
    missing = np.interp(distance, shot.ground.distance, shot.ground.missing) > 0
    ground = replace(shot.ground, distance=way.own(distance), floor=shot.ground.along(distance), missing=missing)
    cues = [own for cue in shot.cues if (own := _cue_along(cue, way, takes_things))]
    return replace(shot, path=path, ground=ground, cues=cues)


def _cue_along(cue: BaseCue, way: _CurveSection, takes_things: bool) -> BaseCue | None:
    """The cue with its distances along one side's way, or None if it is the other side's."""
    if isinstance(cue, PlacedCue):
        at = float(way.own(cue.at))
        return replace(cue, at=max(at, 0)) if at < way.length else None
    if isinstance(cue, SpanCue) and cue.along:
        first, last = sorted(way.own(np.array(cue.along)).tolist())
        is_shared = isinstance(cue, Carry) and last > way.length and not takes_things
        return None if first > way.length or is_shared else replace(cue, along=(first, min(last, way.length)))
    return None if isinstance(cue, Reach | Carry) and not takes_things else cue
