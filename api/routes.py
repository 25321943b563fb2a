"""Characters that keep to timed routes: from other programs, from animated objects, or from a crowd's plan."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ..core.arrays import Array, norm
from ..core.crowd.readers import read_routes
from ..core.crowd.route import Route
from ..core.direct.cues import is_number
from ..core.direct.path import Path as Line
from ..core.direct.timed import follow_route
from ..core.errors import StridepathError
from ..core.finish.ground import Probe
from ..core.finish.pipeline import Result
from ..core.finish.reduce import needed_keys
from ..core.library.labels import RUN
from ..core.work import Progress, Work, as_stage
from ..scene import actions, engines, keying, moments, takes, walkers
from ..scene.armature import create_mannequin
from ..scene.curves import create_curve, read_path
from ..scene.engines import Tuning
from ..scene.ground import ground_under, mesh_probe
from ..scene.keying import Keying
from ..scene.keys import Output
from ..scene.rig import deformed_meshes
from ..scene.scratch import exists, require, scene_fps
from ..scene.takes import Take
from .cast import Cast, cast
from .job import Job
from .library import Library
from .values import first_frame, whole

MAX_WALKERS = 5000
MAPPED = 20_000  # metres from the origin past which a file's routes are taken to be in a map's coordinates


@dataclass(frozen=True, eq=False)
class Troupe:
    """Routes with a character for each. Any one can be solved alone, which is what lets a batch be shared out."""

    routes: Sequence[Route]
    casts: Sequence[Cast]
    probe: Probe | None
    engine: str
    seed: int
    frame_start: int  # of the routes' time zero
    output: Output
    ground: Any = None  # what `probe` was made from
    notes: tuple[str, ...] = ()

    def seed_of(self, n: int) -> int:
        return (self.seed * MAX_WALKERS + n) % (2**31 - 1)

    def solve(self, n: int) -> Work[tuple[Result, int]]:
        """Walker n's motion and first frame."""
        who, route = self.casts[n], self.routes[n]
        graph, scale = who.built.graph, who.onto.target.scale
        gaits = [gait for gait in graph.lasting if gait <= RUN or graph.library.labels[gait] in route.labels] + [
            graph.gait(None)
        ]
        cruise = yield from engines.cruise(who.built, self.engine, gaits, Tuning(), {})
        work = follow_route(
            graph,
            who.onto,
            route,
            lambda path: ground_under(path, self.probe, scale),
            scene_fps(),
            self.frame_start,
            self.seed_of(n),
            self.engine,
            cruise,
        )
        return (yield from work)

    def key(self, n: int, job: Keying, made: list[bpy.types.ID]) -> Work[Take]:
        planned = yield from keying.prepared(job, job.armature.name, made)
        walk = walkers.Walk(
            self.routes[n], self.frame_start, self.seed_of(n), self.engine, self.output, _listed(self.ground)
        )
        walkers.store_walk(planned.action, walk)
        return takes.commit(job, planned, self.casts[n].built.graph.library.labels)

    def keying(self, n: int, walker: bpy.types.Object, solved: tuple[Result, int]) -> Keying:
        who, (result, first) = self.casts[n], solved
        result = replace(result, report=replace(result.report, notes=[*result.report.notes, *self.notes]))
        return Keying(walker, who.rig, who.onto.driven, result, first, self.output, is_walker=True)

    def staged(self, name: str, solved: Any = None) -> Work[list[Take]]:
        """Every walker in one new collection. `solved(n)` may give motion that was worked out elsewhere."""
        found, bodies, poses = [], {}, {}
        with actions.undone_on_failure() as made:
            made.append(collection := bpy.data.collections.new(name))
            for n, (route, who) in enumerate(zip(self.routes, self.casts, strict=True)):
                motion = yield from as_stage((solved or self.solve)(n), "Making walkers", n / len(self.routes))
                proven = who in bodies  # its copies are all alike, so the first stands for the rest
                if not proven:
                    poses[who] = moments.before_take(who.present(), posed=True)._replace(world=who.rig.place.matrix)
                    bodies[who] = [mesh for mesh in deformed_meshes(who.present()) if not mesh.hide_render]
                if not bodies[who]:  # a crowd of bare armatures would render as nothing
                    bodies[who] = [create_mannequin(who.armature, who.rig)]
                    made += [bodies[who][0], bodies[who][0].data]
                made += (objects := walkers.copy_character(who.armature, poses[who], bodies[who], route.name))
                for obj in objects:
                    collection.objects.link(obj)
                job = replace(self.keying(n, objects[0], motion), proven=proven)
                found.append((yield from as_stage(self.key(n, job, made), "Making walkers", n / len(self.routes))))
                yield Progress("Making walkers", n / len(self.routes))
            for who in bodies:
                who.present()
            bpy.data.batch_remove(
                [mesh for meshes in bodies.values() for mesh in meshes if exists(mesh) and not mesh.users]
            )
            bpy.context.scene.collection.children.link(collection)
        return found


def _listed(ground: Any) -> list[bpy.types.Object | bpy.types.Collection]:
    if isinstance(ground, list | tuple):
        return [each for member in ground for each in _listed(member)]
    return [] if ground is None else [ground]


def casts_for(library: Library, targets: Any, output: Output, paths: Sequence[Line] = ()) -> Work[list[Cast]]:
    chosen = [targets] if targets is None or isinstance(targets, bpy.types.Object) else list(targets)
    found = []
    for n, target in enumerate(chosen or [None]):
        found.append((yield from cast(library, target, output, afresh=n == 0, paths=paths, copied=True)))
    return found


def probe_of(ground: Any, casts: Sequence[Cast], frame: int) -> Probe | None:
    return None if ground is None else mesh_probe(ground, max(who.onto.target.scale for who in casts), frame=frame)


def _map_origin(routes: Sequence[Route], probe: Probe | None, given: Sequence[float] | None) -> Array:
    """The place in the file's coordinates that is put at the scene's origin. Blender cannot show a walk far from it."""
    if given is not None:
        if not (isinstance(given, Sequence) and len(given) in (2, 3) and all(map(is_number, given))):
            raise StridepathError(f"The origin must be two or three numbers, in metres, not {given!r}")
        return np.r_[given, 0.0][:3]
    start = routes[0].points[0]
    if norm(start) < MAPPED or (probe is not None and not np.isnan(probe(start[None])).all()):
        return np.zeros(3)
    return np.r_[np.round(start[:2], -2), 0]


def routed(
    library: Library,
    source: Any,
    targets: Any = None,
    ground: Any = None,
    engine: str = "graph",
    seed: int = 0,
    frame_start: int = 1,
    output: Output = Output(),
    origin: Sequence[float] | None = None,
) -> Work[Troupe]:
    engines.check(engine)
    if isinstance(source, str | os.PathLike):
        routes, zero = (yield from read_routes(Path(bpy.path.abspath(os.fspath(source))))), first_frame(frame_start)
    else:
        routes, zero = [], 0
        for obj in [source] if isinstance(source, bpy.types.Object) or not isinstance(source, Iterable) else source:
            if not isinstance(obj, bpy.types.Object):
                raise StridepathError(f"Routes come from a CSV or JSON file or from animated objects, not {obj!r}")
            routes.append(replace((yield from walkers.route_of_object(obj)), name=f"{obj.name} walker"))
    if not 0 < len(routes) <= MAX_WALKERS:
        raise StridepathError(f"There must be from 1 to {MAX_WALKERS} routes, not {len(routes)}")
    casts = yield from casts_for(library, targets, output)
    probe, notes = probe_of(ground, casts, first_frame(frame_start)), []
    if isinstance(source, str | os.PathLike) and (shift := _map_origin(routes, probe, origin)).any():
        routes = [replace(route, points=route.points - shift) for route in routes]
        notes.append(f"The file's x = {shift[0]:.10g}, y = {shift[1]:.10g} is at the scene's origin")
    return Troupe(
        routes,
        [casts[n % len(casts)] for n in range(len(routes))],
        probe,
        engine,
        whole(seed, "seed"),
        zero,
        output,
        ground,
        tuple(notes),
    )


@Job
def follow_routes(
    library: Library,
    source: Any,
    targets: Any = None,
    ground: Any = None,
    engine: str = "graph",
    seed: int = 0,
    frame_start: int = 1,
    *,
    output: Output = Output(),
    origin: Sequence[float] | None = None,
) -> Work[list[Take]]:
    """A walker for each route in a CSV or JSON file, whose time zero is `frame_start`, or for each animated object.

    `origin` is the place in the file that goes to the scene's origin. By default only map coordinates are moved.
    """
    troupe = yield from routed(library, source, targets, ground, engine, seed, frame_start, output, origin)
    return (yield from troupe.staged("Routes"))


def route_curve(walker: bpy.types.Object) -> bpy.types.Object:
    """A new curve along a walker's route, to edit and hand to `redo_walker`."""
    route = walkers.stored_walk(require(walker, "ARMATURE", "walker")).route
    return create_curve(
        route.points[needed_keys(route.points, 0.002 * np.ptp(route.points, axis=0).max())], f"{walker.name} route"
    )


@Job
def redo_walker(
    library: Library,
    walker: bpy.types.Object,
    curve: bpy.types.Object | None = None,
    ground: Any = None,
    engine: str | None = None,
    seed: int | None = None,
) -> Work[Take]:
    """Makes one walker again, alone: with another seed, or along `curve` in the same time.

    It keeps its keys' settings, and its ground and engine unless others are given. The others do not give way.
    """
    walk = walkers.stored_walk(require(walker, "ARMATURE", "walker"))
    engine = walk.engine if engine is None else engine
    engines.check(engine)
    seed = walk.seed + 1 if seed is None else whole(seed, "seed")
    ground = _listed(walk.ground if ground is None else ground) or None
    paths = [] if curve is None else [read_path(curve, walk.frame_start)[0]]
    who = yield from cast(library, walker, walk.output, afresh=True, paths=paths)
    route = _along(walk.route, paths[0]) if paths else walk.route
    probe = probe_of(ground, [who], walk.frame_start)
    troupe = Troupe([route], [who], probe, engine, seed, walk.frame_start, walk.output, ground)
    solved = yield from troupe.solve(0)
    job = replace(troupe.keying(0, who.present(), solved), replaces=walkers.route_action(walker))
    with actions.undone_on_failure() as made:
        return (yield from troupe.key(0, job, made))


def _along(route: Route, path: Line) -> Route:
    """The route moved onto the path, with the same share of the way covered at each time."""
    covered = np.r_[0, np.cumsum(norm(np.diff(route.points, axis=0)))]
    shares = covered / covered[-1] if covered[-1] > 0 else np.linspace(0, 1, len(covered))
    times = np.linspace(route.times[0], route.times[-1], 2 + int(10 * np.ptp(route.times)))
    labels = tuple(route.labels[n] for n in np.searchsorted(route.times, times, "right") - 1) if route.labels else ()
    return Route(route.name, times, path.at(np.interp(times, route.times, shares) * path.length), labels)
