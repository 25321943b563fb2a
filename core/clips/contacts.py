"""Finds when each foot bears weight, and the floor that it stands on.

A foot is down while it is slow and low. How slow and low depends on how still the clip's standing feet are: hardly at
all, in one from video or keyed by hand. Whatever its feet do, a walker is always on one of them.
"""

from dataclasses import dataclass

import numpy as np

from ..arrays import TINY, Array, derivative, norm, runs, sliding_windows, smooth, to_xy
from ..body.body import Body
from ..motion.skeleton import Motion
from .frames import RATE

# Lengths and speeds are for a body of adult size.
STILL = 0.11  # m/s: a sole this slow under a standing body is planted
LOW = 0.035  # m above the floor, likewise
RELEASE = 1.7  # times either, at which a planted sole lets go
PACE_SHARE = 0.18  # of the body's pace, which is added to STILL
FAST_PACE = 0.5  # m/s: a fast body's pace counts as this,
FAST_PACE_SHARE = 0.6  # plus this share of it
IN_PLACE_SHARE = 0.38  # of the body's pace: a sole this slow is planted, in a clip made in place
IN_PLACE_PAW_LOW = 2 * LOW
TOUCH = 2  # frames on either side of its lowest that a paw which never keeps still is down; any more would overreach
SMOOTHING = 0.3  # seconds, for the pace and the floor

# Standing feet that do not keep still.
NOISE_PERCENTILE = 70  # of the speeds of the stillest foot on the floor
NOISE_MARGIN = 1.6  # times that speed, under which a sole is planted
NOISE_SECONDS = 1.5  # of feet on the floor, from which to tell: a briefer slide is meant
MOST_NOISE = 0.7  # m/s that the limit may come to,
MOST_NOISE_SHARE = 3.0  # plus this share of the body's pace
UPRIGHT = 0.6  # of the hips' standing height
SCATTER_MARGIN = 3.0  # times the usual distance of those soles from the floor, likewise
SWING = 0.12  # m that a foot gains on the hips, in a step
SWING_SHARE = 0.25  # of the time that each foot spends so, in a gait

# The floor.
SUPPORT = 0.02  # m above the lowest sole, within which a slow one shows where the floor is
FLOOR_PERCENTILE = 10  # of those soles' heights
DOWN = 0.025  # m above its lowest of late, within which the lowest sole is on the floor
RECENT_SECONDS = 0.6  # seconds either way, which is longer than half of a flight
CLIMB = 0.16  # m between footholds that no uneven studio floor explains
CLIMB_SECONDS = 0.25  # spent on such footholds
TILT = 0.12  # m a metre, or about 7 degrees: the most that a floor is taken to be askew
SINKING = 0.05  # m/s, likewise for one that rises or sinks
OFF_TILT = 0.05  # m from such a floor, within which nearly all footholds are
NEARLY_ALL = 90  # percent

# Moments with no foot down.
ARC = 0.002  # m by which the hips are higher than around them, in a flight
RUNNING = 2.2  # m/s: over this pace, each is a flight
STIFF_LIFT = 0.15  # m above the floor that a walker's straight legs may lift both feet
WALKING = 0.3  # m/s
SLOW_SWING = 0.65  # seconds: legs that take longer over each step are walking, whatever the hips do


@dataclass(frozen=True, eq=False)
class FootContacts:
    contacts: Array  # (frames, legs) bool
    floor: Array  # (frames,) height under the body
    climbs: bool


def find_contacts(
    body: Body, motion: Motion, floor: float | None = None, in_place: bool = False, loops: bool = False
) -> FootContacts:
    """Each foot's contacts and the floor's height on each frame. `floor` overrides the height that is worked out.

    A clip made `in_place` has had its travel guessed. A clip that `loops` has no noise, so unless it is a gait its feet
    slide because they are meant to.
    """
    soles, hips = body.soles(motion), body.hips(motion.positions)
    heights = soles[..., 2].min(axis=2)
    if in_place:  # keyed by hand, its feet agree only roughly on the pace and on the floor
        heights = heights - heights.min(axis=0) + heights.min(axis=0).mean()
    pace = smooth(np.abs(derivative(to_xy(hips), RATE)), SMOOTHING * RATE)
    still = _find_speed_threshold(body, pace, in_place)
    score = _measure_sole_speeds(soles) / still[:, None]
    swings = _find_swings(body, soles, hips)
    is_upright = bool(np.median(find_upright_frames(body, motion)))
    is_gait = swings.mean(axis=0).min() > SWING_SHARE
    noise = _measure_contact_noise(body, score, heights, swings) if is_upright and (is_gait or not loops) else 1.0
    if np.median(noise * still - MOST_NOISE_SHARE * pace) > MOST_NOISE * body.scale:
        noise = 1.0  # such feet do not stand at all
    score = np.where(swings, score, score / noise)
    if in_place:
        support = _find_support_heights(heights, score < 1)  # whose median is the floor, since a heel may dig in
        level, climbs = np.full(len(motion), np.median(support) if len(support) else heights.min()), False
    else:
        level, climbs = _find_floor(heights, score < 1, hips, body.scale)
    if floor is not None:
        level = np.full(len(motion), floor)
    if climbs:
        return FootContacts(_apply_hysteresis(score), level, climbs)
    heights = heights - level[:, None]
    low = (IN_PLACE_PAW_LOW if in_place and body.legs[0].paw else LOW) * body.scale
    if noise > 1 and len(support := _find_support_heights(heights, score < 1)):
        low = max(low, SCATTER_MARGIN * float(np.median(np.abs(support))))
    contacts = _apply_hysteresis(np.maximum(score, heights / low))
    if is_upright and not body.legs[0].paw:
        lengths = [last - first for leg in swings.T for first, last in runs(leg)]
        is_slow = bool(loops and lengths and np.median(lengths) > SLOW_SWING * RATE)
        contacts = _fill_support_gaps(body, contacts, np.where(swings, np.inf, heights), hips, pace, is_slow)
    elif in_place and is_gait and body.legs[0].paw:
        contacts = _add_missing_paw_contacts(contacts, heights, ~swings & (heights < low))
    return FootContacts(contacts, level, climbs)


def find_upright_frames(body: Body, motion: Motion) -> Array:
    """Per frame: whether the hips are so far above the feet that nothing else can bear the body."""
    return body.hips(motion.positions)[:, 2] - body.soles(motion)[..., 2].min(axis=(1, 2)) > UPRIGHT * body.hip_height


def track_lowest_sole(body: Body, motion: Motion) -> tuple[Array, Array]:
    """The lowest sole's complex move from each frame to the next, and whether it is on the floor."""
    soles = body.soles(motion).reshape(len(motion), -1, 3)
    heights = np.maximum(soles[1:, :, 2], soles[:-1, :, 2])
    if body.legs[0].paw:
        heights = heights - heights.min(axis=0)
    moves = np.diff(to_xy(soles), axis=0)[np.arange(len(heights)), heights.argmin(axis=1)]
    lowest = heights.min(axis=1)
    floor = np.maximum(_find_lower_envelope(lowest), np.percentile(lowest, FLOOR_PERCENTILE))
    return moves, lowest < floor + DOWN * body.scale


def _find_lower_envelope(heights: Array) -> Array:
    """The heights with their brief rises cut off. It follows a slope."""
    reach = round(RECENT_SECONDS * RATE)
    return sliding_windows(sliding_windows(heights, reach).min(axis=-1), reach).max(axis=-1)


def _measure_sole_speeds(soles: Array) -> Array:
    """(frames, legs) m/s of the slower of heel and ball."""
    moves = norm(np.diff(soles, axis=0)).min(axis=2) * RATE
    return np.sqrt(np.r_[moves[:1], moves] * np.r_[moves, moves[-1:]])


def _find_speed_threshold(body: Body, pace: Array, in_place: bool) -> Array:
    """The m/s under which a sole is planted. Feet are never quite still under a fast body, least of all at 30 fps."""
    still = STILL * body.scale + PACE_SHARE * np.minimum(pace, FAST_PACE_SHARE * pace + FAST_PACE * body.scale)
    return np.maximum(still, IN_PLACE_SHARE * pace) if in_place else still


def _find_swings(body: Body, soles: Array, hips: Array) -> Array:
    """(frames, legs): whether the foot is on its way from behind the travelling hips to ahead of them."""
    travel = smooth(derivative(to_xy(hips), RATE), SMOOTHING * RATE)
    ahead = travel / np.maximum(np.abs(travel), TINY)
    gains = (derivative(to_xy(soles.mean(axis=2) - hips[:, None]), 1) * ahead.conj()[:, None]).real
    swings = np.zeros(gains.shape, bool)
    for leg, gain in enumerate(gains.T):
        for first, last in runs(gain > 0):
            swings[first:last, leg] = gain[first:last].sum() > SWING * body.scale
    return swings & (np.abs(travel) > WALKING * body.scale)[:, None]


def _measure_contact_noise(body: Body, score: Array, heights: Array, swings: Array) -> float:
    """How many times faster than in a clean capture a planted sole may move: 1 or more."""
    on_floor = ~swings & (heights < _find_lower_envelope(heights.min(axis=1))[:, None] + LOW * body.scale)
    settled = sliding_windows(on_floor, 1).all(axis=-1)  # neither landing nor lifting
    stillest = np.where(settled, score, np.inf).min(axis=1)[settled.any(axis=1)]
    if len(stillest) < NOISE_SECONDS * RATE:
        return 1.0
    return max(NOISE_MARGIN * float(np.percentile(stillest, NOISE_PERCENTILE)), 1.0)


def _find_support_heights(heights: Array, slow: Array) -> Array:
    """The height of the lowest slow sole, on each frame that has one."""
    return np.where(slow, heights, np.inf).min(axis=1)[slow.any(axis=1)]


def _find_floor(heights: Array, slow: Array, hips: Array, scale: float) -> tuple[Array, bool]:
    """The floor's height in each frame, and whether the clip climbs off it."""
    lowest = heights.min(axis=1)
    support = np.where(slow & (heights < lowest[:, None] + SUPPORT * scale), heights, np.inf).min(axis=1)
    held = np.isfinite(support)
    if not held.any():
        return np.full(len(heights), lowest.min()), False
    slope = _fit_floor_slope(support, hips, scale)
    support = support - slope
    base = np.percentile(support[held], FLOOR_PERCENTILE)
    if (support[held] > base + CLIMB * scale).sum() > CLIMB_SECONDS * RATE:
        return slope + base, True
    frames = np.flatnonzero(held & (support <= base + CLIMB * scale))
    return slope + smooth(np.interp(np.arange(len(heights)), frames, support[frames]), SMOOTHING * RATE), False


def _fit_floor_slope(support: Array, hips: Array, scale: float) -> Array:
    """Heights of the tilted or sinking floor that explains a seeming climb; zeros if there is no such, or no need.

    `support` is the height of each frame's foothold, or infinite.
    """
    held = np.isfinite(support)
    if np.ptp(support[held]) < CLIMB * scale:
        return np.zeros(len(support))
    seconds = np.arange(len(support)) / RATE
    causes = np.c_[TILT * hips[:, :2], SINKING * scale * seconds]
    causes -= causes[held].mean(axis=0)
    shares = np.linalg.lstsq(causes[held], support[held] - support[held].mean(), rcond=0.05)[0]
    slope = np.einsum("ij,j->i", causes, shares)
    off = support[held] - slope[held]
    fits = np.percentile(np.abs(off - np.median(off)), NEARLY_ALL) < OFF_TILT * scale
    return slope if fits and norm(shares) < 1 else np.zeros(len(support))


def _apply_hysteresis(scores: Array) -> Array:
    """For each leg, true through each stretch under RELEASE that dips under 1, with one-frame gaps closed."""
    contacts = np.zeros(scores.shape, bool)
    for leg, score in enumerate(scores.T):
        for first, last in runs(score < RELEASE):
            contacts[first:last, leg] = score[first:last].min() < 1
    contacts[1:-1] |= contacts[:-2] & contacts[2:]
    return contacts


def _add_missing_paw_contacts(contacts: Array, heights: Array, may_land: Array) -> Array:
    """The contacts, with a paw that is keyed at another pace than the rest landing at the lowest of each step."""
    contacts = contacts.copy()
    for leg in np.flatnonzero(~contacts.any(axis=0)):
        for first, last in runs(may_land[:, leg]):
            lowest = first + int(heights[first:last, leg].argmin())
            contacts[max(lowest - TOUCH, first) : min(lowest + TOUCH + 1, last), leg] = True
    return contacts


def _fill_support_gaps(body: Body, contacts: Array, heights: Array, hips: Array, pace: Array, is_slow: bool) -> Array:
    """The contacts, with the lower foot down wherever none was in a walk. A swinging foot's height is infinite."""
    contacts = contacts.copy()
    arc = hips[:, 2] - smooth(hips[:, 2], SMOOTHING * RATE, keep_slope=True)
    for first, last in runs(~contacts.any(axis=1)):
        lowest, speed = heights[first:last].min(axis=1), pace[first:last].mean() / body.scale
        flies = speed > RUNNING or (arc[first:last].mean() > ARC * body.scale and not is_slow)
        if speed > WALKING and not flies and lowest.max() < STIFF_LIFT * body.scale:
            contacts[np.arange(first, last), heights[first:last].argmin(axis=1)] = True
    return contacts
