"""Puts right the moments in which a tracker took the left limb for the right."""

import numpy as np

from ...arrays import Array, dot, runs, unit
from .templates import SIDES, SkeletonTemplate

REVERSED = np.cos(np.radians(120))  # no hips or shoulders turn so far in one frame
LONGEST_SWAP = 1.0  # seconds


def fix_side_swaps(figure: SkeletonTemplate, positions: Array, fps: float) -> Array:
    """The (frames, joints, 3) positions with brief swaps of left and right undone. Legs and arms are judged apart."""
    positions, skeleton = positions.copy(), figure.make_skeleton()
    for part in ("UpLeg", "Shoulder", "Arm"):
        if SIDES[0] + part not in figure.names:
            continue
        left, right = figure.pair(part)
        limbs = np.array(skeleton.subtree(left) + skeleton.subtree(right))
        across = unit(positions[:, left] - positions[:, right])
        swapped = np.cumsum(np.r_[False, dot(across[1:], across[:-1]) < REVERSED]) % 2 == 1
        for first, last in runs(swapped if swapped.mean() < 0.5 else ~swapped):
            if last - first <= LONGEST_SWAP * fps:
                positions[first:last, limbs] = positions[first:last, np.array(figure.twins)[limbs]]
    return positions
