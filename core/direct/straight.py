"""Steers a gait that has no turns, as games do: it goes straight on, and is bent along the guide afterwards."""

from dataclasses import replace

import numpy as np

from ..arrays import Array, wrap
from ..engines.contract import Model
from ..engines.goals import PassThrough, Travel
from ..engines.segment import History, Segment
from ..library.library import Library
from ..path.guide import Guide
from ..request.shot import Effort
from ..work import Work


def steered(library: Library, model: Model, history: History | None, goal: Travel) -> Work[Segment]:
    """What the model makes of the goal, if its gait can turn."""
    if library.gaits[goal.gait].can_turn or goal.pushes:
        return (yield from model.generate(history, goal))
    guide, count = goal.guide, len(goal.guide.points)
    straight = replace(guide, points=np.arange(count) * guide.spacing + 0j, tangents=np.ones(count, complex))
    facing = None if goal.facing is None else float(wrap(goal.facing - _course(guide, goal.end)))
    goal = replace(goal, guide=straight, facing=facing)
    if isinstance(goal.ending, PassThrough) and not (history and history.standing):
        goal = replace(goal, effort=Effort.DRAFT)  # with nothing to choose among, a wide search finds no more
    segment = yield from model.generate(history and _carried(history, guide, straight), goal)

    opening = segment.opening and _carried(segment.opening, straight, guide)
    bend = np.diff(np.unwrap(_course(guide, np.r_[goal.start, segment.along])))
    last = History(segment.frames, float(segment.along[-1]), segment.place, segment.heading)
    last = _carried(last, straight, guide)
    return replace(segment, bend=segment.bend + bend, place=last.place, heading=last.heading, opening=opening)


def _course(guide: Guide, along: Array | float) -> Array:
    return np.angle(guide.look(along)[1])


def _carried(history: History, old: Guide, new: Guide) -> History:
    """Lying on the new guide as it did on the old."""
    turn = float(_course(new, history.along) - _course(old, history.along))
    place = new.point(history.along) + (history.place - old.point(history.along)) * np.exp(1j * turn)
    return replace(history, place=place, heading=history.heading + turn)
