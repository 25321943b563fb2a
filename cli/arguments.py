"""The command line's words. A job file's keys are the same, with underscores for the dashes."""

import argparse
import difflib
from typing import Any, NoReturn

from ..core.errors import StridepathError
from ..scene.engines import ENGINES
from ..scene.keys import TRAVELS
from ..scene.preview import VIEWS

FLAG: dict[str, Any] = {"action": "store_true"}
STAGE: dict[str, dict[str, Any]] = {
    "scene": {
        "metavar": "FILE.blend",
        "help": "open this first: its curves, cues, characters, ground and library can be used",
    },
    "clips": {"nargs": "+", "metavar": "PATH", "help": "BVH, FBX or glTF files or folders to import"},
    "sample": FLAG | {"help": "use the synthetic sample library"},
    "library": {"metavar": "ARMATURE", "help": "which of the scene's libraries to use"},
    "unit": {"type": float, "help": "metres to one unit of the clips (default: worked out)"},
    "up": {"help": "the clips' up axis, such as Y or Z (default: worked out)"},
    "clip_fps": {"type": float, "help": "the clips' true frame rate (default: worked out)"},
    "threshold": {"type": float, "help": "the transition threshold in metres"},
    "mark": {
        "action": "append",
        "metavar": "CLIP:LABEL[:START:END]",
        "help": "label a clip or a range of it; the label 'banned' keeps it out",
    },
    "fps": {"type": float, "help": "the output's frame rate (default: the scene's, or 30)"},
    "character": {"metavar": "FILE", "help": "an FBX or glTF character to import and animate"},
    "bone_map": {"metavar": "FILE.json", "help": "a bone map preset for the character"},
    "mannequin": FLAG | {"help": "put a simple body on a character that has none"},
}
COMMON: dict[str, dict[str, Any]] = {
    "target": {
        "nargs": "+",
        "metavar": "ARMATURE",
        "help": "the scene's armature to animate; several for a mixed crowd",
    },
    "ground": {"metavar": "NAME", "help": "the scene's mesh or collection to walk on"},
    "frame_start": {"type": int},
    "travel": {"choices": TRAVELS, "help": "what carries the character across the floor"},
    "tolerance": {"type": float, "help": "metres that the upper body may stray to save keys"},
    "markers": FLAG | {"help": "mark footsteps in the action"},
    "nla": FLAG | {"help": "push the action to the NLA"},
}
FILES: dict[str, dict[str, Any]] = {
    "output": {
        "action": "append",
        "metavar": "FILE",
        "help": "write a .blend, .bvh, .fbx, .glb or .gltf; may be repeated",
    },
    "report": {"metavar": "FILE.json", "help": "write the report"},
    "preview": {"metavar": "FILE", "help": "render an .mp4, or a .png contact sheet"},
    "view": {"choices": list(VIEWS), "help": "the preview's camera"},
}
SEEDED: dict[str, dict[str, Any]] = {"seed": {"type": int}}
ENGINE: dict[str, dict[str, Any]] = SEEDED | {"engine": {"choices": ENGINES}}
COMMANDS: dict[str, tuple[str, dict[str, dict[str, Any]]]] = {
    "walk": (
        "follow a curve (the default command)",
        ENGINE
        | {
            "curve": {"metavar": "NAME", "help": "the scene's curve, with its stored cues"},
            "points": {"metavar": "'X,Y X,Y ...'", "help": "the path as points, in place of a curve"},
            "bezier": FLAG | {"help": "curve smoothly through the points"},
            "cyclic": FLAG | {"help": "close the points into a ring"},
            "label": {"help": "the gait to start in"},
            "speed": {"type": float, "help": "metres a second"},
            "cue": {
                "action": "append",
                "metavar": "at=6,wait=2",
                "help": "keys: at, label, speed, frame, wait, facing (degrees or an object), clip, frames=A:B",
            },
            "start_standing": FLAG,
            "end_standing": FLAG,
            "loop": FLAG | {"help": "make a seamless loop of a cyclic curve"},
            "lock": {
                "nargs": 2,
                "type": int,
                "metavar": ("FIRST", "LAST"),
                "help": "keep these frames of the character's action",
            },
            "after": {"metavar": "ACTION", "help": "carry on from the end of this action"},
            "push": {"action": "append", "metavar": "FRAME:VX,VY", "help": "shove the character (engine field)"},
        },
    ),
    "join": (
        "join two clips by the quickest good route",
        {"first": {"metavar": "CLIP"}, "second": {"metavar": "CLIP"}},
    ),
    "wander": ("move about at random", SEEDED | {"seconds": {"type": float}, "label": {}, "radius": {"type": float}}),
    "crowd": (
        "fill curves, or the way between two areas, with walkers",
        ENGINE
        | {
            "curve": {"action": "append", "metavar": "NAME", "help": "may be repeated"},
            "points": {"action": "append", "metavar": "'X,Y X,Y ...'", "help": "may be repeated"},
            "areas": {
                "action": "append",
                "metavar": "START:GOAL",
                "help": "two of the scene's meshes; may be repeated",
            },
            "obstacles": {"metavar": "NAME", "help": "the scene's mesh or collection to walk around, with --areas"},
            "count": {"type": int},
            "width": {"type": float},
            "labels": {"metavar": "'walk 4, run 1'"},
            "speed_spread": {"type": float},
            "full": FLAG | {"help": "everyone is on the way from the first frame"},
            "over": {"type": float, "help": "seconds over which they enter"},
        },
    ),
    "routes": (
        "follow timed routes",
        ENGINE
        | {
            "file": {"help": "a CSV or JSON file of agent, time, x, y"},
            "objects": {"nargs": "+", "metavar": "NAME", "help": "the scene's animated objects"},
        },
    ),
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise StridepathError(f"{message}. See --help")

    def parse_args(self, args: Any = None, namespace: Any = None) -> Any:
        implied = bool(args) and args[0].startswith("-") and args[0] not in ("-h", "--help")
        return super().parse_args(["walk"] * implied + list(args), namespace)


def parser() -> argparse.ArgumentParser:
    main = _Parser(
        prog="blender --command stridepath",
        description="Keyframed walks from your own motion capture.",
        epilog="Each command has its own --help.",
    )
    commands = main.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add(name: str, text: str, options: dict[str, dict[str, Any]]) -> argparse.ArgumentParser:
        command = commands.add_parser(
            name, help=text, description=text, argument_default=argparse.SUPPRESS, allow_abbrev=False
        )
        options = options | {
            "overwrite": FLAG | {"help": "allow an output to replace one of the inputs"},
            "quiet": FLAG | {"help": "print no progress"},
        }
        for key, settings in options.items():
            command.add_argument("--" + key.replace("_", "-"), *["-o"] * (key == "output"), **settings)
        return command

    for name, (text, own) in COMMANDS.items():
        add(name, text, STAGE | own | COMMON | FILES)
    parts = {"parts": {"metavar": "FOLDER", "help": "where finished parts are kept (default: beside the job file)"}}
    add(
        "batch",
        "make the parts of a job file that are not finished yet",
        parts | {"shard": {"metavar": "I/N", "help": "make only share I of N, from 1"}},
    ).add_argument("job")
    add("gather", "put a job's finished parts into one file", parts | FILES).add_argument("job")
    return main


def checked(given: Any, known: dict[str, dict[str, Any]], where: str) -> dict[str, Any]:
    """A job file's options, held to what the command line would accept. One value stands for a list of one."""
    if not isinstance(given, dict):
        raise StridepathError(f"{where} must be an object of named options")
    options = {}
    for key, value in given.items():
        name = key.strip().lower().replace("-", "_")
        name = "cue" if name == "cues" else name
        if name not in known:
            hint = "".join(f". Did you mean {word!r}?" for word in difflib.get_close_matches(name, known, 1))
            raise StridepathError(f"{where} has an unknown option {key!r}{hint}")
        settings = known[name]
        several = settings.get("action") == "append" or "nargs" in settings
        if several and (not isinstance(value, list) or (name == "points" and value and not _is_line(value[0]))):
            value = [value]
        if value is not None and value != [None]:
            try:
                members = [_converted(name, settings, member) for member in (value if several else [value])]
                if isinstance(settings.get("nargs"), int) and len(members) != settings["nargs"]:
                    raise ValueError
            except (ValueError, OverflowError):
                raise StridepathError(f"{where}: {value!r} is not a usable {key}. See --help") from None
            options[name] = members if several else members[0]
    return options


def _converted(name: str, settings: dict[str, Any], value: Any) -> Any:
    """Numbers and switches may be written as text, as a spreadsheet gives them."""
    if isinstance(value, list | dict):
        if not isinstance(value, {"points": list, "cue": dict, "labels": dict}.get(name, str)):
            raise ValueError
        return value
    text = str(value).strip()
    if settings.get("action") == "store_true":
        return bool(["false", "true"].index(text.lower()))
    if "choices" in settings:
        return settings["choices"][settings["choices"].index(text.lower())]
    if settings.get("type") is int and not float(text).is_integer():
        raise ValueError
    return settings["type"](float(text)) if "type" in settings else text


def _is_line(value: Any) -> bool:
    return isinstance(value, str) or (isinstance(value, list) and bool(value) and isinstance(value[0], list))
