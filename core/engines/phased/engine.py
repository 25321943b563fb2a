"""The three engines. They learn from the same examples, and differ in their phases and their networks."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from ...clips.corpus import landmark_points
from ...clips.frames import Frames
from ...learn import periodic
from ...learn.adamw import AdamW
from ...learn.periodic import Autoencoder
from ...learn.pieces import can_learn_slopes
from ...learn.poses import PoseCode
from ...learn.run import Run
from ...learn.training import PREPARING, Lesson, as_part
from ...learn.warps import Piece
from ...library.library import Library
from ...work import Progress, Work, as_stage, ready
from ..contract import Model
from ..learned import Beginning, LearnedEngine, Method
from ..syllabus import code_of, drawn_pieces, labels_of, outline, unseen_pieces
from .model import PhasedModel
from .networks import Gated, Network, PhaseFunctioned
from .phases import LIMBS, Phases, foot_phase, local_phases
from .pilot import Trained
from .predictor import Examples, Predictor, examples_of

STAGE = "Learning to move"
STEPS = 12_000
OPTIMISER = AdamW(3e-3)
FRAMES_PER_STEP = 7  # of examples that are made, so that a longer run has more
MOST_FRAMES = 200_000
RECALLED_FRAMES = 6000  # by which a model tells the phase of other motion
DRAWING = 0.7  # the share of preparing that is shown for drawing the pieces
FLATTENING = 2.5


class PhasedMethod(Method):
    stages = {STAGE: STEPS}
    network: type[Network]
    channels: int
    climbs = False  # whether it is given the ground

    @abstractmethod
    def phases(self, library: Library, run: Run, frames: Frames) -> Work[Phases]: ...

    def begin(self, library: Library, rng: np.random.Generator) -> Work[Beginning]:
        beginning, code, _ = yield from outline(library, rng, self.climbs)
        return beginning._replace(
            weights=self._predictor(library, code, beginning.facts["labels"]).network.initial(rng)
        )

    def lesson(self, library: Library, run: Run, stage: str) -> Work[Lesson]:
        predictor = self._predictor(library, code_of(run), run.facts["labels"])
        count = min(FRAMES_PER_STEP * run.stages[stage], MOST_FRAMES)
        pieces = yield from as_part(drawn_pieces(library, run, count, self.climbs), PREPARING, 0, DRAWING)
        examples = yield from as_part(self._examples(library, run, pieces), PREPARING, DRAWING, 1)
        unseen = unseen_pieces(library, run)
        if not unseen:
            return Lesson(OPTIMISER, predictor.loss_on(examples), None)
        tests = yield from self._examples(library, run, unseen)
        return Lesson(OPTIMISER, predictor.loss_on(examples), predictor.loss_on(tests))

    def model(self, library: Library, run: Run) -> Work[Model]:
        count = min(RECALLED_FRAMES, FRAMES_PER_STEP * run.stages[STAGE])
        pieces = yield from drawn_pieces(library, run, count, self.climbs)
        examples = yield from self._examples(library, run, pieces)
        predictor = self._predictor(library, code_of(run), run.facts["labels"])
        labels, climbs = labels_of(library, run), self.climbs and can_learn_slopes(library)
        return PhasedModel(Trained(run.engine, library, predictor, run.weights, labels, examples, climbs))

    def _predictor(self, library: Library, code: PoseCode, labels: Sequence[str]) -> Predictor:
        return Predictor(self.network, code, len(labels), len(library.body.legs), self.channels)

    def _examples(self, library: Library, run: Run, pieces: Sequence[Piece]) -> Work[Examples]:
        code, labels = code_of(run), labels_of(library, run)
        parts: list[Examples] = []
        for piece in pieces:
            finding = self.phases(library, run, piece.frames)
            phases = yield from as_stage(finding, "Making examples", len(parts) / len(pieces))
            parts.append(examples_of(piece, phases, code, labels, library.body.scale))
            yield Progress("Making examples", len(parts) / len(pieces))
        columns = []
        for column in zip(*parts, strict=True):
            columns.append(np.concatenate(column))
            yield Progress("Making examples", 1)
        return Examples(*columns)


class Pfnn(PhasedMethod):
    network = PhaseFunctioned
    channels = 1
    climbs = True

    def phases(self, library: Library, run: Run, frames: Frames) -> Work[Phases]:
        return ready(foot_phase(frames))


class LocalPhase(PhasedMethod):
    network = Gated
    channels = LIMBS

    def phases(self, library: Library, run: Run, frames: Frames) -> Work[Phases]:
        return ready(local_phases(library.body, frames))


class DeepPhase(PhasedMethod):
    stages = {periodic.STAGE: periodic.STEPS, STAGE: STEPS}
    network = Gated
    channels = periodic.CHANNELS

    def begin(self, library: Library, rng: np.random.Generator) -> Work[Beginning]:
        facts, tables, weights = yield from super().begin(library, rng)
        autoencoder = Autoencoder.fitted(library)
        return Beginning(facts, tables | {periodic.AXES: autoencoder.axes}, weights | autoencoder.initial(rng))

    def lesson(self, library: Library, run: Run, stage: str) -> Work[Lesson]:
        if stage == periodic.STAGE:
            return ready(Autoencoder.of(run).lesson(library, run.facts["held_out"]))
        return super().lesson(library, run, stage)

    def phases(self, library: Library, run: Run, frames: Frames) -> Work[Phases]:
        found = yield from Autoencoder.of(run).phases(run.weights, landmark_points(library.body, frames))
        # Amplitudes tell the tempo. Left whole, they would be heeded for it instead of the wishes.
        return Phases.of(np.exp(1j * np.angle(found)) * np.tanh(FLATTENING * np.abs(found)))


PFNN = LearnedEngine.of(
    "pfnn",
    "Phase-Functioned Network",
    "Trains on your clips first, then makes any speed and bend with no transitions. For two legs, on any ground",
    Pfnn(),
)
LOCAL_PHASE = LearnedEngine.of(
    "local_phase",
    "Local Phases",
    "Trains on your clips first. Each limb keeps its own time, so it serves four legs too",
    LocalPhase(),
)
DEEP_PHASE = LearnedEngine.of(
    "deep_phase",
    "DeepPhase",
    "Trains on your clips first, and finds their rhythms by itself, whatever their foot contacts are",
    DeepPhase(),
)
