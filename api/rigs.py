"""Bone maps: which bone of a rig plays which part."""

import json
import os
from collections.abc import Mapping

import bpy

from ..core.body.anatomy import ROLES, find_roles, guess_roles
from ..core.errors import StridepathError, public
from ..core.files import read_json
from ..core.request.values import check_number
from ..scene.rig.bones import read_bones
from ..scene.scratch import require, use_scratch_scene
from ..scene.store import stored
from ..scene.store.schema import ARM_SPACE
from .internal.paths import full_path, spare_used_files, writing


def _evaluate(armature: bpy.types.Object) -> bpy.types.Object:
    """The armature, with the pose and true `matrix_world` that it lacks just after a script has made or turned it."""
    stored.bring_up_to_date(require(armature, "ARMATURE", "armature"))
    bpy.context.view_layer.update()
    if armature.pose is None:  # it is in another scene, or in a collection that is switched off
        with use_scratch_scene() as scene:
            scene.collection.objects.link(armature)
            scene.view_layers[0].update()
    return armature


@public
def bone_map(armature: bpy.types.Object) -> dict[str, str]:
    """Every part's bone, or "" where there is none: as worked out, with the stored choices on top."""
    chosen = stored.bone_map(_evaluate(armature))
    bones = read_bones(armature, tuple(chosen.values()))
    found = {
        role: bones.skeleton.names[joint] for role, joint in guess_roles(bones.skeleton, bones.skeleton.rest).items()
    }
    return dict.fromkeys(ROLES, "") | found | bones.roles | chosen


@public
def set_bone_map(armature: bpy.types.Object, parts: Mapping[str, str]) -> None:
    """Stores these choices with the armature, in place of any before."""
    if not isinstance(parts, Mapping):
        raise StridepathError('A bone map pairs parts with bone names, such as {"thigh.L": "LeftUpLeg"}')
    for part, bone in parts.items():
        if not isinstance(bone, str):
            raise StridepathError(f'The bone map gives {bone!r} for {part!r}. Give a bone\'s name, or "" for none')
    bones = read_bones(_evaluate(armature), tuple(parts.values()))
    if parts:
        find_roles(bones.skeleton, bones.skeleton.rest, bones.roles | dict(parts), repr(armature.name))
    stored.store_bone_map(armature, dict(parts))


@public
def set_arm_space(armature: bpy.types.Object, radians: float) -> None:
    """Holds this character's arms further from its body in every take. At 0, its skinned mesh says how far."""
    radians = check_number(radians, "radians", *ARM_SPACE)
    stored.writable_bone_map(require(armature, "ARMATURE", "armature")).arm_space = radians


@public
def save_bone_map(armature: bpy.types.Object, path: str | os.PathLike[str]) -> None:
    file = full_path(path)
    spare_used_files([file], overwrite=False)
    with writing(file) as partial:
        partial.write_text(json.dumps(bone_map(armature), indent=1, ensure_ascii=False), encoding="utf-8")


@public
def load_bone_map(armature: bpy.types.Object, path: str | os.PathLike[str]) -> None:
    set_bone_map(armature, read_json(full_path(path)))
