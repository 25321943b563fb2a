"""Where the things that cues are aimed at are, as the scene reports them. Places are in the world, in metres."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..arrays import Array, dot, look_up, norm, running_length, smooth

Place = tuple[float, float, float]
SLIDE_SMOOTHING = 6  # frames
FINGER_ROOM = 0.06  # metres between a thing that is put down and any other


class Aim(Protocol):
    """Two compare equal while they stand for the same places."""

    def at(self, frame: Array, near: Array) -> Array:
        """(frames, 3) on these scene frames. A thing with a length or a breadth gives its part nearest to `near`."""


@dataclass(frozen=True)
class Point:
    place: Place

    def at(self, frame: Array, near: Array) -> Array:
        return np.tile(np.array(self.place, float), (len(frame), 1))


@dataclass(frozen=True)
class Rail:
    """A line along which a hand slides."""

    points: tuple[Place, ...]

    def at(self, frame: Array, near: Array) -> Array:
        points = np.array(self.points)
        starts, moves = points[:-1], np.diff(points, axis=0)
        along = np.empty(len(near))
        metres = running_length(points)
        for row, place in enumerate(near):
            shares = np.clip(dot(place - starts, moves) / dot(moves, moves), 0, 1)
            nearest = norm(starts + shares[:, None] * moves - place).argmin()
            along[row] = np.interp(nearest + shares[nearest], np.arange(len(points)), metres)
        along = smooth(along, SLIDE_SMOOTHING, keep_slope=True)  # the nearest point leaps across the inside of a bend
        return look_up(along, metres, points)


@dataclass(frozen=True)
class Surface:
    """Places on which a thing can stand."""

    points: tuple[Place, ...]

    def at(self, frame: Array, near: Array) -> Array:
        points = np.array(self.points)
        return points[[dot(points - place, points - place).argmin() for place in near]]

    def clear_of(self, middle: Array, reach: Array | float) -> "Surface":
        """Less the places within `reach` of `middle` along both X and Y, unless that would leave none."""
        points = np.array(self.points)
        is_free = (np.abs(points - middle)[:, :2] >= reach).any(axis=1)
        return Surface(tuple(map(tuple, points[is_free].tolist()))) if is_free.any() else self

    def beside(self, things: Array, reach: float) -> "Surface":
        """Less the places within `reach` of any of these points, unless that would leave none."""
        points = np.array(self.points)
        is_free = norm(points[:, None] - things).min(axis=1) >= reach
        return Surface(tuple(map(tuple, points[is_free].tolist()))) if is_free.any() else self
