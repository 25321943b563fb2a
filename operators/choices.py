"""The sidebar's settings as the API's arguments, and the reasons why a button cannot be pressed yet.

As with Blender's `context.object`, a choice that has not been made is None.
A button lists those it cannot do without in its `needs`.
"""

from collections.abc import Callable
from typing import Any

import bpy

from .. import api
from ..api.job import Job, select_arguments
from ..api.takes import Request
from ..core.request.options import options_of
from ..scene.crowd.walkers import ROUTE
from ..scene.edits import revisions
from ..scene.keys import layers
from ..scene.sets.curves import read_path
from ..scene.sets.ground import Meshes
from ..scene.settings import CurveSettings, TakeSettings
from ..scene.store import stored
from ..scene.store.cues import read_cues
from ..scene.store.options import read_settings, read_values
from ..scene.store.records import is_editable


def in_scene(obj: bpy.types.Object | None) -> bpy.types.Object | None:
    """The object, or None if it was deleted in the viewport and lives on only because a setting points to it."""
    return obj if obj and obj.users_scene else None


def find_character(obj: bpy.types.Object | None) -> bpy.types.Object:
    """The armature that an object is the body of, or else the object itself."""
    return obj and (obj.find_armature() or obj)


def library_entry(context: bpy.types.Context) -> bpy.types.PropertyGroup:
    armature = in_scene(context.scene.stridepath.library_armature)
    return armature and stored.library_entry(armature)


def library(context: bpy.types.Context) -> api.Library:
    return api.Library(stored.settings(context.scene).library_armature)


def clip(context: bpy.types.Context) -> bpy.types.PropertyGroup:
    entry = library_entry(context)
    return entry.clips[entry.clip_index] if entry and 0 <= entry.clip_index < len(entry.clips) else None


def character(context: bpy.types.Context) -> bpy.types.Object:
    settings = context.scene.stridepath
    return in_scene(settings.target) or in_scene(settings.library_armature)


def curve(context: bpy.types.Context) -> bpy.types.Object:
    """The chosen curve, or failing that the active object if it is one."""
    active = context.view_layer.objects.active
    return in_scene(context.scene.stridepath.curve) or (active if active and active.type == "CURVE" else None)


def take(context: bpy.types.Context) -> api.Take | None:
    armature = character(context)
    return armature and api.take_of(armature)


def walker(context: bpy.types.Context) -> bpy.types.Object:
    """The walker of a crowd that is active, by its armature, its body or the curve of its route."""
    active = context.view_layer.objects.active
    if active and active.type == "CURVE":
        active = revisions.walker_of(active, context.scene)
    armature = find_character(active)
    return armature if armature and layers.top_action(armature, ROUTE) else None


def ground(context: bpy.types.Context) -> Meshes | None:
    return context.scene.stridepath.ground_collection or in_scene(context.scene.stridepath.ground)


def output(context: bpy.types.Context) -> api.Output:
    return api.Output(**read_settings(context.scene.stridepath, api.Output))


def tuning(context: bpy.types.Context) -> api.Tuning:
    return api.Tuning(**read_values(context.scene.stridepath.tuning, options_of(api.Tuning)))


def label(context: bpy.types.Context) -> str | None:
    return context.scene.stridepath.label.strip() or None


def lock_rows(scene: bpy.types.Scene) -> list[bpy.types.PropertyGroup]:
    """The sidebar's locked ranges, each of which has a `lock_start` and a `lock_end`."""
    return [scene.stridepath, *scene.stridepath.more_locks]


def move_lock_rows(scene: bpy.types.Scene, take: api.Take) -> None:
    """Moves the sidebar's locked ranges to where a new take has the frames that they locked."""
    for row in lock_rows(scene):
        row.lock_start, row.lock_end = take.moved(row.lock_start), take.moved(row.lock_end)


def read_locked_ranges(context: bpy.types.Context) -> list[tuple[int, int]]:
    if context.scene.stridepath.keep != "LOCK":
        return []
    return [(row.lock_start, row.lock_end) for row in lock_rows(context.scene)]


def take_arguments(context: bpy.types.Context) -> dict[str, Any]:
    """The fields of `TakeSettings`, which the API's calls have as arguments."""
    return read_settings(context.scene.stridepath, TakeSettings) | {
        "lock": read_locked_ranges(context),
        "ground": ground(context),
        "output": output(context),
        "tuning": tuning(context),
    }


def arguments_for(call: Job[..., Any], context: bpy.types.Context) -> dict[str, Any]:
    """The chosen character and the settings of takes, as far as this call of the API has arguments for them."""
    return select_arguments(call, take_arguments(context) | {"target": character(context)})


def curve_settings(context: bpy.types.Context, chosen: bpy.types.Object | None) -> CurveSettings:
    """The sidebar's settings for a curve, with the cues that are stored on the chosen one."""
    cues = read_cues(chosen, read_path(chosen)[0]) if chosen else ()
    return CurveSettings(**read_settings(context.scene.stridepath, CurveSettings), cues=cues)


def request(context: bpy.types.Context) -> Request:
    chosen, armature = curve(context), character(context)
    playing = next(iter(layers.playing_actions(armature)), None) if armature else None
    after = playing if context.scene.stridepath.keep == "AFTER" else None
    along, settings = curve_settings(context, chosen), TakeSettings(**take_arguments(context))
    return Request(library(context), chosen, armature, along, settings, after)


def need(choice: Callable[[bpy.types.Context], object], reason: str) -> Callable[[bpy.types.Context], str | None]:
    """One of a button's `needs`, which gives this reason until the choice has been made."""
    return lambda context: None if choice(context) else reason


has_clip = need(clip, "Choose a clip in the list first")
has_curve = need(curve, "Draw a path or pick a curve first")
has_character = need(character, "Import clips or pick a character first")
has_walker = need(walker, "Select a walker or an agent first, or its route")
has_ground = need(ground, "Pick a ground or a ground set first, under Ground")


def has_library(context: bpy.types.Context) -> str | None:
    entry = library_entry(context)
    if not entry:
        return "Import clips or load the sample first"
    return None if any(clip.enabled for clip in entry.clips) else "Switch on at least one clip"


def can_edit_cues(context: bpy.types.Context) -> str | None:
    return None if is_editable(curve(context)) else "The curve is linked. Make an editable library override of it first"


def has_take(context: bpy.types.Context) -> str | None:
    armature = character(context)
    return None if armature and layers.top_action(armature) else "Generate a take first"


def in_viewport(context: bpy.types.Context) -> str | None:
    return None if context.area and context.area.type == "VIEW_3D" else "Use it in the 3D viewport"
