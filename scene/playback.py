"""Reads the motion that an action gives an armature, without touching either."""

import bpy
import numpy as np

from ..core.arrays import Array, norm
from ..core.motion import quat
from ..core.motion.skeleton import Motion
from ..core.work import Progress, Work
from . import actions
from .bones import Bones, is_plain, placement, rest_rotations
from .scratch import evaluated, scratch_scene

EVALUATED_PER_SLICE = 12  # frames
KEYED_PER_SLICE = 20_000  # frames times bones


def play(armature: bpy.types.Object, bones: Bones, action: bpy.types.Action, frames: Array) -> Work[Motion]:
    """In the world, at the action's (fractional) `frames`. Bones that it has no keys for are at rest."""
    found = _playing_curves(action, armature)
    scaled = any(
        path.endswith("scale") and np.abs(actions.sample(curve, frames[::10]) - 1).max() > 1e-3
        for (path, _), curve in found.items()
    )
    moves_object = any(path.startswith(("location", "rotation_", "delta_")) for path, _ in found)
    keyed = is_plain(armature) and not scaled and not moves_object
    size = max(KEYED_PER_SLICE // len(bones.skeleton), 1) if keyed else EVALUATED_PER_SLICE
    parts = []
    for first in range(0, len(frames), size):
        some = frames[first : first + size]
        parts.append(
            _from_keys(armature, bones, action, some) if keyed else _from_blender(armature, bones, action, some)
        )
        yield Progress(f"Reading {action.name}", first / len(frames))
    return Motion.joined(parts)


def animates(action: bpy.types.Action, armature: bpy.types.Object) -> bool:
    paths = tuple(actions.bone_path(bone.name, "") for bone in armature.pose.bones)
    return any(curve.data_path.startswith(paths) for curve in actions.curves(action, armature))


def _playing_curves(action: bpy.types.Action, armature: bpy.types.Object) -> dict[tuple[str, int], bpy.types.FCurve]:
    return {(curve.data_path, curve.array_index): curve for curve in actions.curves(action, armature) if not curve.mute}


def _from_keys(armature: bpy.types.Object, bones: Bones, action: bpy.types.Action, frames: Array) -> Motion:
    found = _playing_curves(action, armature)
    skeleton = bones.skeleton
    rotations, locations = quat.identity(len(frames), len(skeleton)), np.zeros((len(frames), len(skeleton), 3))

    def read(bone: str, name: str, into: Array) -> Array:
        path = actions.bone_path(bone, name)
        for index in range(into.shape[1]):
            if curve := found.get((path, index)):
                into[:, index] = actions.sample(curve, frames)
        return into

    for joint, name in enumerate(skeleton.names):
        bone = armature.pose.bones[name]
        if not bone.bone.use_connect:
            read(name, "location", locations[:, joint])
        if bone.rotation_mode == "QUATERNION":
            read(name, "rotation_quaternion", rotations[:, joint])
        elif bone.rotation_mode == "AXIS_ANGLE":
            values = read(name, "rotation_axis_angle", np.tile([0.0, 0, 1, 0], (len(frames), 1)))
            rotations[:, joint] = quat.about(
                values[:, 1:] / np.maximum(norm(values[:, 1:]), 1e-9)[:, None], values[:, 0]
            )
        else:
            rotations[:, joint] = quat.from_euler(
                read(name, "rotation_euler", np.zeros((len(frames), 3))), bone.rotation_mode
            )
    rotations = np.where(norm(rotations)[..., None] > 1e-9, rotations, quat.IDENTITY)
    rest = rest_rotations(armature, skeleton.names)
    local = quat.multiply(quat.multiply(rest, rotations / norm(rotations)[..., None]), quat.inverse(rest))
    shifts = quat.rotate(location_axes(armature, skeleton.names), locations) * placement(armature).scale
    return skeleton.forward(skeleton.offsets + shifts, local)


def location_axes(armature: bpy.types.Object, names: list[str] | tuple[str, ...]) -> Array:
    """The rest rotation, in the world, of the axes along which each bone's location moves it."""
    axes = rest_rotations(armature, names)
    for n, bone in enumerate(armature.data.bones[name] for name in names):
        if not bone.use_local_location:
            axes[n] = rest_rotations(armature, [bone.parent.name])[0] if bone.parent else placement(armature).rotation
    return axes


def resting_copy(armature: bpy.types.Object) -> bpy.types.Object:
    """A copy with its drivers and constraints, but no action and no pose."""
    copy = armature.copy()
    data = copy.animation_data or copy.animation_data_create()
    data.action, data.use_nla, data.action_influence, data.action_blend_type = None, False, 1, "REPLACE"
    for bone in copy.pose.bones:
        bone.matrix_basis.identity()
    return copy


def world_matrices(armature: bpy.types.Object, scene: bpy.types.Scene, names: list[str] | tuple[str, ...]) -> Array:
    shown = evaluated(armature, scene)
    return np.array([shown.matrix_world @ shown.pose.bones[name].matrix for name in names])


def _from_blender(armature: bpy.types.Object, bones: Bones, action: bpy.types.Action, frames: Array) -> Motion:
    copy, poses = resting_copy(armature), []
    with scratch_scene(copy) as scene:
        actions.assign(copy, action, keep_earlier=False)
        for frame in frames.tolist():
            scene.frame_set(int(frame // 1), subframe=frame % 1)
            poses.append(world_matrices(copy, scene, bones.read_from))
    matrices = np.array(poses)
    rotations = quat.change(rest_rotations(armature, bones.read_from), quat.from_matrix(matrices[..., :3, :3]))
    heads = placement(armature).to_world(np.array([armature.data.bones[name].head_local for name in bones.read_from]))
    return Motion(matrices[..., :3, 3] + quat.rotate(rotations, bones.skeleton.rest - heads), rotations)
