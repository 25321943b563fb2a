"""The conditional autoencoder of the next frame, and how it learns."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...arrays import Array
from ...learn.layers import Dense, Experts
from ...learn.poses import PoseCode
from ...learn.ppo import Perceptron
from ...learn.tape import Value, Weights, concatenate, elu, exp, plain, softmax
from ...learn.training import Loss
from .rehearsal import Rehearsal, usable_rows
from .states import Examples, State, Units, manners_of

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


def bounded(latents: Array) -> Array:
    return np.minimum(np.maximum(latents, -WIDEST_LATENT), WIDEST_LATENT).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Autoencoder:
    code: PoseCode
    units: Units
    labels: int
    legs: int

    @cached_property
    def features(self) -> int:
        return 2 * len(self.units.pose) + 3 + self.legs

    @cached_property
    def _bounds(self) -> Array:
        """Between the parts of the decoder's output."""
        return np.cumsum([0, len(self.units.change), 3, self.legs, len(self.units.detail)])

    @cached_property
    def _encoder(self) -> Perceptron:
        inputs = self.features + self.labels + 1 + int(self._bounds[3])
        return Perceptron("encoder", (inputs, ENCODER_WIDTH, 2 * LATENTS))

    @cached_property
    def _gate(self) -> tuple[Dense, Dense]:
        inputs = LATENTS + self.features + self.labels + 1
        return Dense("gate.hidden", inputs, GATE_WIDTH), Dense("gate.scores", GATE_WIDTH, EXPERTS)

    @cached_property
    def _experts(self) -> tuple[Experts, Experts, Experts]:
        return (
            Experts("decoder.first", LATENTS + self.features + self.labels + 1, WIDTH, EXPERTS),
            Experts("decoder.second", LATENTS + WIDTH, WIDTH, EXPERTS),
            Experts("decoder.last", LATENTS + WIDTH, int(self._bounds[-1]), EXPERTS),
        )

    def initial(self, rng: np.random.Generator) -> dict[str, Array]:
        layers = (self._encoder, *self._gate, *self._experts)
        weights = {name: array for layer in layers for name, array in layer.initial(rng).items()}
        weights["decoder.last.matrix"] *= FIRST_OUTPUTS
        each = np.ones(len(self.units.pose), np.float32)
        return weights | {"decoder.coasting": COASTING * each, "decoder.stiffness": STIFFNESS * each}

    def encoded(self, weights: Weights, state: State, manners: Array, after: State) -> tuple[Value, Value]:
        """The mean and the log variance of the latent that leads from one state to the next."""
        units = self.units
        seen = concatenate(
            units.features(state),
            manners,
            (after.pose - state.pose - state.change) / (SURPRISE * units.change),
            (after.move - state.move) / (SURPRISING_MOVE * units.move),
            after.contacts - state.contacts,
        )
        outputs = self._encoder(weights, seen)
        return outputs[:, :LATENTS], outputs[:, LATENTS:]

    def decoded(self, weights: Weights, state: State, manners: Array, latents: Value) -> State:
        """The next state. The latent enters every layer, or the decoder would learn to do without it."""
        first, second, last = self._experts
        gate_hidden, gate_scores = self._gate
        seen = concatenate(latents, self.units.features(state), manners)
        shares = softmax(gate_scores(weights, elu(gate_hidden(weights, seen))))
        hidden = elu(first(weights, seen, shares))
        hidden = elu(second(weights, concatenate(latents, hidden), shares))
        outputs = last(weights, concatenate(latents, hidden), shares) * self._output_units
        acceleration, speeding, contacts, detail = (
            outputs[:, low:high] for low, high in zip(self._bounds, self._bounds[1:], strict=False)
        )
        change = state.change * weights["decoder.coasting"] - state.pose * weights["decoder.stiffness"] + acceleration
        return State(state.pose + change, change, state.move + speeding, contacts + 0.5, detail)

    @cached_property
    def _output_units(self) -> Array:
        units, contacts = self.units, np.full(self.legs, CONTACT, np.float32)
        return np.concatenate([ACCELERATION * units.change, SPEEDING * units.move, contacts, DETAIL * units.detail])

    def loss_on(self, examples: Examples, progress: Callable[[], float]) -> Loss:
        """`progress` tells the share of the stage that is done."""
        firsts, manners = usable_rows(examples, ROLLOUT), manners_of(examples.wishes)

        def loss(weights: Weights, rng: np.random.Generator) -> Value:
            rehearsal = Rehearsal(examples, self.code, self.units, rng.choice(firsts, BODIES), rng)
            own_share = np.interp(progress(), OWN_FROM, (0, 1))
            state, total = rehearsal.state, 0.0
            for _ in range(ROLLOUT):
                told = manners[rehearsal.rows]
                rehearsal.advance()
                means, log_variances = self.encoded(weights, State._make(map(plain, state)), told, rehearsal.state)
                deviations = exp(log_variances * 0.5)
                latents = means + deviations * rng.standard_normal(means.shape, np.float32)
                made = self.decoded(weights, state, told, latents)
                divergence = (means * means + deviations * deviations - log_variances - 1).sum() * (0.5 / BODIES)
                total = total + rehearsal.error(made) + KL_WEIGHT * divergence
                state = made if rng.random() < own_share else rehearsal.state
            return total * (1 / ROLLOUT)

        return loss
