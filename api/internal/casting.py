"""Who is in a company, and the set that they walk in."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import bpy

from ...core.engines.registry import FOR_CURVES, engine_named
from ...core.errors import StridepathError
from ...core.path.ground import Ground, Probe
from ...core.path.path import Path
from ...core.path.scenery import Scenery
from ...core.planners.company.members import Member
from ...core.request import values
from ...core.request.acting import Carry
from ...core.request.cues import BaseCue
from ...core.request.shot import Clock, Shot
from ...core.work import Work
from ...scene.rig.worn import worn_by
from ...scene.scratch import require, scene_fps
from ...scene.sets.ground import ground_in, ground_under, scenery_of
from ...scene.sets.targets import objects_of
from ..library import Library
from .character import Character, character_for
from .walkers import Staging, Targets

Libraries: TypeAlias = Library | Sequence[Library]
MOST_MEMBERS = 12
GAPS = (1e-3, 1e3)  # metres


def armatures_of(
    targets: Targets | bpy.types.Collection, fewest: int, most: int = MOST_MEMBERS
) -> list[bpy.types.Object]:
    """Those of a collection are in the order of their names."""
    if isinstance(targets, bpy.types.Collection):
        targets = sorted((obj for obj in targets.all_objects if obj.type == "ARMATURE"), key=lambda obj: obj.name)
    armatures = [require(target, "ARMATURE", "character") for target in values.listed(targets)]
    if not fewest <= len(armatures) <= most:
        wanted = str(most) if fewest == most else f"from {fewest} to {most}"
        raise StridepathError(f"This takes {wanted} characters, not {len(armatures)}")
    for n, armature in enumerate(armatures):
        if armature in armatures[:n]:
            raise StridepathError(f"{armature.name!r} is given twice. Duplicate it, to have two of it")
        check_independent(armature, armatures)
    return armatures


def check_independent(obj: bpy.types.Object, armatures: Sequence[bpy.types.Object]) -> None:
    """Raises if a take on one of them would move it."""
    parent = obj.parent
    while parent and parent not in armatures:
        parent = parent.parent
    if parent:
        raise StridepathError(f"{obj.name!r} is parented to {parent.name!r}, which would carry it. Clear its parent")


@dataclass(frozen=True, eq=False)
class Cast:
    """The characters of a company, on their set."""

    characters: Sequence[Character]
    members: Sequence[Member]  # each with the engine that rehearses, which needs no training
    staging: Staging
    probe: Probe | None

    @staticmethod
    def of(
        library: Libraries, armatures: Sequence[bpy.types.Object], staging: Staging, paths: Sequence[Path] = ()
    ) -> "Work[Cast]":
        libraries: list = list(library) if isinstance(library, list | tuple) else [library] * len(armatures)
        if len(libraries) != len(armatures):
            raise StridepathError(
                f"There are {len(libraries)} libraries for {len(armatures)} characters. Give one, or one for each"
            )
        characters, members = [], []
        for n, (own, armature) in enumerate(zip(libraries, armatures, strict=True)):
            afresh = own not in libraries[:n]
            character = yield from character_for(own, armature, staging.output, afresh, paths=paths)
            character = yield from character.at(staging.frame_start)
            characters.append(character)
            performer = yield from character.performer(engine_named(FOR_CURVES))
            members.append(Member(armature.name, performer, worn_by(character.present(), character.rig)))
        return Cast(characters, members, staging, staging.probe(characters))

    @property
    def armatures(self) -> list[bpy.types.Object]:
        return [character.armature for character in self.characters]

    @property
    def clock(self) -> Clock:
        return Clock(int(self.staging.frame_start), scene_fps())

    def ground_under(self, path: Path, n: int = 0) -> Ground:
        return ground_under(path, self.probe, self.characters[n].size)

    def scenery(self, spared: Sequence[bpy.types.Object] = ()) -> Scenery | None:
        """Neither they, what they wear, nor the `spared` are in their way."""
        if self.staging.ground is None:
            return None
        own = {obj.name for thing in (*self.armatures, *spared) for obj in (thing, *thing.children_recursive)}
        return scenery_of(self.staging.ground, self.staging.frame_start).without(own)

    def shot(self, path: Path, cues: Sequence[BaseCue] = ()) -> Shot:
        carried = [obj for cue in cues if isinstance(cue, Carry) for obj in objects_of(cue) if obj == cue.target]
        scenery = self.scenery(carried)
        size = max(character.size for character in self.characters)
        ground = self.ground_under(path) if scenery is None else ground_in(scenery, path, size)
        return Shot(path, ground, self.clock, cues, seed=int(self.staging.seed))
