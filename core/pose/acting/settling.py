"""Times the spans that begin or end where the character is at rest: on a seat, or at a stop."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...arrays import Array, runs
from ...request.acting import Carry, Reach
from ...request.cues import BaseCue
from ...request.spans import SpanCue
from ...request.waypoints import SAME_PLACE
from ..goals import TRUNK_SECONDS
from ..performance import Performance
from .sit import ON_THE_SEAT, at_seats

ON_SEAT_SECONDS = 0.9  # in which a cue eases in or out there
BEGINS, ENDS = 0, 1


class _Act(NamedTuple):
    cue: SpanCue
    end: int  # of its span


class _Rest(NamedTuple):
    first: int  # rows
    last: int
    room: int  # rows at each end that are left for a cue to ease in or out


def while_at_rest(performance: Performance) -> Performance:
    """A span begins or ends once seated. That of a Reach or a Carry also waits for a stop and its turn to be over."""
    cues = [_narrowed(performance, cue) if isinstance(cue, SpanCue) and cue.along else cue for cue in performance.cues]
    is_same = all(new is old for new, old in zip(cues, performance.cues, strict=True))
    return performance if is_same else replace(performance, cues=cues)


def _narrowed(performance: Performance, cue: SpanCue) -> BaseCue:
    within = list(cue.within)
    for rest in _rests(performance, cue):
        acts = _acts_at(performance, cue, rest.first)
        for act, row in zip(acts, _rows_of(acts, rest, performance.fps), strict=True):
            if act.cue is cue:
                within[act.end] = int(performance.frame[row])
    begins, ends = within
    return cue if (begins, ends) == cue.within or begins > ends else replace(cue, within=(begins, ends))


def _acts_at(performance: Performance, cue: SpanCue, row: int) -> list[_Act]:
    """The ends of its span that are at this row's place, in turn. Those of a Carry come with all other Carries'.

    What was brought is put down first. Then things are picked up, each put down again at once if it stays here.
    """
    brought: list[_Act] = []
    others: list[_Act] = []
    for each in performance.cues_of(Carry) if isinstance(cue, Carry) else [cue]:
        if each.along:
            is_here = np.abs(np.array(each.along) - performance.distance[row]) < 2 * SAME_PLACE
            ends = [end for end in _timed_ends(performance, each) if is_here[end]]
            (brought if ends == [ENDS] else others).extend(_Act(each, end) for end in ends)
    return brought + others


def _timed_ends(performance: Performance, cue: SpanCue) -> Iterator[int]:
    """A Carry has nothing to do at an end of its span where the thing is in hand already, or stays in hand."""
    covered = performance.covered(cue)
    if not (isinstance(cue, Carry) and cue.is_held_from_start(covered)):
        yield BEGINS
    if not isinstance(cue, Carry) or (cue.landing and not (covered[-1] and performance.last_pose)):
        yield ENDS


def _rows_of(acts: list[_Act], rest: _Rest, fps: float) -> Array:
    """Spread through the rest. If all are beginnings they come early in it, and if all are ends they come late."""
    first, last = rest.first + rest.room, rest.last - rest.room
    ends, needed = {act.end for act in acts}, (len(acts) - 1) * 2 * TRUNK_SECONDS * fps
    if ends == {BEGINS}:
        last = min(last, first + round(needed))
    if ends == {ENDS}:
        first = max(first, last - round(needed))
    return np.linspace(first, last, len(acts)).round().astype(np.int64)


def _rests(performance: Performance, cue: SpanCue) -> Iterator[_Rest]:
    """The longest last, since a loop comes with parts of its other laps."""
    fps, nowhere = performance.fps, np.zeros(len(performance.motion), bool)
    if isinstance(cue, Reach | Carry):
        waits = runs((nowhere | performance.waiting) & ~at_seats(performance.cues, performance.distance))
        for start, stop in sorted(waits, key=lambda wait: wait[1] - wait[0]):
            room = _rows_to_spare(performance, cue, start, stop)
            yield _Rest(start, stop - 1, min(room, round(TRUNK_SECONDS * fps)))
    for start, stop in runs(nowhere | (performance.seated >= ON_THE_SEAT)):
        yield _Rest(start, stop - 1, min(round(ON_SEAT_SECONDS * fps), (stop - start) // 3))


def _rows_to_spare(performance: Performance, cue: Reach | Carry, start: int, stop: int) -> int:
    """At each end of a wait. A Reach holds for all the seconds that were asked for."""
    if isinstance(cue, Carry):
        return (stop - start - 1) // (2 * max(len(_acts_at(performance, cue, start)), 1))
    asked = [each for other in performance.cues if not isinstance(other, Reach | Carry) for each in other.waypoints()]
    here = [each.wait or 0 for each in asked if abs(each.at - performance.distance[start]) < 2 * SAME_PLACE]
    return max(stop - start - round(max(here, default=0) * performance.fps) - 1, 0) // 2
