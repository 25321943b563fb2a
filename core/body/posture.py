"""The stance of an actor's trunk and head, found so that a stoop in its clips is not taken for the way that it stands.

Rotations are measured from the stance, so whatever lean the stance has is lost to every character.
"""

from itertools import permutations, product

import numpy as np

from ..arrays import Array, X, Y, Z, cross, dot, norm, unit
from ..motion import quat
from ..motion.skeleton import Motion, Skeleton
from . import stance as stances
from .anatomy import LEG, SIDES, Roles, find_chest, has_arms, joint_pair, limb_joints

ALONG_AXIS = np.cos(np.radians(5))  # between a bone and an axis of its joint
DEEPEST_STOOP = np.cos(np.radians(50))  # a trunk that is usually further from upright is built so
EXACT_MIRROR = 0.002  # of a leg's length: a skeleton whose sides differ more was measured on an actor
SQUARE_GIRDLE = np.radians(20)  # a collar or hip bone that is usually further from square is built at a slant
WORST_HEAD = np.radians(20)  # by which a measured rest pose has the head or the neck askew

# Telling the frames in which an actor is on their feet, and does not crouch, crawl or lie.
HIGH_HIPS = 0.6  # of a leg's length over the ankles, in a body that is on its feet
UPRIGHT_TRUNK = 0.7  # the cosine between it and the vertical, likewise
MOSTLY = 0.75  # of the frames
TO_BALL = unit(X - 0.4 * Z)  # from the ankle, in a foot that is flat

_SIGNED_AXES = [
    np.eye(3)[list(order)] * signs for order in permutations(range(3)) for signs in product((1, -1), repeat=3)
]
QUARTER_TURNS = quat.from_matrix(np.array([axes for axes in _SIGNED_AXES if np.linalg.det(axes) > 0]))


def pick_standing_frames(skeleton: Skeleton, roles: Roles, sample: Motion) -> Motion | None:
    """Frames from which to find the stance of a body on two legs. None if its rest pose is the better guide."""
    if not has_arms(roles):
        return sample
    hips, ankles = (stances.midpoint(sample.positions, roles, part) for part in ("thigh", "foot"))
    trunk = unit(stances.shoulders(sample.positions, roles) - hips)
    is_high = (hips - ankles)[:, 2] > HIGH_HIPS * stances.measure_leg_length(sample.positions, roles)
    on_feet = is_high & (trunk[:, 2] > UPRIGHT_TRUNK)
    if on_feet.mean() >= MOSTLY:
        return sample
    if on_feet.sum() >= stances.FEWEST_FRAMES:
        return sample[on_feet]
    return None if stances.rests_on_two_legs(skeleton, roles) else _pose_upright(skeleton, roles, sample, trunk)


def _pose_upright(skeleton: Skeleton, roles: Roles, sample: Motion, trunk: Array) -> Motion:
    """Each frame with its trunk and head upright, its legs straight down and its feet flat."""
    facing = quat.look_rotation(cross(stances.find_left_vector(sample.positions, roles), trunk), trunk)
    rotations = quat.multiply(quat.inverse(facing)[:, None], sample.rotations)

    def aim(joint: int, end: Array, direction: Array) -> None:
        skeleton.aim(rotations, joint, end - skeleton.rest[joint], direction)

    for side in SIDES:
        hip, knee, ankle = limb_joints(roles, LEG, side)
        toe = roles.get(f"toe.{side}")
        aim(hip, skeleton.rest[knee], -Z)
        aim(knee, skeleton.rest[ankle], -Z)
        aim(ankle, skeleton.tips[ankle] if toe is None else skeleton.rest[toe], TO_BALL)
        if toe is not None:
            aim(toe, skeleton.tips[toe], X)
    if "head" in roles:
        aim(roles["head"], skeleton.tips[roles["head"]], Z)
    return Motion(skeleton.positions(rotations), rotations)


def straighten_posture(skeleton: Skeleton, roles: Roles, stance: Array, plain: Motion) -> Array:
    """The stance of a body on two legs, with its trunk upright and its head level.

    The skeleton's build decides wherever it can. Elsewhere the head is as in `plain`, which is upright motion.
    """
    usual = stances.find_usual_pose(roles, plain)
    if stances.rests_on_two_legs(skeleton, roles):
        if _is_exactly_symmetric(skeleton, roles, stance):
            return stance
        return _level_head(skeleton, roles, stance, usual, WORST_HEAD)
    if not _is_person(skeleton.with_rest_pose(stance), roles):
        return stance
    if (squared := _square_trunk(skeleton, roles, stance)) is not None:
        return _slope_neck(skeleton, roles, stance, squared)
    return _level_head(skeleton, roles, _raise_trunk(skeleton, roles, stance), usual, np.pi)


def _is_exactly_symmetric(skeleton: Skeleton, roles: Roles, stance: Array) -> bool:
    """Whether one side mirrors the other exactly. Such a rest pose was made to look straight ahead."""
    standing = skeleton.with_rest_pose(stance).rest
    limbs = [joint_pair(roles, part) for part in ("thigh", "shin", "foot", "upper_arm") if joint_pair(roles, part)]
    askew = np.abs([standing[left] - standing[right] for left, right in limbs])[:, [0, 2]].max()
    return bool(askew < EXACT_MIRROR * stances.measure_leg_length(standing, roles))


def _is_person(standing: Skeleton, roles: Roles) -> bool:
    upright = _find_trunk_direction(standing, roles)[2] > DEEPEST_STOOP
    return bool(has_arms(roles) and upright and not stances.has_crouched_legs(standing, roles))


def _find_trunk_direction(standing: Skeleton, roles: Roles) -> Array:
    """The direction from the hips to the shoulders."""
    return unit(stances.shoulders(standing.rest, roles) - stances.midpoint(standing.rest, roles, "thigh"))


def _list_trunk_joints(skeleton: Skeleton, roles: Roles) -> list[int]:
    """The joints between the limbs and up to the head, parents first."""
    top = skeleton.common_ancestor(skeleton.common_ancestor(*joint_pair(roles, "thigh")), find_chest(skeleton, roles))
    limbs = joint_pair(roles, "thigh") + joint_pair(roles, "upper_arm")
    ends = [skeleton.parents[limb] for limb in limbs] + [roles.get("head", top)]
    return [joint for joint in skeleton.subtree(top) if any(joint in skeleton.chain_to(end) for end in ends)]


def _square_trunk(skeleton: Skeleton, roles: Roles, stance: Array) -> Array | None:
    """The stance with whole quarter turns between the joints of the trunk. None if the skeleton is not built so.

    Many zero poses lay every bone along an axis of its joint. A straight body then has no other angles.
    """
    joints = _list_trunk_joints(skeleton, roles)
    bones = [skeleton.offsets[joint] for joint in joints[1:] if len(skeleton.children[skeleton.parents[joint]]) == 1]
    if not bones or (np.abs(bones).max(axis=1) < ALONG_AXIS * norm(np.array(bones))).any():
        return None
    squared, spine = stance.copy(), skeleton.chain_to(roles.get("head", find_chest(skeleton, roles)))
    squared[joints[0]] = _snap_to_quarter_turn(stance[joints[0]])
    for joint in joints[1:]:
        parent = skeleton.parents[joint]
        local = quat.relative(stance[parent], stance[joint])
        square = _snap_to_quarter_turn(local)
        is_square = joint in spine or quat.angle(local, square) < SQUARE_GIRDLE
        squared[joint] = quat.multiply(squared[parent], square if is_square else local)
    standing = skeleton.with_rest_pose(squared)
    across = unit(stances.find_left_vector(standing.rest, roles))
    if _find_trunk_direction(standing, roles)[2] < stances.UPRIGHT or dot(across, Y) < ALONG_AXIS:
        return None
    return _carry_children(skeleton, roles, stance, squared, joints)


def _snap_to_quarter_turn(rotation: Array) -> Array:
    return QUARTER_TURNS[quat.angle(rotation, QUARTER_TURNS).argmin()]


def _slope_neck(skeleton: Skeleton, roles: Roles, usual: Array, squared: Array) -> Array:
    """The `squared` stance, in which the neck has its built slope: what the bends of chest and head do not explain."""
    if "head" not in roles:
        return squared
    chest, head, sloped = find_chest(skeleton, roles), roles["head"], squared.copy()
    neck = skeleton.chain_from(chest, head)[:-1]
    bend = quat.mean(quat.delta(squared[[chest, head]], usual[[chest, head]]))
    sloped[neck] = quat.relative(bend, usual[neck])
    return sloped


def _raise_trunk(skeleton: Skeleton, roles: Roles, stance: Array) -> Array:
    """The stance with its trunk pitched as a whole, so that the shoulders are over the hips."""
    joints, raised = _list_trunk_joints(skeleton, roles), stance.copy()
    lean = _find_trunk_direction(skeleton.with_rest_pose(stance), roles) * [1, 0, 1]
    raised[joints] = quat.multiply(quat.swing(lean, Z), stance[joints])
    return _carry_children(skeleton, roles, stance, raised, joints)


def _carry_children(skeleton: Skeleton, roles: Roles, before: Array, after: Array, turned: list[int]) -> Array:
    """The stance `after`, with whatever hangs from the `turned` joints turned along. The limbs keep their aim."""
    after, limbs = after.copy(), joint_pair(roles, "thigh") + joint_pair(roles, "upper_arm")
    followers = set(skeleton.subtree(turned[0])).difference(turned, *map(skeleton.subtree, limbs))
    for joint in sorted(followers):
        parent = skeleton.parents[joint]
        after[joint] = quat.multiply(quat.delta(before[parent], after[parent]), before[joint])
    return after


def _level_head(skeleton: Skeleton, roles: Roles, stance: Array, usual: Array, most: float) -> Array:
    """The stance with the neck and the head turned towards their `usual` rotations, each by at most this angle."""
    if "head" not in roles:
        return stance
    level = stance.copy()
    for joint in skeleton.chain_from(find_chest(skeleton, roles), roles["head"]):
        share = most / np.maximum(quat.angle(stance[joint], usual[joint]), most)
        skeleton.turn_subtree(level, joint, quat.delta(level[joint], quat.slerp(stance[joint], usual[joint], share)))
    return level
