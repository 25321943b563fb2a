"""The skeleton that a file gives a character: upright at the origin, in metres, and without a rig's controls."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial

import bpy
import numpy as np

from ...core.arrays import Array, Z, unit
from ...core.body import stance
from ...core.body.anatomy import Roles, find_chest, find_roles, joint_pair
from ...core.motion import matrices, quat
from ...core.motion.skeleton import Skeleton
from ...core.work import run
from .. import object_state
from ..keys import layers
from ..keys.takes import Take
from ..rig.bones import list_ancestors, make_skeleton, read_bones
from ..rig.controls import begins_at, list_active_constraints, list_target_bones
from ..rig.rig import Rig, read_rig
from ..store import stored

LANDMARKS = [f"{part}.{side}" for part in ("thigh", "shin", "foot", "upper_arm") for side in "LR"]
LANDMARK_ROLES: Roles = {role: n for n, role in enumerate(LANDMARKS)}
SAME_DIRECTION = np.cos(np.radians(5))  # between two bones that lie along each other


@dataclass(frozen=True, eq=False)
class ExportSkeleton:
    skeleton: Skeleton
    z_axes: Array  # (joints, 3): each bone's roll, as the way that its Z axis points at rest
    upright: Array  # (4, 4): from the armature's own space to the skeleton's
    root: int | None  # the top bone, if it is on the floor and so free to carry travel
    landmark_bones: list[str]  # of the armature, at LANDMARKS; they need not be in the skeleton
    landmarks: Array  # (LANDMARKS, 3) at rest

    @property
    def leg_length(self) -> float:
        return stance.measure_leg_length(self.landmarks, LANDMARK_ROLES)


def _make_standing_copy(take: Take, double: bpy.types.Object) -> tuple[bpy.types.Object, Array]:
    """A copy that nothing moves, scaled evenly, for studying the body; and the matrix that stands the double upright.

    That has the object's size, with whichever of its axes is nearest to up set straight up. Where it stands and faces
    is left out, so that all of a character's files have the same skeleton.
    """
    _, rotation, scales = matrices.decompose(object_state.read_world_matrix(double, take.frame_start))
    axes = np.concatenate([np.eye(3), -np.eye(3)])
    up = axes[quat.rotate(rotation, axes)[:, 2].argmax()]
    upright = matrices.compose(np.zeros(3), quat.swing(up[None], Z[None])[0], scales)
    copy = double.copy()
    layers.clear(copy)
    object_state.place_copy(copy, upright @ matrices.scaling(np.abs(scales).mean() / scales))
    return copy, upright


def read_standing_rig(take: Take, double: bpy.types.Object) -> Rig:
    """The rig of a take's double, upright at the origin. The caller removes what this creates."""
    copy, _ = _make_standing_copy(take, double)
    return run(read_rig(copy, stored.bone_map(take.armature), take.action))


def read_export_skeleton(take: Take, armature: bpy.types.Object) -> ExportSkeleton:
    """The skeleton to write, from the armature of a take's double. The caller removes what this creates."""
    copy, upright = _make_standing_copy(take, armature)
    bone_map = stored.bone_map(take.armature)
    body = read_bones(copy, tuple(bone_map.values()))
    roles = find_roles(body.skeleton, body.skeleton.rest, body.roles | dict(bone_map), repr(take.armature.name))
    bones = armature.data.bones

    def heads(names: list[str]) -> Array:
        return matrices.apply(upright, np.array([bones[name].head_local for name in names]))

    # With no arms, the hips alone say which way the body faces.
    marked = [role if role in roles else role.replace("upper_arm", "thigh") for role in LANDMARKS]
    landmark_bones = [body.read_from[roles[role]] for role in marked]
    landmarks = heads(landmark_bones)
    pelvis = body.skeleton.common_ancestor(*joint_pair(roles, "thigh"))
    chest = find_chest(body.skeleton, roles)
    line = [body.read_from[joint] for joint in body.skeleton.chain_to(body.skeleton.common_ancestor(pelvis, chest))]
    root = ""
    if len(line) > 1 and _is_low(heads(line)[0], landmarks):
        root = line[0]
    if _is_control_rig(armature):
        parents = _find_deform_hierarchy(armature, root, hips=line[-1])
    else:
        parents = {bone.name: bone.parent.name if bone.parent else "" for bone in bones}
    names = list(_parents_first(parents))
    skeleton = make_skeleton(armature, partial(matrices.apply, upright), {name: parents[name] for name in names})
    z_axes = unit(np.array([upright[:3, :3] @ np.array(bones[name].matrix_local)[:3, 2] for name in names]))
    return ExportSkeleton(skeleton, z_axes, upright, names.index(root) if root else None, landmark_bones, landmarks)


def _is_low(point: Array, landmarks: Array) -> bool:
    """Whether it is nearer the feet than the hips. A top bone at the hips is a centre of gravity, not a root."""
    feet = stance.midpoint(landmarks, LANDMARK_ROLES, "foot")
    hips = stance.midpoint(landmarks, LANDMARK_ROLES, "thigh")
    return bool(abs(point[2] - feet[2]) < abs(point[2] - hips[2]))


def _is_control_rig(armature: bpy.types.Object) -> bool:
    """Whether bones that do not deform steer others. On any other rig they are sockets, which an engine wants."""
    bones = armature.data.bones
    if not any(bone.use_deform for bone in bones):
        return False
    return any(not target.use_deform for bone in bones for target in _list_targets(armature, bone))


def _list_targets(armature: bpy.types.Object, bone: bpy.types.Bone) -> list[bpy.types.Bone]:
    constraints = list_active_constraints(armature.pose.bones[bone.name])
    return [armature.data.bones[name] for name in list_target_bones(armature, constraints)]


def _find_deform_hierarchy(armature: bpy.types.Object, root: str, hips: str) -> dict[str, str]:
    """Each deforming bone's parent, as the body has it. On a control rig, most hang from bones that are left out."""
    bones = armature.data.bones
    kept = [bone for bone in bones if bone.use_deform and bone.name != root]
    if not _find_lying_along(bones[hips], kept):
        kept.insert(0, bones[hips])
    parents: dict[str, str] = {root: ""} if root else {}
    parents |= {bone.name: root for bone in kept}
    for bone in kept:
        for candidate in _list_possible_parents(armature, bone, kept):
            if bone.name not in list_ancestors(parents, candidate.name):
                parents[bone.name] = candidate.name
                break
    return parents


def _list_possible_parents(
    armature: bpy.types.Object, bone: bpy.types.Bone, kept: list[bpy.types.Bone]
) -> Iterator[bpy.types.Bone]:
    """A bone's possible parents, likeliest first: what stands for its ancestors, then for those of its source."""
    copied = _find_lying_along(bone, _list_targets(armature, bone))
    for start in (bone, *copied):
        for ancestor in start.parent_recursive:
            if ancestor in kept:
                yield ancestor
            else:
                yield from _find_lying_along(ancestor, kept)
    yield from (other for other in kept if begins_at(bone, other.tail_local))


def _find_lying_along(bone: bpy.types.Bone, others: list[bpy.types.Bone]) -> list[bpy.types.Bone]:
    at_head = [other for other in others if begins_at(bone, other.head_local)]
    return [other for other in at_head if other.matrix_local.col[1].dot(bone.matrix_local.col[1]) > SAME_DIRECTION]


def _parents_first(parents: Mapping[str, str], parent: str = "") -> Iterator[str]:
    for name in parents:
        if parents[name] == parent:
            yield name
            yield from _parents_first(parents, name)
