"""Writes takes to the files that other programs read."""

import base64
import json
import struct
from collections.abc import Sequence
from pathlib import Path

import bpy
import numpy as np

from ..core.errors import StridepathError
from ..core.motion import bvh
from ..core.work import Work
from . import playback, stored
from .bones import read_bones
from .rig import deformed_meshes
from .scratch import quietly, scene_fps, scratch_scene, working_in
from .takes import Take

SUFFIXES = (".blend", ".bvh", ".fbx", ".glb", ".gltf")


def write(takes: Sequence[Take], path: Path, name: str) -> Work[None]:
    """Each armature must be playing its take. `name` is the animation's."""
    suffix = path.suffix.lower()
    if suffix == ".blend":
        bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True, compress=True)
    elif suffix == ".bvh":
        if len(takes) > 1:
            raise StridepathError(f"A BVH file holds one character, not {len(takes)}. Use .fbx, .glb or .blend")
        (take,) = takes
        bones = read_bones(take.armature, tuple(stored.bone_map(take.armature).values()))
        motion = yield from playback.play(
            take.armature, bones, take.action, np.arange(take.frame_start, take.frame_end + 1.0)
        )
        path.write_text(bvh.write(bones.skeleton, motion, scene_fps()), encoding="utf-8")
    else:
        with scratch_scene() as scene:
            for obj in {obj for take in takes for obj in (take.armature, *deformed_meshes(take.armature))}:
                scene.collection.objects.link(obj)
            scene.name = name  # the exporters name the animation after the scene
            scene.frame_start, scene.frame_end = min(t.frame_start for t in takes), max(t.frame_end for t in takes)
            with working_in(scene), quietly():
                (_fbx if suffix == ".fbx" else _gltf)(path)
        bpy.context.scene.frame_set(bpy.context.scene.frame_current)


def _fbx(path: Path) -> None:
    bpy.ops.export_scene.fbx(
        filepath=str(path),
        add_leaf_bones=False,
        bake_anim_use_all_actions=False,
        bake_anim_use_nla_strips=False,
        bake_anim_simplify_factor=0,
    )


def _gltf(path: Path) -> None:
    """A .gltf is written as a .glb's contents with the buffer inside, so that it too is one whole file."""
    binary = path.with_suffix(".glb")
    bpy.ops.export_scene.gltf(
        filepath=str(binary), use_active_scene=True, export_animation_mode="SCENE", export_anim_scene_split_object=False
    )
    if binary != path:
        data = binary.read_bytes()
        binary.unlink()
        (length,) = struct.unpack_from("<I", data, 12)
        document = json.loads(data[20 : 20 + length])
        document["buffers"][0]["uri"] = (
            "data:application/octet-stream;base64," + base64.b64encode(data[28 + length :]).decode()
        )
        path.write_text(json.dumps(document), encoding="utf-8")
