"""The ground under a path: its height, and where a sole can lie."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Z, norm, space_evenly, to_xy, to_xyz, unit
from ..body.body import Leg
from ..body.clearance import STEEP_STAIR, BodyBuild
from ..motion import quat
from .path import Path
from .scenery import Scenery

# For (n, 3) points: the highest floor that is not far above each, else the lowest, or NaN where there is none.
Probe = Callable[[Array], Array]

STEEPEST = 0.7  # the steepest surface that a sole lies flat on, as a gradient
SAMPLE = 0.05  # metres, for a body of adult size, as are the next ten
TOE_ROOM = np.array([0.04, 0.06, 0.08])  # past the toes, which need room to swing up over a riser
HEEL_ROOM = np.array([0.03])
BALL_PAD = 0.04  # behind the ball, which must be borne with it
FOOT_SHIFT = 0.015  # between the places that are tried for a foot
CREASE = 0.015  # from one probe to the next: less is only a change of slope
BUMP = 0.06  # what is higher is a stone, or else a step, which a foot must be wholly on or off
STONE = 0.15  # high, at most
PAST_STONE = 0.4  # before and behind a foot, where the floor is at one height if that is no step
STONE_SHIFT = 0.1  # the furthest that a foot is moved for a bump or a stone
BESIDE_TRACK = 0.6  # within which a floor that the body comes to is one for its feet too
HOCK_ROOM = np.array([-1.2, -0.9, -0.6, 0.6, 0.9])  # ahead of a paw, in lengths of the bone that rocks over it
ELBOW_ROOM = np.array([-0.3, -0.2])  # likewise, in metres for a body of adult size: a bent front leg needs it
LEAST_SHIFTS = 16  # each way; a long foot is tried over half its length
# What a foothold's faults cost, beside moving the foot as far.
UNBORNE_BALL = 20.0
UNBORNE_TOES = 0.6
UNBORNE_SOLE = 1.0  # a heel may hang over an edge
CRAMPED = 0.5  # for each place around the foot


@dataclass(frozen=True, eq=False)
class FloorTrack:
    """The floor that a body's hips pass over. Its feet take only what is that floor, or a step or a slope from it."""

    places: Array  # complex
    floor: Array
    scale: float

    @cached_property
    def step(self) -> float:
        return STEEP_STAIR * BodyBuild.adult(self.scale).stair

    def find_floor(self, probe: Probe, point: Array, top: float) -> float:
        """The floor for a point under a surface at height `top`: that surface, or the floor which it stands on."""
        place = complex(to_xy(point))
        apart = np.abs(self.places - place)
        if ((apart < BESIDE_TRACK * self.scale) & (np.abs(self.floor - top) <= self.step)).any():
            return top
        nearest = np.argmin(apart + np.abs(self.floor - point[2]))
        height = self.step_across(probe, self.places[nearest], place, self.floor[nearest])
        return top if top <= height + self.step else height

    def step_across(self, probe: Probe, start: complex, end: complex, height: float) -> float:
        """The floor that one comes to in a straight line from this height, past whatever is more than a step."""
        for place in space_evenly(start, end, SAMPLE * self.scale)[1:]:
            (found,) = probe(np.array([[place.real, place.imag, height]]))
            height = found if abs(found - height) <= self.step else height
        return float(height)


@dataclass(frozen=True, eq=False)
class Ground:
    probe: Probe | None  # None: level, at the one height in `floor`
    distance: Array  # metres along the path
    floor: Array  # the height there
    missing: Array  # where the probe found nothing, so that the curve's own rise was used
    scenery: Scenery | None = None  # all that it is made of, where that may be in the way
    obstacles: Scenery | None = None  # that, with the things that move left out or standing where they are met
    probe_of: Callable[[Scenery], Probe] | None = None  # makes a probe like its own, of other scenery
    track: FloorTrack | None = None  # without one, whatever the probe finds is floor
    jumped: Array | None = None  # at each distance, how much of the floor's rise so far is jumped and not walked

    def heights(self, points: Array) -> Array:
        """The floor under (..., 3) points whose heights say roughly where it is. Furniture and walls are no floor."""
        if self.probe is None:
            return np.full(points.shape[:-1], self.floor[0])
        asked = points.reshape(-1, 3)
        found = self.probe(asked)
        found = np.where(np.isnan(found), asked[:, 2], found)
        if self.track:
            for row in np.flatnonzero(found > asked[:, 2] + self.track.step):
                found[row] = self.track.find_floor(self.probe, asked[row], found[row])
        return found.reshape(points.shape[:-1])

    def attach_track(self, places: Array, floor: Array, scale: float) -> "Ground":
        """The ground for a body whose hips pass over these complex places, where the floor has these heights."""
        return replace(self, track=FloorTrack(places, floor, scale))

    def trace_floor(self, points: Array) -> Array:
        """The floor under a track that starts near it."""
        return self.heights(points) if self.probe is None else _trace(self.probe, points)[0]

    def trace_steps(self, places: Array, height: float, scale: float) -> Array:
        """The floor under a track of complex places that starts near this height, and climbs no furniture."""
        floor = self.trace_floor(to_xyz(places, height))
        track = FloorTrack(places, floor, scale)
        too_high = np.flatnonzero(np.diff(floor) > track.step)
        if self.probe is None or not len(too_high):
            return floor
        for n in range(too_high[0] + 1, len(places)):
            (found,) = self.probe(to_xyz(places[n : n + 1], floor[n - 1]))
            is_step = found <= floor[n - 1] + track.step
            floor[n] = found if is_step else track.step_across(self.probe, places[n - 1], places[n], floor[n - 1])
        return floor

    def along(self, distance: Array) -> Array:
        return np.interp(distance, self.distance, self.floor)

    def jumped_along(self, distance: Array) -> Array:
        """How much of the floor's rise is jumped up to each distance. The rest is what is walked up and down."""
        return np.zeros(len(distance)) if self.jumped is None else np.interp(distance, self.distance, self.jumped)


@dataclass(frozen=True, eq=False)
class GroundProfile:
    """Heights through the root along its travel, at the library's size. The ground is level past the ends."""

    ahead: Array  # metres of strides that are not shortened for the ground; negative behind the root
    heights: Array

    def at(self, ahead: Array) -> Array:
        return np.interp(ahead, self.ahead, self.heights)


def make_level_ground(height: float) -> Ground:
    return Ground(None, np.zeros(1), np.full(1, height), np.zeros(1, bool))


def survey_ground(path: Path, probe: Probe, scale: float) -> Ground:
    distance = space_evenly(0, path.length, SAMPLE * scale)
    points = path.at(distance)
    floor, missing = _trace(probe, points)
    return Ground(probe, distance, floor, missing, track=FloorTrack(to_xy(points), floor, scale))


def resample_ground(path: Path, ground: Ground, scale: float) -> Ground:
    """The ground sampled evenly along the way that is walked."""
    if ground.probe is None:
        return ground
    run = space_evenly(0, path.floor_distance[-1], SAMPLE * scale)
    distance = np.interp(run, path.floor_distance, path.distance)
    missing = np.interp(distance, ground.distance, ground.missing) > 0.5
    points = path.at(distance)
    floor = ground.trace_floor(points)
    return replace(ground, distance=distance, floor=floor, missing=missing, jumped=None).attach_track(
        to_xy(points), floor, scale
    )


def _trace(probe: Probe, points: Array) -> tuple[Array, Array]:
    """Follows the surface from the first point on, so that a path under a bridge stays under it."""
    floor, missing, offset = np.zeros(len(points)), np.zeros(len(points), bool), 0.0
    for n, point in enumerate(points):
        (found,) = probe((point + offset * Z)[None])
        missing[n] = np.isnan(found)
        offset = offset if missing[n] else found - point[2]
        floor[n] = point[2] + offset
    return floor, missing


class Foothold(NamedTuple):
    point: Array  # on the sole's plane, under the ball
    tilt: Array  # rotation from level


def find_foothold(ground: Ground, leg: Leg, ball: Array, yaw: float, scale: float, may_move: bool = True) -> Foothold:
    """The place nearest to `ball`, along the foot's own line, where the sole lies flat and clear of any riser."""
    if ground.probe is None:
        return Foothold(np.array([ball[0], ball[1], ground.floor[0]]), quat.IDENTITY)
    forward = to_xyz(np.exp(1j * yaw))
    sole = np.linspace(leg.heel[0] - 0.015 * scale, leg.tip[0] + 0.005 * scale, 7) - leg.ball[0]
    around = np.r_[sole[0] - HEEL_ROOM * scale, sole[-1] + TOE_ROOM * scale]
    if leg.paw:
        around = np.r_[around, HOCK_ROOM * norm(leg.ball), ELBOW_ROOM * scale]
    best, furthest = (np.inf, ball, 0.0), np.inf
    tries = max(LEAST_SHIFTS, int(np.ptp(sole) / 2 / (FOOT_SHIFT * scale))) if may_move else 0
    for shift in sorted(np.arange(-tries, tries + 1) * FOOT_SHIFT * scale, key=abs):
        if abs(shift) > min(best[0], furthest):
            break
        probed = ground.heights(ball + forward * (np.r_[sole, around] + shift)[:, None])
        heights, beside = probed[: len(sole)], probed[len(sole) :]
        slope = np.clip(np.median(np.diff(heights) / np.diff(sole)), -STEEPEST, STEEPEST)
        height = (heights - slope * sole).max()
        gaps = height + slope * sole - heights
        unborne = UNBORNE_BALL * np.interp([-BALL_PAD * scale, 0], sole, gaps).max() + UNBORNE_TOES * gaps[-1]
        cramped = np.maximum(beside - height - slope * around, 0).sum()
        cost = abs(shift) + unborne + UNBORNE_SOLE * gaps.mean() + CRAMPED * cramped
        if not shift:
            along = np.r_[sole, around]
            furthest = _limit_foot_shift(ground, ball, forward, (probed - slope * along)[np.argsort(along)], scale)
        if cost < best[0]:
            best = (cost, np.r_[(ball + forward * shift)[:2], height], slope)
    _, point, slope = best
    left = 0.04 * scale * to_xyz(1j * np.exp(1j * yaw))
    across = np.subtract(*ground.heights(point + np.array([left, -left]))) / (0.08 * scale)
    normal = unit(Z - slope * forward - (across if abs(across) < STEEPEST else 0) * unit(left))
    return Foothold(point, quat.swing(Z, normal))


def _limit_foot_shift(ground: Ground, ball: Array, forward: Array, heights: Array, scale: float) -> float:
    """How far a foot may move, which would rather tread on a stone than lunge past it. `heights` have no slope."""
    if np.abs(np.diff(heights)).max() < CREASE * scale:
        return np.inf
    relief = np.ptp(heights)
    if relief < BUMP * scale:
        return STONE_SHIFT * scale
    beyond = ground.heights(ball + PAST_STONE * scale * np.array([forward, -forward]))
    is_stone = relief < STONE * scale and np.abs(beyond - heights.min()).max() < relief / 2
    return STONE_SHIFT * scale if is_stone else np.inf
