"""Turns cues into moves, and keeps the marks' times."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..errors import StridepathError
from ..graph import joins
from ..graph.follow import Stretch
from ..graph.graph import TRAVELS
from ..library.frames import RATE, WINDOW, Frames
from ..library.labels import IDLE, RUN
from ..work import Work
from .cues import MAX_SECONDS, Cue
from .moves import FASTEST, SLOWEST, Moves, advance_of
from .tape import Pin, Tape

CLOSE = 0.05  # a warp this small is not worth another search
FULL_PACE = 10.0  # any pace is held to what the library has


class Fixed(NamedTuple):
    """Motion that exists already, which a performance must lead on from or into."""

    frames: Frames
    place: complex  # of the frame that is met: the last of motion before, the first of motion after
    heading: float
    along: float


@dataclass(frozen=True)
class Beat:
    """A cue in the library's terms, with the gait and speed of the way to it."""

    cue: Cue
    along: float
    label: int
    speed: float | None
    next_label: int
    due: float | None = None  # seconds after the tape's start
    fixed: Fixed | None = None
    loops: bool = False


@dataclass(frozen=True)
class Clock:
    frame_start: int
    fps: float

    def seconds(self, frame: float) -> float:
        return (frame - self.frame_start) / self.fps


class _Attempt(NamedTuple):
    tape: Tape
    arrival: int  # the frame on which the last beat is reached
    slack: slice  # the stand that can take up spare time


def make_beats(moves: Moves, cues: Sequence[Cue], label: str | None, speed: float | None, clock: Clock) -> list[Beat]:
    """`cues` are in order. Raises for any label, speed or clip that the library cannot serve."""
    graph = moves.graph
    beats: list[Beat] = []
    gait = graph.gait(cues[0].label or label)
    for cue in cues:
        following = gait
        if cue.label is not None:
            following = graph.gait(cue.label)
        if IDLE in (gait, following):
            raise StridepathError(
                "Standing gets nowhere along a curve. In place of the label 'idle', use a cue with a wait"
            )
        if graph.usual_speed(following) < TRAVELS * graph.library.body.scale:
            raise StridepathError(
                f"The {graph.library.labels[following]!r} clips hardly travel. Perform one with a cue, "
                "or add a clip that goes somewhere"
            )
        if cue.clip is not None:
            graph.library.clip(cue.clip)
        due = None if cue.frame is None else clock.seconds(cue.frame)
        if due is not None and due > MAX_SECONDS:
            raise StridepathError(f"The {cue} is due more than {MAX_SECONDS // 60} minutes after the start")
        pace = None if speed is None else _served(moves, gait, speed)
        beats.append(Beat(cue, moves.guide.along(cue.at or 0), gait, pace if beats else None, following, due))
        speed = cue.speed or (speed if following == gait else None)
        gait = following
    return beats


def _served(moves: Moves, label: int, speed: float) -> float:
    """The speed at the library's size."""
    graph, ratio = moves.graph, moves.guide.ratio

    def limits(label: int) -> tuple[float, float]:
        slow, fast = graph.speed_range(label)
        return slow * ratio / SLOWEST, fast * ratio / FASTEST

    slow, fast = limits(label)
    if not slow - 0.005 <= speed <= fast + 0.005:
        others = [graph.library.labels[n] for n in graph.lasting if n <= RUN and limits(n)[0] <= speed <= limits(n)[1]]
        raise StridepathError(
            f"{speed:g} m/s is outside what the {graph.library.labels[label]!r} clips can do. "
            f"The nearest that would work is {np.clip(speed, slow, fast):.2f} m/s"
            + "".join(f", or the label {n!r}" for n in others)
        )
    return speed / ratio


@dataclass(frozen=True, eq=False)
class Director:
    moves: Moves
    beats: Sequence[Beat]
    clock: Clock

    def perform(self, before: Fixed | None = None) -> Work[Tape]:
        tape, first = None, 0
        if before:
            guide = self.moves.guide
            aside = before.place - complex(guide.sample(guide.true_points, before.along))
            place = complex(guide.look(before.along)[0]) + aside
            tape = Tape.starting(
                before.frames[-1:], before.along, place, before.heading, None, Pin(0, before.place, before.heading)
            )
            tape = replace(tape, past=before.frames)
        for last, beat in enumerate(self.beats):
            if beat.due is not None:
                tape = yield from self._timed(tape, first, last)
                first = last + 1
        tape = (yield from self._attempt(tape, first, len(self.beats))).tape
        return self._closed(tape)

    def _closed(self, tape: Tape) -> Tape:
        end = self.beats[-1]
        if end.fixed:
            return tape
        if end.loops:
            start = tape.fresh[0]
            tape = (
                self.moves.play(self.moves.eased(tape, tape.frames, tape.frames[-1:], WINDOW), tape.frames[:1])
                if self.moves.stands(tape)
                else tape
            )
            pins = (tape.pins[0]._replace(heading=start.heading), *tape.pins[1:])
            return replace(tape, pins=pins).pinned(self.moves.true_point(0), start.heading, hips=True)
        return tape if end.cue.stops or end.cue.clip else tape.pinned(self.moves.true_point(end.along), hips=True)

    def _attempt(
        self, tape: Tape | None, first: int, last: int, pace: float | None = None, spare: float = 0.0
    ) -> Work[_Attempt]:
        """From arriving at beat `first` - 1 to arriving at beat `last`, with `spare` seconds more of standing."""
        host = self._host(tape, first, last) if spare else None
        slack, arrival = slice(0), 0
        for n in range(max(first - 1, 0), min(last + 1, len(self.beats))):
            beat, extra = self.beats[n], spare * (n == host)
            stops = beat.cue.stops or n == host
            if n >= first:
                tape, arrival = yield from self._arrive(tape, beat, stops, pace)
            # A mark's own wait comes after its time. A clip's comes before the clip, which is what is timed.
            performs = beat.cue.clip is not None
            if tape and (n >= first if performs else n < last) and stops:
                tape, slack = yield from self._stand(
                    tape, beat, (beat.cue.wait or 0) + extra, slack if n != host else None
                )
            elif tape and n == last == host:
                tape, slack = yield from self._stand(tape, beat, extra, None)
                arrival = len(tape) - 1
            if performs and n >= first:
                tape, arrival = yield from self._perform(tape, beat, stops, pace)
        if tape is None:  # a mark at the very start
            tape = self.moves.begin_standing(self.moves.course(0, self.beats[0].next_label))
        return _Attempt(tape, arrival, slack)

    def _host(self, tape: Tape | None, first: int, last: int) -> int:
        """Spare time is spent at the latest stop on the way, else at the start, else at the mark."""
        stops = [
            n
            for n in range(max(first - 1, 0), last)
            if self.beats[n].cue.stops and (n >= first or not self.beats[n].cue.clip)
        ]
        return stops[-1] if stops else (0 if tape is None else last)

    def _stretch(self, beat: Beat, pace: float | None) -> Stretch:
        graph = self.moves.graph
        speed = beat.speed or graph.usual_speed(beat.label)
        if pace is not None:
            speed = float(np.clip(speed * pace, *graph.speed_range(beat.label)))
        return Stretch(
            beat.along, beat.label, speed, heading=beat.cue.facing, timed=pace is not None or bool(beat.speed)
        )

    def _clip(self, beat: Beat) -> tuple[Frames, int, float]:
        """The frames to perform, the one that is their point, and where on the guide they begin."""
        library = self.moves.graph.library
        frames, point = joins.performance(
            self.moves.graph, library.frames[library.clip(beat.cue.clip or "")], self.moves.meeting(beat.label)
        )
        return frames, point, beat.along - advance_of(frames)[point]

    def _arrive(self, tape: Tape | None, beat: Beat, stops: bool, pace: float | None) -> Work[tuple[Tape | None, int]]:
        moves, stretch, paced = self.moves, self._stretch(beat, pace), bool(beat.speed) and pace is None
        if beat.cue.clip is not None:
            if not stops:
                return tape, 0
            stretch = replace(stretch, end=max(self._clip(beat)[2], 0))
        if tape is None and stretch.end == 0:
            facing = moves.course(0, beat.next_label) if beat.cue.facing is None else beat.cue.facing
            return (moves.begin_standing(facing) if stops else None), 0
        since = len(tape) - 1 if tape else 0
        if tape and stretch.end > tape.along[-1] + 0.05 * moves.scale:
            tape = yield from moves.set_off(tape, beat.label)
        if stops and not beat.fixed:
            tape = yield from moves.stop(tape, stretch, paced)
        elif beat.fixed or beat.loops:
            tape = yield from self._meet(tape, beat, stretch, paced)
        else:
            if beat.next_label != beat.label and beat.along < moves.guide.length:
                stretch = replace(stretch, goal=np.where(moves.graph.core(beat.next_label), 0, np.inf), exact=False)
            if tape is None or tape.along[-1] < beat.along or stretch.goal is not None:
                tape = yield from moves.travel(tape, stretch, paced)
            if tape.along[-1] < beat.along:  # the gait changed early
                tape = yield from moves.travel(
                    tape, Stretch(beat.along, beat.next_label, moves.graph.usual_speed(beat.next_label))
                )
            arrival = max(int(np.abs(tape.along - beat.along).argmin()), 1) if beat.along > 0 else 0
            if beat is self.beats[-1]:
                tape = moves.land(tape.cut(arrival + 1), beat.along, min(since, arrival - 1))
            elif beat.due is not None:
                tape = tape.pinned(moves.true_point(beat.along), hips=True, frame=arrival)
            return tape, arrival
        return tape, len(tape) - 1

    def _meet(self, tape: Tape | None, beat: Beat, stretch: Stretch, paced: bool) -> Work[Tape]:
        """Travels into a locked range, or into the tape's own beginning."""
        moves = self.moves
        if beat.fixed:
            frames, heading = beat.fixed.frames, beat.fixed.heading
        else:
            if tape is None:
                tape = yield from moves.travel(None, replace(stretch, end=stretch.end / 3))
            first = replace(tape.frames[:1], step=tape.frames.step[1:2])
            frames, heading = Frames.joined([first, tape.frames[1:WINDOW]]), tape.fresh[0].heading or 0.0
        tape = yield from moves.reach(
            tape, replace(stretch, end=stretch.end - abs(frames.step[0]), heading=heading), frames, paced
        )
        tape = moves.play(tape, frames[:1])
        return tape.pinned(beat.fixed.place, heading) if beat.fixed else tape

    def _stand(self, tape: Tape, beat: Beat, seconds: float, slack: slice | None) -> Work[tuple[Tape, slice]]:
        """Faces and waits. Returns the wait's frames as the slack, unless there is one already."""
        moves, facing = self.moves, beat.cue.facing
        if beat.loops:
            facing = tape.fresh[0].heading
        if facing is not None:
            tape = yield from moves.face(tape, facing)
        place, first = moves.true_point(tape.along[-1]), len(tape)
        tape = yield from moves.wait(tape.pinned(place, facing, hips=True), seconds)
        return tape.pinned(place, facing, hips=True), slice(first, len(tape)) if slack is None else slack

    def _perform(self, tape: Tape | None, beat: Beat, stops: bool, pace: float | None) -> Work[tuple[Tape, int]]:
        moves = self.moves
        frames, point, begin = self._clip(beat)
        past = begin + advance_of(frames)[-1] - moves.guide.length
        short = (tape.along[-1] if tape else 0) - begin
        if max(past, short) > 0.5 * moves.scale:
            fits = moves.guide.metres(beat.along + (short if short > past else -past))
            raise StridepathError(
                f"The clip {beat.cue.clip!r} travels too far to be performed at {beat.cue.at:.1f} m. "
                f"It would work at {fits:.1f} m, or on a longer curve"
            )
        if tape is None and begin < 0.3 * moves.scale:
            heading = moves.course(0, beat.label)
            tape = Tape.starting(
                frames[:1], 0, complex(moves.guide.points[0]), heading, None, Pin(0, moves.true_point(0), None, True)
            )
            frames, point = frames[1:], max(point - 1, 0)
        else:
            if tape and not stops:
                tape = yield from moves.set_off(tape, beat.label)
            stretch = replace(
                self._stretch(beat, pace),
                end=max(begin, tape.along[-1] if tape else 0),
                heading=moves.course(begin, beat.label),
            )
            tape = yield from moves.reach(tape, stretch, frames, bool(beat.speed) and pace is None)
        arrival = len(tape) + point
        return moves.play(tape, frames).pinned(moves.true_point(beat.along), frame=arrival), arrival

    def _timed(self, tape: Tape | None, first: int, last: int) -> Work[Tape | None]:
        """Reaches beat `last` on time: by the choice of clips, then by standing, and by warping only the rest."""
        beat = self.beats[last]
        assert beat.due is not None
        due, since = beat.due, (tape.marks[-1] if tape and tape.marks else 0) + 1
        if due == 0 and beat.along == 0 and not beat.cue.stops and not beat.cue.clip:
            return tape

        def late(attempt: _Attempt) -> float:
            return float(attempt.tape.seconds[: attempt.arrival + 1].sum() - due)

        def moving(attempt: _Attempt) -> float:
            span = slice(since, attempt.arrival + 1)
            return float(attempt.tape.seconds[span][~attempt.tape.rigid[span]].sum())

        def warp(attempt: _Attempt) -> float:
            return 1 - late(attempt) / max(moving(attempt), 1e-9)

        best = natural = yield from self._attempt(tape, first, last)
        stands = any(b.cue.stops for b in self.beats[max(first - 1, 0) : last])
        if abs(warp(best) - 1) > CLOSE and warp(best) < (1 if stands else 1.3):
            for pace in (1 / max(warp(natural), 1 / FULL_PACE), FULL_PACE):
                tried = yield from self._attempt(tape, first, last, pace)
                best = min(best, tried, key=lambda attempt: abs(warp(attempt) - 1))
                if warp(best) >= FASTEST:
                    break
        if warp(best) < FASTEST:
            raise self._too_soon(beat, due + late(best) - (1 - FASTEST) * moving(best))
        spare, best_spare = -late(natural), warp(best) > (1 + CLOSE if stands else 1.12)
        for _ in range(3 * best_spare):
            tried = yield from self._attempt(tape, first, last, spare=max(spare, 1 / RATE))
            stood = tried.tape.seconds[tried.slack].sum()
            if abs(late(tried)) < 0.4 * stood and stood - late(tried) >= self._own_wait(tape, first, last):
                seconds = tried.tape.seconds.copy()
                seconds[tried.slack] *= 1 - late(tried) / stood
                tried = tried._replace(tape=replace(tried.tape, seconds=seconds))
            best, spare = min(best, tried, key=lambda attempt: abs(warp(attempt) - 1)), spare - late(tried)
            if abs(warp(best) - 1) < 1e-6 or (spare <= 0 and stood < 0.1):
                break
        if not FASTEST <= warp(best) <= SLOWEST + CLOSE:
            raise StridepathError(
                f"The {beat.cue} is too late to walk to and too soon to stop on the way. "
                f"Frame {self._frame(due + late(natural))} would work"
            )
        span = np.arange(len(best.tape))
        factor = np.where((span >= since) & (span <= best.arrival) & ~best.tape.rigid, warp(best), 1)
        return replace(best.tape, seconds=best.tape.seconds * factor, marks=(*best.tape.marks, best.arrival))

    def _own_wait(self, tape: Tape | None, first: int, last: int) -> float:
        host = self._host(tape, first, last)
        return (self.beats[host].cue.wait or 0) if host != last or self.beats[host].cue.clip else 0

    def _frame(self, seconds: float) -> int:
        return self.clock.frame_start + int(np.ceil(seconds * self.clock.fps))

    def _too_soon(self, beat: Beat, earliest: float) -> StridepathError:
        graph = self.moves.graph
        faster = beat.label != RUN and RUN in graph.lasting
        what = "locked range" if beat.fixed else str(beat.cue)
        return StridepathError(
            f"The {what} cannot be reached by frame {beat.cue.frame}. The earliest frame that would work is "
            f"{self._frame(earliest)}" + ", or sooner with the label 'run'" * faster
        )
