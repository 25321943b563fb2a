"""Gives a path its detours to seats, and keeps its distances in the metres of the artist's own curve.

A detour takes the place of the stretch around its cue, and shares out that stretch's metres however long it is.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Array, running_length, smooth, space_evenly, to_xy, to_xyz
from ..errors import StridepathError
from ..navigation.seats import HeightField
from ..path.path import Path
from ..request.seats import Seating, Sit
from .surroundings import Surroundings

APART = 0.05  # metres along the path that a detour has at least, on each side of its stop
ONWARD = 0.5  # of a way's first stretch, or of the lead if that is shorter, that should go on along the path
DOUBLING_BACK = -0.3  # likewise
SKIPPED = 3  # of the places to leave the path, for each from which a way round furniture is found
SIDES = 24  # of the polygon that is walked round
WIDENING = 0.3  # metres of margin that a straight way must gain for each metre from an end that has less
GRAZE = 0.9  # the share of its margin that it must keep
# Metres, for a body of adult size.
SPACING = 0.05
ROUNDING = 0.2
LEAD = 1.2  # along the path, in which it is left or rejoined
BRUSH = 0.2  # the nearest that the hips may be to a seat where they do so
SEARCH = 0.2
NO_STEP = 0.025
FURTHEST = 3.0  # beyond the seat's own size, that is searched for such a place


@dataclass(frozen=True, eq=False)
class Obstacle:
    """A thing to walk round, on the floor plan in complex metres."""

    corners: Array  # all of them
    filling: Array  # points that cover its edges, and all of the part that is sat on
    front: complex  # the direction in which any hollow of it is open
    scale: float  # the walker's
    margin: float  # metres that the hips keep from it

    @cached_property
    def normals(self) -> Array:
        return self.front * np.exp(2j * np.pi * np.arange(SIDES) / SIDES)

    @cached_property
    def extents(self) -> Array:
        """How far the obstacle reaches along each normal."""
        return np.array([(self.corners / normal).real.max() for normal in self.normals])

    def clearance(self, points: Array) -> Array:
        return np.abs(points[:, None] - self.filling).min(axis=1)

    def way(self, start: complex, end: complex) -> Array:
        """The corners of the shortest way from `start` to `end`, with both ends."""
        line = space_evenly(start, end, ROUNDING * self.scale)
        clearance = self.clearance(line)
        from_ends = [clearance[n] + WIDENING * np.abs(line - line[n]) for n in (0, -1)]
        if (clearance >= GRAZE * np.minimum(np.minimum(*from_ends), self.margin)).all():
            return np.array([start, end])
        first, last = self._lead_out(start), self._lead_out(end)
        return np.r_[start, first, self._go_round(first, last), last, end]

    def _measure_outside(self, point: complex) -> Array:
        """How far a point is beyond each side."""
        return (point / self.normals).real - self.extents

    def _lead_out(self, point: complex) -> complex:
        """The point, moved out to the front if it is in a hollow, as of a corner sofa."""
        outside = self._measure_outside(point)
        return point if outside.max() > 0 else point + (self.margin - outside[0]) * self.front

    def _go_round(self, start: complex, end: complex) -> Array:
        """The corners of the polygon to pass. Each end joins it at the sides that it sees."""
        reach = self.extents + self.margin
        turn = 2 * np.pi / SIDES
        corners = self.normals * (reach + 1j * (np.roll(reach, -1) - reach * np.cos(turn)) / np.sin(turn))
        seen = [(outside := self._measure_outside(point)) >= min(self.margin, outside.max()) for point in (start, end)]
        if (seen[0] & seen[1]).any():
            return np.zeros(0, complex)
        ways = []
        for leaving, reaching in (seen, seen[::-1]):  # corner n follows side n, counter-clockwise
            first = int(np.argmax(leaving & ~np.roll(leaving, -1)))
            last = int(np.argmax(~reaching & np.roll(reaching, -1)))
            ways.append(corners[(first + np.arange((last - first) % SIDES + 1)) % SIDES])
        return min(ways[0], ways[1][::-1], key=lambda way: np.abs(np.diff(np.r_[start, way, end])).sum())


class SeatVisit(NamedTuple):
    """A seat that the path is to be led to."""

    cue: Sit
    stop: float  # metres along the path
    seating: Seating
    place: Array  # where to stand
    obstacle: Obstacle
    surroundings: Surroundings
    step: HeightField | None  # the part of the seat that is stood on


class _Branch(NamedTuple):
    """One half of a detour, from the path to a visit's place."""

    points: Array
    distance: Array
    doubles_back: bool = False


def place_stops(cues: Sequence[Sit], fixed: Sequence[float], path: Path) -> list[float]:
    """A stop for each cue, in order: at its own place, or just beside it if that is taken or `fixed`."""
    stops: list[float] = []
    shifts = sorted(APART * np.arange(-len(cues) * 4 - 4, len(cues) * 4 + 5), key=lambda shift: (abs(shift), -shift))
    for cue in cues:
        places = np.clip(cue.at + np.array(shifts), APART, path.length - APART)
        is_free = np.abs(places[:, None] - np.array([0, *fixed, path.length])).min(axis=1) > APART - 1e-6
        is_free &= np.abs(places[:, None] - np.array(stops)).min(axis=1, initial=np.inf) > 2 * APART - 1e-6
        if not is_free.any():
            raise StridepathError(f"There is no room on {path.name} for the {cue}. Lengthen it, or move the cues apart")
        stops.append(float(places[is_free.argmax()]))
    return sorted(stops)


def add_detours(path: Path, visits: Sequence[SeatVisit], fixed: Sequence[float]) -> tuple[Path, list[Seating]]:
    """Leads the path by way of each visit, with a stop in each seating. It still passes through the `fixed` places."""
    stops = np.array([visit.stop for visit in visits])
    bounds = np.array([0, *fixed, *(stops[1:] + stops[:-1]) / 2, path.length])
    points, distance, placed = path.points, path.distance, []
    for visit in visits:
        cue, there, back = visit.cue, *(_Branch(visit.place[None], np.array([end])) for end in (0, path.length))
        if cue.starts_seated and cue.ends_seated:
            return _stay_at_seat(path, visit), [replace(visit.seating, stop=0.0)]
        comes, goes = (
            visit._replace(surroundings=visit.surroundings.closed_at(at, visit.seating)) for at in cue.beside
        )
        there = there if cue.starts_seated else _plan_branch(path, comes, bounds[bounds < visit.stop].max())
        back = back if cue.ends_seated else _plan_branch(path, goes, bounds[bounds > visit.stop].min())
        stop = next((way.distance[0] for way in (there, back) if len(way.points) == 1), visit.stop)
        there, back = (
            way._replace(distance=np.linspace(way.distance[0], stop, len(way.points))) for way in (there, back)
        )
        metres = np.r_[there.distance[:-1], stop, back.distance[-2::-1]]
        before, after = distance < metres[0] - 1e-9, distance > metres[-1] + 1e-9
        points = np.concatenate([points[before], there.points, back.points[-2::-1], points[after]])
        distance = np.r_[distance[before], metres, distance[after]]
        turns = [float(way.distance[0]) for way in (there, back) if way.doubles_back]
        turns = [turn for turn in turns if APART < turn < path.length - APART]
        placed.append(replace(visit.seating, stop=float(stop), turns=tuple(turns)))
    return replace(path, points=points, distance=distance), placed


def _stay_at_seat(path: Path, visit: SeatVisit) -> Path:
    """The path of a take that never leaves its seat. It is too short to step along, and keeps the curve's metres."""
    points = visit.place + to_xyz(np.array([0, NO_STEP * visit.obstacle.scale * visit.obstacle.front]))
    return replace(path, points=points, distance=np.array([0, path.length]), closed=False)


def _plan_branch(path: Path, visit: SeatVisit, bound: float) -> _Branch:
    """Plans a way to the seat that leaves the path somewhere between the visit's stop and `bound`.

    A path that ends in the seat has no such way, and ends at that place instead.
    """
    obstacle, scale = visit.obstacle, visit.obstacle.scale
    side, span = np.sign(bound - visit.stop), abs(bound - visit.stop)
    furthest = FURTHEST * scale + np.abs(obstacle.corners - to_xy(visit.place)).max()
    reaches = np.unique(np.minimum(np.arange(LEAD * scale, furthest, SEARCH * scale), span))
    line = to_xy(path.at(visit.stop + side * reaches))
    is_clear = obstacle.clearance(line) > BRUSH * scale
    if not is_clear.any():
        if bound in (0, path.length) and not path.closed and reaches[-1] == span:
            return _Branch(visit.place[None], np.array([bound]))
        raise StridepathError(
            f"The {visit.cue} has no way to {visit.cue.seat_name!r}, since {path.name} runs through it. "
            "Move the curve, or the cues near it"
        )
    place, clear = complex(to_xy(visit.place)), reaches[is_clear]
    # It is met far enough along that the way to the seat does not double back on it.
    leads = []
    for reach in clear:
        leads.append(_measure_alignment(path, visit, side, reach))
        if leads[-1] >= ONWARD:
            break
    reach = clear[np.argmax(leads)]
    joins = path.at(visit.stop + side * reach)
    start = complex(to_xy(joins))
    turns = complex(to_xy(path.at(visit.stop + side * reach / 2)))
    stays_on = obstacle.clearance(np.linspace(start, turns, 8)).min() > obstacle.margin
    if stays_on and _measure_alignment(path, visit, side, reach / 2) >= 0:
        corners = np.r_[start, obstacle.way(turns, place)]
    else:
        corners = obstacle.way(start, place)
    points = _round_corners(corners, joins[2], visit)
    passage = visit.surroundings.lead_round_furniture(points, visit.stop + side * reach)
    if passage.lack or passage.points is not points:
        return _plan_branch_round(path, visit, side, clear)
    return _Branch(points, visit.stop + side * np.linspace(reach, 0, len(points)), max(leads) < DOUBLING_BACK)


def _plan_branch_round(path: Path, visit: SeatVisit, side: float, reaches: Array) -> _Branch:
    """Plans a way round other furniture, from the first of these reaches at which it leaves the path gently."""
    scale, ways = visit.obstacle.scale, []
    for reach in reaches[::SKIPPED]:
        joins, next_point = path.at(visit.stop + side * np.array([reach, reach - SEARCH * scale]))
        plain = _round_corners(visit.obstacle.way(complex(to_xy(joins)), complex(to_xy(visit.place))), joins[2], visit)
        points, lack, refusal = visit.surroundings.lead_round_furniture(plain, visit.stop + side * reach)
        lead = float(np.cos(np.angle(to_xy(points[1] - joins)) - np.angle(to_xy(next_point - joins))))
        way = _Branch(points, visit.stop + side * np.linspace(reach, 0, len(points)), lead < DOUBLING_BACK)
        ways.append(((-lack, lead), way, refusal))
        if lead >= ONWARD and not lack:
            break
    _, way, refusal = max(ways, key=lambda each: each[0])
    if refusal:
        raise refusal
    return way


def _round_corners(corners: Array, height: float, visit: SeatVisit) -> Array:
    """Evenly spaced (n, 3) points along a complex polyline with its corners rounded, from this height to a visit's."""
    covered = running_length(corners)
    even = np.linspace(0, covered[-1], 3 + int(covered[-1] / (SPACING * visit.obstacle.scale)))
    plan = smooth(np.interp(even, covered, corners), min(ROUNDING / SPACING, len(even) / 4), keep_slope=True)
    return to_xyz(plan, np.linspace(height, visit.place[2], len(plan)))


def _measure_alignment(path: Path, visit: SeatVisit, side: float, reach: float) -> float:
    """How well the way from this far to one side of the stop keeps the path's direction. Under 0, it doubles back."""
    scale = visit.obstacle.scale
    start, next_point = to_xy(path.at(visit.stop + side * np.array([reach, reach - SEARCH * scale])))
    corners = visit.obstacle.way(start, complex(to_xy(visit.place)))
    first_leg = corners[np.argmax(np.abs(corners - start) > SEARCH * scale)] - start
    ahead = (first_leg * np.exp(-1j * np.angle(next_point - start))).real
    return float(ahead / np.clip(abs(first_leg), SEARCH * scale, LEAD * scale))
