"""Foot locking: turns one leg's footsteps into its track, which is held on each and eases from one to the next."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...arrays import Array, X, Y, Z, envelope, sliding_windows, smooth, smoothstep
from ...motion import quat
from ..performance import Performance
from .foot import FootTrack, pitch_and_yaw
from .footsteps import Footstep, find_placing_rows, mark_contact

WOBBLE = np.radians(5)  # a planted foot that pitches less than this is really flat
ON_HEEL = np.radians(15)  # toes that are raised further for long are meant to be
ON_BALL = np.radians(12)  # of pitch, from which a foot pivots freely
ON_TIPTOE = np.radians(60)  # and from which it rocks sideways freely
TWIST = np.radians(35)  # the furthest that a planted foot stays turned away from its leg
WRENCHED = np.radians(60)  # a second: a foot that its leg turns as fast as this goes up on its ball
HEEL_CLEAR = np.radians(3)  # of pitch, which it has then
MOST_TOE_BEND = np.radians(70)
# Seconds.
PITCH_SMOOTHING = 0.025
ON_HEEL_SECONDS = 0.4  # before and after a frame, in which a step rolls off its heel
HEEL_SMOOTHING = 0.1
COAST_SECONDS = 0.07
TOE_SECONDS = 0.2  # for toes to straighten after they leave the ground


class Roll(NamedTuple):
    """How a foot lies on its footstep on each planted frame, in that step's space: from its place, facing +X."""

    ankle: Array
    rotation: Array


def lock_foot(
    foot: FootTrack, steps: Sequence[Footstep], roll: Roll, fps: float, fixed: Array | bool = False
) -> FootTrack:
    """The foot on these steps. Each swing keeps its shape, and takes up the change at its two ends.

    Rows that are `fixed` are held like planted ones, in the world's space where no step has them.
    """
    held, (places, turns) = mark_contact(steps, len(foot.ankle)) | fixed, _spread(steps, len(foot.ankle))
    shift: Array = places + quat.rotate(turns, roll.ankle) - foot.ankle
    turn = quat.to_vector(quat.delta(foot.rotation, quat.multiply(turns, roll.rotation)))
    shift, turn = np.split(_carry_through_swings(np.c_[shift, turn], held, fps), 2, axis=1)
    rotation, toe = quat.multiply(quat.from_vector(turn), np.array([foot.rotation, foot.toe]))
    return replace(foot, ankle=foot.ankle + shift, rotation=rotation, toe=toe)


def relock_foot(foot: FootTrack, steps: Sequence[Footstep], fps: float, fixed: Array | bool = False) -> FootTrack:
    """A foot that is planted already, on steps of which some have been moved or added. The others do not change."""
    count = len(foot.ankle)
    places, turns = _spread([step.was or step for step in steps], count, steps)
    to_step = quat.inverse(turns)
    roll = Roll(quat.rotate(to_step, foot.ankle - places), quat.multiply(to_step, foot.rotation))
    is_flat = mark_contact([step for step in steps if step.added], count)
    roll.ankle[is_flat], roll.rotation[is_flat] = foot.leg.ball_height * Z - foot.leg.ball, quat.IDENTITY
    foot = lock_foot(foot, steps, roll, fps, fixed)
    flatness = _carry_through_swings(is_flat[:, None] * 1.0, mark_contact(steps, count) | fixed, fps)[:, 0]
    return replace(foot, toe=quat.slerp(foot.toe, foot.rotation, flatness))


def _spread(steps: Sequence[Footstep], count: int, timing: Sequence[Footstep] = ()) -> tuple[Array, Array]:
    """Each frame's footstep as a place and a rotation. `timing` are other steps whose rows they take."""
    places, tilts, yaws = np.zeros((count, 3)), quat.identity(count), np.zeros(count)
    for step, timed in zip(steps, timing or steps, strict=True):
        places[timed.rows], tilts[timed.rows], yaws[timed.rows] = step.place, step.tilt, step.yaw
    return places, quat.multiply(tilts, quat.about(Z, yaws))


def steady_pitch(performance: Performance, foot: FootTrack) -> Array:
    """The pitch that a captured foot has while it is down: without wobble, and with less roll in a shorter stride."""
    fps, stride = performance.fps, performance.stride
    pitch = smooth(foot.pitch, PITCH_SMOOTHING * fps, keep_slope=True)
    # Nobody stands for long with the toes just raised, so that is an error of the capture.
    highest = sliding_windows(pitch, round(ON_HEEL_SECONDS * fps)).max(axis=1)
    lasting = smooth(np.minimum(highest, 0), ON_HEEL_SECONDS * fps / 4)
    pitch = pitch - lasting * (1 - smoothstep(-lasting / ON_HEEL - 1))
    pitch = pitch - WOBBLE * np.tanh(pitch / WOBBLE) * np.exp(-((pitch / (5 * WOBBLE)) ** 2))
    return pitch * np.where(foot.pitch < 0, stride**2, np.sqrt(stride))


def make_roll(
    performance: Performance, foot: FootTrack, steps: Sequence[Footstep], pitch: Array, has_heel: bool
) -> Roll:
    """A captured foot's roll from heel to ball at this pitch. It pivots only on its ball. A paw turns as it did.

    Unless it `has_heel` on the ground, it is held by its ball even while its toes are up.
    """
    leg, step_yaw = foot.leg, foot.yaw.copy()
    on_ball = smoothstep(pitch / ON_BALL)
    pivot = np.cumsum(np.diff(foot.yaw, prepend=foot.yaw[0]) * on_ball)
    for step in steps:
        step_yaw[step.rows] = step.yaw
        pivot[step.rows] -= pivot[find_placing_rows(performance, step.land, step.lift)].mean()
    if leg.paw:
        rotation = quat.rotate_about_z(foot.rotation, -step_yaw)
        return Roll(leg.ball_height * Z - quat.rotate(rotation, foot.ball), rotation)
    forced = np.clip(pivot, foot.yaw - step_yaw - TWIST, foot.yaw - step_yaw + TWIST) - pivot
    pivot, pitch = pivot + forced, _raise_heel_to_pivot(pitch, forced, steps, performance.fps)
    unrocked = quat.rotate_about_z(quat.about(Y, foot.pitch), foot.yaw)
    rock = quat.twist(quat.multiply(quat.inverse(unrocked), foot.rotation), X) * smoothstep(pitch / ON_TIPTOE)
    rotation = quat.from_euler(np.c_[rock, pitch, pivot], "XYZ")
    sole = leg.ball - leg.heel
    on_heel = quat.rotate(quat.about(Z, pivot), quat.rotate(quat.about(Y, np.minimum(pitch, 0)), sole) - sole)
    return Roll(leg.ball_height * Z + on_heel * has_heel - quat.rotate(rotation, foot.ball), rotation)


def _raise_heel_to_pivot(pitch: Array, forced: Array, steps: Sequence[Footstep], fps: float) -> Array:
    """The pitch, with the heel off the floor while the leg turns a planted foot by the `forced` radians."""
    raised = pitch.copy()
    for step in steps:
        turned, own = forced[step.rows], pitch[step.rows]
        if turned.any():
            rate = np.abs(np.diff(turned, prepend=turned[0])) * fps
            share = envelope(smoothstep(rate / WRENCHED), HEEL_SMOOTHING * fps)
            raised[step.rows] += np.maximum(HEEL_CLEAR - own, 0) * share
    return raised


def bend_toes(foot: FootTrack, steps: Sequence[Footstep], fps: float) -> Array:
    """The toe's rotations: flat under a raised heel, and straight as the ball rises above the last step or the next.

    Captured toes are too noisy to use.
    """
    rows, heights = np.arange(len(foot.ankle)), foot.balls[:, 2]
    slope = pitch_and_yaw(_spread(steps, len(rows))[1])[0]
    length = max(foot.leg.tip[0] - foot.leg.ball[0], 1e-6)
    plants = np.clip(_find_held_around(mark_contact(steps, len(rows))), 0, len(rows) - 1)
    room = np.arcsin(np.clip(0.6 * (heights - heights[plants]) / length, 0, 1))
    near = 1 - smoothstep(np.abs(rows - plants) / (TOE_SECONDS * fps) - 1)
    near[1] *= smoothstep((foot.pitch - slope)[plants[1]] / WOBBLE - 1)  # only a foot that lands on its ball
    bend = (np.clip(foot.pitch - slope[plants] - room, 0, MOST_TOE_BEND) * near).max(axis=0)
    return quat.multiply(foot.rotation, quat.about(Y, -bend))


def _find_held_around(held: Array) -> tuple[Array, Array]:
    """For each row, the last held row up to it and the first from it on; -1 and the length where there is none."""
    rows = np.arange(len(held))
    before = np.maximum.accumulate(np.where(held, rows, -1))
    return before, np.minimum.accumulate(np.where(held, rows, len(rows))[::-1])[::-1]


def _carry_through_swings(corrections: Array, held: Array, fps: float) -> Array:
    """The (frames, n) corrections of the held rows, faded from one plant into the next through each swing."""
    if not held.any():
        return corrections * 0
    rows, (before, after) = np.arange(len(held)), _find_held_around(held)
    before, after = np.where(before < 0, after, before), np.where(after == len(held), before, after)
    share = smoothstep((rows - before) / np.maximum(after - before, 1))[:, None]
    carried = corrections[before] + (corrections[after] - corrections[before]) * share
    # A correction that was still changing at a plant's edge coasts on a little, or the foot would jerk there.
    for edge, inward, weight in ((before, -1, 1 - share), (after, 1, share)):
        inner = np.clip(edge + inward, 0, len(held) - 1)
        away = np.maximum((edge - rows) * inward, 0)
        coast = away * np.exp(-0.5 * (away / (COAST_SECONDS * fps)) ** 2) * held[inner]
        carried = carried + (corrections[edge] - corrections[inner]) * coast[:, None] * weight
    return carried
