"""Whether what the hands do at a stop is a strain, and the way to face there so that it is not."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Array, norm, to_xy, to_xyz, wrap
from ..body.body import Body
from ..body.hands import find_hands
from ..request.acting import Carry, HandCue

# Shares of the arm's length.
UPRIGHT_REACH = 1.15  # from the shoulder to the palm
DEEP_LEAN = 1.2  # along the floor, from the feet to a thing
UNDERFOOT = 0.3  # likewise, within which it lies in no direction
HANGING_REACH = 0.6  # likewise from the shoulder, within which the knees get a hand down with little lean
# From straight ahead, towards the side of the hand that goes there.
ACROSS, BEHIND = np.radians([-45, 110])
SIDEWAYS = np.radians(45)  # for a thing that must be leant to
HANDIEST = np.radians(10)
HALF_TURN = np.radians(50)  # that one in passing makes do with
IN_PASSING = np.radians(55)  # from ahead, within which that must bring a thing
HEADINGS = np.radians(np.arange(-180, 180, 5))  # that are tried


class HandTask(NamedTuple):
    """A place that a cue sends a hand to."""

    cue: HandCue | Carry
    place: Array
    approach: float | None = None  # the yaw from which a thing is best picked up, or the opposite one

    def measure_skew(self, feet: Array | complex) -> Array:
        """The angles by which these places on the floor are round from where it is best done."""
        toward = np.angle(to_xy(self.place) - feet)
        return 0 * toward if self.approach is None else np.abs(wrap(2 * (toward - self.approach))) / 2


class StandingPlace(NamedTuple):
    """Where a body stands at a stop, and the way that it faces."""

    body: Body
    feet: Array  # on the floor
    heading: float

    def shoulder(self, side: str) -> Array:
        rest = self.body.skeleton.rest[self.body.arm(side).top]
        return self.feet + to_xyz(to_xy(rest) * np.exp(1j * self.heading), rest[2])

    def stoops_to(self, task: HandTask) -> bool:
        """Whether the trunk must bend for the hand to get to its place."""
        return bool(norm(task.place - self.shoulder(task.cue.hand)) > UPRIGHT_REACH * self._arm(task))

    def is_far_from(self, task: HandTask) -> bool:
        """Whether the place would need a deep lean, as a thing that is end on does."""
        is_end_on = task.measure_skew(to_xy(self.feet)) > SIDEWAYS
        return bool(is_end_on or abs(to_xy(task.place - self.feet)) > DEEP_LEAN * self._arm(task))

    def is_twisted_by(self, task: HandTask) -> bool:
        """Whether the place is across the body, behind it, or needs a lean to the side."""
        if abs(to_xy(task.place - self.feet)) < UNDERFOOT * self._arm(task):
            return False
        bearing = self._bearings(task, np.array(self.heading))
        is_out = abs(to_xy(task.place - self.shoulder(task.cue.hand))) > HANGING_REACH * self._arm(task)
        return not ACROSS <= bearing <= (SIDEWAYS if is_out and self.stoops_to(task) else BEHIND)

    def handiest_heading(self, tasks: Sequence[HandTask]) -> float:
        """The heading that leaves the worst placed of the tasks least to one side."""
        worst = np.max([np.abs(wrap(self._bearings(task, HEADINGS) - HANDIEST)) for task in tasks], axis=0)
        return float(HEADINGS[worst.argmin()])

    def heading_in_passing(self, tasks: Sequence[HandTask], way: float) -> float:
        """The handiest heading, or one nearer to `way` if that brings a single thing before the body."""
        handiest = self.handiest_heading(tasks)
        partly = way + float(np.clip(wrap(handiest - way), -HALF_TURN, HALF_TURN))
        is_enough = len(tasks) == 1 and abs(self._bearings(tasks[0], np.array(partly))) <= IN_PASSING
        return partly if is_enough else handiest

    def _arm(self, task: HandTask) -> float:
        return find_hands(self.body)[task.cue.hand].arm_length

    def _bearings(self, task: HandTask, headings: Array) -> Array:
        outward = find_hands(self.body)[task.cue.hand].outward
        return outward * wrap(np.angle(to_xy(task.place - self.feet)) - headings)
