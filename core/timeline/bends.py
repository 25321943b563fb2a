"""Slows for bends, as people do: no more sideways acceleration than is easy, and braking for it in good time."""

import numpy as np

from ..arrays import Array, envelope, smooth, smoothstep, wrap
from ..clips.frames import RATE
from ..engines.goals import IntoGait, Stop, Travel
from ..engines.segment import History
from ..library.library import Library
from ..locomotion.limits import is_a_run
from ..path.guide import Guide

# For a body of adult size.
PACES = (1.5, 3.0)  # m/s: a walk's and a run's
SIDEWAYS = (2.0, 4.5)  # m/s^2 that are easy at each
BRAKING = 3.0  # m/s^2 into a bend, and likewise out of it
BEND_SMOOTHING = 0.15  # metres; a lesser wiggle of the line is stepped over
STRAIGHT = 1e-3  # radians a metre
SLOWEST = 0.25  # as a share of the gait's speed
UNSEEN = 0.95  # a share above this is not worth slowing to
CLIMBING = (0.6, 0.9)  # shares of their length, between which strides are left to the ground to decide


def sideways_limit(speed: Array | float, scale: float) -> Array:
    """In m/s^2, for a gait of this speed."""
    return np.asarray(np.interp(speed / scale, PACES, SIDEWAYS)) * scale


def slow_for_bends(library: Library, history: History | None, goal: Travel, speed: float) -> Array:
    """The share of this speed that is kept at each of the guide's samples.

    A walk with turns of its own keeps all of it, since those clips slow as they should.
    """
    guide = goal.guide
    if library.gaits[goal.gait].can_turn and not is_a_run(library, goal.gait):
        return np.ones(len(guide.points))
    along = np.arange(len(guide.points)) * guide.spacing
    unhindered = _unhindered(library, history, goal, speed, along)
    shares = np.clip(_fastest(guide, np.maximum(unhindered, speed)) / unhindered, SLOWEST, 1)
    slowing = (1 - shares) * smoothstep(np.interp(guide.stride, CLIMBING, (0, 1)))
    if slowing[(along >= goal.start) & (along <= goal.end)].max(initial=0) < 1 - UNSEEN:
        return np.ones(len(along))
    return 1 - envelope(slowing, BEND_SMOOTHING * guide.scale / guide.spacing)


def _fastest(guide: Guide, speed: Array) -> Array:
    """The speed at each sample from which every bend can still be taken."""
    turns = wrap(np.diff(np.angle(guide.tangents), prepend=np.angle(guide.tangents[0])))
    curvature = np.abs(smooth(turns, BEND_SMOOTHING * guide.scale / guide.spacing)) / guide.spacing
    squared = sideways_limit(speed, guide.scale) / np.maximum(curvature, STRAIGHT / guide.scale)
    laps = 3 if guide.path.closed else 1  # so that a bend is braked for across the seam
    squared = np.tile(squared, laps)
    gained = 2 * BRAKING * guide.scale * guide.spacing * np.arange(len(squared))
    leaving = np.minimum.accumulate(squared - gained) + gained
    nearing = np.minimum.accumulate((squared + gained)[::-1])[::-1] - gained
    return np.sqrt(np.minimum(leaving, nearing)).reshape(laps, -1)[laps // 2]


def _unhindered(library: Library, history: History | None, goal: Travel, speed: float, along: Array) -> Array:
    """Roughly the speed that there would be on a straight way: less near a stand or a slower gait."""
    gain, ending = 2 * BRAKING * goal.guide.scale, goal.ending
    squared = np.full(len(along), speed**2)
    if history and history.frames.label[-1] != goal.gait:
        first = abs(history.frames.step[-1]) * RATE
        squared = np.minimum(squared, first**2 + gain * np.maximum(along - goal.start, 0))
    if isinstance(ending, Stop):
        squared = np.minimum(squared, gain * np.maximum(goal.end - along, 0))
    elif isinstance(ending, IntoGait):
        last = library.gaits[ending.gait].speed
        half = abs(last**2 - speed**2) / gain / 2
        squared += (last**2 - squared) * np.interp(along, (goal.end - half, goal.end + half), (0, 1))
    return np.sqrt(np.maximum(squared, 1e-6))
