"""Live Update: sketches a take while its curve is edited, and keys it when the hand lets go."""

import time
from collections import OrderedDict
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import bpy
import numpy as np

from ..api.inspect import list_limb_bones
from ..api.internal.character import Character
from ..api.internal.kept_frames import read_kept
from ..api.internal.solving import SolvedTake, TakeSolver
from ..api.scene_plan import ScenePlan
from ..api.takes import Request
from ..core.arrays import norm
from ..core.pose.result import Result
from ..core.request.cues import BaseCue, PlacedCue
from ..core.request.shot import Effort, Kept, Shot
from ..core.request.spans import SpanCue
from ..core.take.clearing import keep_clear
from ..core.take.solve import solve
from ..core.work import Progress, Work
from ..scene.edits import fingerprints
from ..scene.edits.splice import KeptKeys, Range
from ..scene.keys import actions, layers, takes
from ..scene.keys.takes import Take
from ..scene.props.kept_carries import aim_where_left
from ..scene.store import stored
from .choices import move_lock_rows
from .running import WAITING
from .state import TakeSketch, redraw, showing

REST = 0.2  # seconds of stillness after which a draft is refined
REMEMBERED = 32  # takes, so that undoing an edit brings back the very keys it had
GHOST_SECONDS = 1.2
# Metres, for a body of adult size.
LEAD = 3.0  # before an edit, in which the character may prepare for it
COMPARED_EVERY = 0.1
MOVED = 0.01
SAME_POSE = 1e-4


class Signature(NamedTuple):
    """Values that compare equal while what they stand for stays the same."""

    settings: str
    path: bytes
    cues: str


UNKNOWN = Signature("unknown", b"", "")  # of a take that was made for the scene as it no longer is


class _SeenTake(NamedTuple):
    """A take as it was seen in the scene, and what it answers."""

    signature: Signature
    shot: Shot
    frames: Kept
    stamp: int
    digest: str | None  # of the request that it was made for
    is_own: bool  # made here and untouched, so that the next take replaces it


@dataclass
class LiveUpdate:
    keyed: _SeenTake | None = None
    seen: OrderedDict[int, _SeenTake] = field(default_factory=OrderedDict)  # by stamp, since an undo may bring any back
    answers: OrderedDict[Signature, Result | str] = field(default_factory=OrderedDict)  # a name is an action's
    pushed: set[Signature] = field(default_factory=set)  # those whose answers have an undo step of their own
    travelled: str = ""  # "undo" or "redo", if that is what last changed the scene

    def update(self, request: Request, character: Character, signature: Signature) -> Work[None]:
        settings = request.settings
        request = replace(request, settings=replace(settings, output=replace(settings.output, nla=False)))
        plan, take = request.plan(character), _find_take_along(request, character)
        joined = yield from plan.join(plan.takes[0])
        solver = plan.solver(joined)
        shot = replace(solver.prepare_shot(), kept=None)
        if take:
            yield from self._recognise(request, character, take, signature, shot)
        travelled, self.travelled = self.travelled, ""
        if self.keyed and self.keyed.signature == signature:
            showing.sketch = None
            return
        if travelled and signature in self.pushed and not _is_editing():  # an edit and its answer are one step
            bpy.app.timers.register(partial(_travel_on, travelled))
            return
        answer: SolvedTake | str
        remembered, sketch = self.answers.get(signature), partial(_sketch, solver)
        if isinstance(remembered, str) and remembered in bpy.data.actions:
            answer = remembered
        else:
            kept = None
            is_edit = self.keyed and self.keyed.signature.settings == signature.settings
            if self.keyed and take and is_edit and not (shot.loop or settings.lock):
                kept = _find_unchanged_frames(self.keyed, shot, take, character.size)
            if isinstance(remembered, Result) and not settings.lock:
                kept, answer = _trim_to_answer(kept, remembered, character.size), SolvedTake(joined.shot, remembered)
            elif kept and take:
                cues = aim_where_left(shot.cues, take.action, [kept])
                answer = SolvedTake(joined.shot, (yield from sketch(replace(shot, cues=cues, kept=kept))))
            else:
                answer = yield from plan.solve(0, sketch)
            if kept and take:
                answer = answer._replace(kept=KeptKeys(take.action, (Range(kept.frame_start, kept.frame_end),)))
        while is_dragging():
            yield Progress("Live Update", WAITING)
        if take and not self._is_as_seen(request, character):  # it was edited while this one was being solved
            yield from self.update(request, character, signature)
            return
        if isinstance(answer, SolvedTake):
            yield from self._key(request, plan, answer, shot, signature)
        else:
            self._bring_back(request, character, bpy.data.actions[answer])
        showing.sketch = None
        # An undo frees any action that is newer than the last step, even while the character points to it. In Edit
        # Mode it touches only the curve, and the keys follow that back.
        if not bpy.app.background and not _is_editing():
            bpy.ops.ed.undo_push(message="Live Update")
            self.pushed.add(signature)

    def _recognise(
        self, request: Request, character: Character, take: Take, signature: Signature, shot: Shot
    ) -> Work[None]:
        """Notes what the playing take answers. One that was made elsewhere or edited since is the artist's."""
        stamp, digest, last = _stamp(take), take.record.get("digest"), self.keyed
        if last and last.signature == signature and not self.travelled:  # any other take was the artist's choice
            return
        is_current = digest == request.digest() and (last is None or take.record["seed"] == str(request.settings.seed))
        if stamp in self.seen and (last or not is_current):
            self.keyed = self.seen[stamp]
            return
        is_own = stamp in self.seen and self.seen[stamp].is_own
        if not is_current:
            signature, shot = (last.signature, last.shot) if last and last.digest == digest else (UNKNOWN, shot)
        frames = yield from read_kept(character, take.action, (take.frame_start, take.frame_end))
        if stamp not in self.seen:
            self.answers.clear()  # they lack its edits
        if not is_own:
            self.answers[signature] = take.action.name
        self._note(_SeenTake(signature, shot, frames, stamp, digest, is_own))

    def _note(self, keyed: _SeenTake) -> None:
        self.keyed = self.seen[keyed.stamp] = keyed
        for remembered in (self.seen, self.answers):
            if len(remembered) > REMEMBERED:
                remembered.popitem(last=False)

    def _is_as_seen(self, request: Request, character: Character) -> bool:
        take = _find_take_along(request, character)
        return bool(take and self.keyed and self.keyed.stamp == _stamp(take))

    def _is_own(self, take: Take) -> bool:
        seen = self.seen.get(_stamp(take))
        return seen is not None and seen.is_own

    def _key(
        self, request: Request, plan: ScenePlan, solved: SolvedTake, shot: Shot, signature: Signature
    ) -> Work[None]:
        (planned,) = plan.takes
        earlier = _find_take_along(request, planned.character)
        own = earlier.action if earlier and self._is_own(earlier) else None
        before = fingerprints.content(own, planned.character.armature) if own else None
        (take,) = yield from replace(plan, takes=[replace(planned, replaces=own)]).commit_solved(solved)
        if own and fingerprints.content(own, take.armature) == before:  # the artist works on while it is keyed
            stored.unlist_take(take.armature, own)
        if request.settings.lock:
            move_lock_rows(bpy.context.scene, take)
        else:
            self.answers[signature] = solved.result
        frames = Kept(solved.result.motion, take.frame_start, (0, 0))
        self._note(_SeenTake(signature, shot, frames, _stamp(take), plan.record["digest"], is_own=True))

    def _bring_back(self, request: Request, character: Character, action: bpy.types.Action) -> None:
        """Plays the artist's own take again, in place of one that was made here."""
        armature, earlier = character.present(), _find_take_along(request, character)
        if earlier and earlier.action != action and self._is_own(earlier):
            stored.unlist_take(armature, earlier.action)
        if action not in layers.playing_actions(armature):
            actions.assign(armature, action)
        self.keyed = None


def _stamp(take: Take) -> int:
    return fingerprints.stamp(take.action, take.armature)


def _is_editing() -> bool:
    return bool(bpy.context.mode.startswith("EDIT"))


def _travel_on(direction: str) -> None:
    window, step = bpy.context.window_manager.windows[0], getattr(bpy.ops.ed, direction)
    with bpy.context.temp_override(window=window):
        if step.poll():
            step()


def _find_take_along(request: Request, character: Character) -> Take | None:
    """The take that the character plays, if it was made for the request's curve."""
    take = takes.playing_take(character.armature)
    return take if take and stored.curve_of_take(character.armature, take.action) == request.curve else None


def is_dragging() -> bool:
    windows = bpy.context.window_manager.windows
    running = (operator.bl_idname for window in windows for operator in window.modal_operators)
    return any(name.startswith(("TRANSFORM_OT", "STRIDEPATH_OT_slide_cue")) for name in running)


def _sketch(solver: TakeSolver, shot: Shot) -> Work[Result]:
    """Shows a draft at once, and the take itself when the hand rests."""
    began, character = time.perf_counter(), solver.planned.character
    drafter = yield from character.performer()
    draft, _ = yield from keep_clear(character.retargeter.target, replace(shot, effort=Effort.DRAFT))
    _show(character, (yield from solve(drafter, draft)))
    while is_dragging() and time.perf_counter() < began + REST:
        yield Progress("Live Update", WAITING)
    result = yield from solver.perform(shot)
    _show(character, result)
    return result


def _show(character: Character, result: Result) -> None:
    bones = list_limb_bones(character.rig.body)
    bones = bones[np.isin(bones[:, 0], np.flatnonzero(character.retargeter.driven))]
    poses = result.motion.positions[:: round(GHOST_SECONDS * bpy.context.scene.render.fps)]
    showing.sketch = TakeSketch(takes.footprints(character.rig, result), poses[:, bones].reshape(-1, 2, 3))
    showing.problem = ""
    redraw()


def _find_unchanged_frames(keyed: _SeenTake, shot: Shot, take: Take, size: float) -> Kept | None:
    """The frames of the present take that come well before the first thing that has changed."""
    old = keyed.shot
    along = np.arange(0, min(old.path.length, shot.path.length), COMPARED_EVERY * size)
    moved = along[norm(old.path.at(along) - shot.path.at(along)) > MOVED * size]
    changed = set(map(_round_place, old.cues)) ^ set(map(_round_place, shot.cues))
    places = [_find_beginning(cue) for cue in changed]
    distance = np.array(take.record["distance"])
    count = int(np.searchsorted(distance, min([*moved[:1], *places, along[-1]]) - LEAD * size))
    count = min(count, len(keyed.frames.motion))
    if count <= shot.clock.fps or keyed.frames.frame_start != shot.clock.frame_start:
        return None
    return Kept(keyed.frames.motion[:count], take.frame_start, (0, distance[count - 1]))


def _find_beginning(cue: BaseCue) -> float:
    """Metres along the curve before which it has no say."""
    if isinstance(cue, PlacedCue):
        return cue.at
    return cue.along[0] if isinstance(cue, SpanCue) and cue.along else 0


def _trim_to_answer(kept: Kept | None, answer: Result, size: float) -> Kept | None:
    """The kept frames, cut to those that a remembered answer begins with."""
    if kept is None:
        return None
    count = min(len(kept.motion), len(answer.motion))
    apart = norm(kept.motion.positions[:count] - answer.motion.positions[:count]).max(axis=1)
    count = min([count, *np.flatnonzero(apart > SAME_POSE * size)[:1]])
    return replace(kept, motion=kept.motion[:count]) if count > 1 else None


def _round_place(cue: BaseCue) -> BaseCue:
    return replace(cue, at=round(cue.at, 2)) if isinstance(cue, PlacedCue) else cue
