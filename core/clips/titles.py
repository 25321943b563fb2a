"""What a clip's name says about it."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from ..body import names

Words = frozenset[str]


def _split(words: str) -> Words:
    return frozenset(words.split())


WALKS = _split("walk walks walking")
JOGS = _split("jog jogs jogging trot")
RUNS = JOGS | _split("run runs running sprint sprinting dash gallop")
STRAFES = _split("strafe strafes strafing sidestep sideways side")
CROUCHES = _split("crouch crouched crouching")
GAITS = WALKS | RUNS | STRAFES | CROUCHES | _split("idle idling stand stands standing")
SIDES = _split("left right")
AHEAD = _split("forward forwards")
BEHIND = _split("back backward backwards")
DIAGONAL = "diagonal"  # sets such a clip apart from the strafe beside it
TURNS = _split("turn turns turning veer veers veering curve arc circle around about pivot clockwise")
NEUTRAL = _split("normal neutral plain default standard basic regular")
# Whatever else the name says, these are no way of getting about.
OCCUPATIONS = _split(
    "box boxes carry carrying crawl crawling lie lying skip skipping pick pickup lift lifting dance dances dancing "
    "swim swimming climb climbing push pushing sit sitting"
)
# These are one only beside the name of a gait, which they are then a style of.
ACTIONS = _split(
    "attack attacks attacking hit hits dodge dodging death die dying dead roll punch punching kick kicking slash stab "
    "shoot shooting fire firing reload throw throwing cast spellcast block blocking parry fall falling stumble "
    "wave waves waving salute cheer cheering clap clapping"
)
STYLES = ACTIONS | _split(
    "old elderly child happy sad proud angry tired scared drunk injured hurt limp limping zombie sneak sneaking "
    "stealth formal sprint sprinting dash gallop talk talking aim aiming armed combat fight melee ranged cover "
    "pistol rifle gun sword shield axe spear torch spell"
)
_FILLERS = _split(
    "foot straight start starts stop stops step steps change direction "
    "to from and then the with in on of by at place spot root motion rm ip loop looping cycle take clip anim "
    "animation action armature layer base scene mixamo com fbx bvh deg degree degrees"
)
_VOWELS = frozenset("aeiouy")
_EMPTY = (GAITS - STYLES) | SIDES | AHEAD | BEHIND | TURNS | NEUTRAL | _FILLERS
# What game packs abbreviate, and how.
_ABBREVIATED = {
    "left": "l lt lft",
    "right": "r rt rgt rght",
    "forward": "fw fwd fwds frwd fwrd north",
    "backward": "bw bwd bwds bk bck bkwd bckwd bkw south",
    "forward left": "fl lf nw",
    "forward right": "fr rf ne",
    "backward left": "bl lb sw",
    "backward right": "br rb se",
    "left foot": "lfoot lu",
    "right foot": "rfoot ru",
    "clockwise": "cw ccw",
    DIAGONAL: "diag",
    "strafe": "strf",
    "turn": "trn",
    "walk": "wlk",
    "crouch": "crch",
    "in place": "inplace",
}
_SPELT_OUT = {short: whole.split() for whole, shorts in _ABBREVIATED.items() for short in shorts.split()}
_RUN_TOGETHER = re.compile(
    "(walk|run|jog|sprint|strafe|turn|crouch)(fwd|bwd|forward|backward|back|)(lt|rt|left|right|)"
)


@dataclass(frozen=True)
class ClipTitle:
    words: tuple[str, ...]

    @staticmethod
    def of(name: str) -> "ClipTitle":
        words = names.split_words(re.sub("[|:]", " ", name))
        # Blender's names of bones are ASCII as a rule, but those of clips are in any script.
        foreign = [word for word in re.findall(r"[^\W\d_]+", name.lower()) if not word.isascii()]
        latin = [word for word in words if not any(word in whole for whole in foreign)]
        return ClipTitle((*(whole for word in latin for whole in _spell_out(word)), *foreign))

    def has_any(self, words: Words) -> bool:
        return not words.isdisjoint(self.words)

    @property
    def is_no_gait(self) -> bool:
        return self.has_any(OCCUPATIONS) or (self.has_any(ACTIONS) and not self.has_any(GAITS))

    @property
    def is_strafe(self) -> bool:
        return self.has_any(STRAFES) or (self.has_any(SIDES) and not self.has_any(TURNS) and "foot" not in self.words)

    @property
    def bearing(self) -> float:
        """The direction of travel that the name gives, in radians to the left of straight ahead."""
        aside = ("left" in self.words) - ("right" in self.words) if self.is_strafe else 0
        return math.atan2(aside, self.has_any(AHEAD) - self.has_any(BEHIND))

    @property
    def is_diagonal(self) -> bool:
        """Whether the name has two directions in a row, as "Walk_Fwd_Lt" does."""
        pairs = ({*pair} for pair in pairwise(self.words))
        return self.is_strafe and any(pair & SIDES and pair & (AHEAD | BEHIND) for pair in pairs)

    @property
    def other_words(self) -> Words:
        """The words that may name a style. A letter at the end tells variants apart, as in "Walking_B"."""
        spelt = [word for word in self.words if not word.isdigit() and word not in _EMPTY]
        spelt += [DIAGONAL] * self.is_diagonal
        return frozenset(word for word in spelt if len(word) > 1 or word == self.words[-1] or not word.isascii())


def _spell_out(word: str) -> list[str]:
    """The words that this one stands for, if it is an abbreviation or has a gait and a direction run together."""
    joined = _RUN_TOGETHER.fullmatch(word)
    return [whole for part in (joined.groups() if joined else [word]) if part for whole in _SPELT_OUT.get(part, [part])]


def read_titles(clip_names: Sequence[str]) -> list[ClipTitle]:
    """The titles of a library's clips. Only the others tell whether "Walk_B" goes backward or follows "Walk_A"."""
    titles = [ClipTitle.of(name) for name in clip_names]
    said = {word for title in titles for word in title.words}
    letters = {}
    if {"n", "s"} <= said:
        letters = {"n": "forward", "s": "backward", "w": "left", "e": "right"}
    elif "f" in said and "e" not in said:
        letters = {"f": "forward", "b": "backward"}
    variants = {title.words[:-1] for title in titles if title.words[-1:] == ("a",)}
    return [
        title if title.words[:-1] in variants else ClipTitle(tuple(letters.get(word, word) for word in title.words))
        for title in titles
    ]


def find_studio_codes(name: str) -> Words:
    """A studio's abbreviations, as in "MM_Rifle_Idle_ADS". They tell sets of clips apart, but describe no style.

    They have two letters, or no vowel, or up to three capitals in a name that is not all capitals.
    """
    capitals = set() if name.isupper() else {word.lower() for word in re.findall("[A-Z]+(?![a-z])", name)}
    spelt = [word for word in ClipTitle.of(name).other_words - STYLES if word.isascii() and len(word) > 1]
    return frozenset(
        word
        for word in spelt
        if word == DIAGONAL or len(word) == 2 or _VOWELS.isdisjoint(word) or (len(word) == 3 and word in capitals)
    )


def split_style_words(text: str) -> list[str]:
    """The lower-case words of tags, or of a style that is asked for."""
    return re.findall(r"[^\W_]+", text.lower())
