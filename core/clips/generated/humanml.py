"""Joint positions from the feature vectors of HumanML3D and KIT-ML. Y is up."""

import numpy as np

from ...arrays import Array, norm

ROOT_COLUMNS = 4  # half the turn, the step's x and z, and the height
STILLER = 3  # times, that the feet must stand with an absolute root, before it is believed
SKATING = 0.003  # of the root's height, each frame: feet that slide less are standing


def joint_count(columns: int) -> int:
    return (columns + 1) // 12


def used_columns(columns: int) -> int:
    """The rest are rotations, velocities and contacts, which were all worked out from the positions."""
    return ROOT_COLUMNS + 3 * (joint_count(columns) - 1)


def velocity_columns(columns: int) -> slice:
    """Each joint's step to the next frame. They follow a position and a rotation for each joint but the root."""
    joints = joint_count(columns)
    first = ROOT_COLUMNS + (3 + 6) * (joints - 1)
    return slice(first, first + 3 * joints)


def positions(vectors: Array, velocities: Array, feet: list[int]) -> Array:
    """(frames, joints, 3) from the used columns.

    CondMDI and GMD keep the root's place and heading where the others keep their changes. A file is read their way
    only if that both stills its feet and agrees better with its velocities, which tell a glide from a stand.
    """
    half_turns, steps = vectors[:, 0], vectors[:, 1] + 1j * vectors[:, 2]
    headings = 2 * np.r_[0, np.cumsum(half_turns[:-1])]
    places = np.cumsum(np.r_[0, steps[:-1]] * np.exp(1j * headings))
    relative = _placed(vectors, places, headings)
    absolute = _placed(vectors, steps, 2 * half_turns)
    least = max(STILLER * _slide(absolute[:, feet]), SKATING * np.abs(vectors[:, 3]).max())
    speeds = norm(velocities.reshape(len(velocities), -1, 3))[:-1]
    agrees_better = _speed_error(absolute, speeds) < _speed_error(relative, speeds)
    return absolute if agrees_better and _slide(relative[:, feet]) > least else relative


def _placed(vectors: Array, places: Array, headings: Array) -> Array:
    """`places` are x + iz."""
    local = np.zeros((len(vectors), (vectors.shape[1] - 1) // 3, 3))
    local[:, 0, 1] = vectors[:, 3]
    local[:, 1:] = vectors[:, ROOT_COLUMNS:].reshape(len(vectors), -1, 3)
    floor = places[:, None] + (local[..., 0] + 1j * local[..., 2]) * np.exp(1j * headings)[:, None]
    return np.stack([floor.real, local[..., 1], floor.imag], axis=-1)


def _slide(feet: Array) -> float:
    return float(norm(np.diff(feet, axis=0)).min(axis=1).mean())


def _speed_error(joints: Array, speeds: Array) -> float:
    return float(np.abs(norm(np.diff(joints, axis=0)) - speeds).mean())
