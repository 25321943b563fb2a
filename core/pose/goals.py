"""What cues ask of the body, as `solve.py` is given it. Arrays have a row for each frame of the take."""

from collections.abc import Callable
from dataclasses import dataclass

from ..arrays import Array
from ..body.hands import Hand
from ..request.acting import Carry, HandCue, Look
from .performance import Performance

ARM_SECONDS = 0.9  # in which a hand goes from its own swing to a goal, or back
TRUNK_SECONDS = 1.1  # in which the trunk bends to help it, or straightens
GAZE_SECONDS = 0.9  # in which the head turns to a target, or back


@dataclass(frozen=True, eq=False)
class HandGoal:
    """Where a hand is to be, and how it is turned. It is a hard goal on its `exact` rows, and a soft one elsewhere."""

    cue: HandCue | Carry | None  # None for a hand that rests somewhere, or moves a thing of the set
    hand: Hand
    places: Array  # of what is touched, or the middle of what is carried
    wrists: Array
    turns: Array  # of the wrist
    exact: Array  # whether the hand must be right there
    full: Array  # whether it holds a thing that no other hand does
    weight: Array  # how far the arm has left its own motion
    trunk_weight: Array  # how far the trunk may bend for it
    closed: Array  # how far the fingers have taken `pose`
    pose: str | None  # None leaves the fingers round what they carry
    # For a hand that goes along with the body: its move, given how far the trunk has moved each joint.
    follow_trunk: Callable[[Array], Array] | None = None


@dataclass(frozen=True, eq=False)
class GazeGoal:
    """What is to be looked at. It is a soft goal, let go of while it is behind."""

    span: Array  # whether it is wanted
    # Where it is on some rows, given the take as it is posed so far, and the places of the eyes on those rows.
    locate: Callable[[Performance, Array, Array], Array]
    turns_chest: bool
    cue: Look | None = None  # None for a glance that goes with a hand
