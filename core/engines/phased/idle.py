"""What a network lacks at rest: the life of the library's idle."""

from dataclasses import replace

import numpy as np

from ...arrays import Array, runs, smooth
from ...clips.frames import RATE
from ...learn.poses import PoseCode
from ...library.library import MotionLibrary

SHORTEST_IDLE = RATE // 2  # frames
IDLE_REACH = 5 * RATE  # frames on either side of the calmest
TURNING_BACK = 2  # frames over which the idle is smoothed, so that its ends do not bounce


def make_idle_loop(library: MotionLibrary, code: PoseCode) -> Array:
    """A loop of changes to a standing pose: to and fro through the captured stand that the calmest frame is in."""
    calmest = library.find_calmest_frame(library.find_gait(None))
    first, last = next(
        (run for run in runs(library.still & (library.frames_left > 0)) if run[0] <= calmest < run[1]), (0, 0)
    )
    if last - first < SHORTEST_IDLE or library.synthesized[calmest]:
        return np.zeros((1, len(code.mean)))
    first, last = max(first, calmest - IDLE_REACH), min(last, calmest + IDLE_REACH)
    frames = library.frames[first:last]
    places, headings = frames.track()
    turned = np.exp(-1j * headings[calmest - first])
    rotations, hips = frames.to_world((places - places[calmest - first]) * turned, headings - headings[calmest - first])
    poses = code.poses(replace(frames, rotations=rotations, hips=hips))
    loop = np.roll(np.r_[poses, poses[-2:0:-1]], first - calmest, axis=0)
    poses = smooth(np.tile(loop, (3, 1)), TURNING_BACK)[len(loop) : 2 * len(loop)]
    return poses - poses[0]
