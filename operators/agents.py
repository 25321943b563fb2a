"""Buttons that place agents and simulate them."""

from dataclasses import replace
from itertools import cycle
from typing import Any

import bpy
from mathutils import Vector

from .. import api
from ..api.agents import list_outcomes
from ..api.internal.walkers import Targets
from ..core.errors import StridepathError
from ..core.planners.agents.notes import is_failure
from ..core.request.values import as_list
from ..core.work import Work, run
from ..scene.crowd import copies
from ..scene.sets.places import find_place
from ..scene.settings import SimulationSettings
from ..scene.store.options import read_settings
from ..scene.store.records import Record
from ..scene.units import metres_per_unit
from . import choices
from .running import Button, LongButton

# Metres.
TO_THE_GOAL = Vector((0, -6, 0))  # from a new agent
BESIDE = Vector((1.5, 0, 0))  # one that is at the cursor already
MARK_SIZE = 0.4


def read_agents(scene: bpy.types.Scene) -> list[api.Agent]:
    """The sidebar's agents. Raises if one lacks something."""
    rows = list(scene.stridepath_agents.agents)
    starts = [choices.in_scene(row.start) for row in rows]
    agents = []
    for number, (row, start) in enumerate(zip(rows, starts, strict=True), 1):
        if start is None:
            raise StridepathError(f"Agent {number} in the list has no object. Pick one, or remove it")
        wants = {}
        if row.wants == "GOAL":
            if not choices.in_scene(row.goal):
                raise StridepathError(f"Pick a goal for {start.name!r}")
            wants["goal"] = row.goal
        elif row.wants != "STAND":
            if row.rival is None or row.rival == start or row.rival not in starts:
                raise StridepathError(f"Pick another of the agents for {start.name!r} to {row.wants.lower()}")
            wants[row.wants.lower()] = starts.index(row.rival)
        agents.append(api.Agent(start, label=row.label.strip() or None, **wants))
    return agents


def simulate_listed(
    scene: bpy.types.Scene, library: api.Library, targets: Targets, **options: Any
) -> Work[list[api.Take]]:
    """Simulates the sidebar's agents, with the copies that played them last time if those are still right."""
    agents, likenesses = read_agents(scene), []
    originals = cycle([copies.likeness(each) for each in as_list(targets) or [library.armature]])
    for n, row in enumerate(scene.stridepath_agents.agents):
        likenesses.append("" if agents[n].is_its_own_start else next(originals))
        kept = copies.copy_of(row) if row.likeness == likenesses[n] else None
        agents[n] = replace(agents[n], character=kept, name=copies.name_of(row))
    takes = yield from api.simulate.work(library, agents, targets=targets, **options)

    own = scene.stridepath_agents
    rows = list(own.agents)  # which the artist may have changed meanwhile
    for agent, take, likeness in zip(agents, takes, likenesses, strict=True):
        if (row := next((row for row in rows if row.start == agent.start), None)) is not None:
            rows.remove(row)
            _recast(row, None if agent.is_its_own_start else take.armature, agent.name)
            row.likeness = likeness
    own.failures = "\n".join(list_outcomes(takes))
    own.frames = takes[0].frame_start, takes[0].frame_end
    return takes


def _recast(row: Record, copy: bpy.types.Object | None, name: str | None) -> None:
    """Gives the new copy the place and the name of any that played this agent before."""
    earlier = copies.copy_of(row)
    if earlier and earlier != copy:
        copies.put_away(earlier, row.id_data)
    if row.copy and row.copy != copy and (earlier or not row.copy.users_scene):
        row.copy.name += " earlier"
        if copy:
            copy.name = name
    row.copy = copy


def chosen_agent(context: bpy.types.Context) -> Record | None:
    settings = context.scene.stridepath_agents
    return settings.agents[settings.index] if 0 <= settings.index < len(settings.agents) else None


def _has_agents(context: bpy.types.Context) -> str | None:
    try:
        return None if read_agents(context.scene) else "Add an agent first"
    except StridepathError as error:
        return str(error)


def _add_mark(context: bpy.types.Context, name: str, shape: str, place: Vector) -> bpy.types.Object:
    mark = bpy.data.objects.new(name, None)
    mark.empty_display_type = shape
    mark.empty_display_size = MARK_SIZE / metres_per_unit()
    mark.location = place
    mark.show_name = True
    context.scene.collection.objects.link(mark)
    return mark


class STRIDEPATH_OT_add_agent(Button):
    """Make an agent of each selected character, or start a new one at the 3D cursor. Each gets a goal to move"""

    bl_idname, bl_label = "stridepath.add_agent", "Add Agent"

    def act(self, context: bpy.types.Context) -> None:
        settings, unit = context.scene.stridepath_agents, metres_per_unit()
        context.view_layer.update()
        placed = [row.start for row in settings.agents if choices.in_scene(row.start)]
        selected = set(map(choices.find_character, context.selected_objects))
        selected -= {*placed, *(row.copy for row in settings.agents)}
        new = sorted((obj for obj in selected if obj.type == "ARMATURE"), key=lambda obj: obj.name)
        frame = context.scene.stridepath.frame_start
        starts = [(obj, Vector(run(find_place(obj, frame)).point) / unit) for obj in new]
        if not starts:
            place = context.scene.cursor.location.copy()
            while any((obj.matrix_world.translation - place).length * unit < BESIDE.length / 2 for obj in placed):
                place += BESIDE / unit
            starts = [(_add_mark(context, f"Start {len(settings.agents) + 1}", "SINGLE_ARROW", place), place)]
        for start, place in starts:
            row = settings.agents.add()
            row.start = start
            row.goal = _add_mark(context, f"Goal {len(settings.agents)}", "SPHERE", place + TO_THE_GOAL / unit)
        settings.index = len(settings.agents) - 1


class STRIDEPATH_OT_remove_agent(Button):
    """Take this agent off the list. Its objects and takes stay"""

    bl_idname, bl_label = "stridepath.remove_agent", "Remove Agent"
    needs = (choices.need(chosen_agent, "Choose an agent in the list first"),)

    def act(self, context: bpy.types.Context) -> None:
        settings = context.scene.stridepath_agents
        settings.agents.remove(settings.index)
        settings.index = max(settings.index - 1, 0)


class STRIDEPATH_OT_simulate(LongButton):
    """Let the agents find their own ways, and give each an ordinary take. Their steering is trained the first time"""

    bl_idname, bl_label = "stridepath.simulate", "Simulate"
    needs = (choices.has_library, _has_agents)

    def work(self, context: bpy.types.Context) -> Work[str | None]:
        scene = context.scene
        own, library = scene.stridepath_agents, choices.library(context)
        options = read_settings(own, SimulationSettings) | choices.take_arguments(context)
        takes = yield from simulate_listed(
            scene, library, choices.character(context), obstacles=own.obstacles, **options
        )
        said = list_outcomes(takes)
        if any(map(is_failure, said)):
            self.report({"WARNING"}, ". ".join(said))
            return None
        return ". ".join([f"{len(takes)} takes, from frame {takes[0].frame_start} to {takes[0].frame_end}", *said])


class STRIDEPATH_OT_fit_range_to_agents(Button):
    """Set the scene's frame range to the agents' takes, so that all of them plays"""

    bl_idname, bl_label = "stridepath.fit_range_to_agents", "Fit Frame Range"
    needs = (lambda context: None if any(context.scene.stridepath_agents.frames) else "Simulate first",)

    def act(self, context: bpy.types.Context) -> None:
        context.scene.frame_start, context.scene.frame_end = context.scene.stridepath_agents.frames
