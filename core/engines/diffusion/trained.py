"""A trained denoiser, asked in poses and answering in frames."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from ...arrays import Array
from ...errors import NoPlanFound, StridepathError
from ...learn.run import TrainingRun
from ...library.library import MotionLibrary
from ...library.words import MOST_WORDS, encode_words, list_label_words
from .denoiser import Denoiser
from .pose_code import PartCode

NAME = "diffusion"
TABLES = ("mean", "encoder", "decoder", "pieces", "readout")


@dataclass(frozen=True, eq=False)
class TrainedDenoiser:
    library: MotionLibrary
    denoiser: Denoiser
    weights: dict[str, Array]
    vocabulary: Sequence[str]
    labels: Sequence[str]  # the names of those that it learned

    @staticmethod
    def of(library: MotionLibrary, run: TrainingRun) -> "TrainedDenoiser":
        code = PartCode(library.body, *(run.tables[name] for name in TABLES))
        vocabulary = run.facts["words"]
        return TrainedDenoiser(library, Denoiser(code, len(vocabulary)), run.weights, vocabulary, run.facts["labels"])

    @property
    def code(self) -> PartCode:
        return self.denoiser.code

    @cached_property
    def label_masks(self) -> Array:
        """The (labels, words) mask of the words that describe each label."""
        return encode_words(list_label_words(self.library), self.vocabulary)

    def check_knows(self, label: int) -> None:
        if (name := self.library.labels[label]) not in self.labels:
            raise NoPlanFound(f"The engine {NAME!r} was trained before the library had {name!r}. Train it again")

    def mask_words(self, wordings: Sequence[Sequence[str]]) -> Array:
        """Makes the (wordings, words) mask. A full vocabulary has left out the rarest words, which are passed over."""
        numbers = {words: n for n, words in enumerate(dict.fromkeys(map(tuple, wordings)))}
        new = {word for words in numbers for word in words} - {*self.vocabulary, "idle"}
        if new and len(self.vocabulary) < MOST_WORDS:
            raise StridepathError(
                f"The engine {NAME!r} was trained before a clip had the word {min(new)!r}. Train it again"
            )
        return encode_words(numbers, self.vocabulary)[[numbers[tuple(words)] for words in wordings]]
