"""The pass that eases new motion out of, and into, poses that must stay as they are."""

from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..motion import quat
from .performance import Performance


def meet_kept_poses(performance: Performance) -> Performance:
    """Adds the difference between an end frame and its kept pose, fading away from that end."""
    body, left = performance.body, (1 - performance.easing)[:, None]
    for pose, end, weight in ((performance.first_pose, 0, left), (performance.last_pose, -1, left[::-1])):
        if pose is not None:
            rotations, hips = performance.motion.rotations, performance.hips
            offset = quat.to_vector(quat.delta(rotations[end], pose.rotations[0]))
            rotations = quat.multiply(quat.from_vector(offset * weight[:, None]), rotations)
            hips = hips + (body.hips(pose.positions) - hips[end]) * weight
            performance = replace(performance, motion=body.pose(rotations, hips))
    return performance


def fade_at_kept_poses(corrections: Array, freedom: Array) -> Array:
    """Each frame's corrections, with what is left of them on a kept first or last frame taken out gradually."""
    nearer_end = np.where(np.arange(len(freedom)) < len(freedom) / 2, 0, -1)
    return corrections - (corrections[nearer_end].T * (1 - freedom)).T
