"""A scene from a script."""

import bpy

from ..operators.scripts import STRIDEPATH_OT_play_script
from ..scene.store.records import Record
from ..scene.store.scripts import digest_text
from .layout import Folded, List, main_button, paragraph


class STRIDEPATH_UL_beats(List):
    def draw_row(self, layout: bpy.types.UILayout, beat: Record) -> None:
        row = layout.split(factor=0.18)
        row.label(text=str(beat.played[0]))
        row.label(text=beat.name, translate=False)


class STRIDEPATH_PT_script(Folded):
    bl_label = "Scene from a Script"

    def draw(self, context: bpy.types.Context) -> None:
        layout, scene, script = self.layout, context.scene, context.scene.stridepath_script
        row = layout.row(align=True)
        row.template_ID(script, "text", open="text.open")
        row.operator("stridepath.write_script", icon="TEXT")
        layout.prop(script, "own_clips")
        main_button(layout, STRIDEPATH_OT_play_script, "PLAY")
        if not script.beats:
            return
        if script.text and digest_text(script.text.as_string()) != script.digest:
            paragraph(layout, "The script has changed since it was played", "INFO")
        layout.template_list("STRIDEPATH_UL_beats", "", script, "beats", script, "index", rows=4)
        if max(beat.played[1] for beat in script.beats) > scene.frame_end:
            layout.operator("stridepath.fit_range_to_script", icon="PREVIEW_RANGE")
