"""Reads the motion that an action gives an armature, without touching either."""

from collections.abc import Iterator
from contextlib import contextmanager

import bpy
import numpy as np

from ...core.arrays import Array
from ...core.bulk import batches
from ...core.errors import StridepathError
from ...core.motion import quat
from ...core.motion.skeleton import Motion
from ...core.work import Progress, Work
from .. import object_state
from ..keys import actions, layers
from ..keys.rotation_modes import rotation_property, to_quaternions
from ..object_state import ObjectState
from ..rig import rigify
from ..rig.bones import RigBones, is_plain, is_rearranged, read_rest
from ..units import into_metres
from .stance_revision import conjugate_turns

EVALUATED_PER_SLICE = 12  # frames
KEYED_PER_SLICE = 20_000  # frames times bones


def check_posable(armature: bpy.types.Object) -> None:
    if armature.data.pose_position == "REST":
        raise StridepathError(
            f"{armature.name!r} is in Rest Position, so no action moves it. Switch its armature to Pose Position"
        )


def play(
    armature: bpy.types.Object, bones: RigBones, action: bpy.types.Action, frames: Array, riding: bool = False
) -> Work[Motion]:
    """An action's world motion at its (fractional) `frames`. Bones that it has no keys for are at rest.

    Whatever carries the object counts only if `riding`, or for a take, whose keys allow for it.
    """
    riding = (riding or layers.RECORD in action) and object_state.is_carried(armature)
    found = actions.index_heard(action, armature)
    scaled = any(
        path.endswith("scale") and np.abs(actions.sample(curve, frames[::10]) - 1).max() > 1e-3
        for (path, _), curve in found.items()
    )
    moves_object = any(path in object_state.TRANSFORM for path, _ in found)
    rearranged = any(is_rearranged(armature, bones.skeleton, joint) for joint in range(len(bones.skeleton)))
    keyed = is_plain(armature) and not (scaled or moves_object or riding or rearranged)
    size = max(KEYED_PER_SLICE // len(bones.skeleton), 1) if keyed else EVALUATED_PER_SLICE
    parts = []
    for batch in batches(len(frames), size):
        if keyed:
            parts.append(_sample_keys(armature, bones, action, frames[batch]))
        else:
            parts.append(_evaluate_in_blender(armature, bones, action, frames[batch], riding))
        yield Progress(f"Reading {action.name}", batch.start / len(frames))
    return Motion.concatenate(parts)


def animates(action: bpy.types.Action, armature: bpy.types.Object) -> bool:
    paths = tuple(actions.bone_path(bone.name, "") for bone in armature.pose.bones)
    return any(curve.data_path.startswith(paths) for curve in actions.curves(action, armature))


def _sample_keys(armature: bpy.types.Object, bones: RigBones, action: bpy.types.Action, frames: Array) -> Motion:
    found, skeleton = actions.index_heard(action, armature), bones.skeleton
    rotations, locations = quat.identity(len(frames), len(skeleton)), np.zeros((len(frames), len(skeleton), 3))
    for joint, name in enumerate(skeleton.names):
        bone = armature.pose.bones[name]
        if not bone.bone.use_connect:
            locations[:, joint] = actions.sample_channels(found, actions.transform_keys(name, "location"), frames)
        keys = actions.transform_keys(name, rotation_property(bone.rotation_mode))
        rotations[:, joint] = to_quaternions(actions.sample_channels(found, keys, frames), bone.rotation_mode)
    rest = read_rest(armature, bones.place, skeleton.names)
    shifts = quat.rotate(rest.axes, locations) * bones.place.scale
    return skeleton.forward(skeleton.offsets + shifts, conjugate_turns(rest.rotations, rotations))


@contextmanager
def use_resting_copy(
    armature: bpy.types.Object, moment: ObjectState
) -> Iterator[tuple[bpy.types.Object, bpy.types.Scene]]:
    """A stand-in with the armature's drivers and constraints as they are in that moment, but no action and no pose."""
    check_posable(armature)
    with object_state.use_stand_in(armature, moment) as (copy, scene):
        for bone in copy.pose.bones:
            if not rigify.is_mechanism(bone.name):
                bone.matrix_basis.identity()
        yield copy, scene


def read_pose_matrices(shown: bpy.types.Object, names: list[str] | tuple[str, ...]) -> Array:
    """The (bones, 4, 4) matrices of named bones, in the space of an evaluated armature."""
    return np.array([shown.pose.bones[name].matrix for name in names], np.float64)


def _evaluate_in_blender(
    armature: bpy.types.Object, bones: RigBones, action: bpy.types.Action, frames: Array, riding: bool
) -> Motion:
    moment, poses = bones.moment, []
    parent = moment.world @ np.linalg.inv(moment.basis)
    with use_resting_copy(armature, moment) as (copy, scene):
        actions.assign(copy, action, keep_earlier=False)
        if slot := actions.slot_for(action, armature):
            copy.animation_data.action_slot = slot
        for frame in frames.tolist():
            shown = object_state.evaluate_at(copy, scene, frame)
            world = into_metres(shown.matrix_world) if riding else parent @ np.array(shown.matrix_basis)
            poses.append(world @ read_pose_matrices(shown, bones.read_from))
    matrices = np.array(poses)
    rest = read_rest(armature, bones.place, bones.read_from)
    rotations = quat.delta(rest.rotations, quat.from_matrix(matrices[..., :3, :3]))
    return Motion(matrices[..., :3, 3] + quat.rotate(rotations, bones.skeleton.rest - rest.heads), rotations)
