"""Where a character is on each frame, as far as it has been staged."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ...arrays import Array, Z, look_up, to_xy, to_xyz
from ...body.body import Body
from ...pose.result import Result
from ...take.glances import EYES_OVER_HEAD


@dataclass(frozen=True, eq=False)
class Trail:
    """It has the frames on which the character goes somewhere. Between those and after them it stays put."""

    frames: Array
    feet: Array  # (frames, 3): the floor under the hips
    eyes: Array

    @staticmethod
    def of(body: Body, result: Result, first: int) -> "Trail":
        positions = result.motion.positions
        feet = to_xyz(to_xy(body.hips(positions)), result.floor)
        eyes = positions[:, body.roles.get("head", body.chest)] + EYES_OVER_HEAD * body.scale * Z
        # Rounded, so that whoever goes by it is not solved again for a rounding error.
        return Trail(first + np.arange(len(feet), dtype=np.int64), feet.round(2) + 0.0, eyes.round(2) + 0.0)

    def __getitem__(self, rows: slice) -> Self:
        return type(self)(self.frames[rows], self.feet[rows], self.eyes[rows])

    def __add__(self, later: "Trail") -> "Trail":
        return Trail(np.r_[self.frames, later.frames], np.r_[self.feet, later.feet], np.r_[self.eyes, later.eyes])

    @property
    def last(self) -> int:
        return int(self.frames[-1])

    def locate_feet(self, frames: Array) -> Array:
        return self._look_up(frames, self.feet)

    def locate_eyes(self, frames: Array) -> Array:
        return self._look_up(frames, self.eyes)

    def _look_up(self, frames: Array, points: Array) -> Array:
        """It reads only the rows about these frames, so that a long scene is no slower for each of its beats."""
        first, last = np.searchsorted(self.frames, [frames.min(), frames.max()])
        rows = slice(max(first - 1, 0), last + 1)
        return look_up(frames, self.frames[rows], points[rows])
