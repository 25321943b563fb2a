"""Works out what a capture file leaves unsaid: units, up axis, true frame rate and calibration poses."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, X, Y, Z, dot, norm, runs, unit
from ..body import stance
from ..body.anatomy import Roles, pair
from ..body.body import HUMAN_LEG
from ..errors import StridepathError
from ..motion import quat
from ..motion.skeleton import Motion
from ..work import Progress, Work

UNITS = {"cm": 0.01, "m": 1.0, "in": 0.0254, "CMU": 0.0254 / 0.45, "mm": 0.001, "dm": 0.1, "ft": 0.3048}
AXES = {"Y": Y, "Z": Z, "X": X, "-Y": -Y, "-Z": -Z, "-X": -X}
RATES = np.array([24, 25, 30, 50, 60, 100, 120, 240])
GRAVITY = 9.81
FOUR_LEGGED_LEG = 0.4  # metres from hip to hock, of a large dog


@dataclass(frozen=True)
class Format:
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
    low, high = (0.3, 3) if four_legged else (0.72, 1.25)
    return next((unit for unit in UNITS.values() if low <= leg * unit / usual <= high), usual / leg)


def unit_name(metres: float) -> str:
    return next((name for name, size in UNITS.items() if np.isclose(size, metres, rtol=1e-4)), f"{metres:.4g} m")


def guess_up(motions: list[Motion], roles: Roles) -> Work[list[str]]:
    """The up axis of each of one actor's clips: hips are above feet, and something is on the floor."""
    axes = np.array(list(AXES.values()))
    votes, aloft = [], []
    for motion in motions:
        positions = motion.positions[:: 1 + len(motion) // 60]
        heights = dot(positions[:, :, None], axes) / stance.leg_length(positions, roles)
        hips, feet = (heights[:, pair(roles, part)].mean(axis=1) for part in ("thigh", "foot"))
        aloft.append(np.percentile(np.abs(heights.min(axis=1)), 75, axis=0))
        votes.append((hips - feet).mean(axis=0) - np.minimum(aloft[-1], 0.5) + [0.1, 0.05, -0.3, -0.3, -0.3, -0.3])
        yield Progress("Finding the up axis", len(votes) / len(motions))
    # Someone lying on the floor seems to stand along it, so the actor's usual axis holds wherever it can.
    usual = np.mean(votes, axis=0).argmax()
    return [list(AXES)[usual if off[usual] < 0.2 else own.argmax()] for own, off in zip(votes, aloft, strict=True)]


def upright(up: str) -> Array:
    """The rotation that makes the named axis Z."""
    return quat.swing(AXES[up], Z)


def guess_fps(motion: Motion, roles: Roles, fps: float) -> float:
    """The stated rate, unless a jump in the clip falls too slowly for it. `motion` is upright, in metres."""
    leg = stance.leg_length(motion.positions, roles)
    ankles = motion.positions[:, pair(roles, "foot"), 2]
    feet = ankles.min(axis=1)
    hips = stance.middle(motion.positions, roles, "thigh")[:, 2]
    factors = []
    for first, last in runs(feet > np.percentile(feet, 10) + 0.18 * leg):
        if first > 0 and last < len(feet) and last - first >= 6:
            time = np.arange(last - first) / fps
            fit = np.polyfit(time, hips[first:last], 2)
            misfit = np.abs(np.polyval(fit, time) - hips[first:last]).max()
            rise = np.ptp(hips[first:last])
            hanging = hips[first:last, None] - ankles[first:last]  # climbing and cartwheels change this far more
            if fit[0] < 0 and rise > max(0.08 * leg, misfit / 0.06, np.ptp(hanging)) and hanging.min() > 0.5 * leg:
                factors.append(np.sqrt(GRAVITY / (-2 * fit[0])))
    if not factors or min(factors) < 1.7:
        return fps
    nearest = RATES[np.abs(np.log(RATES / (fps * np.median(factors)))).argmin()]
    return float(nearest) if nearest > 1.7 * fps else fps


def lead_in(changes: Array) -> int:
    """The number of frames of a frozen pose that the motion then leaps away from, given each frame's change."""
    usual = np.percentile(changes, 90) if len(changes) > 3 else np.inf
    moving = np.flatnonzero(changes > 0.02 * usual)
    if len(moving) < 3 or changes[moving[0]] < 5 * max(usual, changes[moving[1]]):
        return 0
    return int(moving[0]) + 1


def usable_range(motion: Motion, roles: Roles, fps: float) -> tuple[int, int]:
    """The frames left when calibration poses at either end are taken off."""
    first = _calibration(motion, roles, fps)
    return first, len(motion) - _calibration(motion[first:][::-1], roles, fps) if first < len(motion) else first


def _calibration(motion: Motion, roles: Roles, fps: float) -> int:
    first = lead_in(norm(np.diff(motion.positions, axis=0)).mean(axis=1))
    positions = motion.positions[first:]
    arms = positions[:, pair(roles, "hand")] - positions[:, pair(roles, "upper_arm")]
    across = unit(stance.leftward(positions, roles))[:, None] * [[1], [-1]]
    spread = dot(unit(arms), across).min(axis=1)
    if spread[0] < 0.9:
        return first
    # A held T-pose ends when the arms are down, or a second after they have left it.
    held = int(np.argmin(np.r_[spread > 0.9, False]))
    return first + held + int(np.argmin(np.r_[spread[held : held + round(fps)] > 0.5, False]))
