"""What a kind of cue must provide, and the kinds that steer the travel."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import ClassVar

from ..errors import StridepathError
from ..path.path import Path
from .options import Holds, check_options, is_number, option
from .waypoints import SAME_PLACE, Waypoint

MAX_SECONDS = 3600  # of one wait, and of the time to a mark
LAST_FRAME = 1_000_000  # Blender's own limit is a little over
PAST_THE_END = 0.001  # as a share of the path's length, for a length that was rounded


@dataclass(frozen=True)
class BaseCue:
    """A kind of cue is a frozen dataclass of options, listed in `registry.py`.

    It steers the travel through `waypoints`, or changes the motion through a finishing pass that looks for it.
    """

    kind: ClassVar[str]  # a word in capitals, which names it in Blender's properties and on the command line
    title: ClassVar[str]
    description: ClassVar[str]
    icon: ClassVar[str] = "DOT"  # one of Blender's

    def __str__(self) -> str:
        return f"cue {self.title}"

    def caption(self) -> str:
        """A few words for the viewport and the list."""
        return self.title.lower()

    @property
    def extent(self) -> tuple[float, float]:
        """The first and last metre along the path at which it may act."""
        return -math.inf, math.inf

    def check(self, path: Path) -> None:
        check_options(self, f"The {self}")

    def waypoints(self) -> list[Waypoint]:
        return []


def waypoints_of(cues: Iterable[BaseCue]) -> list[Waypoint]:
    return [waypoint for cue in cues for waypoint in cue.waypoints()]


@dataclass(frozen=True)
class PlacedCue(BaseCue):
    """One that has a place on the curve, and a handle there."""

    at: float = option(0.0, Holds.METRES, "At", "Distance along the curve")

    def __str__(self) -> str:
        return f"cue at {round(self.at, 2) if is_number(self.at) else self.at} m"

    @property
    def extent(self) -> tuple[float, float]:
        return self.at, self.at

    def check(self, path: Path) -> None:
        super().check(path)
        if not -SAME_PLACE <= self.at <= path.length * (1 + PAST_THE_END) + SAME_PLACE:
            raise StridepathError(f"The {self} is off {path.name}, which runs from 0 to {path.length:.2f} m")


def _label() -> str:
    return option("run", Holds.LABEL, "Gait", "The way of moving")


def _frame() -> int:
    return option(100, Holds.WHOLE, "Frame", "The scene frame", -LAST_FRAME, LAST_FRAME)


def _wait() -> float:
    return option(1.0, Holds.SECONDS, "Wait", "Seconds to stand", 0, MAX_SECONDS)


def _idle() -> str:
    return option("", Holds.CLIP, "Idle", "The clip to wait in. Empty is the idle that goes with the gait and style")


@dataclass(frozen=True)
class ChangeGait(PlacedCue):
    kind = "LABEL"
    title = "Change Gait"
    description = "Walk, run or move in another way from here on"
    icon = "ARMATURE_DATA"

    label: str = _label()

    def caption(self) -> str:
        return self.label

    def waypoints(self) -> list[Waypoint]:
        return [Waypoint(self.at, label=self.label)]


@dataclass(frozen=True)
class ChangeSpeed(PlacedCue):
    kind = "SPEED"
    title = "Change Speed"
    description = "Keep this speed from here on"
    icon = "FF"

    speed: float = option(1.2, Holds.SPEED, "Speed", "Speed from here on", 0, 1e6)

    def caption(self) -> str:
        return f"{self.speed:.1f} m/s"

    def check(self, path: Path) -> None:
        super().check(path)
        if self.speed == 0:
            raise StridepathError(f"The {self} has a speed of 0. To stop, give it a wait")

    def waypoints(self) -> list[Waypoint]:
        return [Waypoint(self.at, speed=self.speed)]


@dataclass(frozen=True)
class BeOnFrame(PlacedCue):
    kind = "MARK"
    title = "Be Here on Frame"
    description = "Reach this place on a given frame"
    icon = "TIME"

    frame: int = _frame()

    def caption(self) -> str:
        return f"frame {self.frame}"

    def waypoints(self) -> list[Waypoint]:
        return [Waypoint(self.at, frame=int(self.frame))]


@dataclass(frozen=True)
class StopAndWait(PlacedCue):
    kind = "WAIT"
    title = "Stop and Wait"
    description = "Come to a stop here and stand for a while"
    icon = "PAUSE"

    wait: float = _wait()
    idle: str = _idle()

    def caption(self) -> str:
        return f"wait {self.wait:.3g} s" + (f" in {self.idle}" if self.idle else "")

    def waypoints(self) -> list[Waypoint]:
        return [Waypoint(self.at, wait=self.wait, idle=self.idle or None)]


@dataclass(frozen=True)
class StopAndFace(PlacedCue):
    """The scene turns a `facing_object` into `facing` before the cue is directed."""

    kind = "FACE"
    title = "Stop and Face"
    description = "Stop here and turn to a direction or an object"
    icon = "ORIENTATION_NORMAL"

    facing: float = option(0.0, Holds.ANGLE, "Facing", "Direction, counter-clockwise from the X axis")
    facing_object: object = option(None, Holds.OBJECT, "Look At", "Face this object, in place of a direction")
    wait: float = _wait()
    idle: str = _idle()

    def caption(self) -> str:
        name = getattr(self.facing_object, "name", None)
        return f"face {name}" if name else f"face {math.degrees(self.facing):.0f}°"

    def waypoints(self) -> list[Waypoint]:
        return [Waypoint(self.at, wait=self.wait, facing=self.facing, idle=self.idle or None)]


@dataclass(frozen=True)
class PerformClip(PlacedCue):
    kind = "CLIP"
    title = "Perform Clip"
    description = "Play one of the library's clips here"
    icon = "ACTION"

    clip: str = option("", Holds.CLIP, "Clip", "The clip to perform")

    def caption(self) -> str:
        return self.clip

    def waypoints(self) -> list[Waypoint]:
        return [Waypoint(self.at, clip=self.clip)]


@dataclass(frozen=True)
class GaitForFrames(BaseCue):
    """Its waypoints are found by directing, since they depend on where the character is by then."""

    kind = "RANGE"
    title = "Gait for Frames"
    description = "Move in this way through a range of frames, wherever that is"
    icon = "PREVIEW_RANGE"

    label: str = _label()
    frame: int = _frame()
    frame_end: int = option(150, Holds.WHOLE, "Until", "The last frame of the range", -LAST_FRAME, LAST_FRAME)
    speed: float | None = field(default=None, repr=False)  # that a prompt asks for, in place of the gait's own

    def __str__(self) -> str:
        return f"cue for frames {self.frame} to {self.frame_end}"

    def caption(self) -> str:
        return f"{self.label}, frames {self.frame} to {self.frame_end}"

    def check(self, path: Path) -> None:
        super().check(path)
        if self.frame > self.frame_end:
            raise StridepathError(f"The {self} ends before it begins")
