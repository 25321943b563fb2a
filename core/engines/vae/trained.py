"""The decoder and its policy, ready for one library."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...arrays import Array, dot
from ...learn.poses import PoseCode
from ...library.library import MotionLibrary
from ..rollout import TrainedNetwork
from ..trajectory_features import TrajectoryFeatures
from .autoencoder import clamp_latents
from .policy import LatentSteering
from .states import Examples, FrameState, StateScales

NAME = "vae"


@dataclass(frozen=True, eq=False)
class TrainedVae(TrainedNetwork):
    library: MotionLibrary
    steering: LatentSteering
    weights: Mapping[str, Array]
    labels: Sequence[int]
    examples: Examples  # to begin from
    name: str = NAME

    @property
    def code(self) -> PoseCode:
        return self.steering.autoencoder.code

    @property
    def units(self) -> StateScales:
        return self.steering.autoencoder.units

    @cached_property
    def example_inputs(self) -> Array:
        return self.units.trajectory_inputs(self.examples.trajectory, self.examples.leads)

    def rank_examples(self, trajectory: TrajectoryFeatures, pose: Array | None = None) -> Array:
        """Ranks the examples by their likeness to this trajectory, and to this pose."""
        apart = self.example_inputs - self.units.trajectory_inputs(trajectory, 0.0)
        costs = dot(apart, apart)
        if pose is not None:
            apart = (self.examples.states.pose - pose) / self.units.pose
            costs += dot(apart, apart)
        return np.argsort(costs, kind="stable")

    def observations(self, state: FrameState, trajectory: TrajectoryFeatures, leads: Array | float) -> Array:
        desired = self.units.trajectory_inputs(trajectory, leads)
        return self.steering.observations(state, desired, trajectory.next_moves())

    def step(self, state: FrameState, gait_inputs: Array, latents: Array) -> FrameState:
        made = self.steering.autoencoder.decode(self.weights, state, gait_inputs, clamp_latents(latents))
        return self.examples.clamp(made)
