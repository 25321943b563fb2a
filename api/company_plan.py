"""A company's plan: a part for each character, and the takes that are made from them."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from ..core.engines.registry import engine_named
from ..core.perform.members import Part
from ..core.work import Work, as_stage
from ..scene import actions, carrying, keying, props, stored, takes
from ..scene.keying import Keying
from ..scene.takes import Take
from .character import Character
from .walkers import Staging, Walked, timed


@dataclass(frozen=True, eq=False)
class CompanyPlan:
    """Any one character can be solved alone, which is what lets a batch be shared out."""

    characters: Sequence[Character]
    parts: Sequence[Part]  # one for each
    staging: Staging
    notes: Sequence[str] = ()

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
            result = replace(result, cues=self.parts[n].cues).noting(self.notes)
            driven = character.keyed_joints(result)
            jobs.append(Keying(character.present(), character.rig, driven, result, first, self.staging.output))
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
            props.attach(take.action, carried.actions)
            stored.list_take(take.armature, take.action, None)
        return found
