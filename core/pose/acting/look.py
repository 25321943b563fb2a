"""The gaze goals: one for each Look, and a glance at whatever a hand is about to take or put down."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from ...arrays import Array, Z, runs
from ...errors import StridepathError
from ...motion import quat
from ...request.acting import AimedCue, Carry, Look
from ..goals import GazeGoal, HandGoal
from ..performance import Performance
from .carried import track_props

GLANCE_OVER = 0.55  # of the way up to its own height that the head aims, since the eyes do the rest
GLANCE_SECONDS = (0.5, 0.1)  # before and after a hand arrives


def make_look_goals(performance: Performance) -> list[GazeGoal]:
    """The goals of the Look cues. The chest does not turn to a thing that the character carries."""
    cues, held = performance.cues_of(Look), [cue.target for cue in performance.cues_of(Carry)]
    if cues and not performance.body.neck:
        raise StridepathError("The character has no head to look with. Name one in its bone map")
    return [
        GazeGoal(performance.mark_span(cue), partial(_locate_target, cue), cue.target not in held, cue)
        for cue in performance.in_turn(cues)
    ]


def _locate_target(cue: Look, performance: Performance, rows: Array, eyes: Array) -> Array:
    assert cue.aim
    carried = [thing for thing in track_props(performance.played) if thing.thing == cue.target]
    return carried[0].middles[rows] if carried else cue.aim.at(performance.frame[rows], eyes)


def make_glance_goals(performance: Performance, hands: Sequence[HandGoal]) -> list[GazeGoal]:
    """A glance for each time that a hand arrives at something in the scene, the earliest first."""
    before, after = (round(seconds * performance.fps) for seconds in GLANCE_SECONDS)
    aimed = [goal for goal in hands if isinstance(goal.cue, AimedCue | None) and performance.body.neck]
    arrivals = [(row, goal) for goal in aimed for row, _ in runs(goal.exact) if performance.freedom[row - 1] == 1]
    glances = []
    for row, goal in sorted(arrivals, key=lambda each: (each[0], each[1].hand.side)):
        if row > 0:
            since = performance.frame - performance.frame[row]
            palm = goal.wrists[row] + quat.rotate(goal.turns[row], goal.hand.palm)
            glances.append(GazeGoal((since >= -before) & (since <= after), partial(_locate_glance, palm, row), False))
    return glances


def _locate_glance(palm: Array, row: int, performance: Performance, rows: Array, eyes: Array) -> Array:
    under_head = performance.motion.positions[row, performance.body.neck[-1], 2] - palm[2]
    return np.tile(palm + GLANCE_OVER * under_head * Z, (len(rows), 1))
