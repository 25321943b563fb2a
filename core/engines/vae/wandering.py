"""With no policy: each latent is drawn by chance. The policy is only called on to turn the body back from the edge."""

import numpy as np

from ...clips.frames import RATE, Frames
from ...work import Progress, Work
from ..autoregressive import RolloutController
from ..contract import ControlInput
from ..springs import WIDEST_TURN, measure_turning_radii
from ..stepping import FRAMES_PER_SLICE
from .rollout import VaeRollout

TURNS = np.linspace(np.radians(25), WIDEST_TURN)  # that a control may ask for. The wider, the more the body slows
CIRCLE = 0.42  # of the radius, at most, on which it turns back: under a half, so that there is room to turn either way
REACTION = 0.5  # seconds that it goes straight on for before a turn takes hold
TURNED_BACK = np.radians(40)  # from the way to the middle, within which it is let go in any case
LET_GO = 0.9  # seconds of going straight on that there must be room for, to be let go again


def wander(controller: RolloutController, gait: int, seconds: float, radius: float) -> Work[Frames]:
    """Wanders from the origin, facing +X. `controller` is a controller that is under way in the gait."""
    rollout, library = controller.rollout, controller.trained.library
    assert isinstance(rollout, VaeRollout)
    speed, bearing = library.gaits[gait].speed, library.gaits[gait].bearing
    straight_on = ControlInput(speed * np.exp(1j * bearing), gait)
    circles = measure_turning_radii(speed, library.body.scale, TURNS)
    gentlest = min(np.count_nonzero(circles > CIRCLE * radius), len(TURNS) - 1)
    turn, circle = float(TURNS[gentlest]), float(circles[gentlest])
    place, heading, side = 0j, 0.0, 1
    frames = []
    rollout.is_free = True
    for count in range(round(seconds * RATE) + 1):
        course = np.exp(1j * (heading + bearing))
        homeward = float(np.angle(-place / course))
        if rollout.is_free:
            side = 1 if homeward >= 0 else -1
        ahead = speed * (REACTION if rollout.is_free else LET_GO)
        pivot = place + course * (ahead + 1j * side * circle)
        rollout.is_free = abs(homeward) < TURNED_BACK or abs(pivot) + circle < radius
        turning = ControlInput(straight_on.velocity * np.exp(1j * side * turn), gait, side * turn)
        frames.append(controller.step(straight_on if rollout.is_free else turning))
        place += frames[-1].step[0] * np.exp(1j * heading)
        heading += frames[-1].turn[0]
        if count % FRAMES_PER_SLICE == 0:
            yield Progress("Wandering", count / (seconds * RATE))
    return Frames.concatenate(frames)
