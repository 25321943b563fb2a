"""The conditional autoencoder of the next frame, and how it learns."""

from collections.abc import Callable

import numpy as np

from ...arrays import Array
from ...learn.autodiff import Value, Weights, concatenate, detach, elu, exp, split
from ...learn.layers import Gate, MixtureOfExperts, Module
from ...learn.poses import PoseCode
from ...learn.ppo import MLP
from ...learn.training import Loss
from .reference import ReferenceMotion, find_usable_rows
from .states import FrameState, StateScales, VaeExamples, gait_features

LATENTS = 16
WIDEST_LATENT = 4.0
EXPERTS = 4
WIDTH = 96
ENCODER_WIDTH = 96
FIRST_OUTPUTS = 0.3  # the share of their usual size that the decoder's begin with
# In units of the state, for each unit that the decoder gives.
ACCELERATION = 0.3
SPEEDING = 0.03
DETAIL = 0.2
CONTACT = 0.3
# Each component hangs on a spring, so that the layers need only say where it is pulled. These are learned from here.
COASTING = 0.6  # the share of its change that goes on
STIFFNESS = 0.1  # the share of itself that is taken from that
SURPRISE = 0.3  # units of the state, by which the next usually differs from one that coasts
SURPRISING_MOVE = 0.1
# Scheduled sampling.
ROLLOUT = 8  # frames
BODIES = 32
OWN_FROM = (0.05, 0.25)  # shares of the stage, between which it goes over to its own frames
KL_WEIGHT = 0.01  # for each nat. With less, the latent does the decoder's work, and one drawn by chance makes no gait


def clamp_latents(latents: Array) -> Array:
    return np.minimum(np.maximum(latents, -WIDEST_LATENT), WIDEST_LATENT).astype(np.float32)


class ConditionalVae(Module):
    def __init__(self, code: PoseCode, units: StateScales, labels: int, legs: int) -> None:
        self.code, self.units, self.labels = code, units, labels
        self.features = 2 * len(units.pose) + 3 + legs
        contacts = np.full(legs, CONTACT, np.float32)
        output_units = [ACCELERATION * units.change, SPEEDING * units.move, contacts, DETAIL * units.detail]
        self._sizes, self._output_units = [len(part) for part in output_units], np.concatenate(output_units)
        condition = self.features + labels + 1
        self.encoder = MLP("encoder", (condition + sum(self._sizes[:3]), ENCODER_WIDTH, 2 * LATENTS))
        self.gate = Gate(LATENTS + condition, EXPERTS)
        self.first = MixtureOfExperts("decoder.first", LATENTS + condition, WIDTH, EXPERTS)
        self.second = MixtureOfExperts("decoder.second", LATENTS + WIDTH, WIDTH, EXPERTS)
        self.last = MixtureOfExperts("decoder.last", LATENTS + WIDTH, sum(self._sizes), EXPERTS)
        self.parts = [self.encoder, self.gate, self.first, self.second, self.last]

    def init_weights(self, rng: np.random.Generator) -> dict[str, Array]:
        weights = super().init_weights(rng)
        weights["decoder.last.matrix"] *= FIRST_OUTPUTS
        each = np.ones(len(self.units.pose), np.float32)
        return weights | {"decoder.coasting": COASTING * each, "decoder.stiffness": STIFFNESS * each}

    def encode(self, weights: Weights, state: FrameState, gait_inputs: Array, after: FrameState) -> tuple[Value, Value]:
        """Returns the mean and the log variance of the latent that leads from one state to the next."""
        units = self.units
        seen = concatenate(
            units.features(state),
            gait_inputs,
            (after.pose - state.pose - state.change) / (SURPRISE * units.change),
            (after.move - state.move) / (SURPRISING_MOVE * units.move),
            after.contacts - state.contacts,
        )
        outputs = self.encoder(weights, seen)
        return outputs[:, :LATENTS], outputs[:, LATENTS:]

    def decode(self, weights: Weights, state: FrameState, gait_inputs: Array, latents: Value) -> FrameState:
        """Makes the next state. The latent enters every layer, or the decoder would learn to do without it."""
        seen = concatenate(latents, self.units.features(state), gait_inputs)
        shares = self.gate(weights, seen)
        hidden = elu(self.first(weights, seen, shares))
        hidden = elu(self.second(weights, concatenate(latents, hidden), shares))
        outputs = self.last(weights, concatenate(latents, hidden), shares) * self._output_units
        acceleration, speeding, contacts, detail = split(outputs, self._sizes)
        change = state.change * weights["decoder.coasting"] - state.pose * weights["decoder.stiffness"] + acceleration
        return FrameState(state.pose + change, change, state.move + speeding, contacts + 0.5, detail)

    def make_loss(self, examples: VaeExamples, progress: Callable[[], float]) -> Loss:
        """Makes the loss of short rollouts, by scheduled sampling. `progress` gives the share of the stage done."""
        firsts, gait_inputs = find_usable_rows(examples, ROLLOUT), gait_features(examples.trajectory)

        def loss(weights: Weights, rng: np.random.Generator) -> Value:
            reference = ReferenceMotion(examples, self.code, self.units, rng.choice(firsts, BODIES), rng)
            own_share = np.interp(progress(), OWN_FROM, (0, 1))
            state, total = reference.state, 0.0
            for _ in range(ROLLOUT):
                gaits = gait_inputs[reference.rows]
                reference.advance()
                before = FrameState._make(map(detach, state))
                means, log_variances = self.encode(weights, before, gaits, reference.state)
                deviations = exp(log_variances * 0.5)
                latents = means + deviations * rng.standard_normal(means.shape, np.float32)
                made = self.decode(weights, state, gaits, latents)
                divergence = (means * means + deviations * deviations - log_variances - 1).sum() * (0.5 / BODIES)
                total = total + reference.error(made) + KL_WEIGHT * divergence
                state = made if rng.random() < own_share else reference.state
            return total * (1 / ROLLOUT)

        return loss
