"""Crowds: many walkers who keep out of each other's way."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import bpy
import numpy as np

from ..core.crowd.plan import Walker, plan_routes
from ..core.crowd.ways import Way, between_areas, corridor
from ..core.direct.cues import MAX_SECONDS, is_number
from ..core.direct.path import Path
from ..core.errors import StridepathError
from ..core.library.labels import IDLE
from ..core.work import Work
from ..scene import engines
from ..scene.curves import read_path
from ..scene.ground import objects_of, triangles
from ..scene.keys import Output
from ..scene.takes import Take
from .job import Job
from .library import Library
from .routes import MAX_WALKERS, Troupe, casts_for, probe_of
from .values import first_frame, whole


@dataclass(frozen=True)
class Areas:
    """A way from the floor that one mesh covers to the floor that another does, around `obstacles` (objects or
    a collection).
    """

    start: bpy.types.Object
    goal: bpy.types.Object
    obstacles: Any = ()


def _way(given: Path | Areas, width: float, scale: float, frame: int) -> Work[Way]:
    if isinstance(given, Path):
        return corridor(given, width, scale)
    start = triangles(objects_of(given.start, "start area"), frame)
    goal = triangles(objects_of(given.goal, "goal area"), frame)
    if not len(start) or not len(goal):
        raise StridepathError("The start and goal areas must be meshes with faces, such as planes")
    obstacles = [obj for obj in objects_of(given.obstacles or (), "obstacle") if obj not in (given.start, given.goal)]
    return (yield from between_areas(start, goal, triangles(obstacles, frame), scale))


def parse_mix(text: str) -> dict[str, float] | None:
    """From words such as "walk 4, run 1"."""
    parts = [
        re.fullmatch(r"(.*?)[\s:=]*(\d+(?:\.\d+)?)?\s*%?", part.strip())
        for part in re.split("[,;]", text)
        if part.strip()
    ]
    return {part[1]: float(part[2] or 1) for part in parts if part} or None


def _mix(labels: Any) -> dict[str | None, float]:
    mix = (
        dict(labels)
        if isinstance(labels, Mapping)
        else dict.fromkeys([labels] if isinstance(labels, str) or not labels else labels, 1)
    )
    if not all(is_number(share) and share >= 0 for share in mix.values()) or not sum(mix.values()) > 0:
        raise StridepathError(
            f"The mix of gaits needs shares of zero or more, as in {{'walk': 4, 'run': 1}}, not {labels!r}"
        )
    return {label or None: share for label, share in mix.items()}


def planned(
    library: Library,
    curves: Any,
    count: int,
    width: float = 2.0,
    seed: int = 0,
    *,
    labels: Any = None,
    speed_spread: float = 0.1,
    targets: Any = None,
    ground: Any = None,
    full: bool = False,
    over: float = 0.0,
    engine: str = "graph",
    frame_start: int = 1,
    output: Output = Output(),
) -> Work[Troupe]:
    engines.check(engine)
    count, seed, mix = whole(count, "count", 1, MAX_WALKERS), whole(seed, "seed"), _mix(labels)
    for name, value, low, high in (
        ("width", width, 1e-3, 1e6),
        ("speed_spread", speed_spread, 0, 0.25),
        ("over", over, 0, MAX_SECONDS),
    ):
        if not (is_number(value) and low <= value <= high):
            raise StridepathError(f"`{name}` must be a number from {low:g} to {high:g}, not {value!r}")
    frame_start = first_frame(frame_start)
    bpy.context.view_layer.update()  # a script may have just moved something
    asked = [
        given if isinstance(given, Areas) else read_path(given, frame_start)[0]
        for given in (curves if isinstance(curves, Iterable) else [curves])
    ]
    casts = yield from casts_for(library, targets, output, [way for way in asked if isinstance(way, Path)])
    graph, ways = casts[0].built.graph, []
    for given in asked:
        ways.append((yield from _way(given, width, max(who.onto.target.scale for who in casts), frame_start)))
    if not ways:
        raise StridepathError("A crowd needs at least one curve, or a start and a goal area")
    gaits = [graph.gait(label) for label in mix]
    if IDLE in gaits:
        raise StridepathError("A crowd's walkers must travel, so 'idle' cannot be one of its gaits")
    # Each walker's draws are its own, so that a smaller crowd is the first few of a larger.
    draws = np.random.default_rng(seed).random((count, 3))
    chosen = np.searchsorted(
        np.cumsum(list(mix.values())) / sum(mix.values()), (np.arange(count) * 0.618034 + draws[0, 0]) % 1, "right"
    )
    cast_of, walkers = [casts[(n // len(ways) + n % len(ways)) % len(casts)] for n in range(count)], []
    for n, who in enumerate(cast_of):
        speed = graph.usual_speed(gaits[chosen[n]]) * who.onto.ratio * (1 + speed_spread * (2 * draws[n, 1] - 1))
        walkers.append(Walker(n % len(ways), speed, who.onto.target.scale, 0 if full else over * draws[n, 2]))
    routes = yield from plan_routes(ways, walkers, bool(full), seed)
    routes = [
        replace(route, labels=(graph.library.labels[gaits[which]],) * len(route.times))
        for route, which in zip(routes, chosen, strict=True)
    ]
    return Troupe(routes, cast_of, probe_of(ground, casts, frame_start), engine, seed, frame_start, output, ground)


@Job
def crowd(
    library: Library, curves: Any, count: int, width: float = 2.0, seed: int = 0, **options: Any
) -> Work[list[Take]]:
    """`count` walkers in all, shared among `curves` (curve objects, or `Areas`). docs/api.md lists the options."""
    troupe = yield from planned(library, curves, count, width, seed, **options)
    return (yield from troupe.staged("Crowd"))
