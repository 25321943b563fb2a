"""A thing passes from hand to hand: it is held out, both hold it for a moment, and it is taken in."""

from dataclasses import dataclass, replace

import numpy as np

from ...arrays import X, Z, norm, to_xyz, wrap
from ...errors import StridepathError
from ...motion import quat
from ...pose.acting.carry import measure_trunk
from ...request.acting import Carry, Transfer, name_of
from ...request.aims import Point
from ...request.cues import LAST_FRAME
from ...request.holds import BOTH_HANDS, PropHold, Shape, choose_hold
from ...request.shot import Clock
from .act import PairedAct, Part, Partner, as_place, measure_least_gap
from .reaching import OVER_TABLE, ArmsMeeting

# Seconds.
HOLDING_OUT = 1.0
SHARED = 0.4
TAKING_IN = 0.8
SECONDS = HOLDING_OUT + SHARED + TAKING_IN
TO_OTHER_HAND = 0.75
IN_BOTH_HANDS = 0.2
CHANGING_HANDS = 1.15  # until the first hand may set out for something else
# Of the hands under the shoulders, as shares of the arm's length.
DROP = 0.48
HANGING_DROP = 0.68
OWN_DROP = 0.55
OWN_REACH = 0.55  # likewise before them, where one changes hands
STOUT = 0.75  # likewise, from a shoulder to the middle of the belly
HAND_ROOM = 0.95  # of a hand's size: the least between the palms of two hands on one thing
SLIDES = np.linspace(0, 2, 21)  # likewise, by which the taking hand is tried further from the other


@dataclass(frozen=True, eq=False)
class HandoverAct(PairedAct):
    thing: str
    side: str  # the hand that takes it
    changes_hands: bool  # whether the giver first takes it in its other hand

    def direct(self, first: Partner, second: Partner, clock: Clock) -> tuple[Part, Part]:
        if not self.changes_hands:
            return self._give(first, second, clock)
        changed = change_hands(first, first.holds[0].hand, clock)
        later = Clock(clock.frame_at(CHANGING_HANDS), clock.fps)
        giving, taking = self._give(replace(first, holds=changed.holds), second, later)
        return giving._replace(cues=[*changed.cues, *giving.cues]), taking

    def _give(self, first: Partner, second: Partner, clock: Clock) -> tuple[Part, Part]:
        carry, toward = _find_carry(first, self.thing), first.bearing_of(second)
        hold = carry.hold(first.body)
        middle = _meet(first, second, carry, self.side).locate() - Z * hold.left[2]
        shared = clock.frame_at(HOLDING_OUT), clock.frame_at(HOLDING_OUT + SHARED)
        given = replace(carry, given=Transfer(as_place(middle), _aim_hold(first, carry.hand, hold, toward), shared))
        taken = _take(given, first, second, self.side, toward + np.pi)
        before, after = (clock.frame_start, clock.frame_at(HOLDING_OUT / 4)), (shared[1], clock.frame_at(SECONDS))
        kept = tuple(each for each in first.holds if each is not carry)
        giving = Part([given, *first.look_at(second, before), *first.look_at(second, after)], kept)
        return giving, Part([*second.look_at(first, before), *second.look_at(first, after)], (*second.holds, taken))


def plan_handover(first: Partner, second: Partner, thing: str, hand: str) -> HandoverAct:
    """The hand-over of a thing that the first holds. It is given with any `hand` that is named, if that is free."""
    carry = _find_carry(first, thing)
    changes = hand not in carry.sides(first.body) and len(first.holds) == 1 and can_change_hands(first)
    carry = replace(carry, hand=hand) if changes else carry
    side = _choose_hand(second, carry)
    gap, farthest = _meet(first, second, carry, side).measure_gaps()
    hold = carry.hold(first.body)
    least = measure_least_gap(first, second) + 2 * hold.half[hold.is_at_side]
    return HandoverAct(SECONDS + CHANGING_HANDS * changes, max(gap, least), max(farthest, least), thing, side, changes)


def can_change_hands(partner: Partner) -> bool:
    """Whether its arms are long enough to meet before its trunk."""
    hand = partner.hand("R")
    return bool(np.hypot(measure_trunk(hand)[0], partner.body.skeleton.rest[hand.arm.top, 1]) < STOUT * hand.arm_length)


def change_hands(partner: Partner, side: str, clock: Clock) -> Part:
    """Passes the thing in this hand to the other, before the body, from the clock's first frame."""
    (carry,), hand = partner.holds, partner.hand(side)
    hold, other = carry.hold(partner.body), "LR".replace(side, "")
    drop = OVER_TABLE if partner.is_seated else HANGING_DROP if hold.is_at_side else OWN_DROP
    height = partner.locate_joint(hand.arm.top)[2] - drop * hand.arm_length - hold.left[2]
    ahead = max(OWN_REACH * hand.arm_length, measure_trunk(hand)[0] + 1.5 * hand.size + hold.half[hold.is_at_side])
    middle = to_xyz(partner.place + ahead * np.exp(1j * partner.facing), height)
    shared = clock.frame_at(TO_OTHER_HAND), clock.frame_at(TO_OTHER_HAND + IN_BOTH_HANDS)
    given = replace(carry, given=Transfer(as_place(middle), _aim_hold(partner, side, hold, partner.facing), shared))
    taken = _take(given, partner, partner, other, partner.facing)
    taken = replace(taken, along=carry.along, frames=carry.frames, to=carry.to, landing=carry.landing)
    return Part([replace(given, to=None, landing=None)], (taken,))


def _find_carry(giver: Partner, thing: str) -> Carry:
    for carry in giver.holds:
        if name_of(carry.target) == thing:
            return carry
    raise StridepathError(f"{giver.name!r} is not holding {thing!r}. Write '{giver.name} picks up {thing}.' before")


def _shape_of(carry: Carry) -> Shape:
    return carry.shape or Shape.round(carry.radius, carry.height)


def _choose_hand(taker: Partner, carry: Carry) -> str:
    """A free hand: of the same name as the giver's if it can be, so that the two come from opposite sides."""
    full = {side for each in taker.holds for side in each.sides(taker.body)}
    free = [side for side in (carry.hand, "LR".replace(carry.hand, "")) if side not in full]
    if len(free) < 1 + (choose_hold(_shape_of(carry), carry.approach, taker.body.scale).kind == BOTH_HANDS):
        raise StridepathError(
            f"{taker.name!r} has no hand free for {name_of(carry.target)!r}. "
            f"Put {name_of(taker.holds[0].target)!r} down first"
        )
    return free[0]


def _meet(giver: Partner, taker: Partner, carry: Carry, side: str) -> ArmsMeeting:
    hold = carry.hold(giver.body)
    return ArmsMeeting(
        giver,
        taker,
        (carry.hand, side),
        HANGING_DROP if hold.is_at_side else DROP,
        max(-hold.left[0] - hold.right[0], 0),
    )


def _aim_hold(partner: Partner, side: str, hold: PropHold, toward: float) -> float:
    """The yaw of a hold that is held out this way. A thing that hangs at the side lies across that."""
    return toward - partner.hand(side).outward * np.pi / 2 * hold.is_at_side


def _take(given: Carry, giver: Partner, taker: Partner, side: str, toward: float) -> Carry:
    """The Carry of the hand that takes a thing from another, coming to it with the yaw `toward`."""
    assert given.given
    shape, scale = _shape_of(given), taker.body.scale
    turn = given.given.yaw - (given.hold(giver.body).square_on or 0)  # since the thing was measured
    yaw = _aim_hold(taker, side, choose_hold(shape, toward - turn, scale), toward)
    hold = choose_hold(shape, float(wrap(yaw - turn)), scale)
    yaw = yaw if hold.square_on is None else hold.square_on + turn
    transfer = given.given._replace(yaw=yaw)
    taken = Carry(given.target, hand=side, frames=(transfer.frames[0], LAST_FRAME), aim=Point(transfer.place))
    taken = replace(taken, shape=given.shape, radius=given.radius, height=given.height, kept_hold=hold, taken=transfer)
    return replace(taken, kept_hold=_clear_of_giver(given, giver, taken, taker))


def _clear_of_giver(given: Carry, giver: Partner, taken: Carry, taker: Partner) -> PropHold:
    """The taker's hold, moved over the thing as little as keeps its hands off the giver's."""

    def locate_palms(carry: Carry, partner: Partner, transfer: Transfer | None) -> np.ndarray:
        assert transfer
        hold = carry.hold(partner.body)
        palms = np.array([hold.left if side == "L" else hold.right for side in carry.sides(partner.body)])
        return quat.rotate(quat.about(Z, transfer.yaw), palms)

    assert taken.taken
    hold, size = taken.hold(taker.body), (giver.hand(given.hand).size + taker.hand(taken.hand).size) / 2
    theirs, own = locate_palms(given, giver, given.given), locate_palms(taken, taker, taken.taken)
    way = -X if hold.is_at_side or hold.half[0] > hold.half[2] else -Z
    moves = size * SLIDES[:, None] * way
    moved = own + quat.rotate(quat.about(Z, taken.taken.yaw), moves)[:, None]
    # Fingers reach round a slim thing, so that its own width does not part two hands.
    flesh = norm(theirs - own[:, None]).min() * (hold.finger_pose(taker.body.scale) == "grip")
    apart = np.sqrt(np.maximum(norm(moved[:, :, None] - theirs).min(axis=(1, 2)) ** 2 - flesh**2, 0))
    move = moves[np.minimum(apart, HAND_ROOM * size).argmax()]
    left, right = (as_place(np.maximum(palm + move, np.minimum(palm, -np.array(hold.half)))) for palm in hold[2:4])
    return hold._replace(left=left, right=right)
