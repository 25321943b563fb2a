"""What someone who only stands does meanwhile: shifts its weight, and gestures when it is its turn to talk."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..arrays import Array, eased_around
from ..clips.frames import RATE, Frames
from ..engines.shifting import Shifting
from ..library.library import Library
from ..library.stands import is_captured, stand_loop
from ..motion import quat

TALKING = ("talk", "chat", "speak", "convers")  # how the words begin that name such an idle
GESTURE_EASE = 0.6  # seconds in which the hands come up, and go down
VARIETY = 0.5  # of the shifts of weight


def talking_idle(library: Library) -> int | None:
    """The label of one that is about nothing else, such as sitting or a phone."""
    for label in library.gaits:
        style = library.manners[label].style
        if is_captured(library, label) and style and all(word.startswith(TALKING) for word in style):
            return label
    return None


def talking(library: Library, frames: Frames, times: Array, talks: Sequence[tuple[float, float]]) -> Frames:
    """With the library's talking idle above the hips, between each pair of seconds. The feet stay as they are."""
    idle = talking_idle(library)
    if idle is None or not talks:
        return frames
    loop = stand_loop(library, idle)
    spoken = loop[np.arange(len(frames)) % len(loop)]
    is_turn = np.any([(times >= first) & (times <= last) for first, last in talks], axis=0)
    shares = eased_around(is_turn, GESTURE_EASE * RATE)
    body, rotations = library.body, frames.rotations.copy()
    upper = body.skeleton.branch([*body.spine, body.chest][0])
    rotations[:, upper] = quat.slerp(rotations[:, upper], spoken.rotations[:, upper], shares[:, None])
    return replace(frames, rotations=rotations, source=np.where(is_turn, spoken.source, frames.source))


def stirring(library: Library, frames: Frames, rng: np.random.Generator) -> Frames:
    return Shifting(library.body, frames[:1], VARIETY, rng).throughout(frames)
