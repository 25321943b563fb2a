"""Where someone is, and when; and how they stand, move and look about meanwhile. Times are in seconds."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Array, between
from .aims import Place


@dataclass(frozen=True, eq=False)
class Track:
    """A place that moves. It stays where it is before its first time and after its last."""

    times: Array  # rising
    points: Array  # (n, 3)

    def at(self, times: Array) -> Array:
        return between(self.points, np.interp(times, self.times, np.arange(len(self.times))))


class Facing(NamedTuple):
    """Each stand of a route has the facing whose span it shares most of. With none, it stays as it arrives."""

    angle: float  # counter-clockwise from the X axis
    first: float = -math.inf
    last: float = math.inf


class Styling(NamedTuple):
    """Where several hold at once, the later has its way."""

    shares: Mapping[str, float]  # of the library's styles, as for a Style cue
    first: float = -math.inf
    last: float = math.inf


class Gaze(NamedTuple):
    """The head is on its target throughout the span, and turns to it and back just outside."""

    target: int | Place | Track  # a number is that of another route in the same plan, whose walker's eyes are meant
    first: float
    last: float


@dataclass(frozen=True, eq=False)
class Route:
    name: str
    times: Array  # rising
    points: Array  # (n, 3) on the floor
    labels: tuple[str, ...] = ()  # one for each time, "" for the usual; or none at all
    facings: tuple[Facing, ...] = ()
    styles: tuple[Styling, ...] = ()
    gazes: tuple[Gaze, ...] = ()
    stride: float = 1.0  # as a share of the usual at its speed; companions whose strides differ do not march in step
    talks: tuple[tuple[float, float], ...] = ()  # the first and last second of each turn, of one who only stands

    @property
    def track(self) -> Track:
        return Track(self.times, self.points)

    def facing_between(self, first: float, last: float) -> float | None:
        """Of a stand that lasts so long."""
        shared = [min(facing.last, last) - max(facing.first, first) for facing in self.facings]
        if max(shared, default=-1) < 0:
            return None
        return self.facings[int(np.argmax(shared))].angle
