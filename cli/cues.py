"""Cues as they are written on the command line and in job files."""

import math
import re

from ..core.errors import StridepathError
from ..core.request.cues import BaseCue
from ..core.request.options import Holds, options_of
from ..core.request.registry import CUE_TYPES
from ..core.request.shorthand import Cue
from .names import find_object
from .options import Options, parse_number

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


def parse_cue(given: str | Options) -> Cue | BaseCue:
    """A cue from text such as "at=6,wait=2" or "kind=wait,at=6", or from a job's object with the same keys."""
    pairs = split_fields(given) if isinstance(given, str) else given.items()
    written = {key.strip().lower(): value for key, value in pairs if value is not None}
    if "kind" not in written:
        names_object = not re.fullmatch(r"[-+]?[\d.]+", str(written.get("facing", 0)).strip())
        return Cue(**_parse_values(written, SHORTHAND | {"facing": Holds.OBJECT} if names_object else SHORTHAND, given))
    kinds = {kind.kind.lower(): kind for kind in CUE_TYPES}
    kind = kinds.get(str(written.pop("kind")).strip().lower())
    if kind is None:
        raise StridepathError(f"The cue {given!r} is of an unknown kind. It may be {', '.join(kinds)}")
    known = {option.name: option.holds for option in options_of(kind)}
    values = _parse_values(written, known, given)
    required = [name for name in known if name in REQUIRED and known[name] is not Holds.FRAME_OR_NONE]
    if missing := [name for name in required if name not in values]:
        raise StridepathError(f"The cue {given!r} needs {' and '.join(map(repr, missing))}")
    return kind(**values)


def _parse_values(written: Options, known: dict[str, Holds], cue: str | Options) -> Options:
    for key in written:
        if key not in known:
            raise StridepathError(f"The cue {cue!r} has an unknown key {key!r}. It may have {', '.join(known)}")
    return {key: _parse_value(known[key], value, cue) for key, value in written.items()}


def _parse_value(holds: Holds, value: object, cue: str | Options) -> object:
    """The value of one of a cue's options, from its text. Angles are written in degrees."""
    text = str(value).strip()
    match holds:
        case Holds.STYLE if isinstance(value, dict):
            return value
        case Holds.TEXT | Holds.CHOICE | Holds.LABEL | Holds.CLIP | Holds.STYLE | Holds.ACTION:
            return text
        case Holds.OBJECT if isinstance(value, list) or POINT.fullmatch(text):
            return _parse_value(Holds.NUMBERS, value, cue)
        case Holds.OBJECT:
            return find_object(text)
        case Holds.SWITCH:
            return {"true": True, "false": False}.get(text.lower(), text)
        case Holds.NUMBERS | Holds.METRES_SPAN | Holds.FRAME_SPAN:
            return tuple(parse_number(part, cue) for part in (value if isinstance(value, list) else text.split(":")))
        case Holds.ANGLE:
            return math.radians(parse_number(text, cue))
    return parse_number(text, cue)
