"""A walker of a planned route with the cues that it is given, as they are asked for and as they are worked out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import numpy as np

from ..arrays import Array
from ..body.clearance import Clearance
from ..path.ground import Ground
from ..path.path import Path
from ..request.cues import BaseCue, BeOnFrame, ChangeGait, ChangeSpeed, GaitForFrames
from ..request.route import Route
from ..request.shot import Shot
from ..take.performer import Performer
from .reservations import Reservation

PACING = (ChangeGait, ChangeSpeed, BeOnFrame, GaitForFrames)  # which a route's own times and gaits then stand for
REACHED = 0.3  # metres, for an adult, from either end of its way, within which a cue is still a walker's

AnyRoute = TypeVar("AnyRoute", bound=Route)


@dataclass(eq=False)
class CuedWalker(Generic[AnyRoute]):
    """A planned route, with who walks it and what the artist asks of them."""

    route: AnyRoute
    performer: Performer  # of any engine
    cues: Sequence[BaseCue]  # checked
    ground_under: Callable[[Path], Ground]
    aim: Callable[[BaseCue, Path], BaseCue] = lambda cue, _: cue  # fills in what a cue needs of the scene
    along: Array | None = None  # the cues' metres at each of the route's times, if those are not the route's own
    girth: float = 0.0  # metres from its hips to the outside of what it wears, where that is more than its body's
    # What `route_cues.apply_cues` works out, on a copy. That then has only its own cues, and its route has them too.
    shot: Shot | None = None  # its cues along its own line, with no schedule. One who only stands has none
    way: Path | None = None  # that line with its detours
    reservations: Sequence[Reservation] = ()
    notes: list[str] = field(default_factory=list)

    @property
    def width(self) -> float:
        """Metres from its hips that others keep clear of."""
        return max(self.girth, Clearance(self.performer.body).girth)

    @property
    def changes_pace(self) -> bool:
        return bool(self.reservations) or any(isinstance(cue, PACING) for cue in (self.shot.cues if self.shot else ()))

    def points_at(self, times: Array) -> Array:
        """Where it is at these planned times, by way of its detours."""
        route = self.route
        return self.way.at(np.interp(times, route.times, route.distance)) if self.way else route.at(times)
