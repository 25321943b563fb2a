"""Finds what prompts mean, where their library has a sentence model."""

from collections.abc import Sequence
from dataclasses import replace

from ...core.clips.corpus import Corpus
from ...core.library.matches import list_known_words, list_unknown_words
from ...core.request.cues import BaseCue
from ...core.request.prompts import Prompt
from ...core.sentences.meaning import match_words
from ...core.work import Work
from ...scene.library import sentences
from ..library import Library


def interpret_prompts(library: Library, corpus: Corpus, cues: Sequence[BaseCue]) -> Work[list[BaseCue]]:
    """The cues, with what each prompt means by the words that no clip has. Other prompts need no model."""
    folder, read = sentences.find_model_folder(library.settings), list(cues)
    for n, cue in enumerate(cues):
        if folder and isinstance(cue, Prompt) and (unknown := list_unknown_words(corpus, cue.text)):
            means = yield from match_words(
                sentences.load_sentence_model(folder), cue.text, unknown, list_known_words(corpus)
            )
            read[n] = replace(cue, means=tuple(dict.fromkeys(means.values())))
    return read
