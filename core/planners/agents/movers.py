"""How agents move: only forward, and no faster or more sharply than their gait can. Places are complex."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...arrays import Array, direction_of
from ...locomotion.speed import AccelerationLimits, Accelerations

# Lengths are for a body of adult size.
HARDEST = AccelerationLimits((1.5, 2.8), (2.2, 3.6), (2.0, 4.5))  # which policies are trained to
ARRIVING = 0.6  # the share of that braking with which a stop is planned
TURNING_TIME = 0.35  # seconds in which it means to face the way that it wants to go
TURN_LAG = 0.12  # seconds
WIDE_ANGLES = (0.5, 2.0)  # radians still to turn, between which it slows
TURNING_SPEED = 0.3  # the share of its speed that is left beyond them
NO_WISH = 1e-3  # m/s
MEMORIES = np.array([1.5, 6.0])  # seconds over which each memory of where it has been fades


@dataclass(frozen=True, eq=False)
class Limits:
    """The agents' sizes, and how fast they go and turn. Each array has a row for every agent."""

    scale: Array  # beside an adult's
    radius: Array  # metres
    speed: Array  # m/s
    turn_rate: Array  # radians a second

    @cached_property
    def hardest(self) -> Accelerations:
        return HARDEST.at(self.speed, self.scale)


class Aims(NamedTuple):
    """What each agent goes towards, or away from."""

    places: Array
    velocities: Array
    rivals: Array  # the agent who is there, or -1
    flees: Array
    reach: Array  # metres short of the place at which to stop

    @staticmethod
    def at(places: Array) -> "Aims":
        count = len(places)
        return Aims(places, np.zeros(count, complex), np.full(count, -1), np.zeros(count, bool), np.zeros(count))


@dataclass(frozen=True, eq=False)
class Movers:
    limits: Limits
    places: Array
    headings: Array  # of unit length
    speeds: Array
    turns: Array  # radians a second
    trails: Array  # (agents, MEMORIES) fading means of its places

    @staticmethod
    def standing(limits: Limits, places: Array, headings: Array) -> "Movers":
        still = np.zeros(len(places))
        return Movers(limits, places, headings, still, still, np.repeat(places[:, None], len(MEMORIES), axis=1))

    @property
    def velocities(self) -> Array:
        return self.headings * self.speeds

    def axes(self, aims: Aims) -> Array:
        """The direction straight towards each aim, or straight away from it."""
        return direction_of(aims.places - self.places) * np.where(aims.flees, -1, 1)

    def top_speeds(self, aims: Aims, braking: Array | None = None) -> Array:
        """The speeds from which each can still stop at its aim, or fall in behind it, braking at these m/s^2."""
        left = np.maximum(np.abs(aims.places - self.places) - aims.reach, 0)
        receding = np.maximum((aims.velocities * self.axes(aims).conj()).real, 0) * (left > 0)
        braking = ARRIVING * self.limits.hardest.braking if braking is None else braking
        stopping = receding + np.sqrt(2 * braking * left)
        return np.where(aims.flees, self.limits.speed, np.minimum(self.limits.speed, stopping))

    def steer(self, wanted: Array, top_speeds: Array, seconds: float) -> "Movers":
        """The agents after a step in which each does what it can to have its wanted velocity."""
        limits = self.limits
        angles = np.where(np.abs(wanted) > NO_WISH, np.angle(wanted * self.headings.conj()), 0)
        targets = np.minimum(np.abs(wanted), top_speeds) * np.interp(np.abs(angles), WIDE_ANGLES, (1, TURNING_SPEED))
        slowest = self.speeds - limits.hardest.braking * seconds
        speeds = np.clip(targets, slowest, self.speeds + limits.hardest.speeding_up * seconds)

        sharpest = np.minimum(limits.turn_rate, limits.hardest.sideways / (speeds + NO_WISH))
        change = np.clip(angles / TURNING_TIME, -sharpest, sharpest) - self.turns
        turns = np.clip(self.turns - change * np.expm1(-seconds / TURN_LAG), -sharpest, sharpest)
        half_turn = np.exp(0.5j * turns * seconds)
        places = self.places + self.headings * half_turn * speeds * seconds
        trails = self.trails - (places[:, None] - self.trails) * np.expm1(-seconds / MEMORIES)
        return Movers(limits, places, self.headings * half_turn**2, speeds, turns, trails)

    def hold_back(self, before: "Movers", shares: Array) -> "Movers":
        """The agents with only these shares of the step from `before` taken."""
        return replace(self, places=before.places + (self.places - before.places) * shares, speeds=self.speeds * shares)

    def gaps(self, a: Array, b: Array) -> Array:
        """Metres between the discs of each pair."""
        return np.abs(self.places[a] - self.places[b]) - self.limits.radius[a] - self.limits.radius[b]
