"""How long a take may be asked to last."""

from collections.abc import Iterable

from ..errors import StridepathError
from .cues import MAX_SECONDS, BaseCue, BeOnFrame, GaitForFrames
from .poses import Pose


def check_duration(cues: Iterable[BaseCue], first_frame: int, fps: float) -> None:
    last_frame, too_late = first_frame + MAX_SECONDS * fps, f"more than {MAX_SECONDS // 60} minutes after the start"
    for cue in cues:
        if isinstance(cue, BeOnFrame | Pose) and cue.frame is not None and cue.frame > last_frame:
            raise StridepathError(f"The {cue} is due {too_late}")
        if isinstance(cue, GaitForFrames) and cue.frame_end > last_frame:
            raise StridepathError(f"The {cue} ends {too_late}")
