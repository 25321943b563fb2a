"""Finds a skeleton's pairs of limbs: by their names where those are plain, and else by their shape."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ..arrays import Array, dot, norm, unit
from ..motion.skeleton import Skeleton
from . import names

# Patterns for the top, middle and end of a limb.
LEG_NAMES = ("thigh|upleg|upperleg|legupper|femur", "shin|calf|knee|lowerleg|leglower|lowleg|tibia", "foot|ankle")
ARM_NAMES = ("upperarm|armupper|uparm|shldr|humerus", "forearm|lowerarm|armlower|lowarm|elbow|radius", "hand|wrist")
TOP_NAMES, MIDDLE_NAMES, END_NAMES = (f"{leg}|{arm}" for leg, arm in zip(LEG_NAMES, ARM_NAMES, strict=True))
_FRONT = "front|foreleg|forefoot"
_NOT_LIMB = f"{names.ACCESSORY}|skirt|coat|^ear|breast|bust|pole|target|control|ctrl|^mch|^ik|ik$|thumb|index|pinky"

LIKELIEST_LIMBS = 60  # only these are tried in pairs
FITTING_NAME = 1.6  # multiplies a limb's score, for each of its names that a limb's joint has
ODD_NAME = 0.1  # and for a name such as "tail"
BARE_END = 0.9  # and for an end with nothing on it, which may be a helper beside the real one
MOST_UNEVEN = 1.5  # times the length of its mirror image that a bone with no plain name may be
SHORTEST_LIMBS = 0.3  # of the length of the likeliest pair: the least for the other pair
HALVES_TOLERANCE = 0.04  # of a half's length: how far the two halves of one bone may differ
# A joint inside a shin that bends more is a hock. One that is named for the shin has more room.
STRAIGHT = np.radians(8)
NAMED_STRAIGHT = np.radians(30)


class LimbCandidate(NamedTuple):
    """Three joints that may be a limb."""

    joints: tuple[int, int, int]
    lengths: tuple[float, float]
    score: float
    side: str
    leg_words: int  # how many of its names say "leg", less those that say "arm" or "front"
    is_odd: bool  # named for something else, such as a wing


Pair = tuple[LimbCandidate, LimbCandidate]


def find_limb_pairs(skeleton: Skeleton, pose: Array) -> list[Pair]:
    """The likeliest pair of limbs and the likeliest beside it, as far as there are any. `pose` is (joints, 3)."""
    named = _find_pairs_by_name(skeleton, pose)
    found = _pick_two_pairs(skeleton, named)
    return found if len(found) == 2 else _pick_two_pairs(skeleton, named + _find_pairs_by_shape(skeleton), len(named))


def _pick_two_pairs(skeleton: Skeleton, pairs: list[Pair], trusted: int | None = None) -> list[Pair]:
    """The first pair, and the next that does not overlap it. Only the first `trusted` pairs are taken at any size."""
    if not pairs:
        return []
    first = pairs[0]
    for n, pair in enumerate(pairs):
        if any(_do_overlap(skeleton, ours, theirs) for ours in first for theirs in pair):
            continue
        if trusted is None or n < trusted or _could_be_limbs(skeleton, pair, first):
            return [first, pair]
    return [first]


def _do_overlap(skeleton: Skeleton, a: LimbCandidate, b: LimbCandidate) -> bool:
    """Whether one hangs from the other or lies along it, as a rig's second set of leg bones does."""
    if a.joints[0] in skeleton.chain_to(b.joints[2]) or b.joints[0] in skeleton.chain_to(a.joints[2]):
        return True
    return bool(norm(skeleton.rest[list(a.joints)] - skeleton.rest[list(b.joints)]).max() < 0.1 * min(a.lengths))


def _could_be_limbs(skeleton: Skeleton, pair: Pair, first: Pair) -> bool:
    """Whether a second pair is limbs, and not the wings, ears or pigtails of a body with no arms."""
    limb = pair[0]
    on_head = any(names.matches(skeleton.names[joint], "head") for joint in skeleton.chain_to(limb.joints[0]))
    if (limb.is_odd or on_head) and not limb.leg_words:
        return False
    return sum(limb.lengths) > SHORTEST_LIMBS * sum(first[0].lengths)


def _find_pairs_by_name(skeleton: Skeleton, pose: Array) -> list[Pair]:
    """Limbs with the same plain names on both sides. Of several sets, that with the shortest names comes first."""
    limbs = [limb for limb in _find_limbs_by_name(skeleton, pose) if limb.score > 0]

    def get_stems(limb: LimbCandidate) -> list[str]:
        return [_find_bare_stem(skeleton.names[joint]) for joint in limb.joints]

    def rank(pair: Pair) -> tuple[bool, int, int]:
        carried = sum(len(skeleton.subtree(limb.joints[2])) for limb in pair)
        return pair[0].is_odd, len("".join(get_stems(pair[0])[:2])), -carried

    pairs = [
        (a, b) for a, b in combinations(limbs, 2) if a.side + b.side in ("LR", "RL") and get_stems(a) == get_stems(b)
    ]
    return sorted(pairs, key=rank)


def _find_limbs_by_name(skeleton: Skeleton, pose: Array) -> Iterator[LimbCandidate]:
    for end, name in enumerate(skeleton.names):
        if not (names.find_side(name) and names.matches(name, END_NAMES)) or names.matches(name, names.HELPER):
            continue
        above = [joint for joint in skeleton.chain_to(end)[:-1] if _is_limb_bone(skeleton.names[joint], name)]
        if any(names.matches(skeleton.names[joint], END_NAMES) for joint in above):
            continue
        if upper := _find_top_and_middle(skeleton, above):
            top, middle = upper
            hock = _find_hock(skeleton, pose, [*above[above.index(middle) :], end])
            yield _score_limb(skeleton, [top, middle, end if hock is None else hock])


def _is_limb_bone(name: str, end: str) -> bool:
    return names.find_side(name) == names.find_side(end) and not names.matches(name, names.TWIST)


def _find_top_and_middle(skeleton: Skeleton, line: list[int]) -> tuple[int, int] | None:
    """A limb's upper two joints, among those above a hand or foot. The first piece of a split bone stands for it."""

    def find_first(pattern: str, start: int = 0) -> int | None:
        return next((n for n in range(start, len(line)) if names.matches(skeleton.names[line[n]], pattern)), None)

    top, middle = find_first(TOP_NAMES), find_first(MIDDLE_NAMES)
    if middle is None and top is not None:
        middle = find_first("(?<!up)(?<!upper)leg(?!upper)", top + 1)  # as in LeftUpLeg, LeftLeg
    if not middle:
        return None
    if top is None or top >= middle:  # it is called Arm, Leg, Shoulder or Hip, as what is above it may be too
        top, stems = middle - 1, [_find_bare_stem(skeleton.names[joint]) for joint in line]
        while top and stems[top] == stems[top - 1]:
            top -= 1
    return line[top], line[middle]


def _find_bare_stem(name: str) -> str:
    """A name's stem without its number. Exporters number a bone's pieces, and its two sides, differently."""
    return names.find_stem(name).rstrip("0123456789")


def _find_hock(skeleton: Skeleton, pose: Array, line: list[int]) -> int | None:
    """The first joint between a limb's middle and its end at which it is really bent."""
    for before, joint, after in zip(line, line[1:], line[2:], strict=False):
        most = NAMED_STRAIGHT if names.matches(skeleton.names[joint], MIDDLE_NAMES) else STRAIGHT
        for points in (skeleton.rest, pose):
            upper, lower = unit(np.diff(points[[before, joint, after]], axis=0))
            if upper.any() and lower.any() and dot(upper, lower) < np.cos(most):
                return joint
    return None


def _find_pairs_by_shape(skeleton: Skeleton) -> list[Pair]:
    """Limbs that could be each other's mirror image, the likeliest first."""
    likeliest = sorted(_find_limbs_by_shape(skeleton), key=lambda limb: -limb.score)[:LIKELIEST_LIMBS]
    found = [(a, b) for a, b in combinations(likeliest, 2) if _could_mirror(skeleton, a, b)]
    return sorted(found, key=lambda pair: -pair[0].score * pair[1].score)


def _could_mirror(skeleton: Skeleton, a: LimbCandidate, b: LimbCandidate) -> bool:
    line_a, line_b = skeleton.chain_to(a.joints[2]), skeleton.chain_to(b.joints[2])
    apart = a.joints[0] not in line_b and b.joints[0] not in line_a
    depths_agree = len(line_a) == len(line_b) and apart and line_a.index(a.joints[0]) == line_b.index(b.joints[0])
    alike = all(max(both) < MOST_UNEVEN * min(both) for both in zip(a.lengths, b.lengths, strict=True))
    names_agree = a.side + b.side in ("", "LR", "RL") and a.leg_words == b.leg_words
    return depths_agree and alike and names_agree


def _find_limbs_by_shape(skeleton: Skeleton) -> list[LimbCandidate]:
    """Every two bones in a row as a candidate limb, passing over twist bones."""
    found = []
    for end in range(len(skeleton)):
        line = [j for j in skeleton.chain_to(end) if not names.matches(skeleton.names[j], names.TWIST)]
        if len(line) < 3 or line[-1] != end:
            continue
        found.append(_score_limb(skeleton, line[-3:]))
        if _is_halved(skeleton.rest[line[-5:]]):
            found.append(_score_limb(skeleton, line[-5::2]))
    return [limb for limb in found if limb.score > 0]


def _score_limb(skeleton: Skeleton, joints: list[int]) -> LimbCandidate:
    """Three joints as a candidate limb. Long limbs with fitting names score highest."""
    top, middle, end = joints
    labels = [skeleton.names[joint] for joint in joints]
    upper, lower = norm(np.diff(skeleton.rest[joints], axis=0)).tolist()
    leg_words = sum(map(names.matches, labels, LEG_NAMES))
    arm_words = sum(map(names.matches, labels, ARM_NAMES))
    if any(names.matches(label, _FRONT) for label in labels):
        leg_words, arm_words = 0, leg_words + arm_words
    is_odd = any(names.matches(label, _NOT_LIMB) for label in labels)
    score = upper * lower * FITTING_NAME ** max(leg_words, arm_words)
    if is_odd or _is_lower_part(skeleton, top, middle):
        score *= ODD_NAME
    if not skeleton.children[end]:
        score *= BARE_END
    side = names.find_side(labels[1])
    return LimbCandidate((top, middle, end), (upper, lower), score, side, leg_words - arm_words, is_odd)


def _is_lower_part(skeleton: Skeleton, top: int, middle: int) -> bool:
    """Whether names show that two bones are only the lower part of a long limb, such as a horse's."""
    *above, own = (names.matches(skeleton.names[joint], TOP_NAMES) for joint in skeleton.chain_to(top))
    return (any(above) and not own) or any(names.matches(skeleton.names[joint], END_NAMES) for joint in (top, middle))


def _is_halved(points: Array) -> bool:
    """Whether five points are two straight bones, each cut in the middle."""
    if len(points) < 5:
        return False
    steps = np.diff(points, axis=0)
    return bool((norm(steps[::2] - steps[1::2]) < HALVES_TOLERANCE * norm(steps[::2])).all())
