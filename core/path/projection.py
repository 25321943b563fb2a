"""How far along a guide a walker has come, and bending one that strays back onto it. Any shape of array will do."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array, wrap
from .guide import Guide

# Progress may differ from the distance travelled by these shares of it.
MOST_BEHIND = 0.5
MOST_AHEAD = 0.6
ASTRAY = 0.35  # metres from the guide, for a body of adult size
ASTRAY_ANGLE = 1.2  # radians off its direction


class Projection(NamedTuple):
    along: Array
    point: Array  # complex, on the guide
    tangent: Array
    distance: Array  # from the walker to `point`

    def at(self, index: tuple[slice | int, ...]) -> "Projection":
        return Projection(*(values[index] for values in self))

    def measure_heading_error(self, course: Array) -> Array:
        """How far a direction of travel is turned from the guide's."""
        return wrap(course - np.angle(self.tangent))


def slide_along(guide: Guide, places: Array, along: Array, least: Array | float, most: Array | float) -> Array:
    """The distances `along` the guide, each moved by from `least` to `most` so as to be abreast of `places`."""
    point, tangent = guide.sample_tangents(along)
    ahead = ((places - point) * tangent.conj()).real
    return along + np.minimum(np.maximum(ahead, least), most)  # quicker than np.clip


def project(guide: Guide, places: Array, along: Array, travel: Array, creep: float = 0.0) -> Projection:
    """Projects walkers onto the guide that were `along` it, and have travelled this far since to be at `places`.

    Each is held against the guide a little further on, never against another pass of it. `creep` is progress that
    even standing makes.
    """
    reached = slide_along(guide, places, along + travel, -MOST_BEHIND * travel, MOST_AHEAD * travel) + creep
    point, tangent = guide.sample_tangents(reached)
    return Projection(reached, point, tangent, np.abs(places - point))


def is_astray(guide: Guide, projection: Projection, askew: Array) -> Array:
    return (projection.distance > ASTRAY * guide.scale) | (np.abs(askew) > ASTRAY_ANGLE)


def bend_back(projection: Projection, places: Array, askew: Array, bent: Array) -> tuple[Array, Array]:
    """The places, with the `bent` walkers set down on the guide; and the turn that points those along it."""
    return np.where(bent, projection.point, places), np.where(bent, -askew, 0)
