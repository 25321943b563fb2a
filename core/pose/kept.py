"""The pass that eases new motion out of, and into, poses that must stay as they are."""

from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..motion import quat
from .performance import Performance

COASTING = 3  # how much sooner a difference of velocity fades than one of pose


def meet_kept_poses(performance: Performance) -> Performance:
    """Adds the difference in pose and in velocity between an end frame and its kept pose, fading from that end."""
    body, left = performance.body, (1 - performance.easing)[:, None]
    for kept, inward in ((performance.first_pose, 1), (performance.last_pose, -1)):
        if kept is not None:
            rotations, hips, kept = performance.motion.rotations[::inward], performance.hips[::inward], kept[::inward]
            kept_hips = body.hips(kept.positions)
            turn = _measure_turn(rotations[0], kept.rotations[-1]) * left[:, None]
            shift = (kept_hips[-1] - hips[0]) * left
            if min(len(kept), len(hips)) > 1:
                coasting = np.arange(len(hips))[:, None] * left**COASTING
                turn += (_measure_turn(*kept.rotations) - _measure_turn(*rotations[:2])) * coasting[:, None]
                shift += (kept_hips[1] - kept_hips[0] - hips[1] + hips[0]) * coasting
            rotations = quat.multiply(quat.from_vector(turn), rotations)
            performance = replace(performance, motion=body.pose(rotations[::inward], (hips + shift)[::inward]))
    return performance


def _measure_turn(start: Array, end: Array) -> Array:
    return quat.to_vector(quat.delta(start, end))


def fade_at_kept_poses(corrections: Array, freedom: Array) -> Array:
    """Each frame's corrections, with what is left of them on a kept first or last frame taken out gradually."""
    nearer_end = np.where(np.arange(len(freedom)) < len(freedom) / 2, 0, -1)
    return corrections - (corrections[nearer_end].T * (1 - freedom)).T
