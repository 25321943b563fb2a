"""From an engine's frames to finished motion on the target: retarget, ground, plant, measure."""

from dataclasses import dataclass, fields, replace

import numpy as np

from ..arrays import Array, plan, raised
from ..body.retarget import Retarget
from ..direct.path import Guide
from ..direct.tape import Tape
from ..library.frames import RATE, Frames
from ..library.library import Library
from ..motion.skeleton import Motion
from ..work import Progress, Work
from . import report as reports
from .fit import fit
from .ground import Ground
from .plant import plant
from .report import Report

PIECE = 900  # frames planted at a time, so that a long take can report progress
OVERLAP = 90


@dataclass(frozen=True, eq=False)
class Result:
    """One row for each scene frame. `motion` is the target's, in the world."""

    motion: Motion
    contacts: Array
    label: Array
    source: Array
    costs: Array
    distance: Array  # metres along the path
    error: Array  # metres by which fitting bent the second around the frame
    floor: Array  # the height of the ground
    report: Report

    def __getitem__(self, frames: slice) -> "Result":
        return replace(self, **{field.name: getattr(self, field.name)[frames] for field in fields(self)[:-1]})

    @staticmethod
    def joined(parts: "list[Result]", fps: float) -> "Result":
        arrays = {
            field.name: np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(Result)[1:-1]
        }
        report = reports.combined([part.report for part in parts], len(arrays["label"]), fps)
        return Result(Motion.joined([part.motion for part in parts]), report=report, **arrays)


@dataclass(frozen=True, eq=False)
class Finisher:
    library: Library
    retarget: Retarget
    ground: Ground
    fps: float
    engine: str

    def on_path(
        self,
        tape: Tape,
        guide: Guide,
        frame_start: int,
        ends: tuple[Motion | None, Motion | None] = (None, None),
        loops: bool = False,
    ) -> Work[Result]:
        scale, target, path = self.library.body.scale, self.retarget.target, guide.path
        fitted = fit(tape, guide, scale, self.fps)
        yield Progress("Fitting", 1)
        distance, stride = (guide.sample(values, fitted.along) for values in (guide.distance, guide.stride))
        frames, count = fitted.frames, len(fitted.frames)
        # A loop is finished with its own end before it and its own start after it.
        order = np.arange(-OVERLAP, count + OVERLAP) % (count - 1) if loops else np.arange(count)
        floor = self.ground.along(distance)
        motion, contacts = yield from self.planted(
            frames[order], fitted.places[order], fitted.headings[order], floor[order], stride[order], ends
        )
        if loops:
            middle = OVERLAP + np.arange(count) % (count - 1)
            motion, contacts = motion[middle], contacts[middle]
        frames = replace(frames, contacts=contacts)
        tracks = (fitted.unfitted * guide.ratio, plan(target.hips(motion.positions)))
        before, after = (reports.path_errors(path, track, distance, target.scale) for track in tracks)
        yield Progress("Measuring", 1)
        error = fitted.strain * guide.ratio
        strain = fitted.strain / (reports.ROUGH * scale * np.maximum(np.abs(frames.step) * self.fps / (1.5 * scale), 1))
        report = replace(
            self.report(frames, motion, frame_start),
            path_error_before_cm=float(100 * before.mean()),
            path_error_before_max_cm=float(100 * before.max()),
            path_error_after_cm=float(100 * after.mean()),
            path_error_after_max_cm=float(100 * after.max()),
            time_warp=float(np.abs(tape.seconds[~tape.rigid] * RATE - 1).max(initial=0)),
            shortfalls=reports.find_shortfalls(self.library, path, frames, distance, strain, self.fps),
        )
        return Result(
            motion, frames.contacts, frames.label, frames.source, frames.costs, distance, error, floor, report
        )

    def freely(
        self, frames: Frames, place: complex, heading: float, height: float, frame_start: int, rate: float = RATE
    ) -> Work[Result]:
        """Frames at `rate` that follow no path, starting at a place in the world."""
        frames = replace(frames, step=np.r_[0, frames.step[1:]], turn=np.r_[0, frames.turn[1:]])
        if rate != self.fps:
            frames = frames.at(np.arange(max(int((len(frames) - 1) * self.fps / rate + 1e-6), 1) + 1) * rate / self.fps)
        places, headings = frames.track(place / self.retarget.ratio, heading)
        floor = self.ground.traced(raised(places * self.retarget.ratio, height))
        motion, contacts = yield from self.planted(frames, places, headings, floor, np.ones(len(frames)))
        frames = replace(frames, contacts=contacts)
        distance = np.cumsum(np.abs(frames.step)) * self.retarget.ratio
        return Result(
            motion,
            frames.contacts,
            frames.label,
            frames.source,
            frames.costs,
            distance,
            distance * 0,
            floor,
            self.report(frames, motion, frame_start),
        )

    def planted(
        self,
        frames: Frames,
        places: Array,
        headings: Array,
        floor: Array,
        stride: Array,
        ends: tuple[Motion | None, Motion | None] = (None, None),
    ) -> Work[tuple[Motion, Array]]:
        """Long motion is planted in overlapping pieces, each leading on from a frame of the one before."""
        target, contacts, first, start = self.retarget.target, frames.contacts.copy(), 0, ends[0]
        parts: list[Motion] = []
        while True:
            final = len(frames) - first < PIECE + 2 * OVERLAP
            span = slice(first, None if final else first + PIECE + OVERLAP)
            rotations, hips = frames[span].world(places[span], headings[span])
            motion = target.pose(self.retarget.rotations(rotations), self.retarget.hips(hips))
            held = (start, ends[1] if final else None)
            motion, contacts[span] = plant(
                target, motion, contacts[span], self.fps, self.ground, floor[span], stride[span], held
            )
            if final:
                return Motion.joined([*parts, motion]), contacts
            parts.append(motion[:PIECE])
            first, start = first + PIECE, motion[PIECE : PIECE + 1]
            yield Progress("Planting feet", first / len(frames))

    def report(self, frames: Frames, motion: Motion, frame_start: int) -> Report:
        sources = reports.find_sources(self.library, frames.source, frame_start, self.fps)
        slide = reports.foot_slide(self.retarget.target, motion, self.ground, self.fps)
        duration = (len(frames) - 1) / self.fps
        return Report(
            self.engine,
            len(frames),
            duration,
            max(len(sources) - 1, 0),
            100 * slide,
            sources=sources,
            notes=reports.made_notes(self.library, frames.source, frame_start, self.fps),
        )
