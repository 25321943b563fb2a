"""What the interface is showing right now. None of it is saved."""

from dataclasses import dataclass, field

import bpy

from ..core.arrays import Array
from ..core.learn.run import TrainingRun
from ..core.library.inspection import Inspection
from ..core.library.naturalness import Naturalness
from ..core.path.path import Path
from ..core.pose.report import Report
from ..core.work import Progress, Work


@dataclass
class TakeSketch:
    """A take that is not keyed yet, as lines to draw."""

    footprints: Array
    ghosts: Array  # (n, 2, 3) bones


@dataclass
class NaturalnessCheck:
    """The last clip or take that was searched for unnatural frames."""

    naturalness: Naturalness
    report: Report | None  # a take's, by which it is known again


@dataclass
class Showing:
    job: Work[object] | None = None
    starter: type | None = None  # the operator whose job it is
    progress: Progress = field(default_factory=lambda: Progress("", 0))
    problem: str = ""  # why the last request was refused

    path: Path | None = None  # of the chosen curve, since drawing code may not evaluate it
    tight: list[tuple[float, float]] = field(default_factory=list)
    sketch: TakeSketch | None = None
    line: Array | None = None  # a stroke being drawn, or where a driven character is asked to go
    captions: list[str] = field(default_factory=list)
    taken_for: dict[str, str] = field(default_factory=dict)  # of the chosen library's clips, by name
    inspection: Inspection | None = None
    checked: NaturalnessCheck | None = None
    changed_clips: dict[TrainingRun, list[str]] = field(default_factory=dict)  # since each of the chosen engine's runs

    def reset(self) -> None:
        if self.job:
            self.job.close()
        vars(self).update(vars(Showing()))


showing = Showing()


def captions(readings: dict[str, float]) -> list[str]:
    return [f"{name.replace('_', ' ')}: {value:.2f}" for name, value in readings.items()]


def redraw(*only: str) -> None:
    """Redraws the 3D viewports, or `only` their regions of these types."""
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            for region in area.regions if area.type == "VIEW_3D" else ():
                if not only or region.type in only:
                    region.tag_redraw()
