"""A phased network as a model."""

from ...arrays import Array
from ...clips.frames import Frames
from ..autoregressive import AutoregressiveModel
from ..rollout import Rollout
from ..trajectory_features import TrajectoryFeatures
from .rollout import PhasedRollout, TrainedPredictor


class PhasedModel(AutoregressiveModel[TrainedPredictor]):
    def start_rollout(self, recent: Frames, trajectory: TrajectoryFeatures, rank: int = 0) -> Rollout:
        return PhasedRollout(self.trained, recent, trajectory, rank)

    def _example(self, trajectory: TrajectoryFeatures, rank: int) -> tuple[Array, Array]:
        chosen = self.trained.rank_examples(trajectory)[rank : rank + 1]
        return self.trained.examples.codes[chosen], self.trained.examples.contacts[chosen]
