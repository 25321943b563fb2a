"""Between quaternions and the values of Blender's rotation properties, in each of its rotation modes."""

import numpy as np

from ...core.arrays import Array, norm, unit
from ...core.motion import quat


def rotation_property(mode: str) -> str:
    return {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}.get(mode, "rotation_euler")


def from_quaternions(rotations: Array, mode: str) -> Array:
    """The (frames, n) values of a rotation mode's property."""
    if mode == "QUATERNION":
        return rotations
    if mode != "AXIS_ANGLE":
        return quat.to_euler(rotations, mode)
    sines = norm(rotations[:, 1:])
    axes = np.where(sines[:, None] > 1e-7, unit(rotations[:, 1:]), [0, 1, 0])
    signs = np.cumprod(np.r_[1, np.where((axes[1:] * axes[:-1]).sum(axis=1) < 0, -1, 1)])
    return np.c_[np.unwrap(np.arctan2(sines * signs, rotations[:, 0])) * 2, axes * signs[:, None]]


def to_quaternions(values: Array, mode: str) -> Array:
    """Unit quaternions for the (frames, n) values of a rotation mode's property."""
    if mode == "QUATERNION":
        return np.where(norm(values)[:, None] > 1e-9, unit(values), quat.IDENTITY)
    if mode == "AXIS_ANGLE":
        return to_quaternions(quat.about(unit(values[:, 1:]), values[:, 0]), "QUATERNION")
    return quat.from_euler(values, mode)
