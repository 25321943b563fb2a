"""Makes a policy's speeds those of someone on foot, who slows for stops, stairs and bends, and does not creep."""

import numpy as np

from ...arrays import TINY, Array
from .movers import SLOWING_DOWN, Movers, direction_of
from .senses import CREEPING, USUAL_SPEED
from .terrain import Terrain

EASY_BRAKING = 0.38  # of the hardest, at which a captured stop keeps about its own timing
EASY_SIDEWAYS = (0.9, 4.5)  # m/s^2, at a walk's pace and at a run's. Captured walks slow for a turn
# Shares of a walk's speed.
STAYING = 0.15  # wanting less, one who has paused stays so
PAUSING = 0.3  # wanting less, one who is under way pauses
SLOWEST = 0.45  # at which it walks
PAUSE = 1.6  # seconds, so that there is time for a stop and a start
SHORTEST_WALK = 1.5  # seconds
SLOPE_REACH = 0.6  # metres ahead and behind, for a body of adult size
SLOPES = (0.1, 0.45)  # between which it slows
CLIMBING = 0.55  # of a walk's speed, on the steeper, and in the sharpest bend


class Pacer:
    """Its arrays have a row for each agent."""

    def __init__(self, count: int) -> None:
        self.paused_until = np.full(count, -np.inf)  # seconds

    def paced(self, movers: Movers, wanted: Array, goes: Array, time: float, seconds: float) -> Array:
        """The velocities to ask for in this step. Those for whom `goes` does not hold come to a stop."""
        walk = _walking_speeds(movers)
        shares = np.abs(wanted) / walk
        since = time - self.paused_until
        pauses = goes & (shares < PAUSING) & (since > SHORTEST_WALK)
        stays = goes & (shares < STAYING) & (since >= 0) & (since < 2 * seconds)
        self.paused_until[pauses] = time + PAUSE
        self.paused_until[stays] = time + seconds
        speeds = np.where(time < self.paused_until, CREEPING, np.maximum(shares, SLOWEST)) * walk
        slowing = np.maximum(movers.speeds - EASY_BRAKING * movers.limits.at_pace(SLOWING_DOWN) * seconds, 0)
        return np.where(goes, direction_of(wanted) * speeds, movers.headings * slowing)


def easy_speeds(movers: Movers, terrain: Terrain, points: Array) -> Array:
    """The fastest that each may go on its slope, and in its bend."""
    reach = SLOPE_REACH * movers.limits.scale
    ahead, behind = (terrain.followed(points, movers.places + side * reach * movers.headings) for side in (1, -1))
    steepness = np.interp(np.abs(ahead - behind)[:, 2] / (2 * reach), SLOPES, (0, 1))
    slow = CLIMBING * _walking_speeds(movers)
    in_the_bend = np.maximum(movers.limits.at_pace(EASY_SIDEWAYS) / (np.abs(movers.turns) + TINY), slow)
    return np.minimum(movers.limits.speed + (slow - movers.limits.speed) * steepness, in_the_bend)


def _walking_speeds(movers: Movers) -> Array:
    return np.minimum(movers.limits.speed, USUAL_SPEED * movers.limits.scale)
