import numpy as np
import pytest
from making import BODY, samples
from stridepath.core.arrays import X, Y, Z, norm, unit
from stridepath.core.body.anatomy import ARM_ROLES, LEG_ROLES, find_roles
from stridepath.core.body.body import make_body
from stridepath.core.body.retarget import make_retargeter
from stridepath.core.body.stance import find_stance
from stridepath.core.errors import StridepathError
from stridepath.core.motion import quat
from stridepath.core.motion.skeleton import Skeleton

# Trunk; leg; arm; index finger; the two sides. A + marks a twist bone in the chain, and a ~ one beside it.
RIGS = {
    "mixamo": (
        "Hips Spine Spine1 Spine2 Neck Head",
        "{}UpLeg {}Leg {}Foot {}ToeBase",
        "{}Shoulder {}Arm {}ForeArm {}Hand",
        "{}HandIndex#",
        "mixamorig:Left mixamorig:Right",
    ),
    "unreal": (
        "pelvis spine_01 spine_02 spine_03 spine_04 spine_05 neck_01 head",
        "thigh_{} ~thigh_twist_01_{} calf_{} foot_{} ball_{}",
        "clavicle_{} upperarm_{} lowerarm_{} ~lowerarm_twist_01_{} hand_{}",
        "index_0#_{}",
        "l r",
    ),
    "daz": (
        "hip abdomenLower abdomenUpper chestLower neckLower head",
        "{}ThighBend +{}ThighTwist {}Shin {}Foot {}Toe",
        "{}Collar {}ShldrBend +{}ShldrTwist {}ForearmBend +{}ForearmTwist {}Hand",
        "{}Index#",
        "l r",
    ),
    "vrm": (
        "J_Bip_C_Hips J_Bip_C_Spine J_Bip_C_Chest J_Bip_C_Neck J_Bip_C_Head",
        "{}UpperLeg {}LowerLeg {}Foot {}ToeBase",
        "{}Shoulder {}UpperArm {}LowerArm {}Hand",
        "{}Index#",
        "J_Bip_L_ J_Bip_R_",
    ),
    "creator": (
        "CC_Base_Hip CC_Base_Waist CC_Base_Spine01 CC_Base_Spine02 CC_Base_NeckTwist01 CC_Base_Head",
        "{}Thigh ~{}ThighTwist01 {}Calf {}Foot {}ToeBase",
        "{}Clavicle {}Upperarm {}Forearm ~{}ForearmTwist01 {}Hand",
        "{}Index#",
        "CC_Base_L_ CC_Base_R_",
    ),
    "rigify": (
        "DEF-spine DEF-spine.001 DEF-spine.002 DEF-spine.003 DEF-spine.004 DEF-spine.006",
        "DEF-thigh.{} +DEF-thigh.{}.001 DEF-shin.{} +DEF-shin.{}.001 DEF-foot.{} DEF-toe.{}",
        "DEF-shoulder.{} DEF-upper_arm.{} +DEF-upper_arm.{}.001 DEF-forearm.{} +DEF-forearm.{}.001 DEF-hand.{}",
        "DEF-f_index.0#.{}",
        "L R",
    ),
    "cmu": (
        "root lowerback upperback thorax lowerneck head",
        "{}femur {}tibia {}foot {}toes",
        "{}clavicle {}humerus {}radius {}wrist",
        "{}index#",
        "l r",
    ),
    "unknown": ("a b c d e", "{}1 {}2 {}3 {}4", "{}5 {}6 {}7 {}8", "{}9#", "p q"),
}


def build(kind, rng):
    """A T-pose of random proportions, and the bone that should play each part."""
    trunk, leg, arm, finger, sides = RIGS[kind]
    (legs, back, arms), rows, wanted, trunk = rng.uniform(0.7, 1.2, 3), [], {}, trunk.split()
    heights = 0.93 * legs + back * np.r_[np.linspace(0.06, 0.4, len(trunk) - 2), 0.57, 0.66]
    rows += [(name, parent, Z * z) for name, parent, z in zip(trunk, ["", *trunk], heights, strict=False)]
    for side, word, sign in zip("LR", sides.split(), (1, -1), strict=True):
        leg_points = np.array([(0, 0.09, 0.93), (0.01, 0.09, 0.5), (0, 0.09, 0.08), (0.13, 0.09, 0.025)]) * [
            1,
            sign,
            legs,
        ]
        arm_points = [(0, sign * y, heights[-2] - 0.05) for y in (0.04, 0.18, 0.18 + 0.28 * arms, 0.18 + 0.53 * arms)]
        limbs = (
            (leg, trunk[0], leg_points, "thigh shin foot toe"),
            (arm, trunk[-3], np.array(arm_points), "shoulder upper_arm forearm hand"),
        )
        for names, parent, points, parts in limbs:
            done = 0
            for name in names.replace("{}", word).split():
                twist = name[0] in "+~"
                rows.append(
                    (name.lstrip("+~"), parent, points[done - 1 : done + 1].mean(axis=0) if twist else points[done])
                )
                wanted |= {} if twist else {f"{parts.split()[done]}.{side}": name}
                parent, done = parent if name[0] == "~" else rows[-1][0], done + (not twist)
        for n in (1, 2, 3):
            rows.append((finger.replace("{}", word).replace("#", str(n)), rows[-1][0], rows[-1][2] + 0.04 * sign * Y))
    names, rest = tuple(row[0] for row in rows), np.array([row[2] for row in rows])
    return Skeleton(names, tuple(names.index(row[1]) if row[1] else -1 for row in rows), rest, rest), wanted | {
        "head": trunk[-1]
    }


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", RIGS)
def test_rigs_are_mapped_and_take_the_same_limb_directions(kind, seed):
    rng = np.random.default_rng(seed)
    skeleton, wanted = build(kind, rng)
    rest = quat.identity(len(skeleton))
    for side, sign in (("L", -1), ("R", 1)):  # an A-pose, facing any way
        rest[skeleton.subtree(skeleton.names.index(wanted[f"upper_arm.{side}"]))] = quat.about(X, sign * 0.4 * seed)
    skeleton = skeleton.with_rest_pose(quat.rotate_about_z(rest, rng.uniform(0, 6)))
    roles = find_roles(skeleton, skeleton.rest)
    assert {role: skeleton.names[roles[role]] for role in wanted} == wanted
    assert ("index3.R" in roles) == (kind != "unknown")

    body, source = make_body(skeleton, roles, find_stance(skeleton, roles)), samples()["run turn 90"].motion
    motion = make_retargeter(BODY, body)(source)
    parts = LEG_ROLES + ARM_ROLES
    for upper, lower in zip(parts, parts[2:], strict=False):
        if not upper.startswith("foot"):
            ours, theirs = (
                unit(m.positions[:, b.roles[lower]] - m.positions[:, b.roles[upper]])
                for m, b in ((motion, body), (source, BODY))
            )
            assert norm(ours - theirs).max() < 1e-6


def test_twist_bones_share_the_hands_twist_and_fingers_carry_over():
    bodies = []
    for kind in ("mixamo", "unreal"):
        skeleton, _ = build(kind, np.random.default_rng(0))
        bodies.append(make_body(skeleton, roles := find_roles(skeleton, skeleton.rest), find_stance(skeleton, roles)))
    source, target = bodies
    rotations = quat.identity(1, len(source.skeleton))
    rotations[0, source.roles["hand.L"]], rotations[0, source.roles["index2.R"]] = quat.about(Y, 1), quat.about(X, 0.7)
    turned = quat.to_vector(make_retargeter(source, target).rotations(rotations)[0])
    assert np.allclose(turned[target.skeleton.names.index("lowerarm_twist_01_l")], 0.5 * Y)
    assert np.allclose(turned[target.roles["index2.R"]], 0.7 * X)


def test_a_missing_part_is_named():
    skeleton, wanted = build("unreal", np.random.default_rng(0))
    kept = [j for j in range(len(skeleton)) if j not in skeleton.subtree(skeleton.names.index(wanted["foot.R"]))]
    parents = tuple(kept.index(skeleton.parents[j]) if j else -1 for j in kept)
    lame = Skeleton(tuple(skeleton.names[j] for j in kept), parents, skeleton.rest[kept], skeleton.rest[kept])
    with pytest.raises(StridepathError, match="right foot"):
        find_roles(lame, lame.rest)
    with pytest.raises(StridepathError, match="left shin must hang from the left thigh"):
        find_roles(skeleton, skeleton.rest, {"shin.L": "calf_r"})
