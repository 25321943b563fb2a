"""An armature's bones as a skeleton, and the controls that move its joints."""

from typing import NamedTuple

import bpy
import numpy as np

from ..core.arrays import Array, norm
from ..core.errors import StridepathError
from ..core.motion import quat
from ..core.motion.skeleton import Skeleton
from .moments import Moment, before_take


class Control(NamedTuple):
    """A bone to key so that it rides on a joint."""

    bone: str
    joint: int
    moves: bool = False  # needs its location keyed too
    aim: int | None = None  # it only swivels a limb about the line to this joint


class Placement(NamedTuple):
    """The armature object's transform, from its own space to metres."""

    rotation: Array
    scale: float
    origin: Array

    def to_world(self, points: Array) -> Array:
        return quat.rotate(self.rotation, points) * self.scale + self.origin

    @property
    def matrix(self) -> Array:
        matrix = np.eye(4)
        matrix[:3, :3] = quat.to_matrix(self.rotation) * self.scale
        matrix[:3, 3] = self.origin
        return matrix


class Bones(NamedTuple):
    """`skeleton` rests in the world. A joint is read from one bone, and keyed through any number."""

    skeleton: Skeleton
    read_from: tuple[str, ...]
    controls: tuple[Control, ...]
    roles: dict[str, str]  # those that the kind of rig settles
    place: Placement
    moment: Moment  # in which the armature was read


def placement(armature: bpy.types.Object, matrix: Array) -> Placement:
    scales = norm(matrix[:3, :3].T)
    if np.linalg.det(matrix[:3, :3]) <= 0 or np.ptp(scales) > 0.01 * scales.max():
        raise StridepathError(
            f"{armature.name!r} is scaled unevenly or mirrored, so its feet cannot be planted. Apply its scale"
        )
    return Placement(quat.from_matrix(matrix[:3, :3]), float(scales.mean()), matrix[:3, 3])


def rest_rotations(armature: bpy.types.Object, place: Placement, names: list[str] | tuple[str, ...]) -> Array:
    """In the world."""
    matrices = np.array([armature.data.bones[name].matrix_local.to_3x3() for name in names]).reshape(-1, 3, 3)
    return quat.multiply(place.rotation, quat.from_matrix(matrices))


def active_constraints(bone: bpy.types.PoseBone) -> list[bpy.types.Constraint]:
    return [constraint for constraint in bone.constraints if constraint.enabled and constraint.influence > 0]


def is_plain(armature: bpy.types.Object) -> bool:
    """Whether keys alone say where every bone is."""
    data = armature.animation_data
    usual = all(not bone.constraints and bone.bone.use_inherit_rotation for bone in armature.pose.bones)
    return usual and not (data and any(driver.data_path.startswith("pose.") for driver in data.drivers))


def read_bones(armature: bpy.types.Object, also: tuple[str, ...] = (), frame: int | None = None) -> Bones:
    """The deforming bones, those named in `also`, and what they hang from, as a take from `frame` finds them."""
    if armature.mode == "EDIT":
        raise StridepathError(f"{armature.name!r} is in Edit Mode. Leave it first")
    bones = armature.data.bones
    if not bones:
        raise StridepathError(f"{armature.name!r} has no bones")
    moment = before_take(armature, frame)
    place = placement(armature, moment.world)
    if all(name in bones for name in ("torso", "thigh_fk.L", "ORG-thigh.L", "upper_arm_fk.L")):
        return _rigify(armature, place, moment)
    wanted = [bone for bone in bones if bone.use_deform or bone.name in also] or list(bones)
    chosen = {bone.name for bone in wanted} | {parent.name for bone in wanted for parent in bone.parent_recursive}
    parents = {bone.name: bone.parent.name if bone.parent else "" for bone in bones if bone.name in chosen}
    skeleton = _skeleton(armature, place, parents)
    controls = [Control(name, joint) for joint, name in enumerate(skeleton.names)]
    return Bones(skeleton, skeleton.names, tuple(controls + _followed(armature, skeleton)), {}, place, moment)


def _skeleton(armature: bpy.types.Object, place: Placement, parents: dict[str, str]) -> Skeleton:
    names = tuple(parents)
    bones = [armature.data.bones[name] for name in names]
    heads, tails = (
        place.to_world(np.array([getattr(bone, end) for bone in bones])) for end in ("head_local", "tail_local")
    )
    return Skeleton(names, tuple(names.index(parent) if parent else -1 for parent in parents.values()), heads, tails)


def _followed(armature: bpy.types.Object, skeleton: Skeleton) -> list[Control]:
    """Bones that the joints follow by a constraint: IK targets, poles, and whatever a rotation is copied from."""
    found: dict[str, Control] = {}
    for joint, name in enumerate(skeleton.names):
        for constraint in active_constraints(armature.pose.bones[name]):
            if getattr(constraint, "target", None) != armature or not constraint.subtarget:
                continue
            if constraint.type == "IK":
                end = max(skeleton.children[joint], key=lambda child: len(skeleton.branch(child)), default=joint)
                found[constraint.subtarget] = Control(constraint.subtarget, end, moves=True)
                if constraint.pole_target == armature and constraint.pole_subtarget:
                    found[constraint.pole_subtarget] = Control(
                        constraint.pole_subtarget, skeleton.parents[joint], moves=True
                    )
            elif constraint.type in ("COPY_ROTATION", "COPY_TRANSFORMS"):
                found.setdefault(
                    constraint.subtarget, Control(constraint.subtarget, joint, constraint.type == "COPY_TRANSFORMS")
                )
    return [control for name, control in found.items() if name in armature.data.bones and name not in skeleton.names]


def _rigify(armature: bpy.types.Object, place: Placement, moment: Moment) -> Bones:
    """A generated Rigify human: the controls stand for the joints, since each one's head is on its joint."""
    bones = armature.data.bones
    spine = sorted(
        name
        for name in bones.keys()
        if name.startswith("spine_fk") and bones[name].head_local.z >= bones["torso"].head_local.z
    )
    upper = [
        name
        for name in spine
        if f"ORG-{name.replace('_fk', '')}" in bones
        and _same_head(bones[name], bones[f"ORG-{name.replace('_fk', '')}"])
    ]
    chest = (upper or ["chest"])[-1]
    chains = [["root", "torso", *(upper or ["chest"]), "neck", "head"]]
    roles, limbs = {"head": "head"}, []
    for side in "LR":
        toe = next((name for name in (f"toe_fk.{side}", f"toe.{side}") if name in bones), "")
        leg, arm = (
            [f"{part}_fk.{side}" for part in parts]
            for parts in (("thigh", "shin", "foot"), ("upper_arm", "forearm", "hand"))
        )
        chains += [["torso", *leg, toe], [chest, f"shoulder.{side}", *arm]]
        chains += [
            [arm[2], *(f"{finger}.0{n}.{side}" for n in (1, 2, 3))]
            for finger in ("thumb", "f_index", "f_middle", "f_ring", "f_pinky")
        ]
        roles |= {name.replace("_fk", ""): name for name in leg + arm}
        limbs += [leg, arm]
    parents: dict[str, str] = {}
    for chain in chains:
        present = [name for name in chain if name in bones]
        parents |= {name: parent for parent, name in zip(["", *present], present, strict=False) if name not in parents}
    if missing := [name for limb in limbs for name in limb if name not in bones]:
        raise StridepathError(f"The Rigify rig {armature.name!r} has no control {missing[0]!r}")
    skeleton = _skeleton(armature, place, parents)
    index = skeleton.names.index
    controls = [Control(name, joint) for joint, name in enumerate(skeleton.names)]
    for top, _, end in limbs:
        controls += [
            Control(end.replace("_fk", "_ik"), index(end), moves=True),
            Control(top.replace("_fk", "_ik"), index(top), aim=index(end)),
        ]
        controls += [Control(top.replace("_fk", "_ik_target"), index(top), moves=True)]
    controls += [Control(f"toe_ik.{side}", index(f"toe_fk.{side}")) for side in "LR" if f"toe_fk.{side}" in bones]
    # What is really on screen is the original bone, whether IK or FK moves it.
    shown = {name: f"ORG-{name.replace('_fk', '')}" for name in skeleton.names} | {"torso": "ORG-spine"}
    read_from = tuple(shown[name] if shown[name] in bones else name for name in skeleton.names)
    return Bones(
        skeleton, read_from, tuple(control for control in controls if control.bone in bones), roles, place, moment
    )


def _same_head(a: bpy.types.Bone, b: bpy.types.Bone) -> bool:
    return bool((a.head_local - b.head_local).length < 0.01 * b.length)
