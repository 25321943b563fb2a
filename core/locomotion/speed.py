"""The speed profile: how fast a body can go at each place, given its bends, its slopes and how hard it accelerates."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import TINY, Array
from ..body.speeds import RUNNING_PACE, WALKING_PACE
from ..clips.ramps import ACCELERATION
from ..path.stairs import STEP_RISE

# For a body of adult size.
SLOWEST_IN_A_BEND = 0.1  # m/s
GRADE_REACH = 0.6  # metres ahead and behind, over which a grade is taken
CLIMBING_CADENCE = 1.7  # steps a second, of a walk


class Accelerations(NamedTuple):
    """Limits of acceleration in m/s^2, for one body or with a row for each of several."""

    speeding_up: Array
    braking: Array
    sideways: Array


@dataclass(frozen=True)
class AccelerationLimits:
    """Limits of acceleration in m/s^2 for a body of adult size. Each pair is a walk's and a run's."""

    speeding_up: tuple[float, float]
    braking: tuple[float, float]
    sideways: tuple[float, float]
    paces: tuple[float, float] = (WALKING_PACE, RUNNING_PACE)

    def at(self, speed: Array | float, scale: Array | float) -> Accelerations:
        """The limits for a gait of this speed, in m/s, and a body of this size beside an adult's."""
        pairs = self.speeding_up, self.braking, self.sideways
        return Accelerations(*(np.interp(speed / scale, self.paces, pair) * scale for pair in pairs))


# In m/s^2 for a body of adult size: what the feet can hold along the floor, to brake or to turn.
HARDEST_BRAKING = 4.5
IN_A_BEND = (2.0, HARDEST_BRAKING)  # and what a walk and a run use of that
# What procedural moves keep to, and what bends and the room between cues are planned with.
EASY = AccelerationLimits((ACCELERATION, ACCELERATION), (1.2 * ACCELERATION, 1.2 * ACCELERATION), IN_A_BEND)
# What people do in captures, with no reason to hurry. A route that keeps to it plays them at their own tempo.
UNHURRIED = AccelerationLimits(EASY.speeding_up, (0.84, 1.37), (0.9, IN_A_BEND[1]))


def distance_to_reach(speed: float, acceleration: Array | float) -> float:
    """The metres in which a body gets from rest to this speed, or from this speed to rest."""
    return float(speed**2 / (2 * acceleration))


def bend_speeds(curvature: Array, limits: Accelerations, scale: float) -> Array:
    """The fastest that bends of these curvatures, in radians a metre, can be taken."""
    return np.maximum(np.sqrt(limits.sideways / (np.abs(curvature) + TINY)), SLOWEST_IN_A_BEND * scale)


def climbing_speeds(speeds: Array, grades: Array, scales: Array) -> Array:
    """What is left of these speeds on these grades: the usual steps a second, each only so high."""
    sizes = np.maximum(scales, 1)  # since stairs are built for adults
    cadences = CLIMBING_CADENCE * np.sqrt(np.maximum(speeds / (WALKING_PACE * sizes), 1))
    return np.minimum(speeds, cadences * STEP_RISE * sizes / np.maximum(grades, TINY))


def speed_profile(along: Array, ceiling: Array, limits: Accelerations, first: float | None = None) -> Array:
    """The fastest speed at each of these rising distances that is under `ceiling` and within the limits.

    A body that begins at the speed `first` brakes harder than its limit if it must, to stop within the distances.
    """
    lost, gained = (2 * limit * (along - along[0]) for limit in (limits.braking, limits.speeding_up))
    squared = np.minimum.accumulate((ceiling**2 + lost)[::-1])[::-1] - lost
    if first is not None:
        squared[0] = first**2
    squared = np.minimum.accumulate(squared - gained) + gained
    if first:
        squared = np.maximum(squared, first**2 * (1 - lost / min(first**2, lost[-1])))
    return np.sqrt(np.maximum(squared, 0))
