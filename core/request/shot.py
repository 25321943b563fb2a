"""One request to follow a path."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from ..clips.frames import Frames
from ..errors import StridepathError
from ..motion.skeleton import Motion
from ..path.ground import Ground
from ..path.path import Path
from .cues import BaseCue
from .limits import check_duration
from .options import is_number
from .schedule import Schedule


class Effort(Enum):
    """How hard an engine is to look for the best motion."""

    DRAFT = auto()  # an answer while the hand moves
    BACKGROUND = auto()  # one of many walkers
    FULL = auto()


@dataclass(frozen=True)
class Clock:
    frame_start: int
    fps: float

    def seconds(self, frame: float) -> float:
        return (frame - self.frame_start) / self.fps

    def frame_at(self, seconds: float) -> int:
        """The scene frame that is nearest to this time."""
        return self.frame_start + round(seconds * self.fps)


class Ending(NamedTuple):
    """How directed motion ends, before it is on the character and before any cue has acted on it."""

    frames: Frames  # the last few, on the library's body
    place: complex  # of the root in the world, at the library's size
    heading: float
    standing: bool


@dataclass(frozen=True, eq=False)
class Kept:
    """Existing motion of the character that stays as it is."""

    motion: Motion  # at the scene's rate
    frame_start: int
    distance: tuple[float, float]  # roughly where on the path it begins and ends
    floats: bool = False  # the waits on the way to it have changed, so it begins whenever it is reached
    stood: tuple[float, float] = (0, 0)  # seconds for which it has been waiting on its first frame, and on its last
    ending: Ending | None = None  # if it has just been made. With none, that is read from the motion

    @property
    def frame_end(self) -> int:
        return self.frame_start + len(self.motion) - 1


@dataclass(frozen=True, eq=False)
class Shot:
    """All that one character is asked to do. Every entry point makes these, and `take.solve.solve` performs them."""

    path: Path
    ground: Ground
    clock: Clock
    cues: Sequence[BaseCue] = ()  # checked
    label: str | None = None  # at the start
    speed: float | None = None  # likewise
    seed: int = 0
    loop: bool = False
    kept: Kept | None = None  # that the take opens with
    pushes: Mapping[int, complex] = field(default_factory=dict)  # velocities in the world, by scene frame
    effort: Effort = Effort.FULL
    locks: Sequence[Kept] = ()  # that it leads into, in order
    schedule: Schedule | None = None  # its times, where a planner has settled them. With none, its cues set the pace
    is_brisk: bool = False  # whether others wait for it, so that it takes no time over a turn on the spot

    def __post_init__(self) -> None:
        kept = self.all_kept
        check_duration(self.cues, kept[-1].frame_end if kept else self.clock.frame_start, self.clock.fps)
        if self.speed is not None and not (is_number(self.speed) and self.speed > 0):
            raise StridepathError(f"The speed must be a number above zero, not {self.speed!r}")
        if self.loop and (not self.path.closed or kept):
            raise StridepathError(
                "A seamless loop needs a cyclic curve and no locked frames. "
                f"Make {self.path.name} cyclic, or unlock them"
            )

    @property
    def frame_start(self) -> int:
        return self.kept.frame_start if self.kept else self.clock.frame_start

    @property
    def all_kept(self) -> list[Kept]:
        """The kept frames that the take opens with and those that it leads into, in order."""
        return [self.kept, *self.locks] if self.kept else list(self.locks)
