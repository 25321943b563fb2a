"""Reads from a script's order which beats begin together, and which flow into each other."""

from collections.abc import Sequence
from itertools import pairwise

from ...request.doors import DoorCue
from ...request.shot import Clock
from .beats import Beat, BeatKind, list_cast
from .production import BeatSlot

CARRYING = BeatKind.IS_HOLDING, BeatKind.PICKS_UP, BeatKind.PUTS, BeatKind.GIVES
TRAVELLING = BeatKind.GOES, BeatKind.FOLLOWS, BeatKind.JUMPS
SWINGING = BeatKind.OPENS, BeatKind.CLOSES
FLOWING = BeatKind.GOES, BeatKind.STANDS_UP, BeatKind.OPENS  # which may go on into the next beat without a stop
FLOWED_INTO = BeatKind.GOES, BeatKind.JUMPS, BeatKind.SITS, BeatKind.PICKS_UP, BeatKind.PUTS, BeatKind.TOUCHES

PASSING = BeatKind.LOOKS, BeatKind.PERFORMS, BeatKind.TALKS  # which can be done while doing something else


def list_carried(beats: Sequence[Beat]) -> list[str]:
    return list(dict.fromkeys(beat.target for beat in beats if beat.kind in CARRYING))


def list_swung(beat: Beat) -> list[str]:
    """The names of the doors that a beat or its cues open or close."""
    return [beat.target] * (beat.kind in SWINGING) + [cue.door_name for cue in beat.cues if isinstance(cue, DoorCue)]


def make_slots(beats: Sequence[Beat], seeds: Sequence[int], clock: Clock) -> list[BeatSlot]:
    slots = [
        BeatSlot(beat, seed, clock.frame_start, clock.frame_start) for beat, seed in zip(beats, seeds, strict=True)
    ]
    for slot, following in pairwise(slots):
        beat, then = slot.beat, following.beat
        is_plain = len(beat.who) == 1 and not (beat.meanwhile or beat.cues or beat.frame is not None)
        is_alike = then.who == beat.who and not then.meanwhile and (then.style == beat.style)
        slot.flows_on = is_plain and is_alike and beat.kind in FLOWING
        slot.flows_on &= then.kind in FLOWED_INTO or (then.kind in SWINGING and beat.kind not in SWINGING)
    for slot, later in zip(slots, slots[2:], strict=False):  # the beat between must know when it begins
        slot.flows_on &= not later.beat.meanwhile
    shaking: set[str] = set()
    for slot in reversed(slots):
        slot.spares_right_hand = slot.beat.kind in CARRYING and not shaking.isdisjoint(slot.beat.who)
        if slot.beat.kind is BeatKind.SHAKES_HANDS:
            shaking.update(list_cast([slot.beat]))
        elif slot.beat.kind in (BeatKind.PUTS, BeatKind.GIVES):
            shaking.difference_update(slot.beat.who)
    return slots


def group_by_start(slots: Sequence[BeatSlot]) -> list[list[BeatSlot]]:
    """Each beat, with those that happen meanwhile."""
    groups: list[list[BeatSlot]] = []
    for slot in slots:
        if slot.beat.meanwhile and groups:
            groups[-1].append(slot)
        else:
            groups.append([slot])
    return groups


def is_in_passing(slot: BeatSlot, group: Sequence[BeatSlot]) -> bool:
    """Whether a beat is a look, a gesture or a talk of one who has something else to do meanwhile."""
    beat = slot.beat
    if beat.kind not in PASSING or (beat.kind is BeatKind.PERFORMS and beat.partner):
        return False
    earlier = group[: group.index(slot)]
    busy = [each for each in group if each.beat.kind not in (*PASSING, BeatKind.WAITS)]
    busy += [each for each in (group if beat.kind is BeatKind.LOOKS else earlier) if each.beat.kind in PASSING[1:]]
    return any(set(beat.who) & set(each.beat.who) for each in busy)
