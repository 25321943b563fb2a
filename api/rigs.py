"""Bone maps: which bone of a rig plays which part."""

import json
import os
from collections.abc import Mapping
from pathlib import Path

import bpy

from ..core.body.anatomy import ROLES, find_roles, guess_roles
from ..core.errors import StridepathError
from ..core.files import read_json
from ..scene import stored
from ..scene.bones import read_bones
from ..scene.scratch import require
from .files import writing


def bone_map(armature: bpy.types.Object) -> dict[str, str]:
    """Every part's bone, or "" where there is none: as worked out, with the stored choices on top."""
    chosen = stored.bone_map(require(armature, "ARMATURE", "armature"))
    bones = read_bones(armature, tuple(chosen.values()))
    found = {
        role: bones.skeleton.names[joint] for role, joint in guess_roles(bones.skeleton, bones.skeleton.rest).items()
    }
    return dict.fromkeys(ROLES, "") | found | bones.roles | chosen


def set_bone_map(armature: bpy.types.Object, parts: Mapping[str, str]) -> None:
    """Stores these choices in the scene, in place of any before. The rig itself is not touched."""
    if not isinstance(parts, Mapping) or not all(isinstance(bone, str) for bone in parts.values()):
        raise StridepathError('A bone map pairs parts with bone names, such as {"thigh.L": "LeftUpLeg"}')
    bones = read_bones(require(armature, "ARMATURE", "armature"), tuple(parts.values()))
    if parts:
        find_roles(bones.skeleton, bones.skeleton.rest, bones.roles | dict(parts), repr(armature.name))
    stored.store_bone_map(armature, dict(parts))


def set_arm_space(armature: bpy.types.Object, radians: float) -> None:
    """Holds this character's arms further from its body in every take, for one that is broader than the actor."""
    stored.ensure_bone_map(require(armature, "ARMATURE", "armature")).arm_space = radians


def save_bone_map(armature: bpy.types.Object, path: str | os.PathLike[str]) -> None:
    with writing(Path(path)) as partial:
        partial.write_text(json.dumps(bone_map(armature), indent=1, ensure_ascii=False), encoding="utf-8")


def load_bone_map(armature: bpy.types.Object, path: str | os.PathLike[str]) -> None:
    set_bone_map(armature, read_json(Path(path)))
