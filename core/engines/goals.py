"""What an engine can be asked for. All is at the library's size, and places are on the guide."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from ..clips.frames import Frames
from ..clips.labels import IDLE
from ..errors import NoPlanFound
from ..path.guide import Guide
from ..request.shot import Effort

FACING_SLACK = np.radians(17)  # a turn on the spot may leave this much to fitting


@dataclass(frozen=True)
class PassThrough:
    """Go by the end, in the gait."""


@dataclass(frozen=True)
class Stop:
    """Come to a stand at the end."""

    stand: int = IDLE  # as `library.stands` names them. Any but the plain one is procedural


@dataclass(frozen=True)
class IntoGait:
    """Be in another gait near the end."""

    gait: int
    through: float | None = None  # a bearing to travel at on the way, if it matters which way the body turns


@dataclass(frozen=True, eq=False)
class IntoFrames:
    """Lead into this motion, which begins at the end."""

    frames: Frames


Ending = PassThrough | Stop | IntoGait | IntoFrames


@dataclass(frozen=True)
class _SeededGoal:
    seed: int
    start: float  # along the guide

    def rng(self) -> np.random.Generator:
        """A generator keyed by the goal's seed and place, so that trying one stretch again changes no other."""
        return np.random.default_rng([self.seed, round(self.start * 10)])

    def local_seed(self) -> int:
        """A seed that is keyed by the goal's own seed and its place."""
        return int(self.rng().integers(2**32))


@dataclass(frozen=True)
class Travel(_SeededGoal):
    """Follow the guide to `end`. What is missed of the end or of the facing there, fitting makes up."""

    end: float
    guide: Guide
    gait: int
    speed: float
    ending: Ending = PassThrough()
    facing: float | None = None  # best to end with
    timed: bool = False  # whether keeping the speed matters more than usual
    effort: Effort = Effort.FULL
    pushes: Mapping[int, complex] = field(default_factory=dict, hash=False)  # by frame of the performance


@dataclass(frozen=True)
class Turn(_SeededGoal):
    """From a stand, turn on the spot and stand again."""

    angle: float

    def make_refusal(self) -> NoPlanFound:
        degrees = np.degrees(abs(self.angle))
        return NoPlanFound(f"The library cannot turn {degrees:.0f} degrees on the spot. Add a clip that does")


@dataclass(frozen=True)
class Stand(_SeededGoal):
    """Go on standing for about this long."""

    seconds: float


Goal = Travel | Turn | Stand
