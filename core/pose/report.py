"""Measures a finished take, and says where the library fell short."""

from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array, constant_runs, runs, sliding_windows, smooth, to_xy, wrap
from ..check.evidence import Fault
from ..clips.corpus import STEADY, Corpus
from ..clips.frames import RATE, Frames
from ..clips.labels import IDLE
from ..engines.learned import LearnedEngine
from ..engines.registry import ENGINES
from ..engines.segment import MADE, NO_ENGINE
from ..path.path import Path

ROUGH = 0.17  # metres of bending within a second of walking that count as badly served
MOST_FAULTS = 5  # that are remarked on one by one


class Source(NamedTuple):
    """A run of the take's frames that plays one clip."""

    frame_start: int
    frame_end: int  # inclusive
    clip: str
    clip_start: float  # frames of the clip's action
    clip_end: float
    mirrored: bool
    made: bool


class Shortfall(NamedTuple):
    start: float  # metres along the curve
    end: float
    advice: str


TABLES = {"sources": Source, "shortfalls": Shortfall, "faults": Fault}  # the rows of a report's lists


@dataclass(frozen=True)
class Report:
    """Lengths are in centimetres. Path errors are those of the midpoint of the hips, sway included."""

    engine: str
    frames: int
    duration_s: float
    transitions: int
    foot_slide_cm_s: float = 0.0
    path_error_before_cm: float = 0.0
    path_error_before_max_cm: float = 0.0
    path_error_after_cm: float = 0.0
    path_error_after_max_cm: float = 0.0
    time_warp: float = 0.0  # the largest change of playing speed, as a share
    compute_s: float = 0.0
    engine_share: float | None = None  # of the frames that any engine made. Takes of format 1 do not say
    sources: list[Source] = field(default_factory=list)
    shortfalls: list[Shortfall] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)  # that the check found

    @property
    def transitions_per_s(self) -> float:
        return self.transitions / max(self.duration_s, 1e-9)

    def as_dict(self) -> dict[str, object]:
        tables = {name: [row._asdict() for row in getattr(self, name)] for name in TABLES}
        return asdict(self) | tables | {"transitions_per_s": self.transitions_per_s}

    @staticmethod
    def from_dict(values: dict[str, Any]) -> "Report":
        """The inverse of `as_dict`. Reports of formats 1 and 2 may have no faults."""
        tables: dict[str, Any] = {name: [kind(**row) for row in values.get(name, ())] for name, kind in TABLES.items()}
        stored = {each.name: values[each.name] for each in fields(Report) if each.name in values}
        return Report(**stored | tables)

    def figures(self) -> list[str]:
        lines = [f"{self.frames} frames, {self.duration_s:.1f} s, made in {self.compute_s:.2f} s"]
        if self.path_error_before_cm:
            lines.append(f"Off the path: {self.path_error_after_cm:.1f} cm on average")
            lines.append(f"Turns: {self._describe_turns()}")
        lines.append(f"Foot slide: {self.foot_slide_cm_s:.2f} cm/s")
        lines.append(f"Blends between clips: {self.transitions} ({self.transitions_per_s:.1f} a second)")
        if self.engine_share is not None and self.engine_share < 1:
            lines.append(f"Of the engines' frames, {self.engine} made {self.engine_share:.0%}, and the graph the rest")
        return lines

    def _describe_turns(self) -> str:
        if self.shortfalls:
            return "bent to follow the curve"
        is_learned = any(engine.name == self.engine and isinstance(engine, LearnedEngine) for engine in ENGINES)
        return "along a planned track" if is_learned and self.engine_share else "as your clips make them"

    def remarks(self) -> list[str]:
        faults = [str(fault) for fault in self.faults[:MOST_FAULTS]]
        if more := len(self.faults) - len(faults):
            faults.append(f"There {'is 1 more fault' if more == 1 else f'are {more} more faults'} after that")
        return faults + [f"{start:.1f} to {end:.1f} m: {advice}" for start, end, advice in self.shortfalls] + self.notes

    def __str__(self) -> str:
        return "\n".join(self.figures() + self.remarks())


def combine_reports(reports: list[Report], makers: Array, fps: float) -> Report:
    """The report of parts that play in turn, given each frame's maker. Kept frames count in no figure."""
    weights = [report.duration_s + 1e-9 for report in reports]
    return replace(
        reports[0],
        frames=len(makers),
        duration_s=(len(makers) - 1) / fps,
        engine_share=engine_share(makers, reports[0].engine),
        transitions=sum(report.transitions for report in reports),
        path_error_before_cm=float(np.average([report.path_error_before_cm for report in reports], weights=weights)),
        path_error_after_cm=float(np.average([report.path_error_after_cm for report in reports], weights=weights)),
        path_error_before_max_cm=max(report.path_error_before_max_cm for report in reports),
        path_error_after_max_cm=max(report.path_error_after_max_cm for report in reports),
        time_warp=max(report.time_warp for report in reports),
        sources=[source for report in reports for source in report.sources],
        shortfalls=[shortfall for report in reports for shortfall in report.shortfalls],
        notes=list(dict.fromkeys(note for report in reports for note in report.notes)),
    )


def engine_share(makers: Array, engine: str) -> float:
    """Performed clips, kept frames and made moves are no engine's, and do not count."""
    made = makers[(makers != NO_ENGINE) & ~np.char.startswith(makers, MADE)]
    return float((made == engine).mean()) if len(made) else 1.0


def measure_path_errors(path: Path, track: Array, distance: Array, reach: float) -> Array:
    """How far each complex point is from the path within `reach` of its own distance along it."""
    errors = []
    for part in np.array_split(np.arange(len(track)), 1 + len(track) // 2000):
        line = to_xy(path.at(distance[part, None] + np.linspace(-reach, reach, 41)))
        offsets, moves = track[part, None] - line[:, :-1], np.diff(line, axis=1)
        shares = np.clip((offsets * moves.conj()).real / np.maximum(np.abs(moves) ** 2, 1e-18), 0, 1)
        errors.append(np.abs(offsets - shares * moves).min(axis=1))
    return np.concatenate(errors)


def find_sources(library: Corpus, source: Array, frame_start: int, fps: float) -> list[Source]:
    """Splits the take wherever it leaves one clip for another place. Frames with no source are left out."""
    step = np.diff(source)
    jumps = (step < 0) | (step > 2.5 * max(RATE / fps, 1)) | (np.diff(library.clip_of[source]) != 0)
    found = []
    for first, last in constant_runs(np.r_[0, np.cumsum(jumps)]):
        if source[first] >= 0:
            clip = library.clips[library.clip_of[source[first]]]
            start, end = library.action_frame[source[[first, last - 1]]].astype(float).tolist()
            frames, name = (frame_start + first, frame_start + last - 1), _name_source(library, source[first:last])
            found.append(Source(*frames, name, start, end, clip.mirrored, clip.synthesized))
    return found


def _name_source(library: Corpus, frames: Array) -> str:
    """Names a stretch of one clip. A made move begins and ends in a plain stand or gait, which is no part of it."""
    clip, labels = library.clips[library.clip_of[frames[0]]], library.frames.label[frames]
    if clip.synthesized and library.still[frames].all():
        return "stand"
    if clip.ramp[1] and (library.ramp[frames] == STEADY).all() and (labels != IDLE).all():
        return library.labels[labels[0]]
    return clip.name


def note_made_moves(library: Corpus, source: Array, makers: Array, frame_start: int, fps: float) -> list[str]:
    """Names the made moves that a take plays. Every made clip begins or ends in the same made stand."""
    names = np.array([clip.name if clip.synthesized else "" for clip in library.clips])[library.clip_of[source]]
    names = np.where(source < 0, "", np.where(library.synthesized[source] & library.still[source], "stand", names))
    only_goes_on = (library.ramp[source] == STEADY) & (library.frames.label[source] != IDLE)
    names = np.where(only_goes_on, "", names)
    names = np.where(np.char.startswith(makers, MADE), np.char.lstrip(makers, MADE), names)
    made: dict[str, list[int]] = {}
    for first, last in constant_runs(names):
        if names[first] and last - first > (0.6 if names[first] == "stand" else 0.3) * fps:
            made.setdefault(str(names[first]), []).append(frame_start + first)
    return [
        f"No captured {name} fitted at frame {', '.join(map(str, frames[:5]))}, so one was made"
        for name, frames in made.items()
    ]


def find_shortfalls(
    library: Corpus, path: Path, frames: Frames, distance: Array, strain: Array, fps: float
) -> list[Shortfall]:
    """`strain` is over 1 on the frames that had to be forced onto the path."""
    found = []
    for first, last in runs(sliding_windows(strain > 1, round(0.6 * fps)).any(axis=1)):
        start, end = float(distance[first]), float(distance[last - 1])
        moves = np.diff(smooth(to_xy(path.at(np.linspace(start, end, 40))), 1, keep_slope=True))
        turns = np.degrees(wrap(np.diff(np.angle(moves))))
        labels = frames.label[first:last]
        gait = library.labels[np.bincount(labels, labels != IDLE).argmax()]
        side = "left" if turns.sum() > 0 else "right"
        if np.abs(turns).sum() < 15:
            continue
        if end - start > 5 * library.body.scale:
            wanted = f"{gait} clips that veer and turn would help"
        elif abs(turns.sum()) > 15:
            wanted = f"a {gait} clip that turns {side} by about {5 * round(abs(turns.sum()) / 5)} degrees would help"
        else:
            wanted = f"a {gait} clip that weaves would help"
        found.append(Shortfall(start, end, f"no clip quite fitted, so the motion was bent; {wanted}"))
    return found
