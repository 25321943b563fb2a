"""The one solver, which poses a planted take to meet all of its goals together.

Its stages come in a fixed order: the pelvis and trunk, the arms, and then the head and eyes.
"""

from collections.abc import Sequence

import numpy as np

from ..arrays import Array, Z, norm, to_xy, to_xyz
from ..body.clearance import BodyBuild
from ..errors import StridepathError
from ..motion.skeleton import Motion
from ..path.penetration import measure_set_penetration
from ..request.acting import Carry, HandCue, target_name
from ..request.waypoints import SAME_PLACE
from .goals import GazeGoal, HandGoal
from .performance import Performance
from .solve_arms import clear_floor, solve_arm
from .solve_head import solve_eyes, solve_head, turn_chest_to_gaze
from .solve_trunk import EASY_REACH, solve_trunk

NEAR_ENOUGH = 0.02  # metres, for an adult, by which a hand may miss a hard goal
STANDING_ROOM = 0.75  # of the arm's length: how far from a thing one stands to reach it
FURTHER_OFF = np.linspace(1, 2, 5)  # times that, where there is no room
ROUND_IT = np.radians([0, 45, -45, 90, -90, 135, -135, 180])  # from the side of it that the curve is on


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


def solve_pose(
    performance: Performance, hands: Sequence[HandGoal], gazes: Sequence[GazeGoal], nods: Array
) -> Performance:
    """Poses the take to meet the goals. A hard goal that is missed is refused, and a soft one is noted.

    Each hand goal takes its hand from where those before it have put it. Of gazes at once, the later has its way.
    `nods` are rotation vectors that turn the head from its gaze, which the eyes keep.
    """
    performance = turn_chest_to_gaze(performance, gazes)
    if hands:
        solved = _solve_hands(performance, hands)
        _refuse_missed_goals(performance, hands, solved.motion)
        performance = solved
    performance = solve_head(performance, gazes) if gazes else performance
    if nods.any() and (neck := performance.body.neck):
        performance = performance.turn_chain(neck, nods * performance.freedom_of(neck[-1])[:, None])
    return solve_eyes(performance, gazes) if gazes else performance


def _solve_hands(performance: Performance, goals: Sequence[HandGoal]) -> Performance:
    solved = solve_trunk(performance, goals)
    moved = solved.motion.positions - performance.motion.positions
    solved = clear_floor(solved, moved)
    for goal in goals:
        wrists = goal.wrists + goal.follow_trunk(moved) if goal.follow_trunk else goal.wrists
        solved = solve_arm(solved, goal, wrists)
    return solved


def _measure_misses(motion: Motion, goal: HandGoal) -> Array:
    """Per frame: the metres from the wrist to its goal where that is a hard one, and zero elsewhere."""
    return norm(motion.positions[:, goal.hand.wrist] - goal.wrists) * goal.exact


def _refuse_missed_goals(performance: Performance, goals: Sequence[HandGoal], motion: Motion) -> None:
    """Raises for the first frame on which a hand misses. Its goal is tried alone, to tell which is at fault."""
    tolerance = NEAR_ENOUGH * performance.body.scale
    goals = [goal for goal in goals if goal.cue]  # the check tells of a hand that no cue of the artist's has placed
    misses = np.array([_measure_misses(motion, goal) for goal in goals])
    if misses.max(initial=0) <= tolerance:
        return
    row = int((misses.max(axis=0) > tolerance).argmax())
    due = [goal for goal in goals if goal.exact[row]]
    alone = [_measure_misses(_solve_hands(performance, [goal]).motion, goal)[row] for goal in due]
    if len(due) > 1 and max(alone) <= tolerance and due[0].cue is not due[-1].cue:
        things = " and ".join(target_name(goal.cue) for goal in due if goal.cue)
        raise StridepathError(
            f"On frame {performance.frame[row]} the hands are to be on {things} at once, and one falls "
            f"{100 * misses[:, row].max():.0f} cm short. Bring the two nearer to each other, or reach for them in turn"
        )
    raise _explain_miss(performance, due[np.argmax(alone)], row, misses[:, row].max())


def _explain_miss(performance: Performance, goal: HandGoal, row: int, short: float) -> OutOfReach:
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
    stands = (to_xy(goal) + room * FURTHER_OFF[:, None] * np.exp(1j * (np.angle(away) + ROUND_IT))).ravel()
    if not len(stands := stands[_has_room(performance, to_xyz(stands, performance.floor[row]), row)]):
        return "There is no room to stand near enough: move it nearer to the edge"
    return f"Stand at x = {stands[0].real:.2f}, y = {stands[0].imag:.2f}, facing it: bring the curve there, with a wait"


def _has_room(performance: Performance, feet: Array, row: int) -> Array:
    """Whether a body could stand at each of these (n, 3) places without being in the set."""
    build = BodyBuild.of(performance.body)
    rim = feet[:, None] + to_xyz(build.legs * np.exp(1j * ROUND_IT))
    ends, frames = (rim + build.stair * Z, rim + build.height * Z), np.full(len(feet), performance.frame[row])
    return ~measure_set_penetration(performance.ground.obstacles, *ends, frames, build.scale).depth.any(axis=1)
