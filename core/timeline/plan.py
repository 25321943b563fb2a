"""Arranges cues so that there is room for every move between them.

Stops, changes of gait, clips and kept frames divide the way into stretches. A change that crowds the next of them is
begun sooner or left to it, and a mark is passed in the middle of whatever move is under way there.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ..clips.labels import IDLE
from ..engines.segment import History
from ..library.library import MotionLibrary
from ..locomotion.room import GaitSpan
from ..request.waypoints import Waypoint
from .resolve import ResolvedCue

APART = 0.1  # metres that a change which is begun sooner stays past the cue before it, for a body of adult size
LEEWAY = 1.3  # times the length of a move, since an engine goes by the end of its way by up to a step
STEPS_TO_FALL_IN = 4  # in which travel gets in step with the frames that it leads into


def make_room(library: MotionLibrary, cues: Sequence[ResolvedCue], before: History | None) -> list[ResolvedCue]:
    """Arranges the cues as they are to be played. `before` is existing motion that leads up to them."""
    first, *middle, last = [_cue_at_edge(before, cues[0]), *cues] if before else cues
    middle = [part for cue in middle for part in _split_mark(cue)]
    passed = [cue for cue in middle if _is_passed(cue)]
    bounds = [first, *(cue for cue in middle if not _is_passed(cue)), last]
    bounds = _begin_changes_sooner(library, _drop_late_changes(library, bounds))
    planned = bounds[:1]
    for start, end in pairwise(bounds):
        count = len(passed) if end is bounds[-1] else sum(cue.along <= end.along for cue in passed)
        planned += _fit_within(library, start, passed[:count], end)
        passed = passed[count:]
    return planned[1:] if before else planned


def note_unmet_changes(cues: Sequence[ResolvedCue]) -> list[str]:
    """A note for each change of gait that there was no room for."""
    return [
        f"The {waypoint} leaves no room for {waypoint.label!r} before the stop at {cue.waypoint.at:.1f} m"
        for cue in cues
        for waypoint in cue.too_late
        if waypoint.label is not None
    ]


def _cue_at_edge(before: History, following: ResolvedCue) -> ResolvedCue:
    """Stands for the end of existing motion, which may be at rest or in another gait than the one that follows."""
    gait = int(before.frames.label[-1])
    waypoint = Waypoint(0.0, wait=0.0 if gait == IDLE else None)
    return ResolvedCue(waypoint, before.along, following.gait if gait == IDLE else gait, None, following.gait, IDLE)


def _is_fixed(cue: ResolvedCue) -> bool:
    return cue.stops or cue.enters is not None or cue.performs is not None


def _is_passed(cue: ResolvedCue) -> bool:
    """Whether the travel goes on through the cue in one gait."""
    return not _is_fixed(cue) and cue.next_gait == cue.gait


def _split_mark(cue: ResolvedCue) -> list[ResolvedCue]:
    """A mark with a change of gait becomes one of each, so that the change can move."""
    if cue.due is None or _is_fixed(cue) or _is_passed(cue):
        return [cue]
    return [replace(cue, next_gait=cue.gait), replace(cue, due=None)]


def _span_between(library: MotionLibrary, start: ResolvedCue, end: ResolvedCue) -> GaitSpan:
    before = None if start.halts else start.gait
    return GaitSpan(library, before, end.gait, None if end.halts else end.gait if _is_fixed(end) else end.next_gait)


def _length(start: ResolvedCue, end: ResolvedCue) -> float:
    return end.along - start.left_at


def _drop_late_changes(library: MotionLibrary, bounds: Sequence[ResolvedCue]) -> list[ResolvedCue]:
    """Changes of gait that could not be over before a stop are left to that stop."""
    kept = [bounds[0]]
    for cue in bounds[1:]:
        while cue.halts and len(kept) > 1 and not _is_fixed(kept[-1]):
            span = _span_between(library, kept[-1], cue)
            if span.needs(span.shares()[-1]) <= _length(kept[-1], cue):
                break
            last = kept.pop()
            cue = replace(cue.with_gait_of(last), too_late=(last.waypoint, *cue.too_late))
        kept.append(cue)
    return kept


def _begin_changes_sooner(library: MotionLibrary, bounds: Sequence[ResolvedCue]) -> list[ResolvedCue]:
    """A change into a gait that must soon be left again is begun sooner: just after a stand, from that stand."""
    moved = [bounds[0]]
    for cue, following in pairwise(bounds[1:]):
        previous = moved[-1]
        if _is_fixed(cue) or _is_passed(following):
            moved.append(cue)
            continue
        way_in, span = _span_between(library, previous, cue), _span_between(library, cue, following)
        # A change that follows closely on another move comes later than its cue.
        delay = max(way_in.needs(way_in.share_within(_length(previous, cue))) - _length(previous, cue), 0)
        share = span.share_within(_length(cue, following))
        is_tight = span.share_within(_length(cue, following) - delay) < 1
        lacking = max(span.needs(share) - _length(cue, following), 0)
        if following.enters is not None and not following.halts:
            is_tight, along = False, cue.along - lacking
        else:  # the two changes are off their cues alike
            along = cue.along - is_tight * span.lead(share) - lacking / 2
        if is_tight and previous.halts and along - previous.left_at < way_in.entering():
            moved[-1] = replace(previous, next_gait=cue.next_gait)
            continue
        earliest = min(previous.left_at + APART * library.body.scale, cue.along)
        cue = replace(cue, along=max(along, earliest))
        moved.append(replace(cue, next_gait=cue.gait, begins_change=True) if is_tight else cue)
    return [*moved, bounds[-1]]


def _fit_within(
    library: MotionLibrary, start: ResolvedCue, passed: Sequence[ResolvedCue], end: ResolvedCue
) -> list[ResolvedCue]:
    """The cues that are passed on one stretch, and its end. The travel is not broken off where it must brake."""
    span = _span_between(library, start, end)
    leaving = span.leaving()
    if end.enters is not None and not end.halts:
        leaving = STEPS_TO_FALL_IN * library.gaits[end.gait].step_length
    is_tight = _length(start, end) < LEEWAY * (span.entering() + leaving)
    is_one_move = start.begins_change or (leaving > 0 and is_tight)
    braking = -np.inf if is_one_move else end.along - LEEWAY * leaving if leaving else np.inf
    free = [cue for cue in passed if cue.along <= braking and (cue.gait == end.gait or cue.due is not None)]
    free = [cue if cue.gait == end.gait else replace(cue.with_gait_of(end), next_gait=end.gait) for cue in free]
    late = [cue for cue in passed if cue.along > braking]

    # One speed holds through the last move: the one that is asked for over most of it.
    asked = [cue for cue in late if cue.gait == end.gait] + [end]
    lengths = np.diff([free[-1].along if free else start.left_at, *(cue.along for cue in asked)])
    longest = asked[int(lengths.argmax())]
    end = replace(end, speed=longest.speed, pace=longest.pace)
    marks = [replace(cue.with_gait_of(end), next_gait=end.gait) for cue in late if cue.due is not None]
    if not marks:
        return [*free, end]
    return [*free, replace(marks[0], on_the_way_to=end), *marks[1:], replace(end, is_reached=True)]
