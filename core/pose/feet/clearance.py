"""How far to raise a swinging foot, so that no part of its sole meets the ground or an edge."""

import numpy as np

from ...arrays import Array, Z, distance_to_mask, envelope, runs, smooth, smoothstep, to_xy, to_xyz
from ...motion import quat
from ..performance import Performance
from .foot import FootTrack

# Metres, for a body of adult size.
CLEARANCE = 0.012  # under a sole in the middle of a captured swing
STEP_HEIGHT = 0.045  # and of one that the motion did not have
SKIMMING = 0.009  # and at least, as soon as it is UNDER_SWING from either of its plants
UNDER_SWING = 0.03
EDGE_CLEARANCE = 0.03  # in front of and behind the edge of a tread
FULL_SWING = 0.5  # a second: a slower foot needs less clearance, and one at rest none
LIFT_SPEED = 0.3  # a second, at which a foot gains its clearance
# Seconds.
QUICKEST_LIFT = 0.06
LIFT_SMOOTHING = 0.04
LONGEST_SWING = 1.5  # a foot that is up for longer is taking no step
HOVER_SMOOTHING = 0.1


def clear_captured_swings(performance: Performance, foot: FootTrack, contact: Array) -> Array:
    """The lift on each frame, as one low arch through each swing, which leaves the capture's shape to it."""
    count, fps, arc = len(contact), performance.fps, np.zeros(len(contact))
    scale, places, away = performance.body.scale, to_xy(foot.balls), np.full(count, np.inf)
    for first, end in runs(~contact):
        phase = np.linspace(0 if first else 0.5, 1 if end < count else 0.5, end - first + 2)[1:-1]
        arc[first:end] = np.sin(np.pi * phase)
        plants = [row for row in (first - 1, end) if 0 <= row < count]
        away[first:end] = np.abs(places[first:end, None] - places[plants]).min(axis=1, initial=np.inf)
    clearance = scale * np.maximum(CLEARANCE * arc, SKIMMING * smoothstep(away / (UNDER_SWING * scale)))
    lift, swinging = np.zeros(count), foot[~contact]
    depth = measure_depth(performance, swinging, find_sole(swinging), arc[~contact])
    lift[~contact] = np.maximum(depth + clearance[~contact], 0)
    for first, end in runs(~contact):
        need = lift[first:end]
        if end - first >= LONGEST_SWING * fps:
            lift[first:end] = envelope(need, HOVER_SMOOTHING * fps)
        elif need.any():
            padded = np.r_[need[0] * (first == 0), need, need[-1] * (end == count)]
            lift[first:end] = _arch_over(padded, LIFT_SMOOTHING * fps)[1:-1]
    return lift


def clear_made_swings(
    performance: Performance,
    foot: FootTrack,
    fixed: Array,
    was_down: Array,
    least: float = 0.0,
    sunk: Array | float = 0.0,
) -> Array:
    """The lift on each frame, which keeps a sole up for as long as it travels, right up to the `fixed` rows.

    It clears the ground by `least`, and by a step's height where it `was_down` in the motion that it came from. The
    ground counts as lower by `sunk`.
    """
    fps, scale, sole = performance.fps, performance.body.scale, find_sole(foot)
    height = least + (STEP_HEIGHT - least) * envelope((was_down & ~fixed) * 1.0, QUICKEST_LIFT * fps)
    moving = smoothstep(np.abs(np.gradient(to_xy(sole), axis=0)).min(axis=1) * fps / (FULL_SWING * scale))
    free = smoothstep(distance_to_mask(fixed) / (np.maximum(height / LIFT_SPEED, QUICKEST_LIFT) * fps))
    depth = np.full(len(fixed), -np.inf)
    depth[~fixed] = measure_depth(performance, foot[~fixed], sole[~fixed], (moving * free)[~fixed])
    lift = envelope(np.maximum(depth - sunk + height * scale * moving, 0), LIFT_SMOOTHING * fps) * free
    # A foot that is still quick just before it lands has had no time to rise, and skims.
    return np.maximum(lift, np.maximum(depth - sunk + CLEARANCE * scale, 0) * moving) if least else lift


def measure_depth(performance: Performance, foot: FootTrack, sole: Array, wariness: Array | float) -> Array:
    """How far the (frames, points, 3) sole is under the ground; negative if it is above.

    `wariness` is the share of its clearance that each frame keeps from an edge before or behind it.
    """
    ground, probes = performance.ground, to_xyz(to_xy(sole), foot.floor[:, None])
    heights = ground.heights(probes)
    if ground.probe is not None:
        margin = to_xyz(foot.travel * EDGE_CLEARANCE * performance.body.scale * wariness)[:, None]
        heights = np.max([heights, ground.heights(probes + margin), ground.heights(probes - margin)], axis=0)
    return (heights - sole[..., 2]).max(axis=1)


def find_sole(foot: FootTrack) -> Array:
    """(frames, points, 3): the points of a foot that may meet the ground."""
    leg = foot.leg
    if leg.paw:
        return np.stack([foot.soles[:, 1], foot.ankle], axis=1)
    heel, pad = foot.soles[:, 0], foot.balls - quat.rotate(foot.toe, leg.ball_height * Z)
    return np.stack([heel, (heel + pad) / 2, pad, foot.balls + quat.rotate(foot.toe, leg.tip - leg.ball)], axis=1)


def _arch_over(need: Array, sigma: float) -> Array:
    """A rounded arch over `need`, with the same ends."""
    frames, hull = np.arange(len(need)), [0]
    while hull[-1] < len(need) - 1:
        here = hull[-1]
        hull.append(here + 1 + int(np.argmax((need[here + 1 :] - need[here]) / (frames[here + 1 :] - here))))
    arch = np.interp(frames, hull, need[hull])
    rounded = smooth(arch, sigma, keep_slope=True)
    return np.maximum(rounded * (arch.max() / max(rounded.max(), 1e-9)), need)
