"""A handshake: the palms meet between the two, the hands go up and down together, and the eyes meet."""

from dataclasses import dataclass, replace

import numpy as np

from ...arrays import to_xy, to_xyz, unit
from ...errors import StridepathError
from ...pose.acting.reach import AT_A_PINCH
from ...request.acting import name_of
from ...request.paired import Handshake, Pumping
from ...request.shot import Clock
from .act import PairedAct, Part, Partner, as_place
from .handover import CHANGING_HANDS, can_change_hands, change_hands
from .reaching import ArmsMeeting

# Seconds.
OFFERING = 0.8
CLASPED = 1.5
SETTLING = 0.12  # of that, before the hands move and after
PARTING = 0.6
DROP = 0.55  # of the hands under the shoulders, as a share of the arm's length
SWING = 0.04  # metres each way, for an adult
ACROSS = np.radians(16)  # from the line between the two, since each arm comes from its own side
DIP = np.radians(14)  # of each hand, so that the two cross and the fingers close under the other's
FOREARM = 0.5  # the share of the difference between their arms' slopes that the hands take


@dataclass(frozen=True, eq=False)
class HandshakeAct(PairedAct):
    side: str
    freeing: float  # seconds in which a full hand is freed first

    def direct(self, first: Partner, second: Partner, clock: Clock) -> tuple[Part, Part]:
        clasped = clock.frame_at(self.freeing + OFFERING), clock.frame_at(self.seconds - PARTING)
        shakes, parts = make_handshakes(first, second, self.side, clasped, clock.fps), []
        for one, other, shake in zip((first, second), (second, first), shakes, strict=True):
            freed = change_hands(one, self.side, clock) if _must_change_hands(one, self.side) else Part([], one.holds)
            looks = one.look_at(other, (clock.frame_at(OFFERING / 2), clock.frame_at(self.seconds)))
            parts.append(Part([*freed.cues, shake, *looks], freed.holds))
        return parts[0], parts[1]


def plan_handshake(first: Partner, second: Partner, side: str, seconds: float | None) -> HandshakeAct:
    """A handshake whose hands are clasped for so many seconds, or for as long as is usual.

    One who is too stout to pass a thing to its other hand offers that hand instead.
    """
    is_stuck = any(_must_change_hands(partner, side) and not can_change_hands(partner) for partner in (first, second))
    side = "LR".replace(side, "") if is_stuck else side
    freeing = CHANGING_HANDS * max(_must_change_hands(partner, side) for partner in (first, second))
    gaps = ArmsMeeting(first, second, (side, side), DROP).measure_gaps()
    clasped = max(seconds or CLASPED, 4 * SETTLING)
    return HandshakeAct(freeing + OFFERING + clasped + PARTING, *gaps, side, freeing)


def make_handshakes(
    first: Partner, second: Partner, side: str, clasped: tuple[int, int], fps: float
) -> tuple[Handshake, Handshake]:
    """The cue of each of two who are in their places, and whose hands are `clasped` from one frame to another."""
    arms = ArmsMeeting(first, second, (side, side), DROP)
    place, swing = arms.locate(), SWING * min(first.body.scale, second.body.scale)
    aim = Pumping(as_place(place), (clasped[0] + SETTLING * fps, clasped[1] - SETTLING * fps), fps, swing)
    slopes = np.arcsin(unit(place - arms.shoulders)[:, 2])
    pitches = FOREARM * (slopes - slopes[::-1]) / 2 - DIP
    way = to_xy(unit(to_xyz(second.place - first.place))) * np.exp(-1j * first.hand(side).outward * ACROSS)
    lines = to_xyz(way * np.array([1, -1]) * np.cos(pitches), np.sin(pitches))
    cue = Handshake(as_place(place), hand=side, frames=clasped, aim=aim)
    return replace(cue, line=as_place(lines[0])), replace(cue, line=as_place(lines[1]))


def _must_change_hands(partner: Partner, side: str) -> bool:
    """Whether a thing must go into the other hand first. One that is in both is simply left to the other."""
    partner.hand(side)
    held = [carry for carry in partner.holds if side in carry.sides(partner.body)]
    is_in_both = bool(held) and len(held[0].sides(partner.body)) > 1
    if held and (len(partner.holds) > 1 or (is_in_both and held[0].radius > AT_A_PINCH * partner.body.scale)):
        raise StridepathError(
            f"{partner.name!r} has no hand free to shake with. Put {name_of(held[0].target)!r} down first"
        )
    return bool(held) and not is_in_both
