"""What bone names say: a side, and words such as "thigh", in any common spelling."""

import re

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_SIDES = {"l": "L", "left": "L", "lt": "L", "r": "R", "right": "R", "rt": "R"}
_JOINED_SIDE = re.compile(
    r"(left|right|l|r)(?=hip|femur|tibia|foot|toe|clav|humer|radi|wrist|hand|fing|thumb|up|leg|arm)"
)


def words(name: str) -> list[str]:
    """Lower-case words, without any namespace such as `mixamorig:`."""
    return [word.lower() for word in _WORD.findall(re.split(r"[:|]", name)[-1])]


def side(name: str) -> str:
    """Either "L" or "R", or nothing."""
    for word in words(name):
        joined = _JOINED_SIDE.match(word)
        if found := _SIDES.get(joined[1] if joined else word):
            return found
    return ""


def stem(name: str) -> str:
    """The name's words run together, without its side: the same for a bone and its mirror image."""
    return "".join(
        _JOINED_SIDE.sub("", word, count=1) if _JOINED_SIDE.match(word) else word
        for word in words(name)
        if word not in _SIDES
    )


def says(name: str, pattern: str) -> bool:
    return bool(re.search(pattern, stem(name)))
