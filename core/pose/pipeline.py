"""From an engine's frames to finished motion on the character: fit, retarget, run the passes, measure."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ..arrays import Array, Rows, interpolate, nearest_index, runs, to_xy
from ..body.retarget import Retargeter
from ..body.speeds import WALKING_PACE
from ..check.evidence import Evidence
from ..check.judge import judge
from ..clips.corpus import Corpus
from ..clips.frames import RATE, Frames
from ..clips.labels import IDLE
from ..engines.fallback import FALLBACK
from ..engines.segment import Readings
from ..motion.skeleton import Motion
from ..path.ground import Ground
from ..path.guide import Guide
from ..request.cues import BaseCue
from ..request.doors import at_doors
from ..request.seats import at_seats
from ..request.shot import Clock, Ending, Shot
from ..timeline.timeline import Timeline
from ..work import Progress, Work
from . import report as reports
from .acting.fingers import relax_fingers
from .feet.climbing_clips import ClimbingCycles, find_climbing_cycles
from .fit import Fitted, fit
from .passes import Origin, act, run_passes
from .performance import Performance
from .report import Report
from .result import Result

PIECE = 780  # frames finished at a time, so that a long take can report progress
OVERLAP = 90
SEAM_IN_WAIT = 0.4  # seconds before its end


@dataclass(frozen=True, eq=False)
class _FittedFrames(Rows):
    """Frames on their final track, at the library's size and the scene's rate."""

    frames: Frames
    places: Array
    headings: Array
    row: Array  # in the take, or in its lap
    distance: Array
    floor: Array
    stride: Array
    waiting: Array


@dataclass(frozen=True, eq=False)
class Finisher:
    """Turns frames on the library's body into a result on one character, over one ground."""

    library: Corpus
    retargeter: Retargeter
    ground: Ground
    clock: Clock
    engine: str
    cues: Sequence[BaseCue] = ()
    notes: Sequence[str] = ()  # that the report opens with
    first_pose: Motion | None = None  # that the first frame must be exactly
    last_pose: Motion | None = None
    origin: Origin = Origin.TRAVEL
    liveliness: float = 0.0
    seed: int = 0  # of its idle motion
    only_stands: bool = False
    shortcomings: Mapping[int, str] = field(default_factory=dict)  # as the engine's model has them

    def on_path(self, timeline: Timeline, guide: Guide, loops: bool = False, frames: int | None = None) -> Work[Result]:
        """Finishes a timeline on its path, up to so many scene `frames`. The caller joins its parts and checks them."""
        at = timeline.on_scene_frames(self.clock.fps)[:frames]
        fitted = fit(timeline, guide, at)
        yield Progress("Fitting", 1)
        distance = guide.sample(guide.distance, fitted.along)
        nearest = nearest_index(at, len(timeline))
        rows = np.arange(len(at)), distance, self.ground.along(distance), fitted.stride, timeline.rigid[nearest]
        track = _FittedFrames(fitted.frames, fitted.places, fitted.headings, *rows)
        acted = yield from (self._finish_loop(track) if loops else self._finish(track))
        result = self._make_result(track, acted, timeline.played.engine[nearest], timeline.played.readings[nearest])
        yield Progress("Measuring", 1)
        time_warp = float(np.abs(timeline.seconds[~timeline.rigid] * RATE - 1).max(initial=0))
        report = replace(self._compare_with_path(result, fitted, guide), time_warp=time_warp)
        ending = Ending(timeline.history.frames, fitted.places[-1], fitted.headings[-1], timeline.played.standing)
        return replace(result, error=fitted.strain * guide.ratio, report=report, cues=acted.cues, ending=ending)

    def freely(
        self,
        frames: Frames,
        origin: Array,
        heading: float,
        readings: Readings | None = None,
        stride: Array | None = None,
        waits: bool = False,
    ) -> Work[Result]:
        """Finishes and checks frames that follow no path, from a point in the world.

        `stride` is the share of its length that each frame's stride keeps. With `waits`, all its standing is waiting.
        """
        fps, ratio = self.clock.fps, self.retargeter.ratio
        readings = readings or Readings.none(len(frames))
        stride = np.ones(len(frames)) if stride is None else stride
        frames = replace(frames, step=frames.step * stride)
        frames = Frames.concatenate([frames[:1].remove_root_motion(), frames[1:]])
        if fps != RATE:
            at = np.arange(max(int((len(frames) - 1) * fps / RATE + 1e-6), 1) + 1) * RATE / fps
            readings = readings[nearest_index(at, len(frames))]
            frames, stride = frames.at(at), interpolate(stride, at)
        rows = np.arange(len(frames))
        places, headings = frames.track(complex(to_xy(origin)) / ratio, heading)
        floor = self.ground.trace_steps(places * ratio, origin[2], self.retargeter.target.scale)
        distance = np.cumsum(np.abs(frames.step)) * ratio
        track = _FittedFrames(frames, places, headings, rows, distance, floor, stride, (frames.label == IDLE) & waits)
        walking = replace(self, ground=self.ground.attach_track(places * ratio, floor, self.retargeter.target.scale))
        acted = yield from walking._finish(track)
        # A stand goes with the gait before it, and the first with the gait after.
        moving = np.maximum.accumulate(np.where(frames.label == IDLE, np.argmax(frames.label != IDLE), rows))
        makers = np.where(np.isin(frames.label[moving], list(self.shortcomings)), FALLBACK, self.engine)
        return walking.check(self._make_result(track, acted, makers, readings))

    def check(self, result: Result, shot: Shot | None = None, schedule: Array | None = None) -> Result:
        """The result, with the check's verdict in its report. `schedule` is where a timed route is on each frame."""
        rows = result.label, result.distance, result.floor
        body, clock = self.retargeter.target, self.clock
        take = Evidence(self.library, body, result.motion, clock.frame_start, clock.fps, self.ground, *rows, self.cues)
        take = replace(take, shot=shot, schedule=schedule, is_authored=self.origin in Origin.CLIPS)
        return result.with_verdict(judge(replace(take, prop_moves=result.prop_moves)))

    @cached_property
    def _climbing(self) -> ClimbingCycles:
        return ClimbingCycles() if self.ground.probe is None else find_climbing_cycles(self.library, self.retargeter)

    def _finish_loop(self, track: _FittedFrames) -> Work[Performance]:
        """A loop is finished with its own end before it and its own start after it."""
        period = len(track.frames) - 1
        acted = yield from self._finish(track[np.arange(-OVERLAP, period + 1 + OVERLAP) % period], period)
        middle = OVERLAP + np.arange(period + 1) % period
        lap = self._make_performance(track, acted.motion[middle], acted.contacts[middle])
        return replace(
            lap, source=acted.source[middle], notes=acted.notes, cues=acted.cues, prop_moves=acted.prop_moves
        )

    def _finish(self, track: _FittedFrames, loop_frames: int = 0) -> Work[Performance]:
        motion, contacts = yield from self._plant(track)
        whole = replace(self._make_performance(track, motion, contacts), loop_frames=loop_frames, waiting=track.waiting)
        whole = replace(whole, liveliness=self.liveliness, seed=self.seed, only_stands=self.only_stands)
        return (yield from act(replace(whole, first_pose=self.first_pose, last_pose=self.last_pose), self.origin))

    def _plant(self, track: _FittedFrames) -> Work[tuple[Motion, Array]]:
        """The planted motion and its contacts, made in overlapping pieces that each lead on from the one before."""
        body, contacts, first_pose = self.retargeter.target, track.frames.contacts.copy(), self.first_pose
        parts: list[Motion] = []
        first = 0
        while True:
            is_last = len(contacts) - first < PIECE + 2 * OVERLAP
            length = _choose_piece_length(track.waiting[first : first + PIECE + OVERLAP], self.clock.fps)
            span = slice(first, None if is_last else first + length + OVERLAP)
            part = track[span]
            rotations, hips = part.frames.to_world(part.places, part.headings)
            motion = body.pose(relax_fingers(body, self.retargeter.rotations(rotations)), self.retargeter.hips(hips))
            piece = self._make_performance(part, motion, contacts[span])
            piece = replace(
                piece, waiting=part.waiting, first_pose=first_pose, last_pose=self.last_pose if is_last else None
            )
            piece = run_passes(piece, self.origin)
            contacts[span] = piece.contacts
            if is_last:
                return Motion.concatenate([*parts, piece.motion]), contacts
            parts.append(piece.motion[:length])
            first_pose = piece.motion[length : length + 1]
            first += length
            yield Progress("Planting feet", first / len(contacts))

    def _make_performance(self, track: _FittedFrames, motion: Motion, contacts: Array) -> Performance:
        frame = self.clock.frame_start + track.row.astype(np.int64)
        rows = motion, contacts, track.frames.source, frame, track.distance, track.floor, track.stride
        return Performance(
            self.library, self.retargeter, *rows, self.ground, self.clock.fps, self.cues, climbing=self._climbing
        )

    def _make_result(self, track: _FittedFrames, acted: Performance, makers: Array, readings: Readings) -> Result:
        frames, fps = replace(track.frames, source=acted.source), self.clock.fps
        sources = reports.find_sources(self.library, frames.source, self.clock.frame_start, fps)
        made = reports.note_made_moves(self.library, frames.source, makers, self.clock.frame_start, fps)
        handed_over = [note for gait, note in self.shortcomings.items() if gait in frames.label[makers == FALLBACK]]
        report = Report(
            self.engine,
            len(frames),
            duration_s=(len(frames) - 1) / fps,
            transitions=max(len(sources) - 1, 0),
            engine_share=reports.engine_share(makers, self.engine),
            sources=sources,
            notes=[*self.notes, *handed_over, *made, *acted.notes],
        )
        rows = frames.label, frames.source, makers, readings, track.distance, np.zeros(len(frames)), track.floor
        return Result(acted.motion, acted.contacts, *rows, report, prop_moves=acted.prop_moves)

    def _compare_with_path(self, result: Result, fitted: Fitted, guide: Guide) -> Report:
        body, path, fps = self.retargeter.target, guide.path, self.clock.fps
        tracks = fitted.unfitted * guide.ratio, to_xy(body.hips(result.motion.positions))
        before, after = (100 * reports.measure_path_errors(path, each, result.distance, body.scale) for each in tracks)
        after[at_seats(self.cues, result.distance) | at_doors(self.cues, result.distance)] = 0  # off it by design
        pace = np.abs(fitted.frames.step) * fps / (WALKING_PACE * guide.scale)
        strain = fitted.strain / (reports.ROUGH * guide.scale * np.maximum(pace, 1))
        return replace(
            result.report,
            path_error_before_cm=float(before.mean()),
            path_error_before_max_cm=float(before.max()),
            path_error_after_cm=float(after.mean()),
            path_error_after_max_cm=float(after.max()),
            shortfalls=reports.find_shortfalls(self.library, path, fitted.frames, result.distance, strain, fps),
        )


def _choose_piece_length(waiting: Array, fps: float) -> int:
    """The frames to the next seam between pieces. It is in a wait if there is one, so later seams move with that."""
    lead = round(SEAM_IN_WAIT * fps)
    seams = [last - lead for first, last in runs(waiting) if first < last - lead <= PIECE and last < len(waiting)]
    return max(seams, default=PIECE)
