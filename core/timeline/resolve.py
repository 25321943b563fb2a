"""Puts waypoints in the library's terms, and refuses those that it cannot serve."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..clips.frames import Frames
from ..clips.labels import IDLE, RUN
from ..engines.segment import History
from ..errors import StridepathError
from ..library.library import MotionLibrary
from ..library.stands import choose_clip_stand, choose_stand
from ..locomotion.stride import gait_limits
from ..path.guide import Guide
from ..request.shot import Clock
from ..request.waypoints import Waypoint

ROUNDING = 0.005  # m/s, so that a speed typed as a message gave it is taken


@dataclass(frozen=True, eq=False)
class PerformedClip:
    """The part of a clip that a cue plays."""

    frames: Frames
    point: int  # the frame that is to be on the cue
    begin: float  # along the guide
    end: float  # before its beginning, for one that backs away
    askew: float  # radians from the line of the way at which it travels, if it does


@dataclass(frozen=True)
class ResolvedCue:
    """A waypoint, with the gait and speed of the way to it."""

    waypoint: Waypoint
    along: float
    gait: int
    speed: float | None  # at the library's size
    next_gait: int
    stand: int  # to wait in
    due: float | None = None  # seconds after the timeline's start
    kept: History | None = None  # existing motion that begins here; its place and heading are its first frame's
    enters: Frames | None = None  # that the way here is to lead into: kept motion, or a clip
    performs: PerformedClip | None = None
    loops: bool = False  # the timeline's own beginning follows
    pace: tuple[float, float] = (1.0, 1.0)  # the stride and tempo of a mix of styles, as shares of the gait's
    spare: float = 0.0  # seconds of standing here, to be on time for a mark
    too_late: tuple[Waypoint, ...] = ()  # changes of gait that are left to this stop
    begins_change: bool = False  # into the gait of the next cue, for which there is no room to spare
    on_the_way_to: "ResolvedCue | None" = None  # of a mark: the cue that the move through it ends at
    is_reached: bool = False  # by the move through an earlier mark

    @property
    def stops(self) -> bool:
        return self.waypoint.stops or self.spare > 0

    @property
    def halts(self) -> bool:
        """Whether the character is at rest here."""
        return self.stops or (self.kept is not None and self.kept.frames.label[0] == IDLE)

    @property
    def left_at(self) -> float:
        """Where along the guide the way goes on from it."""
        return self.performs.end if self.performs else self.along

    def with_gait_of(self, other: "ResolvedCue") -> "ResolvedCue":
        """The cue, reached in another's gait, speed and pace."""
        return replace(self, gait=other.gait, speed=other.speed, pace=other.pace)


def resolve(
    library: MotionLibrary,
    guide: Guide,
    waypoints: Sequence[Waypoint],
    label: str | None,
    speed: float | None,
    clock: Clock,
) -> list[ResolvedCue]:
    """Resolves waypoints that are in order. `label` and `speed` hold at the start."""
    cues: list[ResolvedCue] = []
    asked = _find_travelling_gait(library, waypoints[0].label or label)
    gait = asked if waypoints[0].manner is None else waypoints[0].manner
    pace = waypoints[0].pace or (1.0, 1.0)
    for waypoint in waypoints:
        next_asked = asked if waypoint.label is None else _find_travelling_gait(library, waypoint.label)
        next_gait = gait if waypoint.label is None else next_asked
        if waypoint.manner is not None:
            next_gait = waypoint.manner
        if waypoint.clip is not None:
            library.clip(waypoint.clip)
        due = None if waypoint.frame is None else clock.seconds(waypoint.frame)
        own_speed = None if speed is None else _resolve_speed(library, asked, gait, speed, guide.ratio)
        own_speed = own_speed if cues else None
        stand = choose_stand(library, gait) if waypoint.stand is None else waypoint.stand
        stand = IDLE if waypoint.is_acted else stand  # what a pass acts out begins from standing upright
        stand = stand if waypoint.idle is None else choose_clip_stand(library, waypoint.idle)
        cues.append(ResolvedCue(waypoint, guide.along(waypoint.at), gait, own_speed, next_gait, stand, due, pace=pace))
        pace = waypoint.pace or pace
        if waypoint.speed is not None or next_asked != asked:
            speed = waypoint.speed
        gait, asked = next_gait, next_asked
    return cues


def _find_travelling_gait(library: MotionLibrary, label: str | None) -> int:
    gait = library.find_gait(label)
    if gait == IDLE:
        raise StridepathError(
            "Standing gets nowhere along a curve. In place of the label 'idle', use a cue with a wait"
        )
    if not library.travels(gait):
        raise StridepathError(
            f"The {library.labels[gait]!r} clips hardly travel. Perform one with a cue, "
            "or add a clip that goes somewhere"
        )
    return gait


def _resolve_speed(library: MotionLibrary, asked: int, gait: int, speed: float, ratio: float) -> float:
    """A cue's speed at the library's size. A run that must walk, to face its target, goes as fast as that walk can."""
    if library.motion_classes[gait].gait == library.motion_classes[asked].gait:
        _check_speed(library, gait, speed, ratio)
        return speed / ratio
    _check_speed(library, asked, speed, ratio)
    return float(np.clip(speed / ratio, *gait_limits(library, gait).speed_range))


def _check_speed(library: MotionLibrary, gait: int, speed: float, ratio: float) -> None:
    slow, fast = np.multiply(gait_limits(library, gait).speed_range, ratio)
    if slow - ROUNDING <= speed <= fast + ROUNDING:
        return
    message = (
        f"{speed:g} m/s is outside what the {library.labels[gait]!r} clips can do. "
        f"The nearest that would work is {np.clip(speed, slow, fast):.2f} m/s"
    )
    for other in library.gaits:
        slow, fast = np.multiply(gait_limits(library, other).speed_range, ratio)
        if other <= RUN and slow <= speed <= fast:
            message += f", or the label {library.labels[other]!r}"
    raise StridepathError(message)
