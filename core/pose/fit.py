"""Fits a performance to its path and its times, by spreading small corrections along the way."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..arrays import Array, interpolate, runs, smooth, smoothstep, to_xy, wrap
from ..clips.frames import RATE, Frames
from ..path.guide import Guide
from ..timeline.timeline import Timeline

SPREAD = 0.3  # metres: the width of the smoothing on corrections, which leaves the hips their sway
PIN_REACH = 2.0  # metres on either side of a pin
TURN_AS_TRAVEL = 0.3  # metres that a radian of turning counts for, as room to hide a correction in
STRIDE_SMOOTHING = 0.25  # seconds
GRID = 0.03  # metres between the samples that corrections are smoothed on
NO_DIRECTION = 0.01  # metres a frame; any shorter a move says little of which way the track was turned


class Fitted(NamedTuple):
    """A timeline on its path, at the scene's rate and the library's size."""

    frames: Frames
    places: Array
    headings: Array
    along: Array
    stride: Array  # the share of its length that a stride has
    unfitted: Array  # where the hips were before fitting
    strain: Array  # how far fitting changed where the second around each frame leads


def fit(timeline: Timeline, guide: Guide, at: Array) -> Fitted:
    """`at` is the timeline's frame on each scene frame."""
    frames, along = timeline.frames, timeline.played.along
    stride = guide.sample(guide.stride, along) * smooth(timeline.stride, STRIDE_SMOOTHING * RATE)
    steps = frames.step * stride
    # Corrections are smooth in the distance covered, and not in time, so that none creeps into a stand.
    creep = np.where(timeline.rigid, 1e-8, 1e-5)  # next to none in a wait, whose length is to change nothing
    covered = np.cumsum(np.abs(steps) / guide.scale + TURN_AS_TRAVEL * np.abs(frames.turn) + creep)
    headings = timeline.anchors[0].heading + np.cumsum(frames.turn) + _spread(np.cumsum(timeline.played.bend), covered)
    moves = steps * np.exp(1j * (headings - frames.turn))
    on_path = guide.sample(guide.true_points, along)
    places = np.cumsum(moves)
    places += _spread(on_path - places, covered)
    # Turn the body as far as its track was turned, so that it does not walk crabwise.
    veer = np.diff(places, prepend=places[0]) * moves.conj() + (NO_DIRECTION * guide.scale) ** 2
    headings += np.angle(_spread(veer, covered, keep_slope=False))
    places, headings = _meet_pins(timeline, places, headings, covered)

    unfitted = _trace_unfitted(timeline) - guide.sample_tangents(along)[0] + on_path
    strain = np.abs(_measure_reach(*replace(frames, step=steps).track()) - _measure_reach(places, headings))
    tracks = places, headings, along, stride, unfitted, strain
    return Fitted(frames.at(at), *(interpolate(values, at) for values in tracks))


def _meet_pins(timeline: Timeline, places: Array, headings: Array, covered: Array) -> tuple[Array, Array]:
    frames = timeline.frames
    facings = {pin.frame: pin.heading for pin in timeline.pins if pin.heading is not None}
    headings = headings + _correct_at_pins({n: wrap(heading - headings[n]) for n, heading in facings.items()}, covered)
    sway = to_xy(frames.hips) * np.exp(1j * headings)
    # Within a stand the hips are left their sway, or it would be taken out by sliding.
    is_exact = frames.step != 0
    is_exact[[0, -1, *timeline.marks]] = True
    for first, last in runs(timeline.rigid):  # all pins of a wait are alike, or the body would creep through it
        wait = slice(max(first - 1, 0), last)
        is_exact[wait] = is_exact[wait].any()
    errors = {}
    for pin in timeline.pins:
        pins_hips = pin.hips and is_exact[pin.frame]
        errors[pin.frame] = (pin.place - sway[pin.frame] if pins_hips else pin.place) - places[pin.frame]
    return places + _correct_at_pins(errors, covered), headings


def _measure_reach(places: Array, headings: Array) -> Array:
    """Where the root gets to in the second around each frame, seen from where it starts."""
    first, last = (np.clip(np.arange(len(places)) + side * RATE // 2, 0, len(places) - 1) for side in (-1, 1))
    return (places[last] - places[first]) * np.exp(-1j * headings[first])


def _spread(values: Array, covered: Array, keep_slope: bool = True) -> Array:
    grid = np.linspace(covered[0], covered[-1], 2 + int((covered[-1] - covered[0]) / GRID))
    sigma = SPREAD / max(grid[1] - grid[0], GRID / 2)
    return np.interp(covered, grid, smooth(np.interp(grid, covered, values), sigma, keep_slope))


def _correct_at_pins(errors: dict[int, complex], covered: Array) -> Array:
    """A correction that is exactly the error on each pinned frame, and fades out away from them."""
    if not errors:
        return np.zeros(len(covered))
    frames = np.array(sorted(errors))
    values, pins = np.array([errors[frame] for frame in frames]), covered[frames]
    after = np.minimum(np.searchsorted(pins, covered), len(pins) - 1)
    before = np.maximum(np.searchsorted(pins, covered, "right") - 1, 0)
    reach = np.where(after > before, np.minimum(pins[after] - pins[before], PIN_REACH), PIN_REACH)
    sides = np.array([before, after])
    from_before, from_after = values[sides] * (1 - smoothstep(np.abs(covered - pins[sides]) / reach))
    return np.where(after > before, from_before + from_after, from_before)


def _trace_unfitted(timeline: Timeline) -> Array:
    """The hips' track from the clips' own steps and turns alone, set down afresh only at anchors."""
    track = np.full(len(timeline), timeline.anchors[0].place, complex)
    ends = [*(anchor.frame for anchor in timeline.anchors[1:]), len(timeline) - 1]
    for anchor, end in zip(timeline.anchors, ends, strict=True):
        span = slice(anchor.frame + 1, end + 1)
        frames = replace(timeline.frames[span], step=timeline.frames.step[span] * timeline.stride[span])
        places, headings = frames.track(anchor.place, anchor.heading)
        track[span] = places + to_xy(frames.hips) * np.exp(1j * headings)
    return track
