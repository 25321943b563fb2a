"""Where a crowd may walk: a corridor along a curve, or open floor between two areas."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np

from ..arrays import Array, smooth, to_xy
from ..errors import StridepathError
from ..path.guide import Guide, make_guide
from ..path.path import Path
from ..path.projection import slide_along
from ..transitions.prune import shortest
from ..work import Progress, Work

MARGIN = 0.2  # metres between the hips and a corridor's edge, for a body of adult size
CLEARANCE = 0.4  # and an obstacle
LAST_STRETCH = 2.0  # nobody starts nearer to the end than this
REACH = 0.5  # the most that a walker's place along a corridor changes at a look
MAX_CELLS = 220  # along a side of the grid


class Bearings(NamedTuple):
    direction: Array  # complex, the way to go
    room: Array  # (n, 2) metres to each of two walls
    away: Array  # (n, 2) complex, from them
    left: Array  # metres to go
    height: Array


class Way(Protocol):
    def spots(self, rng: np.random.Generator, count: int, anywhere: bool) -> tuple[Array, Array]:
        """Random places at the entrance, or all along the way, and the metres left from each."""

    def bearings(self, places: Array, left: Array) -> Bearings:
        """`left` is what it was a moment ago."""


@dataclass(frozen=True, eq=False)
class Corridor:
    guide: Guide
    half_width: float  # for the hips
    scale: float
    two_way: bool = False  # others come the other way, so those already under way are on its right

    def spots(self, rng: np.random.Generator, count: int, anywhere: bool) -> tuple[Array, Array]:
        along = rng.random(count) * max(self.guide.length - LAST_STRETCH * self.scale, 0) * anywhere
        points, tangents = self.guide.look(along)
        return points + 1j * tangents * self.half_width * rng.uniform(
            -0.95, -0.2 if anywhere and self.two_way else 0.95, count
        ), self.guide.length - along

    def bearings(self, places: Array, left: Array) -> Bearings:
        along = self.guide.length - left
        for _ in range(2):
            along = slide_along(self.guide, places, along, -REACH * self.scale, REACH * self.scale)
        points, tangents = self.guide.look(along)
        offset = ((places - points) * tangents.conj()).imag
        ahead = self.guide.look(along + self.scale)[0] - points
        room = self.half_width - offset[:, None] * [1, -1]
        height = self.guide.path.at(self.guide.sample(self.guide.distance, along))[:, 2]
        return Bearings(
            np.exp(1j * np.angle(ahead)), room, 1j * tangents[:, None] * [-1, 1], self.guide.length - along, height
        )


def corridor(path: Path, width: float, scale: float) -> Corridor:
    return Corridor(make_guide(path, scale), max(width / 2 - MARGIN * scale, 0.01 * scale), scale)


def with_oncoming(ways: Sequence[Way]) -> list[Way]:
    """The ways, each corridor knowing whether another runs against it."""
    corridors = [way for way in ways if isinstance(way, Corridor)]
    samples = [
        way.guide.look(np.linspace(0, way.guide.length, 2 + min(int(way.guide.length / way.scale), 200)))
        for way in corridors
    ]
    points, tangents = (np.concatenate([sample[n] for sample in samples] or [np.zeros(0)]) for n in (0, 1))

    def knowing(way: Corridor) -> Corridor:
        point, tangent = way.guide.look(np.array([[0.25], [0.5], [0.75]]) * way.guide.length)
        return replace(
            way,
            two_way=bool(
                (
                    (np.abs(points - point) < way.half_width + way.scale) & ((tangents * tangent.conj()).real < -0.7)
                ).any()
            ),
        )

    return [knowing(way) if isinstance(way, Corridor) else way for way in ways]


@dataclass(frozen=True, eq=False)
class OpenFloor:
    """Grids over the floor, indexed [x, y]."""

    origin: complex
    cell: float
    height: float
    scale: float
    entrance: Array  # complex places
    busy: Array  # likewise, near the shortest ways
    left: Array
    direction: Array
    room: Array
    away: Array

    def _at(self, grid: Array, places: Array) -> Array:
        spot = (places - self.origin) / self.cell
        x, y = np.clip(spot.real, 0, grid.shape[0] - 1.001), np.clip(spot.imag, 0, grid.shape[1] - 1.001)
        (i, j), (u, v) = (x.astype(int), y.astype(int)), (x % 1, y % 1)
        return (grid[i, j] * (1 - u) + grid[i + 1, j] * u) * (1 - v) + (
            grid[i, j + 1] * (1 - u) + grid[i + 1, j + 1] * u
        ) * v

    def spots(self, rng: np.random.Generator, count: int, anywhere: bool) -> tuple[Array, Array]:
        places = rng.choice(self.busy if anywhere else self.entrance, count)
        return places, self._at(self.left, places)

    def bearings(self, places: Array, left: Array) -> Bearings:
        direction, away = (np.exp(1j * np.angle(self._at(grid, places))) for grid in (self.direction, self.away))
        room = np.c_[self._at(self.room, places), np.full(len(places), np.inf)]
        return Bearings(
            direction,
            room,
            np.c_[away, away],
            self._at(self.left, places) - 0.5 * self.cell,
            np.full(len(places), self.height),
        )


def between_areas(start: Array, goal: Array, obstacles: Array, scale: float) -> Work[OpenFloor]:
    """Each argument is (n, 3, 3) triangles."""
    height = float(start[..., 2].min())
    ends = np.concatenate([start, goal])[..., :2].reshape(-1, 2)
    border = max(4 * scale, 0.4 * np.ptp(ends, axis=0).max())
    low, high = ends.min(axis=0) - border, ends.max(axis=0) + border
    cell = max(0.12 * scale, (high - low).max() / MAX_CELLS)
    shape, origin = tuple(((high - low) / cell).astype(int) + 2), complex(*low)
    obstacles = obstacles[
        (obstacles[..., 2].min(axis=1) < height + 1.8 * scale) & (obstacles[..., 2].max(axis=1) > height + 0.05 * scale)
    ]
    masks = []
    for triangles in (start, goal, obstacles):
        masks.append((yield from _covered((to_xy(triangles) - origin) / cell, shape)))
    everywhere = np.ones(shape)
    room = np.minimum((yield from _distances(masks[2], everywhere * cell)), 100 * scale) - CLEARANCE * scale
    # Keeping well clear of obstacles is worth a small detour.
    effort = np.where(room < 0, np.inf, cell * (1 + 0.6 * np.exp(-np.maximum(room, 0) / (0.5 * scale))))
    left, gone = (
        (yield from _distances(masks[1] & (room >= 0), effort)),
        (yield from _distances(masks[0] & (room >= 0), effort)),
    )
    places = origin + cell * (np.arange(shape[0])[:, None] + 1j * np.arange(shape[1]))
    open_ = np.isfinite(left) & (left > LAST_STRETCH * scale) & (room > 0.1 * scale)
    if not (masks[0] & open_).any():
        raise StridepathError(
            "There is no way from the start area to the goal area. Move them apart, or open a gap between the obstacles"
        )
    busy = open_ & (left + gone <= 1.08 * left[masks[0] & open_].max())
    reached = np.isfinite(left)
    # Blocked cells take a value from the nearest open ones, so that the slope beside them is sound.
    left = yield from _distances(reached, everywhere * 1.5 * cell, np.where(reached, left, np.inf), keep=True)
    return OpenFloor(
        origin, cell, height, scale, places[masks[0] & open_], places[busy], left, -_slope(left), room, _slope(room)
    )


def _slope(grid: Array) -> Array:
    along_x, along_y = np.gradient(smooth(smooth(grid, 1).T, 1).T)
    return along_x + 1j * along_y


def _covered(triangles: Array, shape: tuple[int, ...]) -> Work[Array]:
    """The cells under (n, 3) complex triangles, given in cells."""
    mask = np.zeros(shape, bool)
    counts = 2 ** np.ceil(
        np.log2(np.clip(1.5 * np.abs(triangles - np.roll(triangles, 1, axis=1)).max(axis=1, initial=0), 1, 1000))
    ).astype(int)
    for count in np.unique(counts):
        u, v = np.mgrid[: count + 1, : count + 1].reshape(2, -1) / count
        u, v, alike = u[u + v <= 1], v[u + v <= 1], triangles[counts == count]
        for some in np.array_split(alike, min(1 + len(alike) * len(u) // 500_000, len(alike))):
            points = (some[:, :1] * (1 - u - v) + some[:, 1:2] * u + some[:, 2:] * v).ravel()
            i, j = np.round(points.real).astype(int), np.round(points.imag).astype(int)
            inside = (i >= 0) & (j >= 0) & (i < shape[0]) & (j < shape[1])
            mask[i[inside], j[inside]] = True
            yield Progress("Mapping the floor", 0)
    return mask


def _distances(sources: Array, effort: Array, start: Array | None = None, keep: bool = False) -> Work[Array]:
    """From each cell to the nearest source, in moves to 16 neighbours.

    With `keep`, sources keep their `start` values.
    """
    index, rows, columns = np.arange(sources.size).reshape(sources.shape), *sources.shape
    edges = []
    for di, dj in ((i, j) for i in range(-2, 3) for j in range(-2, 3) if np.gcd(i, j) == 1):
        here = index[max(-di, 0) : rows - max(di, 0), max(-dj, 0) : columns - max(dj, 0)].ravel()
        here = here[~sources.flat[here]] if keep else here
        there = here + di * columns + dj
        edges.append((here, there, np.hypot(di, dj) * (effort.flat[here] + effort.flat[there]) / 2))
    yield Progress("Mapping the floor", 0.5)
    begin = np.where(sources, 0, np.inf) if start is None else start
    return shortest(begin.ravel(), *map(np.concatenate, zip(*edges, strict=True))).reshape(sources.shape)
