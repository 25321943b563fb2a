"""The three engines. They learn from the same examples, and differ in their phases and their networks."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from ...clips.corpus import find_landmark_points
from ...clips.frames import Frames
from ...learn import periodic
from ...learn.adamw import AdamW
from ...learn.augmentation import TrainingClip
from ...learn.periodic import PeriodicAutoencoder
from ...learn.poses import PoseCode
from ...learn.run import TrainingRun
from ...learn.training import PREPARING, Objective
from ...learn.training_clips import can_learn_slopes
from ...library.library import MotionLibrary
from ...work import Progress, Work, as_stage, ready
from ..contract import Model
from ..dataset import draw_training_clips, find_validation_clips, load_pose_code, map_labels, prepare_dataset
from ..learned import InitialModel, LearnedEngine, Trainer
from .model import PhasedModel
from .networks import ExpertNetwork, GatedNetwork, PhaseFunctionedNetwork
from .phases import LIMBS, Phases, extract_foot_phase, extract_local_phases
from .predictor import Examples, Predictor, make_examples
from .rollout import TrainedPredictor

STAGE = "Learning to move"
STEPS = 12_000
OPTIMISER = AdamW(3e-3)
FRAMES_PER_STEP = 7  # of examples that are made, so that a longer run has more
MOST_FRAMES = 200_000
RECALLED_FRAMES = 6000  # by which a model tells the phase of other motion
DRAWING = 0.7  # the share of preparing that is shown for drawing the pieces
FLATTENING = 2.5


class PhasedTrainer(Trainer):
    stages = {STAGE: STEPS}
    network: type[ExpertNetwork]
    channels: int
    climbs = False  # whether it is given the ground

    @abstractmethod
    def phases(self, library: MotionLibrary, run: TrainingRun, frames: Frames) -> Work[Phases]: ...

    def begin(self, library: MotionLibrary, rng: np.random.Generator) -> Work[InitialModel]:
        beginning, code, _ = yield from prepare_dataset(library, rng, self.climbs)
        return beginning._replace(
            weights=self._make_predictor(library, code, beginning.facts["labels"]).network.init_weights(rng)
        )

    def make_objective(self, library: MotionLibrary, run: TrainingRun, stage: str) -> Work[Objective]:
        predictor = self._make_predictor(library, load_pose_code(run), run.facts["labels"])
        count = min(FRAMES_PER_STEP * run.stages[stage], MOST_FRAMES)
        pieces = yield from as_stage(draw_training_clips(library, run, count, self.climbs), PREPARING, 0, DRAWING)
        examples = yield from as_stage(self._make_examples(library, run, pieces), PREPARING, DRAWING, 1)
        unseen = find_validation_clips(library, run)
        if not unseen:
            return Objective(OPTIMISER, predictor.make_loss(examples), None)
        tests = yield from self._make_examples(library, run, unseen)
        return Objective(OPTIMISER, predictor.make_loss(examples), predictor.make_loss(tests))

    def model(self, library: MotionLibrary, run: TrainingRun) -> Work[Model]:
        count = min(RECALLED_FRAMES, FRAMES_PER_STEP * run.stages[STAGE])
        pieces = yield from draw_training_clips(library, run, count, self.climbs)
        examples = yield from self._make_examples(library, run, pieces)
        predictor = self._make_predictor(library, load_pose_code(run), run.facts["labels"])
        labels, climbs = map_labels(library, run), self.climbs and can_learn_slopes(library)
        return PhasedModel(TrainedPredictor(run.engine, library, predictor, run.weights, labels, examples, climbs))

    def _make_predictor(self, library: MotionLibrary, code: PoseCode, labels: Sequence[str]) -> Predictor:
        return Predictor(self.network, code, len(labels), len(library.body.legs), self.channels)

    def _make_examples(
        self, library: MotionLibrary, run: TrainingRun, pieces: Sequence[TrainingClip]
    ) -> Work[Examples]:
        code, labels = load_pose_code(run), map_labels(library, run)
        parts: list[Examples] = []
        for piece in pieces:
            finding = self.phases(library, run, piece.frames)
            phases = yield from as_stage(finding, "Making examples", len(parts) / len(pieces))
            parts.append(make_examples(piece, phases, code, labels, library.body.scale))
            yield Progress("Making examples", len(parts) / len(pieces))
        columns = []
        for column in zip(*parts, strict=True):
            columns.append(np.concatenate(column))
            yield Progress("Making examples", 1)
        return Examples(*columns)


class PfnnTrainer(PhasedTrainer):
    network = PhaseFunctionedNetwork
    channels = 1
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
