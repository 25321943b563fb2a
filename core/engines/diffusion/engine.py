"""How the denoiser is trained."""

from collections.abc import Collection
from itertools import pairwise

import numpy as np

from ...arrays import runs
from ...clips.frames import RATE
from ...clips.labels import BANNED
from ...errors import StridepathError
from ...learn.adamw import AdamW
from ...learn.augmentation import TrainingClip
from ...learn.clips import choose_held_out_clips
from ...learn.run import TrainingRun
from ...learn.training import Loss, Objective
from ...learn.training_clips import learnable_gaits, list_drilled_clips, make_clip_sampler
from ...library.library import MotionLibrary
from ...library.words import build_vocabulary, list_clip_words
from ...work import Progress, Work, ready
from ..contract import Model
from ..learned import InitialModel, LearnedEngine, Trainer
from .denoiser import Denoiser
from .examples import DenoiserExamples, make_shuffle
from .model import DiffusionModel
from .pose_code import PartCode
from .trained import NAME, TABLES, TrainedDenoiser

STAGE = "Learning to denoise"
STEPS = 6000
OPTIMISER = AdamW(3e-3, decay=0.05)
CODE_FRAMES = 4000  # from which the poses' code is found
STRETCH = 20 * RATE  # frames: a longer clip is cut up, so that a large library can be sampled
MOST_CAPTURED = 80_000  # frames
MADE_PER_STEP = 6  # frames of warped copies and drills
MOST_MADE = 60_000
SHUFFLES = 0.25  # for each of those copies and drills


class DiffusionTrainer(Trainer):
    stages = {STAGE: STEPS}

    def begin(self, library: MotionLibrary, rng: np.random.Generator) -> Work[InitialModel]:
        allowed = np.flatnonzero(library.frames.label != BANNED)
        if not _cut_stretches(library, {clip.name for clip in library.clips}, rng):
            raise StridepathError("Every frame of the library is banned, so there is nothing to learn from")
        code = PartCode.fit(library.body, library.frames[rng.choice(allowed, CODE_FRAMES)], rng)
        vocabulary = build_vocabulary(library)
        labels = [library.labels[label] for label in np.unique(library.frames.label)]
        facts = {"words": vocabulary, "labels": labels, "held_out": (yield from _choose_held_out(library, rng))}
        tables = {name: getattr(code, name) for name in TABLES}
        return InitialModel(facts, tables, Denoiser(code, len(vocabulary)).init_weights(rng))

    def make_objective(self, library: MotionLibrary, run: TrainingRun, stage: str) -> Work[Objective]:
        trained, held_out = TrainedDenoiser(library, run), run.facts["held_out"]
        rng = np.random.default_rng(run.seed)
        captured = _cut_stretches(library, {clip.name for clip in library.clips} - set(held_out), rng)
        made = []
        sources = yield from make_clip_sampler(library, learnable_gaits(library), held_out, climbs=False)
        if sources.gaits:
            made = yield from sources.draw(min(MADE_PER_STEP * run.steps, MOST_MADE), rng)
        for _ in range(round(SHUFFLES * len(made)) if len(library.stands) else 0):
            made.append(TrainingClip.on_level_floor(make_shuffle(library, rng)))
            yield Progress("Making examples", 1)
        loss = yield from _make_loss(trained, captured, made)
        unseen = _cut_stretches(library, held_out, rng)
        return Objective(OPTIMISER, loss, (yield from _make_loss(trained, unseen, [])) if unseen else None)

    def model(self, library: MotionLibrary, run: TrainingRun) -> Work[Model]:
        return ready(DiffusionModel(TrainedDenoiser(library, run)))


def _choose_held_out(library: MotionLibrary, rng: np.random.Generator) -> Work[list[str]]:
    """Chooses clips to hold out, of which none is the only one to show what some word means."""
    names = choose_held_out_clips(library, rng, (yield from list_drilled_clips(library)))
    described = list(zip(library.clips, list_clip_words(library), strict=True))
    learned = {word for clip, words in described if clip.name not in names for word in words}
    return sorted(set(names) - {clip.name for clip, words in described if not learned.issuperset(words)})


def _cut_stretches(library: MotionLibrary, names: Collection[str], rng: np.random.Generator) -> list[TrainingClip]:
    """Cuts up these clips and their mirror images, without what is banned. Of a large library it takes a sample."""
    stretches = []
    for clip in library.clips:
        if clip.name in names and not clip.synthesized:
            for first, last in runs(clip.frames.label != BANNED):
                cuts = np.linspace(first, last, 2 + (last - first) // STRETCH).astype(np.int64)
                for start, end in pairwise(cuts):
                    stretches.append(TrainingClip.on_level_floor(clip.frames[start:end], float(clip.mirrored)))
    order = rng.permutation(len(stretches))
    fits = np.cumsum([len(stretches[n].frames) for n in order]) <= MOST_CAPTURED
    return [stretches[n] for n in order[fits]]


def _make_loss(trained: TrainedDenoiser, captured: list[TrainingClip], made: list[TrainingClip]) -> Work[Loss]:
    examples = yield from DenoiserExamples.of(trained.library, captured, made, trained.vocabulary)
    return lambda weights, rng: trained.denoiser.loss(weights, *examples.draw_batch(trained.code, rng), rng)


DIFFUSION = LearnedEngine.of(
    NAME,
    "Diffusion",
    "Trains on your clips first. It follows prompts in words, and makes in-betweens",
    DiffusionTrainer(),
)
