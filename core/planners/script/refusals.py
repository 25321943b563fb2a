"""Refuses a script by its line."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ...errors import StridepathError
from ...pose.solve import OutOfReach
from ...request.acting import target_name
from ...request.shot import Clock
from .beats import LONGEST_SCENE, Beat, BeatKind, naming_line
from .production import BeatSlot
from .slots import TRAVELLING


def check_frames(beats: Sequence[Beat], clock: Clock) -> None:
    """Refuses at once a frame that is before the scene or past its limit."""
    for beat in beats:
        with naming_line(beat.line):
            if beat.frame is not None and beat.frame < clock.frame_start:
                raise StridepathError(f"Frame {beat.frame} is before the scene, which begins on {clock.frame_start}")
            check_length(beat.frame or clock.frame_start, clock)


def check_length(frame: int, clock: Clock) -> None:
    if clock.seconds(frame) > LONGEST_SCENE:
        raise StridepathError(f"The scene would last over {LONGEST_SCENE // 60} minutes, which is the limit")


@contextmanager
def refusing(slots: Sequence[BeatSlot], slot: BeatSlot, name: str) -> Iterator[None]:
    """Tells of a refusal by its line, in a script's terms. What a hand misses is only found out in a later beat."""
    try:
        yield
    except OutOfReach as missed:
        handling = (each for each in slots if each.start <= missed.frame <= each.end and each.beat.target)
        beat = next((each for each in handling if missed.cue and each.beat.kind not in TRAVELLING), slot).beat
        apart = re.search(r"\d+ cm", str(missed))
        told = (
            f"{beat.other if beat.kind is BeatKind.PUTS and beat.other else beat.target or target_name(missed.cue)!r}"
        )
        raise StridepathError(
            f"Line {beat.line}: {told} is {apart[0] + ' ' if apart else ''}out of {beat.who[0]}'s reach. "
            "Move it nearer to where one can stand"
        ) from None
    except StridepathError as error:
        told = re.sub(r"[Tt]he cue at [\d.]+ m(?= (is to|has|cannot))", name, str(error))
        with naming_line(slot.beat.line):
            raise StridepathError(told) from None
