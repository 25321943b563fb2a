"""What a script is told of a trained model."""

from dataclasses import dataclass, field

from ..core.engines.learned import LearnedEngine
from ..core.engines.registry import ENGINES, find_engine
from ..core.errors import StridepathError
from ..core.learn.clips import find_changed_clips
from ..core.learn.run import TrainingRun
from ..core.learn.summary import describe_score, measure_generalisation
from ..core.library.library import MotionLibrary
from ..core.planners.agents import training as agents
from ..scene.library.training import Learner


@dataclass(frozen=True)
class Trained:
    """docs/training.md describes each field."""

    engine: str
    effort: str
    score: float | None
    verdict: str
    changed_clips: list[str]
    losses: list[float] = field(repr=False)

    @staticmethod
    def of(run: TrainingRun, library: MotionLibrary) -> "Trained":
        changed = find_changed_clips(run.clips, library)
        score = run.facts.get(agents.ARRIVING, measure_generalisation(run))
        return Trained(run.engine, run.effort, score, verdict_of(run), changed, list(run.losses))

    def __str__(self) -> str:
        subject = "The agents' steering" if self.engine == agents.STEERING.name else f"The engine {self.engine!r}"
        return f"{subject} is trained at {self.effort} effort. {self.verdict}"


def verdict_of(run: TrainingRun) -> str:
    return agents.verdict(run) if run.engine == agents.STEERING.name else describe_score(run)


def learned_engine(name: object) -> Learner:
    """The learned engine of this name, or the agents' steering, which is trained and stored in the same way."""
    if isinstance(name, str) and name == agents.STEERING.name:
        return agents.STEERING
    engine = find_engine(name)
    if not isinstance(engine, LearnedEngine):
        learned = ", ".join(engine.name for engine in ENGINES if isinstance(engine, LearnedEngine))
        raise StridepathError(f"The engine {name!r} needs no training. Those that learn are: {learned}")
    return engine
