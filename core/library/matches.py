"""Finds the frames that a prompt describes."""

from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..clips.corpus import Corpus
from ..clips.labels import BANNED, IDLE, RUN, WALK
from ..clips.titles import NEUTRAL
from ..errors import StridepathError
from .words import list_clip_words, list_label_words, split_prompt_words

FEWEST_FRAMES = 12  # with one label in a clip, for them to have a description
EXTRA_WORD = 0.01  # what a description loses for each word that the prompt lacks
EVERYDAY = 0.015  # likewise if it is only the standing or walking that leads up to what its clip is named for
OTHER_KIND = 0.03  # and if it is a style of travel, or the end of a move, that the prompt does not ask for
IMPLIED_WORD = 0.995  # what a word counts for that a description only implies
ENDINGS = ("ing", "ed", "ly", "es", "s", "e")
SHORTEST_STEM = 3
PLAIN = NEUTRAL | {"idl", "loop", "cycl"}  # stems that make a description no more particular
CLOSING = ("land", "landing", "exit", "end", "outro")  # words for the last of the clips that a move is cut into
IMPLIED_BY_GAIT = {"walk": ("walk",), "run": ("run", "jog"), "crouch": ("walk", "sneak", "creep")}
IMPLIED_BY_IDLE = ("stand", "still", "wait")
NEAREST_SHOWN = 4


class Description(NamedTuple):
    """The words for the frames that have one label in one clip."""

    words: tuple[str, ...]
    label: int
    frames: Array
    implied: tuple[str, ...]  # words that fit it too, but that no model has learned it by


class PromptMatch(NamedTuple):
    words: tuple[str, ...]  # of the library's, that the prompt comes to
    label: int
    frames: Array  # of the description that fits best
    step: complex  # their usual one
    unknown: list[str]  # words of the prompt that no description has


def score_descriptions(prompt: str, descriptions: Sequence[Sequence[str]]) -> Array:
    """The prompt's likeness to each description, over zero where they match. Words are compared by their stems."""
    asked = _find_stems(split_prompt_words(prompt))
    stems = map(_find_stems, descriptions)
    return np.array([len(asked & own) / (1 + EXTRA_WORD * len(own - asked - PLAIN)) for own in stems])


def is_subset_of_words(words: Sequence[str], than: Sequence[str]) -> bool:
    """Whether the first description has words of the second and no others, as "sitting idle" to "sitting enter"."""
    own = _find_stems(words) - PLAIN
    return bool(own) and own <= _find_stems(than)


def match_prompt(corpus: Corpus, text: str, means: Sequence[str] = ()) -> PromptMatch:
    """The best description, and with it the best for any words that are left over, as in "old, happy".

    `means` are words that count as if the text had them.
    """
    described, prompt = describe_clips(corpus), " ".join([text, *means])
    best = _pick_best(corpus, described, prompt)
    if best is None:
        nearest = ", ".join(map(repr, _suggest_descriptions(described, text)))
        raise StridepathError(
            f"No clip is described by the prompt {text!r}. The nearest descriptions are {nearest}. "
            "Use their words, or describe a clip with yours"
        )
    return _make_match(corpus, described, best, prompt)


def match_gait(corpus: Corpus, gaits: Sequence[int], text: str, means: Sequence[str] = ()) -> PromptMatch | None:
    """The best of these gaits, if its name says as much of the prompt as any clip does."""
    described, prompt = describe_clips(corpus), " ".join([text, *means])
    most = np.round(score_descriptions(prompt, [each.words for each in described])).max()
    named = np.round(score_descriptions(prompt, list_label_words(corpus))) >= max(most, 1)
    fitting = [each for each in described if each.label in gaits and named[each.label]]
    best = _pick_best(corpus, fitting, prompt)
    return _make_match(corpus, described, best, prompt) if best else None


def _make_match(corpus: Corpus, described: Sequence[Description], best: Description, prompt: str) -> PromptMatch:
    words, unknown = list(best.words), []
    of_label = list_label_words(corpus)[best.label]
    others = set(words) - set(of_label) - set(best.implied)
    if corpus.motion_classes[best.label].travels and not _is_said(prompt, others):
        words = list(of_label)  # a gait is asked for, and not what else its clip has
    for word in split_prompt_words(prompt):
        if not _is_said(word, [*words, *best.implied]):
            known = sorted({each for other in described for each in other.words if _is_said(word, [each])})
            words += known[:1]
            unknown += [] if known else [word]
    steps = corpus.frames.step[best.frames]
    step = complex(np.median(steps.real), np.median(steps.imag))
    return PromptMatch(tuple(words), best.label, best.frames, step, unknown)


def list_known_words(corpus: Corpus) -> list[str]:
    return sorted({word for description in describe_clips(corpus) for word in description.words})


def list_unknown_words(corpus: Corpus, text: str) -> list[str]:
    known = [word for each in describe_clips(corpus) for word in (*each.words, *each.implied)]
    return [word for word in split_prompt_words(text) if not _is_said(word, known)]


def describe_clips(corpus: Corpus) -> list[Description]:
    of_labels, described = list_label_words(corpus), []
    for clip, start, words in zip(corpus.clips, corpus.bounds, list_clip_words(corpus), strict=False):
        counts = np.bincount(clip.frames.label)
        for label in np.flatnonzero(counts >= min(FEWEST_FRAMES, counts.max())).tolist():
            if label != BANNED and not clip.synthesized:
                frames = start + np.flatnonzero(clip.frames.label == label)
                own = tuple(dict.fromkeys(words + of_labels[label]))
                by_gait = IMPLIED_BY_GAIT.get(corpus.motion_classes[label].gait, ())
                described.append(Description(own, label, frames, IMPLIED_BY_IDLE if "idle" in own else by_gait))
    return [description for description in described if description.words]


def _pick_best(corpus: Corpus, described: Sequence[Description], prompt: str) -> Description | None:
    """The description that fits the prompt best. Of equals the first, so that a clip comes before its mirror image."""
    asked = _find_stems(split_prompt_words(prompt))
    is_asked = score_descriptions(prompt, list_label_words(corpus)) > 0
    scores = [_score_description(corpus, description, asked, is_asked[description.label]) for description in described]
    return described[int(np.argmax(scores))] if any(scores) else None


def _score_description(corpus: Corpus, description: Description, asked: set[str], label_is_asked: bool) -> float:
    own, implied = _find_stems(description.words), _find_stems(description.implied)
    score = len(asked & own) + IMPLIED_WORD * len(asked & (implied - own))
    score /= 1 + EXTRA_WORD * len(own - asked - PLAIN)
    if label_is_asked:
        score *= 1 + EVERYDAY
    elif description.label in (IDLE, WALK, RUN) and not asked & implied:
        score *= 1 - EVERYDAY
    motion_class = corpus.motion_classes[description.label]
    kinds = [word for word in description.words if word in CLOSING]
    kinds += motion_class.style if motion_class.travels else ()
    if kinds and asked.isdisjoint(map(_find_stem, kinds)):
        score *= 1 - OTHER_KIND
    return score


def _suggest_descriptions(described: Sequence[Description], prompt: str) -> list[str]:
    """The few descriptions that are spelt most like the prompt, and of those the briefest."""
    asked = split_prompt_words(prompt) or [prompt]

    def rank(words: tuple[str, ...]) -> tuple[float, int]:
        return max(SequenceMatcher(None, a, b).ratio() for a in asked for b in words), -len(words)

    distinct = dict.fromkeys(description.words for description in described)
    return [" ".join(words) for words in sorted(distinct, key=rank, reverse=True)[:NEAREST_SHOWN]]


def _is_said(text: str, words: Iterable[str]) -> bool:
    """Whether a text has any of these words, in any form."""
    return not _find_stems(split_prompt_words(text)).isdisjoint(map(_find_stem, words))


def _find_stems(words: Iterable[str]) -> set[str]:
    return set(map(_find_stem, words))


def _find_stem(word: str) -> str:
    """A word's stem: the same for "run", "runs" and "running", and for "happy" and "happily"."""
    ending = next((end for end in ENDINGS if word.endswith(end) and len(word) - len(end) >= SHORTEST_STEM), "")
    stem = word.removesuffix(ending).replace("y", "i")
    return stem[:-1] if len(stem) > SHORTEST_STEM and stem[-1] == stem[-2] else stem
