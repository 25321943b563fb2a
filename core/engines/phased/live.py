"""Drives a network: wishes for the second of track that springs make of each control."""

import numpy as np

from ...clips.frames import Frames
from ...clips.labels import IDLE
from ..contract import Control, Controller
from ..plans import PAST, Track
from ..springs import SprungTrack
from .pilot import Pilot, Trained, as_frames
from .wishes import Wishes, wishes_along

HEEDING = 0.4  # the share of a change in the wishes that each easing passes on in a frame


class Driven(Controller):
    def __init__(self, trained: Trained, history: Frames) -> None:
        self.trained = trained
        self.springs = SprungTrack(history, trained.library.body.scale)
        going_on = history[np.full(2, -1)]
        wishes = self._wishes(Track(*going_on.track(), np.zeros(2), going_on.label)).pick(0)
        self.wished = self.noticed = self.heeded = wishes  # eased twice, so that no change of mind is a jolt
        self.pilot = Pilot(trained, history, wishes)

    def step(self, control: Control) -> Frames:
        if control.gait != IDLE:
            self.trained.check_knows(control.gait)
        track = self.springs.advanced(control)
        wishes = self._wishes(track).pick(PAST)
        if self.wished.stirring() < 1 <= wishes.stirring():
            self.pilot.set_off(wishes)
        self.wished = wishes
        self.noticed = self.noticed.towards(wishes, HEEDING)
        self.heeded = self.heeded.towards(self.noticed, HEEDING)
        return as_frames([self.pilot.step(self.heeded)], np.full(1, self.springs.label))

    def _wishes(self, track: Track) -> Wishes:
        return wishes_along(track, self.trained.labels, self.trained.library.body.scale)
