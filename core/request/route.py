"""A timed route: where a character is at each time, and the cues that it takes on the way."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, TypeVar

import numpy as np

from ..arrays import Array, look_up, running_length
from .cues import BaseCue, PlacedCue
from .spans import SpanCue

AnyCue = TypeVar("AnyCue", bound=BaseCue)


@dataclass(frozen=True, eq=False)
class Route:
    """What a planner or a file gives for one character. `take.scheduling.shot_of_route` makes a Shot of it.

    Its cues are ordinary ones, with distances along its own line and frames of the scene. They never change its times:
    a stop counts only where the route stands, and `planners.route_cues` makes it stand there.
    """

    name: str
    times: Array  # seconds, rising
    points: Array  # (n, 3) on the floor
    labels: tuple[str, ...] = ()  # the gait at each time, "" for the usual; or none at all
    cues: tuple[BaseCue, ...] = ()
    stride: float = 1.0  # as a share of the usual at its speed; companions whose strides differ do not march in step
    talks: tuple[tuple[float, float], ...] = ()  # the first and last second of each turn, of one who only stands

    @cached_property
    def distance(self) -> Array:
        """Metres covered by each of its times."""
        return running_length(self.points)

    def at(self, times: Array) -> Array:
        """The points at these times. It stays where it is before its first time and after its last."""
        return look_up(times, self.times, self.points)

    def labels_at(self, times: Array) -> tuple[str, ...]:
        """The gait at each of these times, or none at all if the route names none."""
        rows = np.maximum(np.searchsorted(self.times, times, "right") - 1, 0)
        return tuple(self.labels[row] for row in rows) if self.labels else ()

    def with_cues(self, *cues: BaseCue) -> Self:
        """The route with these cues after its own, which they overrule."""
        return replace(self, cues=(*self.cues, *cues))

    def reroute(self, times: Array, points: Array) -> Self:
        """The route through other points, with its gaits and cues at the same times as before."""
        moved = replace(self, times=times, points=points, labels=self.labels_at(times))
        before = np.interp(times, self.times, self.distance)
        return replace(moved, cues=tuple(carry_cue(cue, before, moved.distance) for cue in self.cues))


@dataclass(frozen=True, eq=False)
class MovingPoint:
    """An aim at a place that is known on some scene frames. It stays put before the first and after the last."""

    frames: Array  # rising, and perhaps fractional
    points: Array  # (n, 3)

    def at(self, frame: Array, near: Array) -> Array:
        return look_up(frame, self.frames, self.points)


def carry_cue(cue: AnyCue, old: Array, new: Array) -> AnyCue:
    """The cue on another line. `old` and `new` are matching distances along its own line and along the other."""
    return move_cue(cue, lambda metres: float(np.interp(metres, old, new)))


def move_cue(cue: AnyCue, moved: Callable[[float], float]) -> AnyCue:
    """The cue with each of its distances replaced by what `moved` gives for it."""
    if isinstance(cue, PlacedCue):
        return replace(cue, at=moved(cue.at))
    if isinstance(cue, SpanCue) and cue.along:
        return replace(cue, along=(moved(cue.along[0]), moved(cue.along[1])))
    return cue
