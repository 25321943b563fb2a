"""Agents: checks what they want, reads their set, and has the planner rehearse them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import TypeAlias

import bpy
import numpy as np

from ..core.arrays import Array, to_xy
from ..core.body.clearance import HEIGHT
from ..core.body.idling import LIVELINESS
from ..core.clips.labels import IDLE, LABELS, RUN
from ..core.engines.registry import FOR_CURVES
from ..core.engines.tuning import Tuning
from ..core.errors import StridepathError, public_class
from ..core.learn.autodiff import Weights
from ..core.library.library import MotionLibrary
from ..core.path.ground import Probe
from ..core.path.scenery import Scenery
from ..core.planners.agents.arenas import ARRIVED
from ..core.planners.agents.notes import is_catch, is_failure, note_if_cut_short
from ..core.planners.agents.performing import Player, perform
from ..core.planners.agents.roles import Role, pace_of
from ..core.planners.agents.terrain import make_post
from ..core.planners.agents.training import STEERING
from ..core.planners.crowd.people import Hero
from ..core.planners.route_cues import apply_cues
from ..core.pose.result import Result
from ..core.request import values
from ..core.request.options import is_number
from ..core.request.route import Route
from ..core.request.shorthand import Cues
from ..core.work import Work, collect
from ..scene.crowd import heroes, walkers
from ..scene.edits import revisions
from ..scene.keys import handover, layers
from ..scene.keys.takes import Take
from ..scene.library import training
from ..scene.rig.keys import Output
from ..scene.scratch import exists, require
from ..scene.sets import places
from ..scene.sets.ground import Meshes, list_objects, load_scenery
from ..scene.sets.places import ObjectPlace
from ..scene.settings import Frames, SimulationSettings, TakeSettings
from .internal.character import Character, load_character
from .internal.polish import DISPLACED, list_edit_notes
from .internal.solving import PlannedTake, SolvedTake
from .internal.walkers import CastRoutes, Targets, check_cues, cue_walkers, list_members, load_characters, probe_ground
from .job import Job
from .library import Library
from .scene_plan import ScenePlan

Place: TypeAlias = Sequence[float] | bpy.types.Object
MAX_AGENTS = 200
PLAN_NAME = "Agents"
FURTHEST = 1e5  # metres from the origin


@public_class
@dataclass(frozen=True)
class Agent:
    """Someone to simulate. With no `goal`, `chase` or `flee`, it stands.

    start: a point or an object. An armature gets the take itself; anywhere else, a copy of a character does.
    goal:  a point or an object, to go to and stop at.
    chase: the index of the agent to catch.
    flee:  the index of the agent to keep away from.
    label: its gait. With none it walks, or in a chase runs.
    character: an armature that gets the take in place of a new copy, and is brought to the start.
    name:  of the new copy.
    cues:  that it alone takes, with metres along its own way.
    """

    start: Place
    goal: Place | None = None
    chase: int | None = None
    flee: int | None = None
    label: str | None = None
    character: bpy.types.Object | None = None
    name: str | None = None
    cues: Cues = ()

    @property
    def is_its_own_start(self) -> bool:
        return isinstance(self.start, bpy.types.Object) and self.start.type == "ARMATURE"

    @property
    def armature(self) -> bpy.types.Object | None:
        """The armature that gets the take, unless a new copy does."""
        return self.character or (self.start if self.is_its_own_start else None)


def _check_agents(given: Iterable[Agent]) -> list[Agent]:
    agents = [values.check_instance(agent, "agents", Agent, "a list of api.Agent") for agent in values.as_list(given)]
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
            if values.check_whole(getattr(agent, name), name, 0, len(agents) - 1) == n:
                raise StridepathError(f"An agent cannot {name} itself, as agents[{n}] does. They are counted from 0")
        values.check_label(agent.label)
        if agent.character is not None:
            require(agent.character, "ARMATURE", f"character of agents[{n}]")
        if agent.name is not None:
            values.check_text(agent.name, "name")
        if agent.armature and any(other.armature == agent.armature for other in agents[:n]):
            raise StridepathError(f"{agent.armature.name!r} is two of the agents. Duplicate it, to have two of it")
    return agents


def _check_place(place: object, described: str) -> None:
    if isinstance(place, bpy.types.Object):
        if not exists(place):
            raise StridepathError(f"{described} has been deleted")
        return
    members = values.as_list(place)
    if len(members) not in (2, 3) or not all(is_number(member) and abs(member) < FURTHEST for member in members):
        raise StridepathError(f"{described} must be an object, or two or three numbers in metres, not {place!r}")


def _read_spot(place: Place, frame: int) -> Work[ObjectPlace]:
    if isinstance(place, bpy.types.Object):
        return (yield from places.find_place(place, frame))
    return ObjectPlace(np.r_[values.as_list(place), 0.0][:3].astype(float), None)


def _name_agents(agents: Sequence[Agent]) -> list[str]:
    """The name of each agent's armature, so that a report names what the outliner does."""
    free = (name for number in count(1) if (name := f"Agent {number}") not in bpy.data.objects)
    return [agent.armature.name if agent.armature else agent.name or next(free) for agent in agents]


def _cast_characters(
    library: Library, agents: Sequence[Agent], targets: Targets, settings: TakeSettings
) -> Work[list[Character]]:
    copied = yield from load_characters(library, targets, settings.output)
    cast, turns = [], count()
    for agent in agents:
        character = copied[0 if agent.is_its_own_start else next(turns) % len(copied)]
        if agent.armature:
            character = yield from load_character(library, agent.armature, settings.output, frame=settings.frame_start)
        cast.append(character)
    return cast


def _choose_gait(agents: Sequence[Agent], n: int, library: MotionLibrary) -> int:
    """An agent's gait. In a chase it runs, unless it flees a chaser whose gait was set to catch it."""
    agent = agents[n]
    flees_freely = agent.flee is not None and not any(other.chase == n and other.label for other in agents)
    can_run = RUN in library.gaits and library.travels(RUN)
    if not agent.label and can_run and (agent.chase is not None or flees_freely):
        return library.find_gait(library.labels[RUN])
    return library.find_gait(agent.label or None)


def _make_players(
    agents: Sequence[Agent],
    cast: list[Character],
    starts: list[ObjectPlace],
    probe: Probe | None,
    level: float,
    frame: int,
) -> Work[list[Player]]:
    """The agents as the planner sees them. With no `probe`, their floor is at `level`."""
    players, clearances = [], {}  # the room that each character takes in each gait
    for n, (agent, name, character) in enumerate(zip(agents, _name_agents(agents), cast, strict=True)):
        start, goal = _drop_to_floor(starts[n].point, probe, level, f"the start of {name!r}"), None
        if agent.goal is not None:
            goal = _drop_to_floor(
                (yield from _read_spot(agent.goal, frame)).point, probe, level, f"the goal of {name!r}"
            )
        library, rival = character.library, agent.chase if agent.flee is None else agent.flee
        gait = _choose_gait(agents, n, library)
        if gait == IDLE or not library.travels(gait):
            if goal is not None or rival is not None:
                raise StridepathError(f"{name!r} has to travel, so {agent.label!r} cannot be its gait")
            gait = library.find_gait(None)
        speed, turn_rate = pace_of(library.gaits[gait], character.retargeter.ratio, hurries=rival is not None)
        if (character, gait) not in clearances:
            clearances[character, gait] = yield from character.measure_worn_clearance([gait])
        clearance, body = clearances[character, gait], character.retargeter.target
        flees, runs = agent.flee is not None, library.motion_classes[gait].gait == LABELS[RUN]
        role = Role(name, clearance.build, speed, turn_rate, start, goal, rival, flees, clearance.reach)
        players.append(Player(role, body, library.labels[gait], runs, starts[n].facing, character.read_worn_skin()))
    return players


def _drop_to_floor(point: Array, probe: Probe | None, level: float, described: str) -> Array:
    height = level if probe is None else probe(point[None])[0]
    if np.isnan(height):
        raise StridepathError(f"The ground is nowhere under or over {described}. Move it, or clear the ground")
    return np.r_[point[:2], height]


def _make_posts(standing: Sequence[Hero], players: Sequence[Player]) -> Scenery:
    """A post for each character who stands about. One on a start or a goal is taken to mark it."""
    places = np.array([point for each in players for point in (each.role.start, each.role.goal) if point is not None])
    posts = {}
    for hero in standing:
        middle = hero.points.mean(axis=0)
        radius = hero.girth + np.abs(to_xy(hero.points - middle)).max()
        if np.abs(to_xy(places - middle)).min() > radius:
            posts[hero.name] = make_post(middle, radius, HEIGHT * hero.scale)
    return Scenery.of(posts)


def train_steering(library: Library, character: Character) -> Work[Weights]:
    """The weights of the library's steering policy, which is trained first if there is none."""
    return (yield from training.ensure_trained(library.armature, character.library, STEERING)).weights


@Job
def simulate(
    library: Library,
    agents: Iterable[Agent],
    obstacles: Meshes | None = None,
    seconds: float = 20,
    seed: int = 0,
    *,
    cues: Cues = (),
    targets: Targets = None,
    ground: Meshes | None = None,
    engine: str = FOR_CURVES,
    frame_start: int = 1,
    lock: Frames | Sequence[Frames] | None = None,
    polish: bool = True,
    output: Output = Output(),
    tuning: Tuning = Tuning(),
    liveliness: float = LIVELINESS,
) -> Work[list[Take]]:
    """A take for each agent, `seconds` long. The notes of its report say if it does not get what it wants.

    Every agent takes the `cues`. Their metres count along its own way.
    """
    settings = TakeSettings(seed, engine, frame_start, polish, lock, ground, output, tuning, liveliness)
    agents, seconds, shared = _check_agents(agents), SimulationSettings(seconds).seconds, check_cues(cues)
    asked = [[*shared, *check_cues(agent.cues)] if agent.cues else shared for agent in agents]
    bpy.context.view_layer.update()  # a script may have just moved something
    # What marks a start or a goal is no obstacle, wherever it is filed.
    marks = [place for agent in agents for place in (agent.start, agent.goal) if isinstance(place, bpy.types.Object)]
    things = [obj for obj in list_objects(list_members(obstacles), "obstacle") if obj not in marks]
    scenery = load_scenery([*things, *list_members(ground)], settings.frame_start)
    starts = yield from collect(_read_spot(agent.start, settings.frame_start) for agent in agents)
    cast = yield from _cast_characters(library, agents, targets, settings)
    probe, level = probe_ground(settings, cast), min(start.point[2] for start in starts)
    players = yield from _make_players(agents, cast, starts, probe, level, settings.frame_start)

    zero, actors = settings.clock, [agent.armature for agent in agents]
    standing, passing = yield from heroes.bystanders(list(filter(None, actors)), zero, zero.frame_at(seconds))
    passing += yield from heroes.moving_things([obstacles or (), ground or ()], zero, zero.frame_at(seconds))
    passing = [hero for hero in passing if hero.name not in {mark.name for mark in marks}]
    scenery += _make_posts(standing, players)
    if ground is None and len(scenery.faces):
        scenery = scenery.add_endless_floor(level)

    planned: dict[int, PlannedTake] = {}
    solved: dict[int, SolvedTake] = {}
    notes: dict[int, Sequence[str]] = {}

    def give_cues(routes: list[Route]) -> Work[list[Route]]:
        if not any(asked):
            return routes
        for n, route in enumerate(routes):
            check_cues(agents[n].cues, route.distance[-1] + ARRIVED * cast[n].size, f"the way of {route.name!r}")
        walkers = yield from cue_walkers(routes, cast, asked, zero.frame_start, probe, actors)
        walkers = [replace(each, girth=player.role.girth) for each, player in zip(walkers, players, strict=True)]
        cued = yield from apply_cues(walkers, zero, passing, until=seconds)
        for n, (planned, each) in enumerate(zip(routes, cued, strict=True)):
            notes[n] = each.notes + note_if_cut_short(planned, each.route, cast[n].size)
        return [each.route for each in cued]

    def bake(routes: list[Route], n: int) -> Work[Result]:
        planned[n] = _cast_agent(agents[n], (yield from CastRoutes(routes, cast, settings, probe, notes).plan_take(n)))
        solved[n] = yield from ScenePlan(PLAN_NAME, [planned[n]], settings).solve(0)
        return solved[n].result

    steering = train_steering(library, cast[0])
    results = yield from perform(players, scenery, steering, seconds, settings.seed, bake, passing, give_cues)
    plan = ScenePlan(PLAN_NAME, list(planned.values()), settings)
    made = yield from _commit(plan, [solved[n]._replace(result=result) for n, result in enumerate(results)])
    for take in made:
        take.action.pop(revisions.REROUTED, None)  # which a take that keeps frames has from the one before
        revisions.store_obstacles(take.action, list_members(obstacles), marks)
        revisions.mark_as_made(take.action, take.armature)
        revisions.untie_curve(take.armature)
    return made


def _cast_agent(agent: Agent, planned: PlannedTake) -> PlannedTake:
    """The take goes on a new copy, unless the agent has an armature. On an earlier copy it stands in for the last."""
    assert planned.walk
    if agent.armature is None:
        return replace(planned, copy_name=planned.walk.route.name)
    old = layers.top_action(agent.armature, walkers.ROUTE)
    return replace(planned, replaces=old) if old and walkers.is_hidden_by(old, agent.armature) else planned


def _commit(plan: ScenePlan, solved: list[SolvedTake]) -> Work[list[Take]]:
    """Commits the plan, and removes the takes that it replaces unless they hold the artist's work or have a use."""
    untouched = []
    for n, planned in enumerate(plan.takes):
        armature, first, result = planned.character.present(), planned.frame_start, solved[n].result
        old = planned.replaces
        if not (old or planned.copy_name):
            old = handover.find_displaced_take(armature, first, first + len(result.motion) - 1)
        if old and old.get(revisions.REROUTED):
            note = f"The edited route of {armature.name!r}, in {old.name!r}, {DISPLACED}"
            solved[n] = solved[n]._replace(result=result.noting([note]))
        elif planned.replaces and planned.replaces.users == 1:
            untouched.append((planned.replaces, armature))
    made = yield from plan.commit_solved(*solved)
    bpy.data.batch_remove([old for old, armature in untouched if exists(old) and revisions.is_as_made(old, armature)])
    return made


def list_outcomes(made: Sequence[Take]) -> list[str]:
    """The notes of these takes that say who failed, who caught whom, and what became of hand edits."""
    notes = [note for take in made for note in take.report.notes]
    return [note for note in notes if is_failure(note) or is_catch(note)] + list_edit_notes(made)
