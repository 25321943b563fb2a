"""Trains learned engines on a library, and keeps their runs with it."""

import time
from collections import deque
from copy import deepcopy
from dataclasses import dataclass, field

import bpy

from ...core.engines.learned import NAMES_SHOWN, LearnedEngine
from ...core.learn.clips import find_changed_clips
from ...core.learn.run import EFFORTS, GAIT_FAULTS, TrainingRun
from ...core.library.library import MotionLibrary
from ...core.planners.agents.training import SteeringMethod
from ...core.work import Progress, Work
from ..scratch import exists, require
from ..store import stored
from . import models

TIMED_STEPS = 300  # the latest, from which the time left is worked out
FEWEST_TIMED = 10


Learner = LearnedEngine | SteeringMethod


@dataclass(eq=False)
class ActiveTraining:
    """A run that is under way."""

    armature: bpy.types.Object
    run: TrainingRun
    # When each step ended, and the share of the run that was done then.
    times: deque[tuple[float, float]] = field(default_factory=lambda: deque(maxlen=TIMED_STEPS))

    def note(self, done: float) -> None:
        if done > (self.times[-1][1] if self.times else 0):
            self.times.append((time.perf_counter(), done))

    def describe_time_left(self) -> str:
        """The time that is left, in words. Empty until it can be told."""
        if len(self.times) < FEWEST_TIMED:
            return ""
        (then, done_then), (now, done) = self.times[0], self.times[-1]
        seconds = (now - then) * (1 - done) / (done - done_then)
        return f"{seconds / 60:.0f} min left" if seconds >= 90 else f"{max(5, 5 * round(seconds / 5))} s left"

    def keep(self) -> None:
        if self.run.step and exists(self.armature) and stored.library_entry(self.armature):
            models.store(self.armature, self.run)


under_way: list[ActiveTraining] = []


def train(armature: bpy.types.Object, library: MotionLibrary, engine: Learner, effort: str) -> Work[TrainingRun]:
    """Trains only what is missing. Dropped, it keeps the run so far. If it fails, it changes nothing."""
    finished, stopped = models.load_runs(armature, engine.name)
    if finished and _is_current(finished, library, engine) and EFFORTS[finished.effort] >= EFFORTS[effort]:
        if GAIT_FAULTS in finished.facts or not isinstance(engine, LearnedEngine):
            return finished
        run = deepcopy(finished)  # which lacks only its verdict
    elif stopped and stopped.effort == effort and _is_current(stopped, library, engine):
        run = deepcopy(stopped)
    else:
        run = yield from engine.begin(library, effort)
    training = ActiveTraining(armature, run)
    under_way.append(training)
    try:
        for progress in engine.advance(library, run):
            training.note(engine.share_done(run))
            yield Progress(", ".join(filter(None, [progress.stage, training.describe_time_left()])), progress.share)
    except GeneratorExit:
        training.keep()
        raise
    finally:
        under_way.remove(training)
    models.store(require(armature, "ARMATURE", "library's armature"), run)
    return run


def ensure_trained(armature: bpy.types.Object, library: MotionLibrary, engine: Learner) -> Work[TrainingRun]:
    """The stored run, whatever has become of the clips. With none, one is trained at the library's effort."""
    require(armature, "ARMATURE", "library's armature")
    if run := models.load_finished_run(armature, engine.name):
        return run
    return (yield from train(armature, library, engine, stored.require_library(armature).effort))


def before_save() -> None:
    for training in under_way:
        training.keep()


def abbreviate_names(names: list[str]) -> str:
    more = f" and {len(names) - NAMES_SHOWN} more" if len(names) > NAMES_SHOWN else ""
    return ", ".join(names[:NAMES_SHOWN]) + more


def _is_current(run: TrainingRun, library: MotionLibrary, engine: Learner) -> bool:
    return engine.fits(library, run) and not find_changed_clips(run.clips, library)
