"""The operations and layers of a transformer."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from .layers import Dense
from .products import has_tuned_blas
from .tape import Value, Weights, _result, matmul, plain, softmax

VARIANCE_FLOOR = 1e-5
UNHEARD = -1e4  # added to a score, it leaves that key no share


def products(a: Array, b: Array) -> Array:
    """(..., n, k) times (..., k, m)."""
    if has_tuned_blas():
        return a @ b
    return np.einsum("...ik,...kj->...ij", np.ascontiguousarray(a), np.ascontiguousarray(b))


def stacked_matmul(left: Value, right: Value) -> Value:
    """(..., n, k) times (..., k, m)."""
    a, b = plain(left), plain(right)
    return _result(
        products(a, b),
        (left, lambda g: products(g, b.swapaxes(-1, -2))),
        (right, lambda g: products(a.swapaxes(-1, -2), g)),
    )


def standardised(values: Value, floor: float = VARIANCE_FLOOR) -> Value:
    """With a mean of 0 and a variance of 1 along the last axis."""
    centred = plain(values) - plain(values).mean(axis=-1, keepdims=True)
    scale = 1 / np.sqrt(np.square(centred).mean(axis=-1, keepdims=True) + floor)
    result = centred * scale

    def pullback(g: Array) -> Array:
        return scale * (g - g.mean(axis=-1, keepdims=True) - result * (g * result).mean(axis=-1, keepdims=True))

    return _result(result, (values, pullback))


def silu(values: Value) -> Value:
    gate = 0.5 + 0.5 * np.tanh(0.5 * plain(values))
    result = plain(values) * gate
    return _result(result, (values, lambda g: g * (gate + result * (1 - gate))))


def lengths(vectors: Value, floor: float) -> Value:
    """Along the last axis. Under `floor` they level off, so that they have a gradient at zero."""
    array = plain(vectors)
    result = np.sqrt(np.einsum("...i,...i->...", array, array) + floor**2)
    return _result(result, (vectors, lambda g: array * (g / result)[..., None]))


def looked_up(table: Value, rows: Array) -> Value:
    """`table[rows]`, where a row may come many times."""

    def gathered(gradient: Array) -> Array:
        whole = np.zeros_like(plain(table))
        np.add.at(whole, rows, gradient)
        return whole

    return _result(plain(table)[rows], (table, gathered))


@dataclass(frozen=True)
class LayerNorm:
    name: str
    width: int
    floor: float = VARIANCE_FLOOR

    def initial(self, rng: np.random.Generator) -> dict[str, Array]:
        return {
            f"{self.name}.gain": np.ones(self.width, np.float32),
            f"{self.name}.bias": np.zeros(self.width, np.float32),
        }

    def __call__(self, weights: Weights, values: Value) -> Value:
        return standardised(values, self.floor) * weights[f"{self.name}.gain"] + weights[f"{self.name}.bias"]


@dataclass(frozen=True)
class Block:
    """Self-attention and then two dense layers, each added to (n, tokens, width)."""

    name: str
    width: int
    heads: int
    hidden: int
    activation: Callable[[Value], Value] = silu
    norms_first: bool = True  # or else after each sum, as in BERT
    floor: float = VARIANCE_FLOOR

    @property
    def _layers(self) -> dict[str, Dense | LayerNorm]:
        square = (self.width, self.width)
        sizes = dict.fromkeys(("query", "key", "value", "mix"), square)
        sizes |= {"widen": (self.width, self.hidden), "narrow": (self.hidden, self.width)}
        norms = {
            part: LayerNorm(f"{self.name}.{part}", self.width, self.floor) for part in ("first_norm", "second_norm")
        }
        return {**{part: Dense(f"{self.name}.{part}", *size) for part, size in sizes.items()}, **norms}

    def initial(self, rng: np.random.Generator) -> dict[str, Array]:
        return {name: array for layer in self._layers.values() for name, array in layer.initial(rng).items()}

    def __call__(self, weights: Weights, tokens: Value, bias: Value) -> Value:
        """`bias` is added to the (n, heads, queries, keys) scores. UNHEARD there masks a key."""
        layers = self._layers

        def through(part: str, values: Value) -> Value:
            return layers[part](weights, values)

        def attended(values: Value) -> Value:
            split = (*values.shape[:2], self.heads, -1)
            query, key, value = (
                through(part, values).reshape(*split).swapaxes(1, 2) for part in ("query", "key", "value")
            )
            scores = stacked_matmul(query, key.swapaxes(2, 3)) * (self.heads / self.width) ** 0.5
            heard = stacked_matmul(softmax(scores + bias), value)
            return through("mix", heard.swapaxes(1, 2).reshape(*values.shape))

        def fed_forward(values: Value) -> Value:
            return through("narrow", self.activation(through("widen", values)))

        for norm, branch in (("first_norm", attended), ("second_norm", fed_forward)):
            if self.norms_first:
                tokens = tokens + branch(through(norm, tokens))
            else:
                tokens = through(norm, tokens + branch(tokens))
        return tokens


@dataclass(frozen=True)
class WordAttention:
    """Each token attends to its own few words of a vocabulary, whose keys and values are learned."""

    name: str
    width: int
    words: int

    def initial(self, rng: np.random.Generator) -> dict[str, Array]:
        return {
            f"{self.name}.keys": np.zeros((self.width, self.words), np.float32),
            f"{self.name}.values": rng.standard_normal((self.words, self.width)).astype(np.float32) / 2,
        }

    def __call__(self, weights: Weights, tokens: Value, said: Array) -> Value:
        """`said` is (..., words) bool. A token with no word hears nothing."""
        scores = matmul(standardised(tokens), weights[f"{self.name}.keys"]) * self.width**-0.5
        shares = softmax(scores + np.float32(UNHEARD) * ~said)
        # A mean of many words would be fainter than one word.
        loudness = np.sqrt(said.sum(axis=-1, keepdims=True, dtype=np.float32))
        return tokens + matmul(shares * loudness, weights[f"{self.name}.values"])
