"""The ways to move a character that need no single curve."""

import bpy

from ..operators import choices
from ..operators.cleaning import STRIDEPATH_OT_clean_up_clip
from ..operators.crowds import STRIDEPATH_OT_make_crowd
from ..operators.drive import STRIDEPATH_OT_drive
from .layout import Folded, fields, main_button


class STRIDEPATH_PT_clean_up(Folded):
    bl_label = "Clean Up a Clip"

    def draw(self, context: bpy.types.Context) -> None:
        layout, clip = self.layout, choices.clip(context)
        layout.prop(context.scene.stridepath, "target", text="", placeholder="Character")
        if clip:
            layout.label(text=clip.name, icon="ACTION")
        main_button(layout, STRIDEPATH_OT_clean_up_clip, "BRUSH_DATA" if clip else "FILEBROWSER")
        if clip:
            layout.operator("stridepath.clean_up_clip", text="From a File", icon="FILEBROWSER").from_file = True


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
        fields(layout, crowd, "count", "hold")
        if crowd.hold:
            fields(layout, crowd, "standing", "groups")
        else:
            fields(layout, crowd, *(["full"] if crowd.full else ["full", "over"]))
        fields(
            layout,
            crowd,
            "characters",
            "heroes",
            "labels",
            "styles",
            "variation",
            "steering",
            "curve_cues",
            "background",
        )
        main_button(layout, STRIDEPATH_OT_make_crowd, "COMMUNITY")
        for title, names in (
            ("Timed routes", ("routes_from_file", "routes_from_objects")),
            ("Selected walker", ("edit_route", "redo_walker")),
        ):
            layout.label(text=title)
            row = layout.row(align=True)
            for name in names:
                row.operator(f"stridepath.{name}")
        layout.operator("stridepath.to_background")
