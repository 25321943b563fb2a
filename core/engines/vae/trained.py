"""The decoder and the policy that chooses its latents, with the examples that they begin from."""

from dataclasses import fields
from functools import cached_property

import numpy as np

from ...arrays import Array, dot
from ...learn.ppo import Policy
from ...learn.run import TrainingRun
from ...library.library import MotionLibrary
from ..trained import TrainedNetwork
from ..trajectory_features import GAIT_OFFSETS, SPANS, TrajectoryFeatures
from .autoencoder import LATENTS, ConditionalVae, clamp_latents
from .states import FrameState, StateScales, VaeExamples

UNITS = "units."  # among a run's tables
POLICY_WIDTHS = (128, 128)
LAG_UNIT = 0.2  # units of the state, by which the root's speeds are usually not the desired ones


def make_policy(autoencoder: ConditionalVae) -> Policy:
    trajectory_inputs = 3 * SPANS + len(GAIT_OFFSETS) * autoencoder.labels + 2
    return Policy("policy", autoencoder.features + trajectory_inputs + 3, LATENTS, 0, POLICY_WIDTHS)


class TrainedVae(TrainedNetwork):
    def __init__(self, library: MotionLibrary, run: TrainingRun, examples: VaeExamples) -> None:
        super().__init__(library, run)
        self.examples = examples
        self.units = StateScales(*(run.tables[UNITS + field.name] for field in fields(StateScales)))
        self.autoencoder = ConditionalVae(self.code, self.units, len(self.labels), len(library.body.legs))
        self.policy = make_policy(self.autoencoder)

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
        lag = (trajectory.next_moves() - state.move) / (LAG_UNIT * self.units.move)
        return np.concatenate([self.units.features(state), desired, lag], axis=1)

    def step(self, state: FrameState, gait_inputs: Array, latents: Array) -> FrameState:
        made = self.autoencoder.decode(self.weights, state, gait_inputs, clamp_latents(latents))
        return self.examples.clamp(made)
