"""Characters that keep to timed routes: from other programs, from animated objects, or from a crowd's plan."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TypeAlias

import bpy
import numpy as np

from ..core.arrays import Array, norm
from ..core.engines.registry import FOR_CURVES
from ..core.engines.tuning import Tuning
from ..core.errors import StridepathError, public
from ..core.keys.reduce import needed_keys
from ..core.path.build import Build
from ..core.path.ground import Probe
from ..core.path.path import Path as Line
from ..core.planners.agents.touches import beads_of, first_touch
from ..core.planners.route_cues import apply_cues
from ..core.planners.route_files import read_routes
from ..core.request.cues import BaseCue
from ..core.request.options import is_number
from ..core.request.route import Route
from ..core.request.shorthand import Cue
from ..core.request.shot import Clock
from ..core.request.values import listed, switch
from ..core.take.route_clearing import clear_route
from ..core.work import Progress, Work, as_stage, ready
from ..scene.crowd import walkers
from ..scene.crowd.background import Background
from ..scene.edits import revisions
from ..scene.keys.layers import RECORD
from ..scene.keys.takes import Take
from ..scene.rig.keys import Output
from ..scene.rig.worn import worn_by
from ..scene.scratch import exists, require, scene_fps
from ..scene.sets.curves import create_curve, read_path
from ..scene.sets.ground import Meshes, scenery_of
from ..scene.settings import MAX_WALKERS, Frames, TakeSettings
from .background import commit_as_background
from .internal.character import character_for
from .internal.cued_routes import CueAimer, Cues, check_cues
from .internal.paths import full_path
from .internal.planned_take import SolvedTake
from .internal.solving import carried_things
from .internal.walkers import CastRoutes, Targets, characters_for, members_of, probe_ground
from .job import Job
from .library import Library
from .scene_plan import FOLLOWS, ScenePlan

Source: TypeAlias = str | os.PathLike[str] | bpy.types.Object | Iterable[bpy.types.Object]
MAPPED = 20_000  # metres from the origin past which a file's routes are taken to be in a map's coordinates
EDITABLE = 0.002  # the share of a route's extent by which its curve may stray, to have few points
TRIES = 4  # seeds, for steps that keep an agent's limbs out of its obstacles
SAMPLES = 10  # a second, of a route that is moved onto a curve


def _map_origin(routes: Sequence[Route], probe: Probe | None, given: Sequence[float] | None) -> Array:
    """The place in the file's coordinates that is put at the scene's origin. Blender cannot show a walk far from it."""
    if given is not None:
        return np.r_[listed(given), 0.0][:3]
    start = routes[0].points[0]
    if norm(start) < MAPPED or (probe is not None and not np.isnan(probe(start[None])).all()):
        return np.zeros(3)
    return np.r_[np.round(start[:2], -2), 0]


def _routes_of_objects(source: Source) -> Work[list[Route]]:
    routes = []
    for obj in listed(source):
        if not isinstance(obj, bpy.types.Object) or not exists(obj):
            raise StridepathError(f"Routes come from a file or from animated objects, not {obj!r}")
        routes.append(replace((yield from walkers.route_of_object(obj)), name=f"{obj.name} walker"))
    return routes


def plan_routes(
    library: Library,
    source: Source,
    targets: Targets,
    settings: TakeSettings,
    origin: Sequence[float] | None = None,
    cues: Cues = (),
) -> Work[ScenePlan]:
    if origin is not None and not (len(listed(origin)) in (2, 3) and all(map(is_number, listed(origin)))):
        raise StridepathError(f"The origin must be two or three numbers, in metres, not {origin!r}")
    is_file = isinstance(source, str | os.PathLike)
    objects = [] if is_file else listed(source)
    routes = yield from read_routes(full_path(source)) if is_file else _routes_of_objects(objects)
    if not 0 < len(routes) <= MAX_WALKERS:
        raise StridepathError(f"There must be from 1 to {MAX_WALKERS} routes, not {len(routes)}")
    checked = check_cues(cues, max(route.distance[-1] for route in routes), "the longest route")
    characters = yield from characters_for(library, targets, settings.output)
    probe, notes = probe_ground(settings, characters), []
    if not is_file:
        settings = replace(settings, frame_start=0)  # the objects' keys are on the scene's own frames
    elif (shift := _map_origin(routes, probe, origin)).any():
        routes = [replace(route, points=route.points - shift) for route in routes]
        notes.append(f"The file's x = {shift[0]:.10g}, y = {shift[1]:.10g} is at the scene's origin")
    guides = [own.name for obj in (*objects, *carried_things(checked)) for own in (obj, *obj.children_recursive)]
    cast = [characters[n % len(characters)] for n in range(len(routes))]
    steered = yield from _steer_routes(CastRoutes(routes, cast, settings, probe), guides)
    return (yield from (yield from _give_cues(steered, checked)).plan("Routes", notes))


def _give_cues(cast: CastRoutes, cues: list[BaseCue]) -> Work[CastRoutes]:
    """The routes with these cues, and retimed for any that take time."""
    if not cues:
        return cast
    zero, walkers = Clock(cast.settings.frame_start, scene_fps()), []
    aimer = CueAimer(zero.frame_start, cast.probe)
    for n, (route, character) in enumerate(zip(cast.routes, cast.characters, strict=True)):
        walkers.append((yield from aimer.cue_walker(n, route, character, cues)))
    cued = yield from apply_cues(walkers, zero)
    notes = {n: [*cast.notes.get(n, ()), *each.notes] for n, each in enumerate(cued)}
    return replace(cast, routes=[each.route for each in cued], notes=notes)


def _steer_routes(plan: CastRoutes, guides: Sequence[str] = ()) -> Work[CastRoutes]:
    """The routes, each led round what is in its way in the ground. Raises for one that has no way.

    `guides` name the objects that the routes were read from, which are in nobody's way.
    """
    settings = plan.settings
    if settings.ground is None or plan.probe is None:
        return plan
    sets = {
        each: each.obstacles(settings.ground, settings.frame_start).without(guides) for each in set(plan.characters)
    }
    routes, notes = [], {}
    for n, (route, character) in enumerate(zip(plan.routes, plan.characters, strict=True)):
        (floor,) = np.nan_to_num(plan.probe(route.points[:1]), nan=route.points[0, 2])
        clearing = clear_route(sets[character], Build.of(character.retargeter.target), route, float(floor))
        progress = Progress("Checking routes", n / len(plan.routes))
        cleared, notes[n] = yield from as_stage(clearing, *progress)
        routes.append(cleared)
        yield progress
    return replace(plan, routes=routes, notes=notes, obstacles=sets)


@Job
def follow_routes(
    library: Library,
    source: Source,
    targets: Targets = None,
    ground: Meshes | None = None,
    engine: str = FOR_CURVES,
    seed: int = 0,
    frame_start: int = 1,
    *,
    cues: Iterable[Cue | BaseCue] = (),
    output: Output = Output(),
    tuning: Tuning = Tuning(),
    origin: Sequence[float] | None = None,
    background: bool = False,
) -> Work[list[Take] | Background]:
    """A walker for each route in a file, whose time zero is `frame_start`, or for each animated object.

    `origin` is the place in the file that goes to the scene's origin. By default only map coordinates are moved.
    Every walker takes the `cues`, whose metres count along its own route.
    """
    background = switch(background, "background")
    settings = TakeSettings(seed, engine, frame_start, ground=ground, output=output, tuning=tuning)
    plan = yield from plan_routes(library, source, targets, settings, origin, listed(cues))
    return (yield from commit_as_background(plan) if background else plan.commit())


@Job
def perform_routes(
    library: Library,
    routes: Iterable[tuple[bpy.types.Object, Route]],
    name: str,
    cues: Cues = (),
    settings: TakeSettings = TakeSettings(),
) -> Work[list[Take]]:
    """A take on each armature from its timed route. This is all that a new planner of routes needs of Blender."""
    armatures, planned = zip(*routes, strict=True)
    characters = []
    for n, armature in enumerate(armatures):
        characters.append((yield from character_for(library, armature, settings.output, afresh=n == 0)))
    cast = CastRoutes(planned, characters, settings, probe_ground(settings, characters))
    cast = yield from _give_cues((yield from _steer_routes(cast)), check_cues(cues))
    takes = []
    for n in range(len(planned)):
        takes.append((yield from cast.plan_take(n)))
    return (yield from ScenePlan(name, takes, settings).commit())


@public
def route_curve(walker: bpy.types.Object) -> bpy.types.Object:
    """A new curve along a walker's route. `redo_walker` follows any edit to it."""
    walk = walkers.stored_walk(require(walker, "ARMATURE", "walker"))
    points = walk.route.points
    curve = create_curve(points[needed_keys(points, EDITABLE * np.ptp(points, axis=0).max())], f"{walker.name} route")
    revisions.tie_curve(walker, curve, read_path(curve, walk.frame_start)[0])
    return curve


@Job
def redo_walker(
    library: Library,
    walker: bpy.types.Object,
    curve: bpy.types.Object | None = None,
    ground: Meshes | None = None,
    engine: str | None = None,
    seed: int | None = None,
    *,
    lock: Frames | Sequence[Frames] | None = None,
    polish: bool = True,
) -> Work[Take]:
    """Makes one walker again, alone: with another seed, or along `curve` in the same time.

    With no `curve`, that is its `route_curve`, if it has been edited. An agent is refused a way into an obstacle.
    It keeps its keys' settings, and its ground and engine unless others are given. The frames in `lock` stay as
    they are, and with `polish` hand edits are carried over. The others do not give way.
    """
    walk = walkers.stored_walk(require(walker, "ARMATURE", "walker"))
    settings = TakeSettings(
        walk.seed + 1 if seed is None else seed,
        walk.engine if engine is None else engine,
        walk.frame_start,
        polish,
        lock,
        members_of(walk.ground if ground is None else ground) or None,
        walk.output,
        walk.tuning,
    )
    own = revisions.curve_of(walker)
    drawn = own if curve is None else curve
    paths = [] if drawn is None else [read_path(drawn, walk.frame_start)[0]]
    if curve is None and own and not revisions.is_edited(own, paths[0]):
        paths = []  # the route itself is more exact
    character = yield from character_for(library, walker, walk.output, afresh=True, paths=paths)
    route = _along(walk.route, paths[0]) if paths else walk.route
    cast = CastRoutes([route], [character], settings, probe_ground(settings, [character]))
    old = walkers.route_action(walker)
    obstacles = revisions.read_obstacles(old)
    if obstacles is None:
        if paths or ground is not None:
            cast = yield from _steer_routes(cast)
        (take,) = yield from (yield from _plan_again(cast, old)).commit()
    else:
        plan, solved = yield from _solve_clear_of(obstacles, cast, old, TRIES if seed is None else 1)
        (take,) = yield from plan.commit(lambda _: ready(solved))
    if obstacles is not None:
        take.action[revisions.OBSTACLES] = old[revisions.OBSTACLES].to_dict()
        if revisions.is_as_made(old, walker):  # or else it holds the artist's work too
            revisions.mark_as_made(take.action, walker)
        take.action[revisions.REROUTED] = bool(paths) or old.get(revisions.REROUTED, False)
    if drawn != own:
        revisions.untie_curve(walker)
    elif own and paths:
        revisions.tie_curve(walker, own, paths[0])
    return take


def _plan_again(cast: CastRoutes, old: bpy.types.Action) -> Work[ScenePlan]:
    """The plan in which a walker's new take stands in for its `old` one."""
    planned = replace((yield from cast.plan_take(0)), replaces=old)
    return ScenePlan(old[RECORD].get(FOLLOWS, "Routes"), [planned], cast.settings)


def _solve_clear_of(
    obstacles: list[bpy.types.Object], cast: CastRoutes, old: bpy.types.Action, tries: int
) -> Work[tuple[ScenePlan, SolvedTake]]:
    """An agent's motion, and the plan with the seed that gave it. Raises if it touches something with every seed."""
    settings, (character,), (route,) = cast.settings, cast.characters, cast.routes
    scenery = scenery_of([*obstacles, *members_of(settings.ground)], settings.frame_start)
    is_empty = not len(scenery.faces)
    if settings.ground is None and not is_empty:
        scenery = scenery.on_floor(route.points[0, 2])
    body, worn = character.retargeter.target, worn_by(character.present(), character.rig)
    for seed in range(settings.seed, settings.seed + tries):
        plan = yield from _plan_again(replace(cast, settings=replace(settings, seed=seed)), old)
        solved = yield from plan.solve(0)
        beads = beads_of(body, solved.result.motion, solved.result.floor, worn)
        touch = None if is_empty else (yield from first_touch(beads, scenery, Build.of(body)))
        if touch is None:
            return plan, solved
        frame, thing = plan.takes[0].frame_start + touch[0], touch[1]
    raise StridepathError(
        f"{character.present().name!r} would touch {thing} on frame {frame}. Move its route further from that"
    )


def _along(route: Route, path: Line) -> Route:
    """The route moved onto the path, with the same share of the way covered at each time."""
    covered = route.distance
    shares = covered / covered[-1] if covered[-1] > 0 else np.linspace(0, 1, len(covered))
    times = np.linspace(route.times[0], route.times[-1], 2 + int(SAMPLES * np.ptp(route.times)))
    return route.rerouted(times, path.at(np.interp(times, route.times, shares) * path.length))
