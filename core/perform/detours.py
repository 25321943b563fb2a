"""Gives a path its detours to seats, and keeps its distances in the metres of the artist's own curve.

A detour takes the place of the stretch around its cue, and shares out that stretch's metres however long it is.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..arrays import Array, to_xy, to_xyz
from ..errors import StridepathError
from ..path.detours import Obstacle, rounded
from ..path.ground import SAMPLE, Ground
from ..path.path import Path
from ..request.seats import Sit

APART = 0.05  # metres along the path that a detour has at least, on each side of its stop
# Metres, for a body of adult size.
LEAD = 1.2  # along the path, in which it is left or rejoined
BRUSH = 0.2  # the nearest that the hips may be to a seat where they do so
SEARCH = 0.05
FURTHEST = 4.0  # that is searched for such a place


class Visit(NamedTuple):
    cue: Sit
    stop: float  # metres along the path
    place: Array  # where to stand
    obstacle: Obstacle


def stops_for(cues: Sequence[Sit], fixed: Sequence[float], path: Path) -> list[float]:
    """For cues in order: each one's own place, or just beside it if that is taken. `fixed` are places on the path."""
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


def detoured(path: Path, visits: Sequence[Visit], fixed: Sequence[float]) -> tuple[Path, list[float]]:
    """The path by way of each visit, and the distances of their stops. It still passes through the `fixed` places."""
    stops = np.array([visit.stop for visit in visits])
    bounds = np.array([0, *fixed, *(stops[1:] + stops[:-1]) / 2, path.length])
    points, distance, placed = path.points, path.distance, []
    for visit in visits:
        there, metres_there = _way(path, visit, bounds[bounds < visit.stop].max())
        back, metres_back = _way(path, visit, bounds[bounds > visit.stop].min())
        stop = metres_there[0] if len(there) == 1 else metres_back[0] if len(back) == 1 else visit.stop
        metres = np.r_[metres_there[:-1], stop, metres_back[-2::-1]]
        before, after = distance < metres[0] - 1e-9, distance > metres[-1] + 1e-9
        points = np.concatenate([points[before], there, back[-2::-1], points[after]])
        distance = np.r_[distance[before], metres, distance[after]]
        placed.append(float(stop))
    return replace(path, points=points, distance=distance), placed


def _way(path: Path, visit: Visit, bound: float) -> tuple[Array, Array]:
    """Points and distances from the path to the visit's place, from somewhere between its stop and `bound`.

    A path that ends in the seat has no such way, and ends at that place instead.
    """
    obstacle, scale = visit.obstacle, visit.obstacle.scale
    side, span = np.sign(bound - visit.stop), abs(bound - visit.stop)
    reaches = np.minimum(np.arange(LEAD, FURTHEST, SEARCH) * scale, span)
    line = to_xy(path.at(visit.stop + side * reaches))
    is_clear = obstacle.clearance(line) > BRUSH * scale
    if not is_clear.any():
        if bound in (0, path.length) and not path.closed and reaches[-1] == span:
            return visit.place[None], np.array([bound])
        raise StridepathError(
            f"The {visit.cue} has no way to {visit.cue.seat_name!r}, since {path.name} runs through it. "
            "Move the curve, or the cues near it"
        )
    place = complex(to_xy(visit.place))
    # If the seat is further on, the way back to the path does not go backward.
    abreast = int(np.abs(line - place).argmin()) if side > 0 else 0
    reach = reaches[is_clear & (reaches >= reaches[abreast])].min(initial=reaches[is_clear].max())
    joins, turns = path.at(visit.stop + side * reach), complex(to_xy(path.at(visit.stop + side * reach / 2)))
    start = complex(to_xy(joins))
    is_on_the_way = ((turns - start) * np.conj(place - turns)).real > 0 or reach <= LEAD * scale
    if is_on_the_way and obstacle.clearance(np.linspace(start, turns, 8)).min() > 2 * BRUSH * scale:
        corners = np.r_[start, obstacle.way(turns, place)]
    else:
        corners = obstacle.way(start, place)
    plan = rounded(corners, scale)
    points = to_xyz(plan, np.linspace(joins[2], visit.place[2], len(plan)))
    return points, visit.stop + side * np.linspace(reach, 0, len(plan))


def ground_along(path: Path, ground: Ground, scale: float) -> Ground:
    """Sampled evenly along the way that is walked."""
    if ground.probe is None:
        return ground
    run = np.linspace(0, path.floor_distance[-1], 2 + int(path.floor_distance[-1] / (SAMPLE * scale)))
    distance = np.interp(run, path.floor_distance, path.distance)
    missing = np.interp(distance, ground.distance, ground.missing) > 0.5
    return Ground(ground.probe, distance, ground.traced(path.at(distance)), missing)
