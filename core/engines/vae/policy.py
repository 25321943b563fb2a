"""The policy that chooses each latent, and its imitation stage: the encoder says what it should choose (DAgger)."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...arrays import Array
from ...learn.adamw import AdamW
from ...learn.autodiff import Value, Weights
from ...learn.ppo import OnPolicyBuffer, Policy
from ...learn.run import TrainingRun
from ...learn.training import Objective
from ...work import Progress, Work
from ..trajectory_features import GAIT_OFFSETS, SPANS
from .autoencoder import LATENTS, ConditionalVae, clamp_latents
from .reference import ReferenceMotion, usable_rows
from .states import Examples, FrameState, gait_features

WIDTHS = (128, 128)
LAG_UNIT = 0.2  # units of the state, by which the root's speeds are usually not the desired ones
# A round.
BODIES = 192
HORIZON = 32  # frames
REJOINING = 4  # frames after which a body is matched with its example again
LATENT_NOISE = 0.25
UPDATES = 64
BATCH = 256
OPTIMISER = AdamW(4e-3)
OWN_FROM = (0.03, 0.3)  # shares of the stage, between which the policy takes over the playing from the encoder
SOFTENING = 0.1  # of a squared error, so that its root has a slope at zero


class _Demonstrations(NamedTuple):
    observations: Array
    latents: Array  # the encoder's

    def loss(self, policy: Policy, weights: Weights, rng: np.random.Generator) -> Value:
        rows = rng.integers(len(self.latents), size=BATCH)
        errors = policy.act(weights, self.observations[rows]) - self.latents[rows]
        return (((errors * errors).sum(axis=1) + SOFTENING) ** 0.5).mean()


@dataclass(frozen=True, eq=False)
class LatentSteering:
    autoencoder: ConditionalVae

    @cached_property
    def policy(self) -> Policy:
        inputs = 3 * SPANS + len(GAIT_OFFSETS) * self.autoencoder.labels + 2
        return Policy("policy", self.autoencoder.features + inputs + 3, LATENTS, widths=WIDTHS)

    def observations(self, state: FrameState, desired: Array, next_moves: Array) -> Array:
        units = self.autoencoder.units
        lag = (next_moves - state.move) / (LAG_UNIT * units.move)
        return np.concatenate([units.features(state), desired, lag], axis=1)

    def make_objective(self, run: TrainingRun, stage: str, examples: Examples) -> Objective:
        firsts = usable_rows(examples, HORIZON)

        def play(weights: Weights, step: int, rng: np.random.Generator) -> Work[_Demonstrations]:
            own_share = float(np.interp(step / run.stages[stage], OWN_FROM, (0, 1)))
            return self._collect_demonstrations(
                {**run.weights, **weights}, examples, rng.choice(firsts, BODIES), own_share, rng
            )

        rounds = OnPolicyBuffer(run, self.policy.name, UPDATES, play)
        return Objective(
            OPTIMISER, lambda weights, rng: rounds.played.loss(self.policy, weights, rng), None, rounds.prepare
        )

    def _collect_demonstrations(
        self, weights: Weights, examples: Examples, firsts: Array, own_share: float, rng: np.random.Generator
    ) -> Work[_Demonstrations]:
        autoencoder = self.autoencoder
        reference = ReferenceMotion(examples, autoencoder.code, autoencoder.units, firsts, rng)
        state, demonstrations = reference.state, []
        for frame in range(HORIZON):
            if (frame + 1) % REJOINING == 0:
                reference.rejoin(state, HORIZON - frame)
            trajectory = examples.trajectory.at(reference.rows)
            desired = autoencoder.units.trajectory_inputs(trajectory, examples.leads[reference.rows])
            seen, gait_inputs = self.observations(state, desired, trajectory.next_moves()), gait_features(trajectory)
            reference.advance()
            right = clamp_latents(autoencoder.encode(weights, state, gait_inputs, reference.state)[0])
            demonstrations.append((seen, right))
            latents = np.where(rng.random((BODIES, 1)) < own_share, self.policy.act(weights, seen), right)
            latents += LATENT_NOISE * rng.standard_normal(latents.shape, np.float32)
            state = examples.clamp(autoencoder.decode(weights, state, gait_inputs, clamp_latents(latents)))
            yield Progress("Playing", frame / HORIZON)
        return _Demonstrations._make(np.concatenate(column) for column in zip(*demonstrations, strict=True))
