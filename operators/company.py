"""The button that walks the selected characters in each other's company."""

import bpy

from .. import api
from ..api.internal.polish import notes_on_edits
from ..api.internal.request import whole_take_style
from ..core.work import Work
from ..scene.settings import FORMATIONS
from ..scene.store import stored
from ..scene.store.options import read_settings
from . import choices
from .running import LongButton


def members(context: bpy.types.Context) -> list[bpy.types.Object]:
    """The selected characters, by armature or by body: the active one, then the rest by name. A leader is left out."""
    company, objects = context.scene.stridepath.company, context.view_layer.objects
    leader = company.leader if company.formation == "follow" else None
    armatures = {_character(obj) for obj in objects.selected} - {_character(leader)}
    active = _character(objects.active)
    return sorted((obj for obj in armatures if obj.type == "ARMATURE"), key=lambda obj: (obj != active, obj.name))


def _character(obj: bpy.types.Object | None) -> bpy.types.Object:
    return obj and (obj.find_armature() or obj)


def library_of(armature: bpy.types.Object, shared: api.Library, own_clips: bool) -> api.Library:
    return api.Library(armature) if own_clips and stored.library_entry(armature) else shared


def _has_way(context: bpy.types.Context) -> str | None:
    company = context.scene.stridepath.company
    if company.formation != "follow":
        return choices.has_curve(context)
    return None if choices.in_scene(company.leader) else "Pick a leader first"


def _has_members(context: bpy.types.Context) -> str | None:
    formation, count = context.scene.stridepath.company.formation, len(members(context))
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
        settings, armatures = context.scene.stridepath, members(context)
        company, formation = settings.company, settings.company.formation
        libraries = [library_of(each, choices.library(context), company.own_clips) for each in armatures]
        options: dict = read_settings(company, FORMATIONS[formation]) | {
            "engine": settings.engine,
            "label": choices.label(context),
            "ground": choices.ground(context),
            "seed": settings.seed,
            "polish": settings.polish,
            "output": choices.output(context),
            "tuning": choices.tuning(context),
        }
        if formation == "follow":
            work = api.follow_leader.work(libraries, company.leader, armatures, style=settings.style, **options)
            return _made((yield from work))
        curve = choices.curve(context)
        options |= {
            "cues": [*whole_take_style(settings.style), *api.cues_of(curve)],
            "frame_start": settings.frame_start,
            "speed": settings.speed or None,
            "start_standing": settings.start_standing,
        }
        if formation == "meet":
            return _made((yield from api.meet.work(libraries, curve, armatures, **options)))
        options |= {"single_file": formation == "file", "end_standing": settings.end_standing}
        return _made((yield from api.together.work(libraries, curve, armatures, **options)))


def _made(takes: list[api.Take]) -> str:
    names = ", ".join(take.armature.name for take in takes)
    return ". ".join([f"{names}: frames {takes[0].frame_start} to {takes[0].frame_end}", *notes_on_edits(takes)])
