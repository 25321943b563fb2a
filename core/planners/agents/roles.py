"""What each agent is, and what it wants, as plain data."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Array
from ...body.clearance import BodyBuild
from ...library.gaits import GaitStats
from .arenas import TURN_RATES

MADE_TURN = np.radians(100)  # a second: what the turns that are made for a gait can do, whatever its clips can


@dataclass(frozen=True, eq=False)
class Role:
    """One agent's size, pace and wish. It has a goal, a rival, or neither."""

    name: str
    build: BodyBuild
    speed: float  # m/s
    turn_rate: float  # radians a second
    start: Array  # (3,) on the floor
    goal: Array | None = None
    rival: int | None = None  # whom it chases, or flees from
    flees: bool = False
    reach: float = 0.0  # metres from its hips, of what it wears and holds

    @property
    def girth(self) -> float:
        """Metres from its hips that other agents keep clear of."""
        return max(self.build.radius, self.reach)

    @property
    def chases(self) -> bool:
        return self.rival is not None and not self.flees


def pace_of(gait: GaitStats, ratio: float, hurries: bool) -> tuple[float, float]:
    """The speed and the turn rate that a gait allows to a character of `ratio` times the library's size."""
    return (gait.fast if hurries else gait.speed) * ratio, float(np.clip(gait.turn_rate, MADE_TURN, TURN_RATES[1]))
