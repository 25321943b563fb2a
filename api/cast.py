"""Pairs a library with a character, which is where every take begins."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import bpy

from ..core.body.retarget import Retarget, retarget
from ..core.direct.path import MAX_METRES, Path
from ..core.errors import StridepathError
from ..core.finish.ground import level
from ..core.finish.pipeline import Finisher, Result
from ..core.work import Work
from ..scene import actions, building, handover, keying, moments, stored, takes
from ..scene.building import Built
from ..scene.ground import mesh_probe
from ..scene.keying import KeptKeys, Keying
from ..scene.keys import Output
from ..scene.proof import check_obeys
from ..scene.rig import Rig
from ..scene.scratch import require, scene_fps
from ..scene.takes import Take
from .library import Library


@dataclass(frozen=True, eq=False)
class Cast:
    """A built library, and the character that is to perform it."""

    built: Built
    armature: bpy.types.Object
    rig: Rig
    onto: Retarget
    began: float

    def at(self, frame: int) -> "Work[Cast]":
        """With the character as a take that starts on this frame finds it."""
        now, read = moments.before_take(self.present(), frame), self.rig.bones.moment
        if (now.world == read.world).all() and now.values == read.values:
            return self
        rig = yield from building.rig_of(self.armature, frame)
        check_obeys(self.armature, rig)
        onto = retarget(self.onto.source, rig.body, stored.arm_space(self.armature))
        return replace(self, rig=rig, onto=onto)

    def finisher(self, ground: Any, engine: str, frame: int | None = None) -> Finisher:
        """For motion with no path, on `ground` or at the height of the character's origin."""
        height = float(self.rig.place.origin[2])
        floor = (
            level(height)
            if ground is None
            else replace(level(height), probe=mesh_probe(ground, self.onto.target.scale, frame=frame))
        )
        return Finisher(self.built.graph.library, self.onto, floor, scene_fps(), engine)

    def keyed(
        self,
        result: Result,
        name: str,
        frame_start: int,
        output: Output,
        curve: bpy.types.Object | None = None,
        kept: KeptKeys | None = None,
        replaces: bpy.types.Action | None = None,
    ) -> Work[Take]:
        job = Keying(self.present(), self.rig, self.onto.driven, result, frame_start, output, kept, replaces)
        with actions.undone_on_failure() as made:
            planned = yield from keying.prepared(job, f"{self.armature.name} {name}", made)
            result = replace(result, report=replace(result.report, compute_s=time.perf_counter() - self.began))
            curve = curve and require(curve, "CURVE", "path")
            take = takes.commit(replace(job, result=result), planned, self.built.graph.library.labels)
        stored.list_take(take.armature, take.action, curve)
        return take

    def present(self) -> bpy.types.Object:
        """The character, checked again: the artist goes on working while a job runs."""
        actions.check_assignable(require(self.armature, "ARMATURE", "character"))
        return self.armature


def check_length(path: Path, rig: Rig) -> None:
    limit = MAX_METRES * rig.body.scale
    if path.length > limit:
        raise StridepathError(
            f"At {path.length:,.0f} m, {path.name} is past the limit of {limit:,.0f} m "
            "for a character of this size. Shorten it, or check the scales of both"
        )


def cast(
    library: Library,
    target: bpy.types.Object | None,
    output: Output = Output(),
    afresh: bool = False,
    *,
    paths: Sequence[Path] = (),
    copied: bool = False,
) -> Work[Cast]:
    """Refuses what it can before the library is built. `copied` says that only copies of the character get takes."""
    if not isinstance(library, Library):
        raise StridepathError(f"The library must be an api.Library, not {library!r}")
    armature = require(library.armature if target is None else target, "ARMATURE", "character")
    if copied:
        actions.check_assignable(armature)
    else:
        handover.check_playable(armature)
    bpy.context.view_layer.update()  # a script may have just moved something
    rig = yield from building.rig_of(armature)
    for path in paths:
        check_length(path, rig)
    output.travel_on(rig, armature.name)
    check_obeys(armature, rig)
    built = yield from library.built(afresh)
    onto = retarget(built.graph.library.body, rig.body, stored.arm_space(armature))
    return Cast(built, armature, rig, onto, time.perf_counter())
