"""The pass that warps a planted take through its key poses.

The body eases in and out. A foot changes its place only while it is up, so what was planted stays planted.
"""

from dataclasses import replace

import numpy as np

from ...arrays import Array, norm, smoothstep, to_xy, to_xyz
from ...body import ik
from ...body.single_pose import find_feet_down, measure_yaw_between, place_pose
from ...errors import StridepathError
from ...motion import quat
from ...motion.skeleton import Motion
from ...request.poses import Pose
from ..performance import Performance
from .pose_feet import LaidPose, PosedFoot
from .pose_ground import find_low_feet, is_on_stairs, lay_on_ground, take_legs_of_travel
from .pose_times import NEAR, PoseTiming, choose_ease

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
        pose = _lay_pose(performance, cue, moment)
        performance = _Warp(performance, cue, moment, pose).apply()
        since = moment.last
        if pose.flight and through > last:  # the next pose waits for the landing, if there is time
            since = min(pose.flight.lands, (last + moments[n + 1][0]) // 2)
    return performance


def _lay_pose(performance: Performance, cue: Pose, moment: PoseTiming) -> LaidPose:
    """Puts a cue's pose in its place. On stairs a stride posed on the level fits no treads, and keeps the travel's."""
    assert cue.key_pose and cue.place is not None
    body, ground, row = performance.body, performance.ground, moment.first
    own, given = performance.motion[row : row + 1], cue.key_pose.motion
    level = place_pose(body, given, cue.place, measure_yaw_between(body, given, own))
    down, is_stride = find_feet_down(body, level), not (cue.pause or cue.key_pose.is_on_steps)
    if is_stride and is_on_stairs(ground, cue.at, body.scale) and (climbing := find_low_feet(body, level)).any():
        down = np.where(climbing, moment.contacts[row], down)
        return LaidPose(take_legs_of_travel(body, level, own, climbing), level, down, None)
    pose = lay_on_ground(body, level, float(performance.smooth_floor[row]), ground)
    rise = body.hips(pose.positions)[0, 2] - performance.hips[row, 2]
    if down.any() or rise < LEAST_LEAP * body.scale:
        return LaidPose(pose, level, down, None)
    # A leap is timed by how far the hips are above their standing height, whatever an earlier pose did to them.
    height = min(body.hips(level.positions)[0, 2] - body.hip_height, rise)
    return LaidPose(pose, level, down, moment.time_flight(max(height, LEAST_LEAP * body.scale)))


class _Warp:
    """Takes a performance through one key pose."""

    def __init__(self, performance: Performance, cue: Pose, moment: PoseTiming, pose: LaidPose) -> None:
        self.performance, self.body, self.cue, self.moment, self.pose = performance, performance.body, cue, moment, pose

    def apply(self) -> Performance:
        assert self.cue.key_pose
        performance, body, moment, posed = self.performance, self.body, self.moment, self.cue.key_pose.posed
        miss = (norm(self.pose.motion.positions[0] - performance.motion.positions[moment.first]) * posed).max()
        weights = moment.weigh_body(choose_ease(miss / body.scale))[:, None] * posed  # (frames, joints)
        made = replace(performance, key_posed=np.maximum(performance.key_posed, weights))
        if not posed[body.top]:
            rows = np.flatnonzero(weights.any(axis=1))
            return made.with_rows(rows, body.pose(self._rotations(rows, weights), performance.hips[rows]))
        feet = [PosedFoot(performance, moment, self.pose, n) for n in range(len(body.legs))]
        for foot in feet:
            weights[:, body.skeleton.subtree(foot.leg.hip)] = foot.posed[:, None]
        hips = self._carry_hips(weights[:, body.top], feet)
        moved = np.any([foot.moved for foot in feet], axis=0)
        changed = np.flatnonzero(weights.any(axis=1) | moved | (hips != performance.hips).any(axis=1))
        rows = np.arange(changed[0], changed[-1] + 1)
        motion = self._stand_on_feet(rows, body.pose(self._rotations(rows, weights), hips[rows]), feet)
        made = replace(made.with_rows(rows, motion), contacts=np.array([foot.contact for foot in feet]).T)
        misses = [foot.misses.min() for foot in feet if self.pose.down[foot.number]]
        if self.cue.pause or min(misses, default=0) < OUT_OF_STEP * body.scale:
            return made
        return made.noting(f"There is no room to reach the {self.cue} on its own foot. Move it by a step")

    def _carry_hips(self, weight: Array, feet: list[PosedFoot]) -> Array:
        """The hips on each frame. They stay over the planted feet, and in a leap they fly."""
        body, moment, hips = self.body, self.moment, self.performance.hips
        rise = body.hips(self.pose.motion.positions)[0] - hips[moment.first]
        if flight := self.pose.flight:
            upright = self.performance.smooth_floor + UPRIGHT * body.hip_height
            heights = moment.trace_leap(flight, hips[:, 2], hips[moment.first, 2] + rise[2], upright)
            return to_xyz(to_xy(hips) + weight * to_xy(rise), heights)
        over_feet = np.zeros_like(hips)
        if self.cue.pause:
            over_feet = np.mean([foot.stepped.ankle - foot.own.ankle for foot in feet], axis=0) * [1, 1, 0]
        return hips + over_feet + np.outer(weight, rise - over_feet[moment.first])

    def _rotations(self, rows: Array, weights: Array) -> Array:
        """Each joint is offset in its parent's space, so it keeps its swing, unless the pose is far from that."""
        body = self.body
        weights = weights[rows] * np.isin(np.arange(len(body.skeleton)), body.skeleton.subtree(body.top))
        travel = self.performance.motion.rotations
        local, own, wanted = map(body.to_local, (travel[rows], travel[[self.moment.first]], self.pose.motion.rotations))
        offset = quat.to_vector(quat.multiply(quat.inverse(own), wanted))
        swinging = quat.multiply(local, quat.from_vector(offset * weights[..., None]))
        unlike = smoothstep(norm(offset) / UNLIKE)
        unlike[:, body.top] = 0  # it goes on turning with the path
        return body.from_local(quat.slerp(swinging, quat.slerp(local, wanted, weights), unlike))

    def _stand_on_feet(self, rows: Array, motion: Motion, feet: list[PosedFoot]) -> Motion:
        """The motion on these rows, with the hips down far enough for each foot to be in reach, and the legs solved."""
        body, moment = self.body, self.moment
        goals, reach = [foot.track(rows, motion) for foot in feet], [foot.measure_reach(rows) for foot in feet]
        drops = ik.measure_drops(body, motion, goals, np.transpose(reach), ik.WIDEST_REACH)
        drops = np.minimum(drops, DEEPEST_DIP * body.scale)
        if flight := self.pose.flight:
            drops *= ((rows <= flight.leaves) | (rows >= flight.lands))[:, None]
        sigma = ik.DIP_SMOOTHING * moment.fps
        inside = moment.between(rows[0] - 1, rows[0] + 2 * sigma, rows[-1] - 2 * sigma, rows[-1] + 1)
        motion = ik.lower_pelvis(motion, drops, sigma, (inside * (1 - moment.ease_over(DIP_SECONDS)))[rows])
        goals = [foot.soften_reach(rows, motion, goal) for foot, goal in zip(feet, goals, strict=True)]
        return ik.solve_legs(body, motion, goals)
