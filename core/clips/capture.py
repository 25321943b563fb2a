"""Works out what a capture file leaves unsaid: units, up axis, true frame rate and calibration poses."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, X, Y, Z, dot, norm, runs, unit
from ..body import stance
from ..body.anatomy import Roles, joint_pair
from ..body.body import HUMAN_LEG
from ..errors import StridepathError
from ..motion import quat
from ..motion.skeleton import Motion
from ..motion.springs import GRAVITY
from ..work import Progress, Work
from .frames import RATE

UNITS = {"cm": 0.01, "m": 1.0, "in": 0.0254, "CMU": 0.0254 / 0.45, "mm": 0.001, "dm": 0.1, "ft": 0.3048}
AXES = {"Y": Y, "Z": Z, "X": X, "-Y": -Y, "-Z": -Z, "-X": -X}
RATES = np.array([24, 25, 30, 50, 60, 100, 120, 240])
FOUR_LEGGED_LEG = 0.4  # metres from hip to hock, of a large dog
# Times the usual leg: what counts as life size.
HUMAN_SIZES = (0.72, 1.25)
FOUR_LEGGED_SIZES = (0.3, 3)

# Finding the up axis. Heights and votes are in lengths of a leg.
UP_SAMPLES = 60  # frames of each clip
AXIS_PRIOR = np.array([0.1, 0.05, -0.3, -0.3, -0.3, -0.3])  # for each of AXES: files are nearly all Y or Z up
ALOFT_PERCENTILE = 75  # of the lowest joint's distance from the floor, so that a jump does not count
MAX_ALOFT_PENALTY = 0.5
ON_FLOOR = 0.2

# Finding it for someone who lies. Heights are in lengths of a leg, from height zero to the lowest joint.
USUAL_AXES = ("Y", "Z")
EXACTLY_ON_FLOOR = 0.015
LYING_ON_FLOOR = 0.05
NEAR_FLOOR = 0.25  # which is enough to overrule an axis that hardly any file has
NEARLY_ALWAYS = 90  # percent of the frames
LOW_HIPS = 0.06  # over the floor, even when lying

# Finding the true rate from a jump. Heights are in lengths of a leg.
FLOOR_PERCENTILE = 10  # of the lower ankle's height
AIRBORNE = 0.18
FEWEST_FLIGHT_FRAMES = 6
LEAST_RISE = 0.08
LEAST_HANG = 0.5  # of the ankles under the hips
PARABOLA_MISFIT = 0.06  # of the rise
WRONG_RATE = 1.7  # times too slow, before a stated rate is doubted

# Finding calibration poses.
USUAL_CHANGE_PERCENTILE = 90
FROZEN = 0.02  # of the usual change from frame to frame
LEAP = 5  # times it
ARMS_OUT = 0.9  # the cosine between each arm and the line across the body, in a T-pose
ARMS_DOWN = 0.5
STRAIGHT_LEGS = 0.9  # of a leg's length, from each hip to its ankle
FEET_ABREAST = 0.25  # likewise, by which one ankle may be ahead of the other or over it


@dataclass(frozen=True)
class CaptureFormat:
    """How to read a file's numbers. None means: work it out."""

    unit: float | None = None  # metres per unit
    up: str | None = None  # a key of AXES
    fps: float | None = None

    def __post_init__(self) -> None:
        if self.up is not None and self.up not in AXES:
            raise StridepathError(f"The up axis {self.up!r} is not one of {', '.join(AXES)}")
        if self.unit is not None and not 1e-6 <= self.unit <= 1e3:
            raise StridepathError(f"A unit of {self.unit} metres is not between 0.000001 and 1000")
        if self.fps is not None and not 1 <= self.fps <= 10_000:
            raise StridepathError(f"A frame rate of {self.fps} is not between 1 and 10,000")


def guess_unit(leg: float, four_legged: bool) -> float:
    """The commonest unit that makes a leg of this length life size, else the scale that does."""
    usual = FOUR_LEGGED_LEG if four_legged else HUMAN_LEG
    low, high = FOUR_LEGGED_SIZES if four_legged else HUMAN_SIZES
    return next((unit for unit in UNITS.values() if low <= leg * unit / usual <= high), usual / leg)


def name_unit(metres: float) -> str:
    return next((name for name, size in UNITS.items() if np.isclose(size, metres, rtol=1e-4)), f"{metres:.4g} m")


def guess_up(motions: list[Motion], roles: Roles) -> Work[list[str]]:
    """The up axis of each of one actor's clips: hips are above feet, and something is on the floor."""
    votes, aloft = [], []
    for motion in motions:
        hips_over_feet, off_floor = _measure_heights_by_axis(motion, roles)
        votes.append(hips_over_feet - np.minimum(off_floor, MAX_ALOFT_PENALTY) + AXIS_PRIOR)
        aloft.append(off_floor)
        yield Progress("Finding the up axis", len(votes) / len(motions))
    # Someone lying on the floor seems to stand along it, so the actor's usual axis holds wherever it can.
    usual = np.mean(votes, axis=0).argmax()
    chosen = [usual if off[usual] < ON_FLOOR else own.argmax() for own, off in zip(votes, aloft, strict=True)]
    seeming = [list(AXES)[axis] for axis in chosen]
    lying = [axis for each, up in zip(motions, seeming, strict=True) if (axis := find_up_when_lying(each, roles, up))]
    return lying if len(lying) == len(motions) else seeming


def _measure_heights_by_axis(motion: Motion, roles: Roles) -> tuple[Array, Array]:
    """For each of AXES taken as up: how far the hips are over the feet, and the lowest joint from the floor."""
    positions = motion.positions[:: 1 + len(motion) // UP_SAMPLES]
    heights = dot(positions[:, :, None], np.array(list(AXES.values()))) / stance.measure_leg_length(positions, roles)
    hips, feet = (heights[:, joint_pair(roles, part)].mean(axis=1) for part in ("thigh", "foot"))
    return (hips - feet).mean(axis=0), np.percentile(np.abs(heights.min(axis=1)), ALOFT_PERCENTILE, axis=0)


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
    is_on_floor = measure_off_floor(nearest) < (LYING_ON_FLOOR if has_no_level else EXACTLY_ON_FLOOR)
    return nearest if is_on_floor and measure_off_floor(seeming) > 2 * LYING_ON_FLOOR else None


def make_up_rotation(up: str) -> Array:
    """The rotation that makes the named axis Z."""
    return quat.swing(AXES[up], Z)


def guess_fps(motion: Motion, roles: Roles, stated: float) -> float:
    """A file's stated rate, unless a jump falls too slowly for it. `motion` is upright, in metres and at RATE."""
    leg = stance.measure_leg_length(motion.positions, roles)
    ankles = motion.positions[:, joint_pair(roles, "foot"), 2]
    feet = ankles.min(axis=1)
    hips = stance.midpoint(motion.positions, roles, "thigh")[:, 2]
    slowdowns = []
    for first, last in runs(feet > np.percentile(feet, FLOOR_PERCENTILE) + AIRBORNE * leg):
        is_whole = first > 0 and last < len(feet) and last - first >= FEWEST_FLIGHT_FRAMES
        if is_whole and (gravity := _estimate_gravity(hips[first:last], ankles[first:last], leg)):
            slowdowns.append(np.sqrt(GRAVITY / gravity))
    if not slowdowns or min(slowdowns) < WRONG_RATE:
        return stated
    seen = RATES[np.abs(np.log(RATES / (RATE * np.median(slowdowns)))).argmin()]
    return float(RATES[np.abs(RATES - stated * seen / RATE).argmin()]) if seen > WRONG_RATE * RATE else stated


def _estimate_gravity(hips: Array, ankles: Array, leg: float) -> float | None:
    """Gravity in m/s^2, from heights while both feet are off the floor. None unless the body is falling freely."""
    time = np.arange(len(hips)) / RATE
    parabola = np.polyfit(time, hips, 2)
    misfit = np.abs(np.polyval(parabola, time) - hips).max()
    hanging = hips[:, None] - ankles  # climbing and cartwheels change this far more
    rises = np.ptp(hips) > max(LEAST_RISE * leg, misfit / PARABOLA_MISFIT, np.ptp(hanging))
    if parabola[0] < 0 and rises and hanging.min() > LEAST_HANG * leg:
        return -2 * parabola[0]
    return None


def count_frozen_frames(changes: Array) -> int:
    """The number of frames of a frozen pose that the motion then leaps away from, given each frame's change."""
    usual = np.percentile(changes, USUAL_CHANGE_PERCENTILE) if len(changes) > 3 else np.inf
    moving = np.flatnonzero(changes > FROZEN * usual)
    if len(moving) < 3 or changes[moving[0]] < LEAP * max(usual, changes[moving[1]]):
        return 0
    return int(moving[0]) + 1


def find_usable_range(motion: Motion, roles: Roles) -> tuple[int, int]:
    """The frames of a motion at RATE that are left when calibration poses at either end are taken off."""
    first = _count_calibration_frames(motion, roles)
    if first >= len(motion):
        return first, first
    backwards = motion[first:][::-1]
    return first, len(motion) - _count_calibration_frames(backwards, roles)


def _count_calibration_frames(motion: Motion, roles: Roles) -> int:
    first = count_frozen_frames(norm(np.diff(motion.positions, axis=0)).mean(axis=1))
    if not joint_pair(roles, "hand"):
        return first
    positions = motion.positions[first:]
    arms = positions[:, joint_pair(roles, "hand")] - positions[:, joint_pair(roles, "upper_arm")]
    across = unit(stance.find_left_vector(positions, roles))[:, None] * [[1], [-1]]
    spread = dot(unit(arms), across).min(axis=1)
    if spread[0] < ARMS_OUT or not _stands_squarely(positions[:1], roles):
        return first
    # A held T-pose ends when the arms are down, or a second after they have left it.
    held = _count_leading(spread > ARMS_OUT)
    return first + held + _count_leading(spread[held : held + RATE] > ARMS_DOWN)


def _stands_squarely(pose: Array, roles: Roles) -> bool:
    """Whether one frame's legs are straight and side by side. A jump may hold its arms out too, but not over those."""
    hips, ankles = (pose[0, joint_pair(roles, part)] for part in ("thigh", "foot"))
    leg, across = stance.measure_leg_length(pose, roles), unit(hips[0] - hips[1])
    apart = ankles[0] - ankles[1]
    is_abreast = norm(apart - dot(apart, across) * across) < FEET_ABREAST * leg
    return bool(is_abreast and norm(ankles - hips).min() > STRAIGHT_LEGS * leg)


def _count_leading(mask: Array) -> int:
    """The number of samples from its start for which a mask holds."""
    return int(np.argmin(np.r_[mask, False]))
