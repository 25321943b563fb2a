"""The engine: what it learns from, and how a run becomes a model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...learn.adamw import AdamW
from ...learn.augmentation import TrainingClip
from ...learn.poses import PoseCode
from ...learn.run import TrainingRun
from ...learn.training import PREPARING, Loss, Objective
from ...learn.training_clips import find_captured_stretches
from ...library.library import MotionLibrary
from ...work import Work, as_stage, ready
from ..contract import Model
from ..dataset import draw_training_clips, find_validation_clips, load_pose_code, map_labels, prepare_dataset
from ..learned import InitialModel, LearnedEngine
from ..stochastic import StochasticTrainer
from .examples import make_examples, make_likelihood_loss, sample_captured_motion
from .model import FlowModel
from .network import GRAIN, MoGlowNetwork
from .rollout import TrainedFlow

STAGE = "Learning to move"
STEPS = 7000
OPTIMISER = AdamW(7e-3)
FRAMES_PER_STEP = 14  # of examples that are made, so that a longer run has more
MOST_FRAMES = 200_000
CAPTURED_FRAMES = 30_000  # of any motion, at most
COMPONENTS = (8, 48)  # of a pose, at least and at most
DRAWING = 0.8  # the share of preparing that is shown for drawing the pieces


class MoGlowTrainer(StochasticTrainer):
    stages = {STAGE: STEPS}

    def begin(self, library: MotionLibrary, rng: np.random.Generator) -> Work[InitialModel]:
        beginning, code, _ = yield from prepare_dataset(library, rng)
        network = MoGlowNetwork(_trim_code(code).spreads, len(beginning.facts["labels"]), len(library.body.legs))
        return beginning._replace(weights=network.init_weights(rng))

    def make_objective(self, library: MotionLibrary, run: TrainingRun, stage: str) -> Work[Objective]:
        trained = _load_trained(library, run)
        count = min(FRAMES_PER_STEP * run.stages[stage], MOST_FRAMES)
        pieces = yield from as_stage(draw_training_clips(library, run, count), PREPARING, 0, DRAWING)
        scoring = [
            name for name in run.facts["held_out"] if find_captured_stretches(library, trained.labels[1:], [name])
        ]
        stretches = sample_captured_motion(library, scoring, CAPTURED_FRAMES)
        captured = [TrainingClip.on_level_floor(frames) for frames in stretches]
        loss = yield from as_stage(_make_loss(trained, pieces, captured or pieces), PREPARING, DRAWING, 1)
        if unseen := find_validation_clips(library, run):
            return Objective(OPTIMISER, loss, (yield from _make_loss(trained, unseen, unseen)))
        return Objective(OPTIMISER, loss, None)

    def model(self, library: MotionLibrary, run: TrainingRun) -> Work[Model]:
        return ready(FlowModel(_load_trained(library, run)))


def _trim_code(code: PoseCode) -> PoseCode:
    """Drops the components that the grain would drown. All that the flow could draw for them is that noise."""
    count = int(np.clip(np.count_nonzero(code.spreads > GRAIN / 2), *COMPONENTS))
    return replace(code, axes=np.ascontiguousarray(code.axes[:, :count]), spreads=code.spreads[:count])


def _load_trained(library: MotionLibrary, run: TrainingRun) -> TrainedFlow:
    code, labels = _trim_code(load_pose_code(run)), map_labels(library, run)
    network = MoGlowNetwork(code.spreads, len(labels), len(library.body.legs))
    return TrainedFlow(run.engine, library, labels, code, network, run.weights)


def _make_loss(trained: TrainedFlow, travel: Sequence[TrainingClip], captured: Sequence[TrainingClip]) -> Work[Loss]:
    examples = []
    for pieces in (travel, captured):
        examples.append((yield from make_examples(pieces, trained.code, trained.labels, trained.library.body.scale)))
    return make_likelihood_loss(trained.network, *examples)


MOGLOW = LearnedEngine.of(
    "moglow",
    "MoGlow",
    "Trains on your clips first, then draws every step afresh, so none repeats. It also finds unnatural frames",
    MoGlowTrainer(),
)
