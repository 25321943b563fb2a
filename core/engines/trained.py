"""An autoregressive network's run: the gaits that it knows, its code of poses, and the clips that it learns from."""

from collections.abc import Sequence
from dataclasses import asdict, fields

import numpy as np

from ..clips.frames import Frames
from ..clips.labels import IDLE
from ..errors import NoPlanFound, StridepathError
from ..learn.augmentation import TrainingClip
from ..learn.clips import choose_held_out_clips
from ..learn.poses import FootPoints, PoseCode
from ..learn.run import TrainingRun
from ..learn.training_clips import (
    ClipSampler,
    can_learn_slopes,
    find_captured_stretches,
    learnable_gaits,
    list_drilled_clips,
    make_clip_sampler,
)
from ..library.library import MotionLibrary
from ..locomotion.stride import is_a_run
from ..work import Work
from .learned import InitialModel, TrainedRun
from .plans import RootTrack
from .trajectory_features import TrajectoryFeatures, extract_trajectory_features

CODE_FRAMES = 5000  # of examples from which the poses' code is found
MOST_FRAMES = 200_000  # that are drawn to learn from
HELD_OUT_FRAMES = 10_000  # at most
DRAWING = 0.7  # the share of preparing that is shown for drawing clips


def prepare_dataset(
    library: MotionLibrary, rng: np.random.Generator, climbs: bool = False
) -> Work[tuple[InitialModel, PoseCode, list[TrainingClip]]]:
    """Returns an initial model with no weights, its pose code, and the training clips that this was fitted to."""
    library.find_gait(None)  # which says why, if nothing travels
    held_out = choose_held_out_clips(library, rng, (yield from list_drilled_clips(library)))
    sources = yield from _make_sampler(library, learnable_gaits(library), held_out, climbs)
    pieces = yield from sources.draw(CODE_FRAMES, rng)
    code = PoseCode.fit(library.body, Frames.concatenate([piece.frames for piece in pieces]))
    names = [library.labels[label] for label in (IDLE, *sources.gaits)]
    return InitialModel({"labels": names, "held_out": held_out}, asdict(code), {}), code, pieces


class TrainedNetwork(TrainedRun):
    """What any autoregressive network has, both to learn and to play."""

    def __init__(self, library: MotionLibrary, run: TrainingRun, climbs: bool = False) -> None:
        super().__init__(library, run)
        self.climbs = climbs and can_learn_slopes(library)  # whether it is shown slopes
        self.code = PoseCode(*(run.tables[field.name] for field in fields(PoseCode)))
        self.foot_points = FootPoints(library.body)
        numbers = {library.labels[label]: label for label in (IDLE, *learnable_gaits(library))}
        # The library's labels, in the network's order; -1 for any that it no longer has.
        self.labels = [numbers.get(name, -1) for name in run.facts["labels"]]
        self.gaits = [label for label in self.labels[1:] if label >= 0]
        is_run = [not library.body.legs[0].paw and label >= 0 and is_a_run(library, label) for label in self.labels]
        self.runs = np.flatnonzero(is_run)  # among the labels, of the runs on two legs

    def check_knows(self, gait: int) -> None:
        if gait not in self.labels:
            raise NoPlanFound(
                f"The engine {self.run.engine!r} has not learned {self.library.labels[gait]!r}. It learns the ways of "
                "travelling that the clips have when it is trained. Train it again, or use another engine"
            )

    def trajectory_features(self, track: RootTrack) -> TrajectoryFeatures:
        """Extracts a track's features. A network that saw no slopes is told of none, as those weights are random."""
        if not self.climbs:
            track = track._replace(floor=np.zeros(len(track.floor)))
        return extract_trajectory_features(track, self.labels, self.library.body.scale)

    def draw_clips(self, count: int) -> Work[list[TrainingClip]]:
        """Draws training clips of about `count` frames in all, which are the same whenever they are asked for."""
        sources = yield from _make_sampler(self.library, self.gaits, self.run.facts["held_out"], self.climbs)
        return (yield from sources.draw(min(count, MOST_FRAMES), np.random.default_rng(self.run.seed)))

    def find_validation_clips(self) -> list[TrainingClip]:
        validation = find_captured_stretches(self.library, self.gaits, self.run.facts["held_out"])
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
