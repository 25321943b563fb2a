"""The sidebar's settings in the open file, as the options that say the same."""

import bpy

from ..operators import choices
from ..operators.crowds import timing
from ..scene.store import stored
from . import company, video
from .names import pointer
from .options import Options


def read(command: str) -> Options:
    context = bpy.context
    settings = stored.settings()
    options = vars(choices.output(context)) | {
        "engine": settings.engine,
        "seed": settings.seed,
        "frame_start": settings.frame_start,
        "label": choices.label(context),
        "tuning": choices.tuning(context),
    }
    options |= video.saved()
    if library := choices.in_scene(settings.library_armature):
        options["library"] = pointer(library)
    if target := choices.in_scene(settings.target):
        options["target"] = [pointer(target)]
    if ground := choices.ground(context):
        options["ground"] = pointer(ground)
    if command == "walk":
        options |= _walk(context)
    if command == "together":
        options |= company.saved(context)
    if command == "crowd":
        options |= _crowd(context)
    if command == "simulate":
        options["seconds"] = context.scene.stridepath_agents.seconds
        if obstacles := context.scene.stridepath_agents.obstacles:
            options["obstacles"] = pointer(obstacles)
    if command in ("crowd", "routes"):
        options["background"] = settings.crowd.background
    if command in ("crowd", "routes") and settings.crowd.characters:
        members = settings.crowd.characters.all_objects
        options["target"] = [pointer(obj) for obj in members if obj.type == "ARMATURE"]
    return options


def _walk(context: bpy.types.Context) -> Options:
    settings = context.scene.stridepath
    options = {
        "style": settings.style,
        "speed": settings.speed or None,
        "start_standing": settings.start_standing,
        "end_standing": settings.end_standing,
        "loop": settings.loop,
        "polish": settings.polish,
    }
    if curve := choices.curve(context):
        options["curve"] = pointer(curve)
    if settings.keep == "LOCK":
        options["lock"] = choices.locked(context)
    if settings.keep == "AFTER":
        options["keep"] = True
    return options


def _crowd(context: bpy.types.Context) -> Options:
    crowd = context.scene.stridepath.crowd
    options = {
        "count": crowd.count,
        "width": crowd.width,
        "labels": crowd.labels,
        "speed_spread": crowd.variation,
        "steering": crowd.steering,
        "styles": crowd.styles,
    }
    # Where nobody has chosen to hold or made a held crowd, a command's count is of walkers in all.
    options |= timing(context.scene, crowd.hold and crowd.is_property_set("hold"))
    if crowd.heroes:
        options["heroes"] = [pointer(crowd.heroes)]
    if crowd.obstacles:
        options["obstacles"] = pointer(crowd.obstacles)
    if crowd.source == "AREAS":
        if crowd.start and crowd.goal:
            options["areas"] = [(pointer(crowd.start), pointer(crowd.goal))]
    elif selected := [obj for obj in context.view_layer.objects.selected if obj.type == "CURVE"]:
        options["curve"] = sorted(map(pointer, selected))
    elif curve := choices.curve(context):
        options["curve"] = [pointer(curve)]
    return options
