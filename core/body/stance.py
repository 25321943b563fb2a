"""The stance: one agreed standing pose for every skeleton, whatever its own rest pose is.

A body in its stance faces +X with its feet flat. On two legs it is a T-pose, knees forward and elbows
back; on four it stands as it usually does. Rotations measured from the stance mean the same on every
skeleton, which is all that mirroring and retargeting need.
"""

import numpy as np

from ..arrays import Array, X, Y, Z, cross, dot, norm, to_xy, unit
from ..motion import quat
from ..motion.skeleton import Motion, Skeleton
from .anatomy import ARM, LEG, SIDES, Roles, pair

UPRIGHT = np.cos(np.radians(12))  # a rest pose that leans less than this is taken as it stands
VISIBLE_BEND = np.sin(np.radians(10))  # a limb that bends less, on average, does not show its hinge
# Cosines.
STRAIGHT_BODY = 0.85  # between trunk and legs, above which a rest pose is on two legs
LEVEL_TRUNK = 0.55  # between trunk and all limbs, below which a body may be on four
HAND_ALONG_ARM = 0.5
FOOT_AHEAD = 0.3
# Shares of a leg's length.
ASYMMETRY = 0.15  # the most by which a joint of a symmetric pose is off its twin's mirror image
LONG_BACK = 0.85
FOOT_LIFT = 0.03  # counts as much against a foot's bearing weight as its usual speed does

TALL_PERCENTILE = 90
TALL_MARGIN = 0.08  # of the greatest height: poses this far under that percentile are tall too
PLANTED_PERCENTILE = 25  # a foot surely bears weight in this many of a hundred frames
FEWEST_FRAMES = 11  # from which to tell how a foot lies


def middle(positions: Array, roles: Roles, part: str) -> Array:
    return positions[..., pair(roles, part), :].mean(axis=-2)


def leftward(positions: Array, roles: Roles) -> Array:
    """Across the hips and shoulders, from right to left."""
    (hip_l, hip_r), (arm_l, arm_r) = pair(roles, "thigh"), pair(roles, "upper_arm")
    return positions[..., hip_l, :] - positions[..., hip_r, :] + positions[..., arm_l, :] - positions[..., arm_r, :]


def headings(positions: Array, roles: Roles) -> Array:
    return np.angle(to_xy(leftward(positions, roles)) * -1j)


def leg_length(positions: Array, roles: Roles) -> float:
    """From hip to knee to ankle."""
    hip, knee, ankle = (positions[..., pair(roles, part), :] for part in LEG)
    return float(np.mean(norm(knee - hip) + norm(ankle - knee)))


def rests_on_two_legs(skeleton: Skeleton, roles: Roles) -> bool:
    """Whether the rest pose is a straight, symmetric body, whichever way it is turned."""
    rest = skeleton.rest
    ankle, hip, shoulder = (middle(rest, roles, part) for part in ("foot", "thigh", "upper_arm"))
    across = unit(leftward(rest, roles))
    spans = np.array([np.subtract(*rest[pair(roles, part)]) for part in LEG + ARM])
    symmetric = norm(spans - dot(spans, across)[:, None] * across).max() < ASYMMETRY * leg_length(rest, roles)
    return bool(symmetric and dot(unit(shoulder - hip), unit(hip - ankle)) > STRAIGHT_BODY)


def on_four_legs(skeleton: Skeleton, roles: Roles, motion: Motion) -> bool:
    if rests_on_two_legs(skeleton, roles):
        return False
    ankle, hip, shoulder, wrist = (middle(motion.positions, roles, p) for p in ("foot", "thigh", "upper_arm", "hand"))
    level = np.median(dot(unit(shoulder - hip), unit(hip - ankle + shoulder - wrist))) < LEVEL_TRUNK
    long_backed = np.median(norm(shoulder - hip)) > LONG_BACK * leg_length(motion.positions, roles)
    return bool(level and long_backed)


def find_stance(skeleton: Skeleton, roles: Roles, motion: Motion | None = None) -> Array:
    """(joints, 4) world rotations that take the rest pose to the stance. `motion` is upright, if given."""
    sample = skeleton.still() if motion is None else motion
    if on_four_legs(skeleton, roles, sample):
        return _usual_pose(roles, sample)
    stance = _upright_rest(skeleton, roles) if rests_on_two_legs(skeleton, roles) else _usual_pose(roles, sample)
    for side, outward in zip(SIDES, (Y, -Y), strict=True):
        foot = skeleton.branch(roles[f"foot.{side}"])
        standing = stance[foot]
        _straighten(skeleton, stance, [roles[f"{part}.{side}"] for part in LEG], -Z, Y, sample)
        _straighten(skeleton, stance, [roles[f"{part}.{side}"] for part in ARM], outward, cross(outward, X), sample)
        stance[foot] = standing
        _point_hand(skeleton, stance, roles, side, outward)
        _level_foot(skeleton, stance, roles, side, motion)
    return stance


def with_level_head(skeleton: Skeleton, roles: Roles, stance: Array, motion: Motion) -> Array:
    """The stance with neck and head as the actor usually holds them. A capture's rest pose is a poor guide to those."""
    if "head" not in roles:
        return stance
    chest = skeleton.fork(*pair(roles, "upper_arm"))
    neck = [joint for joint in skeleton.lineage(roles["head"]) if joint not in skeleton.lineage(chest)]
    usual = _usual_pose(roles, motion)
    stance = stance.copy()
    for joint in neck:
        _turn_branch(skeleton, stance, joint, quat.change(stance[joint], usual[joint]))
    return stance


def _upright_rest(skeleton: Skeleton, roles: Roles) -> Array:
    up = unit(middle(skeleton.rest, roles, "upper_arm") - middle(skeleton.rest, roles, "foot"))
    if np.abs(up).max() > UPRIGHT:
        up = np.round(up)
    upright = quat.inverse(quat.facing(cross(leftward(skeleton.rest, roles), up), up))
    return np.tile(upright, (len(skeleton), 1))


def _usual_pose(roles: Roles, motion: Motion) -> Array:
    """The average of the tallest poses, each turned to face +X."""
    ankle, hip, shoulder = (middle(motion.positions, roles, part) for part in ("foot", "thigh", "upper_arm"))
    height = (hip + shoulder - 2 * ankle)[:, 2]
    tall = motion[height >= np.percentile(height, TALL_PERCENTILE) - TALL_MARGIN * np.abs(height).max()]
    return quat.mean(quat.turned(tall.rotations, -headings(tall.positions, roles)[:, None]))


def _turn_branch(skeleton: Skeleton, stance: Array, joint: int, rotation: Array) -> None:
    branch = skeleton.branch(joint)
    stance[branch] = quat.multiply(rotation, stance[branch])


def _straighten(skeleton: Skeleton, stance: Array, limb: list[int], along: Array, hinge: Array, motion: Motion) -> None:
    """Points both bones of a limb `along`, twisted so that it bends about `hinge` where a bend can be seen."""
    upper, lower, _ = limb
    bones = np.diff(skeleton.rest[limb], axis=0)
    _turn_branch(skeleton, stance, upper, quat.swing(quat.rotate(stance[upper], bones[0]), along))
    moving = unit(np.diff(motion.positions[:, limb], axis=1))
    bend = quat.rotate(quat.inverse(motion.rotations[:, upper]), cross(moving[:, 0], moving[:, 1])).mean(axis=0)
    if norm(bend) > VISIBLE_BEND:
        seen = quat.rotate(stance[upper], bend)
        twist = np.arctan2(dot(cross(seen, hinge), along), dot(seen, hinge))
        _turn_branch(skeleton, stance, upper, quat.about(along, twist))
    _turn_branch(skeleton, stance, lower, quat.swing(quat.rotate(stance[lower], bones[1]), along))


def _point_hand(skeleton: Skeleton, stance: Array, roles: Roles, side: str, along: Array) -> None:
    hand = roles[f"hand.{side}"]
    knuckle = roles.get(f"middle1.{side}")
    aim = skeleton.tips[hand] if knuckle is None else skeleton.rest[knuckle]
    direction = unit(quat.rotate(stance[hand], aim - skeleton.rest[hand]))
    if dot(direction, along) > HAND_ALONG_ARM:  # importers invent tips, which may point anywhere
        _turn_branch(skeleton, stance, hand, quat.swing(direction, along))


def _level_foot(skeleton: Skeleton, stance: Array, roles: Roles, side: str, motion: Motion | None) -> None:
    """Lays the foot as it lies when it bears weight, pointing forward."""
    foot = roles[f"foot.{side}"]
    toe = roles.get(f"toe.{side}")
    if motion is not None and len(motion) >= FEWEST_FRAMES:
        planted = motion.rotations[_bears_weight(motion, roles, foot)]
        for joint in [foot] if toe is None else [foot, toe]:
            up = np.median(quat.rotate(quat.inverse(planted[:, joint]), Z), axis=0)
            _turn_branch(skeleton, stance, joint, quat.swing(quat.rotate(stance[joint], up), Z))
    ahead = (skeleton.tips[foot] if toe is None else skeleton.rest[toe]) - skeleton.rest[foot]
    direction = to_xy(unit(quat.rotate(stance[foot], ahead)))
    if direction.real > FOOT_AHEAD:
        _turn_branch(skeleton, stance, foot, quat.about(Z, -np.angle(direction)))


def _bears_weight(motion: Motion, roles: Roles, foot: int) -> Array:
    """Per frame: whether it is among those in which the foot is slowest and lowest."""
    ankle = motion.positions[:, foot]
    speed = norm(np.gradient(ankle, axis=0))
    unrest = speed / (np.median(speed) + 1e-9) + ankle[:, 2] / (FOOT_LIFT * leg_length(motion.positions, roles))
    return unrest <= np.percentile(unrest, PLANTED_PERCENTILE)


def chest_facing(positions: Array, roles: Roles) -> Array:
    """Complex, square to the line of the shoulders, and as long as that is seen from above."""
    return to_xy(positions[..., roles["upper_arm.L"], :] - positions[..., roles["upper_arm.R"], :]) * -1j
