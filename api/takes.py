"""Takes along a curve, and the cues stored on one."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, field, replace

import bpy
import numpy as np

from ..core.body.idling import LIVELINESS
from ..core.engines.registry import ENGINES, FOR_CURVES, find_engine
from ..core.engines.tuning import Tuning
from ..core.errors import StridepathError, public
from ..core.path.path import Path
from ..core.request import values
from ..core.request.cues import BaseCue, GaitForFrames
from ..core.request.limits import check_duration, check_take_length, estimate_seconds
from ..core.request.shorthand import Cue, Cues, as_shorthand, checked_cues
from ..core.request.shot import Clock, Shot
from ..core.request.values import as_list
from ..core.work import Work
from ..scene.keys import takes
from ..scene.keys.takes import Take
from ..scene.library import building
from ..scene.rig.keys import Output
from ..scene.scratch import exists, require, scene_fps
from ..scene.sets import targets
from ..scene.sets.curves import read_path
from ..scene.sets.ground import Meshes
from ..scene.settings import CurveSettings, Frames, TakeSettings
from ..scene.store.cues import read_cues, write_cues
from .internal.character import Character, load_character
from .internal.kept_frames import find_first_frame
from .internal.polish import Polish, check_polished
from .internal.solving import PlannedTake, SolvedTake, find_ground, list_carried_things
from .job import Job
from .library import Library, check_library
from .scene_plan import ScenePlan


@dataclass(frozen=True)
class Request:
    """One character along a curve, as scripts, buttons and commands ask for it. `follow_curve` has the same fields."""

    library: Library
    curve: bpy.types.Object
    target: bpy.types.Object | None = None
    along: CurveSettings = CurveSettings()
    settings: TakeSettings = TakeSettings()
    after: bpy.types.Action | None = None
    pushes: Mapping[int, Sequence[float]] = field(default_factory=dict)
    polished: Take | bpy.types.Action | None = None  # whose hand edits to carry, in place of the present take's

    def take(self, afresh: bool = False) -> Work[Take]:
        plan, solved = yield from self.solve(afresh)
        return (yield from plan.commit_solved(solved))[0]

    def solve(self, afresh: bool = False) -> Work[tuple[ScenePlan, SolvedTake]]:
        """Checking every clip for edits makes a large library slow, so unless `afresh` only those used are checked."""
        while True:
            plan = self.plan((yield from self.character(afresh)))
            solved = yield from plan.solve(0)
            used = {source.clip for source in solved.result.report.sources}
            if afresh or not (yield from building.were_clips_edited(self.library.armature, used)):
                return plan, solved

    def character(self, afresh: bool = False) -> Work[Character]:
        """The character with its library built. Whatever can be refused without the library is refused first."""
        first = self.settings.frame_start
        require(self.curve, "CURVE", "path")
        if self.after is not None:
            if self.settings.lock:
                raise StridepathError("A take can lock frames or carry on from an action, but not both")
            if not exists(values.check_instance(self.after, "after", bpy.types.Action, "an action")):
                raise StridepathError("The action to carry on from has been deleted")
        bpy.context.view_layer.update()  # a script may have just moved something
        path = read_path(self.curve, first)[0]
        cues = self._cues_on(path)
        if not (self.settings.lock or self.after):
            check_duration(cues, first, scene_fps())
            check_take_length(estimate_seconds(cues, path, first, scene_fps()), first, scene_fps())
        self._read_pushes(cues)
        if self.polished is not None:
            armature = check_library(self.library).armature
            check_polished(self.polished, require(self.target or armature, "ARMATURE", "character"))
        return (yield from load_character(self.library, self.target, self.settings.output, afresh, paths=[path]))

    def plan(self, character: Character) -> ScenePlan:
        along, settings = self.along, self.settings
        first = find_first_frame([character.present()], settings, self.curve, self.after)
        path, notes = read_path(self.curve, first)
        cues, clock = self._cues_on(path), Clock(first, scene_fps())
        ground = find_ground(settings.ground, character, path, first, list_carried_things(cues))
        pushes = self._read_pushes(cues)
        shot = Shot(path, ground, clock, cues, along.label, along.speed, settings.seed, along.loop, pushes=pushes)
        polished = None if self.polished is None else check_polished(self.polished, character.armature)
        planned = PlannedTake(character, shot, after=self.after, polished=polished)
        record = {"digest": self.digest(), "seed": str(settings.seed)}  # by which Live Update knows a take as current
        return ScenePlan(self.curve.name, [planned], settings, notes, curve=self.curve, record=record)

    def digest(self) -> str:
        """Changes with the curve, the cues, their targets and the settings that shape the motion, but for the seed."""
        along, own = self.along, self.settings
        path = read_path(self.curve, own.frame_start)[0]
        cues = self._cues_on(path)
        tuning = [
            f"{value:.4g}" if isinstance(value, float) else value
            for value in (*astuple(own.tuning), float(own.liveliness))
        ]
        settings = own.engine, along.label, own.ground, own.frame_start, along.speed, along.loop, tuning
        text = repr((settings, cues, targets.states_of(cues, self.target)))
        return str(zlib.crc32(text.encode(), zlib.crc32((np.round(path.points, 4) + 0.0).tobytes())))

    def _cues_on(self, path: Path) -> list[BaseCue]:
        """A take that carries on from another starts as that one ends."""
        return (self.along if self.after is None else replace(self.along, start_standing=False)).cues_on(path)

    def _read_pushes(self, cues: Sequence[BaseCue]) -> dict[int, complex]:
        """The velocity of the push on each frame. Raises if the take can have none."""
        if not isinstance(self.pushes, Mapping):
            raise StridepathError(
                f"`pushes` must give a velocity for each frame, as {{40: (1, 0)}}, not {self.pushes!r}"
            )
        pushes = {values.check_frame(at, "pushes"): values.check_velocity(push) for at, push in self.pushes.items()}
        is_marked = any(waypoint.frame is not None for cue in cues for waypoint in cue.waypoints())
        is_timed = self.settings.lock or self.after or is_marked or any(isinstance(cue, GaitForFrames) for cue in cues)
        if pushes and (is_timed or not find_engine(self.settings.engine).takes_pushes):
            able = " or ".join(repr(engine.name) for engine in ENGINES if engine.takes_pushes)
            raise StridepathError(f"Pushes need the engine {able}, on a take with no timed cues and no kept frames")
        return pushes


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
    liveliness: float = LIVELINESS,
) -> Work[Take]:
    """Makes `target` follow `curve` from end to end, as a new action."""
    along = CurveSettings(label, None, speed, start_standing, end_standing, loop, as_list(cues))
    settings = TakeSettings(seed, engine, frame_start, polish is True, lock, ground, output, tuning, liveliness)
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
