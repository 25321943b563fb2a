"""Stride warping: the one rule that shares a change of speed between the length of the steps and their cadence.

Speeds, strides and tempos are shares of the clips' own, so that speed = stride * tempo.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import TINY, Array, smooth, smoothstep
from ..clips.frames import RATE
from .limits import SHORTEST_STRIDE, SLOWEST_STEADY_TEMPO, GaitLimits

BRIEF_IN_TEMPO = 0.3  # the power of a brief slowing that a walk's tempo takes
SHORTEST_CHOP = 0.25  # at which a run has its quickest tempo
BRIEF_SECONDS = 2.0  # a slowing that is over sooner is a brief one
RECOVERY_SECONDS = 0.4  # at least, in which a stride that was cut to nothing grows to its full length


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
