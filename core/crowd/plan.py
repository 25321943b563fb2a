"""Walks a crowd of discs along its ways, and gives each one's route."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..arrays import Array, smooth, to_xyz
from ..errors import StridepathError
from ..work import Progress, Work
from . import orca
from .route import Route
from .ways import Way, with_oncoming

STEP = 0.1  # seconds
RADIUS = 0.36  # metres, for a body of adult size. Bodies need 0.225; the rest is for sway and smoothing
GUARD = 0.3  # the disc that nothing may enter
SAFE = 0.275  # no finished route may bring a smaller disc than this into another
SPACINGS = (1.15, 1.6, 2.3, 3.5)  # metres between walkers as they enter: the first with which nobody jams
FULL_SPACING = 0.95
FORESIGHT = 9.0
SIGHT = 4.5
AGILITY = 0.3  # the share of the way to its wanted velocity that a walker goes in a step
KEEP_RIGHT = 0.3  # radians
JAMMED = 6.0  # seconds in which someone gets no further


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


def plan_routes(ways: Sequence[Way], walkers: Sequence[Walker], full: bool, seed: int) -> Work[list[Route]]:
    """With `full`, everyone is on the way at time zero. Any first few of `walkers` must be a fair crowd too."""
    crowd = _Crowd(with_oncoming(ways), walkers, full, seed)
    if routes := (yield from _attempt(crowd)):
        return routes
    fits, fails = 0, len(walkers)
    while fails - fits > 1 + fits // 20:
        middle = (fits + fails) // 2
        fits, fails = (
            (middle, fails) if (yield from _attempt(replace(crowd, walkers=walkers[:middle]))) else (fits, middle)
        )
    raise StridepathError(
        f"{len(walkers)} walkers do not fit without bumping or jamming; {fits} would. Ask for fewer, "
        "or give them more room"
    )


def _attempt(crowd: _Crowd) -> Work[list[Route] | None]:
    for spacing in (FULL_SPACING,) if crowd.full else SPACINGS:
        if routes := (yield from _simulate(crowd, spacing)):
            return routes
    return None


def _simulate(crowd: _Crowd, spacing: float) -> Work[list[Route] | None]:
    rng, count = np.random.default_rng(crowd.seed), len(crowd.walkers)
    way, speeds, scales, earliest = map(np.array, zip(*crowd.walkers, strict=True))
    places, velocities = np.zeros((2, count), complex)
    left, nearest, heights = np.full((3, count), np.inf)
    waiting, walking = np.ones(count, bool), np.zeros(count, bool)
    log, time, progressed, size = [], 0, np.zeros(count), scales.max()
    while waiting.any() or walking.any():
        for n, entrance in enumerate(crowd.ways):
            queue = np.flatnonzero(waiting & (way == n) & (earliest <= time * STEP))
            if len(queue):
                spots, to_go = entrance.spots(rng, 12 * len(queue) if crowd.full else 12, crowd.full)
                directions = entrance.bearings(spots, to_go).direction
                free = _free_spots(
                    spots,
                    directions * speeds[queue[0]],
                    places[walking],
                    velocities[walking],
                    spacing * size,
                    len(queue),
                    crowd.full,
                )
                new = queue[: len(free)]
                places[new], left[new], velocities[new] = spots[free], to_go[free], directions[free] * speeds[new]
                waiting[new], walking[new] = False, True
                if crowd.full:
                    yield Progress("Placing walkers", n / len(crowd.ways))
        if crowd.full and waiting.any():
            return None
        who = np.flatnonzero(walking)
        wanted, room, away = np.zeros(count, complex), np.zeros((count, 2)), np.zeros((count, 2), complex)
        for n in np.unique(way[who]):
            own = who[way[who] == n]
            wanted[own], room[own], away[own], left[own], heights[own] = crowd.ways[n].bearings(places[own], left[own])
        log.append((who, places[who], heights[who]))
        walking[who[left[who] <= 0]] = False
        further = who[left[who] < nearest[who] - 0.5 * size]
        progressed[further], nearest[further] = time, left[further]
        if ((time - progressed[who]) * STEP > JAMMED).any():
            return None
        if len(who):
            velocities[who] = _avoiding(
                places[who], velocities[who], wanted[who], speeds[who], scales[who], room[who], away[who]
            )
            places[who] += velocities[who] * STEP
        time += 1
        yield Progress("Planning routes", 1 - (waiting.sum() + walking.sum()) / count)
    return (yield from _routes(log, scales))


def _avoiding(
    places: Array, velocities: Array, directions: Array, speeds: Array, scales: Array, room: Array, away: Array
) -> Array:
    """Everyone's next velocity."""
    size = scales.max()
    a, b = orca.close_pairs(places, FORESIGHT * size)
    # Left to itself, ORCA lets two streams meet as walls. People see each other coming, and keep to the right.
    seen = (places[b] - places[a]) * directions[a].conj() / size
    oncoming = (
        (orca.inner(directions[a], directions[b]) < -0.7)
        & (seen.real > 0)
        & (seen.imag < 2.5 * RADIUS)
        & (seen.imag > -3)
    )
    veer = KEEP_RIGHT * np.minimum(np.bincount(a[oncoming], minlength=len(places)) / 2, 1)
    wish = velocities + AGILITY * (directions * speeds * np.exp(-1j * veer) - velocities)
    near = np.abs(seen) < SIGHT
    walls = [-away * np.clip(room, 0, 10 * size) / 0.8, away]
    onward = [np.zeros((len(places), 1)), directions[:, None]]
    firm = np.concatenate([walls, onward, orca.guards(places, (a[near], b[near]), GUARD * scales)], axis=2)
    points, normals = np.concatenate(
        [firm, orca.half_planes(places, velocities, (a[near], b[near]), RADIUS * scales, STEP)], axis=2
    )
    return orca.best_velocities(wish, 1.15 * speeds, points, normals, firm.shape[2])


def _free_spots(
    spots: Array, moves: Array, places: Array, velocities: Array, spacing: float, wanted: int, full: bool
) -> list[int]:
    """The first spots that are clear of everyone, now and for a moment ahead."""
    ahead = np.array([0, 0.5] if full else [0, 0.6, 1.2])
    near = np.abs(places - spots.mean()) < np.abs(spots - spots.mean()).max() + 6 * spacing
    taken = np.empty((near.sum() + wanted, len(ahead)), complex)
    taken[: near.sum()] = places[near, None] + velocities[near, None] * ahead
    free: list[int] = []
    for n, future in enumerate(spots[:, None] + moves[:, None] * ahead):
        used = near.sum() + len(free)
        if not (np.abs(taken[:used] - future) < spacing).any():
            taken[used] = future
            free.append(n)
            if len(free) == wanted:
                break
    return free


def _routes(log: list[tuple[Array, Array, Array]], scales: Array) -> Work[list[Route] | None]:
    """Smooth routes, or None if smoothing or crowding has left two too close."""
    who, places, heights = map(np.concatenate, zip(*log, strict=True))
    steps = np.repeat(np.arange(len(log)), [len(entry[0]) for entry in log])
    order, routes = np.argsort(who, kind="stable"), []
    for n, own in enumerate(np.split(order, np.cumsum(np.bincount(who))[:-1])):
        places[own] = smooth(places[own], 0.3 / STEP, keep_slope=True)
        routes.append(Route(f"Walker {n + 1:04}", steps[own] * STEP, to_xyz(places[own], heights[own])))
        if n % 50 == 0:
            yield Progress("Checking routes", 0)
    for now in np.split(np.arange(len(who)), np.flatnonzero(np.diff(steps)) + 1):
        a, b = orca.close_pairs(places[now], 2 * SAFE * scales.max())
        if (np.abs(places[now[a]] - places[now[b]]) < SAFE * (scales[who[now[a]]] + scales[who[now[b]]])).any():
            return None
        yield Progress("Checking routes", now[0] / len(who))
    return routes
