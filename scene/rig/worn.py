"""What a character has on its bones besides its skin: a shield, a helmet, a bag."""

from itertools import islice
from typing import NamedTuple

import bpy
import numpy as np

from ...core.arrays import Array, dot
from ...core.body import skin
from ...core.body.skin import Skin
from ...core.motion import matrices, quat
from ..meshes import list_weighted_groups, read_points
from .outfit import find_outfits
from .rig import Rig, find_deformed_meshes, find_matrix_in_armature


class WornMesh(NamedTuple):
    bone: str
    outline: Array  # (n, 3) in the armature's space, at rest


def find_seen_meshes(armature: bpy.types.Object) -> list[bpy.types.Object]:
    """An armature's skins and props that a render shows, or all of them if it is hidden as a whole."""
    (outfit,) = find_outfits([armature])
    meshes = [mesh for mesh in find_deformed_meshes(armature) if mesh in outfit.meshes]
    return [mesh for mesh in meshes if not mesh.hide_render] or meshes


def find_worn_meshes(armature: bpy.types.Object, rig: Rig) -> list[WornMesh]:
    """Each mesh that is seen, and is parented to a bone or skinned to one bone of a hand."""
    pieces, bones = [], armature.data.bones
    for mesh in find_seen_meshes(armature):
        if mesh.parent == armature and mesh.parent_type == "BONE" and (bone := bones.get(mesh.parent_bone)):
            on_tail = matrices.apply(np.array(mesh.matrix_parent_inverse @ mesh.matrix_basis), _find_outline(mesh))
            on_head = on_tail + np.array([0, bone.length, 0])
            pieces.append(WornMesh(bone.name, matrices.apply(np.array(bone.matrix_local), on_head)))
        elif (bone := bones.get(_find_only_group(mesh))) and _is_in_a_hand(bone, rig):
            outline = matrices.apply(find_matrix_in_armature(mesh, armature), _find_outline(mesh))
            pieces.append(WornMesh(bone.name, outline))
    return pieces


def make_worn_skin(armature: bpy.types.Object, rig: Rig) -> Skin | None:
    """The outlines of all that an armature wears, as one skin. None if it wears nothing."""
    owners, offsets = [], []
    for name, outline in find_worn_meshes(armature, rig):
        bone = armature.data.bones[name]
        holder = next((each for each in (bone, *bone.parent_recursive) if each.name in rig.bones.read_from), None)
        if holder is None:
            continue
        joint = list(rig.bones.read_from).index(holder.name)
        owners += [joint] * len(outline)
        at_rest = (outline - np.array(holder.head_local)) @ rig.place.matrix[:3, :3].T
        offsets.append(quat.rotate(rig.body.stance[joint], at_rest))
    return skin.bind_rigidly(sorted(set(owners)), owners, np.concatenate(offsets)) if owners else None


def pose_outlines(pieces: list[WornMesh], shown: bpy.types.Object) -> Array:
    """The (n, 3) points of all the outlines, in the space of an evaluated armature."""
    points = [np.zeros((0, 3))]
    for name, outline in pieces:
        bone = shown.pose.bones[name]
        points.append(matrices.apply(np.array(bone.matrix @ bone.bone.matrix_local.inverted()), outline))
    return np.concatenate(points)


def _find_outline(mesh: bpy.types.Object) -> Array:
    """A mesh's outermost vertices, or the corners of its box if a modifier may have added to them."""
    if not mesh.data.vertices or any(modifier.type != "ARMATURE" for modifier in mesh.modifiers):
        return np.array(mesh.bound_box)
    points = read_points(mesh.data)
    return points[np.unique([dot(points, direction).argmax() for direction in skin.DIRECTIONS])].astype(float)


def _find_only_group(mesh: bpy.types.Object) -> str:
    """The name of the vertex group that has all of a mesh's weight, or ""."""
    groups = list(islice(list_weighted_groups(mesh), 2))
    return groups[0] if len(groups) == 1 else ""


def _is_in_a_hand(bone: bpy.types.Bone, rig: Rig) -> bool:
    hands = [rig.bones.read_from[rig.body.arm(side).end] for side in "LR"] if rig.body.has_arms else []
    return any(each.name in hands for each in (bone, *bone.parent_recursive))
