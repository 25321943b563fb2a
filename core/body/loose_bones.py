"""Bones that belong to a limb but do not hang from it, as exported control rigs leave them."""

from dataclasses import replace

import numpy as np

from ..arrays import TINY, dot, norm, unit
from ..motion.skeleton import Skeleton
from . import names
from .anatomy import ARM, LEG, SIDES, Roles, limb_joints
from .limbs import END_NAMES, MIDDLE_NAMES, TOP_NAMES

AT_TIP = 0.05  # of a thigh's length: how near the shin's tip a loose foot is
NAMED_SHIN = 2.5  # likewise: how far from the knee one that is named so may be
FOLDED = np.cos(np.radians(110))  # the furthest that a knee or an elbow is bent in a rest pose
IN_LINE = np.cos(np.radians(25))  # with the thigh, as seen from the knee: one that neither name nor tip tells
SHIN_LENGTHS = (0.5, 2)  # times the bone above it, for one whose name says nothing
LEAST_SHIN = 0.12  # of the skeleton's greatest extent, likewise
ON_JOINT = 0.02  # of a limb's length: how near a joint a bone that stands for it is
# Unreal's markers, which an engine expects on these parts wherever they rest.
MARKERS = {
    "ik_foot_l": "foot.L",
    "ik_foot_r": "foot.R",
    "ik_hand_l": "hand.L",
    "ik_hand_r": "hand.R",
    "ik_hand_gun": "hand.R",
}


def attach_loose_ends(skeleton: Skeleton) -> Skeleton:
    """The skeleton with each foot or hand that hangs from the root or a control hung from its shin or forearm."""
    for stump in range(len(skeleton)):
        if _is_stump(skeleton, stump) and (end := _find_loose_end(skeleton, stump)) is not None:
            parents = list(skeleton.parents)
            parents[end] = stump
            skeleton = replace(skeleton, parents=tuple(parents))
    return skeleton


def _is_stump(skeleton: Skeleton, joint: int) -> bool:
    """Whether the joint is a shin or a forearm with nothing on its end."""
    name, parent = skeleton.names[joint], skeleton.parents[joint]
    if parent < 0 or names.matches(name, f"{names.HELPER}|{names.END}|{TOP_NAMES}|{END_NAMES}"):
        return False
    if _has_name_matching(skeleton, skeleton.chain_to(parent), f"{MIDDLE_NAMES}|{END_NAMES}"):
        return False
    if _has_name_matching(skeleton, skeleton.subtree(parent), END_NAMES):
        return False
    is_under_thigh = _has_name_matching(skeleton, skeleton.chain_to(parent), TOP_NAMES)
    pattern = f"{MIDDLE_NAMES}|leg" if is_under_thigh else MIDDLE_NAMES
    return names.matches(name, pattern) or _is_bare_second_bone(skeleton, joint)


def _has_name_matching(skeleton: Skeleton, joints: list[int], pattern: str) -> bool:
    own = (skeleton.names[joint] for joint in joints)
    return any(names.matches(name, pattern) and not names.matches(name, names.HELPER) for name in own)


def _is_bare_second_bone(skeleton: Skeleton, joint: int) -> bool:
    """Whether the joint begins the second of two long bones, with at most a few helpers along it."""
    length, above = norm(skeleton.tips[joint] - skeleton.rest[joint]), norm(skeleton.offsets[joint])
    least, most = SHIN_LENGTHS
    if length < LEAST_SHIN * np.ptp(skeleton.rest, axis=0).max() or not least * above < length < most * above:
        return False
    below = [each for each in skeleton.subtree(joint)[1:] if not names.matches(skeleton.names[each], names.END)]
    is_taken = (norm(skeleton.rest[below] - skeleton.tips[joint]) < AT_TIP * length).any()
    return not is_taken and not any(skeleton.children[each] for each in below)


def _find_loose_end(skeleton: Skeleton, stump: int) -> int | None:
    """A stump's loose foot or hand: the bone that is named so, else one at its tip, else one where the limb leads.

    A file such as glTF stores no tips, so its importer invents one for a bone with no child.
    """
    name, parent = skeleton.names[stump], skeleton.parents[stump]
    limb = {*skeleton.chain_to(stump), *skeleton.subtree(parent)}
    thigh = max(_measure_thigh(skeleton, stump), TINY)
    shins = skeleton.rest - skeleton.rest[stump]
    spans, gaps = norm(shins) / thigh, norm(skeleton.rest - skeleton.tips[stump]) / thigh
    straightness = dot(unit(shins), unit(skeleton.offsets[stump]))

    def is_free(joint: int) -> bool:
        on_limb = _has_name_matching(skeleton, skeleton.chain_to(joint), MIDDLE_NAMES)
        return joint not in limb and not on_limb and not _is_on_long_bone(skeleton, joint)

    def is_named(joint: int) -> bool:
        other = skeleton.names[joint]
        is_its_own = names.find_side(other) == names.find_side(name) and straightness[joint] > FOLDED
        return is_its_own and _has_name_matching(skeleton, [joint], END_NAMES) and not names.matches(other, names.END)

    def is_led_to(joint: int) -> bool:
        least, most = SHIN_LENGTHS
        is_small = np.ptp(skeleton.rest[skeleton.subtree(joint)], axis=0).max() < thigh
        is_loose = skeleton.parents[joint] in (-1, *skeleton.chain_to(parent)[:-1])
        return bool(least < spans[joint] < most and straightness[joint] > IN_LINE and is_small and is_loose)

    near = [j for j in np.argsort(-straightness, kind="stable").tolist() if spans[j] < NAMED_SHIN and is_free(j)]
    by_gap = sorted(near, key=lambda joint: gaps[joint])
    named = [joint for joint in by_gap if is_named(joint)]
    at_tip = [joint for joint in by_gap if gaps[joint] < AT_TIP]
    led_to = [joint for joint in near if is_led_to(joint)]
    return next((joint for joint in named or at_tip or led_to if skeleton.parents[joint] not in named), None)


def _measure_thigh(skeleton: Skeleton, shin: int) -> float:
    """The length of the thigh above a shin, from the thigh's first piece if that is named."""
    thighs = [joint for joint in skeleton.chain_to(shin) if names.matches(skeleton.names[joint], TOP_NAMES)]
    return float(norm(skeleton.rest[shin] - skeleton.rest[thighs[0] if thighs else skeleton.parents[shin]]))


def _is_on_long_bone(skeleton: Skeleton, joint: int) -> bool:
    """Whether the joint is the end of a limb of its own, which lies beside the stump's."""
    line = skeleton.chain_to(joint)[-3:]
    lengths = norm(skeleton.offsets[line[1:]])
    return len(line) == 3 and bool((norm(skeleton.tips[line[:2]] - skeleton.rest[line[1:]]) < AT_TIP * lengths).all())


def find_proxy_joints(skeleton: Skeleton, roles: Roles) -> dict[int, int]:
    """Each joint outside the limbs that stands for a limb's joint, as an IK target does, with that joint."""
    body = {joint for each in roles.values() for joint in skeleton.chain_to(each)}
    limbs = [limb_joints(roles, each, side) for each in (LEG, ARM) for side in SIDES if f"{each[0]}.{side}" in roles]
    body |= {joint for top, _, _ in limbs for joint in skeleton.subtree(top)}
    found = {}
    for limb in limbs:
        near = ON_JOINT * norm(np.diff(skeleton.rest[limb], axis=0)).sum()
        tops, middles, ends = (
            set(np.flatnonzero(norm(skeleton.rest - skeleton.rest[joint]) < near).tolist()) - body for joint in limb
        )
        for end in ends:
            found[end] = limb[2]
            # A skirt or a shoulder pad may begin on a joint too, so the upper two count only in a whole limb.
            line = set(skeleton.chain_to(end))
            if tops & line and middles & line:
                found |= dict.fromkeys(tops & line, limb[0]) | dict.fromkeys(middles & line, limb[1])
    for joint, name in enumerate(skeleton.names):
        if joint not in body and MARKERS.get(name.lower()) in roles:
            found[joint] = roles[MARKERS[name.lower()]]
    return found
