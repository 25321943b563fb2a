"""The ground's heights along a straight line, as a driven character sees them."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array


@dataclass(frozen=True, eq=False)
class GroundProfile:
    """Heights through the root along its travel, at the library's size. The ground is level past the ends."""

    ahead: Array  # metres of strides that are not shortened for the ground; negative behind the root
    heights: Array

    def at(self, ahead: Array) -> Array:
        return np.interp(ahead, self.ahead, self.heights)
