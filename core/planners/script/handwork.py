"""Brings an actor within reach of what a hand is to do, and chooses the hand."""

import numpy as np

from ...arrays import Array, Z, to_xy, wrap
from ...body.hands import find_hands
from ...errors import StridepathError
from ...pose.acting.reach import AT_A_PINCH
from ...request.acting import Carry, Reach, name_of
from ...request.aims import FINGER_ROOM
from ...request.holds import BOTH_HANDS
from ...take.reaching import TOES, list_easy_distances
from ...take.strain import HandTask, StandingPlace
from ...work import Work
from .actor import Actor
from .floor import Goal
from .places import CHEST
from .production import BeatSlot, Production
from .travel import find_origin, find_stand, make_section, travel, turn_to
from .ways import WayEnd

# Seconds. Of two, the second is for one who stoops.
REACHING = (0.9, 1.15)  # until the hand is there
LEAVING = (0.55, 1.1)  # after that, until the body is free to go
# Shares of the arm's length, over the floor from the hips.
AT_HAND = 1.2  # within which no step is taken
FROM_SEAT = 1.5
FURTHEST = 2.0

LAP = 0.3  # metres, for a body of adult size: its height over the floor, and half its width
AHEAD = np.radians(35)  # within which a thing needs no turn
SEATED_REACH = np.radians(100)
OTHER_HAND = np.radians(15)  # to the left, from where that hand is used


def choose_hand(slot: BeatSlot, actor: Actor, carry: Carry | None, bearing: float) -> str:
    """The free hand for a thing that lies so many radians to the left. With no `carry`, a full one will do."""
    body, full = actor.performer.body, actor.list_full_hands()
    sides = slot.beat.hand or ("LR" if bearing > OTHER_HAND or slot.spares_right_hand else "RL")
    free = [side for side in sides if side not in full]
    loads = [*actor.holds, *([carry] if carry else [])]
    is_wide = len(loads) > 1 and any(
        each.hold(body).kind == BOTH_HANDS or each.radius > AT_A_PINCH * actor.size for each in loads
    )
    if carry and (is_wide or not free):
        wanted, held = name_of(carry.target), name_of(actor.holds[0].target)
        raise StridepathError(f"{actor.name} has no hand free for {wanted!r}. Put {held!r} down first")
    return [*free, *sides][0]


def _measure_arm(actor: Actor) -> float:
    if not (hands := find_hands(actor.performer.body)):
        raise StridepathError(f"This needs hands, and {actor.name} has none")
    return min(hand.arm_length for hand in hands.values())


def make_hand_goal(actor: Actor, name: str, points: Array, radius: float) -> Goal:
    least, furthest = radius + TOES * actor.size, FURTHEST * _measure_arm(actor)
    rise = points[0, 2] - actor.place[2]
    height = max(rise, 0) if -LAP < rise < 2 * CHEST else CHEST * actor.size  # on another storey it is only a guess
    best = max(float(list_easy_distances(actor.performer.body, height, 1)[0]), least)
    return Goal(name, points, least, best, max(furthest, best + actor.member.build.cell), frozenset([name]))


def reach_for(
    production: Production, slot: BeatSlot, actor: Actor, goal: Goal, held: int | None
) -> Work[tuple[Array, int, int]]:
    """Brings the actor within reach of one of a goal's points, which it keeps a hand on for `held` frames.

    Returns the point, the frame on which the hand is there, and the frames that leaving it takes.
    With `held` None, the beat goes on to something else, and any frame of its own is for that.
    """
    here = find_origin(production, actor)
    place = _find_place_at_hand(actor, goal, here, bool(actor.seat) and not production.under_way)
    chest = here + CHEST * actor.size * Z
    if place is not None and not production.floor_of(actor).can_see(chest[None], place[None], goal.parts)[0]:
        place = None
    if place is None or (slot.beat.curve and not slot.has_travelled):
        stand = yield from find_stand(production, slot, actor, goal)
        place = _find_handiest(goal, stand)
        due = None if held is None else slot.find_due(held + sum(_time_reach(actor, stand, place)))
        arrival = WayEnd(float(np.angle(to_xy(place - stand))), AHEAD, due=due)
        yield from travel(production, slot, actor, make_section(production, slot, stand), arrival)
    elif production.under_way or not actor.seat:
        yield from turn_to(production, slot, actor, float(np.angle(to_xy(place - here))), AHEAD)
    reaching, leaving = _time_reach(actor, actor.place, place)
    frame = max(slot.start, actor.free) + reaching
    due = None if held is None else slot.find_due(held + leaving)
    return place, frame if due is None else max(frame, due), leaving


def _find_handiest(goal: Goal, stand: Array) -> Array:
    """Of a goal's points, the nearest that leaves room for the feet."""
    apart = np.abs(to_xy(goal.points - stand))
    return goal.points[np.where(apart >= goal.least - FINGER_ROOM, apart, 1e3 - apart).argmin()]


def _find_place_at_hand(actor: Actor, goal: Goal, here: Array, is_seated: bool) -> Array | None:
    """One of a goal's points that needs no step from here, if it has any."""
    offsets, rise = to_xy(goal.points - here), goal.points[:, 2] - here[2]
    apart, off = np.abs(offsets), np.abs(wrap(np.angle(offsets) - actor.heading))
    fits = (apart >= goal.least) & (rise > -LAP * actor.size) & (rise < 2 * CHEST * actor.size)
    if is_seated:
        fits &= (
            (apart < FROM_SEAT * _measure_arm(actor))
            & (off < SEATED_REACH)
            & (rise > LAP * actor.size)
            & (rise < CHEST * actor.size)
        )
    else:
        fits &= (apart < AT_HAND * _measure_arm(actor)) & (actor.seat is None)
        if goal.square is not None:
            fits &= np.abs(wrap(2 * (np.angle(offsets) - goal.square))) < 2 * AHEAD
    return goal.points[np.where(fits, apart + LAP * off, np.inf).argmin()] if fits.any() else None


def _time_reach(actor: Actor, stand: Array, place: Array) -> tuple[int, int]:
    """The frames in which a hand gets to a place from a stand, and in which the body is free again."""
    standing = StandingPlace(actor.performer.body, stand, float(np.angle(to_xy(place - stand))))
    stoops = standing.stoops_to(HandTask(Reach(), place))
    return actor.count_frames(REACHING[stoops]), actor.count_frames(LEAVING[stoops])
