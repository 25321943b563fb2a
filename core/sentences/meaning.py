"""Which of a library's words a prompt means."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Array, unit
from ..work import Work
from .model import SentenceModel

SUBJECT = "a person"
CONTEXT = 0.5  # what the whole prompt's likeness to a word counts for, beside that of one of its words
NEAR_ENOUGH = 0.52  # of that sum
# To a sentence model, opposites are near neighbours, and so are all ways of getting about. So a word that plainly is
# one of these only matches a word that is nearest to the same one.
KINDS = (
    *("slow", "fast", "young", "old", "happy", "sad", "angry", "tired", "proud", "ashamed", "sober", "drunk"),
    *("left", "right", "forward", "backward", "up", "down", "start", "stop", "push", "pull"),
    *("walk", "run", "crawl", "jump", "flip", "climb", "swim", "fly", "dance", "sit", "stand", "lie down"),
)
PLAINLY = 0.6  # likeness


def match_words(model: SentenceModel, prompt: str, asked: Sequence[str], known: Sequence[str]) -> Work[dict[str, str]]:
    """Maps each of the prompt's `asked` words that means one of the `known` words to that word."""
    if not (asked and known):
        return {}
    whole = yield from _embed_as_description(model, [prompt])
    words = yield from _embed_as_description(model, asked)
    choices = yield from _embed_as_description(model, known)
    kinds = yield from _embed_as_description(model, KINDS)
    of_words, of_choices = _cosines(words, kinds), _cosines(choices, kinds)
    is_other_kind = of_words.argmax(axis=1)[:, None] != of_choices.argmax(axis=1)
    scores = _cosines(words + CONTEXT * whole, choices)
    scores[is_other_kind & (of_words.max(axis=1, keepdims=True) > PLAINLY)] = 0
    return {word: known[row.argmax()] for word, row in zip(asked, scores, strict=True) if row.max() >= NEAR_ENOUGH}


def _embed_as_description(model: SentenceModel, texts: Sequence[str]) -> Work[Array]:
    """Embeds what each text adds to "a person". Alone, a word is read in all its senses, and short ones are alike."""
    vectors = yield from model.embed([SUBJECT, *(f"{SUBJECT}, {text}" for text in texts)])
    return unit(vectors[1:] - _cosines(vectors[1:], vectors[:1]) * vectors[0])


def _cosines(rows: Array, columns: Array) -> Array:
    return np.einsum("ik,jk->ij", rows, columns)
