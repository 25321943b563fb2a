"""Makes a policy's speeds those of someone on foot, who slows for stops, stairs and bends, and does not creep."""

import numpy as np

from ...arrays import TINY, Array, direction_of
from ...body.speeds import WALKING_PACE
from ...locomotion.speed import GRADE_REACH, UNHURRIED, climbing_speeds
from .movers import Aims, Movers
from .senses import CREEPING
from .terrain import Terrain

# Shares of a walk's speed.
STAYING = 0.15  # wanting less, one who has paused stays so
PAUSING = 0.3  # wanting less, one who is under way pauses
SLOWEST = 0.45  # at which it walks
SLOWEST_TURNING = 0.55  # and in the sharpest bend
PAUSE = 1.6  # seconds, so that there is time for a stop and a start
SHORTEST_WALK = 1.5  # seconds


class Pacer:
    """Remembers which agents have paused, so that none creeps or stutters."""

    def __init__(self, count: int) -> None:
        self.paused_until = np.full(count, -np.inf)  # seconds

    def pace(self, movers: Movers, wanted: Array, goes: Array, time: float, seconds: float) -> Array:
        """The velocities to ask for in this step. Those for whom `goes` does not hold come to a stop."""
        walk = _walking_speeds(movers)
        shares = np.abs(wanted) / walk
        since = time - self.paused_until
        pauses = goes & (shares < PAUSING) & (since > SHORTEST_WALK)
        stays = goes & (shares < STAYING) & (since >= 0) & (since < 2 * seconds)
        self.paused_until[pauses] = time + PAUSE
        self.paused_until[stays] = time + seconds
        speeds = np.where(time < self.paused_until, CREEPING, np.maximum(shares, SLOWEST)) * walk
        braking = UNHURRIED.at(movers.limits.speed, movers.limits.scale).braking
        slowing = np.maximum(movers.speeds - braking * seconds, 0)
        return np.where(goes, direction_of(wanted) * speeds, movers.headings * slowing)


def easy_speeds(movers: Movers, aims: Aims, terrain: Terrain, points: Array) -> Array:
    """The fastest that each may go on its slope, in its bend, and so as to stop at its aim."""
    speeds, scales = movers.limits.speed, movers.limits.scale
    reach, limits = GRADE_REACH * scales, UNHURRIED.at(speeds, scales)
    ahead, behind = (terrain.floor_points(points, movers.places + side * reach * movers.headings) for side in (1, -1))
    on_the_slope = climbing_speeds(speeds, np.abs(ahead - behind)[:, 2] / (2 * reach), scales)
    in_the_bend = np.maximum(limits.sideways / (np.abs(movers.turns) + TINY), SLOWEST_TURNING * _walking_speeds(movers))
    return np.min([on_the_slope, in_the_bend, movers.top_speeds(aims, limits.braking)], axis=0)


def _walking_speeds(movers: Movers) -> Array:
    return np.minimum(movers.limits.speed, WALKING_PACE * movers.limits.scale)
