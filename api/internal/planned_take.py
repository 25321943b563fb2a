"""One character's part in a scene plan, before and after it is solved."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import bpy

from ...core.errors import StridepathError
from ...core.pose.result import Result
from ...core.request.shot import Shot
from ...core.take.performer import Performer
from ...core.work import Work
from ...scene.crowd.walkers import Walk
from ...scene.edits.splice import KeptKeys
from .character import Character


@dataclass(frozen=True, eq=False)
class PlannedTake:
    """A character and its shot. The shot needs no kept frames, and its cues need not be aimed: the plan does both."""

    character: Character
    shot: Shot
    notes: Sequence[str] = ()  # for its report, and for any refusal of it
    solver: Callable[[Performer, Shot], Work[Result]] | None = None  # in place of the usual, to wrap `solve`
    copy_name: str = ""  # if a new copy of the character is to get the take
    walk: Walk | None = None  # stored with the take, so that it can be made again alone
    after: bpy.types.Action | None = None  # that the take opens with, whole
    polished: bpy.types.Action | None = None  # whose hand edits it gets, in place of its last take of this plan
    replaces: bpy.types.Action | None = None  # that it stands in for, wherever that plays

    @property
    def frame_start(self) -> int:
        return self.shot.clock.frame_start

    def place(self) -> Work[Self]:
        """The same, with the character as the scene has it when the take starts."""
        if self.copy_name:
            return self
        return replace(self, character=(yield from self.character.at(self.frame_start)))


class SolvedTake(NamedTuple):
    """Finished motion that is not yet in the scene."""

    shot: Shot  # the planned one, with its path led from any take before it
    result: Result
    kept: KeptKeys | None = None


@contextmanager
def explain_refusals(notes: Sequence[str]) -> Iterator[None]:
    """Puts a planner's notes before any refusal, since they may be its cause."""
    try:
        yield
    except StridepathError as error:
        if not notes:
            raise
        raise StridepathError(". ".join([*notes, str(error)])) from None
