"""Lets go of a runner's foot in time.

A network blurs a run's brief stance into a longer and slower one. Planted for all of that, the foot would be left far
behind, and the hips would sink to reach it.
"""

import numpy as np

from ..arrays import Array
from ..clips.frames import RATE

LINGERING = 0.7  # seconds after a run through which its last steps still count
LONGEST_DRAG = 0.08  # metres, for a body of adult size


class FootRelease:
    """How far each foot that is down has slipped forward since the root passed over it. Only a run's slips count."""

    def __init__(self, legs: int) -> None:
        self.running = 0.0
        self.drags = np.zeros(legs)

    def update(self, running: float, velocity: complex, feet: Array, slips: Array, down: Array) -> None:
        """Takes in one more frame, which is a run by the share `running`. `feet` and `slips` are (legs, 2) complex."""
        self.running = max(running, self.running - 1 / (LINGERING * RATE))
        if not self.running:
            self.drags[:] = 0
            return
        course = np.exp(-1j * np.angle(velocity))
        trails = (feet.mean(axis=1) * course).real < 0
        forward = np.maximum((slips * course).real.min(axis=1), 0)
        self.drags = down * (self.drags + self.running * trails * forward / RATE)

    @property
    def released(self) -> Array:
        return self.drags > LONGEST_DRAG
