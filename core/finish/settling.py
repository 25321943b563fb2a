"""Times the spans that begin or end where the character is at rest: on a seat, or at a stop."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..arrays import runs
from ..request.acting import Carry, Reach
from ..request.cues import BaseCue
from ..request.spans import SpanCue
from ..request.waypoints import SAME_PLACE
from .performance import Performance
from .sit import ON_THE_SEAT, at_seats
from .stoop import STOOP_SECONDS

ON_SEAT_SECONDS = 0.9  # in which a cue eases in or out there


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
    assert cue.along
    covered, frame = performance.covered(cue), performance.frame
    may_begin = not (isinstance(cue, Carry) and cue.is_held_from_start(covered))
    may_end = not isinstance(cue, Carry) or bool(cue.landing and not (covered[-1] and performance.last_pose))
    begins, ends = cue.within
    for first, last, room in _rests(performance, cue):
        begins_here, ends_here = np.abs(np.array(cue.along) - performance.distance[first]) < 2 * SAME_PLACE
        if begins_here and may_begin:
            begins = int(frame[first + room])
        if ends_here and may_end:
            ends = int(frame[last - room])
    return cue if (begins, ends) == cue.within or begins > ends else replace(cue, within=(begins, ends))


def _rests(performance: Performance, cue: SpanCue) -> Iterator[_Rest]:
    """The longest last, since a loop comes with parts of its other laps."""
    fps, nowhere = performance.fps, np.zeros(len(performance.motion), bool)
    if isinstance(cue, Reach | Carry):
        waits = runs((nowhere | performance.waiting) & ~at_seats(performance.cues, performance.distance))
        for start, stop in sorted(waits, key=lambda wait: wait[1] - wait[0]):
            room = _rows_to_spare(performance, cue, start, stop)
            yield _Rest(start, stop - 1, min(room, round(STOOP_SECONDS * fps)))
    for start, stop in runs(nowhere | (performance.seated >= ON_THE_SEAT)):
        yield _Rest(start, stop - 1, min(round(ON_SEAT_SECONDS * fps), (stop - start) // 3))


def _rows_to_spare(performance: Performance, cue: Reach | Carry, start: int, stop: int) -> int:
    """At each end of a wait. A Reach holds for all the seconds that were asked for."""
    assert cue.along
    if isinstance(cue, Carry):
        does_both = cue.landing and cue.along[1] - cue.along[0] < 2 * SAME_PLACE
        return (stop - start - 1) // (4 if does_both else 2)
    asked = [each for other in performance.cues if not isinstance(other, Reach | Carry) for each in other.waypoints()]
    here = [each.wait or 0 for each in asked if abs(each.at - performance.distance[start]) < 2 * SAME_PLACE]
    return max(stop - start - round(max(here, default=0) * performance.fps) - 1, 0) // 2
