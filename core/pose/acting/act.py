"""Gathers the goals that a take's cues state, and hands them to the solver."""

from dataclasses import replace

import numpy as np

from ...arrays import norm
from ...motion import quat
from ..flight import make_vault_goals
from ..goals import HandGoal
from ..performance import Performance
from ..solve import solve_pose
from .carry import make_carry_goals
from .handling import make_handling_goals
from .lap import make_lap_goals
from .look import make_glance_goals, make_look_goals
from .reach import make_reach_goals, share_hands
from .talk import make_gesture_goals, make_nods

ON_GOAL = 0.2  # metres, for an adult, within which a hand in kept frames is taken to be holding a goal already


def meet_goals(performance: Performance) -> Performance:
    carries = make_carry_goals(performance)
    rests = make_lap_goals(performance)
    hands = [
        *rests,
        *make_gesture_goals(performance, rests),
        *make_vault_goals(performance),
        *carries,
        *make_handling_goals(performance),
        *make_reach_goals(performance, carries),
    ]
    hands = share_hands(hands, performance.fps)
    if performance.freedom.min() < 1:
        hands = [_join_to_kept_frames(performance, goal) for goal in hands]
    gazes = [*make_glance_goals(performance, hands), *make_look_goals(performance)]
    return solve_pose(performance, hands, gazes, make_nods(performance))


def _join_to_kept_frames(performance: Performance, goal: HandGoal) -> HandGoal:
    """Eases a goal in beside kept frames. A hand that is on it there stays on it, and the goal is led from the hand."""
    freedom, motion, wrist = performance.freedom, performance.motion, goal.hand.wrist
    edge = np.where(np.arange(len(motion)) < len(motion) / 2, 0, -1)
    move = (motion.positions[:, wrist] - goal.wrists)[edge]
    turn = quat.to_vector(quat.delta(goal.turns, motion.rotations[:, wrist]))[edge]
    is_on_it = (goal.weight[edge] == 1) & (norm(move) < ON_GOAL * performance.body.scale)
    led, share = (is_on_it * (1 - freedom))[:, None], np.maximum(freedom, is_on_it)
    return replace(
        goal,
        wrists=goal.wrists + move * led,
        turns=quat.multiply(quat.from_vector(turn * led), goal.turns),
        exact=goal.exact & (freedom == 1),
        weight=goal.weight * share,
        trunk_weight=goal.trunk_weight * freedom,
        closed=goal.closed * share,
    )
