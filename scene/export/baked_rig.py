"""Builds a recording as plain objects for Blender's exporters: bones with a key on every frame, skins and props."""

from collections.abc import Iterator
from typing import NamedTuple

import bpy
import numpy as np
from mathutils import Matrix

from ...core.arrays import Array, cross, norm, unit
from ...core.motion import matrices, quat
from ...core.motion.bvh import MAX_NAME_BYTES
from ...core.motion.node_names import NodeNames
from ...core.motion.skeleton import Skeleton
from ...core.work import run
from ..crowd import walkers
from ..keys import actions, keyframes
from ..keys.actions import Channel
from ..keys.thinning import STILL
from ..rig.armature import add_bones
from ..rig.outfit import list_skinning_armatures
from . import rest_meshes
from .file_skeleton import ExportSkeleton
from .recording import Recording

REST_FRAME = -1  # the bones rest here, before the animation, for an FBX file to take as their own transforms
AT_REST = {"location": np.zeros(3), "rotation_quaternion": quat.IDENTITY, "scale": np.ones(3)}
UNSCALED = 1e-4  # a scale that is this near to one is rounding
VANISHED = 1e-4  # the scale of a walker who is hidden; engines cannot invert a scale of zero
ASIDE = 2e-5  # metres: too little to see, and more than rounding
HELD_STILL = 1e-4  # metres and radians: a prop that strays less than this from a bone is fixed to it
PROP_BONE_LENGTH = 0.1  # of a leg's length, for the bone of a prop that moves by itself

Names = dict[bpy.types.ID, str]  # what temporary datablocks are to be called in the file


class PropAttachment(NamedTuple):
    bone: str
    resting: Array  # (4, 4): from the prop's own space to that of the skeleton at rest, in metres


def build(recording: Recording, first_frame: int, units_per_metre: float, nodes: NodeNames, title: str) -> Names:
    """Adds the objects to the context's scene, which must be a scratch one. The caller removes what this creates.

    The artist's `first_frame` becomes frame zero.
    `title` is the name wanted for the armature. Bones have the first claim to names, then the armature, then meshes.
    """
    recording, grips = _find_prop_bones(recording)
    take, samples = recording.take, recording.samples
    frames = np.arange(take.frame_start, take.frame_end + 1, dtype=np.int64) - first_frame
    own_names = recording.rest.skeleton.names
    bone_names = nodes.claim_skeleton(own_names, take.armature.name)
    in_file = dict(zip(own_names, bone_names, strict=True))
    armature = _create_armature(recording, bone_names, units_per_metre)
    channels = _key_bones(armature, bone_names, matrices.convert_unit(samples.bones, units_per_metre), frames)
    if walkers.is_hidden_by(take.action, take.armature):
        channels += _key_vanishing(frames, recording.hips * units_per_metre)
    action = actions.new_action("Stridepath export", armature)
    run(actions.write(action, channels))
    actions.assign(armature, action, keep_earlier=False)
    names = {armature: nodes.claim(title), armature.data: take.armature.data.name}
    to_unit = matrices.scaling(units_per_metre)
    shapes = iter(samples.shapes.T)
    meshes = rest_meshes.copy_resting_meshes(recording)
    for n, (original, mesh) in enumerate(zip(recording.outfit.meshes, meshes, strict=True)):
        bpy.context.scene.collection.objects.link(mesh)
        names |= {mesh: nodes.claim(original.name), mesh.data: original.data.name}
        if n in grips:
            _attach(mesh, armature, in_file[grips[n].bone], to_unit @ grips[n].resting)
        else:
            for group in mesh.vertex_groups:
                group.name = in_file.get(group.name, group.name)
            _skin(mesh, armature, to_unit @ matrices.inverse(samples.carried[0]) @ samples.meshes[0, n])
        for key in original.data.shape_keys.key_blocks if original.data.shape_keys else ():
            _key_shape(mesh, key.name, next(shapes), frames)
    return names


def _find_prop_bones(recording: Recording) -> tuple[Recording, dict[int, PropAttachment]]:
    """A grip for each of the outfit's meshes that is no skin. One that no bone holds still gets a bone of its own.

    It is found from the motion, since a prop's parent in Blender may be a control, an empty or a constraint's target.
    """
    grips = {}
    for n, mesh in enumerate(recording.outfit.meshes):
        if recording.take.armature in list_skinning_armatures(mesh):
            continue
        names, placed = recording.rest.skeleton.names, recording.samples.meshes[:, n]
        held = matrices.inverse(recording.samples.bones) @ placed[:, None]
        strays = np.ptp(held, axis=0).max(axis=(1, 2))
        joint = int(strays.argmin())
        if mesh.parent_bone in names and strays[names.index(mesh.parent_bone)] < strays[joint] + HELD_STILL:
            joint = names.index(mesh.parent_bone)
        if strays[joint] < HELD_STILL:
            grips[n] = PropAttachment(names[joint], held[0, joint])
        else:
            largest = np.abs(np.linalg.det(held[:, joint])).argmax()  # it may be scaled to nothing at times
            resting = held[largest, joint]
            name = f"prop{len(names)}_{mesh.name}".encode()[:MAX_NAME_BYTES].decode(errors="ignore")
            moves = placed @ matrices.inverse(resting)
            recording = recording.insert_bone(len(names), name, joint, resting, PROP_BONE_LENGTH, moves)
            grips[n] = PropAttachment(name, resting)
    return recording, grips


def _create_armature(recording: Recording, names: tuple[str, ...], units_per_metre: float) -> bpy.types.Object:
    skeleton, own_bones = recording.rest.skeleton, recording.take.armature.data.bones
    armature = bpy.data.objects.new("Stridepath export", bpy.data.armatures.new("Stridepath export"))
    tails = np.array([_place_tail(recording.rest, joint) for joint in range(len(skeleton))])
    scaled = Skeleton(names, skeleton.parents, skeleton.rest * units_per_metre, tails * units_per_metre)
    add_bones(armature, scaled, recording.rest.z_axes)
    for name, own in zip(names, map(own_bones.get, skeleton.names), strict=True):
        armature.data.bones[name].use_deform = bool(own and own.use_deform)
    return armature


def _place_tail(rest: ExportSkeleton, joint: int) -> Array:
    """A bone's tail, aimed at no child: Blender's FBX importer would connect that, and ignore its location."""
    skeleton = rest.skeleton
    along = skeleton.tips[joint] - skeleton.rest[joint]
    off_line = norm(cross(skeleton.offsets[skeleton.children[joint]], unit(along)))
    if (off_line < ASIDE / 2).any():
        return skeleton.tips[joint] + ASIDE * rest.z_axes[joint]
    return skeleton.tips[joint]


def _key_bones(armature: bpy.types.Object, names: tuple[str, ...], moves: Array, frames: Array) -> list[Channel]:
    """Keys the bones, at rest before the animation. A walker that enters late holds its first pose from frame zero."""
    keyed = np.r_[REST_FRAME, np.union1d(0, frames)]
    rows = np.maximum(keyed[1:] - frames[0], 0)
    poses: dict[str, Array] = {}
    channels: list[Channel] = []
    for bone in armature.data.bones:  # parents come first
        rest = np.array(bone.matrix_local)
        unposed = rest
        if bone.parent:
            unposed = poses[bone.parent.name] @ np.linalg.inv(np.array(bone.parent.matrix_local)) @ rest
        wanted = moves[:, names.index(bone.name)] @ rest
        if bone.children:
            wanted = _scale_evenly(wanted)
        locations, rotations, scales = matrices.decompose(np.linalg.inv(unposed) @ wanted)
        parts = locations, quat.unroll(rotations), np.where(np.abs(scales - 1) < UNSCALED, 1, scales)
        poses[bone.name] = unposed @ matrices.compose(*parts)
        for (name, at_rest), values in zip(AT_REST.items(), parts, strict=True):
            led_in = np.vstack([at_rest, values[rows]])
            channels += keyframes.channels(actions.bone_path(bone.name, name), bone.name, keyed, led_in)
    return channels


def _key_vanishing(frames: Array, hips: Array) -> Iterator[Channel]:
    """Shrinks the object into its hips before and after its frames, since engines read no keys of visibility."""
    first, last = int(frames[0]), int(frames[-1])
    gone = {0: hips[0], first - 1: hips[0], last + 1: hips[-1]} if first > 0 else {last + 1: hips[-1]}
    keyed = sorted({REST_FRAME, first, last, *gone})
    scales = np.array([VANISHED if frame in gone else 1.0 for frame in keyed])
    locations = np.array([gone.get(frame, np.zeros(3)) for frame in keyed])
    for axis in range(3):
        yield Channel("scale", axis, "Visibility", np.array(keyed, np.int64), scales)
        yield Channel("location", axis, "Visibility", np.array(keyed, np.int64), locations[:, axis])


def _scale_evenly(poses: Array) -> Array:
    """Even scales of the same volume. A stretched bone would shear its children, which keys cannot undo."""
    locations, rotations, scales = matrices.decompose(poses)
    even = np.cbrt(np.abs(scales.prod(axis=-1, keepdims=True)))
    return matrices.compose(locations, rotations, even * np.sign(scales))


def _skin(mesh: bpy.types.Object, armature: bpy.types.Object, resting: Array) -> None:
    """Binds a mesh to the armature. `resting` is from the mesh's own space to the armature's."""
    rest_meshes.transform(mesh.data, resting)
    mesh.parent = armature
    mesh.modifiers.new("Armature", "ARMATURE").object = armature
    for bone in armature.data.bones:
        # Blender ignores these weights, and its exporters would not.
        if not bone.use_deform and bone.name in mesh.vertex_groups:
            mesh.vertex_groups.remove(mesh.vertex_groups[bone.name])


def _attach(mesh: bpy.types.Object, armature: bpy.types.Object, name: str, resting: Array) -> None:
    """Parents a prop to its bone. It keeps its own origin and axes, and its scale goes into its vertices."""
    location, rotation, _ = matrices.decompose(resting)
    unscaled = matrices.compose(location, rotation)
    rest_meshes.transform(mesh.data, np.linalg.inv(unscaled) @ resting)
    bone = armature.data.bones[name]
    at_tail = bone.matrix_local @ Matrix.Translation((0, bone.length, 0))  # where Blender hangs a bone's children
    mesh.parent = armature
    mesh.parent_type = "BONE"
    mesh.parent_bone = name
    mesh.matrix_basis = at_tail.inverted() @ Matrix(unscaled)


def _key_shape(mesh: bpy.types.Object, name: str, values: Array, frames: Array) -> None:
    key = mesh.data.shape_keys.key_blocks.get(name)
    if key is None:
        return
    key.value = values[0]
    if np.ptp(values) > STILL:
        for frame, value in zip(frames.tolist(), values.tolist(), strict=True):
            key.value = value
            key.keyframe_insert("value", frame=frame)
