"""Clips as video, generators and hands make them: captures with noise added, and keyed cycles."""

import numpy as np
from making import BODY
from stridepath.core.arrays import Y, Z, smooth, to_xy, to_xyz
from stridepath.core.motion import quat


def _noise(rng, shape, sigma):
    """With a deviation of 1, smoothed over `sigma` frames."""
    values = smooth(rng.normal(size=shape), sigma)
    return values / values.std()


def jittered(body, motion, rng, degrees, metres, sigma=0):
    """Noise on each joint's rotation and on the hips: white, or with `sigma` slow."""
    turns = np.radians(degrees) * _noise(rng, (*motion.rotations.shape[:2], 3), sigma)
    hips = body.hips(motion.positions) + metres * body.scale * _noise(rng, (len(motion), 3), sigma)
    return body.pose(quat.multiply(quat.from_vector(turns), motion.rotations), hips)


def drifting(body, motion, rng, speed, share=1.0):
    """Carried along at this speed in any direction, and with this share of its own travel."""
    hips = to_xy(body.hips(motion.positions))
    seconds = np.arange(len(motion)) / 30
    carried = speed * body.scale * seconds * np.exp(2j * np.pi * rng.random())
    return motion.translate(to_xyz(carried + (share - 1) * smooth(hips - hips[0], 7, keep_slope=True)))


def tilted(motion, rng, degrees):
    """On a floor that slopes in any direction, at any height."""
    axis = to_xyz(np.exp(2j * np.pi * rng.random()))
    return motion.transform(quat.about(axis, np.radians(degrees))).translate(Z * rng.uniform(-1, 1))


def as_from_video(body, motion, rng):
    motion = jittered(body, motion, rng, rng.uniform(0, 1.5), rng.uniform(0, 0.01))
    motion = jittered(body, motion, rng, rng.uniform(0, 1.5), rng.uniform(0, 0.015), sigma=4)
    motion = drifting(body, motion, rng, rng.uniform(0, 0.15), rng.uniform(0.8, 1.2))
    return tilted(motion, rng, rng.uniform(0, 4))


STANCE = 0.6  # the share of a keyed cycle for which each foot stands


def keyed_cycle(frames=36, fps=30, closed=True, stride=0.6, lurch=0.0, stiff=False, phase=0.0, travels=False):
    """A walk as it is read at 30 fps. A standing foot moves back by `stride`, the more unevenly for more `lurch`.

    `stiff` keeps the hips so high that the legs leave the floor at both ends of the stride.
    """
    share = np.arange(frames + closed) / frames
    phases = share + phase
    rest, leg_length = BODY.skeleton.rest, BODY.leg_length
    drop = np.full(len(share), 0.01) if stiff else 0.075 + 0.015 * np.cos(4 * np.pi * phases)
    rotations = quat.identity(len(share), len(rest))
    for leg, own in zip(BODY.legs, (phases % 1, (phases + 0.5) % 1), strict=True):
        stood, swung = own / STANCE, (own - STANCE) / (1 - STANCE)
        back = 0.5 - stood - lurch * np.sin(2 * np.pi * stood) / (2 * np.pi)
        forth = -0.5 + 5 / 3 * swung**2 * (3 - 2 * swung) - 2 / 3 * swung
        ahead = stride * np.where(own < STANCE, back, forth)
        below = leg_length - drop - np.where(own < STANCE, 0, 0.09 * np.sin(np.pi * swung) ** 2)
        bend = np.arccos(np.minimum(np.hypot(ahead, below) / leg_length, 1))
        rotations[:, leg.hip] = quat.about(Y, -np.arctan2(ahead, below) - bend)
        rotations[:, leg.knee] = quat.about(Y, -np.arctan2(ahead, below) + bend)
    for side, sign in (("L", 1), ("R", -1)):
        down = quat.about(np.array([1.0, 0, 0]), -sign * 1.4)
        swing = quat.multiply(quat.about(Y, sign * 0.35 * np.cos(2 * np.pi * phases)), down)
        rotations[:, BODY.skeleton.subtree(BODY.roles[f"upper_arm.{side}"])] = swing[:, None]
    motion = BODY.pose(rotations, to_xyz(travels * share * stride / STANCE + 0j, BODY.hip_height - drop))
    return motion.at(np.arange(0, len(motion) - 1 + 1e-6, fps / 30))
