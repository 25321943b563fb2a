"""Characters in each other's company: side by side, one behind another, and meeting."""

from collections.abc import Sequence

import bpy

from ..core.body.idling import LIVELINESS
from ..core.engines.registry import FOR_CURVES
from ..core.engines.tuning import Tuning
from ..core.planners.company.formation import ABREAST, BEHIND, FACE_TO_FACE
from ..core.planners.company.meeting import Meeting
from ..core.request.shorthand import Cues
from ..core.request.values import as_list, check_switch
from ..core.work import Work
from ..scene.keys.takes import Take
from ..scene.rig.keys import Output
from ..scene.sets.ground import Meshes
from ..scene.settings import AbreastSettings, CurveSettings, FollowingSettings, Frames, MeetingSettings, TakeSettings
from .internal.casting import Libraries
from .internal.company_plans import plan_formation
from .internal.walkers import Targets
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
    cues: Cues = (),
    ground: Meshes | None = None,
    seed: int = 0,
    frame_start: int = 1,
    speed: float | None = None,
    start_standing: bool = False,
    end_standing: bool = False,
    lock: Frames | Sequence[Frames] | None = None,
    polish: bool = True,
    output: Output = Output(),
    tuning: Tuning = Tuning(),
    liveliness: float = LIVELINESS,
) -> Work[list[Take]]:
    """A take on each of `targets`, who go along `curve` abreast from left to right, with `gap` metres between hips."""
    settings = TakeSettings(seed, engine, frame_start, polish, lock, ground, output, tuning, liveliness)
    along = CurveSettings(label, None, speed, start_standing, end_standing, cues=as_list(cues))
    formation = "file" if check_switch(single_file, "single_file") else "abreast"
    plan = yield from plan_formation(formation, library, curve, targets, settings, along, AbreastSettings(gap, glances))
    return (yield from plan.commit())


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
    cues: Cues = (),
    ground: Meshes | None = None,
    seed: int = 0,
    frame_start: int = 1,
    speed: float | None = None,
    start_standing: bool = False,
    lock: Frames | Sequence[Frames] | None = None,
    polish: bool = True,
    output: Output = Output(),
    tuning: Tuning = Tuning(),
    liveliness: float = LIVELINESS,
) -> Work[list[Take]]:
    """A take on each of two `targets`, who come from the start and the end of `curve` and stop face to face."""
    settings = TakeSettings(seed, engine, frame_start, polish, lock, ground, output, tuning, liveliness)
    along = CurveSettings(label, None, speed, start_standing, cues=as_list(cues))
    own = MeetingSettings(gap, at, frame, wait)
    return (yield from (yield from plan_formation("meet", library, curve, targets, settings, along, own)).commit())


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
    cues: Cues = (),
    ground: Meshes | None = None,
    seed: int = 0,
    lock: Frames | Sequence[Frames] | None = None,
    polish: bool = True,
    output: Output = Output(),
    tuning: Tuning = Tuning(),
    liveliness: float = LIVELINESS,
) -> Work[list[Take]]:
    """A take on each of `targets`, in the footsteps of a character or an object that is animated already."""
    settings = TakeSettings(
        seed, engine, polish=polish, lock=lock, ground=ground, output=output, tuning=tuning, liveliness=liveliness
    )
    along, own = CurveSettings(label, style, cues=as_list(cues)), FollowingSettings(gap, frames)
    return (yield from (yield from plan_formation("follow", library, leader, targets, settings, along, own)).commit())
