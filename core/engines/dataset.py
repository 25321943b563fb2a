"""An autoregressive network's dataset, as its run records it: its gaits, held-out clips and code of poses."""

from collections.abc import Sequence
from dataclasses import fields

import numpy as np

from ..clips.frames import Frames
from ..clips.labels import IDLE
from ..errors import StridepathError
from ..learn.augmentation import TrainingClip
from ..learn.clips import choose_held_out_clips
from ..learn.poses import PoseCode
from ..learn.run import TrainingRun
from ..learn.training_clips import ClipSampler, find_captured_stretches, learnable_gaits, make_clip_sampler
from ..library.library import MotionLibrary
from ..work import Work
from .learned import InitialModel

CODE_FRAMES = 5000  # of examples from which the poses' code is found
HELD_OUT_FRAMES = 10_000  # at most


def prepare_dataset(
    library: MotionLibrary, rng: np.random.Generator, climbs: bool = False
) -> Work[tuple[InitialModel, PoseCode, list[TrainingClip]]]:
    """Returns an initial model with no weights, its pose code, and the training clips that this was fitted to."""
    library.find_gait(None)  # which says why, if nothing travels
    held_out = choose_held_out_clips(library, rng)
    sources = yield from _make_sampler(library, learnable_gaits(library), held_out, climbs)
    pieces = yield from sources.draw(CODE_FRAMES, rng)
    code = PoseCode.fit(library.body, Frames.concatenate([piece.frames for piece in pieces]))
    names = [library.labels[label] for label in (IDLE, *sources.gaits)]
    tables = {field.name: getattr(code, field.name) for field in fields(code)}
    return InitialModel({"labels": names, "held_out": held_out}, tables, {}), code, pieces


def load_pose_code(run: TrainingRun) -> PoseCode:
    return PoseCode(*(run.tables[field.name] for field in fields(PoseCode)))


def map_labels(library: MotionLibrary, run: TrainingRun) -> list[int]:
    """The library's number for each label that the run knows by name, or -1 if it has no such gait any more."""
    numbers = {library.labels[label]: label for label in (IDLE, *learnable_gaits(library))}
    return [numbers.get(name, -1) for name in run.facts["labels"]]


def draw_training_clips(
    library: MotionLibrary, run: TrainingRun, count: int, climbs: bool = False
) -> Work[list[TrainingClip]]:
    """Draws training clips of about `count` frames in all, which are the same whenever they are asked for."""
    gaits = [label for label in map_labels(library, run)[1:] if label >= 0]
    sources = yield from _make_sampler(library, gaits, run.facts["held_out"], climbs)
    return (yield from sources.draw(count, np.random.default_rng(run.seed)))


def find_validation_clips(library: MotionLibrary, run: TrainingRun) -> list[TrainingClip]:
    validation = find_captured_stretches(library, map_labels(library, run)[1:], run.facts["held_out"])
    return validation[:: 1 + sum(len(piece.frames) for piece in validation) // HELD_OUT_FRAMES]


def _make_sampler(
    library: MotionLibrary, gaits: Sequence[int], held_out: Sequence[str], climbs: bool
) -> Work[ClipSampler]:
    sources = yield from make_clip_sampler(library, gaits, held_out, climbs)
    if not sources.gaits:
        raise StridepathError(
            "The library has no way of travelling for the engine to learn, or none that it was trained on. "
            "Add a walk of at least two full strides, and train again"
        )
    return sources
