"""The refusals of hand goals that cannot be met, with advice on where to stand."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Array, to_xy
from ..errors import StridepathError
from ..request.acting import Carry, HandCue, target_name
from ..request.waypoints import SAME_PLACE
from .goals import HandGoal
from .performance import Performance
from .solve_trunk import EASY_REACH

STANDING_ROOM = 0.75  # of the arm's length: how far from a thing one stands to reach it


class OutOfReach(StridepathError):
    """The `cue` cannot get a hand to `place` on a scene `frame`, from `distance` metres along the path."""

    def __init__(
        self, message: str, cue: HandCue | Carry, place: Array, frame: int, distance: float, is_seated: bool
    ) -> None:
        super().__init__(message)
        self.cue, self.place, self.frame, self.distance, self.is_seated = cue, place, frame, distance, is_seated

    def move_to(self, distance: float) -> "OutOfReach":
        """The same refusal, for a character whose own way has other distances than the artist's curve."""
        message = str(self).replace(f"{self.distance:.1f} m along", f"{distance:.1f} m along")
        return OutOfReach(message, self.cue, self.place, self.frame, distance, self.is_seated)


def explain_conflict(performance: Performance, goals: Sequence[HandGoal], row: int, short: float) -> StridepathError:
    """The refusal of goals that can each be met on this row, but not together."""
    things = " and ".join(target_name(goal.cue) for goal in goals if goal.cue)
    return StridepathError(
        f"On frame {performance.frame[row]} the hands are to be on {things} at once, and one falls "
        f"{100 * short:.0f} cm short. Bring the two nearer to each other, or reach for them in turn"
    )


def explain_miss(performance: Performance, goal: HandGoal, row: int, short: float) -> OutOfReach:
    """The refusal of a goal that the hand is `short` of by so many metres on this row."""
    assert goal.cue
    distance = float(performance.distance[row])
    is_seated = bool(np.broadcast_to(performance.seated, len(performance.motion))[row] > 0.5)
    advice = "Move it or the seat nearer" if is_seated else _advise_where_to_stand(performance, goal, row)
    message = (
        f"The {goal.cue} for {target_name(goal.cue)} is {100 * short:.0f} cm out of reach "
        f"on frame {performance.frame[row]}, {distance:.1f} m along the curve. {advice}"
    )
    return OutOfReach(message, goal.cue, goal.places[row], int(performance.frame[row]), distance, is_seated)


def _advise_where_to_stand(performance: Performance, missed: HandGoal, row: int) -> str:
    length, goal = missed.hand.arm_length, missed.wrists[row]
    over = goal[2] - performance.motion.positions[row, missed.hand.arm.top, 2]
    if over > EASY_REACH * length:
        return "It is too high: lower it, or stand nearer"
    if goal[2] < performance.floor[row]:
        return "It is under the floor: raise it"
    track = to_xy(performance.hips)
    room = STANDING_ROOM * np.sqrt(length**2 - max(over, 0) ** 2)
    before = track + room * np.exp(1j * performance.facing) / 2
    best = np.abs(before - to_xy(goal)).argmin()
    away, metres = track[best] - to_xy(goal), performance.distance[best]
    is_waiting = (np.zeros(len(track), bool) | performance.waiting)[np.abs(performance.distance - metres) < SAME_PLACE]
    is_there = abs(metres - performance.distance[row]) < room / 2
    if abs(away) < room / STANDING_ROOM and not is_there:
        lacking = "the span on the wait there" if is_waiting.any() else "a wait there, and the span on it"
        return f"Stand at {metres:.1f} m: put {lacking}"
    if abs(before[row] - to_xy(goal)) < room / 2:
        return f"It is too {'high: lower' if over > 0 else 'low: raise'} it"
    stand = to_xy(goal) + room * np.exp(1j * np.angle(away))
    return (
        f"Stand at x = {stand.real:.2f}, y = {stand.imag:.2f}, facing it: bring the curve there, with a wait. "
        "If there is no room for that, move the target nearer"
    )
