"""Turns options into the API's values. Here `library` is always the one that the stage has loaded."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

import bpy

from .. import api
from ..api.takes import Request
from ..api.wayfinding import Place
from ..core.errors import StridepathError
from ..core.request.cue_text import parse_cue, parse_number
from ..core.request.cues import BaseCue
from ..core.request.options import options_of
from ..scene.keys.layers import playing_actions
from ..scene.rig.rig import find_deformed_meshes
from ..scene.settings import CurveSettings, TakeSettings
from .names import find_action, find_object, find_object_or_collection
from .options import TUNING, Options, pick

_NUMBERS = re.compile(r"[-+.\deE\s]+(,[-+.\deE\s]*)+")


def library(options: Options) -> api.Library:
    return api.Library(find_object(options["library"]))


def targets(options: Options) -> list[bpy.types.Object]:
    names = options.get("target") or [options.get("imported") or options["library"]]
    chosen = [find_object(name) for name in names]
    for armature in chosen:
        if "bone_map" in options:
            api.load_bone_map(armature, options["bone_map"])
        if options.get("mannequin") and not find_deformed_meshes(armature):
            api.add_mannequin(armature)
    return chosen


def target(options: Options) -> bpy.types.Object:
    chosen = targets(options)
    if len(chosen) > 1:
        raise StridepathError("Only a crowd, routes or together can have several targets")
    return chosen[0]


def pick_declared(kind: type, options: Options) -> Options:
    """The given values of the options that this dataclass declares."""
    return pick(options, *(option.name for option in options_of(kind)))


def find_meshes(options: Options, name: str) -> bpy.types.Object | bpy.types.Collection | None:
    """The object or collection that this option names, if it names one."""
    return find_object_or_collection(options[name]) if options.get(name) else None


def parse_cues(options: Options) -> list[api.Cue | BaseCue]:
    return [parse_cue(cue, find_object) for cue in options.get("cue", ())]


def curve(options: Options) -> bpy.types.Object:
    if "goal" in options or ("points" not in options and pick(options, "start", "via", "jumps")):
        return _find_route(options)
    if "curve" in options and "points" in options:
        raise StridepathError("Give a curve or points, not both")
    if "points" in options:
        return make_curve(options["points"], options)
    if "curve" in options:
        return find_object(options["curve"])
    raise StridepathError("There is no path. Give --points, or a --scene and a --curve or a --goal in it")


def take_arguments(options: Options) -> Options:
    """The given fields of `TakeSettings`, which the API's calls have as arguments."""
    saved = options.get("tuning") if options.get("saved_tuning", True) else None
    tuning = replace(saved or api.Tuning(), **pick(options, *TUNING))
    output = api.Output(**pick_declared(api.Output, options))
    found = {"ground": find_meshes(options, "ground"), "output": output, "tuning": tuning}
    return pick_declared(TakeSettings, options) | pick(options, "lock") | found


def curve_settings(options: Options, path: bpy.types.Object | None) -> CurveSettings:
    """The settings of the options, with the cues that are stored on the path and then those that are given."""
    cues = [*(api.cues_of(path) if path else ()), *parse_cues(options)]
    return CurveSettings(**pick_declared(CurveSettings, options), cues=cues)


def walk(options: Options) -> Request:
    path, settings = curve(options), TakeSettings(**{"polish": False, **take_arguments(options)})
    along, pushes = curve_settings(options, path), dict(map(_parse_push, options.get("push", ())))
    return Request(library(options), path, target(options), along, settings, _find_earlier_action(options), pushes)


def _find_earlier_action(options: Options) -> bpy.types.Action | None:
    if "after" in options:
        return find_action(options["after"])
    if not options.get("keep") or "lock" in options:
        return None
    return next(iter(playing_actions(target(options))), None)


def make_curve(points: str | Sequence[Sequence[float]], options: Options) -> bpy.types.Object:
    if isinstance(points, str):
        tight = re.sub(r"\s*,\s*", ",", points.strip(" ;"))
        points = [[parse_number(x, points) for x in point.split(",")] for point in re.split(r"[\s;]+", tight)]
    return api.create_curve(points, options.get("name", "Path"), **pick(options, "cyclic", "bezier"))


def _parse_push(text: str) -> tuple[int, list[float]]:
    frame, *velocity = (parse_number(part, text) for part in re.split("[:,]", text))
    if not math.isfinite(frame):
        raise StridepathError(f"The push {text!r} is not FRAME:VX,VY")
    return round(frame), velocity


def _find_route(options: Options) -> bpy.types.Object:
    ground, character = find_meshes(options, "ground"), targets(options)[0]
    if "goal" not in options:
        raise StridepathError("--start, --via and --jumps belong to a route. Give it a --goal")
    if "curve" in options or "points" in options:
        raise StridepathError("Give a goal, a curve or points, but only one of them")
    if ground is None:
        raise StridepathError("A goal is reached through a set. Give the --ground")
    start = _parse_place(options["start"]) if "start" in options else character
    via = [_parse_place(place) for place in options.get("via", ())]
    name, frame = options.get("name", "Route"), options.get("frame_start")
    goal, jumps = _parse_place(options["goal"]), options.get("jumps", False)
    return api.find_route(start, goal, ground, via, target=character, frame=frame, name=name, jumps=jumps)


def _parse_place(given: str | list[float]) -> Place:
    if not isinstance(given, str):
        return given
    if _NUMBERS.fullmatch(given) and given not in bpy.context.scene.objects:
        return [parse_number(part, given) for part in given.split(",")]
    return find_object(given)
