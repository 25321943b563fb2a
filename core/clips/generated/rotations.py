"""Rotations for a figure of which only the joints' positions are known. Knees and elbows are hinges."""

from dataclasses import replace

import numpy as np

from ...arrays import Array, X, Y, angle_about, cross, dot, norm, runs, smooth, smoothstep, unit
from ...motion import quat
from ...motion.skeleton import Motion
from ..frames import RATE
from .templates import SIDES, SkeletonTemplate

# The middle of each left limb's range. A limb's twist is measured from there, so it is undefined only where the
# limb would point the opposite way, which no shoulder or hip allows.
ARM_MIDDLE = np.array([1, -0.5, 0.35])
LEG_MIDDLE = np.array([0.2, -1, 0.5])
CLEAR_BEND = np.radians([6, 24])  # between these a bend goes from saying nothing of the hinge to showing it exactly
BACKWARD_TWIST = np.radians([95, 135])  # between these a slight bend comes to be taken for overstretching
OVERSTRETCH = np.radians([25, 45])  # and between these it is too great for that
TWIST_MEMORY = 0.15  # seconds for which a straight limb keeps the twist that it had while bent
RELAXING = 0.05  # the weight of a limb's usual twist beside that memory
FOOT_TURN = np.radians(60)  # the most that a foot shows its leg to be turned
KNEE_SHARE = 0.3  # of the knee's hinge in a foot's width, which settles it when the toes are pointed
FLAT_PERCENTILE = 25  # a foot is flat in the frames in which its ankle is lowest
FOOT_PITCH_ERROR = np.radians(20)  # a foot that seems to stand further from the figure's is not standing

# The moments in which a tracker took the left limb for the right.
REVERSED = np.cos(np.radians(120))  # no hips or shoulders turn so far in one frame
LONGEST_SWAP = 1.0  # seconds


def solve_rotations(figure: SkeletonTemplate, positions: Array, up: Array) -> tuple[SkeletonTemplate, Motion]:
    """The figure with these bones' lengths, and its motion. `positions` is (frames, joints, 3) at RATE."""
    if _is_mirrored(figure, positions):
        positions = positions[:, figure.twins]
    figure = _fit_template(figure, positions, up)
    skeleton = figure.make_skeleton()
    bones = positions - positions[:, figure.parents]  # from each joint's parent to it
    rotations = quat.identity(*positions.shape[:2])
    _pose_trunk(figure, skeleton.rest, positions, bones, rotations)
    for side in SIDES:
        _pose_arm(figure, side, bones, rotations)
        _pose_leg(figure, side, bones, rotations)
    posed = skeleton.positions(rotations)
    hips = figure.pair("UpLeg")
    return figure, Motion(posed + (positions - posed)[:, hips].mean(axis=1, keepdims=True), rotations)


def fix_side_swaps(figure: SkeletonTemplate, positions: Array, fps: float) -> Array:
    """The (frames, joints, 3) positions with brief swaps of left and right undone. Legs and arms are judged apart."""
    positions, skeleton = positions.copy(), figure.make_skeleton()
    for part in ("UpLeg", "Shoulder", "Arm"):
        if SIDES[0] + part not in figure.names:
            continue
        left, right = figure.pair(part)
        limbs = np.array(skeleton.subtree(left) + skeleton.subtree(right))
        across = unit(_find_span(figure, positions, part))
        swapped = np.cumsum(np.r_[False, dot(across[1:], across[:-1]) < REVERSED]) % 2 == 1
        for first, last in runs(swapped if swapped.mean() < 0.5 else ~swapped):
            if last - first <= LONGEST_SWAP * fps:
                positions[first:last, limbs] = positions[first:last, np.array(figure.twins)[limbs]]
    return positions


def _find_span(figure: SkeletonTemplate, positions: Array, part: str) -> Array:
    """The vector from a part's right joint to its left."""
    left, right = figure.pair(part)
    return positions[..., left, :] - positions[..., right, :]


def _is_mirrored(figure: SkeletonTemplate, positions: Array) -> bool:
    """Whether the joints called left are on the right, as when two axes were swapped. Knees and toes point forward."""
    hip, knee, ankle, toe = (positions[:, figure.pair(part)] for part in ("UpLeg", "Leg", "Foot", "ToeBase"))
    leftward = cross(knee - hip, ankle - knee) + cross(toe - ankle, ankle - knee)
    return bool(dot(leftward.sum(axis=1), _find_span(figure, positions, "UpLeg")).sum() < 0)


def _fit_template(figure: SkeletonTemplate, positions: Array, up: Array) -> SkeletonTemplate:
    """The figure with each bone's usual length, hips as wide as these, and feet that slope as these do when flat."""
    bones = positions - positions[:, figure.parents]
    lengths = np.median(norm(bones), axis=0)
    offsets = unit(figure.offsets) * lengths[:, None]
    half_width = np.median(norm(_find_span(figure, positions, "UpLeg"))) / 2
    for hip, sign in zip(figure.pair("UpLeg"), (1, -1), strict=True):
        drop = np.sqrt(max(lengths[hip] ** 2 - half_width**2, 0))
        offsets[hip] = sign * half_width * X + drop * unit(offsets[hip] * [0, 1, 1])
    for toe in figure.pair("ToeBase"):
        height = dot(positions[:, figure.parents[toe]], up)
        flat = height <= np.percentile(height, FLAT_PERCENTILE)
        pitch = np.arcsin(np.median(dot(unit(bones[:, toe])[flat], up)))
        if abs(pitch - np.arcsin(unit(offsets[toe])[1])) < FOOT_PITCH_ERROR:
            offsets[toe] = lengths[toe] * (np.cos(pitch) * unit(offsets[toe] * [1, 0, 1]) + np.sin(pitch) * Y)
    return replace(figure, offsets=offsets)


def _align_axes(rest_along: Array, rest_across: Array, along: Array, across: Array) -> Array:
    """The rotation that takes `rest_along` to `along`, and `rest_across` as near to `across` as that allows."""
    return quat.delta(quat.look_rotation(rest_across, rest_along), quat.look_rotation(across, along))


def _aim_bone(rotation: Array, rest_bone: Array, bone: Array) -> Array:
    return quat.multiply(quat.swing(quat.rotate(rotation, rest_bone), bone), rotation)


def _pose_trunk(figure: SkeletonTemplate, rest: Array, positions: Array, bones: Array, rotations: Array) -> None:
    """Turns each end of the trunk as the hips and shoulders show, and shares the twist out along the spine."""
    spine = [joint for joint, name in enumerate(figure.names) if name.startswith("Spine")]
    chest, neck, head = spine[-1], figure.joint("Neck"), figure.joint("Head")

    def find_pelvis_axes(points: Array) -> tuple[Array, Array]:
        between_hips = points[..., figure.pair("UpLeg"), :].mean(axis=-2)
        return _find_span(figure, points, "UpLeg"), points[..., spine[0], :] - between_hips

    def find_chest_axes(points: Array) -> tuple[Array, Array]:
        parts = [part for part in ("Shoulder", "Arm") if f"Left{part}" in figure.names]
        across = np.sum([_find_span(figure, points, part) for part in parts], axis=0)
        return points[..., neck, :] - points[..., chest, :], across

    rotations[:, 0] = _align_axes(*find_pelvis_axes(rest), *find_pelvis_axes(positions))
    rotations[:, chest] = _align_axes(*find_chest_axes(rest), *find_chest_axes(positions))
    for n, joint in enumerate(spine[:-1], 1):
        shared = quat.slerp(rotations[:, 0], rotations[:, chest], n / len(spine))
        rotations[:, joint] = _aim_bone(shared, figure.offsets[joint + 1], bones[:, joint + 1])
    for joint in range(neck, head):
        below = rotations[:, figure.parents[joint]]
        rotations[:, joint] = _aim_bone(below, figure.offsets[joint + 1], bones[:, joint + 1])
    rotations[:, head] = rotations[:, head - 1]


def _pose_arm(figure: SkeletonTemplate, side: str, bones: Array, rotations: Array) -> None:
    """Turns an arm's bones. The hand goes straight on from the forearm, with its thumb to the inside of the elbow."""
    shoulder, elbow, wrist = (figure.joint(side + part) for part in ("Arm", "ForeArm", "Hand"))
    sign = 1 if side == "Left" else -1
    chest = rotations[:, figure.parents[figure.joint("Neck")]]
    if side + "Shoulder" in figure.names:
        collar = figure.parents[shoulder]
        rotations[:, collar] = _aim_bone(chest, figure.offsets[shoulder], bones[:, shoulder])
    upper, lower = bones[:, elbow], bones[:, wrist]
    rest_hinge = -sign * Y
    usual = _find_untwisted_hinge(chest, figure.offsets[elbow], rest_hinge, ARM_MIDDLE * [sign, 1, 1], upper)
    hinge = _find_hinge(upper, lower, usual, np.zeros(len(upper)))
    rotations[:, shoulder] = _align_axes(figure.offsets[elbow], rest_hinge, upper, hinge)
    rotations[:, elbow] = rotations[:, wrist] = _align_axes(figure.offsets[wrist], rest_hinge, lower, hinge)


def _pose_leg(figure: SkeletonTemplate, side: str, bones: Array, rotations: Array) -> None:
    """Turns a leg's bones. A straight leg is twisted as its foot is."""
    hip, knee, ankle, toe = (figure.joint(side + part) for part in ("UpLeg", "Leg", "Foot", "ToeBase"))
    sign = 1 if side == "Left" else -1
    thigh, shin, foot = (unit(bones[:, joint]) for joint in (knee, ankle, toe))
    rest_thigh, rest_shin, rest_foot = unit(figure.offsets[[knee, ankle, toe]])
    usual = _find_untwisted_hinge(rotations[:, 0], rest_thigh, X, LEG_MIDDLE * [sign, 1, 1], thigh)
    width, rest_width = cross(foot, shin), cross(rest_foot, rest_shin)
    toes_out = angle_about(rest_thigh, X, rest_width + KNEE_SHARE * X)
    by_foot = angle_about(thigh, usual, width + KNEE_SHARE * usual) - toes_out
    hinge = _find_hinge(thigh, shin, usual, np.clip(by_foot, -FOOT_TURN, FOOT_TURN))
    rotations[:, hip] = _align_axes(rest_thigh, X, thigh, hinge)
    rotations[:, knee] = _align_axes(rest_shin, X, shin, hinge)
    rotations[:, ankle] = _align_axes(rest_foot, rest_width + KNEE_SHARE * X, foot, width + KNEE_SHARE * hinge)
    rotations[:, toe] = rotations[:, ankle]


def _find_untwisted_hinge(trunk: Array, rest_bone: Array, rest_hinge: Array, middle: Array, bone: Array) -> Array:
    """Where the hinge would be if the limb had swung to `bone` from the middle of its range, without twisting."""
    rotation = _aim_bone(quat.multiply(trunk, quat.swing(rest_bone, middle)), rest_bone, bone)
    return quat.rotate(rotation, unit(cross(cross(rest_bone, rest_hinge), rest_bone)))


def _ease_between(values: Array, limits: Array) -> Array:
    return smoothstep(np.interp(values, limits, (0, 1)))


def _find_hinge(upper: Array, lower: Array, untwisted: Array, usual_twist: Array) -> Array:
    """The axis that a limb bends about. While it is straight, it eases from its last twist to its next."""
    upper, lower = unit(upper), unit(lower)
    normal = cross(upper, lower)
    bend = np.arctan2(norm(normal), dot(upper, lower))
    seen = angle_about(upper, untwisted, normal)
    overstretched = _ease_between(np.abs(seen), BACKWARD_TWIST) * (1 - _ease_between(bend, OVERSTRETCH))
    trust = _ease_between(bend, CLEAR_BEND) * (1 - overstretched)
    sigma = TWIST_MEMORY * RATE
    remembered = smooth(trust * seen + RELAXING * usual_twist, sigma) / smooth(trust + RELAXING, sigma)
    twist = remembered + trust * (seen - remembered)
    return quat.rotate(quat.about(upper, twist), untwisted)
