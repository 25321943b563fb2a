"""How a body fits on a seat of a given height."""

from typing import NamedTuple

import numpy as np

from ..arrays import norm
from .body import Body

# Metres, for a body of adult size. A stocky one has more flesh, which the width of its hips tells.
FLESH = 0.088  # under the hip joints
GIRTH = 0.17  # behind them, to the back's surface
BESIDE_HIP = 0.05  # outside each of them, that a seat must leave free
FLESH_PER_WIDTH = 0.25
GIRTH_PER_WIDTH = 0.85
HEEL_GAP = 0.07  # from the heels to the seat
TUCK = 0.05  # of the ankles behind the knees
BEHIND_KNEE = 0.07  # that the seat's edge leaves free
THIGH_GIVES = 0.035  # into the seat's edge

STEEPEST_THIGH = 0.45  # sine of its slope, beyond which the feet hang
HANGING_THIGH = 0.1  # likewise, when they do
LOWEST = 0.18  # of a leg's length
HIGHEST = 1.15  # of the hips' height


class SeatFit(NamedTuple):
    """Where a body's hips and feet go on a seat, in metres."""

    depth: float  # of the hip joints behind the seat's edge
    ankles: float  # ahead of that edge, where they stand
    hangs: bool  # whether the feet leave the floor


class Sitter:
    """The measures of a body that decide how it sits, in metres."""

    def __init__(self, body: Body) -> None:
        left, right = body.legs
        rest = body.skeleton.rest
        self.scale = body.scale
        self.thigh = float(norm(rest[left.knee] - rest[left.hip]))
        self.shin = float(norm(rest[left.ankle] - rest[left.knee]))
        self.knee_height = float(rest[left.knee, 2])
        self.hip_width = float(norm(rest[left.hip] - rest[right.hip]))
        self.half_width = self.hip_width / 2 + BESIDE_HIP * self.scale
        self.flesh = max(FLESH * self.scale, FLESH_PER_WIDTH * self.hip_width)
        self.girth = max(GIRTH * self.scale, GIRTH_PER_WIDTH * self.hip_width)
        self.bulk = self.girth / GIRTH  # its size beside an adult's, where its thickness matters and not its height
        self.trunk = float(body.shoulders(rest[None])[0, 2] - body.hip_height)
        self.toes = float(left.tip[0])  # ahead of the ankle
        self.heel = float(-left.heel[0])  # behind the ankle
        self.lowest = LOWEST * body.leg_length  # of the seats that it can take
        self.highest = HIGHEST * body.hip_height

    def fit_to_seat(self, height: float, room: float) -> SeatFit:
        """The fit on a seat of this height, which lets the hips go `room` metres behind its edge."""
        gap = max(self.heel + HEEL_GAP * self.scale, self.flesh)
        slope = (height + self.flesh - self.knee_height) / self.thigh
        if slope > STEEPEST_THIGH:
            return SeatFit(min(self.thigh - gap, room), max(gap, self.girth), hangs=True)
        run = self.thigh * np.sqrt(1 - max(slope, -0.9) ** 2)
        ahead = run - TUCK * self.scale
        depth = min(max(ahead - gap, self.flesh), room)
        if slope > 0:  # thighs that slope down would sink into the edge, so the body perches on it
            depth = min(depth, THIGH_GIVES * self.scale * run / (slope * self.thigh))
        return SeatFit(depth, max(ahead - depth, gap), hangs=False)

    def find_deepest_fit(self, height: float, room: float) -> float:
        """The depth to which the hips can slide back on such a seat, before its edge meets the calves or the thighs."""
        fit, slope = self.fit_to_seat(height, room), (height + self.flesh - self.knee_height) / self.thigh
        if fit.hangs:
            return fit.depth
        deepest = self.thigh * np.sqrt(1 - max(slope, -0.9) ** 2) - BEHIND_KNEE * self.scale
        return max(fit.depth, min(deepest, room, THIGH_GIVES * self.scale / slope if slope > 0 else np.inf))
