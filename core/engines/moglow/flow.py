"""Glow (Kingma and Dhariwal 2018) on rows of numbers: an invertible map to noise, which depends on a context."""

import math
from collections.abc import Callable, Mapping

import numpy as np

from ...arrays import Array
from ...learn.autodiff import Value, Weights, concatenate, elu, exp, log, matmul, softplus
from ...learn.layers import Dense, Module

HIDDEN = 48  # units in a coupling
SCALE_OFFSET = 2.0  # inside the sigmoid, so that a coupling begins near the identity
DEGREES_OF_FREEDOM = 50  # of the Student's t that the noise follows

InverseStep = Callable[[Array, Array], Array]  # of (n, size) rows, with a context for each or one for all


class FlowStep(Module):
    """Activation normalisation, a linear mix that is kept as its LU factors, and an affine coupling."""

    def __init__(self, name: str, size: int, context: int) -> None:
        self.name, self.size, self._half = name, size, size // 2
        self.hidden = Dense(f"{name}.hidden", self._half + context, HIDDEN)
        self.out = Dense(f"{name}.out", HIDDEN, 2 * (size - self._half))
        self.parts = [self.hidden, self.out]

    def init_weights(self, rng: np.random.Generator) -> dict[str, Array]:
        shapes = {"bias": (self.size,), "log_scale": (self.size,), "factors": (self.size, self.size)}
        weights = {f"{self.name}.{name}": np.zeros(shape, np.float32) for name, shape in shapes.items()}
        weights |= super().init_weights(rng)
        weights[f"{self.out.name}.matrix"] *= 0
        return weights

    def forward(self, weights: Weights, values: Value, context: Value) -> tuple[Value, Value]:
        """Maps rows towards noise, and gives the logarithm of the map's determinant at each."""
        log_scale = weights[f"{self.name}.log_scale"]
        mix, log_diagonal = self._mix(weights)
        values = matmul((values + weights[f"{self.name}.bias"]) * exp(log_scale), mix)
        kept, changed = values[..., : self._half], values[..., self._half :]
        shifts, log_scales = self._coupling(weights, kept, context)
        values = concatenate(kept, (changed + shifts) * exp(log_scales))
        return values, log_scales.sum(axis=-1) + (log_scale + log_diagonal).sum()

    def make_inverse(self, weights: Mapping[str, Array]) -> InverseStep:
        """Makes the inverse of `forward`, for (n, size) rows. It runs on every live frame, so it keeps off the tape."""
        half, count, bias = self._half, self.size - self._half, weights[f"{self.name}.bias"]
        hidden, hidden_bias = weights[f"{self.name}.hidden.matrix"], weights[f"{self.name}.hidden.bias"]
        out, out_bias = weights[f"{self.name}.out.matrix"], weights[f"{self.name}.out.bias"]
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
        outputs = self.out(weights, elu(self.hidden(weights, concatenate(kept, context))))
        count = self.size - self._half
        return outputs[..., :count], -1 * softplus(-SCALE_OFFSET - outputs[..., count:])


def log_density(noise: Value) -> Value:
    """The Student's t log density of (..., size) noise. Its heavy tail keeps glitches from upsetting training."""
    size = noise.shape[-1]
    constant = (
        math.lgamma((DEGREES_OF_FREEDOM + size) / 2)
        - math.lgamma(DEGREES_OF_FREEDOM / 2)
        - size / 2 * math.log(DEGREES_OF_FREEDOM * math.pi)
    )
    return constant - (DEGREES_OF_FREEDOM + size) / 2 * log(1 + (noise * noise).sum(axis=-1) * (1 / DEGREES_OF_FREEDOM))
