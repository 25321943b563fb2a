"""What an engine provides that can also make motion where there is no path to follow."""

from abc import abstractmethod
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..library.library import Library
from ..motion.skeleton import Motion
from ..work import Work
from .contract import Model


class Filled(NamedTuple):
    motion: Motion
    contacts: Array


class GenerativeModel(Model):
    name: str
    library: Library

    @abstractmethod
    def filled(self, motion: Motion, known: Array, given: Array, rng: np.random.Generator) -> Work[Filled]:
        """The motion with its gaps made. It is on the library's body, at its rate, and over a floor at zero.

        The first and last frames are known. Of those that are not, only the `given` ones of PIECES are read.
        """
