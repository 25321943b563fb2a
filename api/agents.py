"""Agents: characters that are told what they want, and find their own way."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import TypeAlias

import bpy
import numpy as np

from ..core.agents.notes import is_failure
from ..core.agents.performing import Player, perform
from ..core.agents.roles import Role, pace_of
from ..core.agents.training import STEERING
from ..core.arrays import Array
from ..core.clips.labels import IDLE, LABELS, RUN
from ..core.crowd.route import Route
from ..core.engines.registry import FOR_CURVES
from ..core.engines.tuning import Tuning
from ..core.errors import StridepathError, public_class
from ..core.finish.result import Result
from ..core.learn.tape import Weights
from ..core.path.ground import Probe
from ..core.path.scenery import Scenery
from ..core.perform.room import Sweep
from ..core.request.options import is_number
from ..core.work import Work, ready
from ..scene import actions, keying, moments, stored, takes, training, walkers
from ..scene.ground import Meshes, objects_of, scenery_of
from ..scene.keys import Output
from ..scene.scratch import exists
from ..scene.takes import Take
from . import values
from .character import Character, character_for
from .job import Job
from .library import Library
from .walkers import CrowdPlan, Staging, Targets, characters_for, members_of, worn_sweep

Place: TypeAlias = Sequence[float] | bpy.types.Object
Sweeps: TypeAlias = dict[tuple[Character, int], Sweep]  # by character and gait
MAX_AGENTS = 200
SECONDS = (1, 600)
FURTHEST = 1e5  # metres from the origin


@public_class
@dataclass(frozen=True)
class Agent:
    """Someone to simulate. With no `goal`, `chase` or `flee`, it stands.

    start: a point or an object. An armature gets the take itself; anywhere else, a copy of a character does.
    goal:  a point or an object, to go to and stop at.
    chase: the index of the agent to catch.
    flee:  the index of the agent to keep away from.
    label: its gait.
    """

    start: Place
    goal: Place | None = None
    chase: int | None = None
    flee: int | None = None
    label: str | None = None

    @property
    def armature(self) -> bpy.types.Object | None:
        return self.start if isinstance(self.start, bpy.types.Object) and self.start.type == "ARMATURE" else None


def _checked(given: Iterable[Agent]) -> list[Agent]:
    agents = [values.instance(agent, "agents", Agent, "a list of api.Agent") for agent in values.listed(given)]
    if not 0 < len(agents) <= MAX_AGENTS:
        raise StridepathError(f"There must be from 1 to {MAX_AGENTS} agents, not {len(agents)}")
    for n, agent in enumerate(agents):
        _check_place(agent.start, f"The start of agents[{n}]")
        if agent.goal is not None:
            _check_place(agent.goal, f"The goal of agents[{n}]")
        wants = [name for name in ("goal", "chase", "flee") if getattr(agent, name) is not None]
        if len(wants) > 1:
            raise StridepathError(f"An agent wants one thing, and agents[{n}] has both `{wants[0]}` and `{wants[1]}`")
        for name in {"chase", "flee"}.intersection(wants):
            if values.whole(getattr(agent, name), name, 0, len(agents) - 1) == n:
                raise StridepathError(f"An agent cannot {name} itself, as agents[{n}] does. They are counted from 0")
        values.label_or_none(agent.label)
        if agent.armature and any(other.armature == agent.armature for other in agents[:n]):
            raise StridepathError(f"{agent.armature.name!r} is two of the agents. Duplicate it, to have two of it")
    return agents


def _check_place(place: object, described: str) -> None:
    if isinstance(place, bpy.types.Object):
        if not exists(place):
            raise StridepathError(f"{described} has been deleted")
        return
    members = values.listed(place)
    if len(members) not in (2, 3) or not all(is_number(member) and abs(member) < FURTHEST for member in members):
        raise StridepathError(f"{described} must be an object, or two or three numbers in metres, not {place!r}")


def _point(place: Place, frame: int) -> Array:
    """A mesh's is at its lowest."""
    if not isinstance(place, bpy.types.Object):
        return np.r_[values.listed(place), 0.0][:3].astype(float)
    if place.type == "ARMATURE":
        return moments.before_take(place, frame).world[:3, 3].copy()
    world = moments.world_at(place, frame)
    return np.r_[world[:2, 3], (np.array(place.bound_box) @ world[2, :3]).min() + world[2, 3]]


def _names(agents: Sequence[Agent]) -> list[str]:
    """The armature's of each, so that a report names what the outliner does."""
    free = (name for number in count(1) if (name := f"Agent {number}") not in bpy.data.objects)
    return [agent.armature.name if agent.armature else next(free) for agent in agents]


def _cast(library: Library, agents: Sequence[Agent], targets: Targets, staging: Staging) -> Work[list[Character]]:
    copied = yield from characters_for(library, targets, staging.output)
    cast, copies = [], count()
    for agent in agents:
        if agent.armature:
            character = yield from character_for(library, agent.armature, staging.output)
            cast.append((yield from character.at(staging.frame_start)))
        else:
            cast.append(copied[next(copies) % len(copied)])
    return cast


def _player(
    agent: Agent, name: str, character: Character, start: Array, goal: Array | None, sweeps: Sweeps
) -> Work[Player]:
    """`sweeps` keeps those that have been measured."""
    library, body = character.library, character.retargeter.target
    gait = library.find_gait(agent.label or None)
    rival = agent.chase if agent.flee is None else agent.flee
    if gait == IDLE or not library.travels(gait):
        if goal is not None or rival is not None:
            raise StridepathError(f"{name!r} has to travel, so {agent.label!r} cannot be its gait")
        gait = library.find_gait(None)
    speed, turn_rate = pace_of(library.gaits[gait], character.retargeter.ratio, hurries=rival is not None)
    if (character, gait) not in sweeps:
        sweeps[character, gait] = yield from worn_sweep(character, [gait])
    sweep = sweeps[character, gait]
    role = Role(name, sweep.build(body), speed, turn_rate, start, goal, rival, agent.flee is not None, sweep.reach)
    facing = None
    if isinstance(agent.start, bpy.types.Object):  # Blender's characters face their -Y
        turned = agent.start.matrix_world.to_euler().z
        facing = turned - np.pi / 2
    return Player(role, body, library.labels[gait], library.manners[gait].gait == LABELS[RUN], facing)


def _on_the_floor(point: Array, probe: Probe | None, level: float, described: str) -> Array:
    height = level if probe is None else probe(point[None])[0]
    if np.isnan(height):
        raise StridepathError(f"The ground is nowhere under or over {described}. Move it, or clear the ground")
    return np.r_[point[:2], height]


def _scenery(obstacles: Meshes | None, agents: Sequence[Agent], staging: Staging) -> Scenery:
    """What marks a start or a goal is no obstacle, wherever it is filed."""
    marks = [place for agent in agents for place in (agent.start, agent.goal) if isinstance(place, bpy.types.Object)]
    things = [obj for obj in objects_of(() if obstacles is None else obstacles, "obstacle") if obj not in marks]
    return scenery_of([*things, *members_of(staging.ground)], staging.frame_start)


def steering_of(library: Library, character: Character) -> Work[Weights]:
    """The library's, which is trained first if there is none."""
    return (yield from training.trained(library.armature, character.library, STEERING)).weights


@Job
def simulate(
    library: Library,
    agents: Iterable[Agent],
    obstacles: Meshes | None = None,
    seconds: float = 20,
    seed: int = 0,
    *,
    targets: Targets = None,
    ground: Meshes | None = None,
    engine: str = FOR_CURVES,
    frame_start: int = 1,
    output: Output = Output(),
    tuning: Tuning = Tuning(),
) -> Work[list[Take]]:
    """A take for each agent, `seconds` long. The notes of its report say if it does not get what it wants."""
    staging = Staging(engine, seed, frame_start, ground, output, tuning)
    agents, seconds = _checked(agents), values.number(seconds, "seconds", *SECONDS)
    bpy.context.view_layer.update()  # a script may have just moved something
    scenery = _scenery(obstacles, agents, staging)
    starts = [_point(agent.start, frame_start) for agent in agents]
    goals = [None if agent.goal is None else _point(agent.goal, frame_start) for agent in agents]
    cast = yield from _cast(library, agents, targets, staging)

    probe, level, players = staging.probe(cast), min(start[2] for start in starts), []
    sweeps: Sweeps = {}
    for agent, name, character, start, goal in zip(agents, _names(agents), cast, starts, goals, strict=True):
        start = _on_the_floor(start, probe, level, f"the start of {name!r}")
        goal = None if goal is None else _on_the_floor(goal, probe, level, f"the goal of {name!r}")
        players.append((yield from _player(agent, name, character, start, goal, sweeps)))
    if ground is None and len(scenery.faces):
        scenery = scenery.on_floor(level)

    def bake(routes: list[Route], n: int) -> Work[Result]:
        return (yield from CrowdPlan(routes, cast, staging, probe).solve(n))[0]

    steering = steering_of(library, cast[0])
    routes, results = yield from perform(players, scenery, steering, seconds, staging.seed, bake)
    return (
        yield from _keyed(CrowdPlan(routes, cast, staging, probe), results, [not agent.armature for agent in agents])
    )


def _keyed(plan: CrowdPlan, results: Sequence[Result], is_copy: Sequence[bool]) -> Work[list[Take]]:
    """A take on each, or on none."""
    first = int(plan.staging.frame_start)
    own = [n for n, copied in enumerate(is_copy) if not copied]
    copies = [n for n, copied in enumerate(is_copy) if copied]
    found: dict[int, Take] = {}
    with actions.undone_on_failure() as made:
        jobs = [
            replace(plan.keying(n, plan.characters[n].present(), (results[n], first)), is_walker=False) for n in own
        ]
        prepared = []
        for n, job in zip(own, jobs, strict=True):
            prepared.append((yield from keying.prepared(job, f"{job.armature.name} agent", made)))
            walkers.store_walk(prepared[-1].action, plan.walk(n))
        if copies:
            theirs = replace(
                plan, routes=[plan.route(n) for n in copies], characters=[plan.characters[n] for n in copies]
            )
            staged = yield from theirs.staged("Agents", lambda k: ready((results[copies[k]], first)))
            found = dict(zip(copies, staged, strict=True))
        for n, job, planned in zip(own, jobs, prepared, strict=True):
            found[n] = takes.commit(job, planned, plan.characters[n].library.labels)
    for n in own:
        stored.list_take(found[n].armature, found[n].action, None)
    return [found[n] for n in sorted(found)]


def failures(made: Iterable[Take]) -> list[str]:
    """What their reports say of agents that did not get what they wanted."""
    return [note for take in made for note in take.report.notes if is_failure(note)]
