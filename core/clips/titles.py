"""What a clip's name says about it."""

import re
from dataclasses import dataclass

from ..body import names


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


WALKS = _set("walk walks walking")
JOGS = _set("jog jogs jogging trot")
RUNS = JOGS | _set("run runs running sprint sprinting dash gallop")
STRAFES = _set("strafe strafes strafing sidestep sideways side")
CROUCHES = _set("crouch crouched crouching")
GAITS = WALKS | RUNS | STRAFES | CROUCHES | _set("idle idling stand stands standing")
SIDES = _set("left right")
TURNS = _set("turn turns turning veer veers veering curve arc circle around about")
NEUTRAL = _set("normal neutral plain default standard basic regular")
# Whatever else the name says, these are no way of getting about.
OCCUPATIONS = _set(
    "box boxes carry carrying crawl crawling lie lying skip skipping pick pickup lift lifting dance dances dancing "
    "swim swimming climb climbing push pushing sit sitting"
)
# These are one only beside the name of a gait, which they are then a style of.
ACTIONS = _set(
    "attack attacks attacking hit hits dodge dodging death die dying dead roll punch punching kick kicking slash stab "
    "shoot shooting fire firing reload throw throwing cast spellcast block blocking parry fall falling stumble "
    "wave waves waving salute cheer cheering clap clapping"
)
STYLES = ACTIONS | _set(
    "old elderly child happy sad proud angry tired scared drunk injured hurt limp limping zombie sneak sneaking "
    "stealth formal sprint sprinting dash gallop talk talking aim aiming armed combat fight melee ranged cover "
    "pistol rifle gun sword shield axe spear torch spell"
)
_FILLERS = _set(
    "forward forwards fwd back backward backwards bwd straight start starts stop stops step steps change direction "
    "to from and then the with in on of by at place spot root motion rm ip loop looping cycle take clip anim "
    "animation action armature layer base scene mixamo com fbx bvh deg degree degrees"
)
_VOWELS = frozenset("aeiouy")
_EMPTY = (GAITS - STYLES) | SIDES | TURNS | NEUTRAL | _FILLERS


@dataclass(frozen=True)
class Title:
    words: tuple[str, ...]

    @staticmethod
    def of(name: str) -> "Title":
        words = names.words(re.sub("[|:]", " ", name))
        # Blender's names of bones are ASCII as a rule, but those of clips are in any script.
        foreign = [word for word in re.findall(r"[^\W\d_]+", name.lower()) if not word.isascii()]
        return Title((*(word for word in words if not any(word in whole for whole in foreign)), *foreign))

    def says(self, words: frozenset[str]) -> bool:
        return not words.isdisjoint(self.words)

    @property
    def is_no_gait(self) -> bool:
        return self.says(OCCUPATIONS) or (self.says(ACTIONS) and not self.says(GAITS))

    @property
    def is_strafe(self) -> bool:
        return self.says(STRAFES) or (self.says(SIDES) and not self.says(TURNS))

    @property
    def other_words(self) -> frozenset[str]:
        """Those that may name a style. A letter at the end tells variants apart, as in "Walking_B"."""
        spelt = [word for word in self.words if not word.isdigit() and word not in _EMPTY]
        return frozenset(word for word in spelt if len(word) > 1 or word == self.words[-1] or not word.isascii())


def codes_in(name: str) -> frozenset[str]:
    """A studio's abbreviations, as in "MM_Rifle_Idle_ADS". They tell sets of clips apart, but describe no style.

    They have two letters, or no vowel, or up to three capitals in a name that is not all capitals.
    """
    capitals = set() if name.isupper() else {word.lower() for word in re.findall("[A-Z]+(?![a-z])", name)}
    spelt = [word for word in Title.of(name).other_words - STYLES if word.isascii() and len(word) > 1]
    return frozenset(
        word for word in spelt if len(word) == 2 or _VOWELS.isdisjoint(word) or (len(word) == 3 and word in capitals)
    )


def style_words(text: str) -> list[str]:
    """Of tags, or of a style that is asked for."""
    return re.findall(r"[^\W_]+", text.lower())
