"""Gives a path its detours to seats, and keeps its distances in the metres of the artist's own curve.

A detour takes the place of the stretch around its cue, and shares out that stretch's metres however long it is.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..arrays import Array, to_xy, to_xyz
from ..errors import StridepathError
from ..navigation.detours import Obstacle, round_corners
from ..path.path import Path
from ..request.seats import Sit

APART = 0.05  # metres along the path that a detour has at least, on each side of its stop
ONWARD = 0.5  # of a way's first stretch, or of the lead if that is shorter, that should go on along the path
DOUBLING_BACK = -0.3  # likewise
SKIPPED = 3  # of the places to leave the path, for each from which a way round furniture is found
# Metres, for a body of adult size.
LEAD = 1.2  # along the path, in which it is left or rejoined
BRUSH = 0.2  # the nearest that the hips may be to a seat where they do so
SEARCH = 0.2
FURTHEST = 3.0  # beyond the seat's own size, that is searched for such a place


class Passage(NamedTuple):
    """A way through the furniture about a seat."""

    points: Array
    lack: int = 0  # 0 if it is clear of all of it, and the more, the more it goes through
    refusal: StridepathError | None = None  # if it must not be taken


class SeatVisit(NamedTuple):
    """A seat that the path is to be led to."""

    cue: Sit
    stop: float  # metres along the path
    place: Array  # where to stand
    obstacle: Obstacle
    lead_round: Callable[[Array, float], Passage]  # the furniture: a way's points, from so far along the path


class _Branch(NamedTuple):
    """One half of a detour, from the path to a visit's place."""

    points: Array
    distance: Array
    doubles_back: bool = False


class DetourStops(NamedTuple):
    """Where the character stops on one detour, in metres along the path."""

    seat: float
    turns: tuple[float, ...]  # where it meets the path so sharply that one must stop and turn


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


def add_detours(path: Path, visits: Sequence[SeatVisit], fixed: Sequence[float]) -> tuple[Path, list[DetourStops]]:
    """Leads the path by way of each visit, and says where each stops. It still passes through the `fixed` places."""
    stops = np.array([visit.stop for visit in visits])
    bounds = np.array([0, *fixed, *(stops[1:] + stops[:-1]) / 2, path.length])
    points, distance, placed = path.points, path.distance, []
    for visit in visits:
        there = _plan_branch(path, visit, bounds[bounds < visit.stop].max())
        back = _plan_branch(path, visit, bounds[bounds > visit.stop].min())
        stop = next((way.distance[0] for way in (there, back) if len(way.points) == 1), visit.stop)
        metres = np.r_[there.distance[:-1], stop, back.distance[-2::-1]]
        before, after = distance < metres[0] - 1e-9, distance > metres[-1] + 1e-9
        points = np.concatenate([points[before], there.points, back.points[-2::-1], points[after]])
        distance = np.r_[distance[before], metres, distance[after]]
        turns = [float(way.distance[0]) for way in (there, back) if way.doubles_back]
        placed.append(DetourStops(float(stop), tuple(turn for turn in turns if APART < turn < path.length - APART)))
    return replace(path, points=points, distance=distance), placed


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
        leads.append(_alignment(path, visit, side, reach))
        if leads[-1] >= ONWARD:
            break
    reach = clear[np.argmax(leads)]
    joins = path.at(visit.stop + side * reach)
    start = complex(to_xy(joins))
    turns = complex(to_xy(path.at(visit.stop + side * reach / 2)))
    stays_on = obstacle.clearance(np.linspace(start, turns, 8)).min() > obstacle.margin
    if stays_on and _alignment(path, visit, side, reach / 2) >= 0:
        corners = np.r_[start, obstacle.way(turns, place)]
    else:
        corners = obstacle.way(start, place)
    plan = round_corners(corners, scale)
    points = to_xyz(plan, np.linspace(joins[2], visit.place[2], len(plan)))
    passage = visit.lead_round(points, visit.stop + side * reach)
    if passage.lack or passage.points is not points:
        return _plan_branch_round(path, visit, side, clear)
    return _Branch(points, visit.stop + side * np.linspace(reach, 0, len(points)), max(leads) < DOUBLING_BACK)


def _plan_branch_round(path: Path, visit: SeatVisit, side: float, reaches: Array) -> _Branch:
    """Plans a way round other furniture, from the first of these reaches at which it leaves the path gently."""
    scale, ways = visit.obstacle.scale, []
    for reach in reaches[::SKIPPED]:
        joins, next_point = path.at(visit.stop + side * np.array([reach, reach - SEARCH * scale]))
        plan = round_corners(visit.obstacle.way(complex(to_xy(joins)), complex(to_xy(visit.place))), scale)
        points, lack, refusal = visit.lead_round(
            to_xyz(plan, np.linspace(joins[2], visit.place[2], len(plan))), visit.stop + side * reach
        )
        lead = float(np.cos(np.angle(to_xy(points[1] - joins)) - np.angle(to_xy(next_point - joins))))
        way = _Branch(points, visit.stop + side * np.linspace(reach, 0, len(points)), lead < DOUBLING_BACK)
        ways.append(((-lack, lead), way, refusal))
        if lead >= ONWARD and not lack:
            break
    _, way, refusal = max(ways, key=lambda each: each[0])
    if refusal:
        raise refusal
    return way


def _alignment(path: Path, visit: SeatVisit, side: float, reach: float) -> float:
    """How well the way from this far to one side of the stop keeps the path's direction. Under 0, it doubles back."""
    scale = visit.obstacle.scale
    start, next_point = to_xy(path.at(visit.stop + side * np.array([reach, reach - SEARCH * scale])))
    corners = visit.obstacle.way(start, complex(to_xy(visit.place)))
    first_leg = corners[np.argmax(np.abs(corners - start) > SEARCH * scale)] - start
    ahead = (first_leg * np.exp(-1j * np.angle(next_point - start))).real
    return float(ahead / np.clip(abs(first_leg), SEARCH * scale, LEAD * scale))
