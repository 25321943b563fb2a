"""Augmentation: copies of motion at other speeds, round other bends and over other ground, with feet still planted."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..arrays import Array, interpolate, runs, smooth, smoothstep, to_xy, to_xyz
from ..body import ik
from ..body.body import Body
from ..clips.frames import RATE, ROOT_SMOOTHING, Frames
from ..motion import quat
from ..motion.skeleton import Motion
from .resampling import resample_sharply

# Lengths and speeds are for a body of adult size.
PACES = (0.62, 1.3)  # shares of a clip's speed
PACE_WANDER = 0.12  # a share by which that varies within a copy
STRIDE_POWER = 0.55  # of the pace, that the stride takes; the tempo takes the rest
LONGEST_STRIDE = 1.14
BENDING = 1.1  # radians a second: the spread of a copy's turning, at most
CORNER_ANGLES = np.radians([25, 150])
CORNER_SECONDS = (0.12, 0.3)  # the spread in time of a right angle's turning
CORNER_SLOWING = 0.6  # the share of its speed that a walker loses there, at most
CORNER_SLOWING_SECONDS = 0.5
CRAB = np.radians(4)  # the spread of the travel about the facing
FULLY_BENT_SPEED = 0.4  # m/s, below which less and less is bent
STEEPEST = 0.33  # rise over the length of level strides, which is about a tread a step
SLOPE_METRES = (1.0, 5.0)
WANDER_SECONDS = 0.8
# Trained networks depend on these three, so they do not follow the planter's.
EASY_REACH = 0.99  # of a leg's length
WIDEST_REACH = np.sqrt(0.75)  # of that, over the floor
DIP_SMOOTHING = 0.09  # seconds


class TrainingClip(NamedTuple):
    """Motion to learn from. Its heights are measured from the floor under the root."""

    frames: Frames
    floor: Array
    atypicality: float = 0.0  # up to 1, for the mirror image of a gait, or for another posture than its usual one

    @staticmethod
    def on_level_floor(frames: Frames, atypicality: float = 0.0) -> "TrainingClip":
        return TrainingClip(frames, np.zeros(len(frames)), atypicality)


def warp_clip(body: Body, piece: TrainingClip, rng: np.random.Generator, cornered: bool, sloping: bool) -> TrainingClip:
    """Warps a clip on a level floor to a random pace and course, perhaps with a corner or over slopes."""
    frames = piece.frames
    pace = rng.uniform(*PACES) * np.exp(PACE_WANDER * _draw_smooth_noise(rng, len(frames)))
    turning = BENDING * rng.random() * _draw_smooth_noise(rng, len(frames)) / RATE
    if cornered:
        corner_turning, corner_pace = _draw_corner(rng, len(frames))
        turning, pace = turning + corner_turning, pace * corner_pace
    stride = np.minimum(pace**STRIDE_POWER, LONGEST_STRIDE)
    times = np.cumsum(stride / pace)
    at = np.interp(np.arange(times[0], times[-1]), times, np.arange(len(frames)))
    under_way = smoothstep(np.abs(frames.step) * RATE / (FULLY_BENT_SPEED * body.scale))
    course = interpolate(np.cumsum(turning * under_way), at)

    frames = resample_sharply(frames, at)
    places, headings = frames.track()
    crab = CRAB * _draw_smooth_noise(rng, len(at))
    moves = np.diff(places, prepend=0) * interpolate(stride, at) * np.exp(1j * (course + crab))
    floor = _draw_slopes(rng, np.cumsum(np.abs(moves)), body.scale) if sloping else np.zeros(len(at))
    warped = _replant_feet(body, frames, np.cumsum(moves), headings + smooth(course, ROOT_SMOOTHING * RATE), floor)
    return TrainingClip(warped, floor, piece.atypicality)


def lock_feet(body: Body, frames: Frames) -> Frames:
    """Takes the slide out of every foot that is down. A network learns whatever slide it is shown."""
    motion = frames.to_motion(body)
    places, headings = frames.track()
    facing = np.exp(1j * headings)
    soles = places[:, None, None] + to_xy(body.soles(motion)) * facing[:, None, None]
    goals = [
        motion.positions[:, leg.ankle] - to_xyz(_measure_slide(soles[:, n], frames.contacts[:, n]) / facing)
        for n, leg in enumerate(body.legs)
    ]
    return _move_feet(body, frames, motion, goals, [np.zeros(len(frames))] * len(goals))


def _measure_slide(sole: Array, down: Array) -> Array:
    """How far a foot has slid from where it is to be held. `sole` is (frames, 2): its heel and ball on the floor plan.

    It is held where it is in the middle of each plant, or on the first or last frame if it is down then.
    """
    moves = np.diff(sole, axis=0, prepend=sole[:1])
    stillest = moves[np.arange(len(moves)), np.abs(moves).argmin(axis=1)]
    drift = np.cumsum(stillest)
    for first, last in runs(down):
        held = 0 if first == 0 else last - 1 if last == len(down) else (first + last) // 2
        drift[first:last] -= drift[held]
    return smooth(_interpolate_swings(drift * down, sole[:, 1], down), 1)


def _draw_smooth_noise(rng: np.random.Generator, count: int) -> Array:
    """Smooth noise with a spread of about 1."""
    sigma = WANDER_SECONDS * RATE
    return smooth(rng.standard_normal(count), sigma) * np.sqrt(2 * np.sqrt(np.pi) * sigma)


def _draw_corner(rng: np.random.Generator, count: int) -> tuple[Array, Array]:
    """Draws a corner, as the turn in radians and the share of its speed on each frame."""
    angle = rng.uniform(*CORNER_ANGLES)
    right_angles = angle / (np.pi / 2)
    seconds = (np.arange(count) - rng.uniform(0.25, 0.75) * count) / RATE
    turning = np.exp(-0.5 * (seconds / (rng.uniform(*CORNER_SECONDS) * np.sqrt(right_angles))) ** 2)
    slowing = CORNER_SLOWING * rng.uniform(0.3, 1) * min(right_angles, 1)
    pace = 1 - slowing * np.exp(-0.5 * (seconds / CORNER_SLOWING_SECONDS) ** 2)
    return rng.choice([-angle, angle]) * turning / turning.sum(), pace


def _draw_slopes(rng: np.random.Generator, distance: Array, scale: float) -> Array:
    """Draws the floor's height at each of these distances: flights up and down, with level ground between some."""
    lengths = scale * rng.uniform(*SLOPE_METRES, 2 + int(distance[-1] / (scale * SLOPE_METRES[0])))
    grades = rng.uniform(-STEEPEST, STEEPEST, len(lengths)) * rng.choice([0, 1, 1], len(lengths))
    floor = np.interp(distance, np.r_[0, np.cumsum(lengths)], np.r_[0, np.cumsum(lengths * grades)])
    return smooth(floor, ROOT_SMOOTHING * RATE, keep_slope=True)


def _replant_feet(body: Body, frames: Frames, places: Array, headings: Array, floor: Array) -> Frames:
    """Puts frames on another track. Each plant goes wherever the root has gone at its middle, and swings join them."""
    motion = frames.to_motion(body)
    old_places, old_headings = frames.track()
    swung = headings - old_headings
    goals, yaws = [], []
    for leg, down in zip(body.legs, frames.contacts.T, strict=True):
        ankle = motion.positions[:, leg.ankle]
        world = old_places + to_xy(ankle) * np.exp(1j * old_headings)
        anchor = _anchor_frames(world, down)
        from_root = (world - interpolate(old_places, anchor)) * np.exp(1j * interpolate(swung, anchor))
        local = (interpolate(places, anchor) + from_root - places) * np.exp(-1j * headings)
        goals.append(to_xyz(local, ankle[:, 2] + interpolate(floor, anchor) - floor))
        yaws.append(interpolate(swung, anchor) - swung)
    return _move_feet(body, frames, motion, goals, yaws).on(places, headings)


def _move_feet(body: Body, frames: Frames, motion: Motion, goals: list[Array], yaws: list[Array]) -> Frames:
    """Puts each ankle at its goal, and turns each foot by its yaw. `motion` is the frames' own."""
    feet = [
        ik.FootTarget(goal, quat.rotate_about_z(frames.rotations[:, leg.ankle], yaw), swivel=-yaw / 2)
        for leg, goal, yaw in zip(body.legs, goals, yaws, strict=True)
    ]
    drops = ik.measure_drops(body, motion, feet, ik.measure_reach(body, motion, EASY_REACH), WIDEST_REACH)
    motion = ik.lower_pelvis(motion, drops, DIP_SMOOTHING * RATE)
    return replace(frames, hips=body.hips(motion.positions), rotations=ik.solve_legs(body, motion, feet).rotations)


def _anchor_frames(ankle: Array, down: Array) -> Array:
    """For each planted frame, the middle frame of its plant. Between plants it keeps pace with the foot."""
    anchors = np.arange(len(down), dtype=float)
    for first, last in runs(down):
        anchors[first:last] = (first + last - 1) / 2
    return smooth(_interpolate_swings(anchors, ankle, down), 1)


def _interpolate_swings(values: Array, foot: Array, down: Array) -> Array:
    """Keeps the values where the foot is down and at both ends. In between they change as fast as the foot moves."""
    progress = np.cumsum(np.abs(np.diff(foot, prepend=foot[0])) * ~down + 1e-9)
    known = down.copy()
    known[[0, -1]] = True
    return np.interp(progress, progress[known], values[known])
