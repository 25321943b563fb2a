"""What the controls of a generated Rigify rig do, on two legs or four."""

from collections.abc import Callable
from typing import NamedTuple

import bpy
import numpy as np

from ...core.arrays import Array
from ...core.body import ik
from ...core.motion import quat
from ...core.motion.skeleton import Motion, Skeleton
from .controls import ControlBone, RigifyPaw, begins_at

FINGERS = ("thumb", "f_index", "f_middle", "f_ring", "f_pinky")
EYES = {"ORG-eye.L": "eye.L", "ORG-eye.R": "eye.R"}  # each eyeball, and the control ahead of it that it looks at

ToWorld = Callable[[Array], Array]  # for points in the armature's own space


class _RigifyLimb(NamedTuple):
    """The metarig's bones from the hip or shoulder down, without their side."""

    parts: list[str]
    side: str

    def bone_name(self, n: int, suffix: str = "", prefix: str = "") -> str:
        return f"{prefix}{self.parts[n]}{suffix}.{self.side}"


def is_generated(armature: bpy.types.Object) -> bool:
    return "torso" in armature.data.bones and bool(_find_limbs(armature))


def is_mechanism(name: str) -> bool:
    """Whether the bone's own pose is a part of the rig, never to be cleared. Rigify leaves some of them turned."""
    return name.startswith("MCH-")


def _find_limbs(armature: bpy.types.Object) -> list[_RigifyLimb]:
    """The rig's limbs, the hind ones first. A limb is known by its controls, whatever the metarig calls it."""
    bones, found = armature.data.bones, []
    for name in bones.keys():
        top, _, side = name.rpartition("_ik_target.")
        if side in ("L", "R") and f"{top}_fk.{side}" in bones and f"ORG-{top}.{side}" in bones:
            line = [bones[f"ORG-{top}.{side}"]]
            while onward := [child for child in line[-1].children if _continues_limb(armature, child, len(line))]:
                line.append(onward[0])
            if len(line) >= 3:
                found.append(_RigifyLimb([bone.name[len("ORG-") : -len(".L")] for bone in line], side))
    return sorted(found, key=lambda limb: (not limb.parts[0].startswith("thigh"), limb.side))


def _continues_limb(armature: bpy.types.Object, bone: bpy.types.Bone, count: int) -> bool:
    """Whether the bone is the next of a limb that has `count` bones so far. Fingers are not."""
    is_original = bone.name.startswith("ORG-") and bone.name.endswith((".L", ".R"))
    if not (is_original and begins_at(bone, bone.parent.tail_local)):
        return False
    has_fk = f"{bone.name[4:-2]}_fk{bone.name[-2:]}" in armature.data.bones
    return has_fk or (count >= 3 and f"MCH-{bone.name[4:]}" in armature.data.bones)


def _list_fk_controls(armature: bpy.types.Object, limb: _RigifyLimb) -> list[str]:
    """A limb's FK controls. Its last bone may have one control for both IK and FK."""
    names = [limb.bone_name(n, "_fk") for n in range(len(limb.parts))]
    return [name if name in armature.data.bones else limb.bone_name(n) for n, name in enumerate(names)]


def read_hierarchy(armature: bpy.types.Object) -> dict[str, str]:
    """The controls that stand for joints, each with its parent in the body. Parents come first."""
    bones = armature.data.bones
    spine = _find_upper_spine(armature)

    def find_carrier(name: str) -> str:
        above = [parent.name for parent in bones[name].parent_recursive] if name in bones else []
        return next((each for each in above if each in spine), "")

    chains = [["root", "torso", *spine], [find_carrier("neck") or spine[-1], "neck", "head"]]
    chains += [["head", eyeball] for eyeball, target in EYES.items() if target in bones and "head" in bones]
    for limb in _find_limbs(armature):
        fk, top = _list_fk_controls(armature, limb), bones[limb.bone_name(0, prefix="ORG-")]
        if limb.parts[0].startswith("thigh"):
            chains.append(["torso", *fk])
            continue
        collar = top.parent.name.removeprefix("ORG-") if top.parent.name.endswith(limb.side) else ""
        chains.append([find_carrier(top.name) or spine[-1], collar, *fk])
        if len(fk) == 3:
            chains += [[fk[2], *(f"{finger}.0{n}.{limb.side}" for n in (1, 2, 3))] for finger in FINGERS]
    parents: dict[str, str] = {}
    for chain in chains:
        present = [name for name in chain if name in bones]
        parents |= {name: parent for parent, name in zip(["", *present], present, strict=False) if name not in parents}
    return parents


def _find_upper_spine(armature: bpy.types.Object) -> list[str]:
    """The controls from the torso to the chest. Those that lead back to the hips are not on their joints."""
    bones, found = armature.data.bones, []
    for bone in bones:
        original = bones.get(f"ORG-{bone.name.replace('_fk', '')}")
        if bone.name.startswith("spine_fk") and original and begins_at(bone, original.head_local):
            found.append(bone)
    return [bone.name for bone in sorted(found, key=lambda bone: len(bone.parent_recursive))] or ["chest"]


def find_original_bone(armature: bpy.types.Object, control: str) -> str:
    """The bone that shows a control's joint on screen, whether IK or FK moves it."""
    bones = armature.data.bones
    if control == "torso":
        above = bones[_find_limbs(armature)[0].bone_name(0, prefix="ORG-")].parent_recursive
        trunk = (bone.name for bone in above if bone.name.startswith("ORG-") and not bone.name.endswith((".L", ".R")))
        return next(trunk, control)
    original = f"ORG-{control.replace('_fk', '')}"
    return original if original in bones else control


def list_controls(armature: bpy.types.Object, skeleton: Skeleton, to_world: ToWorld) -> tuple[ControlBone, ...]:
    """The rig's controls: those for FK, which are the joints, and those for IK."""
    found = [ControlBone(EYES.get(name, name), joint, moves=name in EYES) for joint, name in enumerate(skeleton.names)]
    for limb in _find_limbs(armature):
        found += _list_ik_controls(armature, skeleton, limb, to_world)
    # Where the chest's one control is the spine's pivot, the bone under the shoulders only turns half as far.
    spine = _find_upper_spine(armature)
    tweak = armature.data.bones.get(spine[-1].replace("spine_fk", "tweak_spine"))
    if tweak and tweak.name != spine[-1] and tweak.parent.name != spine[-1]:
        found.append(ControlBone(tweak.name, skeleton.names.index(spine[-1]), moves=True))
    return tuple(control for control in found if control.bone in armature.data.bones)


def _list_ik_controls(
    armature: bpy.types.Object, skeleton: Skeleton, limb: _RigifyLimb, to_world: ToWorld
) -> list[ControlBone]:
    bones = armature.data.bones
    joints = [skeleton.names.index(name) for name in _list_fk_controls(armature, limb) if name in skeleton.names]
    hip, _, ankle, *toes = joints
    found = [
        ControlBone(limb.bone_name(0, "_ik"), hip, aim=ankle),
        ControlBone(limb.bone_name(0, "_ik_target"), hip, moves=True),
    ]
    if toes:
        found.append(ControlBone(limb.bone_name(3, "_ik"), toes[0]))
    heel = bones.get(limb.bone_name(2, "_heel_ik"))
    if not (toes and heel and begins_at(heel, bones[skeleton.names[toes[0]]].head_local)):
        return [*found, ControlBone(limb.bone_name(2, "_ik"), ankle, moves=True)]
    # A paw's control holds its toes, and the heel's turns the foot about them.
    found.append(ControlBone(limb.bone_name(2, "_ik"), toes[0], moves=True))
    return [*found, ControlBone(heel.name, ankle, heel_of=_read_paw(armature, limb, joints, to_world))]


def _read_paw(armature: bpy.types.Object, limb: _RigifyLimb, joints: list[int], to_world: ToWorld) -> RigifyPaw | None:
    """How the rig guides a paw's heel. None for the plainest kind, whose heel merely hangs from the paw's control."""
    guide = armature.data.bones.get(limb.bone_name(1, "_ik2", "MCH-"))
    if guide is None:
        return None
    hip, knee, ankle, toe = joints[:4]
    guide_knee = to_world(np.array(guide.head_local))
    tracker = armature.pose.bones.get(limb.bone_name(2, "_track", "MCH-"))
    if tracker is None:
        return RigifyPaw(hip, knee, ankle, toe, guide_knee, None, 0)
    head, tail = to_world(np.array([tracker.bone.head_local, tracker.bone.tail_local]))
    tracking = sum(each.influence for each in tracker.constraints)
    return RigifyPaw(hip, knee, ankle, toe, guide_knee, tail - head, tracking)


def predict_heel_parent(skeleton: Skeleton, paw: RigifyPaw, motion: Motion, swing: Array) -> Array:
    """How the rig turns the parent of the heel's control, given the (frames, 4) turn of the thigh's IK control.

    A two-bone guide reaches from the hip to the toe. A front foot leans to its knee; a hind leg's thigh turns with
    it, and shin and foot then reach for the toe.
    """
    rest, hip, goal = skeleton.rest, motion.positions[:, paw.hip], motion.positions[:, paw.toe]

    def carry(turn: Array, point: Array) -> Array:
        return hip + quat.rotate(turn, point - rest[paw.hip])

    def reach(top: Array, middle: Array, end: Array) -> tuple[Array, Array]:
        return ik.solve(top, middle, end, goal, np.zeros_like(goal), np.zeros(len(goal)))

    upper, _ = reach(hip, carry(swing, paw.guide_knee), carry(swing, rest[paw.toe]))
    thigh = quat.multiply(upper, swing)
    if paw.tracker is None:
        _, foot = reach(*(carry(thigh, rest[joint]) for joint in (paw.knee, paw.ankle, paw.toe)))
        return quat.multiply(foot, thigh)
    toe = motion.rotations[:, paw.toe]
    leaning = quat.swing(quat.rotate(toe, paw.tracker), carry(thigh, paw.guide_knee) - goal)
    resting = quat.swing(paw.tracker, paw.guide_knee - rest[paw.toe])
    leaning, resting = (quat.slerp(quat.IDENTITY, turn, paw.tracking) for turn in (leaning, resting))
    return quat.multiply(quat.multiply(leaning, toe), quat.inverse(resting))
