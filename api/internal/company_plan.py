"""A company's plan: a part for each character, and the takes that are made from them."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...core.engines.registry import engine_named
from ...core.planners.company.members import Part
from ...core.pose.acting.carried import Played, timed_by_hands
from ...core.pose.result import Result
from ...core.work import Work, as_stage
from ...scene.keys import actions, handover, keying, takes
from ...scene.keys.keying import Keying
from ...scene.keys.takes import Take
from ...scene.props import carry_strips, carrying
from ...scene.store import stored
from .character import Character
from .polish import displaced_note, walked_heritage
from .walkers import Staging, Walked, timed

FOLLOWS = "follows"  # in a take's record


@dataclass(frozen=True, eq=False)
class CompanyPlan:
    """Any one character can be solved alone, which is what lets a batch be shared out."""

    characters: Sequence[Character]
    parts: Sequence[Part]  # one for each
    staging: Staging
    follows: str  # the name of the curve or the leader, by which an earlier take of the same shot is known
    notes: Sequence[str] = ()
    polish: bool = True  # whether such a take's hand edits are carried over

    def solve(self, n: int) -> Work[Walked]:
        performer = yield from self.characters[n].performer(engine_named(self.staging.engine), self.staging.tuning)
        began = time.perf_counter()
        result, first = yield from self.parts[n].performed(performer)
        return timed(result, began), first

    def staged(self, name: str, walked: Callable[[int], Work[Walked]] | None = None) -> Work[list[Take]]:
        """A take on each character, or on none. `walked(n)` may give motion that was worked out elsewhere."""
        jobs = []
        for n, character in enumerate(self.characters):
            stage = f"Walking {character.present().name}"
            result, first = yield from as_stage((walked or self.solve)(n), stage, n / len(self.parts))
            result = (result if result.cues else self._with_cues(n, result, first)).noting(self.notes)
            driven = character.keyed_joints(result)
            job = Keying(character.present(), character.rig, driven, result, first, self.staging.output)
            jobs.append((yield from self._with_hand_edits(job, character)))
        with actions.undone_on_failure() as made:
            plans, carries = [], []
            for job in jobs:
                plans.append((yield from keying.prepared(job, f"{job.armature.name} {name}", made)))
                carries.append((yield from carrying.carry_actions(job, plans[-1].action, made)))
            for character in self.characters:
                character.present()
            found = [
                takes.commit(replace(job, result=job.result.noting(carried.notes)), plan, character.library.labels)
                for job, plan, carried, character in zip(jobs, plans, carries, self.characters, strict=True)
            ]
        for take, carried in zip(found, carries, strict=True):
            take.record[FOLLOWS] = self.follows
            carry_strips.attach(take.action, carried.actions)
            stored.list_take(take.armature, take.action, None)
        return found

    def _with_cues(self, n: int, result: Result, first: int) -> Result:
        """Motion that was worked out elsewhere comes without them."""
        frames = first + np.arange(len(result.motion), dtype=np.int64)
        played = Played(self.characters[n].rig.body, result.motion, frames, result.distance, self.parts[n].cues)
        return replace(result, cues=timed_by_hands(played).cues)

    def _with_hand_edits(self, job: Keying, character: Character) -> Work[Keying]:
        """Those of the character's last take of this shot. If it displaces any others, its report says so."""
        playing = takes.playing_take(job.armature)
        if self.polish and playing and playing.record.get(FOLLOWS) == self.follows:
            return replace(job, heritage=(yield from walked_heritage(character, job.result, playing.action)))
        displaced = handover.displaced_take(job.armature, int(job.frames[0]), int(job.frames[-1]))
        heritage = yield from walked_heritage(character, job.result, displaced)
        if (left := heritage.carried) and (left.edits or left.added or left.notes):
            job = replace(job, result=job.result.noting([displaced_note(left.action, job.armature)]))
        return replace(job, heritage=heritage._replace(carried=None))
