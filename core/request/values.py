"""Checks on the values that callers pass."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import TypeVar

import numpy as np

from ..errors import StridepathError
from .cues import LAST_FRAME
from .options import Holds, Option, is_number, options_of

T = TypeVar("T")
FASTEST = 1e6  # m/s


def check_whole(value: object, name: str, low: int = 0, high: int = 2**31 - 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise StridepathError(f"`{name}` must be a whole number from {low:,} to {high:,}, not {value!r}")
    return int(value)


def check_number(value: object, name: str, low: float, high: float) -> float:
    if not (is_number(value) and low <= value <= high):
        raise StridepathError(f"`{name}` must be a number from {low:,.7g} to {high:,.7g}, not {value!r}")
    return float(value)


def check_frame(value: object, name: str = "frame_start") -> int:
    return check_whole(value, name, -LAST_FRAME, LAST_FRAME)


def check_switch(value: object, name: str) -> bool:
    if not isinstance(value, Integral | np.bool_) or value not in (0, 1):
        raise StridepathError(f"`{name}` must be True or False, not {value!r}")
    return bool(value)


def check_instance(value: object, name: str, kind: type[T], described: str) -> T:
    if not isinstance(value, kind):
        raise StridepathError(f"`{name}` must be {described}, not {value!r}")
    return value


def check_text(value: object, name: str) -> str:
    return check_instance(value, name, str, "text")


def check_label(value: object) -> str | None:
    return None if value is None else check_instance(value, "label", str, "a name such as 'walk'")


def as_list(given: object) -> list:
    """One value stands for a list of one, and None for an empty list."""
    if given is None:
        return []
    if isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping):
        return list(given)
    return [given]


def check_pair(value: object, name: str, described: str) -> tuple[object, object]:
    members = as_list(value)
    if len(members) != 2:
        raise StridepathError(f"`{name}` must be {described}, not {value!r}")
    return members[0], members[1]


def check_velocity(value: object) -> complex:
    members = as_list(value)
    if len(members) != 2 or not all(is_number(member) and abs(member) < FASTEST for member in members):
        raise StridepathError(f"A velocity is two finite numbers, x and y in metres a second, not {value!r}")
    return complex(*members)


def check_settings(settings: object, but: str = "") -> None:
    """Checks the options of a frozen dataclass, and leaves each as a plain value. One whose default is None may be."""
    for option in options_of(type(settings)):
        value = getattr(settings, option.name)
        if option.name != but and (value is not None or option.default is not None):
            vars(settings)[option.name] = _check_option(option, value)


def _check_option(option: Option, value: object) -> object:
    match option.holds:
        case Holds.SWITCH:
            return check_switch(value, option.name)
        case Holds.WHOLE:
            return check_whole(value, option.name, int(option.low), int(option.high))
        case Holds.NUMBER | Holds.SHARE | Holds.METRES | Holds.SPEED:
            return check_number(value, option.name, option.low, option.high)
        case Holds.LABEL:
            return check_label(value)
        case Holds.FRAME_SPAN:
            ends = check_pair(value, option.name, "a first and a last frame, as in (1, 250)")
            return tuple(check_frame(frame, option.name) for frame in ends)
        case Holds.SHARES:  # which are checked against a library
            return value
    if problem := option.problem(value):
        raise StridepathError(f"`{option.name}` must be {problem}, not {value!r}")
    return value
