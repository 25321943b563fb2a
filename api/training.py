"""What a script is told of a trained model."""

from dataclasses import dataclass, field

from ..core.engines.learned import LearnedEngine
from ..core.engines.registry import ENGINES, engine_named
from ..core.errors import StridepathError
from ..core.learn.clips import changed_clips
from ..core.learn.run import Run
from ..core.learn.summary import carried_over, verdict
from ..core.library.library import Library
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
    def of(run: Run, library: Library) -> "Trained":
        changed = changed_clips(run.clips, library)
        score = run.facts.get(agents.ARRIVING, carried_over(run))
        return Trained(run.engine, run.effort, score, verdict_of(run), changed, list(run.losses))

    def __str__(self) -> str:
        subject = "The agents' steering" if self.engine == agents.STEERING.name else f"The engine {self.engine!r}"
        return f"{subject} is trained at {self.effort} effort. {self.verdict}"


def verdict_of(run: Run) -> str:
    return agents.verdict(run) if run.engine == agents.STEERING.name else verdict(run)


def learned_engine(name: object) -> Learner:
    """The learned engine of this name, or the agents' steering, which is trained and stored in the same way."""
    if isinstance(name, str) and name == agents.STEERING.name:
        return agents.STEERING
    engine = engine_named(name)
    if not isinstance(engine, LearnedEngine):
        learned = ", ".join(engine.name for engine in ENGINES if isinstance(engine, LearnedEngine))
        raise StridepathError(f"The engine {name!r} needs no training. Those that learn are: {learned}")
    return engine
