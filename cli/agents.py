"""The `simulate` command, and agents as they are written on the command line."""

from functools import partial

import bpy

from .. import api
from ..core.errors import StridepathError
from ..core.work import Work
from ..operators.agents import simulate_listed
from ..scene.settings import SimulationSettings
from . import requests
from .cues import POINT, split_fields
from .names import find_object
from .options import Options, parse_number

KEYS = ("start", "goal", "chase", "flee", "label")


def simulate(options: Options) -> Work[list[api.Take]]:
    """Simulates the agents of the options, or with no `agent` those of the scene's sidebar."""
    agents = [parse_agent(text) for text in options.get("agent", ())]
    scene = bpy.context.scene
    if not agents and not (options.get("saved_settings", True) and scene.stridepath_agents.agents):
        raise StridepathError("There are no agents. Give --agent, or a --scene that has some")
    simulation = partial(api.simulate.work, agents=agents) if agents else partial(simulate_listed, scene)
    return simulation(
        library=requests.library(options),
        obstacles=requests.find_meshes(options, "obstacles"),
        cues=requests.parse_cues(options),
        targets=requests.targets(options),
        **requests.take_arguments(options),
        **requests.pick_declared(SimulationSettings, options),
    )


def parse_agent(text: str) -> api.Agent:
    """An agent from text such as "start=0:0,goal=Door" or "start=Anna,chase=1,label=run"."""
    fields: Options = {}
    for key, value in split_fields(text):
        if key not in KEYS:
            raise StridepathError(f"The agent {text!r} has an unknown key {key!r}. It may have {', '.join(KEYS)}")
        if key in fields:
            raise StridepathError(f"The agent {text!r} has {key!r} twice. Give each agent its own --agent")
        fields[key] = _value(key, value, text)
    if "start" not in fields:
        raise StridepathError(f"The agent {text!r} needs a 'start'")
    return api.Agent(**fields)


def _value(key: str, value: str, agent: str) -> object:
    if key == "label":
        return value
    if key in ("chase", "flee"):
        if not value.isdecimal():
            raise StridepathError(f"In the agent {agent!r}, {key!r} must be another agent's number, counted from 0")
        return int(value)
    point = value.replace(",", ":")
    return [parse_number(part, agent) for part in point.split(":")] if POINT.fullmatch(point) else find_object(value)
