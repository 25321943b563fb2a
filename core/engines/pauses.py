"""What a network lacks: a sense of when a move is over."""

import numpy as np

from ..arrays import norm
from ..body.body import Body
from ..clips.frames import RATE, WINDOW, Frames
from ..clips.labels import IDLE

STIRS = 0.2  # m/s of the fastest joint, for a body of adult size
MARGIN = 2  # frames that are kept beyond those that stir


def stirring_part(body: Body, frames: Frames) -> slice:
    """Without the dead frames before and after a move. If nothing moves, all of them."""
    points = body.pose(*frames.world(*frames.track())).positions[:, body.landmarks]
    speeds = norm(np.diff(points, axis=0, prepend=points[:1])).max(axis=1) * RATE
    stirring = np.flatnonzero((speeds > STIRS * body.scale) | ~frames.contacts.all(axis=1) | (frames.label != IDLE))
    if not len(stirring):
        return slice(0, len(frames))
    return slice(max(stirring[0] - MARGIN, 0), min(stirring[-1] + 1 + MARGIN, len(frames)))


def without_pauses(body: Body, before: Frames, frames: Frames) -> Frames:
    """A move on the spot, which still leads on from the one frame `before`."""
    part = stirring_part(body, frames)
    if not part.start:
        return frames[part]
    return frames[part].eased_from(before, frames[part.start - 1 : part.start], WINDOW)
