"""The solver's last stage: turns the head and eyes to the gaze goals. Also leads the head into the way's turns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import TINY, Array, X, Y, Z, ease_around, interpolate, limit_rate, look_up, smooth, to_xy, wrap
from ..body import ik
from ..body.parts import find_eyes
from ..motion import quat
from .goals import GAZE_SECONDS, GazeGoal
from .performance import Performance
from .solve_trunk import twist_chest

# How far each turns to the side beyond the one below it.
CHEST_YAW = np.radians(32)
NECK_YAW = np.radians(75)
EYE_TURN = np.radians(25)
NECK_ALONE = np.radians(15)  # a smaller turn leaves the chest as it is
CHEST_SHARE = 0.35  # of the rest
CHEST_PITCH_SHARE = 0.15
UP, DOWN = np.radians(45), np.radians(58)
BEHIND = np.radians(115)  # from the way that the body faces: a target further round is let go of
FASTEST = np.radians(170)  # a second
SWAY = np.radians(3.5)  # the most of its own movement that the head keeps while it looks
# Seconds.
EYES_LEAD = 0.2
SWAY_SMOOTHING = 0.25
TARGET_SMOOTHING = 0.07
HEAD_LEAD = 0.4  # by which the head is ahead of the body in a turn
MOST_LEAD = np.radians(30)


class _Gaze(NamedTuple):
    """Where the character looks, on each frame."""

    weight: Array
    yaw: Array  # from the way that the body faces
    pitch: Array  # up from level


def lead_into_turns(performance: Performance) -> Performance:
    """Turns the head into each turn ahead of the body, by as much as the playing clips lack."""
    body, fps = performance.body, performance.fps
    if not body.neck or body.legs[0].paw:
        return performance
    facing, rotations = performance.facing, performance.motion.rotations
    lead = np.clip(interpolate(facing, np.arange(len(facing)) + HEAD_LEAD * fps) - facing, -MOST_LEAD, MOST_LEAD)
    own = smooth(wrap(_to_angles(quat.rotate(rotations[:, body.neck[-1]], X))[0] - facing), SWAY_SMOOTHING * fps)
    lacking = np.clip(lead - own, np.minimum(lead, 0), np.maximum(lead, 0))
    return performance.turn_chain(body.neck, Z * smooth(lacking, TARGET_SMOOTHING * fps)[:, None])


def turn_chest_to_gaze(performance: Performance, goals: Sequence[GazeGoal]) -> Performance:
    """Turns the chest a share of the way. Where a stop has a facing, it turns only as far as the neck cannot."""
    body, wanted = performance.body, [goal for goal in goals if goal.turns_chest]
    if not wanted or not body.spine or body.legs[0].paw:
        return performance
    gaze = _merge([_find_gaze(performance, goal) for goal in wanted], performance.fps)
    beyond = np.sign(gaze.yaw) * np.maximum(np.abs(gaze.yaw) - NECK_ALONE, 0)
    needed = np.sign(gaze.yaw) * np.maximum(np.abs(gaze.yaw) - NECK_YAW, 0)
    faced = ease_around(performance.has_own_facing & (performance.seated == 0), GAZE_SECONDS * performance.fps)
    yaw = np.clip(CHEST_SHARE * beyond * (1 - faced) + needed * faced, -CHEST_YAW, CHEST_YAW)
    left = quat.rotate(quat.about(Z, performance.facing), Y)
    turn = Z * yaw[:, None] - left * (CHEST_PITCH_SHARE * gaze.pitch)[:, None]
    turn = smooth(turn * gaze.weight[:, None], TARGET_SMOOTHING * performance.fps)
    rotations = performance.motion.rotations.copy()
    twist_chest(body, turn * performance.freedom_of(body.chest)[:, None], rotations)
    return performance.with_rotations(rotations)


def solve_head(performance: Performance, goals: Sequence[GazeGoal]) -> Performance:
    """Turns the neck and head to the gaze goals, and notes each cue whose target is never in view."""
    body, facing, fps = performance.body, performance.facing, performance.fps
    gazes, rotations = [_find_gaze(performance, goal) for goal in goals], performance.motion.rotations
    for goal, own in zip(goals, gazes, strict=True):
        if goal.cue and not goal.cue.is_glance and not own.weight.any():
            caption = goal.cue.caption()
            performance = performance.noting(f"{caption!r} did nothing, since its target is behind the character")
    gaze = _merge(gazes, fps)
    weight = gaze.weight * performance.freedom_of(body.neck[-1])
    yaw, pitch = _to_angles(quat.rotate(rotations[:, body.neck[-1]], X))
    yaw = wrap(yaw - facing)
    chest = wrap(_to_angles(quat.rotate(rotations[:, body.chest], Y))[0] - np.pi / 2 - facing)
    chest = smooth(chest, SWAY_SMOOTHING * fps)
    wanted_yaw = np.clip(gaze.yaw, chest - NECK_YAW, chest + NECK_YAW) + _keep_sway(yaw, fps)
    wanted_pitch = np.clip(gaze.pitch, -DOWN, UP) + _keep_sway(pitch, fps)
    before = _from_angles(facing + yaw, pitch)
    after = _from_angles(facing + yaw + (wanted_yaw - yaw) * weight, pitch + (wanted_pitch - pitch) * weight)
    return performance.turn_chain(body.neck, quat.to_vector(quat.delta(before, after)))


def solve_eyes(performance: Performance, goals: Sequence[GazeGoal]) -> Performance:
    """Turns any eyes to the gaze goals. They get there first, and make up for the head's sway and its limits."""
    body, fps = performance.body, performance.fps
    if not find_eyes(body):
        return performance
    gaze = _merge([_find_gaze(performance, goal) for goal in goals], fps)
    weight = interpolate(gaze.weight, np.arange(len(gaze.weight)) + EYES_LEAD * fps)
    weight *= performance.freedom_of(body.neck[-1])
    rotations = performance.motion.rotations.copy()
    head, wanted = rotations[:, body.neck[-1]], quat.rotate(_from_angles(performance.facing + gaze.yaw, gaze.pitch), X)
    in_head = _from_angles(*np.clip(_to_angles(quat.rotate(quat.inverse(head), wanted)), -EYE_TURN, EYE_TURN))
    for eye in find_eyes(body):
        turned = quat.slerp(rotations[:, eye], quat.multiply(head, in_head), weight)
        ik.turn_branch(body.skeleton, eye, turned, rotations)
    return performance.with_rotations(rotations)


def _merge(gazes: list[_Gaze], fps: float) -> _Gaze:
    """Makes one gaze of them all, that turns no faster than a head does. Of several at once, the later has its way."""
    count = len(gazes[0].weight)
    weight, angles = np.zeros(count), np.zeros((count, 2))
    for own in gazes:
        weight += own.weight * (1 - weight)
        share = own.weight / np.maximum(weight, TINY)
        angles += (np.c_[own.yaw, own.pitch] - angles) * share[:, None]
    rows = np.flatnonzero(weight)
    if not len(rows):
        return gazes[0]
    held = look_up(np.arange(count), rows, angles[rows]).T
    return _Gaze(weight, *(smooth(limit_rate(values, FASTEST / fps), TARGET_SMOOTHING * fps, True) for values in held))


def _find_gaze(performance: Performance, goal: GazeGoal) -> _Gaze:
    """The way to one goal from the eyes. Its weight eases out where the target is behind."""
    body, count, ease = performance.body, len(performance.motion), GAZE_SECONDS * performance.fps
    rows = np.flatnonzero(ease_around(goal.span, ease))
    eyes = performance.motion.positions[rows[:, None], find_eyes(body) or body.neck[-1:]].mean(axis=1)
    yaw, pitch = _to_angles(goal.locate(performance, rows, eyes) - eyes)
    yaw = wrap(yaw - performance.facing[rows])
    in_view = np.abs(yaw) < BEHIND
    seen = goal.span & np.isin(np.arange(count), rows[in_view])
    if not seen.any():
        return _Gaze(*np.zeros((3, count)))
    return _Gaze(ease_around(seen, ease), *look_up(np.arange(count), rows[in_view], np.c_[yaw, pitch][in_view]).T)


def _keep_sway(angles: Array, fps: float) -> Array:
    """The quick part of the head's own movement, which it keeps while it looks."""
    return SWAY * np.tanh((angles - smooth(angles, SWAY_SMOOTHING * fps)) / SWAY)


def _to_angles(directions: Array) -> tuple[Array, Array]:
    """Yaw from +X, and pitch up from level."""
    level = to_xy(directions)
    return np.angle(level), np.arctan2(directions[:, 2], np.abs(level))


def _from_angles(yaw: Array, pitch: Array) -> Array:
    return quat.rotate_about_z(quat.about(Y, -pitch), yaw)
