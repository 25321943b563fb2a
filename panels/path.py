"""Step two: the path, its cues and its ground."""

import math
from typing import Any

import bpy

from ..operators import choices
from ..operators.state import showing
from ..scene.cues import KINDS, faced_object
from .layout import Folded, Panel, fields, paragraph

ICONS = {kind: icon for kind, _, _, icon, _ in KINDS}
FIELDS = {
    "LABEL": ("at", "label"),
    "SPEED": ("at", "speed"),
    "MARK": ("at", "frame"),
    "WAIT": ("at", "wait"),
    "FACE": ("at", "facing", "facing_object", "wait"),
    "CLIP": ("at", "clip"),
    "RANGE": ("label", "frame", "frame_end"),
}


def _faced(cue: Any) -> str:
    if faced := faced_object(cue):
        return faced.name
    if cue.faces_place or cue.facing_object:
        return "where its object was"
    return f"{math.degrees(cue.facing):.0f}°"


def caption(cue: Any) -> str:
    return {
        "LABEL": cue.label,
        "SPEED": f"{cue.speed:.1f} m/s",
        "MARK": f"frame {cue.frame}",
        "WAIT": f"wait {cue.wait:.3g} s",
        "FACE": f"face {_faced(cue)}",
        "CLIP": cue.clip,
        "RANGE": f"{cue.label}, frames {cue.frame} to {cue.frame_end}",
    }[cue.kind]


class STRIDEPATH_UL_cues(bpy.types.UIList):
    def draw_item(
        self, _context: Any, layout: bpy.types.UILayout, _data: Any, cue: Any, _icon: int, _active: Any, _name: str
    ) -> None:
        layout.prop(cue, "enabled", text="")
        layout.label(text=f"{cue.at:.1f} m: " * (cue.kind != "RANGE") + caption(cue), icon=ICONS[cue.kind])


class STRIDEPATH_PT_path(Panel):
    bl_label = "2. Path"

    def draw(self, context: bpy.types.Context) -> None:
        self.layout.operator("stridepath.draw_path", icon="GREASEPENCIL")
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
            cue = curve.stridepath_cues[min(settings.cue_index, len(curve.stridepath_cues) - 1)]
            fields(self.form(), cue, *FIELDS[cue.kind])


class STRIDEPATH_PT_ground(Folded):
    bl_label, bl_parent_id = "Ground", "STRIDEPATH_PT_path"

    def draw(self, context: bpy.types.Context) -> None:
        fields(self.form(), context.scene.stridepath, "ground", "ground_collection")
