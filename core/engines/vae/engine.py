"""The engine, and its three stages of training."""

from dataclasses import asdict

import numpy as np

from ...arrays import Array
from ...clips.frames import Frames
from ...clips.spot_steps import step_on_the_spot
from ...learn.adamw import AdamW
from ...learn.run import SCORED_STAGE, UNTRAINED_LOSS, TrainingRun
from ...learn.training import PREPARING, Objective
from ...library.library import MotionLibrary
from ...work import Work, as_stage
from ..autoregressive import RolloutController
from ..contract import Model, WanderingModel
from ..goals import Stand, Turn
from ..learned import InitialModel, LearnedEngine, Trainer
from ..segment import MADE, History, Segment
from ..stochastic import StochasticModel, VarietySettings
from ..trained import DRAWING, MOST_FRAMES, TrainedNetwork, prepare_dataset
from ..trajectory_features import TrajectoryFeatures
from .autoencoder import ConditionalVae
from .imitation import make_imitation_objective
from .reinforcement import make_practice_objective
from .rollout import VaeRollout, wander
from .states import StateScales, make_examples
from .trained import UNITS, TrainedVae, make_policy

ENCODING = "Learning the motion"
IMITATING = "Learning to steer"
PRACTISING = "Practising"
OPTIMISER = AdamW(3e-3)
FRAMES_PER_STEP = 14  # of examples that are made for each step of the first stage, so that a longer run has more
RECALLED_FRAMES = 10_000  # that a model and its practice begin from


class VaeModel(StochasticModel[TrainedVae], WanderingModel):
    def start_rollout(self, recent: Frames, trajectory: TrajectoryFeatures, rank: int = 0) -> VaeRollout:
        return VaeRollout(self, recent, trajectory)

    def wander(self, gait: int, seconds: float, radius: float) -> Work[Frames]:
        self.trained.check_knows(gait)
        first = self.make_first_frame(gait, self.library.gaits[gait].speed, self.seed)
        return wander(RolloutController(self, first), gait, seconds, radius)

    def _example(self, trajectory: TrajectoryFeatures, rank: int) -> tuple[Array, Array]:
        state = self.trained.examples.states.pick(self.trained.rank_examples(trajectory)[rank : rank + 1])
        return state.code, state.contacts

    def _stay(self, history: History, goal: Turn | Stand) -> Work[Segment]:
        """Stands by the decoder, but turns procedurally: such steps are so small that the decoder would swivel."""
        if isinstance(goal, Stand):
            return (yield from super()._stay(history, goal))
        frames = step_on_the_spot(self.library.body, history.frames[-1:].remove_root_motion(), 0j, goal.angle)
        return Segment.on_the_spot(f"{MADE}turn on the spot", history, frames)


class VaeTrainer(Trainer):
    stages = {ENCODING: 4500, IMITATING: 9000, PRACTISING: 1000}
    step_costs = {IMITATING: 0.2}
    Settings = VarietySettings

    def begin(self, library: MotionLibrary, rng: np.random.Generator) -> Work[InitialModel]:
        (facts, tables, _), code, pieces = yield from prepare_dataset(library, rng)
        units = StateScales.fit(library.body, code, pieces)
        autoencoder = ConditionalVae(code, units, len(facts["labels"]), len(library.body.legs))
        tables |= {UNITS + name: table for name, table in asdict(units).items()}
        weights = autoencoder.init_weights(rng) | make_policy(autoencoder).init_weights(rng)
        labels = [library.labels.index(name) for name in facts["labels"]]
        examples = yield from make_examples(pieces, code, labels, library.body.scale)
        facts[SCORED_STAGE] = 0
        facts[UNTRAINED_LOSS] = float(autoencoder.make_loss(examples, lambda: 1.0)(weights, rng))
        return InitialModel(facts, tables, weights)

    def make_objective(self, library: MotionLibrary, run: TrainingRun, stage: str) -> Work[Objective]:
        trained = yield from _load_trained(library, run, RECALLED_FRAMES if stage == PRACTISING else MOST_FRAMES)
        if stage == PRACTISING:
            return (yield from make_practice_objective(trained, stage))
        if stage == IMITATING:
            return make_imitation_objective(trained, stage)
        loss = trained.autoencoder.make_loss(trained.examples, lambda: run.step / run.stages[ENCODING])
        if not (unseen := trained.find_validation_clips()):
            return Objective(OPTIMISER, loss, None)
        tests = yield from make_examples(unseen, trained.code, trained.labels, library.body.scale)
        return Objective(OPTIMISER, loss, trained.autoencoder.make_loss(tests, lambda: 1.0))

    def model(self, library: MotionLibrary, run: TrainingRun) -> Work[Model]:
        return VaeModel((yield from _load_trained(library, run, RECALLED_FRAMES)))


def _load_trained(library: MotionLibrary, run: TrainingRun, most: int) -> Work[TrainedVae]:
    """Reads a run, with about `most` frames of examples at most."""
    trained, count = TrainedNetwork(library, run), min(FRAMES_PER_STEP * run.stages[ENCODING], most)
    pieces = yield from as_stage(trained.draw_clips(count), PREPARING, 0, DRAWING)
    making = make_examples(pieces, trained.code, trained.labels, library.body.scale)
    return TrainedVae(library, run, (yield from as_stage(making, PREPARING, DRAWING, 1)))


VAE = LearnedEngine.of(
    "vae",
    "Motion VAE",
    "Trains on your clips first, then never takes the same step twice. A learned policy steers it",
    VaeTrainer(),
    wanders=True,
)
