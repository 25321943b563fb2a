"""Finds the bends of a path that no clip makes."""

import numpy as np

from ..arrays import runs, smooth, to_xy
from ..library.library import MotionLibrary
from .guide import ROUNDING
from .path import Path

REACH = 1.2  # metres over which a bend is measured, for a body of adult size
SAMPLES = 16  # within that reach
MOST_SAMPLES = 20_000
FITTING = np.radians(12)  # of turn that fitting adds unseen


def find_tight_bends(library: MotionLibrary, gait: int, path: Path, ratio: float = 1.0) -> list[tuple[float, float]]:
    """The stretches, in metres along the path, that turn more within a stride than any clip of the gait does."""
    reach = REACH * library.body.scale
    count = min(int(SAMPLES * path.length / (reach * ratio)), MOST_SAMPLES)
    distance = np.linspace(0, path.length, 2 + count)
    line = smooth(to_xy(path.at(distance)), ROUNDING / REACH * SAMPLES, keep_slope=True)
    course = np.pad(np.unwrap(np.angle(np.gradient(line))), SAMPLES // 2, "edge")
    tight = np.abs(course[SAMPLES:] - course[:-SAMPLES]) > _measure_sharpest_turn(library, gait, reach) + FITTING
    return [(float(distance[first]), float(distance[last - 1])) for first, last in runs(tight)]


def _measure_sharpest_turn(library: MotionLibrary, gait: int, reach: float) -> float:
    frames = np.flatnonzero(library.typical(gait))
    covered = np.cumsum(np.abs(library.frames.step))
    ends = np.minimum(np.searchsorted(covered, covered[frames] + reach), frames + library.frames_left[frames])
    _, headings = library.track
    return float(np.abs(headings[ends] - headings[frames]).max())
