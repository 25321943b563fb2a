"""The engine, and its three stages of training."""

from dataclasses import fields

import numpy as np

from ...learn.adamw import AdamW
from ...learn.run import SCORED_STAGE, UNTRAINED_LOSS, TrainingRun
from ...learn.training import PREPARING, Objective
from ...library.library import MotionLibrary
from ...work import Work, as_stage
from ..contract import Model
from ..dataset import draw_training_clips, find_validation_clips, load_pose_code, map_labels, prepare_dataset
from ..learned import InitialModel, LearnedEngine
from ..stochastic import StochasticTrainer
from .autoencoder import ConditionalVae
from .model import VaeModel
from .policy import LatentSteering
from .reinforcement import FineTuning
from .states import Examples, StateScales, make_examples
from .tasks import draw_task_trajectories
from .trained import NAME, TrainedVae

ENCODING = "Learning the motion"
IMITATING = "Learning to steer"
PRACTISING = "Practising"
OPTIMISER = AdamW(3e-3)
FRAMES_PER_STEP = 14  # of examples that are made for each step of the first stage, so that a longer run has more
MOST_FRAMES = 200_000
RECALLED_FRAMES = 10_000  # that a model and its practice begin from
DRAWING = 0.7  # the share of preparing that is shown for drawing the pieces
UNITS = "units."  # among a run's tables


class VaeTrainer(StochasticTrainer):
    stages = {ENCODING: 4500, IMITATING: 9000, PRACTISING: 1000}
    step_costs = {IMITATING: 0.2}
    wanders = True

    def begin(self, library: MotionLibrary, rng: np.random.Generator) -> Work[InitialModel]:
        (facts, tables, _), code, pieces = yield from prepare_dataset(library, rng)
        units = StateScales.fit(library.body, code, pieces)
        steering = LatentSteering(ConditionalVae(code, units, len(facts["labels"]), len(library.body.legs)))
        tables |= {UNITS + field.name: getattr(units, field.name) for field in fields(units)}
        weights = steering.autoencoder.init_weights(rng) | steering.policy.init_weights(rng)
        labels = [library.labels.index(name) for name in facts["labels"]]
        examples = yield from make_examples(pieces, code, labels, library.body.scale)
        facts[SCORED_STAGE] = 0
        facts[UNTRAINED_LOSS] = float(steering.autoencoder.make_loss(examples, lambda: 1.0)(weights, rng))
        return InitialModel(facts, tables, weights)

    def make_objective(self, library: MotionLibrary, run: TrainingRun, stage: str) -> Work[Objective]:
        if stage == PRACTISING:
            trained = yield from _load_trained(library, run)
            rng = np.random.default_rng(run.seed)
            tasks = yield from draw_task_trajectories(library, trained.labels, len(trained.examples.left), rng)
            return FineTuning(trained, tasks).make_objective(run, stage)
        steering = _load_steering(library, run)
        examples = yield from _make_examples(library, run, MOST_FRAMES)
        if stage == IMITATING:
            return steering.make_objective(run, stage, examples)
        loss = steering.autoencoder.make_loss(examples, lambda: run.step / run.stages[ENCODING])
        if not (unseen := find_validation_clips(library, run)):
            return Objective(OPTIMISER, loss, None)
        tests = yield from make_examples(unseen, load_pose_code(run), map_labels(library, run), library.body.scale)
        return Objective(OPTIMISER, loss, steering.autoencoder.make_loss(tests, lambda: 1.0))

    def model(self, library: MotionLibrary, run: TrainingRun) -> Work[Model]:
        return VaeModel((yield from _load_trained(library, run)))


def _load_steering(library: MotionLibrary, run: TrainingRun) -> LatentSteering:
    units = StateScales(*(run.tables[UNITS + field.name] for field in fields(StateScales)))
    return LatentSteering(ConditionalVae(load_pose_code(run), units, len(run.facts["labels"]), len(library.body.legs)))


def _make_examples(library: MotionLibrary, run: TrainingRun, most: int) -> Work[Examples]:
    count = min(FRAMES_PER_STEP * run.stages[ENCODING], most)
    pieces = yield from as_stage(draw_training_clips(library, run, count), PREPARING, 0, DRAWING)
    making = make_examples(pieces, load_pose_code(run), map_labels(library, run), library.body.scale)
    return (yield from as_stage(making, PREPARING, DRAWING, 1))


def _load_trained(library: MotionLibrary, run: TrainingRun) -> Work[TrainedVae]:
    examples = yield from _make_examples(library, run, RECALLED_FRAMES)
    return TrainedVae(library, _load_steering(library, run), run.weights, map_labels(library, run), examples)


VAE = LearnedEngine.of(
    NAME,
    "Motion VAE",
    "Trains on your clips first, then never takes the same step twice. A learned policy steers it",
    VaeTrainer(),
)
