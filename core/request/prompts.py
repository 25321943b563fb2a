"""The cue that asks for motion in words."""

from dataclasses import KW_ONLY, dataclass, field

from ..body.parts import PARTS
from ..errors import StridepathError, public_class
from ..library.words import split_prompt_words
from ..path.path import Path
from .options import Holds, check_options, choice, option
from .spans import SpanCue

WHOLE_BODY = "all"
LONGEST_TEXT = 500  # characters


@public_class
@dataclass(frozen=True)
class Prompt(SpanCue):
    """`parts` is stored as `body`, since a layer's has other choices."""

    kind = "PROMPT"
    title = "Prompt"
    description = "Move as some words say, for the Diffusion engine"
    icon = "FONT_DATA"

    text: str = option("", Holds.TEXT, "Text", "Words from the clips' names, tags and descriptions")
    parts: str | None = field(default=None, repr=False)
    _: KW_ONLY
    body: str = choice(WHOLE_BODY, (WHOLE_BODY, *PARTS), "Parts", "What moves so")
    # Its words that no clip has, each with the library's word that a sentence model takes it to mean.
    means: tuple[tuple[str, str], ...] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        body = self.body if self.parts is None else self.parts
        vars(self).update(body=body, parts=None if body == WHOLE_BODY else body)

    def meanings_of(self, text: str) -> list[str]:
        """The library's words that are meant by this part of the prompt."""
        return [meant for word, meant in self.means if word in split_prompt_words(text)]

    def caption(self) -> str:
        return f"{self.text}{f' on {self.parts}' if self.parts else ''}{self.span_caption()}"

    def check(self, path: Path) -> None:
        self.check_wording()
        super().check(path)

    def check_wording(self) -> None:
        """All that needs no path."""
        if self.parts not in (None, *PARTS):
            raise StridepathError(f"A prompt's `parts` must be None or one of {', '.join(PARTS)}, not {self.parts!r}")
        check_options(self, f"The {self}")
        if not 0 < len(self.text.strip()) <= LONGEST_TEXT:
            raise StridepathError(f"The {self} needs a text of 1 to {LONGEST_TEXT} characters")
