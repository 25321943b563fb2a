"""Sets to jump in, made of boxes, and measures of a jump."""

from dataclasses import replace

import numpy as np
from building import block
from making import BODY, performer, points, samples
from stridepath.core.arrays import Y, Z, look_up, runs, smooth
from stridepath.core.body import ik
from stridepath.core.motion import quat
from stridepath.core.path.ground import survey_ground
from stridepath.core.path.path import make_path
from stridepath.core.path.scenery import Scenery
from stridepath.core.request.shorthand import checked_cues
from stridepath.core.request.shot import Clock, Shot
from stridepath.core.take.clearing import keep_clear
from stridepath.core.take.solve import solve
from stridepath.core.work import run


def slab(first, last, top, bottom=-5):
    return (first, -3, bottom), (last, 3, top)


def barrier(height=0.55, width=0.2, at=7):
    return [slab(-2, 40, 0), slab(at - width / 2, at + width / 2, height, 0)]


def gap(width=1.4, at=7):
    return [slab(-2, at - width / 2, 0), slab(at + width / 2, 40, 0)]


def ledge(height=0.55, at=7):
    """It is a drop if its height is under zero."""
    return [slab(-2, at, 0), slab(at, 40, height)]


def ground_of(boxes, path, scale=1.0):
    low, high = np.array(boxes, float).swapaxes(0, 1)

    def probe(asked):
        is_over = ((asked[:, None, :2] >= low[:, :2]) & (asked[:, None, :2] <= high[:, :2])).all(axis=2)
        tops = np.where(is_over & (low[:, 2] < asked[:, 2:] + scale / 2), high[:, 2], -np.inf).max(axis=1)
        return np.where(np.isfinite(tops), tops, np.nan)

    scenery = Scenery.of({f"Box {n}": block(*corners) for n, corners in enumerate(boxes)})
    return replace(survey_ground(path, probe, scale), scenery=scenery)


def jump(library, boxes, cues, line=(0, 14), target=None, fps=30, engine="graph", **options):
    """The take along a line over these boxes."""
    jumper, path = performer(library, engine, target), make_path(points(line))
    shot = Shot(path, ground_of(boxes, path, jumper.size), Clock(1, fps), checked_cues(cues, path), **options)
    return run(solve(jumper, run(keep_clear(jumper.body, shot))[0]))


def longest_flight(result):
    return slice(*max(runs(~result.contacts.any(axis=1)), key=lambda rows: rows[1] - rows[0]))


def depth_in(boxes, body, result):
    """The metres by which any joint, heel or ball is inside a box."""
    inner = np.concatenate([result.motion.positions[:, body.landmarks], body.soles(result.motion).reshape(-1, 4, 3)], 1)
    return max(np.minimum(inner - low, high - inner).min(axis=-1).max() for low, high in np.array(boxes, float))


# Seconds; the hips' x and z; the lean in degrees; the ankles' x, y and z over their stand; how far the hands are down.
OVER = [
    (0.0, 0, 0.92, 0, 0, 0, 0, 0),
    (0.3, 0, 0.92, 0, 0, 0, 0, 0),
    (0.7, 0.02, 0.76, 40, 0, 0, 0, 1),
    (0.9, 0.1, 0.9, 45, 0, 0, 0, 1),
    (1.1, 0.1, 1.15, 70, -0.1, 0.3, 0.75, 1),
    (1.3, 0.25, 1.2, 75, 0.4, 0.55, 1.05, 1),
    (1.5, 0.85, 1.15, 20, 1.1, 0.25, 0.8, 0),
    (1.75, 1.15, 0.85, 15, 1.25, 0, 0, 0),
    (1.95, 1.2, 0.7, 30, 1.25, 0, 0, 0),
    (2.4, 1.25, 0.92, 0, 1.25, 0, 0, 0),
    (2.8, 1.25, 0.92, 0, 1.25, 0, 0, 0),
]
ONTO = [
    *OVER[:5],
    (1.25, 0.15, 1.22, 75, 0.2, 0.45, 1.0, 1),
    (1.4, 0.25, 1.25, 80, 0.6, 0.35, 1.0, 1),
    (1.6, 0.45, 1.32, 70, 0.65, 0.1, 0.9, 0),
    (2.3, 0.65, 1.82, 0, 0.65, 0.1, 0.9, 0),
    (2.7, 0.65, 1.82, 0, 0.65, 0.1, 0.9, 0),
]


def vault(keys):
    """The sample's body going over something 0.9 m high, or onto it, with both hands on it at x = 0.55."""
    keys = np.array(keys)
    rows = smooth(look_up(np.arange(keys[-1, 0] * 30) / 30, keys[:, 0], keys[:, 1:]), 1.5)
    stand = samples()["idle"].motion[np.zeros(len(rows), np.int64)]
    stand = stand.translate(-BODY.hips(stand.positions) * [1, 1, 0])
    rotations, upper = stand.rotations.copy(), BODY.skeleton.subtree(BODY.spine[0])
    rotations[:, upper] = quat.multiply(quat.about(Y, np.radians(rows[:, 2]))[:, None], rotations[:, upper])
    motion = BODY.pose(rotations, np.c_[rows[:, 0], 0 * rows[:, 0], rows[:, 1]])
    feet = [
        ik.FootTarget(stand.positions[:, leg.ankle] + rows[:, 3:6], stand.rotations[:, leg.ankle]) for leg in BODY.legs
    ]
    motion = ik.solve_legs(BODY, motion, feet)
    rotations = motion.rotations.copy()
    for side, y in zip("LR", (0.2, -0.2), strict=True):
        arm = BODY.arm(side)
        own = motion.positions[:, arm.end]
        ik.bend_limb(BODY.skeleton, arm, motion, own + ((0.5, y, 0.9) + 0.03 * Z - own) * rows[:, 6:], 0.0, rotations)
        level = quat.about(Z, np.full(len(rows), -np.sign(y) * np.pi / 2))
        ik.turn_branch(BODY.skeleton, arm.end, quat.slerp(rotations[:, arm.end], level, rows[:, 6]), rotations)
    return BODY.pose(rotations, BODY.hips(motion.positions))
