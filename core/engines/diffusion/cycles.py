"""Keeps a gait that has little capture near its own cycle.

From a few strides among many other clips, so small a model learns a blend of the gaits that are like it.
"""

from dataclasses import replace

import numpy as np

from ...arrays import Array, smooth, smoothstep
from ...clips.cycles import RECENT, blend_cycles
from ...clips.frames import RATE, Frames
from ...learn.augmentation import STRIDE_POWER
from .trained import TrainedDenoiser

SCARCE = (25, 50)  # seconds of a gait's capture, with its mirror images, between which it is drawn less and less
OUTNUMBERED = (0.15, 0.3)  # likewise, shares of the library's capture
OFF_PACE = (0.2, 0.45)  # shares of the cycle's velocity, between which the travel becomes a start, a stop or a corner
SMOOTHING = 3  # frames


def weigh_cycle(trained: TrainedDenoiser, frames: Frames, label: int) -> Array:
    """How far to keep to this label's cycle on each frame, from 0 to 1."""
    library = trained.library
    own = library.frames.label[~library.synthesized] == label
    scarcity = np.interp(own.sum() / RATE, SCARCE, (1, 0)) * np.interp(own.mean(), OUTNUMBERED, (1, 0))
    if not scarcity or not library.motion_classes[label].travels or not (cycle := trained.find_cycle(label)):
        return np.zeros(len(frames))
    off_pace = np.abs(frames.step * RATE / cycle.velocity - 1)
    steady = smoothstep(np.interp(off_pace, OFF_PACE, (1, 0))) * (frames.label == label)
    return smooth(steady, SMOOTHING) * scarcity


def play_cycle_in_step(trained: TrainedDenoiser, label: int, frames: Frames, near: Array) -> Frames:
    """Plays the label's cycle on the track of these frames, in step with them where they first come near to it."""
    cycle = trained.find_cycle(label)
    assert cycle
    last = min(int(np.argmax(near > near.max() / 2)) + RECENT, len(frames)) - 1
    pace = np.abs(frames.step) * RATE / abs(cycle.velocity)
    phase = np.r_[0, np.cumsum(pace ** (1 - STRIDE_POWER))] / cycle.period
    joints = [joint for leg in trained.library.body.legs for joint in (leg.hip, leg.knee)]
    phase += cycle.find_phase(frames[: last + 1], joints) - phase[last + 1]
    played = blend_cycles(cycle, cycle, np.zeros(len(frames)), phase)
    return replace(played, step=frames.step, turn=frames.turn, label=frames.label)
