"""Finds stairs in the ground's profile, and how much of its length a stride keeps on them and on slopes."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array, envelope, runs, sliding_windows, smooth, smoothstep
from ..body.body import Body
from .ground import HEEL_ROOM, SAMPLE, TOE_ROOM, Ground
from .path import Path

# Lengths are in metres, for a body of adult size.
LOWEST_RISER = 0.05
RISER_SAMPLES = 3  # that a rounded edge may be spread over; any more make a steep slope
SHORTEST_STEP = 0.17  # narrower treads are taken several at a time
LONGEST_GOING = 1.2  # from one riser to the next in a flight
LANDING = 1.5  # a tread this many times as deep as its neighbour is a landing between two flights
LONGEST_STRIDE = 1.25  # as a share of the clips' own; deeper treads take more than one step
SHORTEST_STRIDE = 0.1
BOUND = 0.4  # the share of its stride that a run on four legs keeps, by taking several treads at a time
ANKLE_ON_TREAD = 0.32  # the share of the way across, where the foot has room
APPROACH = 1.2  # steps over which a stride shortens before a flight, and lengthens after it
HIGH_FOR_PAWS = 0.4  # of a leg's length: over a higher riser, a paw cannot pass the other to the tread beyond
STEP_RISE = 0.165  # that a step up a slope climbs with ease
SHORTEST_ON_SLOPES = 0.3  # as a share of the clips' stride
SLOPE_SHORTENING = 0.5  # a stride is divided by one and this much of the gradient
GRADE_SMOOTHING = 0.22
SLOPE_APPROACH = 0.12


class StrideScales(NamedTuple):
    distance: Array  # metres along the path
    share: Array  # of its length that a stride keeps there
    flights: tuple[Array, ...] = ()  # for each, the distances at which ankles should come down, one for each tread


def find_risers(run: Array, floor: Array, scale: float) -> tuple[Array, Array]:
    """Where the floor jumps, and by how much. `run` is the distance of each height over the floor plan."""
    jumps = np.diff(floor)
    steep = np.abs(jumps) > np.maximum(np.diff(run), LOWEST_RISER * scale / RISER_SAMPLES)
    found = [
        ((run[first] + run[last]) / 2, floor[last] - floor[first])
        for first, last in runs(steep)
        if last - first <= RISER_SAMPLES and abs(floor[last] - floor[first]) > LOWEST_RISER * scale
    ]
    places, rises = np.reshape(found, (-1, 2)).T
    return places, rises


def find_stride_scales(path: Path, ground: Ground, body: Body, step: Array | float) -> StrideScales | None:
    """How strides shorten along a path. `step` is the metres of a level step: one length, or one for each sample."""
    if ground.probe is None:
        return None
    run = np.interp(ground.distance, path.distance, path.floor_distance)
    share, flights = find_stride_shares(run, ground.floor - ground.jumped_along(ground.distance), body, step)
    return StrideScales(ground.distance, share, tuple(np.interp(each, run, ground.distance) for each in flights))


def find_stride_shares(run: Array, floor: Array, body: Body, step: Array | float) -> tuple[Array, list[Array]]:
    """The share of a stride that is kept at each sample of a profile, and the footfalls of each flight in it."""
    steps = np.broadcast_to(step, run.shape)
    share = _shorten_on_slopes(run, floor, body.scale, steps)
    flights = []
    for footfalls in _find_flights(run, floor, body):
        level_step = steps[np.searchsorted(run, footfalls).clip(max=len(run) - 1)].mean()
        if body.legs[0].paw:
            in_a_step = level_step / np.diff(footfalls).mean()
            treads = min(round(BOUND * in_a_step), int(LONGEST_STRIDE * in_a_step))
            footfalls = footfalls[:: int(np.clip(treads, 1, len(footfalls) - 1))]
        going = np.interp(run, footfalls, np.gradient(footfalls))
        if np.diff(footfalls).mean() > LONGEST_STRIDE * level_step:
            continue
        outside = np.maximum(footfalls[0] - run, run - footfalls[-1])
        near = 1 - smoothstep(outside / (APPROACH * level_step))
        on_treads = np.clip(going / steps, SHORTEST_STRIDE, LONGEST_STRIDE)
        blended = share + (on_treads - share) * near
        share = np.where(outside > 0, np.minimum(blended, np.maximum(share, on_treads)), on_treads)
        flights.append(footfalls)
    return share, flights


def _shorten_on_slopes(run: Array, floor: Array, scale: float, steps: Array) -> Array:
    sigma = GRADE_SMOOTHING / SAMPLE
    grade = np.abs(smooth(np.gradient(floor), sigma)) / np.maximum(smooth(np.gradient(run), sigma), 1e-6)
    kept = np.minimum(1 / (1 + SLOPE_SHORTENING * grade), STEP_RISE * scale / np.maximum(grade * steps, 1e-6))
    return 1 - envelope(1 - np.maximum(kept, SHORTEST_ON_SLOPES), SLOPE_APPROACH / SAMPLE)


def _find_flights(run: Array, floor: Array, body: Body) -> list[Array]:
    """Where the (hind) ankles come down on each flight, the floors at its foot and its head included."""
    leg = body.legs[0]
    risers, rises = find_risers(run, floor, body.scale)
    if len(risers) < 2:
        return []
    goings = np.diff(risers)
    is_landing = goings > LANDING * sliding_windows(goings, 1).min(axis=1) + SAMPLE * body.scale
    in_flight = (goings < LONGEST_GOING * body.scale) & ~is_landing & (rises[1:] * rises[:-1] > 0)
    flights = []
    for first, last in runs(in_flight):
        edges = smooth(risers[first : last + 1], 1, keep_slope=True)  # each is known only to a sample
        going = np.diff(edges).mean()
        if rises[first] > 0:
            to_riser = max(leg.tip[0] + TOE_ROOM[-1] * body.scale, (1 - ANKLE_ON_TREAD) * going)
            footfalls = np.r_[edges, edges[-1] + going] - to_riser
        else:
            from_riser = max(HEEL_ROOM[-1] * body.scale - leg.heel[0], ANKLE_ON_TREAD * going)
            footfalls = np.r_[edges[0] - going, edges] + from_riser
        footfalls = footfalls[:: int(np.ceil(SHORTEST_STEP * body.scale / going))]
        if leg.paw and np.abs(rises[first : last + 1]).mean() > HIGH_FOR_PAWS * body.leg_length:
            # Each foot comes down on every tread, and so climbs one riser in a stride and not two.
            footfalls = np.interp(np.arange(2 * len(footfalls) - 1) / 2, np.arange(len(footfalls)), footfalls)
        if len(footfalls) > 1:
            flights.append(footfalls)
    return flights
