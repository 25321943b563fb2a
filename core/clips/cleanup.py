"""Repairs to a clip: glitches smoothed away, loops unrolled, and travel given back to clips made in place."""

import numpy as np

from ..arrays import Array, dot, envelope, norm, smooth, to_xy, to_xyz, unit, windows, wrap
from ..body import stance
from ..body.anatomy import pair
from ..body.body import Body
from ..motion import quat
from ..motion.skeleton import Motion
from .frames import RATE

GLITCH = 14.0  # m/s^2 of acceleration that reverses within one frame, which no hand does; feet may do twice that
LOOP_SECONDS = 3.5  # a loop is repeated to at least this long, and to three cycles
LONG_LOOP_SECONDS = 6


def without_glitches(body: Body, motion: Motion) -> Motion:
    """Smooths around each leap that a marker error made, and leaves all other frames as they are."""
    arms = [joint for top in pair(body.roles, "upper_arm") for joint in body.skeleton.branch(top)]
    feet = [joint for leg in body.legs for joint in body.skeleton.branch(leg.knee)]
    in_arm = np.isin(body.landmarks, arms) & ~np.isin(body.landmarks, feet)
    hips, rotations = body.hips(motion.positions), quat.continuous(motion.rotations)
    limit = GLITCH * np.where(np.isin(body.landmarks, feet), 2, 1)
    for sigma in (0.8, 1.2, 1.8) if len(motion) > 4 else ():
        push = np.diff(motion.positions[:, body.landmarks], 2, axis=0) * RATE**2
        pace = np.median(norm(np.diff(hips, axis=0))) * RATE
        leaps = np.pad(-dot(push[1:], push[:-1]) > (limit * max(body.scale, pace / 1.5)) ** 2, [(1, 2), (0, 0)])
        if not leaps.any():
            break
        whole, near = (envelope(flags.any(axis=1) * 1.0, sigma) for flags in (leaps[:, ~in_arm], leaps))
        weights = np.where(np.isin(np.arange(len(body.skeleton)), arms), near[:, None], whole[:, None])
        rotations = unit(rotations + (smooth(rotations, sigma, keep_slope=True) - rotations) * weights[..., None])
        hips = hips + (smooth(hips, sigma, keep_slope=True) - hips) * whole[:, None]
        motion = body.pose(rotations, hips)
    return motion


def loop_period(body: Body, motion: Motion) -> int | None:
    """Frames in a cycle, if the clip ends where it starts or one frame short of it."""
    poses = motion.positions[:, body.landmarks] - to_xyz(to_xy(body.hips(motion.positions)))[:, None]
    if len(poses) < 8:
        return None
    usual = max(np.median(norm(np.diff(poses, axis=0)).mean(axis=1)), 1.5e-3 * body.scale)
    if norm(poses[-1] - poses[0]).mean() < 0.35 * usual:
        return len(poses) - 1
    return len(poses) if norm(2 * poses[-1] - poses[-2] - poses[0]).mean() < 0.5 * usual else None


def unrolled(body: Body, motion: Motion, period: int) -> tuple[Motion, Array]:
    """The loop repeated, and the frame of `motion` that each frame is."""
    hips = to_xy(body.hips(motion.positions))
    travel = (hips[period] if period < len(hips) else 2 * hips[-1] - hips[-2]) - hips[0]
    cycles = 2 if period > LONG_LOOP_SECONDS * RATE else max(3, int(np.ceil(LOOP_SECONDS * RATE / period)))
    cycle, frames = np.divmod(np.arange(cycles * period + 1), period)
    return motion[frames].moved(to_xyz(cycle * travel)), frames


def with_travel(body: Body, motion: Motion) -> Motion | None:
    """For a clip made in place, the clip moving so that its lowest feet stand still. None for any other."""
    hips = to_xy(body.hips(motion.positions))
    if len(motion) < 8 or np.abs(hips - hips.mean()).max() > 0.25 * body.scale:
        return None
    soles = body.soles(motion).reshape(len(motion), -1, 3)
    heights = np.maximum(soles[1:, :, 2], soles[:-1, :, 2])
    if body.legs[0].paw:
        heights = heights - heights.min(axis=0)
    frames, lowest = np.arange(len(heights)), heights.argmin(axis=1)
    down = heights[frames, lowest] < np.percentile(heights[frames, lowest], 10) + 0.025 * body.scale
    facing = np.exp(1j * smooth(np.unwrap(stance.headings(motion.positions, body.roles)), 0.5 * RATE))[1:]
    slips = (np.diff(to_xy(soles), axis=0)[frames, lowest] / facing)[down]
    # A median, because a swinging foot is sometimes the lowest.
    around = windows(np.pad(slips, RATE // 2, "reflect"), RATE // 2)[RATE // 2 : -(RATE // 2)]
    steady = np.median(around.real, axis=1) + 1j * np.median(around.imag, axis=1)
    if np.percentile(np.abs(steady), 70) * RATE < 0.15 * body.scale:
        return None
    moves = -smooth(np.interp(frames, frames[down], steady), 0.3 * RATE) * facing
    if loop_period(body, motion) and np.abs(wrap(np.angle(facing / facing[0]))).max() < 0.3:
        moves = np.full(len(moves), moves.mean())
    return motion.moved(to_xyz(np.r_[0, np.cumsum(moves)]))
