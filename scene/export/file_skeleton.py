"""The skeleton that a file gives a character: upright at the origin, in metres, and without a rig's controls."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import bpy
import numpy as np

from ...core.arrays import Array, Z, dot, unit
from ...core.body import stance
from ...core.body.anatomy import Roles, find_chest, find_roles, joint_pair
from ...core.motion import matrices, quat
from ...core.motion.skeleton import Skeleton
from .. import object_state
from ..keys import layers
from ..rig.bones import list_ancestors, read_bones
from ..rig.controls import list_active_constraints

LANDMARKS = [f"{part}.{side}" for part in ("thigh", "shin", "foot", "upper_arm") for side in "LR"]
LANDMARK_ROLES: Roles = {role: n for n, role in enumerate(LANDMARKS)}
SAME_PLACE = 0.01  # of a bone's length: two heads that are closer are one joint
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


def make_upright(world: Array) -> Array:
    """The object's size, with whichever of its axes is nearest to up set straight up.

    Where the object stands and faces is left out, so that all of a character's files have the same skeleton.
    """
    parts = matrices.decompose(world)
    axes = np.concatenate([np.eye(3), -np.eye(3)])
    up = axes[quat.rotate(parts.rotations, axes)[:, 2].argmax()]
    return matrices.compose(np.zeros(3), quat.swing(up[None], Z[None])[0], parts.scales)


def make_standing_copy(armature: bpy.types.Object, upright: Array) -> bpy.types.Object:
    """A copy that nothing moves, scaled evenly, for studying the body. The caller removes it."""
    copy = armature.copy()
    layers.clear(copy)
    scales = matrices.decompose(upright).scales
    object_state.place_copy(copy, upright @ matrices.scaling(np.abs(scales).mean() / scales))
    return copy


def read_export_skeleton(
    armature: bpy.types.Object, world: Array, bone_map: Mapping[str, str], name: str
) -> ExportSkeleton:
    """The skeleton to write. `armature` is a double of the character `name`, and `world` takes it to metres.

    The caller removes what this creates.
    """
    upright = make_upright(world)
    body = read_bones(make_standing_copy(armature, upright), tuple(bone_map.values()))
    roles = find_roles(body.skeleton, body.skeleton.rest, body.roles | dict(bone_map), repr(name))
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
    skeleton = Skeleton(
        tuple(names),
        tuple(names.index(parent) if (parent := parents[name]) else -1 for name in names),
        heads(names),
        matrices.apply(upright, np.array([bones[name].tail_local for name in names])),
    )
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


def _list_targets(armature: bpy.types.Object, bone: bpy.types.Bone) -> Iterator[bpy.types.Bone]:
    for constraint in list_active_constraints(armature.pose.bones[bone.name]):
        for link in getattr(constraint, "targets", [constraint]):
            if getattr(link, "target", None) == armature and getattr(link, "subtarget", "") in armature.data.bones:
                yield armature.data.bones[link.subtarget]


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
    copied = _find_lying_along(bone, list(_list_targets(armature, bone)))
    for start in (bone, *copied):
        for ancestor in start.parent_recursive:
            if ancestor in kept:
                yield ancestor
            else:
                yield from _find_lying_along(ancestor, kept)
    for other in kept:
        if (other.tail_local - bone.head_local).length < SAME_PLACE * bone.length:
            yield other


def _find_lying_along(bone: bpy.types.Bone, others: list[bpy.types.Bone]) -> list[bpy.types.Bone]:
    head = bone.head_local
    reach = SAME_PLACE * bone.length
    at_head = [other for other in others if (other.head_local - head).length < reach]
    return [other for other in at_head if dot(_direction(other), _direction(bone)) > SAME_DIRECTION]


def _direction(bone: bpy.types.Bone) -> Array:
    return unit(np.array(bone.tail_local - bone.head_local))


def _parents_first(parents: Mapping[str, str], parent: str = "") -> Iterator[str]:
    for name in parents:
        if parents[name] == parent:
            yield name
            yield from _parents_first(parents, name)
