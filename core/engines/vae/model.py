"""The decoder and its policy as a model."""

from ...arrays import Array
from ...clips.frames import Frames
from ...clips.spot_steps import step_on_the_spot
from ...work import Work
from ..autoregressive import RolloutController
from ..contract import WanderingModel
from ..goals import Stand, Turn
from ..segment import MADE, History, Segment
from ..stochastic import StochasticModel
from ..trajectory_features import TrajectoryFeatures
from .rollout import VaeRollout
from .trained import TrainedVae
from .wandering import wander


class VaeModel(StochasticModel[TrainedVae], WanderingModel):
    def start_rollout(self, recent: Frames, trajectory: TrajectoryFeatures, rank: int = 0) -> VaeRollout:
        return VaeRollout(self.trained, recent, trajectory, self.variety, self.rng_after(recent))

    def wander(self, gait: int, seconds: float, radius: float) -> Work[Frames]:
        self.trained.check_knows(gait)
        first = self.make_first_frame(gait, self.library.gaits[gait].speed, self.seed)
        return wander(RolloutController(self, first), gait, seconds, radius)

    def _example(self, trajectory: TrajectoryFeatures, rank: int) -> tuple[Array, Array]:
        state = self.trained.examples.states.pick(self.trained.rank_examples(trajectory)[rank : rank + 1])
        return state.code, state.contacts

    def _stay(self, history: History, goal: Turn | Stand) -> Work[Segment]:
        """Stands by the decoder, but turns procedurally: such steps are so small that the decoder would swivel."""
        if isinstance(goal, Stand):
            return (yield from super()._stay(history, goal))
        frames = step_on_the_spot(self.library.body, history.frames[-1:].remove_root_motion(), 0j, goal.angle)
        return Segment.on_the_spot(f"{MADE}turn on the spot", history, frames)
