"""Walks a crowd of discs along its ways, and gives each one's route."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..arrays import Array, smooth, stretches, to_xyz
from ..errors import StridepathError
from ..work import Progress, Work
from . import orca
from .route import Route
from .ways import ONCOMING, Bearings, Way, with_oncoming

STEP = 0.1  # seconds
RADIUS = 0.36  # metres, for a body of adult size. Bodies need 0.225; the rest is for sway and smoothing
GUARD = 0.3  # the disc that nothing may enter
SAFE = 0.275  # no finished route may bring a smaller disc than this into another
SPACINGS = (1.15, 1.6, 2.3, 3.5)  # metres between walkers as they enter: the first with which nobody jams
FULL_SPACING = 0.95  # between those who are on the way from the start
FORESIGHT = 9.0  # metres within which oncoming walkers are noticed
IN_THE_WAY = (-3, 2.5 * RADIUS)  # metres to a walker's left between which they are met
SIGHT = 4.5  # metres within which anyone is avoided
WALL_SIGHT = 10  # and a wall
WALL_BRAKING = 0.8  # seconds
HURRY = 1.15  # top speed, as a multiple of a walker's own
AGILITY = 0.3  # the share of the way to its wanted velocity that a walker goes in a step
KEEP_RIGHT = 0.3  # radians
FULL_VEER = 2  # oncoming walkers, for whom one turns by all of that
JAMMED = 6.0  # seconds in which someone gets no further
HEADWAY = 0.5  # metres that count as further
SPOTS_TRIED = 12  # at an entrance in each step; or for each walker, to fill a way
ENTRY_CHECKS = np.array([0, 0.6, 1.2])  # seconds ahead at which a new walker must be clear of everyone
FULL_CHECKS = np.array([0, 0.5])
ENTRY_SIGHT = 6  # spacings: those who are further from every spot cannot come near it in that time
SMOOTHING = 0.3  # seconds
FIT_PRECISION = 20  # the number that would fit is found to one part in this many
ROUTES_PER_SLICE = 50


class Walker(NamedTuple):
    way: int
    speed: float
    scale: float
    earliest: float = 0.0  # seconds


@dataclass(frozen=True)
class _Crowd:
    ways: Sequence[Way]
    walkers: Sequence[Walker]
    full: bool
    seed: int


class _Moment(NamedTuple):
    """Those who are on the way in one step."""

    walkers: Array
    places: Array
    heights: Array


def plan_routes(ways: Sequence[Way], walkers: Sequence[Walker], full: bool, seed: int) -> Work[list[Route]]:
    """With `full`, everyone is on the way at time zero. Any first few of `walkers` must be a fair crowd too."""
    crowd = _Crowd(with_oncoming(ways), walkers, full, seed)
    if routes := (yield from _attempt(crowd)):
        return routes
    fits = yield from _most_that_fit(crowd)
    raise StridepathError(
        f"{len(walkers)} walkers do not fit without bumping or jamming; {fits} would. Ask for fewer, "
        "or give them more room"
    )


def _most_that_fit(crowd: _Crowd) -> Work[int]:
    fits, fails = 0, len(crowd.walkers)
    while fails - fits > 1 + fits // FIT_PRECISION:
        middle = (fits + fails) // 2
        if (yield from _attempt(replace(crowd, walkers=crowd.walkers[:middle]))):
            fits = middle
        else:
            fails = middle
    return fits


def _attempt(crowd: _Crowd) -> Work[list[Route] | None]:
    for spacing in (FULL_SPACING,) if crowd.full else SPACINGS:
        if routes := (yield from _Simulation(crowd, spacing).routes()):
            return routes
    return None


class _Simulation:
    """Its arrays have a row for each walker."""

    def __init__(self, crowd: _Crowd, spacing: float) -> None:
        count = len(crowd.walkers)
        self.crowd = crowd
        self.rng = np.random.default_rng(crowd.seed)
        self.way, self.speeds, self.scales, self.earliest = map(np.array, zip(*crowd.walkers, strict=True))
        self.spacing = spacing * self.scales.max()
        self.step = 0
        self.waiting = np.ones(count, bool)
        self.walking = np.zeros(count, bool)
        self.places = np.zeros(count, complex)
        self.velocities = np.zeros(count, complex)
        self.left = np.full(count, np.inf)  # metres to go
        self.left_at_headway = np.full(count, np.inf)
        self.step_of_headway = np.zeros(count)

    def routes(self) -> Work[list[Route] | None]:
        """None if the walkers do not fit, or jam."""
        log = []
        while self.waiting.any() or self.walking.any():
            yield from self._let_in()
            if self.crowd.full and self.waiting.any():
                return None
            active = np.flatnonzero(self.walking)
            bearings = self._bearings(active)
            log.append(_Moment(active, self.places[active], bearings.height))
            self.left[active] = bearings.left
            self.walking[active] = bearings.left > 0
            self._note_headway(active)
            if ((self.step - self.step_of_headway[active]) * STEP > JAMMED).any():
                return None
            if len(active):
                self._move(active, bearings)
            self.step += 1
            yield Progress("Planning routes", 1 - (self.waiting.sum() + self.walking.sum()) / len(self.way))
        return (yield from _routes(log, self.scales))

    def _let_in(self) -> Work[None]:
        for n, way in enumerate(self.crowd.ways):
            queue = np.flatnonzero(self.waiting & (self.way == n) & (self.earliest <= self.step * STEP))
            if len(queue):
                self._enter(way, queue)
                if self.crowd.full:
                    yield Progress("Placing walkers", n / len(self.crowd.ways))

    def _enter(self, way: Way, queue: Array) -> None:
        full = self.crowd.full
        spots, left = way.spots(self.rng, SPOTS_TRIED * len(queue) if full else SPOTS_TRIED, full)
        directions = way.bearings(spots, left).direction
        free = self._free_spots(spots, directions * self.speeds[queue[0]], len(queue))
        entering = queue[: len(free)]
        self.places[entering] = spots[free]
        self.velocities[entering] = directions[free] * self.speeds[entering]
        self.left[entering] = left[free]
        self.waiting[entering] = False
        self.walking[entering] = True

    def _free_spots(self, spots: Array, velocities: Array, wanted: int) -> list[int]:
        """The first spots that are clear of everyone, now and for a moment ahead."""
        ahead = FULL_CHECKS if self.crowd.full else ENTRY_CHECKS
        centre = spots.mean()
        reach = np.abs(spots - centre).max() + ENTRY_SIGHT * self.spacing
        near = np.flatnonzero(self.walking & (np.abs(self.places - centre) < reach))
        taken = np.empty((len(near) + wanted, len(ahead)), complex)
        taken[: len(near)] = self.places[near, None] + self.velocities[near, None] * ahead
        free: list[int] = []
        for n, future in enumerate(spots[:, None] + velocities[:, None] * ahead):
            used = len(near) + len(free)
            if not (np.abs(taken[:used] - future) < self.spacing).any():
                taken[used] = future
                free.append(n)
                if len(free) == wanted:
                    break
        return free

    def _bearings(self, active: Array) -> Bearings:
        """Each walker's, from its own way."""
        gathered = Bearings.empty(len(active))
        for n in np.unique(self.way[active]):
            rows = self.way[active] == n
            own = self.crowd.ways[n].bearings(self.places[active[rows]], self.left[active[rows]])
            for whole, part in zip(gathered, own, strict=True):
                whole[rows] = part
        return gathered

    def _note_headway(self, active: Array) -> None:
        further = active[self.left[active] < self.left_at_headway[active] - HEADWAY * self.scales.max()]
        self.step_of_headway[further] = self.step
        self.left_at_headway[further] = self.left[further]

    def _move(self, active: Array, bearings: Bearings) -> None:
        self.velocities[active] = _avoiding(
            self.places[active], self.velocities[active], self.speeds[active], self.scales[active], bearings
        )
        self.places[active] += self.velocities[active] * STEP


def _avoiding(places: Array, velocities: Array, speeds: Array, scales: Array, bearings: Bearings) -> Array:
    """Everyone's next velocity."""
    size = scales.max()
    directions = bearings.direction
    a, b = orca.close_pairs(places, FORESIGHT * size)
    seen = (places[b] - places[a]) * directions[a].conj() / size
    preferred = directions * speeds * np.exp(-1j * _veer(directions, a, b, seen))
    wanted = velocities + AGILITY * (preferred - velocities)

    near = np.abs(seen) < SIGHT
    pairs = a[near], b[near]
    walls = orca.HalfPlanes(-bearings.away * np.clip(bearings.room, 0, WALL_SIGHT * size) / WALL_BRAKING, bearings.away)
    onward = orca.HalfPlanes(np.zeros((len(places), 1)), directions[:, None])
    firm = orca.HalfPlanes.joined(walls, onward, orca.guards(places, pairs, GUARD * scales))
    every = orca.HalfPlanes.joined(firm, orca.half_planes(places, velocities, pairs, RADIUS * scales, STEP))
    return orca.best_velocities(wanted, HURRY * speeds, every.points, every.normals, firm.points.shape[1])


def _veer(directions: Array, a: Array, b: Array, seen: Array) -> Array:
    """Radians to the right, for each walker. `seen` is where each `b` is, in the space of its `a`.

    Left to itself, ORCA lets two streams meet as walls. People see each other coming, and keep to the right.
    """
    rightmost, leftmost = IN_THE_WAY
    in_the_way = (seen.real > 0) & (seen.imag > rightmost) & (seen.imag < leftmost)
    oncoming = in_the_way & (orca.inner(directions[a], directions[b]) < ONCOMING)
    return KEEP_RIGHT * np.minimum(np.bincount(a[oncoming], minlength=len(directions)) / FULL_VEER, 1)


def _routes(log: list[_Moment], scales: Array) -> Work[list[Route] | None]:
    """Smooth routes, or None if smoothing or crowding has left two too close."""
    walkers, places, heights = map(np.concatenate, zip(*log, strict=True))
    steps = np.repeat(np.arange(len(log)), [len(moment.walkers) for moment in log])
    by_walker = np.split(np.argsort(walkers, kind="stable"), np.cumsum(np.bincount(walkers))[:-1])
    routes = []
    for n, own in enumerate(by_walker):
        places[own] = smooth(places[own], SMOOTHING / STEP, keep_slope=True)
        routes.append(Route(f"Walker {n + 1:04}", steps[own] * STEP, to_xyz(places[own], heights[own])))
        if n % ROUTES_PER_SLICE == 0:
            yield Progress("Checking routes", 0)
    for first, last in stretches(steps):
        if _any_too_close(places[first:last], scales[walkers[first:last]]):
            return None
        yield Progress("Checking routes", first / len(steps))
    return routes


def _any_too_close(places: Array, scales: Array) -> bool:
    a, b = orca.close_pairs(places, 2 * SAFE * scales.max())
    return bool((np.abs(places[a] - places[b]) < SAFE * (scales[a] + scales[b])).any())
