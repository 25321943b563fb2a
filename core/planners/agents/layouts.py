"""Floors drawn at random to train on, for a body of adult size, with the shortest ways across them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...arrays import Array, direction_of
from ...work import Progress, Work
from .senses import FEELERS, MOST_ROOM

RADIUS = 0.3  # metres, of every body
CELL = 0.2  # metres
HALF_SIDE = 8.8  # metres; beyond, the floor goes on as it is at its edge
SIDE = round(2 * HALF_SIDE / CELL) + 1
_AXIS = np.linspace(-HALF_SIDE, HALF_SIDE, SIDE, dtype=np.float32)
PLACES = _AXIS[:, None] + 1j * _AXIS
SPOTS = 12  # on each floor, where agents start. Each is the goal of the one who starts half way down the list
SPOT_ROOM = 0.3  # metres
SPOT_SPACING = 1.3
SPOTS_TRIED = 60
RING = (5.0, 7.0)  # metres, the radius of spots that lie on one
WALL = 0.2  # metres thick
DOORS = (1.1, 1.9)  # metres wide
LEAST_ROOM = 0.08  # metres, on a route
SHYNESS = 0.8  # the share by which a step right beside an obstacle costs more
SHYNESS_REACH = 0.25  # metres over which that falls to 1/e
NO_WAY = 60.0  # metres: more than any route, and what a step through an obstacle costs
SWEEPS = 3  # in each direction, which is as often as a route can double back
STEPS_ASIDE = ((1, 0), (1, 1), (1, -1), (1, 2), (1, -2), (2, 1), (2, -1))  # cells along a sweep and across it
FLOORS_PER_SLICE = 4


class Block(NamedTuple):
    middle: complex
    half_size: complex
    facing: complex = 1


class FloorPlan(NamedTuple):
    blocks: list[Block]
    extent: complex = 7 + 7j  # half the size of the part where spots may be
    may_ring: bool = True


def _point(rng: np.random.Generator, reach: float) -> complex:
    return complex(*rng.uniform(-reach, reach, 2))


def _facing(rng: np.random.Generator) -> complex:
    return np.exp(2j * np.pi * rng.random())


def _wall(start: complex, end: complex) -> Block:
    return Block((start + end) / 2, complex(abs(end - start) + WALL, WALL) / 2, (end - start) / abs(end - start))


def _walls_around(half: complex) -> list[Block]:
    corners = [half, -half.conjugate(), -half, half.conjugate()]
    return [_wall(corners[n - 1], corners[n]) for n in range(4)]


def _wall_with_door(rng: np.random.Generator, start: complex, end: complex) -> list[Block]:
    door = start + (end - start) * rng.uniform(0.3, 0.7)
    half_door = (end - start) / abs(end - start) * (rng.uniform(*DOORS) + WALL) / 2
    return [_wall(start, door - half_door), _wall(door + half_door, end)]


def _some_pillars(rng: np.random.Generator, count: int, reach: float) -> list[Block]:
    return [Block(_point(rng, reach), complex(*rng.uniform(0.15, 0.7, 2)), _facing(rng)) for _ in range(count)]


def _open(rng: np.random.Generator) -> FloorPlan:
    return FloorPlan([])


def _pillars(rng: np.random.Generator) -> FloorPlan:
    return FloorPlan(_some_pillars(rng, rng.integers(6, 15), 5.5))


def _walls(rng: np.random.Generator) -> FloorPlan:
    halves = [(_point(rng, 4.0), rng.uniform(1, 2.6) * _facing(rng)) for _ in range(rng.integers(2, 4))]
    return FloorPlan([_wall(middle - half, middle + half) for middle, half in halves] + _some_pillars(rng, 3, 5.5))


def _rooms(rng: np.random.Generator) -> FloorPlan:
    """Two rooms with a door or two between them, or three with one between each two."""
    half = complex(rng.uniform(6, 8), rng.uniform(3, 6))
    middle = rng.uniform(-1, 1)
    south, north = complex(middle, -half.imag), complex(middle, half.imag)
    if half.imag < 4.5:
        return FloorPlan(_walls_around(half) + _wall_with_door(rng, south, north), half, False)
    blocks = _walls_around(half) + _wall_with_door(rng, south, middle) + _wall_with_door(rng, middle, north)
    if rng.random() < 0.5:
        blocks += _wall_with_door(rng, middle, half.real)
    return FloorPlan(blocks, half, False)


def _dead_ends(rng: np.random.Generator) -> FloorPlan:
    blocks = _some_pillars(rng, 2, 5.5)
    for middle in _facing(rng) * np.array([3.0, -3.0]) if rng.random() < 0.5 else [_point(rng, 1.5)]:
        half = complex(rng.uniform(0.7, 1.4), rng.uniform(1, 2))
        corners = middle + _facing(rng) * np.array([-half, half.conjugate(), half, -half.conjugate()])
        blocks += [_wall(corners[n], corners[n + 1]) for n in range(3)]
    return FloorPlan(blocks)


def _passage(rng: np.random.Generator) -> FloorPlan:
    half = complex(8.4, rng.uniform(1.3, 2.5))
    return FloorPlan(_walls_around(half), half, False)


def _hall(rng: np.random.Generator) -> FloorPlan:
    half = complex(*rng.uniform(6, 8.4, 2))
    return FloorPlan(_walls_around(half) + _some_pillars(rng, rng.integers(3, 10), 4.5), half, False)


KINDS: dict[str, Callable[[np.random.Generator], FloorPlan]] = {
    "open": _open,
    "pillars": _pillars,
    "walls": _walls,
    "rooms": _rooms,
    "dead ends": _dead_ends,
    "passage": _passage,
    "hall": _hall,
}


@dataclass(frozen=True, eq=False)
class Layouts:
    """Floor n is of the nth of KINDS, round and round. Places are about each floor's own middle."""

    rooms: Array  # (floors, SIDE, SIDE) metres that a body has to spare
    spots: Array  # (floors, SPOTS)
    routes: Array  # (floors * SPOTS, SIDE, SIDE) metres to each spot by the best way, a little more past obstacles

    def room(self, floors: Array, places: Array) -> Array:
        """The metres to the nearest wall at (agents, n) places."""
        return _interpolate(self.rooms, floors, places)

    def left(self, floors: Array, goals: Array, places: Array) -> Array:
        """The metres from each place to a spot. It is NO_WAY or more where there is no way."""
        return _interpolate(self.routes, floors * SPOTS + goals, places[:, None])[:, 0]

    def onward(self, floors: Array, goals: Array, places: Array) -> Array:
        """The direction of the best way from each place to a spot."""
        around = _interpolate(self.routes, floors * SPOTS + goals, places[:, None] + FEELERS)
        return direction_of(-(around * FEELERS).sum(axis=1))


def draw_layouts(count: int, rng: np.random.Generator) -> Work[Layouts]:
    kinds = list(KINDS.values())
    rooms = np.empty((count, SIDE, SIDE), np.float32)
    spots = np.empty((count, SPOTS), complex)
    routes = np.empty((count, SPOTS, SIDE, SIDE), np.float32)
    for first in range(0, count, FLOORS_PER_SLICE):
        some = slice(first, first + FLOORS_PER_SLICE)
        for floor in range(count)[some]:
            rooms[floor], spots[floor] = _floor(kinds[floor % len(kinds)], rng)
        routes[some] = _routes(rooms[some], spots[some])
        yield Progress("Drawing floors", first / count)
    return Layouts(rooms, spots, routes.reshape(-1, SIDE, SIDE))


def _floor(kind: Callable[[np.random.Generator], FloorPlan], rng: np.random.Generator) -> tuple[Array, list[complex]]:
    while True:
        plan = kind(rng)
        room = np.full(PLACES.shape, MOST_ROOM, np.float32)
        for middle, half_size, facing in plan.blocks:
            local = (PLACES - middle) / facing
            x, y = np.abs(local.real) - half_size.real, np.abs(local.imag) - half_size.imag
            room = np.minimum(room, np.hypot(np.maximum(x, 0), np.maximum(y, 0)) - RADIUS, dtype=np.float32)
        if len(spots := _spots(plan, room, rng)) == SPOTS:
            return room, spots


def _spots(plan: FloorPlan, room: Array, rng: np.random.Generator) -> list[complex]:
    """Draws spots on a ring, so that everyone meets in the middle; or half on one side and half on the other."""
    if plan.may_ring and rng.random() < 0.4:
        ring = rng.uniform(*RING) * np.exp(2j * np.pi * np.arange(SPOTS) / SPOTS)
        directions = np.exp(2j * np.pi * rng.random((SPOTS, SPOTS_TRIED)))
        choices = ring[:, None] + np.linspace(0, 1.5, SPOTS_TRIED) * directions
    else:
        x = rng.uniform(0.2, 1, (SPOTS, SPOTS_TRIED)) * np.repeat([-1, 1], SPOTS // 2)[:, None]
        choices = x * plan.extent.real + 1j * rng.uniform(-1, 1, x.shape) * plan.extent.imag
    rooms = _interpolate(room[None], np.zeros(SPOTS, np.int64), choices)
    spots: list[complex] = []
    for places, free in zip(choices, rooms > SPOT_ROOM, strict=True):
        apart = np.abs(places[:, None] - np.array(spots)).min(axis=1, initial=np.inf) > SPOT_SPACING
        spots += places[free & apart][:1].tolist()
    return spots


def _routes(rooms: Array, spots: Array) -> Array:
    """The shortest ways to all the spots at once, by sweeping the grids a row at a time from each side in turn."""
    shyness = 1 + SHYNESS * np.exp(-np.maximum(rooms, 0) / SHYNESS_REACH)
    efforts = np.where(rooms < LEAST_ROOM, NO_WAY, CELL * shyness).astype(np.float32)
    efforts = np.repeat(efforts.transpose(1, 2, 0), SPOTS, axis=2)
    straight = np.abs(PLACES[..., None] - spots.ravel().astype(np.complex64))
    left = np.where(straight < SPOT_ROOM, straight, np.float32(np.inf))
    for _ in range(SWEEPS):
        for axes in ((0, 1, 2), (1, 0, 2)):
            for order in (1, -1):
                _sweep(left.transpose(axes)[::order], efforts.transpose(axes)[::order])
    return left.transpose(2, 0, 1).reshape(*spots.shape, SIDE, SIDE)


def _sweep(left: Array, efforts: Array) -> None:
    """Changes `left` in place. A step costs the effort of the cell that it goes to."""
    columns = {across: slice(max(across, 0), SIDE + min(across, 0)) for _, across in STEPS_ASIDE}
    for row in range(1, SIDE):
        for along, across in STEPS_ASIDE:
            here, there = left[row, columns[-across]], (max(row - along, 0), columns[across])
            np.minimum(here, left[there] + abs(complex(along, across)) * efforts[there], out=here)


def _interpolate(grids: Array, which: Array, places: Array) -> Array:
    """The grids' values at each row of places, each row in its own grid, found bilinearly."""
    x, y = (_in_cells(part) for part in (places.real, places.imag))
    i, j = np.floor(x), np.floor(y)
    cells = (i * SIDE + j).astype(np.int64) + which[:, None] * SIDE**2
    flat = grids.reshape(-1)
    corner, north, east, opposite = (flat[offset:].take(cells) for offset in (0, 1, SIDE, SIDE + 1))
    across = y - j
    near = corner + (north - corner) * across
    far = east + (opposite - east) * across
    return near + (far - near) * (x - i)


def _in_cells(metres: Array) -> Array:
    """Just short of the last cell, so that there is always a next one."""
    return np.minimum(np.maximum((metres.astype(np.float32) + HALF_SIDE) * (1 / CELL), 0), SIDE - 1.001)
