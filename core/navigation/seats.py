"""Finds where on a mesh one sits, and which way round, from its heights as seen from above."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..arrays import Array, expand_ranges, sliding_windows, to_xy, to_xyz
from ..body.clearance import STEEP_STAIR, BodyBuild
from ..body.seat_fit import GIRTH, Sitter
from ..path.scenery import Scenery
from ..work import run
from .rasterizing import find_nearest_on_segments, rasterize
from .tiles import ORIGIN, Tiles

# Metres, for a body of adult size.
CELL = 0.015
OUTLINE = 0.05  # between the points of one
REACH = 2.2  # around the part nearest to the cue, that is looked at
UNDERFOOT = 0.12  # anything lower is no obstacle, such as a rug or castors
OVERHEAD = 1.9  # nor is anything higher, such as a roof
SLAT_GAP = 0.08  # that is sat across
SURFACE = (0.04, 0.26)  # behind the front, where the height is read
UNEVEN = 0.08  # a surface may rise or fall by this and still be the one that is sat on
BUTTOCKS = 0.06  # on each side of the point between the hip joints, that bear the weight
BEHIND_HIPS = 0.13  # that should be borne too
LEAST_ROOM = 0.04
ELBOW_ROOM = 0.32  # on each side
BACK = 0.15  # above the seat, at which something behind is surely its back
FOOTING = 0.35  # the depth of a dais from which it is stood on, and of a footrest from which it is lain on

DEEPEST = 6  # times the sitter's girth: how far behind the front a back is looked for
SMALLEST = 0.35  # beside an adult, down to which a sitter looks as far as one, since the furniture is no smaller
SKEWED = 0.2  # the slope of a front edge, from which what rises behind it is an arm or a headboard at the side
DIRECTIONS = 24
ROUND = 0.92  # an outline's smallest bounding rectangle over its largest, above which it has no sides
# What the faults of a place cost, beside being a metre further from the cue.
NO_BACK = 10.0
FACING_AWAY = 2.0  # for a right angle
CROOKED = 60.0  # for each metre by which the front edge is not square
CRAMPED = 4.0
ODD_HEIGHT = 4.0  # for each metre from the height at which the thighs are level
ON_A_STEP = 2.0  # where there is a seat behind it
WRONG_HEIGHT = 100.0


class SeatSpot(NamedTuple):
    """A place to sit, in the world. Depths are metres behind `edge`."""

    edge: complex  # of the surface, between the knees
    facing: float
    jut: float  # how far legs or a footrest stand out before the edge
    room: float  # the greatest depth for the hips
    back: float  # its depth, or infinity
    surface: Array  # its height, at every `cell` of depth
    cell: float
    footing: float | None = None  # the height of a step before it, where that is what the feet stand on
    footrest: tuple[float, float] | None = None  # the length of one that the feet lie on, and its height over the floor

    @property
    def forward(self) -> complex:
        return complex(np.exp(1j * self.facing))

    def top(self, depth: float) -> float:
        """The height that bears hips at this depth."""
        reach = round(BUTTOCKS / CELL)
        middle = round(depth / self.cell)
        return float(self.surface[max(middle - reach, 0) : middle + reach + 1].max())


@dataclass(frozen=True, eq=False)
class HeightField:
    """The highest point in each square cell, or minus infinity."""

    corner: complex  # the middle of the first cell
    axis: complex  # of length 1, along the first index
    cell: float
    heights: Array
    has_sides: bool

    @property
    def points(self) -> Array:
        """The complex centres of the cells that have something in them."""
        along, across = np.nonzero(np.isfinite(self.heights))
        return self.corner + (along + 1j * across) * self.cell * self.axis

    def above(self, height: float) -> "HeightField":
        return replace(self, heights=np.where(self.heights > height, self.heights, -np.inf))

    def at(self, points: Array) -> Array:
        own = (points - self.corner) / (self.cell * self.axis)
        along = np.clip(np.round(own.real).astype(np.int64), 0, self.heights.shape[0] - 1)
        across = np.clip(np.round(own.imag).astype(np.int64), 0, self.heights.shape[1] - 1)
        return self.heights[along, across]  # the rim is empty


def find_nearest_point(faces: Array, place: complex) -> complex:
    """The point nearest to `place` on the edges of (n, 3, 3) triangles, over the floor plan."""
    corners = to_xy(faces) - place
    offsets = find_nearest_on_segments(corners, np.roll(corners, 1, axis=1)).ravel()
    return complex(place + offsets[np.abs(offsets).argmin()])


def pick_obstructing_faces(faces: Array, floor: float, scale: float) -> Array:
    """The triangles that one can neither step on nor pass under."""
    heights = (faces[..., 2] - floor) / scale
    return faces[(heights.max(axis=1) > UNDERFOOT) & (heights.min(axis=1) < OVERHEAD)]


def make_height_field(faces: Array, around: complex, floor: float, scale: float) -> HeightField:
    """The height field of (n, 3, 3) triangles, near a complex point."""
    cell, reach = CELL * scale, REACH / CELL / np.clip(scale, SMALLEST, 1)
    axis, has_sides = _find_box_axis(to_xy(faces).ravel())
    plan = to_xyz((to_xy(faces) - around) / (cell * axis))[..., :2]  # in cells
    low = np.maximum(plan.min(axis=(0, 1)), -reach) - 1
    shape = (np.minimum(plan.max(axis=(0, 1)), reach) - low).astype(np.int64) + 3
    first = (ORIGIN + 0.5 + 0.5j) * cell  # the middle of the tiles' first cell
    tiles = Tiles.over(np.array([first]), np.array([first + to_xy(shape) * cell]), cell)
    pieces = run(rasterize(Scenery.of({"": to_xyz(first + to_xy(plan - low) * cell, faces[..., 2] - floor)}), tiles))
    cells = np.round(to_xyz(tiles.centres(pieces.cell) - first)[:, :2] / cell).astype(np.int64)
    kept = ((cells > 0) & (cells < shape - 1)).all(axis=1) & (pieces.high > UNDERFOOT * scale)
    heights = np.full(shape, -np.inf)
    np.maximum.at(heights, tuple(cells[kept].T), floor + pieces.high[kept].astype(float))
    return HeightField(around + complex(*low) * cell * axis, axis, cell, heights, has_sides)


def sample_outline(faces: Array, scale: float) -> Array:
    """Complex points along the edges of triangles, however far they reach. No way through them misses these."""
    spacing = OUTLINE * scale
    corners = to_xy(faces / spacing)
    starts, moves = corners.ravel(), (np.roll(corners, 1, axis=1) - corners).ravel()
    counts = np.maximum(np.abs(moves.real), np.abs(moves.imag)).astype(np.int64) + 1
    edge, step = expand_ranges(np.zeros_like(counts), counts)
    return np.unique(np.round(starts[edge] + moves[edge] * (step / counts[edge]))) * spacing


def _find_box_axis(points: Array) -> tuple[complex, bool]:
    """The direction of the smallest rectangle around complex points, and whether that is much better than any."""
    axes = np.exp(1j * np.radians(np.arange(90)))
    points = np.unique(points)
    areas = np.array([np.ptp((points / axis).real) * np.ptp((points / axis).imag) for axis in axes])
    return complex(axes[areas.argmin()]), bool(areas.min() < ROUND * areas.max())


def find_spot(relief: HeightField, sitter: Sitter, floor: float, cue: complex, toward: complex) -> SeatSpot | None:
    """The best place: with a back behind it, else facing along `toward`; square to an edge; near to the cue.

    A footrest or a dais, which is as low as a step and has a seat with a back behind it, is not sat on.
    """
    spot, cost = _find_best_spot(relief, sitter, floor, cue, toward)
    if spot is None or spot.top(0) - floor > STEEP_STAIR * BodyBuild.adult(sitter.scale).stair:
        return spot
    higher = relief.above(spot.top(0) + UNEVEN * sitter.scale)
    upper, upper_cost = _find_best_spot(higher, sitter, floor, cue, toward)
    if upper is None or upper_cost > cost + ON_A_STEP or upper.back == np.inf:
        return spot
    ahead = (np.arange(_to_cells(REACH)) + 0.5) * relief.cell
    heights = relief.at(upper.edge + ahead * upper.forward)
    depth = float(ahead[np.isfinite(heights)].max(initial=0))
    if depth < FOOTING * sitter.scale:
        return upper._replace(jut=max(upper.jut, depth))
    seat, whole = (np.ptp((each.points / upper.forward).imag) for each in (higher, relief))
    if whole < seat + 2 * UNEVEN * sitter.scale:  # a dais is wider than what stands on it
        return upper._replace(footrest=(depth, spot.top(0) - floor))
    return upper._replace(footing=spot.top(0))


def _find_best_spot(
    relief: HeightField, sitter: Sitter, floor: float, cue: complex, toward: complex
) -> tuple[SeatSpot | None, float]:
    if not len(relief.points):
        return None, np.inf
    first = np.angle(relief.axis if relief.has_sides else toward)
    best, least = None, np.inf
    for facing in first + np.arange(DIRECTIONS) * 2 * np.pi / DIRECTIONS:
        spot, cost = _find_spot_for_facing(relief, sitter, floor, cue, float(facing))
        cost += FACING_AWAY * (1 - np.cos(facing - np.angle(toward)))
        if cost < least:
            best, least = spot, cost
    return best, least


def _to_cells(metres: float) -> int:
    return round(metres / CELL)


def _resample_from_front(relief: HeightField, forward: complex) -> tuple[Array, Array]:
    """Points in rows side by side, each of which runs from the front to the back, and their heights."""
    own = relief.points / (relief.cell * forward)
    depths = np.arange(own.real.max() + 1, own.real.min() - 2, -1)
    across = np.arange(own.imag.min() - 1, own.imag.max() + 2)
    points = (depths + 1j * across[:, None]) * relief.cell * forward
    return points, relief.at(points)


def _find_first(mask: Array) -> Array:
    """In each row of a mask, the first index at which it holds, or the row's length."""
    return np.where(mask.any(axis=1), mask.argmax(axis=1), mask.shape[1])


def _find_spot_for_facing(
    relief: HeightField, sitter: Sitter, floor: float, cue: complex, facing: float
) -> tuple[SeatSpot, float]:
    """The best spot for one facing, and its cost. Each row is tried as the one between the knees, in cells of depth."""
    scale, cell, forward = sitter.scale, relief.cell, np.exp(1j * facing)
    points, heights = _resample_from_front(relief, forward)
    half_width, uneven = round(sitter.half_width / cell), UNEVEN * scale
    fronts = sliding_windows(_find_first(np.isfinite(heights)), half_width)
    front = fronts.min(axis=1)
    deepest = DEEPEST * max(sitter.girth, GIRTH * min(scale / SMALLEST, 1))
    rows, depth = np.arange(len(heights)), np.arange(round(deepest / cell))

    def from_front(values: Array) -> Array:
        return values[rows[:, None], np.minimum(front[:, None] + depth, values.shape[1] - 1)]

    under_body = from_front(sliding_windows(heights, half_width).max(axis=-1))
    solid = _fill_gaps(_fill_gaps(heights).T).T
    surface = from_front(sliding_windows(solid, _to_cells(BUTTOCKS)).min(axis=-1))
    top = _find_median_height(_pick_first_flat(surface, scale), floor)
    is_level = surface > top[:, None] - uneven
    edge = _find_first(is_level)
    length = _find_first(~is_level & (depth > edge[:, None])) - edge
    back = _find_first(under_body > top[:, None] + uneven) - edge
    back = np.where(back + edge < len(depth), back * cell, np.inf)
    room = np.minimum(back - sitter.girth, np.maximum(length * cell - BEHIND_HIPS * scale, length * cell / 2))

    places = points[:, 0] - (front + edge - 0.5) * cell * forward
    profile = from_front(heights)
    cost = np.abs(places - cue) / scale + _score_discomfort(solid, profile, front + edge, top, scale)
    cost += ODD_HEIGHT * np.abs(top - floor + sitter.flesh - sitter.knee_height) / scale
    if relief.has_sides:
        crooked = np.minimum(np.ptp(fronts, axis=1), half_width)
        cost += CROOKED * CELL * np.maximum(crooked - 2, 0)
        cost += NO_BACK * (np.abs(fronts[:, 0] - fronts[:, -1]) > SKEWED * 2 * half_width)
    cost += WRONG_HEIGHT * ((top - floor < sitter.lowest) | (top - floor > sitter.highest))
    cost[(room < LEAST_ROOM * scale) | (length == 0)] = np.inf
    n = int(cost.argmin())
    level = np.where(np.abs(surface[n] - top[n]) < uneven, surface[n], top[n] - uneven)[edge[n] :]
    return SeatSpot(complex(places[n]), facing, edge[n] * cell, float(room[n]), float(back[n]), level, cell), cost[n]


def _fill_gaps(heights: Array) -> Array:
    """The heights with narrow dips in each row filled."""
    reach = _to_cells(SLAT_GAP / 2)
    padded = np.pad(heights.T, [(reach, reach), (0, 0)], "edge")
    return sliding_windows(sliding_windows(padded, reach).max(axis=-1), reach).min(axis=-1)[reach:-reach].T


def _pick_first_flat(surface: Array, scale: float) -> Array:
    """The part of each row that follows where its front stops rising, as that of a log or a cushion does."""
    run = _to_cells(SURFACE[1] / 2)
    rises = surface[:, run:] > surface[:, :-run] + UNEVEN * scale / 2
    start = _find_first(~rises & np.isfinite(surface[:, :-run]))
    columns = np.minimum(start[:, None] + np.arange(*map(_to_cells, SURFACE)), surface.shape[1] - 1)
    return np.take_along_axis(surface, columns, axis=1)


def _find_median_height(heights: Array, floor: float) -> Array:
    """The median of each row's cells that are not empty."""
    count = np.isfinite(heights).sum(axis=1)
    return np.maximum(np.sort(heights, axis=1)[np.arange(len(heights)), -1 - count // 2], floor)


def _score_discomfort(heights: Array, profile: Array, edge: Array, top: Array, scale: float) -> Array:
    """The cost of each row for having no back behind it, and for being near an end or an arm.

    `profile` is each row's heights from its front. A back rises behind its own row, as the crown of a cushion does not.
    """
    reach = _to_cells(ELBOW_ROOM)
    aside = np.arange(-reach, reach + 1)
    weights = (reach + 1 - np.abs(aside)) / (reach + 1) ** 2
    beside = np.clip(np.arange(len(heights))[:, None] + aside, 0, len(heights) - 1)
    before_back = np.maximum(_find_median_height(_pick_first_flat(profile, scale), top.min())[beside], top[:, None])
    backed = np.interp((profile.max(axis=1)[beside] - before_back) / scale, [UNEVEN, BACK], [0, 1])
    under_thighs = np.minimum(edge + _to_cells(SURFACE[1] / 2), heights.shape[1] - 1)
    is_cramped = np.abs(heights[beside, under_thighs[:, None]] - top[:, None]) > UNEVEN * scale
    return ((NO_BACK * (1 - backed) + CRAMPED * is_cramped) * weights).sum(axis=1)
