"""Trims the still frames around a move, since a network has no sense of when one is over."""

import numpy as np

from ..arrays import norm
from ..body.body import Body
from ..clips.frames import RATE, WINDOW, Frames
from ..clips.labels import IDLE

ACTIVE_SPEED = 0.2  # m/s of the fastest joint, for a body of adult size
MARGIN = 2  # frames that are kept beyond those that move


def find_active_range(body: Body, frames: Frames) -> slice:
    """Finds the frames of a move, without the still ones before and after it. If nothing moves, it gives them all."""
    points = body.pose(*frames.to_world(*frames.track())).positions[:, body.landmarks]
    speeds = norm(np.diff(points, axis=0, prepend=points[:1])).max(axis=1) * RATE
    active = np.flatnonzero(
        (speeds > ACTIVE_SPEED * body.scale) | ~frames.contacts.all(axis=1) | (frames.label != IDLE)
    )
    if not len(active):
        return slice(0, len(frames))
    return slice(max(active[0] - MARGIN, 0), min(active[-1] + 1 + MARGIN, len(frames)))


def trim_pauses(body: Body, before: Frames, frames: Frames) -> Frames:
    """Trims a move on the spot, so that it still leads on from the one frame `before`."""
    part = find_active_range(body, frames)
    if not part.start:
        return frames[part]
    return frames[part].inertialize_from(before, frames[part.start - 1 : part.start], WINDOW)
