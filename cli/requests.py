"""Turns options into the API's values. Here `library` is always the one that the stage has loaded."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

import bpy

from .. import api
from ..api.internal.crowd_plans import plan_crowd
from ..api.internal.request import Request
from ..api.internal.route_plans import plan_routes
from ..api.scene_plan import ScenePlan
from ..core.errors import StridepathError
from ..core.request.options import options_of
from ..core.work import Work
from ..scene.keys.layers import playing_actions
from ..scene.rig.rig import find_deformed_meshes
from ..scene.settings import CrowdSettings, CurveSettings, TakeSettings
from . import sets
from .cues import parse_cue
from .names import Name, find_action, find_object, find_object_or_collection
from .options import TUNING, Options, parse_number, pick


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


def output(options: Options) -> api.Output:
    return api.Output(**pick_declared(api.Output, options))


def ground(options: Options) -> bpy.types.Object | bpy.types.Collection | None:
    return find_object_or_collection(options["ground"]) if options.get("ground") else None


def tuning(options: Options) -> api.Tuning:
    saved = options.get("tuning") if options.get("saved_tuning", True) else None
    return replace(saved or api.Tuning(), **pick(options, *TUNING))


def curve(options: Options) -> bpy.types.Object:
    if "goal" in options or ("points" not in options and pick(options, "start", "via")):
        return sets.route(options, ground(options), targets(options)[0])
    if "curve" in options and "points" in options:
        raise StridepathError("Give a curve or points, not both")
    if "points" in options:
        return _curve_through(options["points"], options)
    if "curve" in options:
        return find_object(options["curve"])
    raise StridepathError("There is no path. Give --points, or a --scene and a --curve or a --goal in it")


def take_arguments(options: Options) -> Options:
    """The given fields of `TakeSettings`, which the API's calls have as arguments."""
    found = {"ground": ground(options), "output": output(options), "tuning": tuning(options)}
    return pick_declared(TakeSettings, options) | pick(options, "lock") | found


def curve_settings(options: Options, path: bpy.types.Object | None) -> CurveSettings:
    """The settings of the options, with the cues that are stored on the path and then those that are given."""
    cues = [*(api.cues_of(path) if path else ()), *map(parse_cue, options.get("cue", ()))]
    return CurveSettings(**pick_declared(CurveSettings, options), cues=cues)


def walk(options: Options) -> Request:
    path, settings = curve(options), TakeSettings(**{"polish": False, **take_arguments(options)})
    along, pushes = curve_settings(options, path), dict(map(_push, options.get("push", ())))
    return Request(library(options), path, target(options), along, settings, _earlier_action(options), pushes)


def plan_walkers(command: str, options: Options) -> Work[ScenePlan]:
    """The plan of the command `crowd` or `routes`."""
    shared, cues = TakeSettings(**take_arguments(options)), list(map(parse_cue, options.get("cue", ())))
    if command == "routes":
        if ("file" in options) == ("objects" in options):
            raise StridepathError("Routes need either --file or --objects")
        source = options.get("file") or [find_object(name) for name in options["objects"]]
        return plan_routes(library(options), source, targets(options), shared, options.get("origin"), cues)
    if "count" not in options:
        raise StridepathError("A crowd needs --count")
    own = pick_declared(CrowdSettings, options)
    if "heroes" in options:
        own["heroes"] = [find_object_or_collection(name) for name in options["heroes"] or ()]
    return plan_crowd(library(options), _ways(options), targets(options), shared, CrowdSettings(**own, cues=cues))


def _earlier_action(options: Options) -> bpy.types.Action | None:
    if "after" in options:
        return find_action(options["after"])
    if not options.get("keep") or "lock" in options:
        return None
    return next(iter(playing_actions(target(options))), None)


def _curve_through(points: str | Sequence[Sequence[float]], options: Options) -> bpy.types.Object:
    if isinstance(points, str):
        tight = re.sub(r"\s*,\s*", ",", points.strip(" ;"))
        points = [[parse_number(x, points) for x in point.split(",")] for point in re.split(r"[\s;]+", tight)]
    return api.create_curve(points, options.get("name", "Path"), **pick(options, "cyclic", "bezier"))


def _ways(options: Options) -> list[bpy.types.Object | api.Areas]:
    ways = [find_object(name) for name in options.get("curve", ())]
    ways += [_curve_through(points, {}) for points in options.get("points", ())]
    ways += [_areas(pair, options.get("obstacles")) for pair in options.get("areas", ())]
    return ways


def _areas(pair: str | tuple[Name, Name], obstacles: Name | None) -> api.Areas:
    if isinstance(pair, str):
        start, _, goal = pair.partition(":")
        pair = (start, goal)
    in_the_way = find_object_or_collection(obstacles) if obstacles else ()
    return api.Areas(find_object(pair[0]), find_object(pair[1]), in_the_way)


def _push(text: str) -> tuple[int, list[float]]:
    frame, *velocity = (parse_number(part, text) for part in re.split("[:,]", text))
    if not math.isfinite(frame):
        raise StridepathError(f"The push {text!r} is not FRAME:VX,VY")
    return round(frame), velocity
