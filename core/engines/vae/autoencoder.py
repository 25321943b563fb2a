"""The conditional autoencoder of the next frame, and how it learns."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...arrays import Array
from ...learn.autodiff import Value, Weights, concatenate, detach, elu, exp, softmax
from ...learn.layers import Dense, MixtureOfExperts
from ...learn.poses import PoseCode
from ...learn.ppo import MLP
from ...learn.training import Loss
from .reference import ReferenceMotion, usable_rows
from .states import Examples, FrameState, StateScales, gait_features

LATENTS = 16
WIDEST_LATENT = 4.0
EXPERTS = 4
WIDTH = 96
GATE_WIDTH = 32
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


@dataclass(frozen=True, eq=False)
class ConditionalVae:
    code: PoseCode
    units: StateScales
    labels: int
    legs: int

    @cached_property
    def features(self) -> int:
        return 2 * len(self.units.pose) + 3 + self.legs

    @cached_property
    def _bounds(self) -> Array:
        """The columns between the parts of the decoder's output."""
        return np.cumsum([0, len(self.units.change), 3, self.legs, len(self.units.detail)])

    @cached_property
    def _encoder(self) -> MLP:
        inputs = self.features + self.labels + 1 + int(self._bounds[3])
        return MLP("encoder", (inputs, ENCODER_WIDTH, 2 * LATENTS))

    @cached_property
    def _gate(self) -> tuple[Dense, Dense]:
        inputs = LATENTS + self.features + self.labels + 1
        return Dense("gate.hidden", inputs, GATE_WIDTH), Dense("gate.scores", GATE_WIDTH, EXPERTS)

    @cached_property
    def _experts(self) -> tuple[MixtureOfExperts, MixtureOfExperts, MixtureOfExperts]:
        return (
            MixtureOfExperts("decoder.first", LATENTS + self.features + self.labels + 1, WIDTH, EXPERTS),
            MixtureOfExperts("decoder.second", LATENTS + WIDTH, WIDTH, EXPERTS),
            MixtureOfExperts("decoder.last", LATENTS + WIDTH, int(self._bounds[-1]), EXPERTS),
        )

    def init_weights(self, rng: np.random.Generator) -> dict[str, Array]:
        layers = (self._encoder, *self._gate, *self._experts)
        weights = {name: array for layer in layers for name, array in layer.init_weights(rng).items()}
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
        outputs = self._encoder(weights, seen)
        return outputs[:, :LATENTS], outputs[:, LATENTS:]

    def decode(self, weights: Weights, state: FrameState, gait_inputs: Array, latents: Value) -> FrameState:
        """Makes the next state. The latent enters every layer, or the decoder would learn to do without it."""
        first, second, last = self._experts
        gate_hidden, gate_scores = self._gate
        seen = concatenate(latents, self.units.features(state), gait_inputs)
        shares = softmax(gate_scores(weights, elu(gate_hidden(weights, seen))))
        hidden = elu(first(weights, seen, shares))
        hidden = elu(second(weights, concatenate(latents, hidden), shares))
        outputs = last(weights, concatenate(latents, hidden), shares) * self._output_units
        acceleration, speeding, contacts, detail = (
            outputs[:, low:high] for low, high in zip(self._bounds, self._bounds[1:], strict=False)
        )
        change = state.change * weights["decoder.coasting"] - state.pose * weights["decoder.stiffness"] + acceleration
        return FrameState(state.pose + change, change, state.move + speeding, contacts + 0.5, detail)

    @cached_property
    def _output_units(self) -> Array:
        units, contacts = self.units, np.full(self.legs, CONTACT, np.float32)
        return np.concatenate([ACCELERATION * units.change, SPEEDING * units.move, contacts, DETAIL * units.detail])

    def make_loss(self, examples: Examples, progress: Callable[[], float]) -> Loss:
        """Makes the loss of short rollouts, by scheduled sampling. `progress` gives the share of the stage done."""
        firsts, gait_inputs = usable_rows(examples, ROLLOUT), gait_features(examples.trajectory)

        def loss(weights: Weights, rng: np.random.Generator) -> Value:
            reference = ReferenceMotion(examples, self.code, self.units, rng.choice(firsts, BODIES), rng)
            own_share = np.interp(progress(), OWN_FROM, (0, 1))
            state, total = reference.state, 0.0
            for _ in range(ROLLOUT):
                gaits = gait_inputs[reference.rows]
                reference.advance()
                means, log_variances = self.encode(
                    weights, FrameState._make(map(detach, state)), gaits, reference.state
                )
                deviations = exp(log_variances * 0.5)
                latents = means + deviations * rng.standard_normal(means.shape, np.float32)
                made = self.decode(weights, state, gaits, latents)
                divergence = (means * means + deviations * deviations - log_variances - 1).sum() * (0.5 / BODIES)
                total = total + reference.error(made) + KL_WEIGHT * divergence
                state = made if rng.random() < own_share else reference.state
            return total * (1 / ROLLOUT)

        return loss
