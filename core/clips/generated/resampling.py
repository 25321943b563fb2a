"""Brings a generator's frames to the library's rate, bridging any that hold no numbers."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Array, look_up, neighbours, runs, unit
from ...errors import StridepathError
from ...motion import quat
from ...motion.bvh import MAX_VALUE
from ..frames import RATE

LONGEST_GAP = 0.5  # seconds


@dataclass(frozen=True, eq=False)
class Resampler:
    good: Array  # the file's frames that can be used
    fps: float

    def fill_gaps(self, values: Array) -> Array:
        """A row for every frame from the first good one to the last, given a row for each good frame."""
        return look_up(np.arange(self.good[0], self.good[-1] + 1), self.good, values)

    def resample(self, values: Array) -> Array:
        """Gapless rows at RATE. Straight lines between 20 frames a second would show, so this is Catmull-Rom."""
        at = np.arange(0, len(values) - 1 + 1e-6, self.fps / RATE)
        low, high, share = neighbours(at, len(values))
        share = share.reshape(-1, *(1,) * (values.ndim - 1))
        slopes = np.gradient(values, axis=0)
        change = values[high] - values[low]
        bulge = (1 - share) * (slopes[low] - change) - share * (slopes[high] - change)
        return values[low] + share * (change + (1 - share) * bulge)

    def resample_points(self, values: Array) -> Array:
        return self.resample(self.fill_gaps(values))

    def resample_rotations(self, values: Array) -> Array:
        return unit(self.resample_points(quat.unroll(values)))


def find_usable_frames(arrays: list[Array], zero_is_a_pose: bool) -> Array:
    """Per frame: whether its numbers are finite and of a sane size, and are not the zeros that pad the first array."""
    largest = np.array([np.abs(array, dtype=float).reshape(len(array), -1).max(axis=1) for array in arrays])
    return (largest <= MAX_VALUE).all(axis=0) & (zero_is_a_pose | (largest[0] > 0))


def make_resampler(name: str, usable: Array, fps: float, messages: list[str]) -> Resampler:
    good = np.flatnonzero(usable)
    if len(good) < 2 or (good[-1] - good[0]) * RATE / fps < 1:
        what = "a single pose, not motion. Use a longer clip" if usable.all() else "no usable numbers. Make it again"
        raise StridepathError(f"{name} holds {what}")
    gaps = [(first, last) for first, last in runs(~usable) if first > 0 and last < len(usable)]
    for first, last in gaps:
        if last - first > LONGEST_GAP * fps:
            raise StridepathError(
                f"{name} has no usable numbers on frames {first} to {last - 1}, which is too long to bridge. "
                "Save the parts before and after as two clips"
            )
    if missing := len(usable) - len(good):
        messages.append(f"{name}: {missing} of {len(usable)} frames were empty or NaN, and were bridged or left off")
    return Resampler(good, fps)
