"""A cue that raises a hand to the brow."""

from dataclasses import dataclass

import numpy as np

from ..motion import quat
from .acting import HandCue


@dataclass(frozen=True)
class Salute(HandCue):
    kind = "SALUTE"
    title = "Salute"
    description = "Raise a hand to the brow"

    def places(self, body, motion, frame, near):
        head, brow = body.head, np.array([0.16, 0.1 if self.hand == "L" else -0.1, 0.1]) * body.scale
        return motion.positions[:, head] + quat.rotate(motion.rotations[:, head], brow)
