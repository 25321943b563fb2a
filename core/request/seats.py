"""The cue to sit down."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..errors import public_class
from ..library.sitting import SittingFrames
from ..path.scenery import Scenery
from .cues import MAX_SECONDS, BaseCue, PlacedCue
from .options import Holds, option
from .waypoints import SAME_PLACE, Waypoint


class Aisle(NamedTuple):
    """The gap between a seat and the furniture before it. Lengths are in metres."""

    front: complex  # of the seat
    width: float
    sides: tuple[float, float]  # of that furniture, to the left of one who sits


@dataclass(frozen=True, eq=False)
class Seating:
    """How one character takes one seat. Points are in the world."""

    stop: float  # metres along the path, where it stands before the seat
    seconds: float  # of that stand, which the sitting replaces
    facing: float
    hips: Array  # when seated
    feet: Array  # on the floor, between the ankles
    hangs: bool  # whether the feet leave it
    back: float  # metres from the hips to the seat's back, or infinity
    clips: SittingFrames
    aisle: Aisle | None = None
    turns: tuple[float, ...] = ()  # metres along the path at which it stops to double back
    notes: tuple[str, ...] = ()


@public_class
@dataclass(frozen=True)
class Sit(PlacedCue):
    kind = "SIT"
    title = "Sit"
    description = "Leave the curve here, sit on a seat for a while, and go on"
    icon = "TRIA_DOWN_BAR"

    seat: object = option(None, Holds.OBJECT, "Seat", "What to sit on, with its children")
    wait: float = option(2.0, Holds.SECONDS, "Wait", "Seconds to sit", 0, MAX_SECONDS)
    # The scene fills in the seat's (n, 3, 3) triangles, and the solver works out the rest from them.
    faces: Array | None = field(default=None, compare=False, repr=False)
    parts: frozenset[str] = field(default=frozenset(), compare=False, repr=False)  # the names of their objects
    neighbours: Scenery | None = field(default=None, compare=False, repr=False)  # the furniture that stands about it
    near: complex | None = field(default=None, compare=False, repr=False)  # where on a seat that is shared
    seating: Seating | None = field(default=None, compare=False, repr=False)

    @property
    def seat_name(self) -> str:
        return str(getattr(self.seat, "name", self.seat))

    def caption(self) -> str:
        return "sit" if self.seat is None else f"sit on {self.seat_name}"

    def waypoints(self) -> list[Waypoint]:
        if self.seating is None:
            return []
        stand = Waypoint(self.seating.stop, wait=self.seating.seconds, facing=self.seating.facing)
        return [stand, *(Waypoint(turn, wait=0.0) for turn in self.seating.turns)]


def at_seats(cues: Sequence[BaseCue], distance: Array) -> Array:
    """Whether each of these distances along the path is where a seat is taken."""
    stops = [cue.seating.stop for cue in cues if isinstance(cue, Sit) and cue.seating]
    return (np.abs(distance[:, None] - np.array(stops)) < SAME_PLACE).any(axis=1)
