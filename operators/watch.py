"""Keeps the viewport in step with the curve: its cues, its tight bends and, with Live Update on, the take itself."""

import time
from collections import OrderedDict
from dataclasses import dataclass, field, replace
from typing import Any

import bpy
import numpy as np

from ..api.cast import Cast, cast
from ..api.takes import Request, Solved, kept_of, solve_shot
from ..core.arrays import norm
from ..core.direct.path import Path
from ..core.direct.shot import Kept, Shot
from ..core.errors import StridepathError
from ..core.finish.pipeline import Result
from ..core.graph.inspect import tight_bends
from ..core.graph.search import DRAFT
from ..core.work import Progress, Work
from ..scene import actions, cues, layers, moments, records, stored, takes, targets
from ..scene.curves import read_path
from . import choices
from .running import WAITING, advance, refusal
from .state import Sketch, redraw, showing

REST = 0.2  # seconds of stillness after which a draft is refined
LEAD = 3.0  # metres before an edit in which the character may prepare for it
REMEMBERED = 32  # takes, so that undoing an edit brings back the very keys it had
GHOST_SECONDS = 1.2


@dataclass
class _Keyed:
    """The take that is in the scene, and the request that it answers."""

    signature: Any
    shot: Shot
    motion: Kept | None


@dataclass
class Watcher:
    work: Work[None] | None = None
    seen: Any = None
    keyed: _Keyed | None = None
    own_action: str = ""  # the last take that Live Update made, which the next one replaces
    answers: OrderedDict[Any, Result | str] = field(default_factory=OrderedDict)

    def reset(self) -> None:
        self.drop()
        vars(self).update(vars(Watcher()))

    def drop(self) -> None:
        if self.work:
            self.work.close()
        self.work = self.seen = None

    def tick(self) -> float | None:
        """A timer's function: one slice of whatever the latest change calls for."""
        context = bpy.context
        if showing.job:
            self.drop()
            self.keyed = None
            return 0.1
        try:
            if (signature := _signature(context)) != self.seen:
                self.drop()
                self.seen, self.work = signature, self.refresh(context, signature)
            if self.work:
                advance(self.work)
                return 0.01 if showing.progress.share == WAITING else 0.001
        except StopIteration:
            pass
        except (StridepathError, ReferenceError) as error:
            showing.sketch, showing.problem = (
                None,
                refusal(error) if context.window_manager.stridepath_live else showing.problem,
            )
        self.work = None
        redraw()
        return None

    def refresh(self, context: bpy.types.Context, signature: Any) -> Work[None]:
        curve, live = choices.curve(context), context.window_manager.stridepath_live
        if not live:
            self.keyed, showing.sketch = None, None
        if curve is None or showing.path is None or choices.has_library(context):
            showing.tight = []
            return
        request, output = choices.request(context), choices.output(context)
        path = read_path(curve, request.frame_start)[0]
        who = yield from cast(choices.library(context), choices.character(context), output, paths=[path])
        who = yield from who.at(request.frame_start)
        if live and not (request.lock or request.after):
            yield from self.update(
                who, request, path, ((signature[0], who.built.key), *signature[1:]), replace(output, nla=False)
            )
        showing.tight = tight_bends(who.built.graph, who.built.graph.gait(request.label), path, who.onto.ratio)

    def update(self, who: Cast, request: Request, path: Path, signature: Any, output: Any) -> Work[None]:
        shot, take = request.shot(who, path), takes.playing_take(who.armature)
        if self.keyed is None and take and stored.curve_of_take(who.armature, take.action) == request.curve:
            kept = yield from kept_of(who, take.action, (take.frame_start, take.frame_end))
            self.keyed = _Keyed(signature, shot, kept)
            self.answers[signature] = take.action.name
        if self.keyed and self.keyed.signature == signature:
            showing.sketch = None
            return
        shot = replace(shot, kept=self.unchanged(shot, signature, take, who))
        result = self.answers.get(signature)
        if result is None:
            began = time.perf_counter()
            self.sketch(who, (yield from solve_shot(who, replace(shot, effort=DRAFT), "graph", request.tuning, {})))
            while _dragging() and time.perf_counter() < began + REST:
                yield Progress("Live Update", WAITING)
            result = yield from request.solve_facing(who, shot)
            self.sketch(who, result)
        while _dragging():
            yield Progress("Live Update", WAITING)
        yield from self.write(who, request, shot, result, signature, output)

    def unchanged(self, shot: Shot, signature: Any, take: Any, who: Cast) -> Kept | None:
        """The frames of the present take that come well before the first thing that has changed."""
        if not (self.keyed and self.keyed.motion and take) or self.keyed.signature[0] != signature[0] or shot.loop:
            return None
        old, size = self.keyed.shot, who.onto.target.scale
        along = np.arange(0, min(old.path.length, shot.path.length), 0.1 * size)
        moved = along[norm(old.path.at(along) - shot.path.at(along)) > 0.01 * size]
        places = [
            cue.at or 0
            for cue in {replace(c, at=c.at and round(c.at, 2)) for c in old.cues}
            ^ {replace(c, at=c.at and round(c.at, 2)) for c in shot.cues}
        ]
        distance = np.array(take.record["distance"])
        count = int(np.searchsorted(distance, min(*moved[:1], *places, along[-1]) - LEAD * size))
        return (
            Kept(self.keyed.motion.motion[:count], take.frame_start, (0, distance[count - 1]))
            if count > shot.clock.fps
            else None
        )

    def sketch(self, who: Cast, result: Result) -> None:
        body = who.rig.body
        depth = len(body.skeleton.lineage(body.top))
        limbs = {joint for end in body.landmarks for joint in body.skeleton.lineage(end)[depth:]}
        joints = [joint for joint in np.flatnonzero(who.onto.driven) if joint != body.top and joint in limbs]
        poses = result.motion.positions[:: round(GHOST_SECONDS * bpy.context.scene.render.fps)]
        ghosts = np.stack([poses[:, joints], poses[:, np.array(body.skeleton.parents)[joints]]], axis=2)
        showing.sketch, showing.problem = Sketch(takes.footprints(who.rig, result), ghosts.reshape(-1, 2, 3)), ""
        redraw()

    def write(self, who: Cast, request: Request, shot: Shot, result: Any, signature: Any, output: Any) -> Work[None]:
        """No undo step is pushed: the edit's own is the one step, and the keys follow it back."""
        earlier = bpy.data.actions.get(self.own_action)
        if isinstance(result, str):  # the take from before Live Update began
            if result not in bpy.data.actions:
                return
            if earlier:
                layers.withdraw(who.present(), earlier)
            if bpy.data.actions[result] not in layers.playing_actions(who.armature):
                actions.assign(who.present(), bpy.data.actions[result])
            self.own_action, self.keyed = "", None
        else:
            take = yield from Solved(who, result, request.curve, shot.clock.frame_start).keyed(output, earlier)
            self.own_action, self.keyed = (
                take.action.name,
                _Keyed(signature, shot, Kept(result.motion, take.frame_start, (0, 0))),
            )
            self.answers[signature] = result
        if len(self.answers) > REMEMBERED:
            self.answers.popitem(last=False)
        if earlier:
            stored.unlist_take(who.armature, earlier)
        showing.sketch = None


def _dragging() -> bool:
    running = (
        operator.bl_idname for window in bpy.context.window_manager.windows for operator in window.modal_operators
    )
    return any(name.startswith(("TRANSFORM_OT", "STRIDEPATH_OT_slide_cue")) for name in running)


def _signature(context: bpy.types.Context) -> Any:
    """Reads the curve, and returns the settings and then the path and cues, as values that compare equal while
    they stay the same.
    """
    curve, entry = choices.curve(context), choices.library_entry(context)
    showing.path = None
    if curve is None or not (entry or curve.stridepath_cues):
        return None
    showing.path = path = read_path(curve)[0]
    for cue in curve.stridepath_cues if records.is_editable(curve) else ():
        if abs((distance := cues.distance_of(cue, path)) - cue.distance) > 1e-3 and not _dragging():
            cue.distance = distance
    request, character = choices.request(context), choices.character(context)
    settings = (
        vars(replace(request, cues=())),
        character and character.name,
        entry and sum(clip.enabled for clip in entry.clips),
        context.window_manager.stridepath_live,
    )
    return repr(settings), np.round(path.points, 4).tobytes(), repr((request.cues, _faced(request)))


def _faced(request: Request) -> list[list[float]]:
    """Where the things that cues face are, leaving out those that the playhead moves."""
    faced = filter(None, map(targets.target_of, request.cues))
    return [moments.world_at(obj, None)[:3, 3].tolist() for obj in faced if not moments.may_move(obj)]


watcher = Watcher()


def wake(*_: object) -> None:
    """Called on any change in the scene. The work is done from a timer, where it is safe to evaluate and to write."""
    if not bpy.app.background and not bpy.app.timers.is_registered(_tick):
        bpy.app.timers.register(_tick)


def sleep() -> None:
    watcher.reset()
    if bpy.app.timers.is_registered(_tick):
        bpy.app.timers.unregister(_tick)


def _tick() -> float | None:
    return watcher.tick()
