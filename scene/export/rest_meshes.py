"""A character's meshes as a file holds them: at rest, with every modifier but the armature applied."""

import bpy
import numpy as np
from mathutils import Matrix

from ...core.arrays import Array
from ..doubles import make_double
from ..drivers import keep_evaluated
from ..meshes import read_points
from ..scratch import evaluate_scene, use_scratch_scene
from .recording import Recording


def copy_resting_meshes(recording: Recording) -> list[bpy.types.Object]:
    """New objects in the outfit's order, each with data of its own. The caller removes what this creates."""
    double = make_double(recording.take, recording.outfit)
    double.armature.data.pose_position = "REST"
    found = []
    for original, mesh in zip(recording.outfit.meshes, double.meshes, strict=True):
        for modifier in list(mesh.modifiers):
            if modifier.type == "ARMATURE":
                mesh.modifiers.remove(modifier)
        found.append(copy_plain_mesh(original, mesh, recording.take.frame_start))
    return found


def copy_plain_mesh(original: bpy.types.Object, copy: bpy.types.Object, frame: int) -> bpy.types.Object:
    """A new object with data of its own, from a temporary copy of the original, with that copy's modifiers applied."""
    has_modifiers = any(modifier.show_viewport for modifier in copy.modifiers)
    plain = _apply_modifiers(copy, frame) if has_modifiers else _copy_mesh(copy)
    if plain.data.shape_keys:
        _carry_over_key_settings(original, plain)
    return plain


def transform(mesh: bpy.types.Mesh, matrix: Array) -> None:
    mesh.transform(Matrix(matrix), shape_keys=True)
    if np.linalg.det(matrix) < 0:
        mesh.flip_normals()


def _copy_mesh(obj: bpy.types.Object) -> bpy.types.Object:
    data = obj.data.copy()
    if data.shape_keys:
        data.shape_keys.animation_data_clear()
    for n, slot in enumerate(obj.material_slots):  # a slot's material may be the object's, not the mesh's
        data.materials[n] = slot.material
    return bpy.data.objects.new(obj.name, data)


def _apply_modifiers(obj: bpy.types.Object, frame: int) -> bpy.types.Object:
    """A mesh with its modifiers applied. Blender would drop shape keys, so each is put through them in turn."""
    keys = obj.data.shape_keys.key_blocks if obj.data.shape_keys else []
    keep_evaluated(obj)
    obj.show_only_shape_key = True
    obj.active_shape_key_index = 0
    with use_scratch_scene() as scene:
        scene.collection.objects.link(obj)
        graph = evaluate_scene(scene, frame)
        data = bpy.data.meshes.new_from_object(obj.evaluated_get(graph), preserve_all_data_layers=True, depsgraph=graph)
        plain = bpy.data.objects.new(obj.name, data)
        for n, key in enumerate(keys):
            obj.active_shape_key_index = n
            points = read_points(obj.evaluated_get(evaluate_scene(scene, frame)).data)
            if len(points) == len(data.vertices):  # else the key changes what a modifier makes, and no file has that
                plain.shape_key_add(name=key.name, from_mix=False).data.foreach_set("co", points.ravel())
    return plain


def _carry_over_key_settings(original: bpy.types.Object, plain: bpy.types.Object) -> None:
    """Copies the shape keys' settings. The recording has each key's value, and a muted key's as zero."""
    for key in plain.data.shape_keys.key_blocks:
        source = original.data.shape_keys.key_blocks[key.name]
        key.mute = False
        key.slider_min = min(source.slider_min, 0)
        key.slider_max = max(source.slider_max, 1)
