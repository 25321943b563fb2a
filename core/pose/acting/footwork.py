"""Plans the few steps that bring two feet to a stance nearby, turning as they go."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...arrays import smoothstep, wrap
from ...body.body import Body
from ...request.seats import Stance

# How far a foot may be turned in, and out, from the other when it lands.
TURNS = np.radians([30, 88])
TURNS_UNDER_WAY = np.radians([42, 58])
EITHER_WAY = np.radians(135)  # a turn from which the long way round is tried too
SAME_FACING = np.radians(10)
# Seconds.
STEP = 0.4
BOTH_DOWN = 0.06  # of that
# Metres, for a body of adult size.
LONGEST_STEP = 0.5
LENGTHENING = 0.2  # of a step that is under way
WIDEST_STEP = 0.56
SAME_SPOT = 0.06
MOST_APART = 0.02  # of a foot, outside its hip

FEET_APART = 1.25  # times the hips' width, for a slim body
NARROWEST = 0.7  # of that
MOST_STEPS = 12


class FootPlace(NamedTuple):
    """Where one foot stands."""

    leg: int  # 0 is the left
    place: complex  # of the ankle
    facing: float  # of the body over it: radians, unwrapped


class TimedStep(NamedTuple):
    foot: FootPlace
    lift: float
    land: float


class Footwork(NamedTuple):
    """The steps of one body."""

    half_width: float  # metres from the middle of a stance to each ankle
    toes: float  # metres ahead of it
    scale: float

    @staticmethod
    def of(body: Body) -> "Footwork":
        aside = abs(float(body.skeleton.rest[body.legs[0].hip, 1]))
        half_width = aside + min((FEET_APART - 1) * aside, MOST_APART * body.scale)
        return Footwork(half_width, float(body.legs[0].tip[0]), body.scale)

    def place(self, leg: int, middle: complex, facing: float) -> FootPlace:
        """The place of one foot in a stance."""
        return FootPlace(leg, middle + (1 - 2 * leg) * 1j * self.half_width * np.exp(1j * facing), facing)

    def plan(
        self, feet: Sequence[FootPlace], stance: Stance, start: complex | None = None, due: Sequence[int] = ()
    ) -> list[FootPlace]:
        """The fewest steps from these feet to the stance. The body turns at `start`, and closes in as it comes round.

        The legs that are `due` step first, whether or not they need to, since they are under way.
        """
        facing = (feet[0].facing + feet[1].facing) / 2
        start = (feet[0].place + feet[1].place) / 2 if start is None else start
        angle = float(wrap(stance.facing - facing))
        angles = [angle, angle - np.copysign(2 * np.pi, angle)][: 1 + (abs(angle) > EITHER_WAY)]
        goals = [stance._replace(facing=facing + each - np.clip(each, -stance.slack, stance.slack)) for each in angles]
        orders = [due] if due else [[0], [1]]
        plans = [self._step_to(list(feet), goal, start, order, len(due)) for goal in goals for order in orders]
        return min(plans, key=len)

    def _step_to(
        self, feet: list[FootPlace], stance: Stance, start: complex, order: Sequence[int], due: int
    ) -> list[FootPlace]:
        goals, leg = [self.place(n, stance.place, stance.facing) for n in (0, 1)], 0
        steps: list[FootPlace] = []
        for n in range(MOST_STEPS):
            leg = order[n] if n < len(order) else 1 - leg
            if n >= due and all(np.allclose(foot, goal, atol=1e-6) for foot, goal in zip(feet, goals, strict=True)):
                return steps
            step = self._step_toward(feet[1 - leg], stance, start, is_under_way=n < due - 1)
            is_slight = self._is_near(step, feet[leg])
            if self._is_near(step, goals[leg]):
                step, is_slight = goals[leg], feet[leg] == goals[leg]
            if n < due or not is_slight:
                steps.append(step)
                feet[leg] = step
        return steps + [goal for foot, goal in zip(feet, goals, strict=True) if foot != goal]

    def _is_near(self, one: FootPlace, other: FootPlace) -> bool:
        return abs(one.place - other.place) < SAME_SPOT * self.scale and abs(one.facing - other.facing) < SAME_FACING

    def _step_toward(self, other: FootPlace, stance: Stance, start: complex, is_under_way: bool) -> FootPlace:
        """As far towards the stance as one foot can go while the other stays, and such that the other can follow."""
        leg = 1 - other.leg
        side, (closing, opening) = 1 - 2 * leg, TURNS_UNDER_WAY if is_under_way else TURNS
        facing = other.facing + side * float(np.clip(side * (stance.facing - other.facing), -closing, opening))
        middle = start + (stance.place - start) * smoothstep(1 - abs(stance.facing - facing) / (np.pi / 2))
        step, goal = self.place(leg, complex(middle), facing), self.place(other.leg, stance.place, stance.facing)
        if -TURNS[0] <= side * (facing - stance.facing) <= TURNS[1]:
            step = self._keep_beside(step, goal, (facing + goal.facing) / 2, LONGEST_STEP * self.scale)
        if is_under_way:
            step = self._keep_beside(step, other, other.facing, abs(start - other.place) + LENGTHENING * self.scale)
        else:
            step = self._keep_beside(step, other, (facing + other.facing) / 2, LONGEST_STEP * self.scale)
        return self._keep_toes_clear(step, stance) if stance.outward else step

    def _keep_toes_clear(self, foot: FootPlace, stance: Stance) -> FootPlace:
        """The foot, moved out until no part of it is further in than the ankles are in the stance.

        As far as that allows, it stays within the stance's room.
        """
        nearest = min((self.place(leg, 0j, stance.facing).place / stance.outward).real for leg in (0, 1))
        ends = foot.place - stance.place + np.array([0, self.toes]) * np.exp(1j * foot.facing)
        ankle, toes = (ends / stance.outward).real
        move = max(nearest - min(ankle, toes), min(stance.room - ankle, 0))
        return foot._replace(place=foot.place + stance.outward * move)

    def _keep_beside(self, foot: FootPlace, other: FootPlace, facing: float, longest: float) -> FootPlace:
        """The foot, moved so that a body with this facing neither crosses its legs nor overreaches."""
        side, step = 1 - 2 * foot.leg, (foot.place - other.place) * np.exp(-1j * facing)
        widest = max(WIDEST_STEP * self.scale, 3 * self.half_width)
        aside = np.clip(side * step.imag, 2 * NARROWEST * self.half_width, widest)
        step = np.clip(step.real, -longest, longest) + 1j * side * aside
        return foot._replace(place=complex(other.place + step * np.exp(1j * facing)))


def take_steps(feet: Sequence[FootPlace], steps: Sequence[FootPlace]) -> list[FootPlace]:
    """Where the feet are after these steps."""
    return [[foot, *(step for step in steps if step.leg == foot.leg)][-1] for foot in feet]


class StanceSteps(NamedTuple):
    """A way through some stances. Times are in seconds from the walk's last landing."""

    walked: list[FootPlace]  # where the walk's own last steps are to land
    steps: list[TimedStep]  # that follow those
    arrivals: list[float]  # in each stance
    seconds: float  # to the end of the last pause
    feet: Sequence[FootPlace]  # by then


def step_through(
    footwork: Footwork,
    stances: Sequence[tuple[Stance, float]],
    feet: Sequence[FootPlace],
    stop: complex,
    due: Sequence[int],
) -> StanceSteps:
    """Steps through stances, each with its seconds of pause. The legs that are `due` have yet to reach the `stop`."""
    walked, steps, arrivals, now = [], [], [], 0.0
    for n, (stance, pause) in enumerate(stances):
        planned = footwork.plan(feet, stance) if n else footwork.plan(feet, stance, stop, due)
        feet = take_steps(feet, planned)
        if not n:
            walked, planned = planned[: len(due)], planned[len(due) :]
        for foot in planned:
            steps.append(TimedStep(foot, now + BOTH_DOWN, now + STEP))
            now += STEP
        arrivals.append(now)
        now += pause
    return StanceSteps(walked, steps, arrivals, now, feet)
