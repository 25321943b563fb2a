"""Goes through the cues in order, a section at a time."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..clips.frames import RATE
from ..clips.labels import IDLE
from ..engines.segment import History
from ..request.shot import Clock
from ..request.waypoints import SAME_PLACE, Waypoint
from ..work import Work
from .approach import add_approaches, read_clips
from .marks import CLOSE, MarkTimer, TimedArrival, TooSoon
from .moves import SHUFFLE, Moves
from .plan import make_room, note_unmet_changes
from .resolve import ResolvedCue
from .sections import TimedSection
from .timeline import Pin, Timeline

PAUSE_ROOM = 0.8  # seconds of travel, in whose length a stop or a start is easy


def direct(
    moves: Moves, cues: Sequence[ResolvedCue], clock: Clock, before: History | None = None, until: float = np.inf
) -> Work[Timeline]:
    """Plays the cues, as far as `until` metres at least.

    `before` is existing motion to lead on from. Its place is in the world, at the library's size.
    """
    director = _Director(moves, clock, before)
    cues = read_clips(moves.library, cues)
    for mark in range(len(_marks_among(_select_cues_until(cues, until)))):
        cues = yield from director.settle_mark(cues, mark)
    planned = _select_cues_until(director.plan(cues), until)
    section = yield from director.last_section(planned, len(planned))
    timeline = _pin_end(moves, (yield from section.attempt()).timeline, planned[-1])
    return replace(timeline, notes=tuple(note_unmet_changes(planned)))


@dataclass(frozen=True, eq=False)
class _Director:
    """Plans and times the sections of one take, and remembers each that it has timed."""

    moves: Moves
    clock: Clock
    before: History | None
    _timed: dict[tuple[ResolvedCue, ...], TimedArrival] = field(default_factory=dict)  # by the cues up to a mark

    def plan(self, cues: Sequence[ResolvedCue]) -> list[ResolvedCue]:
        library, start = self.moves.library, self.before.along if self.before else None
        return make_room(library, add_approaches(library, self.moves.guide, cues, start), self.before)

    def settle_mark(self, cues: list[ResolvedCue], mark: int) -> Work[list[ResolvedCue]]:
        """The cues, with another stop if that is the best way to spend the spare time before this one of their marks.

        It is just after any existing motion, so that the mark is reached on time, or else on the mark itself.
        """
        passing, n = (yield from self.reach_mark(cues, mark)), _marks_among(cues)[mark]
        if not passing.would_stop:
            return cues
        with_stop = None if mark else self._pause_before(cues, cues[n])
        if with_stop is None and (cues[n].stops or cues[n].kept):
            return cues
        on_mark = replace(cues[n], waypoint=replace(cues[n].waypoint, wait=0.0))
        with_stop = with_stop or [*cues[:n], on_mark, *cues[n + 1 :]]
        try:
            stopping = yield from self.reach_mark(with_stop, mark)
        except TooSoon:
            return cues
        return with_stop if stopping.strain < max(passing.strain, CLOSE) else cues

    def _pause_before(self, cues: list[ResolvedCue], mark: ResolvedCue) -> list[ResolvedCue] | None:
        """The cues with a stop as soon after the existing motion as is easy. None if there is no room for one."""
        if self.before is None:
            return None
        room = PAUSE_ROOM * abs(self.before.frames.step[-1]) * RATE
        along = self.before.along + room * (self.before.frames.label[-1] != IDLE)
        performs = any(cue.performs for cue in cues if cue.along <= mark.along)
        if performs or along + max(room, SHUFFLE * self.moves.guide.scale) > mark.along:
            return None
        n = next(n for n, cue in enumerate(cues) if cue.along > along)
        waypoint, then = Waypoint(self.moves.guide.metres(along), wait=0.0), cues[n]
        pause = ResolvedCue(waypoint, along, then.gait, then.speed, then.gait, then.stand, pace=then.pace)
        return [*cues[:n], pause, *cues[n:]]

    def reach_mark(self, cues: Sequence[ResolvedCue], mark: int) -> Work[TimedArrival]:
        planned = self.plan(cues)
        return (yield from self._time(planned, _marks_among(planned)[mark]))

    def last_section(self, planned: Sequence[ResolvedCue], count: int) -> Work[TimedSection]:
        """The section from the last mark among the first `count` cues, through all the rest."""
        timeline = None if self.before is None else _lead_on_from(self.moves, self.before)
        left, first = None, 0
        if marks := _marks_among(planned[:count]):
            timeline = (yield from self._time(planned, marks[-1])).timeline
            left, first = planned[marks[-1]], marks[-1] + 1
        return TimedSection(self.moves, timeline, left, planned[first:])

    def _time(self, planned: Sequence[ResolvedCue], mark: int) -> Work[TimedArrival]:
        so_far = tuple(planned[: mark + 1])
        if so_far not in self._timed:
            section, due = (yield from self.last_section(so_far, mark)), planned[mark].due
            assert due is not None
            self._timed[so_far] = yield from MarkTimer(section, self.clock, due).arrive()
        return self._timed[so_far]


def _marks_among(cues: Sequence[ResolvedCue]) -> list[int]:
    return [n for n, cue in enumerate(cues) if cue.due is not None]


def _select_cues_until(cues: list[ResolvedCue], metres: float) -> list[ResolvedCue]:
    """The cues on which the take depends up to these metres: a later mark changes the timing of the way to it."""
    first = next((n for n, cue in enumerate(cues) if cue.waypoint.at > metres - SAME_PLACE), len(cues))
    last = next((n for n in range(first, len(cues)) if cues[n].due is not None), first)
    return cues[: last + 1]


def _lead_on_from(moves: Moves, before: History) -> Timeline:
    """A timeline that begins on the last frame of existing motion."""
    guide = moves.guide
    aside = before.place - complex(guide.sample(guide.true_points, before.along))
    on_guide = replace(before, place=guide.point(before.along) + aside)
    return Timeline.begin_at(on_guide, Pin(0, before.place, before.heading))


def _pin_end(moves: Moves, timeline: Timeline, end: ResolvedCue) -> Timeline:
    """Pins the timeline's last frame, unless its last cue has. A loop ends in its first pose, place and heading."""
    if not end.loops:
        is_pinned = end.kept or end.stops or end.performs
        return timeline if is_pinned else timeline.pin(moves.guide.on_path(end.along), hips=True)
    if timeline.played.standing:
        timeline = moves.play(timeline.inertialize_into(timeline.frames), timeline.frames[:1])
    heading = timeline.anchors[0].heading
    pins = (timeline.pins[0]._replace(heading=heading), *timeline.pins[1:])
    return replace(timeline, pins=pins).pin(moves.guide.on_path(0), heading, hips=True)
