"""Which way is up, and how an actor stands, from clips in which they mostly crouch, crawl or lie."""

import numpy as np

from ..arrays import Array, X, Z, cross, dot, unit
from ..body import stance
from ..body.anatomy import LEG, SIDES, Roles, has_arms
from ..motion import quat
from ..motion.skeleton import Motion, Skeleton
from .capture import AXES

USUAL_AXES = ("Y", "Z")
# Of a leg's length, from height zero to the lowest joint.
EXACTLY_ON_FLOOR = 0.015
ON_FLOOR = 0.05
NEAR_FLOOR = 0.25  # which is enough to overrule an axis that hardly any file has
NEARLY_ALWAYS = 90  # percent of the frames
LOW_HIPS = 0.06  # of a leg's length over the floor, even when lying
HIGH_HIPS = 0.6  # of a leg's length over the ankles, in a body that is on its feet
UPRIGHT_TRUNK = 0.7  # the cosine between it and the vertical, likewise
MOSTLY = 0.75  # of the frames
TO_BALL = unit(X - 0.4 * Z)  # from the ankle, in a foot that is flat


def find_up_when_lying(motion: Motion, roles: Roles, seeming: str) -> str | None:
    """The true up axis of someone who lies on the floor, and so seems to stand along another, on nothing."""
    positions = motion.positions / stance.measure_leg_length(motion.positions, roles)

    def measure_off_floor(axis: str) -> float:
        return float(np.percentile(np.abs(dot(positions, AXES[axis]).min(axis=1)), NEARLY_ALWAYS))

    nearest = min(USUAL_AXES, key=measure_off_floor)
    if dot(stance.midpoint(positions, roles, "thigh"), AXES[nearest]).min() < LOW_HIPS:
        return None
    if seeming not in USUAL_AXES:
        return nearest if measure_off_floor(nearest) < NEAR_FLOOR else None
    # Someone who stands off the floor may be near another axis's zero by chance, but their feet keep to one height.
    has_no_level = np.ptp(dot(positions, AXES[seeming]).min(axis=1)) > NEAR_FLOOR
    is_on_floor = measure_off_floor(nearest) < (ON_FLOOR if has_no_level else EXACTLY_ON_FLOOR)
    return nearest if is_on_floor and measure_off_floor(seeming) > 2 * ON_FLOOR else None


def pick_standing_frames(skeleton: Skeleton, roles: Roles, sample: Motion) -> Motion | None:
    """Frames from which to find the stance of a body on two legs. None if its rest pose is the better guide."""
    if not has_arms(roles):
        return sample
    hips, ankles = (stance.midpoint(sample.positions, roles, part) for part in ("thigh", "foot"))
    trunk = unit(stance.shoulders(sample.positions, roles) - hips)
    is_high = (hips - ankles)[:, 2] > HIGH_HIPS * stance.measure_leg_length(sample.positions, roles)
    on_feet = is_high & (trunk[:, 2] > UPRIGHT_TRUNK)
    if on_feet.mean() >= MOSTLY:
        return sample
    if on_feet.sum() >= stance.FEWEST_FRAMES:
        return sample[on_feet]
    return None if stance.rests_on_two_legs(skeleton, roles) else _pose_upright(skeleton, roles, sample, trunk)


def _pose_upright(skeleton: Skeleton, roles: Roles, sample: Motion, trunk: Array) -> Motion:
    """Each frame with its trunk and head upright, its legs straight down and its feet flat."""
    facing = quat.look_rotation(cross(stance.find_left_vector(sample.positions, roles), trunk), trunk)
    rotations = quat.multiply(quat.inverse(facing)[:, None], sample.rotations)

    def aim(joint: int, end: Array, direction: Array) -> None:
        swing = quat.swing(quat.rotate(rotations[:, joint], end - skeleton.rest[joint]), direction)
        branch = skeleton.subtree(joint)
        rotations[:, branch] = quat.multiply(swing[:, None], rotations[:, branch])

    for side in SIDES:
        hip, knee, ankle = (roles[f"{part}.{side}"] for part in LEG)
        toe = roles.get(f"toe.{side}")
        aim(hip, skeleton.rest[knee], -Z)
        aim(knee, skeleton.rest[ankle], -Z)
        aim(ankle, skeleton.tips[ankle] if toe is None else skeleton.rest[toe], TO_BALL)
        if toe is not None:
            aim(toe, skeleton.tips[toe], X)
    if "head" in roles:
        aim(roles["head"], skeleton.tips[roles["head"]], Z)
    return Motion(skeleton.positions(rotations), rotations)
