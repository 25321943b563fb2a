"""The artist's line, and the version of it that searches follow."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Array, between, norm, plan, smooth
from ..errors import StridepathError

MAX_METRES = 10_000
SHORTEST = 0.02  # metres, for a body of adult size
SPACING = 0.025  # between samples, likewise
ROUNDING = 0.16  # no body takes a corner more sharply than a Gaussian this wide leaves it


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
        return np.r_[0, np.cumsum(np.abs(np.diff(plan(self.points))))]

    def at(self, distance: Any) -> Array:
        return between(self.points, np.asarray(np.interp(distance, self.distance, np.arange(len(self.points)))))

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
    """From (n, 2) or (n, 3) points. A closed path gets its first point again at the end."""
    try:
        line = np.array(points, float)
    except (TypeError, ValueError):
        line = np.empty(0)
    if line.ndim != 2 or line.shape[1] not in (2, 3) or not np.isfinite(line).all():
        raise StridepathError(f"The points of {name} must each be two or three finite numbers")
    line = np.pad(line, [(0, closed), (0, 0)], "wrap") if len(line) else line
    line = np.pad(line, [(0, 0), (0, 3 - line.shape[1])])
    line = line[np.r_[True, norm(np.diff(line, axis=0)) > 1e-6][: len(line)]]
    if len(line) < 2 or np.abs(np.diff(plan(line))).sum() < 1e-4:
        raise StridepathError(
            f"There is nothing to walk along: {name} has no length on the floor. Give it two points apart"
        )
    distance = np.r_[0, np.cumsum(norm(np.diff(line, axis=0)))]
    return Path(line, distance, name, closed)


@dataclass(frozen=True, eq=False)
class Guide:
    """The path at the library's size, evenly sampled, its corners rounded. `along` is a distance on it.

    Where strides must shorten, as on stairs, the guide is stretched to match, and fitting squeezes it back.
    """

    path: Path
    spacing: float
    ratio: float  # the character's size over the library's
    points: Array  # complex, stretched
    tangents: Array  # complex, of length 1
    true_points: Array  # complex, not stretched
    stride: Array  # the share of its length that a stride keeps
    distance: Array  # metres along the path

    @property
    def length(self) -> float:
        return self.spacing * (len(self.points) - 1)

    def along(self, distance: float) -> float:
        return float(np.interp(distance, self.distance, np.arange(len(self.points))) * self.spacing)

    def sample(self, values: Array, along: Any) -> Array:
        return between(values, np.asarray(along / self.spacing))

    def metres(self, along: float) -> float:
        return float(self.sample(self.distance, along))

    def look(self, along: Any) -> tuple[Array, Array]:
        """Points and tangents. The guide goes straight on past its ends."""
        index = np.minimum(np.maximum(along * (1 / self.spacing) + 0.5, 0), len(self.points) - 1).astype(int)
        tangents = self.tangents[index]
        return self.points[index] + tangents * (along - index * self.spacing), tangents


def make_guide(path: Path, scale: float, ratio: float = 1.0, strides: tuple[Array, Array] | None = None) -> Guide:
    """`scale` is the library's body's.

    `strides` is distances along the path, and the share of a stride kept at each.
    """
    size = scale * ratio
    if path.length > MAX_METRES * size:
        raise StridepathError(
            f"At {path.length:,.0f} m, {path.name} is past the limit of {MAX_METRES * size:,.0f} m "
            "for a character of this size. Shorten it, or check the scales of both"
        )
    if path.floor_distance[-1] < SHORTEST * size:
        raise StridepathError(
            f"At {path.floor_distance[-1]:.3g} m, {path.name} is too short for this character to take a step along"
        )
    even = np.linspace(0, path.floor_distance[-1], 2 + int(path.floor_distance[-1] / (SPACING * size)))
    distance = np.interp(even, path.floor_distance, path.distance)
    distance[[0, -1]] = 0, path.length
    stride = np.ones(len(even)) if strides is None else np.interp(distance, *strides)
    stretched = np.r_[0, np.cumsum(np.diff(even) * 2 / (stride[1:] + stride[:-1]))] / ratio
    along = np.linspace(0, stretched[-1], 2 + int(stretched[-1] / (SPACING * scale)))
    distance, stride = np.interp(along, stretched, distance), np.interp(along, stretched, stride)
    true_points = smooth(plan(path.at(distance)) / ratio, ROUNDING / SPACING, keep_slope=True)
    points = true_points[0] + np.r_[0, np.cumsum(np.diff(true_points) * 2 / (stride[1:] + stride[:-1]))]
    tangents = np.exp(1j * np.angle(np.gradient(points)))
    return Guide(path, float(along[1]), ratio, points, tangents, true_points, stride, distance)
