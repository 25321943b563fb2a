"""Repairs to a clip: glitches smoothed away, loops unrolled, and travel given back to clips made in place."""

import numpy as np

from ..arrays import Array, dot, envelope, norm, smooth, to_xy, to_xyz, unit, windows, wrap
from ..body import stance
from ..body.anatomy import pair
from ..body.body import Body
from ..motion import quat
from ..motion.skeleton import Motion
from .frames import RATE

GLITCH = 14.0  # m/s^2 of acceleration that reverses within one frame, which no hand does
FOOT_GLITCH = 2 * GLITCH
BRISK = 1.5  # m/s: over this pace, both limits grow with it
GLITCH_SIGMAS = (0.8, 1.2, 1.8)  # frames: ever wider smoothing, while glitches remain
FEWEST_GLITCH_FRAMES = 5

FEWEST_CYCLE_FRAMES = 8
LEAST_CHANGE = 1.5e-3  # metres a frame, so that a stand can loop too
# Of the usual change from frame to frame: how near the first pose the last must be, or the one that would follow it.
LAST_POSE_GAP = 0.35
NEXT_POSE_GAP = 0.5
LOOP_SECONDS = 3.5  # a loop is repeated to at least this long, and to LOOP_CYCLES
LOOP_CYCLES = 3
LONG_LOOP_SECONDS = 6  # a longer one is played only twice

# Clips made in place. Lengths and speeds are for a body of adult size.
IN_PLACE = 0.25  # metres that the hips stray, at most
FLOOR_PERCENTILE = 10  # of the lowest sole's height
DOWN = 0.025  # metres above that
SLIP_PERCENTILE = 70
LEAST_SLIP = 0.15  # m/s: feet that slip less are standing
FACING_SMOOTHING = 0.5  # seconds
SLIP_SMOOTHING = 0.3
STRAIGHT = 0.3  # radians that a loop may turn and still be given one steady velocity


def without_glitches(body: Body, motion: Motion) -> Motion:
    """Smooths around each leap that a marker error made, and leaves all other frames as they are."""
    if len(motion) < FEWEST_GLITCH_FRAMES:
        return motion
    arms = [joint for top in pair(body.roles, "upper_arm") for joint in body.skeleton.branch(top)]
    feet = [joint for leg in body.legs for joint in body.skeleton.branch(leg.knee)]
    in_foot = np.isin(body.landmarks, feet)
    in_arm = np.isin(body.landmarks, arms) & ~in_foot
    limits = np.where(in_foot, FOOT_GLITCH, GLITCH)
    hips = body.hips(motion.positions)
    rotations = quat.continuous(motion.rotations)
    for sigma in GLITCH_SIGMAS:
        pace = np.median(norm(np.diff(hips, axis=0))) * RATE
        leaps = _leaps(motion.positions[:, body.landmarks], limits * max(body.scale, pace / BRISK))
        if not leaps.any():
            break
        body_weight = envelope(leaps[:, ~in_arm].any(axis=1).astype(float), sigma)
        arm_weight = envelope(leaps.any(axis=1).astype(float), sigma)
        weights = np.where(np.isin(np.arange(len(body.skeleton)), arms), arm_weight[:, None], body_weight[:, None])
        rotations = unit(rotations + (smooth(rotations, sigma, keep_slope=True) - rotations) * weights[..., None])
        hips = hips + (smooth(hips, sigma, keep_slope=True) - hips) * body_weight[:, None]
        motion = body.pose(rotations, hips)
    return motion


def _leaps(points: Array, limits: Array) -> Array:
    """Per frame and point: whether an acceleration over its limit reverses in the next frame."""
    acceleration = np.diff(points, 2, axis=0) * RATE**2
    return np.pad(-dot(acceleration[1:], acceleration[:-1]) > limits**2, [(1, 2), (0, 0)])


def loop_period(body: Body, motion: Motion) -> int | None:
    """Frames in a cycle, if the clip ends where it starts or one frame short of it."""
    poses = motion.positions[:, body.landmarks] - to_xyz(to_xy(body.hips(motion.positions)))[:, None]
    if len(poses) < FEWEST_CYCLE_FRAMES:
        return None
    usual = max(np.median(norm(np.diff(poses, axis=0)).mean(axis=1)), LEAST_CHANGE * body.scale)
    if norm(poses[-1] - poses[0]).mean() < LAST_POSE_GAP * usual:
        return len(poses) - 1
    next_pose = 2 * poses[-1] - poses[-2]
    return len(poses) if norm(next_pose - poses[0]).mean() < NEXT_POSE_GAP * usual else None


def unrolled(body: Body, motion: Motion, period: int) -> tuple[Motion, Array]:
    """The loop repeated, and the frame of `motion` that each frame is."""
    hips = to_xy(body.hips(motion.positions))
    travel = (hips[period] if period < len(hips) else 2 * hips[-1] - hips[-2]) - hips[0]
    cycles = 2 if period > LONG_LOOP_SECONDS * RATE else max(LOOP_CYCLES, int(np.ceil(LOOP_SECONDS * RATE / period)))
    cycle, frames = np.divmod(np.arange(cycles * period + 1), period)
    return motion[frames].moved(to_xyz(cycle * travel)), frames


def with_travel(body: Body, motion: Motion) -> Motion | None:
    """For a clip made in place, the clip moving so that its lowest feet stand still. None for any other."""
    hips = to_xy(body.hips(motion.positions))
    if len(motion) < FEWEST_CYCLE_FRAMES or np.abs(hips - hips.mean()).max() > IN_PLACE * body.scale:
        return None
    headings = np.unwrap(stance.headings(motion.positions, body.roles))
    facing = np.exp(1j * smooth(headings, FACING_SMOOTHING * RATE))[1:]
    slips, down = _lowest_sole(body, motion)
    # A median, because a swinging foot is sometimes the lowest.
    steady = _running_median((slips / facing)[down], RATE // 2)
    if np.percentile(np.abs(steady), SLIP_PERCENTILE) * RATE < LEAST_SLIP * body.scale:
        return None
    frames = np.arange(len(slips))
    moves = -smooth(np.interp(frames, frames[down], steady), SLIP_SMOOTHING * RATE) * facing
    if loop_period(body, motion) and np.abs(wrap(np.angle(facing / facing[0]))).max() < STRAIGHT:
        moves = np.full(len(moves), moves.mean())
    return motion.moved(to_xyz(np.r_[0, np.cumsum(moves)]))


def _lowest_sole(body: Body, motion: Motion) -> tuple[Array, Array]:
    """From each frame to the next: the lowest sole's complex move, and whether it is on the floor."""
    soles = body.soles(motion).reshape(len(motion), -1, 3)
    heights = np.maximum(soles[1:, :, 2], soles[:-1, :, 2])
    if body.legs[0].paw:
        heights = heights - heights.min(axis=0)
    moves = np.diff(to_xy(soles), axis=0)[np.arange(len(heights)), heights.argmin(axis=1)]
    lowest = heights.min(axis=1)
    return moves, lowest < np.percentile(lowest, FLOOR_PERCENTILE) + DOWN * body.scale


def _running_median(values: Array, reach: int) -> Array:
    """Of complex values, each part by itself."""
    around = windows(np.pad(values, reach, "reflect"), reach)[reach:-reach]
    return np.median(around.real, axis=1) + 1j * np.median(around.imag, axis=1)
