"""What the learned engines share: each makes a body go along a track that is planned for it."""

from abc import abstractmethod
from dataclasses import replace

from ..library.gaits import GaitStats
from ..work import Work
from .goals import Goal, IntoGait, Travel
from .plans import SPEED_SHARES
from .segment import History, Segment
from .stepping import OpeningModel


class PlannedModel(OpeningModel):
    makes_own_moves = True

    def widen_gait(self, gait: GaitStats) -> GaitStats:
        return replace(gait, slow=SPEED_SHARES[0] * gait.speed, fast=SPEED_SHARES[1] * gait.speed, can_turn=True)

    def generate(self, history: History | None, goal: Goal) -> Work[Segment]:
        if isinstance(goal, Travel):
            self._check_knows(goal.gait)
            if isinstance(goal.ending, IntoGait):
                self._check_knows(goal.ending.gait)
        return (yield from super().generate(history, goal))

    @abstractmethod
    def _check_knows(self, gait: int) -> None:
        """Raises an error for a gait that the model was not trained on."""
