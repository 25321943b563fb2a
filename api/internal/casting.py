"""Who is in a company, and the set that they walk in."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeAlias

import bpy
import numpy as np

from ...core.arrays import Array
from ...core.errors import StridepathError
from ...core.path.ground import Ground, Probe
from ...core.path.path import Path
from ...core.path.scenery import Scenery
from ...core.planners.company.meeting import MeetingPart
from ...core.planners.company.members import Member, RoutedPart
from ...core.pose.result import Result
from ...core.request import values
from ...core.request.acting import Carry
from ...core.request.cues import BaseCue
from ...core.request.shot import Clock, Shot
from ...core.take.performer import Performer
from ...core.work import Work, collect
from ...scene.props.kept_carries import held_before, keep_in_hand
from ...scene.scratch import require
from ...scene.sets.doors import list_door_objects
from ...scene.sets.ground import load_scenery, make_ground, make_set_ground
from ...scene.sets.targets import aim_cue, objects_of
from ...scene.settings import TakeSettings
from ..library import Library
from ..scene_plan import ScenePlan
from .character import Character, load_character
from .joining import LeadIn, find_lead_in
from .solving import PlannedTake
from .walkers import Targets, probe_ground

Part: TypeAlias = RoutedPart | MeetingPart
Libraries: TypeAlias = Library | Sequence[Library]
MOST_MEMBERS = 12


def check_armatures(
    targets: Targets | bpy.types.Collection, fewest: int, most: int = MOST_MEMBERS
) -> list[bpy.types.Object]:
    """The checked armatures of a company. Those of a collection are in the order of their names."""
    if isinstance(targets, bpy.types.Collection):
        targets = sorted((obj for obj in targets.all_objects if obj.type == "ARMATURE"), key=lambda obj: obj.name)
    armatures = [require(target, "ARMATURE", "character") for target in values.as_list(targets)]
    if not fewest <= len(armatures) <= most:
        wanted = str(most) if fewest == most else f"from {fewest} to {most}"
        raise StridepathError(f"This takes {wanted} characters, not {len(armatures)}")
    for n, armature in enumerate(armatures):
        if armature in armatures[:n]:
            raise StridepathError(f"{armature.name!r} is given twice. Duplicate it, to have two of it")
        check_independent(armature, armatures)
    return armatures


def check_independent(obj: bpy.types.Object, armatures: Sequence[bpy.types.Object]) -> None:
    """Raises if a take on one of the armatures would move the object."""
    if parent := next((armature for armature in armatures if obj in armature.children_recursive), None):
        raise StridepathError(f"{obj.name!r} is parented to {parent.name!r}, which would carry it. Clear its parent")


@dataclass(frozen=True, eq=False)
class CompanyCast:
    """The characters of a company, on their set."""

    characters: Sequence[Character]
    members: Sequence[Member]  # each with the engine that rehearses, which needs no training
    settings: TakeSettings
    probe: Probe | None
    order: Sequence[int] = ()  # where each is among the artist's targets, if they have been put in another order

    @staticmethod
    def of(
        library: Libraries, armatures: Sequence[bpy.types.Object], settings: TakeSettings, paths: Sequence[Path] = ()
    ) -> "Work[CompanyCast]":
        libraries: list = list(library) if isinstance(library, list | tuple) else [library] * len(armatures)
        if len(libraries) != len(armatures):
            raise StridepathError(
                f"There are {len(libraries)} libraries for {len(armatures)} characters. Give one, or one for each"
            )
        characters, members = [], []
        for n, (own, armature) in enumerate(zip(libraries, armatures, strict=True)):
            afresh, first = own not in libraries[:n], settings.frame_start
            character = yield from load_character(own, armature, settings.output, afresh, paths=paths, frame=first)
            characters.append(character)
            performer = yield from character.performer()
            members.append(Member(armature.name, performer, character.read_worn_skin()))
        return CompanyCast(characters, members, settings, probe_ground(settings, characters))

    @property
    def armatures(self) -> list[bpy.types.Object]:
        return [character.armature for character in self.characters]

    @property
    def clock(self) -> Clock:
        return self.settings.clock

    def aim(self, cue: BaseCue, path: Path, n: int) -> BaseCue:
        """The cue as one of them takes it. A thing that it holds already is not picked up again."""
        armature, first = self.armatures[n], self.settings.frame_start
        return aim_cue(keep_in_hand([cue], held_before(armature, first), first)[0], path, first, armature)

    def find_lead_in(self, n: int, path: Path, follows: str, further: float = 0.0) -> Work[LeadIn | None]:
        """The end of a take that one of them comes from, unless the new take is another go at that."""
        return find_lead_in(self.characters[n], self.settings.frame_start, path, follows, further)

    def find_lead_ins(self, path: Path, follows: str, further: float) -> Work[tuple[list[LeadIn | None], Array]]:
        """Each one's lead-in, and the complex place at which that leaves it, or NaN."""
        found = yield from collect(self.find_lead_in(n, path, follows, further) for n in range(len(self.characters)))
        return found, np.array([lead_in.place if lead_in else np.nan for lead_in in found], complex)

    def put_in_order(self, order: Sequence[int]) -> "CompanyCast":
        characters, members = [self.characters[n] for n in order], [self.members[n] for n in order]
        return replace(self, characters=characters, members=members, order=order)

    def plan(self, name: str, parts: Sequence[Part], follows: str, notes: Sequence[str] = ()) -> ScenePlan:
        """The plan in which each performs its part. An earlier take of the same shot is known by what it `follows`."""
        planned = [
            PlannedTake(character, part.shot, solver=partial(_perform_part, part))
            for character, part in zip(self.characters, parts, strict=True)
        ]
        planned = [planned[n] for n in np.argsort(self.order)] or planned
        return ScenePlan(name, planned, self.settings, notes, follows)

    def ground_under(self, path: Path, n: int = 0) -> Ground:
        return make_ground(path, self.probe, self.characters[n].size)

    def scenery(self, spared: Sequence[bpy.types.Object] = ()) -> Scenery | None:
        """The set. Neither they, what they wear or hold, nor the `spared` are in their way."""
        if self.settings.ground is None:
            return None
        held = [thing for armature in self.armatures for thing in held_before(armature, self.settings.frame_start)]
        own = {obj.name for thing in (*self.armatures, *held, *spared) for obj in (thing, *thing.children_recursive)}
        return load_scenery(self.settings.ground, self.settings.frame_start).without(own)

    def shot(self, path: Path, cues: Sequence[BaseCue] = (), doors: Sequence[bpy.types.Object] = ()) -> Shot:
        carried = [obj for cue in cues if isinstance(cue, Carry) for obj in objects_of(cue) if obj == cue.target]
        scenery = self.scenery([*carried, *doors, *list_door_objects(cues)])
        size = max(character.size for character in self.characters)
        ground = self.ground_under(path) if scenery is None else make_set_ground(scenery, path, size)
        return Shot(path, ground, self.clock, cues, seed=self.settings.seed)


def _perform_part(part: Part, performer: Performer, shot: Shot) -> Work[Result]:
    return replace(part, shot=shot).perform(performer)
