"""Chooses the keys that linear interpolation needs."""

import numpy as np

from ..arrays import Array, look_up, norm


def select_linear_keys(values: Array, tolerance: float) -> Array:
    """Selects indices into (frames, n) `values`, so that no frame is over `tolerance` from its interpolation."""
    frames = np.arange(len(values))
    keep = (frames == 0) | (frames == len(values) - 1)
    while True:
        keys = np.flatnonzero(keep)
        errors = norm(look_up(frames, keys, values[keys]) - values)
        span_of = np.cumsum(keep) - 1
        worst = np.maximum.reduceat(errors, keys)[span_of]
        split = (errors == worst) & (errors > tolerance)
        if not split.any():
            return keys
        keep |= split
