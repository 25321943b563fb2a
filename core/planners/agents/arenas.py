"""The problems that steering is learned on, each many worlds at once. Nothing here keeps an agent out of trouble.

The worlds lie far apart on one plane. An agent that walks into a wall stops dead, and agents pass through each other.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...arrays import Array, direction_of
from ...learn.ppo import StepResult
from ..crowd import orca
from . import senses
from .layouts import NO_WAY, RADIUS, SPOTS, Layouts
from .movers import Aims, Limits, Movers

STEP = 0.2  # seconds
WORLDS_APART = 1000.0  # metres
WALKS = (0.7, 1.7)  # m/s
RUNS = (2.0, 4.6)
RUNNERS = 0.2  # the share of those with a goal
TURN_RATES = (1.4, 3.0)  # radians a second
COMPANIES = (1, 1, 1, 2, 2, 3, 4, 6, 8, 10, 12)  # how many may have a goal in one world
STANDING_BY = 0.3  # the chance that someone stands on a spot that is nobody's
TRAPS_TRIED = 16
LEAST_DETOUR = 1.5  # metres, that make a trap
STRAIGHT = 1.04  # times the distance: a route that is no longer passes nothing
LAST_METRE = 1.0  # in which one goes straight to the goal
ARRIVED = 0.3  # metres from the goal
ARMS_LENGTH = 0.2  # metres between the discs, at which a chaser stays
CAUGHT = 0.33  # likewise, within which it has its quarry
HEAD_STARTS = (2.0, 7.0)  # metres
CHASERS = (1.1, 4.6)  # m/s
UNEVEN = 0.2  # the share of chases in which a runner is after a walker
EDGES = (1.0, 1.4)  # in the rest, the chaser's speed as a multiple of its quarry's
OLD_RIVALS = 0.25  # the share of agents who play as they did before self-play

# Rewards, for a step.
DELAY = 0.05  # of getting no nearer
BUMP = 0.7
MENACE = 0.06  # of being on course to meet someone
CROWDING = 0.12  # of being all but touching someone
PERSONAL_SPACE = 0.45  # metres between the discs, from where that begins
BRUSHING = 0.05  # likewise for a wall
WALL_SPACE = 0.25
SWERVING = 0.006  # of turning at a radian a second
WAVERING = 0.008  # of changing that by as much
ARRIVAL = 0.2
CATCH = 2.5
CLOSING = 0.06  # for each metre that a chaser gains


class Contacts(NamedTuple):
    """What each agent touches, or comes near to, in a step."""

    hit_wall: Array
    room: Array
    gap: Array  # metres between its disc and the nearest other, a rival's aside


class Arena:
    """Agents on their floors. Arrays have a row for each."""

    def __init__(self, layouts: Layouts, worlds: Array, floors: Array, movers: Movers) -> None:
        """`movers` are placed about the middle of their own floors."""
        self.layouts = layouts
        self.floors = floors
        self.origins = WORLDS_APART * worlds
        self.place(replace(movers, places=movers.places + self.origins, trails=movers.trails + self.origins[:, None]))

    def place(self, movers: Movers) -> None:
        """Puts the agents there, and works out who sees whom and what each aims at."""
        self.movers, self.pairs = movers, orca.close_pairs(movers.places, senses.SIGHT)
        self.aims = self.find_aims()

    def find_aims(self) -> Aims:
        raise NotImplementedError

    def room(self, places: Array) -> Array:
        return self.layouts.room(self.floors, places - self.origins[:, None])

    def seen(self) -> Array:
        return senses.observe(self.movers, self.aims, self.room, self.pairs)

    def move(self, wanted: Array) -> Contacts:
        before = self.movers
        after = before.steer(wanted, before.top_speeds(self.aims), STEP)
        rooms = self.room(np.c_[(before.places + after.places) / 2, after.places]).min(axis=1)
        self.place(after.hold_back(before, rooms >= 0))
        a, b = self.pairs
        gaps = np.full(len(rooms), np.inf)
        np.minimum.at(gaps, a, np.where(b == self.aims.rivals[a], np.inf, self.movers.gaps(a, b)))
        return Contacts(rooms < 0, rooms, gaps)

    def costs_of_moving(self, wanted: Array) -> Array:
        """Moves, and returns what each pays for bumping, for coming close, and for an unsteady line."""
        turns = self.movers.turns
        contacts = self.move(wanted)
        costs = BUMP * (contacts.hit_wall | (contacts.gap < 0))
        costs += CROWDING * np.clip(1 - contacts.gap / PERSONAL_SPACE, 0, 1) ** 2
        a, b = self.pairs
        menace = senses.threats(self.movers, a, b)[0] * (b != self.aims.rivals[a])
        costs += MENACE * np.bincount(a, menace**2, len(costs))
        costs += BRUSHING * np.clip(1 - contacts.room / WALL_SPACE, 0, 1) ** 2
        return costs + SWERVING * self.movers.turns**2 + WAVERING * (self.movers.turns - turns) ** 2


class Errands(Arena):
    """Each goes to its goal, and then back again.

    Alone on an open floor that is an MDP; among obstacles, a POMDP; and in company, a POSG.
    """

    def __init__(self, layouts: Layouts, floors: Array, rng: np.random.Generator, trapped: float = 0.0) -> None:
        """A world for each of `floors`. The share who are `trapped` start where the straight way is most misleading."""
        count = len(floors)
        going = rng.random((count, SPOTS)).argsort(axis=1) < rng.choice(COMPANIES, count)[:, None]
        unused = ~going & ~np.roll(going, SPOTS // 2, axis=1)
        stands = unused & (rng.random(going.shape) < STANDING_BY) & (going.sum(axis=1, keepdims=True) > 1)
        worlds, spots = np.nonzero(going | stands)
        floors = floors[worlds]
        self.goals = (spots + SPOTS // 2) % SPOTS
        starts = layouts.spots[floors, spots]
        self.going = going[worlds, spots] & (layouts.left(floors, self.goals, starts) < NO_WAY)
        moved = self.going & (rng.random(len(starts)) < trapped)
        starts[moved] = _traps(layouts, floors[moved], self.goals[moved], starts[moved], rng)
        runs = rng.random(len(starts)) < RUNNERS
        speeds = np.where(runs, rng.uniform(*RUNS, len(starts)), rng.uniform(*WALKS, len(starts)))
        headings = direction_of(layouts.spots[floors, self.goals] - starts)
        super().__init__(layouts, worlds, floors, Movers.standing(_limits(speeds, rng), starts, headings))

    def find_aims(self) -> Aims:
        return Aims.at(self.layouts.spots[self.floors, self.goals] + self.origins)

    def left(self) -> Array:
        return self.layouts.left(self.floors, self.goals, self.movers.places - self.origins)

    def onward(self) -> Array:
        """The way that the route finder would go."""
        return self.layouts.onward(self.floors, self.goals, self.movers.places - self.origins)

    def arrived(self) -> Array:
        return np.abs(self.aims.places - self.movers.places) < ARRIVED

    def observe(self) -> Array:
        """The critic is told the best way, how much of a detour it is, and last whether it is straight and empty."""
        left = np.minimum(self.left(), NO_WAY / 2) / senses.FAR
        straight = np.abs(self.aims.places - self.movers.places) / senses.FAR
        onward = self.onward() * self.movers.axes(self.aims).conj()
        is_plain = (left < STRAIGHT * straight) & (np.bincount(self.pairs[0], minlength=len(left)) == 0)
        return np.c_[self.seen(), left, 3 * (left - straight), onward.real, onward.imag, is_plain]

    def step(self, actions: Array) -> StepResult:
        left, fastest = self.left(), self.movers.limits.speed * STEP
        costs = self.costs_of_moving(senses.to_velocities(self.movers, self.aims, actions) * self.going)
        headway = np.clip((left - self.left()) / fastest, -1.3, 1.3)
        arrived = self.arrived() & self.going
        self.goals = np.where(arrived, (self.goals + SPOTS // 2) % SPOTS, self.goals)
        self.aims = self.find_aims()
        return StepResult(DELAY * (headway - 1) + ARRIVAL * arrived - costs, arrived, self.going)


class Chases(Arena):
    """A POSG: in each world, each even row chases the next, who flees. What one gains by it the other loses."""

    def __init__(
        self, layouts: Layouts, floors: Array, rng: np.random.Generator, old: Callable[[Array], Array] | None = None
    ) -> None:
        """Two chases on each of `floors`. `old` is an earlier policy, which plays some of the agents."""
        worlds = np.repeat(np.arange(len(floors)), 4)
        count = len(worlds) // 2
        chaser = rng.uniform(*CHASERS, count)
        quarry = chaser / rng.uniform(*EDGES, count)
        uneven = rng.random(count) < UNEVEN
        chaser[uneven], quarry[uneven] = rng.uniform(*RUNS, uneven.sum()), rng.uniform(*WALKS, uneven.sum())
        starts = _head_starts(layouts.spots[floors], rng).ravel()
        headings = np.repeat(direction_of(starts[1::2] - starts[::2]), 2)
        movers = Movers.standing(_limits(np.c_[chaser, quarry].ravel(), rng), starts, headings)
        self.rivals = np.arange(len(worlds)) ^ 1
        self.flees = np.arange(len(worlds)) % 2 == 1
        self.old = old
        self.is_old = rng.random(len(worlds)) < (OLD_RIVALS if old else 0)
        super().__init__(layouts, worlds, floors[worlds], movers)
        self.first = self.movers

    def find_aims(self) -> Aims:
        return at_rivals(self.movers, self.rivals, self.flees)

    def apart(self) -> Array:
        return self.movers.gaps(np.arange(len(self.rivals)), self.rivals)

    def caught(self) -> Array:
        """Whether each is within reach of its rival, with no wall between."""
        halfway = (self.movers.places + self.aims.places) / 2
        return (self.apart() < CAUGHT) & (self.room(halfway[:, None])[:, 0] > -senses.RAY_SLACK)

    def observe(self) -> Array:
        """The critic is told what the rival has ahead of it, how far off it is, who plays it and how it can turn."""
        self.last_seen = self.seen()
        ahead = self.last_seen[:, : len(senses.WALL_RAYS)]
        hints = np.c_[
            ahead[:, 0],
            ahead.mean(axis=1),
            self.apart() / senses.SIGHT,
            self.is_old,
            self.movers.limits.turn_rate / senses.USUAL_TURN,
        ][self.rivals]
        return np.c_[self.last_seen, senses.observe_rivals(self.movers, self.aims), hints]

    def step(self, actions: Array) -> StepResult:
        if self.old and self.is_old.any():
            actions[self.is_old] = self.old(self.last_seen[self.is_old])
        apart = self.apart()
        costs = self.costs_of_moving(senses.to_velocities(self.movers, self.aims, actions))
        caught = self.caught()
        gains = CLOSING * (apart - self.apart()) + CATCH * caught
        self._begin_again(caught)
        return StepResult(np.where(self.flees, -gains, gains) - costs, caught, ~self.is_old)

    def _begin_again(self, rows: Array) -> None:
        names = "places", "headings", "speeds", "turns", "trails"
        state = {name: getattr(self.movers, name).copy() for name in names}
        for name, values in state.items():
            values[rows] = getattr(self.first, name)[rows]
        self.place(replace(self.movers, **state))


def at_rivals(movers: Movers, rivals: Array, flees: Array) -> Aims:
    limits = movers.limits
    reach = limits.radius + limits.radius[rivals] + ARMS_LENGTH * limits.scale
    return Aims(movers.places[rivals], movers.velocities[rivals], rivals, flees, reach)


def _limits(speeds: Array, rng: np.random.Generator) -> Limits:
    count = len(speeds)
    return Limits(np.ones(count), np.full(count, RADIUS), speeds, rng.uniform(*TURN_RATES, count))


def _traps(layouts: Layouts, floors: Array, goals: Array, starts: Array, rng: np.random.Generator) -> Array:
    """Picks a place between each start and its goal that has the longest detour. With none, it is the start."""
    ends = layouts.spots[floors, goals][:, None]
    shape = (len(floors), TRAPS_TRIED)
    shares = rng.uniform(0.1, 0.8, shape) + 0.15j * rng.standard_normal(shape)
    places = starts[:, None] + (ends - starts[:, None]) * shares
    left = np.stack([layouts.left(floors, goals, column) for column in places.T], axis=1)
    detours = (left - np.abs(ends - places)) * (left < NO_WAY / 2) * (layouts.room(floors, places) > WALL_SPACE)
    return np.where(detours.max(axis=1) > LEAST_DETOUR, places[np.arange(len(floors)), detours.argmax(axis=1)], starts)


def _head_starts(spots: Array, rng: np.random.Generator) -> Array:
    """(floors, 4) of the (floors, SPOTS) spots: a chaser's and its quarry's, twice."""
    rows = np.arange(len(spots))
    free = np.ones(spots.shape, bool)
    chosen = []
    for _ in range(2):
        chaser = (rng.random(spots.shape) * free).argmax(axis=1)
        free[rows, chaser] = False
        misfit = np.abs(np.abs(spots - spots[rows, chaser, None]) - rng.uniform(*HEAD_STARTS, (len(spots), 1)))
        quarry = np.where(free, misfit, np.inf).argmin(axis=1)
        free[rows, quarry] = False
        chosen += [spots[rows, chaser], spots[rows, quarry]]
    return np.stack(chosen, axis=1)
