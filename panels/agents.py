"""Agents, and the training of their steering."""

import bpy

from ..core.planners.agents.notes import is_failure
from ..core.planners.agents.training import STEERING
from ..operators import choices
from ..operators.agents import STRIDEPATH_OT_simulate, chosen_agent
from ..scene.crowd.copies import name_of
from ..scene.store.agents import WANTS
from ..scene.store.records import Record
from .layout import Folded, List, buttons, fields, main_button, paragraph
from .training import draw_training

TITLES = {name: (title.lower(), icon) for name, title, _, icon, _ in WANTS}


class STRIDEPATH_UL_agents(List):
    def draw_row(self, layout: bpy.types.UILayout, agent: Record) -> None:
        wish, icon = TITLES[agent.wants]
        if agent.wants in ("GOAL", "STAND"):
            other = agent.goal.name if agent.goal and agent.wants == "GOAL" else ""
        else:
            rows = agent.id_data.stridepath_agents.agents
            other = next((name_of(row) for row in rows if row.start == agent.rival), "")
        layout.label(text=f"{name_of(agent)}: {wish} {other}", icon=icon)


class STRIDEPATH_PT_agents(Folded):
    bl_label, bl_parent_id = "Agents", "STRIDEPATH_PT_free"

    def draw(self, context: bpy.types.Context) -> None:
        settings, agent = context.scene.stridepath_agents, chosen_agent(context)
        row = self.layout.row(align=True)
        row.operator("stridepath.add_agent", icon="ADD")
        row.operator("stridepath.remove_agent", text="", icon="REMOVE")
        if not settings.agents:
            return
        self.layout.template_list("STRIDEPATH_UL_agents", "", settings, "agents", settings, "index", rows=2)
        layout = self.form()
        if agent:
            aim = {"GOAL": ["goal"], "STAND": []}.get(agent.wants, ["rival"])
            fields(layout.column(), agent, "start", "wants", *aim, "label")
            layout.separator()
        fields(layout.column(), settings, "obstacles", "seconds")
        main_button(layout, STRIDEPATH_OT_simulate, "COMMUNITY")
        for line in settings.failures.splitlines():
            paragraph(layout, line, "ERROR" if is_failure(line) else "INFO")
        first, last = settings.frames
        if first < last and (first < context.scene.frame_start or last > context.scene.frame_end):
            layout.operator("stridepath.fit_range_to_agents", icon="PREVIEW_RANGE")
        buttons(layout, "edit_route", "redo_walker")


class STRIDEPATH_PT_steering(Folded):
    bl_label, bl_parent_id = "Steering", "STRIDEPATH_PT_agents"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return bool(choices.library_entry(context))

    def draw(self, context: bpy.types.Context) -> None:
        draw_training(self.layout, context, STEERING.name)
