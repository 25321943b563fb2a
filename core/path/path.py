"""The artist's line."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Array, look_up, norm, running_length, to_xy
from ..errors import StridepathError

MAX_METRES = 10_000
SHORTEST = 0.02  # metres, for a body of adult size


@dataclass(frozen=True, eq=False)
class Path:
    """A polyline in the world with no point doubled. `distance` is in metres along it, climbs included."""

    points: Array  # (n, 3)
    distance: Array
    name: str = "the curve"
    closed: bool = False

    @property
    def length(self) -> float:
        return float(self.distance[-1])

    @cached_property
    def floor_distance(self) -> Array:
        return running_length(to_xy(self.points))

    def at(self, distance: Any) -> Array:
        return look_up(distance, self.distance, self.points)

    def nearest(self, point: Array, near: float | None = None) -> float:
        """The distance along the path closest to `point`. Where the path passes twice, the pass closer to `near`."""
        starts, moves = self.points[:-1], np.diff(self.points, axis=0)
        shares = np.clip(((point - starts) * moves).sum(axis=1) / (moves**2).sum(axis=1), 0, 1)
        along = self.distance[:-1] + shares * np.diff(self.distance)
        apart = norm(starts + shares[:, None] * moves - point)
        close = np.flatnonzero(apart <= apart.min() + 0.3)
        passes = np.split(close, np.flatnonzero(np.diff(along[close]) > 1) + 1)
        best = [some[apart[some].argmin()] for some in passes]
        return float(along[min(best, key=lambda n: apart[n] + (0 if near is None else 0.1 * abs(along[n] - near)))])


def make_path(points: Any, name: str = "the curve", closed: bool = False) -> Path:
    """A path through (n, 2) or (n, 3) points. A closed one gets its first point again at the end."""
    try:
        line = np.array(points, float)
    except (TypeError, ValueError, ReferenceError):  # the last from a deleted object
        line = np.empty(0)
    if line.ndim != 2 or line.shape[1] not in (2, 3) or not np.isfinite(line).all():
        raise StridepathError(f"The points of {name} must each be two or three finite numbers")
    line = np.pad(line, [(0, closed), (0, 0)], "wrap") if len(line) else line
    line = np.pad(line, [(0, 0), (0, 3 - line.shape[1])])
    line = line[np.r_[True, norm(np.diff(line, axis=0)) > 1e-6][: len(line)]]
    if len(line) < 2 or np.abs(np.diff(to_xy(line))).sum() < 1e-4:
        raise StridepathError(
            f"There is nothing to walk along: {name} has no length on the floor. Give it two points apart"
        )
    return Path(line, running_length(line), name, closed)


def check_length(path: Path, size: float) -> None:
    """Refuses a path that is too long or too short for a character of `size` times an adult's."""
    if path.length > MAX_METRES * size:
        raise StridepathError(
            f"At {path.length:,.0f} m, {path.name} is past the limit of {MAX_METRES * size:,.0f} m "
            "for a character of this size. Shorten it, or check the scales of both"
        )
    if path.floor_distance[-1] < SHORTEST * size:
        raise StridepathError(
            f"At {path.floor_distance[-1]:.3g} m, {path.name} is too short for this character to take a step along"
        )
