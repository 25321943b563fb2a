"""Watches the chosen curve, and keeps its cues, its tight bends and Live Update in step with it."""

from dataclasses import dataclass, field, replace

import bpy
import numpy as np

from ..core.engines.registry import find_engine
from ..core.errors import StridepathError
from ..core.learn.clips import find_changed_clips
from ..core.learn.run import TrainingRun
from ..core.library.styles import summarize_labels
from ..core.path.bends import find_tight_bends
from ..core.work import Work
from ..scene.keys import actions
from ..scene.library import building, engines, models
from ..scene.rig.keys import Output
from ..scene.sets import targets
from ..scene.sets.curves import read_path
from ..scene.store import cues, records
from ..scene.store.records import Record
from . import choices
from .live import LiveUpdate, Signature, is_dragging
from .running import WAITING, advance, describe_refusal
from .state import redraw, showing
from .training import learns

# Seconds until the next slice.
WHILE_BUSY = 0.1
WHILE_WAITING = 0.01
WHILE_WORKING = 0.001


@dataclass
class Watcher:
    work: Work[None] | None = None
    seen: Signature | None = None
    live: LiveUpdate = field(default_factory=LiveUpdate)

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
            return WHILE_BUSY
        try:
            if (signature := _read_scene(context)) != self.seen:
                self.drop()
                self.seen, self.work = signature, self.refresh(context, signature)
            if self.work:
                advance(self.work)
                return WHILE_WAITING if showing.progress.share == WAITING else WHILE_WORKING
        except StopIteration:
            pass
        except (StridepathError, ReferenceError) as error:
            showing.sketch = None
            if context.window_manager.stridepath_live:
                showing.problem = describe_refusal(error)
        self.work = None
        context.view_layer.update()  # now, or the scratch scene of a NURBS curve would wake the watcher for ever
        redraw()
        return None

    def refresh(self, context: bpy.types.Context, signature: Signature | None) -> Work[None]:
        is_live = context.window_manager.stridepath_live
        if not is_live:
            self.live.keyed, self.live.travelled, showing.sketch = None, "", None
        if signature is None or choices.has_library(context):
            showing.tight, showing.taken_for = [], {}
            return
        request = choices.request(context) if signature.path else None
        library, engine, runs = choices.library(context), context.scene.stridepath.engine, _read_stored_runs(context)
        is_trained = not learns(context) or bool(models.digest(library.armature, engine))
        if runs:
            names = {clip.name for clip in _list_open_clips(library.armature, library.settings)}
            yield from building.were_clips_edited(library.armature, names)
        built = yield from library.built(afresh=False)
        showing.taken_for = summarize_labels(built.library)
        showing.changed_clips = {run: find_changed_clips(run.clips, built.library) for run in runs}
        if request is None:
            showing.tight = []
            return
        path = read_path(request.curve, request.settings.frame_start)[0]
        character = yield from request.character()
        character = yield from character.at(request.settings.frame_start)
        if is_live and engines.lacks_phases(built, find_engine(engine), request.settings.tuning):
            showing.problem = "Live Update waits until the clips' phases have been learned. Press Generate"
        elif is_live and is_trained and not request.after:
            signature = signature._replace(settings=signature.settings + character.built.key)
            yield from self.live.update(request, character, signature)
        gait = character.library.find_gait(request.along.label)
        showing.tight = find_tight_bends(character.library, gait, path, character.retargeter.ratio)


def _read_stored_runs(context: bpy.types.Context) -> list[TrainingRun]:
    settings = context.scene.stridepath
    try:
        return list(filter(None, models.load_runs(settings.library_armature, settings.engine)))
    except StridepathError:  # which the panel shows
        return []


def _describe_training(context: bpy.types.Context, entry: Record) -> list[object]:
    """The chosen engine's runs, and the settings of the library that put them out of date."""
    if not learns(context):
        return []
    settings = context.scene.stridepath
    digests = [models.digest(settings.library_armature, settings.engine, finished) for finished in (True, False)]
    if not any(digests):
        return []
    trims = [(clip.start, clip.end, clip.fps, clip.use_floor, clip.floor) for clip in entry.clips]
    marks = [(mark.kind, mark.start, mark.end, mark.label, mark.foot) for clip in entry.clips for mark in clip.marks]
    armature = settings.library_armature
    keys = [actions.fingerprint(clip.action, armature) for clip in _list_open_clips(armature, entry)]
    return [digests, entry.mirror, trims, marks, keys]


def _list_open_clips(armature: bpy.types.Object, entry: Record) -> list[Record]:
    """The clips whose action the armature has, which is how an artist edits their keys."""
    action = armature.animation_data and armature.animation_data.action
    return [clip for clip in entry.clips if action and clip.action == action]


def _read_scene(context: bpy.types.Context) -> Signature | None:
    """The scene's signature. It also keeps the path for drawing, and the cues' distances for the panel."""
    curve, entry = choices.curve(context), choices.library_entry(context)
    showing.path = None
    listed = [(clip.enabled, clip.label, clip.tags, clip.description) for clip in entry.clips] if entry else []
    clips = entry and (entry.id_data.name, listed, _describe_training(context, entry))
    if curve is None or not (entry or curve.stridepath_cues):
        return Signature(repr(clips), b"", "") if entry else None
    showing.path = path = read_path(curve)[0]
    if records.is_editable(curve) and not is_dragging():
        cues.note_distances(curve, path)
    request = choices.request(context)
    shaping = replace(request.settings, lock=None, output=Output())  # choosing frames to lock must not change them
    settings = (
        replace(request, along=replace(request.along, cues=()), settings=shaping),
        clips,
        context.window_manager.stridepath_live,
    )
    aimed_at = targets.states_of(request.along.cues, request.target)
    return Signature(repr(settings), np.round(path.points, 4).tobytes(), repr((request.along.cues, aimed_at)))


watcher = Watcher()
_tick = watcher.tick  # one object, since Blender knows a timer by identity


def wake(*_: object) -> None:
    """Called on any change in the scene. The work is done from a timer, where it is safe to evaluate and to write."""
    if not bpy.app.background and not bpy.app.timers.is_registered(_tick):
        bpy.app.timers.register(_tick)


def sleep() -> None:
    watcher.reset()
    if bpy.app.timers.is_registered(_tick):
        bpy.app.timers.unregister(_tick)
