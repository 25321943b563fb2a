"""Fills in the frames of a clip that holds each pose, as one on twos or with stepped keys does."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import Array, norm, runs, to_xy, to_xyz
from ..body.body import Body
from ..motion.skeleton import Motion

LONGEST_HOLD = 12  # frames; a pose that is held for longer is a pause
LONGEST_STEP = 2  # frames from one pose to the next, since resampling may split a step in two
FEWEST_STEPS = 3
# Of the changes around it: a frame that changes less repeats its pose, or nearly does.
REPEAT = 0.02
STALL = 0.4
LEAST_REPEATS = 0.1  # of a clip's frames
IN_STEPS = 0.9  # of all its change
NEXT_STEP = 1.3  # times the largest step: a first pose this near to the last follows it


def interpolate_holds(body: Body, motion: Motion) -> Motion:
    """The motion with each held pose moving on evenly to the next. One that is not stepped throughout is unchanged."""
    hips = body.hips(motion.positions)
    poses = motion.positions[:, body.landmarks] - hips[:, None]
    keys = _find_key_frames(norm(np.diff(poses, axis=0)).mean(axis=1))
    if not keys:
        return motion
    count, last = len(motion), keys[-1]
    steps = norm(np.diff(poses[keys], axis=0)).mean(axis=1)
    to_first = norm(poses[0] - poses[last]).mean()
    if count - last <= LONGEST_HOLD and REPEAT * steps.max() < to_first < NEXT_STEP * steps.max():
        travel = to_xy(hips[last] - hips[0]) * count / last
        motion, keys = Motion.concatenate([motion, motion[:1].translate(to_xyz(travel))]), [*keys, count]
    # A pause is kept, and its pose moves on only at the end of it.
    pauses = [after - LONGEST_HOLD for after in keys[1:]]
    keys = sorted({*keys, len(motion) - 1, *(end for end, key in zip(pauses, keys, strict=False) if end > key)})
    filled = motion[np.array(keys)].at(np.interp(np.arange(count), keys, np.arange(len(keys))))
    return body.pose(filled.rotations, body.hips(filled.positions))


def _find_key_frames(changes: Array) -> list[int]:
    """The frames on which a new pose is shown, from the change into each frame. Empty unless the clip is stepped."""
    if len(changes) < 2 * FEWEST_STEPS:
        return []
    peaks = sliding_window_view(np.pad(changes, LONGEST_HOLD // 2), LONGEST_HOLD + 1).max(axis=1)
    if (changes <= REPEAT * peaks).mean() < LEAST_REPEATS:
        return []
    beside = np.pad(changes, 1)
    moves = runs((changes > REPEAT * peaks) & (changes > STALL * np.maximum(beside[:-2], beside[2:])))
    steps = [(first, last) for first, last in moves if last - first <= LONGEST_STEP]
    in_steps, in_all = (sum(changes[first:last].sum() for first, last in each) for each in (steps, moves))
    if len(steps) < FEWEST_STEPS or in_steps < IN_STEPS * in_all:
        return []
    if np.median(np.diff([last for _, last in steps])) > LONGEST_HOLD:
        return []
    inside = [frame for first, last in moves if last - first > LONGEST_STEP for frame in range(first, last + 1)]
    return sorted({0, *inside, *(last for _, last in steps)})
