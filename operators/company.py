"""The button that walks the selected characters in each other's company."""

import bpy

from .. import api
from ..api.internal.company_plans import plan_formation
from ..api.internal.polish import list_edit_notes
from ..core.work import Work
from ..scene.settings import FORMATIONS, TakeSettings
from ..scene.store import stored
from ..scene.store.options import read_settings
from . import choices
from .running import LongButton


def list_members(context: bpy.types.Context) -> list[bpy.types.Object]:
    """The selected characters, by armature or by body: the active one, then the rest by name. A leader is left out."""
    company, objects = context.scene.stridepath.company, context.view_layer.objects
    leader = company.leader if company.formation == "follow" else None
    armatures = {choices.find_character(obj) for obj in objects.selected} - {choices.find_character(leader)}
    active = choices.find_character(objects.active)
    return sorted((obj for obj in armatures if obj.type == "ARMATURE"), key=lambda obj: (obj != active, obj.name))


def choose_library(armature: bpy.types.Object, shared: api.Library, own_clips: bool) -> api.Library:
    return api.Library(armature) if own_clips and stored.library_entry(armature) else shared


def describe_takes(takes: list[api.Take]) -> str:
    """What a button says of several takes over the same frames."""
    names = ", ".join(take.armature.name for take in takes)
    return ". ".join([f"{names}: frames {takes[0].frame_start} to {takes[0].frame_end}", *list_edit_notes(takes)])


def _has_way(context: bpy.types.Context) -> str | None:
    company = context.scene.stridepath.company
    if company.formation != "follow":
        return choices.has_curve(context)
    return None if choices.in_scene(company.leader) else "Pick a leader first"


def _has_members(context: bpy.types.Context) -> str | None:
    formation, count = context.scene.stridepath.company.formation, len(list_members(context))
    if formation == "follow":
        return None if count else "Select the characters who follow"
    if formation == "meet":
        return None if count == 2 else "Select the two characters who meet"
    return None if count >= 2 else "Select two or more characters"


class STRIDEPATH_OT_walk_together(LongButton):
    """Give each selected character a take in the others' company. The active one goes first. Earlier takes stay"""

    bl_idname, bl_label = "stridepath.walk_together", "Walk Together"
    needs = (choices.has_library, _has_way, _has_members)

    def work(self, context: bpy.types.Context) -> Work[str]:
        scene, armatures = context.scene, list_members(context)
        company = scene.stridepath.company
        libraries = [choose_library(each, choices.library(context), company.own_clips) for each in armatures]
        curve = None if company.formation == "follow" else choices.curve(context)
        kind, settings = FORMATIONS[company.formation], TakeSettings(**choices.take_arguments(context))
        along, own = choices.curve_settings(context, curve), kind(**read_settings(company, kind))
        way = curve or company.leader
        plan = yield from plan_formation(company.formation, libraries, way, armatures, settings, along, own)
        takes = yield from plan.commit()
        if settings.lock:
            choices.move_lock_rows(scene, takes[0])
        return describe_takes(takes)
