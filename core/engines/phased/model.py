"""A phased network as a model."""

from ...arrays import Array
from ...clips.frames import Frames
from ..pilot import Pilot
from ..piloted import PilotedModel
from ..wishes import Wishes
from .pilot import PhasedPilot, Trained


class PhasedModel(PilotedModel[Trained]):
    def pilot(self, recent: Frames, wishes: Wishes, rank: int = 0) -> Pilot:
        return PhasedPilot(self.trained, recent, wishes, rank)

    def _example(self, wishes: Wishes, rank: int) -> tuple[Array, Array]:
        chosen = self.trained.most_alike(wishes)[rank : rank + 1]
        return self.trained.examples.codes[chosen], self.trained.examples.contacts[chosen]
