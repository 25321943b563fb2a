"""The engine, and its three stages of training."""

from dataclasses import fields

import numpy as np

from ...learn.adamw import AdamW
from ...learn.run import SCORED_STAGE, UNTRAINED_LOSS, Run
from ...learn.training import PREPARING, Lesson, as_part
from ...library.library import Library
from ...work import Work
from ..contract import Model
from ..learned import Beginning, LearnedEngine
from ..syllabus import code_of, drawn_pieces, labels_of, outline, unseen_pieces
from ..varied import VariedMethod
from .autoencoder import Autoencoder
from .courses import courses
from .model import LatentModel
from .policy import Chooser
from .practice import Practice
from .states import Examples, Units, examples_of
from .trained import NAME, Trained

ENCODING = "Learning the motion"
IMITATING = "Learning to steer"
PRACTISING = "Practising"
OPTIMISER = AdamW(3e-3)
FRAMES_PER_STEP = 14  # of examples that are made for each step of the first stage, so that a longer run has more
MOST_FRAMES = 200_000
RECALLED_FRAMES = 10_000  # that a model and its practice begin from
DRAWING = 0.7  # the share of preparing that is shown for drawing the pieces
UNITS = "units."  # among a run's tables


class MotionVae(VariedMethod):
    stages = {ENCODING: 4500, IMITATING: 9000, PRACTISING: 1000}
    step_costs = {IMITATING: 0.2}
    wanders = True

    def begin(self, library: Library, rng: np.random.Generator) -> Work[Beginning]:
        (facts, tables, _), code, pieces = yield from outline(library, rng)
        units = Units.fitted(library.body, code, pieces)
        chooser = Chooser(Autoencoder(code, units, len(facts["labels"]), len(library.body.legs)))
        tables |= {UNITS + field.name: getattr(units, field.name) for field in fields(units)}
        weights = chooser.autoencoder.initial(rng) | chooser.policy.initial(rng)
        labels = [library.labels.index(name) for name in facts["labels"]]
        examples = yield from examples_of(pieces, code, labels, library.body.scale)
        facts[SCORED_STAGE] = 0
        facts[UNTRAINED_LOSS] = float(chooser.autoencoder.loss_on(examples, lambda: 1.0)(weights, rng))
        return Beginning(facts, tables, weights)

    def lesson(self, library: Library, run: Run, stage: str) -> Work[Lesson]:
        if stage == PRACTISING:
            trained = yield from _trained(library, run)
            rng = np.random.default_rng(run.seed)
            tasks = yield from courses(library, trained.labels, len(trained.examples.left), rng)
            return Practice(trained, tasks).lesson(run, stage)
        chooser = _chooser(library, run)
        examples = yield from _examples(library, run, MOST_FRAMES)
        if stage == IMITATING:
            return chooser.lesson(run, stage, examples)
        loss = chooser.autoencoder.loss_on(examples, lambda: run.step / run.stages[ENCODING])
        if not (unseen := unseen_pieces(library, run)):
            return Lesson(OPTIMISER, loss, None)
        tests = yield from examples_of(unseen, code_of(run), labels_of(library, run), library.body.scale)
        return Lesson(OPTIMISER, loss, chooser.autoencoder.loss_on(tests, lambda: 1.0))

    def model(self, library: Library, run: Run) -> Work[Model]:
        return LatentModel((yield from _trained(library, run)))


def _chooser(library: Library, run: Run) -> Chooser:
    units = Units(*(run.tables[UNITS + field.name] for field in fields(Units)))
    return Chooser(Autoencoder(code_of(run), units, len(run.facts["labels"]), len(library.body.legs)))


def _examples(library: Library, run: Run, most: int) -> Work[Examples]:
    count = min(FRAMES_PER_STEP * run.stages[ENCODING], most)
    pieces = yield from as_part(drawn_pieces(library, run, count), PREPARING, 0, DRAWING)
    making = examples_of(pieces, code_of(run), labels_of(library, run), library.body.scale)
    return (yield from as_part(making, PREPARING, DRAWING, 1))


def _trained(library: Library, run: Run) -> Work[Trained]:
    examples = yield from _examples(library, run, RECALLED_FRAMES)
    return Trained(library, _chooser(library, run), run.weights, labels_of(library, run), examples)


VAE = LearnedEngine.of(
    NAME,
    "Motion VAE",
    "Trains on your clips first, then never takes the same step twice. A learned policy steers it",
    MotionVae(),
)
