"""Applies a stride warp to an engine's travel: strides by stretching its guide, and tempo by timing its frames."""

from dataclasses import replace

import numpy as np

from ..arrays import TINY, Array, smooth
from ..clips.frames import RATE, Frames
from ..engines.contract import Model
from ..engines.goals import Travel
from ..engines.segment import History, Segment
from ..locomotion.limits import GaitLimits
from ..work import Work

STEADY = 0.3  # a frame whose speed is within this share of the usual one is steady travel
SPEED_SMOOTHING = 0.3  # seconds
TEMPO_SMOOTHING = 0.2
BEYOND = 100.0  # metres past a guide's ends


def steady_speed(frames: Frames) -> float:
    """Leaving out any start and stop, unless there is little else."""
    speeds = np.abs(frames.step) * RATE
    return float(np.median(speeds[speeds >= (1 - STEADY) * np.percentile(speeds, 75)]))


def seconds_for_speed(frames: Frames, speed: float, restyled: Array, limits: GaitLimits) -> Array:
    """How long each frame should play. Starts, stops and corners keep their own change of pace.

    The frames that are `restyled` are in the same gait, but another style or direction with a speed of its own.
    """
    own, usual = smooth(np.abs(frames.step), SPEED_SMOOTHING * RATE) * RATE, steady_speed(frames)
    tempo = speed / np.where(restyled | (np.abs(own - usual) < STEADY * usual), own, usual).clip(TINY)
    return smooth(1 / np.clip(tempo, *limits.tempo_range), TEMPO_SMOOTHING * RATE) / RATE


def with_stride(model: Model, history: History | None, goal: Travel, stride: Array) -> Work[Segment]:
    """The engine takes its own strides along a larger or smaller guide, which fitting brings back to size.

    `stride` is the share of its length that a stride is to have, at each of the guide's samples.
    """
    if (stride == 1).all():
        return (yield from model.generate(history, goal))
    guide = goal.guide
    stretched, there = guide.stretched(stride)
    # Both go on past their ends, which a last step may overshoot.
    here = np.r_[-BEYOND, np.arange(len(there)) * guide.spacing, guide.length + BEYOND]
    there = np.r_[-BEYOND / stride[0], there, there[-1] + BEYOND / stride[-1]]
    start, end = np.interp([goal.start, goal.end], here, there).tolist()
    if goal.end >= guide.length:  # whatever the rounding
        end = max(end, stretched.length)
    history = history and history.carried(guide, stretched, float(np.interp(history.along, here, there)))
    segment = yield from model.generate(history, replace(goal, guide=stretched, start=start, end=end))
    return segment.carried(stretched, guide, lambda along: np.interp(along, there, here))
