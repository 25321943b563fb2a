"""What the learned engines share: each makes a body go along a track that is planned for it."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Generic, TypeVar

from ..learn.run import TrainingRun
from ..library.gaits import GaitStats
from ..library.library import MotionLibrary
from ..work import Work
from .goals import Goal, IntoGait, Travel
from .plans import SPEED_SHARES
from .segment import History, Segment
from .stepping import OpeningModel


class TrainedRun(ABC):
    """A run, as far as it has got, read for one library."""

    def __init__(self, library: MotionLibrary, run: TrainingRun) -> None:
        self.library, self.run, self.weights = library, run, run.weights

    @abstractmethod
    def check_knows(self, gait: int) -> None:
        """Raises an error for a gait that it was not trained on."""


T = TypeVar("T", bound=TrainedRun)


class PlannedModel(OpeningModel, Generic[T]):
    makes_own_moves = True

    def __init__(self, trained: T) -> None:
        self.trained, self.library, self.name = trained, trained.library, trained.run.engine

    def widen_gait(self, gait: GaitStats) -> GaitStats:
        return replace(gait, slow=SPEED_SHARES[0] * gait.speed, fast=SPEED_SHARES[1] * gait.speed, can_turn=True)

    def generate(self, history: History | None, goal: Goal) -> Work[Segment]:
        if isinstance(goal, Travel):
            self.trained.check_knows(goal.gait)
            if isinstance(goal.ending, IntoGait):
                self.trained.check_knows(goal.ending.gait)
        return (yield from super().generate(history, goal))
