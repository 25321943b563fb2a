"""Advances a run, a step at a time. Each step's batch depends only on the seed and the step's number."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..errors import StridepathError
from ..work import Progress, Work, as_stage
from .adamw import AdamW
from .autodiff import Value, Weights, value_and_gradients
from .run import TrainingRun

PREPARING = "Preparing to train"
DIVERGED = 1000  # times a stage's first loss, or times 1 if that is more
SCORING_BATCHES = 20

Loss = Callable[[Weights, np.random.Generator], Value]  # of one batch, which it draws with that generator


@dataclass(frozen=True)
class Objective:
    """What one stage learns from. Only the weights that its loss uses are changed."""

    optimiser: AdamW
    loss: Loss
    held_out_loss: Loss | None
    prepare: Callable[[int], Work[None]] | None = None  # before each step, given its number within the stage


def train(run: TrainingRun, objective_for: Callable[[str], Work[Objective]]) -> Work[None]:
    """Trains a run to its end. `objective_for` is given a stage's title when the stages before it are finished."""
    first = 0
    for title, steps in run.stages.items():
        if title not in run.scores:
            objective = yield from as_stage(objective_for(title), PREPARING, 0, 1)
            while run.step < first + steps:
                if objective.prepare:
                    yield from as_stage(objective.prepare(run.step - first), title, run.step / run.steps)
                _take_step(run, objective, first, steps)
                yield Progress(title, run.step / run.steps)
            yield from _finish_stage(run, objective, title)
        first += steps


def _take_step(run: TrainingRun, objective: Objective, first: int, steps: int) -> None:
    rng = np.random.default_rng([run.seed, run.step])
    with np.errstate(all="ignore"):  # an overflow shows in the loss
        loss, found = value_and_gradients(lambda weights: objective.loss(weights, rng), run.weights)
    limit = DIVERGED * max(abs(run.losses[first]), 1) if run.step > first else math.inf
    if not loss < limit:
        raise _divergence_error(run)
    objective.optimiser.update(run.weights, run.moments, found, run.step - first, steps)
    run.losses.append(float(np.float32(loss)))


def _finish_stage(run: TrainingRun, objective: Objective, title: str) -> Work[None]:
    """Rounds the weights to the half precision that they are stored in, and scores those."""
    if not all((np.abs(array) < np.finfo(np.float16).max).all() for array in run.weights.values()):
        raise _divergence_error(run)
    weights = {name: array.astype(np.float16).astype(np.float32) for name, array in run.weights.items()}
    losses = []
    if objective.held_out_loss:
        rng = np.random.default_rng(run.seed)
        for _ in range(SCORING_BATCHES):
            losses.append(float(objective.held_out_loss(weights, rng)))
            yield Progress(title, run.step / run.steps)
    run.weights = weights
    run.moments = {}
    run.scores[title] = float(np.mean(losses)) if losses else None


def _divergence_error(run: TrainingRun) -> StridepathError:
    return StridepathError(
        f"Training of the engine {run.engine!r} diverged at step {run.step} of {run.steps}. "
        "Switch off any clip with wild or broken frames and train again, or use another engine"
    )
