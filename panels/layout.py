"""What the sidebar's panels share."""

import textwrap

import bpy

from ..core.navigation.blockers import OFFER
from ..operators.running import Button
from ..operators.state import showing
from ..scene.store.lengths import shown


class Panel(bpy.types.Panel):
    bl_space_type, bl_region_type, bl_category = "VIEW_3D", "UI", "Stridepath"

    def form(self) -> bpy.types.UILayout:
        self.layout.use_property_split, self.layout.use_property_decorate = True, False
        return self.layout


class Folded(Panel):
    bl_options = {"DEFAULT_CLOSED"}


class List(bpy.types.UIList):
    def draw_row(self, layout: bpy.types.UILayout, item: bpy.types.PropertyGroup) -> None:
        raise NotImplementedError

    def draw_item(
        self,
        _context: bpy.types.Context,
        layout: bpy.types.UILayout,
        _owner: bpy.types.bpy_struct,
        item: bpy.types.PropertyGroup,
        _icon: int,
        _active_owner: bpy.types.bpy_struct,
        _active_name: str,
    ) -> None:
        self.draw_row(layout, item)


def paragraph(layout: bpy.types.UILayout, text: str, icon: str = "NONE") -> None:
    """Draws text that is wrapped to the panel's width, which a label does not do by itself."""
    context, column = bpy.context, layout.column(align=True)
    column.scale_y = 0.8
    width = context.region.width / (context.preferences.system.ui_scale or 1) - (60 if icon == "NONE" else 85)
    for n, line in enumerate(textwrap.wrap(text, max(int(width / 5.9), 12))):
        column.label(text=line, icon=icon if n == 0 or icon == "NONE" else "BLANK1")


def main_button(layout: bpy.types.UILayout, button: type[Button], icon: str, any_problem: bool = False) -> None:
    """A large button that says underneath why it cannot be pressed, or why it was refused; or why anything was."""
    row = layout.row()
    row.scale_y = 1.5
    row.operator(button.bl_idname, icon=icon)
    if reason := button.why_not(bpy.context):
        paragraph(layout, reason, "INFO")
    if showing.problem and (any_problem or showing.problem == button.problem):
        box = layout.box()
        box.alert = True
        paragraph(box, showing.problem, "ERROR")
        if OFFER in showing.problem:
            layout.operator("stridepath.find_the_way", icon="TRACKING")


def fields(layout: bpy.types.UILayout, data: bpy.types.bpy_struct, *names: str) -> None:
    for name in names:
        layout.prop(data, shown(data, name))


def buttons(layout: bpy.types.UILayout, *names: str) -> None:
    """Draws these of the add-on's operators in one row."""
    row = layout.row(align=True)
    for name in names:
        row.operator(f"stridepath.{name}")
