"""The pass that warps a planted take through its key poses, after Witkin and Popović (1995).

The body eases in and out. A foot changes its place only while it is up, so what was planted stays planted.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Array, Z, envelope, norm, smoothstep, to_xy, to_xyz, unit, wrap
from ..body import ik
from ..body.body import Body, Leg
from ..body.footwork import feet_down, set_down, turn_between
from ..errors import StridepathError
from ..motion import quat
from ..motion.skeleton import Motion
from ..request.poses import Pose
from .foot import pitch_and_yaw
from .performance import Performance
from .plant import DIP_SMOOTHING, EASY_REACH
from .pose_ground import laid
from .pose_times import NEAR, Flight, FootTimes, Moment

# Metres, for a body of adult size.
MISSES = (0.0, 0.15, 1.0)  # between a joint and its place in the pose
EASES = (0.3, 0.5, 0.8)  # seconds that the body takes over each
SWINGS = (0.05, 0.2, 0.45)  # and that a foot in the air does
SLIDE = 0.012  # that a foot is moved by without a step
LIFT = 0.045  # under a foot that steps
OUT_OF_STEP = 0.4  # between a planted foot and its place in the pose
LEAST_LEAP = 0.05  # by which the hips rise

UPRIGHT = 0.95  # of their standing height, at which the hips leave the ground and come back to it
SOFT_REACH = 0.12  # the last share of its reach, through which a leg straightens ever more slowly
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
        moment = Moment(first, int(min(last, until - 1)), since, until, performance.contacts, performance.fps)
        through = last
        for later_first, later_last, _ in moments[n + 1 :]:
            if later_first - through < NEAR * performance.fps and later_first < until:
                through = later_last
        warp = _Warp(performance, cue, moment, through)
        performance, since = warp.made(), moment.last
        if warp.flight and through > last:  # the next pose waits for the landing, if there is time
            since = min(warp.flight.lands, (last + moments[n + 1][0]) // 2)
    return performance


@dataclass(frozen=True, eq=False)
class _Warp:
    performance: Performance
    cue: Pose
    moment: Moment
    through: int  # the last row of the poses that follow closely on this one

    def made(self) -> Performance:
        performance, body = self.performance, self.body
        weights = self.moment.linked(self._seconds(self._miss, EASES), self.through)[:, None] * self._posed
        if not self._posed[body.top]:
            rows = np.flatnonzero(weights.any(axis=1))
            return self._with(rows, body.pose(self._rotations(rows, weights), self._hips[rows]), performance.contacts)
        for leg, foot in zip(body.legs, self._feet, strict=True):
            weights[:, body.skeleton.branch(leg.hip)] = foot.posed[:, None]
        hips = self._carried_hips(weights[:, body.top])
        moved = np.array([foot.moved for foot in self._feet]).T
        changed = np.flatnonzero(weights.any(axis=1) | moved.any(axis=1) | (hips != self._hips).any(axis=1))
        rows = np.arange(changed[0], changed[-1] + 1)
        stepping = np.array([self._is_stepping(n) for n in range(len(body.legs))]).T
        motion = self._on_feet(rows, body.pose(self._rotations(rows, weights), hips[rows]))
        made = self._with(rows, motion, performance.contacts & ~stepping)
        if self.cue.pause or not self._down.any() or self._foot_misses[self._down].min() < OUT_OF_STEP * body.scale:
            return made
        return made.noting(f"There is no room to reach the {self.cue} on its own foot. Move it by a step")

    @property
    def body(self) -> Body:
        return self.performance.body

    @cached_property
    def _hips(self) -> Array:
        return self.body.hips(self.performance.motion.positions)

    @cached_property
    def _own(self) -> Motion:
        """The pose that the travel has then."""
        return self.performance.motion[self.moment.first : self.moment.first + 1]

    @cached_property
    def _posed(self) -> Array:
        assert self.cue.key_pose
        return self.cue.key_pose.posed

    @cached_property
    def _level(self) -> Motion:
        """The pose in its place, over a floor at zero."""
        assert self.cue.key_pose and self.cue.place is not None
        pose = self.cue.key_pose.motion
        return set_down(self.body, pose, self.cue.place, turn_between(self.body, pose, self._own))

    @cached_property
    def _pose(self) -> Motion:
        floor = float(self.performance.smooth_floor[self.moment.first])
        return laid(self.body, self._level, floor, self.performance.ground)

    @cached_property
    def _miss(self) -> float:
        return float((norm(self._pose.positions - self._own.positions)[0] * self._posed).max())

    def _seconds(self, miss: float, seconds: tuple[float, ...]) -> float:
        return float(np.interp(miss / self.body.scale, MISSES, seconds))

    @cached_property
    def _down(self) -> Array:
        return feet_down(self.body, self._level)

    @cached_property
    def _rise(self) -> Array:
        """From the travel's hips to the pose's."""
        return self.body.hips(self._pose.positions)[0] - self._hips[self.moment.first]

    @cached_property
    def flight(self) -> Flight | None:
        """It is timed from the height at which the hips travel, whatever an earlier pose has done to them."""
        height = self.body.hips(self._level.positions)[0, 2] - self.body.hip_height
        if self._down.any() or self._rise[2] < LEAST_LEAP * self.body.scale:
            return None
        return self.moment.flight(max(min(height, self._rise[2]), LEAST_LEAP * self.body.scale))

    @cached_property
    def _foot_misses(self) -> Array:
        return norm(self.body.soles(self._pose) - self.body.soles(self._own))[0]

    @cached_property
    def _feet(self) -> list[FootTimes]:
        feet = []
        for n, (down, misses) in enumerate(zip(self._down, self._foot_misses, strict=True)):
            seconds = self._seconds(
                misses.max(), EASES if down and self.moment.contacts[self.moment.first, n] else SWINGS
            )
            feet.append(self.moment.foot(n, down, misses.min() > SLIDE * self.body.scale, seconds, self.flight))
        return feet

    def _is_stepping(self, leg: int) -> Array:
        """On the frames when it is off the ground on the pose's account."""
        foot = self._feet[leg]
        if foot.is_planted:
            return (foot.moved > 0) & (foot.moved < 1) & (self._foot_misses[leg].min() > SLIDE * self.body.scale)
        return foot.moved > 0

    def _carried_hips(self, weight: Array) -> Array:
        """They stay over the planted feet, and in a leap they fly."""
        body, moment, hips = self.body, self.moment, self._hips
        shifts = (body.soles(self._pose) - body.soles(self._own))[0, :, 1] * [1, 1, 0]
        over_feet = np.zeros_like(hips)
        if self.cue.pause and self._down.all():
            over_feet = np.mean(
                [np.outer(foot.moved, shift) for foot, shift in zip(self._feet, shifts, strict=True)], 0
            )
        if not (flight := self.flight):
            return hips + over_feet + np.outer(weight, self._rise - over_feet[moment.first])
        upright = self.performance.smooth_floor + UPRIGHT * body.hip_height
        heights = moment.leaping(flight, hips[:, 2], hips[moment.first, 2] + self._rise[2], upright)
        return to_xyz(to_xy(hips) + weight * to_xy(self._rise), heights)

    def _rotations(self, rows: Array, weights: Array) -> Array:
        """Each joint is offset in its parent's space, so it keeps its swing, unless the pose is far from that."""
        body, weights = self.body, weights[rows]
        travel = self.performance.motion.rotations[rows]
        local, own, wanted = (_local(body, each) for each in (travel, self._own.rotations, self._pose.rotations))
        offset = quat.to_vector(quat.multiply(quat.inverse(own), wanted))
        local = quat.multiply(local, quat.from_vector(offset * weights[..., None]))
        unlike = smoothstep(norm(offset) / UNLIKE)
        unlike[:, body.top] = 0  # it goes on turning with the path
        local = quat.slerp(local, np.broadcast_to(wanted, local.shape), weights * unlike)
        rotations = travel.copy()
        for joint in body.skeleton.branch(body.top):
            above = quat.IDENTITY if joint == body.top else rotations[:, body.skeleton.parents[joint]]
            rotations[:, joint] = quat.multiply(above, local[:, joint])
        return rotations

    def _on_feet(self, rows: Array, motion: Motion) -> Motion:
        body = self.body
        goals = [self._foot(rows, n, body.hips(motion.positions)) for n in range(len(body.legs))]
        motion = motion.moved(-Z * self._dip(rows, motion, [ankle for ankle, _ in goals])[:, None])
        rotations = motion.rotations.copy()
        for n, (leg, (goal, rotation)) in enumerate(zip(body.legs, goals, strict=True)):
            ankle = self._within_reach(rows, n, motion.positions[:, leg.hip], goal)
            ik.bend_limb(body.skeleton, body.limb(leg), motion, ankle, np.zeros(len(rows)), rotations)
            ik.turn_branch(body.skeleton, leg.ankle, rotation, rotations)
        return body.pose(rotations, body.hips(motion.positions))

    def _foot(self, rows: Array, n: int, hips: Array) -> tuple[Array, Array]:
        """The ankle and its rotation. The foot turns about its lower end, and keeps its height over the ground."""
        body, leg, first = self.body, self.body.legs[n], self.moment.first - rows[0]
        travel, moved, posed = self.performance.motion[rows], self._feet[n].moved[rows], self._feet[n].posed[rows]
        soles, wanted = body.soles(travel)[:, n], body.soles(self._pose)[0, n]
        rotation, goal = travel.rotations[:, leg.ankle], self._pose.rotations[:, leg.ankle]
        yaw = wrap(pitch_and_yaw(goal)[1][0] - pitch_and_yaw(rotation)[1][first])
        turned = quat.turned(rotation, yaw * moved)
        tilt = quat.to_vector(quat.multiply(quat.inverse(turned[first]), goal[0]))
        new = quat.multiply(turned, quat.from_vector(np.outer(posed, tilt)))

        pivot = int(body.soles(self._level)[0, n, :, 2].argmin())
        from_ankle = quat.rotate(quat.change(rotation, new)[:, None], soles - travel.positions[:, leg.ankle, None])
        swung = quat.rotate(quat.about(Z, yaw * moved), soles[:, pivot] - soles[first, pivot]) + soles[first, pivot]
        places = to_xy(swung if self._feet[n].is_planted else soles[:, pivot])
        places = places + moved * to_xy(wanted[pivot] - soles[first, pivot])
        low, rise = soles[..., 2].min(axis=1), wanted[:, 2].min() - soles[first, :, 2].min()
        heights = low + moved * rise + self._lift(n)[rows]
        ankle = to_xyz(places - to_xy(from_ankle[:, pivot]), heights - from_ankle[..., 2].min(axis=1))
        ankle += np.outer(posed, self._pose.positions[0, leg.ankle] - ankle[first])
        if self.flight:  # it goes with the body, and takes no steps in the air
            ankle += (hips + self._pose.positions[0, leg.ankle] - hips[first] - ankle) * posed[:, None]
            new = quat.slerp(new, np.broadcast_to(goal, new.shape), posed)
        return self._above_ground(rows, n, ankle, from_ankle, soles), new

    def _lift(self, n: int) -> Array:
        """A foot that the travel has down is lifted to be moved."""
        moved, scale = self._feet[n].moved, self.body.scale
        is_dragged = self._is_stepping(n) & self.moment.contacts[:, n] & (moved < 1)
        height = min(LIFT * scale, self._foot_misses[n].max() / 2)
        return 4 * moved * (1 - moved) * height * (envelope(is_dragged * 1.0, DIP_SMOOTHING * self.moment.fps))

    def _above_ground(self, rows: Array, n: int, ankle: Array, from_ankle: Array, old: Array) -> Array:
        """A foot that swings another way may meet a tread or a slope that it cleared before."""
        performance, swinging = self.performance, self._is_stepping(n)[rows]
        soles, floor = ankle[:, None] + from_ankle, performance.floor[rows, None]
        depths = [
            (performance.ground.heights(to_xyz(to_xy(each), floor)) - each[..., 2]).max(axis=1) for each in (soles, old)
        ]
        depth = np.maximum(depths[0] - np.maximum(depths[1], 0), 0) * swinging
        away = 1 - self.moment.eased(DIP_SMOOTHING)[rows]
        return ankle + np.outer(envelope(depth, DIP_SMOOTHING * performance.fps / 2) * swinging * away, Z)

    def _dip(self, rows: Array, motion: Motion, ankles: list[Array]) -> Array:
        """How far the hips must come down for each foot to be in reach."""
        moment, needed = self.moment, np.zeros(len(rows))
        for leg, ankle in zip(self.body.legs, ankles, strict=True):
            hip, reach = motion.positions[:, leg.hip], self._reach(rows, leg)
            below = np.sqrt(np.maximum(reach**2 - np.abs(to_xy(ankle - hip)) ** 2, reach**2 / 4))
            needed = np.maximum(needed, (hip - ankle)[:, 2] - below)
        if flight := self.flight:
            needed *= (rows <= flight.leaves) | (rows >= flight.lands)
        ease = 2 * DIP_SMOOTHING * moment.fps
        free = moment.between(rows[0] - 1, rows[0] + ease, rows[-1] - ease, rows[-1] + 1) - moment.eased(DIP_SMOOTHING)
        return envelope(needed, DIP_SMOOTHING * moment.fps) * np.maximum(free[rows], 0)

    def _within_reach(self, rows: Array, n: int, hip: Array, ankle: Array) -> Array:
        """A foot that a leap leaves behind is drawn up gradually, or the knee would snap straight."""
        if not self.flight:
            return ankle
        reach, moved = self._reach(rows, self.body.legs[n]), self._feet[n].moved[rows]
        beyond = np.maximum(norm(ankle - hip) - (1 - SOFT_REACH) * reach, 0)
        excess = beyond - SOFT_REACH * reach * np.tanh(beyond / (SOFT_REACH * reach))
        return ankle + unit(hip - ankle) * (excess * np.sqrt(4 * moved * (1 - moved)))[:, None]

    def _reach(self, rows: Array, leg: Leg) -> Array:
        """A leg is no straighter than is easy, or than the travel or the pose has it."""
        hip, knee, ankle = self._pose.positions[0, [leg.hip, leg.knee, leg.ankle]]
        travel = self.performance.motion.positions[rows]
        easy = max(EASY_REACH * (norm(knee - hip) + norm(ankle - knee)), norm(ankle - hip))
        return np.maximum(norm(travel[:, leg.ankle] - travel[:, leg.hip]), easy)

    def _with(self, rows: Array, motion: Motion, contacts: Array) -> Performance:
        whole = self.performance.motion
        positions, rotations = whole.positions.copy(), whole.rotations.copy()
        positions[rows], rotations[rows] = motion.positions, motion.rotations
        return replace(self.performance, motion=Motion(positions, rotations), contacts=contacts)


def _local(body: Body, rotations: Array) -> Array:
    """In each joint's parent's space, but for the joint that carries the body."""
    local = quat.multiply(quat.inverse(rotations[:, list(body.skeleton.parents)]), rotations)
    local[:, body.top] = rotations[:, body.top]
    return local
