"""Widens locked ranges of a take to where it travels steadily, since new motion joins it best there."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Array, distance_to_mask, runs, smooth
from ..body.speeds import UNDER_WAY
from ..request.cues import BaseCue, PlacedCue
from ..request.jumps import list_jump_rooms
from ..request.spans import Face, Style

# For a body of adult size.
STEADY = 0.5  # m/s^2 of speeding up or slowing down, for each m/s of speed above one
AT_CUE = 0.1  # metres

# Seconds.
SPEED_SMOOTHING = 0.25
CLEAR = 0.5  # of steady travel that new motion needs between a lock and any other move
CLEARANCES = (CLEAR, 2.0, 1e6)  # with which a lock is tried, until new motion can join it

Rows = tuple[int, int]  # the first and the last
Span = tuple[float, float]  # metres along the path


def widen_locks(
    locks: Sequence[Rows],
    distance: Array,
    cues: Sequence[BaseCue],
    changed: Array,
    fps: float,
    size: float,
    clear: float,
) -> list[Rows]:
    """Moves each end of a lock out of any start, stop, wait, jump or change that it is in or within `clear` seconds of.

    The take is `distance` metres along on each row. The `cues` stop it, change its gait or its facing, or fix its
    time or its pose. An end stays where it is if it would take in, or come near, rows that have `changed`.
    """
    places = [cue.at for cue in cues if isinstance(cue, PlacedCue)]
    places += [at for cue in cues if isinstance(cue, Style | Face) for at in cue.along or ()]
    spans = [*((at, at) for at in places), *list_jump_rooms(cues, size)]
    is_busy = _is_unsteady(distance, fps, size) | find_rows_within(distance, spans, size)
    unsettled = distance_to_mask(is_busy) <= round(clear * fps)
    changed = distance_to_mask(changed) <= round(CLEAR * fps)
    widened = []
    for first, last in locks:
        for begin, end in runs(unsettled):
            if begin < first < end and not changed[begin:first].any():
                first = begin
            if begin <= last < end and not changed[last + 1 : end].any():
                last = end - 1
        widened.append((first, last))
    return widened


def find_rows_within(distance: Array, spans: Sequence[Span], size: float) -> Array:
    """Whether each row is in one of the spans. A span that is passed between two rows has the nearer."""
    within = np.zeros(len(distance), bool)
    for start, end in spans:
        outside = np.maximum(np.maximum(start - distance, distance - end), 0)
        within |= outside <= max(outside.min(), AT_CUE * size)
    return within


def _is_unsteady(distance: Array, fps: float, size: float) -> Array:
    """Whether the take is slow, changing its speed, or at one of its ends, on each row."""
    speed = smooth(np.gradient(distance), SPEED_SMOOTHING * fps) * fps / size
    unsteady = (speed < UNDER_WAY) | (np.abs(np.gradient(speed)) * fps > STEADY * np.maximum(speed, 1))
    unsteady[[0, -1]] = True
    return unsteady
