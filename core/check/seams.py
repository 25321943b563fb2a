"""Finds a jump between a take and the one that its character plays before it."""

from collections.abc import Iterator

import numpy as np

from ..arrays import norm
from ..body.body import Body
from ..clips.frames import RATE
from ..motion.skeleton import Motion
from .evidence import Fault

JUMP = 0.06  # metres, for an adult, by which a joint may leave its course from one frame to the next
MARGIN = 2  # times what joints do just before and after, which is allowed besides
AROUND = 4  # frames on each side


def find_jumps(body: Body, before: Motion, after: Motion, frame: int, fps: float) -> Iterator[Fault]:
    """A blemish if the motion `after`, which starts on this frame, does not go on from the motion `before`."""
    if metres := measure_jump(body, before, after, fps):
        yield Fault(frame, "jump", f"the character jumps {100 * metres:.0f} cm from the take before", gross=False)


def measure_jump(body: Body, before: Motion, after: Motion, fps: float) -> float:
    """The metres by which a joint jumps from one motion to the next. Zero if that goes on from it."""
    ending, opening = before.positions[-AROUND:], after.positions[:AROUND]
    joints = np.concatenate([ending, opening])[:, list(body.roles.values())]
    swerves = np.pad(norm(np.diff(joints, 2, axis=0)).max(axis=1), 1)
    seam = [len(ending) - 1, len(ending)]
    allowed = JUMP * body.scale * max(RATE / fps, 1) ** 2 + MARGIN * np.delete(swerves, seam).max()
    return float(swerves[seam].min()) if swerves[seam].min() > allowed else 0.0
