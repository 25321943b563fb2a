"""What a crowd asks of any way that it walks."""

from typing import NamedTuple, Protocol

import numpy as np

from ...arrays import Array

# Metres, for a body of adult size.
LAST_STRETCH = 2.0  # nobody starts nearer to the end than this
KEEP_OFF = 0.1  # between a body and an obstacle


class FlowSample(NamedTuple):
    direction: Array  # complex, the way to go
    room: Array  # (n, 2) metres to each of two walls
    away: Array  # (n, 2) complex, from them
    left: Array  # metres to go
    height: Array

    @staticmethod
    def empty(count: int) -> "FlowSample":
        return FlowSample(
            direction=np.empty(count, complex),
            room=np.empty((count, 2)),
            away=np.empty((count, 2), complex),
            left=np.empty(count),
            height=np.empty(count),
        )


class Way(Protocol):
    def spots(self, rng: np.random.Generator, count: int, anywhere: bool) -> tuple[Array, Array]:
        """Random places at the entrance, or all along the way, and the metres left from each."""

    def sample_flow(self, places: Array, left: Array) -> FlowSample:
        """The flow at these places, for walkers who a moment ago had these metres `left` to go."""
