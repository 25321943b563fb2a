"""Matrix products, by whichever of `@` and `einsum` is the quicker here."""

from functools import cache

import numpy as np

from ..arrays import Array

PROBE_SIDE = 32
PROBE_TERMS = 4096  # more than any tuned BLAS sums in one block
SWALLOWS_ONE = 2.0**25  # in single precision, adding 1 to this changes nothing


@cache
def has_tuned_blas() -> bool:
    """Whether `@` is quick. Told by rounding and not by timing, so that a seed always gives one result on one machine.

    A tuned BLAS sums long rows in blocks, and so keeps ones that follow a huge first term. The reference BLAS and
    numpy's own loop add term by term and lose them all. Both are several times slower than `einsum`.
    """
    terms = np.ones((PROBE_SIDE, PROBE_TERMS), np.float32)
    terms[:, 0] = SWALLOWS_ONE
    sums = terms @ np.ones((PROBE_TERMS, PROBE_SIDE), np.float32)
    return bool(sums.min() > SWALLOWS_ONE)


def product(a: Array, b: Array) -> Array:
    """The matrix product of (n, k) and (k, m) arrays."""
    if has_tuned_blas():
        return a @ b
    if b.shape[1] >= b.shape[0]:  # einsum is quickest along the longest run of memory
        return np.einsum("ik,kj->ij", np.ascontiguousarray(a), np.ascontiguousarray(b))
    return np.einsum("ik,jk->ij", np.ascontiguousarray(a), np.ascontiguousarray(b.T))


def batched_product(a: Array, b: Array) -> Array:
    """Multiplies stacks of plain matrices: (..., n, k) times (..., k, m)."""
    if has_tuned_blas():
        return a @ b
    return np.einsum("...ik,...kj->...ij", np.ascontiguousarray(a), np.ascontiguousarray(b))
