"""What a script is told of a trained model."""

from dataclasses import dataclass, field

from ..core.engines.learned import LearnedEngine
from ..core.engines.registry import ENGINES, engine_named
from ..core.errors import StridepathError
from ..core.learn.clips import changed_clips
from ..core.learn.run import Run
from ..core.learn.summary import carried_over, verdict
from ..core.library.library import Library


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
        return Trained(run.engine, run.effort, carried_over(run), verdict(run), changed, list(run.losses))

    def __str__(self) -> str:
        return f"The engine {self.engine!r} is trained at {self.effort} effort. {self.verdict}"


def learned_engine(name: object) -> LearnedEngine:
    engine = engine_named(name)
    if not isinstance(engine, LearnedEngine):
        learned = ", ".join(engine.name for engine in ENGINES if isinstance(engine, LearnedEngine))
        raise StridepathError(f"The engine {name!r} needs no training. Those that learn are: {learned}")
    return engine
