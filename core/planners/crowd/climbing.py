"""How fast a crowd's walkers take stairs and slopes: with their usual steps a second, each only so high."""

import numpy as np

from ...arrays import TINY, Array
from ...path.stairs import STEP_RISE
from .bearings import Bearings, Way
from .people import Bodies

# For a body of adult size, or a smaller one, since stairs are built for adults.
LOOK = 0.6  # metres ahead and behind, over which a grade is taken
CADENCE = 1.7  # steps a second, of a walk
WALKING = 1.3  # m/s, beyond which that grows with the root of the speed
LEVEL = 0.2  # metres: a way that rises by no more has a kerb at most
SAMPLES = 400  # of a way, that tell whether it does


def is_level(way: Way) -> bool:
    places, left = way.spots(np.random.default_rng(0), SAMPLES, True)
    return bool(np.ptp(way.bearings(places, left).height) <= LEVEL)


def climbing_speeds(way: Way, walkers: Bodies, bearings: Bearings, speeds: Array) -> Array:
    """At most `speeds`, which are theirs on the level."""
    sizes = np.maximum(walkers.scales, 1)
    rises = [
        np.abs(way.bearings(walkers.places + look * bearings.direction, bearings.left - look).height - bearings.height)
        for look in (LOOK * sizes, -LOOK * sizes)
    ]
    grades = np.max(rises, axis=0) / (LOOK * sizes)
    cadences = CADENCE * np.sqrt(np.maximum(speeds / (WALKING * sizes), 1))
    return np.minimum(speeds, cadences * STEP_RISE * sizes / np.maximum(grades, TINY))
