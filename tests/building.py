"""Sets made of boxes and planes, as triangles."""

import numpy as np
from stridepath.core.arrays import to_xy, to_xyz
from stridepath.core.path.scenery import Scenery

_SIDES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]


def quad(*corners):
    return np.array(corners, float)[[[0, 1, 2], [0, 2, 3]]]


def block(low, high):
    corners = np.array([[x, y, z] for x in (low[0], high[0]) for y in (low[1], high[1]) for z in (low[2], high[2])])
    return np.concatenate([quad(*corners[list(side)]) for side in _SIDES])


def plane(low, high, z=0.0):
    return quad((low[0], low[1], z), (high[0], low[1], z), (high[0], high[1], z), (low[0], high[1], z))


def turned(points, angle):
    points = np.asarray(points, float)
    return to_xyz(to_xy(points) * np.exp(1j * angle), points[..., 2])


def scenery(things, angle=0.0):
    return Scenery.of({name: turned(faces, angle) for name, faces in things.items()})


def house(door=0.9, lintel=2.1, table=0.45, open_treads=False):
    """Two rooms with a door at (5, 1.5), a table, and a flight along y = -3 up to a gallery."""
    treads = [
        block((8 + 0.3 * n, -3.6, 0.17 * n + 0.13), (8.26 + 0.3 * n, -2.4, 0.17 * (n + 1)))
        if open_treads
        else block((8 + 0.3 * n, -3.6, 0), (11.6, -2.4, 0.17 * (n + 1)))
        for n in range(12)
    ]
    return {
        "Floor": block((-2, -4, -0.2), (14, 4, 0)),
        "Wall": np.r_[block((5, -4, 0), (5.15, 1.5 - door / 2, 2.6)), block((5, 1.5 + door / 2, 0), (5.15, 4, 2.6))],
        "Lintel": block((5, 1.5 - door / 2, lintel), (5.15, 1.5 + door / 2, 2.6)),
        "Table": block((2, 0, 0), (3, 1.4, table)),
        "Stairs": np.concatenate(treads),
        "Gallery": block((11.6, -3.6, 1.9), (14, 4, 2.04)),
    }


def spiral(steps=16, rise=0.18, radius=1.3):
    """It begins along +x from its pole, winds counter-clockwise once, and ends on a deck to the north-east."""
    treads = []
    for n in range(steps):
        first, last = np.exp(2j * np.pi * np.array([n, n + 1.1]) / steps)
        treads.append(quad(*to_xyz([0.1 * first, radius * first, radius * last, 0.1 * last], rise * (n + 1))))
    return {
        "Floor": plane((-5, -5), (5, 5)),
        "Spiral": np.concatenate(treads),
        "Pole": block((-0.08, -0.08, 0), (0.08, 0.08, 4)),
        "Deck": plane((0.1, 0), (5, 4), rise * steps),
    }


def distance_to(points, low, high):
    """From each of the (n, 3) points to a box, seen from above."""
    outside = np.maximum(np.maximum(np.subtract(low[:2], points[:, :2]), points[:, :2] - high[:2]), 0)
    return np.hypot(*outside.T)
