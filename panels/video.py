"""Control video, beside the other exports."""

import bpy

from ..operators.video import STRIDEPATH_OT_pose_video
from .layout import Folded, fields, paragraph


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
