"""`api.Cue`: several of the cues that steer the travel, written as one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Real

from ..errors import StridepathError, public_class
from ..path.path import Path
from . import cues
from .cues import BaseCue


@public_class
@dataclass(frozen=True)
class Cue:
    """Something that happens `at` metres along the curve.

    label:  the way of moving from here on.
    frame:  be here on this scene frame.
    wait:   stop, and stand for this many seconds.
    facing: stop, and face this way (radians, counter-clockwise from world +X) or at this object.
    clip:   perform the clip of this name here.
    speed:  metres a second from here on.
    frames: in place of `at`, the first and last scene frame through which `label` must hold.
    idle:   wait in the clip of this name, for a second unless `wait` says otherwise.
    """

    at: float | None = None
    label: str | None = None
    frame: int | None = None
    wait: float | None = None
    facing: object = None
    clip: str | None = None
    speed: float | None = None
    frames: Sequence[int] | None = None
    idle: str | None = None

    def split(self) -> list[BaseCue]:
        """A cue of its own kind for each thing that is asked."""
        if self.frames is not None:
            return [self._range(self.frames)]
        if self.at is None:
            raise StridepathError("A cue needs `at`, in metres along the curve, or `frames`")
        parts: list[BaseCue] = []
        if self.label is not None:
            parts.append(cues.ChangeGait(self.at, self.label))
        if self.speed is not None:
            parts.append(cues.ChangeSpeed(self.at, self.speed))
        if self.frame is not None:
            parts.append(cues.BeOnFrame(self.at, self.frame))
        idle = "" if self.idle is None else self.idle
        wait = cues.StopAndWait.wait if self.wait is None and idle != "" else self.wait
        if isinstance(self.facing, Real):
            parts.append(cues.StopAndFace(self.at, facing=float(self.facing), wait=wait or 0, idle=idle))
        elif self.facing is not None:
            parts.append(cues.StopAndFace(self.at, facing_object=self.facing, wait=wait or 0, idle=idle))
        elif wait is not None:
            parts.append(cues.StopAndWait(self.at, wait, idle))
        if self.clip is not None:
            parts.append(cues.PerformClip(self.at, self.clip))
        return parts

    def _range(self, frames: Sequence[int]) -> cues.GaitForFrames:
        is_pair = isinstance(frames, Sequence) and len(frames) == 2
        if not is_pair or self.label is None or self != Cue(label=self.label, frames=frames):
            raise StridepathError(
                f"The cue for frames {frames} needs a first frame, a last frame and a label, and nothing else"
            )
        return cues.GaitForFrames(self.label, *frames)


def as_shorthand(cue: BaseCue) -> Cue | BaseCue:
    """The `Cue` that splits into this one, if it is of a kind that has one."""
    match cue:
        case cues.GaitForFrames():
            return Cue(label=cue.label, frames=(cue.frame, cue.frame_end))
        case cues.StopAndFace():
            return Cue(cue.at, wait=cue.wait, facing=cue.facing_object or cue.facing, idle=cue.idle or None)
        case cues.StopAndWait():
            return Cue(cue.at, wait=cue.wait, idle=cue.idle or None)
        case cues.ChangeGait() | cues.ChangeSpeed() | cues.BeOnFrame() | cues.PerformClip():
            return Cue(**vars(cue))
    return cue


Cues = Iterable[Cue | BaseCue]


def checked_cues(given: Iterable[Cue | BaseCue], path: Path) -> list[BaseCue]:
    """Each as a cue of one kind, checked against the path."""
    found: list[BaseCue] = []
    for cue in given:
        if isinstance(cue, BaseCue):
            found.append(cue)
        elif isinstance(cue, Cue):
            found += cue.split()
            if cue.at is not None:  # even one that asks for nothing must be on the path
                cues.PlacedCue(cue.at).check(path)
        else:
            raise StridepathError(f"Each cue must be an api.Cue, not {cue!r}")
    for part in found:
        part.check(path)
    return found
