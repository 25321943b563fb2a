"""The feet on the way through a key pose. A pose moves or lifts a footstep, so what was planted stays planted."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...arrays import Array, norm, smoothstep, to_xy, to_xyz, wrap
from ...body import ik
from ...motion import quat
from ...motion.skeleton import Motion
from ..feet.clearance import clear_made_swings
from ..feet.foot import pitch_and_yaw, read_foot
from ..feet.foot_lock import relock_foot
from ..feet.footsteps import Footstep, find_footsteps, insert_footstep, insert_swing, mark_contact, put_on_ground
from ..performance import Performance
from .pose_times import Flight, PoseTiming, choose_ease

# Metres, for a body of adult size.
SLIDE = 0.012  # that a foot is moved by without a step
STRIDE = 0.42  # from its hip over the floor, beyond which a foot is not left down unless the travel or the pose has it
FAR = 0.2  # from its own place, at which a stepping foot is kept well within reach

SOFT_REACH = 0.12  # the last share of its reach, through which its leg then straightens ever more slowly


class LaidPose(NamedTuple):
    """A key pose in its place on the way."""

    motion: Motion  # on the ground
    level: Motion  # over a floor at zero
    down: Array  # for each leg, whether its foot is
    flight: Flight | None  # if it is a leap


class PosedFoot:
    """One foot of a planted take, as one key pose changes it. Arrays have a row for each frame."""

    def __init__(self, performance: Performance, moment: PoseTiming, pose: LaidPose, number: int) -> None:
        self.performance, self.moment, self.pose, self.number = performance, moment, pose, number
        self.body, self.leg = performance.body, performance.body.legs[number]
        self.own = read_foot(performance, self.leg)
        self.sole = self.body.soles(pose.motion)[0, number]  # the pose's heel and ball
        self.pivot = int(self.body.soles(pose.level)[0, number, :, 2].argmin())  # the lower of those
        self.yaw = float(pitch_and_yaw(pose.motion.rotations[:, self.leg.ankle])[1][0])
        self.misses = norm(self.sole - self.own.soles[moment.first])  # metres from the travel's heel and ball
        self.miss = float(self.misses.max() / self.body.scale)
        self.moved: Array  # the share of the way from the foot's own place to the pose's
        self.posed: Array  # how much the leg shows of the pose
        self.by_joints = 0.0  # how far a foot in the air goes where its leg's joints take it

        steps = find_footsteps(performance, self.own, number)
        plant = moment.find_plant(steps) if pose.down[number] else None
        steps = self._move_footstep(steps, plant) if plant else self._lift_foot(steps)
        self.contact = moment.contacts[:, number] & mark_contact(steps, len(self.moved))
        self.stepped = relock_foot(self.own, steps, moment.fps, self.moved == 0)  # on the edited footsteps
        self.is_swinging = ~self.contact & (self.moved > 0) & (self.moved < 1)  # on its way to or from the pose

    def measure_reach(self, rows: Array) -> Array:
        """How far the ankle may be from the hip: no straighter than is easy, or than the travel or the pose has it."""
        travel = ik.measure_reach(self.body, self.performance.motion[rows])
        return np.maximum(travel, ik.measure_reach(self.body, self.pose.motion))[:, self.number]

    def track(self, rows: Array, warped: Motion) -> ik.FootTarget:
        """The foot on its edited footsteps, eased through the pose. It turns about its lower end.

        `warped` is the motion on these rows with each joint turned towards the pose.
        """
        ankle, first, posed = self.leg.ankle, self.moment.first - rows[0], self.posed[rows]
        stepped, wanted = self.stepped[rows], self.pose.motion.rotations[:, ankle]
        place = self.pose.motion.positions[0, ankle]
        turned = quat.rotate_about_z(stepped.rotation, posed * wrap(self.yaw - stepped.yaw[first]))
        tilt = quat.to_vector(quat.multiply(quat.inverse(turned[first]), wanted[0]))
        foot = replace(stepped, rotation=quat.multiply(turned, quat.from_vector(np.outer(posed, tilt))))
        lowest, was_lowest = (each.soles[..., 2].min(axis=1) for each in (foot, stepped))
        goal: Array = foot.ankle + to_xyz(to_xy(stepped.soles - foot.soles)[:, self.pivot], was_lowest - lowest)
        goal += np.outer(posed, place - goal[first])
        if self.pose.flight:  # it goes with the body, and takes no steps in the air
            hips = self.body.hips(warped.positions)
            goal += (hips - hips[first] + place - goal) * posed[:, None]
            rotation = quat.slerp(foot.rotation, wanted, posed)
        else:
            goal += (self._swing_by_joints(rows, warped) - goal) * self.by_joints
            swung = quat.slerp(stepped.rotation, warped.rotations[:, ankle], 1 - (1 - posed) ** 2)
            rotation = quat.slerp(foot.rotation, swung, self.by_joints)
        toe = quat.multiply(quat.delta(stepped.rotation, rotation), stepped.toe)
        foot = replace(foot, ankle=goal, rotation=rotation, toe=toe)
        was_down = self.moment.contacts[rows, self.number]
        lift = clear_made_swings(self.performance, foot, ~self.is_swinging[rows], was_down)
        return ik.FootTarget(foot.raise_by(lift).ankle, rotation)

    def soften_reach(self, rows: Array, motion: Motion, target: ik.FootTarget) -> ik.FootTarget:
        """The target, drawn up gradually where the body leaves it behind, or the knee would snap straight."""
        hip, reach, moved = motion.positions[:, self.leg.hip], self.measure_reach(rows), self.moved[rows]
        share = (1 - (2 * moved - 1) ** 6) * min(self.miss / FAR, 1) ** 2 * (1 - self.by_joints)
        share = (1 - moved**3 if self.pose.flight else share) * self.is_swinging[rows]
        return target._replace(ankle=ik.soften_reach(hip, target.ankle, (1 - SOFT_REACH) * reach, reach, share))

    def _lift_foot(self, steps: list[Footstep]) -> list[Footstep]:
        """The leg's footsteps with a swing through the pose."""
        span = self.moment.time_swing(steps, choose_ease(self.miss, in_the_air=True), self.pose.flight)
        self.moved = self.posed = self.moment.between(*span)
        if not self.pose.flight:  # straight to a far place it would pass near the hip, and flip and snap the knee
            self.by_joints = float(smoothstep(self.miss / FAR - 1))
        return insert_swing(steps, self.number, span.start, span.end)

    def _move_footstep(self, steps: list[Footstep], plant: Footstep) -> list[Footstep]:
        """The leg's footsteps with one moved to where the pose has it. One that need hardly move takes no new step."""
        moment, was = self.moment, put_on_ground(self.performance, plant)
        turn = wrap(self.yaw - self.own.yaw[moment.first])
        from_pivot = to_xy(was.place - self.own.soles[moment.first, self.pivot]) * np.exp(1j * turn)
        place = self.sole[self.pivot] + to_xyz(from_pivot)
        step = put_on_ground(self.performance, replace(was, place=place, yaw=was.yaw + turn, was=was))
        span = moment.time_step(step, self._find_too_far(step), self.miss)
        self.moved = moment.between(*span)
        self.posed = self.moved * moment.ease_over(choose_ease(self.miss))
        edited = insert_footstep(steps, replace(step, land=span.first, lift=span.last), span.start, span.end)
        is_lifted = moment.contacts[:, self.number] & ~mark_contact(edited, len(self.moved))
        return steps if self._is_near(step, was) and is_lifted.any() else edited

    def _is_near(self, step: Footstep, was: Footstep) -> bool:
        """Whether the footstep moves so little, at its heel and at its ball, that it may slide there."""
        heel = (self.leg.heel[0] - self.leg.ball[0]) * (np.exp(1j * step.yaw) - np.exp(1j * was.yaw))
        return bool(np.abs(to_xy(step.place - was.place) + np.array([0, heel])).max() < SLIDE * self.body.scale)

    def _swing_by_joints(self, rows: Array, warped: Motion) -> Array:
        """The ankle where the joints take it. Near a plant it does not go along with what the pose does to the hips."""
        travel, hip, ankle = self.performance.motion[rows], self.leg.hip, self.leg.ankle
        pelvis = self.body.skeleton.parents[hip]
        turn = quat.delta(travel.rotations[:, pelvis], warped.rotations[:, pelvis])
        carried = warped.positions[:, hip] + quat.rotate(turn, travel.positions[:, ankle] - travel.positions[:, hip])
        return warped.positions[:, ankle] + (travel.positions[:, ankle] - carried) * (1 - self.moved[rows])[:, None]

    def _find_too_far(self, step: Footstep) -> Array:
        """Per row: whether the pose's place for this footstep is beyond a stride from the hip."""
        travel, leg = self.performance.motion.positions, self.leg
        own = to_xy(travel[:, leg.ankle] - travel[:, leg.hip])
        away = np.abs(own + to_xy(self.pose.motion.positions[0, leg.ankle] - travel[self.moment.first, leg.ankle]))
        usual = max(np.abs(own[step.rows]).max(), away[self.moment.first]) + SLIDE * self.body.scale
        return away > max(usual, STRIDE * self.body.scale)
