"""The distribution of the next pose: a recurrent state sums up the past and the trajectory, and conditions the flow."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...arrays import Array
from ...learn.autodiff import Value, Weights, concatenate, elu, exp, sigmoid
from ...learn.layers import Dense
from ...learn.recurrent import GRU
from ..trajectory_features import feature_scales
from .flow import InverseFlow, NormalisingFlow, log_density

FED_BACK = 24  # components of the last poses that the recurrent state sees
WIDTH = 128
STATE = 96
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


@dataclass(frozen=True, eq=False)
class MoGlowNetwork:
    spreads: Array  # of each component of a pose's code
    labels: int
    legs: int

    @property
    def size(self) -> int:
        return len(self.spreads)

    @cached_property
    def flow(self) -> NormalisingFlow:
        return NormalisingFlow(self.size, CONTEXT)

    @cached_property
    def _layers(self) -> tuple[Dense, GRU, Dense, Dense]:
        inputs = len(self.trajectory_scales) + 2 * min(self.size, FED_BACK) + 3
        return (
            Dense("senses", inputs, WIDTH),
            GRU("memory", WIDTH, STATE),
            Dense("hidden", STATE + WIDTH, WIDTH),
            Dense("out", WIDTH, 4 * self.size + CONTEXT + self.legs),
        )

    @cached_property
    def trajectory_scales(self) -> Array:
        return feature_scales(self.labels)

    @cached_property
    def _units(self) -> Array:
        """Each component's scale: between its own spread, which would make too much of the least, and the widest's."""
        return np.sqrt(self.spreads * self.spreads[0])

    @cached_property
    def _log_widths(self) -> Array:
        """The logarithm of each component's width before any training."""
        return np.log(self.spreads / 2 + GRAIN)

    def init_weights(self, rng: np.random.Generator) -> dict[str, Array]:
        weights = {
            name: array for layer in (*self._layers, self.flow) for name, array in layer.init_weights(rng).items()
        }
        weights["out.matrix"] *= FIRST_GAIN
        return weights

    def predict(self, weights: Weights, trajectory: Array, past: PoseHistory, state: Array) -> PoseDistribution:
        """Predicts each next pose's distribution. Its centre carries on a share of the last pose and of its change."""
        embedding, memory, hidden, out = self._layers
        units = self._units[:FED_BACK]
        codes, changes = past.codes[..., :FED_BACK] / units, CHANGE_GAIN * past.changes[..., :FED_BACK] / units
        embedded = elu(
            embedding(
                weights, concatenate(trajectory / self.trajectory_scales, codes, changes, past.seen, past.noise_level)
            )
        )
        states = memory(weights, embedded, state)
        outputs = out(weights, elu(hidden(weights, concatenate(states, embedded))))
        own, holding, coasting, widening = (outputs[..., n * self.size : (n + 1) * self.size] for n in range(4))
        own = own * self.spreads
        held = sigmoid(holding) * past.seen[..., :1]
        centres = own + held * (past.codes - own) + sigmoid(coasting) * past.changes
        context, contacts = outputs[..., 4 * self.size : -self.legs], outputs[..., -self.legs :]
        return PoseDistribution(centres, widening + self._log_widths, context, contacts, states)

    def to_noise(self, weights: Weights, codes: Array, expected: PoseDistribution) -> tuple[Value, Value]:
        """Maps poses to the noise that they would be drawn from, with the logarithm of the whole map's determinant."""
        standard = (codes - expected.centres) * exp(-1 * expected.log_widths)
        noise, log_determinant = self.flow.forward(weights, standard, expected.context)
        return noise, log_determinant - expected.log_widths.sum(axis=-1)

    def from_noise(self, inverse: InverseFlow, noise: Array, expected: PoseDistribution) -> Array:
        """Maps (n, size) rows of noise to poses, given one frame's distribution."""
        return expected.centres[0] + np.exp(expected.log_widths[0]) * inverse(noise, expected.context[0])

    def surprise(self, weights: Weights, codes: Array, expected: PoseDistribution) -> Value:
        """Minus the exact log likelihood of each pose, for each component, with lengths in grains."""
        noise, log_determinant = self.to_noise(weights, codes, expected)
        return (log_density(noise) + log_determinant) * (-1 / self.size) - float(np.log(GRAIN))
