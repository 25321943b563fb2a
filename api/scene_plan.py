"""The one way from shots to takes. Curves, companies, crowds, agents and routes each make a ScenePlan."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeVar

import bpy
import numpy as np

from ..core.check.bumps import Torso, find_bumps
from ..core.check.evidence import Fault
from ..core.check.judge import Verdict
from ..core.check.seams import find_jumps
from ..core.errors import StridepathError
from ..core.pose.acting.carried import PlayedTake, time_carries_by_hands
from ..core.pose.result import Result
from ..core.request.shot import Shot
from ..core.work import Progress, Work, as_stage, ready
from ..scene import object_state
from ..scene.crowd import walkers
from ..scene.edits.splice import KeptKeys
from ..scene.keys import actions, takes
from ..scene.keys.keying import Keying
from ..scene.keys.takes import Take
from ..scene.object_state import ObjectState
from ..scene.rig.armature import create_mannequin
from ..scene.rig.worn import find_seen_meshes
from ..scene.scratch import exists
from ..scene.settings import TakeSettings
from .internal import kept_frames, polish
from .internal.character import Character, load_character
from .internal.commit import KeyedTake, PendingTake, add_time, commit_takes, key_take, prepare_takes
from .internal.joining import find_lead_in, note_jump_onward, open_with, read_lead_in
from .internal.retakes import FOLLOWS, Subject, find_last_go, find_take_before, is_take_of, rewind
from .internal.seated import record_seats, starts_on_another_seat
from .internal.solving import (
    Perform,
    PlannedTake,
    SolvedTake,
    TakeSolver,
    explain_refusals,
    find_ground,
    list_carried_things,
)
from .job import Job
from .library import Library

T = TypeVar("T")
Solve = Callable[[int], Work[SolvedTake]]


class Copier:
    """Gathers copies in a new collection, which joins the scene last. All that it creates is added to `made`."""

    def __init__(self, name: str, made: list[bpy.types.ID]) -> None:
        self.name, self.made = name, made
        self.collection: bpy.types.Collection | None = None
        self.originals: dict[Character, tuple[ObjectState, list[bpy.types.Object]]] = {}  # the pose and meshes

    def copy(self, character: Character, name: str) -> tuple[bpy.types.Object, bool]:
        """A new armature with its meshes, and whether one just like it has been made before."""
        if self.collection is None:
            self.collection = bpy.data.collections.new(self.name)
            self.made.append(self.collection)
        is_repeat = character in self.originals
        if not is_repeat:
            pose = object_state.read_state_before_take(character.present(), posed=True)
            pose = pose._replace(world=character.rig.place.matrix)
            self.originals[character] = pose, find_meshes(character, self.made)
        objects = walkers.copy_character(character.armature, *self.originals[character], name)
        self.made += objects
        for obj in objects:
            self.collection.objects.link(obj)
        return objects[0], is_repeat

    def link_to_scene(self) -> None:
        """Shows the copies, if there are any, and removes the mannequins that they were copied from."""
        if self.collection is not None:
            meshes = [mesh for _, own in self.originals.values() for mesh in own]
            bpy.data.batch_remove([mesh for mesh in meshes if exists(mesh) and not mesh.users])
            bpy.context.scene.collection.children.link(self.collection)


def find_meshes(character: Character, made: list[bpy.types.ID]) -> list[bpy.types.Object]:
    """The character's meshes, or a new mannequin, since a crowd of bare armatures would render as nothing."""
    if meshes := find_seen_meshes(character.present()):
        return meshes
    mannequin = create_mannequin(character.armature, character.rig)
    made += [mannequin, mannequin.data]
    return [mannequin]


@dataclass(frozen=True, eq=False)
class ScenePlan:
    """A shot for each of some characters. Any one can be solved alone, which is what lets a batch be shared out."""

    name: str  # of the actions, after each character's own, and of a collection for any copies
    takes: Sequence[PlannedTake]
    settings: TakeSettings = TakeSettings()
    notes: Sequence[str] = ()  # for every report
    follows: str = ""  # what an earlier take of the same shot is known by, if not by `name`
    curve: bpy.types.Object | None = None  # of a character alone, which lists its take under it
    record: Mapping[str, str] = field(default_factory=dict)  # further entries for each take's record
    others: Sequence[Torso] = ()  # who are animated already, and whom no take may pass through
    props_frame: int | None = None  # on which the takes find all that they move, if not as each is first taken

    @property
    def subject(self) -> Subject:
        return self.curve or self.follows or self.name

    def solve(self, n: int, perform: Perform | None = None) -> Work[SolvedTake]:
        """The motion of one take. It leads on from the character's take before, unless that cannot be done."""
        began, planned = time.perf_counter(), (yield from self.takes[n].place())
        joined = yield from self.join(planned)
        with explain_refusals(planned.notes):
            try:
                solved = yield from self.solver(joined).solve(perform)
            except StridepathError as error:
                if joined is planned:
                    raise
                solved = yield from self.solver(planned).solve(perform)
                note = f"The take begins with a cut, since it could not lead on from the one before. {error}"
                solved = solved._replace(result=solved.result.noting([note]))
        return solved._replace(result=add_time((yield from self._judge_seam(planned, solved.result)), began))

    def solver(self, planned: PlannedTake) -> TakeSolver:
        own = list_carried_things(planned.shot.cues)
        return TakeSolver(planned, self.settings, self.subject, [obj for obj in self._spared if obj not in own])

    def join(self, planned: PlannedTake) -> Work[PlannedTake]:
        """The planned take, opening with the end of the take before it. It is itself if there is none to go on from."""
        character, shot, first = planned.character, planned.shot, planned.frame_start
        if planned.copy_name or planned.after or shot.loop or shot.pushes or self.settings.output.travel == "none":
            return planned
        lead_in = yield from find_lead_in(character, first, shot.path, self.subject)
        if lead_in is None or lead_in.take.action == planned.replaces:
            return planned
        if starts_on_another_seat(shot.cues, lead_in.take):
            return planned
        joined = open_with(shot, lead_in, character)
        if joined.path is not shot.path:
            spared = [*self._spared, *list_carried_things(shot.cues)]
            joined = replace(joined, ground=find_ground(self.settings.ground, character, joined.path, first, spared))
        return replace(planned, shot=joined)

    def restore(self, n: int, result: Result, kept: KeptKeys | None) -> Work[SolvedTake]:
        """A take that was solved elsewhere and put away, which has lost its cues."""
        planned = yield from self.join((yield from self.takes[n].place()))
        character = planned.character
        opening = [(yield from kept_frames.read_kept(character, kept.action, kept.ranges[0][:2]))] if kept else []
        cues = self.solver(planned).prepare_shot(opening, kept.action if kept else None).cues
        if not kept:  # or else keying does this
            frames = planned.frame_start + np.arange(len(result.motion), dtype=np.int64)
            cues = time_carries_by_hands(
                PlayedTake(character.rig.body, result.motion, frames, result.distance, cues)
            ).cues
        return SolvedTake(planned.shot, replace(result, cues=cues), kept)

    def commit(self, solve: Solve | None = None) -> Work[list[Take]]:
        """A take on each character, or on none. `solve(n)` may give motion that was worked out elsewhere.

        The artist's own characters are all solved before any is keyed, so that their keys suit the scene as it then
        is. A copy is keyed as soon as it is solved, so that a crowd's motion is never all in memory.
        """
        solve, solved, torsos = solve or self.solve, {}, list(self.others)
        for n, planned in enumerate(self.takes):
            if not planned.copy_name:
                solved[n] = yield from self.as_step(n, solve(n))
        with actions.undone_on_failure() as made:
            copier, keyed, pending = Copier(self.name, made), {}, dict[int, PendingTake]()
            for n, planned in enumerate(self.takes):
                motion = solved.pop(n, None) or (yield from self.as_step(n, solve(n)))
                motion = motion._replace(result=_judge_among(torsos, planned, motion.result))
                keyed[n] = yield from self.as_step(n, self._key(planned, motion, copier, made))
                if planned.copy_name:
                    pending |= yield from self.as_step(n, self._prepare({n: keyed.pop(n)}, made))
            pending |= yield from self.as_step(len(self.takes) - 1, self._prepare(keyed, made))
            for character in {planned.character for planned in self.takes}:
                character.present()
            committed = commit_takes([pending[n] for n in sorted(pending)], self.curve)
            copier.link_to_scene()
        return committed

    def commit_solved(self, *solved: SolvedTake) -> Work[list[Take]]:
        return self.commit(lambda n: ready(solved[n]))

    def as_step(self, n: int, work: Work[T]) -> Work[T]:
        """Work on one of several takes, with its progress shown as that of the whole plan."""
        if len(self.takes) == 1 and not self.takes[0].copy_name:
            return (yield from work)
        planned = self.takes[n]
        stage = "Making walkers" if planned.copy_name else f"Walking {planned.character.present().name}"
        yield (progress := Progress(stage, n / len(self.takes)))
        return (yield from as_stage(work, *progress))

    @cached_property
    def _spared(self) -> list[bpy.types.Object]:
        """The plan's own characters and what they carry, which are in nobody's way."""
        own = [each for each in self.takes if not each.copy_name]
        return [obj for each in own for obj in (each.character.armature, *list_carried_things(each.shot.cues))]

    def _judge_seam(self, planned: PlannedTake, result: Result) -> Work[Result]:
        """The result with any jump from the take before. After a pause that may be a new shot, so it is only noted."""
        if planned.copy_name or planned.after or self.settings.output.travel == "none":
            return result
        first, body = planned.frame_start, planned.character.rig.body
        lead_in = yield from read_lead_in(planned.character, first, self.subject)
        if lead_in is None:
            return result
        jumps = list(find_jumps(body, lead_in.kept.motion, result.motion, first, planned.shot.clock.fps))
        is_paused = lead_in.take.frame_end < first - 1
        return result.noting([str(jump) for jump in jumps]) if is_paused else _add_faults(result, jumps)

    def _find_last_go(self, planned: PlannedTake, frame_end: int) -> Take | None:
        """The take that this one stands in for. One that nothing leads up to, on later frames, is another shot."""
        armature, first = planned.character.armature, planned.frame_start
        take = None if planned.copy_name or planned.after else find_last_go(armature, first, self.subject)
        return (
            take if take and (take.frame_start < frame_end or find_take_before(armature, first, self.subject)) else None
        )

    def _find_polished(self, planned: PlannedTake, last_go: Take | None) -> bpy.types.Action | None:
        """The action whose hand edits the take gets. A curve's follow it to any other frames."""
        if planned.polished or planned.copy_name or not self.settings.polish:
            return planned.polished
        take = last_go or takes.playing_take(planned.character.armature)
        if take is None:
            return None
        is_again = is_take_of(take, self.subject) and (self.curve or last_go or take.frame_end > planned.frame_start)
        return take.action if is_again or take.action == planned.replaces else None

    def _key(
        self, planned: PlannedTake, solved: SolvedTake, copier: Copier, made: list[bpy.types.ID]
    ) -> Work[KeyedTake]:
        planned = yield from planned.place()
        character, first, (shot, result, kept) = planned.character, planned.frame_start, solved
        locked = None if planned.after else kept
        if locked:
            result = kept_frames.restore_distances(result, first, locked, shot.path, character.size)
        last_go = self._find_last_go(planned, first + len(result.motion) - 1)
        polished = self._find_polished(planned, last_go)
        replaces = planned.replaces or (last_go.action if last_go and last_go.frame_start != first else None)
        heritage = yield from polish.find_heritage(character, shot, result, polished, locked)
        notes = [*self.notes, *planned.notes]
        if not (self.curve or planned.copy_name):
            notes += yield from polish.note_edits_left(character, shot, result, heritage.carried, replaces)
        if not planned.copy_name and self.settings.output.travel != "none":
            replaced = replaces, polished, last_go and last_go.action
            notes += yield from note_jump_onward(character, result.motion, first, replaced)
        armature, proven = (
            copier.copy(character, planned.copy_name) if planned.copy_name else (character.present(), False)
        )
        is_walker = bool(planned.copy_name or (planned.replaces and walkers.is_hidden_by(planned.replaces, armature)))
        driven, output = character.find_keyed_joints(result, kept, first), self.settings.output
        job = Keying(armature, character.rig, driven, result.noting(notes), first, output, kept, replaces)
        job = replace(
            job,
            is_walker=is_walker,
            proven=proven,
            heritage=heritage,
            props_frame=self.props_frame,
            rewound=first - rewind(armature, first, self.subject),
        )
        name = armature.name if is_walker else f"{armature.name} {self.name}"
        return (yield from key_take(job, name, character.library.labels, made))

    def _prepare(self, keyed: Mapping[int, KeyedTake], made: list[bpy.types.ID]) -> Work[dict[int, PendingTake]]:
        """Keys the things of these takes together, and adds to their records. Takes go by their numbers in the plan."""
        pending = dict(zip(keyed, (yield from prepare_takes(list(keyed.values()), made)), strict=True))
        for n, (take, *_) in pending.items():
            planned, kept, record = self.takes[n], keyed[n].job.kept, take.record
            record.update(dict(self.record))
            record_seats(take, planned.shot.cues, kept.action if kept and planned.after else None)
            if not self.curve:
                record[FOLLOWS] = self.subject
            if kept and (opening := kept.ranges[0].last if planned.after else kept_frames.read_opening(kept.action)):
                record[kept_frames.OPENING] = opening + kept.ranges[0].shift
            if planned.walk:
                walkers.store_walk(take.action, planned.walk)
        return pending


def _judge_among(torsos: list[Torso], planned: PlannedTake, result: Result) -> Result:
    """The result with a fault for each of these characters that it passes through. It is then added to them."""
    name = planned.copy_name or planned.character.present().name
    own = Torso.of(name, planned.frame_start, planned.character.rig.body, result.motion)
    bumps = list(find_bumps(own, torsos))
    torsos.append(own)
    return _add_faults(result, bumps)


def _add_faults(result: Result, faults: list[Fault]) -> Result:
    report = result.report
    return (
        result.with_verdict(Verdict(report.foot_slide_cm_s / 100, sorted(report.faults + faults))) if faults else result
    )


@Job
def perform_shots(
    library: Library, shots: Iterable[tuple[bpy.types.Object, Shot]], name: str, settings: TakeSettings = TakeSettings()
) -> Work[list[Take]]:
    """A take on each armature from its shot. This is all that a new planner needs of Blender."""
    planned = []
    for n, (armature, shot) in enumerate(shots):
        character = yield from load_character(library, armature, settings.output, afresh=n == 0, paths=[shot.path])
        planned.append(PlannedTake(character, shot))
    return (yield from ScenePlan(name, planned, settings).commit())
