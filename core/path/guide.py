"""The version of a path that engines follow."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, direction_of, interpolate, smooth, space_evenly, to_xy
from .ground import Ground, make_level_ground
from .path import Path, check_length
from .stairs import StrideScales

SPACING = 0.025  # metres between samples, for a body of adult size
ROUNDING = 0.16  # no body takes a corner more sharply than a Gaussian this wide leaves it
COURSE_REACH = 0.5  # metres ahead over which the way on is taken


@dataclass(frozen=True, eq=False)
class Guide:
    """The path at the library's size, evenly sampled, its corners rounded. `along` is a distance on it.

    Where strides must shorten, as on stairs, the guide is stretched to match, and fitting squeezes it back.
    """

    path: Path
    spacing: float
    scale: float  # the library's size beside an adult's
    ratio: float  # the character's size over the library's
    points: Array  # complex, stretched
    tangents: Array  # complex, of length 1
    true_points: Array  # complex, not stretched
    stride: Array  # the share of its length that a stride keeps
    distance: Array  # metres along the path
    flights: tuple[Array, ...] = ()  # for each flight of stairs, how far along its footfalls should be
    ground: Ground = make_level_ground(0)

    @property
    def length(self) -> float:
        return self.spacing * (len(self.points) - 1)

    def stretch(self, stride: Array) -> tuple["Guide", Array]:
        """The guide for strides that keep this share of their length at each sample, and how far along it each is."""
        growth = 2 / (stride[1:] + stride[:-1])
        along = np.r_[0, np.cumsum(growth)] * self.spacing
        at = np.interp(np.linspace(0, along[-1], len(along)), along, np.arange(len(along)))
        points = self.points[0] + np.r_[0, np.cumsum(np.diff(self.points) * growth)]
        guide = replace(
            self,
            spacing=float(along[-1]) / (len(along) - 1),
            points=interpolate(points, at),
            tangents=direction_of(interpolate(self.tangents, at)),
            true_points=interpolate(self.true_points, at),
            stride=interpolate(self.stride, at),
            distance=interpolate(self.distance, at),
        )
        return guide, along

    def direction(self, along: Array | float) -> Array:
        return np.angle(self.sample_tangents(along)[1])

    def along(self, distance: float) -> float:
        return float(np.interp(distance, self.distance, np.arange(len(self.points))) * self.spacing)

    def sample(self, values: Array, along: Array | float) -> Array:
        return interpolate(values, np.asarray(along / self.spacing))

    def metres(self, along: float) -> float:
        return float(self.sample(self.distance, along))

    def floor(self, along: Array) -> Array:
        """The ground's height, at the library's size."""
        return self.ground.along(self.sample(self.distance, along)) / self.ratio

    def sample_tangents(self, along: Array | float) -> tuple[Array, Array]:
        """Complex points and unit tangents at distances along the guide, which goes straight on past its ends."""
        index = np.minimum(np.maximum(along * (1 / self.spacing) + 0.5, 0), len(self.points) - 1).astype(np.int64)
        tangents = self.tangents.take(index)
        return self.points.take(index) + tangents * (along - index * self.spacing), tangents

    def point(self, along: float) -> complex:
        return complex(self.sample_tangents(along)[0])

    def on_path(self, along: float) -> complex:
        """The complex point on the path itself, whose corners are not rounded, at the library's size."""
        return complex(to_xy(self.path.at(self.metres(along)))) / self.ratio

    def course(self, along: float) -> float:
        """The direction in which the guide goes on."""
        return float(np.angle(self.point(along + COURSE_REACH * self.scale) - self.point(along)))


def make_guide(path: Path, scale: float, ratio: float = 1.0, strides: StrideScales | None = None) -> Guide:
    """The guide along a path, for a library's body of this `scale` and a character `ratio` times as large."""
    size = scale * ratio
    check_length(path, size)
    even = space_evenly(0, path.floor_distance[-1], SPACING * size)
    distance = np.interp(even, path.floor_distance, path.distance)
    distance[[0, -1]] = 0, path.length
    stride = np.ones(len(even)) if strides is None else np.interp(distance, strides.distance, strides.share)
    stretched = np.r_[0, np.cumsum(np.diff(even) * 2 / (stride[1:] + stride[:-1]))] / ratio
    along = space_evenly(0, stretched[-1], SPACING * scale)
    distance, stride = np.interp(along, stretched, distance), np.interp(along, stretched, stride)
    true_points = smooth(to_xy(path.at(distance)) / ratio, ROUNDING / SPACING, keep_slope=True)
    points = true_points[0] + np.r_[0, np.cumsum(np.diff(true_points) * 2 / (stride[1:] + stride[:-1]))]
    tangents = direction_of(np.gradient(points))
    flights = [np.unique(np.interp(each, distance, along)) for each in strides.flights] if strides else []
    climbed = tuple(treads for treads in flights if len(treads) > 1)
    return Guide(path, float(along[1]), scale, ratio, points, tangents, true_points, stride, distance, climbed)
