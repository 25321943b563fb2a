"""What a generator's file leaves unsaid: which way is up, where its floor is, and the unit of SMPL's travel."""

import numpy as np

from ...arrays import Array, dot, norm, unit
from ...errors import StridepathError
from ...motion.skeleton import Motion
from ..capture import AXES
from ..frames import RATE
from .templates import SkeletonTemplate

UPRIGHT = 0.75  # the cosine between an axis and a body that stands along it
SOMETIMES = 0.05  # the share of its frames on which a clip must be upright along its layout's usual axis
# In lengths of a leg, from the origin along an axis.
LYING_HIPS = (0.03, 0.6)
SUNK = 0.2  # the furthest that any joint of a lying body is under the floor
STANDING_FEET = (-0.05, 0.55)  # SMPL's travel leaves out a height that only the body model knows

FLOOR_PERCENTILE = 10  # of the lowest joint's height
JOINT_HEIGHT = 0.025  # metres from the floor to that joint

METRIC_UNITS = (0.01, 0.001)  # metres
INCH = 0.0254  # metres
SPAN = 0.15  # seconds over which a move is measured, so that jitter counts for little
STUDIED_FRAMES = 2000  # spread evenly over a longer clip
STILLER = 0.7  # the most of the feet's slide that is left by a unit that is believed
HIGHEST = 10  # metres: hips that stay further above the origin are likelier in another unit
FASTEST = 25  # metres a second: travel that keeps this up is not in metres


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


def find_travel_unit(name: str, places: Array, feet: Array, up: Array) -> float:
    """Metres to one unit of the hips' (frames, 3) `places`, at RATE. `feet` is (frames, n, 3) metres from the hips.

    Rotations have no unit, so it is the metre unless the feet slide far less in a smaller one. Any glide slides less
    when it is made smaller, so the unit must also do better than no travel at all, or bring the hips down from the sky.
    """
    span = min(round(SPAN * RATE), len(places) - 1)
    starts = np.arange(0, len(places) - span, 1 + len(places) // STUDIED_FRAMES, dtype=np.int64)
    steps, swings = places[starts + span] - places[starts], feet[starts + span] - feet[starts]

    def measure_slide(unit: float) -> float:
        return float(norm(unit * steps[:, None] + swings).min(axis=1).mean())

    by_feet = min((*METRIC_UNITS, INCH), key=measure_slide)
    if measure_slide(by_feet) < STILLER * min(measure_slide(0), measure_slide(1)):
        return by_feet
    heights = np.abs(dot(places, up))
    if np.median(heights) > HIGHEST:
        by_height = min(METRIC_UNITS, key=lambda unit: abs(np.log(unit * heights.max())))  # which makes it about 1 m
        if measure_slide(by_height) < STILLER * measure_slide(1):
            return by_height
    if np.median(norm(steps)) * RATE / span > FASTEST:
        raise StridepathError(
            f"{name} travels too fast to be in metres, and nothing shows its unit. Save its `trans` in metres"
        )
    return 1.0
