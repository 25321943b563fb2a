"""Remembers what has been worked out for a script, so that playing it again solves only what has changed.

Each value is kept under a digest of all that it was worked out from, so nothing depends on what is remembered.
"""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any, TypeVar

import numpy as np

from ...path.scenery import Scenery
from ...request.aims import Point, Rail, Surface
from ...request.cues import LAST_FRAME
from ...request.route import MovingPoint
from ...work import Work

T = TypeVar("T")
TIMES = {"frame", "frames", "not_before", "rise_frame"}  # the fields of cues and aims that hold scene frames
AIMS = {"aim", "landing", "places"}
TIMELESS_AIMS = Point, Rail, Surface, MovingPoint  # any other may be elsewhere when it is asked on other frames


@dataclass(eq=False)
class Memory:
    """It holds what the last play that came to an end has used, and whatever has been worked out since."""

    values: dict[str, Any] = field(default_factory=dict)
    used: set[str] = field(default_factory=set)

    def recall(self, key: str, work_out: Callable[[], Work[T]]) -> Work[T]:
        self.used.add(key)
        if key not in self.values:
            self.values[key] = yield from work_out()
        return self.values[key]

    def identify(self, *things: object) -> str:
        """A text for these very objects. They are kept with it, so that no others come to have their ids."""
        key = repr([id(thing) for thing in things])
        self.used.add(key)
        self.values[key] = things
        return key

    def forget_unused(self) -> None:
        self.values, self.used = {key: self.values[key] for key in self.used & self.values.keys()}, set()


def digest(*values: object, zero: int = 0) -> str:
    """A digest of plain data, cues and arrays. Scene frames in cues are counted from `zero`."""
    return hashlib.sha256(repr(_describe(values, zero)).encode()).hexdigest()


def _describe(value: Any, zero: int) -> object:
    if value is None or isinstance(value, str | int | float | complex | np.generic):
        return value
    if isinstance(value, np.ndarray):
        return value.shape, hashlib.sha1(value.tobytes()).digest()
    if isinstance(value, Surface | Rail):
        return _describe(np.array(value.points), zero)
    if isinstance(value, Scenery):
        return _describe((value.faces, value.owners, value.things), zero)
    if is_dataclass(value) or hasattr(value, "_fields"):
        names = [each.name for each in fields(value)] if is_dataclass(value) else value._fields
        return type(value).__name__, [_describe_field(name, getattr(value, name), zero) for name in names]
    if isinstance(value, tuple | list):
        return [_describe(each, zero) for each in value]
    if isinstance(value, frozenset | Mapping):
        return sorted(value.items() if isinstance(value, Mapping) else value)
    return value.name  # of an object of the scene


def _describe_field(name: str, value: Any, zero: int) -> object:
    if name in TIMES and isinstance(value, int | tuple | np.ndarray):
        return _describe(np.where(np.array(value) < LAST_FRAME, np.array(value) - zero, LAST_FRAME), zero)
    if name in AIMS and callable(getattr(value, "at", value)) and not isinstance(value, TIMELESS_AIMS):
        return repr(value), zero
    return hash(value) if name == "shape" and value else _describe(value, zero)
