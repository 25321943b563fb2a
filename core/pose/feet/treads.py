"""Lengthens and shortens steps a little, on stairs and on the way to them, so that each lands on the next tread."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...arrays import Array, find_viterbi_path, runs, to_xy
from ...body.body import Body
from ...path.guide import Guide
from ...timeline.timeline import Timeline

SHIFTS = np.linspace(-2.5, 2.5, 101)  # steps by which a footfall may be moved
# Costs, beside that of shortening one step by the whole of its length, which is 1.
LENGTHENING = 2.0
BETWEEN_TREADS = 1.0
SHIFTED = 0.004  # for each footfall that is a whole step from where the clips put it
MOST_STRETCH = 0.6  # of a step
STANDING_STEP = 0.4  # footfalls closer together than this share of the usual step belong to a start or a stop
STEPS_AVERAGED = 4
MISCOUNT = 0.75  # steps too many or too few on a flight that are worth planning again for


def find_footfalls(body: Body, timeline: Timeline) -> Array:
    """How far along the guide each plant's ankle is, in order.

    On four legs the hind pair counts. The front pair keeps step with it, and so has treads as far apart.
    """
    frames = timeline.frames
    ankles = to_xy(body.pose(frames.rotations, frames.hips).positions[:, [leg.ankle for leg in body.legs[:2]]])
    ahead = (ankles * np.exp(-1j * np.angle(frames.step))[:, None]).real
    places = timeline.played.along[:, None] + ahead * timeline.stride[:, None]
    return np.sort([places[first:last, leg].mean() for leg in (0, 1) for first, last in runs(frames.contacts[:, leg])])


def measure_steps(body: Body, timeline: Timeline, guide: Guide) -> tuple[Array, Array] | None:
    """Distances along the path and the level step at each, in metres, if the guide allowed for steps of another length.

    A change of gait, style or speed makes it so.
    """
    if not guide.flights:
        return None
    falls = find_footfalls(body, timeline)
    if body.legs[0].paw:  # in a gallop the two come down nearly together
        falls = (falls[1:] + falls[:-1]) / 2
    if len(falls) <= STEPS_AVERAGED:
        return None
    steps = np.diff(falls)
    walking = steps > STANDING_STEP * np.median(steps)
    if walking.sum() < STEPS_AVERAGED:
        return None
    kernel = np.full(STEPS_AVERAGED, 1 / STEPS_AVERAGED)
    places, steps = (np.convolve(values[walking], kernel, "valid") for values in (falls[1:] - steps / 2, steps))
    miscounts = [(np.diff(treads) / np.interp(treads[1:], places, steps) - 1).sum() for treads in guide.flights]
    if np.abs(miscounts).max() < MISCOUNT:
        return None
    return guide.sample(guide.distance, places), steps * guide.ratio


def shift_onto_treads(body: Body, timeline: Timeline, guide: Guide, held: Sequence[int] = ()) -> Timeline:
    """The timeline, with its footfalls moved onto treads. `body` is the library's.

    Marks, stops, performed clips and the `held` frames stay where they are.
    """
    if not guide.flights:
        return timeline
    along, flights = timeline.played.along, guide.flights  # as they would be with no stride shortened
    pins = along[[0, -1, *(pin.frame for pin in timeline.pins), *held]]
    falls = find_footfalls(body, timeline)
    step = float(np.median(np.concatenate([np.diff(treads) for treads in flights])))
    places = np.unique(np.r_[pins, falls[(falls > along[0]) & (falls < along[-1])]])
    if len(places) < 3:
        return timeline
    costs = SHIFTED * SHIFTS**2 + _score_off_treads(places[:, None] + SHIFTS * step, flights)
    costs[np.isin(places, pins)] = np.where(np.abs(SHIFTS) < 1e-9, 0, np.inf)
    change = SHIFTS[:, None] - SHIFTS  # to each shift from each
    strain = change**2 * np.where(change > 0, LENGTHENING, 1)
    moves = (np.where(np.abs(change) <= MOST_STRETCH * gap, strain / gap, np.inf) for gap in np.diff(places) / step)
    shifts = step * SHIFTS[find_viterbi_path(costs, moves)]
    stretch = 1 + np.diff(shifts) / np.diff(places)
    between = np.clip(np.searchsorted(places, along) - 1, 0, len(stretch) - 1)
    played = replace(timeline.played, along=along + np.interp(along, places, shifts))
    return replace(timeline, played=played, stride=timeline.stride * stretch[between])


def _score_off_treads(places: Array, flights: Sequence[Array]) -> Array:
    """The cost of a footfall at each place: none on a tread or more than a step from any flight."""
    costs = np.zeros(places.shape)
    for treads in flights:
        padded = np.pad(treads, 1, "reflect", reflect_type="odd")
        costs += BETWEEN_TREADS * np.sin(np.pi * np.interp(places, padded, np.arange(len(padded)))) ** 2
    return costs
