"""Where the things that cues face are, at the time when they are faced."""

from dataclasses import replace

import bpy
import numpy as np

from ..core.arrays import Array, to_xy
from ..core.errors import StridepathError
from ..core.path.path import Path
from ..core.request.cues import BaseCue, StopAndFace
from ..core.work import run
from . import building, moments
from .scratch import exists
from .units import into_metres, transformed

NEAREST = 1e-3  # metres on the floor, within which there is no direction to face


def target_of(cue: BaseCue) -> bpy.types.Object | None:
    """The object that a cue faces. A skinned mesh stands for its character."""
    if not isinstance(cue, StopAndFace) or cue.facing_object is None:
        return None
    faced = cue.facing_object
    if not isinstance(faced, bpy.types.Object):
        raise StridepathError(f"The {cue} is to face {faced!r}, which is neither an angle nor an object")
    if not exists(faced):
        raise StridepathError(f"The object that the {cue} is to face has been deleted")
    return faced.find_armature() or faced


def may_move(target: bpy.types.Object) -> bool:
    return target.type == "ARMATURE" or moments.may_move(target)


def place_at(target: bpy.types.Object, frame: int) -> Array:
    """In metres: a character's hips, the middle of any other armature's bones, or an object's origin."""
    if target.type != "ARMATURE" or not target.data.bones:
        return moments.world_at(target, frame)[:3, 3]
    try:
        rig = run(building.rig_of(target))
        names = [rig.bones.read_from[rig.body.roles[role]] for role in ("thigh.L", "thigh.R")]
    except StridepathError:
        names = [bone.name for bone in target.data.bones if bone.use_deform] or target.data.bones.keys()
    with moments.stand_in(target) as (copy, scene):
        shown = moments.shown_at(copy, scene, frame)
        heads = np.array([shown.pose.bones[name].head for name in names])
        return transformed(into_metres(shown.matrix_world), np.median(heads, axis=0))


def aimed(cue: BaseCue, path: Path, frame: int) -> BaseCue:
    """If it is to face an object, with `facing` set to that object's direction on this frame."""
    target = target_of(cue)
    if target is None or not isinstance(cue, StopAndFace):
        return cue
    toward = to_xy(place_at(target, frame) - path.at(cue.at))
    if abs(toward) < NEAREST:
        raise StridepathError(
            f"The {cue} is to face {target.name!r}, which is right above or below it. Move one of them"
        )
    return replace(cue, facing=float(np.angle(toward)))
