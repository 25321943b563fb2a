"""Seats made of boxes, and measures of a take in a seat's own space."""

import numpy as np
from stridepath.core.arrays import Z, to_xy, to_xyz
from stridepath.core.motion import quat
from stridepath.core.request.seats import Sit

SIDES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]

# Seats are boxes between two corners. They face +X, with the front edge of their surface at zero.
BOX = [((-0.44, -0.22, 0), (0, 0.22, 0.45))]
CHAIR = [
    ((-0.44, -0.24, 0.42), (0, 0.24, 0.45)),
    ((-0.45, -0.24, 0), (-0.44, 0.24, 0.9)),
    *(((-0.04, y, 0), (0, y + 0.04, 0.42)) for y in (-0.24, 0.2)),
]
ARMCHAIR = [*CHAIR, *(((-0.44, y, 0.62), (0.04, y + 0.05, 0.66)) for y in (-0.29, 0.24))]
SOFA = [
    ((-0.6, -0.9, 0), (0, 0.9, 0.45)),
    ((-0.85, -1.1, 0), (-0.6, 1.1, 0.8)),
    *(((-0.6, y, 0), (0, y + 0.2, 0.6)) for y in (-1.1, 0.9)),
]
BENCH = [((-0.11 * n - 0.08, -3, 0.42), (-0.11 * n, 3, 0.45)) for n in range(4)]


def faces_of(boxes, place, facing):
    corners = [
        np.array([[x, y, z] for x in xs for y in ys for z in zs]) for xs, ys, zs in np.transpose(boxes, (0, 2, 1))
    ]
    faces = np.concatenate([each[[t for a, b, c, d in SIDES for t in ((a, b, c), (a, c, d))]] for each in corners])
    return to_xyz(place + to_xy(faces) * np.exp(1j * facing), faces[..., 2])


def sit_on(boxes, at=4, place=4 + 1j, facing=-np.pi / 2, wait=1):
    return Sit(at, "Seat", wait, faces=faces_of(boxes, place, facing))


def in_seat_space(result, place=4 + 1j, facing=-np.pi / 2):
    return result.motion.translate(-to_xyz(place)).transform(quat.about(Z, -facing))


def deepest(motion, boxes):
    return max(np.minimum(motion.positions - low, high - motion.positions).min(axis=-1).max() for low, high in boxes)
