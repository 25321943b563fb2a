"""Pairs a library with a character, which is where every take begins."""

import time
from dataclasses import dataclass, replace
from typing import Any

import bpy

from ..core.body.retarget import Retarget, retarget
from ..core.errors import StridepathError
from ..core.finish.ground import level
from ..core.finish.pipeline import Finisher, Result
from ..core.work import Work
from ..scene import actions, building, stored, takes
from ..scene.building import Built
from ..scene.ground import mesh_probe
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

    def finisher(self, ground: Any, engine: str) -> Finisher:
        """For motion with no path, on `ground` or at the height of the character's origin."""
        height = float(self.rig.place.origin[2])
        floor = (
            level(height)
            if ground is None
            else replace(level(height), probe=mesh_probe(ground, self.onto.target.scale))
        )
        return Finisher(self.built.graph.library, self.onto, floor, scene_fps(), engine)

    def keyed(
        self,
        result: Result,
        name: str,
        frame_start: int,
        output: Output,
        curve: bpy.types.Object | None = None,
        kept: tuple[bpy.types.Action, int, int] | None = None,
    ) -> Work[Take]:
        channels = yield from takes.take_channels(
            self.present(), self.rig, self.onto.driven, result, frame_start, output
        )
        with actions.undone_on_failure() as made:
            action = yield from takes.write_action(f"{self.armature.name} {name}", self.armature, channels, made, kept)
            result = replace(result, report=replace(result.report, compute_s=time.perf_counter() - self.began))
            curve = curve and require(curve, "CURVE", "path")
            take = takes.commit(
                self.present(), self.rig, action, result, self.built.graph.library.labels, frame_start, output
            )
        stored.list_take(take.armature, take.action, curve)
        return take

    def present(self) -> bpy.types.Object:
        """The character, checked again: the artist goes on working while a job runs."""
        actions.check_assignable(require(self.armature, "ARMATURE", "character"))
        return self.armature


def cast(
    library: Library, target: bpy.types.Object | None, output: Output = Output(), afresh: bool = False
) -> Work[Cast]:
    if not isinstance(library, Library):
        raise StridepathError(f"The library must be an api.Library, not {library!r}")
    armature = require(library.armature if target is None else target, "ARMATURE", "character")
    actions.check_assignable(armature)
    bpy.context.view_layer.update()  # a script may have just moved something
    built = yield from library.built(afresh)
    began = time.perf_counter()
    rig = built.rig if armature == library.armature else (yield from building.rig_of(armature))
    output.travel_on(rig, armature.name)
    check_obeys(armature, rig)
    body = built.graph.library.body
    return Cast(built, armature, rig, retarget(body, rig.body, stored.arm_space(armature)), began)
