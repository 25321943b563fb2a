"""Finds the frames that a prompt describes."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..clips.corpus import Corpus
from ..clips.labels import BANNED, IDLE, RUN, WALK
from ..clips.titles import NEUTRAL
from ..errors import StridepathError
from .words import clip_words, label_words, words_in

FEWEST_FRAMES = 12  # with one label in a clip, for them to have a description
EXTRA_WORD = 0.01  # what a description loses for each word that the prompt lacks
EVERYDAY = 0.015  # likewise if it is only the standing or walking that leads up to what its clip is named for
ENDINGS = ("ing", "ed", "ly", "es", "s", "e")
SHORTEST_STEM = 3
PLAIN = NEUTRAL | {"idl"}  # stems that make a description no more particular
NEAREST_SHOWN = 4


class Description(NamedTuple):
    """Of the frames with one label in one clip."""

    words: tuple[str, ...]
    label: int
    frames: Array


class Match(NamedTuple):
    words: tuple[str, ...]  # of the library's, that the prompt comes to
    label: int
    frames: Array  # of the description that fits best
    step: complex  # their usual one
    unknown: list[str]  # words of the prompt that no description has


def likeness(prompt: str, descriptions: Sequence[Sequence[str]]) -> Array:
    """Of the prompt to each description, over zero where they match. Only this and `_stem` compare spellings."""
    asked = {_stem(word) for word in words_in(prompt)}
    stems = [{_stem(word) for word in words} for words in descriptions]
    return np.array([len(asked & own) / (1 + EXTRA_WORD * len(own - asked - PLAIN)) for own in stems])


def match(corpus: Corpus, text: str, means: Sequence[str] = ()) -> Match:
    """The best description, and with it the best for any words that are left over, as in "old, happy".

    `means` are words that count as if the text had them.
    """
    described, prompt = descriptions_of(corpus), " ".join([text, *means])
    best = _best(corpus, described, prompt)
    if best is None:
        raise StridepathError(
            f"No clip is described by the prompt {text!r}. The nearest descriptions are "
            f"{', '.join(map(repr, _nearest(described, text)))}. Use their words, or describe a clip with yours"
        )
    words, unknown = list(best.words), []
    of_label = label_words(corpus)[best.label]
    if corpus.manners[best.label].travels and not likeness(prompt, [sorted(set(words) - set(of_label))])[0]:
        words = list(of_label)  # a gait is asked for, and not what else its clip has
    for word in words_in(prompt):
        if not likeness(word, [words])[0]:
            known = sorted({each for other in described for each in other.words if likeness(word, [[each]])[0]})
            words += known[:1]
            unknown += [] if known else [word]
    steps = corpus.frames.step[best.frames]
    step = complex(np.median(steps.real), np.median(steps.imag))
    return Match(tuple(words), best.label, best.frames, step, unknown)


def known_words(corpus: Corpus) -> list[str]:
    return sorted({word for description in descriptions_of(corpus) for word in description.words})


def unknown_words(corpus: Corpus, text: str) -> list[str]:
    known = known_words(corpus)
    return [word for word in words_in(text) if not likeness(word, [known])[0]]


def descriptions_of(corpus: Corpus) -> list[Description]:
    of_labels, described = label_words(corpus), []
    for clip, start, words in zip(corpus.clips, corpus.bounds, clip_words(corpus), strict=False):
        counts = np.bincount(clip.frames.label)
        for label in np.flatnonzero(counts >= min(FEWEST_FRAMES, counts.max())).tolist():
            if label != BANNED and not clip.synthesized:
                frames = start + np.flatnonzero(clip.frames.label == label)
                described.append(Description(tuple(dict.fromkeys(words + of_labels[label])), label, frames))
    return [description for description in described if description.words]


def _best(corpus: Corpus, described: Sequence[Description], prompt: str) -> Description | None:
    """Of several as good, the first, so that a clip comes before its mirror image."""
    scores = likeness(prompt, [description.words for description in described])
    if not scores.any():
        return None
    is_asked = likeness(prompt, label_words(corpus)) > 0
    labels = np.array([description.label for description in described])
    leads_up = np.isin(labels, (IDLE, WALK, RUN)) & ~is_asked[labels]
    return described[int(np.argmax(scores * (1 + EVERYDAY * (is_asked[labels] * 1.0 - leads_up))))]


def _nearest(described: Sequence[Description], prompt: str) -> list[str]:
    """By spelling, and then the briefest."""
    asked = words_in(prompt) or [prompt]

    def nearness(words: tuple[str, ...]) -> tuple[float, int]:
        return max(SequenceMatcher(None, a, b).ratio() for a in asked for b in words), -len(words)

    distinct = dict.fromkeys(description.words for description in described)
    return [" ".join(words) for words in sorted(distinct, key=nearness, reverse=True)[:NEAREST_SHOWN]]


def _stem(word: str) -> str:
    """The same for "run", "runs" and "running", and for "happy" and "happily"."""
    ending = next((end for end in ENDINGS if word.endswith(end) and len(word) - len(end) >= SHORTEST_STEM), "")
    stem = word.removesuffix(ending).replace("y", "i")
    return stem[:-1] if len(stem) > SHORTEST_STEM and stem[-1] == stem[-2] else stem
