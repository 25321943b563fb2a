"""One of the cast: where it is, what it holds, and the stints that have been solved for it so far.

A move is solved as soon as it is staged, since all that follows depends on how long it takes. A stay is solved only
when the character next moves, by when all that it does and watches there is known.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ...arrays import Array, to_xy
from ...body.clearance import BodyBuild
from ...generate.wording import spell_out
from ...path.path import Path
from ...request.acting import Carry, Look
from ...request.cues import LAST_FRAME, BaseCue, BeOnFrame, StopAndFace, StopAndWait
from ...request.route import Route
from ...request.seats import Sit
from ...request.shot import Clock, Effort, Kept, Shot
from ...request.spans import SpanCue, Style
from ...take.movers import solve_among_movers
from ...take.performer import Performer
from ...take.scheduling import shot_of_route
from ...take.solve import solve
from ...work import Work
from .memory import Memory, digest
from .setting import Setting
from .spans import EyesOf, find_span, fit_cues, is_over, list_busy_spans
from .stints import Stint, make_spot
from .trail import Trail

# Seconds.
OPENING = 0.2  # that are solved before the scene, for a pose to begin in
SHORTEST_STAY = 0.3  # that is a stint of its own
SHORTEST_SEATED_STAY = 1.6
USUAL_STAY = 8.0  # after which a stay is broken off at the next beat
LONGEST_STAY = 30.0
BY_SEAT = 1.2  # metres from a seat, for an adult, within which a Sit may take all the steps
SEAT_WAY = 8  # times as long a path as one who stands still has, since a Sit needs room on it


class CastMember(NamedTuple):
    """A character as the scene gives it."""

    name: str
    performer: Performer
    build: BodyBuild
    identity: str  # changes with the character, its library and its engine
    place: Array  # where it begins: the floor under its hips
    heading: float
    laden: BodyBuild | None = None  # with what it wears, if that is wider
    lead_in: Kept | None = None  # the end of its take before the scene
    holds: tuple[Carry, ...] = ()  # what that leaves in its hands
    seat: Sit | None = None  # and the seat that it leaves it on


class Manner(NamedTuple):
    label: str | None = None
    style: str = ""
    speed: float | None = None


class StagedMove(NamedTuple):
    """All that one stint does after any stay that it opens with."""

    path: Path | None = None  # None for a stay, or a turn on the spot
    cues: Sequence[BaseCue] = ()  # with their metres along the path
    manner: Manner | None = None  # None is that of the move before
    facing: float | None = None  # in which to end
    seat: Sit | None = None  # on which to end
    due: int | None = None  # the frame on which to end
    route: Route | None = None  # in place of all else: a timed one, from the frame of setting off


@dataclass(eq=False)
class Actor:
    member: CastMember
    setting: Setting
    memory: Memory
    clock: Clock  # of the scene
    context: str  # changes with all that its stints depend on, but for their shots
    seed: int  # of its next stints, from the beat that brought it to its place
    place: Array = field(init=False)
    heading: float = field(init=False)
    seat: Sit | None = field(init=False)
    holds: tuple[Carry, ...] = field(init=False)
    trail: Trail = field(init=False)
    lead_in: Kept | None = field(init=False)
    free: int = field(init=False)  # the frame from which it has no beat
    engaged: int = field(init=False)  # and until which it has no eyes for others
    manner: Manner = Manner()
    stints: list[Stint] = field(default_factory=list)
    cues: list[SpanCue] = field(default_factory=list)  # with frames, which stints that are still to come may need
    done: list[SpanCue] = field(default_factory=list)
    breaks: list[tuple[int, bool]] = field(default_factory=list)  # where beats begin, and whether they are its own

    def __post_init__(self) -> None:
        member = self.member
        self.place, self.heading, self.seat, self.holds = member.place, member.heading, member.seat, member.holds
        self.lead_in, self.free, self.engaged = member.lead_in, self.clock.frame_start, self.clock.frame_start

    @property
    def name(self) -> str:
        return self.member.name

    @property
    def performer(self) -> Performer:
        return self.member.performer

    @property
    def size(self) -> float:
        return self.performer.size

    @property
    def frame(self) -> int:
        """The last that has been solved."""
        return self.stints[-1].last if self.stints else self.clock.frame_start - 1

    @property
    def eyes(self) -> EyesOf:
        return EyesOf(lambda: self.trail)

    @property
    def calm_from(self) -> int:
        """The frame from which its cues leave the body at rest."""
        return max([self.frame, *(last for _, last in list_busy_spans([*self.cues, *self.holds], self.clock.fps))])

    def count_frames(self, seconds: float) -> int:
        return round(seconds * self.clock.fps)

    def list_full_hands(self) -> str:
        return "".join(carry.sides(self.performer.body) for carry in self.holds)

    def enter(self) -> Work[None]:
        """Finds the pose that it begins in, once the script has said how it begins."""
        first = self.frame - self.count_frames(2 * SHORTEST_SEATED_STAY)
        stint = yield from self._solve(None, StagedMove(), first, first + self.count_frames(OPENING), self.seed)
        self.trail = Trail.of(self.performer.body, stint.result[-1:], self.frame)
        if self.lead_in is None:
            self.lead_in = replace(stint.lead_on(self.performer.body), frame_start=self.frame - 1)
        self._settle_on_seat()

    def stop_watching(self, frame: int) -> None:
        """Ends by this frame any attention that it pays to others."""
        cues = []
        for cue in self.cues:
            first, last = find_span(cue)
            if not (isinstance(cue, Look) and cue.is_glance and last > frame):
                cues.append(cue)
            elif first < frame:
                cues.append(replace(cue, frames=(first, frame)))
        self.cues = cues

    def rehearse(self, move: StagedMove, departure: int) -> Work[list[Stint]]:
        """The stints of staying until a frame and then making a move. Nothing changes until they are accepted."""
        is_by_seat = move.path and move.seat and not self.seat and move.path.length < BY_SEAT * self.size
        if move.path is None or move.route or is_by_seat:  # such a move has no stop of its own to stay at
            departure = max(departure, self.calm_from)
            is_calm = departure > self.frame
        else:
            is_calm = departure >= max(self.calm_from, self.frame + self._shortest_stay)
        stints = (yield from self._stay(departure)) if is_calm else []
        lead_in = stints[-1].lead_on(self.performer.body) if stints else self.lead_in
        assert lead_in
        return [*stints, (yield from self._solve(lead_in, move, lead_in.frame_end, departure, self.seed))]

    def accept(self, stints: Sequence[Stint], move: StagedMove, seed: int) -> None:
        """Takes the stints of a move for good. Whatever it does next has this seed."""
        *_, last = stints
        self.stints += stints
        self.lead_in = last.lead_on(self.performer.body)
        self.trail += Trail.of(self.performer.body, last.result, last.first)
        assert self.lead_in.ending
        self.seat, self.heading = move.seat, self.lead_in.ending.heading
        self.place = last.path.points[-1] if last.path else self.place
        self.manner = (move.manner or self.manner)._replace(speed=None)
        self.seed, self.free, self.breaks = seed, max(self.free, self.frame), []
        self.done += [cue for cue in self.cues if is_over(cue, self.frame, self.clock.fps)]
        self.cues = [cue for cue in self.cues if not is_over(cue, self.frame, self.clock.fps)]
        self._settle_on_seat()

    def finish(self, last: int) -> Work[None]:
        """Stays to the scene's last frame."""
        if last > self.frame:
            *stints, final = yield from self._stay(max(last, self.frame + self._shortest_stay))
            final = final._replace(result=final.result.trim(slice(last + 1 - final.first), self.clock.fps))
            self.stints += [*stints, final]

    def _settle_on_seat(self) -> None:
        """Has every later stint find the same spot on its seat, or else notes the floor that it stands on."""
        assert self.lead_in
        if self.seat:
            body, pose = self.performer.body, self.lead_in.motion.positions[-1]
            thighs = complex(np.mean([to_xy(pose[leg.knee] - pose[leg.hip]) for leg in body.legs]))
            self.place, self.heading = self.trail.feet[-1], round(float(np.angle(thighs)), 2)
            self.seat = replace(self.seat, near=complex(to_xy(self.place)), toward=complex(np.exp(1j * self.heading)))

    @property
    def _shortest_stay(self) -> int:
        return self.count_frames(SHORTEST_SEATED_STAY if self.seat else SHORTEST_STAY)

    def _stay(self, until: int) -> Work[list[Stint]]:
        stints: list[Stint] = []
        lead_in = self.lead_in
        for n, end in enumerate([*self._choose_breaks(until), until]):
            assert lead_in
            stints.append((yield from self._solve(lead_in, StagedMove(), lead_in.frame_end, end, self.seed + n + 1)))
            lead_in = stints[-1].lead_on(self.performer.body)
        return stints

    def _choose_breaks(self, until: int) -> list[int]:
        """The frames on which a long stay is broken into stints, so that a later beat has no say in the earlier."""
        busy, breaks = list(list_busy_spans([*self.cues, *self.holds], self.clock.fps)), [self.frame]
        shortest, usual, longest = map(self.count_frames, (SHORTEST_SEATED_STAY, USUAL_STAY, LONGEST_STAY))
        for frame, is_own in [*sorted(self.breaks), (until, False)]:
            timed = [(each, usual) for each in range(breaks[-1] + longest, frame - usual, longest)]
            for each, least in [*timed, (frame, shortest if is_own else usual)]:
                is_calm = not any(first < each < last for first, last in busy)
                if is_calm and breaks[-1] + least <= each <= until - shortest:
                    breaks.append(each)
        return breaks[1:]

    def _solve(self, lead_in: Kept | None, move: StagedMove, kept: int, departure: int, seed: int) -> Work[Stint]:
        """The stint that leads on from the frame `kept`, stays until `departure`, and then makes the move."""
        path = move.path or make_spot(
            self.place, self.heading, SEAT_WAY * max(self.size, 1) if self.seat else self.size
        )
        manner, at = move.manner or self.manner, 0.0 if move.path or self.seat or not lead_in else path.length
        goes_on = move.path or move.facing is not None
        acting = [*self.holds, *self.cues]
        cues = [
            *self._make_stops(move, path, at, max(departure - kept, 0) / self.clock.fps),
            *([Style(manner.style)] if manner.style else []),
            *move.cues,
            *fit_cues(acting, kept, LAST_FRAME - 1 if goes_on else departure, at, self.clock.fps),
        ]
        lead_in = lead_in and replace(lead_in, distance=(at, at), stood=(0, 1e-9))
        opening = lead_in and (lead_in.motion, lead_in.ending)
        moment = self.setting.movement and kept
        key = digest(self.context, moment, opening, path, cues, manner, move.route, seed, zero=kept)

        def work_out() -> Work[Stint]:
            shot = Shot(path, self.setting.survey(path, self.size), Clock(kept + 1, self.clock.fps), cues, seed=seed)
            shot = replace(shot, label=manner.label, speed=manner.speed, kept=lead_in, is_brisk=True)
            shot = spell_out(self.performer.library, self.performer.ratio, shot)
            if move.route:
                result = yield from solve(self.performer, self._follow_route(shot, move.route))
            else:
                result = yield from solve_among_movers(self.performer, shot, self.member.build)
            result = result.trim(slice(len(lead_in.motion) if lead_in else 0, None), self.clock.fps)
            return Stint(kept + 1, replace(result, cues=()))

        stint = (yield from self.memory.recall(key, work_out)).move_to(kept + 1)
        return stint._replace(path=move.path, cues=move.cues)

    def _make_stops(self, move: StagedMove, path: Path, at: float, seconds: float) -> list[BaseCue]:
        """The cues with which a stint begins, `at` so many metres, and ends."""
        stays: BaseCue = StopAndFace(at, self.heading, wait=seconds)
        if self.seat:
            stays = replace(self.seat, at=0.0, wait=seconds, starts_seated=True, ends_seated=move.path is None)
        if move.path is None and move.facing is not None:
            return [StopAndFace(at, move.facing, wait=max(seconds, 1 / self.clock.fps))]
        if move.seat:
            sits = replace(move.seat, at=path.length, wait=0.0, ends_seated=True, frame=move.due)
            return [stays, sits] if seconds or self.seat else [sits]
        ends: list[BaseCue] = [StopAndWait(path.length, 0.0)] * (move.path is not None or not self.seat)
        ends += [] if move.facing is None else [StopAndFace(path.length, move.facing, wait=0.0)]
        return [stays, *ends, *([] if move.due is None else [BeOnFrame(path.length, move.due)])]

    def _follow_route(self, shot: Shot, route: Route) -> Shot:
        """The shot in which it keeps to a timed route, with the cues of this one that have no place."""
        assert shot.kept
        route = route.with_cues(*(cue for cue in shot.cues if isinstance(cue, SpanCue) and cue.frames))
        zero = Clock(shot.kept.frame_end, self.clock.fps)
        timed = shot_of_route(self.performer, route, lambda path: self.setting.survey(path, self.size), zero, shot.seed)
        return replace(timed, kept=shot.kept, effort=Effort.FULL, is_brisk=True)
