"""A solid that stands in a set for someone who stays on one spot."""

import numpy as np

from ...arrays import Array, Z, to_xyz

SIDES = 12


def post(foot: Array, radius: float, height: float) -> Array:
    """(n, 3, 3) triangles about the upright line from a point. Its top is steep, so that it is no floor."""
    ring = foot + to_xyz(radius / np.cos(np.pi / SIDES) * np.exp(2j * np.pi * np.arange(SIDES + 1) / SIDES))
    a, b, up = ring[:-1], ring[1:], height * Z
    apex = np.broadcast_to(foot + up + 2 * radius * Z, a.shape)
    return np.concatenate(
        [np.stack(face, axis=1) for face in ((a, b, b + up), (a, b + up, a + up), (a + up, b + up, apex))]
    )
