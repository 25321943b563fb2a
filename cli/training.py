"""The `train` command, and the models that all the parts of a batch share."""

import hashlib
import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import bpy

from ..api.internal.paths import check_output, writing
from ..core.engines.learned import LearnedEngine
from ..core.engines.registry import FOR_CURVES, find_engine
from ..core.errors import StridepathError
from ..core.learn.run import TrainingRun
from ..core.planners.agents.training import STEERING
from ..core.work import Progress, Work
from ..scene.export import take_files
from ..scene.library import models
from ..scene.scratch import silence_output
from ..scene.store import stored
from . import inputs, requests, results, stage
from .options import STAGE, Options, overlay, pick
from .parts import PartStore

# Seconds.
LOOK_EVERY = 1.0  # at the lock, while another shard trains
ABANDONED_AFTER = 60.0  # in which a lock has not been touched


def run(given: Options) -> Work[str]:
    if "output" not in given:
        raise StridepathError("Training needs a .blend file to keep the model in. Give --output")
    file = check_output(given["output"], (".blend",))
    options = overlay(stage.open_scene("train", given), given)
    results.spare(inputs.list_named(given), [file], options.get("overwrite", False))
    if not (given.get("engine") or _learns(options)):
        raise StridepathError("The command train needs --engine, or a --scene in which a learned engine is chosen")
    engines = given.get("engine") or [options["engine"]]
    options["library"] = yield from stage.load_library(options)
    library, lines = requests.library(options), []
    for engine in engines:
        if options.get("afresh"):
            library.forget(engine)
        lines.append(str((yield from library.train.work(engine, _read_effort(options)))))
    chosen = [engine for engine in engines if engine != STEERING.name]
    if chosen and "scene" not in options:
        stored.writable_settings().engine = chosen[0]
    with writing(file) as partial, silence_output():
        yield from take_files.write([], partial, file.stem, root_motion=False)
    return "\n".join([*lines, f"Wrote {file}"])


def _learns(options: Options) -> bool:
    return isinstance(find_engine(options.get("engine", FOR_CURVES)), LearnedEngine)


def _read_effort(options: Options) -> str:
    return options.get("effort") or requests.library(options).settings.effort


@dataclass(frozen=True)
class SharedModels:
    """The models that a job needs and its scene lacks. They are kept among its parts, so each is trained once."""

    parts: PartStore
    failures: dict[Path, StridepathError] = field(default_factory=dict)

    def provide(self, options: Options) -> Work[None]:
        """Gives the open scene the models that the options call for, trained here unless another shard is at it."""
        for name, file in self._list_lacking(options):
            if file in self.failures:
                raise self.failures[file]
            library = requests.library(options)
            library.build()  # before taking the lock, which must not be left untouched for long
            while not _install(library.armature, file):
                with _take_lock(file.with_suffix(".lock")) as lock:
                    if lock is None:
                        yield from _wait_for(file.with_suffix(".lock"))
                    elif not _install(library.armature, file):
                        yield from self._train(options, name, file, lock)

    def install(self, options: Options) -> None:
        """Gives the open scene those of the models that have been trained already."""
        for _, file in self._list_lacking(options):
            _install(requests.library(options).armature, file)

    def _list_lacking(self, options: Options) -> list[tuple[str, Path]]:
        """The name and the file of each model that the options call for and the scene lacks."""
        needed = [options["engine"]] if _learns(options) else []
        if options.get("steering") == "learned":
            needed.append(STEERING.name)
        lacking = [name for name in needed if not models.digest(requests.library(options).armature, name)]
        staging = sorted(pick(self.parts.job.written[0], *STAGE).items())
        digest = hashlib.sha256(json.dumps([self.parts.stamp, staging]).encode()).hexdigest()
        return [(name, self.parts.folder / f"{name}-{_read_effort(options)}-{digest[:32]}.model") for name in lacking]

    def _train(self, options: Options, engine: str, file: Path, lock: Path) -> Work[None]:
        library = requests.library(options)
        try:
            for progress in library.train.work(engine, _read_effort(options)):
                with suppress(OSError):  # at worst another shard trains too
                    lock.touch()
                yield progress
        except StridepathError as error:
            self.failures[file] = error
            raise
        finished = models.load_finished_run(library.armature, engine)
        assert finished
        with writing(file) as partial:
            partial.write_bytes(finished.to_bytes())


def _install(armature: bpy.types.Object, file: Path) -> bool:
    """Loads a model's file, or returns False if it is missing or damaged. It is then made again."""
    try:
        finished = TrainingRun.from_bytes(file.read_bytes())
    except (OSError, StridepathError):
        return False
    models.store(armature, finished)
    return True


@contextmanager
def _take_lock(lock: Path) -> Iterator[Path | None]:
    """The lock, or None if another shard holds it."""
    try:
        lock.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise StridepathError(f"{lock.parent} cannot be made: {error.strerror}") from None
    try:
        lock.touch(exist_ok=False)
    except FileExistsError:
        yield None
        return
    except OSError as error:
        raise StridepathError(f"{lock} cannot be written: {error.strerror}") from None
    try:
        yield lock
    finally:
        lock.unlink(missing_ok=True)


def _wait_for(lock: Path) -> Work[None]:
    """Waits until a lock is gone or abandoned. Machines' clocks differ, so only a change in its time counts."""
    seen, since = None, time.monotonic()
    try:
        while time.monotonic() - since < ABANDONED_AFTER:
            touched = lock.stat().st_mtime_ns
            if touched != seen:
                seen, since = touched, time.monotonic()
            yield Progress("Waiting for another shard to train", 0)
            time.sleep(LOOK_EVERY)
        lock.unlink()
    except FileNotFoundError:
        return
    except OSError as error:
        raise StridepathError(f"{lock} was left by another shard, and cannot be removed: {error.strerror}") from None
