"""Cues that hold through a stretch of the take, and ease in and out just outside it."""

import math
from collections.abc import Callable, Mapping, Sized
from dataclasses import KW_ONLY, dataclass, field
from numbers import Real

import numpy as np

from ..arrays import Array, ease_around
from ..errors import StridepathError, public_class
from ..path.path import Path
from .cues import LAST_FRAME, PAST_THE_END, BaseCue
from .mixes import mix_as_text, parse_mix
from .options import Holds, is_number, option, options_of
from .waypoints import SAME_PLACE

EASE_SECONDS = 0.6


@dataclass(frozen=True)
class SpanCue(BaseCue):
    """A cue that holds through a stretch. With neither `along` nor `frames`, that is the whole take."""

    _: KW_ONLY
    along: tuple[float, float] | None = option(
        None, Holds.METRES_SPAN, "Along", "From and to, in metres along the curve. Two zeros are all of it"
    )
    frames: tuple[int, int] | None = option(
        None, Holds.FRAME_SPAN, "Frames", "The first and last frame, in place of Along", -LAST_FRAME, LAST_FRAME
    )
    # The first and last scene frame that `along` is narrowed to, where it begins or ends at a seat or a stop.
    within: tuple[float, float] = field(default=(-math.inf, math.inf), repr=False)

    def __post_init__(self) -> None:
        """Spans and points become tuples, so that cues can be compared and hashed."""
        for name in ("along", "frames"):
            if isinstance(value := getattr(self, name), list):
                vars(self)[name] = tuple(value)
        for name in self.options_holding(Holds.OBJECT):
            if isinstance(value := getattr(self, name), Sized) and not isinstance(value, str):
                vars(self)[name] = tuple(value)  # type: ignore[arg-type]

    @property
    def extent(self) -> tuple[float, float]:
        return self.along or super().extent

    def options_holding(self, holds: Holds) -> list[str]:
        return [each.name for each in options_of(type(self)) if each.holds is holds]

    def check(self, path: Path) -> None:
        super().check(path)
        if self.along is not None and self.frames is not None:
            raise StridepathError(f"The {self} has both `along` and `frames`. Give one of them")
        if self.along and (self.along[0] > path.length * (1 + PAST_THE_END) + SAME_PLACE or self.along[1] < 0):
            raise StridepathError(f"The {self} is off {path.name}, which runs from 0 to {path.length:.2f} m")

    def span_caption(self) -> str:
        if self.along:
            first, last = (f"{metres:.3g}" for metres in self.along)
            return f", at {first} m" if first == last else f", {first} to {last} m"
        return f", frames {self.frames[0]} to {self.frames[1]}" if self.frames else ""

    def covers(self, frame: Array, distance: Array) -> Array:
        """Whether the span has each of these scene frames, on which the take is this many metres along."""
        if self.along:
            is_along = (distance >= self.along[0] - SAME_PLACE) & (distance <= self.along[1] + SAME_PLACE)
            return is_along & (frame >= self.within[0]) & (frame <= self.within[1])
        if self.frames:
            return (frame >= self.frames[0]) & (frame <= self.frames[1])
        return np.ones(len(frame), bool)

    def weights(self, frame: Array, distance: Array, fps: float) -> Array:
        """A weight for each of these frames, which are evenly spaced: 1 within the span, easing to 0 outside it."""
        return ease_around(self.covers(frame, distance), EASE_SECONDS * fps)


@public_class
@dataclass(frozen=True)
class Style(SpanCue):
    kind = "STYLE"
    title = "Style"
    description = "Move in a style of the library's, such as old or proud"
    icon = "USER"

    style: str | Mapping[str, float] = option(
        "", Holds.STYLE, "Style", "A word from the clips' names or tags, or a mix such as 'old 0.5, sad 0.5'"
    )

    def __hash__(self) -> int:
        return hash(self.caption())

    @property
    def shares(self) -> Mapping[str, float]:
        return parse_mix(self.style) if isinstance(self.style, str) else self.style

    def caption(self) -> str:
        text = self.style if isinstance(self.style, str) else mix_as_text(self.style)
        return (text or "plain") + self.span_caption()


@public_class
@dataclass(frozen=True)
class Face(SpanCue):
    """`facing` may be given an object or a point, which it passes on to `facing_object`."""

    kind = "KEEP_FACING"
    title = "Keep Facing"
    description = "Face a direction or an object while travelling on"
    icon = "HIDE_OFF"

    facing: float = option(0.0, Holds.ANGLE, "Facing", "Direction, counter-clockwise from the X axis")
    facing_object: object = option(None, Holds.OBJECT, "Look At", "Face this object, in place of a direction")
    # The scene fills this in: where the object is on these frames, as complex metres.
    places: Callable[[Array], Array] | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.facing, Real) and self.facing is not None:
            vars(self).update(facing_object=self.facing, facing=0.0)
        super().__post_init__()

    def check(self, path: Path) -> None:
        super().check(path)
        point = self.facing_object
        if isinstance(point, tuple) and not (len(point) in (2, 3) and all(map(is_number, point))):
            raise StridepathError(f"The {self} is to face {point!r}. A point is two or three numbers, in metres")

    def __hash__(self) -> int:
        return hash(self.caption())

    def caption(self) -> str:
        name = getattr(self.facing_object, "name", "a place")
        faced = f"{math.degrees(self.facing):.0f}°" if self.facing_object is None else name
        return f"keep facing {faced}{self.span_caption()}"

    def headings(self, frame: Array, place: Array) -> Array:
        """The angles to be faced on these scene frames, from these complex places."""
        if self.places is None:
            return np.full(len(frame), self.facing)
        return np.angle(self.places(frame) - place)
