"""Affine transforms as (..., 4, 4) arrays, which multiply column vectors."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array, norm
from . import quat

SMALLEST_SCALE = 1e-4  # a bone that is scaled to nothing, to hide it, must still have an inverse


class TransformParts(NamedTuple):
    locations: Array  # (..., 3)
    rotations: Array  # (..., 4)
    scales: Array  # (..., 3)


def compose(locations: Array, rotations: Array, scales: Array = np.ones(3)) -> Array:
    """Builds the matrices that scale, then rotate, then translate."""
    matrices = np.zeros((*rotations.shape[:-1], 4, 4))
    matrices[..., :3, :3] = quat.to_matrix(rotations) * scales[..., None, :]
    matrices[..., :3, 3] = locations
    matrices[..., 3, 3] = 1
    return matrices


def decompose(matrices: Array) -> TransformParts:
    """Splits matrices into location, rotation and scale. Shear is lost, and a mirror image has a negative X scale."""
    linear = matrices[..., :3, :3]
    scales = np.maximum(norm(linear.swapaxes(-1, -2)), SMALLEST_SCALE)
    scales[..., 0] *= np.where(np.linalg.det(linear) < 0, -1, 1)
    return TransformParts(matrices[..., :3, 3], quat.from_matrix(linear / scales[..., None, :]), scales)


def inverse(matrices: Array) -> Array:
    """The inverse of each matrix. One that is scaled to nothing is first given the smallest scale."""
    flat = np.abs(np.linalg.det(matrices)) < SMALLEST_SCALE**3
    return np.linalg.inv(np.where(flat[..., None, None], compose(*decompose(matrices)), matrices))


def scaling(scales: Array | float) -> Array:
    return compose(np.zeros(3), quat.IDENTITY, np.ones(3) * scales)


def convert_unit(matrices: Array, factor: float) -> Array:
    """The same transforms, for a space in which every length is `factor` times the number that it was."""
    converted = matrices.copy()
    converted[..., :3, 3] *= factor
    return converted


def apply(matrices: Array, points: Array) -> Array:
    return np.einsum("...ij,...j->...i", matrices[..., :3, :3], points) + matrices[..., :3, 3]
