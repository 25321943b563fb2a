"""Shares out the cues of a whole take, which have spans of frames, among its stints."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Array
from ...pose.goals import TRUNK_SECONDS
from ...request.acting import Carry, Look, Reach
from ...request.cues import LAST_FRAME
from ...request.route import MovingPoint
from ...request.spans import SpanCue
from .trail import Trail

EASING = TRUNK_SECONDS + 0.1  # seconds before and after its span in which any cue may show
LOOK_EVERY = 3  # frames, at someone who is watched


@dataclass(frozen=True, eq=False)
class EyesOf:
    """An aim at one of the cast, wherever staging takes it."""

    read_trail: Callable[[], Trail]

    def at(self, frame: Array, near: Array) -> Array:
        return self.read_trail().locate_eyes(frame)


def find_span(cue: SpanCue) -> tuple[int, int]:
    """Its first and last frame. A Carry that hands its thing over ends as the hand lets go."""
    assert cue.frames
    return (cue.frames[0], cue.given.frames[1]) if isinstance(cue, Carry) and cue.given else cue.frames


def list_busy_spans(cues: Sequence[SpanCue], fps: float) -> Iterator[tuple[int, int]]:
    """The first and last frames between which no stint may end, since a cue is moving the body."""
    ease = round(EASING * fps)
    for cue in cues:
        first, last = find_span(cue)
        if isinstance(cue, Carry):
            yield from ((frame - ease, frame + ease) for frame in (first, last) if frame < LAST_FRAME)
        elif not isinstance(cue, Look) and last < LAST_FRAME:
            yield first - ease, last + ease


def is_over(cue: SpanCue, frame: int, fps: float) -> bool:
    """Whether the cue has no part in a stint that leads on from this frame."""
    return find_span(cue)[1] + (0 if isinstance(cue, Carry) else round(EASING * fps)) <= frame


def fit_cues(cues: Sequence[SpanCue], kept: int, last: int, at: float, fps: float) -> list[SpanCue]:
    """The cues for a stint that leads on from the frame `kept` and ends by `last`. Its hands work `at` metres along."""
    fitted = []
    for cue in cues:
        first, end = find_span(cue)
        if first > last or is_over(cue, kept, fps):
            continue
        if isinstance(cue, Carry) and end > last:
            cue = replace(cue, to=None, landing=None, given=None, frames=(first, LAST_FRAME))
        if isinstance(cue, Carry) and cue.frames and first <= kept:
            cue = replace(cue, frames=(kept, cue.frames[1]), taken=None, in_hand=True, not_before=kept)
        if isinstance(cue, Look):
            cue = _fit_look(cue, kept - round(EASING * fps), last + round(EASING * fps), fps)
        fitted.append(replace(cue, rehearsed=(at, at)) if isinstance(cue, Reach | Carry) else cue)
    return fitted


def _fit_look(cue: Look, first: int, last: int, fps: float) -> Look:
    """The look, with nothing in it that lies outside these frames."""
    assert cue.frames
    first, last = max(cue.frames[0], first), min(cue.frames[1], last)
    if not isinstance(cue.aim, EyesOf):
        return replace(cue, frames=(first, last))
    trail, ease = cue.aim.read_trail(), round(EASING * fps)
    frames = np.arange(first - ease, max(min(last + ease, trail.last), first) + LOOK_EVERY, LOOK_EVERY, dtype=np.int64)
    points = trail.locate_eyes(frames)
    count = 2 + int(np.flatnonzero((points != points[-1]).any(axis=1)).max(initial=0))
    return replace(cue, frames=(first, last), aim=MovingPoint(frames[:count], points[:count]))
