"""The sidebar's settings as the API's arguments, and the reasons why a button cannot be pressed yet.

A choice that has not been made is None; a button lists those it cannot do without in its `needs`.
"""

from typing import Any

import bpy

from .. import api
from ..api.takes import Request
from ..scene import layers, stored
from ..scene.cues import read_cues
from ..scene.curves import read_path
from ..scene.records import is_editable
from ..scene.walkers import ROUTE


def in_scene(obj: bpy.types.Object | None) -> bpy.types.Object | None:
    """An object deleted in the viewport lives on while a setting points to it."""
    return obj if obj and obj.users_scene else None


def library_entry(context: bpy.types.Context) -> Any:
    armature = in_scene(context.scene.stridepath.library_armature)
    return armature and stored.library_entry(armature)


def library(context: bpy.types.Context) -> api.Library:
    return api.Library(stored.settings(context.scene).library_armature)


def clip(context: bpy.types.Context) -> Any:
    entry = library_entry(context)
    return entry.clips[entry.clip_index] if entry and 0 <= entry.clip_index < len(entry.clips) else None


def character(context: bpy.types.Context) -> Any:
    settings = context.scene.stridepath
    return in_scene(settings.target) or in_scene(settings.library_armature)


def curve(context: bpy.types.Context) -> Any:
    """The chosen curve, or failing that the active object if it is one."""
    active = context.view_layer.objects.active
    return in_scene(context.scene.stridepath.curve) or (active if active and active.type == "CURVE" else None)


def take(context: bpy.types.Context) -> api.Take | None:
    armature = character(context)
    return armature and api.take_of(armature)


def walker(context: bpy.types.Context) -> Any:
    """The walker of a crowd that is active, by its armature or by its body."""
    active = context.view_layer.objects.active
    armature = active and (active.find_armature() or active)
    return armature if armature and layers.top_action(armature, ROUTE) else None


def ground(context: bpy.types.Context) -> Any:
    return context.scene.stridepath.ground_collection or in_scene(context.scene.stridepath.ground)


def output(context: bpy.types.Context) -> api.Output:
    settings = context.scene.stridepath
    return api.Output(settings.travel, settings.tolerance, settings.markers, settings.nla)


def tuning(context: bpy.types.Context) -> api.Tuning:
    chosen = context.scene.stridepath.tuning
    return api.Tuning(
        chosen.foot_position,
        chosen.foot_velocity,
        chosen.hip_velocity,
        chosen.trajectory,
        chosen.facing,
        tuple(chosen.look_ahead),
        chosen.compression,
    )


def request(context: bpy.types.Context) -> Request:
    settings, path, armature = context.scene.stridepath, curve(context), character(context)
    action = next(iter(layers.playing_actions(armature)), None) if armature else None
    return Request(
        path,
        settings.engine,
        settings.label.strip() or None,
        read_cues(path, read_path(path)[0]),
        ground(context),
        settings.seed,
        settings.frame_start,
        settings.speed or None,
        settings.start_standing,
        settings.end_standing,
        settings.loop,
        (settings.lock_start, settings.lock_end) if settings.keep == "LOCK" else None,
        action if settings.keep == "AFTER" else None,
        tuning=tuning(context),
    )


def has_library(context: bpy.types.Context) -> str | None:
    entry = library_entry(context)
    if not entry:
        return "Import clips or load the sample first"
    return None if any(clip.enabled for clip in entry.clips) else "Switch on at least one clip"


def has_clip(context: bpy.types.Context) -> str | None:
    return None if clip(context) else "Choose a clip in the list first"


def has_curve(context: bpy.types.Context) -> str | None:
    return None if curve(context) else "Draw a path or pick a curve first"


def can_edit_cues(context: bpy.types.Context) -> str | None:
    return None if is_editable(curve(context)) else "The curve is linked. Make an editable library override of it first"


def has_character(context: bpy.types.Context) -> str | None:
    return None if character(context) else "Import clips or pick a character first"


def has_take(context: bpy.types.Context) -> str | None:
    armature = character(context)
    return None if armature and layers.top_action(armature) else "Generate a take first"


def has_walker(context: bpy.types.Context) -> str | None:
    return None if walker(context) else "Select one of a crowd's walkers first"


def in_viewport(context: bpy.types.Context) -> str | None:
    return None if context.area and context.area.type == "VIEW_3D" else "Use it in the 3D viewport"
