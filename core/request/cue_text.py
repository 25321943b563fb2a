"""Cues as they are written on the command line, in job files and in scripts."""

import math
import re
from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any

from ..errors import StridepathError
from .cues import BaseCue
from .mixes import mix_as_text
from .options import Holds, options_of
from .registry import CUE_TYPES
from .shorthand import Cue

Written = str | Mapping[str, Any]
FindObject = Callable[[str], object]

SHORTHAND = {  # `facing` may also name an object
    "at": Holds.METRES,
    "label": Holds.LABEL,
    "frame": Holds.WHOLE,
    "wait": Holds.SECONDS,
    "facing": Holds.ANGLE,
    "clip": Holds.CLIP,
    "speed": Holds.SPEED,
    "frames": Holds.NUMBERS,
    "idle": Holds.CLIP,
}
POINT = re.compile(r"[-+.\d\s]+(:[-+.\d\s]+){1,2}")  # as 7:2.5:2
# The keys for which no default could be what was meant.
REQUIRED = ("at", "frame", "frame_end", "label", "clip", "speed", "target", "clip_name", "seat", "action")


def split_fields(text: str) -> list[tuple[str, str]]:
    """The keys, in lower case, and the values of text such as "at=6,wait=2". A value may have commas of its own."""
    parts = [part.partition("=") for part in re.split(r",(?=\s*\w+\s*=)", text)]
    return [(key.strip().lower(), value.strip()) for key, _, value in parts]


def parse_cue(given: Written, find_object: FindObject) -> Cue | BaseCue:
    """A cue from text such as "at=6,wait=2" or "kind=wait,at=6", or from a job's object with the same keys."""
    pairs = split_fields(given) if isinstance(given, str) else given.items()
    written = {key.strip().lower(): value for key, value in pairs if value is not None}
    if "kind" not in written:
        names_object = not re.fullmatch(r"[-+]?[\d.]+", str(written.get("facing", 0)).strip())
        known = SHORTHAND | {"facing": Holds.OBJECT} if names_object else SHORTHAND
        return Cue(**_parse_values(written, known, given, find_object))
    kinds = {kind.kind.lower(): kind for kind in CUE_TYPES}
    kind = kinds.get(str(written.pop("kind")).strip().lower())
    if kind is None:
        raise StridepathError(f"The cue {given!r} is of an unknown kind. It may be {', '.join(kinds)}")
    known = {option.name: option.holds for option in options_of(kind)}
    values = _parse_values(written, known, given, find_object)
    required = [name for name in known if name in REQUIRED and known[name] is not Holds.FRAME_OR_NONE]
    if missing := [name for name in required if name not in values]:
        raise StridepathError(f"The cue {given!r} needs {' and '.join(map(repr, missing))}")
    return kind(**values)


def _parse_values(
    written: Mapping[str, Any], known: dict[str, Holds], cue: Written, find: FindObject
) -> dict[str, Any]:
    for key in written:
        if key not in known:
            raise StridepathError(f"The cue {cue!r} has an unknown key {key!r}. It may have {', '.join(known)}")
    return {key: _parse_value(known[key], value, cue, find) for key, value in written.items()}


def _parse_value(holds: Holds, value: object, cue: Written, find: FindObject) -> object:
    """The value of one of a cue's options, from its text. Angles are written in degrees."""
    text = str(value).strip()
    match holds:
        case Holds.STYLE if isinstance(value, dict):
            return value
        case Holds.TEXT | Holds.CHOICE | Holds.LABEL | Holds.CLIP | Holds.STYLE | Holds.ACTION:
            return text
        case Holds.OBJECT if isinstance(value, list) or POINT.fullmatch(text):
            return _parse_value(Holds.NUMBERS, value, cue, find)
        case Holds.OBJECT:
            return find(text)
        case Holds.SWITCH:
            return {"true": True, "false": False}.get(text.lower(), text)
        case Holds.NUMBERS | Holds.METRES_SPAN | Holds.FRAME_SPAN:
            return tuple(parse_number(part, cue) for part in (value if isinstance(value, list) else text.split(":")))
        case Holds.ANGLE:
            return math.radians(parse_number(text, cue))
    return parse_number(text, cue)


def parse_number(text: object, within: object) -> float:
    try:
        return float(str(text))
    except ValueError:
        raise StridepathError(f"{text!r} in {within!r} is not a number") from None


def format_cue(cue: BaseCue) -> str:
    """The text that `parse_cue` reads as this cue."""
    fields = [f"kind={cue.kind.lower()}"]
    for option in options_of(type(cue)):
        value = getattr(cue, option.name)
        if value is not None and (value != option.default or option.name in REQUIRED):
            fields.append(
                f"{option.name}={_format_value(math.degrees(value) if option.holds is Holds.ANGLE else value)}"
            )
    return ", ".join(fields)


def _format_value(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Real):
        return f"{float(value):.12g}"
    if isinstance(value, tuple):
        return ":".join(map(_format_value, value))
    return mix_as_text(value) if isinstance(value, Mapping) else str(getattr(value, "name", value))
