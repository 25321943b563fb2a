"""One take of a scene plan, and how it is solved: around its locked frames, with what it holds, among what moves."""

import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import bpy
import numpy as np

from ...core.arrays import wrap
from ...core.check.seams import find_jumps
from ...core.engines.learned import LearnedEngine
from ...core.engines.registry import find_engine
from ...core.errors import StridepathError
from ...core.generate.prompts import Prompting
from ...core.generate.wording import spell_out
from ...core.path.ground import Ground
from ...core.path.path import Path, check_length
from ...core.pose.result import Result
from ...core.request.acting import Carry
from ...core.request.cues import BaseCue, StopAndFace
from ...core.request.doors import DoorCue
from ...core.request.poses import Pose
from ...core.request.seats import Sit
from ...core.request.shot import Kept, Shot
from ...core.take.clearing import keep_clear
from ...core.take.duration import check_shot_length
from ...core.take.movers import solve_among_movers
from ...core.take.performer import Performer
from ...core.take.room import choose_build
from ...core.take.scheduled_locks import schedule_locks
from ...core.take.solve import solve
from ...core.work import Work, run
from ...scene.crowd.walkers import Walk
from ...scene.edits.splice import KeptKeys
from ...scene.props.carry_strips import has_own_motion, moves_by_itself
from ...scene.props.kept_carries import (
    aim_as_on,
    aim_where_left,
    continue_carries,
    held_before,
    keep_in_hand,
    pick_up_at_start,
)
from ...scene.sets import doors, seats, targets
from ...scene.sets.ground import Meshes, make_ground, make_set_ground, read_obstacles
from ...scene.settings import TakeSettings
from . import kept_frames
from .character import Character
from .joining import lead_onto
from .retakes import Subject, rewind
from .seated import stay_seated

AIMED = np.radians(3)  # how nearly a cue must face a moving thing, or the take is solved again
AIMINGS = 3  # times at most, since another turn takes another time
SEAT_MOVED = 0.01  # metres, beyond which an adult's seat is measured again
AT_CUE = 0.1  # metres from a cue within which an adult stands at it

Perform = Callable[[Shot], Work[Result]]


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


def find_ground(
    meshes: Meshes | None,
    character: Character,
    path: Path,
    frame: int,
    spared: Sequence[bpy.types.Object],
    kept: bpy.types.Action | None = None,
    last: int = 0,
) -> Ground:
    """The ground under a path, with its set less what the character wears and the `spared` objects.

    The take starts on `frame`, and opens with the action `kept` up to frame `last`.
    """
    if meshes is None:
        return make_ground(path, None, character.size)
    scenery = run(read_obstacles(meshes, character.armature, frame, kept, last))
    own = {obj.name for thing in spared for obj in (thing, *thing.children_recursive)}
    return make_set_ground(scenery.without(own), path, character.size)


def list_carried_things(cues: Sequence[BaseCue]) -> list[bpy.types.Object]:
    return [cue.target for cue in cues if isinstance(cue, Carry) and isinstance(cue.target, bpy.types.Object)]


@dataclass(frozen=True, eq=False)
class TakeSolver:
    planned: PlannedTake  # whose shot's only kept frames are those of a take before it
    settings: TakeSettings
    subject: Subject
    spared: Sequence[bpy.types.Object] = ()  # the plan's characters, and the things that the others carry

    def solve(self, perform: Perform | None = None) -> Work[SolvedTake]:
        """Reads the frames to keep, and has `perform` solve the shot around them.

        If new motion cannot join a take's locked ranges, more of it is locked, since the take itself is an answer.
        """
        planned, character, shot = self.planned, self.planned.character, self.planned.shot
        ranges = [] if planned.copy_name else self.settings.locked_ranges
        action = kept_frames.find_action_to_keep(character.present(), ranges, self.subject, planned.after)
        if not (action and ranges):
            whole = [(yield from kept_frames.read_kept(character, action, None))] if action else []
            return (yield from self._solve_around(whole, action, perform or self.perform))
        refusals = []
        for locked in kept_frames.list_ways_to_lock(character, action, ranges, shot):
            locks = yield from kept_frames.read_locks(character, action, locked, shot.path, shot.cues)
            try:
                return (yield from self._solve_around(locks, action, perform or self.perform))
            except StridepathError as refusal:
                refusals.append(refusal)
        raise refusals[0]

    def _solve_around(self, kept: list[Kept], action: bpy.types.Action | None, perform: Perform) -> Work[SolvedTake]:
        shot, first = self.prepare_shot(kept, action), self.planned.frame_start
        result = yield from perform(shot)
        if shot.frame_start < first:  # the lead-in stays a part of the take before
            result = result.trim(slice(first - shot.frame_start, None), shot.clock.fps)
        if not action:
            return SolvedTake(self.planned.shot, result)
        keys = kept_frames.make_kept_keys(action, kept, result, first)
        return SolvedTake(self.planned.shot, result.noting(kept_frames.note_moved_ranges(keys)), keys)

    def prepare_shot(self, locks: Sequence[Kept] = (), action: bpy.types.Action | None = None) -> Shot:
        """The planned shot with these frames of the action kept, its cues aimed, and what is held kept in hand."""
        planned, character, shot = self.planned, self.planned.character, self.planned.shot
        path, ground, first = shot.path, shot.ground, planned.frame_start
        shift = kept_frames.measure_shift(action, character.armature, first)
        moved = kept_frames.move_locks(locks, shift, shot.cues)
        kept = locks[0] if locks and moved[0].frame_start == first else None
        if (
            kept
            and shot.kept
            and any(find_jumps(character.rig.body, shot.kept.motion, kept.motion, first, shot.clock.fps))
        ):
            kept, moved[0] = None, replace(moved[0], floats=True)  # the take before now ends otherwise
        opening = (kept.frame_end if planned.after else kept_frames.read_opening(action)) if kept and action else None
        if kept and action and opening is not None:
            earlier = kept.motion[: opening - kept.frame_start + 1]
            shot = replace(shot, cues=stay_seated(shot.cues, action, opening, earlier, character))
        cues = self._prepare_cues(shot.cues, locks, action, kept, opening)
        if kept and opening is not None:
            path, cues = lead_onto(shot, cues, kept.motion[: opening - kept.frame_start + 1], character)
            check_length(path, character.size)
        if path is not shot.path or (kept and ground.scenery):
            spared, last = [*self.spared, *list_carried_things(cues)], kept.frame_end if kept else 0
            ground = find_ground(self.settings.ground, character, path, first, spared, action, last)
        shot = replace(shot, path=path, ground=ground, cues=cues, kept=moved.pop(0) if kept else shot.kept, locks=moved)
        if shot.schedule:
            return schedule_locks(character.rig.body, shot)
        before = len(kept.motion) / shot.clock.fps if kept and planned.after else 0
        check_shot_length(character.library, character.retargeter.ratio, shot, before)
        return shot

    def _prepare_cues(
        self,
        asked: Sequence[BaseCue],
        locks: Sequence[Kept],
        action: bpy.types.Action | None,
        kept: Kept | None,
        opening: int | None,
    ) -> list[BaseCue]:
        """The take begins with the `kept` frames. Those up to `opening` are of a take that it carries on from."""
        planned, armature, first = self.planned, self.planned.character.armature, self.planned.frame_start
        cues, found = list(asked), rewind(armature, first, self.subject)
        if opening is None and not planned.copy_name:
            held = {thing: grip for thing, grip in held_before(armature, found).items() if thing not in self.spared}
            cues = keep_in_hand(cues, held, first)
        if kept and action:
            cues = continue_carries(cues, action, kept.frame_end, opening, first - kept.frame_start)
        earlier = None if opening is None else action
        for n, cue in enumerate(cues):
            performer = armature if isinstance(cue, Pose) or not planned.copy_name else None
            if isinstance(cue, Sit) and not targets.is_aimed(cue):
                frame = seats.guess_frame(cue, first) if opening is None else opening
                cues[n] = seats.measure_seat(cue, planned.shot.path.at(cue.at), frame, found, performer, earlier)
            elif isinstance(cue, DoorCue) and not targets.is_aimed(cue):
                frame = seats.guess_arrival(cue.at, first) if opening is None else opening
                cues[n] = doors.aim_at_door(cue, frame, found, performer, earlier)
            elif not targets.is_aimed(cue):
                cues[n] = targets.aim_cue(
                    cue, planned.shot.path, found if isinstance(cue, Carry) else first, performer, earlier
                )
        own = None if planned.copy_name else armature
        cues = [pick_up_at_start(cue, planned.shot, own, first) if isinstance(cue, Carry) else cue for cue in cues]
        if planned.after or not action:
            return cues
        if kept and earlier:
            return aim_where_left(aim_as_on(cues, kept.frame_end), earlier, locks[1:])
        return aim_where_left(cues, action, locks)

    def perform(self, shot: Shot) -> Work[Result]:
        """The checked motion of a prepared shot. What can be refused is refused before any engine is trained."""
        character, engine = self.planned.character, find_engine(self.settings.engine)
        cues = yield from character.interpret_prompts(shot.cues)
        shot = spell_out(character.library, character.retargeter.ratio, replace(shot, cues=cues))
        Prompting.of(character.library, shot.cues).check()
        solver = self.planned.solver or (solve if shot.schedule else None)
        if solver is None and isinstance(engine, LearnedEngine):
            yield from keep_clear(character.retargeter.target, shot)
        performer = yield from character.performer(engine.name, self.settings.tuning, self.settings.liveliness)
        return (yield from (solver or self._solve_in_set)(performer, shot))

    def _solve_in_set(self, performer: Performer, shot: Shot) -> Work[Result]:
        """Steers round the set. Where a cue faces or sits on something that moves, only solving shows when that is."""
        character = self.planned.character
        worn = character.read_worn_skin() if shot.ground.scenery else None
        build, notes = yield from choose_build(performer, shot, worn)
        for _ in range(AIMINGS):
            result = yield from solve_among_movers(performer, shot, build)
            cues = [_aim_in_time(cue, shot, result, character.size, character.armature) for cue in shot.cues]
            if all(map(operator.is_, cues, shot.cues)):
                break
            shot = replace(shot, cues=cues)
        return result.noting(notes)


def _aim_in_time(cue: BaseCue, shot: Shot, result: Result, size: float, sitter: bpy.types.Object) -> BaseCue:
    """The cue, aimed at where its target is halfway through its stand, if that makes a difference."""
    if isinstance(cue, Sit) and isinstance(cue.seat, bpy.types.Object) and moves_by_itself(cue.seat):
        frame = shot.clock.frame_start if cue.starts_seated else _find_middle_frame(cue.at, shot, result, size)
        measured = seats.measure_seat(cue, shot.path.at(cue.at), frame, shot.clock.frame_start, sitter, None)
        assert measured.faces is not None and cue.faces is not None
        return measured if np.abs(measured.faces - cue.faces).max() > SEAT_MOVED * size else cue
    if isinstance(cue, DoorCue) and cue.leaf and has_own_motion(doors.require_door(cue)):
        frame = _find_middle_frame(cue.at, shot, result, size)
        found = doors.aim_at_door(cue, frame, shot.clock.frame_start, sitter, None)
        assert found.leaf
        return found if np.abs(found.leaf.faces - cue.leaf.faces).max() > SEAT_MOVED * size else cue
    target = targets.target_of(cue)
    if not (isinstance(cue, StopAndFace) and target and targets.may_move(target)):
        return cue
    aimed = targets.aim_cue(cue, shot.path, _find_middle_frame(cue.at, shot, result, size))
    assert isinstance(aimed, StopAndFace)
    return aimed if abs(wrap(aimed.facing - cue.facing)) > AIMED else cue


def _find_middle_frame(at: float, shot: Shot, result: Result, size: float) -> int:
    """The scene frame halfway through the stand at so many metres along the path."""
    apart = np.abs(result.distance - at)
    return shot.frame_start + int(np.median(np.flatnonzero(apart <= apart.min() + AT_CUE * size)))
