"""Smooths a line as an elastic band: taut, stiff, repelled by obstacles, and drawn square to doors and stairs."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..arrays import (
    Array,
    direction_of,
    ease_around,
    envelope,
    look_up,
    running_length,
    sliding_windows,
    to_xy,
    to_xyz,
    wrap,
)
from ..work import Progress, Work
from .walkmap import WalkMap

# Lengths are in metres for a body of adult size, and strengths are beside a tension of 1.
SPACING = 0.2
STIFFNESS = 0.8
SOFT_REPULSION = 16.0  # within its comfort
HARD_REPULSION = 300.0  # within its margin
SQUARENESS = 30.0
DAMPING = 0.5
HELD = 1e6
MOST_MOVE = 0.35  # of a point, in a round
GIVE = 0.05  # by which it may then go nearer to an obstacle than the body needs
EVENNESS = 1.5  # points
COOLING = 0.74
SHARPEST = 0.6  # radians at one point
CUTS = 3
SETTLED = 0.004
ROUNDS = 15
WIDENING = 0.3  # metres of clearance that a line gains for each metre from a stop that has less
PROBE_OFFSETS = np.linspace(-0.5, 0.5, 5)  # shares of its comfort to its left, from where a point looks for obstacles
DOOR = 1.5  # the widest
DOOR_LEAD = 0.45  # before and after a door, or a flight, that is walked straight
DOOR_EASE = 0.5
FLARE = 0.15  # by which a door is narrower than the way near it
RISER = 0.06
FLIGHT = 0.65  # within which a riser has another, in a flight
_GRID = (np.arange(-3, 4)[:, None] + 1j * np.arange(-3, 4)).ravel()
DISC = 0.13 * _GRID[np.abs(_GRID) < 3.3]  # over which the slope of a flight is taken


def solve_springs(holds: Array, ties: Array, stiffness: float, forces: Array) -> Array:
    """The offsets u with the least ½(Σ holds u² + Σ ties (Δu)² + stiffness Σ (Δ²u)²) - Σ forces u."""
    bends = np.full(len(holds) - 2, stiffness)
    diagonal = holds + np.convolve(ties, [1, 1]) + np.convolve(bends, [1, 4, 1])
    beside = np.r_[0, -ties - np.convolve(bends, [2, 2])]
    rows = []
    pivot = earlier_pivot = 1.0
    near = solved = earlier_solved = 0.0
    # The matrix has five bands, and is factored as L D Lᵀ.
    for own, one, two, force in np.c_[diagonal, beside, np.r_[0, 0, bends], forces].tolist():
        far = two / earlier_pivot
        near = (one - two * near) / pivot
        pivot, earlier_pivot = own - near * near * pivot - far * two, pivot
        solved, earlier_solved = force - near * solved - far * earlier_solved, solved
        rows.append((solved / pivot, near, far))
    offsets = []
    owed = owed_next = 0.0
    for value, near, far in reversed(rows):
        offsets.append(value - owed)
        owed, owed_next = owed_next + near * offsets[-1], far * offsets[-1]
    return np.array(offsets[::-1])


def resample_evenly(points: Array, spacing: float) -> Array:
    """A polyline of (n, 3) points, sampled again at an even spacing, with three points at least."""
    covered = running_length(to_xy(points))
    return look_up(np.linspace(0, covered[-1], max(3, 1 + round(covered[-1] / spacing))), covered, points)


class _SideBorders(NamedTuple):
    """The nearest border to the left and to the right of each point of a line: each array is (2, n)."""

    border: Array
    apart: Array
    toward: Array  # complex and of length 1


def _find_side_borders(walkmap: WalkMap, points: Array, lefts: Array) -> _SideBorders:
    places = to_xy(points)
    probes = places[:, None] + lefts[:, None] * PROBE_OFFSETS * walkmap.build.comfort
    spots = walkmap.spots_at(to_xyz(probes, points[:, 2:]).reshape(-1, 3)).reshape(probes.shape)
    own = spots[:, len(PROBE_OFFSETS) // 2]
    borders = walkmap.nearest_border[np.c_[spots, walkmap.links[own]]]
    offsets = np.where(borders >= 0, walkmap.borders.place[borders], places[:, None]) - places[:, None]
    leftward = (offsets * lefts[:, None].conj()).real
    apart = np.where([leftward > 0, leftward < 0], np.abs(offsets), np.inf)
    rows, best = np.arange(len(places)), apart.argmin(axis=2)
    least = apart.min(axis=2)
    toward = direction_of(offsets[rows, best])
    return _SideBorders(np.where(np.isfinite(least), borders[rows, best], -1), np.minimum(least, walkmap.sight), toward)


def relax_band(walkmap: WalkMap, legs: list[Array]) -> Work[Array]:
    """One smooth line from legs of (n, 3) points that the body fits along, each following the last. Their ends stay."""
    reach = walkmap.build.reach
    for number in range(ROUNDS):
        legs = [_cut_corners(walkmap, resample_evenly(leg, SPACING * reach)) for leg in legs]
        stops = np.cumsum([0, *(len(leg) - 1 for leg in legs)])
        points = np.concatenate([legs[0][:1], *(leg[1:] for leg in legs)])
        spots = walkmap.spots_at(points)
        points[:, 2] = np.where(spots >= 0, walkmap.floors.height[spots], points[:, 2])
        moves = _find_band_moves(walkmap, points, spots, stops, COOLING**number)
        moves[walkmap.spots_at(points + to_xyz(moves)) < 0] = 0
        points += to_xyz(moves)
        legs = [points[first : last + 1] for first, last in pairwise(stops)]
        if np.abs(moves).max() < SETTLED * reach:
            break
        yield Progress("Finding the way", number / ROUNDS)
    return points


def _cut_corners(walkmap: WalkMap, points: Array) -> Array:
    """The line with its sharpest corners cut. Points that moved sideways into such a corner would cross."""
    for _ in range(CUTS):
        rows = 1 + np.flatnonzero(np.abs(wrap(np.diff(np.angle(np.diff(to_xy(points)))))) > SHARPEST)
        cut = (points[rows - 1] + 2 * points[rows] + points[rows + 1]) / 4
        is_free = walkmap.clearance(cut) > walkmap.build.legs if len(rows) else np.zeros(0, bool)
        if not is_free.any():
            break
        points[rows[is_free]] = cut[is_free]
        points = resample_evenly(points, SPACING * walkmap.build.reach)
    return points


def _find_band_moves(walkmap: WalkMap, points: Array, spots: Array, stops: Array, heat: float) -> Array:
    """One step of Newton's method, in which each point moves only sideways, and the less as `heat` falls from 1."""
    build, places = walkmap.build, to_xy(points)
    headings = np.angle(np.diff(places))
    turns = wrap(np.diff(headings))
    lefts = 1j * direction_of(np.gradient(places))
    sides = _find_side_borders(walkmap, points, lefts)
    needs = walkmap.find_least_clearance(sides.border)

    holds, forces = np.full(len(places), DAMPING * SPACING / heat), np.r_[0, turns, 0]
    from_stops = np.abs(np.arange(len(places))[:, None] - stops) * SPACING * build.reach
    allowed = (sides.apart.min(axis=0)[stops] + WIDENING * from_stops).min(axis=1)
    nearing = (sides.toward * lefts.conj()).real
    for strength, wanted in ((SOFT_REPULSION, build.comfort), (HARD_REPULSION, needs + build.spare)):
        short = np.maximum(np.minimum(wanted, allowed) - sides.apart, 0) / build.reach
        holds += strength * SPACING * ((short > 0) * nearing**2).sum(axis=0)
        forces -= strength * SPACING * (short * nearing).sum(axis=0)
    holds[stops] = HELD

    axes: Array = _find_door_axes(sides, build.reach) + _find_stair_axes(walkmap, points, spots)
    axes = (axes[1:] + axes[:-1]) / 2
    squareness = SQUARENESS * np.minimum(np.abs(axes), 1)
    askew = np.clip(wrap(headings - np.angle(axes)), -1, 1)
    forces += np.convolve(squareness * askew, [1, -1])
    forces -= np.convolve(STIFFNESS / SPACING**2 * turns, [1, -2, 1])
    offsets = solve_springs(holds, (1 + squareness) / SPACING, STIFFNESS / SPACING**3, forces) * build.reach

    left, right = np.maximum(sides.apart - needs, np.maximum(sides.apart - sides.apart[::-1], 0) / 2)
    # It is held back evenly over a stretch, since a limit for each point would leave kinks.
    most = np.minimum(np.where(offsets > 0, left, right) + GIVE * build.reach, MOST_MOVE * build.reach)
    excess = np.maximum(np.abs(offsets) / most, 2 * offsets * np.r_[0, turns, 0] / (SPACING * build.reach))
    offsets /= envelope(np.maximum(excess, 1), EVENNESS)
    offsets[stops] = 0
    return offsets * lefts


def _spread_axes(rows: Array, directions: Array, count: int) -> Array:
    """The way to go at each of `count` points: fully over the lead about these rows, and fading beyond."""
    if not len(rows):
        return np.zeros(count, complex)
    apart = np.abs(np.arange(count)[:, None] - rows).argmin(axis=1)
    is_near = np.abs(np.arange(count) - rows[apart]) <= DOOR_LEAD / SPACING
    return direction_of(directions)[apart] * ease_around(is_near, DOOR_EASE / SPACING) ** 2


def _find_door_axes(sides: _SideBorders, reach: float) -> Array:
    """The complex way to go at each point near a door: square to the line across its narrowest place."""
    across = sides.apart[0] * sides.toward[0] - sides.apart[1] * sides.toward[1]
    width = np.where((sides.border >= 0).all(axis=0), sides.apart.sum(axis=0) / reach, np.inf)
    around = sliding_windows(width, round(2 * DOOR_LEAD / SPACING))
    middle = around.shape[1] // 2
    flares = np.minimum(around[:, :middle].max(axis=1), around[:, middle:].max(axis=1)) > width + FLARE
    is_opposite = (sides.toward[0] * sides.toward[1].conj()).real < -0.5
    rows = np.flatnonzero((width < DOOR) & (width == around.min(axis=1)) & flares & is_opposite)
    return _spread_axes(rows, -1j * across[rows], len(width))


def _find_stair_axes(walkmap: WalkMap, points: Array, spots: Array) -> Array:
    """The complex way to go at each point on a flight: straight up the plane that fits the treads around."""
    floors, reach = walkmap.floors, walkmap.build.reach
    is_level = floors.is_level[spots] & (spots >= 0)
    is_jump = np.abs(np.diff(points[:, 2])) > RISER * walkmap.build.scale
    is_riser = np.r_[False, is_jump & is_level[1:] & is_level[:-1]]
    rows = np.flatnonzero(is_riser & (sliding_windows(is_riser, round(FLIGHT / SPACING)).sum(axis=1) > 1))
    centres = (points[rows] + points[rows - 1]) / 2
    places = to_xy(centres)[:, None] + DISC * reach
    around = floors.nearest(places.ravel(), np.repeat(centres[:, 2], len(DISC)))
    rises = floors.heights_of(around).reshape(places.shape) - centres[:, 2:]
    counts = np.abs(rises) < 2 * walkmap.build.step
    counts &= counts[:, ::-1]  # each with its opposite, so that their middle stays where it is
    terms = np.where(counts[..., None], np.c_[DISC.real, DISC.imag], 0)
    normal = np.einsum("nka,nkb->nab", terms, terms) + 1e-6 * np.eye(2)
    slopes = np.linalg.solve(normal, np.einsum("nka,nk->na", terms, np.where(counts, rises, 0))[..., None])[..., 0]
    onward = (slopes[:, 0] + 1j * slopes[:, 1]) * np.sign(points[rows, 2] - points[rows - 1, 2])
    return _spread_axes(rows, onward, len(points))
