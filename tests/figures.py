"""Figures with the hierarchies and names of well-known rigs, in random proportions."""

from typing import NamedTuple

import numpy as np
from stridepath.core.arrays import X, Y, Z
from stridepath.core.motion import quat
from stridepath.core.motion.skeleton import Skeleton


class Scheme(NamedTuple):
    """In a limb, + marks a further piece of the bone before, ~ a helper beside the chain, and ^ a bone above it."""

    trunk: str  # from the hips to the head
    leg: str
    arm: str  # from the collar
    sides: str
    more: str = ""  # child<parent@place, where the place is another bone's head


SCHEMES = {
    "mixamo": Scheme(
        "mixamorig:Hips mixamorig:Spine mixamorig:Spine1 mixamorig:Spine2 mixamorig:Neck mixamorig:Head",
        "{}UpLeg {}Leg {}Foot {}ToeBase ~{}Toe_End",
        "{}Shoulder {}Arm {}ForeArm {}Hand ~{}HandIndex1",
        "mixamorig:Left mixamorig:Right",
    ),
    "motionbuilder": Scheme(
        "Hips Spine Spine1 Neck Head",
        "{}UpLeg +{}UpLegRoll {}Leg +{}LegRoll {}Foot {}ToeBase",
        "{}Shoulder {}Arm +{}ArmRoll {}ForeArm +{}ForeArmRoll {}Hand",
        "Left Right",
    ),
    "unreal": Scheme(
        "pelvis spine_01 spine_02 spine_03 spine_04 spine_05 neck_01 head",
        "thigh_{} ~thigh_twist_01_{} ~thigh_correctiveRoot_{} calf_{} ~calf_twist_01_{} ~calf_knee_{} foot_{}"
        " ~ankle_fwd_{} ball_{}",
        "clavicle_{} ~clavicle_scap_{} upperarm_{} ~upperarm_twist_01_{} lowerarm_{} ~lowerarm_twist_01_{}"
        " ~lowerarm_correctiveRoot_{} hand_{} ~wrist_inner_{}",
        "l r",
        "ik_foot_root<root@root ik_foot_{}<ik_foot_root@foot_{} ik_hand_root<root@root"
        " ik_hand_gun<ik_hand_root@hand_r ik_hand_{}<ik_hand_gun@hand_{}",
    ),
    "makehuman": Scheme(
        "spine05 spine04 spine03 spine02 spine01 neck01 head",
        "^pelvis.{} upperleg01.{} +upperleg02.{} lowerleg01.{} +lowerleg02.{} foot.{} ~toe2-1.{} ~toe3-1.{} toe1-1.{}",
        "clavicle.{} +shoulder01.{} upperarm01.{} +upperarm02.{} lowerarm01.{} +lowerarm02.{} wrist.{}",
        "L R",
    ),
    "creator": Scheme(
        "CC_Base_Hip CC_Base_Waist CC_Base_Spine01 CC_Base_Spine02 CC_Base_NeckTwist01 CC_Base_Head",
        "{}Thigh ~{}ThighTwist01 {}Calf ~{}KneeShareBone ~{}CalfTwist01 {}Foot {}ToeBase",
        "{}Clavicle {}Upperarm ~{}UpperarmTwist01 {}Forearm ~{}ElbowShareBone ~{}ForearmTwist01 {}Hand",
        "CC_Base_L_ CC_Base_R_",
        "{}ToeBaseShareBone<{}Foot@{}ToeBase",
    ),
    "mmd": Scheme(
        "下半身 上半身 上半身2 首 頭",
        "^腰キャンセル{} {}足 {}ひざ {}足首 {}足先EX",
        "{}肩 +{}肩C {}腕 +{}腕捩 {}ひじ +{}手捩 {}手首 ~{}手先",
        "左 右",
        "{}足D<腰キャンセル{}@{}足 {}ひざD<{}足D@{}ひざ {}足首D<{}ひざD@{}足首"
        " {}足IK親<root@root {}足ＩＫ<{}足IK親@{}足首 {}つま先ＩＫ<{}足ＩＫ@{}足先EX",
    ),
    "vroid": Scheme(
        "J_Bip_C_Hips J_Bip_C_Spine J_Bip_C_Chest J_Bip_C_UpperChest J_Bip_C_Neck J_Bip_C_Head",
        "J_Bip_{}_UpperLeg ~J_Sec_{}_SkirtSide0 J_Bip_{}_LowerLeg J_Bip_{}_Foot J_Bip_{}_ToeBase",
        "J_Bip_{}_Shoulder ~J_Aim_{}_TopsUpperArm J_Bip_{}_UpperArm ~J_Roll_{}_Elbow J_Bip_{}_LowerArm"
        " ~J_Roll_{}_Hand J_Bip_{}_Hand",
        "L R",
    ),
    "genesis": Scheme(
        "hip abdomenLower abdomenUpper chestLower chestUpper neckLower head",
        "{}ThighBend +{}ThighTwist {}Shin {}Foot ~{}Metatarsals ~{}Heel {}Toe",
        "{}Collar {}ShldrBend +{}ShldrTwist {}ForearmBend +{}ForearmTwist {}Hand",
        "l r",
    ),
    "biped": Scheme(
        "Bip01_Pelvis Bip01_Spine Bip01_Spine1 Bip01_Neck Bip01_Head",
        "{}Thigh {}Calf {}Foot {}Toe0 ~{}Toe0Nub",
        "{}Clavicle {}UpperArm ~{}ForeTwist {}Forearm {}Hand ~{}Finger0",
        "Bip01_L_ Bip01_R_",
        "Bip01_Footsteps<root@root",
    ),
    "smpl": Scheme(
        "pelvis spine1 spine2 spine3 neck head",
        "{}_hip {}_knee {}_ankle {}_foot",
        "{}_collar {}_shoulder {}_elbow {}_wrist ~{}_hand",
        "left right",
    ),
    "rigify": Scheme(
        "DEF-spine DEF-spine.001 DEF-spine.002 DEF-spine.003 DEF-spine.004 DEF-spine.006",
        "DEF-thigh.{} +DEF-thigh.{}.001 DEF-shin.{} +DEF-shin.{}.001 DEF-foot.{} DEF-toe.{}",
        "DEF-shoulder.{} DEF-upper_arm.{} +DEF-upper_arm.{}.001 DEF-forearm.{} +DEF-forearm.{}.001 DEF-hand.{}",
        "L R",
    ),
    "nameless": Scheme("a b c d e", "{}1 ~{}10 {}2 ~{}11 {}3 {}4", "{}5 {}6 {}7 ~{}12 {}8 ~{}9", "p q"),
    "nameless halves": Scheme("a b c d e", "{}1 +{}10 {}2 +{}11 {}3 {}4", "{}5 {}6 +{}12 {}7 +{}13 {}8", "p q"),
}
LEG_PARTS, ARM_PARTS = ("thigh", "shin", "foot", "toe"), ("shoulder", "upper_arm", "forearm", "hand")
STRAIGHT_LEG = np.array([(0, 0.09, 0.93), (0.01, 0.09, 0.5), (0, 0.09, 0.08), (0.13, 0.09, 0.025), (0.19, 0.09, 0.025)])
ANIMAL_LEG = np.array([(0, 0.1, 0.93), (0.17, 0.1, 0.62), (-0.1, 0.1, 0.33), (0.02, 0.1, 0.03), (0.1, 0.1, 0.02)])


class Figure(NamedTuple):
    skeleton: Skeleton  # in a T-pose, facing +X
    parts: dict[str, str]


def figure(kind, rng, arms=True, uneven=0.0, leg=STRAIGHT_LEG, loose_feet=False):
    """`uneven` is the share by which a bone of the left limbs may be longer or shorter than its twin."""
    scheme, (legs, back, reach) = SCHEMES[kind], rng.uniform(0.7, 1.2, 3)
    trunk = scheme.trunk.split()
    heights = 0.93 * legs + back * np.r_[np.linspace(0.06, 0.4, len(trunk) - 2), 0.57, 0.66, 0.8]
    bones = {"root": ("", np.zeros(3), 0.2 * X)}
    for name, parent, low, high in zip(trunk, ["root", *trunk], heights, heights[1:], strict=False):
        bones[name] = (parent, low * Z, high * Z)
    parts = {"head": trunk[-1]}
    for side, word, sign in zip("LR", scheme.sides.split(), (1, -1), strict=True):
        stretch = 1 + (side == "L") * rng.uniform(-uneven, uneven, 4)
        spans = np.r_[0.04, [0.14, 0.28 * reach, 0.25 * reach, 0.1] * stretch]
        hip = leg[0] * [1, sign, legs]
        steps = np.diff(leg, axis=0) * [1, sign, legs] * (1 + (stretch[:, None] - 1) / 10)
        limbs = [(scheme.leg, trunk[0], np.cumsum([hip, *steps], axis=0), LEG_PARTS)]
        if arms:
            points = sign * np.cumsum(spans)[:, None] * Y + (heights[-3] - 0.05) * Z
            limbs.append((scheme.arm, trunk[-3], points, ARM_PARTS))
        for names, parent, points, roles in limbs:
            own = _add_limb(bones, names.replace("{}", word).split(), parent, points, rng, even="nameless" in kind)
            parts |= {f"{role}.{side}": name for role, name in zip(roles, own, strict=True)}
        if loose_feet:
            bones[parts[f"foot.{side}"]] = ("root", *bones[parts[f"foot.{side}"]][1:])
    for entry in scheme.more.split():
        for word in scheme.sides.split():
            name, parent, place = entry.replace("{}", word).replace("@", "<").split("<")
            if place in bones and parent in bones:
                bones[name] = (parent, *bones[place][1:])
    names = tuple(bones)
    parents, heads, tails = zip(*bones.values(), strict=True)
    indices = tuple(names.index(parent) if parent else -1 for parent in parents)
    return Figure(Skeleton(names, indices, np.array(heads), np.array(tails)), parts)


def _add_limb(bones, names, parent, points, rng, even):
    own = []
    for marked in names:
        name, mark = marked.lstrip("+~^"), marked[0]
        start, end = points[max(len(own) - 1, 0)], points[len(own)]
        head = start + (end - start) * (0.5 if even else rng.uniform(0.2, 0.7))
        if mark == "^":
            bones[name] = (parent, bones[parent][1], end)
        elif mark == "~":
            bones[name] = (parent, head, head + (end - start) / 5)
        elif mark == "+":
            bones[name] = (parent, head, end)
            bones[parent] = (*bones[parent][:2], head)
        else:
            bones[name] = (parent, end, points[len(own) + 1])
            own.append(name)
        if mark != "~":
            parent = name
    return own


def in_any_pose(figure, rng):
    """With its arms lowered, of any size, and facing any way."""
    skeleton, turns = figure.skeleton, quat.identity(len(figure.skeleton))
    lowered = rng.uniform(0, 1)
    for side, sign in (("L", -1), ("R", 1)):
        if name := figure.parts.get(f"upper_arm.{side}"):
            turns[skeleton.subtree(skeleton.names.index(name))] = quat.about(X, sign * lowered)
    return skeleton.with_rest_pose(quat.rotate_about_z(turns, rng.uniform(0, 6))).translate(
        np.zeros(3), 10 ** rng.uniform(-1, 2)
    )
