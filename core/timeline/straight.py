"""Steers a gait that has no turns, as games do: it goes straight on, and is bent along the guide afterwards."""

from dataclasses import replace

import numpy as np

from ..arrays import wrap
from ..engines.contract import Model
from ..engines.goals import PassThrough, Travel
from ..engines.segment import History, Segment
from ..library.library import Library
from ..request.shot import Effort
from ..work import Work


def steered(library: Library, model: Model, history: History | None, goal: Travel) -> Work[Segment]:
    """What the model makes of the goal, if its gait can turn."""
    if model.widened(library.gaits[goal.gait]).can_turn or goal.pushes:
        return (yield from model.generate(history, goal))
    guide, count = goal.guide, len(goal.guide.points)
    straight = replace(guide, points=np.arange(count) * guide.spacing + 0j, tangents=np.ones(count, complex))
    facing = None if goal.facing is None else float(wrap(goal.facing - guide.direction(goal.end)))
    goal = replace(goal, guide=straight, facing=facing)
    if isinstance(goal.ending, PassThrough) and not (history and history.standing):
        goal = replace(goal, effort=Effort.DRAFT)  # with nothing to choose among, a wide search finds no more
    segment = yield from model.generate(history and history.carried(guide, straight, history.along), goal)
    bend = np.diff(np.unwrap(guide.direction(np.r_[goal.start, segment.along])))
    return replace(segment.carried(straight, guide), bend=segment.bend + bend)
