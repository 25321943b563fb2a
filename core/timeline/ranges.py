"""A gait wanted for a range of frames becomes waypoints, which are moved until the range has it.

Each try is directed only as far as the range, and not finished. What comes before the range is searched once.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Array, runs
from ..clips.labels import IDLE
from ..errors import StridepathError
from ..library.library import MotionLibrary
from ..library.styles import list_labels_in_any_style
from ..request.cues import GaitForFrames
from ..request.shot import Shot
from ..request.waypoints import Waypoint
from ..work import Work

TRIES = 8
LONGER = 0.3  # seconds by which the gait outlasts the range at first
LOOK_PAST = 1.3  # times as far as a frame is expected to be along the path
NEAR = 0.5  # seconds by which the gait may begin early or end late
TIGHTENINGS = 4  # further tries to bring it that near
MARGIN = 4  # frames, likewise at each later try


class Outline(NamedTuple):
    """A take before finishing, with a row for each scene frame."""

    label: Array
    distance: Array  # metres along the path


class _GaitRange(NamedTuple):
    gait: int
    first: int  # frames of the take
    last: int
    others: list[Waypoint]
    speed: float | None


class _RangeTrial(NamedTuple):
    start: float  # metres along the path
    seconds: float
    waypoints: list[Waypoint]
    early: int  # frames that the gait holds before the range
    late: int  # and after it
    covers: bool


@dataclass(frozen=True, eq=False)
class RangePlacer:
    """Finds where along the path the gait of each Gait for Frames cue must begin and end."""

    library: MotionLibrary
    ratio: float
    shot: Shot
    outline: Callable[[Sequence[Waypoint], float], Work[Outline]]  # as far as these metres at least

    def place(self, waypoints: list[Waypoint]) -> Work[list[Waypoint]]:
        """Adds to the waypoints those that the shot's ranges need."""
        ranges, zero = [cue for cue in self.shot.cues if isinstance(cue, GaitForFrames)], self.shot.frame_start
        for cue in ranges:
            self.library.find_gait(cue.label)
            if cue.frame < zero:
                raise StridepathError(f"The {cue} lies outside the take, which begins on frame {zero}")
        for cue in sorted(ranges, key=lambda cue: (cue.frame, cue.frame_end)):
            waypoints = waypoints + (yield from self._place(cue, waypoints))
        return waypoints

    def _place(self, cue: GaitForFrames, others: list[Waypoint]) -> Work[list[Waypoint]]:
        fps, zero = self.shot.clock.fps, self.shot.frame_start
        gait = self.library.find_gait(cue.label)
        wanted = _GaitRange(gait, int(cue.frame) - zero, int(cue.frame_end) - zero, others, cue.speed)
        outline = yield from self._outline_through(wanted.first, others)
        if wanted.first >= len(outline.label):
            raise StridepathError(
                f"The {cue} lies outside the take, which runs from frame {zero} to {zero + len(outline.label) - 1}"
            )
        start, seconds = float(outline.distance[wanted.first]), (wanted.last - wanted.first) / fps + LONGER
        for _ in range(TRIES):
            tried = yield from self._try(wanted, start, seconds)
            if tried.covers:
                return (yield from self._tighten(wanted, tried)).waypoints
            earlier = MARGIN - tried.early if tried.early < 0 else 0
            later = max(MARGIN - 1 - tried.late, 0)
            start = max(start - earlier / fps * self._speed(self.library.find_gait(self.shot.label)), 0)
            seconds += (earlier + later) / fps
        raise StridepathError(
            f"The {cue} cannot be met: {cue.label!r} held only from frame {int(cue.frame) - tried.early} "
            f"to {int(cue.frame_end) + tried.late}. Move the range or the cues near it"
        )

    def _tighten(self, wanted: _GaitRange, best: _RangeTrial) -> Work[_RangeTrial]:
        """Brings a gait that comes much too early, or goes much too late, nearer to its range."""
        fps, share = self.shot.clock.fps, 1.0
        for _ in range(TIGHTENINGS):
            late = best.late if wanted.gait == IDLE or len(best.waypoints) > 1 else 0  # or else it lasts to the end
            later, sooner = (share * (off - MARGIN) / fps if off > NEAR * fps else 0 for off in (best.early, late))
            if not (later or sooner):
                break
            start = best.start + later * self._speed(self.library.find_gait(self.shot.label))
            try:
                tried = yield from self._try(wanted, start, max(best.seconds - later - sooner, best.seconds / 2))
            except StridepathError:  # the cues have been met once, so only this try has come too near to one
                tried = best
            if tried.covers and tried.early + tried.late < best.early + best.late:
                best = tried
            else:
                share /= 2
        return best

    def _try(self, wanted: _GaitRange, start: float, seconds: float) -> Work[_RangeTrial]:
        gait, first, last, others, _ = wanted
        own = self._waypoints(wanted, start, seconds)
        goes_on_to_the_end = gait != IDLE and len(own) == 1
        outline = yield from self.outline(others + own, np.inf if goes_on_to_the_end else own[-1].at)
        has_gait = np.isin(outline.label, list_labels_in_any_style(self.library, gait))
        reaches_past = goes_on_to_the_end or len(has_gait) > last
        covers = reaches_past and len(has_gait) > first and bool(has_gait[first : last + 1].all())
        begins, ends = max(runs(has_gait) or [(last, last)], key=lambda run: min(run[1], last) - max(run[0], first))
        return _RangeTrial(start, seconds, own, first - begins, ends - 1 - last, covers)

    def _outline_through(self, frame: int, waypoints: list[Waypoint]) -> Work[Outline]:
        """The outline of the take up to this one of its frames, or of all of it if it is shorter."""
        metres = LOOK_PAST * (1 + frame / self.shot.clock.fps) * self._speed(self.library.find_gait(self.shot.label))
        while metres < self.shot.path.length:
            outline = yield from self.outline([*waypoints, Waypoint(metres)], metres)
            if frame < len(outline.label):
                return outline
            metres *= 2
        return (yield from self.outline(waypoints, np.inf))

    def _speed(self, gait: int) -> float:
        return self.library.gaits[gait].speed * self.ratio

    def _waypoints(self, wanted: _GaitRange, start: float, seconds: float) -> list[Waypoint]:
        gait, others = wanted.gait, wanted.others
        if gait == IDLE:
            return [Waypoint(start, wait=seconds)]
        change = Waypoint(start, label=self.library.labels[gait], speed=wanted.speed)
        end = start + seconds * (wanted.speed or self._speed(gait))
        if end + self._speed(gait) >= self.shot.path.length:  # no room to change back
            return [change]
        earlier = sorted((other for other in others if other.label and other.at <= end), key=lambda other: other.at)
        usual = self.library.find_gait(earlier[-1].label if earlier else self.shot.label)
        return [change, Waypoint(end, label=self.library.labels[usual], speed=wanted.speed and self._speed(usual))]
