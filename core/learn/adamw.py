"""AdamW (Loshchilov and Hutter), with clipped gradients and a rate that warms up and then falls as a cosine."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..arrays import Array

BETA1 = 0.9  # of the running mean of the gradient, at each step
BETA2 = 0.99  # likewise of its square
EPSILON = 1e-8  # under the root of that square
WARM_UP = 0.03  # of the steps


@dataclass(frozen=True)
class AdamW:
    rate: float  # at its peak
    decay: float = 0.01
    max_gradient_norm: float = 1.0

    def rate_at(self, step: int, steps: int) -> float:
        warm_up = min(1.0, (step + 1) / (WARM_UP * steps))
        return self.rate * warm_up * (1 + math.cos(math.pi * step / steps)) / 2

    def update(
        self,
        weights: dict[str, Array],
        moments: dict[str, Array],
        gradients: Mapping[str, Array],
        step: int,
        steps: int,
    ) -> None:
        """Changes `weights` and `moments` in place. Each moment is a weight's two running means, stacked."""
        length = math.sqrt(sum(_sum_squares(gradient) for gradient in gradients.values()))
        clipping = self.max_gradient_norm / max(length, self.max_gradient_norm)
        rate = self.rate_at(step, steps)
        bias_correction = math.sqrt(1 - BETA2 ** (step + 1)) / (1 - BETA1 ** (step + 1))
        for name, gradient in gradients.items():
            if name not in moments:
                moments[name] = np.zeros((2, *gradient.shape), np.float32)
            mean, square = moments[name]
            scratch = gradient * np.float32((1 - BETA1) * clipping)  # reused, as new arrays take a third of the time
            mean *= BETA1
            mean += scratch
            scratch *= scratch
            scratch *= (1 - BETA2) / (1 - BETA1) ** 2
            square *= BETA2
            square += scratch
            np.sqrt(square, out=scratch)
            scratch += EPSILON
            np.divide(mean, scratch, out=scratch)
            scratch *= rate * bias_correction
            weights[name] *= 1 - rate * self.decay
            weights[name] -= scratch


def _sum_squares(values: Array) -> float:
    return float(np.einsum("i,i->", values.ravel(), values.ravel()))
