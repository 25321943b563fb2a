"""The sidebar's settings in the open file, as the options that say the same."""

import bpy

from ..operators import choices
from ..operators.crowds import crowd_arguments
from ..scene.settings import CurveSettings, SimulationSettings, TakeSettings
from ..scene.store import stored
from ..scene.store.options import read_settings
from . import company, video
from .names import pointer
from .options import Options


def read(command: str) -> Options:
    context = bpy.context
    settings = stored.settings()
    options = read_settings(settings, TakeSettings) | vars(choices.output(context))
    options |= {"label": choices.label(context), "tuning": choices.tuning(context)}
    if command in ("walk", "together", "simulate") and settings.keep == "LOCK":
        options["lock"] = choices.locked_ranges(context)
    options |= video.read_saved()
    if library := choices.in_scene(settings.library_armature):
        options["library"] = pointer(library)
    if target := choices.in_scene(settings.target):
        options["target"] = [pointer(target)]
    if ground := choices.ground(context):
        options["ground"] = pointer(ground)
    if command == "walk":
        options |= _walk(context)
    if command == "together":
        options |= company.read_saved(context)
    if command == "crowd":
        options |= _crowd(context)
    if command == "simulate":
        options |= read_settings(context.scene.stridepath_agents, SimulationSettings)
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
    options = read_settings(settings, CurveSettings)
    if curve := choices.curve(context):
        options["curve"] = pointer(curve)
    if settings.keep == "AFTER":
        options["keep"] = True
    return options


def _crowd(context: bpy.types.Context) -> Options:
    crowd = context.scene.stridepath.crowd
    # Where nobody has chosen to hold or made a held crowd, a command's count is of walkers in all.
    options = crowd_arguments(context.scene, crowd.hold and crowd.is_property_set("hold"))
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
