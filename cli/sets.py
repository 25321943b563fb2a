"""The options that ask for a way through the set, in place of a curve."""

import re

import bpy

from .. import api
from ..api.wayfinding import Place
from ..core.errors import StridepathError
from .names import find_object
from .options import Options, parse_number

_NUMBERS = re.compile(r"[-+.\deE\s]+(,[-+.\deE\s]*)+")


def route(options: Options, ground: object, character: bpy.types.Object) -> bpy.types.Object:
    if "goal" not in options:
        raise StridepathError("--start and --via belong to a route. Give it a --goal")
    if "curve" in options or "points" in options:
        raise StridepathError("Give a goal, a curve or points, but only one of them")
    if ground is None:
        raise StridepathError("A goal is reached through a set. Give the --ground")
    start = _place(options["start"]) if "start" in options else character
    via = [_place(place) for place in options.get("via", ())]
    name, frame = options.get("name", "Route"), options.get("frame_start")
    return api.find_route(start, _place(options["goal"]), ground, via, target=character, frame=frame, name=name)


def _place(given: str | list[float]) -> Place:
    if not isinstance(given, str):
        return given
    if _NUMBERS.fullmatch(given) and given not in bpy.context.scene.objects:
        return [parse_number(part, given) for part in given.split(",")]
    return find_object(given)
