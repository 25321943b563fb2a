"""Time warping: making up with tempo what the clips lack of a speed."""

import numpy as np

from ..arrays import Array, smooth
from ..clips.frames import RATE, Frames

FASTEST, SLOWEST = 0.82, 1.2  # the limits, as shares of a move's own time
STEADY = 0.3  # a frame whose speed is within this share of the wanted one is steady travel
SPEED_SMOOTHING = 0.3  # seconds
TEMPO_SMOOTHING = 0.2


def seconds_for_speed(frames: Frames, speed: float) -> Array:
    """How long each frame should play. Starts, stops and corners keep their own change of pace."""
    share = smooth(np.abs(frames.step), SPEED_SMOOTHING * RATE) * RATE / speed
    share = np.where(np.abs(share - 1) < STEADY, share, np.median(share))
    return smooth(np.clip(share, FASTEST, SLOWEST), TEMPO_SMOOTHING * RATE) / RATE
