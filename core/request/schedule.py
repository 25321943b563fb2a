"""When a character is how far along its path. This is what a timed route adds to a curve."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import TINY, Array, interpolate, nearest_index, runs
from ..clips.frames import RATE

RAMP = 0.3  # metres next to a stand, for a body of adult size, in which starts and stops keep their own timing
STILL = 1e-6  # metres from one row to the next


@dataclass(frozen=True, eq=False)
class Schedule:
    """Its arrays have a row for each frame at the library's rate, from the shot's first frame to its last."""

    times: Array  # seconds since the first row
    distance: Array  # metres along the path
    places: Array  # complex: where the planner has the character, which the check compares the take with
    speed: Array  # m/s over the floor
    stands: Array
    shuffles: Array  # the rows of a step or two between two stands, where the route only creeps
    excused: Array  # the rows in which a cue has its own way and timing, as on the way to a seat
    size: float  # the character's, beside an adult's
    stride: float = 1.0  # as a share of the usual stride at its speed

    @property
    def is_still(self) -> bool:
        """Whether the character stays on one spot throughout."""
        return not self.distance[-1]

    def due(self, reached: Array) -> Array:
        """The times at which the character is to pass these distances."""
        moving = ~self.stands | self.stands.all()
        return np.interp(reached, self.distance[moving], self.times[moving])

    def is_excused(self, reached: Array) -> Array:
        """Whether each of these distances lies in a stretch where a cue has its own way and timing."""
        spans = self.distance[np.array(runs(self.excused), np.int64).reshape(-1, 2) - [0, 1]]
        return ((reached[:, None] >= spans[:, 0]) & (reached[:, None] <= spans[:, 1])).any(axis=1)

    def is_under_way(self, reached: Array) -> Array:
        """Whether each of these distances is clear of every stand, its start and stop, and every excused stretch."""
        places = self.distance[[first for first, _ in runs(self.stands)]]
        return (np.abs(reached[:, None] - places) > RAMP * self.size).all(axis=1) & ~self.is_excused(reached)

    def rest_at(self, reached: float) -> float:
        """The time by which a stop at this distance must be over, and from which a start may begin."""
        rows = np.flatnonzero(np.abs(self.distance - reached) <= np.abs(self.distance - reached).min() + TINY)
        if rows[0] == 0:
            return 0.0
        return float(self.times[-1] if rows[-1] == len(self.times) - 1 else self.times[rows].mean())

    def stood(self, seconds: float) -> float:
        """How long the character has been standing at this time. It is zero while it travels."""
        begins = [self.times[first] for first, last in runs(self.stands) if seconds <= self.times[last - 1]]
        return max(float(seconds - begins[0]), 0.0) if begins else 0.0

    def excuse(self, stretches: Sequence[tuple[float, float]]) -> "Schedule":
        """The schedule with each stretch, from a first distance to a last, left to a cue."""
        excused = self.excused.copy()
        for first, last in stretches:
            excused |= (self.distance >= first) & (self.distance <= last)
        return replace(self, excused=excused, shuffles=self.shuffles & ~excused)

    def retime(self, distance: Array) -> "Schedule":
        """The schedule that goes the same way, and is at these distances on its rows."""
        rows = np.minimum(np.searchsorted(self.distance, distance), len(self.times) - 1)
        places, is_still = np.interp(distance, self.distance, self.places), np.diff(distance) < STILL
        stands = np.r_[is_still, False] | np.r_[False, is_still]
        moves = np.abs(np.gradient(places)) * RATE, stands, self.shuffles[rows] & ~stands, self.excused[rows]
        return Schedule(np.arange(len(distance)) / RATE, distance, places, *moves, self.size, self.stride)

    def during(self, first: float, last: float) -> "Schedule":
        """The part between these times, with its own times counted from the first."""
        times = np.linspace(first, last, max(round((last - first) * RATE), 1) + 1)
        at = np.interp(times, self.times, np.arange(len(self.times)))
        rows = nearest_index(at, len(self.times))
        distance, places, speed = (interpolate(values, at) for values in (self.distance, self.places, self.speed))
        stands, shuffles, excused = (values[rows] for values in (self.stands, self.shuffles, self.excused))
        return Schedule(times - first, distance, places, speed, stands, shuffles, excused, self.size, self.stride)
