"""Finds which joint plays which part, from the skeleton's shape with its names as evidence."""

from collections.abc import Mapping
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np

from ..arrays import Array, cross, dot, norm, unit
from ..errors import StridepathError
from ..motion.skeleton import Skeleton
from . import names

Roles = dict[str, int]

SIDES = ("L", "R")
LEG = ("thigh", "shin", "foot")
ARM = ("upper_arm", "forearm", "hand")
FINGERS = {"thumb": "thumb", "index": "index", "middle": "mid", "ring": "ring", "pinky": "pinky|little"}
REQUIRED = tuple(f"{part}.{side}" for part in LEG + ARM for side in SIDES)
OPTIONAL = ("head", *(f"{part}.{side}" for part in ("toe", "shoulder") for side in SIDES))
FINGER_ROLES = tuple(f"{finger}{n}.{side}" for side in SIDES for finger in FINGERS for n in (1, 2, 3))
ROLES = REQUIRED + OPTIONAL + FINGER_ROLES

_LEG_NAMES = ("thigh|upleg|upperleg|legupper|femur", "shin|calf|knee|lowerleg|leglower|tibia", "foot|ankle")
_ARM_NAMES = ("upperarm|armupper|shldr|humerus", "forearm|lowerarm|armlower|elbow|radius", "hand|wrist")
_NOT_LIMB = "hair|skirt|tail|cape|cloak|coat|wing|pole|target|control|ctrl|^mch|^ik|ik$|thumb|index|pinky"
_TWIST = "twist|roll"
_END = "end$|nub$|tip$"

LIKELIEST_LIMBS = 60  # only these are tried in pairs
FITTING_NAME = 1.6  # multiplies a limb's score, for each of its names that a limb's joint has
ODD_NAME = 0.1  # and for a name such as "tail"
MIRROR_TOLERANCE = 0.2  # the share by which a bone and its mirror image may differ in length
SHORTEST_LIMBS = 0.3  # of the length of the likeliest pair: the least for the other pair
HALVES_TOLERANCE = 0.12  # of a half's length: how far the two halves of one bone may differ
UPRIGHT_TRUNK = 0.6  # the cosine between trunk and legs, below which a body is on all fours
TIP_TRUST = 0.2  # the weight of a foot bone's tip beside a toe's, since importers invent tips
SKULL = 1.5  # times the neck bone before it


class _Limb(NamedTuple):
    joints: tuple[int, int, int]
    lengths: tuple[float, float]
    score: float
    side: str
    leg_words: int  # how many of its names say "leg", less those that say "arm"


def find_roles(skeleton: Skeleton, pose: Array, chosen: Mapping[str, str] | None = None, owner: str = "") -> Roles:
    """Joint indices by role. `pose` is (joints, 3) of any real pose; `chosen` names override the guess."""
    roles = guess_roles(skeleton, pose)
    for role, name in (chosen or {}).items():
        if role not in ROLES:
            raise StridepathError(f"The bone map of {owner} has an unknown part {role!r}")
        if name and name not in skeleton.names:
            raise StridepathError(f"The bone map gives {name!r} as {describe(role)}, but {owner} has no such bone")
        roles.pop(role, None)
        if name:
            roles[role] = skeleton.names.index(name)
    _check(skeleton, roles, owner)
    return roles


def describe(role: str) -> str:
    part, _, side = role.partition(".")
    return {"L": "the left ", "R": "the right ", "": "the "}[side] + part.replace("_", " ")


def _check(skeleton: Skeleton, roles: Roles, owner: str) -> None:
    if any(role not in roles for role in REQUIRED):
        raise StridepathError(
            f"{owner}: no bone was found for {describe(_most_missed(skeleton, roles))}. "
            "Add it, or name it in the bone map"
        )
    for parts in (LEG, ARM):
        for side in SIDES:
            for upper, lower in pairwise(f"{part}.{side}" for part in parts):
                a, b = roles[upper], roles[lower]
                if a not in skeleton.lineage(b) or norm(skeleton.rest[a] - skeleton.rest[b]) == 0:
                    raise StridepathError(
                        f"{owner}: {describe(lower)} must hang from {describe(upper)}. Correct the bone map"
                    )
    if len({roles[role] for role in REQUIRED}) < len(REQUIRED):
        raise StridepathError(f"{owner}: one bone is given for two parts. Correct the bone map")
    if any(skeleton.fork(roles["thigh.L"], roles[role]) < 0 for role in REQUIRED):
        raise StridepathError(f"{owner}: the legs and arms do not hang from one hip bone. Parent them to it")


def _most_missed(skeleton: Skeleton, roles: Roles) -> str:
    """Limbs are found in pairs, so name the part that the names show to be absent on one side only."""
    missing = [role for role in REQUIRED if role not in roles]
    patterns = dict(zip(LEG + ARM, _LEG_NAMES + _ARM_NAMES, strict=True))
    for role in missing:
        part, side = role.split(".")
        sides = {names.side(name) for name in skeleton.names if names.says(name, patterns[part])}
        if side not in sides and sides & set(SIDES):
            return role
    return missing[0]


def guess_roles(skeleton: Skeleton, pose: Array) -> Roles:
    """Whatever parts can be found, unchecked."""
    pairs = _pairs(skeleton)
    if not pairs:
        return {}
    first = pairs[0]
    used = {j for limb in first for j in skeleton.branch(limb.joints[0])}
    others = [pair for pair in pairs if not any(used & set(limb.joints) for limb in pair)]
    others = [pair for pair in others if sum(pair[0].lengths) > SHORTEST_LIMBS * sum(first[0].lengths)]
    if not others:
        return _limb_roles(LEG if first[0].leg_words >= 0 else ARM, sorted(first, key=lambda limb: limb.side))

    def legness(pair: tuple[_Limb, _Limb]) -> tuple[int, int, float]:
        depth = len(skeleton.lineage(skeleton.fork(pair[0].joints[0], pair[1].joints[0])))
        return int(np.sign(pair[0].leg_words)), -depth, sum(pair[0].lengths)

    arms, legs = sorted([first, others[0]], key=legness)
    left = _leftward(skeleton, pose, legs, arms)
    roles: Roles = {}
    for parts, (a, b) in ((LEG, legs), (ARM, arms)):
        a_is_left = a.side == "L" if a.side else dot(pose[a.joints[0]] - pose[b.joints[0]], left) > 0
        roles |= _limb_roles(parts, [a, b] if a_is_left else [b, a])
    return roles | _extremities(skeleton, roles)


def _limb_roles(parts: tuple[str, ...], pair: list[_Limb]) -> Roles:
    return {
        f"{part}.{side}": limb.joints[n] for side, limb in zip(SIDES, pair, strict=True) for n, part in enumerate(parts)
    }


def _pairs(skeleton: Skeleton) -> list[tuple[_Limb, _Limb]]:
    """Limbs that could be each other's mirror image, the likeliest first."""
    likeliest = sorted(_limbs(skeleton), key=lambda limb: -limb.score)[:LIKELIEST_LIMBS]
    found = [(a, b) for a, b in combinations(likeliest, 2) if _could_mirror(skeleton, a, b)]
    return sorted(found, key=lambda pair: -min(pair[0].score, pair[1].score))


def _could_mirror(skeleton: Skeleton, a: _Limb, b: _Limb) -> bool:
    line_a, line_b = skeleton.lineage(a.joints[2]), skeleton.lineage(b.joints[2])
    apart = a.joints[0] not in line_b and b.joints[0] not in line_a
    alike = len(line_a) == len(line_b) and np.allclose(a.lengths, b.lengths, rtol=MIRROR_TOLERANCE, atol=0)
    names_agree = a.side + b.side in ("", "LR", "RL") and a.leg_words == b.leg_words
    return apart and alike and names_agree


def _limbs(skeleton: Skeleton) -> list[_Limb]:
    """Every two bones in a row, passing over twist bones."""
    found = []
    for end in range(len(skeleton)):
        line = [j for j in skeleton.lineage(end) if not names.says(skeleton.names[j], _TWIST)]
        if len(line) < 3 or line[-1] != end:
            continue
        found.append(_scored(skeleton, line[-3:]))
        if _is_halved(skeleton.rest[line[-5:]]):
            found.append(_scored(skeleton, line[-5::2]))
    return [limb for limb in found if limb.score > 0]


def _scored(skeleton: Skeleton, joints: list[int]) -> _Limb:
    """Long limbs with fitting names score highest."""
    top, middle, end = joints
    labels = [skeleton.names[joint] for joint in joints]
    upper, lower = norm(np.diff(skeleton.rest[joints], axis=0)).tolist()
    leg_words = sum(map(names.says, labels, _LEG_NAMES))
    arm_words = sum(map(names.says, labels, _ARM_NAMES))
    score = upper * lower * FITTING_NAME ** max(leg_words, arm_words)
    if any(names.says(label, _NOT_LIMB) for label in labels):
        score *= ODD_NAME
    return _Limb((top, middle, end), (upper, lower), score, names.side(labels[1]), leg_words - arm_words)


def _is_halved(points: Array) -> bool:
    """Whether five points are two straight bones, each cut in the middle."""
    if len(points) < 5:
        return False
    steps = np.diff(points, axis=0)
    return bool((norm(steps[::2] - steps[1::2]) < HALVES_TOLERANCE * norm(steps[::2])).all())


def _leftward(skeleton: Skeleton, pose: Array, legs: tuple[_Limb, _Limb], arms: tuple[_Limb, _Limb]) -> Array:
    """A direction to the body's left: toes and knees point forward, and so does a four-legged trunk."""
    hip, knee, ankle = (pose[[limb.joints[n] for limb in legs]].mean(axis=0) for n in range(3))
    trunk = pose[[limb.joints[0] for limb in arms]].mean(axis=0) - hip
    up = unit(hip - ankle)
    if dot(unit(trunk), up) < UPRIGHT_TRUNK:
        return cross(up, trunk)
    toes = [j for limb in legs for j in skeleton.branch(limb.joints[2])[1:]]
    tips = np.mean([skeleton.tips[limb.joints[2]] - skeleton.rest[limb.joints[2]] for limb in legs], axis=0)
    foot = pose[toes].mean(axis=0) - ankle if toes else TIP_TRUST * tips
    return cross(up, foot + knee - (hip + ankle) / 2)


def _extremities(skeleton: Skeleton, roles: Roles) -> Roles:
    found: Roles = {}
    chest = skeleton.fork(*pair(roles, "upper_arm"))
    for side in SIDES:
        if toes := _toes(skeleton, roles[f"foot.{side}"]):
            found[f"toe.{side}"] = toes[0]
        above_arm = skeleton.parents[roles[f"upper_arm.{side}"]]
        if above_arm != chest:
            found[f"shoulder.{side}"] = above_arm
        found |= _fingers(skeleton, roles[f"hand.{side}"], side)
    if chest >= 0 and (head := _head(skeleton, roles, chest)) >= 0:
        found["head"] = head
    return found


def _named(skeleton: Skeleton, joints: list[int], pattern: str) -> list[int]:
    return [j for j in joints if names.says(skeleton.names[j], pattern) and not names.says(skeleton.names[j], _END)]


def _toes(skeleton: Skeleton, foot: int) -> list[int]:
    """The joints that could be the toe, the likeliest first."""
    if named := _named(skeleton, skeleton.branch(foot)[1:], "toe|ball"):
        return named
    plain = [j for j in skeleton.children[foot] if not names.says(skeleton.names[j], f"heel|{_END}")]
    return sorted(plain, key=lambda j: -norm(skeleton.offsets[j]))


def _fingers(skeleton: Skeleton, hand: int, side: str) -> Roles:
    found: Roles = {}
    for finger, pattern in FINGERS.items():
        joints = _named(skeleton, skeleton.branch(hand)[1:], pattern)
        if finger != "thumb":
            joints = [j for j in joints if not names.says(skeleton.names[j], "carpal|inhand|palm")]
        if len(joints) > 1:  # a lone joint stands for the whole hand, not for one finger
            found |= {f"{finger}{n}.{side}": j for n, j in enumerate(joints[:3], 1)}
    return found


def _head(skeleton: Skeleton, roles: Roles, chest: int) -> int:
    """-1 if there is none."""
    if named := _named(skeleton, skeleton.branch(chest), "head"):
        return named[0]
    limbs = {j for role in REQUIRED for j in skeleton.lineage(roles[role])}
    necks = [skeleton.branch(j) for j in skeleton.children[chest] if j not in limbs]
    return _head_by_shape(skeleton, necks, roles)


def _head_by_shape(skeleton: Skeleton, necks: list[list[int]], roles: Roles) -> int:
    """Of the branches on the chest, the one that leads away from the hips, followed until it forks or ends."""
    if not necks:
        return -1
    hips = skeleton.rest[roles["thigh.L"]]
    line = [max(necks, key=lambda branch: norm(skeleton.rest[branch[0]] - hips))[0]]
    while len(skeleton.children[line[-1]]) == 1:
        line += skeleton.children[line[-1]]
    # A last joint a whole skull away from its parent only marks the top of the head.
    steps = norm(skeleton.offsets[line[1:]])
    return line[-2] if len(steps) > 1 and steps[-1] > SKULL * steps[-2] else line[-1]


def pair(roles: Roles, part: str) -> list[int]:
    """The left and the right `part`."""
    return [roles[f"{part}.{side}"] for side in SIDES]


def mirror_joints(skeleton: Skeleton, roles: Roles) -> Array:
    """Each joint's twin on the other side, or itself, for a skeleton that rests facing +X."""
    twin = np.arange(len(skeleton))
    for role, joint in roles.items():
        if role.endswith(".L") and (other := roles.get(role[:-1] + "R")) is not None:
            twin[[joint, other]] = other, joint
    for part in ("foot", "hand"):
        left, right = (skeleton.lineage(end)[::-1] for end in pair(roles, part))
        for a, b in zip(left, right, strict=False):
            if twin[a] == a and twin[b] == b:
                twin[[a, b]] = b, a
    for joint, parent in enumerate(skeleton.parents):
        if twin[joint] != joint or parent < 0:
            continue
        if unpaired := [j for j in skeleton.children[twin[parent]] if twin[j] == j]:
            other = _mirror_image(skeleton, joint, unpaired)
            twin[[joint, other]] = other, joint
    return twin


def _mirror_image(skeleton: Skeleton, joint: int, candidates: list[int]) -> int:
    """By name if that tells, and else by place."""

    def misfit(other: int) -> float:
        return sum(float(norm(ends[other] * [1, -1, 1] - ends[joint])) for ends in (skeleton.rest, skeleton.tips))

    name = skeleton.names[joint]
    namesakes = []
    if names.side(name):
        namesakes = [j for j in candidates if j != joint and names.stem(skeleton.names[j]) == names.stem(name)]
    return min(namesakes or candidates, key=misfit)
