"""Joint positions from the feature vectors of HumanML3D and KIT-ML. Y is up."""

import numpy as np

from ...arrays import Array, norm
from ...motion.bvh import MAX_VALUE

ROOT_COLUMNS = 4  # half the turn, the step's x and z, and the height
STILLER = 3  # times, that the feet must stand with an absolute root, before it is believed
SKATING = 0.003  # of the root's height, each frame: feet that slide less are standing


def count_joints(columns: int) -> int:
    return (columns + 1) // 12


def split_columns(vectors: Array) -> list[Array]:
    """The columns that place the joints, and those of each joint's step, with zero for any step that is broken.

    The steps follow a position and a rotation for each joint but the root. All else was worked out from the positions.
    """
    joints = count_joints(vectors.shape[-1])
    steps = vectors[..., ROOT_COLUMNS + (3 + 6) * (joints - 1) :][..., : 3 * joints]
    steps = np.where(np.abs(steps, dtype=float) <= MAX_VALUE, steps, 0)
    return [vectors[..., : ROOT_COLUMNS + 3 * (joints - 1)], steps]


def decode_positions(vectors: Array, velocities: Array, feet: list[int]) -> Array:
    """(frames, joints, 3) joint positions from what `split_columns` gives.

    CondMDI and GMD keep the root's place and heading where the others keep their changes. A file is read their way
    only if that both stills its feet and agrees better with its velocities, which tell a glide from a stand.
    """
    half_turns, steps = vectors[:, 0], vectors[:, 1] + 1j * vectors[:, 2]
    headings = 2 * np.r_[0, np.cumsum(half_turns[:-1])]
    places = np.cumsum(np.r_[0, steps[:-1]] * np.exp(1j * headings))
    relative = _place_joints(vectors, places, headings)
    absolute = _place_joints(vectors, steps, 2 * half_turns)
    least = max(STILLER * _measure_slide(absolute[:, feet]), SKATING * np.abs(vectors[:, 3]).max())
    speeds = norm(velocities.reshape(len(velocities), -1, 3))[:-1]
    agrees_better = _measure_speed_error(absolute, speeds) < _measure_speed_error(relative, speeds)
    return absolute if agrees_better and _measure_slide(relative[:, feet]) > least else relative


def _place_joints(vectors: Array, places: Array, headings: Array) -> Array:
    """(frames, joints, 3) joint positions about a root at these places, which are x + iz."""
    local = np.zeros((len(vectors), (vectors.shape[1] - 1) // 3, 3))
    local[:, 0, 1] = vectors[:, 3]
    local[:, 1:] = vectors[:, ROOT_COLUMNS:].reshape(len(vectors), -1, 3)
    floor = places[:, None] + (local[..., 0] + 1j * local[..., 2]) * np.exp(1j * headings)[:, None]
    return np.stack([floor.real, local[..., 1], floor.imag], axis=-1)


def _measure_slide(feet: Array) -> float:
    return float(norm(np.diff(feet, axis=0)).min(axis=1).mean())


def _measure_speed_error(joints: Array, speeds: Array) -> float:
    return float(np.abs(norm(np.diff(joints, axis=0)) - speeds).mean())
