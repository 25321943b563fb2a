"""The check for motion between two kept poses, beside which planting has little say."""

import numpy as np

from ..arrays import runs, to_xy
from ..body.single_pose import DOWN
from .performance import Performance

# For a body of adult size.
BEARING = 0.65  # m/s, under which a foot that is down bears the body
HASTE = 1.5  # m/s, under which there is time for steps
LONGEST_FLIGHT = 2.5  # metres, in a sprint
FLIGHT_BETWEEN_STANDS = (0.5, 1.5)  # metres, within which it is half of the way


def is_gliding(performance: Performance) -> bool:
    """Whether, for lack of time, the hips go further with no foot to bear them than in any stride."""
    body, motion = performance.body, performance.motion
    soles = body.soles(motion)
    speeds = np.abs(np.diff(to_xy(soles), axis=0)).min(axis=2) * performance.fps
    borne = (performance.contacts[1:] & (speeds < BEARING * body.scale)).any(axis=1)
    moves = np.abs(np.diff(to_xy(performance.hips)))
    if moves.mean() * performance.fps < HASTE * body.scale:
        return False
    longest = max((float(moves[first:last].sum()) for first, last in runs(~borne)), default=0.0)
    heights = soles[[0, -1], ..., 2].min(axis=2) - performance.floor[[0, -1], None]
    if (heights < DOWN * body.scale).all():
        return bool(longest > np.clip(moves.sum() / 2, *(body.scale * np.array(FLIGHT_BETWEEN_STANDS))))
    return longest > LONGEST_FLIGHT * body.scale
