"""Step three: generating, and the takes that come of it."""

import bpy

from ..core.body.anatomy import name_role
from ..core.engines.registry import find_engine
from ..core.request.options import options_of
from ..operators import choices
from ..operators.state import showing
from ..operators.takes import STRIDEPATH_OT_generate
from ..operators.video import STRIDEPATH_OT_pose_video
from ..scene.store import stored
from ..scene.store.records import Record
from .layout import Folded, List, Panel, buttons, fields, main_button, paragraph

SHOWN_REMARKS = 4


class STRIDEPATH_UL_takes(List):
    def draw_row(self, layout: bpy.types.UILayout, take: Record) -> None:
        if take.action:
            layout.prop(take.action, "name", text="", emboss=False, icon="ACTION")
        else:
            layout.label(text="Deleted", icon="ERROR")


class STRIDEPATH_UL_parts(List):
    def draw_row(self, layout: bpy.types.UILayout, part: Record) -> None:
        rig = choices.character(bpy.context).data
        layout.active = part.chosen
        layout.alert = bool(part.bone) and part.bone not in rig.bones
        layout.label(text=name_role(part.name).removeprefix("the ").capitalize())
        layout.prop_search(part, "bone", rig, "bones", text="")


class STRIDEPATH_PT_generate(Panel):
    bl_label = "3. Generate"

    def draw(self, context: bpy.types.Context) -> None:
        layout = self.layout
        layout.prop(context.scene.stridepath, "target", text="", placeholder="Character: the library's own")
        row = layout.row(align=True)
        row.prop(context.scene.stridepath, "label", text="", placeholder="Gait: walk")
        row.prop(context.scene.stridepath, "style", text="", placeholder="Style: plain")
        main_button(layout, STRIDEPATH_OT_generate, "PLAY", any_problem=True)
        if showing.job:
            layout.progress(factor=max(showing.progress.share, 0), text=showing.progress.stage)
        row = layout.row(align=True)
        row.operator("stridepath.another_take")
        row.prop(context.window_manager, "stridepath_live", toggle=True)
        if context.window_manager.stridepath_live and context.scene.stridepath.keep == "AFTER":
            paragraph(layout, "Live Update rests while Keep is All, and Carry On", "INFO")
        if take := choices.take(context):
            box, remarks = layout.box(), take.report.remarks()
            column = box.column(align=True)
            for line in take.report.figures():
                paragraph(column, line)
            for remark in remarks[:SHOWN_REMARKS]:
                paragraph(box, remark, "INFO")
            if len(remarks) > SHOWN_REMARKS:
                paragraph(box, f"and {len(remarks) - SHOWN_REMARKS} more", "INFO")
            if take.frame_end > context.scene.frame_end or take.frame_start < context.scene.frame_start:
                layout.operator("stridepath.fit_range", icon="PREVIEW_RANGE")


class _UnderGenerate(Folded):
    bl_parent_id = "STRIDEPATH_PT_generate"
    bl_order = 1  # after Training


class STRIDEPATH_PT_takes(_UnderGenerate):
    bl_label = "Takes"

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.layout, context.scene.stridepath
        if armature := choices.character(context):
            row, own = layout.row(), armature.stridepath
            row.template_list("STRIDEPATH_UL_takes", "", own, "takes", own, "take_index", rows=3)
            row.operator("stridepath.remove_take", text="", icon="REMOVE")
        row = layout.row(align=True)
        row.operator("stridepath.preview", icon="RENDER_ANIMATION")
        row.operator("stridepath.export", icon="EXPORT")
        fields(self.form(), settings, "polish", "keep")
        if settings.keep == "LOCK":
            column = layout.column(align=True)
            column.use_property_split = False
            for index, lock in enumerate(choices.lock_rows(context.scene)):
                row = column.row(align=True)
                fields(row, lock, "lock_start", "lock_end")
                row.operator("stridepath.remove_lock", text="", icon="X").index = index
            column.operator("stridepath.add_lock", icon="ADD")


def draw_choice(layout: bpy.types.UILayout, settings: Record) -> None:
    """Draws the three plain choices of engine, and names the engine if it is none of them."""
    column = layout.column(align=True)
    column.use_property_split = False
    column.prop(settings, "choice", expand=True)
    if not settings.choice:
        column.label(text=f"Advanced: {find_engine(settings.engine).title}")


class STRIDEPATH_PT_motion(_UnderGenerate):
    bl_label = "Motion"

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.form(), context.scene.stridepath
        draw_choice(layout, settings)
        fields(layout, settings, "speed", "liveliness", "frame_start", "seed")


class STRIDEPATH_PT_advanced(Folded):
    bl_label = "Advanced"
    bl_parent_id = "STRIDEPATH_PT_motion"

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.form(), context.scene.stridepath
        fields(layout, settings, "engine")
        tuned = options_of(find_engine(settings.engine).Settings)
        fields(layout.column(align=True), settings.tuning, *(option.name for option in tuned))


class STRIDEPATH_PT_bone_map(_UnderGenerate):
    bl_label = "Bone Map"

    def draw(self, context: bpy.types.Context) -> None:
        layout, armature = self.layout, choices.character(context)
        layout.operator("stridepath.find_bones", icon="BONE_DATA")
        if entry := armature and stored.bone_map_entry(armature):
            layout.template_list("STRIDEPATH_UL_parts", "", entry, "parts", entry, "part_index", rows=8)
            layout.prop(entry, "arm_space")
        buttons(layout, "load_bone_map", "save_bone_map")


class STRIDEPATH_PT_keys(_UnderGenerate):
    bl_label = "Keys"

    def draw(self, context: bpy.types.Context) -> None:
        fields(self.form(), context.scene.stridepath, "travel", "tolerance", "markers", "nla")


class STRIDEPATH_PT_overlays(_UnderGenerate):
    bl_label = "Overlays"

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.form(), context.scene.stridepath
        fields(layout, settings, "colour", "show_footprints", "show_transitions", "show_source", "show_tight")


class STRIDEPATH_PT_control_video(Folded):
    bl_label = "Control Video"
    bl_parent_id = "STRIDEPATH_PT_takes"

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.form(), context.scene.stridepath_video
        fields(layout, settings, "preset", "span")
        column = layout.column(align=True)
        column.use_property_split = False
        fields(column, settings, "swap_colours", "scenery")
        row = layout.row(align=True)
        row.operator("stridepath.pose_video", text="Pose", icon="ARMATURE_DATA")
        row.operator("stridepath.depth_video", text="Depth", icon="IMAGE_ZDEPTH")
        if reason := STRIDEPATH_OT_pose_video.why_not(context):
            paragraph(layout, reason, "INFO")
