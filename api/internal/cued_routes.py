"""The artist's cues for characters who are planned as timed routes: followers, crowds, agents and routes of files."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import zip_longest

import bpy

from ...core.arrays import Array
from ...core.errors import StridepathError
from ...core.path.ground import Probe
from ...core.path.path import MAX_METRES, SHORTEST, Path, make_path
from ...core.planners.cued_walker import AnyRoute, CuedWalker
from ...core.request.acting import Look
from ...core.request.cues import BaseCue, StopAndFace
from ...core.request.poses import Pose
from ...core.request.seats import Sit
from ...core.request.shorthand import Cue, checked_cues
from ...core.request.values import as_list
from ...core.take.glances import glance_at
from ...core.work import Progress, Work
from ...scene.props.kept_carries import held_before, keep_in_hand
from ...scene.sets import targets
from ...scene.sets.ground import make_ground
from .character import Character

Cues = Sequence[Cue | BaseCue]


def check_cues(cues: Cues, metres: float = MAX_METRES, name: str = "the longest way") -> list[BaseCue]:
    """Each as a cue of one kind, checked against a way of this length."""
    return checked_cues(as_list(cues), make_path([(0, 0), (max(metres, SHORTEST), 0)], name))


def find_companion(cue: BaseCue, armatures: Sequence[bpy.types.Object | None]) -> int | None:
    """Which of a plan's characters a cue is aimed at. Its animation in the scene is not yet what it will be."""
    aimed_at = [obj.find_armature() or obj for obj in targets.objects_of(cue)]
    return next((armatures.index(obj) for obj in aimed_at if obj in armatures), None)


def look_at_companion(cue: Look, seen: int, looker: int) -> list[BaseCue]:
    """The cue as a glance at where a companion will be. The one who is looked at has none."""
    return [replace(glance_at(seen, cue.frames), along=cue.along)] if seen != looker else []


class CueAimer:
    """Aims cues for the characters of one plan, whose takes start on `frame`.

    `actors` has for each route the armature that gets its take, or None if a new copy does.
    """

    def __init__(self, frame: int, probe: Probe | None, actors: Sequence[bpy.types.Object | None] = ()) -> None:
        self.frame, self.probe, self.actors = frame, probe, actors
        self._aimed: dict[tuple[Character, int], list[BaseCue]] = {}  # by who takes which list of cues

    def cue_walkers(
        self,
        routes: Sequence[AnyRoute],
        characters: Sequence[Character],
        cues: Sequence[list[BaseCue]],
        alongs: Sequence[Array | None] = (),
    ) -> Work[list[CuedWalker[AnyRoute]]]:
        """A walker for each route. `alongs` has the cues' metres at each of its times, if those are not its own."""
        walkers = []
        for n, (route, character, own, along) in enumerate(zip_longest(routes, characters, cues, alongs)):
            if (character, id(own)) not in self._aimed:
                read = yield from character.interpret_prompts(own)
                self._aimed[character, id(own)] = [each for cue in read for each in self._aim(cue, n, character)]
            performer, aimed = (yield from character.performer()), self._aimed[character, id(own)]
            ground = partial(make_ground, probe=self.probe, scale=character.size)
            walkers.append(CuedWalker(route, performer, aimed, ground, self._aim_on_path, along))
            yield Progress("Placing the cues", n / len(routes))
        return walkers

    def _aim(self, cue: BaseCue, n: int, character: Character) -> list[BaseCue]:
        """The cue, aimed as far as that does not depend on the walker's way."""
        actor = self.actors[n] if self.actors else None
        if (seen := find_companion(cue, self.actors)) is not None:
            if isinstance(cue, Look):
                return look_at_companion(cue, seen, n)
            raise StridepathError(f"The {cue} is aimed at one of those who are to take it. Choose another target")
        if isinstance(cue, Sit | StopAndFace):
            return [cue]
        if actor:
            cue = keep_in_hand([cue], held_before(actor, self.frame), self.frame)[0]
        anywhere = make_path([(0, 0), (1, 0)])
        return [targets.aim_cue(cue, anywhere, self.frame, character.armature if isinstance(cue, Pose) else actor)]

    def _aim_on_path(self, cue: BaseCue, path: Path) -> BaseCue:
        return targets.aim_cue(cue, path, self.frame) if isinstance(cue, Sit | StopAndFace) else cue
