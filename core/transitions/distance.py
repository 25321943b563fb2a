"""The distance between two windows of motion, as point clouds after the best turn and shift along the floor."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, Rows, dot, to_xy
from ..clips.frames import WINDOW

SAMPLES = np.array([0, 3, 6, WINDOW - 1])  # the frames of a window that have any weight


@dataclass(frozen=True, eq=False)
class PointClouds(Rows):
    """One cloud for the window that starts on each frame, scaled so that distances are RMS over its points."""

    floor: Array  # (windows, points) complex, about the centre
    height: Array  # (windows, points)
    centre: Array  # complex
    energy: Array  # the sum of the squares of both

    def __len__(self) -> int:
        return len(self.centre)


def make_clouds(points: Array, places: Array, headings: Array, starts: Array, scale: float) -> PointClouds:
    """Makes the cloud of each window, from (frames, n, 3) points in root space. It is scaled to a body of scale 1."""
    frames = np.minimum(starts[:, None] + SAMPLES, len(points) - 1)
    # Neighbouring windows share their frames, so each frame is placed once.
    span = slice(frames.min(), frames.max() + 1)
    in_world = to_xy(points[span]) * np.exp(1j * headings[span, None]) + places[span, None]
    floor = in_world.take(frames - span.start, axis=0).reshape(len(frames), -1)
    centre = floor.mean(axis=1)
    weight = 1 / (np.sqrt(floor.shape[1]) * scale)
    floor -= centre[:, None]
    floor *= weight
    floor = floor.astype("c8")
    height = (points[span, :, 2] * weight).astype("f4").take(frames - span.start, axis=0).reshape(len(frames), -1)
    energy = dot(floor.view("f4"), floor.view("f4")) + dot(height, height)
    return PointClouds(floor, height, centre, energy)


def distances(a: PointClouds, b: PointClouds) -> Array:
    """The RMS distances between the clouds of `a` and `b` in pairs; either may be a single cloud."""
    return _rms(a.energy + b.energy - 2 * (np.abs(dot(a.floor, b.floor.conj())) + dot(a.height, b.height)))


def distance_table(a: PointClouds, b: PointClouds) -> Array:
    """The RMS distance between every cloud of `a` and every cloud of `b`."""
    flat, across = (np.ascontiguousarray(floor).view("f4") for floor in (b.floor, b.floor * np.complex64(1j)))
    ours = np.ascontiguousarray(a.floor).view("f4")
    overlap = np.hypot(np.einsum("ik,jk->ij", ours, flat), np.einsum("ik,jk->ij", ours, across))
    return _rms(a.energy[:, None] + b.energy - 2 * (overlap + np.einsum("ik,jk->ij", a.height, b.height)))


def best_turn(a: PointClouds, b: PointClouds) -> Array:
    """The turn that brings each cloud of `b` nearest to its pair in `a`."""
    return np.angle(dot(a.floor, b.floor.conj()))


def best_shift(clouds: PointClouds, a: Array, b: Array, turn: Array) -> Array:
    """The shift that, after `turn`, carries the windows `b` onto `a`: x becomes x * exp(i turn) + shift."""
    return clouds.centre[a] - clouds.centre[b] * np.exp(1j * turn)


def _rms(squares: Array) -> Array:
    return np.sqrt(np.maximum(squares, 0))
