"""The command `together`."""

import bpy

from .. import api
from ..api.internal.company_plan import CompanyPlan
from ..api.internal.company_requests import Outing, planned_following, planned_meeting, planned_together
from ..api.internal.request import whole_take_style
from ..core.errors import StridepathError
from ..core.work import Work
from ..operators import choices
from ..operators.company import library_of, members
from ..scene.settings import FORMATIONS
from ..scene.store.options import read_settings
from . import requests
from .cues import parse_cue
from .names import find_object, pointer
from .options import Options, overlaid, some

ALONG_A_CURVE = ("curve", "points", "bezier", "cyclic", "cue", "speed", "start_standing")
# The options that only some formations take.
OWN = {
    "abreast": (*ALONG_A_CURVE, "end_standing", "glances"),
    "file": (*ALONG_A_CURVE, "end_standing", "glances"),
    "meet": (*ALONG_A_CURVE, "at", "frame", "wait"),
    "follow": ("leader", "frames"),
}


def saved(context: bpy.types.Context) -> Options:
    """The sidebar's settings. Those that depend on the formation wait under `saved_for` until that is known."""
    settings = context.scene.stridepath
    company, curves = settings.company, [obj for obj in context.scene.objects if obj.type == "CURVE"]
    shared = {
        "speed": settings.speed or None,
        "start_standing": settings.start_standing,
        "end_standing": settings.end_standing,
    }
    if curve := choices.curve(context) or (curves[0] if len(curves) == 1 else None):
        shared["curve"] = pointer(curve)
    if leader := choices.in_scene(company.leader):
        shared["leader"] = pointer(leader)
    return {
        "formation": company.formation,
        "style": settings.style,
        "own_clips": company.own_clips,
        "target": [pointer(each) for each in members(context)],
        "saved_for": {name: shared | read_settings(company, kind) for name, kind in FORMATIONS.items()},
    }


def company_plan(given: Options) -> Work[CompanyPlan]:
    formation = "follow" if "leader" in given else given.get("formation", "abreast")
    for name in sorted({name for names in OWN.values() for name in names} - set(OWN[formation])):
        if name in given:
            raise StridepathError(f"--{name.replace('_', '-')} has no meaning in the formation {formation!r}")
    options = overlaid(given.get("saved_for", {}).get(formation, {}), given)
    if not options.get("target"):
        raise StridepathError("The command together needs a --scene, and its characters' names after --target")
    targets = requests.targets(options)
    libraries = [library_of(each, requests.library(options), options.get("own_clips", False)) for each in targets]
    staging = requests.staging(options)
    if formation == "follow":
        if "leader" not in options:
            raise StridepathError("Following needs --leader")
        settings = some(options, "gap", "frames", "label", "style")
        return planned_following(libraries, find_object(options["leader"]), targets, staging, **settings)
    curve = requests.curve(options)
    cues = [*whole_take_style(options.get("style")), *api.cues_of(curve), *map(parse_cue, options.get("cue", ()))]
    outing = Outing(curve, cues, **some(options, "label", "speed", "start_standing", "end_standing"))
    if formation == "meet":
        return planned_meeting(libraries, outing, targets, staging, **some(options, "gap", "at", "frame", "wait"))
    settings = some(options, "gap", "glances")
    return planned_together(libraries, outing, targets, staging, single_file=formation == "file", **settings)
