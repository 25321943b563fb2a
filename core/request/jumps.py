"""The cue to jump."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..arrays import Array, within_spans
from ..errors import public_class
from .cues import BaseCue, PlacedCue
from .waypoints import SAME_PLACE, FittedMove, Waypoint

JUMP_ROOM = 2.5  # metres before and after its cue that a jump may take, for an adult, until it is planned


class HandPlant(NamedTuple):
    """A hand that bears on an obstacle. The clip's own frames say when."""

    side: str
    along: tuple[float, float]  # metres along the path, from where it is set down to where it lets go
    place: Array  # of the palm, in the world
    heading: float  # of the fingers

    def is_down(self, distance: Array) -> Array:
        return (distance >= self.along[0]) & (distance <= self.along[1])


@dataclass(frozen=True, eq=False)
class JumpPlan:
    """How one character takes one jump. Distances are in metres along the path."""

    move: FittedMove
    begin: float  # of the move's frames
    takeoff: float
    touchdown: float
    end: float
    facing: float | None  # with which it stands first, if it jumps from both feet
    floors: tuple[float, float]  # the heights that it leaves and lands on
    hands: tuple[HandPlant, ...] = ()  # of a vault or a climb, which is no free flight
    is_kept: bool = False  # whether it lies in kept frames, and so is not played again

    def is_in_air(self, distance: Array) -> Array:
        return (distance > self.takeoff) & (distance < self.touchdown)


@public_class
@dataclass(frozen=True)
class Jump(PlacedCue):
    kind = "JUMP"
    title = "Jump"
    description = "Jump over, across, up onto or down from whatever the ground has here"
    icon = "SPHERECURVE"

    plan: JumpPlan | None = field(default=None, compare=False, repr=False)  # the solver works it out

    def __str__(self) -> str:
        return super().__str__().replace("cue", "jump", 1)

    def waypoints(self) -> list[Waypoint]:
        if self.plan is None or self.plan.is_kept:
            return []
        wait = None if self.plan.facing is None else 0.0
        return [Waypoint(self.plan.begin, wait=wait, facing=self.plan.facing, move=self.plan.move)]


def list_jump_plans(cues: Sequence[BaseCue]) -> list[JumpPlan]:
    return [cue.plan for cue in cues if isinstance(cue, Jump) and cue.plan]


def list_jump_rooms(cues: Sequence[BaseCue], size: float) -> list[tuple[float, float]]:
    """The first and last metre that each jump may take, before it is planned."""
    return [(cue.at - JUMP_ROOM * size, cue.at + JUMP_ROOM * size) for cue in cues if isinstance(cue, Jump)]


def in_jumps(cues: Sequence[BaseCue], distance: Array) -> Array:
    """Whether each of these distances along the path is in a jump, from its run-up to its recovery."""
    return within_spans(distance, [(plan.begin - SAME_PLACE, plan.end + SAME_PLACE) for plan in list_jump_plans(cues)])
