"""A trained denoiser, asked in poses and answering in frames."""

from collections.abc import Sequence
from functools import cache, partial

from ...arrays import Array
from ...errors import NoPlanFound, StridepathError
from ...learn.run import TrainingRun
from ...learn.usual_cycles import find_usual_cycle
from ...library.library import MotionLibrary
from ...library.words import MOST_WORDS, encode_words, list_label_words
from ..learned import TrainedRun
from .denoiser import Denoiser
from .pose_code import PartCode

NAME = "diffusion"
TABLES = ("mean", "encoder", "decoder", "pieces", "readout")


class TrainedDenoiser(TrainedRun):
    def __init__(self, library: MotionLibrary, run: TrainingRun) -> None:
        super().__init__(library, run)
        self.code = PartCode(library.body, *(run.tables[name] for name in TABLES))
        self.vocabulary: Sequence[str] = run.facts["words"]
        self.denoiser = Denoiser(self.code, len(self.vocabulary))
        self.label_masks = encode_words(list_label_words(library), self.vocabulary)  # (labels, words)
        self.find_cycle = cache(partial(find_usual_cycle, library))  # of a label

    def check_knows(self, label: int) -> None:
        if (name := self.library.labels[label]) not in self.run.facts["labels"]:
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
