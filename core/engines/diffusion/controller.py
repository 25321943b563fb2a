"""Drives the denoiser: springs turn each control into a second of track, for which a window is made now and then."""

from dataclasses import replace

import numpy as np

from ...clips.frames import Frames
from ...clips.labels import IDLE
from ..contract import ControlInput, Controller
from ..plans import PAST, RootTrack
from ..springs import SpringTrajectory
from .paths import PathCondition, generate_window
from .trained import TrainedDenoiser
from .windows import CONTEXT

LENGTH = 36  # frames in a window
PLAYED = 12  # of them, at most, before the next is made
ASTRAY = 0.004  # metres or radians in a frame, for a body of adult size, by which the root may leave a window's track


def hold_pose_on_track(recent: Frames, track: RootTrack) -> Frames:
    """Repeats the last pose on each frame of the track after its first."""
    held = recent[np.full(len(track.places), -1)].on(track.places, track.headings)
    return replace(held, label=track.labels)[1:]


class DiffusionController(Controller):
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
