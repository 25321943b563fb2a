"""A beat: one thing that happens in a scene. A script is a list of them, and its text has a sentence for each."""

import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import StrEnum

from ...errors import StridepathError, public_class
from ...request.cues import BaseCue
from ...request.shorthand import Cue
from ...request.values import as_list

MOST_CHARACTERS = 24
MOST_BEATS = 1000
LONGEST_SCENE = 30 * 60  # seconds


class BeatKind(StrEnum):
    """Files store a kind by its word. Each has what its `target` is, and then its `other`, if it has them."""

    IS_SITTING = "is sitting"  # a seat
    IS_AT = "is at"  # a place
    IS_HOLDING = "is holding"  # a thing
    GOES = "goes"  # a place, a thing or a character. With none, the beat has a curve
    FOLLOWS = "follows"  # a character
    JUMPS = "jumps"  # what is jumped over, across, onto or off
    SITS = "sits"  # a seat
    STANDS_UP = "stands up"
    PICKS_UP = "picks up"  # a thing
    PUTS = "puts"  # a thing, and what it is put on. With none, the nearest that is free
    GIVES = "gives"  # a thing, and a character
    TOUCHES = "touches"  # a thing or a character
    OPENS = "opens"  # a door
    CLOSES = "closes"  # a door
    SHAKES_HANDS = "shakes hands"  # a character
    TALKS = "talks"  # a character
    FACES = "faces"  # anything
    LOOKS = "looks"  # anything
    PERFORMS = "performs"  # the character who plays the other clip of a pair, if there is one
    WAITS = "waits"


OPENING = (BeatKind.IS_SITTING, BeatKind.IS_AT, BeatKind.IS_HOLDING)  # how things are before anything happens


@public_class
@dataclass(frozen=True)
class Beat:
    """Characters and targets are the names of objects. Whatever is empty or None is worked out."""

    kind: BeatKind
    who: tuple[str, ...]  # several do it together
    target: str = ""
    other: str = ""
    gait: str = ""  # a plain one of the library's, for any travel that the beat needs
    style: str = ""
    pace: float = 1.0  # as a share of the gait's usual speed
    curve: str = ""  # to go along, in place of a way that is found
    hand: str = ""  # "L" or "R"
    clips: tuple[str, ...] = ()  # to perform: its own, and any partner's
    seconds: float | None = None
    sound: str = ""  # the sound strip that a talk takes its length and its accents from
    frame: int | None = None  # on which the beat is to end
    meanwhile: bool = False  # whether it begins with the beat before, and not after it
    cues: tuple[BaseCue, ...] = ()  # whose metres are along the beat's own way
    line: int = field(default=0, compare=False)  # of the text, from 1

    def __post_init__(self) -> None:
        """A kind may be given as its word, and a name as its object."""
        if self.kind not in list(BeatKind):
            raise StridepathError(f"A beat's kind is one of {', '.join(BeatKind)}, not {self.kind!r}")
        names = {name: _name(getattr(self, name)) for name in ("target", "other", "curve")}
        vars(self).update(names, kind=BeatKind(self.kind), who=tuple(map(_name, as_list(self.who))))
        vars(self).update(clips=tuple(as_list(self.clips)), cues=tuple(_split(as_list(self.cues))))

    @property
    def partner(self) -> str:
        """The character who has a part in the beat besides its subjects, if there is one."""
        if self.kind is BeatKind.GIVES:
            return self.other
        return self.target if self.kind in (BeatKind.SHAKES_HANDS, BeatKind.TALKS, BeatKind.PERFORMS) else ""


def _name(named: object) -> str:
    return str(getattr(named, "name", named or ""))


def _split(cues: Iterable[object]) -> Iterator[BaseCue]:
    for cue in cues:
        if not isinstance(cue, Cue | BaseCue):
            raise StridepathError(f"Each cue must be an api.Cue, not {cue!r}")
        yield from cue.split() if isinstance(cue, Cue) else [cue]


def list_cast(beats: Sequence[Beat]) -> list[str]:
    """Everyone who acts, or is acted with or followed, in the order in which they are first named."""
    named = ((*beat.who, beat.target if beat.kind is BeatKind.FOLLOWS else beat.partner) for beat in beats)
    return list(dict.fromkeys(name for names in named for name in names if name))


def seed_beats(beats: Sequence[Beat], seed: int) -> list[int]:
    """A seed for each beat. It does not change with the beat's timing, nor when unlike beats come or go."""
    seen: Counter[str] = Counter()
    seeds = []
    for beat in beats:
        identity = repr((beat.kind.value, beat.who, beat.target, beat.other, beat.clips))
        seen[identity] += 1
        seeds.append(zlib.crc32(f"{seed} {seen[identity]} {identity}".encode()) >> 1)
    return seeds


@contextmanager
def naming_line(line: int) -> Iterator[None]:
    """Puts a line's number before any refusal."""
    try:
        yield
    except StridepathError as error:
        if str(error).startswith("Line "):
            raise
        raise StridepathError(f"Line {line}: {error}") from None


def check_script(beats: Sequence[Beat]) -> None:
    """Refuses a script that is empty or past the limits, or that says too late how things begin."""
    if not beats:
        raise StridepathError("The script has no sentence. Write one such as 'Anna walks to Door.'")
    if len(beats) > MOST_BEATS:
        raise StridepathError(f"The script has {len(beats):,} sentences, and the limit is {MOST_BEATS:,}. Split it")
    if len(cast := list_cast(beats)) > MOST_CHARACTERS:
        raise StridepathError(f"The script has {len(cast)} characters, and the limit is {MOST_CHARACTERS}")
    has_acted: set[str] = set()
    seconds = 0.0
    for beat in beats:
        with naming_line(beat.line):
            seconds += 0 if beat.meanwhile else beat.seconds or 0
            if max(seconds, beat.seconds or 0) > LONGEST_SCENE:
                raise StridepathError(f"The scene would last over {LONGEST_SCENE // 60} minutes, which is the limit")
            if beat.kind in OPENING and (late := has_acted.intersection(beat.who)):
                raise StridepathError(f"This says how {min(late)} begins. Put it before anything that {min(late)} does")
            if beat.kind not in OPENING:
                has_acted.update(list_cast([beat]))
