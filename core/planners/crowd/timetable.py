"""Every walker of a background crowd on every frame, as one table."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...arrays import Array
from ...errors import StridepathError

NOBODY = -1  # in place of a still
MOST_CELLS = 16_000_000  # Geometry Nodes count them in single precision


class Appearance(NamedTuple):
    """Where one walker is and how it looks, with a row for each frame from its first."""

    first: int
    places: Array
    headings: Array
    stills: Array


class Timetable(NamedTuple):
    """Its arrays are (frames, slots). A slot is used again by someone who enters after another has left it."""

    first: int
    places: Array
    steps: Array  # how far each place moves in a frame
    headings: Array
    stills: Array


def timetable(appearances: Sequence[Appearance]) -> Timetable:
    """Uses as few slots as can be. One stays empty for a frame between two walkers."""
    spans = [(each.first, each.first + len(each.stills) - 1) for each in appearances]
    slots, left = np.zeros(len(spans), np.int64), np.full(len(spans), -np.inf)
    for n in sorted(range(len(spans)), key=lambda n: spans[n]):
        slots[n] = np.argmax(left < spans[n][0] - 1)
        left[slots[n]] = spans[n][1]
    first = min(spans)[0]
    frames, at_once = shape = max(last for _, last in spans) - first + 1, slots.max() + 1
    if frames * at_once > MOST_CELLS:
        raise StridepathError(
            f"A background of {at_once:,} walkers at once over {frames:,} frames is too large: the two may "
            f"multiply to {MOST_CELLS:,}. Make it in several parts"
        )
    places, steps = np.zeros((2, *shape, 3), np.float32)
    headings, stills = np.zeros(shape, np.float32), np.full(shape, NOBODY, np.int32)
    for each, slot in zip(appearances, slots, strict=True):
        cells = slice(each.first - first, each.first - first + len(each.stills)), slot
        places[cells], headings[cells], stills[cells] = each.places, each.headings, each.stills
        steps[cells] = np.gradient(each.places, axis=0) if len(each.places) > 1 else 0
    return Timetable(first, places, steps, headings, stills)
