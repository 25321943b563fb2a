"""The stance: one agreed standing pose for every skeleton, whatever its own rest pose is.

A body in its stance faces +X with its feet flat. On two legs it is a T-pose, knees forward and elbows
back, and only an animal's legs stay bent; on four it stands as it usually does. Rotations measured from
the stance mean the same on every skeleton, which is all that mirroring and retargeting need.
"""

import numpy as np

from ..arrays import Array, X, Y, Z, angle_about, cross, dot, norm, to_xy, unit
from ..motion import quat
from ..motion.skeleton import Motion, Skeleton
from .anatomy import ARM, LEG, SIDES, Roles, has_arms, joint_pair, limb_joints

UPRIGHT = np.cos(np.radians(12))  # a rest pose that leans less than this is taken as it stands
CROUCHED_UPRIGHT = np.cos(np.radians(30))  # likewise on bent legs, over which a trunk stoops
VISIBLE_BEND = np.sin(np.radians(10))  # a limb that bends less, on average, does not show its hinge
# Cosines.
CROUCH = np.cos(np.radians(20))  # between thigh and shin, below which an animal's leg is meant to be bent
STRAIGHT_BODY = 0.85  # between trunk and legs, above which a rest pose is on two legs
LEVEL_TRUNK = 0.55  # between trunk and all limbs, below which a body may be on four
HAND_ALONG_ARM = 0.5
FOOT_AHEAD = 0.3
FOLDED = 0.5  # of the length of both collar or hip bones: limbs that begin nearer together are folded in
# Shares of a leg's length.
ASYMMETRY = 0.15  # the most by which a joint of a symmetric pose is off its twin's mirror image
LONG_BACK = 0.85
FRONT_LEGS = 0.45  # the shortest that a long-backed animal walks on
LONG_FRONT_LEGS = 0.8  # and a short-backed one; a crawling person's arms are shorter
HIGH_HEEL = 0.22  # above the toes; a person on tiptoe has it lower
FOOT_LIFT = 0.03  # counts as much against a foot's bearing weight as its usual speed does

TALL_PERCENTILE = 90
TALL_MARGIN = 0.08  # of the greatest height: poses this far under that percentile are tall too
PLANTED_PERCENTILE = 25  # a foot surely bears weight in this many of a hundred frames
FEWEST_FRAMES = 11  # from which to tell how a foot lies


def midpoint(positions: Array, roles: Roles, part: str) -> Array:
    return positions[..., joint_pair(roles, part), :].mean(axis=-2)


def find_left_vector(positions: Array, roles: Roles) -> Array:
    """The vector across the hips and shoulders, from right to left."""
    return _find_span(positions, roles, "thigh") + _find_span(positions, roles, _pick_upper_part(roles))


def _find_span(positions: Array, roles: Roles, part: str) -> Array:
    left, right = joint_pair(roles, part)
    return positions[..., left, :] - positions[..., right, :]


def shoulders(positions: Array, roles: Roles) -> Array:
    """The point between the shoulders. With no arms the head stands in for it, and with no head the hips."""
    if "head" in roles and not has_arms(roles):
        return positions[..., roles["head"], :]
    return midpoint(positions, roles, _pick_upper_part(roles))


def measure_headings(positions: Array, roles: Roles) -> Array:
    return np.angle(to_xy(find_left_vector(positions, roles)) * -1j)


def measure_leg_length(positions: Array, roles: Roles, parts: tuple[str, ...] = LEG) -> float:
    """The mean length from hip to knee to ankle, or along other `parts`."""
    hip, knee, ankle = (positions[..., joint_pair(roles, part), :] for part in parts)
    return float(np.mean(norm(knee - hip) + norm(ankle - knee)))


def rests_on_two_legs(skeleton: Skeleton, roles: Roles) -> bool:
    """Whether the rest pose is a straight, symmetric body, whichever way it is turned."""
    rest = skeleton.rest
    hip, across = midpoint(rest, roles, "thigh"), unit(find_left_vector(rest, roles))
    spans = np.array([_find_span(rest, roles, part) for part in LEG + ARM if joint_pair(roles, part)])
    symmetric = norm(spans - dot(spans, across)[:, None] * across).max() < ASYMMETRY * measure_leg_length(rest, roles)
    trunk = unit(shoulders(rest, roles) - hip)
    straight = not trunk.any() or dot(trunk, unit(hip - _find_support_point(skeleton, roles))) > STRAIGHT_BODY
    return bool(across.any() and symmetric and straight)


def _find_support_point(skeleton: Skeleton, roles: Roles) -> Array:
    """The point that the rest pose stands over: between the ankles, or the toes if it crouches on those."""
    on_toes = len(joint_pair(roles, "toe")) == 2 and _measure_knee_cosine(skeleton, roles) < CROUCH
    return midpoint(skeleton.rest, roles, "toe" if on_toes else "foot")


def _measure_knee_cosine(skeleton: Skeleton, roles: Roles) -> float:
    """The cosine between thigh and shin, of the straighter leg at rest."""
    hip, knee, ankle = (skeleton.rest[joint_pair(roles, part)] for part in LEG)
    return float(dot(unit(knee - hip), unit(ankle - knee)).max())


def has_crouched_legs(standing: Skeleton, roles: Roles) -> bool:
    """Whether an upright skeleton that faces +X has an animal's legs: bent over a high heel, or bent backward."""
    if _measure_knee_cosine(standing, roles) > CROUCH:
        return False
    hip, knee, ankle = (midpoint(standing.rest, roles, part) for part in LEG)
    toes = joint_pair(roles, "toe")
    balls = standing.rest[toes] if toes else standing.tips[joint_pair(roles, "foot")]
    high_heeled = ankle[2] - balls[:, 2].mean() > HIGH_HEEL * measure_leg_length(standing.rest, roles)
    return bool(high_heeled or cross(knee - hip, ankle - knee)[1] < 0)


def is_on_four_legs(skeleton: Skeleton, roles: Roles, motion: Motion) -> bool:
    if not has_arms(roles) or rests_on_two_legs(skeleton, roles):
        return False
    ankle, hip, shoulder, wrist = (midpoint(motion.positions, roles, p) for p in ("foot", "thigh", "upper_arm", "hand"))
    level = np.median(dot(unit(shoulder - hip), unit(hip - ankle + shoulder - wrist))) < LEVEL_TRUNK
    leg = measure_leg_length(motion.positions, roles)
    long_backed = np.median(norm(shoulder - hip)) > LONG_BACK * leg
    shortest = FRONT_LEGS if long_backed else LONG_FRONT_LEGS
    return bool(level and measure_leg_length(motion.positions, roles, ARM) > shortest * leg)


def find_stance(skeleton: Skeleton, roles: Roles, motion: Motion | None = None) -> Array:
    """(joints, 4) world rotations that take the rest pose to the stance. `motion` is upright, if given."""
    sample = skeleton.still() if motion is None else motion
    if is_on_four_legs(skeleton, roles, sample):
        return find_usual_pose(roles, sample)
    is_straight = rests_on_two_legs(skeleton, roles)
    stance = _stand_rest_pose_up(skeleton, roles) if is_straight else find_usual_pose(roles, sample)
    for part in ("thigh", "upper_arm") if has_arms(roles) else ("thigh",):
        _unfold_girdle(skeleton, stance, joint_pair(roles, part), motion)
    keeps_crouch = has_crouched_legs(skeleton.with_rest_pose(stance), roles)
    for side, outward in zip(SIDES, (Y, -Y), strict=True):
        leg, foot = limb_joints(roles, LEG, side), skeleton.subtree(roles[f"foot.{side}"])
        standing = stance[foot]
        if keeps_crouch:
            _swing_leg_under_hip(skeleton, stance, leg)
        else:
            _straighten_limb(skeleton, stance, leg, -Z, Y, sample)
        stance[foot] = standing
        _level_foot(skeleton, stance, roles, side, motion)
        if has_arms(roles):
            _straighten_limb(skeleton, stance, limb_joints(roles, ARM, side), outward, cross(outward, X), sample)
            _point_hand(skeleton, stance, roles, side, outward)
    return stance


def _stand_rest_pose_up(skeleton: Skeleton, roles: Roles) -> Array:
    up = unit(shoulders(skeleton.rest, roles) - _find_support_point(skeleton, roles))
    if np.abs(up).max() > (UPRIGHT if _measure_knee_cosine(skeleton, roles) > CROUCH else CROUCHED_UPRIGHT):
        up = np.round(up)
    upright = quat.inverse(quat.look_rotation(cross(find_left_vector(skeleton.rest, roles), up), up))
    return np.tile(upright, (len(skeleton), 1))


def find_usual_pose(roles: Roles, motion: Motion) -> Array:
    """(joints, 4) rotations: the average of the motion's tallest poses, each turned to face +X."""
    ankle, hip = (midpoint(motion.positions, roles, part) for part in ("foot", "thigh"))
    height = (hip + shoulders(motion.positions, roles) - 2 * ankle)[:, 2]
    tall = motion[height >= np.percentile(height, TALL_PERCENTILE) - TALL_MARGIN * np.abs(height).max()]
    return quat.mean(quat.rotate_about_z(tall.rotations, -measure_headings(tall.positions, roles)[:, None]))


def _unfold_girdle(skeleton: Skeleton, stance: Array, tops: list[int], motion: Motion | None) -> None:
    """Spreads collar or hip bones that a zero pose points along the spine: as the motion has them, or else out."""
    trunk = skeleton.common_ancestor(*tops)
    standing = skeleton.with_rest_pose(stance).rest
    lines = [skeleton.chain_from(trunk, top) for top in tops]
    length = sum(norm(standing[line[-1]] - standing[line[0]]) for line in lines)
    if norm(standing[tops[0]] - standing[tops[1]]) >= FOLDED * length:
        return
    for line, outward in zip(lines, (Y, -Y), strict=True):
        if motion is None:
            skeleton.turn_subtree(stance, line[0], quat.swing(standing[line[-1]] - standing[line[0]], outward))
            continue
        for joint in line[:-1]:
            usual = quat.mean(quat.relative(motion.rotations[:, trunk], motion.rotations[:, joint]))
            skeleton.turn_subtree(stance, joint, quat.delta(stance[joint], quat.multiply(stance[trunk], usual)))


def _straighten_limb(
    skeleton: Skeleton, stance: Array, limb: list[int], along: Array, hinge: Array, motion: Motion
) -> None:
    """Points both bones of a limb `along`, twisted so that it bends about `hinge` where a bend can be seen."""
    upper, lower, _ = limb
    bones = np.diff(skeleton.rest[limb], axis=0)
    skeleton.aim(stance, upper, bones[0], along)
    moving = unit(np.diff(motion.positions[:, limb], axis=1))
    bend = quat.rotate(quat.inverse(motion.rotations[:, upper]), cross(moving[:, 0], moving[:, 1])).mean(axis=0)
    if norm(bend) > VISIBLE_BEND:
        seen = quat.rotate(stance[upper], bend)
        skeleton.turn_subtree(stance, upper, quat.about(along, angle_about(along, seen, hinge)))
    skeleton.aim(stance, lower, bones[1], along)


def _swing_leg_under_hip(skeleton: Skeleton, stance: Array, leg: list[int]) -> None:
    """Swings a leg that is spread to the side under its hip, bent as it is."""
    hip, _, ankle = skeleton.with_rest_pose(stance).rest[leg]
    skeleton.turn_subtree(stance, leg[0], quat.swing((ankle - hip) * [0, 1, 1], -Z))


def _point_hand(skeleton: Skeleton, stance: Array, roles: Roles, side: str, along: Array) -> None:
    hand = roles[f"hand.{side}"]
    knuckle = roles.get(f"middle1.{side}")
    aim = skeleton.tips[hand] if knuckle is None else skeleton.rest[knuckle]
    direction = unit(quat.rotate(stance[hand], aim - skeleton.rest[hand]))
    if dot(direction, along) > HAND_ALONG_ARM:  # importers invent tips, which may point anywhere
        skeleton.turn_subtree(stance, hand, quat.swing(direction, along))


def _level_foot(skeleton: Skeleton, stance: Array, roles: Roles, side: str, motion: Motion | None) -> None:
    """Lays the foot as it lies when it bears weight, pointing forward."""
    foot = roles[f"foot.{side}"]
    toe = roles.get(f"toe.{side}")
    if motion is not None and len(motion) >= FEWEST_FRAMES:
        planted = motion.rotations[_bears_weight(motion, roles, foot)]
        for joint in [foot] if toe is None else [foot, toe]:
            up = np.median(quat.rotate(quat.inverse(planted[:, joint]), Z), axis=0)
            skeleton.aim(stance, joint, up, Z)
    ahead = (skeleton.tips[foot] if toe is None else skeleton.rest[toe]) - skeleton.rest[foot]
    direction = to_xy(unit(quat.rotate(stance[foot], ahead)))
    if direction.real > FOOT_AHEAD:
        skeleton.turn_subtree(stance, foot, quat.about(Z, -np.angle(direction)))


def _bears_weight(motion: Motion, roles: Roles, foot: int) -> Array:
    """Per frame: whether it is among the frames in which the foot is slowest and lowest."""
    ankle = motion.positions[:, foot]
    speed = norm(np.gradient(ankle, axis=0))
    score = speed / (np.median(speed) + 1e-9) + ankle[:, 2] / (FOOT_LIFT * measure_leg_length(motion.positions, roles))
    return score <= np.percentile(score, PLANTED_PERCENTILE)


def find_chest_direction(positions: Array, roles: Roles) -> Array:
    """The way that the chest (or else the hips) faces: complex, and as long as its width is seen from above."""
    return to_xy(_find_span(positions, roles, _pick_upper_part(roles))) * -1j


def _pick_upper_part(roles: Roles) -> str:
    return "upper_arm" if has_arms(roles) else "thigh"
