"""The cues of one who talks, in a script or in a crowd."""

from collections.abc import Container

import numpy as np

from ..arrays import norm
from ..body.hands import find_hands
from ..clips.titles import ClipTitle
from ..library.library import MotionLibrary
from ..request.acting import Layer
from ..request.cues import BaseCue
from ..request.paired import Talk
from ..request.shot import Clock
from ..request.speech import Speech
from .performer import Performer

# How the words of a clip's name begin.
TALKING = ("talk", "chat", "speak", "convers", "explain")
SITTING = ("sit", "seat")
ELSEWHERE = ("phone", "cell", "call", "radio", "walk", "run", "listen", "crouch", "lean", "lying", "lie")


def make_talk_cues(
    performer: Performer, speech: Speech, clock: Clock, seed: int, is_seated: bool = False, full: Container[str] = ""
) -> list[BaseCue]:
    """A Talk from the clock's first frame, over the library's talking clip if it has one. `full` hands are spared."""
    frames = clock.frame_start, clock.frame_at(speech.seconds)
    free = [side for side in find_hands(performer.body) if side not in full]
    clip = find_talking_clip(performer.library, is_seated, seed) if free else None
    if clip is None:
        return [Talk(speech, seed, frames=frames)]
    parts = "upper" if len(free) == 2 else f"arm.{free[0]}"
    mirror = len(free) == 1 and free[0] != _find_livelier_side(performer.library, clip)
    spans = [(clock.frame_at(first), clock.frame_at(last)) for first, last in speech.list_turns()]
    layers = [Layer(clip, parts, mirror=mirror, fill="loop", frames=span) for span in spans]
    return [*layers, Talk(speech, seed, has_clip=True, frames=frames)]


def find_talking_clip(library: MotionLibrary, is_seated: bool, seed: int) -> str | None:
    """The name of a clip in which someone only talks, on a seat or standing. Of several, the seed chooses."""
    names = []
    for clip in library.clips if library.body.has_arms else ():
        words = ClipTitle.of(f"{clip.name} {clip.description}").words if clip.is_original else ()
        talks, sits, is_busy = (any(word.startswith(kind) for word in words) for kind in (TALKING, SITTING, ELSEWHERE))
        if talks and sits == is_seated and not is_busy:
            names.append(clip.name)
    return names[seed % len(names)] if names else None


def _find_livelier_side(library: MotionLibrary, clip: str) -> str:
    body = library.body
    travel = norm(np.ptp(body.locate_on_chest(library.frames.rotations[library.clip(clip)]), axis=0))
    return max("RL", key=lambda side: travel[body.arm(side).end])
