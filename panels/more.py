"""The ways to move a character that need no single curve."""

import bpy

from ..operators.crowds import STRIDEPATH_OT_make_crowd
from ..operators.drive import STRIDEPATH_OT_drive
from .layout import Folded, fields, main_button


class STRIDEPATH_PT_free(Folded):
    bl_label = "Without a Curve"

    def draw(self, context: bpy.types.Context) -> None:
        self.layout.prop(context.scene.stridepath, "engine", text="")
        main_button(self.layout, STRIDEPATH_OT_drive, "VIEW_PAN")
        row = self.layout.row(align=True)
        row.operator("stridepath.join_clips")
        row.operator("stridepath.wander")


class STRIDEPATH_PT_crowd(Folded):
    bl_label = "Crowd"

    def draw(self, context: bpy.types.Context) -> None:
        layout, crowd = self.form(), context.scene.stridepath.crowd
        layout.prop(crowd, "source", expand=True)
        fields(layout, crowd, *(["width"] if crowd.source == "CURVES" else ["start", "goal", "obstacles"]))
        fields(layout, crowd, "count", "characters", "labels", "variation", "full")
        if not crowd.full:
            fields(layout, crowd, "over")
        main_button(layout, STRIDEPATH_OT_make_crowd, "COMMUNITY")
        for title, names in (
            ("Timed routes", ("routes_from_file", "routes_from_objects")),
            ("Selected walker", ("edit_route", "redo_walker")),
        ):
            layout.label(text=title)
            row = layout.row(align=True)
            for name in names:
                row.operator(f"stridepath.{name}")
