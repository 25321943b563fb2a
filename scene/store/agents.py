"""The sidebar's agents, stored with the scene."""

import bpy
from bpy.props import (
    CollectionProperty,
    EnumProperty,
    IntProperty,
    IntVectorProperty,
    PointerProperty,
    StringProperty,
)

from ..settings import SimulationSettings
from .options import with_options
from .schema import label_property

WANTS = (
    ("GOAL", "Go To", "Go to an object, and stop there", "TRACKER", 0),
    ("CHASE", "Chase", "Catch another agent", "FORWARD", 1),
    ("FLEE", "Flee From", "Keep away from another agent", "BACK", 2),
    ("STAND", "Stand", "Stay where it is", "USER", 3),
)


def _is_another_agent(agent: bpy.types.PropertyGroup, obj: bpy.types.Object) -> bool:
    return obj != agent.start and any(other.start == obj for other in agent.id_data.stridepath_agents.agents)


class StridepathAgent(bpy.types.PropertyGroup):
    start: PointerProperty(
        name="Agent",
        description="A character, which gets the take; or any other object, where a copy of the Character starts",
        type=bpy.types.Object,
    )
    wants: EnumProperty(name="Wants To", description="What it tries to do", items=WANTS)
    goal: PointerProperty(name="Goal", description="The object to go to", type=bpy.types.Object)
    rival: PointerProperty(
        name="Whom", description="Another of the agents", type=bpy.types.Object, poll=_is_another_agent
    )
    label: label_property("Gait", "How it moves. Empty is walking, or in a chase running")
    copy: PointerProperty(description="The copy of the Character that plays it", type=bpy.types.Object)
    likeness: StringProperty(description="What the Character was like when it was copied")


@with_options(SimulationSettings)
class StridepathAgents(bpy.types.PropertyGroup):
    agents: CollectionProperty(type=StridepathAgent)
    index: IntProperty(name="Agent", description="The agent whose settings are shown")
    obstacles: PointerProperty(name="Obstacles", description="Meshes to keep clear of", type=bpy.types.Collection)
    failures: StringProperty(description="What came of the last simulation, a line each")
    frames: IntVectorProperty(description="The first and the last of the last simulation, or zeros", size=2)
