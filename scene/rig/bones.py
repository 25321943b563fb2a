"""An armature's bones as a skeleton."""

from collections.abc import Sequence
from typing import NamedTuple

import bpy
import numpy as np

from ...core.arrays import Array, norm
from ...core.body import loose_bones, names
from ...core.body.anatomy import ARM_ROLES, LEG_ROLES, guess_roles
from ...core.errors import StridepathError
from ...core.motion import matrices, quat
from ...core.motion.skeleton import Skeleton
from ..drivers import list_drivers
from ..object_state import ObjectState, read_state_before_take
from . import rigify
from .controls import ControlBone, find_followed_controls, find_holder, find_ik_handles, list_active_constraints


class RigPlacement(NamedTuple):
    """The armature object's transform, from its own space to metres."""

    rotation: Array
    scale: float
    origin: Array

    def to_world(self, points: Array) -> Array:
        return quat.rotate(self.rotation, points) * self.scale + self.origin

    @property
    def matrix(self) -> Array:
        return matrices.compose(self.origin, self.rotation, np.full(3, self.scale))


class RigBones(NamedTuple):
    """An armature's skeleton, at rest in the world. A joint is read from one bone, and keyed through any number."""

    skeleton: Skeleton
    read_from: tuple[str, ...]
    controls: tuple[ControlBone, ...]
    roles: dict[str, str]  # those that the kind of rig settles
    place: RigPlacement
    moment: ObjectState  # in which the armature was read


class BonesAtRest(NamedTuple):
    """Some bones at rest, in the world."""

    heads: Array  # (bones, 3)
    rotations: Array  # (bones, 4)
    axes: Array  # (bones, 4): the rotation of the axes along which a bone's location moves it


def read_placement(armature: bpy.types.Object, matrix: Array) -> RigPlacement:
    scales = norm(matrix[:3, :3].T)
    if np.linalg.det(matrix[:3, :3]) <= 0 or np.ptp(scales) > 0.01 * scales.max():
        raise StridepathError(
            f"{armature.name!r} is scaled unevenly or mirrored, so its feet cannot be planted. Apply its scale"
        )
    return RigPlacement(quat.from_matrix(matrix[:3, :3]), float(scales.mean()), matrix[:3, 3])


def read_rest(armature: bpy.types.Object, place: RigPlacement, names: Sequence[str]) -> BonesAtRest:
    def rotations_of(bones: list[bpy.types.Bone]) -> Array:
        axes = np.array([bone.matrix_local.to_3x3() for bone in bones])
        return quat.multiply(place.rotation, quat.from_matrix(axes))

    bones = [armature.data.bones[name] for name in names]
    rotations = rotations_of(bones)
    axes = rotations.copy()
    for n, bone in enumerate(bones):
        if not bone.use_local_location:
            axes[n] = rotations_of([bone.parent])[0] if bone.parent else place.rotation
    return BonesAtRest(place.to_world(np.array([bone.head_local for bone in bones])), rotations, axes)


def is_plain(armature: bpy.types.Object) -> bool:
    """Whether keys alone say where every bone is."""
    usual = all(not bone.constraints and bone.bone.use_inherit_rotation for bone in armature.pose.bones)
    return usual and not list_drivers(armature, "pose.")


def is_rearranged(armature: bpy.types.Object, skeleton: Skeleton, joint: int) -> bool:
    """Whether the joint has another parent in the skeleton than its bone has in the armature."""
    parent, own = skeleton.parents[joint], armature.data.bones[skeleton.names[joint]].parent
    return (skeleton.names[parent] if parent >= 0 else None) != (own and own.name)


def read_bones(armature: bpy.types.Object, also: tuple[str, ...] = (), frame: int | None = None) -> RigBones:
    """The deforming bones, those named in `also`, and what they hang from, as a take from `frame` finds them."""
    if armature.mode == "EDIT":
        raise StridepathError(f"{armature.name!r} is in Edit Mode. Leave it first")
    bones = armature.data.bones
    if not bones:
        raise StridepathError(f"{armature.name!r} has no bones")
    moment = read_state_before_take(armature, frame)
    place = read_placement(armature, moment.world)
    if rigify.is_generated(armature):
        return _read_rigify_bones(armature, place, moment)
    wanted = [bone for bone in bones if bone.use_deform or bone.name in also] or list(bones)
    wanted += [bone for bone in bones if bone.name.lower() in loose_bones.MARKERS]
    hierarchy = _read_hierarchy(armature)
    chosen = {above for bone in wanted for above in list_ancestors(hierarchy, bone.name)}
    parents = {name: parent for name, parent in hierarchy.items() if name in chosen}
    whole = loose_bones.attach_loose_ends(make_skeleton(armature, place.to_world, parents))
    proxies = _find_proxies(armature, whole, also)
    skeleton = make_skeleton(armature, place.to_world, _drop_proxies(whole, proxies))
    return RigBones(skeleton, skeleton.names, _list_controls(armature, skeleton, proxies), {}, place, moment)


def _read_hierarchy(armature: bpy.types.Object) -> dict[str, str]:
    """Each bone's parent by name, or "". A bone that a constraint joins to another tree hangs from its holder."""
    parents = {bone.name: bone.parent.name if bone.parent else "" for bone in armature.data.bones}
    for bone in armature.pose.bones:
        if holder := find_holder(bone):
            line = list_ancestors(parents, holder)
            if list_ancestors(parents, bone.name)[-1] not in line:
                parents[bone.name] = holder
    return parents


def list_ancestors(parents: dict[str, str], name: str) -> list[str]:
    """A bone and those above it, upward."""
    line = [name]
    while parents[line[-1]]:
        line.append(parents[line[-1]])
    return line


def make_skeleton(armature: bpy.types.Object, to_world: rigify.ToWorld, parents: dict[str, str]) -> Skeleton:
    """The skeleton of bones with these parents by name. It can be posed only if they come parents first."""
    index = {name: joint for joint, name in enumerate(parents)}
    bones = [armature.data.bones[name] for name in parents]
    heads = to_world(np.array([bone.head_local for bone in bones]))
    tails = to_world(np.array([bone.tail_local for bone in bones]))
    return Skeleton(tuple(parents), tuple(index.get(parent, -1) for parent in parents.values()), heads, tails)


def _find_proxies(armature: bpy.types.Object, skeleton: Skeleton, kept: tuple[str, ...]) -> dict[str, str]:
    """Bones that only stand for a joint, each with that joint's bone, or "" where a constraint tells which."""
    roles = guess_roles(skeleton, skeleton.rest)
    joints = [*roles.values(), *(joint for joint, name in enumerate(skeleton.names) if name in kept)]
    body = {skeleton.names[above] for joint in joints for above in skeleton.chain_to(joint)}
    proxies = dict.fromkeys(find_ik_handles(armature).intersection(skeleton.names), "")
    proxies |= {
        skeleton.names[double]: skeleton.names[joint]
        for double, joint in loose_bones.find_proxy_joints(skeleton, roles).items()
    }
    return {name: joint for name, joint in proxies.items() if name not in body}


def _drop_proxies(skeleton: Skeleton, proxies: dict[str, str]) -> dict[str, str]:
    """Each bone's parent, parents first. What hung from a proxy hangs from its joint, unless it is a helper too."""
    waiting = {}
    for name, joint in zip(skeleton.names, skeleton.parents, strict=True):
        parent = skeleton.names[joint] if joint >= 0 else ""
        if name in proxies:
            continue
        if parent not in proxies:
            waiting[name] = parent
        elif proxies[parent] and not names.matches(name, f"{names.HELPER}|{names.END}"):
            waiting[name] = proxies[parent]
    parents: dict[str, str] = {}
    while True:
        count = len(parents)
        for name, parent in waiting.items():
            if not parent or parent in parents:
                parents[name] = parent
        if len(parents) == count:
            return parents


def _list_controls(armature: bpy.types.Object, skeleton: Skeleton, proxies: dict[str, str]) -> tuple[ControlBone, ...]:
    controls = [
        ControlBone(name, joint, moves=is_rearranged(armature, skeleton, joint))
        for joint, name in enumerate(skeleton.names)
    ]
    others = {control.bone: control for control in find_followed_controls(armature, skeleton)}
    for name, joint in proxies.items():
        follows_by_itself = bool(list_active_constraints(armature.pose.bones[name]))
        if joint in skeleton.names and not follows_by_itself:
            is_marker = name.lower() in loose_bones.MARKERS
            others.setdefault(name, ControlBone(name, skeleton.names.index(joint), moves=True, pinned=is_marker))
    return (*controls, *others.values())


def _read_rigify_bones(armature: bpy.types.Object, place: RigPlacement, moment: ObjectState) -> RigBones:
    """The bones of a Rigify rig. Its controls stand for the joints, since each one's head is on its joint."""
    skeleton = make_skeleton(armature, place.to_world, rigify.read_hierarchy(armature))
    found = guess_roles(skeleton, skeleton.rest)
    roles = {role: skeleton.names[found[role]] for role in (*LEG_ROLES, *ARM_ROLES, "head") if role in found}
    read_from = tuple(rigify.find_original_bone(armature, name) for name in skeleton.names)
    return RigBones(skeleton, read_from, rigify.list_controls(armature, skeleton, place.to_world), roles, place, moment)
