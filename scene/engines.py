"""Engines' models for built libraries, remembered in memory and, where they took long, on disk."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from ..core.engines.contract import Engine, Model, Store
from ..core.engines.tuning import Tuning
from ..core.work import Work
from . import cache
from .building import Built

T = TypeVar("T")


@dataclass(frozen=True)
class _OnDisk(Store):
    engine: str
    library_key: str

    def kept(self, key: tuple[object, ...], classes: tuple[type, ...], make: Callable[[], Work[T]]) -> Work[T]:
        name = cache.digest(self.library_key, key)
        value = yield from cache.load(self.engine, name, classes)
        if value is None:
            value = yield from make()
            yield from cache.save(self.engine, name, value)
            cache.trim()
        return value


def model_of(built: Built, engine: Engine, tuning: Tuning) -> Work[Model]:
    settings = tuning.settings_for(engine)
    key = ("model", built.key, engine.name, settings)
    if model := cache.memory.get(key):
        return model
    model = yield from engine.prepare(built.library, settings, _OnDisk(engine.name, built.key))
    return cache.memory.put(key, model)
