"""Gathers the goals that a take's cues state, and hands them to the solver."""

import numpy as np

from ...arrays import eased_around
from ..goals import GAZE_SECONDS, PoseGoals
from ..performance import Performance
from ..solve import solve_pose
from .carry import carry_goals
from .face import find_own_facings
from .lap import lap_goals
from .look import glance_goals, look_goals
from .reach import reach_goals, share_hands


def meet_goals(performance: Performance) -> Performance:
    """Gathers the goals that the cues state, and solves for them all."""
    carries, body = carry_goals(performance), performance.body
    hands = share_hands([*lap_goals(performance), *carries, *reach_goals(performance, carries)], performance.fps)
    gazes = [*glance_goals(performance, hands), *look_goals(performance)]
    if not (hands or gazes):
        return performance
    seated = np.zeros(len(performance.motion)) + performance.seated
    faced = eased_around(find_own_facings(performance) & (seated == 0), GAZE_SECONDS * performance.fps)
    chest, head = (performance.freedom_of(joint) for joint in (body.chest, [body.chest, *body.neck][-1]))
    return solve_pose(performance, PoseGoals(hands, gazes, seated, faced, chest, head))
