"""The ground under a path: its height, where strides must shorten, and where a sole can lie."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Z, envelope, smooth, to_xy, to_xyz, unit
from ..body.body import Leg
from ..motion import quat
from .path import Path

# For (n, 3) points: the highest floor that is not far above each, else the lowest, or NaN where there is none.
Probe = Callable[[Array], Array]

STEP_RISE = 0.165  # metres that a step climbs with ease, for a body of adult size
STEEPEST = 0.7  # the steepest surface that a sole lies flat on, as a gradient
SAMPLE = 0.05  # metres


@dataclass(frozen=True, eq=False)
class Ground:
    probe: Probe | None  # None: level, at the one height in `floor`
    distance: Array  # metres along the path
    floor: Array  # the height there
    missing: Array  # where the probe found nothing, so that the curve's own rise was used

    def heights(self, points: Array) -> Array:
        """Under (..., 3) points whose heights say roughly where the floor is."""
        if self.probe is None:
            return np.full(points.shape[:-1], self.floor[0])
        found = self.probe(points.reshape(-1, 3)).reshape(points.shape[:-1])
        return np.where(np.isnan(found), points[..., 2], found)

    def traced(self, points: Array) -> Array:
        """The floor under a track that starts near it."""
        return self.heights(points) if self.probe is None else _trace(self.probe, points)[0]

    def along(self, distance: Array) -> Array:
        return np.interp(distance, self.distance, self.floor)


def level(height: float) -> Ground:
    return Ground(None, np.zeros(1), np.full(1, height), np.zeros(1, bool))


def survey(path: Path, probe: Probe, scale: float) -> Ground:
    distance = np.linspace(0, path.length, 2 + int(path.length / (SAMPLE * scale)))
    return Ground(probe, distance, *_trace(probe, path.at(distance)))


def _trace(probe: Probe, points: Array) -> tuple[Array, Array]:
    """Follows the surface from the first point on, so that a path under a bridge stays under it."""
    floor, missing, offset = np.zeros(len(points)), np.zeros(len(points), bool), 0.0
    for n, point in enumerate(points):
        (found,) = probe((point + offset * Z)[None])
        missing[n] = np.isnan(found)
        offset = offset if missing[n] else found - point[2]
        floor[n] = point[2] + offset
    return floor, missing


def strides(path: Path, ground: Ground, scale: float, step: float) -> tuple[Array, Array] | None:
    """Distances along the path, and the share of a `step` metres long that is kept there."""
    if ground.probe is None:
        return None
    run = np.maximum(smooth(np.abs(np.gradient(to_xy(path.at(ground.distance)))), 6), 1e-6)
    grade = np.abs(smooth(np.gradient(ground.floor), 0.22 / SAMPLE)) / run
    kept = np.minimum(1 / (1 + 0.5 * grade), STEP_RISE * scale / np.maximum(grade * step, 1e-6))
    return ground.distance, 1 - envelope(1 - np.maximum(kept, 0.3), 0.12 / SAMPLE)


class Foothold(NamedTuple):
    point: Array  # on the sole's plane, under the ball
    tilt: Array  # rotation from level


def foothold(ground: Ground, leg: Leg, ball: Array, yaw: float, scale: float, may_move: bool = True) -> Foothold:
    """The place nearest to `ball`, along the foot's own line, where the sole lies flat and clear of any riser."""
    if ground.probe is None:
        return Foothold(np.array([ball[0], ball[1], ground.floor[0]]), quat.IDENTITY)
    forward = to_xyz(np.exp(1j * yaw))
    sole = np.linspace(leg.heel[0] - 0.015 * scale, leg.tip[0] + 0.02 * scale, 7) - leg.ball[0]
    best = (np.inf, ball, 0.0)
    for shift in sorted(np.arange(-16, 17) * 0.015 * scale, key=abs) if may_move else [0.0]:
        if abs(shift) > best[0]:
            break
        heights = ground.heights(ball + forward * (sole + shift)[:, None])
        slope = np.clip(np.median(np.diff(heights) / np.diff(sole)), -STEEPEST, STEEPEST)
        height = (heights - slope * sole).max()
        gaps = height + slope * sole - heights
        # The ball must be borne. A heel may hang over an edge, if the tread is shorter than the foot.
        cost = abs(shift) + 20 * np.interp(0, sole, gaps) + 8 * gaps.mean()
        if cost < best[0]:
            best = (cost, np.r_[(ball + forward * shift)[:2], height], slope)
    _, point, slope = best
    left = 0.04 * scale * to_xyz(1j * np.exp(1j * yaw))
    across = np.subtract(*ground.heights(point + np.array([left, -left]))) / (0.08 * scale)
    normal = unit(Z - slope * forward - (across if abs(across) < STEEPEST else 0) * unit(left))
    return Foothold(point, quat.swing(Z, normal))
