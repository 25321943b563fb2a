"""Turns the eyes, head, neck and chest towards what is looked at, and the head into the turns of the way."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...arrays import Array, X, Y, Z, between, eased_around, limit_rate, smooth, to_xy, wrap
from ...body import ik
from ...body.eyes import eyes_of
from ...errors import StridepathError
from ...motion import quat
from ...request.acting import Carry, Look
from ..performance import Performance
from .carried import carried_things
from .face import faces_otherwise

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
TURN_SECONDS = 0.9  # to a target, and back
EYES_LEAD = 0.2
SWAY_SMOOTHING = 0.25
TARGET_SMOOTHING = 0.07
HEAD_LEAD = 0.4  # by which the head is ahead of the body in a turn
MOST_LEAD = np.radians(30)


class _Gaze(NamedTuple):
    """Per frame."""

    weight: Array
    yaw: Array  # from the way that the body faces
    pitch: Array  # up from level


def lead_into_turns(performance: Performance) -> Performance:
    """Adds only what the playing clips lack."""
    body, fps = performance.body, performance.fps
    if not body.neck or body.legs[0].paw:
        return performance
    facing, rotations = performance.facing, performance.motion.rotations.copy()
    lead = np.clip(between(facing, np.arange(len(facing)) + HEAD_LEAD * fps) - facing, -MOST_LEAD, MOST_LEAD)
    own = smooth(wrap(_angles(quat.rotate(rotations[:, body.neck[-1]], X))[0] - facing), SWAY_SMOOTHING * fps)
    lacking = np.clip(lead - own, np.minimum(lead, 0), np.maximum(lead, 0))
    _share_out(performance, body.neck, Z * smooth(lacking, TARGET_SMOOTHING * fps)[:, None], rotations)
    return replace(performance, motion=performance.posed(rotations))


def turn_chest_to_look(performance: Performance) -> Performance:
    """It stays out of it where the character looks at what it holds, and as far as it can at a stop with a facing."""
    body, held = performance.body, [cue.target for cue in performance.cues_of(Carry)]
    cues = [cue for cue in performance.cues_of(Look) if cue.target not in held]
    if not cues or not body.spine or body.legs[0].paw:
        return performance
    gaze, rotations = _gaze(performance, cues), performance.motion.rotations.copy()
    beyond = np.sign(gaze.yaw) * np.maximum(np.abs(gaze.yaw) - NECK_ALONE, 0)
    needed = np.sign(gaze.yaw) * np.maximum(np.abs(gaze.yaw) - NECK_YAW, 0)
    is_faced = eased_around(faces_otherwise(performance) & (performance.seated == 0), TURN_SECONDS * performance.fps)
    yaw = np.clip(CHEST_SHARE * beyond * (1 - is_faced) + needed * is_faced, -CHEST_YAW, CHEST_YAW)
    left = quat.rotate(quat.about(Z, performance.facing), Y)
    turn = Z * yaw[:, None] - left * (CHEST_PITCH_SHARE * gaze.pitch)[:, None]
    turn = smooth(turn * gaze.weight[:, None], TARGET_SMOOTHING * performance.fps) * performance.freedom[:, None]
    heads = rotations[:, body.neck[0]].copy()
    _share_out(performance, body.spine, turn, rotations)
    ik.turn_branch(body.skeleton, body.neck[0], heads, rotations)  # the head's own turn comes later
    return replace(performance, motion=performance.posed(rotations))


def turn_head(performance: Performance) -> Performance:
    cues = performance.cues_of(Look)
    if not cues:
        return performance
    body, fps, facing = performance.body, performance.fps, performance.facing
    gaze, rotations = _gaze(performance, cues), performance.motion.rotations.copy()
    weight, head = gaze.weight * performance.freedom, body.neck[-1]
    yaw, pitch = _angles(quat.rotate(rotations[:, head], X))
    yaw = wrap(yaw - facing)
    chest = wrap(_angles(quat.rotate(rotations[:, body.chest], Y))[0] - np.pi / 2 - facing)
    chest = smooth(chest, SWAY_SMOOTHING * fps)
    wanted_yaw = np.clip(gaze.yaw, chest - NECK_YAW, chest + NECK_YAW) + _sway(yaw, fps)
    wanted_pitch = np.clip(gaze.pitch, -DOWN, UP) + _sway(pitch, fps)
    before = _pointing(facing + yaw, pitch)
    after = _pointing(facing + yaw + (wanted_yaw - yaw) * weight, pitch + (wanted_pitch - pitch) * weight)
    _share_out(performance, body.neck, quat.to_vector(quat.change(before, after)), rotations)
    for cue in cues:
        if not cue.is_glance and performance.covered(cue).any() and not _gaze_at(performance, cue).weight.any():
            performance = performance.noting(f"{cue.caption()!r} did nothing, since its target is behind the character")
    return replace(performance, motion=performance.posed(rotations))


def turn_eyes(performance: Performance) -> Performance:
    """They get there first, and make up for the head's sway and its limits."""
    body, cues = performance.body, performance.cues_of(Look)
    if not cues or not eyes_of(body):
        return performance
    gaze, rotations = _gaze(performance, cues), performance.motion.rotations.copy()
    ahead = between(gaze.weight, np.arange(len(gaze.weight)) + EYES_LEAD * performance.fps)
    weight = ahead * performance.freedom
    wanted = quat.rotate(_pointing(performance.facing + gaze.yaw, gaze.pitch), X)
    for eye in eyes_of(body):
        yaw, pitch = _angles(quat.rotate(quat.inverse(rotations[:, body.neck[-1]]), wanted))
        in_head = _pointing(np.clip(yaw, -EYE_TURN, EYE_TURN), np.clip(pitch, -EYE_TURN, EYE_TURN))
        turned = quat.slerp(rotations[:, eye], quat.multiply(rotations[:, body.neck[-1]], in_head), weight)
        ik.turn_branch(body.skeleton, eye, turned, rotations)
    return replace(performance, motion=performance.posed(rotations))


def _gaze(performance: Performance, cues: list[Look]) -> _Gaze:
    """Where several hold at once, the later has its way."""
    if not performance.body.neck:
        raise StridepathError("The character has no head to look with. Name one in its bone map")
    count, fps = len(performance.motion), performance.fps
    weight, angles = np.zeros(count), np.zeros((count, 2))
    for cue in cues:
        own = _gaze_at(performance, cue)
        weight += own.weight * (1 - weight)
        share = own.weight / np.maximum(weight, 1e-9)
        angles += (np.c_[own.yaw, own.pitch] - angles) * share[:, None]
    rows = np.flatnonzero(weight)
    if not len(rows):
        return _Gaze(weight, *angles.T)
    held = (np.interp(np.arange(count), rows, values[rows]) for values in angles.T)
    return _Gaze(weight, *(smooth(limit_rate(values, FASTEST / fps), TARGET_SMOOTHING * fps, True) for values in held))


def _gaze_at(performance: Performance, cue: Look) -> _Gaze:
    body, count = performance.body, len(performance.motion)
    rows = np.flatnonzero(cue.weights(performance.frame, performance.distance, performance.fps, TURN_SECONDS))
    eyes = performance.motion.positions[rows][:, eyes_of(body) or body.neck[-1:]].mean(axis=1)
    carried = [thing for thing in carried_things(performance.played) if thing.thing == cue.target]
    assert cue.aim
    places = carried[0].middles[rows] if carried else cue.aim.at(performance.frame[rows], eyes)
    yaw, pitch = _angles(places - eyes)
    yaw = wrap(yaw - performance.facing[rows])
    in_view = np.abs(yaw) < BEHIND
    seen = np.zeros(count, bool)
    seen[rows[in_view]] = True
    seen &= performance.covered(cue)
    if not seen.any():
        return _Gaze(*np.zeros((3, count)))
    held = (np.interp(np.arange(count), rows[in_view], values[in_view]) for values in (yaw, pitch))
    return _Gaze(eased_around(seen, TURN_SECONDS * performance.fps), *held)


def _sway(angles: Array, fps: float) -> Array:
    return SWAY * np.tanh((angles - smooth(angles, SWAY_SMOOTHING * fps)) / SWAY)


def _angles(directions: Array) -> tuple[Array, Array]:
    """Yaw from +X, and pitch up from level."""
    level = to_xy(directions)
    return np.angle(level), np.arctan2(directions[:, 2], np.abs(level))


def _pointing(yaw: Array, pitch: Array) -> Array:
    return quat.turned(quat.about(Y, -pitch), yaw)


def _share_out(performance: Performance, joints: list[int], turn: Array, rotations: Array) -> None:
    """Turns the last of a chain by (frames, 3) rotation vectors, each joint taking an equal part."""
    part = quat.from_vector(turn / len(joints))
    for joint in joints:
        ik.turn_branch(performance.body.skeleton, joint, quat.multiply(part, rotations[:, joint]), rotations)
