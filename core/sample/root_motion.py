"""What the synthetic figure is asked to do: its root's motion over the floor, and its style."""

from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array, smooth, smoothstep
from ..clips.frames import RATE
from ..motion.springs import GRAVITY

FASTEST_WALK, SLOWEST_RUN = 1.9, 2.6  # m/s
BANK_SHARE = 0.6  # of what a steady bend demands, since the sample's are brief
BANK_SMOOTHING = 0.17  # seconds


class GaitStyle(NamedTuple):
    cadence: float = 1.0
    swing: float = 1.0  # of the arms
    width: float = 0.075  # metres from each foot to the line of travel
    lean: float = 0.0  # radians forward


class ByGait(NamedTuple):
    """A value for walking, and one for running."""

    walk: float
    run: float

    def at(self, running: Any) -> Any:
        return self.walk + (self.run - self.walk) * running


class RootMotion(NamedTuple):
    """How the root moves, with a row for each frame."""

    speed: Array  # m/s
    turning: Array  # radians a second
    places: Array  # complex
    heading: Array
    running: Array  # 0 for a walk and 1 for a run
    bank: Array  # radians to the left
    hip_height: float


def integrate_root_motion(speed: Array, turning: Array, hip_height: float, first: int) -> RootMotion:
    """Integrates m/s and radians a second into root motion that leaves the origin along +X on the frame `first`."""
    heading = (np.cumsum(turning) - turning[:first].sum()) / RATE
    moves = speed * np.exp(1j * heading) / RATE
    places = np.cumsum(moves) - moves[:first].sum()
    running = smoothstep((speed - FASTEST_WALK) / (SLOWEST_RUN - FASTEST_WALK))
    bank = BANK_SHARE * np.arctan(smooth(speed * turning, BANK_SMOOTHING * RATE) / GRAVITY)
    return RootMotion(speed, turning, places, heading, running, bank, hip_height)
