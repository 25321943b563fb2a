"""Makes up what the clips lack of a speed, sharing it between stride and tempo as people do."""

from dataclasses import replace

import numpy as np

from ..arrays import Array, smooth
from ..clips.frames import RATE, Frames
from ..clips.labels import LABELS, RUN
from ..engines.contract import Model
from ..engines.goals import Travel
from ..engines.segment import History, Segment
from ..library.gaits import Gait
from ..library.library import Library
from ..work import Work

SLOWEST_SPEED, FASTEST_SPEED = 0.5, 1.5  # as shares of the clips' own
SHORTEST_STRIDE, LONGEST_STRIDE = SLOWEST_SPEED**0.5, FASTEST_SPEED**0.5
FASTEST, SLOWEST = 1 / LONGEST_STRIDE, 1 / SHORTEST_STRIDE  # the limits of tempo, as shares of a move's own time
LONGEST_STEP = 0.82  # metres, for a body of adult size, beyond which a walk sinks into a lunge
HARDEST_BOUNCE = 20.0  # m/s^2 of its hips, likewise, that a quicker tempo may bring about
TEMPO_ALONE = 0.12  # a speed within this share of the clips' is met by tempo alone
STEADY = 0.3  # a frame whose speed is within this share of the usual one is steady travel
SPEED_SMOOTHING = 0.3  # seconds
TEMPO_SMOOTHING = 0.2
BEYOND = 100.0  # metres past a guide's ends


def speed_limits(gait: Gait) -> tuple[float, float]:
    return SLOWEST_SPEED * gait.slow, FASTEST_SPEED * gait.fast


def longest_stride(library: Library, label: int) -> float:
    """As a share of the gait's own. What more speed is wanted comes from tempo, unless the gait bounces too hard."""
    cycle, scale = library.cycle(label), library.body.scale
    if not cycle or library.manners[label].gait == LABELS[RUN] or library.body.legs[0].paw:
        return float(LONGEST_STRIDE)
    bounce = np.abs(np.diff(cycle.frames.hips[:, 2], 2)).max() * RATE**2
    without_lunging = LONGEST_STEP * scale / library.gaits[label].step_length
    without_jolting = FASTEST_SPEED * np.sqrt(bounce / (HARDEST_BOUNCE * scale))
    return float(np.clip(max(without_lunging, without_jolting), 1, LONGEST_STRIDE))


def stride_for(share: float, longest: float = LONGEST_STRIDE) -> float:
    """The share of its length that a stride is to have, to go at this share of its speed."""
    return 1.0 if abs(share - 1) < TEMPO_ALONE else float(np.clip(np.sqrt(share), SHORTEST_STRIDE, longest))


def steady_speed(frames: Frames) -> float:
    """Leaving out any start and stop, unless there is little else."""
    speeds = np.abs(frames.step) * RATE
    return float(np.median(speeds[speeds >= (1 - STEADY) * np.percentile(speeds, 75)]))


def seconds_for_speed(frames: Frames, speed: float, restyled: Array, longest: float) -> Array:
    """How long each frame should play. Starts, stops and corners keep their own change of pace.

    The frames that are `restyled` are in the same gait, but another style or direction with a speed of its own.
    `longest` is the gait's longest stride.
    """
    own, usual = smooth(np.abs(frames.step), SPEED_SMOOTHING * RATE) * RATE, steady_speed(frames)
    share = np.where(restyled | (np.abs(own - usual) < STEADY * usual), own, usual) / speed
    return smooth(np.clip(share, longest / FASTEST_SPEED, SLOWEST), TEMPO_SMOOTHING * RATE) / RATE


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
