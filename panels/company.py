"""Walking together, meeting and following."""

import bpy

from ..operators.company import STRIDEPATH_OT_walk_together, members
from ..scene.settings import FORMATIONS
from ..scene.store.options import stored_options
from .layout import Folded, fields, main_button, paragraph

ORDERS = {"abreast": "Left to right", "file": "Front to back", "meet": "From start and end", "follow": "Front to back"}


class STRIDEPATH_PT_company(Folded):
    bl_label, bl_parent_id = "Together", "STRIDEPATH_PT_path"

    def draw(self, context: bpy.types.Context) -> None:
        layout, company = self.form(), context.scene.stridepath.company
        own = [option.property_name for option in stored_options(FORMATIONS[company.formation])]
        leader = ["leader"] if company.formation == "follow" else []
        fields(layout, company, "formation", *leader, *own, "own_clips")
        if chosen := members(context):
            paragraph(layout, f"{ORDERS[company.formation]}: {', '.join(each.name for each in chosen)}")
        main_button(layout, STRIDEPATH_OT_walk_together, "COMMUNITY")
