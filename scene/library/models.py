"""Trained models in the .blend: with their library, or on this file's shelf if the library is linked.

A model is text in a record, and no datablock of its own. An undo may keep an object as it is and free a datablock
made since the last step, which would leave the object pointing at nothing. Undo steps share the text while it is
unchanged.
"""

import base64
import hashlib
from collections.abc import Iterator
from typing import NamedTuple

import bpy

from ...core.errors import StridepathError
from ...core.learn.run import TrainingRun
from ..store import records, shelves, stored
from ..store.records import Record
from . import cache


class EngineRuns(NamedTuple):
    """An engine's training runs. The finished one is used until another is finished."""

    finished: TrainingRun | None
    stopped: TrainingRun | None


class _EncodedRun(NamedTuple):
    data: str
    digest: str


_NOTHING = _EncodedRun("", "")
# What has been stored since the file was opened, by the armature's session_uid and the record's name.
_written: dict[tuple[int, str], _EncodedRun] = {}


def load_finished_run(armature: bpy.types.Object, engine: str) -> TrainingRun | None:
    """An engine's finished run, which is shared and must not be changed. Raises if it cannot be read."""
    return _read(armature, engine, _name_record(engine, finished=True))


def load_runs(armature: bpy.types.Object, engine: str) -> EngineRuns:
    """An engine's finished and stopped runs, which are shared and must not be changed. Raises if unreadable."""
    finished = load_finished_run(armature, engine)
    stopped = _read(armature, engine, _name_record(engine, finished=False))
    if finished and stopped and (finished.effort, finished.clips) == (stopped.effort, stopped.clips):
        return EngineRuns(finished, None)  # it was stopped in a linked file, and finished in this one
    return EngineRuns(finished, stopped)


def digest(armature: bpy.types.Object, engine: str, finished: bool = True) -> str:
    """A digest that changes with the run, and is empty if there is none."""
    record = _find(armature, _name_record(engine, finished))
    return record.digest if record else ""


def store(armature: bpy.types.Object, run: TrainingRun) -> None:
    stored.bring_up_to_date(armature)
    data = run.to_bytes()
    encoded = _EncodedRun(base64.b64encode(data).decode(), hashlib.sha256(data).hexdigest())
    texts = {_name_record(run.engine, run.finished): encoded}
    if run.finished:
        texts[_name_record(run.engine, finished=False)] = _NOTHING
    for name, text in texts.items():
        _write(armature, name, text)
        _written[armature.session_uid, name] = text
    choose_effort(armature, run.effort)


def forget(armature: bpy.types.Object, engine: str) -> None:
    stored.bring_up_to_date(armature)
    names = [_name_record(engine, finished) for finished in (True, False)]
    holders = [record.id_data for name in names if (record := _find(armature, name))]
    if holders and not any(map(records.is_editable, holders)):
        records.check_editable(holders[0])
    for name in names:
        _write(armature, name, _NOTHING)
        _written.pop((armature.session_uid, name), None)


def choose_effort(armature: bpy.types.Object, effort: str) -> None:
    """Sets a library's effort of training. A linked library takes it too, for as long as the file is open."""
    bpy.types.PropertyGroup.__setattr__(stored.require_library(armature), "effort", effort)


def before_undo() -> None:
    """Takes back the pointers that shelving made, since the undo may free what they point to."""
    for armature, name, _ in _list_written():
        if _unshelve(armature, name):
            bpy.context.scene.stridepath.shelf = None


def after_undo() -> None:
    """Minutes of training are no edit to be taken back, so what the undo removed is written again."""
    for armature, name, text in _list_written():
        record = _find(armature, name)
        if (record.digest if record else "") != text.digest:
            _write(armature, name, text)


def before_load() -> None:
    _written.clear()


def _list_written() -> Iterator[tuple[bpy.types.Object, str, _EncodedRun]]:
    objects = {obj.session_uid: obj for obj in bpy.data.objects} if _written else {}
    for (uid, name), text in _written.items():
        if uid in objects and stored.library_entry(objects[uid]):
            yield objects[uid], name, text


def _name_record(engine: str, finished: bool) -> str:
    return engine if finished else f"{engine}, stopped"


def _list_shelved(armature: bpy.types.Object, name: str) -> list[Record]:
    listed = (record for shelf in shelves.texts() for record in shelf.stridepath.models)
    return [record for record in listed if record.name == name and shelves.stands_for(record, armature)]


def _find(armature: bpy.types.Object, name: str) -> Record | None:
    """The record of a run. What was trained in this file goes before what a linked library brings."""
    library = stored.library_entry(armature)
    own = [record for record in library.models if record.name == name] if library else []
    return next((record for record in _list_shelved(armature, name) + own if record.digest), None)


def _read(armature: bpy.types.Object, engine: str, name: str) -> TrainingRun | None:
    record = _find(armature, name)
    if record is None:
        return None
    key = ("run", record.digest)
    found = cache.memory.get(key) or cache.memory.put(key, _decode(record.data))
    if isinstance(found, str):
        raise StridepathError(f"The engine {engine!r} on {armature.name!r}: {found}, once you have used Forget on it")
    return found


def _decode(text: str) -> TrainingRun | str:
    """The run that a text holds, or why it cannot be read."""
    try:
        data = base64.b64decode(text)
    except ValueError:
        data = b""
    try:
        return TrainingRun.from_bytes(data)
    except StridepathError as error:
        return str(error)


def _unshelve(armature: bpy.types.Object, name: str) -> bool:
    """Removes a record from this file's shelves, and says whether there was one."""
    found = [record for record in _list_shelved(armature, name) if records.is_editable(record.id_data)]
    for record in reversed(found):
        listed = record.id_data.stridepath.models
        listed.remove(list(listed).index(record))
    return bool(found)


def _write(armature: bpy.types.Object, name: str, text: _EncodedRun) -> None:
    """Stores a run's text in its record. No run is written as empty text, since an override cannot remove a record."""
    _unshelve(armature, name)
    library = stored.require_library(armature)
    if records.is_editable(library.id_data):
        found = [record for record in library.models if record.name == name]
        if text.data and not found:
            found = [records.add(library.models, name)]
    elif text.data:
        found = [records.add(shelves.own().stridepath.models, name)]
        found[0].armature = armature
    else:
        found = []
    for record in found:
        record.data, record.digest = text
