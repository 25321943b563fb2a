"""In-betweens for the keys that are selected in the timeline, and takes from words."""

import bpy

from ..operators import choices
from ..operators.inbetweens import STRIDEPATH_OT_inbetween
from .layout import Folded, fields, main_button


class STRIDEPATH_PT_inbetween(Folded):
    bl_label = "In-betweens and Words"

    def draw(self, context: bpy.types.Context) -> None:
        layout = self.form()
        fields(layout, context.scene.stridepath, "target", "seed")
        main_button(layout, STRIDEPATH_OT_inbetween, "IPO_BEZIER")
        layout.operator_menu_enum("stridepath.inbetween", "parts", text="One Part")
        layout.operator("stridepath.from_words", icon="FONT_DATA")
        if entry := choices.library_entry(context):
            fields(layout, entry, "sentence_model")
