"""Inertialization: hides a jump between frames."""

from dataclasses import replace

import numpy as np

from ...arrays import Array
from ...clips.frames import RATE, Frames
from ...motion import quat
from ...motion.springs import spring

HALF_LIFE = 0.1  # seconds, of what is left of a jump


def _difference(a: Frames, b: Frames) -> Array:
    """From the frames `b` to the frames `a`: a row of three for each joint, the hips, and the root's step and turn."""
    joints = quat.to_vector(quat.change(b.rotations, a.rotations))
    step = a.step - b.step
    root = np.stack([step.real, step.imag, a.turn - b.turn], axis=1)
    return np.concatenate([joints, (a.hips - b.hips)[:, None], root[:, None]], axis=1)


class Inertia:
    """Plays library frames in any order. At a jump it keeps the difference in pose and velocity, and lets it die."""

    def __init__(self, source: Frames, frame: int, shown: Frames | None = None) -> None:
        """With `shown`, it leads on from that one frame as if it had been `frame`."""
        self.source = source
        self.frame = self.first = frame
        here = source[frame : frame + 1]
        (self.offset,) = _difference(shown or here, here)
        self.velocity = np.zeros_like(self.offset)

    def play(self, frame: int) -> Frames:
        if frame != self.frame + 1:
            self._jump(frame)
        self.frame = frame
        self.offset, self.velocity = spring(self.offset, self.velocity, HALF_LIFE, 1 / RATE)
        joints, hips, root = self.offset[:-2], self.offset[-2], self.offset[-1]
        own = self.source[frame : frame + 1]
        return replace(
            own,
            step=own.step + complex(*root[:2]),
            turn=own.turn + root[2],
            hips=own.hips + hips,
            rotations=quat.multiply(quat.from_vector(joints), own.rotations).astype("f4"),
        )

    def _jump(self, frame: int) -> None:
        left = self.source[np.maximum([self.frame - 1, self.frame], 0)]
        entered = self.source[np.maximum([frame - 2, frame - 1], 0)]
        before, now = _difference(left, entered)
        self.offset = self.offset + now
        if self.frame != self.first:  # what came before the first frame is not known
            self.velocity = self.velocity + (now - before) * RATE
