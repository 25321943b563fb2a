"""The cues to open and to close a door, and the plan of one such swing."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from ..arrays import Array
from ..errors import StridepathError, public_class
from ..navigation.doors import Door
from ..path.path import Path
from .cues import BaseCue, PlacedCue
from .options import Holds, choice, option
from .seats import Stance
from .waypoints import SAME_PLACE, Waypoint

EITHER = "either"
LEAST_ANGLE = math.radians(10)


@dataclass(frozen=True, eq=False)
class DoorPlan:
    """How one character swings one door. Two that follow each other on the spot share their stop."""

    way: int  # 1 if the door opens counter-clockwise, and -1 if clockwise
    angles: tuple[float, float]  # radians that it is open, before and after
    face: int  # 1 if the hand takes the face that leads as it opens, and -1 if the other
    hand: str
    stances: tuple[Stance, ...]  # from the one in which the hand takes hold
    stop: float = 0.0  # metres along the path
    span: tuple[float, float] = (0.0, 0.0)  # likewise, of the detour
    seconds: float = 0.0  # of the wait at the stop
    has_footwork: bool = False  # whether steps to the stances replace that wait
    facing: float | None = None  # in which the take ends, if it does so at the stop

    def to_yaws(self, door: Door, angles: Array | float) -> Array:
        """The leaf's yaws when it is open by so many radians."""
        return door.yaw - door.ajar + self.way * np.asarray(angles)


@dataclass(frozen=True)
class DoorCue(PlacedCue):
    """The scene fills in `leaf`, and the solver works out `plan`. A door that is as it is asked to be needs none."""

    verb: ClassVar[str]

    door: object = option(None, Holds.OBJECT, "Door", "The leaf, which turns about its origin")
    with_hand: str = choice(EITHER, (EITHER, "L", "R"), "Hand", "The hand that takes the handle")
    leaf: Door | None = field(default=None, compare=False, repr=False, kw_only=True)
    # Radians counter-clockwise from shut, if another who is solved with this one has swung it since it was measured.
    left_ajar: float | None = field(default=None, repr=False, kw_only=True)
    plan: DoorPlan | None = field(default=None, compare=False, repr=False, kw_only=True)

    @property
    def door_name(self) -> str:
        return str(getattr(self.door, "name", self.door))

    def caption(self) -> str:
        return f"{self.verb} {'a door' if self.door is None else self.door_name}"

    def check(self, path: Path) -> None:
        super().check(path)
        if self.door is None:
            raise StridepathError(f"The {self} has no door to {self.verb}. Pick one")

    def waypoints(self) -> list[Waypoint]:
        if (plan := self.plan) is None:
            return []
        return [Waypoint(plan.stop, wait=plan.seconds, facing=plan.facing, is_acted=plan.has_footwork or None)]


@public_class
@dataclass(frozen=True)
class OpenDoor(DoorCue):
    kind = "OPEN_DOOR"
    title = "Open Door"
    description = "Take a door's handle, and push or pull it open"
    icon = "IMPORT"
    verb = "open"

    angle: float = option(math.pi / 2, Holds.ANGLE, "Angle", "How far to open it, if it can go so far")

    def check(self, path: Path) -> None:
        super().check(path)
        if not LEAST_ANGLE - 1e-6 <= self.angle <= math.pi + 1e-6:
            raise StridepathError(
                f"The {self} is to open {self.door_name!r} by {math.degrees(self.angle):.0f} degrees. "
                "Give it from 10 to 180, which a script does in radians"
            )


@public_class
@dataclass(frozen=True)
class CloseDoor(DoorCue):
    kind = "CLOSE_DOOR"
    title = "Close Door"
    description = "Push or pull a door shut, after going through it if the curve does"
    icon = "EXPORT"
    verb = "close"


def list_door_parts(cues: Sequence[BaseCue]) -> frozenset[str]:
    """The names of the objects that these cues swing."""
    return frozenset().union(*(cue.leaf.parts for cue in cues if isinstance(cue, DoorCue) and cue.leaf))


def at_doors(cues: Sequence[BaseCue], distance: Array) -> Array:
    """Whether each of these distances along the path is a stop whose wait is replaced by the steps at a door."""
    stops = [cue.plan.stop for cue in cues if isinstance(cue, DoorCue) and cue.plan and cue.plan.has_footwork]
    return (np.abs(distance[:, None] - np.array(stops)) < SAME_PLACE).any(axis=1)
