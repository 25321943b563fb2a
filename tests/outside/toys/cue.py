"""A cue that stops for a while."""

from dataclasses import dataclass

from .cues import PlacedCue
from .options import Holds, option
from .waypoints import Waypoint


@dataclass(frozen=True)
class Dawdle(PlacedCue):
    kind = "DAWDLE"
    title = "Dawdle"
    description = "Stand about for a number of breaths"

    breaths: int = option(1, Holds.WHOLE, "Breaths", "Each takes a second and a half", 1, 9)

    def waypoints(self):
        return [Waypoint(self.at, wait=1.5 * self.breaths)]
