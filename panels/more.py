"""The ways to move a character that need no single curve."""

import bpy

from ..operators import choices
from ..operators.crowds import STRIDEPATH_OT_make_crowd
from ..operators.drive import STRIDEPATH_OT_drive
from ..operators.free import STRIDEPATH_OT_clean_up_clip
from ..operators.inbetweens import STRIDEPATH_OT_inbetween, what_is_kept
from .layout import Folded, buttons, fields, main_button, paragraph
from .takes import draw_choice


class STRIDEPATH_PT_inbetween(Folded):
    bl_label = "In-betweens and Words"

    def draw(self, context: bpy.types.Context) -> None:
        layout = self.form()
        fields(layout, context.scene.stridepath, "target", "seed")
        main_button(layout, STRIDEPATH_OT_inbetween, "IPO_BEZIER")
        if not STRIDEPATH_OT_inbetween.why_not(context):
            paragraph(layout, what_is_kept(context), "KEYFRAME_HLT")
        layout.operator_menu_enum("stridepath.inbetween", "parts", text="One Part")
        layout.operator("stridepath.from_words", icon="FONT_DATA")
        if entry := choices.library_entry(context):
            column = layout.column(align=True)  # the name is too long to stand beside its field
            column.use_property_split = False
            column.label(text="Sentence Model")
            column.prop(entry, "sentence_model", text="")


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
        draw_choice(self.layout, context.scene.stridepath)
        main_button(self.layout, STRIDEPATH_OT_drive, "VIEW_PAN")
        buttons(self.layout, "join_clips", "wander")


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
        fields(layout, crowd, "characters", "heroes", "labels", "styles", "variation")
        fields(layout, crowd, "steering", "curve_cues", "background")
        main_button(layout, STRIDEPATH_OT_make_crowd, "COMMUNITY")
        layout.label(text="Timed routes")
        buttons(layout, "routes_from_file", "routes_from_objects")
        layout.label(text="Selected walker")
        buttons(layout, "edit_route", "redo_walker")
        layout.operator("stridepath.to_background")
