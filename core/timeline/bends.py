"""Slows for bends, as people do: no more sideways acceleration than is easy, and braking for it in good time."""

from dataclasses import replace

import numpy as np

from ..arrays import TINY, Array, envelope, smooth, smoothstep, wrap
from ..clips.frames import RATE
from ..engines.goals import IntoGait, Stop, Travel
from ..engines.segment import History
from ..library.library import MotionLibrary
from ..locomotion.speed import EASY, bend_speeds, distance_to_reach, speed_profile
from ..locomotion.stride import gait_limits, is_a_run, split_speed
from ..path.guide import Guide

BEND_SMOOTHING = 0.15  # metres, for a body of adult size; a lesser wiggle of the line is stepped over
SLOWEST = 0.25  # as a share of the gait's speed
UNSEEN = 0.95  # a share above this is not worth slowing to
REFINEMENTS = 3
CLIMBING = (0.6, 0.9)  # shares of their length, between which strides are left to the ground to decide


def slow_for_bends(library: MotionLibrary, history: History | None, goal: Travel, speed: float) -> Array:
    """The share of this speed that is kept at each of the guide's samples.

    A walk with turns of its own keeps all of it, since those clips slow as they should.
    """
    guide = goal.guide
    if library.gaits[goal.gait].can_turn and not is_a_run(library, goal.gait):
        return np.ones(len(guide.points))
    along = np.arange(len(guide.points)) * guide.spacing
    played = straight = _find_speeds_if_straight(library, history, goal, speed, along)
    wanted = np.minimum(_find_speeds_in_bends(guide, np.maximum(straight, speed)), straight)
    is_level, limits = smoothstep(np.interp(guide.stride, CLIMBING, (0, 1))), gait_limits(library, goal.gait)
    for _ in range(REFINEMENTS):
        slowing = (1 - np.clip((wanted + TINY) / (played + TINY), SLOWEST, 1)) * is_level
        if slowing[(along >= goal.start) & (along <= goal.end)].max(initial=0) < 1 - UNSEEN:
            return np.ones(len(along))
        kept = 1 - envelope(slowing, BEND_SMOOTHING * guide.scale / guide.spacing)
        # Shorter strides fit more of a start or a stop into the way, so that it reaches each bend at another speed.
        stretched = np.r_[0, np.cumsum(guide.spacing / split_speed(limits, 1.0, kept).stride[1:])]
        start, end = np.interp([goal.start, goal.end], along, stretched).tolist()
        played = _find_speeds_if_straight(library, history, replace(goal, start=start, end=end), speed, stretched)
    return kept


def _find_speeds_in_bends(guide: Guide, paces: Array) -> Array:
    """The speed at each sample from which every bend can still be taken, in gaits of these paces."""
    turns = wrap(np.diff(np.angle(guide.tangents), prepend=np.angle(guide.tangents[0])))
    curvature = smooth(turns, BEND_SMOOTHING * guide.scale / guide.spacing) / guide.spacing
    laps = 3 if guide.path.closed else 1  # so that a bend is braked for across the seam
    ceiling = np.tile(bend_speeds(curvature, EASY.at(paces, guide.scale), guide.scale), laps)
    speeds = speed_profile(np.arange(len(ceiling)) * guide.spacing, ceiling, EASY.at(paces.max(), guide.scale))
    return speeds.reshape(laps, -1)[laps // 2]


def _find_speeds_if_straight(
    library: MotionLibrary, history: History | None, goal: Travel, speed: float, along: Array
) -> Array:
    """Roughly the speeds that there would be with no bends: less near a stand or a slower gait."""
    limits, ceiling = EASY.at(speed, goal.guide.scale), np.full(len(along), speed)
    if history and history.frames.label[-1] != goal.gait:
        ceiling[along <= goal.start] = min(abs(history.frames.step[-1]) * RATE, speed)
    if isinstance(goal.ending, Stop):
        ceiling[along >= goal.end] = 0
    elif isinstance(goal.ending, IntoGait):  # with the middle of the change at the end
        last = library.gaits[goal.ending.gait].speed
        change = distance_to_reach(speed, limits.braking) - distance_to_reach(last, limits.braking)
        ceiling[along >= goal.end + change / 2] = last
    return speed_profile(along, ceiling, limits)
