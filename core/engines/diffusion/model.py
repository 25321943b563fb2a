"""Meets goals with the denoiser: plans the root's track, and has it make a body that goes along it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...arrays import Array
from ...body.parts import find_pieces_outside
from ...clips.frames import Frames
from ...clips.labels import IDLE
from ...motion.skeleton import Motion
from ...work import Work, ready
from ..contract import ControlInput, Controller, GenerativeModel, InpaintedMotion, TextCondition
from ..goals import IntoFrames, Stand, Travel, Turn
from ..learned import PlannedModel
from ..plans import PAST, RootTrack, plan_stay, plan_travel
from ..segment import History, Segment
from ..springs import SpringTrajectory
from . import gaps
from .paths import PathCondition, generate_along_track, generate_window
from .trained import NAME, TrainedDenoiser
from .windows import CONTEXT, PATCH

GUIDANCE = 1.3  # for prompts. More overdoes a style, and a label needs none

# For driving.
LENGTH = 36  # frames in a window
PLAYED = 12  # of them, at most, before the next is made
ASTRAY = 0.004  # metres or radians in a frame, for a body of adult size, by which the root may leave a window's track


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


def hold_pose_on_track(recent: Frames, track: RootTrack) -> Frames:
    """Repeats the last pose on each frame of the track after its first."""
    held = recent[np.full(len(track.places), -1)].on(track.places, track.headings)
    return replace(held, label=track.labels)[1:]


class DiffusionController(Controller):
    """Springs turn each control into a second of track, for which a window is made now and then."""

    def __init__(self, trained: TrainedDenoiser, history: Frames) -> None:
        self.trained, self.recent = trained, history[-CONTEXT:]
        self.springs = SpringTrajectory(history, trained.library.body.scale)
        self.coming = history[:0]
        self.rng = np.random.default_rng(0)

    def step(self, control: ControlInput) -> Frames:
        if control.gait != IDLE:
            self.trained.check_knows(control.gait)
        track = self.springs.advance(control)
        ahead = hold_pose_on_track(self.recent, RootTrack(*(values[PAST:] for values in track)))
        if not len(self.coming) or self._has_strayed(ahead):
            self.coming = self._generate_ahead(ahead)
        frame = replace(self.coming[:1], step=ahead.step[:1], turn=ahead.turn[:1], label=ahead.label[:1])
        self.coming = self.coming[1:]
        self.recent = Frames.concatenate([self.recent, frame])[-CONTEXT:]
        return frame

    def _has_strayed(self, ahead: Frames) -> bool:
        step = abs(ahead.step[0] - self.coming.step[0]) / self.trained.library.body.scale
        return bool(max(step, abs(ahead.turn[0] - self.coming.turn[0])) > ASTRAY)

    def _generate_ahead(self, ahead: Frames) -> Frames:
        past, frames = len(self.recent), Frames.concatenate([self.recent, ahead])
        frames = frames[np.minimum(np.arange(LENGTH), len(frames) - 1)]
        condition = PathCondition(frames, np.arange(LENGTH) < past, self.trained.label_masks[frames.label])
        made = generate_window(self.trained, condition, self.rng)
        return made[past : past + PLAYED].inertialize_from(self.recent[-1:], made[past - 1 : past], PLAYED)
