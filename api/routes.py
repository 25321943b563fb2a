"""Characters that keep to timed routes: from other programs, from animated objects, or from a crowd's plan."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import bpy
import numpy as np

from ..core.engines.registry import FOR_CURVES
from ..core.engines.tuning import Tuning
from ..core.errors import public
from ..core.keys.reduce import select_linear_keys
from ..core.request.cues import BaseCue
from ..core.request.route import Route
from ..core.request.shorthand import Cue
from ..core.request.values import as_list, check_switch
from ..core.work import Work
from ..scene.crowd import walkers
from ..scene.crowd.background import Background
from ..scene.edits import revisions
from ..scene.keys.takes import Take
from ..scene.rig.keys import Output
from ..scene.scratch import require
from ..scene.sets.curves import create_curve, read_path
from ..scene.sets.ground import Meshes
from ..scene.settings import Frames, TakeSettings
from .background import commit_as_background
from .internal.character import load_character
from .internal.cued_routes import Cues, check_cues
from .internal.route_plans import Source, give_cues, move_onto, plan_again, plan_routes, solve_clear_of, steer_routes
from .internal.walkers import CastRoutes, Targets, list_members, load_characters, probe_ground
from .job import Job
from .library import Library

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
    background = check_switch(background, "background")
    settings = TakeSettings(seed, engine, frame_start, ground=ground, output=output, tuning=tuning)
    plan = yield from plan_routes(library, source, targets, settings, origin, as_list(cues))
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
    cast = yield from give_cues((yield from steer_routes(cast)), asked)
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
    )
    own = revisions.curve_of(walker)
    drawn = own if curve is None else curve
    paths = [] if drawn is None else [read_path(drawn, walk.frame_start)[0]]
    if curve is None and own and not revisions.is_edited(own, paths[0]):
        paths = []  # the route itself is more exact
    character = yield from load_character(library, walker, walk.output, afresh=True, paths=paths)
    route = move_onto(walk.route, paths[0]) if paths else walk.route
    cast = CastRoutes([route], [character], settings, probe_ground(settings, [character]))
    old = walkers.route_action(walker)
    obstacles = revisions.read_obstacles(old)
    if obstacles is None:
        if paths or ground is not None:
            cast = yield from steer_routes(cast)
        (take,) = yield from (yield from plan_again(cast, old)).commit()
    else:
        plan, solved = yield from solve_clear_of(obstacles, cast, old, TRIES if seed is None else 1)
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
