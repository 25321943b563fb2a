"""Layers. Each is a name and its sizes: `init_weights` draws its weights, and a call is given the whole network's."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from .autodiff import Value, Weights, blend, convolve, matmul


def _draw_weights(rng: np.random.Generator, inputs: int, shape: tuple[int, ...]) -> Array:
    """Draws weights with which a layer's outputs vary about as much as its inputs do."""
    return (rng.standard_normal(shape) / np.sqrt(inputs)).astype(np.float32)


@dataclass(frozen=True)
class Dense:
    name: str
    inputs: int
    outputs: int

    def init_weights(self, rng: np.random.Generator) -> dict[str, Array]:
        matrix = _draw_weights(rng, self.inputs, (self.inputs, self.outputs))
        return {f"{self.name}.matrix": matrix, f"{self.name}.bias": np.zeros(self.outputs, np.float32)}

    def __call__(self, weights: Weights, values: Value) -> Value:
        return matmul(values, weights[f"{self.name}.matrix"]) + weights[f"{self.name}.bias"]


@dataclass(frozen=True)
class MixtureOfExperts:
    """Dense layers whose weights are blended, by other shares for each sample.

    Blending their outputs comes to the same, and takes one product for the whole batch.
    """

    name: str
    inputs: int
    outputs: int
    count: int

    @property
    def _side_by_side(self) -> Dense:
        return Dense(self.name, self.inputs, self.count * self.outputs)

    def init_weights(self, rng: np.random.Generator) -> dict[str, Array]:
        return self._side_by_side.init_weights(rng)

    def __call__(self, weights: Weights, values: Value, shares: Value) -> Value:
        """Applies the layer to (n, inputs) values, blending the experts by (n, count) shares."""
        return blend(self._side_by_side(weights, values).reshape(-1, self.count, self.outputs), shares)


@dataclass(frozen=True)
class Convolution:
    """A convolution along time, of (n, times, inputs) signals."""

    name: str
    inputs: int
    outputs: int
    taps: int

    def init_weights(self, rng: np.random.Generator) -> dict[str, Array]:
        kernel = _draw_weights(rng, self.taps * self.inputs, (self.taps, self.inputs, self.outputs))
        return {f"{self.name}.kernel": kernel, f"{self.name}.bias": np.zeros(self.outputs, np.float32)}

    def __call__(self, weights: Weights, signals: Value) -> Value:
        return convolve(signals, weights[f"{self.name}.kernel"]) + weights[f"{self.name}.bias"]
