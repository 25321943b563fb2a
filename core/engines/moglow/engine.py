"""The engine: what it learns from, and how a run becomes a model."""

from collections.abc import Sequence

import numpy as np

from ...arrays import Array
from ...clips.frames import RATE, Frames
from ...learn.adamw import AdamW
from ...learn.augmentation import TrainingClip
from ...learn.run import TrainingRun
from ...learn.training import PREPARING, Loss, Objective
from ...learn.training_clips import find_captured_stretches
from ...library.library import MotionLibrary
from ...work import Work, as_stage, ready
from ..contract import Model
from ..learned import InitialModel, LearnedEngine, Trainer
from ..stochastic import StochasticModel, VarietySettings
from ..trained import DRAWING, prepare_dataset
from ..trajectory_features import TrajectoryFeatures
from .examples import make_examples, make_likelihood_loss, sample_captured_motion
from .network import MoGlowNetwork
from .rollout import FlowRollout, PoseSampler, TrainedFlow, trim_code

STAGE = "Learning to move"
STEPS = 7000
OPTIMISER = AdamW(7e-3)
FRAMES_PER_STEP = 14  # of examples that are made, so that a longer run has more
CAPTURED_FRAMES = 30_000  # of any motion, at most
RUN_IN = 2 * RATE  # frames in which the flow falls into a gait, before a take opens
OPENING_FRAMES = 3  # between one opening and the next


class FlowModel(StochasticModel[TrainedFlow]):
    def start_rollout(self, recent: Frames, trajectory: TrajectoryFeatures, rank: int = 0) -> FlowRollout:
        return FlowRollout(self, recent, trajectory)

    def _example(self, trajectory: TrajectoryFeatures, rank: int) -> tuple[Array, Array]:
        """The pose that the flow has got to, some time after it was first given this trajectory."""
        sampler = PoseSampler(self.trained, np.zeros((1, self.trained.network.size), np.float32), trajectory)
        no_noise = np.zeros_like(sampler.codes[0])
        return [sampler.draw(trajectory, no_noise) for _ in range(RUN_IN + OPENING_FRAMES * rank)][-1]


class MoGlowTrainer(Trainer):
    Settings = VarietySettings
    stages = {STAGE: STEPS}

    def begin(self, library: MotionLibrary, rng: np.random.Generator) -> Work[InitialModel]:
        beginning, code, _ = yield from prepare_dataset(library, rng)
        network = MoGlowNetwork(trim_code(code).spreads, len(beginning.facts["labels"]), len(library.body.legs))
        return beginning._replace(weights=network.init_weights(rng))

    def make_objective(self, library: MotionLibrary, run: TrainingRun, stage: str) -> Work[Objective]:
        trained = TrainedFlow(library, run)
        pieces = yield from as_stage(trained.draw_clips(FRAMES_PER_STEP * run.stages[stage]), PREPARING, 0, DRAWING)
        scoring = [name for name in run.facts["held_out"] if find_captured_stretches(library, trained.gaits, [name])]
        stretches = sample_captured_motion(library, scoring, CAPTURED_FRAMES)
        captured = [TrainingClip.on_level_floor(frames) for frames in stretches]
        loss = yield from as_stage(_make_loss(trained, pieces, captured or pieces), PREPARING, DRAWING, 1)
        unseen = trained.find_validation_clips()
        return Objective(OPTIMISER, loss, (yield from _make_loss(trained, unseen, unseen)) if unseen else None)

    def model(self, library: MotionLibrary, run: TrainingRun) -> Work[Model]:
        return ready(FlowModel(TrainedFlow(library, run)))


def _make_loss(trained: TrainedFlow, travel: Sequence[TrainingClip], captured: Sequence[TrainingClip]) -> Work[Loss]:
    of_travel = yield from make_examples(trained, travel)
    of_captured = yield from make_examples(trained, captured)
    return make_likelihood_loss(trained.network, of_travel, of_captured)


MOGLOW = LearnedEngine.of(
    "moglow",
    "MoGlow",
    "Trains on your clips first, then draws every step afresh, so none repeats. It also finds unnatural frames",
    MoGlowTrainer(),
)
