"""Live Update: sketches a take while its curve is edited, and keys it when the hand lets go."""

import time
from collections import OrderedDict
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import bpy
import numpy as np

from ..api.character import Character
from ..api.kept import kept_of
from ..api.request import Request, Solved
from ..core.arrays import norm
from ..core.engines.registry import FOR_CURVES, engine_named
from ..core.finish.result import Result
from ..core.path.path import Path
from ..core.perform.shot import solve
from ..core.request.cues import BaseCue, PlacedCue
from ..core.request.shot import Effort, Kept, Shot
from ..core.work import Progress, Work
from ..scene import actions, layers, stored, takes
from ..scene.takes import Take
from .running import WAITING
from .state import Sketch, redraw, showing

REST = 0.2  # seconds of stillness after which a draft is refined
REMEMBERED = 32  # takes, so that undoing an edit brings back the very keys it had
GHOST_SECONDS = 1.2
# Metres, for a body of adult size.
LEAD = 3.0  # before an edit, in which the character may prepare for it
COMPARED_EVERY = 0.1
MOVED = 0.01


class Signature(NamedTuple):
    """Values that compare equal while what they stand for stays the same."""

    settings: str
    path: bytes
    cues: str


class _Keyed(NamedTuple):
    """The take that is in the scene, and what it answers."""

    signature: Signature
    shot: Shot
    frames: Kept


@dataclass
class LiveUpdate:
    keyed: _Keyed | None = None
    own_action: str = ""  # the last take that it made, which the next one replaces
    answers: OrderedDict[Signature, Result | str] = field(default_factory=OrderedDict)  # a name is an action's

    def update(self, request: Request, character: Character, path: Path, signature: Signature) -> Work[None]:
        request = replace(request, output=replace(request.output, nla=False))
        shot, take = request.shot(character, path, request.frame_start), takes.playing_take(character.armature)
        if self.keyed is None and take and stored.curve_of_take(character.armature, take.action) == request.curve:
            frames = yield from kept_of(character, take.action, (take.frame_start, take.frame_end))
            self.keyed = _Keyed(signature, shot, frames)
            self.answers[signature] = take.action.name
        if self.keyed and self.keyed.signature == signature:
            showing.sketch = None
            return
        if self.keyed and take and self.keyed.signature.settings == signature.settings and not shot.loop:
            shot = replace(shot, kept=_unchanged(self.keyed, shot, take, character.size))
        answer = self.answers.get(signature)
        if answer is None:
            answer = yield from _sketched(request, character, shot)
        while is_dragging():
            yield Progress("Live Update", WAITING)
        # No undo step is pushed: the edit's own is the one step, and the keys follow it back.
        earlier = bpy.data.actions.get(self.own_action)
        if isinstance(answer, Result):
            yield from self._key(Solved(request, character, answer, request.frame_start), shot, signature, earlier)
        elif answer in bpy.data.actions:
            self._bring_back(character, bpy.data.actions[answer], earlier)
        else:
            return
        if earlier:
            stored.unlist_take(character.armature, earlier)
        showing.sketch = None

    def _key(self, solved: Solved, shot: Shot, signature: Signature, earlier: bpy.types.Action | None) -> Work[None]:
        take = yield from solved.keyed(replaces=earlier)
        self.own_action = take.action.name
        self.keyed = _Keyed(signature, shot, Kept(solved.result.motion, take.frame_start, (0, 0)))
        self.answers[signature] = solved.result
        if len(self.answers) > REMEMBERED:
            self.answers.popitem(last=False)

    def _bring_back(self, character: Character, action: bpy.types.Action, earlier: bpy.types.Action | None) -> None:
        """The take from before Live Update began."""
        if earlier:
            layers.withdraw(character.present(), earlier)
        if action not in layers.playing_actions(character.armature):
            actions.assign(character.present(), action)
        self.own_action, self.keyed = "", None


def is_dragging() -> bool:
    windows = bpy.context.window_manager.windows
    running = (operator.bl_idname for window in windows for operator in window.modal_operators)
    return any(name.startswith(("TRANSFORM_OT", "STRIDEPATH_OT_slide_cue")) for name in running)


def _sketched(request: Request, character: Character, shot: Shot) -> Work[Result]:
    """Shows a draft at once, and the take itself when the hand rests."""
    began = time.perf_counter()
    drafter = yield from character.performer(engine_named(FOR_CURVES))
    _show(character, (yield from solve(drafter, replace(shot, effort=Effort.DRAFT))))
    while is_dragging() and time.perf_counter() < began + REST:
        yield Progress("Live Update", WAITING)
    result = yield from request.perform(character, shot)
    _show(character, result)
    return result


def _show(character: Character, result: Result) -> None:
    body = character.rig.body
    depth = len(body.skeleton.lineage(body.top))
    limbs = {joint for end in body.landmarks for joint in body.skeleton.lineage(end)[depth:]}
    joints = [joint for joint in np.flatnonzero(character.retargeter.driven) if joint != body.top and joint in limbs]
    poses = result.motion.positions[:: round(GHOST_SECONDS * bpy.context.scene.render.fps)]
    ghosts = np.stack([poses[:, joints], poses[:, np.array(body.skeleton.parents)[joints]]], axis=2)
    showing.sketch = Sketch(takes.footprints(character.rig, result), ghosts.reshape(-1, 2, 3))
    showing.problem = ""
    redraw()


def _unchanged(keyed: _Keyed, shot: Shot, take: Take, size: float) -> Kept | None:
    """The frames of the present take that come well before the first thing that has changed."""
    old = keyed.shot
    along = np.arange(0, min(old.path.length, shot.path.length), COMPARED_EVERY * size)
    moved = along[norm(old.path.at(along) - shot.path.at(along)) > MOVED * size]
    changed = set(map(_to_the_centimetre, old.cues)) ^ set(map(_to_the_centimetre, shot.cues))
    places = [cue.at if isinstance(cue, PlacedCue) else 0 for cue in changed]
    distance = np.array(take.record["distance"])
    count = int(np.searchsorted(distance, min([*moved[:1], *places, along[-1]]) - LEAD * size))
    if count <= shot.clock.fps:
        return None
    return Kept(keyed.frames.motion[:count], take.frame_start, (0, distance[count - 1]))


def _to_the_centimetre(cue: BaseCue) -> BaseCue:
    return replace(cue, at=round(cue.at, 2)) if isinstance(cue, PlacedCue) else cue
