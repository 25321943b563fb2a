"""The policy's imitation stage: the encoder says which latent it should choose (DAgger)."""

from typing import NamedTuple

import numpy as np

from ...arrays import Array, concatenate_rows
from ...learn.adamw import AdamW
from ...learn.autodiff import Value, Weights
from ...learn.ppo import OnPolicyBuffer
from ...learn.training import Objective
from ...work import Progress, Work
from .autoencoder import clamp_latents
from .reference import ReferenceMotion, find_usable_rows
from .states import gait_features
from .trained import TrainedVae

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


def make_imitation_objective(trained: TrainedVae, stage: str) -> Objective:
    firsts = find_usable_rows(trained.examples, HORIZON)

    def play(weights: Weights, step: int, rng: np.random.Generator) -> Work[_Demonstrations]:
        own_share = float(np.interp(step / trained.run.stages[stage], OWN_FROM, (0, 1)))
        return _collect_demonstrations(trained, weights, rng.choice(firsts, BODIES), own_share, rng)

    def loss(weights: Weights, rng: np.random.Generator) -> Value:
        observations, latents = rounds.played
        rows = rng.integers(len(latents), size=BATCH)
        errors = trained.policy.act(weights, observations[rows]) - latents[rows]
        return (((errors * errors).sum(axis=1) + SOFTENING) ** 0.5).mean()

    rounds = OnPolicyBuffer(trained.run, trained.policy.name, UPDATES, play)
    return Objective(OPTIMISER, loss, None, rounds.prepare)


def _collect_demonstrations(
    trained: TrainedVae, policy_weights: Weights, firsts: Array, own_share: float, rng: np.random.Generator
) -> Work[_Demonstrations]:
    examples = trained.examples
    reference = ReferenceMotion(examples, trained.code, trained.units, firsts, rng)
    state, demonstrations = reference.state, []
    for frame in range(HORIZON):
        if (frame + 1) % REJOINING == 0:
            reference.rejoin(state, HORIZON - frame)
        trajectory = examples.trajectory.at(reference.rows)
        seen, gaits = trained.observations(state, trajectory, examples.leads[reference.rows]), gait_features(trajectory)
        reference.advance()
        right = clamp_latents(trained.autoencoder.encode(trained.weights, state, gaits, reference.state)[0])
        demonstrations.append(_Demonstrations(seen, right))
        latents = np.where(rng.random((BODIES, 1)) < own_share, trained.policy.act(policy_weights, seen), right)
        latents += LATENT_NOISE * rng.standard_normal(latents.shape, np.float32)
        state = trained.step(state, gaits, latents)
        yield Progress("Playing", frame / HORIZON)
    return concatenate_rows(demonstrations)
