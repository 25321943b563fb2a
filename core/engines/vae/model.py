"""The decoder and its policy as a model."""

from ...arrays import Array
from ...clips.frames import Frames
from ...clips.stepping import stepping
from ...work import Work
from ..contract import WanderingModel
from ..goals import Stand, Turn
from ..piloted import Driven
from ..segment import MADE, History, Segment
from ..varied import VariedModel
from ..wishes import Wishes
from .pilot import LatentPilot
from .trained import Trained
from .wandering import wandered


class LatentModel(VariedModel[Trained], WanderingModel):
    def pilot(self, recent: Frames, wishes: Wishes, rank: int = 0) -> LatentPilot:
        return LatentPilot(self.trained, recent, wishes, self.variety, self.rng_after(recent))

    def wandering(self, gait: int, seconds: float, radius: float) -> Work[Frames]:
        self.trained.check_knows(gait)
        first = self.under_way(gait, self.library.gaits[gait].speed, self.seed)
        return wandered(Driven(self, first), gait, seconds, radius)

    def _example(self, wishes: Wishes, rank: int) -> tuple[Array, Array]:
        state = self.trained.examples.states.pick(self.trained.most_alike(wishes)[rank : rank + 1])
        return state.code, state.contacts

    def _stay(self, history: History, goal: Turn | Stand) -> Work[Segment]:
        """The steps of a turn on the spot are so small that the decoder would swivel instead."""
        if isinstance(goal, Stand):
            return (yield from super()._stay(history, goal))
        frames = stepping(self.library.body, history.frames[-1:].motionless(), 0j, goal.angle)
        return Segment.on_the_spot(f"{MADE}turn on the spot", history, frames)
