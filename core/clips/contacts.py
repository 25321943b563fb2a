"""Finds when each foot bears weight, and the floor that it stands on."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, norm, rate_of, runs, smooth, to_xy
from ..body.body import Body
from ..motion.skeleton import Motion
from .frames import RATE

STILL = 0.11  # m/s: a sole this slow under a standing body is planted
LOW = 0.035  # m above the floor, likewise
RELEASE = 1.7  # times either, at which a planted sole lets go
PACE_SHARE = 0.18  # of the body's pace, which is added to STILL
FAST_PACE = 0.5  # m/s: a fast body's pace counts as this,
FAST_PACE_SHARE = 0.6  # plus this share of it
IN_PLACE_SHARE = 0.38  # of the body's pace: a sole this slow is planted, in a clip made in place
IN_PLACE_PAW_LOW = 2 * LOW
SUPPORT = 0.02  # m above the lowest sole, within which a slow one shows where the floor is
FLOOR_PERCENTILE = 10  # of those soles' heights
CLIMB = 0.16  # m between footholds that no uneven studio floor explains
CLIMB_SECONDS = 0.25  # spent on such footholds
SMOOTHING = 0.3  # seconds, for the pace and the floor


@dataclass(frozen=True, eq=False)
class Footing:
    contacts: Array  # (frames, legs) bool
    floor: Array  # (frames,) height under the body
    climbs: bool


def find_footing(body: Body, motion: Motion, floor: float | None = None, in_place: bool = False) -> Footing:
    """`floor` overrides the height that would be worked out. A clip made `in_place` has had its travel guessed."""
    soles = body.soles(motion)
    heights = soles[..., 2].min(axis=2)
    score = _relative_speeds(body, motion, soles, in_place)
    if in_place:  # keyed by hand, its feet agree only roughly on the pace and on the floor
        heights = heights - heights.min(axis=0) + heights.min(axis=0).mean()
        level = _flat_floor(heights, score < 1)
        climbs = False
    else:
        level, climbs = _floor(heights, score < 1, body.scale)
    if floor is not None:
        level = np.full(len(motion), floor)
    if not climbs:
        low = IN_PLACE_PAW_LOW if in_place and body.legs[0].paw else LOW
        score = np.maximum(score, (heights - level[:, None]) / (low * body.scale))
    return Footing(np.stack([_hysteresis(leg) for leg in score.T], axis=1), level, climbs)


def _relative_speeds(body: Body, motion: Motion, soles: Array, in_place: bool) -> Array:
    """(frames, legs) speeds, as multiples of that at which a sole is planted."""
    moves = norm(np.diff(soles, axis=0)).min(axis=2) * RATE
    speeds = np.sqrt(np.r_[moves[:1], moves] * np.r_[moves, moves[-1:]])
    # Feet are never quite still under a fast body, least of all when sampled 30 times a second.
    pace = smooth(np.abs(rate_of(to_xy(body.hips(motion.positions)), RATE)), SMOOTHING * RATE)
    still = STILL * body.scale + PACE_SHARE * np.minimum(pace, FAST_PACE_SHARE * pace + FAST_PACE * body.scale)
    if in_place:
        still = np.maximum(still, IN_PLACE_SHARE * pace)
    return speeds / still[:, None]


def _flat_floor(heights: Array, slow: Array) -> Array:
    """The median of the slow soles' heights, since a heel may dig into the floor."""
    support = np.where(slow, heights, np.inf).min(axis=1)
    held = support[np.isfinite(support)]
    return np.full(len(heights), np.median(held) if len(held) else heights.min())


def _floor(heights: Array, slow: Array, scale: float) -> tuple[Array, bool]:
    """The floor's height in each frame, and whether the clip climbs off it."""
    lowest = heights.min(axis=1)
    support = np.where(slow & (heights < lowest[:, None] + SUPPORT * scale), heights, np.inf).min(axis=1)
    held = np.isfinite(support)
    if not held.any():
        return np.full(len(heights), lowest.min()), False
    base = np.percentile(support[held], FLOOR_PERCENTILE)
    if (support[held] > base + CLIMB * scale).sum() > CLIMB_SECONDS * RATE:
        return np.full(len(heights), base), True
    frames = np.flatnonzero(held & (support <= base + CLIMB * scale))
    return smooth(np.interp(np.arange(len(heights)), frames, support[frames]), SMOOTHING * RATE), False


def _hysteresis(score: Array) -> Array:
    """True through each stretch under RELEASE that dips under 1, with one-frame gaps closed."""
    contact = np.zeros(len(score), bool)
    for first, last in runs(score < RELEASE):
        contact[first:last] = score[first:last].min() < 1
    contact[1:-1] |= contact[:-2] & contact[2:]
    return contact
