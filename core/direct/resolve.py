"""Puts waypoints in the library's terms, and refuses those that it cannot serve."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..clips.labels import IDLE, RUN
from ..engines.segment import History
from ..errors import StridepathError
from ..library.library import Library
from ..library.stands import stand_for
from ..path.guide import Guide
from ..request.shot import Clock
from ..request.waypoints import Waypoint
from .room import Stretch
from .warp import speed_limits

APART = 0.1  # metres that a change which is begun sooner stays past the cue before it, for a body of adult size
STROLLING = 0.6  # of a gait's speed
STOPPING_SECONDS = 1.2  # of travel, that a stop needs
ROUNDING = 0.005  # m/s, so that a speed typed as a message gave it is taken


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
    loops: bool = False  # the timeline's own beginning follows
    pace: tuple[float, float] = (1.0, 1.0)  # the stride and tempo of a mix of styles, as shares of the gait's
    spare: float = 0.0  # seconds of standing here, to be on time for a mark
    too_late: tuple[Waypoint, ...] = ()  # changes of gait that are left to this stop
    begins_change: bool = False  # into the gait of the next cue, for which there is no room to spare

    @property
    def stops(self) -> bool:
        return self.waypoint.stops or self.spare > 0


def resolve(
    library: Library, guide: Guide, waypoints: Sequence[Waypoint], label: str | None, speed: float | None, clock: Clock
) -> list[ResolvedCue]:
    """`waypoints` are in order. `label` and `speed` hold at the start."""
    cues: list[ResolvedCue] = []
    asked = _travelling_gait(library, waypoints[0].label or label)
    gait = asked if waypoints[0].manner is None else waypoints[0].manner
    pace = waypoints[0].pace or (1.0, 1.0)
    for waypoint in waypoints:
        next_asked = asked if waypoint.label is None else _travelling_gait(library, waypoint.label)
        next_gait = gait if waypoint.label is None else next_asked
        if waypoint.manner is not None:
            next_gait = waypoint.manner
        if waypoint.clip is not None:
            library.clip(waypoint.clip)
        due = None if waypoint.frame is None else clock.seconds(waypoint.frame)
        own_speed = None if speed is None else _own_speed(library, asked, gait, speed, guide.ratio)
        own_speed = own_speed if cues else None
        stand = stand_for(library, gait) if waypoint.stand is None else waypoint.stand
        cues.append(ResolvedCue(waypoint, guide.along(waypoint.at), gait, own_speed, next_gait, stand, due, pace=pace))
        pace = waypoint.pace or pace
        if waypoint.speed is not None or next_asked != asked:
            speed = waypoint.speed
        gait, asked = next_gait, next_asked
    cues = _with_early_changes(_without_late_changes(cues, library), library)
    return [_stopping_for(cue, following, library) for cue, following in pairwise(cues)] + cues[-1:]


def unmet_notes(cues: Sequence[ResolvedCue]) -> list[str]:
    return [
        f"The {waypoint} leaves no room for {waypoint.label!r} before the stop at {cue.waypoint.at:.1f} m"
        for cue in cues
        for waypoint in cue.too_late
        if waypoint.label is not None
    ]


def _without_late_changes(cues: Sequence[ResolvedCue], library: Library) -> list[ResolvedCue]:
    """Changes of gait or speed that could not be over before a stop are left to that stop."""
    kept = [cues[0]]
    for cue in cues[1:]:
        while cue.stops and len(kept) > 1 and _only_changes(kept[-1]) and _fit(library, kept[-1], cue).lacking > 0:
            last = kept.pop()
            unmet = (last.waypoint,) if last.gait != cue.gait else ()
            cue = replace(cue, gait=last.gait, speed=last.speed, pace=last.pace, too_late=unmet + cue.too_late)
        kept.append(cue)
    return kept


def _with_early_changes(cues: Sequence[ResolvedCue], library: Library) -> list[ResolvedCue]:
    """A change into a gait that must soon be left again is begun sooner."""
    moved = list(cues)
    for n, (cue, following) in enumerate(pairwise(cues[1:]), 1):
        is_left = following.stops or following.next_gait != following.gait
        if not (_only_changes(cue) and cue.gait != following.gait and is_left):
            continue
        fit = _fit(library, cue, following)
        along = cue.along - fit.lead - max(fit.lacking, 0) / 2  # the two changes are off their cues alike
        earliest = min(moved[n - 1].along + APART * library.body.scale, cue.along)
        moved[n] = replace(cue, along=max(along, earliest))
        if fit.lead:
            moved[n] = replace(moved[n], next_gait=cue.gait, begins_change=True)
    return moved


class _Fit(NamedTuple):
    """Of a gait between two cues, in metres."""

    lacking: float  # however much it is slowed
    lead: float  # if it is slowed: one move then makes both its changes, from this far before the first cue


def _fit(library: Library, cue: ResolvedCue, following: ResolvedCue) -> _Fit:
    stretch = Stretch(library, cue.gait, following.gait, None if following.stops else following.next_gait)
    room = following.along - cue.along
    share = 1.0 if cue.gait == following.gait else stretch.share_within(room)
    return _Fit(stretch.needs(share) - room, stretch.lead(share) if share < 1 else 0.0)


def _only_changes(cue: ResolvedCue) -> bool:
    return cue.due is None and not cue.stops and not cue.waypoint.clip


def _stopping_for(cue: ResolvedCue, following: ResolvedCue, library: Library) -> ResolvedCue:
    """A mark is stopped at if the next is too near to stop before, and too late to stroll to."""
    if cue.due is None or following.due is None or cue.stops or cue.waypoint.clip:
        return cue
    gait, apart = library.gaits[following.gait], following.along - cue.along
    is_late = apart < STROLLING * gait.speed * (following.due - cue.due)
    is_near = apart < STOPPING_SECONDS * gait.speed
    return replace(cue, waypoint=replace(cue.waypoint, wait=0.0)) if is_near and is_late else cue


def _travelling_gait(library: Library, label: str | None) -> int:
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


def _speed_limits(library: Library, gait: int, ratio: float) -> tuple[float, float]:
    slow, fast = speed_limits(library.gaits[gait])
    return slow * ratio, fast * ratio


def _own_speed(library: Library, asked: int, gait: int, speed: float, ratio: float) -> float:
    """At the library's size. A run that must walk, to face its target, goes as fast as that walk can."""
    if library.manners[gait].gait == library.manners[asked].gait:
        _check_speed(library, gait, speed, ratio)
        return speed / ratio
    _check_speed(library, asked, speed, ratio)
    return float(np.clip(speed / ratio, *speed_limits(library.gaits[gait])))


def _check_speed(library: Library, gait: int, speed: float, ratio: float) -> None:
    slow, fast = _speed_limits(library, gait, ratio)
    if slow - ROUNDING <= speed <= fast + ROUNDING:
        return
    message = (
        f"{speed:g} m/s is outside what the {library.labels[gait]!r} clips can do. "
        f"The nearest that would work is {np.clip(speed, slow, fast):.2f} m/s"
    )
    for other in library.gaits:
        slow, fast = _speed_limits(library, other, ratio)
        if other <= RUN and slow <= speed <= fast:
            message += f", or the label {library.labels[other]!r}"
    raise StridepathError(message)
