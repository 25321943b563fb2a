"""Glow (Kingma and Dhariwal 2018) on rows of numbers: an invertible map to noise, which depends on a context."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...arrays import Array
from ...learn.autodiff import Value, Weights, concatenate, elu, exp, log, matmul, softplus
from ...learn.layers import Dense

STEPS = 4
HIDDEN = 48  # units in a coupling
SCALE_OFFSET = 2.0  # inside the sigmoid, so that a coupling begins near the identity
DEGREES_OF_FREEDOM = 50  # of the Student's t that the noise follows


@dataclass(frozen=True)
class FlowStep:
    """Activation normalisation, a linear mix that is kept as its LU factors, and an affine coupling."""

    name: str
    size: int
    context: int

    @cached_property
    def _half(self) -> int:
        return self.size // 2

    @cached_property
    def _layers(self) -> tuple[Dense, Dense]:
        hidden = Dense(f"{self.name}.hidden", self._half + self.context, HIDDEN)
        return hidden, Dense(f"{self.name}.out", HIDDEN, 2 * (self.size - self._half))

    def init_weights(self, rng: np.random.Generator) -> dict[str, Array]:
        hidden, out = self._layers
        shapes = {"bias": (self.size,), "log_scale": (self.size,), "factors": (self.size, self.size)}
        zeros = {f"{self.name}.{name}": np.zeros(shape, np.float32) for name, shape in shapes.items()}
        return zeros | hidden.init_weights(rng) | {name: 0 * array for name, array in out.init_weights(rng).items()}

    def forward(self, weights: Weights, values: Value, context: Value) -> tuple[Value, Value]:
        """Maps rows towards noise, and gives the logarithm of the map's determinant at each."""
        log_scale = weights[f"{self.name}.log_scale"]
        mix, log_diagonal = self._mix(weights)
        values = matmul((values + weights[f"{self.name}.bias"]) * exp(log_scale), mix)
        kept, changed = values[..., : self._half], values[..., self._half :]
        shifts, log_scales = self._coupling(weights, kept, context)
        values = concatenate(kept, (changed + shifts) * exp(log_scales))
        return values, log_scales.sum(axis=-1) + (log_scale + log_diagonal).sum()

    def make_inverse(self, weights: Mapping[str, Array]) -> Callable[[Array, Array], Array]:
        """Makes the inverse of `forward`, for (n, size) rows. It runs on every live frame, so it keeps off the tape."""
        half, count, bias = self._half, self.size - self._half, weights[f"{self.name}.bias"]
        hidden, hidden_bias, out, out_bias = (
            weights[f"{layer.name}.{part}"] for layer in self._layers for part in ("matrix", "bias")
        )
        unmixing = np.linalg.inv(self._mix(weights)[0].astype(float)) * np.exp(-weights[f"{self.name}.log_scale"])
        unmixing = unmixing.astype(bias.dtype)

        def invert(values: Array, context: Array) -> Array:
            kept, changed = values[:, :half], values[:, half:]
            sums = kept @ hidden[:half] + context @ hidden[half:] + hidden_bias
            outputs = np.maximum(sums, np.expm1(np.minimum(sums, 0))) @ out + out_bias
            changed = changed * (1 + np.exp(-SCALE_OFFSET - outputs[:, count:])) - outputs[:, :count]
            return kept @ unmixing[:half] + changed @ unmixing[half:] - bias

        return invert

    def _mix(self, weights: Weights) -> tuple[Value, Value]:
        """The mixing matrix and the logarithms of its pivots. It reverses the columns, so the halves take turns."""
        factors, identity = weights[f"{self.name}.factors"], np.eye(self.size, dtype=np.float32)
        below = np.tri(self.size, k=-1, dtype=np.float32)
        log_diagonal = (factors * identity).sum(axis=0)
        lower = factors * below + identity
        upper = factors * below.T + exp(log_diagonal) * identity
        return matmul(lower, upper)[:, ::-1], log_diagonal

    def _coupling(self, weights: Weights, kept: Value, context: Value) -> tuple[Value, Value]:
        """The coupling's shifts, and the logarithms of its scales, which are sigmoids."""
        hidden, out = self._layers
        outputs = out(weights, elu(hidden(weights, concatenate(kept, context))))
        count = self.size - self._half
        return outputs[..., :count], -1 * softplus(-SCALE_OFFSET - outputs[..., count:])


@dataclass(frozen=True)
class NormalisingFlow:
    size: int
    context: int

    @cached_property
    def steps(self) -> list[FlowStep]:
        return [FlowStep(f"flow{n}", self.size, self.context) for n in range(STEPS)]

    def init_weights(self, rng: np.random.Generator) -> dict[str, Array]:
        return {name: array for step in self.steps for name, array in step.init_weights(rng).items()}

    def forward(self, weights: Weights, values: Value, context: Value) -> tuple[Value, Value]:
        """The noise that (..., size) values come from, and the logarithm of the map's determinant at each."""
        log_determinant = 0.0
        for step in self.steps:
            values, own = step.forward(weights, values, context)
            log_determinant = own + log_determinant
        return values, log_determinant


class InverseFlow:
    """Maps noise back to values, for weights that no longer change."""

    def __init__(self, flow: NormalisingFlow, weights: Mapping[str, Array]) -> None:
        self.steps = [step.make_inverse(weights) for step in reversed(flow.steps)]

    def __call__(self, noise: Array, context: Array) -> Array:
        """Inverts (n, size) rows, with a context for each or one for all."""
        for invert in self.steps:
            noise = invert(noise, context)
        return noise


def log_density(noise: Value) -> Value:
    """The Student's t log density of (..., size) noise. Its heavy tail keeps glitches from upsetting training."""
    size = noise.shape[-1]
    constant = (
        math.lgamma((DEGREES_OF_FREEDOM + size) / 2)
        - math.lgamma(DEGREES_OF_FREEDOM / 2)
        - size / 2 * math.log(DEGREES_OF_FREEDOM * math.pi)
    )
    return constant - (DEGREES_OF_FREEDOM + size) / 2 * log(1 + (noise * noise).sum(axis=-1) * (1 / DEGREES_OF_FREEDOM))
