"""Where a foot goes on the way through a key pose. It changes its place only while it is up."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...arrays import Array, Z, envelope, norm, smoothstep, to_xy, to_xyz, unit, wrap
from ...body import ik
from ...body.body import Body, Leg
from ...body.footwork import feet_down
from ...motion import quat
from ...motion.skeleton import Motion
from ..feet.foot import pitch_and_yaw
from ..performance import Performance
from .pose_times import Flight, FootTimes, Moment, seconds_for

# Metres, for a body of adult size.
SLIDE = 0.012  # that a foot is moved by without a step
LIFT = 0.045  # under a foot that steps
STRIDE = 0.42  # from its hip over the floor, beyond which a foot is not left down unless the travel or the pose has it
FAR = 0.2  # from its own place, at which a stepping foot is kept well within reach

SOFT_REACH = 0.12  # the last share of its reach, through which its leg then straightens ever more slowly
LIFT_SMOOTHING = 0.06  # seconds


@dataclass(frozen=True, eq=False)
class PosedFoot:
    performance: Performance
    moment: Moment
    pose: Motion  # in its place, on the ground
    level: Motion  # the same over a floor at zero
    number: int  # of the leg
    flight: Flight | None

    @property
    def body(self) -> Body:
        return self.performance.body

    @property
    def leg(self) -> Leg:
        return self.body.legs[self.number]

    @cached_property
    def is_down(self) -> bool:
        return bool(feet_down(self.body, self.level)[self.number])

    @cached_property
    def misses(self) -> Array:
        """From the travel's heel and ball to the pose's."""
        own = self.performance.motion[self.moment.first : self.moment.first + 1]
        return norm(self.body.soles(self.pose) - self.body.soles(own))[0, self.number]

    @cached_property
    def times(self) -> FootTimes:
        miss, plant = self.misses.max() / self.body.scale, self.moment.plant(self.number)
        if self.is_down and plant:
            return self.moment.planted(self.number, plant, self._too_far(*plant), miss, self._steps)
        return self.moment.swinging(self.number, seconds_for(miss, in_the_air=True), self.flight)

    @cached_property
    def is_stepping(self) -> Array:
        """Per row: whether it is off the ground on the pose's account."""
        moved = self.times.moved
        return (moved > 0) & (moved < 1) & self._steps if self.times.is_planted else moved > 0

    def placed(self, rows: Array, warped: Motion) -> tuple[Array, Array]:
        """The ankle and its rotation. The foot turns about its lower end, and keeps its height over the ground.

        `warped` is the motion on these rows with each joint turned towards the pose.
        """
        body, ankle, first = self.body, self.leg.ankle, self.moment.first - rows[0]
        travel, moved, posed = self.performance.motion[rows], self.times.moved[rows], self.times.posed[rows]
        own, wanted = travel.rotations[:, ankle], self.pose.rotations[:, ankle]
        yaw = moved * wrap(pitch_and_yaw(wanted)[1][0] - pitch_and_yaw(own)[1][first])
        turned = quat.turned(own, yaw)
        tilt = quat.to_vector(quat.multiply(quat.inverse(turned[first]), wanted[0]))
        rotation = quat.multiply(turned, quat.from_vector(np.outer(posed, tilt)))

        soles, posed_sole = body.soles(travel)[:, self.number], body.soles(self.pose)[0, self.number]
        from_ankle = quat.rotate(quat.change(own, rotation)[:, None], soles - travel.positions[:, ankle, None])
        pivot = int(body.soles(self.level)[0, self.number, :, 2].argmin())
        places = to_xy(soles[:, pivot])
        if self.times.is_planted:  # it still rolls from heel to ball along its own length
            places = places[first] + (places - places[first]) * np.exp(1j * yaw)
        places = places + moved * (to_xy(posed_sole[pivot]) - places[first])
        lowest = soles[..., 2].min(axis=1)
        heights = lowest + moved * (posed_sole[:, 2].min() - lowest[first]) + self._lift[rows]
        goal = to_xyz(places - to_xy(from_ankle[:, pivot]), heights - from_ankle[..., 2].min(axis=1))
        goal += np.outer(posed, self.pose.positions[0, ankle] - goal[first])
        if self.flight:  # it goes with the body, and takes no steps in the air
            hips = body.hips(warped.positions)
            goal += (hips - hips[first] + self.pose.positions[0, ankle] - goal) * posed[:, None]
            rotation = quat.slerp(rotation, np.broadcast_to(wanted, rotation.shape), posed)
        else:
            goal += (self._swung(travel, warped, moved) - goal) * self._by_joints
            swung = quat.slerp(own, warped.rotations[:, ankle], 1 - (1 - moved) ** 2)
            rotation = quat.slerp(rotation, swung, np.full(len(rows), self._by_joints))
        from_ankle = quat.rotate(quat.change(own, rotation)[:, None], soles - travel.positions[:, ankle, None])
        return goal + np.outer(self._clearing(rows, goal[:, None] + from_ankle, soles), Z), rotation

    def reach(self, rows: Array) -> Array:
        """A leg is no straighter than is easy, or than the travel or the pose has it."""
        leg, travel = self.leg, self.performance.motion.positions[rows]
        hip, knee, ankle = self.pose.positions[0, [leg.hip, leg.knee, leg.ankle]]
        easy = max(ik.EASY_REACH * (norm(knee - hip) + norm(ankle - knee)), norm(ankle - hip))
        return np.maximum(norm(travel[:, leg.ankle] - travel[:, leg.hip]), easy)

    def within_reach(self, rows: Array, hip: Array, ankle: Array) -> Array:
        """A foot that the body leaves behind is drawn up gradually, or the knee would snap straight."""
        moved, reach = self.times.moved[rows], self.reach(rows)
        share = (1 - (2 * moved - 1) ** 6) * min(self.misses.max() / (FAR * self.body.scale), 1) ** 2
        share = share * (1 - self._by_joints)
        beyond = np.maximum(norm(ankle - hip) - (1 - SOFT_REACH) * reach, 0)
        excess = beyond - SOFT_REACH * reach * np.tanh(beyond / (SOFT_REACH * reach))
        return ankle + unit(hip - ankle) * (excess * share * self.is_stepping[rows])[:, None]

    @cached_property
    def _by_joints(self) -> float:
        """How far a foot in the air goes where its leg's joints take it.

        On a straight way to a far place it would pass near the hip, flip the knee, and then snap it straight.
        """
        if self.times.is_planted or self.flight:
            return 0.0
        return float(smoothstep(self.misses.max() / (FAR * self.body.scale) - 1))

    def _swung(self, travel: Motion, warped: Motion, moved: Array) -> Array:
        """The ankle where the joints take it. Near a plant it does not go along with what the pose does to the hips."""
        hip, ankle = self.leg.hip, self.leg.ankle
        pelvis = self.body.skeleton.parents[hip]
        turn = quat.change(travel.rotations[:, pelvis], warped.rotations[:, pelvis])
        carried = warped.positions[:, hip] + quat.rotate(turn, travel.positions[:, ankle] - travel.positions[:, hip])
        return warped.positions[:, ankle] + (travel.positions[:, ankle] - carried) * (1 - moved)[:, None]

    @property
    def _steps(self) -> bool:
        return bool(self.misses.min() > SLIDE * self.body.scale)

    def _too_far(self, first: int, last: int) -> Array:
        """Per row: whether the pose's place for this plant is beyond a stride from the hip."""
        travel, leg = self.performance.motion.positions, self.leg
        own = to_xy(travel[:, leg.ankle] - travel[:, leg.hip])
        away = np.abs(own + to_xy(self.pose.positions[0, leg.ankle] - travel[self.moment.first, leg.ankle]))
        usual = max(np.abs(own[first : last + 1]).max(), away[self.moment.first]) + SLIDE * self.body.scale
        return away > max(usual, STRIDE * self.body.scale)

    @cached_property
    def _lift(self) -> Array:
        """A foot that the travel has down is lifted to be moved."""
        moved = self.times.moved
        is_dragged = self.is_stepping & self.moment.contacts[:, self.number] & (moved < 1)
        height = min(LIFT * self.body.scale, self.misses.max() / 2)
        return 4 * moved * (1 - moved) * height * envelope(is_dragged * 1.0, LIFT_SMOOTHING * self.moment.fps)

    def _clearing(self, rows: Array, soles: Array, old_soles: Array) -> Array:
        """How far to raise a foot that swings another way, and so meets ground that it cleared or stood on before."""
        ground, floor, swinging = self.performance.ground, self.performance.floor[rows, None], self.is_stepping[rows]
        depth, old_depth = (
            (ground.heights(to_xyz(to_xy(each), floor)) - each[..., 2]).max(axis=1) for each in (soles, old_soles)
        )
        needed = np.maximum(depth - np.maximum(old_depth, 0), 0) * swinging
        free = swinging * (1 - self.moment.eased(2 * LIFT_SMOOTHING)[rows])
        under = ground.heights(to_xyz(to_xy(soles).mean(axis=1), floor[:, 0])) - soles[..., 2].min(axis=1)
        sunk = (
            np.maximum(under - np.maximum(old_depth, 0) - SLIDE * self.body.scale, 0)
            * self.moment.contacts[rows, self.number]
        )
        sunk = envelope(sunk, LIFT_SMOOTHING / 2 * self.moment.fps) * (1 - self.moment.eased(LIFT_SMOOTHING)[rows])
        return np.maximum(envelope(needed, LIFT_SMOOTHING * self.moment.fps) * free, sunk)
