"""Shifts the phase of a timeline's steps, so that it comes to each key pose on the right foot.

The root keeps its track and its times. Steps on the way are a little quicker and shorter, or slower and longer.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from ..arrays import TINY, Array, find_viterbi_path, neighbours, norm, runs, smooth
from ..body.speeds import UNDER_WAY
from ..clips.frames import RATE, Frames
from ..motion import quat
from .timeline import Timeline

FURTHEST = 30  # frames by which a pose is sought, either way
REACH = 5 * RATE  # frames before and after it, over which that is made up
CADENCES = (0.68, 2.2)  # the least and the most, as shares of the engine's
CADENCE_COST = 0.3  # metres of mismatch, for the square of that share's logarithm
SLOWER_COST = 3  # times that for slower steps, which are longer and pull the hips down
PACE_COST = 0.1  # and for each m/s between the travel and the frame that is shown on it
STRIDES = (0.7, 1.4)  # the least and the most that strides make up of that, as shares
CYCLES = (12, 60)  # frames in the shortest cycle of a gait, and in the longest
SMOOTHING = 2.5  # frames


class PhaseTarget(NamedTuple):
    """A key pose that the steps are to arrive in on this frame."""

    frame: int
    mismatch: Array  # in metres for a body of adult size, between the pose and each of the timeline's


def rephase(
    timeline: Timeline, targets: Sequence[PhaseTarget], scale: float, kept: tuple[bool, bool], loops: bool
) -> Timeline:
    """Shifts the steps towards each target. `kept` says whether the first pose must stay, and the last."""
    frames, count = timeline.frames, len(timeline)
    velocity = np.r_[frames.step[1:2], frames.step[1:]] * RATE / scale  # the first frame has no step
    spans = [(first, last - 1) for first, last in runs(np.abs(velocity) > UNDER_WAY)]
    targets = [PhaseTarget(frame, cost + PACE_COST * np.abs(velocity - velocity[frame])) for frame, cost in targets]

    def span_of(target: PhaseTarget) -> tuple[int, int] | None:
        return next((span for span in spans if span[0] <= target.frame <= span[1]), None)

    shift, roll, order = np.zeros(count), 0, np.arange(count)
    if loops and targets and spans == [(0, count - 1)]:  # all of its steps can be carried round at no cost
        rolls = np.arange(-FURTHEST, FURTHEST + 1)
        roll = int(rolls[targets[0].mismatch[(targets[0].frame + rolls) % (count - 1)].argmin()])
        targets = [PhaseTarget(frame, mismatch[(np.arange(count) + roll) % (count - 1)]) for frame, mismatch in targets]
    for span, own in groupby(sorted(targets, key=lambda target: target.frame), span_of):
        if span:
            is_open = not (loops or kept[0] or span[0] > 0), not (loops or kept[1] or span[1] < count - 1)
            passed = list(own)
            if is_open[1] and span[1] - passed[-1].frame < FURTHEST:  # too late to give back what it is shifted by
                order = np.r_[order, _repeat_last_cycle(frames, span[0])]
            passed = [PhaseTarget(frame, mismatch[order]) for frame, mismatch in passed]
            shift[span[0] : span[1] + 1] = _find_shifts(passed, span, is_open, len(order) - count)
    if not (shift.any() or roll):
        return timeline
    at = np.clip(np.arange(count) + shift, 0, len(order) - 1)
    low, high, share = neighbours((at + roll) % (count - 1) if roll else at, len(order))
    low, high, pace = order[low], order[high], np.abs(velocity) + TINY
    # How much further the poses would now go than the root does, which their strides give up.
    further = np.gradient(at) * np.clip((pace[low] + (pace[high] - pace[low]) * share) / pace, *STRIDES)
    posed = replace(frames[low].blend(frames[high], share), step=frames.step * further, turn=frames.turn)
    return replace(timeline.with_frames(posed), stride=timeline.stride / further)


def _repeat_last_cycle(frames: Frames, since: int) -> Array:
    """The rows after `since` that could follow the last frame. There are none unless the gait repeats itself there."""
    last = len(frames) - 1
    rows = np.arange(max(last - CYCLES[1], since + 1), last - CYCLES[0] + 1)
    if not len(rows):
        return rows

    def measure_turn(earlier: Array, later: int) -> Array:
        return norm(quat.to_vector(quat.delta(frames.rotations[earlier], frames.rotations[later]))).mean(axis=-1)

    unlike = np.maximum(measure_turn(rows, last), measure_turn(rows - 1, last - 1))
    is_seamless = unlike.min() <= measure_turn(np.array([last - 1]), last)[0]
    return np.arange(rows[unlike.argmin()] + 1, last + 1) if is_seamless else rows[:0]


def _find_shifts(
    targets: Sequence[PhaseTarget], span: tuple[int, int], is_open: tuple[bool, bool], spare: int
) -> Array:
    """The shift on each frame of the span: the cheapest way through the targets, by dynamic programming.

    The targets' mismatches go on for so many `spare` frames past the span.
    """
    first, last = span
    choices = np.arange(-FURTHEST, FURTHEST + 1)
    start, end = max(first, targets[0].frame - REACH), min(last, targets[-1].frame + REACH)
    # An open end can be cut short, but there are only the spare frames to be had beyond it.
    at_start = choices >= 0 if is_open[0] and start == first else choices == 0
    at_end = choices <= spare if is_open[1] and end == last else choices == 0
    knots = [start, *(target.frame for target in targets), end]
    costs = [np.where(at_start, 0, np.inf)]
    for frame, mismatch in targets:
        shown = np.clip(frame + choices, first, last + spare)
        costs.append(np.where(shown == frame + choices, mismatch[shown], np.inf))
    costs.append(np.where(at_end, 0, np.inf))
    cadences = 1 + (choices[:, None] - choices) / (np.diff(knots)[:, None, None] + TINY)
    possible = np.clip(cadences, *CADENCES)
    costs_of_cadence = CADENCE_COST * np.log(possible) ** 2 * np.where(possible < 1, SLOWER_COST, 1)
    moves = np.where(cadences == possible, costs_of_cadence, np.inf)
    chosen = find_viterbi_path(np.array(costs), moves)
    return smooth(np.interp(np.arange(first, last + 1), knots, choices[chosen]), SMOOTHING, keep_slope=True)
