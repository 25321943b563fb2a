"""Fits a performance to its path and its times, by spreading small corrections along the way."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array, between, plan, smooth, smoothstep, wrap
from ..direct.path import Guide
from ..direct.tape import Tape
from ..library.frames import RATE, Frames

SPREAD = 0.3  # metres: the width of the smoothing on corrections, which leaves the hips their sway
PIN_REACH = 2.0  # metres on either side of a pin


class Fitted(NamedTuple):
    """At the scene's rate and the library's size."""

    frames: Frames
    places: Array
    headings: Array
    along: Array
    unfitted: Array  # where the hips were before fitting
    strain: Array  # how far fitting changed where the second around each frame leads


def fit(tape: Tape, guide: Guide, scale: float, fps: float) -> Fitted:
    frames = tape.frames
    strides = frames.step * guide.sample(guide.stride, tape.along)
    # Corrections are smooth in the distance covered, and not in time, so that none creeps into a stand.
    covered = np.cumsum(np.abs(strides) / scale + 0.3 * np.abs(frames.turn) + 1e-5)
    headings = (tape.fresh[0].heading or 0) + np.cumsum(frames.turn) + _spread(np.cumsum(tape.bend), covered)
    moves = strides * np.exp(1j * (headings - frames.turn))
    places = np.cumsum(moves)
    places = places + _spread(guide.sample(guide.true_points, tape.along) - places, covered)
    # Turn the body as far as its track was turned, so that it does not walk crabwise.
    veer = _spread(np.diff(places, prepend=places[0]) * moves.conj() + (0.01 * scale) ** 2, covered, keep_slope=False)
    headings = headings + np.angle(veer)
    turned = {pin.frame: pin.heading for pin in tape.pins if pin.heading is not None}
    headings = headings + _through({n: wrap(heading - headings[n]) for n, heading in turned.items()}, covered)
    sway = plan(frames.hips) * np.exp(1j * headings)
    ends = (0, len(tape) - 1)
    pinned = {
        pin.frame: pin.place
        - sway[pin.frame] * (pin.hips and (pin.frame in ends or pin.frame in tape.marks or abs(moves[pin.frame]) > 0))
        for pin in tape.pins
    }
    places = places + _through({n: place - places[n] for n, place in pinned.items()}, covered)

    at = frame_times(tape, fps)
    unfitted = _unfitted(tape) - guide.look(tape.along)[0] + guide.sample(guide.true_points, tape.along)
    own = np.cumsum(frames.turn)
    strain = np.abs(_reach(np.cumsum(strides * np.exp(1j * (own - frames.turn))), own) - _reach(places, headings))
    return Fitted(frames.at(at), *(between(values, at) for values in (places, headings, tape.along, unfitted, strain)))


def _reach(places: Array, headings: Array) -> Array:
    """Where the root gets to in the second around each frame, seen from where it starts."""
    first, last = (np.clip(np.arange(len(places)) + side * RATE // 2, 0, len(places) - 1) for side in (-1, 1))
    return (places[last] - places[first]) * np.exp(-1j * headings[first])


def frame_times(tape: Tape, fps: float) -> Array:
    """The tape's frame, fractional, on each scene frame. Marks and the end fall on whole scene frames."""
    exact = np.cumsum(tape.seconds) * fps
    marks = sorted({0, *tape.marks, len(tape) - 1})
    whole = np.round(exact[marks])
    whole[-1] = max(whole[-1], whole[-2] + 1) if marks[-1] not in tape.marks else whole[-1]
    gradual = np.cumsum(np.r_[0, smooth(tape.seconds[1:], 0.15 * RATE)])
    return np.interp(np.arange(whole[-1] + 1), np.interp(gradual, gradual[marks], whole), np.arange(len(tape)))


def _spread(values: Array, covered: Array, keep_slope: bool = True) -> Array:
    grid = np.linspace(covered[0], covered[-1], 2 + int((covered[-1] - covered[0]) / 0.03))
    sigma = SPREAD / max(grid[1] - grid[0], 0.015)
    return np.interp(covered, grid, smooth(np.interp(grid, covered, values), sigma, keep_slope))


def _through(errors: dict[int, complex], covered: Array) -> Array:
    """A correction that is exactly the error on each pinned frame, and fades out away from them."""
    if not errors:
        return np.zeros(len(covered))
    frames = np.array(sorted(errors))
    values, pins = np.array([errors[frame] for frame in frames]), covered[frames]
    after = np.minimum(np.searchsorted(pins, covered), len(pins) - 1)
    before = np.maximum(np.searchsorted(pins, covered, "right") - 1, 0)
    reach = np.where(after > before, np.minimum(pins[after] - pins[before], PIN_REACH), PIN_REACH)
    weights = [1 - smoothstep(np.abs(covered - pins[side]) / reach) for side in (before, after)]
    return values[before] * weights[0] + values[after] * weights[1] * (after > before)


def _unfitted(tape: Tape) -> Array:
    """The hips' track from the clips' own steps and turns alone, set down afresh only at stops."""
    track = np.zeros(len(tape), complex)
    for pin, following in zip(tape.fresh, [*(pin.frame for pin in tape.fresh[1:]), len(tape) - 1], strict=True):
        frames = tape.frames[pin.frame + 1 : following + 1]
        places, headings = frames.track(pin.place, pin.heading or 0)
        track[pin.frame + 1 : following + 1] = places + plan(frames.hips) * np.exp(1j * headings)
    track[0] = tape.fresh[0].place
    return track
