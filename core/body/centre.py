"""Where a two-legged body's weight is."""

from ..arrays import Array
from .anatomy import joint_pair
from .body import Body

# Shares of the body's mass, put at these joints.
HIPS_MASS, SHOULDERS_MASS, KNEES_MASS, ANKLES_MASS = 0.38, 0.42, 0.13, 0.07
ELBOWS_MASS, WRISTS_MASS = 0.05, 0.025  # of the shoulders' share, on a body with arms
CARRIED_BY_HIPS = HIPS_MASS + SHOULDERS_MASS + KNEES_MASS / 2  # the share that moves with them while the feet stay


def find_centre_of_mass(body: Body, positions: Array) -> Array:
    """(frames, 3), from the (frames, joints, 3) positions of the joints."""
    shoulders = body.shoulders(positions)
    centre = (
        HIPS_MASS * body.hips(positions)
        + SHOULDERS_MASS * shoulders
        + KNEES_MASS * positions[:, [leg.knee for leg in body.legs]].mean(axis=1)
        + ANKLES_MASS * positions[:, [leg.ankle for leg in body.legs]].mean(axis=1)
    )
    for part, mass in (("forearm", ELBOWS_MASS), ("hand", WRISTS_MASS)) if body.has_arms else ():
        centre += mass * (positions[:, joint_pair(body.roles, part)].mean(axis=1) - shoulders)
    return centre
