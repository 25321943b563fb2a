"""Turns the command line's words into options."""

import argparse
from collections.abc import Sequence
from typing import NoReturn

from ..core.errors import StridepathError
from . import options
from .options import Flag, Options

COMMANDS = {
    "walk": ("follow a curve (the default command)", options.WALK),
    "clean": ("put one clip on the character, with its jitter removed and its feet planted", options.CLEAN),
    "join": ("join two clips by the quickest good route", options.JOIN),
    "wander": ("move about at random", options.WANDER),
    "crowd": ("fill curves, or the way between two areas, with walkers", options.CROWD),
    "routes": ("follow timed routes", options.ROUTES),
    "together": ("walk several characters side by side, to a meeting, or after a leader", options.TOGETHER),
    "script": ("stage a whole scene from a few sentences", options.SCRIPT),
    "simulate": ("let agents find their own ways to goals, or chase and flee", options.SIMULATE),
}
ALWAYS = {
    "overwrite": Flag("allow an output to replace one of the inputs", bool),
    "quiet": Flag("print no progress", bool),
}
PARTS = {"parts": Flag("where finished parts are kept (default: beside the job file)", metavar="FOLDER")}
SHARD = {"shard": Flag("make only share I of N, from 1", metavar="I/N")}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise StridepathError(f"{message}. See --help")


def parse(words: Sequence[str]) -> Options:
    """The `command`, and only those options that were given."""
    if words and words[0].startswith("-") and words[0] not in ("-h", "--help"):
        words = ["walk", *words]
    return vars(_make_parser().parse_args(words))


def _make_parser() -> argparse.ArgumentParser:
    main = _Parser(
        prog="blender --command stridepath",
        description="Keyframed walks from your own motion capture.",
        epilog="Each command has its own --help.",
    )
    commands = main.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add_command(name: str, text: str, flags: dict[str, Flag]) -> argparse.ArgumentParser:
        command = commands.add_parser(
            name, help=text, description=text, argument_default=argparse.SUPPRESS, allow_abbrev=False
        )
        for key, option in (flags | ALWAYS).items():
            _add_option(command, key, option)
        return command

    for name, (text, own) in COMMANDS.items():
        add_command(name, text, options.STAGE | own | options.COMMON | options.FILES)
    add_command("train", "train learned engines, and save them in a .blend", options.STAGE | options.TRAIN)
    batch = add_command("batch", "make the parts of a job file that are not finished yet", PARTS | SHARD)
    batch.add_argument("job")
    gather = add_command("gather", "put a job's finished parts into one file", PARTS | options.FILES)
    gather.add_argument("job")
    return main


def _add_option(command: argparse.ArgumentParser, name: str, option: Flag) -> None:
    dashed = name.replace("_", "-")
    flags = ["--output", "-o"] if name == "output" else [f"--{dashed}"]
    if option.kind is bool:
        command.add_argument(*flags, action=argparse.BooleanOptionalAction, help=option.help)
        return
    command.add_argument(
        *flags,
        action="append" if option.repeated else "store",
        nargs=option.count,
        type=option.kind,
        choices=option.choices,
        metavar=option.metavar,
        help=option.help,
    )
    if option.without:
        command.add_argument(f"--no-{dashed}", dest=name, action="store_const", const=None, help=option.without)
