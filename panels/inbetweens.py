"""In-betweens for the keys that are selected in the timeline, and takes from words."""

import bpy

from ..operators import choices
from ..operators.inbetweens import STRIDEPATH_OT_inbetween, what_is_kept
from .layout import Folded, fields, main_button, paragraph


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
