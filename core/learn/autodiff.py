"""Reverse-mode gradients.

Every operation takes arrays or `Tensor` values. Given only arrays it gives an array and records nothing, so one
forward pass serves both for training and for playing.
"""

from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate, count, pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import Array
from .products import product

Value: TypeAlias = Any  # an array or a `Tensor`, which have the same operators
Weights = Mapping[str, Value]
Pullback = Callable[[Array], Array]  # from the gradient of a result to that of one argument

_serials = count()


class Tensor:
    """An array that remembers what it was made from."""

    __array_ufunc__ = None  # so that numpy leaves `array + traced` to this class

    def __init__(self, array: Array, sources: Sequence[tuple["Tensor", Pullback]] = ()) -> None:
        self.array = array
        self.sources = sources
        self.serial = next(_serials)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.array.shape

    def __add__(self, other: Value) -> Value:
        return record(self.array + detach(other), (self, lambda g: g), (other, lambda g: g))

    def __sub__(self, other: Value) -> Value:
        return record(self.array - detach(other), (self, lambda g: g), (other, lambda g: -g))

    def __rsub__(self, other: Value) -> Value:
        return record(other - self.array, (self, lambda g: -g))

    def __mul__(self, other: Value) -> Value:
        factor = detach(other)
        return record(self.array * factor, (self, lambda g: g * factor), (other, lambda g: g * self.array))

    __radd__ = __add__
    __rmul__ = __mul__

    def __pow__(self, power: float) -> Value:
        return record(self.array**power, (self, lambda g: g * power * self.array ** (power - 1)))

    def __getitem__(self, where: Any) -> Value:
        """Indexes the array. `where` must pick no element twice."""

        def scatter(gradient: Array) -> Array:
            whole = np.zeros_like(self.array)
            whole[where] = gradient
            return whole

        return record(self.array[where], (self, scatter))

    def reshape(self, *shape: int) -> Value:
        return record(self.array.reshape(shape), (self, lambda g: g.reshape(self.shape)))

    def swapaxes(self, first: int, second: int) -> Value:
        return record(self.array.swapaxes(first, second), (self, lambda g: g.swapaxes(first, second)))

    def sum(self, axis: int | None = None, keepdims: bool = False) -> Value:
        total = self.array.sum(axis, keepdims=True)
        spread = (self, lambda g: np.broadcast_to(g.reshape(total.shape), self.shape))
        return record(total if keepdims else total.squeeze(axis), spread)

    def mean(self, axis: int | None = None, keepdims: bool = False) -> Value:
        terms = self.array.size if axis is None else self.shape[axis]
        return self.sum(axis, keepdims) * (1 / terms)


def detach(value: Value) -> Array:
    """A value's array alone. No gradient flows back through it."""
    return value.array if isinstance(value, Tensor) else value


def record(array: Array, *arguments: tuple[Value, Pullback]) -> Value:
    """Wraps an operation's result with a pullback to each argument, or leaves it bare if none needs a gradient."""
    sources = [(argument, pullback) for argument, pullback in arguments if isinstance(argument, Tensor)]
    return Tensor(array, sources) if sources else array


def matmul(values: Value, matrix: Value) -> Value:
    """Multiplies (..., k) values by a (k, m) matrix."""
    shape, right = values.shape, detach(matrix)
    rows = detach(values).reshape(-1, shape[-1])
    return record(
        product(rows, right).reshape(*shape[:-1], -1),
        (values, lambda g: product(g.reshape(len(rows), -1), right.T).reshape(shape)),
        (matrix, lambda g: product(rows.T, g.reshape(len(rows), -1))),
    )


def blend(options: Value, shares: Value) -> Value:
    """Sums (n, options, m) values, weighted by (n, options) shares."""
    each, share = detach(options), detach(shares)
    return record(
        np.einsum("nom,no->nm", each, share),
        (options, lambda g: share[:, :, None] * g[:, None]),
        (shares, lambda g: np.einsum("nom,nm->no", each, g)),
    )


def convolve(signals: Value, kernel: Value) -> Value:
    """Convolves (n, times, inputs) with a (taps, inputs, outputs) kernel of odd length, with zeros beyond the ends."""
    taps, inputs, outputs = kernel.shape

    def patches(array: Array) -> Array:
        padded = np.pad(array, [(0, 0), (taps // 2, taps // 2), (0, 0)])
        return sliding_window_view(padded, taps, axis=1).swapaxes(2, 3).reshape(-1, taps * array.shape[2])

    def to_signals(gradient: Array) -> Array:
        reversed_kernel = detach(kernel)[::-1].swapaxes(1, 2).reshape(-1, inputs)
        return product(patches(gradient), reversed_kernel).reshape(signals.shape)

    rows = patches(detach(signals))
    return record(
        product(rows, detach(kernel).reshape(-1, outputs)).reshape(*signals.shape[:2], outputs),
        (signals, to_signals),
        (kernel, lambda g: product(rows.T, g.reshape(-1, outputs)).reshape(kernel.shape)),
    )


def elu(values: Value) -> Value:
    slope = np.exp(np.minimum(detach(values), 0))
    return record(np.maximum(detach(values), slope - 1), (values, lambda g: g * slope))


def sin(angles: Value) -> Value:
    return record(np.sin(detach(angles)), (angles, lambda g: g * np.cos(detach(angles))))


def exp(values: Value) -> Value:
    powers = np.exp(detach(values))
    return record(powers, (values, lambda g: g * powers))


def log(values: Value) -> Value:
    return record(np.log(detach(values)), (values, lambda g: g / detach(values)))


def sigmoid(values: Value) -> Value:
    shares = 0.5 + 0.5 * np.tanh(0.5 * detach(values))
    return record(shares, (values, lambda g: g * shares * (1 - shares)))


def softplus(values: Value) -> Value:
    """The logarithm of 1 + exp(values), with no overflow."""
    array = detach(values)
    return record(np.maximum(array, 0) + np.log1p(np.exp(-np.abs(array))), (values, lambda g: g * sigmoid(array)))


def concatenate(*parts: Value) -> Value:
    """Concatenates values along the last axis."""

    def between(first: int, last: int) -> Pullback:
        return lambda g: g[..., first:last]

    bounds = [0, *accumulate(part.shape[-1] for part in parts)]
    whole = np.concatenate([detach(part) for part in parts], axis=-1)
    return record(whole, *zip(parts, map(between, bounds, bounds[1:]), strict=True))


def split(values: Value, sizes: Sequence[int]) -> list[Value]:
    """Splits values along the last axis into parts of these sizes."""
    return [values[..., first:last] for first, last in pairwise([0, *accumulate(sizes)])]


def softmax(scores: Value) -> Value:
    """Turns scores into shares that sum to 1 along the last axis."""
    powers = np.exp(detach(scores) - detach(scores).max(axis=-1, keepdims=True))
    shares = powers / powers.sum(axis=-1, keepdims=True)
    return record(shares, (scores, lambda g: shares * (g - (g * shares).sum(axis=-1, keepdims=True))))


def value_and_gradients(
    loss_of: Callable[[Weights], Value], weights: Mapping[str, Array]
) -> tuple[float, dict[str, Array]]:
    """The loss, and its gradient for each of the weights that it depends on."""
    leaves = {name: Tensor(array) for name, array in weights.items()}
    loss = loss_of(leaves)
    found = {loss: np.ones_like(loss.array)}
    for value in _reverse_topological_order(loss):
        for source, pullback in value.sources:
            gradient = _unbroadcast(source.shape, pullback(found[value])).astype(source.array.dtype, copy=False)
            found[source] = found[source] + gradient if source in found else gradient
        if value.sources:
            del found[value]
    return float(loss.array), {name: found[leaf] for name, leaf in leaves.items() if leaf in found}


def _reverse_topological_order(result: Tensor) -> list[Tensor]:
    """All that a result was made from, each before its own sources."""
    seen, waiting = {result}, [result]
    while waiting:
        sources = {source for source, _ in waiting.pop().sources} - seen
        seen |= sources
        waiting += sources
    return sorted(seen, key=lambda value: -value.serial)


def _unbroadcast(shape: tuple[int, ...], gradient: Array) -> Array:
    """Sums a gradient over the axes along which a value of this shape was broadcast."""
    if gradient.shape == shape:
        return gradient
    padded = (1,) * (gradient.ndim - len(shape)) + shape
    return gradient.sum(tuple(axis for axis, size in enumerate(padded) if size == 1)).reshape(shape)
