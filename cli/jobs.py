"""Reads job files, and holds their options to what the command line would accept."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from ..core.errors import StridepathError, suggest_spelling
from ..core.files import read_json
from . import inputs, results
from .options import COMMON, CROWD, FILES, ROUTES, SCRIPT, STAGE, TOGETHER, WALK, Flag, Options, overlay, pick

MAX_SHOTS = 10_000
KINDS = {  # for each of a job's main keys, its command and its options
    "shots": ("walk", WALK | COMMON | FILES | {"name": Flag()}),
    "scripts": ("script", SCRIPT | COMMON | FILES),
    "crowd": ("crowd", CROWD | COMMON),
    "routes": ("routes", ROUTES | COMMON),
    "together": ("together", TOGETHER | COMMON),
}
OF_SHOTS = ("walk", "script")  # the commands whose jobs list shots, each with its own files
PATHS = (*inputs.NAMED, "clips", "sentence_model", *results.SUFFIXES)
# The options that may be JSON in place of text.
STRUCTURED = {"points": list, "start": list, "goal": list, "via": list, "cue": dict, "labels": dict, "styles": dict}
_ESCAPED = re.compile(r"[\b\f\n\r\t]")  # what JSON makes of a Windows path such as "out\take.fbx"


@dataclass(frozen=True)
class JobFile:
    path: Path
    command: str
    written: list[Options]  # of each shot, or of the one crowd, with the shared ones. Paths are as in the file

    def options(self, index: int = 0) -> Options:
        """One shot's options, with full paths. Those that set the stage are the same for every shot."""
        options = dict(self.written[index])
        for name in options.keys() & PATHS:
            given = options[name]
            options[name] = list(map(self._full, given)) if isinstance(given, list) else self._full(given)
        return options

    def _full(self, path: str) -> str:
        """A full path with forward slashes, since a job that was written on Windows may run on another system."""
        return str(self.path.parent / Path(path.replace("\\", "/")).expanduser())


def read(path: Path) -> JobFile:
    data = read_json(path)
    if not isinstance(data, dict):
        raise StridepathError(f"{path.name} must be an object with one of {', '.join(map(repr, KINDS))}")
    titles = [title for title in data if _normalise_key(title) in KINDS]
    if len(titles) != 1:
        raise StridepathError(f"{path.name} must have exactly one of {', '.join(map(repr, KINDS))}")
    kind = _normalise_key(titles[0])
    body = data.pop(titles[0])
    command, known = KINDS[kind]
    shareable = {name: option for name, option in known.items() if name not in FILES}
    shared = _check_options(data, STAGE | shareable, path.name)
    if command not in OF_SHOTS:
        own = [_check_options(body, known, f"{path.name}, {kind}")]
    elif isinstance(body, list) and 0 < len(body) <= MAX_SHOTS:
        own = [_check_options(shot, known, f"{path.name}, shot {number}") for number, shot in enumerate(body, 1)]
    else:
        raise StridepathError(f"{path.name}: {kind!r} must be a list of 1 to {MAX_SHOTS:,} {kind}")
    stage = pick(shared, *STAGE)  # whatever a shot chooses in its place
    return JobFile(path.absolute(), command, [overlay(shared, options) | stage for options in own])


def _normalise_key(key: str) -> str:
    name = key.strip().lower().replace("-", "_").replace(" ", "_")
    return "cue" if name == "cues" else name


def _check_options(given: object, known: dict[str, Flag], where: str) -> Options:
    """A job's options, checked. null is the same as leaving one out, and "no_ground": true is --no-ground."""
    if not isinstance(given, dict):
        raise StridepathError(f"{where} must be an object of named options")
    negations = {f"no_{name}": name for name, option in known.items() if option.kind is bool or option.without}
    options: Options = {}
    for key, value in given.items():
        name = _normalise_key(key)
        if name not in known and name not in negations:
            raise StridepathError(f"{where} has an unknown option {key!r}{suggest_spelling(name, known)}")
        if value is None or value == [None]:
            continue
        try:
            if name in known:
                value = _parse_value(name, known[name], value)
            elif _parse_switch(value):
                name = negations[name]
                value = False if known[name].kind is bool else None
            else:
                continue
        except (ValueError, OverflowError):
            raise StridepathError(f"{where}: {value!r} is not a usable {key}. See --help") from None
        if name in PATHS and _ESCAPED.search("".join(value) if isinstance(value, list) else str(value)):
            raise StridepathError(f"{where}: a lone backslash has garbled the {key} {value!r}. Write / between folders")
        if name in options:
            raise StridepathError(f"{where} gives {name!r} twice. Remove one")
        options[name] = value
    return options


def _parse_value(name: str, option: Flag, value: object) -> object:
    """An option's value from a job file, where one value stands for a list of one. Raises ValueError."""
    if not option.is_list:
        return _parse_member(name, option, value)
    if not isinstance(value, list) or _is_one_value(name, value):
        value = [value]
    if option.repeated and option.count and value:
        groups = value if isinstance(value[0], list) else [value]
        return [_parse_value(name, replace(option, repeated=False), group) for group in groups]
    if isinstance(option.count, int) and len(value) != option.count:
        raise ValueError
    return [_parse_member(name, option, member) for member in value]


def _is_one_value(name: str, members: list[object]) -> bool:
    """Whether a list is one place on the way, as [4, 0] is, or one path, as [[0, 0], [5, 0]] is, and not several."""
    first = members[0] if members else ""
    if name == "via":
        return isinstance(first, int | float)
    is_path = isinstance(first, str) or (isinstance(first, list) and first and isinstance(first[0], list))
    return name == "points" and not is_path


def _parse_member(name: str, option: Flag, value: object) -> object:
    """One value. Numbers and switches may be written as text, as a spreadsheet gives them. Raises ValueError."""
    if isinstance(value, list | dict):
        if type(value) is not STRUCTURED.get(name):
            raise ValueError
        return value
    if option.kind is bool:
        return _parse_switch(value)
    if value is None or isinstance(value, bool):
        raise ValueError
    text = str(value).strip()
    if option.choices:
        if text.lower() not in option.choices:
            raise ValueError
        return text.lower()
    if option.kind is str:
        if "\0" in text:  # as on a command line
            raise ValueError
        return text
    if option.kind is int and not float(text).is_integer():
        raise ValueError
    return option.kind(float(text))


def _parse_switch(value: object) -> bool:
    text = str(value).strip().lower()
    if text not in ("true", "false"):
        raise ValueError
    return text == "true"
