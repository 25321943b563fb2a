"""Step one: the clips, and the inspector."""

from collections.abc import Iterator

import bpy

from ..core.clips.capture import name_unit
from ..core.engines.moglow.engine import MOGLOW
from ..core.engines.phased.engine import DEEP_PHASE
from ..core.errors import StridepathError
from ..core.library.inspection import Inspection
from ..core.library.pictures import TURN_RANGE
from ..operators import choices, pictures
from ..operators.inspector import shown_check
from ..operators.state import showing
from ..scene.library import models
from ..scene.rig import rest_pose
from ..scene.store import records, stored
from ..scene.store.lengths import shown
from ..scene.store.records import Record
from .layout import Folded, List, Panel, buttons, fields, paragraph

SHOWN_MESSAGES = 20
SHOWN_GLITCHES = 8


class STRIDEPATH_UL_clips(List):
    def draw_row(self, layout: bpy.types.UILayout, clip: Record) -> None:
        layout.prop(clip, "enabled", text="")
        columns = layout.split(factor=0.66)
        columns.label(text=clip.name, icon="NONE" if clip.action else "ERROR")
        taken_for = columns.row()
        taken_for.active = False
        taken_for.label(text=showing.taken_for.get(clip.name, clip.label))

    def filter_items(self, _context: bpy.types.Context, entry: Record, _name: str) -> tuple[list[int], list[int]]:
        """Filters the clips by name, or by what each was taken for."""
        words = self.filter_name.lower().replace("*", " ").split()
        texts = [f"{clip.name} {showing.taken_for.get(clip.name, clip.label)}".lower() for clip in entry.clips]
        shown = [self.bitflag_filter_item if all(word in text for word in words) else 0 for text in texts]
        order = bpy.types.UI_UL_list.sort_items_by_name(entry.clips) if self.use_filter_sort_alpha else []
        return shown, order


class STRIDEPATH_PT_clips(Panel):
    bl_label = "1. Clips"

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings, entry = self.layout, context.scene.stridepath, choices.library_entry(context)
        column = layout.column(align=True)
        column.operator("stridepath.import_clips", icon="IMPORT")
        row = column.row(align=True)
        row.operator_menu_enum("stridepath.add_actions", "which", text="Add Actions")
        row.operator("stridepath.load_sample")
        if len(stored.libraries_in_scene()) > (1 if entry else 0):
            layout.prop(settings, "library_armature")
        if entry:
            row = layout.row()
            row.template_list("STRIDEPATH_UL_clips", "", entry, "clips", entry, "clip_index", rows=3, maxrows=3)
            tools = row.column(align=True)
            tools.operator("stridepath.show_clip", text="", icon="PLAY")
            tools.operator("stridepath.remove_clip", text="", icon="REMOVE")
            tools.operator("stridepath.add_mannequin", text="", icon="OUTLINER_OB_ARMATURE")
            if not records.is_editable(entry.id_data):
                paragraph(layout, "This library is linked. Make a library override to change it", "LINKED")
            elif rest_pose.ADVICE in showing.problem:
                layout.operator("stridepath.accept_armature", icon="ARMATURE_DATA")


class STRIDEPATH_PT_messages(Folded):
    """Folded, so that however much there is to say, Generate stays in sight."""

    bl_label, bl_parent_id = "", "STRIDEPATH_PT_clips"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return bool(context.scene.stridepath.messages)

    def draw_header(self, context: bpy.types.Context) -> None:
        count = len(context.scene.stridepath.messages.splitlines())
        self.layout.label(text=f"Notes on the Clips ({count})", icon="ERROR")

    def draw(self, context: bpy.types.Context) -> None:
        messages = context.scene.stridepath.messages.splitlines()
        for message in messages[:SHOWN_MESSAGES]:
            paragraph(self.layout, message, "DOT")
        if len(messages) > SHOWN_MESSAGES:
            paragraph(self.layout, f"and {len(messages) - SHOWN_MESSAGES} more", "DOT")


class _UnderClips(Folded):
    bl_parent_id = "STRIDEPATH_PT_clips"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return choices.clip(context) is not None


class STRIDEPATH_PT_clip(_UnderClips):
    bl_label = "Trim and Label"

    def draw(self, context: bpy.types.Context) -> None:
        layout, clip = self.form(), choices.clip(context)
        fields(layout.column(align=True), clip, "start", "end")
        layout.prop(clip, "label", placeholder="From the motion")
        layout.prop(clip, "tags", placeholder="From the name")
        layout.prop(clip, "description", placeholder="For prompts")
        for index, mark in enumerate(clip.marks):
            box = layout.box()
            box.use_property_split = False
            row = box.row(align=True)
            row.prop(mark, "kind", text="")
            if mark.kind != "BAN":
                row.prop(mark, "label" if mark.kind == "LABEL" else "foot", text="")
            row.operator("stridepath.remove_mark", text="", icon="X").index = index
            fields(box.row(align=True), mark, "start", "end")
        layout.operator("stridepath.add_mark", icon="ADD")
        row = layout.row(heading="Floor")
        row.prop(clip, "use_floor", text="")
        value = row.row()
        value.active = clip.use_floor
        value.prop(clip, shown(clip, "floor"), text="")
        if clip.path:
            box = layout.box()
            box.label(text=f"Read as {name_unit(clip.file_unit)}, {clip.file_up} up, {clip.file_fps:.4g} fps")
            fields(box, clip, "file_unit", "file_up", "file_fps")
            box.operator("stridepath.reload_clip", icon="FILE_REFRESH")
        else:
            layout.prop(clip, "fps")


class STRIDEPATH_PT_inspector(_UnderClips):
    bl_label = "Inspect"

    def draw(self, context: bpy.types.Context) -> None:
        layout, entry = self.layout, choices.library_entry(context)
        inspector = context.window_manager.stridepath_inspector
        fields(layout, entry, "threshold", "mirror")
        layout.operator("stridepath.inspect", icon="VIEWZOOM")
        if not (inspection := showing.inspection):
            return
        pages = layout.column(align=True)
        row = pages.row(align=True)
        for page in ("COVERAGE", "JOINS", "PRUNING", "REACH"):
            row.prop_enum(inspector, "page", page)
        row = pages.row(align=True)
        for page, engine in (("PHASES", DEEP_PHASE), ("GLITCHES", MOGLOW)):
            if inspector.page == page or models.digest(context.scene.stridepath.library_armature, engine.name):
                row.prop_enum(inspector, "page", page)
        if inspector.page == "GLITCHES":
            _draw_glitches(layout, context)
            return
        if inspector.page == "PHASES":
            layout.prop(inspector, "first", text="Clip")
        if inspector.page == "JOINS":
            fields(layout, inspector, "first", "second")
        _draw_picture(layout, context)
        if inspector.page == "JOINS":
            paragraph(layout, "Light is alike. Dots are transitions.")
            layout.template_list("UI_UL_list", "stridepath_joins", inspector, "rows", inspector, "index", rows=3)
            buttons(layout, "preview_transition", "ban_transition", *(["lift_bans"] if entry.bans else []))
        else:
            for text in _explain_page(inspection, inspector.page, choices.clip(context).name):
                paragraph(layout, text)


def _draw_picture(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    if pictures.inspected.icon:
        scale = context.region.width / 26 / context.preferences.system.ui_scale
        layout.template_icon(pictures.inspected.icon, scale=scale)


def _draw_glitches(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    """The worst ranges, in order of time. A take's are buttons that go to their frame."""
    buttons(layout, "check_clip", "check_take")
    if not (checked := shown_check(context)):
        return
    found = checked.naturalness
    _draw_picture(layout, context)
    paragraph(layout, f"{found.name}: " + ("above the line is unnatural" if found.unnatural else "nothing unnatural"))
    column = layout.column(align=True)
    for each in sorted(sorted(found.unnatural, key=lambda each: -each.score)[:SHOWN_GLITCHES]):
        text = f"{each}, score {each.score:.1f}"
        if checked.report:
            button = column.operator("wm.context_set_int", text=text, icon="TIME")
            button.data_path, button.value = "scene.frame_current", each.start
        else:
            column.label(text=text)
    if len(found.unnatural) > SHOWN_GLITCHES:
        column.label(text=f"and {len(found.unnatural) - SHOWN_GLITCHES} milder")


def _explain_page(inspection: Inspection, page: str, clip: str) -> Iterator[str]:
    if page == "COVERAGE":
        yield (
            f"Across: {TURN_RANGE}°/s left to {TURN_RANGE}°/s right. Up: 0 to {inspection.top_speed:.1f} m/s. "
            "Green is walking, orange running."
        )
        for name, (slow, fast, turn) in inspection.coverage().items():
            yield f"{name}: {slow:.1f} to {fast:.1f} m/s, turns {turn:.0f}°/s"
    elif page == "PHASES" and pictures.inspected.icon:
        yield "A band for each rhythm that DeepPhase found. Time runs rightward. A tall wave is a strong one."
    elif page == "PHASES":
        yield "Train the engine DeepPhase, and name a clip that is switched on"
    elif page == "REACH":
        for name, others in inspection.reach().items():
            yield f"{name} reaches {', '.join(others) or 'nothing'}"
        yield from inspection.warnings
    else:
        yield (
            "A bar for each clip. Green can go on; blue joins gaits; yellow only leads in; orange is a dead end; "
            "red is cut off."
        )
        yield f"{clip}:"
        try:
            dropped = [f"{start:.0f} to {end:.0f} {reason}" for start, end, reason in inspection.dropped(clip)]
        except StridepathError:
            dropped = ["Switched off"]
        yield from dropped or ["All of it is used"]
