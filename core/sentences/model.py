"""Sentence-BERT (Reimers and Gurevych 2019): the mean of a BERT's outputs, on the layers that the engines train."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..arrays import Array, unit
from ..learn.attention import MASKED, LayerNorm, TransformerBlock
from ..work import Progress, Work
from .wordpiece import FIRST, LAST, tokenize

MOST_TOKENS = 256  # of a text, with the first and the last; the rest is not read
TOKENS_PER_SLICE = 24
VARIANCE_FLOOR = 1e-12
MOST_REMEMBERED = 20_000  # texts
# Abramowitz and Stegun's 7.1.26, which gives the error function to 7 places.
ERF_RATE = 0.3275911
ERF_TERMS = (1.061405429, -1.453152027, 1.421413741, -0.284496736, 0.254829592, 0)


def gelu(values: Array) -> Array:
    size = np.abs(values) / np.float32(np.sqrt(2))
    tail = np.polyval(np.array(ERF_TERMS, values.dtype), 1 / (1 + ERF_RATE * size)) * np.exp(-size * size) / 2
    return values * np.where(values > 0, 1 - tail, tail)


@dataclass(frozen=True)
class Bert:
    pieces: int
    width: int
    layers: int
    heads: int
    hidden: int

    def __call__(self, weights: Mapping[str, Array], pieces: Array, is_token: Array) -> Array:
        """Embeds (n, length) rows of word pieces, padded to one length, as (n, width) unit vectors."""
        norm, sizes = LayerNorm("norm", self.width, VARIANCE_FLOOR), (self.width, self.heads, self.hidden)
        tokens = norm(weights, weights["pieces"][pieces] + weights["places"][: pieces.shape[1]])
        for layer in range(self.layers):
            block = TransformerBlock(str(layer), *sizes, gelu, norms_first=False, floor=VARIANCE_FLOOR)
            tokens = block(weights, tokens, np.float32(MASKED) * ~is_token[:, None, None])
        return unit((tokens * is_token[..., None]).sum(axis=1))


@dataclass(frozen=True, eq=False)
class SentenceModel:
    network: Bert
    weights: Mapping[str, Array]
    vocabulary: Mapping[str, int]
    _embeddings: dict[str, Array] = field(default_factory=dict)

    def token_ids(self, text: str) -> list[int]:
        most = min(MOST_TOKENS, len(self.weights["places"]))
        return [self.vocabulary[piece] for piece in (FIRST, *tokenize(text, self.vocabulary)[: most - 2], LAST)]

    def embed(self, texts: Sequence[str]) -> Work[Array]:
        """Embeds each text as a unit vector. The nearer their meanings, the greater the dot product of two."""
        if len(self._embeddings) > MOST_REMEMBERED:
            self._embeddings.clear()
        rows = {text: self.token_ids(text) for text in texts if text not in self._embeddings}
        waiting = sorted(rows, key=lambda text: -len(rows[text]))
        while waiting:
            length = len(rows[waiting[0]])
            batch = waiting[: max(1, TOKENS_PER_SLICE // length)]
            pieces = np.array([rows[text] + [-1] * (length - len(rows[text])) for text in batch], np.int64)
            self._embeddings.update(zip(batch, self.network(self.weights, pieces, pieces >= 0), strict=True))
            del waiting[: len(batch)]
            yield Progress("Reading words", 1 - len(waiting) / len(rows))
        return np.array([self._embeddings[text] for text in texts])
