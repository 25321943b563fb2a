"""What an engine provides that can also make motion between poses, and from words."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..clips.frames import Frames
from ..library.library import MotionLibrary
from ..motion.skeleton import Motion
from ..work import Work
from .contract import Model


class InpaintedMotion(NamedTuple):
    motion: Motion
    contacts: Array


class TextCondition(NamedTuple):
    """The words that are to be followed on each frame, and the frames that are known already."""

    frames: Frames
    known: Array
    words: Sequence[Sequence[str]]
    drafted: Array  # from 0 to 1: how far a frame's pose, though not known, is a draft to keep near
    parts: str | None = None  # that are to be made. The rest of the body is given throughout


class GenerativeModel(Model):
    name: str
    library: MotionLibrary

    @abstractmethod
    def inpaint(self, motion: Motion, known: Array, given: Array, rng: np.random.Generator) -> Work[InpaintedMotion]:
        """Fills the gaps of a motion, which is on the library's body, at its rate, and over a floor at zero.

        The first and last frames are known. Of those that are not, only the `given` ones of PIECES are read.
        """

    @abstractmethod
    def generate_from_text(self, wording: TextCondition, rng: np.random.Generator) -> Work[Frames]:
        """Returns the condition's frames on the same track, with those that are not known posed as their words say."""
