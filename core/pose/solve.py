"""The one solver, which poses a planted take to meet all of its goals together.

Its stages come in a fixed order: the pelvis and trunk, the arms, and then the head and eyes.
"""

from dataclasses import replace

import numpy as np

from ..arrays import Array, norm
from ..motion.skeleton import Motion
from .goals import HandGoal, PoseGoals
from .performance import Performance
from .solve_arms import clear_floor, solve_arm
from .solve_head import solve_eyes, solve_head, turn_chest_to_gaze
from .solve_trunk import solve_trunk
from .unreachable import out_of_reach, too_far_apart

NEAR_ENOUGH = 0.02  # metres, for an adult, by which a hand may miss a hard goal


def solve_pose(performance: Performance, goals: PoseGoals) -> Performance:
    """Poses the take to meet the goals. A hard goal that is missed is refused, and a soft one is noted."""
    if goals.gazes:
        performance = replace(performance, motion=turn_chest_to_gaze(performance, goals))
    if goals.hands:
        motion = _solve_hands(performance, goals)
        _refuse_missed_goals(performance, goals, motion)
        performance = replace(performance, motion=motion)
    return solve_eyes(solve_head(performance, goals), goals) if goals.gazes else performance


def _solve_hands(performance: Performance, goals: PoseGoals) -> Motion:
    bent = solve_trunk(performance, goals)
    moved = bent.positions - performance.motion.positions
    motion = clear_floor(performance, bent)
    for goal in goals.hands:
        wrists = goal.wrists + goal.follow_trunk(moved) if goal.follow_trunk else goal.wrists
        motion = solve_arm(motion, goal, wrists)
    return motion


def _misses(motion: Motion, goal: HandGoal) -> Array:
    """Per frame: the metres from the wrist to its goal where that is a hard one, and zero elsewhere."""
    return norm(motion.positions[:, goal.hand.wrist] - goal.wrists) * goal.exact


def _refuse_missed_goals(performance: Performance, goals: PoseGoals, motion: Motion) -> None:
    """Raises for the first frame on which a hand misses. Its goal is tried alone, to tell which is at fault."""
    tolerance = NEAR_ENOUGH * performance.body.scale
    misses = np.array([_misses(motion, goal) for goal in goals.hands])
    if misses.max() <= tolerance:
        return
    row = int((misses.max(axis=0) > tolerance).argmax())
    due = [goal for goal in goals.hands if goal.exact[row]]
    alone = [_misses(_solve_hands(performance, replace(goals, hands=[goal])), goal)[row] for goal in due]
    if len(due) > 1 and max(alone) <= tolerance and due[0].cue is not due[-1].cue:
        raise too_far_apart(performance, due, row, misses[:, row].max())
    raise out_of_reach(performance, due[np.argmax(alone)], row, misses[:, row].max())
