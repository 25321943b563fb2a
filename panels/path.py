"""Step two: the path, its cues, its ground, and company on it."""

from dataclasses import replace

import bpy

from ..core.request.acting import Look, Reach
from ..core.request.cues import StopAndFace
from ..core.request.options import SPANS, Holds, options_of
from ..core.request.poses import Pose
from ..core.request.registry import cue_type
from ..core.request.spans import SpanCue
from ..operators import choices
from ..operators.company import STRIDEPATH_OT_walk_together, list_members
from ..operators.cues import chosen_cue
from ..operators.state import showing
from ..scene.settings import FORMATIONS
from ..scene.store.cue_targets import live_object
from ..scene.store.cues import as_typed, is_placed
from ..scene.store.options import list_stored_options
from ..scene.store.records import Record
from .layout import Folded, List, Panel, fields, main_button, paragraph

ORDERS = {"abreast": "Left to right", "file": "Front to back", "meet": "From start and end", "follow": "Front to back"}


def caption(record: Record, with_span: bool = True) -> str:
    cue = as_typed(record)
    if isinstance(cue, SpanCue) and not with_span:
        cue = replace(cue, along=None, frames=None)
    if isinstance(cue, StopAndFace) and isinstance(cue.facing_object, tuple):
        return "face where its object was"
    return cue.caption()


def _list_shown_options(cue: Record) -> list[str]:
    """A cue's rows, with its span last. A target with no object shows its point, and only a character has bones."""
    options = sorted(options_of(cue_type(cue.kind)), key=lambda option: option.holds in SPANS)
    names = [option.name for option in options]
    if cue_type(cue.kind) in (Look, Reach):
        target = live_object(cue, "target")
        if target is None:
            names.insert(names.index("target") + 1, "target_place")
        if not (target and (target.type == "ARMATURE" or target.find_armature())):
            names.remove("bone")
    for option in (option for option in options if option.holds is Holds.FRAME_OR_NONE):
        at, switch = names.index(option.name), option.switch_name
        names[at : at + 1] = [switch, option.name] if getattr(cue, switch) else [switch]
    return [name for name in names if name != "along" or not any(cue.frames)]


class STRIDEPATH_UL_cues(List):
    def draw_row(self, layout: bpy.types.UILayout, cue: Record) -> None:
        text = f"{cue.at:.1f} m: {caption(cue)}" if is_placed(cue) else caption(cue)
        layout.prop(cue, "enabled", text="")
        layout.label(text=text, icon=cue_type(cue.kind).icon)


class STRIDEPATH_PT_path(Panel):
    bl_label = "2. Path"

    def draw(self, context: bpy.types.Context) -> None:
        row = self.layout.row(align=True)
        row.operator("stridepath.draw_path", icon="GREASEPENCIL")
        if choices.ground(context):
            row.operator("stridepath.go_there", icon="TRACKER")
            self.layout.prop(context.scene.stridepath, "route_jumps")
        self.layout.prop(context.scene.stridepath, "curve", text="", placeholder="Or pick a curve")
        if showing.tight and context.scene.stridepath.show_tight:
            paragraph(
                self.layout, "The red bends are tighter than any clip turns, so the motion will be bent there", "INFO"
            )


class STRIDEPATH_PT_cues(Folded):
    bl_label, bl_parent_id = "Cues", "STRIDEPATH_PT_path"

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings, curve = self.layout, context.scene.stridepath, choices.curve(context)
        fields(layout.column(align=True), settings, "start_standing", "end_standing", "loop")
        row = layout.row(align=True)
        row.operator_menu_enum("stridepath.add_cue", "kind", text="Add Cue", icon="ADD")
        row.operator("stridepath.remove_cue", text="", icon="REMOVE")
        if curve and curve.stridepath_cues:
            layout.template_list("STRIDEPATH_UL_cues", "", curve, "stridepath_cues", settings, "cue_index", rows=2)
            cue = chosen_cue(context)
            fields(self.form(), cue, *_list_shown_options(cue))
            if cue.kind == Pose.kind:
                layout.operator("stridepath.use_present_pose", icon=Pose.icon)


class STRIDEPATH_PT_ground(Folded):
    bl_label, bl_parent_id = "Ground", "STRIDEPATH_PT_path"

    def draw(self, context: bpy.types.Context) -> None:
        fields(self.form(), context.scene.stridepath, "ground", "ground_collection")
        if choices.ground(context):
            self.layout.prop(context.window_manager, "stridepath_walkable")


class STRIDEPATH_PT_company(Folded):
    bl_label, bl_parent_id = "Together", "STRIDEPATH_PT_path"

    def draw(self, context: bpy.types.Context) -> None:
        layout, company = self.form(), context.scene.stridepath.company
        own = [option.property_name for option in list_stored_options(FORMATIONS[company.formation])]
        leader = ["leader"] if company.formation == "follow" else []
        fields(layout, company, "formation", *leader, *own, "own_clips")
        if chosen := list_members(context):
            paragraph(layout, f"{ORDERS[company.formation]}: {', '.join(each.name for each in chosen)}")
        main_button(layout, STRIDEPATH_OT_walk_together, "COMMUNITY")
