"""The hand goals of one who moves a thing of the set, such as a chair or a door."""

import numpy as np

from ...arrays import ease_around
from ...body.hands import find_hands
from ...motion import quat
from ...request.prop_moves import Handhold, PropMove
from ..goals import HandGoal
from ..performance import Performance
from .reach import STEADYING, close_on_arrival, let_go, steady_shoulder

REACHING = 0.65  # seconds in which the hand goes to the thing, or back
BENDING = 0.8  # and in which the trunk bends to help it


def make_handling_goals(performance: Performance) -> list[HandGoal]:
    """A hard goal for each hold of each thing that is moved, which goes along with the thing."""
    return [_make_handling_goal(performance, move, hold) for move in performance.prop_moves for hold in move.holds]


def _make_handling_goal(performance: Performance, move: PropMove, hold: Handhold) -> HandGoal:
    hand, fps = find_hands(performance.body)[hold.side], performance.fps
    frames = np.clip(performance.frame, *hold.frames)
    span = frames == performance.frame
    point, along, normal = hold.sample(frames)
    places = let_go(move.carry(point, frames), steady_shoulder(performance, hand, STEADYING / 3), span, fps)
    turns = quat.multiply(move.sample(frames)[1], hand.facing(along, normal))
    weight = ease_around(span, REACHING * fps)
    return HandGoal(
        None,
        hand,
        places,
        places - quat.rotate(turns, hand.palm),
        turns,
        exact=span,
        full=np.zeros(len(span), bool),
        weight=weight,
        trunk_weight=ease_around(span, BENDING * fps),
        closed=close_on_arrival(weight),
        pose="grip",
    )
