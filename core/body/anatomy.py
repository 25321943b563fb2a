"""Finds which joint plays which part."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from ..arrays import Array, cross, dot, norm, unit
from ..errors import StridepathError
from ..motion.skeleton import Skeleton
from . import names
from .limbs import ARM_NAMES, LEG_NAMES, Pair, find_limb_pairs

Roles = dict[str, int]

SIDES = ("L", "R")
LEG = ("thigh", "shin", "foot")
ARM = ("upper_arm", "forearm", "hand")
FINGERS = {"thumb": "thumb", "index": "index", "middle": "mid", "ring": "ring", "pinky": "pinky|little"}
LEG_ROLES = tuple(f"{part}.{side}" for part in LEG for side in SIDES)
ARM_ROLES = tuple(f"{part}.{side}" for part in ARM for side in SIDES)
OPTIONAL = ("head", *(f"{part}.{side}" for part in ("toe", "shoulder") for side in SIDES))
FINGER_ROLES = tuple(f"{finger}{n}.{side}" for side in SIDES for finger in FINGERS for n in (1, 2, 3))
ROLES = LEG_ROLES + ARM_ROLES + OPTIONAL + FINGER_ROLES

UPRIGHT_TRUNK = 0.6  # the cosine between trunk and legs, below which a body is on all fours
TIP_TRUST = 0.2  # the weight of a foot bone's tip beside a toe's, since importers invent tips
LEAST_COLLAR = 0.1  # of the way from the first bone beside the chest to the arm
SKULL = 1.5  # times the neck bone before it


def find_roles(skeleton: Skeleton, pose: Array, chosen: Mapping[str, str] | None = None, owner: str = "") -> Roles:
    """Joint indices by role. `pose` is (joints, 3) of any real pose; `chosen` names override the guess."""
    roles = guess_roles(skeleton, pose)
    for role, name in (chosen or {}).items():
        if role not in ROLES:
            raise StridepathError(f"The bone map of {owner} has an unknown part {role!r}")
        if name and name not in skeleton.names:
            raise StridepathError(f"The bone map gives {name!r} as {name_role(role)}, but {owner} has no such bone")
        roles.pop(role, None)
        if name:
            roles[role] = skeleton.names.index(name)
    # Arms that are there, but were not understood, must not be left sticking out unless the map says so.
    has_arm_bones = any(names.matches(name, "|".join(ARM_NAMES[:2])) for name in skeleton.names)
    needs_arms = any(role in roles for role in ARM_ROLES) or (has_arm_bones and "upper_arm.L" not in (chosen or {}))
    _check_roles(skeleton, roles, (LEG, ARM) if needs_arms else (LEG,), owner)
    if not needs_arms:
        roles = {role: joint for role, joint in roles.items() if role not in FINGER_ROLES and "shoulder" not in role}
    return roles


def name_role(role: str) -> str:
    """A role in words, such as "the left upper arm"."""
    part, _, side = role.partition(".")
    return {"L": "the left ", "R": "the right ", "": "the "}[side] + part.replace("_", " ")


def _check_roles(skeleton: Skeleton, roles: Roles, limbs: tuple[tuple[str, ...], ...], owner: str) -> None:
    required = [f"{part}.{side}" for parts in limbs for part in parts for side in SIDES]
    if missing := [role for role in required if role not in roles]:
        armless = ", or leave both arms empty there to keep them at rest" if set(missing) <= set(ARM_ROLES) else ""
        raise StridepathError(
            f"{owner}: no bone was found for {name_role(_pick_role_to_report(skeleton, missing))}. "
            f"Add it, or name it in the bone map{armless}"
        )
    for parts in limbs:
        for side in SIDES:
            for upper, lower in pairwise(f"{part}.{side}" for part in parts):
                a, b = roles[upper], roles[lower]
                if a not in skeleton.chain_to(b) or norm(skeleton.rest[a] - skeleton.rest[b]) == 0:
                    raise StridepathError(
                        f"{owner}: {name_role(lower)} must hang from {name_role(upper)}. Correct the bone map"
                    )
    if len({roles[role] for role in required}) < len(required):
        raise StridepathError(f"{owner}: one bone is given for two parts. Correct the bone map")
    if any(skeleton.common_ancestor(roles["thigh.L"], roles[role]) < 0 for role in required):
        raise StridepathError(f"{owner}: the legs and arms do not hang from one hip bone. Parent them to it")


def _pick_role_to_report(skeleton: Skeleton, missing: list[str]) -> str:
    """The missing role that the bones' names show to be absent, since limbs are found whole and in pairs."""
    patterns = dict(zip(LEG + ARM, LEG_NAMES + ARM_NAMES, strict=True))
    named = {
        part: {names.find_side(name) for name in skeleton.names if names.matches(name, pattern)} & set(SIDES)
        for part, pattern in patterns.items()
    }
    absent = [role for role in missing if role[-1] not in named[role[:-2]]]
    on_one_side = [role for role in absent if named[role[:-2]]]
    ends = [role for role in absent if role.startswith("hand") and named["forearm"]]
    return (on_one_side or ends or missing)[0]


def guess_roles(skeleton: Skeleton, pose: Array) -> Roles:
    """Joint indices for whichever roles can be found, unchecked. `pose` is (joints, 3)."""

    def rank_as_legs(pair: Pair) -> tuple[int, int, float]:
        depth = len(skeleton.chain_to(skeleton.common_ancestor(pair[0].joints[0], pair[1].joints[0])))
        return int(np.sign(pair[0].leg_words)), -depth, sum(pair[0].lengths)

    pairs = sorted(find_limb_pairs(skeleton, pose), key=rank_as_legs, reverse=True)
    if not pairs:
        return {}
    if len(pairs) == 1 and pairs[0][0].leg_words < 0:
        return _assign_limb_roles(ARM, pairs[0], pairs[0][0].side == "L")
    left = _guess_left_direction(skeleton, pose, *pairs)
    roles: Roles = {}
    for parts, (a, b) in zip((LEG, ARM), pairs, strict=False):
        a_is_left = a.side == "L" if a.side else dot(pose[a.joints[0]] - pose[b.joints[0]], left) > 0
        roles |= _assign_limb_roles(parts, (a, b), bool(a_is_left))
    return roles | _find_extremities(skeleton, roles)


def _assign_limb_roles(parts: tuple[str, ...], limbs: Pair, left_first: bool) -> Roles:
    sides = SIDES if left_first else SIDES[::-1]
    return {
        f"{part}.{side}": joint
        for side, limb in zip(sides, limbs, strict=True)
        for part, joint in zip(parts, limb.joints, strict=True)
    }


def _guess_left_direction(skeleton: Skeleton, pose: Array, legs: Pair, arms: Pair | None = None) -> Array:
    """A direction to the body's left: toes and knees point forward, and so does a four-legged trunk."""
    hip, knee, ankle = (pose[[limb.joints[n] for limb in legs]].mean(axis=0) for n in range(3))
    up = unit(hip - ankle)
    trunk = pose[[limb.joints[0] for limb in arms]].mean(axis=0) - hip if arms else up
    if dot(unit(trunk), up) < UPRIGHT_TRUNK:
        return cross(up, trunk)
    toes = [j for limb in legs for j in skeleton.subtree(limb.joints[2])[1:]]
    tips = np.mean([skeleton.tips[limb.joints[2]] - skeleton.rest[limb.joints[2]] for limb in legs], axis=0)
    foot = pose[toes].mean(axis=0) - ankle if toes else TIP_TRUST * tips
    return cross(up, foot + knee - (hip + ankle) / 2)


def _find_extremities(skeleton: Skeleton, roles: Roles) -> Roles:
    found: Roles = {}
    for side in SIDES:
        if candidates := find_toes(skeleton, roles[f"foot.{side}"]):
            found[f"toe.{side}"] = candidates[0]
        if has_arms(roles):
            found |= _find_clavicle(skeleton, roles, side) | _find_fingers(skeleton, roles[f"hand.{side}"], side)
    if (head := _find_head(skeleton, roles)) >= 0:
        found["head"] = head
    return found


def _filter_by_name(skeleton: Skeleton, joints: list[int], pattern: str) -> list[int]:
    labelled = ((joint, skeleton.names[joint]) for joint in joints)
    return [joint for joint, name in labelled if names.matches(name, pattern) and not names.matches(name, names.END)]


def find_toes(skeleton: Skeleton, foot: int) -> list[int]:
    """The joints that could be the toe, the likeliest first."""

    def rank(joint: int) -> tuple[bool, int, float]:
        reach = float(norm(skeleton.rest[joint] - skeleton.rest[foot]))
        return names.matches(skeleton.names[joint], names.HELPER), len(skeleton.chain_to(joint)), -reach

    if named := _filter_by_name(skeleton, skeleton.subtree(foot)[1:], "toe|ball"):
        return sorted(named, key=rank)
    others = f"heel|ankle|{names.END}|{names.HELPER}"
    plain = [j for j in skeleton.children[foot] if not names.matches(skeleton.names[j], others)]
    return sorted(plain, key=rank)[:1]


def _find_clavicle(skeleton: Skeleton, roles: Roles, side: str) -> Roles:
    """The shoulder role: the first bone between chest and arm that has some length, and else the last."""
    chest = skeleton.common_ancestor(*joint_pair(roles, "upper_arm"))
    line = skeleton.chain_from(chest, roles[f"upper_arm.{side}"])
    lengths = norm(skeleton.offsets[line[1:]])
    if not len(lengths):
        return {}
    long = np.flatnonzero(lengths > LEAST_COLLAR * lengths.sum())
    return {f"shoulder.{side}": line[long[0] if len(long) else -2]}


def _find_fingers(skeleton: Skeleton, hand: int, side: str) -> Roles:
    below = skeleton.subtree(hand)[1:]
    chains = [_filter_by_name(skeleton, below, pattern) for pattern in FINGERS.values()]
    if not any(chains):
        chains = _find_numbered_fingers(skeleton, below)
    found: Roles = {}
    for finger, joints in zip(FINGERS, chains, strict=False):
        if finger != "thumb":
            joints = [j for j in joints if not names.matches(skeleton.names[j], "carpal|inhand|palm")]
        if len(joints) > 1:  # a lone joint stands for the whole hand, not for one finger
            found |= {f"{finger}{n}.{side}": j for n, j in enumerate(_pick_finger_joints(skeleton, joints), 1)}
    return found


def _find_numbered_fingers(skeleton: Skeleton, below: list[int]) -> list[list[int]]:
    """Five finger chains that are numbered from the thumb, as in Biped and MakeHuman, or else none."""
    joints = _filter_by_name(skeleton, below, r"finger\d")
    firsts = sorted((j for j in joints if skeleton.parents[j] not in joints), key=lambda j: skeleton.names[j])
    if len(firsts) != len(FINGERS):
        return []
    return [[j for j in skeleton.subtree(first) if j in joints] for first in firsts]


def _pick_finger_joints(skeleton: Skeleton, joints: list[int]) -> list[int]:
    """A finger's first three joints, without the corrective bones beside them, whose names are longer."""
    line = joints[:1]
    while len(line) < 3 and (onward := [j for j in joints if j in skeleton.subtree(line[-1])[1:]]):
        line.append(min(onward, key=lambda j: (len(skeleton.chain_to(j)), len(skeleton.names[j]))))
    return line


def _find_head(skeleton: Skeleton, roles: Roles) -> int:
    """The head's joint, by name or else by shape. -1 if there is none."""
    carrier = skeleton.common_ancestor(*joint_pair(roles, "upper_arm" if has_arms(roles) else "thigh"))
    if carrier < 0:
        return -1
    searched = skeleton.subtree(carrier if has_arms(roles) else skeleton.chain_to(carrier)[0])
    worn = [j for j in searched if names.matches(skeleton.names[j], names.ACCESSORY)]
    if named := [j for j in _filter_by_name(skeleton, searched, "head") if j not in worn]:
        return min(named, key=lambda j: names.matches(skeleton.names[j], names.HELPER))
    limbs = {j for joint in roles.values() for j in skeleton.chain_to(joint)}
    legs = skeleton.rest[joint_pair(roles, "thigh" if has_arms(roles) else "foot")].mean(axis=0)
    return _find_head_by_shape(skeleton, carrier, legs, {*limbs, *worn})


def _find_head_by_shape(skeleton: Skeleton, chest: int, legs: Array, others: set[int]) -> int:
    """Follows the branch that continues the trunk from the point `legs`, until it forks or ends. -1 with none.

    `others` are joints known to be something else. What hangs back towards the legs, as a cape does, is passed over.
    """

    def find_onward(joint: int) -> list[int]:
        return [j for j in skeleton.children[joint] if j not in others and not _hangs_towards(skeleton, j, legs)]

    def score_along_trunk(joint: int) -> float:
        offset = skeleton.rest[joint] - legs
        return float(norm(offset) - norm(cross(offset, unit(skeleton.rest[chest] - legs))))

    if not (necks := find_onward(chest)):
        return -1
    line = [max(necks, key=score_along_trunk)]
    while len(onward := find_onward(line[-1])) == 1:
        line += onward
    # A last joint a whole skull away from its parent only marks the top of the head.
    steps = norm(skeleton.offsets[line[1:]])
    return line[-2] if len(steps) > 1 and steps[-1] > SKULL * steps[-2] else line[-1]


def _hangs_towards(skeleton: Skeleton, joint: int, legs: Array) -> bool:
    """Whether a bone's tip, and every joint under it, is nearer to the point `legs` than the bone begins."""
    points = np.vstack([skeleton.tips[joint], skeleton.rest[skeleton.subtree(joint)[1:]]])
    return bool(norm(points - legs).max() < norm(skeleton.rest[joint] - legs))


def has_arms(roles: Roles) -> bool:
    return "upper_arm.L" in roles


def joint_pair(roles: Roles, part: str) -> list[int]:
    """The left and the right joint of a part such as "thigh". A body that lacks the part gives an empty list."""
    return [roles[f"{part}.{side}"] for side in SIDES if f"{part}.{side}" in roles]


def limb_joints(roles: Roles, parts: tuple[str, ...], side: str) -> list[int]:
    """The three joints of LEG or ARM on one side."""
    return [roles[f"{part}.{side}"] for part in parts]


def find_chest(skeleton: Skeleton, roles: Roles) -> int:
    """The joint that carries the arms. With no arms it is the one under the neck, and with no head the pelvis."""
    if has_arms(roles):
        return skeleton.common_ancestor(*joint_pair(roles, "upper_arm"))
    pelvis = skeleton.common_ancestor(*joint_pair(roles, "thigh"))
    if "head" not in roles or skeleton.common_ancestor(pelvis, roles["head"]) < 0:
        return pelvis
    trunk = [j for j in skeleton.chain_to(roles["head"])[:-1] if not names.matches(skeleton.names[j], "neck")]
    return trunk[-1] if trunk else pelvis


def find_mirror_joints(skeleton: Skeleton, roles: Roles) -> Array:
    """Each joint's twin on the other side, or itself, for a skeleton that rests facing +X."""
    twin = np.arange(len(skeleton))
    for role, joint in roles.items():
        if role.endswith(".L") and (other := roles.get(role[:-1] + "R")) is not None:
            twin[[joint, other]] = other, joint
    for part in ("foot", "hand") if has_arms(roles) else ("foot",):
        left, right = (skeleton.chain_to(end)[::-1] for end in joint_pair(roles, part))
        for a, b in zip(left, right, strict=False):
            if twin[a] == a and twin[b] == b:
                twin[[a, b]] = b, a
    for joint, parent in enumerate(skeleton.parents):
        if twin[joint] != joint or parent < 0:
            continue
        if unpaired := [j for j in skeleton.children[twin[parent]] if twin[j] == j]:
            other = _find_mirror_joint(skeleton, joint, unpaired)
            twin[[joint, other]] = other, joint
    return twin


def _find_mirror_joint(skeleton: Skeleton, joint: int, candidates: list[int]) -> int:
    """The candidate that is the joint's twin on the other side: by name if that tells, and else by place."""

    def measure_error(other: int) -> float:
        return sum(float(norm(ends[other] * [1, -1, 1] - ends[joint])) for ends in (skeleton.rest, skeleton.tips))

    name = skeleton.names[joint]
    others = [j for j in candidates if j != joint] if names.find_side(name) else []
    namesakes = [j for j in others if names.find_stem(skeleton.names[j]) == names.find_stem(name)]
    return min(namesakes or candidates, key=measure_error)
