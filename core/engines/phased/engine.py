"""The three engines. They learn from the same examples, and differ in their phases and their networks."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ... import bulk
from ...arrays import Array
from ...clips.corpus import find_landmark_points
from ...clips.frames import Frames
from ...learn import periodic
from ...learn.adamw import AdamW
from ...learn.augmentation import TrainingClip
from ...learn.periodic import PeriodicAutoencoder
from ...learn.poses import PoseCode
from ...learn.run import TrainingRun
from ...learn.training import PREPARING, Objective
from ...library.library import MotionLibrary
from ...work import Progress, Work, as_stage, ready
from ..autoregressive import AutoregressiveModel
from ..contract import Model
from ..learned import InitialModel, LearnedEngine, Trainer
from ..rollout import Rollout
from ..trained import DRAWING, TrainedNetwork, prepare_dataset
from ..trajectory_features import TrajectoryFeatures
from .networks import ExpertNetwork, GatedNetwork, PhaseFunctionedNetwork
from .phases import LIMBS, Phases, extract_foot_phase, extract_local_phases
from .predictor import PhasedExamples, Predictor, make_examples
from .rollout import PhasedRollout, TrainedPredictor

STAGE = "Learning to move"
STEPS = 12_000
OPTIMISER = AdamW(3e-3)
FRAMES_PER_STEP = 7  # of examples that are made, so that a longer run has more
RECALLED_FRAMES = 6000  # by which a model tells the phase of other motion
FLATTENING = 2.5
FEW_HARMONICS = 3  # which a stored run has if it does not say


class PhasedModel(AutoregressiveModel[TrainedPredictor]):
    def start_rollout(self, recent: Frames, trajectory: TrajectoryFeatures, rank: int = 0) -> Rollout:
        return PhasedRollout(self.trained, recent, trajectory, rank)

    def _example(self, trajectory: TrajectoryFeatures, rank: int) -> tuple[Array, Array]:
        chosen = self.trained.rank_examples(trajectory)[rank : rank + 1]
        return self.trained.examples.codes[chosen], self.trained.examples.contacts[chosen]


class PhasedTrainer(Trainer):
    stages = {STAGE: STEPS}
    network: type[ExpertNetwork]
    channels: int
    harmonics = FEW_HARMONICS  # of each phase, that the experts are given
    climbs = False  # whether it is given the ground

    @abstractmethod
    def phases(self, library: MotionLibrary, run: TrainingRun, frames: Frames) -> Work[Phases]: ...

    def begin(self, library: MotionLibrary, rng: np.random.Generator) -> Work[InitialModel]:
        beginning, code, _ = yield from prepare_dataset(library, rng, self.climbs)
        facts = beginning.facts | {"harmonics": self.harmonics}
        return InitialModel(
            facts, beginning.tables, self._make_predictor(library, code, facts).network.init_weights(rng)
        )

    def make_objective(self, library: MotionLibrary, run: TrainingRun, stage: str) -> Work[Objective]:
        trained = TrainedNetwork(library, run, self.climbs)
        predictor = self._make_predictor(library, trained.code, run.facts)
        pieces = yield from as_stage(trained.draw_clips(FRAMES_PER_STEP * run.stages[stage]), PREPARING, 0, DRAWING)
        examples = yield from as_stage(self._make_examples(trained, pieces), PREPARING, DRAWING, 1)
        unseen = trained.find_validation_clips()
        held_out_loss = predictor.make_loss((yield from self._make_examples(trained, unseen))) if unseen else None
        return Objective(OPTIMISER, predictor.make_loss(examples), held_out_loss)

    def model(self, library: MotionLibrary, run: TrainingRun) -> Work[Model]:
        trained = TrainedNetwork(library, run, self.climbs)
        predictor = self._make_predictor(library, trained.code, run.facts)
        pieces = yield from trained.draw_clips(min(RECALLED_FRAMES, FRAMES_PER_STEP * run.stages[STAGE]))
        return PhasedModel(TrainedPredictor(trained, predictor, (yield from self._make_examples(trained, pieces))))

    def _make_predictor(self, library: MotionLibrary, code: PoseCode, facts: Mapping[str, Any]) -> Predictor:
        harmonics = facts.get("harmonics", FEW_HARMONICS)
        return Predictor(self.network, code, len(facts["labels"]), len(library.body.legs), self.channels, harmonics)

    def _make_examples(self, trained: TrainedNetwork, pieces: Sequence[TrainingClip]) -> Work[PhasedExamples]:
        parts: list[PhasedExamples] = []
        for piece in pieces:
            finding = self.phases(trained.library, trained.run, piece.frames)
            phases = yield from as_stage(finding, "Making examples", len(parts) / len(pieces))
            parts.append(make_examples(trained, piece, phases))
            yield Progress("Making examples", len(parts) / len(pieces))
        return (yield from as_stage(bulk.concatenate(parts, "Making examples"), "Making examples", 1))


class PfnnTrainer(PhasedTrainer):
    network = PhaseFunctionedNetwork
    channels = 1
    harmonics = 10  # a lone phase has no noise in training, so it can time a landing to the frame
    climbs = True

    def phases(self, library: MotionLibrary, run: TrainingRun, frames: Frames) -> Work[Phases]:
        return ready(extract_foot_phase(frames))


class LocalPhaseTrainer(PhasedTrainer):
    network = GatedNetwork
    channels = LIMBS

    def phases(self, library: MotionLibrary, run: TrainingRun, frames: Frames) -> Work[Phases]:
        return ready(extract_local_phases(library.body, frames))


class DeepPhaseTrainer(PhasedTrainer):
    stages = {periodic.STAGE: periodic.STEPS, STAGE: STEPS}
    network = GatedNetwork
    channels = periodic.CHANNELS

    def begin(self, library: MotionLibrary, rng: np.random.Generator) -> Work[InitialModel]:
        facts, tables, weights = yield from super().begin(library, rng)
        autoencoder = PeriodicAutoencoder.fit(library)
        return InitialModel(facts, tables | {periodic.AXES: autoencoder.axes}, weights | autoencoder.init_weights(rng))

    def make_objective(self, library: MotionLibrary, run: TrainingRun, stage: str) -> Work[Objective]:
        if stage == periodic.STAGE:
            return ready(PeriodicAutoencoder.of(run).make_objective(library, run.facts["held_out"]))
        return super().make_objective(library, run, stage)

    def phases(self, library: MotionLibrary, run: TrainingRun, frames: Frames) -> Work[Phases]:
        found = yield from PeriodicAutoencoder.of(run).phases(run.weights, find_landmark_points(library.body, frames))
        # Amplitudes tell the tempo. Left whole, they would be read for it instead of the trajectory.
        return Phases.of(np.exp(1j * np.angle(found)) * np.tanh(FLATTENING * np.abs(found)))


PFNN = LearnedEngine.of(
    "pfnn",
    "Phase-Functioned Network",
    "Trains on your clips first, then makes any speed and bend with no transitions. For two legs, on any ground",
    PfnnTrainer(),
)
LOCAL_PHASE = LearnedEngine.of(
    "local_phase",
    "Local Phases",
    "Trains on your clips first. Each limb keeps its own time, so it serves four legs too",
    LocalPhaseTrainer(),
)
DEEP_PHASE = LearnedEngine.of(
    "deep_phase",
    "DeepPhase",
    "Trains on your clips first, and finds their rhythms by itself, whatever their foot contacts are",
    DeepPhaseTrainer(),
)
