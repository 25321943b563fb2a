"""The operations and layers of a transformer."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..arrays import Array, dot
from .autodiff import Value, Weights, detach, matmul, record, sigmoid, softmax
from .layers import Dense, Module
from .products import batched_product

VARIANCE_FLOOR = 1e-5
MASKED = -1e4  # added to a score, it leaves that key no share


def batched_matmul(left: Value, right: Value) -> Value:
    """Multiplies stacks of matrices, with gradients: (..., n, k) times (..., k, m)."""
    a, b = detach(left), detach(right)
    return record(
        batched_product(a, b),
        (left, lambda g: batched_product(g, b.swapaxes(-1, -2))),
        (right, lambda g: batched_product(a.swapaxes(-1, -2), g)),
    )


def standardise(values: Value, floor: float = VARIANCE_FLOOR) -> Value:
    """Shifts and scales values to a mean of 0 and a variance of 1 along the last axis."""
    centred = detach(values) - detach(values).mean(axis=-1, keepdims=True)
    scale = 1 / np.sqrt(np.square(centred).mean(axis=-1, keepdims=True) + floor)
    result = centred * scale

    def pullback(g: Array) -> Array:
        return scale * (g - g.mean(axis=-1, keepdims=True) - result * (g * result).mean(axis=-1, keepdims=True))

    return record(result, (values, pullback))


def silu(values: Value) -> Value:
    gate = sigmoid(detach(values))
    result = detach(values) * gate
    return record(result, (values, lambda g: g * (gate + result * (1 - gate))))


def soft_norm(vectors: Value, floor: float) -> Value:
    """The lengths of vectors along the last axis. Under `floor` they level off, so as to have a gradient at zero."""
    array = detach(vectors)
    result = np.sqrt(dot(array, array) + floor**2)
    return record(result, (vectors, lambda g: array * (g / result)[..., None]))


def look_up(table: Value, rows: Array) -> Value:
    """Takes `table[rows]`, where a row may come many times, as an embedding does."""

    def scatter_add(gradient: Array) -> Array:
        whole = np.zeros_like(detach(table))
        np.add.at(whole, rows, gradient)
        return whole

    return record(detach(table)[rows], (table, scatter_add))


@dataclass(frozen=True)
class LayerNorm(Module):
    name: str
    width: int
    floor: float = VARIANCE_FLOOR

    def init_weights(self, rng: np.random.Generator) -> dict[str, Array]:
        return {
            f"{self.name}.gain": np.ones(self.width, np.float32),
            f"{self.name}.bias": np.zeros(self.width, np.float32),
        }

    def __call__(self, weights: Weights, values: Value) -> Value:
        return standardise(values, self.floor) * weights[f"{self.name}.gain"] + weights[f"{self.name}.bias"]


@dataclass
class TransformerBlock(Module):
    """Self-attention and then two dense layers, each added to (n, tokens, width)."""

    name: str
    width: int
    heads: int
    hidden: int
    activation: Callable[[Value], Value] = silu
    norms_first: bool = True  # or else after each sum, as in BERT
    floor: float = VARIANCE_FLOOR

    def __post_init__(self) -> None:
        name, width = self.name, self.width
        self.projections = [Dense(f"{name}.{part}", width, width) for part in ("query", "key", "value")]
        self.mix = Dense(f"{name}.mix", width, width)
        self.widen = Dense(f"{name}.widen", width, self.hidden)
        self.narrow = Dense(f"{name}.narrow", self.hidden, width)
        self.norms = [LayerNorm(f"{name}.{part}", width, self.floor) for part in ("first_norm", "second_norm")]
        self.parts = [*self.projections, self.mix, self.widen, self.narrow, *self.norms]

    def __call__(self, weights: Weights, tokens: Value, bias: Value) -> Value:
        """Transforms tokens. `bias` is added to the (n, heads, queries, keys) scores, and MASKED there masks a key."""

        def attend(values: Value) -> Value:
            split = (*values.shape[:2], self.heads, -1)
            query, key, value = (layer(weights, values).reshape(*split).swapaxes(1, 2) for layer in self.projections)
            scores = batched_matmul(query, key.swapaxes(2, 3)) * (self.heads / self.width) ** 0.5
            attended_values = batched_matmul(softmax(scores + bias), value)
            return self.mix(weights, attended_values.swapaxes(1, 2).reshape(*values.shape))

        def feed_forward(values: Value) -> Value:
            return self.narrow(weights, self.activation(self.widen(weights, values)))

        for norm, branch in zip(self.norms, (attend, feed_forward), strict=True):
            if self.norms_first:
                tokens = tokens + branch(norm(weights, tokens))
            else:
                tokens = norm(weights, tokens + branch(tokens))
        return tokens


@dataclass(frozen=True)
class WordAttention(Module):
    """Each token attends to its own few words of a vocabulary, whose keys and values are learned."""

    name: str
    width: int
    words: int

    def init_weights(self, rng: np.random.Generator) -> dict[str, Array]:
        return {
            f"{self.name}.keys": np.zeros((self.width, self.words), np.float32),
            f"{self.name}.values": rng.standard_normal((self.words, self.width)).astype(np.float32) / 2,
        }

    def __call__(self, weights: Weights, tokens: Value, word_mask: Array) -> Value:
        """Adds the words of the (..., words) bool `word_mask` to each token. A token with no word is left as it is."""
        scores = matmul(standardise(tokens), weights[f"{self.name}.keys"]) * self.width**-0.5
        shares = softmax(scores + np.float32(MASKED) * ~word_mask)
        # A mean of many words would be fainter than one word.
        gain = np.sqrt(word_mask.sum(axis=-1, keepdims=True, dtype=np.float32))
        return tokens + matmul(shares * gain, weights[f"{self.name}.values"])
