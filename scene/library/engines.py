"""Engines' models for built libraries, remembered in memory and, where they took long, on disk."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import bpy

from ...core.engines.contract import Engine, Model, Store
from ...core.engines.learned import LearnedEngine
from ...core.engines.matching.engine import MATCHING
from ...core.engines.tuning import Tuning
from ...core.learn.clips import find_changed_clips
from ...core.work import Work
from . import cache, models, training
from .building import LoadedLibrary

T = TypeVar("T")


class PreparedModel(NamedTuple):
    model: Model
    notes: tuple[str, ...] = ()  # for the report of every take that it makes


@dataclass(frozen=True)
class _DiskStore(Store):
    engine: str
    library_key: str

    def holds(self, key: tuple[object, ...]) -> bool:
        return cache.file(self.engine, cache.digest(self.library_key, key)).exists()

    def get_or_make(self, key: tuple[object, ...], classes: tuple[type, ...], make: Callable[[], Work[T]]) -> Work[T]:
        name = cache.digest(self.library_key, key)
        value = yield from cache.load(self.engine, name, classes)
        if value is None:
            value = yield from make()
            yield from cache.save(self.engine, name, value)
            cache.trim()
        return value


def lacks_phases(built: LoadedLibrary, engine: Engine, tuning: Tuning) -> bool:
    """Whether motion matching wants local phases, and would have to learn them first."""
    wants_them = engine is MATCHING and tuning.settings_for(MATCHING).phase > 0
    return wants_them and not _DiskStore(engine.name, built.key).holds(("phases",))


def prepare_model(
    armature: bpy.types.Object, built: LoadedLibrary, engine: Engine, tuning: Tuning
) -> Work[PreparedModel]:
    """An engine's model for the library on `armature`. A learned engine is trained first, if it has not been."""
    settings = tuning.settings_for(engine)
    if isinstance(engine, LearnedEngine):
        model, notes = yield from _prepare_learned_model(armature, built, engine)
        return PreparedModel(model.with_settings(settings), notes)
    key = ("model", built.key, engine.name, settings)
    if found := cache.memory.get(key):
        return found
    model = yield from engine.prepare(built.library, settings, _DiskStore(engine.name, built.key))
    return cache.memory.put(key, PreparedModel(model))


def _prepare_learned_model(
    armature: bpy.types.Object, built: LoadedLibrary, engine: LearnedEngine
) -> Work[PreparedModel]:
    run = yield from training.ensure_trained(armature, built.library, engine)
    key = ("model", built.key, engine.name, models.digest(armature, engine.name))
    if found := cache.memory.get(key):
        return found
    model = yield from engine.model(built.library, run)
    notes = []
    if changed := find_changed_clips(run.clips, built.library):
        notes.append(
            f"The engine {engine.name!r} was trained before these clips changed: {training.abbreviate_names(changed)}. "
            "Train it again to bring it up to date"
        )
    return cache.memory.put(key, PreparedModel(model, tuple(notes)))
