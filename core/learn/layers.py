"""Layers. Each is a name and its sizes: `init_weights` draws its weights, and a call is given the whole network's."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from .autodiff import Value, Weights, blend, convolve, elu, matmul, softmax

GATE_WIDTH = 32


class Module:
    """A layer or a network. One made of others lists them in `parts`, in the order in which their weights are drawn."""

    parts: Sequence["Module"] = ()

    def init_weights(self, rng: np.random.Generator) -> dict[str, Array]:
        return {name: array for part in self.parts for name, array in part.init_weights(rng).items()}


def _draw_weights(rng: np.random.Generator, inputs: int, shape: tuple[int, ...]) -> Array:
    """Draws weights with which a layer's outputs vary about as much as its inputs do."""
    return (rng.standard_normal(shape) / np.sqrt(inputs)).astype(np.float32)


@dataclass(frozen=True)
class Dense(Module):
    name: str
    inputs: int
    outputs: int

    def init_weights(self, rng: np.random.Generator) -> dict[str, Array]:
        matrix = _draw_weights(rng, self.inputs, (self.inputs, self.outputs))
        return {f"{self.name}.matrix": matrix, f"{self.name}.bias": np.zeros(self.outputs, np.float32)}

    def __call__(self, weights: Weights, values: Value) -> Value:
        return matmul(values, weights[f"{self.name}.matrix"]) + weights[f"{self.name}.bias"]


class MixtureOfExperts(Module):
    """Dense layers whose weights are blended, by other shares for each sample.

    Blending their outputs comes to the same, and takes one product for the whole batch.
    """

    def __init__(self, name: str, inputs: int, outputs: int, count: int) -> None:
        self.side_by_side, self.shape = Dense(name, inputs, count * outputs), (count, outputs)
        self.parts = [self.side_by_side]

    def __call__(self, weights: Weights, values: Value, shares: Value) -> Value:
        """Applies the layer to (n, inputs) values, blending the experts by (n, count) shares."""
        return blend(self.side_by_side(weights, values).reshape(-1, *self.shape), shares)


class Gate(Module):
    """A small network that gives each expert's share."""

    def __init__(self, inputs: int, experts: int) -> None:
        self.hidden, self.scores = Dense("gate.hidden", inputs, GATE_WIDTH), Dense("gate.scores", GATE_WIDTH, experts)
        self.parts = [self.hidden, self.scores]

    def __call__(self, weights: Weights, values: Value) -> Value:
        return softmax(self.scores(weights, elu(self.hidden(weights, values))))


@dataclass(frozen=True)
class Convolution(Module):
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
