"""The root's track through a gap that is too long for the denoiser to see both ends of."""

import numpy as np

from ...arrays import TINY, Array, norm, smooth, smoothstep, to_xy, to_xyz, wrap
from ...body.speeds import UNDER_WAY
from ...clips.frames import RATE, ROOT_SMOOTHING
from ...library.library import MotionLibrary
from ...motion.skeleton import Motion
from .pose_code import ReferenceTrack, WorldPoses
from .windows import CONTEXT

# For a body of adult size.
EASY_PACE = 0.9  # m/s. Nobody walks much slower, so time that is left over is spent standing
ACCELERATION = 3.0  # m/s^2
SHIFT = 0.15  # metres that need no step
FEW_STEPS = 0.8  # metres that are not worth turning round for
CARRY = 0.5 * RATE  # frames for which the velocity at each end is kept
TURN = RATE  # frames in which the body comes to face the way that it goes
TURN_LEAD = 12  # of them, that it may take on the spot
MOST_COMPARED = 20_000  # frames
ALIKE = 15  # of them
SAME_BEARING = np.radians(40)


def plan_gap_track(library: MotionLibrary, motion: Motion, placed: Array, gap: int, end: int) -> ReferenceTrack:
    """Plans a track for every frame, though only good around the gap from `gap` to `end`. It reads `placed` hips."""
    frames, rows = np.arange(len(placed)), np.flatnonzero(placed)
    poses, scale = WorldPoses.of(library.body, motion[rows]), library.body.scale
    hips = to_xy(library.body.hips(motion.positions))
    places = np.interp(frames, rows, hips[rows])
    headings = np.interp(frames, rows, poses.facing)
    if not placed[gap] and abs(hips[end] - hips[gap - 1]) > SHIFT * scale:
        span = slice(gap - 1, end + 1)
        leaving = -_velocity(hips[gap - 1 :: -1], placed[gap - 1 :: -1])
        arriving = _velocity(hips[end:], placed[end:])
        if gap < 2 or not placed[gap - 2]:
            leaving = _estimate_pose_velocity(library, motion[gap - 1 : gap])
        if not placed[end + 1 : end + 2].any():
            arriving = _estimate_pose_velocity(library, motion[end : end + 1])
        straight = ReferenceTrack(places[span], headings[span])
        places[span], headings[span] = _plan_walk(straight, leaving, arriving, scale)
    sigma = ROOT_SMOOTHING * RATE
    return ReferenceTrack(smooth(places, sigma, keep_slope=True), smooth(np.unwrap(headings), sigma))


def _velocity(hips: Array, placed: Array) -> complex:
    """The hips' velocity in metres a frame, over the first few frames."""
    last = int(np.r_[placed[:CONTEXT], False].argmin()) - 1
    return complex(hips[last] - hips[0]) / max(last, 1)


def _estimate_pose_velocity(library: MotionLibrary, pose: Motion) -> complex:
    """The velocity of the captured frames that are most like a lone pose, so that one in mid-stride is under way."""
    poses = WorldPoses.of(library.body, pose)
    turn, points = np.exp(1j * poses.facing[0]), pose.positions[0, library.body.landmarks]
    own = to_xyz(to_xy(points - poses.hips[0]) / turn, points[:, 2])
    rows = np.flatnonzero(~library.synthesized)
    rows = rows[:: 1 + len(rows) // MOST_COMPARED]
    steps = library.frames.step[rows[np.argsort(norm(library.points[rows] - own).sum(axis=1))[:ALIKE]]]
    return complex(np.median(steps.real), np.median(steps.imag)) * turn


def _plan_walk(straight: ReferenceTrack, leaving: complex, arriving: complex, scale: float) -> ReferenceTrack:
    """Plans a walk between the ends of a straight track, with these velocities there."""
    chord, length = straight.places[-1] - straight.places[0], len(straight.places) - 1
    goes_on, is_going = (abs(velocity) * RATE > UNDER_WAY * scale for velocity in (leaving, arriving))
    stands = 2 - goes_on - is_going
    ramp = np.clip(abs(chord) * RATE / length / (ACCELERATION * scale) * RATE, 1, length / 3)
    easy = abs(chord) / (EASY_PACE * scale) * RATE + ramp
    walking = min(easy, length - stands * TURN_LEAD) if stands else length
    first = 0 if goes_on else (length - walking) / stands
    since, until = np.arange(length + 1) - first, first + walking - np.arange(length + 1)
    pace = np.minimum(np.clip(since / ramp + goes_on, 0, 1), np.clip(until / ramp + is_going, 0, 1))
    moves = chord * pace[1:] / pace[1:].sum()
    places = straight.places[0] + np.r_[0, np.cumsum(moves)]
    if goes_on:
        places += (leaving - moves[0]) * _velocity_falloff(since, walking)
    if is_going:
        places -= (arriving - moves[-1]) * _velocity_falloff(until, walking)

    before, after = wrap(np.angle(chord) - straight.headings[[0, -1]])
    if abs(chord) < FEW_STEPS * scale or (not stands and abs(wrap(before - after)) < SAME_BEARING < abs(before)):
        return ReferenceTrack(places, straight.headings)  # backwards or sideways, if need be
    swerve = np.angle(smooth(np.gradient(places) / chord, TURN / 2) + TINY)
    turned = smoothstep((since + TURN_LEAD * (not goes_on)) / TURN)
    unturned = smoothstep((until + TURN_LEAD * (not is_going)) / TURN)
    headings = straight.headings[0] + before * turned - after * (1 - unturned) + swerve * turned * unturned
    return ReferenceTrack(places, headings)


def _velocity_falloff(frames: Array, length: float) -> Array:
    """A curve that sets out from zero with a slope of 1, and is back at zero by `length` frames."""
    return frames * np.exp(-frames / CARRY) * smoothstep(2 - 2 * frames / length)
