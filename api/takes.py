"""Takes along a curve, and the cues stored on one."""

from collections.abc import Mapping, Sequence

import bpy

from ..core.engines.registry import FOR_CURVES
from ..core.engines.tuning import Tuning
from ..core.errors import public
from ..core.request.cues import BaseCue
from ..core.request.shorthand import Cue, Cues, as_shorthand, checked_cues
from ..core.request.values import as_list
from ..core.work import Work
from ..scene.keys import takes
from ..scene.keys.takes import Take
from ..scene.rig.keys import Output
from ..scene.scratch import require
from ..scene.sets import targets
from ..scene.sets.curves import read_path
from ..scene.sets.ground import Meshes
from ..scene.settings import CurveSettings, Frames, TakeSettings
from ..scene.store.cues import read_cues, write_cues
from .internal.polish import Polish
from .internal.request import Request
from .job import Job
from .library import Library


@Job
def follow_curve(
    library: Library,
    curve: bpy.types.Object,
    target: bpy.types.Object | None = None,
    engine: str = FOR_CURVES,
    label: str | None = None,
    cues: Cues = (),
    ground: Meshes | None = None,
    seed: int = 0,
    frame_start: int = 1,
    *,
    speed: float | None = None,
    start_standing: bool = False,
    end_standing: bool = False,
    loop: bool = False,
    lock: Frames | Sequence[Frames] | None = None,
    polish: Polish = None,
    after: bpy.types.Action | None = None,
    pushes: Mapping[int, Sequence[float]] | None = None,
    output: Output = Output(),
    tuning: Tuning = Tuning(),
) -> Work[Take]:
    """Makes `target` follow `curve` from end to end, as a new action."""
    along = CurveSettings(label, None, speed, start_standing, end_standing, loop, as_list(cues))
    settings = TakeSettings(seed, engine, frame_start, polish is True, lock, ground, output, tuning)
    polished = None if isinstance(polish, bool) else polish
    pushes = {} if pushes is None else pushes
    return (yield from Request(library, curve, target, along, settings, after, pushes, polished).take())


@public
def cues_of(curve: bpy.types.Object) -> list[Cue | BaseCue]:
    """The cues stored on a curve, as the panel and the viewport show them."""
    bpy.context.view_layer.update()
    return [as_shorthand(cue) for cue in read_cues(curve, read_path(curve)[0])]


@public
def store_cues(curve: bpy.types.Object, cues: Cues) -> None:
    """Replaces the cues stored on a curve."""
    bpy.context.view_layer.update()
    path = read_path(curve)[0]
    checked = checked_cues(as_list(cues), path)
    for cue in checked:
        targets.aim_cue(cue, path, bpy.context.scene.frame_current)
    write_cues(curve, path, checked)


@public
def take_of(armature: bpy.types.Object) -> Take | None:
    """The take that an armature is playing: its active action, or with none the uppermost take in its NLA."""
    return takes.playing_take(require(armature, "ARMATURE", "armature"))
