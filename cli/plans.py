"""The commands that make several takes at once: crowds, routes, companies, scripts and agents."""

from functools import partial
from pathlib import Path

import bpy

from .. import api
from ..api.crowds import Areas, plan_crowd
from ..api.internal.company_plans import plan_formation
from ..api.routes import plan_routes
from ..api.scene_plan import ScenePlan
from ..core.errors import StridepathError
from ..core.request.cue_text import POINT, parse_number, split_fields
from ..core.work import Work
from ..operators.agents import simulate_listed
from ..operators.company import choose_library
from ..operators.scripts import list_libraries
from ..scene.settings import FORMATIONS, CrowdSettings, CurveSettings, SimulationSettings, TakeSettings
from . import requests
from .names import find_object, find_object_or_collection, find_text
from .options import Options, flags_of, overlay, pick

COMMANDS = ("crowd", "routes", "together")
ANY_FORMATION = ("label", "style")  # of the settings of a curve
ALONG_A_CURVE = ("curve", "points", "bezier", "cyclic", *(set(flags_of(CurveSettings)) - set(ANY_FORMATION)))
AGENT_KEYS = ("start", "goal", "chase", "flee", "label")


def plan_command(command: str, options: Options) -> Work[ScenePlan]:
    if command == "together":
        return _plan_company(options)
    settings, cues = TakeSettings(**requests.take_arguments(options)), requests.parse_cues(options)
    library = requests.library(options)
    if command == "routes":
        if ("file" in options) == ("objects" in options):
            raise StridepathError("Routes need either --file or --objects")
        source = options.get("file") or [find_object(name) for name in options["objects"]]
        return plan_routes(library, source, requests.targets(options), settings, options.get("origin"), cues)
    if "count" not in options:
        raise StridepathError("A crowd needs --count")
    own = requests.pick_declared(CrowdSettings, options)
    if "heroes" in options:
        own["heroes"] = [find_object_or_collection(name) for name in options["heroes"] or ()]
    return plan_crowd(
        library, _list_ways(options), requests.targets(options), settings, CrowdSettings(**own, cues=cues)
    )


def _list_ways(options: Options) -> list[bpy.types.Object | Areas]:
    ways = [find_object(name) for name in options.get("curve", ())]
    ways += [requests.make_curve(points, {}) for points in options.get("points", ())]
    for pair in options.get("areas", ()):
        start, goal = pair.partition(":")[::2] if isinstance(pair, str) else pair
        ways.append(Areas(find_object(start), find_object(goal), requests.find_meshes(options, "obstacles")))
    return ways


def _list_own_options(formation: str) -> set[str]:
    """The options that this formation takes, of those that only some take."""
    way = {"leader"} if formation == "follow" else set(ALONG_A_CURVE)
    return way.union(flags_of(FORMATIONS[formation])) - ({"end_standing"} if formation == "meet" else set())


def _plan_company(given: Options) -> Work[ScenePlan]:
    formation = "follow" if "leader" in given else given.get("formation", "abreast")
    for name in sorted(set().union(*map(_list_own_options, FORMATIONS)) - _list_own_options(formation)):
        if name in given:
            raise StridepathError(f"--{name.replace('_', '-')} has no meaning in the formation {formation!r}")
    options = overlay(given.get("saved_for", {}).get(formation, {}), given)
    if not options.get("target"):
        raise StridepathError("The command together needs a --scene, and its characters' names after --target")
    targets = requests.targets(options)
    libraries = [choose_library(each, requests.library(options), options.get("own_clips", False)) for each in targets]
    if formation == "follow" and "leader" not in options:
        raise StridepathError("Following needs --leader")
    curve = None if formation == "follow" else requests.curve(options)
    kind, settings = FORMATIONS[formation], TakeSettings(**requests.take_arguments(options))
    along, own = requests.curve_settings(options, curve), kind(**requests.pick_declared(kind, options))
    return plan_formation(formation, libraries, curve or find_object(options["leader"]), targets, settings, along, own)


def play_script(options: Options) -> Work[list[api.Take]]:
    if "scene" not in options:
        raise StridepathError("A script names the objects of a scene. Give a --scene")
    if len(pick(options, "script", "text")) != 1:
        raise StridepathError("Give either a --script file, or the name of one of the scene's texts after --text")
    text = Path(options["script"]) if "script" in options else find_text(options["text"])
    libraries = list_libraries(requests.library(options), options.get("own_clips", False))
    return (yield from api.play_script.work(libraries, text, **requests.take_arguments(options))).takes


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
        if key not in AGENT_KEYS:
            raise StridepathError(f"The agent {text!r} has an unknown key {key!r}. It may have {', '.join(AGENT_KEYS)}")
        if key in fields:
            raise StridepathError(f"The agent {text!r} has {key!r} twice. Give each agent its own --agent")
        fields[key] = _parse_agent_value(key, value, text)
    if "start" not in fields:
        raise StridepathError(f"The agent {text!r} needs a 'start'")
    return api.Agent(**fields)


def _parse_agent_value(key: str, value: str, agent: str) -> object:
    if key == "label":
        return value
    if key in ("chase", "flee"):
        if not value.isdecimal():
            raise StridepathError(f"In the agent {agent!r}, {key!r} must be another agent's number, counted from 0")
        return int(value)
    point = value.replace(",", ":")
    return [parse_number(part, agent) for part in point.split(":")] if POINT.fullmatch(point) else find_object(value)
