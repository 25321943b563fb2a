"""A finished take."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..check.judge import Verdict
from ..engines.segment import Readings
from ..motion.skeleton import Motion
from ..request.acting import Look
from ..request.cues import BaseCue
from ..request.prop_moves import PropMove
from ..request.shot import Ending
from ..request.spans import SpanCue
from .report import Report, combine_reports

_ARRAYS = ("contacts", "label", "source", "engine", "distance", "error", "floor")


@dataclass(frozen=True, eq=False)
class Result:
    """One row for each scene frame. `motion` is the character's, in the world."""

    motion: Motion
    contacts: Array
    label: Array
    source: Array
    engine: Array  # the name of the one that made the frame
    readings: Readings
    distance: Array  # metres along the path
    error: Array  # metres by which fitting bent the second around the frame
    floor: Array  # the height of the ground
    report: Report
    cues: Sequence[BaseCue] = ()  # that it was made with, aimed
    prop_moves: tuple[PropMove, ...] = ()  # of its new frames
    ending: Ending | None = None  # for another shot to go on from

    def __getitem__(self, frames: slice | Array) -> "Result":
        rows = {name: getattr(self, name)[frames] for name in ("motion", "readings", *_ARRAYS)}
        return replace(self, **rows)

    def trim(self, frames: slice | Array, fps: float) -> "Result":
        """These frames as a take of their own, whose report gives their number and duration."""
        count = len(self.distance[frames])
        return replace(self[frames], report=replace(self.report, frames=count, duration_s=(count - 1) / fps))

    def noting(self, notes: Sequence[str]) -> "Result":
        return replace(self, report=replace(self.report, notes=[*self.report.notes, *notes]))

    def note_missed_spans(self, frame_start: int) -> "Result":
        """Notes each span that lies outside the take. One along the path may lie in kept frames, if there are any."""
        frame, is_new = frame_start + np.arange(len(self.motion), dtype=np.int64), (self.label >= 0).all()
        spans = [cue for cue in self.cues if isinstance(cue, SpanCue) and (is_new or cue.frames)]
        asked = [cue for cue in spans if not (isinstance(cue, Look) and cue.is_glance)]
        missed = [cue for cue in asked if not cue.covers(frame, self.distance).any()]
        frames = f"{frame[0]} to {frame[-1]}"
        return self.noting([f"{cue.caption()!r} is outside the take, whose frames are {frames}" for cue in missed])

    def with_verdict(self, verdict: Verdict) -> "Result":
        report = replace(self.report, foot_slide_cm_s=100 * verdict.foot_slide, faults=verdict.faults)
        return replace(self, report=report)

    @staticmethod
    def concatenate(parts: "Sequence[Result]", fps: float) -> "Result":
        arrays = {name: np.concatenate([getattr(part, name) for part in parts]) for name in _ARRAYS}
        motion = Motion.concatenate([part.motion for part in parts])
        report = combine_reports([part.report for part in parts], arrays["engine"], fps)
        readings = Readings.concatenate([part.readings for part in parts])
        cues = max((part.cues for part in parts), key=len)
        moves, ending = tuple(move for part in parts for move in part.prop_moves), parts[-1].ending
        return Result(motion, readings=readings, report=report, cues=cues, prop_moves=moves, ending=ending, **arrays)
