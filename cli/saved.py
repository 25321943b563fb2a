"""The sidebar's settings in the open file, as the options that say the same."""

import bpy

from ..operators import choices
from ..operators.company import list_members
from ..operators.crowds import crowd_arguments, list_curves
from ..operators.video import video_options
from ..scene.settings import FORMATIONS, CurveSettings, SimulationSettings, TakeSettings
from ..scene.store import stored
from ..scene.store.options import read_settings
from .names import pointer
from .options import Options
from .results import VIDEO_SETTINGS


def read(command: str) -> Options:
    context, settings = bpy.context, stored.settings()
    options = read_settings(settings, TakeSettings) | vars(choices.output(context))
    video = video_options(context.scene)
    options |= {name: video[own] for name, own in VIDEO_SETTINGS.items() if own in video}
    options |= {"label": choices.label(context), "tuning": choices.tuning(context)}
    options |= _point_to(library=choices.in_scene(settings.library_armature), ground=choices.ground(context))
    if command in ("walk", "together", "simulate", "script") and settings.keep == "LOCK":
        options["lock"] = choices.read_locked_ranges(context)
    if target := choices.in_scene(settings.target):
        options["target"] = [pointer(target)]
    if command == "walk":
        options |= read_settings(settings, CurveSettings) | _point_to(curve=choices.curve(context))
        options["keep"] = settings.keep == "AFTER"
    if command == "together":
        options |= _read_company(context)
    if command == "script":
        script = context.scene.stridepath_script
        options |= _point_to(text=script.text) | {"own_clips": script.own_clips}
    if command == "crowd":
        options |= _read_crowd(context)
    if command == "simulate":
        agents = context.scene.stridepath_agents
        options |= read_settings(agents, SimulationSettings) | _point_to(obstacles=agents.obstacles)
    if command in ("crowd", "routes"):
        options["background"] = settings.crowd.background
        if cast := settings.crowd.characters:
            options["target"] = [pointer(obj) for obj in cast.all_objects if obj.type == "ARMATURE"]
    return options


def _point_to(**chosen: bpy.types.ID | None) -> Options:
    """An option for each of these things that has been chosen."""
    return {name: pointer(block) for name, block in chosen.items() if block}


def _read_company(context: bpy.types.Context) -> Options:
    """The settings that depend on the formation wait under `saved_for` until that is known."""
    settings = context.scene.stridepath
    company, curves = settings.company, [obj for obj in context.scene.objects if obj.type == "CURVE"]
    curve = choices.curve(context) or (curves[0] if len(curves) == 1 else None)
    shared = read_settings(settings, CurveSettings) | _point_to(curve=curve, leader=choices.in_scene(company.leader))
    return {
        "formation": company.formation,
        "own_clips": company.own_clips,
        "target": [pointer(each) for each in list_members(context)],
        "saved_for": {name: shared | read_settings(company, kind) for name, kind in FORMATIONS.items()},
    }


def _read_crowd(context: bpy.types.Context) -> Options:
    crowd = context.scene.stridepath.crowd
    # Where nobody has chosen to hold or made a held crowd, a command's count is of walkers in all.
    options = crowd_arguments(context.scene, crowd.hold and crowd.is_property_set("hold"))
    if crowd.heroes:
        options["heroes"] = [pointer(crowd.heroes)]
    options |= _point_to(obstacles=crowd.obstacles)
    if crowd.source == "AREAS":
        if crowd.start and crowd.goal:
            options["areas"] = [(pointer(crowd.start), pointer(crowd.goal))]
    elif curves := list_curves(context):
        options["curve"] = list(map(pointer, curves))
    return options
