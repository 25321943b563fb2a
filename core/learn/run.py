"""A training run as plain data: all that is needed to go on with it, or to use what it learned."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..arrays import Array
from . import model_file

EFFORTS = {"quick": 0.25, "normal": 1.0, "thorough": 4.0}  # times an engine's usual number of steps
# Facts that a run may have.
SCORED_STAGE = "scored_stage"  # its number, if it is not the last
UNTRAINED_LOSS = "untrained_loss"  # if that stage begins with an easier task than it is scored on
ARRAY_GROUPS = ("weights", "tables", "moments")


@dataclass(eq=False)
class TrainingRun:
    """A run's state, which training changes in place. It is whole between two slices of work, and can be saved."""

    engine: str
    effort: str
    seed: int
    clips: dict[str, list[float]]  # the fingerprint of each clip that it is trained on
    stages: dict[str, int]  # the title of each, in order, with its number of steps
    facts: dict[str, Any]  # the engine's own, as JSON
    tables: dict[str, Array]  # likewise its arrays that are not trained, such as the scales of features
    weights: dict[str, Array]
    moments: dict[str, Array] = field(default_factory=dict)  # the optimiser's, within a stage
    losses: list[float] = field(default_factory=list)  # one for each step so far
    scores: dict[str, float | None] = field(default_factory=dict)  # each finished stage's loss on held-out clips

    @property
    def step(self) -> int:
        return len(self.losses)

    @property
    def steps(self) -> int:
        return sum(self.stages.values())

    @property
    def finished(self) -> bool:
        return len(self.scores) == len(self.stages)

    @property
    def scored_stage(self) -> int:
        """The index of the stage that the run is judged by."""
        return int(self.facts.get(SCORED_STAGE, -1))

    @property
    def score(self) -> float | None:
        """The scored stage's loss on held-out clips. None until the run is finished, or if no clip was spare."""
        return list(self.scores.values())[self.scored_stage] if self.finished else None

    def to_bytes(self) -> bytes:
        facts = {name: value for name, value in vars(self).items() if name not in (*ARRAY_GROUPS, "losses")}
        arrays = {f"{group}/{name}": array for group in ARRAY_GROUPS for name, array in getattr(self, group).items()}
        if self.finished:  # training ends by rounding them, so this loses nothing
            arrays |= {f"weights/{name}": array.astype(np.float16) for name, array in self.weights.items()}
        return model_file.to_bytes(facts, {**arrays, "losses": np.array(self.losses, np.float32)})

    @staticmethod
    def from_bytes(data: bytes) -> "TrainingRun":
        facts, arrays = model_file.from_bytes(data)
        losses = arrays.pop("losses").tolist()
        groups: dict[str, Any] = {group: {} for group in ARRAY_GROUPS}
        for path, array in arrays.items():
            group, name = path.split("/", 1)
            groups[group][name] = array.astype(np.float32)
        return TrainingRun(**facts, **groups, losses=losses)
