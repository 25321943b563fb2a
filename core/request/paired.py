"""The cues that planners give to those who act together. An artist asks for them with a script or a meeting."""

from dataclasses import KW_ONLY, dataclass, field

import numpy as np

from ..arrays import Array, Z, smoothstep
from ..body.body import Body
from ..motion.skeleton import Motion
from .acting import HandCue, Reach
from .aims import Aim, Place
from .cues import PlacedCue
from .spans import SpanCue
from .speech import Speech
from .waypoints import FittedMove, Waypoint

PUMPS_A_SECOND = 2.3
DYING_AWAY = 0.45  # of its first swing, that a handshake has lost by its last


@dataclass(frozen=True)
class Pumping:
    """An aim at a place that goes down and up between two scene frames, as hands do that are shaken."""

    place: Place
    frames: tuple[float, float]
    fps: float
    swing: float  # metres each way

    def at(self, frame: Array, near: Array) -> Array:
        seconds, length = (frame - self.frames[0]) / self.fps, (self.frames[1] - self.frames[0]) / self.fps
        pumps = max(round(length * PUMPS_A_SECOND), 1)
        share = np.clip(seconds / length, 0, 1)
        strength = smoothstep(3 * pumps * share) * smoothstep(2 * pumps * (1 - share)) * (1 - DYING_AWAY * share)
        return np.array(self.place) + Z * (self.swing * strength * np.sin(2 * np.pi * pumps * share))[:, None]


@dataclass(frozen=True)
class Handshake(Reach):
    """One side of a handshake. Both sides have the same aim."""

    title = "Handshake"

    _: KW_ONLY
    line: Place = field(default=(1.0, 0.0, 0.0), repr=False)  # along which the hand points

    def caption(self) -> str:
        return f"shake hands{self.span_caption()}"


@dataclass(frozen=True)
class Contact(HandCue):
    """Keeps a palm on a partner's where a pair of clips has it so. The hand keeps the clip's turn and fingers."""

    kind = "CONTACT"
    title = "Contact"
    description = "Meet a partner's hand"

    _: KW_ONLY
    aim: Aim = field(repr=False)

    def places(self, body: Body, motion: Motion, frame: Array, near: Array) -> Array:
        return self.aim.at(frame, near)


@dataclass(frozen=True)
class SpokenCue(SpanCue):
    """A cue that keeps time to a speech, which begins with its span of frames."""

    speech: Speech = field(default=Speech(0.0, (), ()), repr=False)
    seed: int = field(default=0, repr=False)

    def seconds(self, frame: Array, fps: float) -> Array:
        """The time in the speech on these scene frames."""
        assert self.frames
        return (frame - self.frames[0]) / fps


@dataclass(frozen=True)
class Talk(SpokenCue):
    kind = "TALK"
    title = "Talk"
    description = "Gesture with the free hands and the head, in time with a speech"

    has_clip: bool = field(default=False, repr=False)  # whose gestures a Layer plays under it


@dataclass(frozen=True)
class Listen(SpokenCue):
    kind = "LISTEN"
    title = "Listen"
    description = "Nod at the pauses in another's speech"


@dataclass(frozen=True)
class PerformRole(PlacedCue):
    """One of two clips that were captured together. It is played whole, on a track that is fixed in the world."""

    kind = "ROLE"
    title = "Perform Role"
    description = "Play one clip of a pair, in its place beside the other"

    clip: str = ""
    frames: tuple[int, int] = (0, 0)  # of the scene
    move: FittedMove | None = field(default=None, repr=False)

    def caption(self) -> str:
        return self.clip

    def waypoints(self) -> list[Waypoint]:
        return [Waypoint(self.at, frame=self.frames[0] + 1, wait=0.0, move=self.move)]
