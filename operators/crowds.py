"""Buttons for crowds and timed routes."""

from collections.abc import Sequence
from operator import attrgetter

import bpy
from bpy.props import StringProperty

from .. import api
from ..api.agents import list_outcomes
from ..api.files import frame_range
from ..core.work import Work
from ..scene.crowd import earlier_crowds
from ..scene.crowd.earlier_crowds import Source
from ..scene.crowd.walkers import ROUTE, read_walk
from ..scene.edits import revisions
from ..scene.keys import layers
from ..scene.settings import CrowdSettings
from ..scene.store.options import read_settings
from ..scene.store.path_property import path_property
from . import choices
from .running import Button, FilePicker, LongButton


def _walker_arguments(context: bpy.types.Context) -> dict:
    settings, cast = context.scene.stridepath, context.scene.stridepath.crowd.characters
    targets = [obj for obj in cast.all_objects if obj.type == "ARMATURE"] if cast else choices.character(context)
    return choices.arguments_for(api.follow_routes, context) | {
        "targets": targets,
        "background": settings.crowd.background,
    }


def list_curves(context: bpy.types.Context) -> list[bpy.types.Object]:
    selected = [obj for obj in context.view_layer.objects.selected if obj.type == "CURVE"]
    return sorted(selected, key=attrgetter("name")) or list(filter(None, [choices.curve(context)]))


def _has_ways(context: bpy.types.Context) -> str | None:
    crowd = context.scene.stridepath.crowd
    if crowd.source == "AREAS":
        return None if crowd.start and crowd.goal else "Pick a mesh to start from and one to go to"
    return None if list_curves(context) else "Select one or more curves"


def crowd_arguments(scene: bpy.types.Scene, holds: bool) -> dict:
    """The sidebar's settings for a crowd that holds, or for one that passes once."""
    arguments = read_settings(scene.stridepath.crowd, CrowdSettings)
    for unused in ("full", "over") if holds else ("standing", "groups"):
        del arguments[unused]
    return arguments | ({"hold": (scene.frame_start, scene.frame_end)} if holds else {})


def _put_in_place(made: list[api.Take] | api.Background, sources: Sequence[Source]) -> str:
    """Has a new crowd take the place of earlier ones from the same sources, and says what was done."""
    if isinstance(made, api.Background):
        crowd, first, last, told = made.object, made.frame_start, made.frame_end, str(made)
    else:
        first, last = frame_range(made)
        crowd, told = made[0].armature.users_collection[0], f"{len(made)} walkers, from frame {first} to {last}"
    earlier = earlier_crowds.take_place_of_earlier(crowd, sources, first, last)
    return ". ".join([told, *(f"The earlier crowd is kept in {name!r}, which is switched off" for name in earlier)])


class STRIDEPATH_OT_make_crowd(LongButton):
    """Fill the way with walkers who keep clear of each other, each an ordinary armature and action"""

    bl_idname, bl_label = "stridepath.make_crowd", "Make Crowd"
    needs = (choices.has_library, _has_ways)

    def work(self, context: bpy.types.Context) -> Work[str]:
        crowd = context.scene.stridepath.crowd
        ways = (
            list_curves(context) if crowd.source == "CURVES" else [api.Areas(crowd.start, crowd.goal, crowd.obstacles)]
        )
        options = crowd_arguments(context.scene, crowd.hold) | _walker_arguments(context)
        takes = yield from api.crowd.work(choices.library(context), ways, heroes=crowd.heroes, **options)
        if "hold" in options:
            bpy.context.scene.stridepath.crowd.hold = True  # chosen now, and no mere default, for the command line
        return _put_in_place(takes, [(way.start, way.goal) if isinstance(way, api.Areas) else (way,) for way in ways])


class STRIDEPATH_OT_routes_from_file(FilePicker, LongButton):
    """Make a walker for each agent in a table of agent, time, x and y, or in a simulator's output"""

    bl_idname, bl_label = "stridepath.routes_from_file", "From File"
    needs = (choices.has_library,)

    filepath: path_property()
    filter_glob: StringProperty(default="*.csv;*.json;*.txt;*.tsv;*.traj;*.xml;*.gz;*.sqlite;*.db", options={"HIDDEN"})

    def work(self, context: bpy.types.Context) -> Work[str]:
        made = yield from api.follow_routes.work(choices.library(context), self.filepath, **_walker_arguments(context))
        return _put_in_place(made, [(bpy.path.abspath(self.filepath),)])


class STRIDEPATH_OT_routes_from_objects(LongButton):
    """Make a walker for each selected animated object, in the same places on the same frames"""

    bl_idname, bl_label = "stridepath.routes_from_objects", "From Objects"
    needs = (choices.has_library, choices.need(attrgetter("selected_objects"), "Select the animated objects first"))

    def work(self, context: bpy.types.Context) -> Work[str]:
        objects = sorted(context.selected_objects, key=lambda obj: obj.name)
        made = yield from api.follow_routes.work(choices.library(context), objects, **_walker_arguments(context))
        return _put_in_place(made, [(obj,) for obj in objects])


class STRIDEPATH_OT_edit_route(Button):
    """Give the selected walker's route a curve to edit. Then press Redo Walker"""

    bl_idname, bl_label = "stridepath.edit_route", "Edit Route"
    needs = (choices.has_walker,)

    def act(self, context: bpy.types.Context) -> None:
        walker = choices.walker(context)
        curve = revisions.curve_of(walker) or api.route_curve(walker)
        if context.mode != "OBJECT":
            bpy.ops.object.mode_set(mode="OBJECT")
        for obj in context.selected_objects:
            obj.select_set(False)
        if curve.name in context.view_layer.objects:
            curve.hide_set(False)
            curve.select_set(True)
            context.view_layer.objects.active = curve


class STRIDEPATH_OT_redo_walker(LongButton):
    """Make the selected walker again, alone: along its edited route if it has one, with other steps if not"""

    bl_idname, bl_label = "stridepath.redo_walker", "Redo Walker"
    needs = (choices.has_library, choices.has_walker)

    def work(self, context: bpy.types.Context) -> Work[str]:
        walker = choices.walker(context)
        ground = choices.ground(context) if read_walk(walker).ground is None else None
        again = {"lock": choices.read_locked_ranges(context), "polish": context.scene.stridepath.polish}
        take = yield from api.redo_walker.work(choices.library(context), walker, ground=ground, **again)
        return ". ".join(list_outcomes([take]))


class STRIDEPATH_OT_to_background(LongButton):
    """Play the selected walkers through instancing, which is far lighter. They are kept, but switched off"""

    bl_idname, bl_label = "stridepath.to_background", "To Background"
    needs = (choices.has_walker,)

    def work(self, context: bpy.types.Context) -> Work[str]:
        chosen = [choices.walker(context), *context.selected_objects]
        rigs = [obj.parent if obj.type == "MESH" and obj.parent else obj for obj in chosen]
        collection = rigs[0].users_collection[0]
        made = yield from api.to_background.work([rig for rig in rigs if layers.top_action(rig, ROUTE)])
        earlier_crowds.hand_on(collection, made.object)
        return str(made)
