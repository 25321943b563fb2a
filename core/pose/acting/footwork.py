"""Plans the few steps that bring two feet to a stance nearby, turning as they go."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...arrays import smoothstep, wrap
from ...body.body import Body
from ...request.seats import Stance

# How far a foot may be turned from the other when it lands.
OPENING = np.radians(88)
OPENING_UNDER_WAY = np.radians(65)
CLOSING = np.radians(30)
EITHER_WAY = np.radians(135)  # a turn from which the long way round is tried too
SAME_FACING = np.radians(6)
# Metres, for a body of adult size.
LONGEST_STEP = 0.5
WIDEST_STEP = 0.5
SAME_SPOT = 0.03
MOST_APART = 0.02  # of a foot, outside its hip

FEET_APART = 1.25  # times the hips' width, for a slim body
NARROWEST = 0.7  # of that
MOST_STEPS = 12


class FootPlace(NamedTuple):
    """Where one foot stands."""

    leg: int  # 0 is the left
    place: complex  # of the ankle
    facing: float  # of the body over it: radians, unwrapped


class Footwork(NamedTuple):
    """The steps of one body."""

    half_width: float  # metres from the middle of a stance to each ankle
    scale: float

    @staticmethod
    def of(body: Body) -> "Footwork":
        aside = abs(float(body.skeleton.rest[body.legs[0].hip, 1]))
        return Footwork(aside + min((FEET_APART - 1) * aside, MOST_APART * body.scale), body.scale)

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
        """As far towards the stance as one foot can go while the other stays, with no crossing of the legs."""
        leg = 1 - other.leg
        side, opening = 1 - 2 * leg, OPENING_UNDER_WAY if is_under_way else OPENING
        facing = other.facing + side * float(np.clip(side * (stance.facing - other.facing), -CLOSING, opening))
        middle = start + (stance.place - start) * smoothstep(1 - abs(stance.facing - facing) / (np.pi / 2))
        between = np.exp(0.5j * (facing + other.facing))
        step = (self.place(leg, complex(middle), facing).place - other.place) / between
        longest = max(LONGEST_STEP * self.scale, is_under_way * abs(start - other.place))
        widest = max(WIDEST_STEP * self.scale, 3 * self.half_width)
        aside = np.clip(side * step.imag, 2 * NARROWEST * self.half_width, widest)
        step = np.clip(step.real, -longest, longest) + 1j * side * aside
        return FootPlace(leg, complex(other.place + step * between), facing)


def take_steps(feet: Sequence[FootPlace], steps: Sequence[FootPlace]) -> list[FootPlace]:
    """Where the feet are after these steps."""
    return [[foot, *(step for step in steps if step.leg == foot.leg)][-1] for foot in feet]
