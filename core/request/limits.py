"""How long a take may be asked to last."""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise

from ..errors import StridepathError
from ..path.path import Path
from .cues import MAX_SECONDS, BaseCue, BeOnFrame, GaitForFrames, waypoints_of
from .poses import Pose
from .seats import Sit
from .waypoints import Waypoint, in_order

LONGEST_TAKE = 3 * 3600  # seconds, in which the longest curve can be walked
BLENDERS_LAST_FRAME = 1_048_574

Pace = Callable[[str | None, float | None], float]  # the m/s that come of asking for a label and a speed


def check_duration(cues: Iterable[BaseCue], first_frame: int, fps: float) -> None:
    last_frame, too_late = first_frame + MAX_SECONDS * fps, f"more than {MAX_SECONDS // 60} minutes after the start"
    for cue in cues:
        if isinstance(cue, BeOnFrame | Pose) and cue.frame is not None and cue.frame > last_frame:
            raise StridepathError(f"The {cue} is due {too_late}")
        if isinstance(cue, GaitForFrames) and cue.frame_end > last_frame:
            raise StridepathError(f"The {cue} ends {too_late}")


def check_take_length(seconds: float, first_frame: int, fps: float) -> None:
    if seconds > LONGEST_TAKE:
        raise StridepathError(
            f"The take would last {math.ceil(seconds / 360) / 10:g} hours, and the limit is {LONGEST_TAKE // 3600}. "
            "Shorten its waits or its way, or go faster"
        )
    if first_frame + seconds * fps > BLENDERS_LAST_FRAME:
        raise StridepathError(
            f"The take would end past frame {BLENDERS_LAST_FRAME:,}, which is Blender's last. "
            "Shorten it, or start it sooner"
        )


def estimate_seconds(
    cues: Sequence[BaseCue],
    path: Path,
    first_frame: int,
    fps: float,
    pace: Pace = lambda _label, _speed: math.inf,
    label: str | None = None,
    speed: float | None = None,
) -> float:
    """About how long a take lasts, without solving it. With no `pace`, only its waits and marks count."""
    sits = [Waypoint(cue.at, wait=cue.wait) for cue in cues if isinstance(cue, Sit) and cue.seating is None]
    waypoints = in_order(waypoints_of(cues) + sits, path)
    seconds = 0.0
    for here, following in pairwise([*waypoints, waypoints[-1]]):
        if here.frame is not None:
            seconds = (here.frame - first_frame) / fps
        if here.speed is not None or here.label not in (None, label):
            label, speed = here.label or label, here.speed
        seconds += (here.wait or 0) + (following.at - here.at) / pace(label, speed)
    return seconds
