"""Where the things that cues face are, at the time when they are faced."""

from collections.abc import Sequence
from dataclasses import replace

import bpy
import numpy as np

from ..core.arrays import Array, to_xy
from ..core.errors import StridepathError
from ..core.path.path import Path
from ..core.request.cues import BaseCue, StopAndFace
from ..core.request.spans import Face
from ..core.work import run
from . import building, moments
from .scratch import exists
from .units import into_metres, transformed

LOOK_EVERY = 4  # frames, at a target that moves
NEAREST = 1e-3  # metres on the floor, within which there is no direction to face


def target_of(cue: BaseCue) -> bpy.types.Object | None:
    """The object that a cue faces. A skinned mesh stands for its character."""
    if not isinstance(cue, StopAndFace | Face) or cue.facing_object is None:
        return None
    faced = cue.facing_object
    if isinstance(cue, Face) and isinstance(faced, tuple):
        return None
    if not isinstance(faced, bpy.types.Object):
        raise StridepathError(f"The {cue} is to face {faced!r}, which is neither an angle nor an object")
    if not exists(faced):
        raise StridepathError(f"The object that the {cue} is to face has been deleted")
    return faced.find_armature() or faced


def may_move(target: bpy.types.Object) -> bool:
    return target.type == "ARMATURE" or moments.may_move(target)


def places_at(target: bpy.types.Object, frames: Sequence[int]) -> Array:
    """In metres: a character's hips, the middle of any other armature's bones, or an object's origin."""
    if target.type != "ARMATURE" or not target.data.bones:
        return np.array([moments.world_at(target, frame)[:3, 3] for frame in frames])
    try:
        rig = run(building.rig_of(target))
        names = [rig.bones.read_from[rig.body.roles[role]] for role in ("thigh.L", "thigh.R")]
    except StridepathError:
        names = [bone.name for bone in target.data.bones if bone.use_deform] or target.data.bones.keys()
    places = []
    with moments.stand_in(target) as (copy, scene):
        for frame in frames:
            shown = moments.shown_at(copy, scene, frame)
            heads = np.array([shown.pose.bones[name].head for name in names])
            places.append(transformed(into_metres(shown.matrix_world), np.median(heads, axis=0)))
    return np.array(places)


class _Track:
    """Where a target is on any frames, as complex metres. It is looked at every few frames, as they are wanted."""

    def __init__(self, target: bpy.types.Object) -> None:
        self.target = target
        self.seen: dict[int, complex] = {}

    def __call__(self, frames: Array) -> Array:
        first, last = (int(frame // LOOK_EVERY) for frame in (frames.min(), frames.max()))
        looks = [LOOK_EVERY * n for n in range(first, last + 2)]
        if new := [frame for frame in looks if frame not in self.seen]:
            self.seen.update(zip(new, to_xy(places_at(self.target, new)), strict=True))
        return np.interp(frames, looks, [self.seen[frame] for frame in looks])


def _tracking(cue: Face, frame: int) -> Face:
    target = target_of(cue)
    if target and may_move(target):
        return replace(cue, places=_Track(target))
    if target:
        place = complex(to_xy(places_at(target, [frame])[0]))
    elif isinstance(cue.facing_object, tuple):
        place = complex(*cue.facing_object[:2])
    else:
        return cue
    return replace(cue, places=lambda frames: np.full(len(frames), place))


def aimed(cue: BaseCue, path: Path, frame: int) -> BaseCue:
    """If it is to face an object, with `facing` set to that object's direction on this frame, or with its `places`."""
    if isinstance(cue, Face):
        return _tracking(cue, frame)
    target = target_of(cue)
    if target is None or not isinstance(cue, StopAndFace):
        return cue
    toward = to_xy(places_at(target, [frame])[0] - path.at(cue.at))
    if abs(toward) < NEAREST:
        raise StridepathError(
            f"The {cue} is to face {target.name!r}, which is right above or below it. Move one of them"
        )
    return replace(cue, facing=float(np.angle(toward)))
