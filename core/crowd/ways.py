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

# Metres, for a body of adult size.
MARGIN = 0.2  # between the hips and a corridor's edge
CLEARANCE = 0.4  # and an obstacle
LAST_STRETCH = 2.0  # nobody starts nearer to the end than this
REACH = 0.5  # the most that a walker's place along a corridor changes at a look
LEAST_HALF_WIDTH = 0.01
LEAST_BORDER = 4  # of floor around the two areas
LEAST_CELL = 0.12
OBSTACLE_HEIGHTS = (0.05, 1.8)  # what is all under the first is stepped over, and over the second walked under
MOST_ROOM = 100  # stands in for the distance to an obstacle where there is none
STARTING_ROOM = 0.1  # beyond CLEARANCE
SHYNESS_REACH = 0.5  # over which the cost of being near an obstacle falls to 1/e

# Shares of a corridor's half width, to the left, between which walkers are placed.
WHOLE_WIDTH = (-0.95, 0.95)
RIGHT_SIDE = (-0.95, -0.2)
ONCOMING = -0.7  # the cosine between two directions, below which they run against each other
ONCOMING_CHECKS = np.array([0.25, 0.5, 0.75])  # shares of a corridor's length
MAX_SAMPLES = 200  # along each of the others

BORDER = 0.4  # of the two areas' extent
MAX_CELLS = 220  # along a side of the grid
SHYNESS = 0.6  # the share by which a step right beside an obstacle costs more
DETOUR = 1.08  # times the shortest way from the back of the start area: the longest that is busy
BLOCKED_EFFORT = 1.5  # times that of open floor
SAMPLES_PER_CELL = 1.5  # along a triangle's longest edge
MAX_EDGE_SAMPLES = 1000
SAMPLES_PER_SLICE = 500_000
MOVES = [(i, j) for i in range(-2, 3) for j in range(-2, 3) if np.gcd(i, j) == 1]  # to a cell's 16 neighbours


class Bearings(NamedTuple):
    direction: Array  # complex, the way to go
    room: Array  # (n, 2) metres to each of two walls
    away: Array  # (n, 2) complex, from them
    left: Array  # metres to go
    height: Array

    @staticmethod
    def empty(count: int) -> "Bearings":
        return Bearings(
            direction=np.empty(count, complex),
            room=np.empty((count, 2)),
            away=np.empty((count, 2), complex),
            left=np.empty(count),
            height=np.empty(count),
        )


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
        furthest = max(self.guide.length - LAST_STRETCH * self.scale, 0) if anywhere else 0
        along = rng.random(count) * furthest
        rightmost, leftmost = RIGHT_SIDE if anywhere and self.two_way else WHOLE_WIDTH
        across = rng.uniform(rightmost, leftmost, count)
        points, tangents = self.guide.look(along)
        return points + 1j * tangents * self.half_width * across, self.guide.length - along

    def bearings(self, places: Array, left: Array) -> Bearings:
        along = self.guide.length - left
        for _ in range(2):
            along = slide_along(self.guide, places, along, -REACH * self.scale, REACH * self.scale)
        points, tangents = self.guide.look(along)
        offset = ((places - points) * tangents.conj()).imag
        ahead = self.guide.look(along + self.scale)[0]
        return Bearings(
            direction=_unit(ahead - points),
            room=self.half_width - offset[:, None] * [1, -1],
            away=1j * tangents[:, None] * [-1, 1],
            left=self.guide.length - along,
            height=self.guide.path.at(self.guide.sample(self.guide.distance, along))[:, 2],
        )


def _unit(vectors: Array) -> Array:
    """Of complex vectors. Zero becomes +X."""
    return np.exp(1j * np.angle(vectors))


def corridor(path: Path, width: float, scale: float) -> Corridor:
    return Corridor(make_guide(path, scale), max(width / 2 - MARGIN * scale, LEAST_HALF_WIDTH * scale), scale)


def with_oncoming(ways: Sequence[Way]) -> list[Way]:
    """The ways, each corridor knowing whether another runs against it."""
    samples = [_samples(way) for way in ways if isinstance(way, Corridor)]
    if not samples:
        return list(ways)
    points, tangents = map(np.concatenate, zip(*samples, strict=True))

    def has_oncoming(way: Corridor) -> bool:
        point, tangent = way.guide.look(ONCOMING_CHECKS[:, None] * way.guide.length)
        near = np.abs(points - point) < way.half_width + way.scale
        against = (tangents * tangent.conj()).real < ONCOMING
        return bool((near & against).any())

    return [replace(way, two_way=has_oncoming(way)) if isinstance(way, Corridor) else way for way in ways]


def _samples(way: Corridor) -> tuple[Array, Array]:
    """Points and tangents, about a metre apart."""
    count = 2 + min(int(way.guide.length / way.scale), MAX_SAMPLES)
    return way.guide.look(np.linspace(0, way.guide.length, count))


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
        """Interpolated bilinearly."""
        spot = (places - self.origin) / self.cell
        # Just short of the last cell, so that there is always a next one.
        x = np.clip(spot.real, 0, grid.shape[0] - 1.001)
        y = np.clip(spot.imag, 0, grid.shape[1] - 1.001)
        i, j = x.astype(np.int64), y.astype(np.int64)
        u, v = x % 1, y % 1
        below = grid[i, j] * (1 - u) + grid[i + 1, j] * u
        above = grid[i, j + 1] * (1 - u) + grid[i + 1, j + 1] * u
        return below * (1 - v) + above * v

    def spots(self, rng: np.random.Generator, count: int, anywhere: bool) -> tuple[Array, Array]:
        places = rng.choice(self.busy if anywhere else self.entrance, count)
        return places, self._at(self.left, places)

    def bearings(self, places: Array, left: Array) -> Bearings:
        away = _unit(self._at(self.away, places))
        return Bearings(
            direction=_unit(self._at(self.direction, places)),
            room=np.c_[self._at(self.room, places), np.full(len(places), np.inf)],
            away=np.c_[away, away],
            left=self._at(self.left, places) - self.cell / 2,
            height=np.full(len(places), self.height),
        )


class _Grid(NamedTuple):
    origin: complex
    cell: float
    shape: tuple[int, ...]

    def places(self) -> Array:
        return self.origin + self.cell * (np.arange(self.shape[0])[:, None] + 1j * np.arange(self.shape[1]))


def between_areas(start: Array, goal: Array, obstacles: Array, scale: float) -> Work[OpenFloor]:
    """Each argument is (n, 3, 3) triangles."""
    height = float(start[..., 2].min())
    grid = _grid_around(np.concatenate([start, goal]), scale)
    in_start = yield from _covered(grid, start)
    in_goal = yield from _covered(grid, goal)
    room = yield from _room(grid, obstacles, height, scale)

    # Keeping well clear of obstacles is worth a small detour.
    shyness = SHYNESS * np.exp(-np.maximum(room, 0) / (SHYNESS_REACH * scale))
    effort = np.where(room < 0, np.inf, grid.cell * (1 + shyness))
    left = yield from _distances(in_goal & (room >= 0), effort)
    gone = yield from _distances(in_start & (room >= 0), effort)
    can_start = np.isfinite(left) & (left > LAST_STRETCH * scale) & (room > STARTING_ROOM * scale)
    entrance = in_start & can_start
    if not entrance.any():
        raise StridepathError(
            "There is no way from the start area to the goal area. Move them apart, or open a gap between the obstacles"
        )
    busy = can_start & (left + gone <= DETOUR * left[entrance].max())

    # Blocked cells take a value from the nearest open ones, so that the slope beside them is sound.
    left = yield from _distances(np.isfinite(left), np.full(grid.shape, BLOCKED_EFFORT * grid.cell), known=left)
    places = grid.places()
    return OpenFloor(
        grid.origin, grid.cell, height, scale, places[entrance], places[busy], left, -_slope(left), room, _slope(room)
    )


def _grid_around(triangles: Array, scale: float) -> _Grid:
    corners = triangles[..., :2].reshape(-1, 2)
    border = max(LEAST_BORDER * scale, BORDER * np.ptp(corners, axis=0).max())
    low, high = corners.min(axis=0) - border, corners.max(axis=0) + border
    cell = max(LEAST_CELL * scale, (high - low).max() / MAX_CELLS)
    return _Grid(complex(*low), cell, tuple(((high - low) / cell).astype(np.int64) + 2))


def _room(grid: _Grid, obstacles: Array, floor: float, scale: float) -> Work[Array]:
    """Per cell: the metres to spare, beyond CLEARANCE, to the nearest obstacle."""
    lowest, highest = (floor + height * scale for height in OBSTACLE_HEIGHTS)
    in_the_way = (obstacles[..., 2].min(axis=1) < highest) & (obstacles[..., 2].max(axis=1) > lowest)
    blocked = yield from _covered(grid, obstacles[in_the_way])
    distances = yield from _distances(blocked, np.full(grid.shape, float(grid.cell)))
    return np.minimum(distances, MOST_ROOM * scale) - CLEARANCE * scale


def _slope(grid: Array) -> Array:
    along_x, along_y = np.gradient(smooth(smooth(grid, 1).T, 1).T)
    return along_x + 1j * along_y


def _covered(grid: _Grid, triangles: Array) -> Work[Array]:
    """The cells under (n, 3, 3) triangles."""
    mask = np.zeros(grid.shape, bool)
    corners = (to_xy(triangles) - grid.origin) / grid.cell
    longest_edges = np.abs(corners - np.roll(corners, 1, axis=1)).max(axis=1, initial=0)
    # Rounded up to powers of two, so that many triangles share one pattern of samples.
    powers = np.ceil(np.log2(np.clip(SAMPLES_PER_CELL * longest_edges, 1, MAX_EDGE_SAMPLES)))
    for power in np.unique(powers):
        u, v = _barycentric_samples(2 ** int(power))
        alike = corners[powers == power]
        slices = min(1 + len(alike) * len(u) // SAMPLES_PER_SLICE, len(alike))
        for some in np.array_split(alike, slices):
            points = (some[:, :1] * (1 - u - v) + some[:, 1:2] * u + some[:, 2:] * v).ravel()
            i, j = np.round(points.real).astype(np.int64), np.round(points.imag).astype(np.int64)
            inside = (i >= 0) & (j >= 0) & (i < grid.shape[0]) & (j < grid.shape[1])
            mask[i[inside], j[inside]] = True
            yield Progress("Mapping the floor", 0)
    return mask


def _barycentric_samples(divisions: int) -> tuple[Array, Array]:
    u, v = np.mgrid[: divisions + 1, : divisions + 1].reshape(2, -1) / divisions
    inside = u + v <= 1
    return u[inside], v[inside]


def _distances(sources: Array, effort: Array, known: Array | None = None) -> Work[Array]:
    """From each cell to the nearest source, by MOVES. Sources are at 0, or keep their `known` values."""
    rows, columns = sources.shape
    index = np.arange(sources.size).reshape(sources.shape)
    edges = []
    for di, dj in MOVES:
        here = index[max(-di, 0) : rows - max(di, 0), max(-dj, 0) : columns - max(dj, 0)].ravel()
        if known is not None:
            here = here[~sources.flat[here]]
        there = here + di * columns + dj
        edges.append((here, there, np.hypot(di, dj) * (effort.flat[here] + effort.flat[there]) / 2))
    yield Progress("Mapping the floor", 0.5)
    start = np.where(sources, 0 if known is None else known, np.inf)
    return shortest(start.ravel(), *map(np.concatenate, zip(*edges, strict=True))).reshape(sources.shape)
