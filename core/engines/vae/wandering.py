"""With no policy: each latent is drawn by chance. The policy is only called on to turn the body back from the edge."""

import numpy as np

from ...clips.frames import RATE, Frames
from ...work import Progress, Work
from ..contract import Control
from ..piloted import Driven
from ..stepping import FRAMES_PER_SLICE
from .courses import towards
from .pilot import LatentPilot

FORESIGHT = 1.3  # seconds of going straight on that must stay within the radius
TURNED_BACK = np.radians(25)  # from the way to the middle, within which it is let go again


def wandered(driven: Driven, gait: int, seconds: float, radius: float) -> Work[Frames]:
    """From the origin, facing +X. `driven` is under way in the gait."""
    pilot, library = driven.pilot, driven.trained.library
    assert isinstance(pilot, LatentPilot)
    speed, bearing = library.gaits[gait].speed, library.gaits[gait].bearing
    straight_on = Control(speed * np.exp(1j * bearing), gait)
    place, heading = 0j, 0.0
    frames = []
    pilot.is_free = True
    for count in range(round(seconds * RATE) + 1):
        course = np.exp(1j * (heading + bearing))
        is_heading_back = abs(np.angle(-place / course)) < TURNED_BACK
        is_leaving = abs(place + FORESIGHT * speed * course) > radius
        pilot.is_free = is_heading_back or (pilot.is_free and not is_leaving)
        homeward = towards(library, gait, speed * np.exp(1j * np.angle(-place)), heading)
        frames.append(driven.step(straight_on if pilot.is_free else homeward))
        place += frames[-1].step[0] * np.exp(1j * heading)
        heading += frames[-1].turn[0]
        if count % FRAMES_PER_SLICE == 0:
            yield Progress("Wandering", count / (seconds * RATE))
    return Frames.joined(frames)
