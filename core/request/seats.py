"""The cue to sit down, and the plan of one sit. Places are in the world, and lengths are in metres."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..errors import StridepathError, public_class
from ..library.sitting import SittingFrames
from ..navigation.seats import SeatSpot
from ..path.path import Path
from ..path.scenery import Scenery
from .cues import LAST_FRAME, MAX_SECONDS, BaseCue, PlacedCue
from .options import Holds, choice, option
from .prop_moves import Handhold
from .waypoints import SAME_PLACE, Waypoint

AT_A_CUT = 0.8  # seconds of sitting with which a take starts or ends, so that its hands are at rest there
ON_ARMREST = 0.12  # metres before the hips, for a body of adult size, of a wrist whose hand holds one
IF_NEEDED, ALWAYS, NEVER = PULLS = ("if needed", "always", "never")


class Aisle(NamedTuple):
    """The gap between a seat and the furniture before it. Lengths are in metres."""

    front: complex  # of the seat
    width: float
    sides: tuple[float, float]  # of that furniture, to the left of one who sits


class Stance(NamedTuple):
    """Where two feet stand side by side."""

    place: complex  # between the ankles
    facing: float
    slack: float = 0.0  # radians by which the facing may be missed
    outward: complex = 0j  # away from any furniture that the heels stand against
    room: float = np.inf  # metres that way, that a foot may go on its way here


class Perch(NamedTuple):
    """One way of being on a seat."""

    hips: Array
    feet: Array  # on the floor, between the ankles
    facing: float
    shift: complex = 0j  # of the seat, from where the take finds it
    outward: complex = 0j  # away from the edge that the feet stand by, if that is not straight ahead


class ChairPull(NamedTuple):
    """How a chair is pulled out by hand to where its first perch has it. It is pushed in the same way."""

    stance: Stance
    hold: Handhold
    via: Stance  # on the way from there to the front of the chair


class SeatSides(NamedTuple):
    """Where a seat is held by one who sits on it."""

    aside: float  # from its middle
    armrests: float | None = None  # their height, if it has them


class TableTop(NamedTuple):
    """The top that one sits at."""

    edge: complex  # straight ahead of the seat
    height: float


class Recline(NamedTuple):
    """How a long sit settles against the seat's back."""

    slide: float  # of the hips, backward
    angle: float  # of the line from the hips to the shoulders, behind the vertical


@dataclass(frozen=True, eq=False)
class Seating:
    """How one character takes one seat. It leaves the same way."""

    stop: float  # metres along the path, where the walk to the seat ends
    seconds: float  # of the wait there, which the sit replaces
    facing: float
    hips: Array  # when seated
    feet: Array  # on the floor, between the ankles
    hangs: bool  # whether the feet leave it
    back: float  # from the hips to the seat's back, or infinity
    clips: SittingFrames
    aisle: Aisle | None = None
    turns: tuple[float, ...] = ()  # metres along the path at which it stops to double back
    notes: tuple[str, ...] = ()
    shift: complex = 0j  # of the seat while it is sat on
    earlier: tuple[Perch, ...] = ()  # from the one that it sits down on, if it then turns, slides or draws the seat in
    furniture: Array = field(default_factory=lambda: np.zeros(0, complex))  # points along the edges of what is near
    pull: ChairPull | None = None
    half_width: float = 0.0  # of the seat
    sides: SeatSides | None = None  # of a seat that is drawn in
    table: TableTop | None = None
    recline: Recline | None = None
    arrival: int | None = None  # the frame on which to be at the stop, so as to sit down on time
    departure: Waypoint | None = None  # the mark just after it, likewise for rising

    @property
    def perches(self) -> list[Perch]:
        return [*self.earlier, Perch(self.hips, self.feet, self.facing, self.shift)]


def _optional_frame(title: str, description: str) -> int | None:
    return option(None, Holds.FRAME_OR_NONE, title, description, -LAST_FRAME, LAST_FRAME)


@public_class
@dataclass(frozen=True)
class Sit(PlacedCue):
    kind = "SIT"
    title = "Sit"
    description = "Leave the curve here, sit on a seat for a while, and go on"
    icon = "TRIA_DOWN_BAR"

    seat: object = option(None, Holds.OBJECT, "Seat", "What to sit on, with its children")
    wait: float = option(2.0, Holds.SECONDS, "Wait", "Seconds to sit", 0, MAX_SECONDS)
    pull: str = choice(IF_NEEDED, PULLS, "Move Chair", "When to pull a chair out from its table and draw it in")
    starts_seated: bool = option(False, Holds.SWITCH, "Start Seated", "Begin the take on the seat")
    ends_seated: bool = option(False, Holds.SWITCH, "End Seated", "End the take on the seat")
    frame: int | None = _optional_frame("Frame", "The scene frame on which to come down on the seat")
    rise_frame: int | None = _optional_frame("Rise Frame", "The scene frame on which to leave the seat")
    # The scene fills in the seat's (n, 3, 3) triangles, and the solver works out the rest from them.
    faces: Array | None = field(default=None, compare=False, repr=False)
    parts: frozenset[str] = field(default=frozenset(), compare=False, repr=False)  # the names of their objects
    neighbours: Scenery | None = field(default=None, compare=False, repr=False)  # the furniture that stands about it
    is_movable: bool = field(default=False, compare=False, repr=False)  # whether a take can key it
    near: complex | None = field(default=None, compare=False, repr=False)  # where on a seat that is shared
    toward: complex | None = field(default=None, compare=False, repr=False)  # the way to face, if it has no back
    # Where others of a file sit: those who come before it, whom its way there must not pass, and those who leave after.
    beside: tuple[tuple[complex, ...], tuple[complex, ...]] = field(default=((), ()), compare=False, repr=False)
    spot: SeatSpot | None = field(default=None, compare=False, repr=False)  # if a planner has chosen that
    seating: Seating | None = field(default=None, compare=False, repr=False)

    @property
    def seat_name(self) -> str:
        return str(getattr(self.seat, "name", self.seat))

    @property
    def least_seconds(self) -> float:
        """How long it sits, at least. With a frame to rise on, that decides instead of the wait."""
        wait = self.wait if self.rise_frame is None else 0.0
        return max(wait, AT_A_CUT) if self.starts_seated or self.ends_seated else wait

    def caption(self) -> str:
        return "sit" if self.seat is None else f"sit on {self.seat_name}"

    def check(self, path: Path) -> None:
        super().check(path)
        if self.starts_seated and self.frame is not None:
            raise StridepathError(f"The {self} starts seated, so it cannot sit down on a frame. Clear one of the two")
        if self.ends_seated and self.rise_frame is not None:
            raise StridepathError(f"The {self} ends seated, so it cannot rise on a frame. Clear one of the two")
        if self.frame is not None and self.rise_frame is not None and self.rise_frame <= self.frame:
            raise StridepathError(f"The {self} is to rise on frame {self.rise_frame}, before it has sat down")

    def waypoints(self) -> list[Waypoint]:
        if (seating := self.seating) is None:
            return []
        stand = Waypoint(
            seating.stop, frame=seating.arrival, wait=seating.seconds, facing=seating.facing, is_acted=True
        )
        turns = [Waypoint(turn, wait=0.0) for turn in seating.turns]
        return [stand, *turns, *filter(None, [seating.departure])]


def at_seats(cues: Sequence[BaseCue], distance: Array) -> Array:
    """Whether each of these distances along the path is where a seat is taken."""
    stops = [cue.seating.stop for cue in cues if isinstance(cue, Sit) and cue.seating]
    return (np.abs(distance[:, None] - np.array(stops)) < SAME_PLACE).any(axis=1)
