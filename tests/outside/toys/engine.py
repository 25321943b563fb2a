"""An engine that plays one stand and one gait, and steers by turning the body."""

from dataclasses import dataclass, replace

import numpy as np

from ..clips.frames import RATE, WINDOW
from ..clips.labels import IDLE
from ..request.options import Holds, option
from ..work import ready
from .contract import Controller, Engine
from .stepping import SteppingModel


@dataclass(frozen=True)
class Settings:
    agility: float = option(2.0, Holds.NUMBER, "Agility", "Radians a second that the toy can turn", 0.1, 10)


class ToyController(Controller):
    def __init__(self, library, settings, history):
        self.library, self.settings = library, settings
        self.shown, self.frame = history[-1:], max(int(history.source[-1]), 0)
        self.waiting = history[:0]

    def step(self, control):
        library = self.library
        if not len(self.waiting):
            if library.frames.label[self.frame] != control.gait or library.successor[self.frame] == self.frame:
                self.frame = library.find_calmest_frame(IDLE) if control.gait == IDLE else self._entry(control.gait)
            frames = [self.frame]
            for _ in range(WINDOW):
                frames.append(frames[-1] if control.gait == IDLE else library.successor[frames[-1]])
            played, self.frame = library.frames[np.array(frames)], frames[-1]
            self.waiting = played[1:].inertialize_from(self.shown, played[:1], WINDOW)
        self.shown, self.waiting = self.waiting[:1], self.waiting[1:]
        most = self.settings.agility / RATE
        return replace(self.shown, turn=np.array([np.clip(control.turn, -most, most)]))

    def _entry(self, gait):
        frames = np.flatnonzero(self.library.typical(gait))
        return frames[self.library.frames_left[frames].argmax()]

    @property
    def readings(self):
        return {"agility": self.settings.agility}


class ToyModel(SteppingModel):
    def __init__(self, library, settings):
        super().__init__("toy", library)
        self.settings = settings

    def controller(self, history, gaits):
        return ready(ToyController(self.library, self.settings, history))


TOY = Engine("toy", "Toy", "For a test", Settings, lambda library, settings, _store: ready(ToyModel(library, settings)))
