"""A crowd's plan: routes with a character for each, and the walkers that are made from them."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeAlias

import bpy

from ...core.body.body import Body
from ...core.engines.registry import FOR_CURVES, engine_named
from ...core.engines.tuning import Tuning
from ...core.errors import StridepathError
from ...core.path.ground import Ground, Probe
from ...core.path.path import Path
from ...core.path.scenery import Scenery
from ...core.pose.result import Result
from ...core.request import values
from ...core.request.route import Route
from ...core.request.shot import Clock
from ...core.take.glances import aim_glances
from ...core.take.room import Sweep, sweep_of
from ...core.take.scheduling import shot_of_route
from ...core.take.solve import solve
from ...core.work import Progress, Work, as_stage
from ...scene import moments
from ...scene.crowd import walkers
from ...scene.edits.hand_edits import Heritage
from ...scene.keys import actions, keying, takes
from ...scene.keys.keying import Keying
from ...scene.keys.takes import Take
from ...scene.rig.armature import create_mannequin
from ...scene.rig.keys import Output
from ...scene.rig.worn import seen_meshes, worn_by
from ...scene.scratch import exists, scene_fps
from ...scene.sets.ground import Meshes, ground_under, mesh_probe, objects_of
from ..library import Library
from .character import Character, character_for
from .polish import walked_line

Targets: TypeAlias = bpy.types.Object | Iterable[bpy.types.Object] | None
Walked = tuple[Result, int]  # a walker's motion and its first frame
MAX_WALKERS = 5000
SEEDS = 2**31 - 1


@dataclass(frozen=True)
class Staging:
    """What all the walkers of a crowd share."""

    engine: str = FOR_CURVES
    seed: int = 0
    frame_start: int = 1  # of the routes' time zero
    ground: Meshes | None = None
    output: Output = Output()
    tuning: Tuning = Tuning()

    def __post_init__(self) -> None:
        engine_named(self.engine)
        values.whole(self.seed, "seed")
        values.frame_number(self.frame_start)
        values.instance(self.tuning, "tuning", Tuning, "an api.Tuning")
        if self.ground is not None:
            objects_of(self.ground, "ground")

    def seed_of(self, n: int) -> int:
        return (int(self.seed) * MAX_WALKERS + n) % SEEDS

    def probe(self, characters: Sequence[Character]) -> Probe | None:
        if self.ground is None:
            return None
        return mesh_probe(self.ground, max(character.size for character in characters), frame=self.frame_start)


@dataclass(frozen=True, eq=False)
class CrowdPlan:
    """Any one walker can be solved alone, which is what lets a batch be shared out."""

    routes: Sequence[Route]
    characters: Sequence[Character]  # one for each route
    staging: Staging
    probe: Probe | None
    notes: tuple[str, ...] = ()
    own_notes: Mapping[int, Sequence[str]] = field(default_factory=dict)  # for single walkers, by route
    obstacles: Mapping[Character, Scenery] = field(default_factory=dict)  # that its takes are checked against

    def route(self, n: int) -> Route:
        """With all that it needs of the others."""
        zero = Clock(int(self.staging.frame_start), scene_fps())
        return aim_glances(self.routes[n], self.routes, self._bodies, self.probe, zero)

    @cached_property
    def _bodies(self) -> list[Body]:
        return [character.retargeter.target for character in self.characters]

    def solve(self, n: int) -> Work[Walked]:
        character, staging = self.characters[n], self.staging

        def ground_of(path: Path) -> Ground:
            return replace(ground_under(path, self.probe, character.size), scenery=self.obstacles.get(character))

        performer = yield from character.performer(engine_named(staging.engine), staging.tuning)
        zero = Clock(int(staging.frame_start), scene_fps())
        began = time.perf_counter()
        try:
            shot = shot_of_route(performer, self.route(n), ground_of, zero, staging.seed_of(n))
            result = yield from solve(performer, shot)
        except StridepathError as error:
            if not self.own_notes.get(n):
                raise
            raise StridepathError(". ".join([*self.own_notes[n], str(error)])) from None
        return timed(result, began), shot.frame_start

    def keying(self, n: int, walker: bpy.types.Object, walked: Walked) -> Keying:
        character, (result, first) = self.characters[n], walked
        driven, output = character.keyed_joints(result), self.staging.output
        heritage = Heritage(walked_line(result, character), None, [])
        result = result.noting([*self.notes, *self.own_notes.get(n, ())])
        return Keying(walker, character.rig, driven, result, first, output, is_walker=True, heritage=heritage)

    def walk(self, n: int) -> walkers.Walk:
        staging = self.staging
        return walkers.Walk(
            self.route(n),
            int(staging.frame_start),
            staging.seed_of(n),
            staging.engine,
            staging.output,
            members_of(staging.ground),
            staging.tuning,
        )

    def key(self, n: int, job: Keying, made: list[bpy.types.ID]) -> Work[Take]:
        began = time.perf_counter()
        planned = yield from keying.prepared(job, job.armature.name, made)
        walkers.store_walk(planned.action, self.walk(n))
        return takes.commit(replace(job, result=timed(job.result, began)), planned, self.characters[n].library.labels)

    def staged(self, name: str, walked: Callable[[int], Work[Walked]] | None = None) -> Work[list[Take]]:
        """Every walker in one new collection. `walked(n)` may give motion that was worked out elsewhere."""
        found, bodies, poses = [], {}, {}
        with actions.undone_on_failure() as made:
            collection = bpy.data.collections.new(name)
            made.append(collection)
            for n, (route, character) in enumerate(zip(self.routes, self.characters, strict=True)):
                progress = Progress("Making walkers", n / len(self.routes))
                motion = yield from as_stage((walked or self.solve)(n), *progress)
                proven = character in bodies  # its copies are all alike, so the first stands for the rest
                if not proven:
                    pose = moments.before_take(character.present(), posed=True)
                    poses[character] = pose._replace(world=character.rig.place.matrix)
                    bodies[character] = body_of(character, made)
                objects = walkers.copy_character(character.armature, poses[character], bodies[character], route.name)
                made += objects
                for obj in objects:
                    collection.objects.link(obj)
                job = replace(self.keying(n, objects[0], motion), proven=proven)
                found.append((yield from as_stage(self.key(n, job, made), *progress)))
                yield progress
            for character in bodies:
                character.present()
            meshes = [mesh for body in bodies.values() for mesh in body]
            bpy.data.batch_remove([mesh for mesh in meshes if exists(mesh) and not mesh.users])
            bpy.context.scene.collection.children.link(collection)
        return found


def timed(result: Result, began: float) -> Result:
    """With the time since `began` added to its report."""
    seconds = result.report.compute_s + time.perf_counter() - began
    return replace(result, report=replace(result.report, compute_s=seconds))


def body_of(character: Character, made: list[bpy.types.ID]) -> list[bpy.types.Object]:
    """Its meshes, or a mannequin, since a crowd of bare armatures would render as nothing."""
    if meshes := seen_meshes(character.present()):
        return meshes
    mannequin = create_mannequin(character.armature, character.rig)
    made += [mannequin, mannequin.data]
    return [mannequin]


def worn_sweep(character: Character, gaits: Sequence[int]) -> Work[Sweep]:
    """Of what it wears and holds, as it goes in these gaits and as it stands."""
    worn = worn_by(character.present(), character.rig)
    if worn is None:
        return Sweep()
    performer = yield from character.performer(engine_named(FOR_CURVES))
    return (yield from sweep_of(performer, worn, gaits, stands=True))


def members_of(ground: Meshes | None) -> list[bpy.types.Object | bpy.types.Collection]:
    if isinstance(ground, list | tuple):
        return [each for member in ground for each in members_of(member)]
    return [] if ground is None else [ground]


def characters_for(
    library: Library, targets: Targets, output: Output, paths: Sequence[Path] = ()
) -> Work[list[Character]]:
    found: list[Character] = []
    for target in values.listed(targets) or [None]:
        found.append((yield from character_for(library, target, output, afresh=not found, paths=paths, copied=True)))
    return found
