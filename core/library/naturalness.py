"""Which frames of a clip or a take are unlike anything in a library."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Array, runs
from .pictures import BACKGROUND, SIZE

BRIDGED = 3  # samples between two unnatural ones that are counted in with them
TOP_SCORE = 3.0  # at the top of the picture
NATURAL_COLOUR = (0.3, 0.8, 0.35)
UNNATURAL_COLOUR = (1, 0.15, 0.1)
LIMIT_COLOUR = 0.8


class Unnatural(NamedTuple):
    """A range of frames, and the worst score in it."""

    start: int
    end: int  # inclusive
    score: float

    def __str__(self) -> str:
        return f"Frame {self.start}" if self.start == self.end else f"Frames {self.start} to {self.end}"


@dataclass(frozen=True, eq=False)
class Naturalness:
    """How natural a clip or a take is, with a sample for each thirtieth of a second."""

    name: str  # of the clip, or of the take's action
    frames: Array  # of a clip's action, or of the scene for a take
    scores: Array  # about 0 for a usual frame, and over 1 for an unnatural one
    bones: Array  # (samples, bones, 2, 3): the ends of the limbs and the spine, in the world, in metres
    hips: Array  # (samples, 3)

    @cached_property
    def spans(self) -> list[slice]:
        """The samples of each unnatural range."""
        found: list[slice] = []
        for first, last in runs(self.scores > 1):
            joins = found and first - found[-1].stop <= BRIDGED
            found.append(slice(found.pop().start if joins else first, last))
        return found

    @cached_property
    def unnatural(self) -> list[Unnatural]:
        """The unnatural ranges in order. Each begins a sample early, since a flick shows only as it is taken back."""
        found = []
        for span in self.spans:
            start, end = self.frames[[max(span.start - 1, 0), span.stop - 1]]
            found.append(Unnatural(round(start), round(end), float(self.scores[span].max())))
        return found

    def picture(self) -> Array:
        """A graph with time rightward. Each column is as tall as its worst score, and a line marks the limit."""
        worst = np.maximum.reduceat(self.scores, np.arange(SIZE) * len(self.scores) // SIZE)
        levels = np.linspace(0, TOP_SCORE, SIZE)[:, None]
        colours = np.where(worst[:, None] > 1, UNNATURAL_COLOUR, NATURAL_COLOUR)
        picture = np.where((levels <= np.maximum(worst, 0))[..., None], colours, BACKGROUND)
        picture[round(SIZE / TOP_SCORE)] = LIMIT_COLOUR
        return picture
