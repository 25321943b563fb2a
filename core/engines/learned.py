"""The contract of an engine that is trained on the library. Its runs are plain data, for the caller to keep."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from ..arrays import Array
from ..clips.frames import RATE
from ..errors import StridepathError
from ..learn.clips import find_changed_clips, fingerprint_clips
from ..learn.run import EFFORTS, GAIT_FAULTS, TrainingRun
from ..learn.summary import describe_faults
from ..learn.training import Objective, train
from ..library.gaits import GaitStats
from ..library.library import MotionLibrary
from ..work import Work
from .audition import audition_gaits
from .contract import Engine, Model, NoSettings, Store
from .fallback import make_fallback_model
from .goals import Goal, IntoGait, Travel
from .plans import SPEED_SHARES
from .segment import History, Segment
from .stepping import OpeningModel

FEWEST_SECONDS = 2.0  # of captured motion, not counting mirror images
NAMES_SHOWN = 3


class InitialModel(NamedTuple):
    """A run's first weights, and what stays fixed throughout it."""

    facts: dict[str, Any]
    tables: dict[str, Array]
    weights: dict[str, Array]


class Trainer(ABC):
    """What a learned engine provides: first weights, an objective for each stage, and a model from a finished run."""

    stages: dict[str, int]  # the title of each, in order, with its steps at normal effort
    Settings: type = NoSettings  # which bear on playing only, so that changing them trains nothing
    step_costs: dict[str, float] = {}  # how long a stage's step takes, beside the others'; by default 1

    @abstractmethod
    def begin(self, library: MotionLibrary, rng: np.random.Generator) -> Work[InitialModel]: ...

    @abstractmethod
    def make_objective(self, library: MotionLibrary, run: TrainingRun, stage: str) -> Work[Objective]:
        """Makes a stage's objective, which is the same whenever it is asked for, however far the stage has got."""

    @abstractmethod
    def model(self, library: MotionLibrary, run: TrainingRun) -> Work[Model]:
        """Makes a model from a finished run. The library's clips may have changed since, but not its skeleton."""


@dataclass(frozen=True)
class LearnedEngine(Engine[Any]):
    """An engine that is trained. `prepare` trains anew; a caller that can keep runs uses `begin` and `advance`."""

    method: Trainer = field(kw_only=True)

    @staticmethod
    def of(name: str, title: str, description: str, method: Trainer, wanders: bool = False) -> "LearnedEngine":
        def prepare(library: MotionLibrary, settings: Any, store: Store) -> Work[Model]:
            run = yield from engine.begin(library)
            yield from engine.advance(library, run)
            return (yield from engine.model(library, run)).with_settings(settings)

        engine = LearnedEngine(name, title, description, method.Settings, prepare, wanders=wanders, method=method)
        return engine

    def begin(self, library: MotionLibrary, effort: str = "normal", seed: int = 0) -> Work[TrainingRun]:
        """Makes a run that has taken no step yet."""
        if not isinstance(effort, str) or effort not in EFFORTS:
            raise StridepathError(f"The effort must be one of {', '.join(EFFORTS)}, not {effort!r}")
        seconds = sum(len(clip.frames) for clip in library.clips if clip.is_original) / RATE
        if seconds < FEWEST_SECONDS:
            raise StridepathError(
                f"The library has {seconds:.1f} s of motion, and the engine {self.name!r} needs at least "
                f"{FEWEST_SECONDS:g} s to learn from. Add clips, or use another engine"
            )
        facts, tables, weights = yield from self.method.begin(library, np.random.default_rng(seed))
        facts = {**facts, "skeleton": _describe_skeleton(library)}
        tables = {name: table.astype(np.float32) for name, table in tables.items()}
        stages = {title: max(1, round(steps * EFFORTS[effort])) for title, steps in self.method.stages.items()}
        return TrainingRun(self.name, effort, seed, fingerprint_clips(library), stages, facts, tables, weights)

    def advance(self, library: MotionLibrary, run: TrainingRun) -> Work[None]:
        """Trains the run to its end, in place, and then compares each gait with its clips.

        Dropped at any point, it leaves a run that can be advanced again.
        """
        if changed := find_changed_clips(run.clips, library):
            raise StridepathError(
                f"Training of the engine {self.name!r} cannot go on, since clips have changed: "
                f"{', '.join(changed[:NAMES_SHOWN])}. Train it from the start"
            )
        yield from train(run, lambda stage: self.method.make_objective(library, run, stage))
        run.facts[GAIT_FAULTS] = yield from audition_gaits(library, (yield from self.method.model(library, run)))

    def share_done(self, run: TrainingRun) -> float:
        """How much of the run is done, as a share of the time that its steps take."""
        costs = [self.method.step_costs.get(title, 1.0) for title in run.stages]
        steps = np.array(list(run.stages.values()))
        return float(np.dot(costs, np.clip(run.step - (np.cumsum(steps) - steps), 0, steps)) / np.dot(costs, steps))

    def fits(self, library: MotionLibrary, run: TrainingRun) -> bool:
        """Whether the run was for this skeleton, and so can be played whatever has become of the clips."""
        return bool(run.facts["skeleton"] == _describe_skeleton(library))

    def model(self, library: MotionLibrary, run: TrainingRun) -> Work[Model]:
        """Makes a finished run's model, which leaves to the graph any gait that it does unlike the clips."""
        if not run.finished:
            raise StridepathError(f"Training of the engine {self.name!r} has not finished. Resume it")
        if not self.fits(library, run):
            raise StridepathError(f"The engine {self.name!r} was trained for another skeleton. Train it again")
        model = yield from self.method.model(library, run)
        faults = run.facts[GAIT_FAULTS] if GAIT_FAULTS in run.facts else (yield from audition_gaits(library, model))
        model.shortcomings = {
            gait: f"The graph made {name!r}, since in that the engine {self.name!r} {describe_faults(faults[name])}. "
            "Training for longer may help"
            for gait in library.gaits
            if faults.get(name := library.labels[gait])
        }
        return model


class TrainedRun(ABC):
    """A run, as far as it has got, read for one library."""

    def __init__(self, library: MotionLibrary, run: TrainingRun) -> None:
        self.library, self.run, self.weights = library, run, run.weights

    @abstractmethod
    def check_knows(self, gait: int) -> None:
        """Raises an error for a gait that it was not trained on."""


T = TypeVar("T", bound=TrainedRun)


class PlannedModel(OpeningModel, Generic[T]):
    """A learned model, which makes a body go along a track that is planned for it."""

    makes_own_moves = True

    def __init__(self, trained: T) -> None:
        self.trained, self.library, self.name = trained, trained.library, trained.run.engine

    @cached_property
    def _fallback(self) -> Model:
        return make_fallback_model(self.library)

    def for_gaits(self, *gaits: int) -> Model:
        return self._fallback if any(gait in self.shortcomings for gait in gaits) else self

    def widen_gait(self, gait: GaitStats) -> GaitStats:
        return replace(gait, slow=SPEED_SHARES[0] * gait.speed, fast=SPEED_SHARES[1] * gait.speed, can_turn=True)

    def generate(self, history: History | None, goal: Goal) -> Work[Segment]:
        if isinstance(goal, Travel):
            self.trained.check_knows(goal.gait)
            if isinstance(goal.ending, IntoGait):
                self.trained.check_knows(goal.ending.gait)
        return (yield from super().generate(history, goal))


def _describe_skeleton(library: MotionLibrary) -> dict[str, Any]:
    return {"parents": np.asarray(library.body.skeleton.parents).tolist(), "legs": len(library.body.legs)}
