"""What the artist asks for along a path, checked and put in order."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from numbers import Real
from typing import Any

from ..errors import StridepathError
from .path import Path

MAX_SECONDS = 3600  # of one wait, and of the time to a mark
SAME_PLACE = 0.02  # metres


@dataclass(frozen=True)
class Cue:
    """Something that happens `at` metres along the curve.

    label:  the way of moving from here on.
    frame:  be here on this scene frame. Time to spare is spent standing.
    wait:   stop, and stand for this many seconds.
    facing: stop, and face this way (radians, counter-clockwise from world +X) or at this object.
    clip:   perform the clip of this name here.
    speed:  metres a second from here on.
    frames: in place of `at`, the first and last scene frame through which `label` must hold.
    """

    at: float | None = None
    label: str | None = None
    frame: int | None = None
    wait: float | None = None
    facing: Any = None
    clip: str | None = None
    speed: float | None = None
    frames: tuple[int, int] | None = None

    @property
    def stops(self) -> bool:
        return self.wait is not None or self.facing is not None

    def __str__(self) -> str:
        if self.at is None:
            return f"cue for frames {self.frames}"
        return f"cue at {round(self.at, 2) if is_number(self.at) else self.at} m"


def is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def check(cue: Cue, path: Path) -> None:
    def refuse(problem: str) -> StridepathError:
        return StridepathError(f"The {cue} {problem}")

    for name in ("at", "frame", "wait", "facing", "speed"):
        if (value := getattr(cue, name)) is not None and not is_number(value):
            raise refuse(f"has {value!r} for `{name}`, which must be a number")
    for name in ("label", "clip"):
        if not isinstance(getattr(cue, name), str | None):
            raise refuse(f"needs a name for `{name}`")
    if cue.frames is not None:
        pair = isinstance(cue.frames, Sequence) and len(cue.frames) == 2 and all(map(is_number, cue.frames))
        if (
            not pair
            or cue.frames[0] > cue.frames[1]
            or cue.label is None
            or cue != Cue(label=cue.label, frames=cue.frames)
        ):
            raise refuse("needs a first frame, a last frame and a label, and nothing else")
    elif cue.at is None:
        raise StridepathError("A cue needs `at`, in metres along the curve, or `frames`")
    elif not -SAME_PLACE <= cue.at <= path.length * 1.001 + SAME_PLACE:
        raise refuse(f"is off {path.name}, which runs from 0 to {path.length:.2f} m")
    if cue.wait is not None and not 0 <= cue.wait <= MAX_SECONDS:
        raise refuse(f"waits {cue.wait} s; it must be from 0 to {MAX_SECONDS}")
    if cue.speed is not None and cue.speed <= 0:
        raise refuse(f"has a speed of {cue.speed}. To stop, give it a wait")
    if cue.frame is not None and cue.frame != int(cue.frame):
        raise refuse(f"is for frame {cue.frame}, which is not a whole frame")


def in_order(cues: Sequence[Cue], path: Path) -> list[Cue]:
    """One cue for each place that has any, and always one at each end."""
    ordered = [Cue(0.0)]
    for cue in sorted([*cues, Cue(path.length)], key=lambda cue: cue.at or 0):
        at = min(max(cue.at or 0, 0), path.length)
        cue = replace(cue, at=path.length if path.length - at < SAME_PLACE else at)
        if (cue.at or 0) - (ordered[-1].at or 0) < min(SAME_PLACE, path.length):
            ordered[-1] = _merged(ordered[-1], cue)
        else:
            ordered.append(cue)
    return ordered


def _merged(first: Cue, second: Cue) -> Cue:
    values = {}
    for name in (field.name for field in fields(Cue)[1:]):
        a, b = getattr(first, name), getattr(second, name)
        if name == "wait" and a is not None and b is not None:
            a = b = max(a, b)
        if a is not None and b is not None and a != b:
            raise StridepathError(
                f"Two cues at {first.at:.2f} m disagree on `{name}`: {a!r} and {b!r}. Move one of them"
            )
        values[name] = b if a is None else a
    return Cue(first.at, **values)
