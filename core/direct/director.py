"""Goes through the cues in order, a leg at a time."""

from collections.abc import Sequence
from dataclasses import replace

from ..engines.segment import History
from ..request.shot import Clock
from ..work import Work
from .legs import Leg
from .marks import on_time
from .moves import Moves
from .resolve import ResolvedCue
from .timeline import Pin, Timeline


def direct(moves: Moves, cues: Sequence[ResolvedCue], clock: Clock, before: History | None = None) -> Work[Timeline]:
    """`before` is existing motion to lead on from. Its place is in the world, at the library's size."""
    timeline = None if before is None else _leading_on(moves, before)
    left, first = None, 0
    for last, cue in enumerate(cues):
        if cue.due is not None:
            timeline = yield from on_time(Leg(moves, timeline, left, cues[first : last + 1]), clock)
            left, first = cue, last + 1
    attempt = yield from Leg(moves, timeline, left, cues[first:]).attempt()
    return _closed(moves, attempt.timeline, cues[-1])


def _leading_on(moves: Moves, before: History) -> Timeline:
    guide = moves.guide
    aside = before.place - complex(guide.sample(guide.true_points, before.along))
    on_guide = replace(before, place=guide.point(before.along) + aside)
    return Timeline.starting(on_guide, Pin(0, before.place, before.heading))


def _closed(moves: Moves, timeline: Timeline, end: ResolvedCue) -> Timeline:
    """With its last frame pinned."""
    if end.loops:
        return _looped(moves, timeline)
    if end.kept or end.stops or end.waypoint.clip:  # pinned already
        return timeline
    return timeline.pinned(moves.guide.on_path(end.along), hips=True)


def _looped(moves: Moves, timeline: Timeline) -> Timeline:
    if timeline.played.standing:
        timeline = moves.play(timeline.eased_into(timeline.frames), timeline.frames[:1])
    heading = timeline.anchors[0].heading
    pins = (timeline.pins[0]._replace(heading=heading), *timeline.pins[1:])
    return replace(timeline, pins=pins).pinned(moves.guide.on_path(0), heading, hips=True)
