"""What a crowd asks of any way that it walks, and how fast its slopes are taken."""

from typing import NamedTuple, Protocol

import numpy as np

from ...arrays import Array
from ...locomotion.speed import GRADE_REACH, climbing_speeds
from .people import Bodies

# Metres, for a body of adult size.
LAST_STRETCH = 2.0  # nobody starts nearer to the end than this
KEEP_OFF = 0.1  # between a body and an obstacle

LEVEL = 0.2  # metres: a way that rises by no more has a kerb at most
SAMPLES = 400  # of a way, that tell whether it does


class FlowSample(NamedTuple):
    direction: Array  # complex, the way to go
    room: Array  # (n, 2) metres to each of two walls
    away: Array  # (n, 2) complex, from them
    left: Array  # metres to go
    height: Array


class Way(Protocol):
    def spots(self, rng: np.random.Generator, count: int, anywhere: bool) -> tuple[Array, Array]:
        """Random places at the entrance, or all along the way, and the metres left from each."""

    def sample_flow(self, places: Array, left: Array) -> FlowSample:
        """The flow at these places, for walkers who a moment ago had these metres `left` to go."""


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
