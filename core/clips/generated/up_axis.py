"""Which way is up in a generator's file, and where its floor is. The same layout is saved with several axes."""

import numpy as np

from ...arrays import Array, dot, norm, unit
from ...motion.skeleton import Motion
from ..capture import AXES
from .templates import SkeletonTemplate

UPRIGHT = 0.75  # the cosine between an axis and a body that stands along it
SOMETIMES = 0.05  # the share of its frames on which a clip must be upright along its layout's usual axis
# In lengths of a leg, from the origin along an axis.
LYING_HIPS = (0.03, 0.6)
SUNK = 0.2  # the furthest that any joint of a lying body is under the floor
STANDING_FEET = (-0.05, 0.55)  # SMPL's travel leaves out a height that only the body model knows

FLOOR_PERCENTILE = 10  # of the lowest joint's height
JOINT_HEIGHT = 0.025  # metres from the floor to that joint


def find_up(figure: SkeletonTemplate, positions: Array, usual: str) -> str:
    """The layout's `usual` axis, unless the body plainly stands along another. Someone lying down only seems to."""
    hips, knees, ankles = (positions[:, figure.pair(part)] for part in ("UpLeg", "Leg", "Foot"))
    leg = np.median(norm(knees - hips) + norm(ankles - knees))
    along = unit(positions[:, figure.joint("Neck")] - ankles.mean(axis=1))
    if (dot(along, AXES[usual]) > UPRIGHT).mean() >= SOMETIMES:
        return usual
    other = max(AXES, key=lambda axis: dot(along, AXES[axis]).mean())
    stands = _are_within(np.median(dot(ankles, AXES[other]).min(axis=1)) / leg, STANDING_FEET)
    lies = _are_within(dot(hips.mean(axis=1), AXES[usual]) / leg, LYING_HIPS)
    lies = lies and dot(positions, AXES[usual]).min() > -SUNK * leg
    is_saved_so = other in ("Y", "Z", "-Y") and np.median(dot(along, AXES[other])) > UPRIGHT
    return other if is_saved_so and (stands or not lies) else usual


def _are_within(values: Array, limits: tuple[float, float]) -> bool:
    return bool(np.all((limits[0] < values) & (values < limits[1])))


def put_on_floor(motion: Motion, up: Array, travels: bool) -> Motion:
    """The motion standing at height zero. A clip that gives no travel has its lowest joint there on every frame."""
    lowest = dot(motion.positions, up).min(axis=1)
    floor = np.percentile(lowest, FLOOR_PERCENTILE) if travels else lowest[:, None]
    return motion.translate(up * (JOINT_HEIGHT - floor))
