"""Characters that keep to timed routes: from other programs, from animated objects, or from a crowd's plan."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ..core.arrays import norm
from ..core.crowd.readers import read_routes
from ..core.crowd.route import Route
from ..core.direct.timed import follow_route
from ..core.errors import StridepathError
from ..core.finish.ground import Probe
from ..core.finish.pipeline import Result
from ..core.finish.reduce import needed_keys
from ..core.library.labels import RUN
from ..core.work import Progress, Work, as_stage
from ..scene import actions, engines, takes, walkers
from ..scene.armature import create_mannequin
from ..scene.curves import create_curve, read_path
from ..scene.engines import Tuning
from ..scene.ground import ground_under, mesh_probe
from ..scene.keys import Output
from ..scene.rig import deformed_meshes
from ..scene.scratch import exists, require, scene_fps
from ..scene.takes import Take
from .cast import Cast, cast
from .job import Job
from .library import Library
from .values import first_frame, whole

MAX_WALKERS = 5000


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

    def key(
        self, n: int, armature: bpy.types.Object, solved: tuple[Result, int], made: list[bpy.types.ID]
    ) -> Work[Take]:
        who, (result, first) = self.casts[n], solved
        channels = yield from takes.take_channels(armature, who.rig, who.onto.driven, result, first, self.output)
        channels += walkers.visibility(first, first + len(result.motion) - 1)
        action = yield from takes.write_action(armature.name, armature, channels, made)
        walkers.store_route(action, self.routes[n], self.frame_start, self.seed_of(n))
        return takes.commit(armature, who.rig, action, result, who.built.graph.library.labels, first, self.output)

    def staged(self, name: str, solved: Any = None) -> Work[list[Take]]:
        """Every walker in one new collection. `solved(n)` may give motion that was worked out elsewhere."""
        found, bodies = [], {}
        with actions.undone_on_failure() as made:
            made.append(collection := bpy.data.collections.new(name))
            for n, (route, who) in enumerate(zip(self.routes, self.casts, strict=True)):
                motion = yield from as_stage((solved or self.solve)(n), "Making walkers", n / len(self.routes))
                if who not in bodies:
                    bodies[who] = [mesh for mesh in deformed_meshes(who.present()) if not mesh.hide_render]
                if not bodies[who]:  # a crowd of bare armatures would render as nothing
                    bodies[who] = [create_mannequin(who.armature, who.rig)]
                    made += [bodies[who][0], bodies[who][0].data]
                made += (objects := walkers.copy_character(who.armature, bodies[who], route.name))
                for obj in objects:
                    collection.objects.link(obj)
                found.append(
                    (yield from as_stage(self.key(n, objects[0], motion, made), "Making walkers", n / len(self.routes)))
                )
                yield Progress("Making walkers", n / len(self.routes))
            for who in bodies:
                who.present()
            bpy.data.batch_remove(
                [mesh for meshes in bodies.values() for mesh in meshes if exists(mesh) and not mesh.users]
            )
            bpy.context.scene.collection.children.link(collection)
        return found


def casts_for(library: Library, targets: Any, output: Output) -> Work[list[Cast]]:
    chosen = [targets] if targets is None or isinstance(targets, bpy.types.Object) else list(targets)
    found = []
    for n, target in enumerate(chosen or [None]):
        found.append((yield from cast(library, target, output, afresh=n == 0)))
    return found


def probe_of(ground: Any, casts: Sequence[Cast]) -> Probe | None:
    return None if ground is None else mesh_probe(ground, max(who.onto.target.scale for who in casts))


def routed(
    library: Library,
    source: Any,
    targets: Any = None,
    ground: Any = None,
    engine: str = "graph",
    seed: int = 0,
    frame_start: int = 1,
    output: Output = Output(),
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
    return Troupe(
        routes,
        [casts[n % len(casts)] for n in range(len(routes))],
        probe_of(ground, casts),
        engine,
        whole(seed, "seed"),
        zero,
        output,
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
) -> Work[list[Take]]:
    """A walker for each route in a CSV or JSON file, whose time zero is `frame_start`, or for each animated object."""
    troupe = yield from routed(library, source, targets, ground, engine, seed, frame_start, output)
    return (yield from troupe.staged("Routes"))


def route_curve(walker: bpy.types.Object) -> bpy.types.Object:
    """A new curve along a walker's route, to edit and hand to `redo_walker`."""
    route, _, _ = walkers.stored_route(require(walker, "ARMATURE", "walker"))
    return create_curve(
        route.points[needed_keys(route.points, 0.002 * np.ptp(route.points, axis=0).max())], f"{walker.name} route"
    )


@Job
def redo_walker(
    library: Library,
    walker: bpy.types.Object,
    curve: bpy.types.Object | None = None,
    ground: Any = None,
    engine: str = "graph",
    seed: int | None = None,
) -> Work[Take]:
    """Makes one walker again, alone: with another seed, or along `curve` in the same time.

    The others do not give way.
    """
    engines.check(engine)
    route, zero, own_seed = walkers.stored_route(require(walker, "ARMATURE", "walker"))
    who = yield from cast(library, walker, afresh=True)
    if curve is not None:
        path, covered = read_path(curve)[0], np.r_[0, np.cumsum(norm(np.diff(route.points, axis=0)))]
        shares = covered / covered[-1] if covered[-1] > 0 else np.linspace(0, 1, len(covered))
        times = np.linspace(route.times[0], route.times[-1], 2 + int(10 * np.ptp(route.times)))
        labels = (
            tuple(route.labels[n] for n in np.searchsorted(route.times, times, "right") - 1) if route.labels else ()
        )
        route = Route(route.name, times, path.at(np.interp(times, route.times, shares) * path.length), labels)
    troupe = Troupe(
        [route],
        [who],
        probe_of(ground, [who]),
        engine,
        own_seed + 1 if seed is None else whole(seed, "seed"),
        zero,
        Output(),
    )
    solved = yield from troupe.solve(0)
    with actions.undone_on_failure() as made:
        return (yield from troupe.key(0, who.present(), solved, made))
