"""Three layers of blended experts. The phase says how they are blended: along a spline, or through a gate."""

from abc import ABC, abstractmethod

import numpy as np

from ...arrays import Array
from ...learn.autodiff import Value, Weights, elu
from ...learn.layers import Gate, MixtureOfExperts, Module

WIDTH = 128
EXPERTS = 4
FIRST_OUTPUTS = 0.1  # the share of their usual size that outputs begin with
# Each row gives the weights of four control points in a row, for a power of the way between the middle two.
CATMULL_ROM = np.array([[0, 2, 0, 0], [-1, 0, 1, 0], [2, -5, 4, -1], [-1, 3, -3, 1]], np.float32) / 2


class ExpertNetwork(Module, ABC):
    def __init__(self, inputs: int, channels: int, outputs: int, harmonics: int) -> None:
        """`inputs` is their number besides the phases, of each of which the experts are given so many harmonics."""
        self.harmonics = np.arange(1, harmonics + 1, dtype=np.float32)
        self.first = MixtureOfExperts("first", inputs + 2 * harmonics * channels, WIDTH, EXPERTS)
        self.second = MixtureOfExperts("second", WIDTH, WIDTH, EXPERTS)
        self.last = MixtureOfExperts("last", WIDTH, outputs, EXPERTS)
        self.parts = [self.first, self.second, self.last]

    def __call__(self, weights: Weights, inputs: Array, angles: Array, amplitudes: Array) -> Value:
        """Runs the network. The inputs and the phases' angles and amplitudes each have a row for each sample."""
        turns = self.harmonics[:, None] * angles[:, None]
        waves = np.concatenate([np.cos(turns), np.sin(turns)], axis=2) * np.tile(amplitudes, 2)[:, None]
        shares = self._shares(weights, angles, waves[:, 0])
        hidden = elu(self.first(weights, np.concatenate([inputs, waves.reshape(len(inputs), -1)], axis=1), shares))
        return self.last(weights, elu(self.second(weights, hidden, shares)), shares) * FIRST_OUTPUTS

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

    def __init__(self, inputs: int, channels: int, outputs: int, harmonics: int) -> None:
        super().__init__(inputs, channels, outputs, harmonics)
        self.gate = Gate(2 * channels, EXPERTS)
        self.parts = [*self.parts, self.gate]

    def _shares(self, weights: Weights, angles: Array, vectors: Array) -> Value:
        return self.gate(weights, vectors)
