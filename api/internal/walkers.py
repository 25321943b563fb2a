"""Makes a scene plan of timed routes with the artist's cues: for crowds, agents, followers and routes of files."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import zip_longest
from typing import TypeAlias

import bpy

from ...core.arrays import Array
from ...core.body.body import Body
from ...core.errors import StridepathError
from ...core.path.ground import Ground, Probe
from ...core.path.path import MAX_METRES, SHORTEST, Path, make_path
from ...core.path.scenery import Scenery
from ...core.planners.cued_walker import AnyRoute, CuedWalker
from ...core.request import values
from ...core.request.acting import Look
from ...core.request.cues import BaseCue, StopAndFace
from ...core.request.jumps import Jump
from ...core.request.poses import Pose
from ...core.request.route import Route
from ...core.request.seats import Sit
from ...core.request.shorthand import Cues, checked_cues
from ...core.take.glances import aim_glances, glance_at
from ...core.take.jumps import find_jumped_spans
from ...core.take.scheduling import shot_of_route
from ...core.work import Progress, Work, collect
from ...scene.crowd.walkers import Walk
from ...scene.props.kept_carries import held_before, keep_in_hand
from ...scene.rig.keys import Output
from ...scene.sets.ground import Meshes, make_ground, make_mesh_probe, make_set_ground
from ...scene.sets.targets import aim_cue, objects_of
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
        walk = Walk(
            route,
            settings.frame_start,
            seed,
            settings.engine,
            settings.output,
            ground,
            settings.tuning,
            settings.liveliness,
        )
        return PlannedTake(character, shot, notes, walk=walk)

    @cached_property
    def _bodies(self) -> list[Body]:
        return [character.retargeter.target for character in self.characters]


def find_jumped_on(path: Path, cues: Sequence[BaseCue], scenery: Scenery, size: float) -> list[tuple[float, float]]:
    """The spans of a way in which these cues jump something, which it is therefore not led round."""
    if not any(isinstance(cue, Jump) for cue in cues):
        return []
    return find_jumped_spans(path, make_set_ground(scenery, path, size), cues, size)


def list_members(ground: Meshes | None) -> list[bpy.types.Object | bpy.types.Collection]:
    if isinstance(ground, list | tuple):
        return [each for member in ground for each in list_members(member)]
    return [] if ground is None else [ground]


def load_characters(
    library: Library, targets: Targets, output: Output, paths: Sequence[Path] = (), copied: bool = True
) -> Work[list[Character]]:
    return collect(
        load_character(library, target, output, afresh=n == 0, paths=paths, copied=copied)
        for n, target in enumerate(values.as_list(targets) or [None])
    )


def check_cues(cues: Cues, metres: float = MAX_METRES, name: str = "the longest way") -> list[BaseCue]:
    """Each as a cue of one kind, checked against a way of this length."""
    return checked_cues(values.as_list(cues), make_path([(0, 0), (max(metres, SHORTEST), 0)], name))


def find_companion(cue: BaseCue, armatures: Sequence[bpy.types.Object | None]) -> int | None:
    """Which of a plan's characters a cue is aimed at. Its animation in the scene is not yet what it will be."""
    aimed_at = [obj.find_armature() or obj for obj in objects_of(cue)]
    return next((armatures.index(obj) for obj in aimed_at if obj in armatures), None)


def look_at_companion(cue: Look, seen: int, looker: int) -> list[BaseCue]:
    """The cue as a glance at where a companion will be. The one who is looked at has none."""
    return [replace(glance_at(seen, cue.frames), along=cue.along)] if seen != looker else []


def cue_walkers(
    routes: Sequence[AnyRoute],
    characters: Sequence[Character],
    cues: Sequence[list[BaseCue]],
    frame: int,
    probe: Probe | None,
    actors: Sequence[bpy.types.Object | None] = (),
    alongs: Sequence[Array | None] = (),
) -> Work[list[CuedWalker[AnyRoute]]]:
    """A walker for each route, with its cues aimed for a take that starts on `frame`.

    `actors` has for each the armature that gets its take, or None if a new copy does. `alongs` has the cues' metres
    at each of its times, if those are not its own.
    """

    def aim(cue: BaseCue, n: int) -> list[BaseCue]:
        """The cue, aimed as far as that does not depend on the walker's way."""
        actor = actors[n] if actors else None
        if (seen := find_companion(cue, actors)) is not None:
            if isinstance(cue, Look):
                return look_at_companion(cue, seen, n)
            raise StridepathError(f"The {cue} is aimed at one of those who are to take it. Choose another target")
        if isinstance(cue, Sit | StopAndFace):
            return [cue]
        if actor:
            cue = keep_in_hand([cue], held_before(actor, frame), frame)[0]
        anywhere = make_path([(0, 0), (1, 0)])
        return [aim_cue(cue, anywhere, frame, characters[n].armature if isinstance(cue, Pose) else actor)]

    def aim_on_path(cue: BaseCue, path: Path) -> BaseCue:
        return aim_cue(cue, path, frame) if isinstance(cue, Sit | StopAndFace) else cue

    walkers, aimed = [], {}  # the cues by who takes which list of them
    for n, (route, character, own, along) in enumerate(zip_longest(routes, characters, cues, alongs)):
        if (character, id(own)) not in aimed:
            read = yield from character.interpret_prompts(own)
            aimed[character, id(own)] = [each for cue in read for each in aim(cue, n)]
        performer, ground = (yield from character.performer()), partial(make_ground, probe=probe, scale=character.size)
        walkers.append(CuedWalker(route, performer, aimed[character, id(own)], ground, aim_on_path, along))
        yield Progress("Placing the cues", n / len(routes))
    return walkers
