"""Inertialization: hides a jump between frames."""

from dataclasses import replace

import numpy as np

from ...arrays import Array, smooth
from ...clips.frames import RATE, Frames
from ...library.library import MotionLibrary
from ...motion import quat
from ...motion.springs import spring
from ...work import Progress, Work

HALF_LIFE = 0.1  # seconds, of what is left of a jump
STANDING_HALF_LIFE = 0.3  # a body at rest hides less, and can take its time
SLOW_SPEED = 0.6  # m/s, for a body of adult size, under which the half-life tends to that of a stand
ROOT_SMOOTHING = 1.5  # frames
FRAMES_PER_SLICE = 200


def _difference(a: Frames, b: Frames) -> Array:
    """The offset from the frames `b` to `a`: a row of three for each joint, the hips, and the root's step and turn."""
    joints = quat.to_vector(quat.delta(b.rotations, a.rotations))
    step = a.step - b.step
    root = np.stack([step.real, step.imag, a.turn - b.turn], axis=1)
    return np.concatenate([joints, (a.hips - b.hips)[:, None], root[:, None]], axis=1)


class Inertializer:
    """Plays library frames in any order. At a jump it keeps the difference in pose and velocity, and lets it die."""

    def __init__(self, source: Frames, frame: int, shown: Frames | None = None) -> None:
        """Starts at `frame`. With `shown`, it leads on from that one frame as if it had been `frame`."""
        self.source = source
        self.frame = self.first = frame
        here = source[frame : frame + 1]
        (self.offset,) = _difference(shown or here, here)
        self.velocity = np.zeros_like(self.offset)

    def play(self, frame: int, half_life: float = HALF_LIFE) -> Frames:
        if frame != self.frame + 1:
            self._jump(frame)
        self.frame = frame
        self.offset, self.velocity = spring(self.offset, self.velocity, half_life, 1 / RATE)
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


def play_inertialized(library: MotionLibrary, first: int, shown: Frames, frames: Array) -> Work[Frames]:
    """Plays these library frames after the one frame `shown`, for which the library's `first` stands."""
    source = library.frames
    inertia, played = Inertializer(source, first, shown), []
    half_lives = np.interp(library.speed[frames] / library.body.scale, [0, SLOW_SPEED], [STANDING_HALF_LIFE, HALF_LIFE])
    for n, (frame, half_life) in enumerate(zip(frames.tolist(), half_lives.tolist(), strict=True)):
        played.append(inertia.play(frame, half_life))
        if n % FRAMES_PER_SLICE == 0:
            yield Progress("Matching", n / len(frames))
    # The root keeps to the track that was planned with the bare frames; smoothing hides its jumps without moving it.
    step, turn = smooth(source.step[frames], ROOT_SMOOTHING), smooth(source.turn[frames], ROOT_SMOOTHING)
    return replace(Frames.concatenate(played), step=step, turn=turn)
