"""Characters in each other's company: side by side, one behind another, and meeting."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import bpy

from ..core.engines.registry import FOR_CURVES
from ..core.engines.tuning import Tuning
from ..core.planners.company.formation import ABREAST, BEHIND, FACE_TO_FACE
from ..core.planners.company.meeting import Meeting
from ..core.request.cues import BaseCue
from ..core.request.shorthand import Cue
from ..core.request.values import listed, switch
from ..core.work import Work
from ..scene.keys.takes import Take
from ..scene.rig.keys import Output
from ..scene.sets.ground import Meshes
from .internal.casting import Libraries
from .internal.company_requests import Outing, planned_following, planned_meeting, planned_together
from .internal.walkers import Staging, Targets
from .job import Job


@Job
def together(
    library: Libraries,
    curve: bpy.types.Object,
    targets: Targets,
    gap: float = ABREAST,
    *,
    single_file: bool = False,
    glances: bool = True,
    engine: str = FOR_CURVES,
    label: str | None = None,
    cues: Iterable[Cue | BaseCue] = (),
    ground: Meshes | None = None,
    seed: int = 0,
    frame_start: int = 1,
    speed: float | None = None,
    start_standing: bool = False,
    end_standing: bool = False,
    polish: bool = True,
    output: Output = Output(),
    tuning: Tuning = Tuning(),
) -> Work[list[Take]]:
    """A take on each of `targets`, who go along `curve` abreast from left to right, with `gap` metres between hips."""
    polish = switch(polish, "polish")
    staging = Staging(engine, seed, frame_start, ground, output, tuning)
    outing = Outing(curve, listed(cues), label, speed, start_standing, end_standing)
    plan = yield from planned_together(library, outing, targets, staging, gap, single_file, glances)
    return (yield from replace(plan, polish=polish).staged("Together"))


@Job
def meet(
    library: Libraries,
    curve: bpy.types.Object,
    targets: Targets,
    gap: float = FACE_TO_FACE,
    *,
    at: float | None = None,
    frame: int | None = None,
    wait: float = Meeting.wait,
    engine: str = FOR_CURVES,
    label: str | None = None,
    cues: Iterable[Cue | BaseCue] = (),
    ground: Meshes | None = None,
    seed: int = 0,
    frame_start: int = 1,
    speed: float | None = None,
    start_standing: bool = False,
    polish: bool = True,
    output: Output = Output(),
    tuning: Tuning = Tuning(),
) -> Work[list[Take]]:
    """A take on each of two `targets`, who come from the start and the end of `curve` and stop face to face."""
    polish = switch(polish, "polish")
    staging = Staging(engine, seed, frame_start, ground, output, tuning)
    outing = Outing(curve, listed(cues), label, speed, start_standing)
    plan = yield from planned_meeting(library, outing, targets, staging, gap, at, frame, wait)
    return (yield from replace(plan, polish=polish).staged("Meeting"))


@Job
def follow_leader(
    library: Libraries,
    leader: bpy.types.Object,
    targets: Targets,
    gap: float = BEHIND,
    *,
    frames: Sequence[int] | None = None,
    engine: str = FOR_CURVES,
    label: str | None = None,
    style: str | None = None,
    ground: Meshes | None = None,
    seed: int = 0,
    polish: bool = True,
    output: Output = Output(),
    tuning: Tuning = Tuning(),
) -> Work[list[Take]]:
    """A take on each of `targets`, in the footsteps of a character or an object that is animated already."""
    polish = switch(polish, "polish")
    staging = Staging(engine, seed, ground=ground, output=output, tuning=tuning)
    plan = yield from planned_following(library, leader, targets, staging, gap, frames, label, style)
    return (yield from replace(plan, polish=polish).staged("Following"))
