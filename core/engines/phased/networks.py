"""Three layers of blended experts. The phase says how they are blended: along a spline, or through a gate."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...arrays import Array
from ...learn.autodiff import Value, Weights, elu, softmax
from ...learn.layers import Dense, MixtureOfExperts

WIDTH = 128
EXPERTS = 4
GATE_WIDTH = 32
HARMONICS = np.arange(1, 4, dtype=np.float32)  # of each phase, that the experts are given too
FIRST_OUTPUTS = 0.1  # the share of their usual size that outputs begin with
# Each row gives the weights of four control points in a row, for a power of the way between the middle two.
CATMULL_ROM = np.array([[0, 2, 0, 0], [-1, 0, 1, 0], [2, -5, 4, -1], [-1, 3, -3, 1]], np.float32) / 2


@dataclass(frozen=True)
class ExpertNetwork(ABC):
    inputs: int  # besides the phases
    channels: int
    outputs: int

    @cached_property
    def _layers(self) -> tuple[MixtureOfExperts, MixtureOfExperts, MixtureOfExperts]:
        return (
            MixtureOfExperts("first", self.inputs + 2 * len(HARMONICS) * self.channels, WIDTH, EXPERTS),
            MixtureOfExperts("second", WIDTH, WIDTH, EXPERTS),
            MixtureOfExperts("last", WIDTH, self.outputs, EXPERTS),
        )

    def init_weights(self, rng: np.random.Generator) -> dict[str, Array]:
        return {name: array for layer in self._layers for name, array in layer.init_weights(rng).items()}

    def __call__(self, weights: Weights, inputs: Array, angles: Array, amplitudes: Array) -> Value:
        """Runs the network. The inputs and the phases' angles and amplitudes each have a row for each sample."""
        turns = HARMONICS[:, None] * angles[:, None]
        waves = np.concatenate([np.cos(turns), np.sin(turns)], axis=2) * np.tile(amplitudes, 2)[:, None]
        shares = self._shares(weights, angles, waves[:, 0])
        first, second, last = self._layers
        hidden = elu(first(weights, np.concatenate([inputs, waves.reshape(len(inputs), -1)], axis=1), shares))
        return last(weights, elu(second(weights, hidden, shares)), shares) * FIRST_OUTPUTS

    @abstractmethod
    def _shares(self, weights: Weights, angles: Array, vectors: Array) -> Value:
        """The (samples, EXPERTS) blend weights. `vectors` has each channel's cosine and sine, times its amplitude."""


class PhaseFunctionedNetwork(ExpertNetwork):
    """The experts are the control points of a cyclic Catmull-Rom spline, which is read at the one phase."""

    def _shares(self, weights: Weights, angles: Array, vectors: Array) -> Value:
        whole, part = np.divmod(angles * (EXPERTS / (2 * np.pi)), 1)
        in_a_row = np.einsum("np,pk->nk", part ** np.arange(4, dtype=np.float32), CATMULL_ROM)
        places = (np.arange(EXPERTS) + 1 - whole.astype(np.int64)) % EXPERTS
        return in_a_row[np.arange(len(angles))[:, None], places]


class GatedNetwork(ExpertNetwork):
    """A small network that sees only the phases chooses the blend."""

    @cached_property
    def _gate(self) -> tuple[Dense, Dense]:
        return Dense("gate.hidden", 2 * self.channels, GATE_WIDTH), Dense("gate.scores", GATE_WIDTH, EXPERTS)

    def init_weights(self, rng: np.random.Generator) -> dict[str, Array]:
        hidden, scores = self._gate
        return super().init_weights(rng) | hidden.init_weights(rng) | scores.init_weights(rng)

    def _shares(self, weights: Weights, angles: Array, vectors: Array) -> Value:
        hidden, scores = self._gate
        return softmax(scores(weights, elu(hidden(weights, vectors))))
