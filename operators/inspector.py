"""Buttons and settings of the library inspector."""

from contextlib import suppress

import bpy
from bpy.props import CollectionProperty, EnumProperty, IntProperty, StringProperty

from .. import api
from ..core.arrays import Array
from ..core.engines.phased.engine import DEEP_PHASE
from ..core.errors import StridepathError
from ..core.learn.summary import draw_phases
from ..core.work import Work, run
from ..scene.library import models
from ..scene.store import records
from ..scene.store.options import suggest_clips
from . import choices, pictures
from .running import Button, LongButton
from .state import NaturalnessCheck, showing

PAGES = (
    ("COVERAGE", "Speeds", "Which speeds and turns the clips cover"),
    ("JOINS", "Joins", "How alike two clips are, moment by moment, and where they are joined"),
    ("PRUNING", "Dropped", "Which frames cannot be used, and why"),
    ("REACH", "Gaits", "Which gaits can change to which"),
    ("PHASES", "Phases", "The rhythms that the engine DeepPhase has found in a clip"),
    ("GLITCHES", "Glitches", "The frames of a clip or a take that the engine MoGlow finds unnatural"),
)


def _list_transitions(inspector: bpy.types.PropertyGroup) -> list[api.Transition]:
    with suppress(StridepathError):
        return showing.inspection.transitions(inspector.first, inspector.second) if showing.inspection else []
    return []


def chosen_transition(context: bpy.types.Context) -> api.Transition | None:
    inspector = context.window_manager.stridepath_inspector
    return next(iter(_list_transitions(inspector)[inspector.index : inspector.index + 1]), None)


_has_transition = choices.need(chosen_transition, "Choose a transition in the list first")


def repaint(inspector: bpy.types.PropertyGroup, context: bpy.types.Context) -> None:
    pictures.inspected.clear()
    inspector.rows.clear()
    for each in _list_transitions(inspector) if inspector.page == "JOINS" else ():
        inspector.rows.add().name = f"{each.from_frame:.0f} to {each.to_frame:.0f}:  {100 * each.distance:.1f} cm apart"
    with suppress(StridepathError):  # no clip is named yet, or the Training panel says what is wrong
        if showing.inspection and (picture := _draw_page(inspector, showing.inspection, context)) is not None:
            pictures.inspected.show(picture)


def _draw_page(inspector: records.Record, inspection: api.Inspection, context: bpy.types.Context) -> Array | None:
    match inspector.page:
        case "COVERAGE":
            return inspection.coverage_picture()
        case "JOINS":
            return inspection.distance_picture(inspector.first, inspector.second, chosen_transition(context))
        case "PRUNING":
            return inspection.pruning_picture()
        case "PHASES":
            finished = models.load_finished_run(choices.library(context).armature, DEEP_PHASE.name)
            if finished and DEEP_PHASE.fits(inspection.library, finished):
                return run(draw_phases(inspection.library, finished, inspector.first))
        case "GLITCHES" if showing.checked:
            return showing.checked.naturalness.picture()
    return None


def shown_check(context: bpy.types.Context) -> NaturalnessCheck | None:
    """The last check, while its page is open, and for a take until the character plays another."""
    checked = showing.checked
    if not (checked and showing.inspection and context.window_manager.stridepath_inspector.page == "GLITCHES"):
        return None
    take = choices.take(context)
    return checked if checked.report is None or (take and take.report == checked.report) else None


class StridepathInspector(bpy.types.PropertyGroup):
    page: EnumProperty(name="Show", items=PAGES, update=repaint)
    first: StringProperty(
        name="From", description="The clip that is left, running rightward", search=suggest_clips, update=repaint
    )
    second: StringProperty(
        name="To", description="The clip that is entered, running upward", search=suggest_clips, update=repaint
    )
    rows: CollectionProperty(type=bpy.types.OperatorFileListElement)
    index: IntProperty(name="Transition", description="The transition marked in red", min=0, update=repaint)


def _inspect_library(context: bpy.types.Context) -> Work[None]:
    name, manager = getattr(choices.clip(context), "name", ""), context.window_manager
    showing.inspection = yield from api.inspect.work(choices.library(context))
    inspector = manager.stridepath_inspector
    inspector.first, inspector.second = inspector.first or name, inspector.second or name


class STRIDEPATH_OT_inspect(LongButton):
    """See what the library can do, where its clips join, and what cannot be used"""

    bl_idname, bl_label, bl_options = "stridepath.inspect", "Inspect Library", set()
    needs = (choices.has_library,)

    def work(self, context: bpy.types.Context) -> Work[None]:
        return _inspect_library(context)


def _check(library: api.Library, subject: str | api.Take) -> Work[str]:
    found = yield from api.naturalness.work(library, subject)
    showing.checked = NaturalnessCheck(found, subject.report if isinstance(subject, api.Take) else None)
    repaint(bpy.context.window_manager.stridepath_inspector, bpy.context)
    return f"Unnatural ranges in {found.name}: {len(found.unnatural) or 'none'}"


class STRIDEPATH_OT_check_clip(LongButton):
    """Find the unnatural frames of the clip that is chosen in the list"""

    bl_idname, bl_label, bl_options = "stridepath.check_clip", "Check Clip", set()
    needs = (choices.has_library, choices.has_clip)

    def work(self, context: bpy.types.Context) -> Work[str]:
        return _check(choices.library(context), choices.clip(context).name)


class STRIDEPATH_OT_check_take(LongButton):
    """Find the unnatural frames of the character's take, with any edits to its keys"""

    bl_idname, bl_label, bl_options = "stridepath.check_take", "Check Take", set()
    needs = (choices.has_library, choices.has_take)

    def work(self, context: bpy.types.Context) -> Work[str]:
        take = choices.take(context)
        assert take
        return _check(choices.library(context), take)


class STRIDEPATH_OT_preview_transition(LongButton):
    """Make a short take of just this transition"""

    bl_idname, bl_label = "stridepath.preview_transition", "Preview"
    needs = (choices.has_library, _has_transition)

    def work(self, context: bpy.types.Context) -> Work[api.Take]:
        transition = chosen_transition(context)
        assert transition and showing.inspection
        return api.preview_transition.work(choices.library(context), showing.inspection, transition)


class STRIDEPATH_OT_ban_transition(LongButton):
    """Never use this transition"""

    bl_idname, bl_label = "stridepath.ban_transition", "Ban"
    needs = (choices.has_library, _has_transition)

    def work(self, context: bpy.types.Context) -> Work[None]:
        transition, library = chosen_transition(context), choices.library(context)
        assert transition
        library.ban_transition(*transition[:4])
        try:
            yield from _inspect_library(context)
        except GeneratorExit:
            library.settings.bans.remove(len(library.settings.bans) - 1)
            raise


class STRIDEPATH_OT_lift_bans(Button):
    """Allow all banned transitions again"""

    bl_idname, bl_label = "stridepath.lift_bans", "Lift Bans"
    needs = (choices.has_library,)

    def act(self, context: bpy.types.Context) -> str | None:
        bans = choices.library_entry(context).bans
        records.check_editable(bans.id_data)
        bans.clear()
        showing.inspection = None
        return "The bans that come from the linked file can be lifted only there" if bans else None
