"""What bone names say: a side, and words such as "thigh", in any common spelling."""

import re
import unicodedata
from functools import lru_cache

# Patterns for `matches`.
TWIST = "twist|roll"
END = "end$|nub$|tip$"
HELPER = f"{TWIST}|share|corrective|helper|pole|target|control|ctrl|^mch|^ik|ik$|ikparent"
ACCESSORY = (
    "hair|braid|bangs|beard|tail|wing|antenna|cape|cloak|scarf|hood|ribbon|necklace|backpack|quiver|saddle"
    "|weapon|sword|shield"
)

NAMES_REMEMBERED = 8192

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_A-Za-z]+")
_SIDES = {"l": "L", "left": "L", "lt": "L", "r": "R", "right": "R", "rt": "R"}
_JOINED_SIDE = re.compile(
    r"^(left|right|l|r)(?=hip|femur|tibia|foot|toe|clav|humer|radi|wrist|hand|fing|thumb|up|leg|arm"
    r"|thigh|shin|calf|knee|ankle|elbow|fore|shoulder|low)"
)
# The standard bones of MikuMikuDance. A word comes before any shorter one that it begins with.
_JAPANESE = {
    "左": "left",
    "右": "right",
    "足先EX": "toe",
    "つま先": "toe tip",
    "足首": "ankle",
    "足": "leg",
    "ひざ": "knee",
    "膝": "knee",
    "肩": "shoulder",
    "腕": "arm",
    "ひじ": "elbow",
    "肘": "elbow",
    "手首": "wrist",
    "捩": "twist",
    "親指": "thumb",
    "人差指": "index",
    "人指": "index",
    "中指": "middle",
    "薬指": "ring",
    "小指": "little",
    "親": "parent",
    "首": "neck",
    "頭": "head",
    "目": "eye",
    "髪": "hair",
    "スカート": "skirt",
    "先": "tip",
}
_JAPANESE_WORD = re.compile("|".join(_JAPANESE))


def split_words(name: str) -> list[str]:
    """A bone name's lower-case words, without any namespace such as `mixamorig:`."""
    own = unicodedata.normalize("NFKC", re.split(r"[:|]", name)[-1])
    english = _JAPANESE_WORD.sub(lambda word: f" {_JAPANESE[word[0]]} ", own)
    return [word.lower() for word in _WORD.findall(english)]


@lru_cache(NAMES_REMEMBERED)
def find_side(name: str) -> str:
    """The side that a name gives: "L", "R" or "". The last counts: `r_toe.L` is a rear toe on the left."""
    for word in reversed(split_words(name)):
        joined = _JOINED_SIDE.match(word)
        if found := _SIDES.get(joined[1] if joined else word):
            return found
    return ""


@lru_cache(NAMES_REMEMBERED)
def find_stem(name: str) -> str:
    """The name's words run together, without its side: the same for a bone and its mirror image."""
    return "".join(_JOINED_SIDE.sub("", word) for word in split_words(name) if word not in _SIDES)


def matches(name: str, pattern: str) -> bool:
    return bool(re.search(pattern, find_stem(name)))
