"""Where two partners' hands meet with ease, and how far apart that lets them be."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...arrays import Array, norm, to_xyz
from .act import Partner, measure_least_gap

# Shares of the length from a shoulder to its palm.
EASY = 0.86  # of an arm that is held out with its elbow bent
SHORTEST = 0.66  # along the floor
LEANING = 0.5  # that the trunk adds
NEAR_ENOUGH = 0.1  # further than is easiest, for which nobody takes a step
HIGHEST = 0.05  # over the shoulder
LOWEST = 0.75  # under it, without a stoop
OVER_TABLE = 0.22  # and for one who sits


class ArmsMeeting(NamedTuple):
    """Two arms that are held out to each other, with the hands `drop` of their length under the shoulders."""

    first: Partner
    second: Partner
    sides: tuple[str, str]
    drop: float
    between: float = 0.0  # metres from one palm to the other

    @property
    def lengths(self) -> Array:
        hands = self.first.hand(self.sides[0]), self.second.hand(self.sides[1])
        return np.array([hand.arm_length + norm(hand.palm) for hand in hands])

    @property
    def shoulders(self) -> Array:
        partners = zip((self.first, self.second), self.sides, strict=True)
        return np.array([partner.locate_joint(partner.hand(side).arm.top) for partner, side in partners])

    @property
    def height(self) -> float:
        """The height of the hands in the world. The smaller reaches up before the taller stoops."""
        shoulders, lengths = self.shoulders[:, 2], self.lengths
        lowest = [OVER_TABLE if partner.is_seated else LOWEST for partner in (self.first, self.second)]
        upright = max(np.mean(shoulders - self.drop * lengths), *(shoulders - lowest * lengths))
        return float(min(upright, *(shoulders + HIGHEST * lengths)))

    @property
    def reaches(self) -> Array:
        """The metres before each one's hips at which its palm is at that height with ease."""
        lengths, under = self.lengths, self.shoulders[:, 2] - self.height
        return np.sqrt(np.maximum((EASY * lengths) ** 2 - under**2, (SHORTEST * lengths) ** 2))

    def measure_gaps(self) -> tuple[float, float]:
        """The metres between their hips that are easiest, and the most that will do. They will share one floor."""
        level = self._replace(second=replace(self.second, feet=self.first.feet))
        gap = max(level.reaches.sum() + self.between, measure_least_gap(self.first, self.second))
        spare = [LEANING if partner.is_seated else NEAR_ENOUGH for partner in (self.first, self.second)]
        return float(gap), float(gap + (self.lengths * spare).sum())

    def locate(self) -> Array:
        """The place midway between the palms."""
        reaches = self.reaches + self.between / 2
        across = self.second.place - self.first.place
        return to_xyz(self.first.place + across * reaches[0] / reaches.sum(), self.height)
