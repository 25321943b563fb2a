"""What the engines share that draw their motion at random: a variety, a seed, and waits that never loop."""

import zlib
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ..clips.frames import Frames
from ..request.options import Holds, check_options, option
from ..work import Work
from .contract import Model
from .goals import Goal, Stand, Turn
from .learned import Method
from .piloted import L, PilotedModel
from .segment import History, Segment
from .shifting import Shifting


@dataclass(frozen=True)
class Variety:
    variety: float = option(0.5, Holds.NUMBER, "Variety", "How much steps and waits differ: 0 is steady, 1 loose", 0, 1)

    def __post_init__(self) -> None:
        check_options(self, "Tuning")


class VariedModel(PilotedModel[L]):
    """Its pilots draw with `rng_after`, as widely as `variety` says."""

    variety = Variety.variety
    seed = 0

    def seeded(self, seed: int) -> Self:
        model = copy(self)
        model.seed = seed
        return model

    def varied(self, variety: float) -> Self:
        model = copy(self)
        model.variety = variety
        return model

    def rng_after(self, recent: Frames) -> np.random.Generator:
        """Keyed by the last pose too, so that a body which is taken up again does not draw the same again."""
        return np.random.default_rng([self.seed, zlib.crc32(recent.rotations[-1].tobytes())])

    def shifting(self, stand: Frames) -> Shifting:
        return Shifting(self.library.body, stand, self.variety, self.rng_after(stand))

    def generate(self, history: History | None, goal: Goal) -> Work[Segment]:
        return PilotedModel.generate(self.seeded(goal.local_seed()), history, goal)

    def _stay(self, history: History, goal: Turn | Stand) -> Work[Segment]:
        segment = yield from super()._stay(history, goal)
        if isinstance(goal, Turn):
            return segment
        return replace(segment, frames=self.shifting(segment.frames[-1:]).throughout(segment.frames))


class VariedMethod(Method):
    """One whose models are `VariedModel`s."""

    Settings = Variety

    def tuned(self, model: Model, settings: Any) -> Model:
        assert isinstance(model, VariedModel)
        return model.varied(settings.variety)
