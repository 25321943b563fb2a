"""What the director is told to do along a path. Cues that steer the travel are turned into these."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from typing import NamedTuple

import numpy as np

from ..arrays import TINY, Array
from ..clips.frames import Frames
from ..errors import StridepathError
from ..path.path import Path

SAME_PLACE = 0.02  # metres


class FixedTrack(NamedTuple):
    """Where the root must be in the world on each frame of a move."""

    places: Array  # complex metres
    headings: Array
    stride: float  # the share of its length that each step has on it


@dataclass(frozen=True, eq=False)
class FittedMove:
    """Frames on the library's body that were made for one place, as a jump's are."""

    frames: Frames
    gait: int | None  # that leads into them; None for the one that suits their speed
    track: FixedTrack | None = None  # if they go their own way from one place on the path to another

    def measure_advance(self) -> Array:
        """For a move with a track: how far along the guide each frame after the first counts as."""
        assert self.track
        covered = np.cumsum(np.abs(self.frames.step[1:]) + TINY)
        return covered / covered[-1] * self.track.stride * abs(self.frames[1:].track()[0][-1])


@dataclass(frozen=True)
class Waypoint:
    """All that is asked at one place. None is nothing."""

    at: float  # metres along the path
    label: str | None = None  # from here on
    speed: float | None = None  # likewise
    frame: int | None = None  # on which to be here
    wait: float | None = None  # seconds
    facing: float | None = None  # during the wait
    clip: str | None = None  # to perform
    move: FittedMove | None = None  # to play from here
    manner: int | None = None  # the label to play from here on, where a style or a facing chooses another
    pace: tuple[float, float] | None = None  # with a manner: the stride and tempo of a mix, as shares of its own
    stand: int | None = None  # to wait in here, where a style chooses it
    bearing: float | None = None  # of the travel here, from the way that the body is to face
    idle: str | None = None  # the clip to wait in, whatever the gait and the style would choose
    is_acted: bool | None = None  # whether a pass replaces the wait, and makes the turns to the facing and from it

    @property
    def stops(self) -> bool:
        return self.wait is not None or self.facing is not None

    @property
    def performs(self) -> bool:
        return self.clip is not None or self.move is not None

    def __str__(self) -> str:
        return f"cue at {round(self.at, 2):g} m"


def in_order(waypoints: Iterable[Waypoint], path: Path) -> list[Waypoint]:
    """One waypoint for each place that has any, and always one at each end."""
    ordered = [Waypoint(0.0)]
    for waypoint in sorted([*waypoints, Waypoint(path.length)], key=lambda waypoint: waypoint.at):
        at = path.length if waypoint.at > path.length - SAME_PLACE else max(waypoint.at, 0)
        if at - ordered[-1].at < min(SAME_PLACE, path.length):
            ordered[-1] = _merge(ordered[-1], waypoint)
        else:
            ordered.append(replace(waypoint, at=at))
    return ordered


def _merge(first: Waypoint, second: Waypoint) -> Waypoint:
    values = {}
    for field in fields(Waypoint)[1:]:
        a, b = getattr(first, field.name), getattr(second, field.name)
        if a is None or b is None or a == b:
            values[field.name] = b if a is None else a
        elif field.name == "wait":
            values[field.name] = max(a, b)
        else:
            raise StridepathError(
                f"Two cues at {first.at:.2f} m disagree on `{field.name}`: {a!r} and {b!r}. Move one of them"
            )
    return Waypoint(first.at, **values)
