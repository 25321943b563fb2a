"""Meets goals with the denoiser: plans the root's track, and has it make a body that goes along it."""

from collections.abc import Sequence

import numpy as np

from ...arrays import Array
from ...body.parts import find_pieces_outside
from ...clips.frames import Frames
from ...motion.skeleton import Motion
from ...work import Work, ready
from ..contract import Controller
from ..generative import GenerativeModel, InpaintedMotion, TextCondition
from ..goals import IntoFrames, Stand, Travel, Turn
from ..planned import PlannedModel
from ..plans import RootTrack, plan_stay, plan_travel
from ..segment import History, Segment
from . import gaps
from .controller import DiffusionController, hold_pose_on_track
from .paths import PathCondition, generate_along_track
from .trained import NAME, TrainedDenoiser
from .windows import PATCH

GUIDANCE = 1.3  # for prompts. More overdoes a style, and a label needs none


class DiffusionModel(PlannedModel[TrainedDenoiser], GenerativeModel):
    def controller(self, history: Frames, gaits: Sequence[int]) -> Work[Controller]:
        for gait in gaits:
            self.trained.check_knows(gait)
        return ready(DiffusionController(self.trained, history))

    def inpaint(self, motion: Motion, known: Array, given: Array, rng: np.random.Generator) -> Work[InpaintedMotion]:
        return gaps.inpaint(self.trained, motion, known, given, rng)

    def generate_from_text(self, wording: TextCondition, rng: np.random.Generator) -> Work[Frames]:
        said, given = self.trained.mask_words(wording.words), find_pieces_outside(wording.parts)
        condition = PathCondition(wording.frames, wording.known, said, given, wording.drafted, GUIDANCE)
        return generate_along_track(self.trained, condition, rng)

    def _stay(self, history: History, goal: Turn | Stand) -> Work[Segment]:
        track = plan_stay(goal)
        frames = yield from self._generate_along(history, track, len(track.places) - 1, goal.rng())
        return Segment.on_the_spot(NAME, history, frames)

    def _travel(self, history: History, goal: Travel) -> Work[Segment]:
        track, along, stops = plan_travel(self.library, history, goal)
        following = goal.ending.frames[:PATCH] if isinstance(goal.ending, IntoFrames) else None
        count = len(along) - 1
        if not stops:  # frames that follow begin at the end, so these stop one short of it
            count = int(np.clip(np.searchsorted(along, goal.end) - (following is not None), 1, count))
        frames = yield from self._generate_along(history, track, count, goal.rng(), following)
        place, heading = complex(track.places[count]), float(track.headings[count])
        standing = stops and following is None
        return Segment.from_engine(NAME, frames, along[1 : count + 1], np.zeros(count), place, heading, standing)

    def _generate_along(
        self, history: History, track: RootTrack, count: int, rng: np.random.Generator, following: Frames | None = None
    ) -> Work[Frames]:
        """Makes `count` frames after the track's first, which is the history's last."""
        past, ahead = history.frames, hold_pose_on_track(history.frames, track)
        parts = [past, ahead] if following is None else [past, ahead[:count], following]
        frames = Frames.concatenate(parts)
        known: Array = np.concatenate([np.full(len(part), n != 1) for n, part in enumerate(parts)])
        condition = PathCondition(frames, known, self.trained.label_masks[frames.label])
        return (yield from generate_along_track(self.trained, condition, rng, len(past) + count))[len(past) :]
