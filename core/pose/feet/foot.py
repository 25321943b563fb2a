"""Where one foot should be on every frame: held while it is down, and clear of the ground while it swings."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...arrays import Array, X, Y, Z, envelope, norm, runs, smooth, smoothstep, to_xy, to_xyz, windows
from ...body.body import Leg
from ...motion import quat
from ...motion.skeleton import Motion
from ...path.ground import foothold
from ..kept import faded
from ..performance import Performance
from .climb import StairSwing, advanced, smoothest_over, stair_pitch, stair_swings
from .standing import on_one_tread
from .toes import above_floor

CLEARANCE = 0.012  # metres under a swinging sole, for a body of adult size
STAIR_CLEARANCE = 0.03  # over the edge of a tread
EDGE_CLEARANCE = 0.03  # in front of and behind it
SOLE_POINTS = 5  # from heel to toe, that are kept clear of stairs
TOES_HANG = 0.4  # the furthest that they hang below the ball, as a share of the foot ahead of the ankle
WOBBLE = np.radians(5)  # a planted foot that pitches less than this is really flat
ON_HEEL = np.radians(15)  # toes that are raised further for long are meant to be
ON_HEEL_SECONDS = 0.4  # before and after a frame, in which a step rolls off its heel
TWIST = np.radians(35)  # the furthest that a planted foot stays turned away from its leg
COAST_SECONDS = 0.07
FREEING_SECONDS = 0.07  # the least in which a foot leaves a kept pose
TOE_SECONDS = 0.2  # for toes to straighten after they leave the ground


class Foot(NamedTuple):
    ankle: Array  # (frames, 3)
    rotation: Array  # (frames, 4)
    toe: Array  # (frames, 4)
    swivel: Array  # how far it is turned from where the leg had it
    rise: Array  # how far above where the leg had it
    floor: Array  # the height of its foothold, on planted frames
    stairs: list[StairSwing]


def pitch_and_yaw(rotations: Array) -> tuple[Array, Array]:
    """Pitch is positive with the heel up. Yaw comes from the foot's width, which pitch leaves alone."""
    yaw = np.unwrap(np.angle(to_xy(quat.rotate(rotations, Y)) * -1j))
    forward = quat.rotate(rotations, X)
    return np.arctan2(-forward[:, 2], (to_xy(forward) * np.exp(-1j * yaw)).real), yaw


def restrided(leg: Leg, motion: Motion, travel: Array | complex, stride: Array | float, floor: Array | float) -> Array:
    """The ankle, for strides with this share of their length. A shorter one kicks less high, or the knee would fold."""
    ankle = motion.positions[:, leg.ankle]
    reach = (to_xy(ankle - motion.positions[:, leg.hip]) * np.conj(travel)).real
    kick = np.maximum(ankle[:, 2] - floor - norm(leg.tip), 0)  # above where it is on tiptoe
    return ankle - to_xyz(travel * reach * (1 - stride), kick * np.maximum(1 - stride, 0))


def place_foot(performance: Performance, leg: Leg, contact: Array) -> Foot:
    motion, fps = performance.motion, performance.fps
    if performance.ground.probe and any(leg is front for front in performance.body.legs[2:]):
        performance = replace(performance, floor=performance.floor_under(to_xy(motion.positions[:, leg.hip])))
    freedom = _foot_freedom(performance.freedom, contact, fps)
    given, rotation = motion.positions[:, leg.ankle], motion.rotations[:, leg.ankle]
    ankle = restrided(leg, motion, performance.travel, performance.stride, performance.smooth_floor)
    ball = leg.ball
    if leg.toe is not None:
        ball = quat.rotate(quat.inverse(rotation), motion.positions[:, leg.toe] - given)
    pitch, yaw = pitch_and_yaw(rotation)
    held_pitch, held_yaw, held = _held_angles(leg, rotation, pitch, yaw, contact, performance)

    ankle = on_one_tread(performance, leg, ankle, yaw, contact)
    anchors, tilts = _footholds(performance, leg, ankle + quat.rotate(rotation, ball), held_yaw, contact)
    flat = quat.multiply(tilts, quat.about(Z, held_yaw))
    stairs = stair_swings(performance, anchors, contact)
    if stairs:
        wanted_pitch = stair_pitch(performance, stairs, contact, np.where(contact, held_pitch, pitch))
        held = _pitched(held, wanted_pitch - held_pitch, held_yaw)
        held_pitch = wanted_pitch
    sole = leg.ball - leg.heel
    on_heel = quat.rotate(quat.about(Y, np.minimum(held_pitch, 0)), sole) - sole
    held = quat.multiply(tilts, held)
    held_ankle: Array = anchors + quat.rotate(flat, leg.ball_height * Z + on_heel) - quat.rotate(held, ball)

    turn = _carried(quat.to_vector(quat.change(rotation, held)), contact, fps)
    ankle = ankle + _carried(held_ankle - ankle, contact, fps)
    if stairs:
        climbing = quat.multiply(quat.from_vector(turn), rotation)
        ankle, climbing = _climbing(performance, leg, stairs, ankle, climbing, ball, held_pitch)
        turn = quat.to_vector(quat.change(rotation, climbing))
    rotation = quat.multiply(quat.from_vector(faded(turn, freedom)), rotation)
    ankle = given + faded(ankle - given, freedom)
    rise = np.where(contact, (ankle - given)[:, 2], np.nan)
    toe = _toe(performance, leg, rotation, (ankle + quat.rotate(rotation, ball))[:, 2], pitch_and_yaw(flat)[0], contact)
    ankle = ankle + Z * (_lift(performance, leg, ankle, rotation, ball, toe, contact) * freedom)[:, None]
    ankle = ankle + Z * _lift_beside_kept(performance, leg, ankle, rotation)
    ankle, toe = above_floor(performance, leg, ankle, rotation, toe, contact)
    swivel = faded(_carried((held_yaw - yaw)[:, None], contact, fps), freedom)[:, 0]
    return Foot(ankle, rotation, toe, swivel, rise, anchors[:, 2], stairs)


def _footholds(performance: Performance, leg: Leg, balls: Array, yaw: Array, contact: Array) -> tuple[Array, Array]:
    """The point under the ball, and the sole's tilt, on planted frames.

    Each plant is seen whole, and gets one place: the average of those that the capture gave it.
    """
    anchors, tilts = np.zeros_like(balls), quat.identity(len(balls))
    for first, last in runs(contact):
        fixed = [n for n in (first, last - 1) if performance.freedom[n] == 0]
        frames = fixed[:1] or np.arange(first, last)
        wanted = to_xyz(to_xy(balls[frames]).mean(), performance.floor[frames].mean())
        hold = foothold(performance.ground, leg, wanted, yaw[frames].mean(), performance.body.scale, may_move=not fixed)
        anchors[first:last], tilts[first:last] = hold.point, quat.IDENTITY if leg.paw else hold.tilt
    return anchors, tilts


def _pitched(rotation: Array, by: Array, yaw: Array) -> Array:
    return quat.multiply(quat.about(to_xyz(1j * np.exp(1j * yaw)), by), rotation)


def _climbing(
    performance: Performance,
    leg: Leg,
    swings: list[StairSwing],
    ankle: Array,
    rotation: Array,
    ball: Array,
    pitch: Array,
) -> tuple[Array, Array]:
    """The ankle and the foot's rotation, with each of these swings made anew: at this pitch, and over every edge."""
    ankle, rotation = ankle.copy(), rotation.copy()
    balls = ankle + quat.rotate(rotation, ball)
    own_pitch, yaw = pitch_and_yaw(rotation)
    for swing in swings:
        span = swing.frames
        share = np.linspace(0, 1, swing.land - swing.lift + 1)
        change = pitch[span] - own_pitch[span]
        rotation[span] = _pitched(rotation[span], change - np.interp(share, [0, 1], change[[0, -1]]), yaw[span])
        track = to_xyz(advanced(swing, to_xy(balls[span])), np.interp(share, [0, 1], balls[span, 2][[0, -1]]))
        from_ball = quat.rotate(rotation[span, None], np.linspace(leg.heel, leg.tip, SOLE_POINTS) - leg.ball)
        sole = track[:, None] + from_ball
        arc = np.sin(np.pi * share)
        # Near a tread, toes bend to lie flat on it.
        hang = leg.ball_height + TOES_HANG * leg.tip[0] * arc**2
        sole[..., 2] = np.maximum(sole[..., 2], (track[:, 2] - hang)[:, None])
        lowest = track[:, 2] + _shortfall(performance, sole, span, arc, STAIR_CLEARANCE)
        lowest[[0, -1]] = track[[0, -1], 2]
        track[:, 2] = smoothest_over(lowest)
        ankle[swing.lift + 1 : swing.land] = (
            track - quat.rotate(rotation[span], np.broadcast_to(ball, balls.shape)[span])
        )[1:-1]
    return ankle, rotation


def _held_angles(
    leg: Leg, rotation: Array, pitch: Array, yaw: Array, contact: Array, performance: Performance
) -> tuple[Array, Array, Array]:
    """Pitch, yaw and the whole rotation of a planted foot on level ground. It may pivot only on its ball."""
    if leg.paw:
        return pitch * 0, yaw, rotation
    held_pitch = smooth(pitch, 0.025 * performance.fps, keep_slope=True)
    held_pitch = held_pitch - _resting_toes_up(held_pitch, performance.fps)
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


def _resting_toes_up(pitch: Array, fps: float) -> Array:
    """The part of a foot's pitch that is an error of the capture: nobody stands for long with the toes just raised."""
    lasting = smooth(np.minimum(windows(pitch, round(ON_HEEL_SECONDS * fps)).max(axis=1), 0), ON_HEEL_SECONDS * fps / 4)
    return lasting * (1 - smoothstep(-lasting / ON_HEEL - 1))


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


def _foot_freedom(freedom: Array, contact: Array, fps: float) -> Array:
    """A foot is free of a fixed first or last frame by its nearest other plant, which would otherwise sink or slide."""
    frames, plants, own = np.arange(len(freedom)), runs(contact), np.ones(len(freedom))
    if freedom[0] == 0:
        lands = min((first for first, _ in plants if first > 0), default=np.inf)
        own *= smoothstep(frames / max(lands, FREEING_SECONDS * fps))
    if freedom[-1] == 0:
        lifted = min((len(frames) - end for _, end in plants if end < len(frames)), default=np.inf)
        own *= smoothstep(frames[::-1] / max(lifted, FREEING_SECONDS * fps))
    return np.maximum(freedom, own)


def _toe(
    performance: Performance, leg: Leg, rotation: Array, ball_height: Array, slope: Array, contact: Array
) -> Array:
    """Toes stay flat under a raised heel, and straighten as the ball rises above the last foothold or the next.

    Captured toes are too noisy to use.
    """
    if leg.toe is None:
        return rotation
    given = performance.motion.rotations[:, leg.toe]
    if leg.paw:
        return given
    frames, pitch = np.arange(len(contact)), pitch_and_yaw(rotation)[0]
    length = max(leg.tip[0] - leg.ball[0], 1e-6)
    plants = np.clip(_plants_around(contact), 0, len(contact) - 1)
    room = np.arcsin(np.clip(0.6 * (ball_height - ball_height[plants]) / length, 0, 1))
    near = 1 - smoothstep(np.abs(frames - plants) / (TOE_SECONDS * performance.fps) - 1)
    near[1] *= smoothstep((pitch - slope)[plants[1]] / WOBBLE - 1)  # only a foot that lands on its ball
    bend = (np.clip(pitch - slope[plants] - room, 0, np.radians(70)) * near).max(axis=0)
    return quat.slerp(given, quat.multiply(rotation, quat.about(Y, -bend)), performance.freedom)


def _lift(
    performance: Performance, leg: Leg, ankle: Array, rotation: Array, ball: Array, toe: Array, contact: Array
) -> Array:
    """How far to raise the swinging foot so that no part of its sole meets the ground or an edge."""
    balls = ankle + quat.rotate(rotation, ball)
    under_ball: Array = balls - quat.rotate(toe, leg.ball_height * Z)
    points = (
        [balls - leg.ball_height * Z, ankle]
        if leg.paw
        else [ankle + quat.rotate(rotation, leg.heel), under_ball, balls + quat.rotate(toe, leg.tip - leg.ball)]
    )
    sole = np.stack([*points, (points[0] + under_ball) / 2][: len(points) + (not leg.paw)], axis=1)
    lift = np.zeros(len(ankle))
    for first, last in runs(~contact):
        swing = slice(first, last)
        share = np.linspace(0 if first else 0.5, 1 if last < len(lift) else 0.5, last - first + 2)[1:-1]
        need = np.maximum(_shortfall(performance, sole[swing], swing, np.sin(np.pi * share), CLEARANCE), 0)
        if need.any():
            padded = np.r_[need[0] * (first == 0), need, need[-1] * (last == len(lift))]
            lift[swing] = (
                _arch(padded, 0.04 * performance.fps)[1:-1]
                if last - first < 1.5 * performance.fps
                else envelope(need, 0.1 * performance.fps)
            )
    return lift


def _lift_beside_kept(performance: Performance, leg: Leg, ankle: Array, rotation: Array) -> Array:
    """(frames, 1). Other corrections fade towards a kept pose, but a sole may be no deeper than it is in that."""
    rows, depth = performance.freedom < 1, np.zeros((len(ankle), 1))
    if leg.underside is not None or not rows.any():  # `above_floor` sees to an underside
        return depth
    sole = ankle[rows, None] + quat.rotate(rotation[rows, None], np.array([leg.heel, leg.ball]))
    sole[:, 1, 2] -= leg.ball_height
    floor = performance.ground.heights(to_xyz(to_xy(sole), performance.floor[rows, None]))
    depth[rows, 0] = np.maximum((floor - sole[..., 2]).max(axis=1), 0)
    return np.maximum(faded(depth, performance.freedom), 0)


def _shortfall(performance: Performance, sole: Array, swing: slice, arc: Array, clearance: float) -> Array:
    """How far the (frames, points, 3) sole is below where it would clear the ground; negative if it is above.

    `arc` is the share of the clearance that each frame needs.
    """
    ground, scale = performance.ground, performance.body.scale
    probes = sole.copy()
    probes[..., 2] = performance.floor[swing, None]
    heights = ground.heights(probes)
    if ground.probe is not None:
        margin = to_xyz(performance.travel[swing] * EDGE_CLEARANCE * scale * arc)[:, None]
        heights = np.max([heights, ground.heights(probes + margin), ground.heights(probes - margin)], axis=0)
    return (heights + clearance * scale * arc[:, None] - sole[..., 2]).max(axis=1)


def _arch(need: Array, sigma: float) -> Array:
    """A rounded arch over `need`, with the same ends."""
    frames, hull = np.arange(len(need)), [0]
    while hull[-1] < len(need) - 1:
        here = hull[-1]
        hull.append(here + 1 + int(np.argmax((need[here + 1 :] - need[here]) / (frames[here + 1 :] - here))))
    arch = np.interp(frames, hull, need[hull])
    rounded = smooth(arch, sigma, keep_slope=True)
    return np.maximum(rounded * (arch.max() / max(rounded.max(), 1e-9)), need)
