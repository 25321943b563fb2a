"""Checks on the numbers that callers pass."""

from numbers import Integral
from typing import Any

import numpy as np

from ..core.errors import StridepathError

LAST_FRAME = 1_000_000  # Blender's own limit is a little over


def whole(value: Any, name: str, low: int = 0, high: int = 2**31 - 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise StridepathError(f"`{name}` must be a whole number from {low:,} to {high:,}, not {value!r}")
    return int(value)


def velocity_of(value: Any) -> complex:
    try:
        x, y = (float(number) for number in value)
    except (TypeError, ValueError):
        x = y = np.nan
    if not abs(complex(x, y)) < 1e6:
        raise StridepathError(f"A velocity is two finite numbers, x and y in metres a second, not {value!r}")
    return complex(x, y)


def first_frame(frame_start: Any) -> int:
    return whole(frame_start, "frame_start", -LAST_FRAME, LAST_FRAME)
