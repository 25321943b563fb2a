"""Where one foot should be on every frame: held while it is down, and clear of the ground while it swings."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array, X, Y, Z, envelope, runs, smooth, smoothstep, to_xy, to_xyz
from ..body.body import Leg
from ..motion import quat
from ..path.ground import foothold
from .performance import Performance

CLEARANCE = 0.012  # metres under a swinging sole, for a body of adult size
EDGE_CLEARANCE = 0.03  # in front of and behind it
WOBBLE = np.radians(5)  # a planted foot that pitches less than this is really flat
TWIST = np.radians(35)  # the furthest that a planted foot stays turned away from its leg
TIPTOE = np.radians(50)
COAST_SECONDS = 0.07
TOE_SECONDS = 0.2  # for toes to straighten after they leave the ground


class Foot(NamedTuple):
    ankle: Array  # (frames, 3)
    rotation: Array  # (frames, 4)
    toe: Array  # (frames, 4)
    swivel: Array  # how far it is turned from where the leg had it
    rise: Array  # how far above where the leg had it


def pitch_and_yaw(rotations: Array) -> tuple[Array, Array]:
    """Pitch is positive with the heel up. Yaw comes from the foot's width, which pitch leaves alone."""
    yaw = np.unwrap(np.angle(to_xy(quat.rotate(rotations, Y)) * -1j))
    forward = quat.rotate(rotations, X)
    return np.arctan2(-forward[:, 2], (to_xy(forward) * np.exp(-1j * yaw)).real), yaw


def place_foot(performance: Performance, leg: Leg, contact: Array) -> Foot:
    motion, scale = performance.motion, performance.body.scale
    given, rotation = motion.positions[:, leg.ankle], motion.rotations[:, leg.ankle]
    reach = (to_xy(given - motion.positions[:, leg.hip]) * performance.travel.conj()).real
    ankle = given - to_xyz(performance.travel * reach * (1 - performance.stride))
    ball = leg.ball
    if leg.toe is not None:
        ball = quat.rotate(quat.inverse(rotation), motion.positions[:, leg.toe] - given)
    pitch, yaw = pitch_and_yaw(rotation)
    held_pitch, held_yaw, held = _held_angles(leg, rotation, pitch, yaw, contact, performance)

    # Each plant is seen whole, and gets one place: the average of those that the capture gave it.
    balls = ankle + quat.rotate(rotation, ball)
    anchors, tilts = np.zeros_like(ankle), quat.identity(len(ankle))
    for first, last in runs(contact):
        fixed = [n for n in (first, last - 1) if performance.freedom[n] == 0]
        frames = fixed[:1] or np.arange(first, last)
        wanted = to_xyz(to_xy(balls[frames]).mean(), performance.floor[frames].mean())
        hold = foothold(performance.ground, leg, wanted, held_yaw[frames].mean(), scale, may_move=not fixed)
        anchors[first:last], tilts[first:last] = hold.point, quat.IDENTITY if leg.paw else hold.tilt
    flat = quat.multiply(tilts, quat.about(Z, held_yaw))
    # A foot left behind on a higher step lifts its heel, as an ankle can bend only so far.
    above = smoothstep((anchors[:, 2] - smooth(performance.floor, 0.2 * performance.fps)) / (0.2 * scale)) * smoothstep(
        0.5 - reach / (0.4 * scale)
    )
    tiptoe = np.maximum(TIPTOE * above - np.maximum(held_pitch, 0), 0) * contact * (not leg.paw) * performance.freedom
    held, held_pitch = quat.multiply(quat.about(to_xyz(1j * np.exp(1j * held_yaw)), tiptoe), held), held_pitch + tiptoe
    sole = leg.ball - leg.heel
    on_heel = quat.rotate(quat.about(Y, np.minimum(held_pitch, 0)), sole) - sole
    held = quat.multiply(tilts, held)
    held_ankle = anchors + quat.rotate(flat, leg.ball_height * Z + on_heel) - quat.rotate(held, ball)

    turn = _carried(quat.to_vector(quat.change(rotation, held)), contact, performance.fps)
    rotation = quat.multiply(quat.from_vector(_faded(turn, performance.freedom)), rotation)
    ankle = given + _faded(ankle + _carried(held_ankle - ankle, contact, performance.fps) - given, performance.freedom)
    rise = np.where(contact, (ankle - given)[:, 2], np.nan)
    toe = _toe(performance, leg, rotation, (ankle + quat.rotate(rotation, ball))[:, 2], pitch_and_yaw(flat)[0], contact)
    ankle = ankle + Z * (_lift(performance, leg, ankle, rotation, ball, toe, contact) * performance.freedom)[:, None]
    return Foot(
        ankle,
        rotation,
        toe,
        _faded(_carried((held_yaw - yaw)[:, None], contact, performance.fps), performance.freedom)[:, 0],
        rise,
    )


def _held_angles(
    leg: Leg, rotation: Array, pitch: Array, yaw: Array, contact: Array, performance: Performance
) -> tuple[Array, Array, Array]:
    """Pitch, yaw and the whole rotation of a planted foot on level ground. It may pivot only on its ball."""
    if leg.paw:
        return pitch * 0, yaw, rotation
    held_pitch = smooth(pitch, 0.025 * performance.fps, keep_slope=True)
    held_pitch = held_pitch - WOBBLE * np.tanh(held_pitch / WOBBLE) * np.exp(-((held_pitch / (5 * WOBBLE)) ** 2))
    held_pitch = held_pitch * np.where(pitch < 0, performance.stride**2, np.sqrt(performance.stride))
    lifted = smoothstep(held_pitch / np.radians(12))
    held_yaw = np.cumsum(np.diff(yaw, prepend=yaw[0]) * lifted)
    for first, last in runs(contact):
        frames = [n for n in (first, last - 1) if performance.freedom[n] == 0][:1] or np.arange(first, last)
        held_yaw[first:last] += (yaw - held_yaw)[frames].mean()
    held_yaw = yaw + np.clip(held_yaw - yaw, -TWIST, TWIST) * contact
    roll = quat.twist(quat.multiply(quat.inverse(quat.turned(quat.about(Y, pitch), yaw)), rotation), X)
    tilt = quat.multiply(quat.about(Y, held_pitch), quat.about(X, roll * smoothstep(held_pitch / np.radians(60))))
    return held_pitch, held_yaw, quat.turned(tilt, held_yaw)


def _plants_around(contact: Array) -> tuple[Array, Array]:
    """For each frame, the last planted frame up to it and the first from it on; -1 and the length where there
    is none.
    """
    frames = np.arange(len(contact))
    return np.maximum.accumulate(np.where(contact, frames, -1)), np.minimum.accumulate(
        np.where(contact, frames, len(frames))[::-1]
    )[::-1]


def _carried(corrections: Array, contact: Array, fps: float) -> Array:
    """The (frames, n) corrections of the planted frames, faded from one plant into the next through each swing."""
    if not contact.any():
        return corrections * 0
    frames, (before, after) = np.arange(len(contact)), _plants_around(contact)
    before, after = np.where(before < 0, after, before), np.where(after == len(contact), before, after)
    share = smoothstep((frames - before) / np.maximum(after - before, 1))[:, None]
    carried = corrections[before] + (corrections[after] - corrections[before]) * share
    # A correction that was still changing at a plant's edge coasts on a little, or the foot would jerk there.
    for edge, inward, weight in ((before, -1, 1 - share), (after, 1, share)):
        inner = np.clip(edge + inward, 0, len(contact) - 1)
        away = np.maximum((edge - frames) * inward, 0)
        coast = away * np.exp(-0.5 * (away / (COAST_SECONDS * fps)) ** 2) * contact[inner]
        carried = carried + (corrections[edge] - corrections[inner]) * coast[:, None] * weight
    return carried


def _faded(corrections: Array, freedom: Array) -> Array:
    """With whatever is left of them on a fixed first or last frame taken out gradually."""
    nearer_end = np.where(np.arange(len(freedom)) < len(freedom) / 2, 0, -1)
    return corrections - corrections[nearer_end] * (1 - freedom)[:, None]


def _toe(
    performance: Performance, leg: Leg, rotation: Array, ball_height: Array, slope: Array, contact: Array
) -> Array:
    """Toes stay flat under a lifting heel, and straighten as the ball rises from there.

    Captured toes are too noisy to use.
    """
    if leg.toe is None:
        return rotation
    given = performance.motion.rotations[:, leg.toe]
    if leg.paw:
        return given
    before = np.maximum(_plants_around(contact)[0], 0)
    pitch = pitch_and_yaw(rotation)[0]
    length = max(leg.tip[0] - leg.ball[0], 1e-6)
    room = np.arcsin(np.clip(0.6 * (ball_height - ball_height[before]) / length, 0, 1))
    bend = np.clip(pitch - slope[before] - room, 0, np.radians(70)) * (
        1 - smoothstep((np.arange(len(contact)) - before) / (TOE_SECONDS * performance.fps) - 1)
    )
    return quat.slerp(given, quat.multiply(rotation, quat.about(Y, -bend)), performance.freedom)


def _lift(
    performance: Performance, leg: Leg, ankle: Array, rotation: Array, ball: Array, toe: Array, contact: Array
) -> Array:
    """How far to raise the swinging foot so that no part of its sole meets the ground or an edge."""
    scale, balls = performance.body.scale, ankle + quat.rotate(rotation, ball)
    under_ball: Array = balls - quat.rotate(toe, leg.ball_height * Z)
    points = (
        [balls - leg.ball_height * Z]
        if leg.paw
        else [ankle + quat.rotate(rotation, leg.heel), under_ball, balls + quat.rotate(toe, leg.tip - leg.ball)]
    )
    sole = np.stack([*points, (points[0] + under_ball) / 2][: len(points) + (not leg.paw)], axis=1)
    lift = np.zeros(len(ankle))
    for first, last in runs(~contact):
        swing = slice(first, last)
        share = np.linspace(0 if first else 0.5, 1 if last < len(lift) else 0.5, last - first + 2)[1:-1]
        arc = np.sin(np.pi * share)[:, None]
        probes = sole[swing].copy()
        probes[..., 2] = performance.floor[swing, None]
        heights = performance.ground.heights(probes)
        if performance.ground.probe is not None:
            margin = to_xyz(performance.travel[swing] * EDGE_CLEARANCE * scale * np.sqrt(arc[:, 0]))[:, None]
            heights = np.max(
                [heights, *(performance.ground.heights(probes + side) for side in (margin, -margin))], axis=0
            )
        need = np.maximum(heights + CLEARANCE * scale * arc - sole[swing, :, 2], 0).max(axis=1)
        if need.any():
            padded = np.r_[need[0] * (first == 0), need, need[-1] * (last == len(lift))]
            lift[swing] = (
                _arch(padded, 0.04 * performance.fps)[1:-1]
                if last - first < 1.5 * performance.fps
                else envelope(need, 0.1 * performance.fps)
            )
    return lift


def _arch(need: Array, sigma: float) -> Array:
    """A rounded arch over `need`, with the same ends."""
    frames, hull = np.arange(len(need)), [0]
    while hull[-1] < len(need) - 1:
        here = hull[-1]
        hull.append(here + 1 + int(np.argmax((need[here + 1 :] - need[here]) / (frames[here + 1 :] - here))))
    arch = np.interp(frames, hull, need[hull])
    rounded = smooth(arch, sigma, keep_slope=True)
    return np.maximum(rounded * (arch.max() / max(rounded.max(), 1e-9)), need)
