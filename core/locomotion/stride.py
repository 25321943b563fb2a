"""Stride warping: how far a gait may be warped, and the one rule that shares a speed between stride and cadence.

Speeds, strides and tempos are shares of the clips' own, so that speed = stride * tempo.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import TINY, Array, smooth, smoothstep
from ..clips.frames import RATE
from ..clips.labels import LABELS, RUN
from ..library.gaits import GaitStats
from ..library.library import MotionLibrary

# As shares of the clips' own.
SLOWEST_SPEED, FASTEST_SPEED = 0.5, 1.5
SHORTEST_STRIDE, LONGEST_STRIDE = 0.3, FASTEST_SPEED**0.5
SLOWEST_TEMPO = SLOWEST_SPEED**0.5  # for a moment
SLOWEST_STEADY_TEMPO = 0.8  # kept up, any slower reads as slow motion
QUICKEST_TEMPO = 1.8  # of a run whose strides are cut short
# For a body of adult size.
LONGEST_STEP = 0.82  # metres, beyond which a walk sinks into a lunge
HARDEST_BOUNCE = 20.0  # m/s^2 of the hips, that a quicker tempo may bring about
QUICK_STEP = 0.28  # seconds, of a run whose strides are cut short

BRIEF_IN_TEMPO = 0.3  # the power of a brief slowing that a walk's tempo takes
SHORTEST_CHOP = 0.25  # at which a run has its quickest tempo
BRIEF_SECONDS = 2.0  # a slowing that is over sooner is a brief one
RECOVERY_SECONDS = 0.4  # at least, in which a stride that was cut to nothing grows to its full length


@dataclass(frozen=True)
class GaitLimits:
    """The limits of one gait, at the library's size. Strides and tempos are shares of the clips' own."""

    gait: GaitStats  # what an engine gives with no warp
    runs: bool
    longest_stride: float
    quick_tempo: float  # when its strides are cut shortest; 1 for a walk

    @property
    def speed_range(self) -> tuple[float, float]:
        """The slowest and the fastest that it may be warped to, in m/s."""
        return SLOWEST_SPEED * self.gait.slow, FASTEST_SPEED * self.gait.fast

    @property
    def tempo_range(self) -> tuple[float, float]:
        """The slowest and the quickest tempo with which it covers its range of speeds."""
        return SLOWEST_TEMPO, FASTEST_SPEED / self.longest_stride

    def nearest_unwarped(self, speed: float) -> float:
        """The speed nearest to this one that an engine can be asked for, in m/s."""
        return float(np.clip(speed, self.gait.slow, self.gait.fast))


def gait_limits(library: MotionLibrary, label: int, gait: GaitStats | None = None) -> GaitLimits:
    """The limits of a lasting label. `gait` is given for an engine that has more speeds than the clips."""
    own = library.gaits[label]
    if not is_a_run(library, label):
        return GaitLimits(gait or own, False, _longest_walking_stride(library, label), 1.0)
    quick_step = QUICK_STEP * np.sqrt(library.body.scale)  # a pendulum's time goes with the root of its length
    quick_tempo = float(np.clip(own.step_length / own.speed / quick_step, 1, QUICKEST_TEMPO))
    return GaitLimits(gait or own, True, LONGEST_STRIDE, quick_tempo)


def is_a_run(library: MotionLibrary, label: int) -> bool:
    """Whether the label is a run, in any style and direction."""
    return library.motion_classes[label].gait == LABELS[RUN]


def _longest_walking_stride(library: MotionLibrary, label: int) -> float:
    """The stride at which a walk would lunge, or a longer one if tempo alone would make its hips bounce too hard."""
    cycle, scale = library.cycle(label), library.body.scale
    if not cycle or library.body.legs[0].paw:
        return float(LONGEST_STRIDE)
    bounce = np.abs(np.diff(cycle.frames.hips[:, 2], 2)).max() * RATE**2
    without_lunging = LONGEST_STEP * scale / library.gaits[label].step_length
    without_jolting = FASTEST_SPEED * np.sqrt(bounce / (HARDEST_BOUNCE * scale))
    return float(np.clip(max(without_lunging, without_jolting), 1, LONGEST_STRIDE))


class StrideWarp(NamedTuple):
    stride: Array
    tempo: Array


def split_speed(limits: GaitLimits, lasting: Array | float, brief: Array | float = 1.0) -> StrideWarp:
    """The stride and the tempo that make `lasting` times `brief` of the clips' speed.

    A lasting change goes evenly to both, since people keep the ratio of step length to cadence, until one meets its
    limit. A `brief` slowing, as for a bend, goes mostly to the stride: a run even quickens, or it would float.
    """
    stride = np.minimum(np.minimum(np.sqrt(lasting), limits.longest_stride), lasting / SLOWEST_STEADY_TEMPO)
    tempo = lasting / np.maximum(stride, TINY)
    brief_tempo = quicken_tempo(limits, brief) if limits.runs else np.power(brief, BRIEF_IN_TEMPO)
    return StrideWarp(stride * brief / np.maximum(brief_tempo, TINY), tempo * brief_tempo)


def quicken_tempo(limits: GaitLimits, kept: Array | float, tempo: Array | float = 1.0) -> Array:
    """What a run's tempo rises to, from `tempo`, where a bend or the ground leaves it this share of its stride."""
    return np.asarray(tempo + np.maximum(limits.quick_tempo - tempo, 0) * np.interp(kept, (SHORTEST_CHOP, 1), (1, 0)))


def limit_growth(stride: float, before: float) -> float:
    """This frame's stride, but no longer than one that was cut short on the frame before can have grown to."""
    return min(stride, before + 1 / (RECOVERY_SECONDS * RATE))


def strides_for_speeds(limits: GaitLimits, speeds: Array) -> Array:
    """The stride on each frame of unbroken travel in one gait at these speeds, in m/s at the library's size and rate.

    The strides are shares of those that the clips take at the speed nearest to the median.
    """
    shares = np.maximum(speeds / limits.nearest_unwarped(float(np.median(speeds))), TINY)
    frames = np.arange(len(speeds))
    # Slowing at either end is a start, a stop or a change of gait, which the clips make in their own way.
    midway = smoothstep(np.minimum(frames, frames[::-1]) / (BRIEF_SECONDS * RATE))
    brief = np.minimum(shares / smooth(shares, BRIEF_SECONDS * RATE), 1) ** midway
    return np.maximum(split_speed(limits, shares / brief, brief).stride, SHORTEST_STRIDE)
