"""The words that describe each clip and label."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from ..arrays import Array
from ..clips.corpus import Corpus
from ..clips.titles import ClipTitle, split_style_words

MOST_WORDS = 400
ODD = "(odd)"  # said of mirror images and odd postures, or a gait would be learned as the mean of them all
UNSAID = frozenset(split_style_words("a an and at he her his in is it of on other she the then they to with"))


def split_prompt_words(text: str) -> list[str]:
    """A text's words in order, each once. Numbers and single Latin letters only tell clips apart, and are dropped."""
    spelt = [word for word in ClipTitle.of(text).words if not word.isdigit() and (len(word) > 1 or not word.isascii())]
    return [word for word in dict.fromkeys(spelt) if word not in UNSAID]


def list_clip_words(corpus: Corpus) -> list[list[str]]:
    """Each clip's words. A mirror image has left for right, and words that every clip has are dropped."""
    other_side = {"left": "right", "right": "left"}
    described = []
    for clip in corpus.clips:
        words = [] if clip.synthesized else split_prompt_words(f"{clip.name} {clip.description}")
        described.append([other_side.get(word, word) for word in words] if clip.mirrored else words)
    captured = [set(words) for clip, words in zip(corpus.clips, described, strict=True) if not clip.synthesized]
    is_only_clip = len({clip.name for clip in corpus.clips if not clip.synthesized}) < 2
    common = set() if is_only_clip else set.intersection(*captured)
    return [[word for word in words if word not in common] for words in described]


def list_label_words(corpus: Corpus) -> list[list[str]]:
    return [split_prompt_words(name) for name in corpus.labels]


def build_vocabulary(corpus: Corpus) -> list[str]:
    """The labels' words, and then the clips' from the commonest."""
    labelled = [word for label in np.unique(corpus.frames.label) for word in list_label_words(corpus)[label]]
    counts = Counter(word for words in list_clip_words(corpus) for word in words)
    return list(dict.fromkeys([ODD, *labelled, *(word for word, _ in counts.most_common())]))[:MOST_WORDS]


def encode_words(descriptions: Iterable[Sequence[str]], vocabulary: Sequence[str]) -> Array:
    """(descriptions, vocabulary) bool: whether each description has each word."""
    return np.array([[word in words for word in vocabulary] for words in descriptions], bool)
