"""Crowds: many walkers who keep out of each other's way."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TypeAlias

import bpy
import numpy as np

from ..core.clips.labels import IDLE
from ..core.crowd.plan import Walker, plan_routes
from ..core.crowd.ways import Way, between_areas, corridor
from ..core.engines.registry import FOR_CURVES
from ..core.engines.tuning import Tuning
from ..core.errors import StridepathError, public_class
from ..core.path.path import Path
from ..core.request.cues import MAX_SECONDS
from ..core.request.options import is_number
from ..core.work import Work
from ..scene.curves import read_path
from ..scene.ground import Meshes, objects_of, triangles
from ..scene.keys import Output
from ..scene.takes import Take
from . import values
from .job import Job
from .library import Library
from .walkers import MAX_WALKERS, CrowdPlan, Staging, Targets, characters_for

WIDTHS = (1e-3, 1e6)  # metres
MOST_SPREAD = 0.25  # of the usual speed
GOLDEN = 0.618034  # steps of this share spread any number of walkers evenly over the mix


@public_class
@dataclass(frozen=True)
class Areas:
    """A way from the floor that one mesh covers to the floor that another does, around `obstacles`."""

    start: bpy.types.Object
    goal: bpy.types.Object
    obstacles: Meshes | None = ()


Ways: TypeAlias = bpy.types.Object | Areas | Iterable[bpy.types.Object | Areas]
Mix = Mapping[str, float] | Iterable[str] | str | None


def _way(given: Path | Areas, width: float, scale: float, frame: int) -> Work[Way]:
    if isinstance(given, Path):
        return corridor(given, width, scale)
    start = triangles(objects_of(given.start, "start area"), frame)
    goal = triangles(objects_of(given.goal, "goal area"), frame)
    if not len(start) or not len(goal):
        raise StridepathError("The start and goal areas must be meshes with faces, such as planes")
    obstacles = [obj for obj in objects_of(given.obstacles or (), "obstacle") if obj not in (given.start, given.goal)]
    return (yield from between_areas(start, goal, triangles(obstacles, frame), scale))


def _shares(labels: Mix) -> dict[str | None, float]:
    names = list(labels) if isinstance(labels, Mapping) else values.listed(labels) or [None]
    shares = list(labels.values()) if isinstance(labels, Mapping) else [1] * len(names)
    if not all(is_number(share) and share >= 0 for share in shares) or not sum(shares) > 0:
        raise StridepathError(
            f"The mix of gaits needs shares of zero or more, as in {{'walk': 4, 'run': 1}}, not {labels!r}"
        )
    return {values.label_or_none(name) or None: share for name, share in zip(names, shares, strict=True)}


def planned(
    library: Library,
    curves: Ways,
    targets: Targets,
    staging: Staging,
    count: int,
    width: float = 2.0,
    labels: Mix = None,
    speed_spread: float = 0.1,
    full: bool = False,
    over: float = 0.0,
) -> Work[CrowdPlan]:
    count, mix, full = values.whole(count, "count", 1, MAX_WALKERS), _shares(labels), values.switch(full, "full")
    width = values.number(width, "width", *WIDTHS)
    speed_spread = values.number(speed_spread, "speed_spread", 0, MOST_SPREAD)
    over = values.number(over, "over", 0, MAX_SECONDS)
    bpy.context.view_layer.update()  # a script may have just moved something
    frame = staging.frame_start
    asked = [given if isinstance(given, Areas) else read_path(given, frame)[0] for given in values.listed(curves)]
    if not asked:
        raise StridepathError("A crowd needs at least one curve, or a start and a goal area")
    paths = [way for way in asked if isinstance(way, Path)]
    characters = yield from characters_for(library, targets, staging.output, paths)
    built = characters[0].library
    gaits = [built.find_gait(label) for label in mix]
    if IDLE in gaits:
        raise StridepathError("A crowd's walkers must travel, so 'idle' cannot be one of its gaits")
    ways = []
    for given in asked:
        ways.append((yield from _way(given, width, max(character.size for character in characters), frame)))

    # Each walker's draws are its own, so that a smaller crowd is the first few of a larger.
    gait_draws, speed_draws, entry_draws = np.random.default_rng(staging.seed).random((count, 3)).T
    bounds = np.cumsum(list(mix.values())) / sum(mix.values())
    gait_of = np.array(gaits)[np.searchsorted(bounds, (np.arange(count) * GOLDEN + gait_draws[0]) % 1, "right")]
    cast = [characters[sum(divmod(n, len(ways))) % len(characters)] for n in range(count)]
    walkers = []
    for n, character in enumerate(cast):
        usual = built.gaits[gait_of[n]].speed * character.retargeter.ratio
        speed = usual * (1 + speed_spread * (2 * speed_draws[n] - 1))
        walkers.append(Walker(n % len(ways), speed, character.size, 0 if full else over * entry_draws[n]))
    routes = yield from plan_routes(ways, walkers, full, staging.seed)
    routes = [
        replace(route, labels=(built.labels[gait],) * len(route.times))
        for route, gait in zip(routes, gait_of, strict=True)
    ]
    return CrowdPlan(routes, cast, staging, staging.probe(characters))


@Job
def crowd(
    library: Library,
    curves: Ways,
    count: int,
    width: float = 2.0,
    seed: int = 0,
    *,
    labels: Mix = None,
    speed_spread: float = 0.1,
    targets: Targets = None,
    ground: Meshes | None = None,
    full: bool = False,
    over: float = 0.0,
    engine: str = FOR_CURVES,
    frame_start: int = 1,
    output: Output = Output(),
    tuning: Tuning = Tuning(),
) -> Work[list[Take]]:
    """`count` walkers in all, shared among `curves` (curve objects, or `Areas`)."""
    staging = Staging(engine, seed, frame_start, ground, output, tuning)
    plan = yield from planned(library, curves, targets, staging, count, width, labels, speed_spread, full, over)
    return (yield from plan.staged("Crowd"))
