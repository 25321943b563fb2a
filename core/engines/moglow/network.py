"""The distribution of the next pose: a recurrent state sums up the past and the trajectory, and conditions the flow."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...arrays import Array
from ...learn.autodiff import Value, Weights, concatenate, elu, exp, sigmoid, split
from ...learn.layers import Dense, Module
from ...learn.poses import even_out
from ...learn.recurrent import GRU
from ..trajectory_features import feature_scales
from .flow import FlowStep, InverseStep, log_density

FED_BACK = 24  # components of the last poses that the recurrent state sees
WIDTH = 128
STATE = 96
FLOW_STEPS = 4
CONTEXT = 32  # numbers that each coupling is given
GRAIN = 0.008  # metres of noise in each component of a pose that is learned, which bounds the likelihood
CHANGE_GAIN = 3.0  # on a pose's change in a frame, as an input
FIRST_GAIN = 0.1  # on the first weights of the last layer


class PoseHistory(NamedTuple):
    """What is told of the frames before each of (times, n). Whatever is dropped is zero."""

    codes: Array  # of the last pose
    changes: Array  # from the pose before that
    seen: Array  # (times, n, 2): 1 for a code and for a change that is not dropped
    noise_level: Array  # (times, n, 1): how much noise they may have, from 0 to 1

    @staticmethod
    def of(codes: Array, is_seen: Array, noise_level: Array | float) -> "PoseHistory":
        """Builds it from (times + 1, n, size) codes, which begin two frames early, and (times + 1, n, 1) flags."""
        seen = np.concatenate([is_seen[1:], is_seen[1:] & is_seen[:-1]], axis=-1, dtype=np.float32)
        levels = np.full((*seen.shape[:2], 1), noise_level, np.float32)
        return PoseHistory(codes[1:] * seen[..., :1], (codes[1:] - codes[:-1]) * seen[..., 1:], seen, levels)


class PoseDistribution(NamedTuple):
    """What the network predicts of each next frame, on which the flow is conditioned."""

    centres: Value
    log_widths: Value
    context: Value
    contacts: Value  # the log odds that each foot is down
    states: Value


class MoGlowNetwork(Module):
    def __init__(self, spreads: Array, labels: int, legs: int) -> None:
        """`spreads` has that of each component of a pose's code."""
        self.spreads, self.size, self.trajectory_scales = spreads, len(spreads), feature_scales(labels)
        self._units = even_out(spreads)[:FED_BACK]
        self._log_widths = np.log(spreads / 2 + GRAIN)  # before any training
        self._sizes = [*[self.size] * 4, CONTEXT, legs]  # of the parts of its output
        self.senses = Dense("senses", len(self.trajectory_scales) + 2 * len(self._units) + 3, WIDTH)
        self.memory = GRU("memory", WIDTH, STATE)
        self.hidden = Dense("hidden", STATE + WIDTH, WIDTH)
        self.out = Dense("out", WIDTH, sum(self._sizes))
        self.flow = [FlowStep(f"flow{n}", self.size, CONTEXT) for n in range(FLOW_STEPS)]
        self.parts = [self.senses, self.memory, self.hidden, self.out, *self.flow]

    def init_weights(self, rng: np.random.Generator) -> dict[str, Array]:
        weights = super().init_weights(rng)
        weights["out.matrix"] *= FIRST_GAIN
        return weights

    def predict(self, weights: Weights, trajectory: Array, past: PoseHistory, state: Array) -> PoseDistribution:
        """Predicts each next pose's distribution. Its centre carries on a share of the last pose and of its change."""
        codes = past.codes[..., :FED_BACK] / self._units
        changes = CHANGE_GAIN * past.changes[..., :FED_BACK] / self._units
        inputs = concatenate(trajectory / self.trajectory_scales, codes, changes, past.seen, past.noise_level)
        embedded = elu(self.senses(weights, inputs))
        states = self.memory(weights, embedded, state)
        outputs = self.out(weights, elu(self.hidden(weights, concatenate(states, embedded))))
        own, holding, coasting, widening, context, contacts = split(outputs, self._sizes)
        own = own * self.spreads
        held = sigmoid(holding) * past.seen[..., :1]
        centres = own + held * (past.codes - own) + sigmoid(coasting) * past.changes
        return PoseDistribution(centres, widening + self._log_widths, context, contacts, states)

    def to_noise(self, weights: Weights, codes: Array, expected: PoseDistribution) -> tuple[Value, Value]:
        """Maps poses to the noise that they would be drawn from, with the logarithm of the whole map's determinant."""
        noise, log_determinant = (codes - expected.centres) * exp(-1 * expected.log_widths), 0.0
        for step in self.flow:
            noise, own = step.forward(weights, noise, expected.context)
            log_determinant = own + log_determinant
        return noise, log_determinant - expected.log_widths.sum(axis=-1)

    def from_noise(self, inverses: Sequence[InverseStep], noise: Array, expected: PoseDistribution) -> Array:
        """Maps (n, size) rows of noise to poses, given the inverse of each step and one frame's distribution."""
        for invert in reversed(inverses):
            noise = invert(noise, expected.context[0])
        return expected.centres[0] + np.exp(expected.log_widths[0]) * noise

    def surprise(self, weights: Weights, codes: Array, expected: PoseDistribution) -> Value:
        """Minus the exact log likelihood of each pose, for each component, with lengths in grains."""
        noise, log_determinant = self.to_noise(weights, codes, expected)
        return (log_density(noise) + log_determinant) * (-1 / self.size) - float(np.log(GRAIN))
