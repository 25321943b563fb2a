"""Fits curves that an animator can pull: few keys, at true values, with smooth handles that are flat at extremes.

Handles reach a third of the way to the next key, which makes a Bezier curve a cubic Hermite spline in time.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..arrays import Array, derivative, norm, runs, smooth
from ..work import Progress, Work

NEAREST_EXTREMES = 3  # frames between keys that are there only for being extremes
SHORTEST_HOLD = 2  # frames
STILLEST_SMOOTHING = 2  # frames
LEVEL = 1e-6  # values that differ by no more are the same
SWEEPS = 4  # of the solver for the slopes
SLOPE_PRIOR = 1e-3  # the weight that the motion's own slope has at a key, beside the frames around it
APART = 3  # keys between those that are tried without at one time, so that the tries hardly touch each other


class Spline(NamedTuple):
    times: Array  # (keys,)
    values: Array  # (keys, channels)
    slopes: Array  # likewise, by the frame

    def at(self, times: Array) -> Array:
        """Evaluates the spline at these times, in frames. It is held beyond its ends."""
        if len(self.times) == 1:
            return np.repeat(self.values, len(times), axis=0)
        span, rise, leaving, arriving = _evaluate_basis(self.times, times)
        start, end = self.values[span], self.values[span + 1]
        return start + rise * (end - start) + leaving * self.slopes[span] + arriving * self.slopes[span + 1]


def _evaluate_basis(keys: Array, times: Array) -> tuple[Array, Array, Array, Array]:
    """The span that each time is in, and as columns the weights of that span's rise and of its two slopes."""
    span = np.clip(np.searchsorted(keys, times, "right") - 1, 0, len(keys) - 2)
    length = (keys[span + 1] - keys[span])[:, None]
    share = np.clip((times - keys[span])[:, None] / length, 0, 1)
    rest = 1 - share
    return span, share * share * (3 - 2 * share), length * share * rest * rest, -length * share * share * rest


def find_key_frames(values: Array, least: Array) -> Array:
    """Finds where an animator would key (frames, n) `values`: at both ends of a hold, and at the extremes.

    A swing counts if it is larger than its channel's `least`. Of extremes that come together, the largest has the key.
    """
    chosen = np.zeros(len(values), bool)
    near = chosen.copy()

    def choose(frame: int) -> None:
        chosen[frame] = True
        near[max(frame - NEAREST_EXTREMES + 1, 0) : frame + NEAREST_EXTREMES] = True

    choose(0)
    choose(len(values) - 1)
    for first, last in runs((np.abs(np.diff(values, axis=0)) <= LEVEL).all(axis=1)):
        if last - first >= SHORTEST_HOLD:
            choose(first)
            choose(last)
            near[first:last] = True
    extremes = [extreme for column in (values / least).T for extreme in _find_extremes(column)]
    for _, frame in sorted(extremes, reverse=True):
        if not near[frame]:
            choose(frame)
    return np.flatnonzero(chosen)


def flatten_holds(values: Array, resting: Array, measure_error: Callable[[Array], Array]) -> Array:
    """Makes each run of `resting` frames quite still around its stillest frame, as far as the error allows."""
    speeds, held, stillest = smooth(norm(derivative(values, 1)), STILLEST_SMOOTHING), values.copy(), []
    for first, last in runs(resting):
        stillest.append(first + speeds[first:last].argmin())
        held[first:last] = values[stillest[-1]]
    allowed = np.zeros(len(values), bool)
    for first, last in runs(resting & (measure_error(held) <= 1)):
        allowed[first:last] = any(first <= frame < last for frame in stillest)
    return np.where(allowed[:, None], held, values)


def _find_extremes(values: Array) -> list[tuple[float, int]]:
    """The swing into each peak and trough, and its frame, leaving out swings of less than one."""
    turns = np.r_[0, np.flatnonzero(np.diff(np.diff(values) > 0)) + 1, len(values) - 1]
    found: list[tuple[float, int]] = []
    low = high = (float(values[0]), 0)
    rising = None
    for here in zip(values[turns].tolist(), turns.tolist(), strict=True):
        low, high = min(low, here), max(high, here)
        if rising is not False and high[0] - here[0] > 1:
            found.append((high[0] - low[0], high[1]))
            rising, low = False, here
        elif rising is not True and here[0] - low[0] > 1:
            found.append((high[0] - low[0], low[1]))
            rising, high = True, here
    return found


def fit(
    values: Array, seeds: Array, measure_error: Callable[[Array], Array], coupled: Array | None = None
) -> Work[Spline]:
    """Fits a spline to (frames, n) `values`, with keys on the frames `seeds`, the two ends, and where else it must.

    `measure_error` judges the spline's values, and gives each frame's error as a share of what is allowed there.
    On `coupled` frames a handle is flat only beside a hold, since channels must work together there.
    """
    frames = np.arange(len(values))
    fixed = np.isin(frames, seeds) | (frames == 0) | (frames == frames[-1])
    loose = np.ones(len(values), bool) if coupled is None else ~coupled
    own = derivative(values, 1)

    def try_keys(keyed: Array) -> tuple[Spline, Array]:
        spline = _fit_slopes(values, own, np.flatnonzero(keyed), loose)
        return spline, np.where(keyed, 0, measure_error(spline.at(frames)))

    def worst_around(spline: Spline, errors: Array, at: Array) -> Array:
        return np.maximum.reduceat(errors, spline.times)[np.searchsorted(spline.times, at, "right") - 1]

    def refine(keyed: Array) -> Work[Spline]:
        """Adds keys to `keyed` at the worst frames, until every error is within what is allowed."""
        spline, errors = try_keys(keyed)
        while errors.max() > 1:
            keyed |= (errors > 1) & (errors == worst_around(spline, errors, frames))
            spline, errors = try_keys(keyed)
            yield Progress("Choosing keys", 0)
        return spline

    keyed = fixed.copy()
    keys = (yield from refine(keyed)).times
    for count in (1, 2):  # a key may be spare, or two may give way to one between them
        for phase in range(APART):
            firsts, lasts = keys[: len(keys) + 1 - count], keys[count - 1 :]
            spare = keyed & ~fixed
            free = spare[firsts] & spare[lasts] & (np.arange(len(firsts)) % APART == phase)
            firsts, lasts = firsts[free], lasts[free]
            if not len(firsts):
                continue
            middles, trial = (firsts + lasts) // 2, keyed.copy()
            trial[firsts] = trial[lasts] = False
            trial[middles] = count == 2
            spline, errors = try_keys(trial)
            good = np.maximum(*(worst_around(spline, errors, at) for at in (middles - 1, middles))) <= 1
            keyed[firsts[good]] = keyed[lasts[good]] = False
            keyed[middles[good]] = count == 2
        keys = np.flatnonzero(keyed)
    return (yield from refine(keyed))


def _fit_slopes(values: Array, own: Array, keys: Array, loose: Array) -> Spline:
    """The spline through these keys whose slopes come nearest to the frames between them, by least squares."""
    held = values[keys]
    if len(keys) == 1:
        return Spline(keys, held, own[keys])
    rises = np.diff(held, axis=0)
    rises[np.abs(rises) <= LEVEL] = 0
    before, after = np.r_[rises[:1], rises], np.r_[rises, rises[-1:]]
    flat = (before * after == 0) | ((before * after < 0) & loose[keys, None])

    span, rise, leaving, arriving = _evaluate_basis(keys, np.arange(len(values)))
    missing = values - held[span] - rise * rises[span]

    def by_span(terms: Array) -> Array:
        return np.add.reduceat(terms, keys[:-1], axis=0)

    weight, pull = np.full((len(keys), 1), SLOPE_PRIOR), SLOPE_PRIOR * own[keys]
    weight[:-1] += by_span(leaving * leaving)
    weight[1:] += by_span(arriving * arriving)
    pull[:-1] += by_span(leaving * missing)
    pull[1:] += by_span(arriving * missing)
    coupling, ease = by_span(leaving * arriving), ~flat / weight
    slopes = own[keys] * ~flat
    closes = np.abs(values[-1] - values[0]).max() <= LEVEL  # a loop must leave its end as it arrives there
    for sweep in range(2 * SWEEPS):  # Gauss-Seidel, on every other key in turn
        left = pull.copy()
        left[:-1] -= coupling * slopes[1:]
        left[1:] -= coupling * slopes[:-1]
        slopes[sweep % 2 :: 2] = (left * ease)[sweep % 2 :: 2]
        if closes:
            slopes[[0, -1]] = (own[0] + own[-1]) / 2 * ~(flat[0] | flat[-1])
    return Spline(keys, held, slopes)
