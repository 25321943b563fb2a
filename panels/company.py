"""Walking together, meeting and following."""

import bpy

from ..operators.company import STRIDEPATH_OT_walk_together, members
from .layout import Folded, fields, main_button, paragraph

FIELDS = {
    "abreast": ("gap", "glances"),
    "file": ("gap",),
    "meet": ("meeting_gap", "at", "frame", "wait"),
    "follow": ("leader", "following_gap"),
}
ORDERS = {"abreast": "Left to right", "file": "Front to back", "meet": "From start and end", "follow": "Front to back"}


class STRIDEPATH_PT_company(Folded):
    bl_label, bl_parent_id = "Together", "STRIDEPATH_PT_path"

    def draw(self, context: bpy.types.Context) -> None:
        layout, company = self.form(), context.scene.stridepath.company
        fields(layout, company, "formation", *FIELDS[company.formation], "own_clips")
        if chosen := members(context):
            paragraph(layout, f"{ORDERS[company.formation]}: {', '.join(each.name for each in chosen)}")
        main_button(layout, STRIDEPATH_OT_walk_together, "COMMUNITY")
