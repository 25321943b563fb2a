"""The pass that eases new motion out of, and into, poses that must stay as they are."""

from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..body.body import Body
from ..motion import quat
from ..motion.skeleton import Motion
from .performance import Performance


def meet_kept_poses(performance: Performance) -> Performance:
    motion, weight = performance.motion, 1 - performance.easing
    if performance.first_pose is not None:
        motion = _ease_from_pose(performance.body, motion, performance.first_pose, 0, weight)
    if performance.last_pose is not None:
        motion = _ease_from_pose(performance.body, motion, performance.last_pose, -1, weight[::-1])
    return replace(performance, motion=motion)


def fade_at_kept_poses(corrections: Array, freedom: Array) -> Array:
    """Each frame's corrections, with what is left of them on a kept first or last frame taken out gradually."""
    nearer_end = np.where(np.arange(len(freedom)) < len(freedom) / 2, 0, -1)
    return corrections - (corrections[nearer_end].T * (1 - freedom)).T


def _ease_from_pose(body: Body, motion: Motion, pose: Motion, frame: int, weight: Array) -> Motion:
    """The motion, with `weight` of the difference between one of its frames and `pose` added."""
    offset = quat.to_vector(quat.delta(motion.rotations[frame], pose.rotations[0]))
    hips = body.hips(motion.positions)
    rotations = quat.multiply(quat.from_vector(offset * weight[:, None, None]), motion.rotations)
    return body.pose(rotations, hips + (body.hips(pose.positions) - hips[frame]) * weight[:, None])
