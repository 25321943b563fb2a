"""How fast a crowd's walkers take stairs and slopes."""

import numpy as np

from ...arrays import Array
from ...locomotion.speed import GRADE_REACH, climbing_speeds
from .flow import FlowSample, Way
from .people import Bodies

LEVEL = 0.2  # metres: a way that rises by no more has a kerb at most
SAMPLES = 400  # of a way, that tell whether it does


def is_level(way: Way) -> bool:
    places, left = way.spots(np.random.default_rng(0), SAMPLES, True)
    return bool(np.ptp(way.sample_flow(places, left).height) <= LEVEL)


def speeds_on_slopes(way: Way, walkers: Bodies, flow: FlowSample, speeds: Array) -> Array:
    """What the ground leaves to these walkers of `speeds`, which are theirs on the level."""
    reach = GRADE_REACH * np.maximum(walkers.scales, 1)
    rises = [
        np.abs(way.sample_flow(walkers.places + look * flow.direction, flow.left - look).height - flow.height)
        for look in (reach, -reach)
    ]
    return climbing_speeds(speeds, np.max(rises, axis=0) / reach, walkers.scales)
