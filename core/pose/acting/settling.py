"""Times the spans that begin or end where the character is at rest: on a seat, or at a stop."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...arrays import Array, runs
from ...request.acting import Carry, Reach
from ...request.cues import BaseCue
from ...request.seats import at_seats
from ...request.spans import SpanCue
from ...request.waypoints import SAME_PLACE
from ..goals import TRUNK_SECONDS
from ..performance import Performance
from .sit import ON_THE_SEAT

ON_SEAT_SECONDS = 0.9  # in which a cue eases in or out there
BEGINS, ENDS = 0, 1


class _SpanEnd(NamedTuple):
    """The beginning or the end of a cue's span."""

    cue: SpanCue
    end: int  # of its span


def time_spans_at_rest(performance: Performance) -> Performance:
    """Has a span begin or end once seated. That of a Reach or a Carry also waits for a stop and its turn."""
    cues = [_narrow_span(performance, cue) if isinstance(cue, SpanCue) else cue for cue in performance.cues]
    is_same = all(new is old for new, old in zip(cues, performance.cues, strict=True))
    return performance if is_same else replace(performance, cues=cues)


def _narrow_span(performance: Performance, cue: SpanCue) -> BaseCue:
    """Narrows a cue's span to the frames that its ends are given at the rests that they touch."""
    within = list(cue.within)
    for first, last in _find_rests(performance, cue) if cue.along else ():
        acts = _span_ends_at(performance, cue, first)
        for act, row in zip(acts, _spread_through_rest(acts, first, last, performance.fps), strict=True):
            if act.cue is cue:
                within[act.end] = int(performance.frame[row])
    begins, ends = within
    return cue if (begins, ends) == cue.within or begins > ends else replace(cue, within=(begins, ends))


def _span_ends_at(performance: Performance, cue: SpanCue, row: int) -> list[_SpanEnd]:
    """The ends of a cue's span that are at this row's place, in turn. A Carry's come with all other Carries'.

    What was brought is put down first. Then things are picked up, each put down again at once if it stays here.
    """
    brought: list[_SpanEnd] = []
    others: list[_SpanEnd] = []
    for each in performance.cues_of(Carry) if isinstance(cue, Carry) else [cue]:
        if each.along:
            is_here = np.abs(np.array(each.along) - performance.distance[row]) < 2 * SAME_PLACE
            ends = [end for end in _list_timed_ends(performance, each) if is_here[end]]
            (brought if ends == [ENDS] else others).extend(_SpanEnd(each, end) for end in ends)
    return brought + others


def _list_timed_ends(performance: Performance, cue: SpanCue) -> Iterator[int]:
    """The ends of a span that have something to do. A Carry has none where its thing is or stays in hand."""
    covered = performance.mark_span(cue)
    if not (isinstance(cue, Carry) and (cue.taken or cue.is_held_from_start(covered))):
        yield BEGINS
    if not isinstance(cue, Carry) or (cue.landing and not (covered[-1] and performance.last_pose)):
        yield ENDS


def _spread_through_rest(acts: list[_SpanEnd], first: int, last: int, fps: float) -> Array:
    """A row for each of these ends. If all are beginnings they come early, and if all are ends they come late."""
    ends, needed = {act.end for act in acts}, (len(acts) - 1) * 2 * TRUNK_SECONDS * fps
    if ends == {BEGINS}:
        last = min(last, first + round(needed))
    if ends == {ENDS}:
        first = max(first, last - round(needed))
    return np.linspace(first, last, len(acts)).round().astype(np.int64)


def _find_rests(performance: Performance, cue: SpanCue) -> Iterator[tuple[int, int]]:
    """The first and last row of each wait and sit that times a cue, less the room for it to ease in and out."""
    fps, nowhere = performance.fps, np.zeros(len(performance.motion), bool)
    if isinstance(cue, Reach | Carry):
        waits = runs((nowhere | performance.waiting) & ~at_seats(performance.cues, performance.distance))
        for start, stop in sorted(waits, key=lambda wait: wait[1] - wait[0]):  # a loop has parts of other laps too
            room = min(_rows_to_spare(performance, cue, start, stop), round(TRUNK_SECONDS * fps))
            yield start + room, stop - 1 - room
    for start, stop in runs(nowhere | (performance.seated >= ON_THE_SEAT)):
        room = min(round(ON_SEAT_SECONDS * fps), (stop - start) // 3)
        yield start + room, stop - 1 - room


def _rows_to_spare(performance: Performance, cue: Reach | Carry, start: int, stop: int) -> int:
    """The rows at each end of a wait in which a hand may ease in or out. A Reach holds for all its seconds."""
    if isinstance(cue, Carry):
        return (stop - start - 1) // (2 * max(len(_span_ends_at(performance, cue, start)), 1))
    asked = [each for other in performance.cues if not isinstance(other, Reach | Carry) for each in other.waypoints()]
    here = [each.wait or 0 for each in asked if abs(each.at - performance.distance[start]) < 2 * SAME_PLACE]
    return max(stop - start - round(max(here, default=0) * performance.fps) - 1, 0) // 2
