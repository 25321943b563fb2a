"""Repairs to a clip: glitches smoothed away, loops unrolled, and travel made to agree with the feet."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import TINY, Array, dot, envelope, nearest_index, norm, smooth, to_xy, to_xyz, unit, wrap
from ..body import stance
from ..body.anatomy import joint_pair
from ..body.body import Body
from ..body.speeds import WALKING_PACE
from ..motion import quat
from ..motion.skeleton import Motion
from .contacts import find_contacts, find_upright_frames, track_lowest_sole
from .frames import RATE

GLITCH = 14.0  # m/s^2 of acceleration that reverses within one frame, which no hand does
FOOT_GLITCH = 2 * GLITCH
GLITCH_SIGMAS = (0.8, 1.2, 1.8)  # frames: ever wider smoothing, while glitches remain
FEWEST_GLITCH_FRAMES = 5

FEWEST_CYCLE_FRAMES = 8
LEAST_CHANGE = 1.5e-3  # metres a frame, so that a stand can loop too
# Of the usual change from frame to frame: how near the first pose the last must be, or the one that would follow it.
LAST_POSE_GAP = 0.35
NEXT_POSE_GAP = 0.5
# A short clip may be one cycle at another rate, which ends up to a frame of that rate before its start comes round.
ONE_CYCLE_SECONDS = 2.5
WIDEST_SEAM = 3.6  # frames: one at 12 fps, and the part of one that resampling leaves off
SEAM_MISFIT = 0.6  # of the clip's sharpest change of velocity, for each frame of the seam squared
SEAM_KINK = 1.5  # likewise, for each frame
IN_PLACE_LEEWAY = 2.5  # times those, since steps on the spot are all but sure to be meant as a cycle
TREAD = 0.1  # metres by which each foot passes the other, in such steps
WHOLE = 0.15  # frames: a period this near to a whole number is taken for it
LOOP_SECONDS = 3.5  # a loop is repeated to at least this long, and to LOOP_CYCLES
LOOP_CYCLES = 3
LONG_LOOP_SECONDS = 6  # a longer one is played only twice

# Clips made in place. Lengths and speeds are for a body of adult size.
IN_PLACE = 0.25  # metres that the hips stray, at most
SLIP_PERCENTILE = 70
LEAST_SLIP = 0.15  # m/s: feet that slip less are standing
FACING_SMOOTHING = 0.5  # seconds
SLIP_SMOOTHING = 0.3
STRAIGHT = 0.3  # radians that a loop may turn and still be given one steady velocity

# A clip drifts if its standing feet keep slipping by more than this, and this share of its pace.
LEAST_DRIFT = 0.04  # m/s
DRIFT_SHARE = 0.07
DRIFT_SECONDS = 1.3  # the shortest clip that can be said to: a briefer slide is meant
FEWEST_DRIFT_FRAMES = 12  # with a sole on the floor
UNEXPLAINED = 0.9  # the share of their slip that may be left without it
LOOP_SLIP = 0.12  # of a walking loop's pace, by which its feet may slip over a whole plant


def remove_glitches(body: Body, motion: Motion) -> Motion:
    """Smooths around each spike that a marker error made, and leaves all other frames as they are."""
    if len(motion) < FEWEST_GLITCH_FRAMES:
        return motion
    arms = [joint for top in joint_pair(body.roles, "upper_arm") for joint in body.skeleton.subtree(top)]
    feet = [joint for leg in body.legs for joint in body.skeleton.subtree(leg.knee)]
    in_foot = np.isin(body.landmarks, feet)
    in_arm = np.isin(body.landmarks, arms) & ~in_foot
    limits = np.where(in_foot, FOOT_GLITCH, GLITCH)
    hips = body.hips(motion.positions)
    rotations = quat.unroll(motion.rotations)
    for sigma in GLITCH_SIGMAS:
        pace = np.median(norm(np.diff(hips, axis=0))) * RATE
        spikes = _find_spikes(motion.positions[:, body.landmarks], limits * max(body.scale, pace / WALKING_PACE))
        if not spikes.any():
            break
        body_weight = envelope(spikes[:, ~in_arm].any(axis=1).astype(float), sigma)
        arm_weight = envelope(spikes.any(axis=1).astype(float), sigma)
        weights = np.where(np.isin(np.arange(len(body.skeleton)), arms), arm_weight[:, None], body_weight[:, None])
        rotations = unit(rotations + (smooth(rotations, sigma, keep_slope=True) - rotations) * weights[..., None])
        hips = hips + (smooth(hips, sigma, keep_slope=True) - hips) * body_weight[:, None]
        motion = body.pose(rotations, hips)
    return motion


def _find_spikes(points: Array, limits: Array) -> Array:
    """Per frame and point: whether an acceleration over its limit reverses in the next frame."""
    acceleration = np.diff(points, 2, axis=0) * RATE**2
    return np.pad(-dot(acceleration[1:], acceleration[:-1]) > limits**2, [(1, 2), (0, 0)])


def find_loop_period(body: Body, motion: Motion) -> float | None:
    """The frames in one cycle, if the clip ends where it starts or leads into its start. Otherwise None."""
    poses = motion.positions[:, body.landmarks] - to_xyz(to_xy(body.hips(motion.positions)))[:, None]
    if len(poses) < FEWEST_CYCLE_FRAMES:
        return None
    last = len(poses) - 1
    usual = max(np.median(norm(np.diff(poses, axis=0)).mean(axis=1)), LEAST_CHANGE * body.scale)
    if norm(poses[-1] - poses[0]).mean() < LAST_POSE_GAP * usual:
        return last
    if last < ONE_CYCLE_SECONDS * RATE:
        seam = _measure_seam(poses, usual, IN_PLACE_LEEWAY if _steps_in_place(body, motion) else 1.0)
        if seam is not None:
            return last + (round(seam) if abs(seam - round(seam)) < WHOLE else seam)
    next_pose = 2 * poses[-1] - poses[-2]
    return last + 1 if norm(next_pose - poses[0]).mean() < NEXT_POSE_GAP * usual else None


def _steps_in_place(body: Body, motion: Motion) -> bool:
    """Whether each foot gets ahead of the other, while the hips stay where they are."""
    left, right = (to_xy(motion.positions[:, leg.ankle]) for leg in body.legs[:2])
    lead = ((left - right) * np.exp(-1j * stance.measure_headings(motion.positions, body.roles))).real
    return is_in_place(body, motion) and min(lead.max(), -lead.min()) > TREAD * body.scale


def is_in_place(body: Body, motion: Motion) -> bool:
    """Whether the motion was made in place, with no root motion."""
    hips = to_xy(body.hips(motion.positions))
    return bool(np.abs(hips - hips.mean()).max() <= IN_PLACE * body.scale)


def _measure_seam(poses: Array, usual: float, leeway: float) -> float | None:
    """The frames from the last pose to the first, if the motion is as smooth across them as it is within the clip."""
    moves = np.diff(poses, axis=0)
    sharpest = norm(np.diff(moves, axis=0)).mean(axis=1).max()
    across = poses[0] - poses[-1]
    velocity = (moves[0] + moves[-1]) / 2
    frames = float(dot(across, velocity).sum() / (dot(velocity, velocity).sum() + TINY))
    if not 0 < frames < WIDEST_SEAM * np.sqrt(leeway):
        return None
    span = max(frames, 1)
    misfit = norm(across - frames * velocity).mean()
    kink = norm(moves[0] - moves[-1]).mean()
    fits = misfit < leeway * span * min(SEAM_MISFIT * sharpest * span, NEXT_POSE_GAP * usual)
    return min(frames, WIDEST_SEAM) if fits and kink < SEAM_KINK * sharpest * (frames + 1) else None


def unroll_loop(body: Body, motion: Motion, period: float) -> tuple[Motion, Array]:
    """The loop repeated, with a whole number of frames to a cycle, and the frame of `motion` that each is nearest."""
    last, count = len(motion) - 1, round(period)
    hips = to_xy(body.hips(motion.positions))
    over_seam = (period - last) * (hips[1] - hips[0] + hips[-1] - hips[-2]) / 2
    travel = hips[-1] - hips[0] + over_seam
    times = np.arange(count) * period / count
    if count != period or period > last + 1:
        closed = Motion.concatenate([motion, motion[:1].translate(to_xyz(travel))])
        between = closed.at(np.interp(times, [0, last, period], [0, last, last + 1]))
        motion = body.pose(between.rotations, body.hips(between.positions))
    cycles = 2 if count > LONG_LOOP_SECONDS * RATE else max(LOOP_CYCLES, int(np.ceil(LOOP_SECONDS * RATE / count)))
    cycle, frames = np.divmod(np.arange(cycles * count + 1), count)
    return motion[frames].translate(to_xyz(cycle * travel)), nearest_index(times, last + 1)[frames]


def add_root_motion(body: Body, motion: Motion) -> Motion | None:
    """For a clip made in place, the clip moving so that its lowest feet stand still. None for any other."""
    if len(motion) < FEWEST_CYCLE_FRAMES or not is_in_place(body, motion):
        return None
    headings = np.unwrap(stance.measure_headings(motion.positions, body.roles))
    facing = np.exp(1j * smooth(headings, FACING_SMOOTHING * RATE))[1:]
    slips, down = track_lowest_sole(body, motion)
    steady = _filter_slips((slips / facing)[down])
    if np.percentile(np.abs(steady), SLIP_PERCENTILE) * RATE < LEAST_SLIP * body.scale:
        return None
    moves = -_bridge_slips(steady, down) * facing
    if find_loop_period(body, motion) and np.abs(wrap(np.angle(facing / facing[0]))).max() < STRAIGHT:
        moves = np.full(len(moves), moves.mean())
    return motion.translate(to_xyz(np.r_[0, np.cumsum(moves)]))


def remove_drift(body: Body, motion: Motion) -> Motion:
    """A clip whose standing feet keep slipping one way, moving so that they stand still. Any other is kept."""
    slips, down = track_lowest_sole(body, motion)
    is_brief = len(motion) < DRIFT_SECONDS * RATE or down.sum() < FEWEST_DRIFT_FRAMES
    if is_brief or not find_upright_frames(body, motion).all():
        return motion
    drift = _bridge_slips(_filter_slips(slips[down]), down)
    pace = np.abs(smooth(np.diff(to_xy(body.hips(motion.positions))), SLIP_SMOOTHING * RATE))
    if np.median(np.abs(drift) - DRIFT_SHARE * pace) * RATE < LEAST_DRIFT * body.scale:
        return motion
    if np.abs(slips - drift)[down].mean() > UNEXPLAINED * np.abs(slips[down]).mean():
        return motion
    return motion.translate(to_xyz(np.r_[0, -np.cumsum(drift)]))


def match_speed_to_stride(body: Body, loop: Motion) -> Motion:
    """A walking loop, at the pace at which each foot lifts from where it landed, however unevenly it moves between."""
    pace = np.diff(to_xy(body.hips(loop.positions))).mean()
    if abs(pace) * RATE < LEAST_SLIP * body.scale:
        return loop
    contacts = find_contacts(body, loop, in_place=True, loops=True).contacts
    held = contacts[1:] & contacts[:-1]
    if not contacts.any(axis=1).all() or not held.any():
        return loop
    slip = np.diff(to_xy(body.soles(loop)).mean(axis=2), axis=0)[held].mean()
    if abs(slip) < LOOP_SLIP * abs(pace):
        return loop
    return loop.translate(to_xyz(-slip * np.arange(len(loop))))


def _filter_slips(slips: Array) -> Array:
    """The running median of complex slips, each part by itself, because a swinging foot is sometimes the lowest."""
    around = sliding_window_view(np.pad(slips, RATE // 2, "reflect"), RATE + 1)
    return np.median(around.real, axis=1) + 1j * np.median(around.imag, axis=1)


def _bridge_slips(slips: Array, down: Array) -> Array:
    """A smooth slip for every frame, from those of the frames on which a sole is `down`."""
    return smooth(np.interp(np.arange(len(down)), np.flatnonzero(down), slips), SLIP_SMOOTHING * RATE)
