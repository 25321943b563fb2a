"""What the engines share that draw their motion at random: a variety and a seed."""

import zlib
from copy import copy
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..clips.frames import Frames
from ..request.options import Holds, check_options, option
from ..work import Work
from .autoregressive import AutoregressiveModel, L
from .goals import Goal
from .segment import History, Segment


@dataclass(frozen=True)
class VarietySettings:
    variety: float = option(0.5, Holds.NUMBER, "Variety", "How much steps differ: 0 is steady, 1 loose", 0, 1)

    def __post_init__(self) -> None:
        check_options(self, "Tuning")


class StochasticModel(AutoregressiveModel[L]):
    """A model whose rollouts draw noise from `rng_after`, as widely as `variety` says."""

    variety = VarietySettings.variety
    seed = 0

    def with_seed(self, seed: int) -> Self:
        model = copy(self)
        model.seed = seed
        return model

    def with_settings(self, settings: VarietySettings) -> Self:
        model = copy(self)
        model.variety = settings.variety
        return model

    def rng_after(self, recent: Frames) -> np.random.Generator:
        """A generator keyed by the seed and the last pose, so that a body taken up again draws something new."""
        return np.random.default_rng([self.seed, zlib.crc32(recent.rotations[-1].tobytes())])

    def generate(self, history: History | None, goal: Goal) -> Work[Segment]:
        return AutoregressiveModel.generate(self.with_seed(goal.local_seed()), history, goal)
