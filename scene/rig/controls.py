"""The bones that are keyed to move a skeleton's joints."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import bpy

from ...core.arrays import Array, norm
from ...core.body import names
from ...core.body.anatomy import Roles, guess_roles, joint_pair
from ...core.body.limbs import END_NAMES
from ...core.motion.skeleton import Skeleton

AT_TAIL = 0.1  # of a bone's length
SAME_PLACE = 0.01  # likewise: two heads that are closer are one joint
AIMS = ("DAMPED_TRACK", "TRACK_TO", "LOCKED_TRACK", "STRETCH_TO")


class RigifyPaw(NamedTuple):
    """The joints of a leg whose heel Rigify places by itself, from where the toe is."""

    hip: int
    knee: int
    ankle: int
    toe: int
    guide_knee: Array  # where the knee of the two-bone leg that guides it rests, in the world
    tracker: Array | None  # on a front leg, the resting direction of the bone that points at that knee
    tracking: float  # and the share of the way that it turns


class ControlBone(NamedTuple):
    """A bone to key so that it rides on a joint."""

    bone: str
    joint: int
    moves: bool = False  # needs its location keyed too
    aim: int | None = None  # it only swivels a limb about the line to this joint
    pinned: bool = False  # its head is put on the joint, wherever it rests
    heel_of: RigifyPaw | None = None

    @property
    def is_free(self) -> bool:
        """Whether it may be given a location. The rig itself places one that only swivels a limb or a heel."""
        return self.aim is None and self.heel_of is None


def list_active_constraints(bone: bpy.types.PoseBone) -> list[bpy.types.Constraint]:
    return [constraint for constraint in bone.constraints if constraint.enabled and constraint.influence > 0]


def find_holder(bone: bpy.types.PoseBone) -> str | None:
    """The bone of the same armature that carries this one most by an Armature or a Child Of constraint, if any."""
    shares: dict[str, float] = {}
    for constraint in list_active_constraints(bone):
        if constraint.type == "ARMATURE":
            links = [(link, link.weight) for link in constraint.targets]
        else:
            links = [(constraint, 1.0)] if constraint.type == "CHILD_OF" else []
        for link, weight in links:
            if link.target == bone.id_data and link.subtarget in bone.id_data.pose.bones and weight > 0:
                shares[link.subtarget] = weight * constraint.influence
    return max(shares, key=lambda name: shares[name], default=None)


def list_target_bones(armature: bpy.types.Object, constraints: Iterable[bpy.types.Constraint]) -> Iterator[str]:
    """The armature's own bones that are the targets of these constraints. Poles are not among them."""
    for constraint in constraints:
        for link in getattr(constraint, "targets", [constraint]):
            if getattr(link, "target", None) == armature and getattr(link, "subtarget", "") in armature.data.bones:
                yield link.subtarget


def begins_at(bone: bpy.types.Bone, point: Array) -> bool:
    return bool((bone.head_local - point).length < SAME_PLACE * bone.length)


def find_ik_handles(armature: bpy.types.Object) -> set[str]:
    """The armature's own bones that are targets or poles of its IK."""
    found = set()
    for bone in armature.pose.bones:
        for constraint in list_active_constraints(bone):
            if constraint.type == "IK" and constraint.target == armature:
                found.add(constraint.subtarget)
                if constraint.pole_target == armature:
                    found.add(constraint.pole_subtarget)
    return found


def find_followed_controls(armature: bpy.types.Object, skeleton: Skeleton) -> list[ControlBone]:
    """Bones that the joints follow by a constraint, and the controls that carry those.

    They are IK targets, poles, whatever a rotation is copied from, and whatever a foot or a toe aims at.
    """
    roles = guess_roles(skeleton, skeleton.rest)
    feet = {joint for foot in joint_pair(roles, "foot") for joint in skeleton.subtree(foot)}
    found: dict[str, ControlBone] = {}
    for joint, name in enumerate(skeleton.names):
        for constraint in list_active_constraints(armature.pose.bones[name]):
            if getattr(constraint, "target", None) != armature or not constraint.subtarget:
                continue
            target = constraint.subtarget
            if constraint.type == "IK":
                found[target] = ControlBone(target, _find_ik_joint(skeleton, joint, constraint), moves=True)
                if constraint.pole_target == armature and (pole := constraint.pole_subtarget):
                    found[pole] = ControlBone(pole, skeleton.parents[joint], moves=True)
            elif constraint.type in ("COPY_ROTATION", "COPY_TRANSFORMS"):
                found.setdefault(target, ControlBone(target, joint, constraint.type == "COPY_TRANSFORMS"))
            elif constraint.type in AIMS and joint in feet and not _is_on_leg(armature, skeleton, roles, target):
                found.setdefault(target, ControlBone(target, joint, moves=True))
    own = [control for name, control in found.items() if name in armature.data.bones and name not in skeleton.names]
    return own + _find_main_controls(armature, skeleton, roles, own)


def _is_on_leg(armature: bpy.types.Object, skeleton: Skeleton, roles: Roles, name: str) -> bool:
    """Whether a bone hangs from a leg, and so comes along by itself."""
    thighs = {skeleton.names[joint] for joint in joint_pair(roles, "thigh")}
    return name in armature.data.bones and any(b.name in thighs for b in armature.data.bones[name].parent_recursive)


def _find_main_controls(
    armature: bpy.types.Object, skeleton: Skeleton, roles: Roles, controls: list[ControlBone]
) -> list[ControlBone]:
    """The bones that carry the targets of just one foot or hand, as a reverse foot's main control and pivots do."""
    taken = {*skeleton.names, *(control.bone for control in controls)}
    carried: dict[str, set[int]] = {}
    for control in controls:
        for bone in armature.pose.bones[control.bone].parent_recursive:
            if bone.name in skeleton.names or list_active_constraints(bone):
                break
            if control.moves and bone.name not in taken:
                carried.setdefault(bone.name, set()).add(control.joint)
    tops = joint_pair(roles, "thigh") + joint_pair(roles, "upper_arm")
    ends = joint_pair(roles, "foot") + joint_pair(roles, "hand")
    return [
        ControlBone(name, end, moves=True)
        for name, joints in carried.items()
        for top, end in zip(tops, ends, strict=True)
        if end in joints and joints <= set(skeleton.subtree(top))
    ]


def _find_ik_joint(skeleton: Skeleton, owner: int, constraint: bpy.types.Constraint) -> int:
    """The joint that an IK target goes with: the hand or foot on the owner's tail, or the owner if it is only aimed."""
    if constraint.chain_count == 1 or names.matches(skeleton.names[owner], END_NAMES):
        return owner
    tail = skeleton.tips[owner]
    near = AT_TAIL * norm(tail - skeleton.rest[owner])

    def rank(child: int) -> tuple[bool, int]:
        return bool(norm(skeleton.rest[child] - tail) < near), len(skeleton.subtree(child))

    return max(skeleton.children[owner], key=rank, default=owner)
