"""Lays out the way that some words describe, where there is no curve, so that they are solved as any shot is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ..arrays import Array, constant_runs, to_xy, to_xyz, wrap
from ..generate.prompts import LEADING
from ..generate.wording import APART, PAUSE, Along, WordedMove, read_moves, share_seconds, spell_along, spell_out
from ..library.library import MotionLibrary
from ..locomotion.room import GaitSpan
from ..locomotion.speed import UNHURRIED, distance_to_reach
from ..path.ground import Ground
from ..path.path import Path, make_path
from ..request.clauses import CORNER, Act, Clause
from ..request.cues import StopAndFace
from ..request.prompts import Prompt
from ..request.shot import Clock, Shot
from .punctuality import turn_seconds

USUAL_SECONDS = 4.0  # of travel whose length is not said
FIRST_STAND = 0.3  # seconds, before a turn that a take begins with
BEYOND = 2.0  # seconds for which the last move goes on past the take's end
WALK_IN = 1.5  # seconds of travel before a stop that a take begins with
CIRCLE_SECONDS = 8.0  # that a lap takes, where the travel has no time of its own
TIGHTEST_CIRCLE = 1.0  # seconds of travel, as a radius
POINTS_A_LAP = 48
PART_TURN = 0.7 * np.pi  # the most of a longer turn that one stop makes
HALF_TURN = 0.99 * np.pi  # the most that one stop turns by, so that it goes round the way that was asked


class Outset(NamedTuple):
    """How the character begins."""

    point: Array  # on the floor
    heading: float
    speed: float | None  # of the motion that it leads on from, if there is any


class WordPlan(NamedTuple):
    """What some words come to. Either part may be missing."""

    shot: Shot | None  # which lasts a little longer than was asked, if nothing follows
    ending: list[tuple[Prompt, float]]  # plain prompts with their seconds, for moves that end in another pose


def plan_words(
    library: MotionLibrary,
    ratio: float,
    prompts: Sequence[Prompt],
    clock: Clock,
    seconds: float | None,
    outset: Outset,
    ground_under: Callable[[Path], Ground],
) -> WordPlan:
    """Plans what the prompts say, for `seconds` or for as long as they need."""
    timed = _time_moves(library, ratio, prompts, clock, seconds, outset.speed)
    whole = clock.frame_start, clock.frame_at(sum(time for _, time in timed))
    ending: list[tuple[Prompt, float]] = []
    while timed and timed[-1][0].clip:
        move, time = timed.pop()
        ending.insert(0, (replace(move.prompt, text=move.clause.manner), time))
    if not timed:
        return WordPlan(None, ending)
    if ending and timed[-1][0].gait is not None:
        timed.append((WordedMove(Clause(Act.STOP), ending[0][0]), FIRST_STAND))

    way = _WordedWay(library, ratio, [complex(to_xy(outset.point))], outset.heading, outset.heading)
    stands = [False, *(move.gait is None for move, _ in timed), False]
    for n, (move, time) in enumerate(timed):
        way.add(move, time, stops=stands[n] + stands[n + 2])
    points = way.finish(BEYOND if seconds and not ending else 0.0)
    path = make_path(to_xyz(np.array(points), outset.point[2]), "the way that the words describe")
    shot = spell_along(library, ratio, Shot(path, ground_under(path), clock, way.turns), way.moves)
    layers = [replace(each, frames=each.frames or whole) for each in prompts if each.parts not in LEADING]
    return WordPlan(spell_out(library, ratio, replace(shot, cues=[*shot.cues, *layers])), ending)


def _time_moves(
    library: MotionLibrary,
    ratio: float,
    prompts: Sequence[Prompt],
    clock: Clock,
    seconds: float | None,
    speed: float | None,
) -> list[tuple[WordedMove, float]]:
    """The moves of the prompts that lead, in order, each with its seconds. Where none speaks the character stands."""
    leading = [prompt for prompt in prompts if prompt.parts in LEADING]
    ends = [clock.seconds(prompt.frames[1]) for prompt in prompts if prompt.frames]
    whole = seconds or max(ends, default=None)
    frame = np.arange(clock.frame_start, clock.frame_at(whole or USUAL_SECONDS) + 1)
    which = np.full(len(frame), -1, np.int64)
    for n, prompt in enumerate(leading):
        which[prompt.covers(frame, np.zeros(len(frame)))] = n
    timed: list[tuple[WordedMove, float]] = []
    for first, last in constant_runs(which):
        prompt = leading[which[first]] if which[first] >= 0 else Prompt("wait")
        moves = [_allow_for_turn(move) for move in read_moves(library, ratio, prompt)]
        moves = moves if first else _lead_in(library, ratio, moves, speed)
        if moves[-1].gait is not None and moves[-1].find_metres(library, ratio) and moves[-1].clause.seconds is None:
            moves.append(WordedMove(Clause(Act.STOP), prompt, lasts=PAUSE))  # "walk 3 m" ends there
        given = (last - first) / clock.fps if whole else _measure_seconds(library, ratio, moves)
        timed += zip(moves, share_seconds(library, ratio, moves, given), strict=True)
    return timed


def _allow_for_turn(move: WordedMove) -> WordedMove:
    return replace(move, lasts=move.lasts + turn_seconds(abs(move.clause.turn)) * (move.clause.act is Act.TURN))


def _lead_in(library: MotionLibrary, ratio: float, moves: list[WordedMove], speed: float | None) -> list[WordedMove]:
    """The moves, with room to brake if the first does not travel. A stop with nothing before it is walked up to."""
    first, gait = moves[0], library.find_gait(None)
    own = library.gaits[gait].speed * ratio
    if first.gait is not None or not (first.clause.halts if speed is None else speed):
        return moves
    braking = UNHURRIED.at(speed or own, ratio * library.body.scale).braking
    metres = distance_to_reach(speed, braking) if speed else WALK_IN * own
    return [WordedMove(Clause(Act.TRAVEL, metres=metres), first.prompt, gait=gait, speed=own), *moves]


def _measure_seconds(library: MotionLibrary, ratio: float, moves: Sequence[WordedMove]) -> float:
    """How long moves take when nobody says how long the take is."""
    total = 0.0
    for move in moves:
        metres = move.find_metres(library, ratio)
        if move.gait is None:
            total += move.lasts
        elif metres is None:
            total += CIRCLE_SECONDS if move.clause.circles else USUAL_SECONDS
        else:
            total += metres / move.speed
    return total + PAUSE * (moves[-1].clause.act is Act.TURN)


@dataclass(eq=False)
class _WordedWay:
    """A way that is laid out a move at a time, with the stops at which the character turns."""

    library: MotionLibrary
    ratio: float
    points: list[complex]
    heading: float
    course: float  # of the last travel
    length: float = 0.0
    turns: list[StopAndFace] = field(default_factory=list)
    moves: list[tuple[WordedMove, Along]] = field(default_factory=list)

    def add(self, move: WordedMove, seconds: float, stops: int) -> None:
        """Adds a move that lasts this long. Travel loses time for each of its ends at which it `stops`."""
        if move.gait is None:
            self._stand(move, seconds)
            return
        course = self.heading + move.clause.turn + move.bearing
        if not self.moves and move.clause.turn:
            self._face(FIRST_STAND)
        elif self.moves and not self._is_standing and abs(wrap(course - self.course)) > CORNER:
            self.turns.append(StopAndFace(self.length, self.heading + move.clause.turn, wait=0.0))
            stops += 1
        self.heading += move.clause.turn
        metres, limits = seconds * move.speed, UNHURRIED.at(move.speed, self.ratio * self.library.body.scale)
        if move.clause.metres is None and move.clause.steps is None:
            metres = max(metres - stops * distance_to_reach(move.speed, limits.braking) / 2, metres / 2)
        first, radius = self.length, max(metres / (2 * np.pi), TIGHTEST_CIRCLE * move.speed)
        self._go(metres, course, move.clause.circles * metres / radius)
        if self.moves and 0 < self.moves[-1][0].speed < move.speed:
            # A change begins before its cue, and is not to come out of the slower move's time.
            first += min(
                GaitSpan(self.library, self.moves[-1][0].gait, move.gait, None).lead() * self.ratio, metres / 2
            )
            self.moves[-1] = self.moves[-1][0], (self.moves[-1][1][0], first)
        self.moves.append((move, (first, self.length)))

    def finish(self, seconds: float) -> list[complex]:
        """Its points, once the last move has gone on for these seconds more. A way that only stands needs a length."""
        move, (first, _) = self.moves.pop()
        if move.gait is None:
            self.moves.append((replace(move, lasts=move.lasts + seconds), (first, first)))
            self._go(0.0 if self.length else APART, self.course)
        else:
            self._go(seconds * move.speed, self.course)
            self.moves.append((move, (first, self.length)))
        return self.points

    def _stand(self, move: WordedMove, seconds: float) -> None:
        turn, before = move.clause.turn, self.moves[-1][0] if self._is_standing else None
        if before and not (before.words or before.clip or move.words or move.clip or turn):
            self.moves[-1] = replace(before, lasts=before.lasts + seconds), self.moves[-1][1]
            return
        if before and before.clause.halts and not before.clause.seconds:  # it only led up to this
            self.moves.pop(), self.turns.pop()
        if not self.moves and turn:
            self._face(FIRST_STAND)
        parts = 1 if abs(turn) <= np.pi else int(np.ceil(abs(turn) / PART_TURN))
        for _ in range(parts):
            if self.turns and self.turns[-1].at == self.length:
                self._go(APART, self.course)
            self.heading += float(np.clip(turn / parts, -HALF_TURN, HALF_TURN))
            self._face(0.0)
        lasts = max(seconds - turn_seconds(abs(turn)), 0.0)
        self.moves.append((replace(move, lasts=lasts), (self.length, self.length)))

    @property
    def _is_standing(self) -> bool:
        return bool(self.moves) and self.moves[-1][0].gait is None

    def _face(self, seconds: float) -> None:
        self.turns.append(StopAndFace(self.length, self.heading, wait=seconds))

    def _go(self, metres: float, course: float, bend: float = 0.0) -> None:
        """Goes on in this direction, which changes evenly by `bend` radians on the way."""
        count = 1 + int(abs(bend) / (2 * np.pi) * POINTS_A_LAP)
        courses = course + bend * (np.arange(count) + 0.5) / count
        self.points += (self.points[-1] + np.cumsum(metres / count * np.exp(1j * courses))).tolist()
        self.length, self.heading, self.course = self.length + metres, self.heading + bend, course + bend
