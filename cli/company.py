"""The command `together`."""

import bpy

from ..api.internal.company_plans import plan_formation
from ..api.scene_plan import ScenePlan
from ..core.errors import StridepathError
from ..core.work import Work
from ..operators import choices
from ..operators.company import library_of, members
from ..scene.settings import FORMATIONS, CurveSettings, TakeSettings
from ..scene.store.options import read_settings
from . import requests
from .names import find_object, pointer
from .options import Options, flags_of, overlay

ANY_FORMATION = ("label", "style")  # of the settings of a curve
ALONG_A_CURVE = ("curve", "points", "bezier", "cyclic", *(set(flags_of(CurveSettings)) - set(ANY_FORMATION)))


def _own_options(formation: str) -> set[str]:
    """The options that this formation takes, of those that only some take."""
    way = {"leader"} if formation == "follow" else set(ALONG_A_CURVE)
    return way.union(flags_of(FORMATIONS[formation])) - ({"end_standing"} if formation == "meet" else set())


def read_saved(context: bpy.types.Context) -> Options:
    """The sidebar's settings. Those that depend on the formation wait under `saved_for` until that is known."""
    settings = context.scene.stridepath
    company, curves = settings.company, [obj for obj in context.scene.objects if obj.type == "CURVE"]
    shared = read_settings(settings, CurveSettings)
    if curve := choices.curve(context) or (curves[0] if len(curves) == 1 else None):
        shared["curve"] = pointer(curve)
    if leader := choices.in_scene(company.leader):
        shared["leader"] = pointer(leader)
    return {
        "formation": company.formation,
        "own_clips": company.own_clips,
        "target": [pointer(each) for each in members(context)],
        "saved_for": {name: shared | read_settings(company, kind) for name, kind in FORMATIONS.items()},
    }


def plan_company(given: Options) -> Work[ScenePlan]:
    formation = "follow" if "leader" in given else given.get("formation", "abreast")
    for name in sorted(set().union(*map(_own_options, FORMATIONS)) - _own_options(formation)):
        if name in given:
            raise StridepathError(f"--{name.replace('_', '-')} has no meaning in the formation {formation!r}")
    options = overlay(given.get("saved_for", {}).get(formation, {}), given)
    if not options.get("target"):
        raise StridepathError("The command together needs a --scene, and its characters' names after --target")
    targets = requests.targets(options)
    libraries = [library_of(each, requests.library(options), options.get("own_clips", False)) for each in targets]
    if formation == "follow" and "leader" not in options:
        raise StridepathError("Following needs --leader")
    curve = None if formation == "follow" else requests.curve(options)
    kind, settings = FORMATIONS[formation], TakeSettings(**requests.take_arguments(options))
    along, own = requests.curve_settings(options, curve), kind(**requests.pick_declared(kind, options))
    return plan_formation(formation, libraries, curve or find_object(options["leader"]), targets, settings, along, own)
