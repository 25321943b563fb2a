"""Makes a scene plan of timed routes, for crowds, agents and the routes of files and objects."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeAlias

import bpy

from ...core.body.body import Body
from ...core.body.clearance import Clearance
from ...core.path.ground import Ground, Probe
from ...core.path.path import Path
from ...core.path.scenery import Scenery
from ...core.request import values
from ...core.request.route import Route
from ...core.take.glances import aim_glances
from ...core.take.room import measure_clearance
from ...core.take.scheduling import shot_of_route
from ...core.work import Progress, Work
from ...scene.crowd.walkers import Walk
from ...scene.rig.keys import Output
from ...scene.sets.ground import Meshes, make_ground, make_mesh_probe
from ...scene.settings import TakeSettings
from ..library import Library
from ..scene_plan import ScenePlan
from .character import Character, load_character
from .solving import PlannedTake, explain_refusals

Targets: TypeAlias = bpy.types.Object | Iterable[bpy.types.Object] | None


def probe_ground(settings: TakeSettings, characters: Sequence[Character]) -> Probe | None:
    """Finds the floor of the settings' ground for the largest of the characters. None if there is no ground."""
    if settings.ground is None:
        return None
    return make_mesh_probe(settings.ground, max(character.size for character in characters), frame=settings.frame_start)


@dataclass(frozen=True, eq=False)
class CastRoutes:
    """Timed routes with a character for each. Their time zero is the settings' first frame."""

    routes: Sequence[Route]
    characters: Sequence[Character]
    settings: TakeSettings
    probe: Probe | None
    notes: Mapping[int, Sequence[str]] = field(default_factory=dict)  # for single walkers, by route
    obstacles: Mapping[Character, Scenery] = field(default_factory=dict)  # that its takes are checked against

    def plan(self, name: str, notes: Sequence[str] = (), copied: bool = True) -> Work[ScenePlan]:
        """The plan in which each route is walked by a new copy of its character, or unless `copied` by that itself."""
        planned = []
        for n, route in enumerate(self.routes):
            take = yield from self.plan_take(n)
            planned.append(replace(take, copy_name=route.name or name) if copied else take)
            yield Progress("Reading routes", n / len(self.routes))
        return ScenePlan(name, planned, self.settings, notes)

    def plan_take(self, n: int) -> Work[PlannedTake]:
        """The take in which a route's character itself walks it."""
        character, settings, notes = self.characters[n], self.settings, self.notes.get(n, ())
        zero, seed = settings.clock, settings.seed_of(n)
        route = aim_glances(self.routes[n], self.routes, self._bodies, self.probe, zero)

        def ground_of(path: Path) -> Ground:
            return replace(make_ground(path, self.probe, character.size), scenery=self.obstacles.get(character))

        performer = yield from character.performer()
        with explain_refusals(notes):
            shot = shot_of_route(performer, route, ground_of, zero, seed)
        ground = list_members(settings.ground)
        walk = Walk(route, settings.frame_start, seed, settings.engine, settings.output, ground, settings.tuning)
        return PlannedTake(character, shot, notes, walk=walk)

    @cached_property
    def _bodies(self) -> list[Body]:
        return [character.retargeter.target for character in self.characters]


def measure_worn_clearance(character: Character, gaits: Sequence[int]) -> Work[Clearance]:
    """The room that a character's clothes and props take, as it goes in these gaits and as it stands."""
    worn = character.read_worn_skin()
    if worn is None:
        return Clearance(character.retargeter.target)
    performer = yield from character.performer()
    return (yield from measure_clearance(performer, worn, gaits, stands=True))


def list_members(ground: Meshes | None) -> list[bpy.types.Object | bpy.types.Collection]:
    if isinstance(ground, list | tuple):
        return [each for member in ground for each in list_members(member)]
    return [] if ground is None else [ground]


def load_characters(
    library: Library, targets: Targets, output: Output, paths: Sequence[Path] = (), copied: bool = True
) -> Work[list[Character]]:
    found: list[Character] = []
    for target in values.as_list(targets) or [None]:
        found.append((yield from load_character(library, target, output, afresh=not found, paths=paths, copied=copied)))
    return found
