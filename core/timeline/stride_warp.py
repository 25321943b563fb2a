"""Applies a stride warp to an engine's travel: strides by stretching its guide, and tempo by timing its frames."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ..arrays import TINY, Array, smooth
from ..clips.frames import RATE, Frames
from ..engines.goals import Travel
from ..engines.segment import History, Segment
from ..library.styles import list_labels_in_any_style
from ..locomotion.stride import GaitLimits, gait_limits, split_speed
from ..work import Work
from .bends import slow_for_bends
from .chooser import MoveChooser, Urgency
from .scheduled import measure_scheduled_speed

STEADY = 0.3  # a frame whose speed is within this share of the usual one is steady travel
SAME_STRIDE = 0.05  # a share so small is not worth another search
SPEED_SMOOTHING = 0.3  # seconds
TEMPO_SMOOTHING = 0.2
BEYOND = 100.0  # metres past a guide's ends


class TravelPace(NamedTuple):
    """How travel is to be warped."""

    keeps_speed: bool = False  # by stride and tempo, to the goal's
    stride: float = 1.0  # if not, the share of its length that a stride is to have
    tempo: float = 1.0  # and of its own at which it is played


class WarpedTravel(NamedTuple):
    segment: Segment
    seconds: Array  # that each frame takes to play
    stride: Array | float  # the share of its length that each frame's stride is to have


@dataclass(frozen=True, eq=False)
class StrideWarper:
    """Makes warped travel. It remembers each search, since marks and ranges try a take again with a new ending."""

    chooser: MoveChooser
    _searched: dict[Hashable, Segment] = field(default_factory=dict)

    def limits(self, gait: int) -> GaitLimits:
        """The limits of a gait, with the speeds that the engine has in it."""
        library = self.chooser.library
        return gait_limits(library, gait, self.chooser.model.for_gaits(gait).widen_gait(library.gaits[gait]))

    def travel(self, history: History | None, goal: Travel, pace: TravelPace) -> Work[WarpedTravel]:
        """Travel at the schedule's speed, or at the goal's, or else at the clips' own but slower in bends."""
        library, guide, limits = self.chooser.library, goal.guide, self.limits(goal.gait)
        schedule = self.chooser.schedule
        if schedule and (speed := measure_scheduled_speed(schedule, goal)):
            # The guide is already stretched for the strides that the schedule was expected to need.
            expected = float(np.median(guide.sample(guide.stride, np.linspace(goal.start, goal.end))))
            goal = replace(goal, speed=limits.nearest_unwarped(speed / pace.stride), timed=True)
            segment, stride = yield from self._at_speed(history, goal, pace.stride, speed * expected / pace.stride)
            return WarpedTravel(segment, np.full(len(segment), 1 / (RATE * pace.tempo)), stride)
        if pace.keeps_speed:
            speed, goal = goal.speed, replace(goal, speed=limits.nearest_unwarped(goal.speed))
            expected = float(split_speed(limits, speed / goal.speed).stride)
            segment, stride = yield from self._at_speed(history, goal, expected, speed)
            others = [label for label in list_labels_in_any_style(library, goal.gait) if label != goal.gait]
            restyled = np.isin(segment.frames.label, others)
            return WarpedTravel(segment, _time_frames(segment.frames, speed / stride, restyled, limits), stride)
        kept = np.ones(len(guide.points))
        if not schedule and self.chooser.urgency < Urgency.RUSHED:
            kept = slow_for_bends(library, history, goal, goal.speed * pace.stride * pace.tempo)
        strides, tempos = split_speed(limits, 1.0, kept)
        segment = yield from self._search(history, goal, pace.stride * strides)
        seconds = 1 / (RATE * guide.sample(pace.tempo * tempos, segment.along))
        return WarpedTravel(segment, seconds, guide.sample(pace.stride * strides, segment.along))

    def _at_speed(
        self, history: History | None, goal: Travel, stride: float, wanted: float
    ) -> Work[tuple[Segment, float]]:
        """Travel that tempo can bring to the `wanted` speed, and its stride.

        `stride` is right for clips of the goal's speed. An engine may not find those, or not choose by speed at all.
        """
        limits, samples = self.limits(goal.gait), len(goal.guide.points)
        segment = yield from self._search(history, goal, np.full(samples, stride))
        found = max(_measure_steady_speed(segment.frames, limits), limits.gait.slow)
        needed, expected = split_speed(limits, wanted / np.array([found, goal.speed])).stride.tolist()
        if abs(needed - expected) < SAME_STRIDE:
            return segment, stride
        stride *= needed / expected
        return (yield from self._search(history, goal, np.full(samples, stride))), stride

    def _search(self, history: History | None, goal: Travel, strides: Array) -> Work[Segment]:
        before = history and (history.place, history.heading, history.frames.rotations.tobytes())
        key = (before, history.count if history and goal.pushes else None, goal, hash(strides.tobytes()))
        if key not in self._searched:
            self._searched[key] = yield from _generate_stretched(self.chooser, history, goal, strides)
        return self._searched[key]


def _generate_stretched(chooser: MoveChooser, history: History | None, goal: Travel, stride: Array) -> Work[Segment]:
    """The engine takes its own strides along a larger or smaller guide, which fitting brings back to size.

    `stride` is the share of its length that a stride is to have, at each of the guide's samples.
    """
    if (stride == 1).all():
        return (yield from chooser.generate(history, goal))
    guide = goal.guide
    stretched, there = guide.stretch(stride)
    # Both go on past their ends, which a last step may overshoot.
    here = np.r_[-BEYOND, np.arange(len(there)) * guide.spacing, guide.length + BEYOND]
    there = np.r_[-BEYOND / stride[0], there, there[-1] + BEYOND / stride[-1]]
    start, end = np.interp([goal.start, goal.end], here, there).tolist()
    if goal.end >= guide.length:  # whatever the rounding
        end = max(end, stretched.length)
    history = history and history.move_to_guide(guide, stretched, float(np.interp(history.along, here, there)))
    segment = yield from chooser.generate(history, replace(goal, guide=stretched, start=start, end=end))
    return segment.move_to_guide(stretched, guide, lambda along: np.interp(along, there, here))


def _measure_steady_speed(frames: Frames, limits: GaitLimits) -> float:
    """The usual speed of these frames, without a start, a stop or a faster gait, unless there is little else."""
    speeds = np.abs(frames.step) * RATE
    speeds = speeds[speeds <= max((1 + STEADY) * limits.gait.fast, speeds.min())]
    return float(np.median(speeds[speeds >= (1 - STEADY) * np.percentile(speeds, 75)]))


def _time_frames(frames: Frames, speed: float, restyled: Array, limits: GaitLimits) -> Array:
    """How long each frame should play to go at this speed. Starts, stops and corners keep their own change of pace.

    The frames that are `restyled` are in the same gait, but another style or direction with a speed of its own.
    """
    own, usual = smooth(np.abs(frames.step), SPEED_SMOOTHING * RATE) * RATE, _measure_steady_speed(frames, limits)
    tempo = speed / np.where(restyled | (np.abs(own - usual) < STEADY * usual), own, usual).clip(TINY)
    return smooth(1 / np.clip(tempo, *limits.tempo_range), TEMPO_SMOOTHING * RATE) / RATE
