"""Chooses between an engine's captured moves and procedural ones, by one cost.

A move costs its price plus its strain. Captured moves are free, and procedural ones have a fixed price. The strain is
the share by which a move overruns its room or its time. What is known of the cost before a move is made orders the
candidates, and a candidate is made only while it could still be the cheapest, so most goals take one search.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..clips.frames import RATE
from ..clips.labels import IDLE, pack_labels
from ..clips.spot_steps import count_stepping_frames
from ..engines.contract import Model
from ..engines.fallback import LEAD_OUT
from ..engines.goals import IntoFrames, IntoGait, PassThrough, Stop, Travel, Turn
from ..engines.segment import History, Segment
from ..errors import NoPlanFound
from ..library.library import MotionLibrary
from ..library.stands import identify_stand
from ..locomotion.procedural import has_clips_for
from ..locomotion.room import GaitSpan
from ..request.schedule import Schedule
from ..work import Work, ready
from .captured import count_frames_before_start, generate_captured
from .procedural_segment import EngineParts, ProceduralSegment, braking_distance, make_turn_on_the_spot, span_of
from .scheduled import measure_time_warp

PROCEDURAL_PRICE = 0.1  # so captured moves are kept until they overrun by this share
# What a move may take with no strain.
CAPTURED_ROOM = 1 + PROCEDURAL_PRICE  # times the metres of a procedural one, that it needs
DAWDLE = 2.0  # seconds on the spot before a start, or in a turn beyond what small steps would take
RUNNERS_DAWDLE = 0.5  # in a turn just before a run or after one
TIME_WARP = 1.25  # times quicker or slower than its own tempo, to keep to a schedule

STEPS_TO_FALL_IN = 2  # that an engine needs from the start of a take, to get in step with the frames that follow
STEPS_TO_ARRIVE = 3  # of steady travel, that it needs to arrive by a captured start or stop beside a procedural one


class Urgency(IntEnum):
    """How pressed for time a character is. Each level gives up what the one before does, and more."""

    NONE = 0
    PROMPT = 1  # as for a hand that is due on a frame: there is no time for a captured turn on the spot
    RUSHED = 2  # as for a mark that would be missed: nor is there any to slow for bends


class _Candidate(NamedTuple):
    price: float
    least_strain: float  # infinite for a last resort, such as an engine that has no clips for the move
    make: Callable[[], Work[Segment]]


@dataclass(frozen=True, eq=False)
class MoveChooser:
    """Meets the director's goals for any engine, whatever starts, stops, turns and changes the library lacks."""

    library: MotionLibrary
    model: Model
    schedule: Schedule | None = None
    urgency: Urgency = Urgency.NONE
    dawdle: float = DAWDLE

    def generate(self, history: History | None, goal: Travel | Turn) -> Work[Segment]:
        """The cheapest frames that meet the goal. Raises `NoPlanFound` if no candidate does."""
        if isinstance(goal, Travel) and (maker := self.model.for_gaits(*_list_gaits(goal))) is not self.model:
            return (yield from self._hand_over(maker, history, goal))
        best, least, failures = None, np.inf, []
        for candidate in sorted(self._candidates(history, goal), key=lambda each: each.price + each.least_strain):
            if best and least <= candidate.price + candidate.least_strain:
                break
            try:
                segment = yield from candidate.make()
            except NoPlanFound as failure:
                failures.append(failure)
                continue
            cost = candidate.price + max(candidate.least_strain, self._overtime(history, goal, segment))
            if best is None or cost < least:
                best, least = segment, cost
        if best is None:
            raise failures[0]
        return best

    def _hand_over(self, maker: Model, history: History | None, goal: Travel) -> Work[Segment]:
        """Has another model meet a goal. If only the gait at its end is beyond this one, this goes most of the way."""
        other = replace(self, model=maker)
        handed_at = goal.end - LEAD_OUT * goal.speed - CAPTURED_ROOM * span_of(self.library, history, goal).needs()
        if goal.gait in self.model.shortcomings or handed_at - goal.start < LEAD_OUT * goal.speed:
            return (yield from other.generate(history, goal))
        first = yield from self.generate(history, replace(goal, end=handed_at, ending=PassThrough(), facing=None))
        start = history or first.opening
        assert start is not None
        now = start.after(first)
        return Segment.concatenate([first, (yield from other.generate(now, replace(goal, start=now.along)))])

    def _candidates(self, history: History | None, goal: Travel | Turn) -> list[_Candidate]:
        library, model = self.library, self.model
        in_own_stand = history is not None and identify_stand(library, history.frames) != IDLE  # which no engine knows
        if isinstance(goal, Turn):
            assert history is not None
            strain = np.inf if in_own_stand or self.urgency >= Urgency.PROMPT else 0.0
            return [
                _Candidate(0.0, strain, partial(model.generate, history, goal)),
                _Candidate(PROCEDURAL_PRICE, 0.0, lambda: ready(make_turn_on_the_spot(library, history, goal))),
            ]

        has_clips = not in_own_stand and self._has_clips(history, goal)
        strain = self._lack_of_room(history, goal) if has_clips else np.inf
        candidates = [_Candidate(0.0, strain, partial(generate_captured, library, model, history, goal))]
        if not (all(map(library.cycle, _list_gaits(goal))) and len(library.stands)):
            return candidates
        build = partial(ProceduralSegment, library, model, history, goal)
        if not has_clips and any(parts := self._find_captured_parts(history, goal, in_own_stand)):
            candidates.append(_Candidate(PROCEDURAL_PRICE / 2, 0.0, lambda: build(parts).make()))
        # Steady travel is the engine's in either case, so with nothing else to make this is only a last resort.
        is_steady = has_clips and not (_list_changes(history, goal) or isinstance(goal.ending, IntoFrames))
        strain = np.inf if is_steady else 0.0
        return [*candidates, _Candidate(PROCEDURAL_PRICE, strain, lambda: build(EngineParts()).make())]

    def _has_clips(self, history: History | None, goal: Travel) -> bool:
        """Whether the engine has a way into the goal's gait, and on to its ending."""
        library, ending = self.library, goal.ending
        if isinstance(ending, Stop) and ending.stand != IDLE:
            return False
        if self.model.makes_own_moves:
            return True
        changes = _list_changes(history, goal)
        if goal.gait not in library.captured_labels or not all(has_clips_for(library, *each) for each in changes):
            return False
        if not isinstance(ending, IntoGait):
            return True
        metres = library.graph.metres_to(library.graph.core(ending.gait), pack_labels(goal.gait, ending.gait))
        return ending.through is None and bool(np.isfinite(metres[library.graph.core(goal.gait)]).any())

    def _find_captured_parts(self, history: History | None, goal: Travel, in_own_stand: bool) -> EngineParts:
        """The ends of a procedural segment that a plain clip has, and that there is room to arrive by."""
        library, gait = self.library, goal.gait
        needed = GaitSpan(library, None, gait, None).needs() + STEPS_TO_ARRIVE * library.gaits[gait].step_length
        fits = goal.end - goal.start > needed
        starts = history is not None and history.standing and not in_own_stand
        return EngineParts(
            start=fits and starts and has_clips_for(library, IDLE, gait),
            stop=fits and goal.ending == Stop(IDLE) and has_clips_for(library, gait, IDLE),
            lead_in=isinstance(goal.ending, IntoFrames),
        )

    def _lack_of_room(self, history: History | None, goal: Travel) -> float:
        """The share by which the engine's moves would be longer than the way."""
        needed = braking_distance(history, goal)
        if not self.model.makes_own_moves:  # which fits its own to their room
            if isinstance(goal.ending, Stop | IntoGait):
                span = span_of(self.library, history, goal)
                needed = max(needed, span.lead() + span.needs())
            elif isinstance(goal.ending, IntoFrames) and history is None:
                needed = STEPS_TO_FALL_IN * self.library.gaits[goal.gait].step_length
        return max(CAPTURED_ROOM * needed / max(goal.end - goal.start, goal.guide.spacing) - 1, 0)

    def _overtime(self, history: History | None, goal: Travel | Turn, segment: Segment) -> float:
        """The share by which a finished move takes too long, or would be warped too far to keep to the schedule."""
        shares = [1.0]
        if isinstance(goal, Turn):
            shares.append((len(segment) - count_stepping_frames(goal.angle)) / (self.dawdle * RATE))
        elif isinstance(goal, Travel):
            stands, sets_off = segment.frames.label == IDLE, count_frames_before_start(segment)
            shares.append(sets_off / (self.dawdle * RATE) if history else 0)
            if isinstance(goal.ending, IntoFrames) and stands[sets_off:].any():  # as a lone loop does to get in step
                shares.append(np.inf)
            if self.schedule and not self.model.makes_own_moves:
                shares.append(measure_time_warp(self.library, self.schedule, history, goal, segment) / TIME_WARP)
        return max(shares) - 1


def _list_gaits(goal: Travel) -> list[int]:
    return [goal.gait, goal.ending.gait] if isinstance(goal.ending, IntoGait) else [goal.gait]


def _list_changes(history: History | None, goal: Travel) -> list[tuple[int, int]]:
    """The changes of label that a goal calls for: into its gait, and out of it."""
    ending = goal.ending
    after = ending.gait if isinstance(ending, IntoGait) else IDLE if isinstance(ending, Stop) else goal.gait
    labels = [goal.gait if history is None else int(history.frames.label[-1]), goal.gait, after]
    return [(first, second) for first, second in pairwise(labels) if first != second]
