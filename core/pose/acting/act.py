"""What a character does besides travelling. These passes see the whole take, once its feet are planted.

Each must heed `freedom`, and leave planted feet planted. Only sitting and key poses move them.
"""

from collections.abc import Callable

from ...request.spans import SpanCue
from ...work import Progress, Work
from ..arms import clear_acting_arms
from ..performance import Performance
from .fingers import pose_hands
from .layer import play_layers
from .look import turn_chest_to_look, turn_eyes, turn_head
from .pose import strike_poses
from .reach import reach
from .settling import while_at_rest
from .sit import sit


def note_missed_spans(performance: Performance) -> Performance:
    """Only of a take that is all new, since a span may lie in kept frames."""
    if performance.first_pose is None and performance.last_pose is None:
        for cue in performance.cues_of(SpanCue):
            if not performance.covered(cue).any():
                frames = f"{performance.frame.min()} to {performance.frame.max()}"
                performance = performance.noting(f"{cue.caption()!r} is outside the take, whose frames are {frames}")
    return performance


ACTING: tuple[Callable[[Performance], Performance], ...] = (
    sit,
    while_at_rest,
    play_layers,
    clear_acting_arms,
    turn_chest_to_look,
    pose_hands,
    reach,  # nothing after this but a key pose may move a shoulder
    turn_head,
    turn_eyes,
    strike_poses,  # has its way over all the others
    note_missed_spans,
)


def act(performance: Performance) -> Work[Performance]:
    for n, each in enumerate(ACTING):
        acted = each(performance)
        if acted is not performance:
            yield Progress("Acting", n / len(ACTING))
        performance = acted
    return performance
