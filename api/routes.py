"""Characters that keep to timed routes: from other programs, from animated objects, or from a crowd's plan."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TypeAlias

import bpy
import numpy as np

from ..core.arrays import Array, norm
from ..core.body.clearance import BodyBuild
from ..core.body.idling import LIVELINESS
from ..core.engines.registry import FOR_CURVES
from ..core.engines.tuning import Tuning
from ..core.errors import StridepathError, public
from ..core.keys.reduce import select_linear_keys
from ..core.path.ground import Probe
from ..core.path.path import Path, make_path
from ..core.planners.agents.touches import beads_of, first_touch
from ..core.planners.route_cues import apply_cues
from ..core.planners.route_files import read_routes
from ..core.request.cues import BaseCue
from ..core.request.options import is_number
from ..core.request.route import Route
from ..core.request.shorthand import Cues
from ..core.request.values import as_list, check_switch
from ..core.take.course import goes_nowhere
from ..core.take.route_clearing import clear_route
from ..core.work import Progress, Work, as_stage
from ..scene.crowd import walkers
from ..scene.crowd.background import Background
from ..scene.edits import revisions
from ..scene.keys.layers import RECORD
from ..scene.keys.takes import Take
from ..scene.rig.keys import Output
from ..scene.scratch import exists, require
from ..scene.sets.curves import create_curve, read_path
from ..scene.sets.doors import list_door_objects
from ..scene.sets.ground import Meshes, load_scenery
from ..scene.settings import MAX_WALKERS, Frames, TakeSettings
from .background import commit_as_background
from .internal.character import load_character
from .internal.paths import full_path
from .internal.retakes import FOLLOWS
from .internal.solving import SolvedTake, list_carried_things
from .internal.walkers import (
    CastRoutes,
    Targets,
    check_cues,
    cue_walkers,
    find_jumped_on,
    list_members,
    load_characters,
    probe_ground,
)
from .job import Job
from .library import Library
from .scene_plan import ScenePlan

Source: TypeAlias = str | os.PathLike[str] | bpy.types.Object | Iterable[bpy.types.Object]
MAPPED = 20_000  # metres from the origin past which a file's routes are taken to be in a map's coordinates
SAMPLES = 10  # a second, of a route that is moved onto a curve
EDITABLE = 0.002  # the share of a route's extent by which its curve may stray, to have few points
TRIES = 4  # seeds, for steps that keep an agent's limbs out of its obstacles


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
    cues: Cues = (),
    output: Output = Output(),
    tuning: Tuning = Tuning(),
    liveliness: float = LIVELINESS,
    origin: Sequence[float] | None = None,
    background: bool = False,
) -> Work[list[Take] | Background]:
    """A walker for each route in a file, whose time zero is `frame_start`, or for each animated object.

    `origin` is the place in the file that goes to the scene's origin. By default only map coordinates are moved.
    Every walker takes the `cues`, whose metres count along its own route.
    """
    background = check_switch(background, "background")
    settings = TakeSettings(
        seed, engine, frame_start, ground=ground, output=output, tuning=tuning, liveliness=liveliness
    )
    plan = yield from plan_routes(library, source, targets, settings, origin, cues)
    return (yield from commit_as_background(plan) if background else plan.commit())


@Job
def perform_routes(
    library: Library,
    routes: Iterable[tuple[bpy.types.Object, Route]],
    name: str,
    cues: Cues = (),
    settings: TakeSettings = TakeSettings(),
) -> Work[list[Take]]:
    """A take on each armature from its timed route. All take the `cues`, and each takes those of its own route."""
    armatures, planned = zip(*routes, strict=True)
    characters = yield from load_characters(library, armatures, settings.output, copied=False)
    shared = check_cues(cues)
    asked = [shared + check_cues(route.cues, route.distance[-1], f"{route.name}'s route") for route in planned]
    bare = [replace(route, cues=()) for route in planned]
    cast = CastRoutes(bare, characters, settings, probe_ground(settings, characters))
    cast = yield from _give_cues((yield from _steer_routes(cast, cues=asked)), asked)
    plan = yield from cast.plan(name, copied=False)
    return (yield from plan.commit())


@public
def route_curve(walker: bpy.types.Object) -> bpy.types.Object:
    """A new curve along a walker's route. `redo_walker` follows any edit to it."""
    walk = walkers.read_walk(require(walker, "ARMATURE", "walker"))
    points = walk.route.points
    kept = select_linear_keys(points, EDITABLE * np.ptp(points, axis=0).max())
    curve = create_curve(points[kept], f"{walker.name} route")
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
    walk = walkers.read_walk(require(walker, "ARMATURE", "walker"))
    settings = TakeSettings(
        walk.seed + 1 if seed is None else seed,
        walk.engine if engine is None else engine,
        walk.frame_start,
        polish,
        lock,
        list_members(walk.ground if ground is None else ground) or None,
        walk.output,
        walk.tuning,
        walk.liveliness,
    )
    own = revisions.curve_of(walker)
    drawn = own if curve is None else curve
    paths = [] if drawn is None else [read_path(drawn, walk.frame_start)[0]]
    if curve is None and own and not revisions.is_edited(own, paths[0]):
        paths = []  # the route itself is more exact
    character = yield from load_character(library, walker, walk.output, afresh=True, paths=paths)
    route = _move_onto(walk.route, paths[0]) if paths else walk.route
    cast = CastRoutes([route], [character], settings, probe_ground(settings, [character]))
    old = walkers.route_action(walker)
    obstacles = revisions.read_obstacles(old)
    if obstacles is None:
        if paths or ground is not None:
            cast = yield from _steer_routes(cast)
        (take,) = yield from (yield from _plan_again(cast, old)).commit()
    else:
        plan, solved = yield from _solve_clear_of(obstacles, cast, old, TRIES if seed is None else 1)
        (take,) = yield from plan.commit_solved(solved)
        take.action[revisions.OBSTACLES] = old[revisions.OBSTACLES].to_dict()
        if revisions.is_as_made(old, walker):  # or else it holds the artist's work too
            revisions.mark_as_made(take.action, walker)
        take.action[revisions.REROUTED] = bool(paths) or old.get(revisions.REROUTED, False)
    if drawn != own:
        revisions.untie_curve(walker)
    elif own and paths:
        revisions.tie_curve(walker, own, paths[0])
    return take


def _map_origin(routes: Sequence[Route], probe: Probe | None, given: Sequence[float] | None) -> Array:
    """The place in the file's coordinates that is put at the scene's origin. Blender cannot show a walk far from it."""
    if given is not None:
        return np.r_[as_list(given), 0.0][:3]
    start = routes[0].points[0]
    if norm(start) < MAPPED or (probe is not None and not np.isnan(probe(start[None])).all()):
        return np.zeros(3)
    return np.r_[np.round(start[:2], -2), 0]


def _read_object_routes(objects: Sequence[object]) -> Work[list[Route]]:
    routes = []
    for obj in objects:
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
    """The plan in which copies of the targets keep to the routes of a file or of animated objects."""
    if origin is not None and not (len(as_list(origin)) in (2, 3) and all(map(is_number, as_list(origin)))):
        raise StridepathError(f"The origin must be two or three numbers, in metres, not {origin!r}")
    is_file = isinstance(source, str | os.PathLike)
    objects = [] if is_file else as_list(source)
    routes = yield from read_routes(full_path(source)) if is_file else _read_object_routes(objects)
    if not 0 < len(routes) <= MAX_WALKERS:
        raise StridepathError(f"There must be from 1 to {MAX_WALKERS} routes, not {len(routes)}")
    checked = check_cues(cues, max(route.distance[-1] for route in routes), "the longest route")
    characters = yield from load_characters(library, targets, settings.output)
    probe, notes = probe_ground(settings, characters), []
    if not is_file:
        settings = replace(settings, frame_start=0)  # the objects' keys are on the scene's own frames
    elif (shift := _map_origin(routes, probe, origin)).any():
        routes = [replace(route, points=route.points - shift) for route in routes]
        notes.append(f"The file's x = {shift[0]:.10g}, y = {shift[1]:.10g} is at the scene's origin")
    guides = [own.name for obj in (*objects, *list_carried_things(checked)) for own in (obj, *obj.children_recursive)]
    cast = [characters[n % len(characters)] for n in range(len(routes))]
    steered = yield from _steer_routes(CastRoutes(routes, cast, settings, probe), guides, [checked] * len(routes))
    return (yield from (yield from _give_cues(steered, [checked] * len(routes))).plan("Routes", notes))


def _give_cues(cast: CastRoutes, cues: Sequence[list[BaseCue]]) -> Work[CastRoutes]:
    """The routes, each with its list of cues, and retimed for any that take time."""
    if not any(cues):
        return cast
    walkers = yield from cue_walkers(cast.routes, cast.characters, cues, cast.settings.frame_start, cast.probe)
    cued = yield from apply_cues(walkers, cast.settings.clock)
    notes = {n: [*cast.notes.get(n, ()), *each.notes] for n, each in enumerate(cued)}
    return replace(cast, routes=[each.route for each in cued], notes=notes)


def _steer_routes(plan: CastRoutes, guides: Sequence[str] = (), cues: Sequence[list[BaseCue]] = ()) -> Work[CastRoutes]:
    """The routes, each led round what is in its way in the ground. Raises for one that has no way.

    `guides` name the objects that the routes were read from, which are in nobody's way. Nor is what is to be
    jumped or opened, by a route's own cues or by its list in `cues`.
    """
    settings = plan.settings
    if settings.ground is None or plan.probe is None:
        return plan
    guides = [*guides, *(door.name for own in cues for door in list_door_objects(own))]
    sets = {
        each: each.obstacles(settings.ground, settings.frame_start).without(guides) for each in set(plan.characters)
    }
    routes, notes = [], {}
    for n, (route, character) in enumerate(zip(plan.routes, plan.characters, strict=True)):
        (floor,) = np.nan_to_num(plan.probe(route.points[:1]), nan=route.points[0, 2])
        asked, jumped = [*route.cues, *(cues[n] if cues else ())], []
        if not goes_nowhere(route.points, character.size):
            jumped = find_jumped_on(make_path(route.points), asked, sets[character], character.size)
        clearing = clear_route(sets[character], BodyBuild.of(character.retargeter.target), route, float(floor), jumped)
        progress = Progress("Checking routes", n / len(plan.routes))
        cleared, notes[n] = yield from as_stage(clearing, *progress)
        routes.append(cleared)
        yield progress
    return replace(plan, routes=routes, notes=notes, obstacles=sets)


def _plan_again(cast: CastRoutes, old: bpy.types.Action) -> Work[ScenePlan]:
    """The plan in which a walker's new take stands in for its `old` one."""
    planned = replace((yield from cast.plan_take(0)), replaces=old)
    return ScenePlan(old[RECORD].get(FOLLOWS, "Routes"), [planned], cast.settings)


def _solve_clear_of(
    obstacles: list[bpy.types.Object], cast: CastRoutes, old: bpy.types.Action, tries: int
) -> Work[tuple[ScenePlan, SolvedTake]]:
    """An agent's motion, and the plan with the seed that gave it. Raises if it touches something with every seed."""
    settings, (character,), (route,) = cast.settings, cast.characters, cast.routes
    scenery = load_scenery([*obstacles, *list_members(settings.ground)], settings.frame_start)
    is_empty = not len(scenery.faces)
    if settings.ground is None and not is_empty:
        scenery = scenery.add_endless_floor(route.points[0, 2])
    body, worn = character.retargeter.target, character.read_worn_skin()
    for seed in range(settings.seed, settings.seed + tries):
        plan = yield from _plan_again(replace(cast, settings=replace(settings, seed=seed)), old)
        solved = yield from plan.solve(0)
        beads = beads_of(body, solved.result.motion, solved.result.floor, worn)
        touch = None if is_empty else (yield from first_touch(beads, scenery, BodyBuild.of(body)))
        if touch is None:
            return plan, solved
        frame, thing = plan.takes[0].frame_start + touch[0], touch[1]
    raise StridepathError(
        f"{character.present().name!r} would touch {thing} on frame {frame}. Move its route further from that"
    )


def _move_onto(route: Route, path: Path) -> Route:
    """The route moved onto the path, with the same share of the way covered at each time."""
    covered = route.distance
    shares = covered / covered[-1] if covered[-1] > 0 else np.linspace(0, 1, len(covered))
    times = np.linspace(route.times[0], route.times[-1], 2 + int(SAMPLES * np.ptp(route.times)))
    return route.reroute(times, path.at(np.interp(times, route.times, shares) * path.length))
