"""The push and the landing of a jump, on the library's body. Each is made as time away from the flight.

The feet are those of the gait's own cycle, or of the stand, so a jump leads on from either in step. The hips sink and
rise so as to meet the flight at its own velocity, and the rest of the body takes the jump's poses.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Array, X, Y, Z, cross, dot, smoothstep, unit
from ..body import ik
from ..body.body import Body
from ..clips.cycles import GaitCycle
from ..clips.frames import RATE, Frames
from ..clips.labels import JUMP
from ..library.jumps import BEGIN, BOTTOM, CROUCH, END, TAKEOFF, TOUCHDOWN
from ..motion import quat
from ..motion.skeleton import Motion
from .poses import SQUAT_SECONDS, STRIDE_SECONDS, JumpPoses

# For a body of adult size. Of a pair, the first is for a push and the second for a landing.
STRIDE_EASING = (0.32, 0.36)  # seconds between the lowest moment and the gait
SQUAT_EASING = (0.5, 0.6)  # or the stand
FREE_LEG_SECONDS = 0.22  # in which the other leg goes between its own swing and the jump's
HEEL_SECONDS = (0.14, 0.08)  # in which a heel rises, or comes down
STRIDE_LEAD = (0.32, 0.3)  # metres that the hips are past the ball at take-off, or short of it at touchdown, at most
SQUAT_LEAD = (0.36, 0.24)  # likewise from the further ankle
STEEP_LEAD = 0.2
LEAST_LEAD = 0.14
DEEPEST = 0.52  # metres that the hips sink
SLOWEST = 0.6  # m/s up or down, that a crouch is made for
HARD_LANDING = (3.0, 5.5)  # m/s down, between which a landing checks the gait more and more

ON_TOES = np.radians([50, 22])  # a foot's pitch at the moment of flight
REACH = (0.985, 0.97)  # of a leg's length, then
BENT_REACH = (0.86, 0.72)  # likewise on a ledge, of one leg and of both
CHECKED = 0.45  # the share of its tempo that the hardest landing takes from the gait
BENT_SINKING = 0.6  # the share of what bent legs have lost already, by which the hips sink less
SITTING_BACK = 0.3  # metres that the hips go back for each that they sink in a squat, to stay over the feet
SMALL_SPRING = 0.3  # the power of its size
FOLLOWING = 0.8  # the share of the hips' sinking that a foot in the air sinks too, as far as the floor allows
PURE = 3  # frames at the far end, which are the gait or the stand as it is
PHASES = np.linspace(0, 0.5, 101)


def measure_time_scale(scale: float) -> float:
    """How many times an adult's the times and the speeds of a body's jump are.

    For what falls, both go with the root of its size. A small body has more spring than that, as a child has.
    """
    return float(max(scale**0.5, scale**SMALL_SPRING))


@dataclass(frozen=True, eq=False)
class GroundPhase:
    """A push or a landing. Its root is at zero at the moment of flight, and travels along +X."""

    body: Body
    poses: JumpPoses
    base: GaitCycle | Frames  # the gait, or the one frame of the stand
    leg: int  # that bears the body, in a gait
    lands: bool
    pendulum: float  # the character's time scale
    is_steep: bool = False  # for height: such a push leans less, and such a landing comes with the legs still drawn up
    easing: float = 1.0  # the share of its usual time in which it leaves the gait, or rejoins it

    @property
    def strides(self) -> bool:
        """Whether it is part of a gait, and on one leg."""
        return isinstance(self.base, GaitCycle)

    @property
    def sign(self) -> int:
        """The direction of time, away from the flight."""
        return 1 if self.lands else -1

    @property
    def bearing_legs(self) -> list[int]:
        return [self.leg] if self.strides else [0, 1]

    @cached_property
    def edge(self) -> Frames:
        """The pose at the moment of flight, which is the same at any velocity."""
        return self._make(np.zeros(1), 1.0, 1.0)

    def make(self, ahead: float, up: float) -> Frames:
        """The frames in order of play, for hips that leave or meet the ground at this velocity in m/s."""
        return self._make(np.arange(self.count_frames(up)) / RATE, ahead, self._measure_effort(up))

    def count_frames(self, up: float) -> int:
        return round(sum(self._time_crouch(self._measure_effort(up))) * RATE) + PURE + 1

    def measure_travel(self, ahead: float, up: float) -> float:
        """The metres that the root covers in those frames."""
        return abs(float(self._travel(np.arange(self.count_frames(up)) / RATE, ahead, self._measure_effort(up))[-1]))

    def _measure_effort(self, up: float) -> float:
        """The speed at which the hips rise into the flight, or fall out of it."""
        return max(-self.sign * up, SLOWEST * self.body.scale / self.pendulum)

    def _time_crouch(self, speed: float) -> tuple[float, float]:
        """The seconds from the flight to the lowest moment, and from that to the gait or the stand."""
        low = (STRIDE_SECONDS if self.strides else SQUAT_SECONDS)[self.lands] * self.pendulum
        low = min(low, 2 * self._deepest / speed)
        easing = (STRIDE_EASING if self.strides else SQUAT_EASING)[self.lands] * (1 + self._measure_hardness(speed) / 2)
        return low, easing * (self.easing if self.strides else max(self.pendulum, 1))

    @property
    def _reach(self) -> float:
        """The share of their length that the bearing legs have at the moment of flight."""
        return BENT_REACH[not self.strides] if self.is_steep and self.lands else REACH[self.lands]

    @property
    def _deepest(self) -> float:
        """The metres that the hips may sink from that moment. Long feet leave a swinging leg less room."""
        deepest = DEEPEST * self.body.scale * (1 - self.strides * self.poses.flatness / 2)
        return deepest - (1 - self._reach) * self.body.leg_length * BENT_SINKING

    def _measure_hardness(self, speed: float) -> float:
        return float(np.interp(speed * self.pendulum / self.body.scale, HARD_LANDING, (0, 1))) * self.lands

    @cached_property
    def edge_phase(self) -> float:
        """The phase of the gait at the moment of flight: the end of the leg's single support, or its landing."""
        cycle = self.base
        assert isinstance(cycle, GaitCycle)
        phases = self.leg / 2 - self.sign * PHASES
        down = cycle.sample_contact_margins(phases) > 0
        positions = cycle.poses(phases).to_motion(self.body)
        lead = self.body.soles(positions)[:, self.leg, 1, 0] - self.body.hips(positions.positions)[:, 0]
        is_over = ~down[:, self.leg] | (self.sign * lead > STRIDE_LEAD[self.lands] * self.body.scale)
        return float(phases[max(np.r_[is_over, True].argmax() - 1, 0)])

    @cached_property
    def _squat_lead(self) -> float:
        """The metres between where the root stands and where it is at the moment of flight."""
        assert isinstance(self.base, Frames)
        ankles = self.base.to_motion(self.body).positions[0, [leg.ankle for leg in self.body.legs], 0]
        furthest = (self.sign * (ankles - self.base.hips[0, 0])).max()
        lead = STEEP_LEAD if self.is_steep else SQUAT_LEAD[self.lands]
        return float(max(lead * self.body.scale - furthest, LEAST_LEAD * self.body.scale))

    def _travel(self, seconds: Array, ahead: float, speed: float) -> Array:
        """The root's place at these even times away from the flight."""
        low, easing = self._time_crouch(speed)
        if isinstance(self.base, Frames):
            braking = min(2 * self._squat_lead / max(ahead, 1e-6), low + easing)
            return self.sign * self._squat_lead * (1 - np.maximum(1 - seconds / braking, 0) ** 2)
        own = abs(self.base.velocity)
        checked = 1 - CHECKED * self._measure_hardness(speed) * smoothstep(seconds / low)
        speeds = own + (ahead * checked - own) * (1 - smoothstep((seconds - low / 2) / (low / 2 + easing)))
        return self.sign * np.r_[0, np.cumsum(speeds[1:] + speeds[:-1])] / (2 * RATE)

    def _make(self, seconds: Array, ahead: float, speed: float) -> Frames:
        """The frames at these times away from the flight, in order of play. `speed` is the effort."""
        body = self.body
        (low, easing), root = self._time_crouch(speed), self._travel(seconds, ahead, speed)
        if isinstance(self.base, GaitCycle):
            base = self.base.poses(self.edge_phase + root / abs(self.base.stride))
            feet = base.to_motion(body)
        else:
            base = self.base.hold(len(seconds))
            feet = base.to_motion(body).translate(np.outer(self.sign * self._squat_lead - root, [1, 0, 0]))
        stages = (TOUCHDOWN, BOTTOM, END) if self.lands else (TAKEOFF, CROUCH, BEGIN)
        jump = self.poses.sample(np.interp(seconds, (0, low, low + easing), stages))
        weight = 1 - smoothstep((seconds - low) / easing)
        rotations = quat.slerp(base.rotations, jump.rotations, weight[:, None])

        targets = self._aim_feet(feet, seconds, weight)
        posed = ik.graft_legs(body, rotations, base.hips, feet)
        reach = self._reach * ik.measure_legs(body, posed)[1]
        highest = base.hips[:, 2] - ik.measure_drops(body, posed, targets, reach)[:, self.bearing_legs].max(axis=1)
        sinking = highest[0] - speed * low / 2 * (1 - np.maximum(1 - seconds / low, 0) ** 2)
        hips = base.hips + Z * ((sinking - base.hips[:, 2]) * weight)[:, None]
        if not self.strides:
            hips[:, 0] -= SITTING_BACK * np.maximum(base.hips[:, 2] - hips[:, 2], 0) * smoothstep(seconds / low)
        for n in range(len(body.legs)):
            aloft = np.maximum(body.soles(feet)[:, n, :, 2].min(axis=1), 0) * ~base.contacts[:, n]
            sunk = FOLLOWING * np.minimum(np.maximum(base.hips[:, 2] - hips[:, 2], 0), aloft)
            targets[n] = targets[n]._replace(ankle=targets[n].ankle - Z * sunk[:, None])
        rotations = ik.solve_legs(body, ik.graft_legs(body, rotations, hips, feet), targets).rotations

        contacts = base.contacts.copy()
        contacts[0, self.bearing_legs] = True
        if self.strides:
            free, joints = 1 - self.leg, body.skeleton.subtree(body.legs[1 - self.leg].hip)
            swung = 1 - smoothstep(seconds / FREE_LEG_SECONDS)
            rotations[:, joints] = quat.slerp(rotations[:, joints], jump.rotations[:, joints], swung[:, None])
            contacts[swung > 0, free] = False
        is_jump = weight > 0.5
        label, source = np.where(is_jump, JUMP, base.label), np.where(is_jump, jump.source, base.source)
        order = slice(None, None, self.sign)
        frames = replace(base, hips=hips, rotations=rotations, contacts=contacts, label=label, source=source)[order]
        return frames.on(root[order] + 0j, np.zeros(len(root)))

    def _aim_feet(self, feet: Motion, seconds: Array, weight: Array) -> list[ik.FootTarget]:
        """The feet as they are, with those that bear the body rolled onto their balls beside the flight."""
        targets = []
        for n, leg in enumerate(self.body.legs):
            ankle, rotation = feet.positions[:, leg.ankle], feet.rotations[:, leg.ankle]
            across, forward = quat.rotate(rotation, Y), quat.rotate(rotation, X)
            pitch = wanted = np.arctan2(-forward[:, 2], dot(unit(cross(across, Z)), forward))
            if n in self.bearing_legs and not (self.lands and self.strides):
                rolled = np.maximum(1 - seconds / (HEEL_SECONDS[self.lands] * self.pendulum), 0) ** 2
                wanted = pitch + np.maximum(ON_TOES[int(self.lands)] - pitch, 0) * rolled
            wanted = wanted - np.maximum(wanted, 0) * self.poses.flatness * smoothstep(2 * weight)
            roll, ball = quat.about(across, wanted - pitch), quat.rotate(rotation, leg.ball)
            toe = None if leg.toe is None or self.poses.flatness else feet.rotations[:, leg.toe]
            targets.append(ik.FootTarget(ankle + ball - quat.rotate(roll, ball), quat.multiply(roll, rotation), toe))
        return targets
