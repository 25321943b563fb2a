"""Meets goals and controls with poses that are drawn from the flow."""

import numpy as np

from ...arrays import Array
from ...clips.frames import RATE, Frames
from ..stochastic import StochasticModel
from ..trajectory_features import TrajectoryFeatures
from .rollout import FlowRollout, PoseSampler, TrainedFlow

RUN_IN = 2 * RATE  # frames in which the flow falls into a gait, before a take opens
OPENING_FRAMES = 3  # between one opening and the next


class FlowModel(StochasticModel[TrainedFlow]):
    def start_rollout(self, recent: Frames, trajectory: TrajectoryFeatures, rank: int = 0) -> FlowRollout:
        return FlowRollout(self.trained, recent, trajectory, self.variety, self.rng_after(recent))

    def _example(self, trajectory: TrajectoryFeatures, rank: int) -> tuple[Array, Array]:
        """The pose that the flow has got to, some time after it was first given this trajectory."""
        sampler = PoseSampler(self.trained, np.zeros((1, self.trained.network.size), np.float32), trajectory)
        no_noise = np.zeros_like(sampler.codes[0])
        return [sampler.draw(trajectory, no_noise) for _ in range(RUN_IN + OPENING_FRAMES * rank)][-1]
