"""Walking and running worked out from a speed and a rate of turn: footsteps first, then a body over them."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array, X, Y, Z, between, envelope, rate_of, smooth, smoothstep, to_xy, to_xyz
from ..body import ik
from ..body.anatomy import pair
from ..body.body import Body, Leg
from ..clips.frames import RATE
from ..motion import quat
from ..motion.skeleton import Motion

TOE_OUT = np.radians(6)


class Style(NamedTuple):
    cadence: float = 1.0
    swing: float = 1.0  # of the arms
    width: float = 0.075  # metres from each foot to the line of travel
    lean: float = 0.0  # radians forward


class _Swing(NamedTuple):
    lift: float  # frames
    land: float
    middle: float  # of the stance that follows


def perform(body: Body, speed: Array, turning: Array, style: Style = Style()) -> tuple[Motion, Array]:
    """Motion and its true contacts, from m/s and radians a second on each frame."""
    frames = np.arange(len(speed))
    heading = np.cumsum(turning) / RATE
    forward = np.exp(1j * heading)
    root = np.cumsum(speed * forward) / RATE
    running = smoothstep((speed - 1.9) / 0.7)
    swings = _schedule(speed, turning, running, style)
    feet = [
        _foot(leg, side, own, root, heading, running, style)
        for leg, side, own in zip(body.legs, (1, -1), swings, strict=True)
    ]
    ankles, contacts = np.stack([foot[0] for foot in feet], axis=1), np.stack([foot[2] for foot in feet], axis=1)

    scissor = smooth((to_xy(ankles[:, 0] - ankles[:, 1]) * forward.conj()).real, 2 - 0.8 * running.mean())
    support = smooth(contacts[:, 0] * 1.0 - contacts[:, 1], 4)
    bank = -np.arctan(smooth(speed * turning, 5) / 9.81) * 0.6
    lean = style.lean + 0.02 * speed + 0.05 * running + 0.03 * smooth(rate_of(speed, RATE), 6)
    rest = 1 - smoothstep(speed / 0.3)
    breath = np.sin(2 * np.pi * frames / (3.6 * RATE)) * rest
    ahead = between(heading, frames + 0.35 * RATE) - heading

    def trunk(yaw: Array, pitch: Array, roll: Array) -> Array:
        return quat.turned(quat.multiply(quat.about(X, roll), quat.about(Y, pitch)), heading + yaw)

    rotations = np.tile(trunk(-0.16 * scissor, 0.4 * lean, bank + 0.05 * support)[:, None], (1, len(body.skeleton), 1))
    chest = trunk(0.12 * scissor * (1 + running) + 0.25 * ahead, lean - 0.012 * breath, bank - 0.02 * support)
    spine = body.skeleton.lineage(body.chest)[1:]
    for n, joint in enumerate(spine, 1):
        rotations[:, body.skeleton.branch(joint)] = quat.slerp(rotations[:, 0], chest, n / len(spine))[:, None]
    rotations[:, body.roles["head"]] = trunk(0.6 * ahead + 0.04 * breath, 0.4 * lean, 0.4 * bank)
    for side, upper, lower in zip((1, -1), pair(body.roles, "upper_arm"), pair(body.roles, "forearm"), strict=True):
        swing = side * scissor * style.swing * (0.48 + 0.3 * running) + 0.06 + 0.2 * running
        hanging = quat.multiply(
            chest, quat.multiply(quat.about(Y, swing), quat.about(X, -side * (np.radians(81) - 0.08 * running)))
        )
        elbow = 0.3 + 1.4 * running + 0.3 * smooth(np.maximum(-swing, 0), 2)
        rotations[:, upper] = hanging
        rotations[:, body.skeleton.branch(lower)] = quat.multiply(hanging, quat.about(Z, -side * elbow))[:, None]

    sway = 0.03 * support * (1 - 0.7 * running) + 0.006 * np.sin(2 * np.pi * frames / (7.2 * RATE)) * rest
    bounce = running * 0.085 * smooth(contacts.any(axis=1) * 1.0, 1.7)
    motion = body.pose(rotations, to_xyz(root + 1j * forward * sway, body.hip_height - 0.008 - bounce))
    reach = ankles - motion.positions[:, [leg.hip for leg in body.legs]]
    short = -reach[..., 2] - np.sqrt(np.maximum((0.992 * body.leg_length) ** 2 - np.abs(to_xy(reach)) ** 2, 0.1))
    # A walking foot must be in reach before it lands too, or its knee locks and then snaps.
    needed = np.maximum(contacts, 1 - running[:, None])
    motion = motion.moved(-Z * envelope(np.maximum((short * needed).max(axis=1), 0), 1.2)[:, None])
    rotations = rotations.copy()
    for leg, (ankle, rotation, _, toe) in zip(body.legs, feet, strict=True):
        ik.bend_limb(
            body.skeleton,
            body.limb(leg),
            motion,
            ankle,
            -0.6 * quat.twist(quat.change(motion.rotations[:, leg.hip], rotation), Z),
            rotations,
        )
        rotations[:, leg.ankle], rotations[:, leg.toe] = rotation, toe
    return body.pose(rotations, body.hips(motion.positions)), contacts


def _schedule(speed: Array, turning: Array, running: Array, style: Style) -> list[list[_Swing]]:
    """Each foot's swings. Stepping begins just before the body moves, and ends with the feet together."""
    active = np.flatnonzero((speed > 0.02) | (np.abs(turning) > 0.05))
    swings: list[list[_Swing]] = [[], []]
    if not len(active):
        return swings
    time, leg, closing = (active[0] - 1.0 if active[0] else -2.0 * RATE), int(turning[active[:RATE]].sum() < 0), 0
    while closing < 2 and time < len(speed) + 2 * RATE:
        pace, run = (float(between(values, np.array(time + 6))) for values in (speed, running))
        cycle = RATE / (style.cadence * ((0.74 + 0.2 * pace) * (1 - run) + (1.2 + 0.06 * pace) * run))
        air = cycle * ((0.39 + 0.08 * max(pace - 1, 0)) * (1 - run) + 0.66 * run)
        swings[leg].append(_Swing(time, time + air, time + air + (cycle - air) * (0.37 + 0.03 * run)))
        closing += swings[leg][-1].middle > active[-1] and active[-1] < len(speed) - 1
        time, leg = time + cycle / 2, 1 - leg
    return swings


def _foot(
    leg: Leg, side: int, swings: list[_Swing], root: Array, heading: Array, running: Array, style: Style
) -> tuple[Array, Array, Array, Array]:
    """The ankle's place, the foot's rotation, its contact and the toe's rotation."""
    frames, last = np.arange(len(root)), len(root) - 1

    def footprint(time: float) -> tuple[complex, float]:
        inside = np.clip(time, 0, last)
        onward = (root[1] - root[0] if time < 0 else root[-1] - root[-2]) * (time - inside)
        yaw, run = (float(between(values, np.array(inside))) for values in (heading, running))
        return complex(
            between(root, np.array(inside))
            + onward
            + (leg.ball[0] + 1j * side * style.width * (1 - 0.3 * run)) * np.exp(1j * yaw)
        ), yaw

    place, yaw = footprint(swings[0].lift - 10 if swings else 0)
    places, yaws, lift = np.full(len(root), place), np.full(len(root), yaw), np.zeros(len(root))
    contact, keys = np.ones(len(root), bool), [(-1e6, 0.0)]
    for swing in swings:
        (goal, goal_yaw), run = footprint(swing.middle), float(between(running, np.array(swing.lift)))
        air, size = swing.land - swing.lift, min(abs(goal - place) / 1.3, 1)
        share = np.clip((frames - swing.lift) / air, 0, 1)
        places, yaws = places + (goal - place) * smoothstep(share), yaws + (goal_yaw - yaw) * smoothstep(share)
        lift += np.sin(np.pi * share ** (0.8 - 0.2 * run)) ** 2 * (0.05 + 0.22 * run)
        contact &= (share == 0) | (share == 1)
        early = max(swing.lift - air * (0.8 - 0.55 * run), keys[-1][0] + 0.1)
        keys += [(early, 0), (0.4 * early + 0.6 * swing.lift, 0.4 * size), (swing.lift, size)]
        keys += [(swing.lift + 0.2 * air, 1.45 * size)]
        keys += [
            (swing.lift + 0.7 * air, 0.1 * run),
            (swing.land, -0.3 * size * (1 - 0.6 * run)),
            (swing.land + 3.5 - 2 * run, 0),
        ]
        place, yaw = goal, goal_yaw
    pitch = smooth(np.interp(frames, [key[0] for key in keys], [key[1] for key in keys]), 1)
    flat = quat.about(Z, yaws + side * TOE_OUT)
    rotation, sole = quat.multiply(flat, quat.about(Y, pitch)), leg.ball - leg.heel
    ball = to_xyz(places, leg.ball_height + lift) + quat.rotate(
        flat, quat.rotate(quat.about(Y, np.minimum(pitch, 0)), sole) - sole
    )
    toe = quat.multiply(flat, quat.about(Y, np.where(pitch < 0, pitch, pitch * smoothstep(lift / 0.08))))
    return ball - quat.rotate(rotation, leg.ball), rotation, contact, toe
