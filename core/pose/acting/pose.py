"""The pass that warps a planted take through its key poses.

The body eases in and out. A foot changes its place only while it is up, so what was planted stays planted.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...arrays import Array, norm, smoothstep, to_xy, to_xyz
from ...body import ik
from ...body.body import Body
from ...body.single_pose import find_feet_down, measure_yaw_between, place_pose
from ...errors import StridepathError
from ...motion import quat
from ...motion.skeleton import Motion
from ...request.poses import KeyPose, Pose
from ..performance import Performance
from .pose_feet import PosedFoot
from .pose_ground import find_low_feet, is_on_stairs, lay_on_ground, take_legs_of_travel
from .pose_times import NEAR, Flight, PoseTiming, seconds_for

# Metres, for a body of adult size.
OUT_OF_STEP = 0.4  # between a planted foot and its place in the pose
DEEPEST_DIP = 0.12
LEAST_LEAP = 0.05  # by which the hips rise

UPRIGHT = 0.95  # of their standing height, at which the hips leave the ground and come back to it
DIP_SECONDS = 0.2  # before a pose and after it, in which a dip of the hips is given up
UNLIKE = np.radians(40)  # from its travel, at which a joint gives up its swing as it comes to the pose


def strike_poses(performance: Performance) -> Performance:
    count, frames = len(performance.motion), performance.frame
    moments = []
    for cue in performance.cues_of(Pose):
        if cue.struck:
            first, last = cue.struck
            apart = (frames - first) % performance.loop_frames if performance.loop_frames else frames - first
            moments += [(int(row), min(row + last - first, count - 1), cue) for row in np.flatnonzero(apart == 0)]
    moments.sort(key=lambda moment: moment[0])
    fixed = np.flatnonzero((performance.freedom == 0) | (np.asarray(performance.seated) > 0)).astype(float)
    since = -np.inf
    for n, (first, last, cue) in enumerate(moments):
        if first in fixed:
            raise StridepathError(f"The {cue} comes while the character sits. Move one of the cues")
        since, until = fixed[fixed < first].max(initial=since), fixed[fixed > first].min(initial=np.inf)
        through = last
        for later_first, later_last, _ in moments[n + 1 :]:
            if later_first - through < NEAR * performance.fps and later_first < until:
                through = later_last
        held_to = int(min(last, until - 1))
        moment = PoseTiming(first, held_to, through, since, until, performance.contacts, performance.fps)
        assert cue.key_pose
        warp = _Warp(performance, cue, cue.key_pose, moment)
        performance = replace(warp.apply(), key_posed=np.maximum(performance.key_posed, warp.weights))
        since = moment.last
        if warp.flight and through > last:  # the next pose waits for the landing, if there is time
            since = min(warp.flight.lands, (last + moments[n + 1][0]) // 2)
    return performance


@dataclass(frozen=True, eq=False)
class _Warp:
    performance: Performance
    cue: Pose
    key_pose: KeyPose
    moment: PoseTiming

    @cached_property
    def weights(self) -> Array:
        """(frames, joints): how far the pose has each joint."""
        miss = (norm(self._pose.positions - self._own.positions)[0] * self.key_pose.posed).max()
        return self.moment.weigh_body(seconds_for(miss / self.body.scale))[:, None] * self.key_pose.posed

    def apply(self) -> Performance:
        performance, body, weights = self.performance, self.body, self.weights.copy()
        if not self.key_pose.posed[body.top]:
            rows = np.flatnonzero(weights.any(axis=1))
            return performance.with_rows(rows, body.pose(self._rotations(rows, weights), performance.hips[rows]))
        for foot in self._feet:
            weights[:, body.skeleton.subtree(foot.leg.hip)] = foot.posed[:, None]
        hips = self._carry_hips(weights[:, body.top])
        moved = np.array([foot.moved for foot in self._feet]).T
        changed = np.flatnonzero(weights.any(axis=1) | moved.any(axis=1) | (hips != performance.hips).any(axis=1))
        rows = np.arange(changed[0], changed[-1] + 1)
        motion = self._stand_on_feet(rows, body.pose(self._rotations(rows, weights), hips[rows]))
        made = replace(performance.with_rows(rows, motion), contacts=np.array([foot.contact for foot in self._feet]).T)
        misses = [foot.misses.min() for foot in self._feet if foot.is_down]
        if self.cue.pause or min(misses, default=0) < OUT_OF_STEP * body.scale:
            return made
        return made.noting(f"There is no room to reach the {self.cue} on its own foot. Move it by a step")

    @property
    def body(self) -> Body:
        return self.performance.body

    @cached_property
    def _own(self) -> Motion:
        """The pose that the travel has then."""
        return self.performance.motion[self.moment.first : self.moment.first + 1]

    @cached_property
    def _level(self) -> Motion:
        """The pose in its place, over a floor at zero."""
        assert self.cue.place is not None
        pose = self.key_pose.motion
        return place_pose(self.body, pose, self.cue.place, measure_yaw_between(self.body, pose, self._own))

    @cached_property
    def _pose(self) -> Motion:
        if self._climbing.any():
            return take_legs_of_travel(self.body, self._level, self._own, self._climbing)
        floor = float(self.performance.smooth_floor[self.moment.first])
        return lay_on_ground(self.body, self._level, floor, self.performance.ground)

    @cached_property
    def _down(self) -> Array:
        return np.where(self._climbing, self.moment.contacts[self.moment.first], find_feet_down(self.body, self._level))

    @cached_property
    def _climbing(self) -> Array:
        """For each leg, whether it keeps the travel's step. On stairs a stride posed on the level fits no treads."""
        is_stride = not (self.cue.pause or self.key_pose.is_on_steps)
        climbs = is_stride and is_on_stairs(self.performance.ground, self.cue.at, self.body.scale)
        return find_low_feet(self.body, self._level) & climbs

    @cached_property
    def _rise(self) -> Array:
        """From the travel's hips to the pose's."""
        return self.body.hips(self._pose.positions)[0] - self.performance.hips[self.moment.first]

    @cached_property
    def flight(self) -> Flight | None:
        """It is timed by how far the hips are above their standing height, whatever an earlier pose did to them."""
        height = self.body.hips(self._level.positions)[0, 2] - self.body.hip_height
        if self._down.any() or self._climbing.any() or self._rise[2] < LEAST_LEAP * self.body.scale:
            return None
        return self.moment.flight(max(min(height, self._rise[2]), LEAST_LEAP * self.body.scale))

    @cached_property
    def _feet(self) -> list[PosedFoot]:
        return [
            PosedFoot(self.performance, self.moment, self._pose, self._level, n, bool(down), self.flight)
            for n, down in enumerate(self._down)
        ]

    def _carry_hips(self, weight: Array) -> Array:
        """They stay over the planted feet, and in a leap they fly."""
        body, moment, hips = self.body, self.moment, self.performance.hips
        over_feet = np.zeros_like(hips)
        if self.cue.pause:
            over_feet = np.mean([foot.shift for foot in self._feet], axis=0) * [1, 1, 0]
        if not (flight := self.flight):
            return hips + over_feet + np.outer(weight, self._rise - over_feet[moment.first])
        upright = self.performance.smooth_floor + UPRIGHT * body.hip_height
        heights = moment.leaping(flight, hips[:, 2], hips[moment.first, 2] + self._rise[2], upright)
        return to_xyz(to_xy(hips) + weight * to_xy(self._rise), heights)

    def _rotations(self, rows: Array, weights: Array) -> Array:
        """Each joint is offset in its parent's space, so it keeps its swing, unless the pose is far from that."""
        body = self.body
        weights = weights[rows] * np.isin(np.arange(len(body.skeleton)), body.skeleton.subtree(body.top))
        travel = self.performance.motion.rotations[rows]
        local, own, wanted = (body.to_local(each) for each in (travel, self._own.rotations, self._pose.rotations))
        offset = quat.to_vector(quat.multiply(quat.inverse(own), wanted))
        swinging = quat.multiply(local, quat.from_vector(offset * weights[..., None]))
        unlike = smoothstep(norm(offset) / UNLIKE)
        unlike[:, body.top] = 0  # it goes on turning with the path
        return body.from_local(quat.slerp(swinging, quat.slerp(local, wanted, weights), unlike))

    def _stand_on_feet(self, rows: Array, motion: Motion) -> Motion:
        """The motion on these rows, with the hips down far enough for each foot to be in reach, and the legs solved."""
        body, moment, feet = self.body, self.moment, self._feet
        goals, reach = [foot.track(rows, motion) for foot in feet], [foot.measure_reach(rows) for foot in feet]
        drops = ik.measure_drops(body, motion, goals, np.transpose(reach), ik.WIDEST_REACH)
        drops = np.minimum(drops, DEEPEST_DIP * body.scale)
        if flight := self.flight:
            drops *= ((rows <= flight.leaves) | (rows >= flight.lands))[:, None]
        sigma = ik.DIP_SMOOTHING * moment.fps
        inside = moment.between(rows[0] - 1, rows[0] + 2 * sigma, rows[-1] - 2 * sigma, rows[-1] + 1)
        motion = ik.lower_pelvis(motion, drops, sigma, (inside * (1 - moment.ease_over(DIP_SECONDS)))[rows])
        goals = [foot.soften_reach(rows, motion, goal) for foot, goal in zip(feet, goals, strict=True)]
        return ik.solve_legs(body, motion, goals)
