"""A pass and a check for motion between two kept poses, beside which planting has little say."""

from dataclasses import replace

import numpy as np

from ..arrays import runs, to_xy
from ..body.single_pose import DOWN
from .lying import keep_above_floor
from .performance import Performance

# For a body of adult size.
BEARING = 0.65  # m/s, under which a foot that is down bears the body
HASTE = 1.5  # m/s, under which there is time for steps
LONGEST_FLIGHT = 2.5  # metres, in a sprint
FLIGHT_BETWEEN_STANDS = (0.5, 1.5)  # metres, within which it is half of the way


def keep_as_high_as_poses(performance: Performance) -> Performance:
    """Keeps the body out of the floor, but lets it lie as deep as the artist has laid it at either end."""
    body, count = performance.body, len(performance.motion)
    depths = []
    for end in (0, -1):
        rows = np.full(2, end)
        pose = replace(
            performance,
            motion=performance.motion[rows],
            contacts=performance.contacts[rows],
            floor=performance.floor[rows],
            first_pose=None,
            last_pose=None,
        )
        depths.append(body.hips(keep_above_floor(pose).motion.positions - pose.motion.positions)[0, 2])
    lowered = replace(performance, floor=performance.floor - np.linspace(depths[0], depths[1], count))
    return replace(performance, motion=keep_above_floor(lowered).motion)


def is_gliding(performance: Performance) -> bool:
    """Whether, for lack of time, the hips go further with no foot to bear them than in any stride."""
    body, motion = performance.body, performance.motion
    soles = body.soles(motion)
    speeds = np.abs(np.diff(to_xy(soles), axis=0)).min(axis=2) * performance.fps
    borne = (performance.contacts[1:] & (speeds < BEARING * body.scale)).any(axis=1)
    moves = np.abs(np.diff(to_xy(body.hips(motion.positions))))
    if moves.mean() * performance.fps < HASTE * body.scale:
        return False
    longest = max((float(moves[first:last].sum()) for first, last in runs(~borne)), default=0.0)
    heights = soles[[0, -1], ..., 2].min(axis=2) - performance.floor[[0, -1], None]
    if (heights < DOWN * body.scale).all():
        return bool(longest > np.clip(moves.sum() / 2, *(body.scale * np.array(FLIGHT_BETWEEN_STANDS))))
    return longest > LONGEST_FLIGHT * body.scale
