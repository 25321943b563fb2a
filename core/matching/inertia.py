"""Critically damped springs: for smoothing input, and for hiding a jump between frames."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..arrays import Array
from ..library.frames import RATE, Frames
from ..motion import quat

HALF_LIFE = 0.1  # seconds, of what is left of a jump


def spring(offset: Any, velocity: Any, half_life: float, seconds: Any) -> tuple[Any, Any]:
    """The offset from rest, and its velocity, that many seconds later."""
    damping = 2 * np.log(2) / half_life
    pull, decay = velocity + offset * damping, np.exp(-damping * seconds)
    return (offset + pull * seconds) * decay, (velocity - pull * damping * seconds) * decay


def spring_travel(offset: Any, half_life: float, seconds: Any) -> Any:
    """The integral of `spring`'s offset, from a standstill."""
    damping = 2 * np.log(2) / half_life
    return offset * (2 - (2 + damping * seconds) * np.exp(-damping * seconds)) / damping


def _difference(a: Frames, b: Frames) -> Array:
    """From the frames `b` to the frames `a`: a row of three for each joint, the hips, and the root's step and turn."""
    root = np.stack([(a.step - b.step).real, (a.step - b.step).imag, a.turn - b.turn], axis=1)
    return np.concatenate(
        [quat.to_vector(quat.change(b.rotations, a.rotations)), (a.hips - b.hips)[:, None], root[:, None]], axis=1
    )


class Inertia:
    """Plays library frames in any order.

    At a jump it keeps the difference in pose and velocity, and lets it die away.
    """

    def __init__(self, source: Frames, frame: int, shown: Frames | None = None) -> None:
        """With `shown`, it leads on from that one frame as if it had been `frame`."""
        self.source, self.frame, self.first = source, frame, frame
        here = source[frame : frame + 1]
        self.offset = _difference(shown or here, here)[0]
        self.velocity = self.offset * 0

    def play(self, frame: int) -> Frames:
        source = self.source
        if frame != self.frame + 1:
            old, new = (np.maximum([end - 1, end], 0) for end in (self.frame, frame - 1))
            before, now = _difference(source[old], source[new])
            self.offset = self.offset + now
            self.velocity = self.velocity + (now - before) * RATE * (self.frame != self.first)
        self.frame = frame
        self.offset, self.velocity = spring(self.offset, self.velocity, HALF_LIFE, 1 / RATE)
        shown, (hips, root) = source[frame : frame + 1], self.offset[-2:]
        rotations = quat.multiply(quat.from_vector(self.offset[:-2]), shown.rotations).astype("f4")
        return replace(
            shown,
            step=shown.step + complex(*root[:2]),
            turn=shown.turn + root[2],
            hips=shown.hips + hips,
            rotations=rotations,
        )
