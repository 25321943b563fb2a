"""The distribution of the next pose: a recurrent state sums up the past and the wishes, and conditions the flow."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...arrays import Array
from ...learn.layers import Dense
from ...learn.recurrent import Recurrent
from ...learn.tape import Value, Weights, concatenate, elu, exp, sigmoid
from ..wishes import GAIT_OFFSETS, SPANS
from .flow import Flow, Inverse, log_density

FED_BACK = 24  # components of the last poses that the recurrent state sees
WIDTH = 128
STATE = 96
CONTEXT = 32  # numbers that each coupling is given
GRAIN = 0.008  # metres of noise in each component of a pose that is learned, which bounds the likelihood
CHANGE_GAIN = 3.0  # on a pose's change in a frame, as an input
WISH_UNITS = np.repeat(np.array([0.7, 0.3, 0.7, 0.2], np.float32), SPANS)
FIRST_GAIN = 0.1  # on the first weights of the last layer


class Past(NamedTuple):
    """What is told of the frames before each of (times, n). Whatever is dropped is zero."""

    codes: Array  # of the last pose
    changes: Array  # from the pose before that
    seen: Array  # (times, n, 2): 1 for a code and for a change that is not dropped
    doubt: Array  # (times, n, 1): how much noise they may have, from 0 to 1

    @staticmethod
    def of(codes: Array, is_seen: Array, doubt: Array | float) -> "Past":
        """From (times + 1, n, size) codes, which begin two frames before the first, and (times + 1, n, 1) flags."""
        seen = np.concatenate([is_seen[1:], is_seen[1:] & is_seen[:-1]], axis=-1, dtype=np.float32)
        doubts = np.full((*seen.shape[:2], 1), doubt, np.float32)
        return Past(codes[1:] * seen[..., :1], (codes[1:] - codes[:-1]) * seen[..., 1:], seen, doubts)


class Expected(NamedTuple):
    """Of each next frame."""

    centres: Value
    log_widths: Value
    context: Value
    contacts: Value  # the log odds that each foot is down
    states: Value


@dataclass(frozen=True, eq=False)
class Network:
    spreads: Array  # of each component of a pose's code
    labels: int
    legs: int

    @property
    def size(self) -> int:
        return len(self.spreads)

    @cached_property
    def flow(self) -> Flow:
        return Flow(self.size, CONTEXT)

    @cached_property
    def _layers(self) -> tuple[Dense, Recurrent, Dense, Dense]:
        inputs = len(self.wish_units) + 2 * min(self.size, FED_BACK) + 3
        return (
            Dense("senses", inputs, WIDTH),
            Recurrent("memory", WIDTH, STATE),
            Dense("hidden", STATE + WIDTH, WIDTH),
            Dense("out", WIDTH, 4 * self.size + CONTEXT + self.legs),
        )

    @cached_property
    def wish_units(self) -> Array:
        return np.r_[WISH_UNITS, np.ones(len(GAIT_OFFSETS) * self.labels + 1, np.float32)]

    @cached_property
    def _units(self) -> Array:
        """Between each component's own spread, which would make too much of the least, and the widest's."""
        return np.sqrt(self.spreads * self.spreads[0])

    @cached_property
    def _log_widths(self) -> Array:
        """To begin with."""
        return np.log(self.spreads / 2 + GRAIN)

    def initial(self, rng: np.random.Generator) -> dict[str, Array]:
        weights = {name: array for layer in (*self._layers, self.flow) for name, array in layer.initial(rng).items()}
        weights["out.matrix"] *= FIRST_GAIN
        return weights

    def expected(self, weights: Weights, wishes: Array, past: Past, state: Array) -> Expected:
        """The centre carries on a share of the last pose and of its change, so the layers need not copy them."""
        senses, memory, hidden, out = self._layers
        units = self._units[:FED_BACK]
        codes, changes = past.codes[..., :FED_BACK] / units, CHANGE_GAIN * past.changes[..., :FED_BACK] / units
        sensed = elu(senses(weights, concatenate(wishes / self.wish_units, codes, changes, past.seen, past.doubt)))
        states = memory(weights, sensed, state)
        outputs = out(weights, elu(hidden(weights, concatenate(states, sensed))))
        own, holding, coasting, widening = (outputs[..., n * self.size : (n + 1) * self.size] for n in range(4))
        own = own * self.spreads
        held = sigmoid(holding) * past.seen[..., :1]
        centres = own + held * (past.codes - own) + sigmoid(coasting) * past.changes
        context, contacts = outputs[..., 4 * self.size : -self.legs], outputs[..., -self.legs :]
        return Expected(centres, widening + self._log_widths, context, contacts, states)

    def noise_of(self, weights: Weights, codes: Array, expected: Expected) -> tuple[Value, Value]:
        """What these poses would be drawn from, and the logarithm of the whole map's determinant."""
        standard = (codes - expected.centres) * exp(-1 * expected.log_widths)
        noise, log_determinant = self.flow.forward(weights, standard, expected.context)
        return noise, log_determinant - expected.log_widths.sum(axis=-1)

    def codes_of(self, inverse: Inverse, noise: Array, expected: Expected) -> Array:
        """Undoes `noise_of` for (n, size) rows, given what is expected of one frame."""
        return expected.centres[0] + np.exp(expected.log_widths[0]) * inverse(noise, expected.context[0])

    def surprise(self, weights: Weights, codes: Array, expected: Expected) -> Value:
        """Minus the exact log likelihood of each pose, for each component, with lengths in grains."""
        noise, log_determinant = self.noise_of(weights, codes, expected)
        return (log_density(noise) + log_determinant) * (-1 / self.size) - float(np.log(GRAIN))
