"""Refuses a shot that would last too long, before anything is searched or trained for it."""

from contextlib import suppress

from ..errors import StridepathError
from ..library.library import MotionLibrary
from ..locomotion.stride import gait_limits
from ..request.limits import check_take_length, estimate_seconds
from ..request.shot import Shot


def check_shot_length(library: MotionLibrary, ratio: float, shot: Shot, before: float = 0) -> None:
    """Refuses a shot that is too long after the seconds `before` it, for a character `ratio` times the library's."""

    def pace(label: str | None, speed: float | None) -> float:
        """A label or a speed that the clips cannot do is refused later, in its own words."""
        limits = gait_limits(library, _find_travelling_gait(library, label))
        return limits.gait.speed * ratio if speed is None else max(speed, limits.speed_range[0] * ratio)

    fps = shot.clock.fps
    seconds = estimate_seconds(
        shot.cues, shot.path, shot.frame_start + round(before * fps), fps, pace, shot.label, shot.speed
    )
    check_take_length(before + seconds, shot.frame_start, fps)


def _find_travelling_gait(library: MotionLibrary, label: str | None) -> int:
    with suppress(StridepathError):
        if library.travels(gait := library.find_gait(label)):
            return gait
    return library.find_gait(None)
