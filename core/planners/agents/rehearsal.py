"""Plays a scene through once: the policies steer, under the guard."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...arrays import Array, direction_of, to_xy
from ...learn.autodiff import Weights
from ...work import Progress, Work
from ..crowd import orca
from ..crowd.people import Heroes
from . import senses
from .arenas import ARMS_LENGTH, ARRIVED, CAUGHT, LAST_METRE, at_rivals
from .guard import dodge_heroes, step_under_guard
from .movers import Aims, Limits, Movers
from .pacing import Pacer, easy_speeds
from .roles import Role
from .senses import CHASING, GOING
from .terrain import Terrain

STEP = 0.1  # seconds

# Metres, for a body of adult size.
ON_THE_SPOT = 0.05
SAFE_DISTANCE = 6.0  # at which one who flees rests, if the other has stopped for good
SAME_LEVEL = 1.2  # of height
SIGNPOST_SIGHT = 5.0
SIGHT_CHECKS = np.linspace(0, 1, 16)[1:]  # shares of a line at which it is checked to be clear
MARGIN_REACH = (0.6, 1.4)  # from a margin's place, between which it fades
CRUMB_STEPS = 3  # between the places of a quarry that its chaser may be led by


class LocalMargin(NamedTuple):
    """More room that one agent keeps from obstacles about one place, so that a door elsewhere stays passable."""

    agent: int
    place: complex
    metres: float


class Margins(NamedTuple):
    """Metres beyond each agent's own radius."""

    from_walls: Array
    from_people: Array
    local: tuple[LocalMargin, ...] = ()


class Tactics(NamedTuple):
    """What can be changed about each agent from one rehearsal to the next."""

    guided: Array  # by signposts along the route finder's way
    sets_off: Array  # seconds
    gives_up: Array


class Playthrough(NamedTuple):
    tactics: Tactics
    points: Array  # (times, agents, 3), STEP apart. They end once everyone is at rest
    succeeded: Array  # the seconds at which each got to its goal or its quarry, or infinity
    caught: Array  # likewise, at which one who flees was
    turned: Array  # the most radians through which it wound to one side before that


@dataclass(frozen=True, eq=False)
class Scene:
    roles: Sequence[Role]
    terrain: Terrain
    margins: Margins
    seconds: float
    heroes: Heroes = Heroes(())

    @cached_property
    def limits(self) -> Limits:
        rows = [(role.build.scale, role.girth, role.speed, role.turn_rate) for role in self.roles]
        scale, radius, speed, turn_rate = np.array(rows).T
        return Limits(scale, radius + self.margins.from_people, speed, turn_rate)

    @cached_property
    def has_goal(self) -> Array:
        return np.array([role.goal is not None for role in self.roles])

    @cached_property
    def wall_radii(self) -> Array:
        return np.array([role.build.radius for role in self.roles]) + self.margins.from_walls

    def room(self, points: Array, places: Array) -> Array:
        """For each agent, who is at one of `points`: what it has to spare at its row of places."""
        room = self.terrain.clearance(points, places) - self.wall_radii[:, None]
        for n, place, metres in self.margins.local:
            room[n] -= np.interp(np.abs(places[n] - place) / self.roles[n].build.scale, MARGIN_REACH, (metres, 0))
        return room


def sight_pairs(points: Array, limits: Limits) -> senses.Pairs:
    a, b = orca.close_pairs(to_xy(points), senses.SIGHT * limits.scale.max() + 2 * limits.radius.max())
    level = np.abs(points[a, 2] - points[b, 2]) < SAME_LEVEL * np.maximum(limits.scale[a], limits.scale[b])
    return a[level], b[level]


class SceneRehearsal:
    """One play of a scene. Its arrays have a row for each agent."""

    def __init__(self, scene: Scene, starts: Array, weights: Weights, tactics: Tactics) -> None:
        roles, limits = scene.roles, scene.limits
        self.scene = scene
        self.weights = weights
        self.tactics = tactics
        self.goals = np.array([role.start if role.goal is None else role.goal for role in roles])
        self.rivals = np.array([-1 if role.rival is None else role.rival for role in roles])
        self.flees = np.array([role.flees for role in roles])
        self.chases = np.array([role.chases for role in roles])
        self.log = [starts]
        self.pacer = Pacer(len(roles))
        self.movers = Movers.standing(limits, to_xy(starts), np.ones(len(roles), complex))
        radii = np.array([role.build.radius for role in roles])
        least = limits.radius + limits.radius[self.rivals] + ON_THE_SPOT * limits.scale
        self.reach = np.maximum(radii + radii[self.rivals] + ARMS_LENGTH * limits.scale, least)  # from its quarry
        self.done = ~self.scene.has_goal & (self.rivals < 0)
        self.succeeded = np.full(len(roles), np.inf)
        self.caught = np.full(len(roles), np.inf)

    @property
    def points(self) -> Array:
        return self.log[-1]

    def play(self) -> Work[Playthrough]:
        self.movers = replace(self.movers, headings=self.movers.axes(self._aims()))
        wanted = self._ask_policies(self._aims(), sight_pairs(self.points, self.scene.limits))
        self.movers = replace(self.movers, headings=direction_of(wanted))  # each begins facing its own way
        winding = np.zeros((3, len(self.done)))  # so far, and its least and its most
        steps = int(np.ceil(self.scene.seconds / STEP))
        for step in range(steps):
            self.done |= step * STEP >= self.tactics.gives_up
            if self.done.all() and not self.movers.speeds.any():
                break
            self._step(step * STEP)
            winding[0] += self.movers.turns * STEP * np.isinf(self.succeeded)
            winding[1:] = winding.min(axis=0), winding.max(axis=0)
            yield Progress("Simulating", step / steps)
        return Playthrough(self.tactics, np.array(self.log), self.succeeded, self.caught, winding[2] - winding[1])

    def _room(self, places: Array) -> Array:
        return self.scene.room(self.points, places)

    def _step(self, time: float) -> None:
        before, aims = self.movers, self._aims()
        pairs = sight_pairs(self.points, before.limits)
        goes = ~self.done & (time >= self.tactics.sets_off)
        wanted = self._ask_policies(aims, pairs)
        if len(self.scene.heroes):
            wanted = dodge_heroes(before, self.points[:, 2], wanted, self._room, self.scene.heroes, time)
        wanted = self.pacer.pace(before, wanted, goes, time, STEP)
        top_speeds = easy_speeds(before, aims, self.scene.terrain, self.points)
        self.movers = step_under_guard(before, wanted, top_speeds, self._room, pairs, STEP)
        self.log.append(self.scene.terrain.floor_points(self.points, self.movers.places))
        self._note_arrivals(time + STEP, before, goes)
        self._note_catches(time + STEP)

    def _ask_policies(self, aims: Aims, pairs: senses.Pairs) -> Array:
        """The velocity that each agent's policy asks for."""
        movers = self.movers
        seen = senses.observe(movers, aims, self._room, pairs)
        in_a_chase = CHASING.act(self.weights, np.c_[seen, senses.observe_rivals(movers, aims)])
        actions = np.where((aims.rivals >= 0)[:, None], in_a_chase, GOING.act(self.weights, seen))
        straight_on = self.scene.has_goal & self._near(self.goals, LAST_METRE * movers.limits.scale)
        return senses.to_velocities(movers, aims, np.where(straight_on[:, None], 0, np.nan_to_num(actions)))

    def _near(self, points: Array, reach: Array) -> Array:
        """Whether each has its point so near, on its own level, and with nothing between."""
        offsets = points - self.points
        near = (np.abs(to_xy(offsets)) < reach) & (np.abs(offsets[:, 2]) < SAME_LEVEL * self.scene.limits.scale)
        if not near.any():
            return near
        line = self.movers.places[:, None] + (to_xy(offsets) * near)[:, None] * SIGHT_CHECKS
        return near & (self.scene.terrain.clearance(self.points, line).min(axis=1) > self.scene.wall_radii / 4)

    def _aims(self) -> Aims:
        has_rival = self.rivals >= 0
        rivals = at_rivals(self.movers, self.rivals, self.flees)._replace(reach=self.reach)
        aims = Aims(*(np.where(has_rival, *both) for both in zip(rivals, Aims.at(to_xy(self.goals)), strict=True)))
        for n in np.flatnonzero(self.tactics.guided & ~self.done):
            if (signpost := self._signpost(n)) is not None:
                aims.places[n] = signpost
                aims.velocities[n] = 0
                aims.rivals[n] = -1
                aims.reach[n] = -SIGNPOST_SIGHT * self.scene.limits.scale[n]  # there is no stopping at it
        return aims

    def _signpost(self, n: int) -> complex | None:
        """The furthest point of its way that it can see. None once that is the way's end."""
        way, here, scale = self.scene.terrain.ways[n], self.points[n], self.scene.limits.scale[n]
        assert way is not None
        if self.chases[n]:  # its way goes on wherever its quarry has been
            way = np.r_[way, [points[self.rivals[n]] for points in (*self.log[::CRUMB_STEPS], self.points)]]
        offsets = way - here
        distances = np.abs(to_xy(offsets))
        nearest = int(np.argmin(distances + 3 * np.abs(offsets[:, 2])))
        near = np.flatnonzero((distances < SIGNPOST_SIGHT * scale) & (np.abs(offsets[:, 2]) < SAME_LEVEL * scale))
        lines = to_xy(here) + to_xy(offsets[near])[:, None] * SIGHT_CHECKS
        clearances = self.scene.terrain.clearance(np.tile(here, (len(near), 1)), lines).min(axis=1)
        seen = near[clearances > self.scene.wall_radii[n] - senses.RAY_SLACK * scale / 2]
        furthest = max(seen.max(initial=0), min(nearest + 1, len(way) - 1))
        return None if furthest == len(way) - 1 else complex(*way[furthest, :2])

    def _note_arrivals(self, time: float, before: Movers, goes: Array) -> None:
        """Marks as done each agent who is on its goal, or as near to that as it can get."""
        scale, goals = self.scene.limits.scale, to_xy(self.goals)
        left = np.abs(goals - self.movers.places)
        no_nearer = goes & (left > np.abs(goals - before.places) - ON_THE_SPOT * scale * STEP)
        there = self.scene.has_goal & self._near(self.goals, ARRIVED * scale)
        self.succeeded[there & np.isinf(self.succeeded)] = time
        self.done |= there & (no_nearer | (left < ON_THE_SPOT * scale))

    def _note_catches(self, time: float) -> None:
        """One who is caught stops. A chaser keeps after a quarry that walks on, and stops with it."""
        limits = self.scene.limits
        touching = limits.radius + limits.radius[self.rivals]
        has_it = self.chases & self._near(self.points[self.rivals], touching + CAUGHT * limits.scale)
        self.succeeded[has_it & np.isinf(self.succeeded)] = time
        caught = np.isin(np.arange(len(has_it)), self.rivals[has_it]) & self.flees
        self.caught[caught & np.isinf(self.caught)] = time
        apart = np.abs(self.movers.places[self.rivals] - self.movers.places)
        has_closed = has_it & ((apart < self.reach + ON_THE_SPOT * limits.scale) | (self.movers.speeds == 0))
        self.done |= caught
        self.done |= self.done[self.rivals] & (has_closed | (self.flees & (apart > SAFE_DISTANCE * limits.scale)))
