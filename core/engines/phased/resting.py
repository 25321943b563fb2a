"""What a network lacks at rest: the life of the library's idle, and a sense of when a move is over."""

from dataclasses import replace

import numpy as np

from ...arrays import Array, norm, runs, smooth
from ...body.body import Body
from ...clips.frames import RATE, WINDOW, Frames
from ...clips.labels import IDLE
from ...learn.poses import PoseCode
from ...library.library import Library

SHORTEST_IDLE = RATE // 2  # frames
IDLE_REACH = 5 * RATE  # frames on either side of the calmest
TURNING_BACK = 2  # frames over which the idle is smoothed, so that its ends do not bounce
STIRS = 0.2  # m/s of the fastest joint, for a body of adult size
MARGIN = 2  # frames that are kept beyond those that stir


def idle_changes(library: Library, code: PoseCode) -> Array:
    """A loop of changes to a standing pose: to and fro through the captured stand that the calmest frame is in."""
    calmest = library.calmest(library.find_gait(None))
    first, last = next((run for run in runs(library.still & (library.left > 0)) if run[0] <= calmest < run[1]), (0, 0))
    if last - first < SHORTEST_IDLE or library.synthesized[calmest]:
        return np.zeros((1, len(code.mean)))
    first, last = max(first, calmest - IDLE_REACH), min(last, calmest + IDLE_REACH)
    frames = library.frames[first:last]
    places, headings = frames.track()
    turned = np.exp(-1j * headings[calmest - first])
    rotations, hips = frames.world((places - places[calmest - first]) * turned, headings - headings[calmest - first])
    poses = code.poses(replace(frames, rotations=rotations, hips=hips))
    loop = np.roll(np.r_[poses, poses[-2:0:-1]], first - calmest, axis=0)
    poses = smooth(np.tile(loop, (3, 1)), TURNING_BACK)[len(loop) : 2 * len(loop)]
    return poses - poses[0]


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
