"""The one solver, which poses a planted take to meet all of its goals together.

Its stages come in a fixed order: the pelvis and trunk, the arms, and then the head and eyes.
"""

from collections.abc import Sequence

import numpy as np

from ..arrays import Array, norm
from ..motion.skeleton import Motion
from .goals import GazeGoal, HandGoal
from .performance import Performance
from .solve_arms import clear_floor, solve_arm
from .solve_head import solve_eyes, solve_head, turn_chest_to_gaze
from .solve_trunk import solve_trunk
from .unreachable import explain_conflict, explain_miss

NEAR_ENOUGH = 0.02  # metres, for an adult, by which a hand may miss a hard goal


def solve_pose(performance: Performance, hands: Sequence[HandGoal], gazes: Sequence[GazeGoal]) -> Performance:
    """Poses the take to meet the goals. A hard goal that is missed is refused, and a soft one is noted.

    Each hand goal takes its hand from where those before it have put it. Of gazes at once, the later has its way.
    """
    performance = turn_chest_to_gaze(performance, gazes)
    if hands:
        solved = _solve_hands(performance, hands)
        _refuse_missed_goals(performance, hands, solved.motion)
        performance = solved
    return solve_eyes(solve_head(performance, gazes), gazes) if gazes else performance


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
    misses = np.array([_measure_misses(motion, goal) for goal in goals])
    if misses.max() <= tolerance:
        return
    row = int((misses.max(axis=0) > tolerance).argmax())
    due = [goal for goal in goals if goal.exact[row]]
    alone = [_measure_misses(_solve_hands(performance, [goal]).motion, goal)[row] for goal in due]
    if len(due) > 1 and max(alone) <= tolerance and due[0].cue is not due[-1].cue:
        raise explain_conflict(performance, due, row, misses[:, row].max())
    raise explain_miss(performance, due[np.argmax(alone)], row, misses[:, row].max())
