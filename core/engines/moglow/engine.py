"""The engine: what it learns from, and how a run becomes a model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...learn.adamw import AdamW
from ...learn.pieces import captured_stretches
from ...learn.poses import PoseCode
from ...learn.run import Run
from ...learn.training import PREPARING, Lesson, Loss, as_part
from ...learn.warps import Piece
from ...library.library import Library
from ...work import Work, ready
from ..contract import Model
from ..learned import Beginning, LearnedEngine
from ..syllabus import code_of, drawn_pieces, labels_of, outline, unseen_pieces
from ..varied import VariedMethod
from .examples import any_motion, examples_of, likelihood_loss
from .model import FlowModel
from .network import GRAIN, Network
from .pilot import Trained

STAGE = "Learning to move"
STEPS = 7000
OPTIMISER = AdamW(7e-3)
FRAMES_PER_STEP = 14  # of examples that are made, so that a longer run has more
MOST_FRAMES = 200_000
CAPTURED_FRAMES = 30_000  # of any motion, at most
COMPONENTS = (8, 48)  # of a pose, at least and at most
DRAWING = 0.8  # the share of preparing that is shown for drawing the pieces


class MoGlow(VariedMethod):
    stages = {STAGE: STEPS}

    def begin(self, library: Library, rng: np.random.Generator) -> Work[Beginning]:
        beginning, code, _ = yield from outline(library, rng)
        network = Network(_trimmed(code).spreads, len(beginning.facts["labels"]), len(library.body.legs))
        return beginning._replace(weights=network.initial(rng))

    def lesson(self, library: Library, run: Run, stage: str) -> Work[Lesson]:
        trained = _trained(library, run)
        count = min(FRAMES_PER_STEP * run.stages[stage], MOST_FRAMES)
        pieces = yield from as_part(drawn_pieces(library, run, count), PREPARING, 0, DRAWING)
        scoring = [name for name in run.facts["held_out"] if captured_stretches(library, trained.labels[1:], [name])]
        stretches = any_motion(library, scoring, CAPTURED_FRAMES)
        captured = [Piece(frames, np.zeros(len(frames))) for frames in stretches]
        loss = yield from as_part(_loss(trained, pieces, captured or pieces), PREPARING, DRAWING, 1)
        if unseen := unseen_pieces(library, run):
            return Lesson(OPTIMISER, loss, (yield from _loss(trained, unseen, unseen)))
        return Lesson(OPTIMISER, loss, None)

    def model(self, library: Library, run: Run) -> Work[Model]:
        return ready(FlowModel(_trained(library, run)))


def _trimmed(code: PoseCode) -> PoseCode:
    """Without the components that the grain would drown. All that the flow could draw for them is that noise."""
    count = int(np.clip(np.count_nonzero(code.spreads > GRAIN / 2), *COMPONENTS))
    return replace(code, axes=np.ascontiguousarray(code.axes[:, :count]), spreads=code.spreads[:count])


def _trained(library: Library, run: Run) -> Trained:
    code, labels = _trimmed(code_of(run)), labels_of(library, run)
    network = Network(code.spreads, len(labels), len(library.body.legs))
    return Trained(run.engine, library, labels, code, network, run.weights)


def _loss(trained: Trained, travel: Sequence[Piece], captured: Sequence[Piece]) -> Work[Loss]:
    examples = []
    for pieces in (travel, captured):
        examples.append((yield from examples_of(pieces, trained.code, trained.labels, trained.library.body.scale)))
    return likelihood_loss(trained.network, *examples)


MOGLOW = LearnedEngine.of(
    "moglow",
    "MoGlow",
    "Trains on your clips first, then draws every step afresh, so none repeats. It also finds unnatural frames",
    MoGlow(),
)
