"""A performance as it is put together: frames, where on the guide they belong, and what must be exact."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..arrays import TINY, Array, smooth
from ..clips.frames import RATE, WINDOW, Frames
from ..engines.segment import NO_ENGINE, History, Segment

TEMPO_SMOOTHING = 0.15  # seconds


class Pin(NamedTuple):
    """A place where the root, or the hips themselves, must be exactly on one frame."""

    frame: int
    place: complex  # on the path, at the library's size
    heading: float | None = None
    hips: bool = False


class Anchor(NamedTuple):
    """Where the engine was set down exactly on the guide: at the start, and at each stop."""

    frame: int
    place: complex
    heading: float


@dataclass(frozen=True, eq=False)
class Timeline:
    """A directed take before fitting. Its first frame is where it starts, and takes no time, so it is never empty."""

    played: Segment
    seconds: Array  # that each frame takes to play
    stride: Array  # the share of its length that each frame's stride is to have
    rigid: Array  # frames whose time no mark may change
    pins: tuple[Pin, ...]
    anchors: tuple[Anchor, ...]
    past: Frames  # motion that leads up to the first frame, and includes it
    marks: tuple[int, ...] = ()  # frames whose time is exact
    notes: tuple[str, ...] = ()  # of what its cues left no room for

    def __len__(self) -> int:
        return len(self.played)

    @staticmethod
    def begin_at(history: History, pin: Pin) -> "Timeline":
        first = Segment.on_the_spot(NO_ENGINE, history, history.frames[-1:].remove_root_motion())
        first = replace(first, standing=history.standing)
        anchor = Anchor(0, history.place, history.heading)
        return Timeline(first, np.zeros(1), np.ones(1), np.ones(1, bool), (pin,), (anchor,), history.frames)

    @property
    def frames(self) -> Frames:
        return self.played.frames

    @property
    def along(self) -> float:
        """How far along the guide the last frame is."""
        return float(self.played.along[-1])

    @property
    def history(self) -> History:
        recent = Frames.concatenate([self.past, self.frames[1:][-WINDOW:]])[-WINDOW:]
        if len(self) > 1 and self.rigid[-1]:  # what follows a wait is not to know how long it was
            recent = recent[-1:].hold(WINDOW)
        return History(recent, self.along, self.played.place, self.played.heading, self.played.standing, len(self))

    def then(
        self, segment: Segment, seconds: Array | float = 1 / RATE, stride: Array | float = 1.0, rigid: bool = False
    ) -> "Timeline":
        """Appends a segment. `seconds` is what each of its frames takes."""
        strides = np.broadcast_to(stride, len(segment))
        before = self.stride if len(self) > 1 else strides[:1]
        return replace(
            self,
            played=Segment.concatenate([self.played, segment]),
            seconds=np.r_[self.seconds, np.broadcast_to(seconds, len(segment))],
            stride=np.r_[before, strides],
            rigid=np.r_[self.rigid, np.full(len(segment), rigid)],
        )

    def with_frames(self, frames: Frames) -> "Timeline":
        return replace(self, played=replace(self.played, frames=frames))

    def pin(
        self, place: complex, heading: float | None = None, hips: bool = False, frame: int | None = None
    ) -> "Timeline":
        """Adds a pin, by default on the last frame."""
        pin = Pin(len(self) - 1 if frame is None else frame, place, heading, hips)
        return replace(self, pins=(*self.pins, pin))

    def anchor(self) -> "Timeline":
        """Notes that the last frame is exactly where the engine has it."""
        return replace(self, anchors=(*self.anchors, Anchor(len(self) - 1, self.played.place, self.played.heading)))

    def inertialize_into(self, following: Frames, length: int = WINDOW) -> "Timeline":
        """Changes the last frames to lead into the first of `following`."""
        eased = self.frames[1:].inertialize_into(following[:1], self.frames[-1:], length)
        return self.with_frames(Frames.concatenate([self.frames[:1], eased]))

    def first(self, count: int) -> "Timeline":
        seconds, stride, rigid = self.seconds[:count], self.stride[:count], self.rigid[:count]
        return replace(self, played=self.played.first(count), seconds=seconds, stride=stride, rigid=rigid)

    def on_scene_frames(self, fps: float) -> Array:
        """The timeline's frame, fractional, on each scene frame. Marks and the end fall on whole scene frames."""
        marks = sorted({0, *self.marks, len(self) - 1})
        whole = np.round(np.cumsum(self.seconds)[marks] * fps)
        if marks[-1] not in self.marks:
            whole[-1] = max(whole[-1], whole[-2] + 1)
        stretch = ((self.seconds - 1 / RATE) * self.rigid)[1:]  # of a wait, which is not to spill into the travel
        gradual = np.cumsum(
            np.r_[0, np.maximum(smooth(self.seconds[1:] - stretch, TEMPO_SMOOTHING * RATE) + stretch, TINY)]
        )
        scene_frames = np.interp(gradual, gradual[marks], whole)
        at = np.interp(np.arange(whole[-1] + 1), scene_frames, np.arange(len(self)))
        return np.round(at, 6)  # so that no rounding error chooses between two frames that are equally near
