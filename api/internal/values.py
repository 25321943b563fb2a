"""Checks on the values that callers pass."""

import os
from collections.abc import Iterable, Mapping
from numbers import Integral
from pathlib import Path
from typing import TypeVar

import bpy
import numpy as np

from ...core.errors import StridepathError
from ...core.request.cues import LAST_FRAME
from ...core.request.options import is_number

T = TypeVar("T")
FASTEST = 1e6  # m/s


def whole(value: object, name: str, low: int = 0, high: int = 2**31 - 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise StridepathError(f"`{name}` must be a whole number from {low:,} to {high:,}, not {value!r}")
    return int(value)


def number(value: object, name: str, low: float, high: float) -> float:
    if not (is_number(value) and low <= value <= high):
        raise StridepathError(f"`{name}` must be a number from {low:,.7g} to {high:,.7g}, not {value!r}")
    return float(value)


def frame_number(value: object, name: str = "frame_start") -> int:
    return whole(value, name, -LAST_FRAME, LAST_FRAME)


def switch(value: object, name: str) -> bool:
    if not isinstance(value, Integral | np.bool_) or value not in (0, 1):
        raise StridepathError(f"`{name}` must be True or False, not {value!r}")
    return bool(value)


def instance(value: object, name: str, kind: type[T], described: str) -> T:
    if not isinstance(value, kind):
        raise StridepathError(f"`{name}` must be {described}, not {value!r}")
    return value


def text(value: object, name: str) -> str:
    return instance(value, name, str, "text")


def label_or_none(value: object) -> str | None:
    return None if value is None else instance(value, "label", str, "a name such as 'walk'")


def file_path(value: object) -> str:
    path = os.fspath(value) if isinstance(value, os.PathLike) else value
    if not isinstance(path, str):
        raise StridepathError(f"A file is named by a path, not by {value!r}")
    if "\0" in path:
        raise StridepathError(f"The path {path!r} has a null character, which no file's name can")
    return path


def full_path(value: object) -> Path:
    """The absolute path of a file. A leading // is the folder of the .blend, and ~ is the user's home."""
    return Path(os.path.expanduser(bpy.path.abspath(file_path(value)))).absolute()


def listed(given: object) -> list:
    """One value stands for a list of one, and None for an empty list."""
    if given is None:
        return []
    if isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping):
        return list(given)
    return [given]


def pair(value: object, name: str, described: str) -> tuple[object, object]:
    members = listed(value)
    if len(members) != 2:
        raise StridepathError(f"`{name}` must be {described}, not {value!r}")
    return members[0], members[1]


def velocity_of(value: object) -> complex:
    members = listed(value)
    if len(members) != 2 or not all(is_number(member) and abs(member) < FASTEST for member in members):
        raise StridepathError(f"A velocity is two finite numbers, x and y in metres a second, not {value!r}")
    return complex(*members)
