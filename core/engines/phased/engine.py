"""The three engines. They learn from the same examples, and differ in their phases and their networks."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import fields

import numpy as np

from ...clips.corpus import landmark_points
from ...clips.frames import Frames
from ...clips.labels import IDLE
from ...errors import StridepathError
from ...learn import periodic
from ...learn.adamw import AdamW
from ...learn.clips import held_out_clips
from ...learn.periodic import Autoencoder
from ...learn.pieces import Sources, captured_stretches, find_sources, learnable_gaits
from ...learn.poses import PoseCode
from ...learn.run import Run
from ...learn.training import PREPARING, Lesson, as_part
from ...learn.warps import Piece
from ...library.library import Library
from ...work import Progress, Work, as_stage, ready
from ..contract import Model
from ..learned import Beginning, LearnedEngine, Method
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
CODE_FRAMES = 5000  # of examples from which the poses' code is found
RECALLED_FRAMES = 6000  # by which a model tells the phase of other motion
DRAWING = 0.7  # the share of preparing that is shown for drawing the pieces
FLATTENING = 2.5
HELD_OUT_FRAMES = 10_000  # at most


class PhasedMethod(Method):
    stages = {STAGE: STEPS}
    network: type[Network]
    channels: int
    climbs = False  # whether it is given the ground

    @abstractmethod
    def phases(self, library: Library, run: Run, frames: Frames) -> Work[Phases]: ...

    def begin(self, library: Library, rng: np.random.Generator) -> Work[Beginning]:
        library.find_gait(None)  # which says why, if nothing travels
        held_out = held_out_clips(library, rng)
        sources = yield from self._sources(library, learnable_gaits(library), held_out)
        pieces = yield from sources.drawn(CODE_FRAMES, rng)
        code = PoseCode.fitted(library.body, Frames.joined([piece.frames for piece in pieces]))
        names = [library.labels[label] for label in (IDLE, *sources.gaits)]
        weights = self._predictor(library, code, names).network.initial(rng)
        tables = {field.name: getattr(code, field.name) for field in fields(code)}
        return Beginning({"labels": names, "held_out": held_out}, tables, weights)

    def lesson(self, library: Library, run: Run, stage: str) -> Work[Lesson]:
        gaits, held_out = _labels(library, run)[1:], run.facts["held_out"]
        predictor = self._predictor(library, _code(run), run.facts["labels"])
        sources = yield from self._sources(library, gaits, held_out)
        count = min(FRAMES_PER_STEP * run.stages[stage], MOST_FRAMES)
        pieces = yield from as_part(sources.drawn(count, np.random.default_rng(run.seed)), PREPARING, 0, DRAWING)
        examples = yield from as_part(self._examples(library, run, pieces), PREPARING, DRAWING, 1)
        unseen = captured_stretches(library, gaits, held_out)
        if not unseen:
            return Lesson(OPTIMISER, predictor.loss_on(examples), None)
        unseen = unseen[:: 1 + sum(len(piece.frames) for piece in unseen) // HELD_OUT_FRAMES]
        tests = yield from self._examples(library, run, unseen)
        return Lesson(OPTIMISER, predictor.loss_on(examples), predictor.loss_on(tests))

    def model(self, library: Library, run: Run) -> Work[Model]:
        labels = _labels(library, run)
        gaits = [label for label in labels[1:] if label >= 0]
        sources = yield from self._sources(library, gaits, run.facts["held_out"])
        count = min(RECALLED_FRAMES, FRAMES_PER_STEP * run.stages[STAGE])
        pieces = yield from sources.drawn(count, np.random.default_rng(run.seed))
        examples = yield from self._examples(library, run, pieces)
        predictor = self._predictor(library, _code(run), run.facts["labels"])
        return PhasedModel(Trained(run.engine, library, predictor, run.weights, labels, examples))

    def _predictor(self, library: Library, code: PoseCode, labels: Sequence[str]) -> Predictor:
        return Predictor(self.network, code, len(labels), len(library.body.legs), self.channels)

    def _sources(self, library: Library, gaits: Sequence[int], held_out: Sequence[str]) -> Work[Sources]:
        sources = yield from find_sources(library, gaits, held_out, self.climbs)
        if not sources.gaits:
            raise StridepathError(
                "The library has no way of travelling for the engine to learn, or none that it was trained on. "
                "Add a walk of at least two full strides, and train again"
            )
        return sources

    def _examples(self, library: Library, run: Run, pieces: Sequence[Piece]) -> Work[Examples]:
        code, labels = _code(run), _labels(library, run)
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


def _code(run: Run) -> PoseCode:
    return PoseCode(*(run.tables[field.name] for field in fields(PoseCode)))


def _labels(library: Library, run: Run) -> list[int]:
    """The library's number for each that the run knows by name, or -1 if it has no such gait any more."""
    numbers = {library.labels[label]: label for label in (IDLE, *learnable_gaits(library))}
    return [numbers.get(name, -1) for name in run.facts["labels"]]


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
