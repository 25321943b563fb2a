"""Makes the scene plan of timed routes that come from a file or from objects, or that a walker has stored."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TypeAlias

import bpy
import numpy as np

from ...core.arrays import Array, norm
from ...core.body.clearance import BodyBuild
from ...core.errors import StridepathError
from ...core.path.ground import Probe
from ...core.path.path import Path as Line
from ...core.planners.agents.touches import beads_of, first_touch
from ...core.planners.route_cues import apply_cues
from ...core.planners.route_files import read_routes
from ...core.request.cues import BaseCue
from ...core.request.options import is_number
from ...core.request.route import Route
from ...core.request.values import as_list
from ...core.take.route_clearing import clear_route
from ...core.work import Progress, Work, as_stage
from ...scene.crowd import walkers
from ...scene.keys.layers import RECORD
from ...scene.scratch import exists
from ...scene.sets.ground import load_scenery
from ...scene.settings import MAX_WALKERS, TakeSettings
from ..library import Library
from ..scene_plan import FOLLOWS, ScenePlan
from .cued_routes import CueAimer, Cues, check_cues
from .paths import full_path
from .solving import SolvedTake, list_carried_things
from .walkers import CastRoutes, Targets, list_members, load_characters, probe_ground

Source: TypeAlias = str | os.PathLike[str] | bpy.types.Object | Iterable[bpy.types.Object]
MAPPED = 20_000  # metres from the origin past which a file's routes are taken to be in a map's coordinates
SAMPLES = 10  # a second, of a route that is moved onto a curve


def _map_origin(routes: Sequence[Route], probe: Probe | None, given: Sequence[float] | None) -> Array:
    """The place in the file's coordinates that is put at the scene's origin. Blender cannot show a walk far from it."""
    if given is not None:
        return np.r_[as_list(given), 0.0][:3]
    start = routes[0].points[0]
    if norm(start) < MAPPED or (probe is not None and not np.isnan(probe(start[None])).all()):
        return np.zeros(3)
    return np.r_[np.round(start[:2], -2), 0]


def _read_object_routes(source: Source) -> Work[list[Route]]:
    routes = []
    for obj in as_list(source):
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
    steered = yield from steer_routes(CastRoutes(routes, cast, settings, probe), guides)
    return (yield from (yield from give_cues(steered, [checked] * len(routes))).plan("Routes", notes))


def give_cues(cast: CastRoutes, cues: Sequence[list[BaseCue]]) -> Work[CastRoutes]:
    """The routes, each with its list of cues, and retimed for any that take time."""
    if not any(cues):
        return cast
    aimer = CueAimer(cast.settings.frame_start, cast.probe)
    walkers = yield from aimer.cue_walkers(cast.routes, cast.characters, cues)
    cued = yield from apply_cues(walkers, cast.settings.clock)
    notes = {n: [*cast.notes.get(n, ()), *each.notes] for n, each in enumerate(cued)}
    return replace(cast, routes=[each.route for each in cued], notes=notes)


def steer_routes(plan: CastRoutes, guides: Sequence[str] = ()) -> Work[CastRoutes]:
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
        clearing = clear_route(sets[character], BodyBuild.of(character.retargeter.target), route, float(floor))
        progress = Progress("Checking routes", n / len(plan.routes))
        cleared, notes[n] = yield from as_stage(clearing, *progress)
        routes.append(cleared)
        yield progress
    return replace(plan, routes=routes, notes=notes, obstacles=sets)


def plan_again(cast: CastRoutes, old: bpy.types.Action) -> Work[ScenePlan]:
    """The plan in which a walker's new take stands in for its `old` one."""
    planned = replace((yield from cast.plan_take(0)), replaces=old)
    return ScenePlan(old[RECORD].get(FOLLOWS, "Routes"), [planned], cast.settings)


def solve_clear_of(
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
        plan = yield from plan_again(replace(cast, settings=replace(settings, seed=seed)), old)
        solved = yield from plan.solve(0)
        beads = beads_of(body, solved.result.motion, solved.result.floor, worn)
        touch = None if is_empty else (yield from first_touch(beads, scenery, BodyBuild.of(body)))
        if touch is None:
            return plan, solved
        frame, thing = plan.takes[0].frame_start + touch[0], touch[1]
    raise StridepathError(
        f"{character.present().name!r} would touch {thing} on frame {frame}. Move its route further from that"
    )


def move_onto(route: Route, path: Line) -> Route:
    """The route moved onto the path, with the same share of the way covered at each time."""
    covered = route.distance
    shares = covered / covered[-1] if covered[-1] > 0 else np.linspace(0, 1, len(covered))
    times = np.linspace(route.times[0], route.times[-1], 2 + int(SAMPLES * np.ptp(route.times)))
    return route.reroute(times, path.at(np.interp(times, route.times, shares) * path.length))
