"""Fields that users set. The sidebar's properties, the command line's options and their checks are made from these."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from enum import Enum, auto
from numbers import Real
from typing import Any, TypeGuard, TypeVar

import numpy as np

from ..errors import StridepathError

T = TypeVar("T")


class Holds(Enum):
    """What kind of value an option holds."""

    NUMBER = auto()
    NUMBERS = auto()
    WHOLE = auto()
    SWITCH = auto()
    METRES = auto()
    SECONDS = auto()
    SPEED = auto()  # metres a second
    ANGLE = auto()  # radians
    TEXT = auto()
    CHOICE = auto()  # one of a few words
    LABEL = auto()  # one of the library's
    CLIP = auto()  # likewise
    OBJECT = auto()  # of the scene, or None
    STYLE = auto()  # words, or a mapping of words to their shares
    METRES_SPAN = auto()  # a first and a last, or None
    FRAME_SPAN = auto()
    FRAME_OR_NONE = auto()
    ACTION = auto()  # of the scene, or its name, or None
    SHARE = auto()  # of a whole
    SHARES = auto()  # of gaits or styles in a crowd: text, names, or a mapping of names to numbers


SPANS = (Holds.METRES_SPAN, Holds.FRAME_SPAN)


@dataclass(frozen=True)
class Option:
    name: str
    default: object
    holds: Holds
    title: str
    description: str
    low: float
    high: float
    choices: tuple[str, ...] = ()
    help: str = ""  # on the command line, where the description does not serve
    metavar: str | None = None
    without: str = ""  # what --no-NAME gives, if there is such an option
    stored_as: str = ""  # the name of its Blender property, if that is another
    sidebar: Mapping[str, object] = field(default_factory=dict, compare=False)  # keywords in which that differs

    @property
    def property_name(self) -> str:
        return self.stored_as or self.name

    @property
    def switch_name(self) -> str:
        """The name of the Blender property that says whether an optional frame is given."""
        return self.name.removesuffix("frame") + "timed"

    def problem(self, value: object) -> str | None:
        """What the value must be, if it is not."""
        if self.holds in (Holds.OBJECT, Holds.ACTION) or (self.holds is Holds.FRAME_OR_NONE and value is None):
            return None
        if self.holds is Holds.SWITCH:
            return None if is_switch(value) else "True or False"
        if self.holds in (Holds.TEXT, Holds.LABEL, Holds.CLIP):
            return None if isinstance(value, str) else "a name"
        if self.holds is Holds.CHOICE:
            return None if isinstance(value, str) and value in self.choices else " or ".join(map(repr, self.choices))
        if self.holds is Holds.STYLE:
            return None if _is_style(value) else "a word, or words with shares of zero or more, as {'old': 0.5}"
        if self.holds in SPANS:
            return None if value is None or self._is_span(value) else "a first and a last, in that order"
        if self.holds is not Holds.NUMBERS:
            return self._number_problem(value)
        if not isinstance(value, Sequence) or not value or any(map(self._number_problem, value)):
            return f"one or more numbers, each from {self.low:g} to {self.high:g}"
        return None

    def _is_span(self, value: object) -> bool:
        if not isinstance(value, Sequence) or len(value) != 2 or any(map(self._number_problem, value)):
            return False
        return bool(value[0] <= value[1])

    def _number_problem(self, value: object) -> str | None:
        if not is_number(value):
            return "a number"
        if self.holds in (Holds.WHOLE, Holds.FRAME_OR_NONE) and value != int(value):
            return "a whole number"
        return None if self.low <= value <= self.high else f"from {self.low:,.7g} to {self.high:,.7g}"


def option(
    default: T, holds: Holds, title: str, description: str, low: float = -1e9, high: float = 1e9, **more: Any
) -> T:
    """Declares a field of a dataclass as an option. `more` are the later fields of `Option`."""
    return field(default=default, metadata={"option": (holds, title, description, low, high), "more": more})


def choice(default: str, choices: tuple[str, ...], title: str, description: str, **more: Any) -> str:
    """A field that holds one of a few words. Files store a word by its place among them, so add new ones at the end."""
    return option(default, Holds.CHOICE, title, description, 0, 0, choices=choices, **more)


def options_of(kind: type) -> list[Option]:
    declared = [each for each in fields(kind) if each.metadata]
    return [Option(each.name, each.default, *each.metadata["option"], **each.metadata["more"]) for each in declared]


def check_options(values: object, owner: str) -> None:
    """`values` is a dataclass with options, and `owner` names it at the start of a sentence."""
    for each in options_of(type(values)):
        value = getattr(values, each.name)
        if problem := each.problem(value):
            raise StridepathError(f"{owner} has {value!r} for `{each.name}`, which must be {problem}")


def is_switch(value: object) -> bool:
    return isinstance(value, Real | np.bool_) and value in (True, False)


def _is_style(value: object) -> bool:
    shares = value if isinstance(value, Mapping) else {value: 1} if isinstance(value, str) else {None: 1}
    return all(isinstance(word, str) and is_number(share) and share >= 0 for word, share in shares.items())


def is_number(value: object) -> TypeGuard[float]:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
