"""The feet on the way through a key pose. A pose moves or lifts a footstep, so what was planted stays planted."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...arrays import Array, norm, smoothstep, to_xy, to_xyz, wrap
from ...body import ik
from ...body.body import Body, Leg
from ...motion import quat
from ...motion.skeleton import Motion
from ..feet.clearance import clear_made_swings
from ..feet.foot import FootTrack, pitch_and_yaw, read_foot
from ..feet.foot_lock import relock_foot
from ..feet.footsteps import (
    Footstep,
    find_footsteps,
    insert_footstep,
    insert_swing,
    mark_contact,
    put_on_ground,
    read_footstep,
)
from ..performance import Performance
from .pose_times import Flight, PoseTiming, Span, seconds_for

# Metres, for a body of adult size.
SLIDE = 0.012  # that a foot is moved by without a step
STRIDE = 0.42  # from its hip over the floor, beyond which a foot is not left down unless the travel or the pose has it
FAR = 0.2  # from its own place, at which a stepping foot is kept well within reach

SOFT_REACH = 0.12  # the last share of its reach, through which its leg then straightens ever more slowly


@dataclass(frozen=True, eq=False)
class PosedFoot:
    """One foot of a planted take, as one key pose changes it."""

    performance: Performance
    moment: PoseTiming
    pose: Motion  # in its place, on the ground
    level: Motion  # the same over a floor at zero
    number: int  # of the leg
    is_down: bool  # in the pose
    flight: Flight | None

    @property
    def body(self) -> Body:
        return self.performance.body

    @property
    def leg(self) -> Leg:
        return self.body.legs[self.number]

    @cached_property
    def misses(self) -> Array:
        """Metres from the travel's heel and ball to the pose's."""
        return norm(self._posed_sole - self._own.soles[self.moment.first])

    @cached_property
    def moved(self) -> Array:
        """Per row: the share of the way from the foot's own place to the pose's."""
        return self.moment.between(*self._span)

    @cached_property
    def posed(self) -> Array:
        """Per row: how much the leg shows of the pose."""
        return self.moved * self.moment.ease_over(seconds_for(self._miss)) if self._step else self.moved

    @cached_property
    def contact(self) -> Array:
        return self.moment.contacts[:, self.number] & mark_contact(self._steps, len(self.moved))

    @cached_property
    def shift(self) -> Array:
        """Per row: how far the edit of its footsteps has moved the ankle."""
        return self._stepped.ankle - self._own.ankle

    def measure_reach(self, rows: Array) -> Array:
        """How far the ankle may be from the hip: no straighter than is easy, or than the travel or the pose has it."""
        travel, posed = (ik.measure_reach(self.body, each) for each in (self.performance.motion[rows], self.pose))
        return np.maximum(travel, posed)[:, self.number]

    def track(self, rows: Array, warped: Motion) -> ik.FootTarget:
        """The foot on its edited footsteps, eased through the pose. It turns about its lower end.

        `warped` is the motion on these rows with each joint turned towards the pose.
        """
        ankle, first, posed = self.leg.ankle, self.moment.first - rows[0], self.posed[rows]
        stepped, wanted = self._stepped[rows], self.pose.rotations[:, ankle]
        turned = quat.rotate_about_z(stepped.rotation, posed * wrap(self._posed_yaw - stepped.yaw[first]))
        tilt = quat.to_vector(quat.multiply(quat.inverse(turned[first]), wanted[0]))
        foot = replace(stepped, rotation=quat.multiply(turned, quat.from_vector(np.outer(posed, tilt))))
        lowest, was_lowest = (each.soles[..., 2].min(axis=1) for each in (foot, stepped))
        goal: Array = foot.ankle + to_xyz(to_xy(stepped.soles - foot.soles)[:, self._pivot], was_lowest - lowest)
        goal += np.outer(posed, self.pose.positions[0, ankle] - goal[first])
        if self.flight:  # it goes with the body, and takes no steps in the air
            hips = self.body.hips(warped.positions)
            goal += (hips - hips[first] + self.pose.positions[0, ankle] - goal) * posed[:, None]
            rotation = quat.slerp(foot.rotation, wanted, posed)
        else:
            goal += (self._swing_by_joints(rows, warped) - goal) * self._by_joints
            swung = quat.slerp(stepped.rotation, warped.rotations[:, ankle], 1 - (1 - posed) ** 2)
            rotation = quat.slerp(foot.rotation, swung, self._by_joints)
        toe = quat.multiply(quat.delta(stepped.rotation, rotation), stepped.toe)
        foot = replace(foot, ankle=goal, rotation=rotation, toe=toe)
        was_down = self.moment.contacts[rows, self.number]
        lift = clear_made_swings(self.performance, foot, ~self._is_swinging[rows], was_down)
        return ik.FootTarget(foot.raise_by(lift).ankle, rotation)

    def soften_reach(self, rows: Array, motion: Motion, target: ik.FootTarget) -> ik.FootTarget:
        """The target, drawn up gradually where the body leaves it behind, or the knee would snap straight."""
        hip, reach, moved = motion.positions[:, self.leg.hip], self.measure_reach(rows), self.moved[rows]
        share = (1 - (2 * moved - 1) ** 6) * min(self._miss / FAR, 1) ** 2 * (1 - self._by_joints)
        share = (1 - moved**3 if self.flight else share) * self._is_swinging[rows]
        return target._replace(ankle=ik.soften_reach(hip, target.ankle, (1 - SOFT_REACH) * reach, reach, share))

    @cached_property
    def _own(self) -> FootTrack:
        return read_foot(self.performance, self.leg)

    @cached_property
    def _posed_sole(self) -> Array:
        return self.body.soles(self.pose)[0, self.number]

    @cached_property
    def _posed_yaw(self) -> float:
        return float(pitch_and_yaw(self.pose.rotations[:, self.leg.ankle])[1][0])

    @cached_property
    def _pivot(self) -> int:
        """The foot's lower end in the pose: 0 for the heel, and 1 for the ball."""
        return int(self.body.soles(self.level)[0, self.number, :, 2].argmin())

    @property
    def _miss(self) -> float:
        return float(self.misses.max() / self.body.scale)

    @cached_property
    def _step(self) -> Footstep | None:
        """The travel's footstep that the pose stands on, moved to where the pose has it."""
        if not (self.is_down and (plant := self.moment.plant(self.number))):
            return None
        step = put_on_ground(self.performance, read_footstep(self.performance, self._own, self.number, *plant))
        turn = wrap(self._posed_yaw - self._own.yaw[self.moment.first])
        from_pivot = to_xy(step.place - self._own.soles[self.moment.first, self._pivot]) * np.exp(1j * turn)
        place = self._posed_sole[self._pivot] + to_xyz(from_pivot)
        return put_on_ground(self.performance, replace(step, place=place, yaw=step.yaw + turn, was=step))

    @cached_property
    def _span(self) -> Span:
        if not (step := self._step):
            return self.moment.time_swing(self.number, seconds_for(self._miss, in_the_air=True), self.flight)
        return self.moment.time_step(self.number, step, self._find_too_far(step), self._miss)

    @cached_property
    def _steps(self) -> list[Footstep]:
        """The leg's footsteps with the pose among them. A foot that need hardly move takes no step of its own."""
        steps = find_footsteps(self.performance, self._own, self.number)
        start, first, last, end = self._span
        if not self._step:
            return insert_swing(steps, self.number, start, end)
        edited = insert_footstep(steps, replace(self._step, land=first, lift=last), start, end)
        is_lifted = self.moment.contacts[:, self.number] & ~mark_contact(edited, len(self.moved))
        return steps if self._is_near(self._step) and is_lifted.any() else edited

    def _is_near(self, step: Footstep) -> bool:
        """Whether the footstep moves so little, at its heel and at its ball, that it may slide there."""
        was = step.was or step
        heel = (self.leg.heel[0] - self.leg.ball[0]) * (np.exp(1j * step.yaw) - np.exp(1j * was.yaw))
        return bool(np.abs(to_xy(step.place - was.place) + np.array([0, heel])).max() < SLIDE * self.body.scale)

    @cached_property
    def _stepped(self) -> FootTrack:
        return relock_foot(self._own, self._steps, self.moment.fps, self.moved == 0)

    @cached_property
    def _is_swinging(self) -> Array:
        """Per row: whether the foot is up, and on its way to or from the pose."""
        return ~self.contact & (self.moved > 0) & (self.moved < 1)

    @cached_property
    def _by_joints(self) -> float:
        """How far a foot in the air goes where its leg's joints take it.

        On a straight way to a far place it would pass near the hip, flip the knee, and then snap it straight.
        """
        return 0.0 if self._step or self.flight else float(smoothstep(self._miss / FAR - 1))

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
        away = np.abs(own + to_xy(self.pose.positions[0, leg.ankle] - travel[self.moment.first, leg.ankle]))
        usual = max(np.abs(own[step.rows]).max(), away[self.moment.first]) + SLIDE * self.body.scale
        return away > max(usual, STRIDE * self.body.scale)
