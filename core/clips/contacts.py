"""Finds when each foot bears weight, and the floor that it stands on."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, norm, rate_of, runs, smooth, to_xy
from ..body.body import Body
from ..motion.skeleton import Motion
from .frames import RATE

STILL = 0.11  # m/s: a sole this slow under a standing body is planted, and stays so until it is nearly twice as fast
LOW = 0.035  # m above the floor, likewise
CLIMB = 0.16  # m between footholds that no uneven studio floor explains


@dataclass(frozen=True, eq=False)
class Footing:
    contacts: Array  # (frames, legs) bool
    floor: Array  # (frames,) height under the body
    climbs: bool


def find_footing(body: Body, motion: Motion, floor: float | None = None, in_place: bool = False) -> Footing:
    """`floor` overrides the height that would be worked out. A clip made `in_place` has had its travel guessed."""
    soles = body.soles(motion)
    heights = soles[..., 2].min(axis=2)
    moves = norm(np.diff(soles, axis=0)).min(axis=2) * RATE
    speeds = np.sqrt(np.r_[moves[:1], moves] * np.r_[moves, moves[-1:]])
    # Feet are never quite still under a fast body, least of all when sampled 30 times a second.
    pace = smooth(np.abs(rate_of(to_xy(body.hips(motion.positions)), RATE)), 0.3 * RATE)
    slowness = speeds / (STILL * body.scale + 0.18 * np.minimum(pace, 0.6 * pace + 0.5 * body.scale))[:, None]
    if in_place:  # keyed by hand, its feet agree only roughly on the pace and on the floor
        slowness = np.minimum(slowness, speeds / (0.38 * pace[:, None] + 1e-9))
        heights = heights - heights.min(axis=0) + heights.min(axis=0).mean()
        support = np.where(slowness < 1, heights, np.inf).min(axis=1)
        held = support[np.isfinite(support)]  # their median, since a heel may dig into the floor
        found, climbs = np.full(len(motion), np.median(held) if len(held) else heights.min()), False
    else:
        found, climbs = _floor(heights, slowness < 1, body.scale)
    level = found if floor is None else np.full(len(motion), floor)
    lowness = (
        np.zeros_like(heights)
        if climbs
        else (heights - level[:, None]) / (LOW * body.scale * (2 if in_place and body.legs[0].paw else 1))
    )
    contacts = np.stack([_hysteresis(score) for score in np.maximum(slowness, lowness).T], axis=1)
    return Footing(contacts, level, climbs)


def _floor(heights: Array, slow: Array, scale: float) -> tuple[Array, bool]:
    lowest = heights.min(axis=1)
    support = np.where(slow & (heights < lowest[:, None] + 0.02 * scale), heights, np.inf).min(axis=1)
    held = np.isfinite(support)
    if not held.any():
        return np.full(len(heights), lowest.min()), False
    base = np.percentile(support[held], 10)
    if (support[held] > base + CLIMB * scale).sum() > 0.25 * RATE:
        return np.full(len(heights), base), True
    frames = np.flatnonzero(held & (support <= base + CLIMB * scale))
    return smooth(np.interp(np.arange(len(heights)), frames, support[frames]), 0.3 * RATE), False


def _hysteresis(score: Array) -> Array:
    """True through each stretch under 1.7 that dips under 1, with one-frame gaps closed."""
    contact = np.zeros(len(score), bool)
    for first, last in runs(score < 1.7):
        contact[first:last] = score[first:last].min() < 1
    contact[1:-1] |= contact[:-2] & contact[2:]
    return contact
