"""Keeps both feet on one tread through a stand or a turn on a flight of stairs."""

import numpy as np

from ...arrays import Array, runs, smoothstep, to_xy, to_xyz
from ...body.body import Leg
from ...path.ground import SAMPLE
from ...path.stairs import find_risers
from ..performance import Performance

# Lengths are in metres, for a body of adult size.
STANDING = 0.05  # a second along the way
SHORTEST_STAND = 0.3  # seconds
STEP_SECONDS = 0.3
REACH = 0.6  # before and behind the hips, within which a tread's two edges are looked for
HALF_WIDTH = 0.06  # of a foot


def on_one_tread(performance: Performance, leg: Leg, ankle: Array, yaw: Array, contact: Array) -> Array:
    """The ankle, moved along the way so that through each stand the foot is over the same tread as the hips."""
    if performance.ground.probe is None or leg.paw:
        return ankle
    body, fps, frames = performance.body, performance.fps, np.arange(len(ankle))
    hips, given = to_xy(body.hips(performance.motion.positions)), to_xy(performance.motion.positions[:, leg.ankle])
    half_length, centre = (leg.tip[0] - leg.heel[0]) / 2, (leg.tip[0] + leg.heel[0]) / 2
    for first, last in runs(np.diff(performance.distance) * fps < STANDING * body.scale):
        tread = _tread(performance, hips, first) if last - first >= SHORTEST_STAND * fps else None
        plants = [(land, lift) for land, lift in runs(contact) if lift > first and land <= last]
        if tread is None or not plants:
            continue
        middle, way, depth = tread
        pointing = np.exp(1j * yaw) / way
        off = ((given - middle) / way + centre * pointing).real
        room = np.maximum(depth / 2 - np.hypot(half_length * pointing.real, HALF_WIDTH * body.scale), 0)
        wanted = given + (np.clip(off, -room, room) - off) * way
        # The steps into the stand and out of it take up the change.
        held = np.clip(frames, plants[0][0], plants[-1][1] - 1)
        shift = (wanted - to_xy(ankle))[held] * (1 - smoothstep(np.abs(frames - held) / (STEP_SECONDS * fps)))
        ankle = ankle + to_xyz(shift)
    return ankle


def _tread(performance: Performance, hips: Array, frame: int) -> tuple[complex, complex, float] | None:
    """Its middle, the direction of the way across it, and its depth; if the hips are between two risers."""
    scale, distance = performance.body.scale, performance.distance
    behind, ahead = np.searchsorted(distance, distance[frame] + np.array([-REACH, REACH]) * scale)
    way = complex(np.exp(1j * np.angle(hips[min(ahead, len(hips) - 1)] - hips[behind])))
    run = np.arange(-REACH, REACH, SAMPLE / 4) * scale
    floor = performance.ground.heights(to_xyz(hips[frame] + way * run, performance.floor[frame]))
    risers, _ = find_risers(run, floor, scale)
    if not (risers < 0).any() or not (risers > 0).any():
        return None
    near, far = risers[risers < 0][-1], risers[risers > 0][0]
    return hips[frame] + way * (near + far) / 2, way, far - near
